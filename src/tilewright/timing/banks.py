"""The cycles that UB's banks need to serve one repeat of a vector instruction.

A group of banks serves one read and one write in a cycle, and a single bank only one of the two.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from tilewright.chips.ascend import BLOCK_BYTES, REPEAT_BYTES

BLOCKS_PER_REPEAT = REPEAT_BYTES // BLOCK_BYTES


@dataclass(frozen=True)
class Stream:
    """How an operand walks through UB, in blocks. `row` says which bank of each group it lies in."""

    writes: bool
    row: int
    first: int
    blocks: int
    block_stride: int
    repeat_stride: int

    def groups(self, repeat: int, group_count: int) -> list[int]:
        start = self.first + repeat * self.repeat_stride
        # A stride of 0 reads its one block once.
        distinct = {start + block * self.block_stride for block in range(self.blocks)}
        return [block % group_count for block in distinct]


@lru_cache(maxsize=2**14)
def bank_cycles(streams: Sequence[Stream], repeats: int, group_count: int, read_write_cycles: float) -> float:
    """The mean over the repeats. The pattern comes round after `group_count` of them."""
    total = 0.0
    for repeat in range(repeats):
        crowd = Counter(
            (each.writes, group) for each in streams for group in each.groups(repeat, group_count)
        )
        meets_write = repeats > 1 and _read_meets_write(streams, repeat, group_count)
        total += max([1 + meets_write * read_write_cycles, *crowd.values()])
    return total / repeats


def _read_meets_write(streams: Sequence[Stream], repeat: int, group_count: int) -> bool:
    """A repeat is written while the next is read. No such conflict has been measured on narrower operands."""
    whole = [each for each in streams if each.blocks == BLOCKS_PER_REPEAT]
    written = {
        (each.row, group) for each in whole if each.writes for group in each.groups(repeat - 1, group_count)
    }
    return any(
        (each.row, group) in written
        for each in whole
        if not each.writes
        for group in each.groups(repeat, group_count)
    )
