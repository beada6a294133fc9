"""Running the cases of a search: each at most once, and only while there is time."""

import time
from dataclasses import dataclass, replace
from math import prod

from tilewright.api.runner import Runner
from tilewright.core.errors import InputError
from tilewright.core.findings import Finding
from tilewright.core.memory import TooLarge
from tilewright.core.trace import SPACES, Trace, read_trace
from tilewright.run.cases.case import Case
from tilewright.run.cases.contents import shape_of
from tilewright.run.cases.formula import Dims
from tilewright.run.cases.reference import ReferenceFailed
from tilewright.run.cases.specs import TensorSpec
from tilewright.run.host_call import TilingDeclined
from tilewright.run.outcome import Launch
from tilewright.run.result import Outputs, Result

MOST_TIMEOUTS = 2
_LEAST_LARGE_CASES = 40  # That fit into the time of a search.
# The line of these is only where the trouble shows, and that changes with the size.
_CAUSES_WITHOUT_A_LINE = ("local-memory-full", "output-unwritten")

Cause = tuple[str, str | None, int | None]


class OutOfTime(Exception):
    """The search may run no more cases. The message says why."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One case of a family, and its result or else why it was `declined`.

    `tile_elements` is its longest copy between GM and a core. `seconds` is its own work, without
    compiling or waiting for a process.
    """

    family: Case
    case: Case
    result: Result | None = None
    declined: str = ""
    reference_failed: bool = False
    tile_elements: int = 0
    seconds: float = 0.0
    scalar_outputs: tuple[str, ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.result.findings if self.result else ()

    @property
    def sizes(self) -> dict[str, int]:
        return {symbol: self.case.sizes[symbol] for symbol in self.family.free_symbols}

    @property
    def errors(self) -> list[Finding]:
        """Causes come before their consequences."""
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def cause(self) -> Cause | None:
        return cause_of(self.errors[0]) if self.errors else None

    @property
    def timed_out(self) -> bool:
        return any(finding.code == "timeout" for finding in self.findings)

    @property
    def launch(self) -> Launch | None:
        return self.result.launches[0] if self.result and self.result.launches else None

    @property
    def bulk(self) -> tuple[int, int]:
        """What "smallest" goes by: elements, then dimensions."""
        shapes = _shapes(self.case)
        return sum(map(prod, shapes)), sum(map(len, shapes))


def cause_of(finding: Finding) -> Cause:
    if finding.code in _CAUSES_WITHOUT_A_LINE:
        return finding.code, None, None
    return finding.code, finding.file, finding.line


def largest_tensor_elements(case: Case) -> int | None:
    """None if the case's sizes make no shape, as 7 does not for `[N/2]`."""
    try:
        return max(map(prod, _shapes(case)), default=0)
    except InputError:
        return None


class Trials:
    def __init__(self, runner: Runner, seconds: float) -> None:
        self._runner = runner
        self.cores = runner.setup.chip.vector_cores
        # Well inside the timeout, since ten times the data may take a hundred times as long.
        self.most_case_seconds = min(seconds / _LEAST_LARGE_CASES, runner.options.timeout_seconds / 8)
        self.keeps_state = False
        self._known: dict[str, Trial] = {}
        self.allow(seconds)

    def allow(self, seconds: float) -> None:
        """Start the clock anew."""
        self._seconds, self._deadline, self._timeouts = seconds, time.monotonic() + seconds, 0

    def run(self, family: Case, sizes: Dims) -> Trial:
        """Sizes that the search chose may not be valid, which is not the user's error."""
        case = family.at(sizes)
        key = repr(case)
        if key not in self._known:
            if self._timeouts >= MOST_TIMEOUTS:
                raise OutOfTime(f"{MOST_TIMEOUTS} cases had timed out")
            if time.monotonic() > self._deadline and self._known:
                raise OutOfTime(f"its {self._seconds:g} s were used up; --time-limit gives it longer")
            try:
                self._known[key] = self._repeatable_trial(family, case)
            except (TilingDeclined, ReferenceFailed, TooLarge) as error:
                if not (sizes or isinstance(error, TilingDeclined)):
                    raise
                self._known[key] = Trial(
                    family, case, declined=str(error), reference_failed=isinstance(error, ReferenceFailed)
                )
            self._timeouts += self._known[key].timed_out
        return self._known[key]

    @property
    def timed_out(self) -> list[Trial]:
        return [trial for trial in self._known.values() if trial.timed_out]

    def _repeatable_trial(self, family: Case, case: Case) -> Trial:
        """Host code with global variables may fail only after other cases, which `run` would not repeat."""
        if self.keeps_state:
            self._runner.close()
        trial = self._trial(family, case)
        alike = (earlier for earlier in self._known.values() if earlier.cause == trial.cause)
        may_be_shown = trial.errors and all(trial.bulk < earlier.bulk for earlier in alike)
        if self.keeps_state or not (may_be_shown and self._known and case.inputs):
            return trial
        self._runner.close()
        alone = self._trial(family, case)
        self.keeps_state = alone.cause != trial.cause
        return alone

    def _trial(self, family: Case, case: Case) -> Trial:
        start = time.thread_time()
        result = self._runner.run(case)
        if not (result.launches or result.findings) and family.free_symbols:
            return Trial(family, case, declined="its outputs are empty, so the kernel is not launched")
        seconds = time.thread_time() - start + sum(launch.host_seconds for launch in result.launches)
        tile_elements = 0
        for file in filter(None, (launch.trace_file for launch in result.launches)):
            tile_elements = max(tile_elements, _longest_copy(read_trace(file)))
            file.unlink()
        return Trial(
            family,
            case,
            replace(result, outputs=Outputs(), printed=""),
            tile_elements=tile_elements,
            seconds=seconds,
            scalar_outputs=tuple(name for name, array in result.outputs.items() if array.ndim == 0),
        )


def _longest_copy(trace: Trace) -> int:
    """In elements of a tensor. The workspace and the tiling data have none."""
    longest = 0
    for operands in (core.operands for core in trace.cores):
        moved = operands["bytes"].astype(int) * operands["inner_count"] * operands["outer_count"]
        for number, allocation in trace.allocations.items():
            if allocation.name not in ("workspace", "tiling"):
                is_its = (operands["space"] == SPACES.index("GM")) & (operands["allocation"] == number)
                longest = max(
                    longest, int(moved.max(initial=0, where=is_its)) // max(allocation.element_bytes, 1)
                )
    return longest


def _shapes(case: Case) -> list[tuple[int, ...]]:
    sources = (*case.inputs.values(), *case.outputs.values())
    return [shape_of(each.sized(case.sizes) if isinstance(each, TensorSpec) else each) for each in sources]
