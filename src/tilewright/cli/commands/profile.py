"""`tilewright profile`."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from tilewright.api.choice import CaseChoice, runnable_cases
from tilewright.api.options import Options
from tilewright.api.profile import open_tracing_runner, profile_of
from tilewright.api.running import run_cases
from tilewright.cli.common import JsonOption, new_app, print_json
from tilewright.cli.run_options import PathArgument, with_option_groups
from tilewright.core.errors import EXIT_CODES
from tilewright.report.profile import profile_json, timeline_json, timeline_text
from tilewright.report.results import result_text, setup_text, status_of, verdict_text
from tilewright.run.result import Result

app = new_app()


@app.command()
@with_option_groups
def profile(
    path: PathArgument,
    choice: CaseChoice,
    options: Options,
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[-- ARG...]", help="For a program with its own main.")
    ] = None,
    timing_only: Annotated[
        bool, typer.Option("--timing-only", help="Skip arithmetic, data checks and comparison.")
    ] = False,
    as_json: JsonOption = False,
) -> int:
    """Run Ascend C as `run` does, and predict its time on the chip."""
    options = replace(options, arguments=tuple(arguments or ()), timing_only=timing_only)
    results: list[Result] = []
    times: list[dict[str, object]] = []
    with open_tracing_runner(path, options) as runner:
        setup = runner.setup
        for result in run_cases(runner, runnable_cases(choice, runner.case_folder)):
            timelines = profile_of(result, setup.chip).timelines
            if not (as_json or results):
                print(setup_text(setup))
            if result.printed:
                print(result.printed.removesuffix("\n"), file=sys.stderr if as_json else sys.stdout)
            if not as_json:
                parts = [result_text(setup, result), *(timeline_text(each) for each in timelines if each)]
                print(*parts, sep="\n\n", end="\n\n", flush=True)
            results.append(result)
            times += map(timeline_json, timelines)
    if as_json:
        print_json(status_of(results), profile_json(setup, results, times))
    else:
        print(verdict_text(results))
    return EXIT_CODES[status_of(results)]
