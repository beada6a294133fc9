"""Collecting a search's candidates, and picking the best the same way every time."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from tilewright.chips.costs import Amount
from tilewright.plan.workloads import Objective

# No model tells times this close apart, so the next criterion decides between them.
TIME_TOLERANCE = 0.001
ENERGY_TOLERANCE = 1e-9  # Rounding alone.
PLANS_SHOWN = 4

Label = TypeVar("Label", bound=Hashable)


@dataclass(frozen=True)
class Score:
    """`ties` settles, in order, what time and traffic leave open. Less is better."""

    time: Amount
    traffic: Amount
    ties: tuple[Amount, ...] = ()
    energy: Amount = 0


class Pool(Generic[Label]):
    """Candidates, each a label (the discrete choices) and a row of sizes, the tile's own first."""

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._labels: dict[Label, int] = {}
        self._tables: list[Amount] = []
        self._size_count = 0

    def __bool__(self) -> bool:
        return bool(self._tables)

    def add(self, label: Label, sizes: Sequence[Amount], score: Score, fits: Amount) -> None:
        """All amounts are numbers, or flat arrays of one length."""
        chosen = np.flatnonzero(fits)
        if not chosen.size:
            return
        number = self._labels.setdefault(label, len(self._labels))
        columns = (number, *sizes, score.time, score.traffic, score.energy, *score.ties)
        table = np.empty((len(columns), chosen.size))
        for row, column in zip(table, columns, strict=True):
            row[:] = column[chosen] if isinstance(column, np.ndarray) else column
        self._size_count = len(sizes)
        self._tables.append(table)

    def best(self, count: int = PLANS_SHOWN) -> list[tuple[Label, tuple[int, ...]]]:
        """The winner, then runners-up that differ in their label if any do, else in their tile."""
        self._tables = [np.concatenate(self._tables, axis=1)]
        table, labels = self._tables[0], list(self._labels)
        numbers, sizes, scores = table[0], table[1 : 1 + self._size_count], table[1 + self._size_count :]
        new_label = np.ones(len(numbers), dtype=bool)
        new_plan = new_label.copy()
        ranked: list[tuple[Label, tuple[int, ...]]] = []
        while len(ranked) < count and new_plan.any():
            both = new_label & new_plan
            winner = self._winner(scores, np.flatnonzero(both if both.any() else new_plan))
            ranked.append((labels[int(numbers[winner])], tuple(int(size) for size in sizes[:, winner])))
            same_label = numbers == numbers[winner]
            same_tile = (sizes[0] == sizes[0, winner]) & (sizes[1] == sizes[1, winner])
            same_score = (scores[0] == scores[0, winner]) & (scores[1] == scores[1, winner])
            new_label &= ~same_label
            new_plan &= ~(same_score | (same_label & same_tile))
        return ranked

    def improve(self, add_neighbours: Callable[[Label, tuple[int, ...]], None]) -> None:
        """Add candidates that are near the winner, until it stays the winner."""
        tried = set()
        while self and (winner := self.best(1)[0]) not in tried:
            tried.add(winner)
            add_neighbours(*winner)

    def _winner(self, scores: Amount, among: Amount) -> int:
        time, traffic, energy, *ties = scores
        leading = [(time, TIME_TOLERANCE), (traffic, 0.0)]
        if self._objective == "traffic":
            leading.reverse()
        elif self._objective != "time":
            leading.insert(0, (energy * time if self._objective == "edp" else energy, ENERGY_TOLERANCE))
        for column, tolerance in [*leading, *((tie, 0.0) for tie in ties)]:
            values = column[among]
            among = among[values <= values.min() * (1 + tolerance)]
        return int(among[0])


class Costed(Protocol):
    @property
    def predicted_us(self) -> float: ...

    @property
    def dram_bytes(self) -> int: ...

    @property
    def energy_pj(self) -> float | None: ...


def best_of(plans: Mapping[Label, Costed], objective: Objective) -> Label:
    """Among finished plans. The first wins a tie."""
    pool: Pool[Label] = Pool(objective)
    for label, plan in plans.items():
        pool.add(label, [0, 0], Score(plan.predicted_us, plan.dram_bytes, energy=plan.energy_pj or 0), True)
    return pool.best(1)[0][0]
