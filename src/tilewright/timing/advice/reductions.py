"""Advice on sums, maxima and minima of many repeats."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tilewright.chips import costs
from tilewright.chips.ascend import REPEAT_BYTES
from tilewright.core.messages import say
from tilewright.timing.advice.proposal import Change, Edit, Proposal, call_sites, costliest_sites
from tilewright.timing.banks import BLOCKS_PER_REPEAT, Stream, bank_cycles
from tilewright.timing.records import Array
from tilewright.timing.summary import Summary
from tilewright.timing.timeline import Timeline

_FOLDED_BY = {"ReduceSum": "Add", "ReduceMax": "Max", "ReduceMin": "Min"}
_MAX_REPEATS = 255  # Of one instruction.
# The fold writes the first repeat, and reads it and each later one.
_FOLD = tuple(
    Stream(writes, 0, first * BLOCKS_PER_REPEAT, BLOCKS_PER_REPEAT, 1, first * BLOCKS_PER_REPEAT)
    for writes, first in ((True, 0), (False, 1), (False, 0))
)


def fold_reductions(timeline: Timeline, summary: Summary) -> Iterator[Proposal]:
    """A repeat that reduces takes several times as long as an elementwise one."""
    records, work, sites = timeline.records, timeline.program.vector, timeline.trace.sites
    calls = [number for number, site in enumerate(sites) if site and site.call in _FOLDED_BY]
    results = records.first_operand[work.records]
    element_bytes = records.source_element_bytes(work.records)
    # A result that also holds an index cannot be folded.
    is_plain = records.operand_bytes[results] == element_bytes
    repeats = np.maximum(records.rows["work"][work.records, 0].astype(np.int64), 1)
    folds = -(-(repeats - 1) // _MAX_REPEATS)
    chip, groups = timeline.chip, timeline.chip.ub_bank_groups
    rate = bank_cycles(_FOLD, groups, groups, chip.timing.read_write_conflict_cycles)
    cycles = work.cycles / repeats + costs.vector_cycles(chip, (repeats - 1) * rate, instructions=folds)
    saved = work.cycles + work.conflict_cycles - cycles
    chosen = (
        records.at(calls)[work.records] & is_plain & ~records.operands["in_library"][results] & (saved > 0)
    )
    places = call_sites(timeline, costliest_sites(timeline, work.records[chosen], saved[chosen]))
    if not places:
        return
    worst = int(np.argmax(saved * chosen))
    change = Change(
        "fold-reduction",
        say("timing.fold_reduction.message"),
        say(
            "timing.fold_reduction.why",
            repeats=repeats[worst],
            cycles=round(work.cycles[worst] / repeats[worst]),
        ),
        say(
            "timing.fold_reduction.how",
            fold=_FOLDED_BY[places[0].call or ""],
            call=places[0].call,
            lanes=int(REPEAT_BYTES // element_bytes[worst]),
        ),
        places,
    )
    yield Proposal(change, summary.busy_us["vec"], Edit(rewrite=partial(_with_cycles, chosen, cycles)))


def _with_cycles(chosen: Array, cycles: Array, timeline: Timeline) -> Timeline:
    work = timeline.program.vector
    work = replace(
        work, cycles=np.where(chosen, cycles, work.cycles), conflict_cycles=work.conflict_cycles * ~chosen
    )
    return replace(timeline, program=replace(timeline.program, vector=work))
