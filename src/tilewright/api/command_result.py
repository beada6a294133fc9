"""What `run_command` returns."""

from __future__ import annotations

import signal
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tilewright.api.run_result import ProjectResult, setup_notes
from tilewright.core.errors import Status, TilewrightError, worst_status
from tilewright.core.findings import Finding
from tilewright.core.messages import say
from tilewright.run.result import Result

if TYPE_CHECKING:
    from tilewright.api.profile_result import ProfileResult


@dataclass(frozen=True)
class CommandResult(ProjectResult):
    """`launch_counts` go by kernel. `obstacles` are what Tilewright could not do for the command."""

    command: tuple[str, ...]
    exit_code: int
    launch_counts: Mapping[str, int]
    result: Result = field(repr=False)
    obstacles: tuple[TilewrightError, ...] = ()
    profile: ProfileResult | None = field(default=None, repr=False)
    with_known: CommandResult | None = field(default=None, repr=False)  # Before a baseline took some out.

    @property
    def status(self) -> Status:
        """A command that met an obstacle, or whose launch was cut short, most likely failed for that."""
        if self.result.status == "failed":
            return "failed"
        if self.obstacles:
            return worst_status(each.status for each in self.obstacles)
        is_cut_short = self.result.gaps and not all(each.completed for each in self.result.launches)
        return "failed" if self.exit_code and not is_cut_short else self.result.status

    @property
    def message(self) -> str:
        """All that keeps it from `ok`, other than findings."""
        lines = [*map(str, self.obstacles), self.result.message]
        if self.exit_code:
            cause = signal.strsignal(-self.exit_code) if self.exit_code < 0 else ""
            lines.append(say("toolkit.command_failed", name=self.name, code=self.exit_code, signal=cause))
        return "\n".join(filter(None, lines))

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.result.findings

    @property
    def refusals(self) -> tuple[Finding, ...]:
        """The compiler's errors in operators."""
        return tuple(each.relative_to(self.setup.root) for error in self.obstacles for each in error.findings)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*setup_notes(self.setup), *self.result.notes)
