"""Running any command with the toolkit in CANN's place."""

import os
import pickle
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tilewright.cases.case import Case
from tilewright.core.errors import InputError, TilewrightError
from tilewright.core.faults import Fault
from tilewright.core.messages import say
from tilewright.core.prototype import Prototype
from tilewright.findings import Circumstances, grade
from tilewright.findings.kinds import kinds
from tilewright.project import ProgramProject
from tilewright.run.child.outcome import Outcome
from tilewright.run.child.process import Event
from tilewright.run.options import Options
from tilewright.run.program.rtc import COMPILE, compile_at_run_time
from tilewright.run.result import Result
from tilewright.run.runner import Runner
from tilewright.toolkit.driver.driver import Driver
from tilewright.toolkit.home import installed_home
from tilewright.toolkit.log import Log
from tilewright.toolkit.operators import Operators
from tilewright.toolkit.padding import with_padding_undecided
from tilewright.toolkit.server import Handler, Server
from tilewright.toolkit.torch_support import build_device

_GRACE_SECONDS = 5  # For a command to clean up after an interrupt.


@dataclass(frozen=True)
class Command:
    """`output` is the descriptor for what it prints, if not our own standard output."""

    argv: Sequence[str]
    folder: Path
    op_paths: Sequence[Path] = ()
    output: int | None = None


class CommandRunner(Runner):
    """After `run`, `log` has what the result leaves out. A signal makes `exit_code` minus its number."""

    server: Server

    def __init__(self, command: Command, options: Options) -> None:
        self.main_sources = (command.folder,)  # A finding with no line is put there.
        project = ProgramProject(root=command.folder, directory=command.folder, entries=(), sources=())
        super().__init__(project, Path(command.argv[0]).name, (), options)
        self.main_sources, self.log, self.exit_code = (), Log(), 0
        self.handlers: dict[str, Handler] = {}
        self._command = command
        # Each operator keeps its own project's auto-sync, unless the user has chosen.
        for_operators = replace(self.options, auto_sync=options.auto_sync)
        self._operators = Operators([*command.op_paths, command.folder], for_operators, self.setup.notes)

    def run(self, case: Case) -> Result:
        command = self._command
        identity = repr((command.folder, command.op_paths))
        with installed_home(identity, self._operators, self.build_options) as toolkit:
            home = Path(toolkit["ASCEND_HOME_PATH"])
            driver = Driver(
                home, self.build_options, self._operators, self._judge_language, self.log.add_obstacle
            )
            self.handlers |= {
                "tool": driver.answer,
                "tool-failed": driver.hear_failure,
                "torch": build_device,
                COMPILE: partial(compile_at_run_time, self.build_options, self._judge_language),
                "profiler": self._note_profiler,
                "findings": lambda event: self._answer_plugin(
                    self.server.take_log(event["pid"]), event["passed"]
                ),
            }
            server = self.server = Server(self.options, self._operators, self.log, self.handlers)
            if self.setup.auto_sync_from == "option":  # It then wins over what an object was compiled with.
                toolkit["TILEWRIGHT_AUTO_SYNC_CHOSEN"] = "1"
            with server.listening() as link:
                self.exit_code = _run(command, toolkit | link)
        self.operators = tuple(each.project for each in self._operators.opened.values())
        if built_ins := sorted(self._operators.built_ins_called):
            self.log.note(say("toolkit.built_in", functions=built_ins))
        result = self._result_of(self.log, verified=self.exit_code == 0)
        if built_ins and not self.log.launch_counts:  # The user's own operator may have such a name.
            return replace(result, gaps=(*result.gaps, say("toolkit.only_built_ins")))
        return result

    def _note_profiler(self, _event: Event) -> Sequence[object]:
        self.log.note(say("driver.no_profile"))
        return ()

    def _judge_language(self, faults: Sequence[Fault]) -> None:
        self.log.add(Outcome(tuple(faults)))
        self.require_device_language(faults)

    def _answer_plugin(self, log: Log, passed: bool) -> Sequence[object]:
        """What tilewright/pytest_plugin/ needs to judge one step of a test."""
        result = self._result_of(log, verified=passed)
        is_cut_short = result.status == "inconclusive" and not all(x.completed for x in result.launches)
        stopped = result.gaps if is_cut_short else ()
        verdict = self.setup.root, result.findings, [*map(str, log.obstacles), *stopped]
        return [pickle.dumps(verdict).hex()]

    def _result_of(self, log: Log, *, verified: bool) -> Result:
        outcome, faults = log.outcome(), []
        for fault in with_padding_undecided(outcome.faults, verified=verified):
            try:
                if kinds()[fault.kind].code in ("unsupported", "error"):
                    grade([fault], Circumstances(self.setup.root))
                faults.append(fault)
            except TilewrightError as error:  # The other processes' findings still hold.
                log.add_obstacle(error)
        result = self.graded(replace(outcome, faults=tuple(faults)), verified=verified, rejected=not verified)
        return replace(result, notes=tuple(log.notes))

    def called_operators(self) -> Sequence[Prototype]:
        return [each.prototype for each in self._operators.opened.values()]

    def build(self, case: Case) -> None:
        """The command builds what it needs."""

    def close(self) -> None:
        """Nothing outlasts `run`."""

    def run_without_data(self, case: Case, options: Options | None = None) -> Result:
        raise InputError("run.program.takes_no_tensors", name=self.setup.name)

    def prototype_for(self, case: Case) -> Prototype:
        raise InputError("run.program.takes_no_tensors", name=self.setup.name)


def _run(command: Command, variables: dict[str, str]) -> int:
    """It shares our terminal and process group, so that a debugger and Ctrl-C work as they do without us."""
    environment = {**os.environ, "PWD": str(command.folder), **variables}
    try:
        process = subprocess.Popen(command.argv, cwd=command.folder, env=environment, stdout=command.output)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError("toolkit.cannot_start", name=command.argv[0], cause=cause) from None
    try:
        return process.wait()
    except BaseException:
        process.terminate()
        try:
            process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
        raise
