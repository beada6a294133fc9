"""The integer rule that tiles rows and columns, for operators that broadcast, reduce or transpose.

Like vector_rule.py, it is translated into the C++ of a tiling function.
"""

from dataclasses import dataclass

from tilewright.core.units import ceil_div, round_down, round_up

# A vector instruction repeats at most this often: down the rows, or over the whole tile.
MAX_REPEATS = 255
REPEAT_LANES = 64
# Pieces of a long row are whole lines of GM.
LINE_COLUMNS = 256
# So many are whole turns of UB's banks in any type.
TURN_COLUMNS = 512
# Copies overlap the arithmetic only if a core has several tiles.
MIN_TILES_PER_CORE = 4
# With fewer elements than this, one more tile costs more to start than it saves.
MIN_TILE_ELEMENTS = 4096
# With fewer elements of a row for each core, waiting for the others costs more than sharing saves.
MIN_JOINED_ELEMENTS = 24576
# A transposed load has a burst for each column, as long as the tile is high.
TRANSPOSED_ROWS = 64


@dataclass(frozen=True)
class Loops:
    """A tile covers rows and columns. Of the other axes, `outer` are kept and `inner` are reduced."""

    outer: int
    rows: int
    columns: int
    inner: int
    reduces_rows: bool
    reduces_columns: bool
    splits: bool  # whether cores may share one reduction, for a later stage to join
    joins: bool  # or may share a long row, and wait for each other after each pass
    transposes: bool


@dataclass(frozen=True)
class RowFootprint:
    """What a tile takes of UB, in bytes."""

    per_element: int
    per_row: int
    per_column: int
    fixed: int
    padding: int  # at most, and none if rows are whole turns of the banks
    align: int  # a row takes a multiple of this many elements


@dataclass(frozen=True)
class RowTile:
    """It has no rows if the smallest does not fit."""

    rows: int
    columns: int
    parts: int  # into which the cores split a reduction
    units: int  # of work, so more cores would be idle
    is_whole: bool  # whether it holds all that is reduced


def widest_tile(rows: int, footprint: RowFootprint, ub_bytes: int) -> int:
    room = max(0, ub_bytes - footprint.fixed - footprint.padding - rows * footprint.per_row)
    fitting = room // max(1, rows * footprint.per_element + footprint.per_column)
    return round_down(min(fitting, MAX_REPEATS * REPEAT_LANES // rows), footprint.align)


def choose_row_tile(loops: Loops, footprint: RowFootprint, cores: int, ub_bytes: int) -> RowTile:
    """As many whole rows as fit, or else even pieces of a row."""
    outer = max(loops.outer, 1)
    rows = max(loops.rows, 1)
    columns = max(loops.columns, 1)
    row_step = footprint.align if loops.transposes else 1
    min_rows = round_up(min(rows, TRANSPOSED_ROWS), row_step) if loops.transposes else 1
    while min_rows > row_step and widest_tile(min_rows, footprint, ub_bytes) == 0:
        min_rows -= row_step
    widest = widest_tile(min_rows, footprint, ub_bytes)
    if widest == 0:
        return RowTile(0, 0, 1, 1, False)

    # Where there are too few rows, the cores share out the columns.
    kept_rows = 1 if loops.reduces_rows else rows
    wanted = max(outer * rows * columns // cores // MIN_TILES_PER_CORE, MIN_TILE_ELEMENTS)
    pieces = ceil_div(columns, widest)
    if loops.splits or not loops.reduces_columns:
        idle = 1 if loops.splits and rows > 1 else cores // (outer * kept_rows)
        pieces = max(pieces, min(idle, ceil_div(columns, LINE_COLUMNS)), ceil_div(columns, wanted))
        if idle > 1 and pieces > idle:
            pieces = round_up(pieces, idle)
    width = round_up(ceil_div(columns, pieces), footprint.align)
    if pieces > 1 and round_up(width, LINE_COLUMNS) <= widest:
        width = round_up(width, LINE_COLUMNS)

    padding = footprint.padding if width % TURN_COLUMNS > 0 else 0
    room = ub_bytes - footprint.fixed - padding - width * footprint.per_column
    fitting = room // max(1, width * footprint.per_element + footprint.per_row)
    max_rows = min(fitting, MAX_REPEATS, MAX_REPEATS * REPEAT_LANES // width)
    height = rows if loops.reduces_rows and not loops.splits else min(rows, max(wanted // width, min_rows))
    height = min(round_up(height, row_step), round_down(max_rows, row_step))

    across = ceil_div(columns, width)
    along = across if loops.reduces_columns else ceil_div(rows, height) if loops.reduces_rows else 1
    units = outer * kept_rows * (1 if loops.reduces_columns else across)
    parts = max(1, min(cores // units, loops.inner * along)) if loops.splits else 1
    if loops.joins:
        worthwhile = min(loops.inner * columns // MIN_JOINED_ELEMENTS, loops.inner * along)
        parts = max(1, min(cores // units, worthwhile, REPEAT_LANES))
    return RowTile(height, width, parts, parts * units, loops.inner * along == 1)
