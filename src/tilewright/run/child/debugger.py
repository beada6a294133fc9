"""A child under gdb, which has the user's terminal."""

import json
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from tilewright.build.runtime import NATIVE, NATIVE_ALIAS
from tilewright.core.errors import InputError, unknown_name
from tilewright.core.findings import Location
from tilewright.core.messages import Message, say
from tilewright.findings.codes import CODES
from tilewright.findings.kinds import kinds

_SCRIPT = Path(__file__).with_name("gdb_script.py")
_SET_UP = (
    "set breakpoint pending on",  # An operator's kernel is loaded only after its tiling function has run.
    "set print thread-events off",
    f'set substitute-path {NATIVE_ALIAS} "{NATIVE}"',
    "set print elements 32",  # A GM_ADDR is shown as a string.
    # By file, because gdb cannot read the name of a function that takes a half.
    *(f"skip -gfile {NATIVE_ALIAS}/include{'/*' * depth}" for depth in range(1, 5)),
)


def _script_settings() -> str:
    """The script fills in the words' placeholders itself."""
    words = {
        "welcome": say("debugger.welcome"),
        "next_finding": say("debugger.next_finding"),
        "tensor": say("debugger.tensor", type="{type}", place="{place}", count="{count}"),
        "undefined_lanes": say("debugger.undefined_lanes", ranges="{ranges}"),
        "no_memory": say("debugger.no_memory", type="{type}"),
        "outside": say("debugger.outside", index="{index}", count="{count}"),
        "unknown_code": str(unknown_name(Message("findings.a_code"), "{code}", sorted(CODES))),
    }
    findings = {
        name: (kind.severity, kind.code)
        for name, kind in kinds().items()
        if kind.code in CODES and kind.severity != "note" and not kind.only_with
    }
    return json.dumps({"words": words, "codes": CODES, "findings": findings, "own_files": f"{NATIVE_ALIAS}/"})


class Debugger:
    """Stands in for a ProcessGroup. gdb stops once at each of `stops`, and ends its program when it ends."""

    def __init__(
        self,
        argv: Sequence[str | Path],
        stops: Sequence[Location],
        *,
        cwd: Path | None,
        env: Mapping[str, str],
        pass_fds: Sequence[int],
    ) -> None:
        gdb = shutil.which("gdb")
        if not gdb:
            raise InputError("run.child.no_gdb")
        breaks = (f"tbreak -source '{stop.file}' -line {stop.line}" for stop in stops)
        commands = [*_SET_UP, f"source {_SCRIPT}", f"python set_up({_script_settings()!r})", *breaks, "run"]
        options = [word for command in commands for word in ("-ex", command)]
        # Standard output stays free for the report.
        self.leader = subprocess.Popen(
            [gdb, "--quiet", *options, "--args", *argv], cwd=cwd, env=env, pass_fds=pass_fds, stdout=2
        )
        # Ctrl-C at gdb's prompt is meant for gdb.
        in_main_thread = threading.current_thread() is threading.main_thread()
        self._on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN) if in_main_thread else None

    def kill(self) -> None:
        self.leader.kill()

    def close(self) -> None:
        """Waits for the user to quit, unless we are being stopped ourselves."""
        try:
            if not isinstance(sys.exc_info()[1], SystemExit):
                self.leader.wait()
        finally:
            self.leader.terminate()
            self.leader.wait()
            if self._on_interrupt:
                signal.signal(signal.SIGINT, self._on_interrupt)
