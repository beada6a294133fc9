"""Advice where the scalar pipe waits for a result, and so cannot start the next load."""

from collections.abc import Iterator

import numpy as np

from tilewright.core.messages import say
from tilewright.core.trace import PIPES, REASONS
from tilewright.timing.advice.proposal import (
    Change,
    Edit,
    Proposal,
    call_sites,
    costliest_sites,
    slowest_core,
)
from tilewright.timing.local_memory import used_bytes
from tilewright.timing.records import Array, group_alike
from tilewright.timing.summary import Summary, are_stalls
from tilewright.timing.timeline import Timeline
from tilewright.timing.what_if import WhatIf


def prefetch(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    """The loads after a stall are issued with those before it, into a second buffer if they lack one."""
    if not (summary.kind.startswith("vector") and summary.stalled_us):
        return
    records, core = timeline.records, slowest_core(timeline).trace
    stalls = are_stalls(records)
    if _loads_ahead(timeline, stalls):
        return
    moved, places = _a_turn_earlier(timeline, stalls)
    work = records.rows["work"][moved]
    is_wait = records.named("wait")[moved]
    is_reuse = is_wait & (work[:, 1] == REASONS.index("queue_free"))
    is_too_early = is_wait & (timeline.program.links[moved] > places)
    if not len(moved) or (is_too_early & ~is_reuse).any():
        return
    queues = set(work[is_too_early, 2].tolist())
    more_bytes = sum({each.queue: each.bytes for each in core.buffers if each.queue in queues}.values())
    if used_bytes(core, "UB") + more_bytes > timeline.chip.ub_bytes:
        return
    loads, waits = moved[records.rows["operand_count"][moved] > 0], np.flatnonzero(stalls)
    sites = costliest_sites(timeline, loads, timeline.busy_ns[loads])[:2]
    sites += costliest_sites(timeline, waits, (timeline.end_ns - timeline.start_ns)[waits])[:1]
    change = Change(
        "prefetch",
        say("timing.prefetch.message"),
        say("timing.prefetch.why", stalled_us=summary.stalled_us),
        say("timing.prefetch.how", needs_buffers=bool(queues)),
        call_sites(timeline, sites),
    )
    keys = np.arange(len(records), dtype=np.float64)
    keys[moved] = places + 0.5
    what_if = WhatIf(one_more_buffer=queues, order=np.argsort(keys, kind="stable"))
    yield Proposal(change, summary.stalled_us, Edit(what_if, takes_room=bool(queues)))


def _loads_ahead(timeline: Timeline, stalls: Array) -> bool:
    """Whether a stall already lies between most loads and their use."""
    records, turns = timeline.records, np.cumsum(stalls)
    waits = np.flatnonzero(records.named("wait"))
    causes = timeline.program.links[waits]
    is_for_load = records.rows["pipe"][causes] == PIPES.index("MTE2")
    return bool(2 * (turns[waits] > turns[causes])[is_for_load].sum() >= is_for_load.sum())


def _a_turn_earlier(timeline: Timeline, stalls: Array) -> tuple[Array, Array]:
    """The records of MTE2 that a stall holds back, and for each the record that it is to follow."""
    records = timeline.records
    numbers = np.flatnonzero(records.rows["pipe"] == PIPES.index("MTE2"))
    cores = records.core_of(numbers)
    _, turns = group_alike([cores, np.cumsum(stalls)[numbers]])
    firsts = np.searchsorted(turns, turns)
    has_earlier = (firsts > 0) & (cores[firsts - 1] == cores)
    return numbers[has_earlier], numbers[firsts[has_earlier] - 1]
