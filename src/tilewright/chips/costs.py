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


def cube_depth(element_bytes: float) -> int:
    """The K that the cube consumes in a cycle, for a 16×16 piece of the result."""
    return {0.5: 64, 1: 32, 2: 16}.get(element_bytes, 4)


def cube_cycles(chip: AscendChip, fractal_steps: Amount, *, instructions: Amount = 1) -> Amount:
    """`fractal_steps` is ⌈M/16⌉⌈N/16⌉⌈K/depth⌉, summed over the Mmad instructions."""
    return instructions * chip.timing.mmad_start_cycles + fractal_steps


def l0_load_cycles(chip: AscendChip, a_bytes: Amount, b_bytes: Amount, *, loads: Amount = 1) -> Amount:
    """MTE1's time to fill L0A and L0B from L1."""
    timing = chip.timing
    moving = a_bytes / timing.l0a_bytes_per_cycle + b_bytes / timing.l0b_bytes_per_cycle
    return loads * timing.l0_load_start_cycles + moving


def read_ns(chip: AscendChip, size_bytes: Amount, bursts: Amount) -> Amount:
    """How long reads of GM that hit L2 keep one core's MTE2 from starting others."""
    return _moving_ns(chip, size_bytes, bursts, chip.timing.core_load_bytes_per_cycle)


def miss_ns(chip: AscendChip, fetched_bytes: Amount) -> Amount:
    """What they take longer for the bytes that come from HBM."""
    timing = chip.timing
    extra_cycles = max(0, 1 / timing.core_miss_bytes_per_cycle - 1 / timing.core_load_bytes_per_cycle)
    return cycles_to_ns(chip, fetched_bytes * extra_cycles)


def write_ns(chip: AscendChip, size_bytes: Amount, bursts: Amount) -> Amount:
    """The same as `read_ns`, for MTE3."""
    return _moving_ns(chip, size_bytes, bursts, chip.timing.core_store_bytes_per_cycle)


def fixpipe_ns(chip: AscendChip, size_bytes: Amount, bursts: Amount) -> Amount:
    """The same for Fixpipe, by the bytes that it writes."""
    return _moving_ns(chip, size_bytes, bursts, chip.timing.fixpipe_bytes_per_cycle)


def _moving_ns(chip: AscendChip, size_bytes: Amount, bursts: Amount, bytes_per_cycle: float) -> Amount:
    return cycles_to_ns(chip, (size_bytes + bursts * chip.timing.burst_overhead_bytes) / bytes_per_cycle)


def usable_l2_bytes(chip: AscendChip) -> float:
    return chip.l2_bytes * chip.timing.l2_usable_share


def uncached_bytes(chip: AscendChip, burst_bytes: Amount) -> Amount:
    """What HBM moves for a burst that passes L2 by: whole halves of a line."""
    half_line = chip.gm_line_bytes // 2
    return -(-burst_bytes // half_line) * half_line


def same_line_factor(chip: AscendChip, sharers: Amount) -> Amount:
    """Requests for one line are served in turn, so all but the first core's cost more."""
    return 1 + chip.timing.same_line_cost * (1 - 1 / sharers)


def scalar_cycles(chip: AscendChip, ub_accesses: Amount, gm_accesses: Amount) -> Amount:
    """GetValue and SetValue, each with its share of the arithmetic around it."""
    return ub_accesses * chip.timing.scalar_ub_cycles + gm_accesses * chip.timing.scalar_gm_cycles
