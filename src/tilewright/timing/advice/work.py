"""Advice on who does the work: how many cores, and which pipe."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import log2, sqrt

import numpy as np

from tilewright.chips import costs
from tilewright.chips.ascend import REPEAT_BYTES
from tilewright.core.messages import say
from tilewright.timing.advice.proposal import (
    Change,
    Edit,
    Proposal,
    call_sites,
    costliest_sites,
    slowest_core,
    tile_count,
)
from tilewright.timing.schedule import retimed_us
from tilewright.timing.summary import Summary
from tilewright.timing.timeline import Timeline
from tilewright.timing.what_if import AS_IT_IS, WhatIf

_MIN_LOOP_ACCESSES = 16  # In a row, with no instruction between them.
_MIN_BALANCE = 0.92
_FLOAT_LANES = REPEAT_BYTES // 4


def core_count(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    """Each core that starts delays the end, so the best count grows with the root of the work."""
    blocks, timing = timeline.program.blocks, timeline.chip.timing
    if blocks.launched > blocks.at_once or blocks.traced < blocks.launched:
        return
    work_ns = (slowest_core(timeline).duration_ns - timing.block_start_ns) * blocks.launched
    start_ns = timing.launch_per_core_ns * blocks.cores_each
    ideal = sqrt(max(work_ns, 0) / start_ns) if start_ns else blocks.at_once
    # Work that divides among the present blocks is likely to divide among twice as many.
    doublings = round(log2(max(ideal / blocks.launched, 1)))
    best = blocks.at_once if ideal >= blocks.at_once else min(blocks.launched * 2**doublings, blocks.at_once)
    if best <= blocks.launched:
        return
    change = Change(
        "more-cores",
        say("timing.more_cores.message", best=best, launched=blocks.launched),
        say("timing.more_cores.why", cores_used=summary.cores_used, cores_available=summary.cores_available),
        say("timing.more_cores.how", best=best),
        # Smaller shares of a matrix product reuse less.
        is_best_case=not summary.kind.startswith("vector"),
    )
    yield Proposal(change, summary.predicted_us, partial(_retimed_with_blocks, timeline, best))


def fewer_cores(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    """For a small input, a core takes longer to start than to do its share. Whole shares are joined."""
    blocks, timing = timeline.program.blocks, timeline.chip.timing
    if not (summary.kind.startswith("vector") and blocks.traced == blocks.launched <= blocks.at_once):
        return
    work_ns = (slowest_core(timeline).duration_ns - timing.block_start_ns) * blocks.launched
    counts = [count for count in range(blocks.launched, 0, -1) if blocks.launched % count == 0]
    best = min(counts, key=lambda count: count * timing.launch_per_core_ns + work_ns / count)
    if best == blocks.launched:
        return
    saved_us = (blocks.launched - best) * timing.launch_per_core_ns / 1000
    change = Change(
        "fewer-cores",
        say("timing.fewer_blocks.message", at_once=best, launched=blocks.launched),
        say("timing.fewer_cores.why", count=blocks.launched - best, start_us=saved_us),
        say("timing.fewer_cores.how", best=best),
    )
    yield Proposal(change, saved_us, partial(_retimed_with_blocks, timeline, best))


def _retimed_with_blocks(timeline: Timeline, count: int) -> float:
    """In slow motion: each traced core plays `factor` new ones in turn, with one's share of the memory."""
    chip, timing = timeline.chip, timeline.chip.timing
    factor = count / timeline.program.blocks.launched
    # The arithmetic before a block's first instruction is part of its start.
    set_up_ns = float(timeline.issue_cost_ns[slowest_core(timeline).records][:1].sum())
    slowed = replace(
        timing,
        launch_ns=timing.launch_ns * factor,
        launch_per_core_ns=timing.launch_per_core_ns * factor**2,
        block_start_ns=(timing.block_start_ns + set_up_ns) * factor - set_up_ns,
        hbm_efficiency=timing.hbm_efficiency / factor,
        l2_bytes_per_cycle_per_core=timing.l2_bytes_per_cycle_per_core / factor,
    )
    # Where there are too few tiles to go round, they get smaller and their start-up stays.
    start_up_scale = max(1, factor / max(tile_count(timeline, slowest_core(timeline)), 1))
    slow_motion = replace(timeline, chip=replace(chip, timing=slowed))
    return retimed_us(slow_motion, WhatIf(start_up_scale=start_up_scale)) / factor


def fewer_blocks(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    """The gain is that of the blocks' start alone. One block's copies may then overlap the next's, too."""
    blocks, chip = timeline.program.blocks, timeline.chip
    if blocks.launched <= blocks.at_once:
        return
    start_us = chip.timing.block_start_ns / 1000
    change = Change(
        "fewer-blocks",
        say("timing.fewer_blocks.message", at_once=blocks.at_once, launched=blocks.launched),
        say("timing.fewer_blocks.why", start_us=start_us),
        say("timing.fewer_blocks.how", at_once=blocks.at_once),
    )
    started_once = replace(timeline, chip=replace(chip, timing=replace(chip.timing, block_start_ns=0)))
    max_gain_us = start_us * blocks.launched / blocks.at_once
    yield Proposal(change, max_gain_us, lambda: retimed_us(started_once, AS_IT_IS) + start_us)


def even_shares(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    """Records cannot be dealt to other cores, so this is arithmetic: the mean core, or else the memory."""
    if summary.balance >= _MIN_BALANCE:
        return
    blocks = timeline.program.blocks
    launch_us = costs.launch_ns(timeline.chip, summary.cores_used) / 1000
    memory_us = max(summary.hbm_share, summary.l2_share) * summary.predicted_us + timeline.launch_us
    even_us = max(launch_us + max(summary.core_us.values()), memory_us)
    change = Change(
        "uneven-cores",
        say("timing.uneven_cores.message"),
        say("timing.uneven_cores.why", balance=summary.balance),
        say("timing.uneven_cores.how_to_launch", at_once=blocks.at_once)
        if blocks.launched > blocks.at_once
        else say("timing.uneven_cores.how_to_divide"),
        is_best_case=True,
    )
    yield Proposal(change, summary.predicted_us, lambda: even_us)


def scalar_loop(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    records, chip = timeline.records, timeline.chip
    runs = np.flatnonzero(records.named("scalar"))
    accesses = records.rows["work"][runs].sum(axis=1, dtype=np.float64)
    runs, accesses = runs[accesses >= _MIN_LOOP_ACCESSES], accesses[accesses >= _MIN_LOOP_ACCESSES]
    sites = costliest_sites(timeline, runs, timeline.busy_ns[runs])
    if not sites:
        return
    vector_cycles = costs.vector_cycles(chip, accesses.sum() / _FLOAT_LANES, instructions=len(runs))
    scale = float(costs.cycles_to_ns(chip, vector_cycles) / timeline.busy_ns[runs].sum())
    in_global = records.rows["work"][runs, 2:].any()
    change = Change(
        "scalar-loop",
        say("timing.scalar_loop.message"),
        say("timing.scalar_loop.why", calls=accesses.mean(), lanes=_FLOAT_LANES),
        say("timing.scalar_loop.how", in_global=in_global),
        call_sites(timeline, sites),
        is_best_case=True,
    )
    what_if = WhatIf(scaled_at=dict.fromkeys(sites, scale))
    yield Proposal(change, summary.predicted_us, Edit(what_if))
