"""Advice on UB's banks: where a gap between buffers ends conflicts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tilewright.chips.ascend import BLOCK_BYTES, REPEAT_BYTES
from tilewright.core.messages import say
from tilewright.core.trace import SPACES, CoreTrace
from tilewright.timing.advice.proposal import (
    Change,
    Edit,
    Proposal,
    call_sites,
    costliest_at,
    costliest_sites,
)
from tilewright.timing.local_memory import used_bytes
from tilewright.timing.records import Array, Records, flatten
from tilewright.timing.summary import Summary
from tilewright.timing.timeline import Timeline
from tilewright.timing.vector import price_vector
from tilewright.timing.what_if import WhatIf

_MAX_RECORDS_SEARCHED = 4096
_WORTHWHILE_SHARE = 0.1  # Of the conflicts, for a gap to be proposed.


def bank_conflicts(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    lost_us = sum(line.conflict_us for line in summary.lines)
    if not lost_us:
        return
    work = timeline.program.vector
    sites = costliest_sites(timeline, work.records, work.conflict_cycles)
    worst = costliest_at(timeline, sites[0], timeline.conflict_cycles)
    core = timeline.cores[int(timeline.records.core_of(np.array(worst)))].trace
    share = lost_us / summary.busy_us["vec"]
    max_gain_us = lost_us / summary.balance
    operands = _operands_of(timeline.records, worst)
    if gap := _best_gap(timeline, core, operands["offset"].tolist()):
        change = _move(timeline, core, sites[0], *gap, say("timing.move_buffer.why", share=share))
        yield Proposal(change, max_gain_us, Edit(rewrite=partial(_priced_with_gap, *gap)))
    elif (operands["inner_count"] > 1).any():
        change = Change(
            "pad-rows",
            say("timing.pad_rows.message"),
            say("timing.pad_rows.why", distance=BLOCK_BYTES * 2, share=share),
            say("timing.pad_rows.how", block_bytes=BLOCK_BYTES),
            call_sites(timeline, sites[:1]),
            is_best_case=True,
        )
        yield Proposal(change, max_gain_us, Edit(WhatIf(no_conflicts_at=sites[:1])))


def _move(timeline: Timeline, core: CoreTrace, site: int, address: int, size: int, why: str) -> Change:
    made_at = [
        each.site for each in core.buffers if (each.space, each.offset) == ("UB", address) and each.site
    ]
    if made_at:
        message = say("timing.move_buffer.message", size=size)
        how = say("timing.move_buffer.how", size=size)
    else:
        message = say("timing.move_buffer.tensor", address=address, size=size)
        how = say("timing.move_buffer.how_by_hand", size=size)
    if used_bytes(core, "UB") + size > timeline.chip.ub_bytes:
        # A whole turn of the banks less leaves every buffer in the banks that it had.
        how = say("timing.move_buffer.how_if_full", size=timeline.chip.ub_bank_groups * BLOCK_BYTES, how=how)
    return Change("move-buffer", message, why, how, (*made_at[:1], *call_sites(timeline, [site])))


def _operands_of(records: Records, number: int) -> Array:
    first = records.first_operand[number]
    return records.operands[first : first + records.rows["operand_count"][number]]


def _best_gap(timeline: Timeline, core: CoreTrace, addresses: list[int]) -> tuple[int, int] | None:
    """The address and size of the gap before one of these operands that leaves the fewest conflicts."""
    chip = timeline.chip
    rows = core.records[:_MAX_RECORDS_SEARCHED]
    sample = replace(core, records=rows, operands=core.operands[: rows["operand_count"].sum()])
    records = flatten(replace(timeline.trace, cores=(sample,)))

    def conflicts_with(gap: tuple[int, int]) -> float:
        return float(price_vector(_with_gap(records, *gap), chip).conflict_cycles.sum())

    room, row_bytes = chip.ub_bytes - used_bytes(core, "UB"), chip.ub_bank_groups * chip.ub_bank_bytes
    gaps = [
        (start, size)
        for start in sorted({_queue_start(core, address) for address in addresses} - {0})
        for size in (REPEAT_BYTES, -start % row_bytes, -start % row_bytes + REPEAT_BYTES)
        if 0 < size <= max(room, REPEAT_BYTES)
    ]
    best = min(sorted(gaps, key=lambda gap: gap[1]), key=conflicts_with, default=None)
    return best if best and conflicts_with(best) <= conflicts_with((0, 0)) * (1 - _WORTHWHILE_SHARE) else None


def _queue_start(core: CoreTrace, address: int) -> int:
    """The buffers of one InitBuffer can only move together."""
    in_ub = [buffer for buffer in core.buffers if buffer.space == "UB"]
    queues = {each.queue for each in in_ub if each.offset <= address < each.offset + each.bytes}
    return min((each.offset for each in in_ub if each.queue in queues), default=address)


def _with_gap(records: Records, address: int, size: int) -> Records:
    operands = records.operands.copy()
    operands["offset"][(operands["space"] == SPACES.index("UB")) & (operands["offset"] >= address)] += size
    return replace(records, operands=operands)


def _priced_with_gap(address: int, size: int, timeline: Timeline) -> Timeline:
    conflicts = price_vector(_with_gap(timeline.records, address, size), timeline.chip).conflict_cycles
    vector = replace(timeline.program.vector, conflict_cycles=conflicts)
    return replace(timeline, program=replace(timeline.program, vector=vector))
