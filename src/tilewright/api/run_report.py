"""What `run_projects` returns."""

from dataclasses import dataclass
from pathlib import Path

from tilewright.api.run_result import RunResult
from tilewright.api.totals import Totals
from tilewright.core.errors import Status
from tilewright.core.findings import Finding
from tilewright.run.result import Compared


@dataclass(frozen=True)
class ProjectRun:
    """One project. It has no `result` if it could not be built or started, and `message` then says why."""

    name: str
    path: Path
    status: Status
    message: str = ""
    result: RunResult | None = None
    seconds: float = 0.0
    refusals: tuple[Finding, ...] = ()  # What the compiler found.

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.result.findings if self.result else self.refusals

    @property
    def compared(self) -> Compared:
        return self.result.compared if self.result else "none"


@dataclass(frozen=True)
class RunReport(Totals):
    projects: tuple[ProjectRun, ...]

    def _parts(self) -> tuple[ProjectRun, ...]:
        return self.projects

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for each in self.projects for finding in each.findings)
