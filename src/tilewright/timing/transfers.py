"""The shape of each copy to or from GM: its bursts, how they lie on GM's lines, and who reads along."""

from dataclasses import dataclass

import numpy as np

from tilewright.chips import AscendChip
from tilewright.core.trace import PIPES, SPACES
from tilewright.timing.records import Array, Records, group_alike


@dataclass(frozen=True)
class Transfers:
    """For each of `records`, with its operand in GM. `addresses` lay all allocations end to end.

    `line_factor` is the lines that its bursts touch over those that aligned ones would. `sharers` is the
    number of cores for which the same copy in their order starts in the same line.
    """

    records: Array
    operands: Array
    addresses: Array
    size_bytes: Array
    bursts: Array
    line_factor: Array
    sharers: Array
    memory_lines: int


def find_transfers(records: Records, chip: AscendChip, resident_cores: int) -> Transfers:
    in_global = np.flatnonzero(records.operands["space"] == SPACES.index("GM"))
    # What the scalar pipe reads and writes goes through its own cache.
    in_global = in_global[records.rows["pipe"][records.record_of_operand[in_global]] != PIPES.index("S")]
    numbers, operands = records.record_of_operand[in_global], records.operands[in_global]
    line_bytes = chip.gm_line_bytes
    lines = np.zeros(max([0, *records.trace.allocations]) + 1, np.int64)
    for number, allocation in records.trace.allocations.items():
        lines[number] = allocation.bytes // line_bytes + 1
    addresses = (np.cumsum(lines) - lines)[operands["allocation"]] * line_bytes + operands["offset"]

    cores = records.core_of(numbers)
    turn = np.arange(len(numbers)) - np.searchsorted(cores, cores)
    _, groups = group_alike([turn, addresses // line_bytes % 2**32, cores // resident_cores])
    return Transfers(
        records=numbers,
        operands=operands,
        addresses=addresses,
        size_bytes=records.operand_bytes[in_global],
        bursts=operands["inner_count"].astype(np.float64) * operands["outer_count"],
        line_factor=line_factor(operands, line_bytes),
        sharers=np.bincount(groups)[groups],
        memory_lines=max(1, int(lines.sum())),
    )


def span_bytes(operands: Array) -> Array:
    """The length of a burst, or of all the inner ones where each starts at the end of the last."""
    size = operands["bytes"].astype(np.int64)
    return np.where(operands["inner_stride"] == size, size * operands["inner_count"], size)


def line_factor(operands: Array, line_bytes: int) -> Array:
    """A span that starts too late in a line needs one line more. The starts are taken to go round evenly."""
    size = span_bytes(operands)
    is_strided = (operands["inner_count"] > 1) & (size == operands["bytes"])
    pitch = np.gcd(
        is_strided * operands["inner_stride"], (operands["outer_count"] > 1) * operands["outer_stride"]
    )
    step = np.gcd(pitch, line_bytes)
    latest_start = -size % line_bytes
    early_starts = (latest_start - operands["offset"] % step) // step + 1
    late_share = 1 - early_starts * step / line_bytes
    factor: Array = 1 + late_share / -(-size // line_bytes)
    return factor
