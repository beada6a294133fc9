"""The predicted course of one launch."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tilewright.chips import AscendChip
from tilewright.core.trace import PIPES, CoreTrace, Trace
from tilewright.timing.program import Program
from tilewright.timing.records import Array, Records

# The profiler's name for each of PIPES.
BUSY_KEYS = dict(zip(PIPES, ("scalar", "vec", "mac", "mte1", "mte2", "mte3", "fix"), strict=True))
_KIND_WITH = {"vec": "vector", "mte3": "vector", "mac": "cube", "mte1": "cube", "fix": "cube"}


@dataclass(frozen=True)
class Traffic:
    read_bytes: float
    written_bytes: float


@dataclass(frozen=True)
class CoreTime:
    """One core's part of one block. `place` is the physical core, which later blocks use again.

    `records` is its slice of the timeline's arrays, whose times lie between `start_ns` and `end_ns`.
    `duration_ns` and `busy_ns` (by the values of BUSY_KEYS) also cover records that the trace has lost.
    """

    trace: CoreTrace
    place: int
    records: slice
    start_ns: float
    end_ns: float
    duration_ns: float
    busy_ns: Mapping[str, float]


@dataclass(frozen=True)
class Timeline:
    """The arrays have an entry for each of `records.rows`. The cores start one by one after time 0.

    `issue_ns`: the scalar pipe has handed the record over. `start_ns`: its pipe takes it up. `end_ns`: its
    result is there, or its wait is over. Neighbours on a pipe overlap by their latency; `busy_ns` counts such
    time once, and is 0 for flags and waits. `issue_cost_ns` is the record's time on the scalar pipe.

    `waited_for` is a record's number, or -1. A wait names its set, an await the last of its signals; a set, a
    signal and a barrier name the last instruction before them on their pipe, and `barrier_all` on any pipe.

    `conflict_cycles` were lost to UB's banks, and `misaligned_cycles` to extra lines of GM.

    `predicted_us` is the whole task, with `launch_us`. It, `traffic` (by "HBM", "L2" and the names of SPACES)
    and the operations are for the whole launch; `notes` says so where they are extrapolated.
    """

    chip: AscendChip
    program: Program
    predicted_us: float
    launch_us: float
    cores: tuple[CoreTime, ...]
    issue_ns: Array
    start_ns: Array
    end_ns: Array
    busy_ns: Array
    issue_cost_ns: Array
    waited_for: Array
    conflict_cycles: Array
    misaligned_cycles: Array
    traffic: Mapping[str, Traffic]
    vector_operations: float
    cube_operations: float
    notes: tuple[str, ...]

    @property
    def records(self) -> Records:
        return self.program.records

    @property
    def trace(self) -> Trace:
        return self.records.trace

    @property
    def extrapolated(self) -> bool:
        blocks = self.program.blocks
        return not self.trace.complete or blocks.traced < blocks.launched

    @property
    def busy_us(self) -> dict[str, float]:
        """The mean over the physical cores in use that have each pipe."""
        kinds = {core.trace.kind for core in self.cores}
        kind_of = {key: kind for key, kind in _KIND_WITH.items() if kind in kinds}
        return {key: self.mean_busy_us(key, kind_of.get(key)) for key in BUSY_KEYS.values()}

    def mean_busy_us(self, key: str, kind: str | None = None) -> float:
        """Over the physical cores of a kind, "cube" or "vector", or of both."""
        times = [core.busy_ns[key] for core in self.cores if kind in (None, core.trace.kind)]
        return float(np.mean(times)) * self.program.blocks.per_core / 1000 if times else 0.0

    @property
    def clock_marks(self) -> Array:
        """The numbers of the records of GetSystemCycle."""
        return np.flatnonzero(self.records.named("clock"))

    @property
    def loop_us(self) -> float | None:
        """The longest time between a core's first and last GetSystemCycle, if one calls it twice."""
        numbers = self.clock_marks
        marks = np.split(self.end_ns[numbers], np.flatnonzero(np.diff(self.records.core_of(numbers))) + 1)
        return max((float(each[-1] - each[0]) / 1000 for each in marks if len(each) > 1), default=None)
