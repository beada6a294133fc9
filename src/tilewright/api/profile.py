"""`profile`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING

from tilewright.api.case_keywords import RunKeywords, choice_from
from tilewright.api.keywords import PATH, required
from tilewright.api.options import options_from
from tilewright.api.profile_baseline import read_baseline, with_baseline
from tilewright.api.profile_measured import read_op_summary, with_measured
from tilewright.api.profile_result import ProfileResult
from tilewright.api.profiler import Profiler
from tilewright.api.run import left_out_notes, run_named, through_binding
from tilewright.api.tracing import open_tracing_runner
from tilewright.cases.choice import runnable_cases
from tilewright.core.errors import InputError
from tilewright.core.text import home_expanded
from tilewright.project.discovery import PathLike

if TYPE_CHECKING:
    from typing_extensions import Unpack


def profile(
    path: PathLike,
    *,
    arguments: Iterable[str] = (),
    timing_only: bool = False,
    launch: int | None = None,
    baseline: PathLike | None = None,
    measured: PathLike | None = None,
    budget_us: float | None = None,
    on_case: Callable[[ProfileResult], object] | None = None,
    **keywords: Unpack[RunKeywords],
) -> ProfileResult:
    """Run the cases as `run_cases` does, predict each launch's time on the chip, and give advice.

    The longest launch of each kernel gets advice, and so does number `launch`, counted from 1.
    `baseline` is a file of `profile --json` to compare with, and `measured` is msprof's op_summary file.
    The status is "failed" if the launches of a case take more than `budget_us` together.
    `on_case` is called as each case ends, with the result of that case alone.
    """
    required("profile", path, PATH, "path")
    if launch is not None and required("launch", launch, Integral, "whole_number") < 1:
        raise InputError("api.launch_below_one", launch=launch)
    if budget_us is not None and not 0 < required("budget_us", budget_us, Real, "microseconds") < inf:
        raise InputError("profile.budget.not_positive", given=budget_us)
    earlier = None if baseline is None else read_baseline(_path("baseline", baseline))
    tasks = None if measured is None else read_op_summary(_path("measured", measured))
    choice, options = choice_from(keywords), options_from(keywords, arguments, timing_only=timing_only)
    with open_tracing_runner(path, options, choice) as operator:
        # Timing alone needs no tensor's contents, which a binding would have to be given.
        tracing = replace(operator.options, auto_sync=options.auto_sync)
        runner = operator if timing_only else through_binding(operator, tracing, choice)
        profiler = Profiler(runner, launch)
        for case in runnable_cases(choice, runner.case_folder):
            ended = profiler.add(run_named(runner, case))
            if on_case:
                on_case(ended)
    result = replace(
        profiler.result(), left_out=left_out_notes(choice, runner), budget_us=budget_us and float(budget_us)
    )
    if launch is not None and launch > len(result.profiles):
        raise InputError("api.no_such_launch", launch=launch, last=len(result.profiles))
    if earlier:
        result = with_baseline(result, earlier)
    return with_measured(result, tasks) if tasks else result


def _path(name: str, value: object) -> Path:
    return home_expanded(required(name, value, PATH, "path"))
