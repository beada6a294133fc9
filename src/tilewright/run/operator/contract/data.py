"""The tiling data that the host wrote against that which the kernel reads."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tilewright.core.dtypes import DType
from tilewright.core.faults import CallSite, Fault, call_site_of
from tilewright.core.messages import say
from tilewright.core.names import same_name
from tilewright.run.operator.tiling import Tiling
from tilewright.source.model import Kernel, RawRead, StructView
from tilewright.source.sources import Sources
from tilewright.source.structs import Field, Struct

_MEMBER_ACCESS = re.compile(rb"(?:\.|->)\s*(\w+)")
_STACK_PAINT = 0xFE  # As in native/src/machine/stack_paint.h.


@dataclass(frozen=True)
class StructRead:
    """The kernel takes the tiling data for a struct, whose layout and size may not be known."""

    name: str
    struct: Struct | None
    nbytes: int
    site: CallSite | None


class DataContract:
    """What the sources say is worked out once, for any number of launches."""

    def __init__(self, host: Sources, kernel: Kernel, tiling_parameter: str) -> None:
        self._host, self._members = host, kernel.members
        reads = kernel.tiling_reads.get(tiling_parameter, ())
        self._raw_reads = [each for each in reads if isinstance(each, RawRead)]
        self._views = [each for each in reads if isinstance(each, StructView)]
        self._host_members = {found.text(1) for found in host.find_all(_MEMBER_ACCESS)}

    def unsaved(self, tiling: Tiling, declared: Struct | None, function: CallSite | None) -> Fault | None:
        """The fault of a host that passes none of the data which the kernel uses."""
        viewed = {each.type.rpartition("::")[2] for each in self._views if _is_reached(each, tiling.key)}
        uses = [each.site for each in self._used(tiling.struct or declared)]
        uses += [each.site for each in self._raw_reads if _is_reached(each, tiling.key)]
        uses += [site for (struct, _), site in self._members.items() if struct in viewed]
        if not uses:
            return None
        if (tiling.buffer or tiling.struct) and not tiling.data_bytes:
            return Fault("contract.size_not_set", tiling.sites.get("SaveToBuffer", function), uses[0])
        is_saved = tiling.sites.keys() & {"SaveToBuffer", "SetDataPtr", "GetTilingData"} or any(tiling.buffer)
        if not is_saved and (tiling.first_set or not tiling.data_bytes):
            return Fault("contract.not_saved", tiling.first_set or function, uses[0])
        return None

    def struct_reads(
        self, macros: Sequence[Mapping[str, Any]], key: int, find_struct: Callable[[str], Struct | None]
    ) -> list[StructRead]:
        """By the GET_TILING_DATA macros that ran, and by casts in the source."""
        reads = [(each["type"], each["bytes"], call_site_of(each)) for each in macros if each["offset"] == 0]
        reads += [(view.type, 0, view.site) for view in self._views if _is_reached(view, key)]
        found = []
        for name, nbytes, site in reads:
            struct = find_struct(name)
            is_trusted = struct and nbytes in (0, struct.nbytes)
            found.append(StructRead(name.rpartition("::")[2], struct if is_trusted else None, nbytes, site))
        return found

    def faults(self, tiling: Tiling, reads: Sequence[StructRead]) -> Iterator[Fault]:
        data_bytes = len(tiling.data)
        saved = list(tiling.struct.leaves()) if tiling.struct else []
        wanted = [
            Field(each.name, each.dtype, each.offset, each.dtype.size, site=each.site)
            for each in self._raw_reads
            if _is_reached(each, tiling.key)
        ]
        # A kernel with several structs may well read one that it has no use for under this key.
        alike = [read for read in reads if tiling.struct and read.name == tiling.struct.name]
        for read in alike[:1] or (reads if len({each.name for each in reads}) == 1 else [])[:1]:
            if read.struct:
                wanted += [replace(each, site=read.site) for each in self._used(read.struct)]
            elif read.nbytes > data_bytes:
                facts = {"name": read.name, "end": read.nbytes, "bytes": data_bytes}
                yield Fault("contract.too_short", read.site, tiling.sites.get("GetTilingData"), facts)
        disagreements = (_disagreement(each, saved, data_bytes) for each in wanted)
        if first := next(filter(None, disagreements), None):
            yield first
        uses = {each.offset: each.site for each in (*wanted, *self._used(tiling.struct))}
        yield from self._unset(tiling, saved, uses)

    def _unset(
        self, tiling: Tiling, saved: Sequence[Field], uses: Mapping[int, CallSite | None]
    ) -> Iterator[Fault]:
        late = {site.call: site for site in tiling.late_sets}
        for field in saved:
            name, use = field.name.rpartition(".")[2], uses.get(field.offset)
            if use and name in late:
                yield Fault(
                    "contract.set_too_late", late[name], tiling.sites.get("SaveToBuffer"), {"name": name}
                )
            elif use and self._is_never_set(field, name, tiling):
                yield Fault("contract.never_set", use, field.site, {"name": field.name})
            elif use and set(tiling.buffer[field.offset :][: field.nbytes]) == {_STACK_PAINT}:
                yield Fault("undefined.tiling-field", use, field.site, {"name": field.name})

    def _is_never_set(self, field: Field, name: str, tiling: Tiling) -> bool:
        """A field that only some branch of the host sets is most likely used only under that branch's key."""
        if "GetTilingData" not in tiling.sites:
            return not field.was_set and f"set_{name}" not in self._host.words
        is_zero = not any(tiling.buffer[field.offset :][: field.nbytes])
        return is_zero and name not in self._host_members

    def _used(self, struct: Struct | None) -> list[Field]:
        """Those of its leaves that the kernel uses, each with the site of that use."""
        used = []
        for field in struct.fields if struct else ():
            if isinstance(field.type, Struct) and field.type.origin != "library" and not field.count:
                used += [
                    replace(each, name=f"{field.name}.{each.name}", offset=field.offset + each.offset)
                    for each in self._used(field.type)
                ]
            elif struct and (site := self._members.get((struct.name, field.name))):
                used.append(replace(field, site=site))
        return used


