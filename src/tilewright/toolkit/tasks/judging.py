"""Running one call until it can be judged: whole if that fits the time, and else as a sample."""

from collections.abc import Callable
from dataclasses import replace

from tilewright.cases.reference import ReferenceFailed, time_limit
from tilewright.core.errors import InconclusiveError, TilewrightError
from tilewright.core.faults import Fault
from tilewright.core.messages import say
from tilewright.toolkit.tasks.device import Blank, Device, Observed
from tilewright.toolkit.tasks.samples import Sample, Samples
from tilewright.toolkit.tasks.trial import Report, Trial


class Judge:
    """`failed` gives the error for a call that raises."""

    def __init__(self, trial: Trial, failed: Callable[..., TilewrightError]) -> None:
        self.device, self._trial, self._failed = Device(trial), trial, failed

    def report_on(
        self,
        call: Callable[[], object],
        blank: Blank,
        verdict: Callable[[Observed], Report],
        keep: Callable[[Report], None],
    ) -> Report:
        """What one launch leaves out would reach the next, so only a call with one launch is sampled.

        `keep` is given a sample that has passed, before a further one that may end the process.
        """
        trial, samples = self._trial, Samples(self._trial.timeout_seconds)
        is_free = trial.may_sample and not trial.blocks and blank.stage.count == 1 and not blank.failure
        sample: Sample | None = samples.latest if is_free else Sample(trial.blocks)
        earlier: list[int] = []
        has_error = False
        while sample:
            observed = self.device.observe(call, latest := sample, blank)
            stage, is_open = observed.stages[0], is_free and observed.is_partial
            if is_open and not stage.needs_all:
                earlier.append(stage.number)
                has_error |= stage.has_error
            if is_open and (sample := samples.better(stage.launches[0], observed.written_share)):
                continue
            report, is_settled = self._judged(observed, blank, verdict)
            numbers = [each.number for each in observed.stages]
            if observed.is_partial:
                numbers += earlier
                note = _note_on(latest, observed, samples.whole_seconds, is_chosen=not is_free)
                report = replace(report, notes=(*report.notes, note))
            report = replace(report, stages=tuple(numbers), shown=(stage.number,))
            if is_open and not is_settled:
                sample = samples.longer(stage.launches[0], needs_all=stage.needs_all)
            elif is_open and report.has_passed and not has_error:
                keep(replace(report, is_open=True))
                sample = samples.further(stage.launches[0])
            else:
                sample = None
        return report

    def error_of(self, failure: ReferenceFailed) -> TilewrightError:
        return self._failed(kind=type(failure.__cause__).__name__, cause=text_of(failure))

    def _judged(
        self, observed: Observed, blank: Blank, verdict: Callable[[Observed], Report]
    ) -> tuple[Report, bool]:
        """With whether more of the launch would tell nothing more."""
        stage, is_chosen = observed.stages[0], bool(self._trial.blocks)
        if observed.is_partial and not observed.written_share:
            return Report(error=InconclusiveError("task.nothing_written", is_chosen=is_chosen)), False
        if observed.failure:
            return Report(error=self.error_of(observed.failure)), True
        if not stage.count:
            return Report(faults=(Fault("task.no_kernel"),)), True
        try:
            with time_limit(self._trial.timeout_seconds):
                report = verdict(observed)
        except TilewrightError as error:  # The model's own, which leaves the kernel's findings standing.
            return Report(error=error), True
        # A kernel may rightly write the zeros that its output already held.
        if observed.is_as_blank and any((x.values != x.values.flat[:1]).any() for x in observed.outputs):
            return replace(report, faults=(Fault("task.kernel_unused"), *report.faults)), True
        if report.has_passed or not observed.is_partial:
            return report, not stage.needs_all
        # What a block wrote may be finished by itself later, by another block, or by torch.
        is_unfinished = any(each.cut_cores for each in stage.launches) or "sample.atomic" in stage.fault_kinds
        if is_unfinished or stage.needs_all or stage.count > 1 or not blank.is_untouched:
            return Report(error=InconclusiveError("task.sample_differs", is_chosen=is_chosen)), False
        return report, True


def text_of(failure: ReferenceFailed) -> str:
    return str(failure.__cause__).partition("\nException raised")[0]  # torch goes on with its own stack.


def _note_on(sample: Sample, observed: Observed, whole_seconds: float, *, is_chosen: bool) -> str:
    launch = next(each for each in observed.stages[0].launches if each.partial)
    blocks = sorted({each % launch.block_dim for each in sample.blocks if each < launch.block_dim})
    return say(
        "task.sample",
        is_chosen=is_chosen,
        seconds=0 if is_chosen or launch.cut_cores else round(whole_seconds),  # Whole blocks tell it well.
        blocks=blocks if len(blocks) < launch.block_dim else [],
        count=len(blocks),
        block_dim=launch.block_dim,
        is_cut=bool(launch.cut_cores),
        compared=sum(each.values.size for each in observed.outputs),
        total=sum(each.size for each in observed.outputs),
    )
