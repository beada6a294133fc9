"""Child processes: how many can run at once, and starting one so that nothing of it can outlive us."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

# Its input ends when we do, however we die. PR_SET_PDEATHSIG would miss grandchildren, and would fire
# when the thread that started the process ends.
_WATCHER = 'read group && { read _; kill -s KILL -- "-$group"; }'
# The process names itself to the watcher before it starts, so there is no moment at which it is unwatched.
_ENROL = 'echo $$ >&0 && exec "$@" </dev/null'


class ProcessGroup:
    """A process in a session of its own. `popen_options` are those of `subprocess.Popen`."""

    def __init__(self, argv: Sequence[str | os.PathLike[str]], **popen_options: Any) -> None:
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._watcher.stdin
        self._lifeline = self._watcher.stdin
        try:
            self.leader: subprocess.Popen[bytes] = subprocess.Popen(
                ["/bin/sh", "-c", _ENROL, "sh", *argv],
                stdin=self._lifeline,
                start_new_session=True,
                **popen_options,
            )
        except BaseException:
            self._lifeline.close()
            self._watcher.wait()
            raise

    def kill(self) -> None:
        if not self._lifeline.closed:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.leader.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._watcher.kill()
        self._watcher.wait()
        self._lifeline.close()
        self.leader.wait()
        for stream in (self.leader.stdout, self.leader.stderr):
            if stream:
                stream.close()


def processor_count() -> int:
    """Those that this process may run on."""
    return len(os.sched_getaffinity(0))
