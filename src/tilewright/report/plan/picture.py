"""The tile picture: three matrices laid out as a product, with one step's tiles marked."""

from dataclasses import dataclass
from math import sqrt

from tilewright.core.units import ceil_div, round_up
from tilewright.plan.mappings import AXES_OF, CubeSteps, DirectSteps, LevelSteps, Schedule
from tilewright.plan.matmul.cube_cost import block_starts
from tilewright.plan.result import LoweredSteps, Plan
from tilewright.plan.workloads import Attention, Conv, Matmul
from tilewright.report.style import term

MAX_SIDE, MIN_SIDE, GAP = 190, 36, 34
MAX_LINES = 70

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Axis:
    """In pixels: its length, a tile's, the lines between tiles and those between cores."""

    extent: int
    length: float
    tile: float
    lines: list[float]
    core_lines: list[float]


@dataclass(frozen=True)
class Panel:
    """`kept` is the width and height that stay on chip together; `skipped` holds x, y, width and height."""

    name: str
    x: float
    y: float
    down: Axis
    across: Axis
    kept: tuple[float, float]
    skipped: list[Box]


@dataclass(frozen=True)
class Picture:
    panels: list[Panel]
    width: float
    height: float


def tile_picture(plan: Plan) -> Picture:
    if isinstance(plan.steps, LoweredSteps):
        return tile_picture(plan.steps.matmul)
    names, extents, tile, schedule = _as_product(plan)
    singles = plan.steps.single if isinstance(plan.steps, CubeSteps) else extents
    axes = {axis: _axis(extents[axis], tile[axis], singles[axis], max(extents.values())) for axis in "mnk"}
    corner = axes["k"].length + GAP
    places = {"A": (0.0, corner), "B": (corner, 0.0), "C": (corner, corner)}
    panels = []
    for name, (operand, (down, across)) in zip(names, AXES_OF.items(), strict=True):
        width, height = (
            axes[axis].length * singles[axis] / extents[axis]
            if axis in schedule.kept_axes(operand)
            else axes[axis].tile
            for axis in (across, down)
        )
        skipped = _hidden_keys(plan, axes[down], axes[across]) if operand == "C" else []
        panels.append(Panel(name, *places[operand], axes[down], axes[across], (width, height), skipped))
    return Picture(panels, corner + axes["n"].length, corner + axes["m"].length)


def _as_product(plan: Plan) -> tuple[tuple[str, ...], dict[str, int], dict[str, int], Schedule]:
    """The operands' names, the extents, the tile, and what stays on chip."""
    work, steps = plan.workload, plan.steps
    if isinstance(work, Attention):
        queries, keys = plan.tile
        extents = {"m": work.seq, "n": work.kv_seq, "k": work.head_dim}
        schedule = Schedule("mnk", "B" if plan.details["kv_resident"] else "")
        return ("Q", "Kᵀ", term("scores")), extents, {"m": queries, "n": keys, "k": work.head_dim}, schedule
    if isinstance(work, Conv) and isinstance(steps, DirectSteps | LevelSteps):
        images, rows, cols, filters, channels = plan.tile
        count = steps.merged_groups if isinstance(steps, DirectSteps) else 1
        extents = {
            "m": work.pixels,
            "n": work.group_filters * count,
            "k": work.group_channels * count * work.taps,
        }
        tile = {"m": images * rows * cols, "n": filters, "k": channels * work.taps}
        return (term("windows"), term("weights"), term("output")), extents, tile, _schedule(plan)
    assert isinstance(work, Matmul)
    return ("A", "B", "C"), work.extents, dict(zip("mnk", plan.tile, strict=True)), _schedule(plan)


def _schedule(plan: Plan) -> Schedule:
    if isinstance(plan.steps, CubeSteps | DirectSteps):
        return plan.steps.schedule
    return plan.steps if isinstance(plan.steps, Schedule) else Schedule("mnk")


def _hidden_keys(plan: Plan, down: Axis, across: Axis) -> list[Box]:
    """The blocks of scores that a causal mask leaves out, a band of queries at a time."""
    work = plan.workload
    if not (isinstance(work, Attention) and work.causal):
        return []
    queries, keys = plan.tile
    band = queries * ceil_div(work.seq, queries * MAX_LINES)
    x_scale, y_scale = across.length / work.kv_seq, down.length / work.seq
    boxes = []
    for first in range(0, work.seq, band):
        seen = round_up(first + band + work.kv_seq - work.seq, keys)
        if seen < work.kv_seq:
            boxes.append((seen * x_scale, first * y_scale, (work.kv_seq - seen) * x_scale, band * y_scale))
    return boxes


def _axis(extent: int, tile: int, single: int, longest: int) -> Axis:
    """A square-root scale keeps a thin matrix visible beside a wide one."""
    length = max(MIN_SIDE, MAX_SIDE * sqrt(extent / longest))
    scale = length / extent
    shares = range(0, extent, single)
    starts = []
    if len(shares) * ceil_div(single, tile) <= MAX_LINES:
        starts = block_starts(extent, single, tile)
    core_lines = [first * scale for first in shares[1:MAX_LINES]]
    return Axis(
        extent, length, max(3, min(tile, extent) * scale), [start * scale for start in starts[1:]], core_lines
    )
