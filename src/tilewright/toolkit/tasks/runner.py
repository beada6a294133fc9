"""Running a project's torch binding under the toolkit, in a process of its own."""

import pickle
import signal
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tilewright.cases.case import Case
from tilewright.core.errors import InconclusiveError, InputError
from tilewright.core.faults import Fault
from tilewright.core.scratch import scratch_folder
from tilewright.core.text import decoded
from tilewright.findings.kinds import kinds
from tilewright.findings.sampling import without_sample_effects
from tilewright.project.answers import MODEL_FILE, binding_sources
from tilewright.run.child.outcome import Outcome
from tilewright.run.child.process import Event
from tilewright.run.child.settings import MAX_PRINT_BYTES
from tilewright.run.options import Options
from tilewright.run.result import Result
from tilewright.run.runner import Runner
from tilewright.toolkit.log import Log
from tilewright.toolkit.runner import Command, CommandRunner
from tilewright.toolkit.tasks.trial import INPUT_WRITTEN, NEXT_STAGE, Report, Stage, Trial


class TaskRunner(CommandRunner):
    """For one case, whose reference is a task. `operator` is the project's own runner.

    The process makes its calls in stages, such as a guess or a sample, and then says which of them count.
    """

    def __init__(self, operator: Runner, options: Options) -> None:
        self._root = operator.setup.root
        super().__init__(Command([sys.executable], self._root), replace(options, chip=operator.setup.chip))
        self.setup = replace(operator.setup, notes=self.setup.notes)
        self.handlers[NEXT_STAGE] = self._next_stage
        self._stages: list[Log] = []
        self._pid = self._skipped = 0

    def run(self, case: Case) -> Result:
        if stated := [name for name in ("outputs", "attrs", "inout", "block_dim") if getattr(case, name)]:
            raise InputError("task.case_not_used", names=stated)
        report, printed = self._try(case)
        log = self._log_of(report)
        is_verified = bool(report.comparisons) and not report.faults
        result = self._result_of(log, verified=is_verified)
        # An obstacle or a fault of the kernel is the cause of whatever then went wrong in Python.
        error = next(iter(log.obstacles), None if result.gaps else report.error)
        if result.status != "failed" and error and not isinstance(error, InconclusiveError):
            raise error
        # The user asked for the whole launch, and any block that did not end may hold a defect.
        if result.status == "ok" and result.partial and not self.options.blocks:
            error = error or InconclusiveError("task.only_sampled")
        # Where calls were guessed, the first refusal of the tiling function is that of the likeliest.
        refusals = () if result.launches else self.log.notes[:1]
        return replace(
            result,
            compared="reference" if report.comparisons else "none",
            comparisons=report.comparisons,
            printed=printed,
            case=dict(report.inputs),
            gaps=(*result.gaps, str(error)) if error else result.gaps,
            notes=(*refusals, *report.notes),
        )

    def _log_of(self, report: Report) -> Log:
        parts = [(self._stages[number], number in report.shown) for number in dict.fromkeys(report.stages)]
        if not self._stages:
            parts.append((self.log, True))
        log = Log()
        for part, is_shown in parts:
            outcome = part.outcome()
            faults = [each for each in outcome.faults if each.kind != INPUT_WRITTEN]
            # What an earlier sample could not finish does not hold back the last.
            faults = [each for each in faults if is_shown or kinds()[each.kind].code != "inconclusive"]
            log.add(Outcome(tuple(faults), outcome.launches if is_shown else ()))
            log.obstacles += part.obstacles
        log.add(Outcome(report.faults))
        return log

    def _try(self, case: Case) -> tuple[Report, str]:
        """With the end of what the process printed."""
        model, options = self._root / MODEL_FILE, self.options
        trial = Trial(
            case,
            binding_sources(self._root),
            model if model.is_file() else None,
            options.timeout_seconds,
            options.blocks,
            may_sample=not options.trace_directory,
        )
        with scratch_folder() as scratch, (scratch / "printed").open("w+b") as output:
            files = scratch / "trial", scratch / "report"
            files[0].write_bytes(pickle.dumps(trial))
            argv = [sys.executable, "-B", "-m", f"{__package__}.child", *map(str, (Path.cwd(), *files))]
            self._command = Command(argv, self._root, output=output.fileno())
            super().run(case)
            output.seek(max(output.seek(0, 2) - MAX_PRINT_BYTES, 0))
            printed = decoded(output.read())
            report = pickle.loads(files[1].read_bytes()) if files[1].exists() else Report(is_open=True)
        return self._with_last_stage(report, printed) if report.is_open else report, printed

    def _with_last_stage(self, report: Report, printed: str) -> Report:
        """The process ended in it. A sample that has passed stands if a further one was only too slow."""
        was_alarmed = self.exit_code == -signal.SIGALRM
        if number := len(self._stages):
            self._stages.append(log := self.server.take_log(self._pid))
            report = replace(report, stages=(*report.stages, number))
            was_slow = any(each.kind == "timeout.slow" for each in log.outcome().faults)
            if report.comparisons and (was_alarmed or was_slow):
                return report
            report = replace(report, comparisons=(), shown=(*report.shown, number))
        if was_alarmed:
            return replace(report, error=InconclusiveError("task.too_slow"))
        return replace(report, error=InputError("task.ended", code=self.exit_code, printed=printed[-2000:]))

    def _next_stage(self, event: Event) -> Sequence[object]:
        self._pid = event["pid"]
        self._stages.append(log := self.server.take_log(self._pid))
        outcome = log.outcome()
        stage = Stage(
            len(self._stages) - 1,
            outcome.launches,
            log.launch_counts.total() + self._skipped,
            outcome.faults,
            any(map(_is_error, outcome.faults)),
            any(each.kind == "sample.needs-all" for each in without_sample_effects(outcome.faults)),
            next(iter(log.obstacles), None),
        )
        self._skipped = 0
        self.handlers.pop("execute", None)
        if event["skips"]:
            self.handlers["execute"] = self._skip_launch
        return [pickle.dumps(stage).hex()]

    def _skip_launch(self, _: Event) -> Sequence[object]:
        self._skipped += 1
        return (0,)


def _is_error(fault: Fault) -> bool:
    """Whatever the comparison will give."""
    kind = kinds()[fault.kind]
    is_certain = not (kind.excused_by or kind.only_with or kind.may_be_meant or fault.kind == INPUT_WRITTEN)
    return is_certain and kind.severity == "error" and kind.code != "inconclusive"
