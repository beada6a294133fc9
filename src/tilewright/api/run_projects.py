"""`run_projects`: each project below a folder, with its own test."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TYPE_CHECKING

from tilewright.api.keywords import PATH, Progress, job_count, require_known, required
from tilewright.api.options import ProjectKeywords, options_from
from tilewright.api.run import built, run_chosen
from tilewright.api.run_report import ProjectRun, RunReport
from tilewright.cases.choice import CaseChoice, gives_no_case
from tilewright.core.errors import InputError, Status, TilewrightError
from tilewright.core.isolation import BUILD_SECONDS, ProcessLost, ProcessTimedOut, call_apart, threads_each
from tilewright.core.messages import Message, say
from tilewright.core.process import processor_count
from tilewright.project import AnyProject, KernelProject, OperatorProject
from tilewright.project.choices import Address, address_of
from tilewright.project.discovery import PathLike
from tilewright.project.harnesses import harnesses_for
from tilewright.project.leftovers import projects_and_leftovers
from tilewright.run.options import Options
from tilewright.source.includes import shown_path

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MAX_TIMEOUTS = 100  # A project may take as long as so many of its cases or scripts may.


@dataclass(frozen=True)
class _Job:
    """`lack` says why it will be inconclusive even if it builds."""

    name: str
    address: Address
    options: Options
    builds: bool = True
    runs: bool = True
    lack: Message | None = None


def run_projects(
    path: PathLike,
    *,
    build_only: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
    **keywords: Unpack[ProjectKeywords],
) -> RunReport:
    """What `tilewright run` does with many projects: run each with its test programs or its case file.

    A project that cannot be run is not raised: its `status` and `message` say why. One with no test is only
    built. `progress` is called with the share that is done.
    """
    top = Path(required("run_projects", path, PATH, "path"))
    require_known(keywords, ProjectKeywords.__annotations__)
    options = options_from(keywords)
    if options.op or options.kernel or options.harness:
        raise InputError("api.many_but_picked")
    projects, leftovers = projects_and_leftovers(top)
    if not projects:
        raise InputError(leftovers[0].message if leftovers else Message("project.no_kernel", path=top))
    planned = _jobs_for(projects, options, build_only=build_only)
    processes = min(job_count(jobs) or processor_count(), len(planned))
    run_apart = partial(_run_apart, threads_each(processes))
    rows: list[ProjectRun] = []
    with ThreadPool(processes) as pool:
        for row in pool.imap(run_apart, planned):
            rows.append(row)
            if progress:
                progress(len(rows) / len(planned))
    for each in leftovers:
        status: Status = "error" if each.broken else "inconclusive"
        rows.append(ProjectRun(shown_path(each.path), each.path, status, str(each.message)))
    return RunReport(tuple(rows))


def _jobs_for(projects: Sequence[AnyProject], options: Options, *, build_only: bool) -> list[_Job]:
    """Operators of one folder that have the same test programs make one job."""
    jobs: dict[object, _Job] = {}
    for project in projects:
        address = address_of(project, projects)
        job = _Job(address.name, address, options, runs=not build_only)
        key: object = address
        if isinstance(project, KernelProject) and project.entry.is_template:
            job = replace(job, builds=False, runs=False, lack=Message("api.template_not_built"))
        elif isinstance(project, KernelProject) and not build_only:
            job = replace(job, runs=False, lack=Message("api.no_test"))
        elif (
            isinstance(project, OperatorProject)
            and not build_only
            and gives_no_case(CaseChoice(), project.root)
        ):
            if not (tests := harnesses_for(project.root, project)):
                job = replace(job, runs=False, lack=Message("api.no_test"))
            elif address.path == project.root:
                key = (project.root, *tests)
        jobs[key] = replace(jobs[key], name=f"{jobs[key].name}, {address.op}") if key in jobs else job
    return list(jobs.values())


def _run_apart(threads: int, job: _Job) -> ProjectRun:
    """In a new process, so that whatever ends one project ends no other."""
    address, started = job.address, time.monotonic()
    job = replace(job, options=replace(job.options, op=address.op, kernel=address.kernel, threads=threads))
    try:
        row = call_apart(_run, job, seconds=BUILD_SECONDS + _MAX_TIMEOUTS * job.options.timeout_seconds)
    except ProcessLost as ending:
        status: Status = "inconclusive" if isinstance(ending, ProcessTimedOut) else "error"
        row = ProjectRun(job.name, address.path, status, say("api.process_lost", ending=ending))
    return replace(row, seconds=time.monotonic() - started)


def _run(job: _Job) -> ProjectRun:
    path, choice = job.address.path, CaseChoice()
    try:
        action = run_chosen if job.runs else built
        result = action(path, job.options, choice) if job.builds else None
    except TilewrightError as error:
        return ProjectRun(job.name, path, error.status, str(error), refusals=tuple(error.findings))
    if job.lack or not result:
        return ProjectRun(job.name, path, "inconclusive", str(job.lack), result)
    return ProjectRun(job.name, path, result.status, result.message, result)
