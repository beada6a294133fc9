"""The integer rule that tiles an elementwise operator.

`new` translates it into the C++ of a tiling function, so it is closed-form, knows nothing of time, and keeps
to the little Python that generate/translation.py reads.
"""

from dataclasses import dataclass

from tilewright.chips.ascend import BLOCK_BYTES, REPEAT_BYTES
from tilewright.core.units import ceil_div, round_down, round_up

# Below this much of a tensor, starting one more core takes longer than the work that it takes over.
MIN_BYTES_PER_CORE = 8192
# Whole GM lines count as free while they add at most 1/50 to the busiest core's share.
LINE_SLACK_DIVISOR = 50
# Buffers are whole lines, which is whole turns of the bank groups. Half a turn between two of them
# lets one repeat read both without a conflict.
BANK_GAP_BYTES = REPEAT_BYTES


@dataclass(frozen=True)
class Footprint:
    """What a tile takes of UB, in bytes."""

    queued: int  # for each element, in one buffer of every queue
    scratch: int  # for each element
    fixed: int
    narrowest: int  # type, whose alignment then holds for all


@dataclass(frozen=True)
class Shares:
    """The first cores take the spare units, and the last takes what is less than a unit."""

    unit_length: int
    core_length: int  # what every core gets
    long_cores: int  # which get one unit more
    busiest_length: int


def choose_block_dim(length: int, element_bytes: int, cores: int) -> int:
    return max(1, min(cores, length * element_bytes // MIN_BYTES_PER_CORE))


def choose_shares(length: int, footprint: Footprint, block_dim: int, line_bytes: int) -> Shares:
    """Elements are dealt to cores a GM line at a time if that is free, else a 32 B block."""
    block = BLOCK_BYTES // footprint.narrowest
    line = line_bytes // footprint.narrowest
    even = round_up(ceil_div(length, block_dim), block)
    unit = line if round_up(even, line) - even <= even // LINE_SLACK_DIVISOR else block
    each = length // unit // block_dim * unit
    spare = length // unit % block_dim
    return Shares(unit, each, spare, each + (unit if spare > 0 else length % unit))


def largest_tile(footprint: Footprint, buffers: int, ub_bytes: int, line_bytes: int) -> int:
    """The most elements, in whole lines, for which every buffer fits. 0 if none does."""
    fitting = max(0, ub_bytes - footprint.fixed) // (buffers * footprint.queued + footprint.scratch)
    return round_down(fitting, line_bytes // footprint.narrowest)


def choose_buffers(share: int, footprint: Footprint, ub_bytes: int, line_bytes: int) -> int:
    """Two let copies overlap the arithmetic, unless the busiest core has one tile or there is no room."""
    doubled = largest_tile(footprint, 2, ub_bytes, line_bytes)
    return 2 if doubled > 0 and doubled < share else 1


def choose_tile(share: int, footprint: Footprint, buffers: int, ub_bytes: int, line_bytes: int) -> int:
    needed = round_up(max(share, 1), BLOCK_BYTES // footprint.narrowest)
    return min(needed, largest_tile(footprint, buffers, ub_bytes, line_bytes))
