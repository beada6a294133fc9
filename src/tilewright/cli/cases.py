"""Printing the cases of `run` and `profile` as they end."""

import sys
from collections.abc import Callable, Iterable

from tilewright.report.results import result_text, setup_text
from tilewright.run.result import Result, Setup


def print_cases(
    setup: Setup,
    results: Iterable[Result],
    *,
    as_json: bool,
    describe_more: Callable[[Result], str] | None = None,
) -> list[Result]:
    """With `as_json`, only what the user's code printed is shown. `describe_more` is called all the same."""
    ended: list[Result] = []
    for result in results:
        if not (as_json or ended):
            print(setup_text(setup))
        if result.printed:
            print(result.printed.removesuffix("\n"), file=sys.stderr if as_json else sys.stdout)
        more = describe_more(result) if describe_more else ""
        if not as_json:
            print("\n\n".join(filter(None, [result_text(setup, result), more])), end="\n\n", flush=True)
        ended.append(result)
    return ended
