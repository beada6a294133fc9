"""Skipping the steps whose tile of a masked operand is empty."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tilewright.chips import Accelerator
from tilewright.chips.costs import Amount
from tilewright.core.units import round_up
from tilewright.plan.amounts import Cut, larger, padded
from tilewright.plan.dram import DramLayout, StoredMatrix
from tilewright.plan.mappings import AXES_OF, REUSE_AXIS, Schedule
from tilewright.plan.matmul.array_cost import ArrayMatmul
from tilewright.plan.nest import Cost
from tilewright.plan.sparsity import Flags, descriptor_bytes, live_tiles
from tilewright.plan.workloads import Mask


def descriptors(mask: Mask, tile: Mapping[str, int]) -> Flags:
    sizes = (tile[axis] for axis in AXES_OF[mask.operand])
    rows, cols = (range(0, extent, size) for extent, size in zip(mask.nonzero.shape, sizes, strict=True))
    return live_tiles(mask, rows, cols)


def live_share(mask: Mask, tile: Mapping[str, int]) -> float:
    """The share of all multiplications that lie in tiles which are not empty."""
    sizes = (tile[axis] for axis in AXES_OF[mask.operand])
    rows, cols = (_tile_sizes(extent, size) for extent, size in zip(mask.nonzero.shape, sizes, strict=True))
    return float(rows @ descriptors(mask, tile) @ cols / mask.nonzero.size)


def estimated_traffic(cost: Cost, mask: Mask, schedule: Schedule, share: Amount) -> dict[str, Amount]:
    """Close enough to rank by: what moves at every step shrinks with the share of live steps."""
    shrinking = {mask.operand, "partial", *filter(schedule.is_streamed, "AB")}
    return {name: size * share if name in shrinking else size for name, size in cost.traffic.items()}


def exact_traffic(
    problem: ArrayMatmul,
    mask: Mask,
    schedule: Schedule,
    cuts: Mapping[str, Cut],
    layouts: Mapping[str, DramLayout],
) -> dict[str, int]:
    live = descriptors(mask, {axis: each.tile for axis, each in cuts.items()})
    steps = live[:, None, :] if mask.operand == "A" else live.T[None, :, :]  # Indexed [m, n, k].
    traffic = {}
    for name, layout in layouts.items():
        operand = "C" if name == "partial" else name
        reuse = REUSE_AXIS[operand]
        uses = steps.sum(axis="mnk".index(reuse))
        if reuse == REUSE_AXIS[mask.operand]:
            uses = uses * cuts[reuse].trips
        if name == "partial":
            moves = 2 * np.maximum(uses - 1, 0)
        elif name == "C":
            moves = np.ones_like(uses)
        else:
            moves = uses if schedule.is_streamed(name) else uses > 0
        rows, cols = problem.work.stored_axes(operand)
        stored_moves = moves if "mnk".index(rows) < "mnk".index(cols) else moves.T
        moved = (_tile_bytes(problem.stored(name, cuts), layout) * stored_moves).sum()
        traffic[name] = problem.work.batch * int(moved)
    traffic["descriptors"] = round_up(descriptor_bytes(live.size), problem.chip.burst_bytes)
    return traffic


def skipping(cost: Cost, traffic: Mapping[str, Amount], share: Amount, chip: Accelerator) -> Cost:
    """`cost` with less traffic, and with less time if the chip can skip a tile."""
    moved_share = sum(traffic.values()) / sum(cost.traffic.values())
    if not chip.skips_empty_tiles:
        share, moved_share = 1, larger(1, moved_share)
    return replace(
        cost, traffic=traffic, array=cost.array * share, dram_cycles=cost.dram_cycles * moved_share
    )


def _tile_sizes(extent: int, size: int) -> Amount:
    return np.diff([*range(0, extent, size), extent])


def _tile_bytes(matrix: StoredMatrix, layout: DramLayout) -> Amount:
    """What moving each tile takes, indexed as the matrix is stored."""
    burst = matrix.burst_bytes
    rows = _tile_sizes(matrix.rows.extent, matrix.rows.tile)[:, None]
    widths = _tile_sizes(matrix.cols.extent, matrix.cols.tile)[None, :] * matrix.element_bytes

    def whole_bursts(lengths: Amount, axis: int) -> Amount:
        ends = np.cumsum(lengths, axis=axis)
        return padded(ends, burst) - (ends - lengths) // burst * burst

    if layout.arrangement == "tiled":
        return padded(rows * widths, burst)
    if layout.arrangement == "packed":
        return whole_bursts(rows * widths, axis=0)
    return rows * whole_bursts(widths, axis=1)
