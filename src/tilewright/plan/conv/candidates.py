"""The tiles that a direct convolution tries."""

from bisect import bisect
from collections.abc import Sequence
from math import gcd, lcm

import numpy as np

from tilewright.chips.costs import Amount
from tilewright.core.messages import Message
from tilewright.plan.amounts import balanced, balanced_sizes, grid, joined, ladder, lines_through
from tilewright.plan.conv.patches import TILE_AXES, extents
from tilewright.plan.sparsity import require_whole_groups
from tilewright.plan.workloads import Conv

MAX_STEPS = 8  # Of one ladder; a longer one takes wider steps.
MAX_LINE_SIZES = 64


def given_tile(work: Conv, sizes: tuple[int, ...]) -> dict[str, int]:
    tile = {
        axis: min(size, extent) for (axis, extent), size in zip(extents(work).items(), sizes, strict=True)
    }
    depth = work.group_channels * work.taps
    require_whole_groups(
        Message("plan.quantity.tile_depth"), tile["channels"] * work.taps, depth, work.pattern
    )
    return tile


def smallest_tile(work: Conv, channel_multiple: int = 1) -> dict[str, int]:
    channels = min(_channel_step(work, channel_multiple), work.group_channels)
    return dict.fromkeys(TILE_AXES, 1) | {"channels": channels}


def candidate_tiles(work: Conv, *, filter_fold: int, channel_multiple: int = 1) -> dict[str, Amount]:
    """`filter_fold` filters fill the multipliers. Images are grouped only when they are whole."""
    height, width = work.rows.outputs, work.cols.outputs
    rows = {size for step in _ladder(height, 1) for size in (step, balanced(height, step))}
    cols = {1, *_ladder(width, 8), *(balanced(width, size) for size in (64, 256))}
    pixels = [(1, down, across) for down in sorted(rows) for across in sorted(cols)]
    pixels += [(images, height, width) for images in _ladder(work.images, 2) if images > 1]
    count = work.group_filters
    filters = {
        *ladder(min(count, filter_fold), 1, factor=4),
        *_ladder(count, filter_fold),
        min(count, 3 * filter_fold),
    }
    channels = _ladder(work.group_channels, _channel_step(work, channel_multiple))
    index, *others = grid(range(len(pixels)), sorted(filters), channels)
    return dict(
        zip(TILE_AXES, [*np.array(pixels, dtype=float).T[:, index.astype(int)], *others], strict=True)
    )


def neighbours(
    work: Conv, sizes: Sequence[int], *, filter_fold: int, channel_multiple: int = 1
) -> dict[str, Amount]:
    """Finer sizes than the ladders have: along one axis at a time, and one step along several at once."""
    multiples = ((1,), (1,), (1, 8), (1, filter_fold), (_channel_step(work, channel_multiple),))
    lines, box = [], []
    for extent, size, steps in zip(extents(work).values(), sizes, multiples, strict=True):
        others = sorted({other for step in steps for other in balanced_sizes(extent, step).tolist()} - {size})
        place = bisect(others, size)
        lines.append(others[max(0, place - MAX_LINE_SIZES // 2) : place + MAX_LINE_SIZES // 2])
        box.append([size, *others[max(0, place - 2) : place + 2]])
    return dict(zip(TILE_AXES, joined([lines_through(sizes, lines), grid(*box)]), strict=True))


def _channel_step(work: Conv, multiple: int) -> int:
    """A tile's weights hold whole N:M groups."""
    group = work.pattern.group if work.pattern else 1
    return lcm(multiple, group // gcd(group, work.taps))


def _ladder(extent: int, first: int) -> list[int]:
    sizes = ladder(extent, first)
    return sizes if len(sizes) <= MAX_STEPS else ladder(extent, first, factor=4)
