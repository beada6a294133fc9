"""The search of cube_search.py in whole numbers, small enough to run at every call of an operator.

Like vector_rule.py, it is translated into the C++ of a tiling function.
"""

from dataclasses import dataclass

from tilewright.chips.ascend import BLOCK_BYTES, FRACTAL
from tilewright.core.units import ceil_div, round_up
from tilewright.plan.matmul.cube_cycles import (
    GM_LINE_BYTES,
    NEVER,
    SUM_BYTES,
    Blocking,
    CoreGrid,
    CubeMemories,
    CubeRates,
    Product,
    cycles_of,
    passes_of,
)

MAX_BASE = 512
MAX_PARTS = 32


@dataclass(frozen=True)
class CubeChoice:
    grid: CoreGrid
    blocking: Blocking
    cycles: int


def granule(product: Product, is_along_rows: bool) -> int:
    """Blocks are whole fractals, which are 32 B wide along a stored row."""
    return max(FRACTAL, BLOCK_BYTES // product.element_bytes) if is_along_rows else FRACTAL


def power_of_two_within(limit: int) -> int:
    power = 1
    while 2 * power <= limit:
        power *= 2
    return power


def share_of(product: Product, extent: int, shares: int, is_along_rows: bool, on_lines: bool) -> int:
    """`on_lines`, the shares of a row do not straddle the lines of GM."""
    share = round_up(ceil_div(extent, shares), granule(product, is_along_rows))
    if not (on_lines and is_along_rows) or shares == 1:
        return share
    return round_up(share, min(GM_LINE_BYTES // product.element_bytes, power_of_two_within(2 * share - 1)))


def share_out(product: Product, most: CoreGrid, slabs: int, sweeps_m: bool, on_lines: bool) -> CoreGrid:
    """Among no more cores than `most` has along each axis. The inner axis is covered in `slabs` passes."""
    m = share_of(product, product.m, most.m_cores * (slabs if sweeps_m else 1), product.a_turned, on_lines)
    n = share_of(product, product.n, most.n_cores * (1 if sweeps_m else slabs), product.b_turned, on_lines)
    k = share_of(product, product.k, most.k_cores, True, not (product.a_turned and product.b_turned))
    m_cores = min(most.m_cores, ceil_div(product.m, m))
    n_cores = min(most.n_cores, ceil_div(product.n, n))
    return CoreGrid(most.batch_cores, m_cores, n_cores, ceil_div(product.k, k), m, n, k, sweeps_m)


def block_up(
    product: Product, memories: CubeMemories, grid: CoreGrid, m: int, n: int, load_bytes: int, keeps: bool
) -> Blocking:
    """Its `load_k` is 0 if it does not fit. Powers of two keep every load on the boundaries of GM lines."""
    base_m = min(round_up(m, granule(product, product.a_turned)), grid.single_m)
    base_n = min(round_up(n, granule(product, product.b_turned)), grid.single_n)
    line_bytes = min(memories.l0_bytes // max(base_m, base_n), memories.l1_bytes // (base_m + base_n))
    deepest = line_bytes // (2 * product.element_bytes)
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
    # One copy into L1 takes one line of a row, or four.
    for variant in range(0, 4 if may_keep else 2):
        load_bytes = GM_LINE_BYTES if variant % 2 == 0 else 4 * GM_LINE_BYTES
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
            even: CoreGrid = share_out(product, cores, slabs if cut == 1 else 1, order == 1, False)
            aligned: CoreGrid = share_out(product, cores, slabs if cut == 1 else 1, order == 1, True)
            best = best_base(product, memories, rates, aligned, base, best)
            if even.single_m != aligned.single_m or even.single_n != aligned.single_n:
                best = best_base(product, memories, rates, even, base, best)
    return best


def choose_cube_tiling(
    product: Product, memories: CubeMemories, rates: CubeRates, base_m: int, base_n: int
) -> CubeChoice:
    """The base block is searched too, unless both its sizes are given. It takes NEVER if nothing fits."""
    base: Blocking = Blocking(base_m, base_n, 0, 0, 0, 0)
    best: CubeChoice = CubeChoice(CoreGrid(1, 1, 1, 1, 0, 0, 0, False), base, NEVER)
    # The fullest grids go first, so that they rule out most of the others.
    for idle in range(0, memories.cores):
        cores = memories.cores - idle
        for batch in range(1, min(product.batch, cores) + 1):
            for m in range(1, cores // batch + 1):
                for n in range(1, cores // (batch * m) + 1):
                    k = cores // (batch * m * n)
                    if batch * m * n * k == cores and k <= (1 if product.groups > 0 else MAX_PARTS):
                        grid: CoreGrid = share_out(
                            product, CoreGrid(batch, m, n, k, 0, 0, 0, False), 1, False, False
                        )
                        if grid.m_cores * grid.n_cores * grid.k_cores == m * n * k:
                            best = best_order(product, memories, rates, grid, base, best)
    return best
