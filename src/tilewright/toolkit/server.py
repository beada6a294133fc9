"""Serving the processes of a command. Each connects to one socket, and gets a thread."""

import os
import select
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress

from tilewright.core.errors import TilewrightError
from tilewright.core.scratch import opened_folder, scratch_folder
from tilewright.run.child.process import ChildDied, Event, line_of
from tilewright.run.child.settings import assignments
from tilewright.run.options import Options
from tilewright.run.program.aclnn import AclnnServer
from tilewright.run.runner import TilingDeclined
from tilewright.toolkit.log import Log
from tilewright.toolkit.operators import Operators
from tilewright.toolkit.visitor import LAUNCH_ENDS, Visitor

# Answers one kind of event with the words of a reply. An error is logged, and answered with no words.
Handler = Callable[[Event], Sequence[object]]

# How native/src/host/aclnn.cpp is told to return an error to its caller. Any other call ends the process.
_REFUSALS: Mapping[str, Sequence[object]] = {"signature": ("",), "prepare": (0, 0)}
_IDLE_SECONDS = 0.001


class Server:
    def __init__(
        self, options: Options, operators: Operators, log: Log, handlers: Mapping[str, Handler]
    ) -> None:
        self._options, self._operators, self._log, self._handlers = options, operators, log, handlers
        self._threads: dict[Visitor, threading.Thread] = {}
        self._own_fault: Exception | None = None
        self._logs_by_pid: dict[int, Log] = {}

    @contextmanager
    def listening(self) -> Iterator[dict[str, str]]:
        """Gives the variables that lead a process here. At the end, those still connected are killed."""
        with ExitStack() as stack:
            folder = stack.enter_context(opened_folder(stack.enter_context(scratch_folder())))
            address = f"/proc/{os.getpid()}/fd/{folder}/socket"  # The folder's own path may be too long.
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            listener.bind(address)
            listener.listen()
            stop, stopping = map(stack.enter_context, socket.socketpair())
            accepting = threading.Thread(target=self._accept, args=(listener, stopping), daemon=True)
            accepting.start()
            try:
                yield {
                    "TILEWRIGHT_SOCKET": address,
                    "TILEWRIGHT_SETTINGS": line_of(assignments(self._options)),
                }
            finally:
                stop.close()
                accepting.join()
                for visitor in list(self._threads):
                    visitor.kill()
            for thread in list(self._threads.values()):
                thread.join()
        if self._own_fault:
            raise self._own_fault

    def take_log(self, pid: int) -> Log:
        """For a handler: what that process and those below it have come to since it was last asked for."""
        self._logs_by_pid.setdefault(pid, Log())
        for visitor, thread in list(self._threads.items()):
            if thread is not threading.current_thread() and pid in self._owners_of(visitor):
                while thread.is_alive() and not visitor.is_idle():
                    time.sleep(_IDLE_SECONDS)
        log, self._logs_by_pid[pid] = self._logs_by_pid[pid], Log()
        return log

    def _owners_of(self, visitor: Visitor) -> list[int]:
        """A process that ended too soon to be traced may have been anyone's."""
        asking = list(self._logs_by_pid)
        return [pid for pid in visitor.lineage if pid in asking][:1] if visitor.lineage else asking

    def _logs_of(self, visitor: Visitor) -> list[Log]:
        return [self._log, *(self._logs_by_pid[pid] for pid in self._owners_of(visitor))]

    def _accept(self, listener: socket.socket, stopping: socket.socket) -> None:
        poller = select.poll()
        for each in (listener, stopping):
            poller.register(each, select.POLLIN)
        while listener.fileno() in dict(poller.poll()):
            visitor = Visitor(listener.accept()[0], self._options)
            thread = self._threads[visitor] = threading.Thread(
                target=self._serve, args=(visitor,), daemon=True
            )
            thread.start()

    def _serve(self, visitor: Visitor) -> None:
        aclnn = AclnnServer(visitor, ())

        def gather() -> None:
            outcome = aclnn.take_outcome()
            for log in self._logs_of(visitor) if outcome.faults or outcome.launches else ():
                log.add(outcome)

        try:
            with visitor, suppress(ChildDied):
                while (event := visitor.next_call()) is not None:
                    gather()
                    if event["event"] != LAUNCH_ENDS:
                        reply = self._reply_to(event, aclnn, visitor)
                        gather()
                        visitor.send(["return", *reply])
            gather()
        except Exception as error:
            self._own_fault = error
        finally:
            del self._threads[visitor]

    def _reply_to(self, event: Event, aclnn: AclnnServer, visitor: Visitor) -> Sequence[object]:
        kind = event["event"]
        try:
            if kind == "signature":
                return self._operators.signature(event["name"], has_built_in=event["has_built_in"])
            if kind == "prepare":
                aclnn.add(self._operators.opened[event["op"]])
            return self._handlers.get(kind, aclnn.reply_to)(event)
        except ChildDied:
            raise
        except TilingDeclined as error:  # A test may well expect it.
            self._log.note(str(error))
        except TilewrightError as error:
            for log in self._logs_of(visitor):
                log.add_obstacle(error)
        return _REFUSALS.get(kind, ())
