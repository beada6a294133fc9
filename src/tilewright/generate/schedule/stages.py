"""A stage with its passes, and what it tells the planner."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tilewright.chips import AscendChip
from tilewright.chips.ascend import BLOCK_BYTES, REPEAT_BYTES
from tilewright.generate.graph.sizes import Shape, Size, product
from tilewright.generate.schedule.addresses import Addresses
from tilewright.generate.schedule.buffers import LASTING_SIDE, SHARERS, Fixed, Queue, Scratch, Slot, dtype_in
from tilewright.generate.schedule.layout import Layout, Level
from tilewright.generate.schedule.placement import PlacedPass
from tilewright.plan.rows_rule import RowFootprint, widest_tile
from tilewright.plan.vector import Elementwise
from tilewright.plan.vector_rule import BANK_GAP_BYTES, Footprint, largest_tile

BANK_TURN_BYTES = 2 * BANK_GAP_BYTES
_FLOAT_BYTES = 4
_FLOATS_PER_ROW = {
    Level.ROW: 1,
    Level.BLOCKS: BLOCK_BYTES // _FLOAT_BYTES,
    Level.STRIPS: REPEAT_BYTES // _FLOAT_BYTES,
}


@dataclass(frozen=True)
class ScheduledStage:
    """`whole` does the work of all `passes` at once, where one tile holds all that is reduced.

    `suffix` sets its members of the tiling data apart from those of other stages.
    """

    layout: Layout
    addresses: Addresses
    fixed: Fixed
    passes: Sequence[PlacedPass]
    whole: PlacedPass | None
    reserved_bytes: int = 0
    suffix: str = ""

    @property
    def all_passes(self) -> list[PlacedPass]:
        return [*([self.whole] if self.whole else []), *self.passes]

    @property
    def space(self) -> Shape:
        """The looped axes that are kept, the rows, the columns, and the looped axes that are reduced."""
        layout = self.layout
        outer, inner = (product(layout.looped(axes).values()) for axes in (layout.kept, layout.reduced))
        return outer, layout.length(layout.row), layout.length(layout.column), inner

    @property
    def parts(self) -> Size | None:
        """Into which the tiling function splits a reduction."""
        return SHARERS if self.fixed.joins else self.layout.stage.parts

    @property
    def reduces(self) -> str:
        return {Level.ROW: "COLUMNS", Level.COLUMN: "ROWS", Level.TILE: "NEITHER"}[self.layout.result_level]

    @property
    def transposes(self) -> bool:
        return any(slot.route.way == "transposed" for slot in self.fixed.loads.values())

    @property
    def row_multiple(self) -> int:
        """Values of rows take whole blocks: of floats, or of any type if some are picked or stretched."""
        is_picked = any(slot.route.way != "direct" for slot in self.fixed.slots)
        return self.addresses.align if is_picked else BLOCK_BYTES // _FLOAT_BYTES

    def queues_of(self, slots: Sequence[Slot]) -> list[Queue]:
        return sorted(
            (each for each in self.fixed.queues if set(each.slots) & set(slots)), key=lambda each: each.side
        )

    @cached_property
    def scratch(self) -> list[Scratch]:
        copies = [
            Scratch(f"{slot.work_name}Copy", slot.room, slot.side, slot.access.tensor)
            for slot in self.fixed.slots
            if slot.work_name
        ]
        passing = sorted(
            {buffer for each in self.all_passes for buffer in each.scratch}, key=lambda each: each.name
        )
        return [
            *copies,
            *passing,
            *(Scratch(name, room, LASTING_SIDE) for name, room in self.fixed.lasting.values()),
        ]

    def scratch_in(self, combination: int) -> list[Scratch]:
        return [
            each
            for each in self.scratch
            if not (each.copied and self.fixed.is_number(each.copied)[combination])
        ]

    def work(self, combination: int) -> Elementwise:
        """A flat stage as `plan vector` sees it, but for its length."""
        inputs, outputs = (
            tuple(dtype_in(access.tensor, combination) for access in slots)
            for slots in (self.fixed.loads, self.fixed.stores)
        )
        scratch = (self.fixed.numbers[combination],) * len(self.scratch_in(combination))
        return Elementwise(0, inputs, outputs, scratch, reserved_bytes=self.reserved_bytes)

    def footprint(self, combination: int) -> Footprint | RowFootprint:
        if self.layout.is_flat:
            return self.work(combination).footprint
        sizes = [
            (slot.room, dtype_in(slot.access.tensor, combination).size)
            for slot in self.fixed.slots
            for _ in range(1 if slot.resident else 2)
        ]
        sizes += [(each.room, _FLOAT_BYTES) for each in self.scratch_in(combination)]

        def of(level: Level) -> int:
            return sum(room.scale * size for room, size in sizes if room.level is level)

        row = sum(of(level) * count for level, count in _FLOATS_PER_ROW.items())
        # A buffer is whole turns of the banks, and all but the strips are for a padded number of rows.
        of_rows = sum(room.level in _FLOATS_PER_ROW for room, _ in sizes)
        spare_rows = (row - of(Level.STRIPS) * _FLOATS_PER_ROW[Level.STRIPS]) * (self.row_multiple - 1)
        return RowFootprint(
            per_element=of(Level.TILE) + of(Level.QUARTER) // 4,
            per_row=row,
            per_column=of(Level.COLUMN),
            fixed=self.reserved_bytes + BANK_GAP_BYTES + of_rows * BANK_TURN_BYTES + spare_rows,
            padding=(len(sizes) - of_rows) * BANK_TURN_BYTES,
            align=self.addresses.align,
        )

    def fits(self, combination: int, chip: AscendChip) -> bool:
        """Whether the planner finds room for its smallest tile."""
        footprint = self.footprint(combination)
        if isinstance(footprint, Footprint):
            return largest_tile(footprint, 1, chip.ub_bytes, chip.gm_line_bytes) > 0
        return widest_tile(footprint.align if self.transposes else 1, footprint, chip.ub_bytes) > 0
