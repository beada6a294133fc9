"""`check`."""

from __future__ import annotations

import math
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tilewright.api.case_keywords import RunKeywords, choice_from, require_text_reference
from tilewright.api.check_report import CheckReport
from tilewright.api.keywords import PATH, Progress, job_count, optional, several
from tilewright.api.known_findings import KnownFindings
from tilewright.api.options import options_from
from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError
from tilewright.plan.limits import listed
from tilewright.project.discovery import PathLike
from tilewright.search.checking import DEFAULT_TIME_LIMIT_SECONDS, CheckJob
from tilewright.search.many import check_projects

if TYPE_CHECKING:
    from typing_extensions import Unpack


def check(
    path: PathLike | Iterable[PathLike],
    *,
    dtype: object = None,
    time_limit: float | None = None,
    build_only: bool = False,
    baseline: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **keywords: Unpack[RunKeywords],
) -> CheckReport:
    """Search for a case that breaks an operator, and shrink it. `path` may be a list, or hold many projects.

    A project that cannot be checked is not raised: its `status` and `message` say why.
    What the SARIF file `baseline` holds is left out. `progress` is called with the share that is done.
    """
    paths = [Path(each) for each in several("check", path, PATH, "path_or_paths")]
    if not paths:
        raise InputError("api.nothing_to_check")
    seconds = float(optional("time_limit", time_limit, Real, "seconds", DEFAULT_TIME_LIMIT_SECONDS))
    if not 0 < seconds < math.inf:
        raise InputError("api.bad_time_limit")
    known = None if baseline is None else KnownFindings(baseline)
    choice = choice_from(keywords)
    require_text_reference("check", choice)
    for name, source in (*choice.stated.inputs.items(), *choice.stated.outputs.items()):
        if isinstance(source, np.ndarray):
            raise InputError("api.check_of_array", name=name)
    template = CheckJob(
        Path(),
        "",
        options_from(keywords),
        choice,
        dtypes=() if dtype is None else tuple(map(parse_dtype, listed(dtype))),
        time_limit_seconds=seconds,
        build_only=build_only,
        other_parts=keywords.get("chip") is None,
    )
    results = check_projects(
        paths,
        template,
        processes=job_count(jobs),
        scheduler=optional("scheduler", scheduler, str, "address"),
        progress=progress or (lambda share: None),
    )
    return CheckReport(tuple(map(known.left_out_of, results) if known else results))
