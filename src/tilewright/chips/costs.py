"""What each kind of work costs on an Ascend chip. The constants are in the family files.

The formulas are plain arithmetic, so that a search or a trace can pass NumPy arrays for the amounts.
Most give the time for which work keeps its pipe from starting more; its result comes a latency later.
"""

from typing import Any, TypeAlias

from tilewright.chips.ascend import FRACTAL, AscendChip

Amount: TypeAlias = Any  # A number, or a NumPy array of them.


def cycles_to_ns(chip: AscendChip, cycles: Amount) -> Amount:
    return cycles * 1000 / chip.clock_mhz


def launch_ns(chip: AscendChip, cores: Amount) -> Amount:
    """The part of a task's duration that the last of its cores does not see."""
    return chip.timing.launch_ns + cores * chip.timing.launch_per_core_ns


def start_interval_ns(chip: AscendChip) -> float:
    """From the start of one core to that of the next. It is a part of `launch_ns`."""
    return chip.timing.launch_per_core_ns * chip.timing.staggered_launch_share


def empty_task_ns(chip: AscendChip, cores: Amount) -> Amount:
    return launch_ns(chip, cores) + chip.timing.block_start_ns


def read_ns(chip: AscendChip, size_bytes: Amount, bursts: Amount) -> Amount:
    """One core's time for reads of GM that hit L2."""
    return _moving_ns(chip, size_bytes, bursts, chip.timing.core_load_bytes_per_cycle)


def miss_ns(chip: AscendChip, fetched_bytes: Amount) -> Amount:
    """What they take longer for the bytes that come from HBM."""
    timing = chip.timing
    extra_cycles = max(0, 1 / timing.core_miss_bytes_per_cycle - 1 / timing.core_load_bytes_per_cycle)
    return cycles_to_ns(chip, fetched_bytes * extra_cycles)


def write_ns(chip: AscendChip, size_bytes: Amount, bursts: Amount) -> Amount:
    """One vector core's time for writes to GM."""
    return _moving_ns(chip, size_bytes, bursts, chip.timing.core_store_bytes_per_cycle)


def fixpipe_ns(chip: AscendChip, size_bytes: Amount, bursts: Amount) -> Amount:
    """One cube core's time for writes to GM."""
    return _moving_ns(chip, size_bytes, bursts, chip.timing.fixpipe_bytes_per_cycle)


def _moving_ns(chip: AscendChip, size_bytes: Amount, bursts: Amount, bytes_per_cycle: float) -> Amount:
    return cycles_to_ns(chip, (size_bytes + bursts * chip.timing.burst_overhead_bytes) / bytes_per_cycle)


def hbm_ns(chip: AscendChip, fetched_bytes: Amount, written_bytes: Amount = 0) -> Amount:
    """The time that all vector cores together need for bytes that miss L2, or leave it.

    The bus turns round between a read and a write, as often as the two meet in a random order.
    """
    total_bytes = fetched_bytes + written_bytes
    turning_bytes = fetched_bytes / (total_bytes + (total_bytes == 0)) * written_bytes
    weighted_bytes = total_bytes + turning_bytes * chip.timing.turnaround_cost
    return weighted_bytes / (chip.hbm_gb_per_s * chip.timing.hbm_efficiency)


def l2_ns(chip: AscendChip, size_bytes: Amount) -> Amount:
    """The time that all cores together need for bytes that pass through L2."""
    return cycles_to_ns(chip, size_bytes / (chip.timing.l2_bytes_per_cycle_per_core * chip.ai_cores))


def usable_l2_bytes(chip: AscendChip) -> float:
    return chip.l2_bytes * chip.timing.l2_usable_share


def evicted_bytes(chip: AscendChip, written_bytes: Amount, cached_read_bytes: Amount) -> Amount:
    """Results land in L2, and only their part of what it cannot hold reaches HBM before the task ends."""
    kept_share = usable_l2_bytes(chip) / (written_bytes + cached_read_bytes)
    return written_bytes * (1 - kept_share) * (kept_share < 1)


def uncached_bytes(chip: AscendChip, burst_bytes: Amount) -> Amount:
    """What HBM moves for a burst that passes L2 by: whole halves of a line."""
    half_line = chip.gm_line_bytes // 2
    return -(-burst_bytes // half_line) * half_line


def same_line_factor(chip: AscendChip, sharers: Amount) -> Amount:
    """Requests for one line are served in turn, so all but the first core's cost more."""
    return 1 + chip.timing.same_line_cost * (1 - 1 / sharers)


def scalar_cycles(chip: AscendChip, ub_accesses: Amount, gm_accesses: Amount) -> Amount:
    """Loads and stores, without the waits for them."""
    return ub_accesses * chip.timing.scalar_ub_cycles + gm_accesses * chip.timing.scalar_gm_cycles


def vector_cycles(chip: AscendChip, repeats: Amount, *, instructions: Amount = 1) -> Amount:
    """Of instructions that wait for each other. Each repeat is weighted by its cost and bank conflicts."""
    return instructions * chip.timing.vector_start_cycles + repeats


def cube_depth(element_bytes: float) -> int:
    """The K that the cube consumes in a cycle, for a 16×16 piece of the result."""
    return {0.5: 64, 1: 32, 2: 16}.get(element_bytes, 4)


def cube_macs_per_cycle(chip: AscendChip, element_bytes: float) -> int:
    """The peak of all cube cores together."""
    return chip.cube_cores * FRACTAL * FRACTAL * cube_depth(element_bytes)


def cube_cycles(chip: AscendChip, fractal_steps: Amount, *, instructions: Amount = 1) -> Amount:
    """`fractal_steps` is ⌈M/16⌉⌈N/16⌉⌈K/depth⌉, summed over the Mmad instructions."""
    return instructions * chip.timing.mmad_start_cycles + fractal_steps


def l0_load_cycles(chip: AscendChip, a_bytes: Amount, b_bytes: Amount) -> Amount:
    """MTE1's time to fill L0A and L0B from L1."""
    return a_bytes / chip.timing.l0a_bytes_per_cycle + b_bytes / chip.timing.l0b_bytes_per_cycle
