"""A change to a kernel, before and after it is timed, and what advisers share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tilewright.core.faults import CallSite
from tilewright.timing.records import Array
from tilewright.timing.timeline import CoreTime, Timeline
from tilewright.timing.what_if import AS_IT_IS, WhatIf


@dataclass(frozen=True)
class Change:
    """`sites` are the lines to edit, the main one first; there are none if the launch itself is to change.

    `is_best_case`: its time is that with the cost gone, which an edit may not quite reach.
    """

    code: str
    message: str
    why: str
    how: str
    sites: tuple[CallSite, ...] = ()
    is_best_case: bool = False


@dataclass(frozen=True)
class Edit:
    """A change as it shows in the trace. Several can be timed together, if at most one `takes_room` in UB."""

    what_if: WhatIf = AS_IT_IS
    rewrite: Callable[[Timeline], Timeline] = lambda timeline: timeline
    takes_room: bool = False


@dataclass(frozen=True)
class Proposal:
    """`max_gain_us` is a quick guess from above, which decides whether `effect` is worth timing.

    A change of the launch is no edit of its trace, so its `effect` is a function that gives the new time.
    """

    change: Change
    max_gain_us: float
    effect: Edit | Callable[[], float]


@dataclass(frozen=True)
class Advice:
    change: Change
    predicted_us: float
    gain_us: float

    @property
    def gain_share(self) -> float:
        return self.gain_us / (self.predicted_us + self.gain_us)


def slowest_core(timeline: Timeline) -> CoreTime:
    return max(timeline.cores, key=lambda core: core.duration_ns)


def costliest_sites(timeline: Timeline, numbers: Array, amounts: Array) -> list[int]:
    """The places in `trace.sites` of those records that have an amount, by their totals."""
    totals = np.bincount(timeline.records.rows["site"][numbers], amounts)
    return [int(site) for site in np.argsort(-totals, kind="stable") if totals[site] > 0]


def call_sites(timeline: Timeline, numbers: list[int]) -> tuple[CallSite, ...]:
    return tuple(site for number in numbers if (site := timeline.trace.sites[number]))


def costliest_at(timeline: Timeline, site: int, amounts: Array) -> int:
    """The number of the site's record with the largest of `amounts`."""
    return int(np.argmax(amounts * (timeline.records.rows["site"] == site)))


def tile_count(timeline: Timeline, core: CoreTime) -> int:
    """How often the core runs its most frequent copy to or from GM."""
    copies = timeline.program.transfers.records
    first, last = np.searchsorted(copies, [core.records.start, core.records.stop])
    return int(np.bincount(timeline.records.rows["site"][copies[first:last]]).max(initial=0))
