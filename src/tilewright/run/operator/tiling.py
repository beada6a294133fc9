"""What a tiling function decided."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tilewright.core.dtypes import DType
from tilewright.core.faults import CallSite, call_site_of
from tilewright.run.operator.definition import struct_of
from tilewright.source.sources import Sources
from tilewright.source.structs import Field, Struct

# native/src/host/platform.cpp gives tiling functions the same figure.
SYSTEM_WORKSPACE_BYTES = 16 * 2**20
_SYSTEM_WORKSPACE_WRITTEN_OUT = re.compile(
    rb"\b16[uUlL]*\s*(?:\*\s*1024[uUlL]*\s*\*\s*1024|<<\s*20)|1024[uUlL]*\s*\*\s*1024[uUlL]*\s*\*\s*16\b|\b16777216"
)
_TEMPLATE_ARGUMENT = re.compile(r"\bT = ([^;\]]+)")


@dataclass(frozen=True)
class Tiling:
    """`buffer` is all that the function wrote, of which the kernel is given the first `data_bytes`.

    `struct` is the layout that it wrote, where that is known. `sites` holds the latest call of each of the
    context's setters, and of SaveToBuffer. A `block_dim` that was never set is 1.
    """

    buffer: bytes
    data_bytes: int
    struct: Struct | None
    block_dim: int
    key: int
    workspace_bytes: int
    counts_system_workspace: bool
    sites: Mapping[str, CallSite]
    first_set: CallSite | None
    late_sets: tuple[CallSite, ...]
    device_reads: tuple[tuple[int, CallSite | None], ...]
    batch_mode: bool = False
    needs_atomic: bool = False
    read_past_gap: int = -1  # An input that was found by a plain index, after an absent one.

    @property
    def data(self) -> bytes:
        """If the size was never set, what the host meant to pass, so that a run finds further faults."""
        if self.data_bytes:
            return self.buffer[: self.data_bytes]
        return self.buffer.ljust(self.struct.nbytes if self.struct else 0, b"\0")

    @property
    def user_workspace_bytes(self) -> int:
        return self.workspace_bytes - SYSTEM_WORKSPACE_BYTES * self.counts_system_workspace


def tiling_of(
    answer: Mapping[str, Any], host: Sources, find_struct: Callable[[str], Struct | None]
) -> Tiling:
    """Read the worker's answer to `tile`. `find_struct` gives a struct of the host's by its name."""
    saves = [each for each in answer["saves"] if each["offset"] == 0]
    typed = [each for each in answer["calls"] if "signature" in each]
    struct = struct_of(saves[-1]["struct"]) if saves else None
    if not struct and typed and (name := _TEMPLATE_ARGUMENT.search(typed[-1]["signature"])):
        struct = find_struct(name[1])
        struct = struct if struct and struct.nbytes == typed[-1]["bytes"] else None
    sites = {site.call: site for site in _sites([*answer["calls"], *answer["saves"]])}
    is_included = answer["asked_system_workspace"] or bool(host.search(_SYSTEM_WORKSPACE_WRITTEN_OUT))
    return Tiling(
        buffer=bytes.fromhex(answer["buffer"]),
        data_bytes=answer["data_bytes"],
        struct=struct,
        block_dim=answer["block_dim"] if "SetBlockDim" in sites else 1,
        key=answer["tiling_key"],
        batch_mode=answer["schedule_mode"] == 1,
        read_past_gap=answer["read_past_gap"],
        needs_atomic=answer["need_atomic"],
        workspace_bytes=answer["workspace_bytes"],
        counts_system_workspace=is_included and answer["workspace_bytes"] >= SYSTEM_WORKSPACE_BYTES,
        sites=sites,
        first_set=call_site_of(answer.get("first_set")),
        late_sets=_sites(answer["late_sets"]),
        device_reads=tuple((each["input"], call_site_of(each)) for each in answer["device_reads"]),
    )


def field_values(struct: Struct | None, data: bytes) -> dict[str, Any]:
    """By name. Data of an unknown layout is given as its 32-bit words."""
    if struct is None:
        return {"words": np.frombuffer(data, np.uint32, len(data) // 4).tolist()} if data else {}
    data = data.ljust(struct.nbytes, b"\0")
    return {field.name: _value(field, data[field.offset :][: field.nbytes]) for field in struct.fields}


def _value(field: Field, data: bytes) -> Any:
    values: list[Any] = list(data)
    if isinstance(field.type, Struct):
        values = [
            field_values(field.type, data[start:]) for start in range(0, len(data), field.type.nbytes or 1)
        ]
    elif isinstance(field.type, DType):
        array = np.frombuffer(data, field.type.numpy)
        values = [float(str(each)) for each in array] if field.type.kind == "float" else array.tolist()
    return values[0] if values and field.type and not field.count else values


def _sites(records: Sequence[Mapping[str, Any]]) -> tuple[CallSite, ...]:
    return tuple(site for record in records if (site := call_site_of(record)))
