"""The process in which users' code runs, and the socket to it (native/src/link/channel.h)."""

import json
import math
import os
import select
import signal
import socket
import subprocess
import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote_from_bytes

from tilewright.build.symbols import site_of_frames, with_line
from tilewright.core.errors import InputError, TilewrightError
from tilewright.core.faults import Fault, fault_of
from tilewright.core.path_text import printed_text
from tilewright.core.process import ProcessGroup
from tilewright.core.text import decoded
from tilewright.run.child.debugger import Debugger
from tilewright.run.child.outcome import Launch, Outcome, launch_of
from tilewright.run.child.peer import Peer
from tilewright.run.child.settings import MAX_PRINT_BYTES, assignments
from tilewright.run.options import Options

Event = Mapping[str, Any]

_GRACE_SECONDS = 2.0  # For the runtime to say where it was when time ran out.
_WATCH_SECONDS = 0.05
_RUNTIME_BYTES = 256 * 2**20  # Memory that the runtime itself may take, beyond the user's limit.
_CHUNK_BYTES = 2**16
_EVENT_DECODER = json.JSONDecoder(object_hook=with_line)


class ChildDied(TilewrightError):
    """The user's code ended the child before it answered. The faults of the next outcome say how."""


class Child:
    """Faults, launches and printing gather here until `take_outcome`. Nothing survives `close`."""

    def __init__(
        self,
        argv: Sequence[str | Path],
        options: Options,
        *,
        cwd: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        ours, theirs = socket.socketpair()
        variables = {
            **os.environ,
            **(environment or {}),
            **({"PWD": str(cwd)} if cwd else {}),  # Or a script that trusts it would write where we started.
            "TILEWRIGHT_CHANNEL": str(theirs.fileno()),
            "TILEWRIGHT_SETTINGS": line_of(assignments(options)),
        }
        with theirs:
            group = _start(argv, options, cwd=cwd, env=variables, pass_fds=[theirs.fileno()])
        self._attach(ours, group, options)

    def _attach(self, link: socket.socket, group: ProcessGroup | Debugger | Peer, options: Options) -> None:
        self.options, self._socket, self._group = options, link, group
        self._open = {each.fileno() for each in (self._socket, self._group.leader.stdout) if each}
        self._poller = select.poll()
        for descriptor in self._open:
            self._poller.register(descriptor, select.POLLIN)
        self._received = bytearray()
        self._printed = bytearray()
        self._events: deque[Event] = deque()
        self._faults: list[Fault] = []
        self._launches: list[Launch] = []
        self._end_explained = False

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def exit_code(self) -> int | None:
        """None while it runs; minus the signal's number if one killed it."""
        return self._group.leader.poll()

    def send(self, words: Iterable[object]) -> None:
        """One command. A child that has died shows as the end of its events."""
        with suppress(OSError):
            self._socket.sendall(f"{line_of(words)}\n".encode(), socket.MSG_NOSIGNAL)

    def ask(self, words: Iterable[object]) -> Event:
        """One command, and its answer."""
        self.send(words)
        answer = self.next_event()
        if answer is None:
            raise ChildDied("run.child.died")
        if "error" not in answer:
            return answer
        if symbol := answer["error"].partition("undefined symbol: ")[2]:
            raise InputError("run.child.undefined", symbol=symbol)
        raise InputError("run.child.refused", cause=answer["error"])

    def next_event(self, timeout_seconds: float | None = None) -> Event | None:
        """The next event that is not a fault or a launch, or None once the child has ended.

        A child that passes the time (by default that of the options) or the memory limit is ended, with
        a fault that says so.
        """
        seconds = self.options.timeout_seconds if timeout_seconds is None else timeout_seconds
        try:
            if not self._wait(math.inf if self.options.debug_at else seconds):
                self._time_out(seconds)
        except BaseException:
            self.close()
            raise
        if self._events:
            return self._events.popleft()
        self._explain_end()
        return None

    def run_to_end(self) -> Outcome:
        """For a program that takes no commands."""
        while self.next_event() is not None:
            pass
        return self.take_outcome()

    def take_outcome(self) -> Outcome:
        """What has gathered since the last call."""
        outcome = Outcome(tuple(map(_located, self._faults)), tuple(self._launches), self.take_printed())
        self._faults, self._launches = [], []
        return outcome

    def take_printed(self) -> str:
        printed, self._printed = self._printed[-MAX_PRINT_BYTES:], bytearray()
        # Each line may come from another program, and the first may start inside a character.
        return "".join(map(decoded, bytes(printed).splitlines(keepends=True)))

    def close(self) -> None:
        self._open.clear()
        self._end_explained = True
        self._socket.close()
        self._group.close()

    def _wait(self, seconds: float) -> bool:
        """Until an event comes or the child ends. False if time ran out first."""
        now = time.monotonic()
        deadline, next_watch = now + seconds, now + _WATCH_SECONDS
        cpu_deadline = None  # Most waits are too short to be worth reading it.
        while not self._events:
            if not self._open:
                with suppress(subprocess.TimeoutExpired):
                    self._group.leader.wait(_WATCH_SECONDS)
                    return True
            self._read(_WATCH_SECONDS if self._open else 0)
            if (now := time.monotonic()) >= next_watch:
                next_watch = now + _WATCH_SECONDS
                if self.exit_code is not None:
                    self._group.kill()  # What it left behind would hold its pipes open.
                self._watch_memory()
                cpu_deadline = cpu_deadline or self._cpu_seconds() + seconds
            if cpu_deadline and now >= deadline and not self._events and not self._was_held_up(cpu_deadline):
                return False
        self._read(0)  # What it printed before the event.
        return True

    def _cpu_seconds(self) -> float:
        fields = stat_fields(Path(f"/proc/{self._group.leader.pid}/stat"))
        return sum(map(int, fields[11:13])) / os.sysconf("SC_CLK_TCK")

    def _was_held_up(self, cpu_deadline: float) -> bool:
        """Time in which other programs had the processors is not the child's."""
        if self._cpu_seconds() >= cpu_deadline:
            return False
        with suppress(OSError):
            threads = Path(f"/proc/{self._group.leader.pid}/task").iterdir()
            return any(stat_fields(thread / "stat")[:1] == [b"R"] for thread in threads)
        return False

    def _read(self, seconds: float) -> None:
        for descriptor, _ in self._poller.poll(seconds * 1000) if self._open else ():
            try:
                data = os.read(descriptor, _CHUNK_BYTES)
            except ConnectionResetError:
                data = b""
            if not data:
                self._poller.unregister(descriptor)
                self._open.remove(descriptor)
            elif descriptor != self._socket.fileno():
                self._printed += data
                del self._printed[:-MAX_PRINT_BYTES]
            else:
                self._receive(data)

    def _receive(self, data: bytes) -> None:
        self._received += data
        if b"\n" not in data:
            return
        *lines, self._received = self._received.split(b"\n")
        for line in lines:
            event = _EVENT_DECODER.decode(printed_text(line))
            if event["event"] == "fault":
                self._faults.append(fault_of(event))
            elif event["event"] == "launch":
                self._launches.append(launch_of(event))
            else:
                self._events.append(event)

    def _watch_memory(self) -> None:
        with suppress(OSError):
            sizes = Path(f"/proc/{self._group.leader.pid}/statm").read_bytes().split()
            # A page that an undrawn tensor shows again and again would count each time.
            pages = int(sizes[1]) - int(sizes[2]) * self.options.sparse_tensors
            resident_bytes, limit = pages * os.sysconf("SC_PAGE_SIZE"), self.options.max_memory_bytes
            if resident_bytes > limit + _RUNTIME_BYTES and not self._end_explained:
                self._group.kill()
                self._faults.append(Fault("limit.process-memory", facts={"limit": limit}))
                self._end_explained = True

    def _time_out(self, seconds: float) -> None:
        self._group.leader.send_signal(signal.SIGUSR1)
        self._wait(_GRACE_SECONDS)
        self.close()
        self._events.clear()
        if not any(fault.kind.startswith("timeout.") for fault in self._faults):
            self._faults.append(Fault("child.timeout", facts={"seconds": seconds}))

    def _explain_end(self) -> None:
        exit_code = self.exit_code or 0
        if exit_code < 0 and not self._end_explained and not any("frames" in f.facts for f in self._faults):
            self._faults.append(Fault("child.killed", facts={"signal": signal.strsignal(-exit_code)}))
        self.close()


def _start(argv: Sequence[str | Path], options: Options, **keywords: Any) -> ProcessGroup | Debugger:
    if options.debug_at:
        return Debugger(argv, options.debug_at, **keywords)
    return ProcessGroup(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **keywords)


def stat_fields(path: Path) -> list[bytes]:
    """Those of proc_pid_stat(5) from the state on; none if it has ended."""
    with suppress(OSError):
        return path.read_bytes().rpartition(b")")[2].split()
    return []


def _located(fault: Fault) -> Fault:
    """A signal's frames say exactly where it came; its site is only the last call of the API."""
    site = site_of_frames(fault.facts["frames"]) if "frames" in fault.facts else None
    return replace(fault, site=site) if site else fault


def line_of(words: Iterable[object]) -> str:
    return " ".join([str(word) if type(word) is int else _escaped(str(word)) for word in words])


@lru_cache(maxsize=256)  # Each launch names the same files and tensors.
def _escaped(word: str) -> str:
    return quote_from_bytes(os.fsencode(word), safe="/=,") or "%"
