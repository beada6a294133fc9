"""Checking one project: sizes for each family, then values, then further sizes, and at last shrinking."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tilewright.cases.case import Case
from tilewright.cases.choice import CaseChoice, case_file_for, chosen_cases
from tilewright.cases.contents import stated_dtype
from tilewright.cases.reference import ModelClass, time_limit
from tilewright.cases.task_shapes import family_of_task
from tilewright.core.dtypes import DType
from tilewright.core.errors import Status, TilewrightError, unknown_name
from tilewright.core.messages import Message
from tilewright.core.scratch import scratch_folder
from tilewright.core.units import format_ranges
from tilewright.project.answers import binding_sources
from tilewright.run.loading import open_runner
from tilewright.run.options import Options
from tilewright.run.runner import Runner
from tilewright.search.gaps import gaps_in
from tilewright.search.log import Log
from tilewright.search.repeat import trial_command
from tilewright.search.result import CheckResult
from tilewright.search.shapes.families import missing_inputs, typed_families
from tilewright.search.shapes.guessing import Guesser
from tilewright.search.shapes.ranks import GIVE_SHAPES
from tilewright.search.shrinking import shrink_failures
from tilewright.search.sizes.further import on_other_parts, try_huge_sizes, try_slow_cases
from tilewright.search.sizes.hints import SourceHints, source_hints
from tilewright.search.sizes.sweep import Sweep
from tilewright.search.summary import summarised
from tilewright.search.trials import OutOfTime, Trials
from tilewright.search.values.groups import search_values
from tilewright.source.includes import shown_path

DEFAULT_TIME_LIMIT_SECONDS = 120.0

_MAX_OBSTACLES = 2
_TRACE_RECORDS = 2**12  # The first tiles of each core show how long a tile is.


@dataclass(frozen=True)
class CheckJob:
    """`dtypes` limits the dtype combinations tried. `other_parts` adds a part with another number of cores.

    `time_limit_seconds` is work (work.py). Huge sizes get an eighth of it more, and shrinking half.
    """

    path: Path
    name: str
    options: Options = field(default_factory=Options)
    choice: CaseChoice = field(default_factory=CaseChoice)
    dtypes: tuple[DType, ...] = ()
    time_limit_seconds: float = DEFAULT_TIME_LIMIT_SECONDS
    build_only: bool = False
    other_parts: bool = True


def check_project(job: CheckJob, progress: Callable[[float], None] = lambda share: None) -> CheckResult:
    """What stands in the way is part of the result, and is not raised."""
    start = time.monotonic()
    result = CheckResult(job.name, job.path)
    try:
        with scratch_folder() as traces:
            options = replace(job.options, trace_directory=traces, max_trace_records=_TRACE_RECORDS)
            with open_runner(job.path, options) as runner:
                result = replace(result, setup=runner.setup)
                if job.build_only:
                    runner.build(job.choice.stated)
                    result = replace(result, complete=True)
                else:
                    result = _Search(job, runner).run(result, progress)
    except TilewrightError as error:
        result = replace(result, obstacle=error.status, message=str(error), refusals=error.findings)
    return replace(result, seconds=time.monotonic() - start)


def _without_wrong_results(result: CheckResult) -> CheckResult:
    kept = (
        replace(each, findings=tuple(x for x in each.findings if x.code != "wrong-result"))
        for each in result.evidence
    )
    return replace(result, evidence=tuple(each for each in kept if each.findings))


class _Search:
    def __init__(self, job: CheckJob, runner: Runner) -> None:
        self._job, self._runner = job, runner
        self._prototype = runner.prototype
        self._hints = source_hints(runner.operators[0]) if self._prototype else SourceHints()
        self._trials, self._log = Trials(runner, job.time_limit_seconds), Log()
        self._guesser = Guesser(self._prototype, self._hints, self._trials, self._log)
        # Both by the position of their family.
        self._sweeps: dict[int, list[Sweep]] = {}
        self._obstacles: dict[int, tuple[TilewrightError, Message]] = {}

    def run(self, result: CheckResult, progress: Callable[[float], None]) -> CheckResult:
        try:
            self._search_families(list(self._families()), progress)
            if self._runner.takes_tensors:
                search_values(self._trials, self._log)
            self._search_further()
        except OutOfTime as reason:
            self._log.add(self._trials.timed_out)  # Also those at which shapes were still being judged.
            self._log.gaps.append(reason.message)
        except TilewrightError as error:
            if not self._log.trials:
                raise
            self._obstacles[-1] = error, error.message  # What the cases so far have shown is kept.
        shrink_failures(self._trials, self._log, self._job.time_limit_seconds / 2)
        return self._concluded(result)

    def _families(self) -> Iterator[tuple[Case, list[str]]]:
        """Each with the inputs whose shapes must be guessed."""
        cases = chosen_cases(self._job.choice, self._runner.case_folder)
        cases = [self._with_task_shapes(case) for case in cases]
        lacking = [missing_inputs(case, self._prototype) if self._prototype else [] for case in cases]
        used = {symbol: None for case in cases for symbol in case.symbols}
        has_task = any(isinstance(case.reference, ModelClass) for case in cases)  # It checks its own names.
        for name in self._job.choice.stated.dims:
            if name not in used and not (any(lacking) or has_task):
                raise unknown_name(Message("search.dimension"), name, used)
        for case, guessed in zip(cases, lacking, strict=True):
            if case.expects_failure:  # Its dtypes or inputs may be just what the operator should refuse.
                yield case, []
                continue
            for family in typed_families(case, guessed, self._prototype, self._job.dtypes):
                yield family, guessed

    def _with_task_shapes(self, case: Case) -> Case:
        if case.inputs or not (self._prototype and isinstance(case.reference, ModelClass)):
            return case
        with time_limit(self._job.options.timeout_seconds):
            return family_of_task(case, case.reference, self._prototype)

    def _search_families(
        self, families: Sequence[tuple[Case, list[str]]], progress: Callable[[float], None]
    ) -> None:
        """What stops one family stops no other, unless nothing at all seems to run."""
        for index, (family, guessed) in enumerate(families):
            progress(index / len(families))
            self._search_family(index, family, guessed)
            if len(self._obstacles) >= _MAX_OBSTACLES and not self._log.trials:
                return
        # A dtype that failed at every guessed shape is at fault if those shapes have since suited another.
        for index in [index for index in self._obstacles if families[index][1] and self._guesser.has_shapes]:
            del self._obstacles[index]
            self._search_family(index, *families[index])

    def _search_family(self, index: int, family: Case, guessed: Sequence[str]) -> None:
        try:
            self._sweeps[index] = self._guesser.search(family, guessed)
        except TilewrightError as error:
            message = error.message
            if family.name:
                message = Message("search.in_case", name=family.name, cause=error)
            elif self._log.trials:
                dtypes = dict.fromkeys(str(stated_dtype(each)) for each in family.inputs.values())
                message = Message("search.with_dtypes", dtypes=list(dtypes), cause=error)
            self._obstacles[index] = error, message

    def _search_further(self) -> None:
        """A bare kernel has no host code to refuse an empty tensor, or to ask for the number of cores."""
        job, trials, log = self._job, self._trials, self._log
        sweeps = [sweep for sweeps in self._sweeps.values() for sweep in sweeps]
        passed, is_sample = [sweep for sweep in sweeps if sweep.has_passed], bool(job.options.blocks)
        if self._prototype:
            log.add(trial for sweep in passed for trial in sweep.empty())
        if self._prototype and job.other_parts and not is_sample:
            log.add(on_other_parts(passed, self._runner.setup.chip))
        try_slow_cases(sweeps, trials, log)
        if self._runner.takes_tensors and not is_sample:
            trials.allow(max(trials.work_left, 0) + job.time_limit_seconds / 8)
            try_huge_sizes(passed, trials, log)

    def _concluded(self, result: CheckResult) -> CheckResult:
        job, log = self._job, self._log
        choice = replace(job.choice, file=case_file_for(job.choice, self._runner.case_folder))
        command_for = partial(trial_command, job.path, job.options, choice, job.dtypes)
        result = summarised(result, log, command_for)
        obstacle = next(iter(self._obstacles.values()), None)
        if not (obstacle or result.cases.ran):
            status: Status = "inconclusive" if log.gaps else "error"
            return replace(result, obstacle=status, message=str(self._why_none_ran()))

        if self._may_be_called_wrongly():
            result = _without_wrong_results(result)
            log.gaps.append(Message("task.never_matches"))
        notes = list(log.notes)
        if choice.file and not job.choice.file:
            notes.append(Message("search.note.case_file", file=shown_path(choice.file)))
        if self._trials.keeps_state:
            notes.append(Message("search.note.keeps_state"))
        for trial in log.limits[:1]:
            notes.append(Message("search.note.32_bits", elements=trial.elements, command=command_for(trial)))
        if not obstacle and (unreached := sorted(self._hints.tiling_keys - set(result.tiling_keys))):
            notes.append(Message("search.note.unreached_keys", keys=format_ranges(unreached)))

        if obstacle:
            error, message = obstacle
            refusals = tuple(each.relative_to(self._runner.setup.root) for each in error.findings)
            result = replace(result, obstacle=error.status, message=str(message), refusals=refusals)
        gaps = gaps_in(log, list(self._sweeps.values()), self._trials.unrepeatable)
        if gaps and result.status == "ok":
            result = replace(result, obstacle="inconclusive", message="\n".join(map(str, gaps)))
        else:
            notes += log.gaps
        complete = not (result.message or log.gaps or log.skipped)
        return replace(result, notes=tuple(dict.fromkeys(map(str, notes))), complete=complete)

    def _may_be_called_wrongly(self) -> bool:
        """A binding may rearrange the tensors, so some case must show that it does not."""
        stated = self._job.choice.stated
        is_inferred = isinstance(stated.reference, ModelClass) and not stated.inputs
        if not (is_inferred and binding_sources(self._runner.setup.root)):
            return False
        compared = [each for each in self._log.trials if each.result and each.result.comparisons]
        matching = [each for each in compared if "wrong-result" not in each.error_codes]
        return matching != compared and not any(min(each.sizes.values(), default=2) > 1 for each in matching)

    def _why_none_ran(self) -> Message:
        if declined := list(self._log.trials):
            cause = declined[0].declined
            return Message("search.none_ran.declined", count=len(declined), cause=cause, advice=GIVE_SHAPES)
        if self._log.gaps:
            return Message("search.none_ran.out_of_work", advice=GIVE_SHAPES)
        if self._job.dtypes:
            return Message("search.none_ran.no_dtype", dtypes=self._job.dtypes)
        return Message("search.none_ran.no_shapes", advice=GIVE_SHAPES)