def _is_reached(read: RawRead | StructView, key: int) -> bool:
    return read.keys is None or key in read.keys


def _disagreement(read: Field, saved: Sequence[Field], data_bytes: int) -> Fault | None:
    """Names are the evidence: a kernel may call a field what it likes, but hardly by another field's name."""
    facts: dict[str, object] = {"name": read.name, "offset": read.offset, "type": _type_name(read)}
    there = next((each for each in saved if each.offset <= read.offset < each.offset + each.nbytes), None)
    namesake = next((each for each in saved if same_name(each.name, read.name)), None)
    if namesake and namesake is not there and not (there and same_name(there.name, read.name)):
        facts |= {"host_offset": namesake.offset, "there": there.name if there else say("run.what.no_field")}
        return Fault("contract.other_field", read.site, namesake.site, facts)
    if read.offset + read.nbytes > data_bytes:
        return Fault(
            "contract.too_short",
            read.site,
            None,
            facts | {"end": read.offset + read.nbytes, "bytes": data_bytes},
        )
    if namesake and not _reads_alike(read, namesake):
        return Fault(
            "contract.other_type", read.site, namesake.site, facts | {"host_type": _type_name(namesake)}
        )
    return None


def _reads_alike(read: Field, saved: Field) -> bool:
    """The low half of a wider integer is the same number."""
    if not isinstance(read.type, DType) or not isinstance(saved.type, DType):
        return True
    if "float" in (read.type.kind, saved.type.kind) or read.count or saved.count:
        is_float_as_integer = (read.type.kind == "float") != (saved.type.kind == "float")
        return read.type.size == saved.type.size and not is_float_as_integer
    return read.offset == saved.offset and read.type.size <= saved.type.size


def _type_name(field: Field) -> str:
    return field.type.cpp if isinstance(field.type, DType) else field.type.name if field.type else "struct"
