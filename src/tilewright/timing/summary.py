"""What a timeline comes to: busy pipes, overlap, balance, the bound, and time by source line."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tilewright.chips import costs
from tilewright.core.faults import CallSite
from tilewright.core.trace import PIPES, REASONS
from tilewright.timing.ranges import TimeRange, time_range
from tilewright.timing.records import Array, Records
from tilewright.timing.timeline import BUSY_KEYS, CoreTime, Timeline

WAITING_OPCODES = ("wait", "barrier_all", "await")
_SATURATED = 0.7  # What is in use for this share of the time bounds the launch.
_MAX_CORES_SAMPLED = 12


@dataclass(frozen=True)
class PhysicalCore:
    """With the blocks that ran on it, in order. `number` counts the cores of its kind."""

    kind: str
    number: int
    turns: tuple[CoreTime, ...]

    @property
    def working_ns(self) -> float:
        return sum(turn.duration_ns for turn in self.turns)

    @property
    def end_ns(self) -> float:
        """Also where the trace has lost its last records."""
        return self.turns[0].start_ns + self.working_ns

    def busy_ns(self, pipe: str) -> float:
        return sum(turn.busy_ns[pipe] for turn in self.turns)


@dataclass(frozen=True)
class PipeUse:
    """The mean over the cores of a kind. `share` is of the time from a core's start to its end."""

    kind: str
    pipe: str
    busy_us: float
    share: float


@dataclass(frozen=True)
class LineTime:
    """Means over the cores of the kind that runs it.

    A line may use several pipes at once. `busy_us` is that of `pipe`, its busiest, and `waiting_us` that of
    the pipe that it holds up longest. In `stalled_us`, the scalar pipe waits for another.
    """

    site: CallSite
    pipe: str
    busy_us: float
    waiting_us: float
    conflict_us: float
    stalled_us: float


@dataclass(frozen=True)
class Summary:
    """`overlap` is the share of the other pipes' work that hides behind the busiest's, if there is any.

    `balance` is the mean core's time over the slowest's. `bound` is "launch", "hbm", "l2", a pipe, or
    "waiting". `core_us` is a core's mean time, by kind. The shares of HBM and L2 are of their bandwidth.
    `least_us` is for the same work and traffic, if cores start at once, share evenly and never wait.
    """

    kind: str
    predicted_us: float
    least_us: float
    busy_us: Mapping[str, float]
    loop_us: float | None
    core_us: Mapping[str, float]
    pipes: tuple[PipeUse, ...]
    overlap: float | None
    balance: float
    cores_used: int
    cores_available: int
    launch_share: float
    hbm_bytes: float
    hbm_share: float
    l2_share: float
    lines: tuple[LineTime, ...]
    extrapolated: bool
    notes: tuple[str, ...]
    likely: TimeRange | None = None

    @property
    def busiest(self) -> PipeUse:
        return max(self.pipes, key=lambda use: use.busy_us)

    @property
    def stalled_us(self) -> float:
        return sum(line.stalled_us for line in self.lines)

    @property
    def bound(self) -> str:
        if max(self.hbm_share, self.l2_share) >= _SATURATED:
            # The pipes that copy are then busy only because they queue for the memory.
            computing = [(use.share, use.pipe) for use in self.pipes if use.pipe in ("vec", "mac", "scalar")]
            return max((self.hbm_share, "hbm"), (self.l2_share, "l2"), *computing)[1]
        if self.launch_share >= 0.5:
            return "launch"
        return self.busiest.pipe if self.busiest.share >= _SATURATED else "waiting"


def summarise(timeline: Timeline) -> Summary:
    chip, blocks = timeline.chip, timeline.program.blocks
    cores = physical_cores(timeline)
    kinds = sorted({core.kind for core in cores})
    working_ns = {kind: [core.working_ns for core in cores if core.kind == kind] for kind in kinds}
    core_us = {kind: _mean_core_us(timeline, kind) for kind in kinds}
    slowest_kind = working_ns[max(kinds, key=lambda kind: max(working_ns[kind]))]
    used = min(blocks.launched, blocks.at_once) * blocks.cores_each
    hbm, l2 = timeline.traffic["HBM"], timeline.traffic["L2"]
    task_ns = timeline.predicted_us * 1000
    hbm_ns = costs.hbm_ns(chip, hbm.read_bytes, hbm.written_bytes)
    l2_ns = costs.l2_ns(chip, l2.read_bytes + l2.written_bytes)
    # The busy time of a pipe that copies through GM includes queueing for the memory.
    pipes_ns = (1000 * timeline.busy_us[pipe] for pipe in ("scalar", "vec", "mac", "mte1"))
    summary = Summary(
        kind=timeline.trace.kind,
        predicted_us=timeline.predicted_us,
        least_us=min(costs.launch_ns(chip, 1) + max(hbm_ns, l2_ns, *pipes_ns), task_ns) / 1000,
        busy_us=timeline.busy_us,
        loop_us=timeline.loop_us,
        core_us=core_us,
        pipes=tuple(
            PipeUse(kind, pipe, busy_us, min(busy_us / core_us[kind], 1))
            for kind in kinds
            for pipe in BUSY_KEYS.values()
            if (busy_us := timeline.mean_busy_us(pipe, kind))
        ),
        overlap=_overlap(timeline),
        balance=float(np.mean(slowest_kind) / max(slowest_kind)),
        cores_used=used,
        cores_available=blocks.at_once * blocks.cores_each,
        launch_share=min(costs.empty_task_ns(chip, used) / task_ns, 1),
        hbm_bytes=hbm.read_bytes + hbm.written_bytes,
        hbm_share=min(hbm_ns / task_ns, 1),
        l2_share=min(l2_ns / task_ns, 1),
        lines=_line_times(timeline),
        extrapolated=timeline.extrapolated,
        notes=timeline.notes,
    )
    return replace(summary, likely=time_range(timeline, summary.bound))


