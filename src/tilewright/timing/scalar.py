"""What the scalar pipe spends on arithmetic, branches and waits for its loads."""

import numpy as np

from tilewright.chips import AscendChip, costs
from tilewright.core.trace import SCALAR_COUNTS
from tilewright.timing.records import Array, Records

_MISSES = SCALAR_COUNTS.index("misses")
_ALLOCATION_BITS = 63


def scalar_work_ns(records: Records, chip: AscendChip, hbm_share: float) -> Array:
    """By record. `hbm_share` of the data cache's misses also miss L2."""
    timing = chip.timing
    cycles = {
        "integer": timing.scalar_integer_cycles,
        "float": timing.scalar_float_cycles,
        "division": timing.scalar_division_cycles,
        "branch": timing.scalar_branch_cycles,
        "stack": timing.scalar_stack_cycles,
        "ub_wait": timing.scalar_ub_wait_cycles,
        "turn": timing.scalar_integer_cycles,
        "misses": timing.scalar_miss_cycles,
        "miss_waits": timing.scalar_miss_wait_cycles,
        "kept_loads": -timing.scalar_gm_cycles,  # Their run counts them as accesses.
    }
    each_ns = costs.cycles_to_ns(chip, np.array([cycles[name] for name in SCALAR_COUNTS]))
    each_ns[_MISSES] += hbm_share * timing.scalar_hbm_ns
    rows, numbers = records.scalar_work
    return np.bincount(numbers, rows["counts"] @ each_ns, len(records))


def scalar_hbm_share(records: Records, chip: AscendChip, block_scale: float) -> float:
    """Each line of the tensors that scalar code reaches is taken to come from HBM once."""
    rows, numbers = records.scalar_work
    misses = float(rows["counts"][:, _MISSES].astype(np.float64) @ records.weights[numbers]) * block_scale
    trace = records.trace
    missed = int(np.bitwise_or.reduce([core.missed_allocations for core in trace.cores]))
    sizes = (
        each.bytes for number, each in trace.allocations.items() if missed >> number % _ALLOCATION_BITS & 1
    )
    return min(sum(sizes) / chip.gm_line_bytes / misses, 1) if misses else 0
