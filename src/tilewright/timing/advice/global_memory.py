"""Advice on copies to and from GM: how they lie on its lines, who reads along, and what L2 keeps."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tilewright.core.messages import say
from tilewright.core.trace import EFFECTS
from tilewright.core.units import round_up
from tilewright.timing.advice.proposal import (
    Change,
    Edit,
    Proposal,
    call_sites,
    costliest_at,
    costliest_sites,
)
from tilewright.timing.records import Array
from tilewright.timing.summary import Summary
from tilewright.timing.timeline import Timeline
from tilewright.timing.what_if import WhatIf


def align_copies(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    transfers, line = timeline.program.transfers, timeline.chip.gm_line_bytes
    sites = costliest_sites(timeline, transfers.records, timeline.misaligned_cycles[transfers.records])
    if not sites:
        return
    worst = np.searchsorted(transfers.records, costliest_at(timeline, sites[0], timeline.misaligned_cycles))
    operand = transfers.operands[worst]
    pitches = [
        int(operand[f"{level}_stride"]) for level in ("inner", "outer") if operand[f"{level}_count"] > 1
    ]
    extra = transfers.line_factor[worst] - 1
    if pitch := next((each for each in pitches if each % line and each > operand["bytes"]), None):
        message = say("timing.align_pitch.message", line=line)
        why = say("timing.align_pitch.why", line=line, pitch=pitch, extra=extra)
        how = say("timing.align_pitch.how", padded=round_up(pitch, line))
    else:
        message = say("timing.align_start.message", line=line)
        why = say("timing.align_start.why", offset=operand["offset"] % line, line=line, extra=extra)
        how = say("timing.align_start.how", line=line)
    extra_share = np.average(1 - 1 / transfers.line_factor, weights=transfers.size_bytes)
    yield Proposal(
        Change("align-copy", message, why, how, call_sites(timeline, sites)),
        # Reads alone may be what counts, and they are at least half of most kernels' bytes.
        2 * float(extra_share) * summary.predicted_us,
        Edit(WhatIf(aligned_at=sites)),
    )


def stagger_copies(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    """For vector kernels alone: cube cores share the tiles of a matrix on purpose, to find them in L2."""
    transfers = timeline.program.transfers
    shared_bytes = transfers.size_bytes * (transfers.sharers > 1)
    sites = costliest_sites(timeline, transfers.records, shared_bytes)
    if not (sites and summary.kind.startswith("vector")):
        return
    change = Change(
        "stagger-copy",
        say("timing.stagger_copy.message"),
        say("timing.stagger_copy.why", cores=transfers.sharers.max()),
        say("timing.stagger_copy.how"),
        call_sites(timeline, sites),
        is_best_case=True,
    )
    max_gain_us = summary.predicted_us * float(shared_bytes.sum() / transfers.size_bytes.sum())
    yield Proposal(change, max_gain_us, Edit(WhatIf(staggered_at=sites)))


def bypass_l2(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    """Data that is read once pushes out of L2 what could have stayed there, such as the results."""
    transfers, evicted_bytes = timeline.program.transfers, timeline.traffic["HBM"].written_bytes
    if not evicted_bytes:
        return
    is_cached_read = (transfers.operands["effect"] == EFFECTS.index("read")) & ~transfers.operands[
        "bypasses_l2"
    ]
    tensors = transfers.operands["allocation"]
    read_bytes = np.bincount(tensors, transfers.size_bytes * is_cached_read)
    tensor_bytes = np.zeros(len(read_bytes))
    for number, allocation in timeline.trace.allocations.items():
        tensor_bytes[number : number + 1] = allocation.bytes
    is_streamed = is_cached_read & (read_bytes <= tensor_bytes)[tensors]
    sites = costliest_sites(timeline, transfers.records, transfers.size_bytes * is_streamed)
    if not sites:
        return
    change = Change(
        "bypass-l2",
        say("timing.bypass_l2.message"),
        say("timing.bypass_l2.why", evicted=round(evicted_bytes)),
        say("timing.bypass_l2.how"),
        call_sites(timeline, sites),
    )
    yield Proposal(change, summary.predicted_us, Edit(rewrite=partial(_past_l2, is_streamed)))


def _past_l2(is_bypassing: Array, timeline: Timeline) -> Timeline:
    operands = timeline.program.transfers.operands.copy()
    operands["bypasses_l2"] |= is_bypassing
    program = replace(timeline.program, transfers=replace(timeline.program.transfers, operands=operands))
    return replace(timeline, program=program)
