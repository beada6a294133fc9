"""What checking one project came to."""

from dataclasses import dataclass
from pathlib import Path

from tilewright.core.errors import Status
from tilewright.core.findings import Finding, Location, has_error
from tilewright.run.result import Compared, Setup


@dataclass(frozen=True)
class Evidence:
    """Findings, the smallest case that was seen to give them, and the command that repeats it."""

    findings: tuple[Finding, ...]
    command: str
    cases: int


@dataclass(frozen=True)
class CaseCounts:
    """`ran` includes those that `failed`, and these include those that `timed_out`."""

    ran: int = 0
    failed: int = 0
    declined: int = 0
    timed_out: int = 0
    skipped: int = 0  # As too much work.


@dataclass(frozen=True)
class CheckResult:
    """`obstacle` and `message` say what ended the check early, or left it inconclusive."""

    name: str
    path: Path
    setup: Setup | None = None
    evidence: tuple[Evidence, ...] = ()
    cases: CaseCounts = CaseCounts()
    dtypes: tuple[str, ...] = ()
    tiling_keys: tuple[int, ...] = ()
    chips: tuple[str, ...] = ()
    no_data_elements: int = 0  # Of the largest tensor that passed on memory that was never filled.
    compared: Compared = "none"
    notes: tuple[str, ...] = ()
    obstacle: Status = "ok"
    message: str = ""
    refusals: tuple[Finding, ...] = ()  # The compiler's errors, where they are the obstacle.
    complete: bool = False  # Whether every case that the search chose was tried.
    seconds: float = 0.0
    with_known: "CheckResult | None" = None  # Where a baseline took something out, the whole result.

    @property
    def start(self) -> tuple[Path, Location]:
        """The folder from which findings name their files, and the place of those that name none."""
        return (
            (self.setup.root, self.setup.entry) if self.setup else (Path.cwd(), Location(str(self.path), 1))
        )

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for each in self.evidence for finding in each.findings)

    @property
    def reported(self) -> list[tuple[Finding, str]]:
        """The findings and the refusals, each with the command that repeats it if it needs one."""
        seen = [(finding, each.command) for each in self.evidence for finding in each.findings]
        return seen + [(each, "") for each in self.refusals]

    @property
    def status(self) -> Status:
        return "failed" if has_error(self.findings) else self.obstacle
