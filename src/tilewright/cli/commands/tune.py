"""`tilewright tune`."""

from functools import partial
from pathlib import Path
from typing import Any

import tilewright
from tilewright.api.tune import DEFAULT_TRIES
from tilewright.cli.common import assignments, command, finish, given, json_option, number, option
from tilewright.cli.run_options import (
    case_options,
    path_and_arguments,
    project_options,
    timing_only_option,
)
from tilewright.core.messages import say
from tilewright.report.progress import show_progress
from tilewright.report.tune import tune_json, tune_text


@command("help.tune.about")
@path_and_arguments
@option(
    "--vary",
    "NAME=VALUES",
    "help.tune.vary",
    required=True,
    multiple=True,
    parse=partial(assignments, "--vary"),
)
@number("--tries", "help.tune.tries", default=DEFAULT_TRIES)
@case_options
@project_options
@timing_only_option
@number("-j --jobs", "help.tune.jobs")
@json_option
def tune(path: Path, as_json: bool, **keywords: Any) -> int:
    with show_progress(say("cli.tuning")) as progress:
        result = tilewright.tune(path, progress=progress, **given(keywords))
    return finish(result.status, as_json, lambda: tune_json(result), lambda: tune_text(result))
