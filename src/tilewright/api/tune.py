"""`tune`: building and profiling each combination of a project's macros, tiling fields and block count."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, prod
from multiprocessing.pool import ThreadPool
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

from tilewright.api.case_keywords import RunKeywords, choice_from, require_text_reference
from tilewright.api.keywords import PATH, Progress, by_name, job_count, optional, required
from tilewright.api.options import macro_text, options_from
from tilewright.api.run import left_out_notes, run_named
from tilewright.api.tracing import open_tracing_runner, timelines_of
from tilewright.api.tune_result import TuneResult
from tilewright.cases.case import Case, by_parameter, parse_sizes
from tilewright.cases.choice import CaseChoice, runnable_cases
from tilewright.cases.reference import Function
from tilewright.core.errors import InputError, TilewrightError, UnsupportedError, within
from tilewright.core.isolation import BUILD_SECONDS, ProcessLost, call_apart, threads_each
from tilewright.core.messages import Message, say
from tilewright.core.process import processor_count
from tilewright.plan.limits import listed
from tilewright.project.discovery import PathLike
from tilewright.project.settable import is_tiling_field, require_settable
from tilewright.run.child.launch import MAX_BLOCKS
from tilewright.run.loading import open_runner
from tilewright.run.options import Options
from tilewright.run.result import Compared, compared_in
from tilewright.run.runner import Runner
from tilewright.timing.candidate import Candidate
from tilewright.timing.descent import Point, descend
from tilewright.timing.summary import Summary, summarise

if TYPE_CHECKING:
    from typing_extensions import Unpack

DEFAULT_TRIES = 256
MAX_VALUES = 2**16  # Of one name.
BLOCK_DIM = "block_dim"
_FIELD_PREFIX = "tiling."
_TIMEOUTS_PER_CASE = 8  # For its scripts and launches, and their repeat after a race.


@dataclass(frozen=True)
class _Job:
    path: Path
    options: Options
    choice: CaseChoice
    varied: Mapping[str, str]
    macros: Sequence[str]


def tune(
    path: PathLike,
    *,
    vary: Mapping[str, str | Iterable[object]],
    arguments: Iterable[str] = (),
    tries: int | None = None,
    timing_only: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
    **keywords: Unpack[RunKeywords],
) -> TuneResult:
    """Rank the combinations of `vary`, which gives each name a list of values, by predicted time.

    A name is a macro, a field of the tiling data, or `block_dim`. At most `tries` combinations are tried.
    One that fails is dropped with its reason; a cause that stops them all is raised.
    `progress` is called with the share that is done.
    """
    path = Path(required("tune", path, PATH, "path"))
    choice, options = choice_from(keywords), options_from(keywords, arguments, timing_only=timing_only)
    require_text_reference("tune", choice)
    processes, values = job_count(jobs) or processor_count(), _values_by_name(vary, options)
    max_tries = int(optional("tries", tries, Integral, "whole_number", DEFAULT_TRIES))
    if max_tries < 1:
        raise InputError("api.no_tries")
    with open_runner(path, options, choice) as runner:
        macros = [name for name in values if _is_macro(name, runner)]
        require_settable(runner.project, macros, options.include_dirs)
        case_count = len(runnable_cases(choice, runner.case_folder))
    max_tries = min(max_tries, prod(map(len, values.values())))
    processes = min(processes, max_tries)
    options = replace(options, threads=threads_each(processes))
    seconds = BUILD_SECONDS + _TIMEOUTS_PER_CASE * case_count * options.timeout_seconds

    def try_apart(varied: Mapping[str, str]) -> Candidate:
        try:
            return call_apart(_try, _Job(path, options, choice, varied, macros), seconds=seconds)
        except ProcessLost as ending:
            return Candidate(varied, "error", message=say("api.tune_lost", ending=ending))

    candidates: list[Candidate] = []

    def times_of(points: list[Point]) -> list[float]:
        first = len(candidates)
        combinations = (
            {name: values[name][at] for name, at in zip(values, each, strict=True)} for each in points
        )
        for candidate in pool.imap(try_apart, combinations):
            candidates.append(candidate)
            if progress:
                progress(len(candidates) / max_tries)
        if not first:
            _raise_common_cause(candidates)
        return [each.predicted_us or inf for each in candidates[first:]]

    with ThreadPool(processes) as pool:
        descend([len(each) for each in values.values()], times_of, max_tries)
    ranked = tuple(sorted(candidates, key=lambda each: each.predicted_us or inf))
    return TuneResult(runner.setup, values, ranked, tuple(macros), left_out=left_out_notes(choice, runner))


def _is_macro(name: str, runner: Runner) -> bool:
    if name == BLOCK_DIM or "." in name:
        is_kernel = runner.takes_tensors and name == BLOCK_DIM
        if not (runner.operators or is_kernel):
            raise InputError("api.only_macros", name=name)
        return False
    return not is_tiling_field(runner.project, name, runner.options.include_dirs)


def _values_by_name(vary: object, options: Options) -> dict[str, list[str]]:
    values = {}
    for name, given in by_name("vary", vary).items():
        if not re.fullmatch(r"[A-Za-z_]\w*(\.\w+)*", name, re.ASCII):
            raise InputError("api.not_a_macro", name=name)
        if name in options.defines:
            raise InputError("api.set_and_varied", name=name)
        with within(Message("api.entry", keyword="vary", name=name)):
            values[name] = parse_values(given)
            if name == BLOCK_DIM and not all(map(_is_block_count, values[name])):
                raise InputError("run.kernel.bad_block_dim", given=given, limit=MAX_BLOCKS)
    if not values:
        raise InputError("api.nothing_to_vary")
    return values


def _is_block_count(text: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,9}", text)) and 1 <= int(text) <= MAX_BLOCKS


def parse_values(given: object) -> list[str]:
    """A list, or text: `1024,4096`, `half,float`, or `FIRST..LAST:STEP`."""
    if isinstance(given, str):
        given = parse_sizes(given) if ".." in given else given.split(",")
    if isinstance(given, range) and len(given) > MAX_VALUES:
        raise InputError("api.too_many_values", count=len(given), limit=MAX_VALUES)
    values = [macro_text(value).strip() for value in listed(given)]
    if not (values and all(values)):
        raise InputError("api.value_missing", text=",".join(values))
    return list(dict.fromkeys(values))


def _raise_common_cause(candidates: Sequence[Candidate]) -> None:
    first = candidates[0]
    if first.status in ("error", "unsupported") and all(each.message == first.message for each in candidates):
        raise (InputError if first.status == "error" else UnsupportedError)(
            "core.verbatim", text=first.message
        )


def _try(job: _Job) -> Candidate:
    try:
        return _profile(job)
    except TilewrightError as error:
        return Candidate(job.varied, error.status, message=str(error))


def _profile(job: _Job) -> Candidate:
    macros = {name: value for name, value in job.varied.items() if name in job.macros}
    others = {name: value for name, value in job.varied.items() if name not in macros}
    blocks = int(others.pop(BLOCK_DIM, 0))
    fields = {name.removeprefix(_FIELD_PREFIX): value for name, value in others.items()}
    options = replace(job.options, defines={**job.options.defines, **macros})
    options = replace(options, block_dim=blocks, tiling_fields=fields)
    summaries: list[Summary] = []
    compared: list[Compared] = []
    candidate = Candidate(job.varied, "ok")
    with open_tracing_runner(job.path, options, job.choice) as runner:
        for case in runnable_cases(job.choice, runner.case_folder):
            if (blocks or fields) and (stand_in := _unchanged_as_reference(runner, case)):
                case, candidate = stand_in, replace(candidate, notes=(say("api.compared_with_itself"),))
            result = run_named(
                runner, replace(case, block_dim=blocks) if blocks and not runner.operators else case
            )
            compared.append(result.compared)
            findings = (*candidate.findings, *result.findings)
            candidate = replace(candidate, compared=compared_in(compared), findings=findings)
            if error := next((each for each in result.findings if each.severity == "error"), None):
                return replace(candidate, status="failed", message=str(error))
            if result.status == "inconclusive":
                return replace(candidate, status="inconclusive", message=result.message)
            timelines = timelines_of(result, runner.setup.chip)
            if not (timelines and all(timelines)):
                raise InputError("api.nothing_to_time")
            summaries += [summarise(timeline) for timeline in timelines if timeline]
    return replace(
        candidate,
        predicted_us=sum(summary.predicted_us for summary in summaries),
        bound=max(summaries, key=lambda summary: summary.predicted_us).bound,
        notes=(*candidate.notes, *dict.fromkeys(note for summary in summaries for note in summary.notes)),
    )


def _unchanged_as_reference(runner: Runner, case: Case) -> Case | None:
    """A tiling may be fast because it does the wrong work, so it must give the unchanged result."""
    is_unlaunchable = not (runner.operators or case.block_dim)
    if case.reference or is_unlaunchable or runner.options.timing_only or not runner.takes_tensors:
        return None
    changed = runner.options
    runner.options = replace(changed, block_dim=0, tiling_fields={}, trace_directory=None)
    result = run_named(runner, case)
    runner.options = changed
    if result.status != "ok" or result.compared != "none":
        return None
    outputs = by_parameter({name: each.copy() for name, each in result.outputs.items()})
    return replace(case, reference=Function(lambda *_inputs, **_named: outputs))
