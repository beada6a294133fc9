"""What `run_cases` returns, and what the results of `profile` and `tune` share with it."""

from dataclasses import dataclass, field

from tilewright.api.totals import Totals
from tilewright.cases.compare import Comparison
from tilewright.chips import Chip
from tilewright.core.findings import Finding
from tilewright.core.messages import say
from tilewright.run.child.outcome import Launch
from tilewright.run.result import Outputs, Result, Setup


def setup_notes(setup: Setup) -> list[str]:
    chip = setup.chip
    if not chip.architecture.borrows_rules:
        return [*setup.notes]
    return [say("api.other_chip", chip=chip.name, cores=chip.vector_cores, ub=chip.ub_bytes), *setup.notes]


def chip_notes(chip: Chip) -> list[str]:
    """What goes with any predicted time."""
    return [] if chip.calibrated else [say("api.uncalibrated", chip=chip.name)]


@dataclass(frozen=True)
class ProjectResult:
    """What ran, and under which rules. `left_out` has a note for each case that was not run."""

    setup: Setup
    left_out: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def name(self) -> str:
        return self.setup.name

    @property
    def chip(self) -> str:
        return self.setup.chip.name

    @property
    def auto_sync(self) -> bool:
        return self.setup.auto_sync

    @property
    def calibrated(self) -> bool:
        return self.setup.chip.calibrated


@dataclass(frozen=True)
class RunResult(ProjectResult, Totals):
    """`results` has one entry for each case, and none if the project was only built."""

    results: tuple[Result, ...]

    def _parts(self) -> tuple[Result, ...]:
        return self.results

    @property
    def message(self) -> str:
        """Why it is inconclusive."""
        if self.status != "inconclusive":
            return ""
        if len(self.results) == 1:
            return self.results[0].message
        return "\n".join(
            say("api.case_message", name=each.name, cause=each.message)
            for each in self.results
            if each.message
        )

    @property
    def notes(self) -> tuple[str, ...]:
        return (
            *setup_notes(self.setup),
            *(note for result in self.results for note in result.notes),
            *self.left_out,
        )

    @property
    def partial(self) -> bool:
        return any(result.partial for result in self.results)

    @property
    def printed(self) -> str:
        return "".join(result.printed for result in self.results)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for result in self.results for finding in result.findings)

    @property
    def launches(self) -> tuple[Launch, ...]:
        return tuple(launch for result in self.results for launch in result.launches)

    @property
    def outputs(self) -> Outputs:
        """Those of the last case."""
        return self.results[-1].outputs if self.results else Outputs()

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        """Those of the last case."""
        return self.results[-1].comparisons if self.results else ()
