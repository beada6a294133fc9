"""Checking one project: the families of cases to try, the search, and what it found, folded by cause."""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tilewright.api.choice import CaseChoice, case_file_for, chosen_cases
from tilewright.api.loading import open_runner
from tilewright.api.operator_runner import OperatorRunner
from tilewright.api.options import Options
from tilewright.api.runner import Runner
from tilewright.api.search.edges import Sweep
from tilewright.api.search.families import typed_families
from tilewright.api.search.invention import ASK_FOR_SHAPES, invent, missing_inputs
from tilewright.api.search.repeat import run_command
from tilewright.api.search.shrinking import shrink
from tilewright.api.search.source_hints import SourceHints, source_hints
from tilewright.api.search.trials import Cause, OutOfTime, Trial, Trials, cause_of
from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError, TilewrightError
from tilewright.core.units import format_ranges
from tilewright.run.cases.case import Case
from tilewright.run.cases.contents import stated_dtype
from tilewright.run.check_result import CaseCounts, CheckResult, Evidence

DEFAULT_TIME_LIMIT_SECONDS = 120.0

_MOST_SHRUNK_CAUSES = 6
_TRACE_RECORDS = 2**12  # The first tiles of each core show how long a tile is.


@dataclass(frozen=True)
class CheckJob:
    """`dtypes` limits the dtype combinations tried. Shrinking may take half of `time_limit_seconds` more."""

    path: Path
    name: str
    options: Options = field(default_factory=Options)
    choice: CaseChoice = field(default_factory=CaseChoice)
    dtypes: tuple[DType, ...] = ()
    time_limit_seconds: float = DEFAULT_TIME_LIMIT_SECONDS
    build_only: bool = False


def check_project(job: CheckJob, progress: Callable[[float], None] = lambda share: None) -> CheckResult:
    """What stands in the way is part of the result, and is not raised."""
    start = time.monotonic()
    result = CheckResult(job.name, job.path)
    try:
        with tempfile.TemporaryDirectory(prefix="tilewright-") as traces:
            options = replace(job.options, trace_directory=Path(traces), max_trace_records=_TRACE_RECORDS)
            with open_runner(job.path, options) as runner:
                result = replace(result, setup=runner.setup)
                if job.build_only:
                    runner.build(job.choice.stated)
                else:
                    result = _Search(job, runner).run(result, progress)
    except TilewrightError as error:
        result = replace(result, obstacle=error.status, message=str(error))
    return replace(result, seconds=time.monotonic() - start)


