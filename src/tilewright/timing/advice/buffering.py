"""Advice on how data moves through a core: a second buffer, or a larger tile."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from tilewright.core.trace import REASONS, Buffer
from tilewright.core.units import format_bytes, plural
from tilewright.timing.advice.proposal import (
    Change,
    Proposal,
    call_sites,
    costliest_sites,
    slowest_core,
    tile_count,
)
from tilewright.timing.local_memory import capacities, touched_spans, used_bytes
from tilewright.timing.schedule import retimed_us
from tilewright.timing.summary import Summary
from tilewright.timing.timeline import CoreTime, Timeline
from tilewright.timing.what_if import WhatIf

# With fewer, filling and draining the pipeline takes longer than larger tiles save.
_LEAST_TILES = 4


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
    queues = "this queue" if len(singles) == 1 else f"these {len(singles)} queues"
    how = "pass 2 as the buffer count of InitBuffer"
    change = Change(
        "double-buffer",
        f"double-buffer {queues}" + (", with tiles of half the size" if full else ""),
        "with one buffer, a tile cannot be loaded or computed until the one before has left it",
        f"{how}, and halve the tile so that both fit in {' and '.join(full)}" if full else how,
        tuple(buffer.site for buffer in singles if buffer.site),
    )
    what_if = WhatIf(one_more_buffer=[buffer.queue for buffer in singles], start_up_scale=2 if full else 1)
    yield Proposal(change, summary.predicted_us, partial(retimed_us, timeline, what_if))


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


def larger_tile(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    """For vector kernels alone: on the cube, another tile moves other data, which a trace cannot tell."""
    core = slowest_core(timeline)
    starts, ends = touched_spans(core.trace, "UB")
    tiles, touched = tile_count(timeline, core), int((ends - starts).sum())
    if not (summary.kind.startswith("vector") and touched):
        return
    most = min(timeline.chip.ub_bytes // touched, tiles // _LEAST_TILES)
    if most < 2:
        return
    factor = 2 ** (most.bit_length() - 1)
    transfers = timeline.program.transfers
    sites = costliest_sites(timeline, transfers.records, timeline.busy_ns[transfers.records])
    size = int(transfers.size_bytes[timeline.records.rows["site"][transfers.records] == sites[0]].max())
    change = Change(
        "larger-tile",
        f"make the tile {factor} times as large",
        f"a core pays the start-up of every copy and instruction for each of {plural(tiles, 'tile')}, "
        f"and uses {format_bytes(touched)} of UB's {format_bytes(timeline.chip.ub_bytes)}",
        f"move {format_bytes(size * factor)} here at a time instead of {format_bytes(size)}, "
        "and scale the other buffers with it",
        call_sites(timeline, sites[:1]),
    )
    yield Proposal(
        change, summary.predicted_us, partial(retimed_us, timeline, WhatIf(start_up_scale=1 / factor))
    )
