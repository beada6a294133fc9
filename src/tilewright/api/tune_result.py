"""What `tune` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

from tilewright.api.run_result import ProjectResult, chip_notes, setup_notes
from tilewright.cases.case import case_text
from tilewright.core.errors import Status
from tilewright.core.messages import say
from tilewright.run.result import Compared, compared_in
from tilewright.timing.candidate import Candidate

_FURTHEST_FIRST: tuple[Status, ...] = ("ok", "inconclusive", "failed", "unsupported", "error")


@dataclass(frozen=True)
class TuneResult(ProjectResult):
    """`candidates` has the fastest first, and the dropped last. `values` are those offered, by name."""

    values: Mapping[str, Sequence[str]]
    candidates: tuple[Candidate, ...]
    macros: tuple[str, ...]

    @property
    def status(self) -> Status:
        """That of the candidate that got furthest."""
        return min((each.status for each in self.candidates), key=_FURTHEST_FIRST.index)

    @property
    def message(self) -> str:
        if self.status == "ok":
            return ""
        first = self.candidates[0]
        return say("api.all_dropped", defines=case_text(first.defines), cause=first.message)

    @property
    def compared(self) -> Compared:
        return compared_in(each.compared for each in self.candidates)

    @property
    def notes(self) -> tuple[str, ...]:
        own = dict.fromkeys(note for each in self.candidates for note in each.notes)
        idle = (say("api.no_difference", name=name) for name in self.values if self._is_idle(name))
        tried, size = len(self.candidates), prod(map(len, self.values.values()))
        searched = [say("api.searched", tried=tried, size=size)] * (tried < size)
        return (
            *setup_notes(self.setup),
            *chip_notes(self.setup.chip),
            *own,
            *idle,
            *searched,
            *self.left_out,
        )

    def _is_idle(self, name: str) -> bool:
        """Whether all combinations that differ in this macro alone take the same time."""
        rests = [
            tuple(value for other, value in each.defines.items() if other != name) for each in self.candidates
        ]
        outcomes = set(zip(rests, (each.predicted_us for each in self.candidates), strict=True))
        return self.status == "ok" and len(outcomes) == len(set(rests)) < len(rests)
