"""Finding the best tile and schedule of a matmul on an accelerator.

Traffic depends only on how often the two outer loops run. So for each schedule it is enough to try every
balanced size of the outermost tile with the largest middle one that fits: that frontier holds the least
traffic there is. A ladder of sizes that suit the array adds the tiles that are good for time, and the
winner is then improved along one axis at a time.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from math import gcd, lcm

import numpy as np

from tilewright.chips.accelerator import Dataflow
from tilewright.chips.costs import Amount
from tilewright.plan.amounts import (
    balanced,
    balanced_sizes,
    grid,
    joined,
    ladder,
    lines_through,
    padded,
    smaller,
    whole_pieces,
)
from tilewright.plan.mappings import AXES_OF, Schedule
from tilewright.plan.matmul.array_cost import ArrayMatmul, Tile
from tilewright.plan.matmul.array_mask import estimated_traffic, skipping
from tilewright.plan.nest import (
    ARRAY_AXES,
    accumulators_suffice,
    array_work,
    held_bytes,
    nest_cost,
    sram_fits,
    sram_parts,
)
from tilewright.plan.precision import scale_group
from tilewright.plan.ranking import Pool
from tilewright.plan.workloads import Mask, Objective

MIN_STREAM = 8  # Also the multiple that makes a size round, which wins a tie.
MAX_DESCRIPTORS = 2**16


class Search:
    def __init__(self, problem: ArrayMatmul, objective: Objective) -> None:
        self.problem, self.objective = problem, objective
        self.pool: Pool[Schedule] = Pool(objective)
        self.extents = problem.work.extents
        work = problem.work
        self.step = {
            "m": 1,
            "n": 1,
            "k": lcm(work.pattern.group if work.pattern else 1, scale_group(work.b_dtype) or 1),
        }
        if work.dtype.bits % 8:  # Each tile of A starts on a byte.
            self.step = {axis: lcm(step, 2) for axis, step in self.step.items()}
        self.smallest = {axis: min(self.step[axis], self.extents[axis]) for axis in "mnk"}

    def held(self, schedule: Schedule, tile: Tile) -> dict[str, Amount]:
        return held_bytes(self.problem.sides(self.problem.cuts(tile)), schedule)

    def explore(self, schedules: Sequence[Schedule]) -> None:
        possible = [
            each for each in schedules if sram_fits(self.problem.chip, self.held(each, self.smallest))
        ]
        if self.problem.work.mask:
            self._explore_masked(possible, self.problem.work.mask)
            return
        for dataflow, same in groupby(sorted(possible, key=_by_dataflow), lambda each: each.dataflow):
            self.consider(list(same), self._ladder(dataflow))
        for schedule in possible:
            if any(map(schedule.is_streamed, "ABC")) or not self.pool:
                self.consider([schedule], self._frontier(schedule))
        self.pool.improve(self._consider_neighbours)

    def consider(self, schedules: Sequence[Schedule], tile: Tile, share: Amount = None) -> None:
        """Add every tile under every schedule. `share` is the live share of a mask, by tile."""
        work, chip = self.problem.work, self.problem.chip
        tiled, relaid = self.problem.tiled(tile, spills=any(each.is_streamed("C") for each in schedules))
        dataflows = {schedule.dataflow for schedule in schedules}
        arrays = {dataflow: array_work(tiled.cuts, dataflow, chip, work) for dataflow in dataflows}
        allowed = accumulators_suffice(chip, tile["m"] * tile["n"])
        oddness = sum(
            (padded(tile[axis], MIN_STREAM) > tile[axis]) & (tile[axis] < extent)
            for axis, extent in self.extents.items()
        )
        for schedule in schedules:
            cost = nest_cost(tiled, schedule, arrays[schedule.dataflow], chip, work.dtype)
            if work.mask and share is not None:
                cost = skipping(cost, estimated_traffic(cost, work.mask, schedule, share), share, chip)
            score = cost.score(self.objective, relaid, oddness)
            self.pool.add(schedule, [tile[axis] for axis in "mnk"], score, allowed & cost.fits)

    def _fold(self, dataflow: Dataflow, axis: str) -> int:
        """The size that fills the array along `axis`."""
        chip, pattern = self.problem.chip, self.problem.work.pattern
        row_axis, col_axis, _ = ARRAY_AXES[dataflow]
        size = {row_axis: chip.rows, col_axis: chip.cols}.get(axis, MIN_STREAM)
        if pattern and axis == "k" and axis == row_axis and chip.sparsity:
            return pattern.group * (size // gcd(size, pattern.kept))
        return lcm(size, self.step[axis])

    def _burst(self, axis: str) -> int:
        """The size that fills a burst along `axis`."""
        burst, size = self.problem.chip.burst_bytes, self.problem.work.dtype.size
        return lcm(burst // gcd(burst, size), self.step[axis])

    def _multiples(self, dataflow: Dataflow, axis: str) -> list[int]:
        return sorted({self.step[axis], self._burst(axis), self._fold(dataflow, axis)})

    def _sizes(self, dataflow: Dataflow, axis: str) -> Amount:
        return _sizes(self.extents[axis], *self._multiples(dataflow, axis))

    def _ladder(self, dataflow: Dataflow) -> Tile:
        ladders = (ladder(self.extents[axis], self._fold(dataflow, axis)) for axis in "mnk")
        return dict(zip("mnk", grid(*ladders), strict=True))

    def _frontier(self, schedule: Schedule) -> Tile:
        outer, middle, inner = tuple(schedule.order)
        chip, dataflow = self.problem.chip, schedule.dataflow
        inner_sizes = {self.step[inner], self._burst(inner)}
        if chip.systolic or dataflow != "os" or chip.dma_setup_cycles:
            inner_sizes |= {lcm(chip.rows * times, self.step[inner]) for times in (1, 8)}
        inner_sizes = {min(size, self.extents[inner]) for size in inner_sizes}
        tile = dict(zip((outer, inner), grid(self._sizes(dataflow, outer), sorted(inner_sizes)), strict=True))

        # What is held grows in proportion to the middle size.
        step = self.step[middle]
        ones, twos = (
            sram_parts(chip, self.held(schedule, tile | {middle: size})) for size in (step, 2 * step)
        )
        more = (
            whole_pieces(size - one + 1e-3, np.maximum(two - one, 1e-15))
            for (_, one, size), (_, two, _) in zip(ones, twos, strict=True)
        )
        largest = step * (1 + smaller(*more)) + np.zeros_like(tile[outer])
        if chip.max_accumulators and middle != "k":
            largest = np.minimum(largest, chip.max_accumulators // tile["n" if middle == "m" else "m"])

        parts = []
        for multiple in self._multiples(dataflow, middle):
            extent = self.extents[middle]
            size = np.where(largest >= extent, extent, whole_pieces(largest, multiple) * multiple)
            fits = size > 0
            parts.append([tile[outer][fits], balanced(extent, size[fits], multiple), tile[inner][fits]])
        return dict(zip(schedule.order, joined(parts), strict=True))

    def _consider_neighbours(self, schedule: Schedule, sizes: tuple[int, ...]) -> None:
        lines = lines_through(sizes, [self._sizes(schedule.dataflow, axis) for axis in "mnk"])
        self.consider([schedule], dict(zip("mnk", lines, strict=True)))

    def _explore_masked(self, schedules: Sequence[Schedule], mask: Mask) -> None:
        """Which tiles are empty follows no formula, so powers of two are tried against the mask itself."""
        if not schedules:
            return
        first, second = AXES_OF[mask.operand]
        (free,) = set("mnk") - {first, second}
        shares = _live_shares(mask)
        free_sizes = _sizes(self.extents[free], self.problem.chip.rows, self.problem.chip.cols)
        index, free_size = grid(range(len(shares)), sorted({*ladder(self.extents[free], 1), *free_sizes}))
        rows, cols, share = np.array(shares)[index.astype(int)].T
        self.consider(schedules, {first: rows, second: cols, free: free_size}, share)


def _live_shares(mask: Mask) -> list[tuple[int, int, float]]:
    """Tile heights and widths, each with the share of such tiles that are not empty."""
    height, width = mask.nonzero.shape
    shares = []
    bands = mask.nonzero
    for rows in ladder(height, 1):
        blocks = bands
        for cols in ladder(width, 1):
            if blocks.size <= MAX_DESCRIPTORS:
                shares.append((rows, cols, float(blocks.mean())))
            blocks = _halved(blocks.T).T
        bands = _halved(bands)
    return shares


def _halved(flags: Amount) -> Amount:
    """Each pair of rows as one."""
    halved = flags[0::2].copy(order="K")
    halved[: len(flags) // 2] |= flags[1::2]
    return halved


@lru_cache(maxsize=256)
def _sizes(extent: int, *multiples: int) -> Amount:
    return np.unique(np.concatenate([balanced_sizes(extent, multiple) for multiple in multiples]))


def _by_dataflow(schedule: Schedule) -> int:
    return list(ARRAY_AXES).index(schedule.dataflow)
