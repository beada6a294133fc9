"""What each core issued during one launch, as the runtime's trace file holds it.

A core's records are in program order. Most are instructions, named by `opcode`, with `operand_count`
operands (the destination first, where there is one) and in `work` the repeats on V, or m, k and n on M.
A `fixpipe` has there m, whether it writes ND, and n. The others are:

| opcode        | meaning                                          | work                                  |
|---------------|--------------------------------------------------|---------------------------------------|
| `scalar`      | a run of scalar code                             | UB reads, UB writes, GM reads, writes |
| `set`         | done when all earlier work on its pipe is        | 0, index into REASONS                 |
| `wait`        | holds its pipe until another record is done      | that record's index, REASONS, queue   |
| `barrier`     | holds its pipe until its earlier work is done    | 0, REASONS                            |
| `barrier_all` | holds the scalar pipe until every pipe is done   |                                       |
| `signal`      | as `set`, for other cores                        | three numbers that identify it        |
| `await`       | holds the scalar pipe until all those are done   | the same three numbers                |
| `flush`       | DataCacheCleanAndInvalid                         |                                       |
| `clock`       | GetSystemCycle                                   |                                       |
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright.core.dtypes import KERNEL_DTYPES
from tilewright.core.faults import CallSite, call_site_of
from tilewright.core.operations import OPERATIONS

# In the order of the runtime's enumerations.
PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX")
SPACES = ("", "GM", "UB", "L1", "L0A", "L0B", "L0C", "BT", "FB")
TYPES = ("opaque", *(dtype.name for dtype in KERNEL_DTYPES))
TYPE_BITS = (8, *(dtype.bits for dtype in KERNEL_DTYPES))
EFFECTS = ("read", "write", "atomic")
REASONS = ("flag", "queue_ready", "queue_free", "barrier", "auto_sync", "library", "unit_flag")

RECORD = np.dtype(
    [("site", "u4"), ("opcode", "u2"), ("pipe", "u1"), ("operand_count", "u1"), ("work", "u4", 4)]
)
# `outer_count` × `inner_count` spans of `bytes`, from `offset` in an allocation or a local memory.
# `in_library`: the instruction is one of those that stand in for a high-level API.
OPERAND = np.dtype(
    [
        *(("offset", "i8"), ("inner_stride", "i8"), ("outer_stride", "i8")),
        *(("bytes", "u4"), ("inner_count", "u4"), ("outer_count", "u4"), ("allocation", "u4")),
        *(("space", "u1"), ("type", "u1"), ("effect", "u1"), ("bypasses_l2", "?")),
        *(("in_library", "?"), ("unused", "V3")),
    ]
)
# What the scalar pipe does before it issues `record`, or in it if that is a `scalar`. Of the data cache's
# `misses`, those in a row overlap, and are one of the `miss_waits`. `kept_loads` are reads of GM that the
# compiler would leave out, since it still has the value.
# From here on, each record stands for `weight` of the whole run, since turns of loops were left out.
SCALAR_COUNTS = (*OPERATIONS, "misses", "miss_waits", "kept_loads")
SCALAR_WORK = np.dtype([("record", "u4"), ("weight", "f4"), ("counts", "f4", len(SCALAR_COUNTS))])
_LENGTH_BYTES = 8
_GUESSES = ("sampled_at", "stand_in_at", "steered_at")


@dataclass(frozen=True)
class Buffer:
    """One buffer of InitBuffer. Those of one queue have the same `queue`."""

    space: str
    offset: int
    bytes: int
    queue: int
    site: CallSite | None


@dataclass(frozen=True)
class Allocation:
    name: str
    bytes: int
    element_bytes: int


@dataclass(frozen=True)
class CoreTrace:
    """`issued` is the sum of the weights of all its records. If it `is_cut`, `records` are only the first.

    A timing-only run first left turns of a loop out at `sampled_at`, and first read a value that it had not
    computed at `stand_in_at`. The first of those that may steer it is at `steered_at`.
    `missed_allocations` has a bit, modulo 63, for each with a cache miss.
    """

    index: int
    kind: str
    block: int
    sub_block: int
    issued: int
    records: NDArray[Any]
    operands: NDArray[Any]
    buffers: tuple[Buffer, ...]
    scalar_work: NDArray[Any] = field(default_factory=lambda: np.zeros(0, SCALAR_WORK))
    sampled_at: CallSite | None = None
    stand_in_at: CallSite | None = None
    steered_at: CallSite | None = None
    missed_allocations: int = 0
    is_cut: bool = False


@dataclass(frozen=True)
class Trace:
    """Where a launch has more cores than the limit on records allows, `cores` has the first and the last."""

    kernel: str
    kind: str
    block_dim: int
    core_count: int
    opcodes: tuple[str, ...]
    sites: tuple[CallSite | None, ...]
    allocations: Mapping[int, Allocation]
    cores: tuple[CoreTrace, ...]

    @property
    def complete(self) -> bool:
        whole = not any(core.is_cut or core.sampled_at for core in self.cores)
        return whole and len(self.cores) == self.core_count


def read_trace(path: Path, with_line: Callable[[dict[str, Any]], dict[str, Any]] = dict) -> Trace:
    """`with_line` finds the line of an access through a pointer. That is slow, so unused sites get none."""
    data = path.read_bytes()
    length = int.from_bytes(data[-_LENGTH_BYTES:], "little")
    whole = json.loads(data[-_LENGTH_BYTES - length : -_LENGTH_BYTES].decode(errors="surrogateescape"))
    is_used, position = np.zeros(len(whole["sites"]), bool), 0
    for core in whole["cores"]:
        for name, dtype in (("records", RECORD), ("operands", OPERAND), ("scalar_work", SCALAR_WORK)):
            core[name] = np.frombuffer(data, dtype, core[name], position)
            position += core[name].nbytes
        is_used[core["records"]["site"]] = is_used[[core[name] for name in _GUESSES]] = True
    sites = tuple(
        call_site_of(with_line(site) if site and used else site)
        for site, used in zip(whole["sites"], is_used, strict=True)
    )
    cores = []
    for core in whole["cores"]:
        core |= {"scalar_work": core["scalar_work"].copy(), **{name: sites[core[name]] for name in _GUESSES}}
        buffers = tuple(Buffer(**{**buffer, "site": sites[buffer["site"]]}) for buffer in core["buffers"])
        cores.append(CoreTrace(**{**core, "buffers": buffers}))
    return Trace(
        kernel=whole["kernel"],
        kind=whole["kind"],
        block_dim=whole["block_dim"],
        core_count=whole["core_count"],
        opcodes=tuple(whole["opcodes"]),
        sites=sites,
        allocations={
            each["id"]: Allocation(each["name"], each["bytes"], each["element_bytes"])
            for each in whole["allocations"]
        },
        cores=tuple(cores),
    )
