"""Bank conflicts of reading down a column of a tile, and the pitch or swizzle that ends them."""

from collections import Counter
from dataclasses import dataclass
from math import gcd
from typing import Literal

from tilewright.chips import AscendChip
from tilewright.chips.ascend import BLOCK_BYTES, REPEAT_BYTES
from tilewright.core.units import ceil_div


@dataclass(frozen=True)
class Banks:
    """`lanes` words are read in a cycle if they lie in different banks."""

    count: int
    width_bytes: int
    lanes: int


@dataclass(frozen=True)
class BankLayout:
    """A degree is the cycles that one read down a column takes. `padded_pitch_bytes` makes it 1."""

    cure: Literal["none", "swizzle", "pad"]
    row_bytes: int
    padded_pitch_bytes: int
    degree_before: int
    degree_after: int


def ub_banks(chip: AscendChip) -> Banks:
    return Banks(chip.ub_bank_groups, BLOCK_BYTES, REPEAT_BYTES // BLOCK_BYTES)


def swizzled_word(row: int, word: int, *, row_words: int, banks: int) -> int:
    """Where a word goes in its row: rows that would share a bank are rotated by one word more each."""
    common = gcd(row_words, banks)
    return (word + row // (banks // common) % common) % row_words


def conflict_degree(banks: Banks, rows: int, pitch_bytes: int, *, swizzled: bool = False) -> int:
    words = {row * pitch_bytes // banks.width_bytes for row in range(min(rows, banks.lanes))}
    if swizzled:
        row_words = pitch_bytes // banks.width_bytes
        words = {
            word + swizzled_word(word // row_words, 0, row_words=row_words, banks=banks.count)
            for word in words
        }
    return max(Counter(word % banks.count for word in words).values())


def padded_pitch(banks: Banks, row_bytes: int) -> int:
    """The least pitch whose length in words shares no factor with the number of banks."""
    words = ceil_div(row_bytes, banks.width_bytes)
    while gcd(words, banks.count) > 1:
        words += 1
    return words * banks.width_bytes


def lay_out_banks(banks: Banks, rows: int, row_bytes: int, *, can_swizzle: bool, can_pad: bool) -> BankLayout:
    """A swizzle takes no space, so it goes first; it needs rows of whole words."""
    pitch = padded_pitch(banks, row_bytes)
    before = conflict_degree(banks, rows, row_bytes)
    if before > 1 and can_swizzle and row_bytes % banks.width_bytes == 0:
        after = conflict_degree(banks, rows, row_bytes, swizzled=True)
        return BankLayout("swizzle", row_bytes, pitch, before, after)
    if before > 1 and can_pad:
        return BankLayout("pad", row_bytes, pitch, before, conflict_degree(banks, rows, pitch))
    return BankLayout("none", row_bytes, pitch, before, before)