class _Search:
    def __init__(self, job: CheckJob, runner: Runner) -> None:
        self._job = job
        self._runner = runner
        self._trials = Trials(runner, job.time_limit_seconds)
        self._hints = source_hints(runner.project) if isinstance(runner, OperatorRunner) else SourceHints()
        self._counted: dict[int, tuple[Trial, Case]] = {}  # Each with its family, by identity.
        self._notes: list[str] = []

    def run(self, result: CheckResult, progress: Callable[[float], None]) -> CheckResult:
        try:
            families = list(self._families())
            for done, (family, invented) in enumerate(families):
                progress(done / len(families))
                self._search(family, invented)
        except OutOfTime as reason:
            self._notes.append(f"the search was cut short, because {reason}")
        except TilewrightError as error:
            result = replace(result, obstacle=error.status, message=str(error))
        self._shrink()

        trials = [trial for trial, _ in self._counted.values()]
        ran = [trial for trial in trials if trial.result]
        if not ran and not result.message:
            result = replace(result, obstacle="error", message=f"no case ran: {self._why_none_ran(trials)}")
        keys = sorted({trial.launch.tiling_key for trial in ran if trial.launch})
        if ran and (unreached := sorted(self._hints.tiling_keys - set(keys))):
            self._notes.append(
                f"no case reached the tiling key {format_ranges(unreached)}; other attributes may"
            )
        dtypes = (stated_dtype(source) for trial in ran for source in trial.case.inputs.values())
        return replace(
            result,
            evidence=tuple(self._evidence(ran)),
            cases=CaseCounts(
                ran=len(ran),
                failed=sum(bool(trial.errors) for trial in ran),
                declined=len(trials) - len(ran),
                timed_out=sum(trial.timed_out for trial in ran),
            ),
            dtypes=tuple(dict.fromkeys(dtype.name for dtype in dtypes if dtype)),
            tiling_keys=tuple(keys),
            compared=next(
                (t.result.compared for t in ran if t.result and t.result.compared != "none"), "none"
            ),
            notes=tuple(dict.fromkeys(self._notes)),
        )

    def _why_none_ran(self, declined: Sequence[Trial]) -> str:
        if declined:
            return f"all {len(declined)} were declined; {ASK_FOR_SHAPES}\n({declined[0].declined})"
        if self._job.dtypes:
            return f"there is none with the dtype {' or '.join(map(str, self._job.dtypes))}"
        return ASK_FOR_SHAPES

    def _families(self) -> Iterator[tuple[Case, list[str]]]:
        """Each with the inputs that it lacks shapes for."""
        prototype = self._runner.prototype if isinstance(self._runner, OperatorRunner) else None
        for case in chosen_cases(self._job.choice, self._runner.case_folder):
            invented = missing_inputs(case, prototype) if prototype else []
            for family in typed_families(case, invented, prototype, self._job.dtypes):
                yield family, invented

    def _search(self, family: Case, invented: Sequence[str]) -> None:
        if not (invented and isinstance(self._runner, OperatorRunner)):
            self._count(self._sweep(family).thorough(), family)
            return
        invention = invent(family, invented, self._runner.prototype, self._trials)
        for rank in invention.trusted.values():
            self._count(rank.probes, rank.family)
        for number, rank in invention.trusted.items():
            sweep = self._sweep(rank.family)
            is_brief = number > min(invention.trusted) and (invention.is_flat or number > 2)
            self._count(sweep.brief() if is_brief else sweep.thorough(), rank.family)
        if invention.doubted:
            self._notes.append(
                f"inputs of rank {format_ranges(list(invention.doubted))} fail even at round sizes, "
                "and were taken as not meant for this operator; if they are, give them with --input"
            )

    def _sweep(self, family: Case) -> Sweep:
        return Sweep(family, self._trials, self._runner.setup.chip.vector_cores, self._hints.numbers)

    def _count(self, trials: Iterable[Trial], family: Case) -> None:
        for trial in trials:
            self._counted.setdefault(id(trial), (trial, family))

    def _shrink(self) -> None:
        self._trials.allow(self._job.time_limit_seconds / 2)
        shrunk: set[Cause | None] = {None}
        try:
            while len(shrunk) <= _MOST_SHRUNK_CAUSES:
                waiting = [
                    pair
                    for pair in self._counted.values()
                    if pair[0].cause not in shrunk and not pair[0].timed_out
                ]
                if not waiting:
                    return
                trial, family = min(waiting, key=lambda pair: pair[0].size)
                shrunk.add(trial.cause)
                with suppress(InputError):  # A smaller size may make a formula or a range senseless.
                    self._count(shrink(trial, family, self._trials), family)
        except OutOfTime:
            self._notes.append("there was no time to shrink every failure, so smaller cases may fail too")

    def _evidence(self, ran: Sequence[Trial]) -> Iterator[Evidence]:
        """Each cause with its smallest case and what follows from it there; then what only warns."""
        by_size = sorted(ran, key=lambda trial: (not trial.errors, trial.size))
        case_file = case_file_for(self._job.choice, self._runner.case_folder)
        told: set[Cause] = set()
        causes: set[Cause | None] = set()
        for trial in by_size:
            assert trial.result
            if trial.errors and trial.cause in causes:
                continue
            causes.add(trial.cause)
            fresh = [each for each in trial.findings if cause_of(each) not in told]
            told.update(map(cause_of, fresh))
            if fresh:
                lead = cause_of(next((each for each in fresh if each.severity == "error"), fresh[0]))
                yield Evidence(
                    findings=tuple(replace(each, case=trial.result.case) for each in fresh),
                    command=run_command(self._job.path, trial.case, self._job.options, case_file),
                    cases=sum(lead in map(cause_of, each.findings) for each in ran),
                )
