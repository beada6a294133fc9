"""`tilewright check`."""

from pathlib import Path
from typing import Any

import click

import tilewright
from tilewright.cli.common import comma_separated, command, given, json_option, number, option, print_json
from tilewright.cli.run_options import build_only_option, case_options, project_options
from tilewright.core.errors import EXIT_CODES
from tilewright.core.messages import say
from tilewright.report.check_outcome import CiFiles, print_check
from tilewright.report.checks import check_json
from tilewright.report.progress import show_progress
from tilewright.search.checking import DEFAULT_TIME_LIMIT_SECONDS


@command("help.check.about")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@case_options
@project_options
@option("--dtype", "DTYPE", "help.check.dtype", multiple=True, parse=comma_separated)
@option(
    "--time-limit",
    "SECONDS",
    "help.check.time_limit",
    default=DEFAULT_TIME_LIMIT_SECONDS,
)
@build_only_option
@number("-j --jobs", "help.check.jobs")
@option("--scheduler", "ADDRESS", "help.check.scheduler")
@option("--baseline", "FILE", "help.check.baseline", type=Path)
@option("--sarif", "FILE", "help.check.sarif", type=Path)
@option("--junit", "FILE", "help.check.junit", type=Path)
@json_option
def check(
    paths: tuple[str, ...], sarif: Path | None, junit: Path | None, as_json: bool, **keywords: Any
) -> int:
    files = CiFiles(sarif, junit)
    with show_progress(say("cli.checking")) as progress:
        result = tilewright.check(paths, progress=progress, **given(keywords))
    files.save(result)
    if as_json:
        print_json(result.status, check_json(result))
    else:
        print_check(result)
    return EXIT_CODES[result.status]