def physical_cores(timeline: Timeline) -> list[PhysicalCore]:
    by_place = defaultdict(list)
    for core in timeline.cores:
        by_place[core.place].append(core)
    cores: list[PhysicalCore] = []
    for _, turns in sorted(by_place.items()):
        kind = turns[0].trace.kind
        cores.append(PhysicalCore(kind, sum(core.kind == kind for core in cores), tuple(turns)))
    return cores


def _mean_core_us(timeline: Timeline, kind: str) -> float:
    durations = [core.duration_ns for core in timeline.cores if core.trace.kind == kind]
    return float(np.mean(durations)) * timeline.program.blocks.per_core / 1000


def _overlap(timeline: Timeline) -> float | None:
    hidden_ns = hideable_ns = 0.0
    sample = np.linspace(0, len(timeline.cores) - 1, _MAX_CORES_SAMPLED).astype(int)
    for core in (timeline.cores[index] for index in set(sample)):
        numbers = np.flatnonzero(timeline.busy_ns[core.records]) + core.records.start
        busy, ends = timeline.busy_ns[numbers].astype(np.float64), timeline.end_ns[numbers]
        by_pipe = np.bincount(timeline.records.rows["pipe"][numbers], busy, len(PIPES))
        hidden_ns += by_pipe.sum() - covered(ends - busy, ends)
        hideable_ns += by_pipe.sum() - by_pipe.max()
    return float(np.clip(hidden_ns / hideable_ns, 0, 1)) if hideable_ns else None


def covered(starts: Array, ends: Array) -> float:
    """The length of the union of intervals."""
    order = np.argsort(starts, kind="stable")
    starts, reached = starts[order], np.maximum.accumulate(ends[order])
    return float((reached - np.maximum(starts, np.append(starts[:1], reached[:-1]))).sum())


def are_stalls(records: Records) -> Array:
    """Whether each record has the scalar pipe wait for another's result."""
    is_stall: Array = records.named("wait") & (records.rows["pipe"] == PIPES.index("S"))
    is_stall &= np.isin(records.rows["work"][:, 1], [REASONS.index("flag"), REASONS.index("auto_sync")])
    return is_stall


def _line_times(timeline: Timeline) -> tuple[LineTime, ...]:
    """Busiest first."""
    records, sites = timeline.records, timeline.trace.sites
    is_wait = records.named(*WAITING_OPCODES)
    is_stall = are_stalls(records)
    kinds = [core.trace.kind for core in timeline.cores]
    cores_of_kind = {kind: kinds.count(kind) for kind in set(kinds)}
    # By site and pipe: busy, waiting, lost to conflicts, and stalled.
    totals = np.zeros((4, len(sites), len(PIPES)))
    for core in timeline.cores:
        own, rows = core.records, records.rows[core.records]
        weights = records.weights[own] * (
            timeline.program.blocks.per_core / 1000 / cores_of_kind[core.trace.kind]
        )
        waited_ns = (timeline.end_ns[own] - timeline.start_ns[own]) * is_wait[own]
        conflict_ns = costs.cycles_to_ns(timeline.chip, timeline.conflict_cycles[own])
        cells = rows["site"] * len(PIPES) + rows["pipe"]
        times = timeline.busy_ns[own], waited_ns, conflict_ns, waited_ns * is_stall[own]
        for total, amounts in zip(totals, times, strict=True):
            total += np.bincount(cells, amounts * weights, total.size).reshape(total.shape)
        issuing_ns = np.bincount(rows["site"], timeline.issue_cost_ns[own] * weights, len(sites))
        totals[0, :, PIPES.index("S")] += issuing_ns

    by_line = defaultdict(list)
    for number, site in enumerate(sites):
        if site and totals[:, number].any():
            by_line[site.file, site.line].append((number, site))
    lines = []
    for members in by_line.values():
        by_pipe = totals[:, [number for number, _ in members]].sum(axis=1)
        _, site = max(members, key=lambda member: totals[0, member[0]].sum())
        pipe = BUSY_KEYS[PIPES[int(np.argmax(by_pipe[0]))]]
        lines.append(LineTime(site, pipe, *by_pipe.max(axis=1).tolist()))
    return tuple(sorted(lines, key=lambda line: -line.busy_us))
