"""What `profile` returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from tilewright.api.run_result import RunResult, chip_notes
from tilewright.core.errors import Status
from tilewright.core.faults import location_of
from tilewright.core.findings import Location
from tilewright.run.child.outcome import Launch
from tilewright.source.includes import source_lines
from tilewright.timing import Timeline
from tilewright.timing.advice import TOGETHER, Advice
from tilewright.timing.launch_profile import LaunchProfile


@dataclass(frozen=True)
class TimedLine:
    file: str
    line: int
    call: str
    pipe: str
    busy_us: float
    waiting_us: float
    source: str = ""
    stalled_us: float = 0.0


@dataclass(frozen=True)
class LineChange:
    """A line that was removed has no `line`, and a new one has no `baseline_line`."""

    file: str
    line: int | None
    baseline_line: int | None
    source: str
    busy_change_us: float
    waiting_change_us: float

    @property
    def size_us(self) -> float:
        return max(abs(self.busy_change_us), abs(self.waiting_change_us))


@dataclass(frozen=True)
class LaunchChange:
    """`launch` counts from 1. A launch that only one of the profiles has lacks the other's time."""

    launch: int | None
    case_name: str
    kernel: str
    baseline_us: float | None
    predicted_us: float | None
    lines: tuple[LineChange, ...]


@dataclass(frozen=True)
class PipeMeasurement:
    kind: str
    pipe: str
    measured_us: float
    predicted_us: float


@dataclass(frozen=True)
class Measurement:
    """Measured times are medians over the launch's `rows` of the user's file."""

    launch: int
    case_name: str
    kernel: str
    rows: int
    measured_us: float
    min_us: float
    max_us: float
    predicted_us: float
    pipes: tuple[PipeMeasurement, ...]


@dataclass(frozen=True)
class CaseTime:
    case_name: str
    predicted_us: float


@dataclass(frozen=True)
class Suggestion:
    """One piece of advice. `predicted_us` is the launch's time after this change alone."""

    code: str
    message: str
    why: str
    hint: str
    file: str | None
    line: int | None
    related: tuple[Location, ...]
    predicted_us: float
    gain_us: float
    best_case: bool


@dataclass(frozen=True)
class TimedLaunch(Launch):
    """A launch that did not reach its end has no times."""

    predicted_us: float | None = None
    warm_l2_us: float | None = None
    range_us: tuple[float, float] | None = None
    least_us: float | None = None
    busy_us: Mapping[str, float] | None = None
    busy_share: Mapping[str, Mapping[str, float]] | None = None
    bound: str | None = None
    overlap: float | None = None
    balance: float | None = None
    hbm_bytes: int | None = None
    loop_us: float | None = None
    extrapolated: bool = False
    notes: tuple[str, ...] = ()
    lines: tuple[TimedLine, ...] = ()
    advice: tuple[Suggestion, ...] | None = None
    together: Suggestion | None = None  # Several of those changes at once.


@dataclass(frozen=True)
class ProfileResult(RunResult):
    """Timelines are large, so only one is kept: `featured` has that of the chosen or the longest launch."""

    profiles: tuple[LaunchProfile, ...] = field(repr=False)
    featured: tuple[LaunchProfile, Timeline] | None = field(default=None, repr=False)
    baseline: tuple[LaunchChange, ...] = ()
    measured: tuple[Measurement, ...] = ()
    comparison_notes: tuple[str, ...] = ()
    budget_us: float | None = None

    @property
    def over_budget(self) -> tuple[CaseTime, ...]:
        """The cases whose launches together take longer than `budget_us`."""
        if self.budget_us is None:
            return ()
        times = {id(each.launch): each.summary.predicted_us for each in self.profiles if each.summary}
        cases = (
            CaseTime(each.name, sum(times.get(id(launch), 0) for launch in each.launches))
            for each in self.results
        )
        return tuple(each for each in cases if each.predicted_us > self.budget_us)

    @property
    def status(self) -> Status:
        return "failed" if self.over_budget else super().status

    @property
    def notes(self) -> tuple[str, ...]:
        return (*super().notes, *chip_notes(self.setup.chip), *self.comparison_notes)

    @cached_property
    def launches(self) -> tuple[TimedLaunch, ...]:
        lines_of = cache(source_lines)
        return tuple(_timed(each, self.setup.root, lines_of) for each in self.profiles)


def _timed(profile: LaunchProfile, root: Path, lines_of: Callable[[Path], Mapping[int, str]]) -> TimedLaunch:
    summary = profile.summary
    if summary is None:
        return TimedLaunch(**vars(profile.launch))
    places = (location_of(each.site, root) for each in summary.lines)
    suggestions = [_suggestion(each, root) for each in profile.advice or ()]
    return TimedLaunch(
        **vars(profile.launch),
        predicted_us=summary.predicted_us,
        warm_l2_us=profile.warm_l2_us,
        range_us=(summary.likely.low_us, summary.likely.high_us) if summary.likely else None,
        least_us=summary.least_us,
        busy_us=summary.busy_us,
        busy_share={
            kind: {use.pipe: use.share for use in summary.pipes if use.kind == kind}
            for kind in summary.core_us
        },
        bound=summary.bound,
        overlap=summary.overlap,
        balance=summary.balance,
        hbm_bytes=round(summary.hbm_bytes),
        loop_us=summary.loop_us,
        extrapolated=summary.extrapolated,
        notes=summary.notes,
        lines=tuple(
            TimedLine(
                *(place.file, place.line, each.site.call, each.pipe, each.busy_us, each.waiting_us),
                lines_of(Path(each.site.file)).get(place.line, "").strip(),
                each.stalled_us,
            )
            for place, each in zip(places, summary.lines, strict=True)
        ),
        advice=None if profile.advice is None else tuple(x for x in suggestions if x.code != TOGETHER),
        together=next((each for each in suggestions if each.code == TOGETHER), None),
    )


def _suggestion(advice: Advice, root: Path) -> Suggestion:
    change = advice.change
    places = tuple(location_of(site, root) for site in change.sites)
    return Suggestion(
        code=change.code,
        message=change.message,
        why=change.why,
        hint=change.how,
        file=places[0].file if places else None,
        line=places[0].line if places else None,
        related=places[1:],
        predicted_us=advice.predicted_us,
        gain_us=advice.gain_us,
        best_case=change.is_best_case,
    )
