"""The search of cube_search.py in whole numbers, small enough to run at every call of an operator.

Like vector_rule.py, it is translated into the C++ of a tiling function. Times are cycles.
"""

from dataclasses import dataclass

from tilewright.chips import AscendChip, costs
from tilewright.chips.ascend import BLOCK_BYTES, FRACTAL
from tilewright.core.units import ceil_div, round_up

SUM_BYTES = 4
MAX_BASE = 512
# One copy into L1 takes this much of a row, or 4 times as much.
MIN_LOAD_BYTES = 512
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


@dataclass(frozen=True)
class CubeMemories:
    cores: int
    l0_bytes: int  # of L0A, and of L0B
    l0c_bytes: int
    l1_bytes: int
    l2_bytes: int


@dataclass(frozen=True)
class CubeRates:
    """In bytes per cycle, but for the last five."""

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
class CubeChoice:
    grid: CoreGrid
    blocking: Blocking
    cycles: int


def rates_of(chip: AscendChip) -> CubeRates:
    timing, per_ns = chip.timing, chip.clock_mhz / 1000
    joining_ns = 2 * timing.cross_core_ns + 4 * timing.load_latency_ns + 2 * timing.store_latency_ns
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
        timing.nd2nz_latency_ns * per_ns + timing.l0_load_start_cycles + timing.mmad_latency_cycles,
        timing.launch_per_core_ns * per_ns,
        joining_ns * per_ns,
    )
    return CubeRates(*(max(1, round(each)) for each in rates))


