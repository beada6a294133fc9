"""`run_command`, which is `exec`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from tilewright.api.command_result import CommandResult
from tilewright.api.keywords import PATH, optional, require_known, required, several
from tilewright.api.known_findings import KnownFindings
from tilewright.api.options import BuildAndRunKeywords, ProjectKeywords, options_from
from tilewright.cases.case import Case
from tilewright.core.errors import InputError
from tilewright.core.messages import say
from tilewright.core.scratch import scratch_folder
from tilewright.core.text import is_folder
from tilewright.project.discovery import PathLike
from tilewright.source.includes import plain_path
from tilewright.toolkit.runner import Command, CommandRunner

if TYPE_CHECKING:
    from typing_extensions import Unpack


def run_command(
    command: Iterable[PathLike],
    *,
    cwd: PathLike | None = None,
    op_paths: Iterable[PathLike] | None = None,
    profile: bool = False,
    baseline: PathLike | None = None,
    stdout: IO[Any] | None = None,
    **keywords: Unpack[BuildAndRunKeywords],
) -> CommandResult:
    """Run a command, such as `["pytest", "-x"]`, with an emulated NPU and Tilewright in CANN's place.

    It may call the operator projects below `op_paths` and `cwd` through aclnn. `profile` times every launch.
    The command prints to `stdout`, or else where this process does.
    The findings that the SARIF file `baseline` holds are left out.
    """
    require_known(keywords, BuildAndRunKeywords.__annotations__)
    argv = [os.fspath(word) for word in several("command", command, PATH, "words")]
    if not argv:
        raise InputError("toolkit.no_command")
    folder = _folder(optional("cwd", cwd, PATH, "path", Path.cwd()))
    folders = tuple(map(_folder, several("op_paths", op_paths, PATH, "paths")))
    options = options_from(cast(ProjectKeywords, keywords))
    known = None if baseline is None else KnownFindings(baseline)
    with ExitStack() as stack:
        if required("profile", profile, bool, "bool"):
            from tilewright.api.profiler import Profiler
            from tilewright.api.tracing import MAX_TRACE_RECORDS

            traces = stack.enter_context(scratch_folder())
            options = replace(
                options, trace_directory=traces, max_trace_records=MAX_TRACE_RECORDS, profiled=True
            )
        runner = CommandRunner(Command(argv, folder, folders, stdout.fileno() if stdout else None), options)
        result = runner.run(Case())
        timed = None
        if profile:
            profiler = Profiler(runner)
            profiler.add(result)
            timed = profiler.result()
    log = runner.log
    whole = CommandResult(
        runner.setup, tuple(argv), runner.exit_code, dict(log.launch_counts), result, (*log.obstacles,), timed
    )
    new = known.new_among(whole.findings, whole.setup.root, whole.setup.entry) if known else whole.findings
    if count := len(whole.findings) - len(new):
        notes = (*result.notes, say("baseline.left_out", count=count))
        return replace(whole, result=replace(result, findings=new, notes=notes), with_known=whole)
    return whole


def _folder(path: PathLike) -> Path:
    if not is_folder(path):
        raise InputError("toolkit.no_folder", path=os.fspath(path))
    return plain_path(Path(path))
