"""The cycles that one tiling of a product takes, in whole numbers, for cube_rule.py.

The formulas follow those of plan/cube_time.py. They also count the lines of GM that unaligned copies touch.
"""

from dataclasses import dataclass

from tilewright.chips import AscendChip, costs
from tilewright.chips.ascend import BLOCK_BYTES, FRACTAL
from tilewright.core.units import ceil_div, round_up

SUM_BYTES = 4
GM_LINE_BYTES = 512
# A copy from ND to NZ with a longer pitch goes row by row.
MAX_PITCH = 65535
# The blocks of sums that a cube core has room for in the workspace.
SLOTS = 4
NEVER = 2**62


@dataclass(frozen=True)
class Product:
    """`batch` results of m x n, each summed over `taps` products of depth k."""

    batch: int
    m: int
    n: int
    k: int
    taps: int
    groups: int  # of rows, if each has a B of its own; otherwise 0
    a_elements: int
    b_elements: int
    element_bytes: int
    result_bytes: int  # of an element, as the cube writes it
    a_turned: bool  # whether K runs down the columns in GM
    b_turned: bool
    is_mixed: bool  # whether vector cores are started even if K is not split


@dataclass(frozen=True)
class CubeMemories:
    cores: int
    l0_bytes: int  # of L0A, and of L0B
    l0c_bytes: int
    l1_bytes: int
    l2_bytes: int


@dataclass(frozen=True)
class CubeRates:
    """In bytes per cycle, but for the last six."""

    load: int  # of one core, from L2
    miss: int  # and from HBM
    l0a: int
    l0b: int
    store: int
    l2: int  # for each core of the chip
    hbm: int  # of all cores
    burst_bytes: int  # what each burst of a copy costs
    copy_cycles: int  # the least that a copy takes
    latency_cycles: int  # of a load
    feed_cycles: int  # the same from L1 to the end of an Mmad
    core_cycles: int  # to start one more core
    join_cycles: int  # to add up the parts of a split K


@dataclass(frozen=True)
class CoreGrid:
    """The cores along each axis, and the share that one takes at a time."""

    batch_cores: int
    m_cores: int
    n_cores: int
    k_cores: int
    single_m: int
    single_n: int
    single_k: int
    sweeps_m: bool  # whether a core's inner loop goes down the rows


@dataclass(frozen=True)
class Blocking:
    """Its sizes are those of one Mmad, and `load_k` that of one copy into L1."""

    base_m: int
    base_n: int
    base_k: int
    load_k: int
    kept_buffers: int  # if not 0, the factor that the inner loop reuses stays in L1
    sum_buffers: int


@dataclass(frozen=True)
class FactorShare:
    """A core takes `lines` of the rows of A or the columns of B, of which there are `extent`."""

    extent: int
    lines: int
    base: int
    depth: int
    load_k: int
    is_turned: bool


def rates_of(chip: AscendChip) -> CubeRates:
    timing, per_ns = chip.timing, chip.clock_mhz / 1000
    joining_ns = 2 * timing.cross_core_ns + 4 * timing.load_latency_ns + 2 * timing.store_latency_ns
    feed_cycles = timing.l0_load_start_cycles + timing.mmad_latency_cycles
    rates = (
        timing.core_load_bytes_per_cycle,
        timing.core_miss_bytes_per_cycle,
        timing.l0a_bytes_per_cycle,
        timing.l0b_bytes_per_cycle,
        timing.fixpipe_bytes_per_cycle,
        timing.l2_bytes_per_cycle_per_core,
        1 / (costs.hbm_ns(chip, 1) * timing.cube_hbm_cost * per_ns),
        timing.burst_overhead_bytes,
        timing.copy_least_cycles,
        timing.nd2nz_latency_ns * per_ns + feed_cycles,
        feed_cycles,
        timing.launch_per_core_ns * per_ns,
        joining_ns * per_ns,
    )
    return CubeRates(*(max(1, round(each)) for each in rates))


def cores_of(grid: CoreGrid) -> int:
    return grid.batch_cores * grid.m_cores * grid.n_cores * grid.k_cores


def passes_of(product: Product, grid: CoreGrid) -> int:
    if grid.sweeps_m:
        return ceil_div(product.m, grid.single_m * grid.m_cores)
    return ceil_div(product.n, grid.single_n * grid.n_cores)


def alignment(size: int) -> int:
    power = GM_LINE_BYTES
    while size % power != 0:
        power //= 2
    return power


