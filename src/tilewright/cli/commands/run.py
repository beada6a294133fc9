"""`tilewright run`."""

from pathlib import Path
from typing import Any

import tilewright
from tilewright.api.options import ProjectKeywords
from tilewright.cli.case_printer import CasePrinter
from tilewright.cli.common import command, finish, flag, given, json_option, number, option, require_only_one
from tilewright.cli.run_options import (
    build_only_option,
    case_options,
    path_and_arguments,
    project_options,
)
from tilewright.core.messages import say
from tilewright.project.choices import SeveralProjects
from tilewright.report.results import run_json, verdict_text

# Any other option is meant for one project, which the user must then choose.
_FOR_MANY = {"build_only", *ProjectKeywords.__annotations__} - {"op", "kernel", "harness"}


@command("help.run.about")
@path_and_arguments
@case_options
@project_options
@build_only_option
@option("--save", "DIR", "help.run.save")
@flag("--force", "help.run.force")
@flag("--no-data", "help.run.no_data")
@option("--after", "'NAME=VALUE ...'", "help.run.after", multiple=True)
@flag("--debug", "help.run.debug")
@flag("--watch", "help.run.watch")
@number("-j --jobs", "help.run.jobs")
@json_option
def run(path: Path, as_json: bool, jobs: int | None, watch: bool, **keywords: Any) -> int:
    if watch:
        from tilewright.cli.watching import run_on_each_save

        require_only_one({"--watch": watch, "--json": as_json, "--debug": keywords["debug"]})
        run_on_each_save(path, **given(keywords))
        return 0
    keywords = {
        name: value for name, value in given(keywords).items() if value is not False or name == "auto_sync"
    }
    try:
        result = tilewright.run_cases(path, on_case=CasePrinter(as_json=as_json).print, **keywords)
    except SeveralProjects:
        if keywords.keys() - _FOR_MANY:
            raise
        return _run_many(path, as_json, jobs=jobs, **keywords)
    return finish(result.status, as_json, lambda: run_json(result), lambda: verdict_text(result))


def _run_many(path: Path, as_json: bool, **keywords: Any) -> int:
    from tilewright.report.progress import show_progress
    from tilewright.report.projects import projects_json, projects_text

    with show_progress(say("cli.running")) as progress:
        report = tilewright.run_projects(path, progress=progress, **keywords)
    return finish(report.status, as_json, lambda: projects_json(report), lambda: projects_text(report))