def granule(product: Product, is_along_rows: bool) -> int:
    """Blocks are whole fractals, which are 32 B wide along a stored row."""
    return max(FRACTAL, BLOCK_BYTES // product.element_bytes) if is_along_rows else FRACTAL


def power_of_two_within(limit: int) -> int:
    power = 1
    while 2 * power <= limit:
        power *= 2
    return power


def share_out(product: Product, batch: int, m: int, n: int, k: int, slabs: int, sweeps_m: bool) -> CoreGrid:
    """Among at most so many cores along each axis. The inner axis is covered in `slabs` passes."""
    single_m = round_up(ceil_div(product.m, m * slabs if sweeps_m else m), granule(product, product.a_turned))
    single_n = round_up(ceil_div(product.n, n if sweeps_m else n * slabs), granule(product, product.b_turned))
    single_k = round_up(ceil_div(product.k, k), granule(product, True))
    m_cores = min(m, ceil_div(product.m, single_m))
    n_cores = min(n, ceil_div(product.n, single_n))
    return CoreGrid(
        batch, m_cores, n_cores, ceil_div(product.k, single_k), single_m, single_n, single_k, sweeps_m
    )


def cores_of(grid: CoreGrid) -> int:
    return grid.batch_cores * grid.m_cores * grid.n_cores * grid.k_cores


def passes_of(product: Product, grid: CoreGrid) -> int:
    if grid.sweeps_m:
        return ceil_div(product.m, grid.single_m * grid.m_cores)
    return ceil_div(product.n, grid.single_n * grid.n_cores)


def block_up(
    product: Product, memories: CubeMemories, grid: CoreGrid, m: int, n: int, load_bytes: int, keeps: bool
) -> Blocking:
    """Its `load_k` is 0 if it does not fit. Powers of two keep every load on the boundaries of GM lines."""
    base_m = min(round_up(m, granule(product, product.a_turned)), grid.single_m)
    base_n = min(round_up(n, granule(product, product.b_turned)), grid.single_n)
    deepest = memories.l0_bytes // (2 * product.element_bytes * max(base_m, base_n))
    base_k = grid.single_k if grid.single_k <= deepest else power_of_two_within(deepest)
    sum_buffers = min(2, memories.l0c_bytes // (base_m * base_n * SUM_BYTES))

    held = base_n if grid.sweeps_m else base_m
    is_only_one: bool = held == (grid.single_n if grid.sweeps_m else grid.single_m) and product.groups == 0
    never_changes: bool = is_only_one and product.batch == grid.batch_cores and passes_of(product, grid) == 1
    kept_buffers = (1 if never_changes else 2) if keeps else 0
    room = max(0, memories.l1_bytes // product.element_bytes - kept_buffers * held * grid.single_k)
    streamed = base_m + base_n - held if keeps else base_m + base_n
    most = min(room // (2 * streamed), round_up(load_bytes // product.element_bytes, base_k)) // base_k
    whole = ceil_div(grid.single_k, base_k)
    blocks = whole if whole <= most else power_of_two_within(most)
    fits: bool = most > 0 and sum_buffers > 0 and base_k >= granule(product, True)
    return Blocking(base_m, base_n, base_k, blocks * base_k if fits else 0, kept_buffers, sum_buffers)


def load_cycles(
    product: Product,
    rates: CubeRates,
    lines: int,
    blocks: int,
    depth: int,
    loads: int,
    is_turned: bool,
    width: int,
) -> int:
    """For `lines` of one factor in so many `blocks`, with `depth` of K in so many `loads`."""
    bursts = depth * blocks if is_turned else lines * loads
    moving = (lines * depth * product.element_bytes + bursts * rates.burst_bytes) // rates.load
    is_row_by_row: bool = (width if is_turned else product.k) > MAX_PITCH
    return max(moving, (bursts if is_row_by_row else blocks * loads) * rates.copy_cycles)


def cycles_of(
    product: Product, memories: CubeMemories, rates: CubeRates, grid: CoreGrid, blocking: Blocking
) -> int:
    m = min(grid.single_m, product.m)
    n = min(grid.single_n, product.n)
    k = min(grid.single_k, product.k)
    m_blocks = min(m, ceil_div(m, blocking.base_m) + product.groups // grid.m_cores)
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
    a_cycles = load_cycles(
        product, rates, m, m_blocks, k, 1 if keeps_a else loads, product.a_turned, product.m
    )
    b_cycles = load_cycles(
        product, rates, n, n_blocks, k, 1 if keeps_b else loads, product.b_turned, product.n
    )
    loaded = rounds * (m * a_sweeps + n * b_sweeps) * k * product.element_bytes

    # L2 must hold what the cores sweep and the blocks that they hold, or else every sweep goes to HBM.
    a_lines = (m if grid.sweeps_m else blocking.base_m) * grid.m_cores
    b_lines = (blocking.base_n if grid.sweeps_m else n) * grid.n_cores
    is_cached: bool = (
        grid.batch_cores * (a_lines + b_lines) * product.k * product.element_bytes <= memories.l2_bytes
    )
    a_fetches = (1 if grid.sweeps_m else passes) if is_cached else a_sweeps * passes
    b_fetches = (passes if grid.sweeps_m else 1) if is_cached else b_sweeps * passes
    fetched = (product.a_elements * a_fetches + product.b_elements * b_fetches) * product.element_bytes
    missed = min(loaded, fetched // cores)
    loading = (
        rounds * (a_cycles * a_sweeps + b_cycles * b_sweeps) + missed // rates.miss - missed // rates.load
    )

    result_bytes = SUM_BYTES if grid.k_cores > 1 else product.result_bytes
    stored = jobs * m * n * result_bytes
    storing = (stored + jobs * m * n_blocks * rates.burst_bytes) // rates.store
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
    computing = rounds * max(steps, feeding) + (storing if blocking.sum_buffers == 1 else 0)

    # The slowest stage sets the pace, and the others show for one load or one block. Two buffers take turns.
    refills = blocks * product.taps * loads
    turns = (loading + computing + refills * rates.latency_cycles) // 2
    pace = max(reading - reading // refills, computing - computing // refills, turns - turns // refills)
    ends = (reading + computing) // refills + storing // blocks
    joining = rates.join_cycles + 2 * stored // rates.load if grid.k_cores > 1 else 0
    return max(pace, storing - storing // blocks) + ends + joining + cores * rates.core_cycles


def next_base(size: int) -> int:
    """16, 32, 64, 96, 128, 192, 256, 384, 512."""
    return 2 * size if size < 64 else size + power_of_two_within(size) // 2


def best_on(
    product: Product,
    memories: CubeMemories,
    rates: CubeRates,
    grid: CoreGrid,
    m: int,
    n: int,
    rival: CubeChoice,
) -> CubeChoice:
    """With a base block of m x n, unless the rival is as fast."""
    best: CubeChoice = rival
    may_keep: bool = product.taps == 1 and (grid.single_m > m if grid.sweeps_m else grid.single_n > n)
    for variant in range(0, 4 if may_keep else 2):
        load_bytes = MIN_LOAD_BYTES if variant % 2 == 0 else 4 * MIN_LOAD_BYTES
        blocking: Blocking = block_up(product, memories, grid, m, n, load_bytes, variant >= 2)
        cycles = cycles_of(product, memories, rates, grid, blocking)
        if cycles < best.cycles:
            best = CubeChoice(grid, blocking, cycles)
    return best


def best_base(
    product: Product,
    memories: CubeMemories,
    rates: CubeRates,
    grid: CoreGrid,
    base: Blocking,
    rival: CubeChoice,
) -> CubeChoice:
    if base.base_m > 0 and base.base_n > 0:
        return best_on(product, memories, rates, grid, base.base_m, base.base_n, rival)
    # The cube's own work, or loading each share once, may rule the grid out.
    depth = min(grid.single_k, product.k) * product.taps * product.element_bytes
    least = max(
        grid.single_m * grid.single_n * depth // (FRACTAL * FRACTAL * BLOCK_BYTES),
        (min(grid.single_m, product.m) + min(grid.single_n, product.n)) * depth // rates.load,
    )
    if ceil_div(product.batch, grid.batch_cores) * passes_of(product, grid) * least >= rival.cycles:
        return rival
    best: CubeChoice = rival
    m = FRACTAL
    while m <= MAX_BASE and m < 2 * grid.single_m:
        n = FRACTAL
        while n <= MAX_BASE and n < 2 * grid.single_n:
            best = best_on(product, memories, rates, grid, m, n, best)
            n = next_base(n)
        m = next_base(m)
    return best


def best_order(
    product: Product,
    memories: CubeMemories,
    rates: CubeRates,
    cores: CoreGrid,
    base: Blocking,
    rival: CubeChoice,
) -> CubeChoice:
    """Either axis may be the inner one, whole or in slabs of half of L2. Groups need the rows outside."""
    best: CubeChoice = rival
    for order in range(0, 1 if product.groups > 0 else 2):
        swept = (
            cores.batch_cores * (product.m if order == 1 else product.n) * product.k * product.element_bytes
        )
        slabs = ceil_div(swept, memories.l2_bytes // 2)
        for cut in range(0, min(slabs, 2)):
            grid: CoreGrid = share_out(
                product,
                cores.batch_cores,
                cores.m_cores,
                cores.n_cores,
                cores.k_cores,
                slabs if cut == 1 else 1,
                order == 1,
            )
            best = best_base(product, memories, rates, grid, base, best)
    return best


def choose_cube_tiling(
    product: Product, memories: CubeMemories, rates: CubeRates, base_m: int, base_n: int
) -> CubeChoice:
    """The base block is searched too, unless both its sizes are given. It takes NEVER if nothing fits."""
    base: Blocking = Blocking(base_m, base_n, 0, 0, 0, 0)
    best: CubeChoice = CubeChoice(share_out(product, 1, 1, 1, 1, 1, False), base, NEVER)
    # The fullest grids go first, so that they rule out most of the others.
    for idle in range(0, memories.cores):
        cores = memories.cores - idle
        for batch in range(1, min(product.batch, cores) + 1):
            for m in range(1, cores // batch + 1):
                for n in range(1, cores // (batch * m) + 1):
                    k = cores // (batch * m * n)
                    if batch * m * n * k == cores and (k == 1 or product.groups == 0):
                        grid: CoreGrid = share_out(product, batch, m, n, k, 1, False)
                        if grid.m_cores * grid.n_cores * grid.k_cores == m * n * k:
                            best = best_order(product, memories, rates, grid, base, best)
    return best
