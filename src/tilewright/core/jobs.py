"""Running compilers, several at a time, so that an interrupt stops them all."""

import os
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from tilewright.core.errors import InputError
from tilewright.core.path_text import printed_text
from tilewright.core.process import ProcessGroup, processor_count

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

MAX_COMPILE_SECONDS = 900
_MAX_JOBS = 16  # Each compiler may take a few hundred MiB.
# A job ends when any of these is set: its own, or that of a job which started it.
_cancelled: ContextVar[tuple[threading.Event, ...]] = ContextVar("cancelled", default=())

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Cancelled(Exception):
    """Unwinds a job whose result nobody waits for any more."""


@dataclass(frozen=True)
class ToolResult:
    succeeded: bool
    printed: str


def stop_if_cancelled() -> None:
    if any(each.is_set() for each in _cancelled.get()):
        raise _Cancelled


def run_tool(
    argv: Sequence[str],
    scratch: Path,
    *,
    name: str = "",
    seconds: int = MAX_COMPILE_SECONDS,
    locale: str = "C",
) -> ToolResult:
    """Run in `scratch`, which takes its temporary files too. In the C locale, its messages are English."""
    environment = {**os.environ, "LC_ALL": locale, "TMPDIR": str(scratch), "PWD": str(scratch)}
    deadline = time.monotonic() + seconds
    group = ProcessGroup(argv, cwd=scratch, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    with closing(group):
        while time.monotonic() < deadline:
            stop_if_cancelled()
            with suppress(subprocess.TimeoutExpired):
                printed, _ = group.leader.communicate(timeout=0.1)
                return ToolResult(group.leader.returncode == 0, printed_text(printed))
    raise InputError("build.tool_timeout", tool=name or argv[0], seconds=seconds)


def in_parallel(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The results in order. The first failure in that order is raised, and stops the other jobs."""
    if len(items) <= 1:
        return [job(item) for item in items]
    with _pool(min(processor_count(), _MAX_JOBS)) as pool:
        return list(pool.map(job, items))


class Background(ExitStack, Generic[Result]):
    """A job that can be started before its result is known to be needed. Leaving the block stops it."""

    def __init__(self, job: Callable[[], Result]) -> None:
        super().__init__()
        self._job = job
        self._lock = threading.Lock()
        self._outer = _cancelled.get()
        self._started: Future[Result] | None = None

    def start(self) -> None:
        """From any thread, any number of times."""
        with self._lock:
            self._started = self._started or self.enter_context(_pool(1, self._outer)).submit(self._job)

    def result(self) -> Result:
        return self._started.result() if self._started else self._job()


@contextmanager
def _pool(workers: int, outer: tuple[threading.Event, ...] | None = None) -> Iterator["ThreadPoolExecutor"]:
    from concurrent.futures import ThreadPoolExecutor

    cancelled = threading.Event()
    events = (*(_cancelled.get() if outer is None else outer), cancelled)
    pool = ThreadPoolExecutor(workers, initializer=_cancelled.set, initargs=(events,))
    try:
        yield pool
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
