"""Judging a binding that has no `ModelNew`, by trying calls until one gives the model's values."""

from collections.abc import Callable, Iterator, Sized
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from math import prod
from typing import Any

from tilewright.cases.offers import words_of
from tilewright.cases.reference import ReferenceTimeout, time_limit
from tilewright.cases.task import Task
from tilewright.cases.torch_calls import import_torch
from tilewright.core.errors import InconclusiveError
from tilewright.core.messages import Message, say
from tilewright.toolkit.tasks.calls import Argument, Call, Guesses
from tilewright.toolkit.tasks.device import Blank, Observed
from tilewright.toolkit.tasks.judging import Judge, text_of
from tilewright.toolkit.tasks.signatures import Signature
from tilewright.toolkit.tasks.trial import Report, Trial
from tilewright.toolkit.tasks.values import Values
from tilewright.toolkit.tasks.verdict import candidates_for, part_verdict, whole_verdict

_MAX_CALLS = 400
_MAX_RUNS = 24
_TIME_SHARE = 1 / 4  # Of the time limit, in counted work. After that no further guess is tried.
_DTYPES_REFUSED = "run.operator.no_combination"
_STATISTICS = {"mean", "var", "running"}


class Guessing:
    """`keep` is given what stands if a kernel ends the process."""

    def __init__(
        self, task: Task, trial: Trial, signature: Signature, module: Any, keep: Callable[[Report], None]
    ) -> None:
        self._task, self._trial, self._signature, self._keep = task, trial, signature, keep
        self._function = getattr(module, signature.function)
        self._judge = Judge(trial, self._call_failed)
        self._latest: Call | None = None
        self._on_npu: dict[Argument, Any] = {}
        self._set_mode()

    def report(self) -> Report:
        """That of the call which passes, or else of the plainest that ran, or else of the first."""
        ran: list[tuple[float, Report]] = []
        standing = Report()
        for guesses, call in self._calls(ran):
            self._latest = call
            if not ran:
                self._keep(Report(notes=(say("task.called", call=call),), is_open=True))
            blank = self._judge.device.blank(self._run)
            if blank.failure:
                obstacle = blank.stage.obstacle
                report = Report(error=self._judge.error_of(blank.failure), stages=(blank.stage.number,))
                if obstacle and obstacle.message.id != _DTYPES_REFUSED:
                    return standing if ran else report
                standing = standing if standing.error or ran else report
                guesses.refused(call, str(obstacle or text_of(blank.failure)))
                continue
            if not ran or self._may_match(call, blank):
                report = self._report_on(call, blank)
                if report.has_passed:
                    return report
                ran.append((call.cost, report))
                self._keep(standing := min(ran, key=lambda each: each[0])[1])
                if isinstance(report.error, ReferenceTimeout):  # So would it for each further guess.
                    break
            guesses.differed(call)
        return standing

    def _calls(self, ran: Sized) -> Iterator[tuple[Guesses, Call]]:
        """First those that need no run of the model."""
        task, device = self._task, self._judge.device
        offers = task.offers()
        tried, limit = set[str](), _TIME_SHARE * self._trial.timeout_seconds
        for only_whole in (True, False):
            if ran and device.spent_seconds > limit:
                return
            every = offers if only_whole else [*offers, *self._values.offers()]
            guesses, start = Guesses(self._signature, every, only_whole=only_whole), device.spent_seconds
            for call in islice(guesses, _MAX_CALLS):
                if call.is_whole and str(call) in tried:
                    guesses.differed(call)
                    continue
                tried.add(str(call))
                yield guesses, call
                if device.spent_seconds - start > limit or len(ran) >= _MAX_RUNS:
                    break
        if not tried:
            names = [each.name for each in self._signature.parameters]
            raise InconclusiveError("task.unknown_arguments", function=self._signature.function, names=names)

    def _report_on(self, call: Call, blank: Blank) -> Report:
        """The call is a guess, so a result that differs is no error."""

        def with_call(report: Report) -> Report:
            if report.has_passed and not call.is_whole:
                return report
            return replace(report, notes=(say("task.called", call=call), *report.notes))

        run, verdict = partial(self._run, launches=True), partial(self._verdict, call)
        return with_call(self._judge.report_on(run, blank, verdict, lambda x: self._keep(with_call(x))))

    def _verdict(self, call: Call, observed: Observed) -> Report:
        if not call.is_whole:
            return part_verdict(self._values, self._trial.case, call, observed)
        report = whole_verdict(self._task, self._trial.case, observed, is_guess=True)
        for fault in report.faults:
            if fault.kind in ("result.model_mismatch", "task.wrong_shape"):
                kind = "values" if "wrong" in fault.facts else "shape"
                how = Message(f"task.guess_differs.{kind}", **fault.facts)
                return Report(error=InconclusiveError("task.guess_differs.message", how=how))
        return report

    def _may_match(self, call: Call, blank: Blank) -> bool:
        return call.is_whole or all(candidates_for(self._values, call, prod(each)) for each in blank.shapes)

    def _run(self, *, launches: bool = False) -> object:
        """Arguments stay on the NPU from one call to the next, until a kernel may have changed them."""
        assert self._latest
        arguments = self._latest.arguments
        self._on_npu = kept = {each: self._on_npu[each] for each in arguments if each in self._on_npu}
        with self._task.seeded(2):
            kept |= {each: self._judge.device.put(each.make()) for each in arguments if each not in kept}
            if launches:
                self._on_npu = {}
            return self._function(*(kept[each] for each in arguments))

    @cached_property
    def _values(self) -> Values:
        with time_limit(self._trial.timeout_seconds):
            return Values(self._task)

    def _call_failed(self, **facts: str) -> InconclusiveError:
        dims = list(self._trial.case.dims)
        return InconclusiveError("task.call_failed", call=str(self._latest), dims=dims, **facts)

    def _set_mode(self) -> None:
        """No kernel draws torch's numbers for dropout. Norms use the batch, unless given its statistics."""
        self._task.model.eval()
        words = {word for each in self._signature.parameters for word in words_of(each.name)}
        for layer in self._task.model.modules():
            if isinstance(layer, import_torch().nn.modules.batchnorm._NormBase):
                layer.train(not words & _STATISTICS)
