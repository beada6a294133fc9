"""Advice on how data moves through a core: a second buffer, or a larger tile."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tilewright.core.messages import say
from tilewright.core.trace import PIPES, REASONS, Buffer
from tilewright.timing.advice.proposal import (
    Change,
    Edit,
    Proposal,
    call_sites,
    costliest_sites,
    slowest_core,
    tile_count,
)
from tilewright.timing.engine import NO_RECORD
from tilewright.timing.local_memory import capacities, touched_spans, used_bytes
from tilewright.timing.records import Array, group_alike
from tilewright.timing.summary import Summary
from tilewright.timing.timeline import CoreTime, Timeline
from tilewright.timing.what_if import WhatIf

# With fewer, filling and draining the pipeline takes longer than larger tiles save.
_MIN_TILES = 4
_STAGES = {"MTE2": 0, "V": 1, "MTE3": 2}


def double_buffer(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    """All single buffers at once: one queue that is left out holds up the others."""
    core = slowest_core(timeline)
    singles = _reused_single_buffers(timeline, core)
    if not singles:
        return
    room = {space: size - used_bytes(core.trace, space) for space, size in capacities(timeline.chip).items()}
    for buffer in singles:
        room[buffer.space] -= buffer.bytes
    full = [space for space, size in room.items() if size < 0]
    change = Change(
        "double-buffer",
        say("timing.double_buffer.queues", queues=len(singles), full=full),
        say("timing.double_buffer.why"),
        say("timing.double_buffer.how", full=full),
        tuple(buffer.site for buffer in singles if buffer.site),
    )
    what_if = WhatIf(one_more_buffer=[buffer.queue for buffer in singles], start_up_scale=2 if full else 1)
    yield Proposal(change, summary.predicted_us, Edit(what_if, takes_room=True))


def _reused_single_buffers(timeline: Timeline, core: CoreTime) -> list[Buffer]:
    """Those that are waited for longest come first."""
    own = core.records
    work = timeline.records.rows["work"][own]
    is_reuse = timeline.records.named("wait")[own] & (work[:, 1] == REASONS.index("queue_free"))
    waited_ns = np.bincount(work[is_reuse, 2], (timeline.end_ns[own] - timeline.start_ns[own])[is_reuse])
    reused = set(work[is_reuse, 2].tolist())
    counts = Counter(buffer.queue for buffer in core.trace.buffers)
    singles = [
        buffer
        for buffer in core.trace.buffers
        if counts[buffer.queue] == 1 and buffer.queue in reused and buffer.space in capacities(timeline.chip)
    ]
    return sorted(singles, key=lambda buffer: -waited_ns[buffer.queue])


def alternate_tensors(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    """Double-buffering for a vector kernel that has no queues, and guards its tensors with flags."""
    core, records = slowest_core(timeline), timeline.records
    loads = records.instructions_on("MTE2")
    loads = loads[records.core_of(loads) == records.core_of(np.array(core.records.start))]
    sites, targets = records.rows["site"][loads], records.operands["offset"][records.first_operand[loads]]
    stay_in_place = len(group_alike([sites, targets])[0]) == len(np.unique(sites)) < len(loads)
    if not (summary.kind.startswith("vector") and stay_in_place and len(waits := _waits_for_reuse(timeline))):
        return
    is_full = 2 * used_bytes(core.trace, "UB") > timeline.chip.ub_bytes
    change = Change(
        "double-buffer",
        say("timing.double_buffer.tensor", is_full=is_full),
        say("timing.double_buffer.why"),
        say("timing.double_buffer.how_by_hand"),
        call_sites(timeline, costliest_sites(timeline, loads, timeline.busy_ns[loads])),
    )
    what_if = WhatIf(start_up_scale=2 if is_full else 1)
    yield Proposal(
        change, summary.predicted_us, Edit(what_if, partial(_a_turn_earlier, waits), takes_room=True)
    )


def _waits_for_reuse(timeline: Timeline) -> Array:
    """Those of flags, and of auto-sync, in which a pipe waits for one that comes after it in the flow."""
    rows, links = timeline.records.rows, timeline.program.links
    by_flag = np.isin(rows["work"][:, 1], [REASONS.index("flag"), REASONS.index("auto_sync")])
    waits = np.flatnonzero(timeline.records.named("wait") & by_flag)
    stages = np.array([_STAGES.get(pipe, np.nan) for pipe in PIPES])
    backward: Array = waits[stages[rows["pipe"][waits]] < stages[rows["pipe"][links[waits]]]]
    return backward


def _a_turn_earlier(waits: Array, timeline: Timeline) -> Timeline:
    """Each wait takes over the cause of the one before it at the same place."""
    records, links = timeline.records, timeline.program.links.copy()
    rows = records.rows
    _, groups = group_alike([records.core_of(waits), rows["site"][waits], rows["pipe"][links[waits]]])
    order = np.argsort(groups, kind="stable")
    is_first = np.diff(groups[order], prepend=-1) != 0
    links[waits[order]] = np.where(is_first, NO_RECORD, np.roll(links[waits[order]], 1))
    return replace(timeline, program=replace(timeline.program, links=links))


def larger_tile(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    """For vector kernels alone: on the cube, another tile moves other data, which a trace cannot tell."""
    core = slowest_core(timeline)
    starts, ends = touched_spans(core.trace, "UB")
    tiles, touched = tile_count(timeline, core), int((ends - starts).sum())
    if not (summary.kind.startswith("vector") and touched):
        return
    most = min(timeline.chip.ub_bytes // touched, tiles // _MIN_TILES)
    if most < 2:
        return
    factor = 2 ** (most.bit_length() - 1)
    transfers = timeline.program.transfers
    sites = costliest_sites(timeline, transfers.records, timeline.busy_ns[transfers.records])
    size = int(transfers.size_bytes[timeline.records.rows["site"][transfers.records] == sites[0]].max())
    change = Change(
        "larger-tile",
        say("timing.larger_tile.message", factor=factor),
        say("timing.larger_tile.why", tiles=tiles, touched=touched, ub_bytes=timeline.chip.ub_bytes),
        say("timing.larger_tile.how", new_size=size * factor, size=size),
        call_sites(timeline, sites[:1]),
    )
    yield Proposal(change, summary.predicted_us, Edit(WhatIf(start_up_scale=1 / factor), takes_room=True))