def line_percent(width: int, share: int, pitch: int) -> int:
    """The lines that bursts of `width` touch, against aligned ones. All three are bytes of a row."""
    lines = ceil_div(width, GM_LINE_BYTES)
    step = min(alignment(width if width < share else 0), alignment(share if share < pitch else 0))
    if width >= pitch or min(step, alignment(pitch)) >= min(width, GM_LINE_BYTES):
        return 100
    if alignment(pitch) == GM_LINE_BYTES:
        return 100 + 100 // lines
    return max(100, 100 * (width + GM_LINE_BYTES - min(step, alignment(pitch))) // (lines * GM_LINE_BYTES))


def load_cycles(product: Product, rates: CubeRates, rows: int, width: int, share: int, pitch: int) -> int:
    """For so many `rows` of a factor in GM: of each its `share`, in bursts of `width` elements."""
    size = product.element_bytes
    bursts = rows * ceil_div(share, width)
    moving = (rows * share * size + bursts * rates.burst_bytes) // rates.load
    moving = moving * line_percent(min(width, share) * size, share * size, pitch * size) // 100
    return max(moving, bursts * rates.copy_cycles if pitch > MAX_PITCH else 0)


def factor_cycles(product: Product, rates: CubeRates, factor: FactorShare) -> int:
    if factor.is_turned:
        return load_cycles(product, rates, factor.depth, factor.base, factor.lines, factor.extent)
    return load_cycles(product, rates, factor.lines, factor.load_k, factor.depth, product.k)


def first_load_bytes(product: Product, factor: FactorShare) -> int:
    """What it fetches from HBM, which is whole lines."""
    depth = min(factor.load_k, factor.depth)
    lines = min(factor.base, factor.lines)
    width = round_up((lines if factor.is_turned else depth) * product.element_bytes, GM_LINE_BYTES)
    pitch = (factor.extent if factor.is_turned else product.k) * product.element_bytes
    return (depth if factor.is_turned else lines) * min(width, pitch)


def cycles_of(
    product: Product, memories: CubeMemories, rates: CubeRates, grid: CoreGrid, blocking: Blocking
) -> int:
    m = min(grid.single_m, product.m)
    n = min(grid.single_n, product.n)
    k = min(grid.single_k, product.k)
    # Each group that starts among a core's rows cuts a block in two, and brings one more B.
    groups = min(product.groups, ceil_div(product.groups, grid.m_cores) + 1)
    m_blocks = min(m, ceil_div(m, blocking.base_m) + max(groups - 1, 0))
    n_blocks = ceil_div(n, blocking.base_n)
    passes = passes_of(product, grid)
    jobs = ceil_div(product.batch, grid.batch_cores) * passes
    blocks = jobs * m_blocks * n_blocks
    if blocking.load_k == 0 or (grid.k_cores > 1 and blocks > SLOTS):
        return NEVER
    cores = cores_of(grid)
    rounds = jobs * product.taps

    keeps_a: bool = blocking.kept_buffers > 0 and not grid.sweeps_m
    keeps_b: bool = blocking.kept_buffers > 0 and grid.sweeps_m
    loads = ceil_div(k, blocking.load_k)
    a_sweeps = 1 if keeps_a else n_blocks
    b_sweeps = 1 if keeps_b else m_blocks
    a: FactorShare = FactorShare(
        product.m, m, blocking.base_m, k, k if keeps_a else blocking.load_k, product.a_turned
    )
    b: FactorShare = FactorShare(
        product.n, n, blocking.base_n, k, k if keeps_b else blocking.load_k, product.b_turned
    )
    loading = rounds * (
        factor_cycles(product, rates, a) * a_sweeps + factor_cycles(product, rates, b) * b_sweeps
    )
    loaded = rounds * (m * a_sweeps + n * b_sweeps) * k * product.element_bytes

    # L2 must hold what the cores sweep and the blocks that they hold, or else every sweep goes to HBM.
    # A third of it is left for the results, and for the blocks that the cores are done with.
    a_lines = (m if grid.sweeps_m else blocking.base_m) * grid.m_cores
    b_lines = (blocking.base_n if grid.sweeps_m else n) * grid.n_cores
    shared_bytes = grid.batch_cores * (a_lines + b_lines) * product.k * product.element_bytes
    is_cached: bool = 3 * shared_bytes <= 2 * memories.l2_bytes
    a_fetches = (1 if grid.sweeps_m else passes) if is_cached else a_sweeps * passes
    b_fetches = (passes if grid.sweeps_m else 1) if is_cached else b_sweeps * passes
    fetched = (product.a_elements * a_fetches + product.b_elements * b_fetches) * product.element_bytes
    missed = min(loaded, max(fetched // cores, groups * n * k * product.element_bytes))
    loading += missed // rates.miss - missed // rates.load

    result_bytes = SUM_BYTES if grid.k_cores > 1 else product.result_bytes
    stored = jobs * m * n * result_bytes
    storing = (stored + jobs * m * n_blocks * rates.burst_bytes) // rates.store
    if grid.k_cores == 1 and result_bytes < SUM_BYTES:
        storing = (
            storing
            * line_percent(blocking.base_n * result_bytes, n * result_bytes, product.n * result_bytes)
            // 100
        )
    evicted = max(0, stored * cores - memories.l2_bytes)
    reading = max(
        loading, (loaded + stored) * cores // (rates.l2 * memories.cores), (fetched + evicted) // rates.hbm
    )

    row_bytes = round_up(k * product.element_bytes, BLOCK_BYTES)
    steps = ceil_div(m, FRACTAL) * ceil_div(n, FRACTAL) * row_bytes // BLOCK_BYTES
    steps *= 2 if product.element_bytes == SUM_BYTES else 1
    feeding = row_bytes * (
        round_up(m, FRACTAL) * n_blocks // rates.l0a + round_up(n, FRACTAL) * m_blocks // rates.l0b
    )
    # L0 has two buffers too, which are filled and used in turn.
    waiting = m_blocks * n_blocks * ceil_div(k, blocking.base_k) * rates.feed_cycles
    computing = rounds * max(steps, feeding, (steps + feeding + waiting) // 2) + (
        storing if blocking.sum_buffers == 1 else 0
    )

    # The slowest stage sets the pace, and the others show for one load or one block. Two buffers take turns.
    refills = blocks * product.taps * loads
    turns = (loading + computing + refills * rates.latency_cycles) // 2
    pace = max(reading - reading // refills, computing - computing // refills, turns - turns // refills)
    first = max(
        reading // refills, (first_load_bytes(product, a) + first_load_bytes(product, b)) // rates.miss
    )
    ends = first + computing // refills + storing // blocks
    joining = rates.join_cycles + 2 * stored // rates.load if grid.k_cores > 1 else 0
    started = 3 * cores if product.is_mixed or grid.k_cores > 1 else cores
    return max(pace, storing - storing // blocks) + ends + joining + started * rates.core_cycles
