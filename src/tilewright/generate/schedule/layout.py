"""Which two axes of a stage a tile covers, and how each tensor's elements get into and out of it."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import pairwise
from typing import Literal

from tilewright.generate.graph.sizes import ONE, ZERO, Size, product
from tilewright.generate.schedule.fusion import Access, Stage

# Up to this stride it is cheaper to load the elements in between than to leave them out.
MAX_SPANNED_STRIDE = 8
# A reduction of up to this many elements, such as a pooling window, is a loop over whole tiles.
MAX_WINDOW = 64


class Level(Enum):
    """What a value varies with. Each is named by the C++ for its number of elements."""

    TILE = "tile.Size()"
    ROW = "tile.rows"
    COLUMN = "tile.columns"
    BLOCKS = "a block for each row"
    STRIPS = "a repeat for each row"
    QUARTER = "a quarter of a tile"


@dataclass(frozen=True)
class Route:
    """How the elements of an access lie in GM. `step` is from one to the next, and `pitch` from row to row.

    direct      side by side, so one copy moves them
    spanned     a few apart, or backwards: all between them is loaded, and Gather picks them out
    transposed  side by side down the rows: the transposed tile is loaded, and turned in UB
    single      anywhere: each is copied to or from a block of its own
    """

    level: Level
    way: Literal["direct", "spanned", "transposed", "single"]
    step: Size
    pitch: Size
    along: str | None
    across: str | None


@dataclass(frozen=True)
class Layout:
    """`kept` and `reduced` are the axes once neighbours are merged. The others are `gone`."""

    stage: Stage
    kept: dict[str, Size]
    reduced: dict[str, Size]
    gone: frozenset[str]
    row: str | None
    column: str | None

    @cached_property
    def is_flat(self) -> bool:
        """Whether all its tensors are one run of elements, so that a tile needs no rows."""
        if self.column is None or self.row or self.reduced or self.stage.lookups or self.looped(self.kept):
            return False
        accesses = [*self.stage.loads, *(access for access, _ in self.stage.stores)]
        return all(each.address.coefficient(self.column) == ONE for each in accesses)

    @property
    def keeps_columns(self) -> bool:
        """Whether tiles follow each other down the rows, so that values of columns can stay in UB."""
        return self.row in self.kept

    @property
    def result_level(self) -> Level:
        """That of a reduction's result."""
        return (
            Level.ROW
            if self.column in self.reduced
            else Level.COLUMN
            if self.row in self.reduced
            else Level.TILE
        )

    @property
    def scalar_level(self) -> Level:
        """That of a value which is the same all over a tile."""
        if self.is_flat:
            return Level.TILE
        return Level.COLUMN if self.result_level is Level.COLUMN else Level.ROW

    def looped(self, axes: dict[str, Size]) -> dict[str, Size]:
        return {name: length for name, length in axes.items() if name not in (self.row, self.column)}

    def length(self, axis: str | None) -> Size:
        return (self.kept | self.reduced)[axis] if axis else ONE

    def simplified(self, address: Size) -> Size:
        return address.substitute(dict.fromkeys(self.gone, ZERO))

    def is_result(self, store: Access) -> bool:
        """Whether it is written once the reductions are complete, and not for each element that they take."""
        return bool(self.reduced) and not store.address.symbols & set(self.reduced)

    def level_of(self, address: Size) -> Level:
        axes = self.stage.axes_of(address)
        if self.column in axes:
            return Level.TILE if self.row is None or self.row in axes else Level.COLUMN
        return Level.ROW if self.row in axes else self.scalar_level

    def load_route(self, address: Size) -> Route:
        return self._route(address, self.level_of(address), is_load=True)

    def store_route(self, store: Access) -> Route:
        return self._route(
            store.address, self.result_level if self.is_result(store) else Level.TILE, is_load=False
        )

    def looked_up(self, address: Size) -> set[str]:
        """The axes that its lookups vary with."""
        lookups = address.symbols & set(self.stage.lookups)
        return set().union(*(self.stage.axes_of(self.stage.lookups[name][0].address) for name in lookups))

    def _route(self, address: Size, level: Level, *, is_load: bool) -> Route:
        along = self.row if level is Level.ROW else self.column
        across = self.row if level is Level.TILE else None
        step = address.coefficient(along) if along else ONE
        pitch = address.coefficient(across) if across else ZERO
        looked_up = self.looked_up(address)
        way: Literal["direct", "spanned", "transposed", "single"] = "single"
        if step == ONE and along not in looked_up:
            way = "direct"
        elif is_load and not looked_up & {along, across}:
            way = "spanned" if _is_near(step) else "transposed" if pitch == ONE else "single"
        return Route(level, way, step, pitch, along, across)


def lay_out(stage: Stage) -> Layout:
    stores = [access.address for access, _ in stage.stores]
    loads = [each.address for each in stage.loads]
    kept, reduced = (merge_axes(axes, stage.addresses) for axes in (stage.kept, stage.reduced))
    axes = kept | reduced
    whole = [each for each in stores if set(axes) <= each.symbols]
    main = max([*whole, *loads, *stores], key=lambda each: len(stage.axes_of(each) & set(axes)))
    window = product(reduced.values()).constant or MAX_WINDOW + 1
    near = [name for name in kept if main.coefficient(name) != ZERO and _is_near(main.coefficient(name))]
    is_window = (
        bool(reduced and near)
        and window <= MAX_WINDOW
        and not whole
        and not stage.each("scan")
        and not stage.parts
    )
    unit = [name for name in axes if main.coefficient(name) == ONE]
    column = next(reversed(near if is_window else unit or near or list(axes)), None)
    rows = [name for name in (kept if is_window or column in reduced else reduced or kept) if name != column]
    turned = [
        name
        for name in rows
        for each in loads
        if column and each.coefficient(name) == ONE and not _is_near(each.coefficient(column))
    ]
    gone = frozenset(stage.kept | stage.reduced) - set(axes)
    return Layout(stage, kept, reduced, gone, next(reversed(turned or rows), None), column)


def _is_near(step: Size) -> bool:
    return step.constant is not None and abs(step.constant) <= MAX_SPANNED_STRIDE


def merge_axes(axes: dict[str, Size], addresses: list[Size]) -> dict[str, Size]:
    """Two axes are one if every tensor runs on from the end of the inner one into the next of the outer."""
    merged = dict(axes)
    for outer, inner in pairwise(axes):
        if all(each.coefficient(outer) == each.coefficient(inner) * axes[inner] for each in addresses):
            merged[inner] *= merged.pop(outer)
    return merged
