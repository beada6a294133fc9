"""What each kind of work costs on an Ascend chip. The constants are in the family files.

The formulas are plain arithmetic, so that a search can pass NumPy arrays for the amounts.
"""

from typing import Any, TypeAlias

from tilewright.chips.ascend import AscendChip

Amount: TypeAlias = Any  # A number, or a NumPy array of them.


def cycles_to_ns(chip: AscendChip, cycles: Amount) -> Amount:
    return cycles * 1000 / chip.clock_mhz


def launch_ns(chip: AscendChip, cores: Amount) -> Amount:
    """The part of a task's duration that is spent outside its cores."""
    return chip.timing.launch_ns + cores * chip.timing.launch_per_core_ns


def load_ns(
    chip: AscendChip, size_bytes: Amount, *, copies: Amount = 1, bursts: Amount = 1, miss_share: Amount = 0
) -> Amount:
    """One core's time for `copies` reads of GM, with `size_bytes` and `bursts` summed over them."""
    timing = chip.timing
    hit_cycles = (1 - miss_share) / timing.core_load_bytes_per_cycle
    miss_cycles = miss_share / timing.core_miss_bytes_per_cycle
    cycles = (size_bytes + bursts * timing.burst_overhead_bytes) * (hit_cycles + miss_cycles)
    return copies * timing.load_latency_ns + cycles_to_ns(chip, cycles)


def store_ns(chip: AscendChip, size_bytes: Amount, *, copies: Amount = 1, bursts: Amount = 1) -> Amount:
    """One core's time for `copies` writes to GM, with `size_bytes` and `bursts` summed over them."""
    timing = chip.timing
    cycles = (size_bytes + bursts * timing.burst_overhead_bytes) / timing.core_store_bytes_per_cycle
    return copies * timing.store_latency_ns + cycles_to_ns(chip, cycles)


def hbm_ns(chip: AscendChip, size_bytes: Amount) -> Amount:
    """The time that all cores together need for bytes that miss L2."""
    return size_bytes / (chip.hbm_gb_per_s * chip.timing.hbm_efficiency)


def evicted_bytes(chip: AscendChip, written_bytes: int) -> int:
    """Results land in L2, and only what it cannot hold reaches HBM before the task ends."""
    return max(0, written_bytes - chip.l2_bytes)


def l2_ns(chip: AscendChip, size_bytes: Amount) -> Amount:
    """The time that all cores together need for bytes that pass through L2."""
    return cycles_to_ns(chip, size_bytes / (chip.timing.l2_bytes_per_cycle_per_core * chip.ai_cores))


def vector_cycles(chip: AscendChip, repeats: Amount, *, instructions: Amount = 1) -> Amount:
    """`repeats` is summed over the instructions, each weighted by its cost and bank conflicts."""
    return instructions * chip.timing.vector_start_cycles + repeats


def cube_depth(element_bytes: int) -> int:
    """The K that the cube consumes in a cycle, for a 16×16 piece of the result."""
    return {1: 32, 2: 16, 4: 4}[element_bytes]


def cube_cycles(chip: AscendChip, fractal_steps: Amount, *, instructions: Amount = 1) -> Amount:
    """`fractal_steps` is ⌈M/16⌉⌈N/16⌉⌈K/depth⌉, summed over the Mmad instructions."""
    return instructions * chip.timing.mmad_start_cycles + fractal_steps


def l0_load_cycles(chip: AscendChip, a_bytes: Amount, b_bytes: Amount, *, loads: Amount = 1) -> Amount:
    """MTE1's time to fill L0A and L0B from L1."""
    timing = chip.timing
    moving = a_bytes / timing.l0a_bytes_per_cycle + b_bytes / timing.l0b_bytes_per_cycle
    return loads * timing.l0_load_start_cycles + moving
