"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_BETWEEN_LINES = 3.0


@contextmanager
def show_progress(description: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share that is done."""
    if not sys.stderr.isatty():
        yield _line_printer(description)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(description), total=1)
        yield lambda share: bar.update(task, completed=share)


def _line_printer(description: str) -> Callable[[float], None]:
    due = time.monotonic() + SECONDS_BETWEEN_LINES

    def report(share: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + SECONDS_BETWEEN_LINES
            print(f"{description}: {share:.0%}", file=sys.stderr, flush=True)

    return report
