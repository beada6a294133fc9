"""Asking every adviser, and keeping the changes that pay."""

from collections.abc import Iterator, Sequence
from math import inf
from operator import itemgetter

from tilewright.core.messages import say
from tilewright.timing.advice.buffering import alternate_tensors, double_buffer, larger_tile
from tilewright.timing.advice.conflicts import bank_conflicts
from tilewright.timing.advice.global_memory import align_copies, bypass_l2, stagger_copies
from tilewright.timing.advice.proposal import Advice, Change, Edit, Proposal
from tilewright.timing.advice.reductions import fold_reductions
from tilewright.timing.advice.stalls import prefetch
from tilewright.timing.advice.work import core_count, even_shares, fewer_blocks, fewer_cores, scalar_loop
from tilewright.timing.schedule import retimed_us
from tilewright.timing.summary import Summary
from tilewright.timing.timeline import Timeline
from tilewright.timing.what_if import AS_IT_IS

# Repeated measurements on a chip differ by about as much.
MIN_GAIN_SHARE = 0.03
MIN_GAIN_US = 0.2
TOGETHER = "together"

_ADVISERS = (
    *(scalar_loop, core_count, fewer_cores, even_shares, fewer_blocks),
    *(double_buffer, alternate_tensors, larger_tile, prefetch, bank_conflicts, fold_reductions),
    *(align_copies, stagger_copies, bypass_l2),
)


def advise(timeline: Timeline, summary: Summary) -> tuple[Advice, ...]:
    """The largest gain first, each of that change alone. After them may come several changes together."""
    min_us = max(MIN_GAIN_SHARE * timeline.predicted_us, MIN_GAIN_US)
    proposals = (each for adviser in _ADVISERS for each in adviser(timeline, summary))
    timed = [
        (_retimed_us(timeline, [each.effect]) if isinstance(each.effect, Edit) else each.effect(), each)
        for each in proposals
        if each.max_gain_us >= min_us
    ]
    paying = sorted((each for each in timed if timeline.predicted_us - each[0] >= min_us), key=itemgetter(0))
    advice = [(us, each.change) for us, each in paying] + list(_together(timeline, paying, min_us))
    return tuple(Advice(change, us, timeline.predicted_us - us) for us, change in advice)


def _retimed_us(timeline: Timeline, edits: Sequence[Edit]) -> float:
    what_if = AS_IT_IS
    for edit in edits:
        timeline, what_if = edit.rewrite(timeline), what_if | edit.what_if
    return retimed_us(timeline, what_if)


def _together(
    timeline: Timeline, paying: Sequence[tuple[float, Proposal]], min_us: float
) -> Iterator[tuple[float, Change]]:
    """To the best edit, each other one is added that still pays."""
    edits: list[Edit] = []
    changes: list[Change] = []
    best_us = inf
    for alone_us, proposal in paying:
        edit = proposal.effect
        if not isinstance(edit, Edit) or (edit.takes_room and any(each.takes_room for each in edits)):
            continue
        us = _retimed_us(timeline, [*edits, edit]) if edits else alone_us
        if us <= best_us - min_us:
            edits, changes, best_us = [*edits, edit], [*changes, proposal.change], us
    if len(changes) > 1:
        message = say("timing.together.message", codes=[each.code for each in changes])
        words = (message, say("timing.together.why"), say("timing.together.how"))
        yield best_us, Change(TOGETHER, *words, is_best_case=any(each.is_best_case for each in changes))
