"""One pass over a tile as a straight run of calls, each on as few elements as its value has."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tilewright.core.dtypes import DType
from tilewright.generate.graph.sizes import ZERO, Size
from tilewright.generate.graph.syntax import RELATIONS
from tilewright.generate.schedule.addresses import Addresses, cpp_type, size_name
from tilewright.generate.schedule.buffers import SHARERS, Fixed, Room, Slot
from tilewright.generate.schedule.fusion import Access, Expression
from tilewright.generate.schedule.instructions import Builder, Condition, Scalar, Step, Tile, Value
from tilewright.generate.schedule.layout import Layout, Level

_OPS = {"+": "ADD", "*": "MUL", "max": "MAX", "min": "MIN"}
_SWEPT = ("Add", "Sub", "Mul", "Div", "Max", "Min")
_MODES = {"round": "RINT", "floor": "FLOOR", "ceil": "CEIL", "trunc": "TRUNC"}
_INT = "int32_t"
_READ_OWN_OPERANDS = ("reduce", "scan", "to_float", "to_int", "round_to")


@dataclass(frozen=True)
class Call:
    """`template` has a `{}` for each of `writes` and then of `reads`. Further writes are scratch.

    `step` is set for a single instruction of the formula. `slot` is set for a conversion to or from it.
    """

    template: str
    writes: tuple[Tile, ...]
    reads: tuple[Value, ...]
    in_place: bool = False
    step: Step | None = None
    slot: Slot | None = None
    comment: str = ""


@dataclass(kw_only=True)
class PassBuilder(Builder):
    """`is_whole` if a tile holds all that is reduced. Otherwise `totals` are complete from earlier passes."""

    layout: Layout
    addresses: Addresses
    fixed: Fixed
    is_whole: bool
    complete_depth: int = 0
    calls: list[Call] = field(default_factory=list)
    rooms: dict[Tile, Room] = field(default_factory=dict)
    types: dict[Tile, str] = field(default_factory=dict)
    names: dict[Tile, str] = field(default_factory=dict)
    loads: list[Slot] = field(default_factory=list)
    stores: list[Slot] = field(default_factory=list)
    selects: bool = False
    calls_library: bool = False
    _unplaced: dict[Tile, Value] = field(default_factory=dict)
    _values: dict[object, Any] = field(default_factory=dict)

    def value(self, expression: Expression) -> Value | Condition:
        """A chain of arithmetic may be thousands long, so it is followed without recursion."""
        waiting = [expression]
        while waiting:
            last = waiting[-1]
            operands = () if last.operation in _READ_OWN_OPERANDS else last.operands
            if last in self._values:
                waiting.pop()
            elif missing := [each for each in operands if each not in self._values]:
                waiting.append(missing[0])
            else:
                self._values[last] = value = self._new_value(last)
                if self.calls and self.calls[-1].writes[0] == value and last.text and not self.calls[-1].slot:
                    self.calls[-1] = replace(self.calls[-1], comment=last.text)
        found: Value | Condition = self._values[expression]
        return found

    def store(self, access: Access, expression: Expression) -> None:
        route, tensor, mode = self.layout.store_route(access), access.tensor, ""
        dtype = tensor.dtypes[0]
        if expression.operation == "round_to" and expression.dtype == tensor.dtype:
            expression = expression.operands[0]
        elif expression.operation == "to_int" and expression.dtype == dtype and dtype.bits < 32:
            expression, mode = _rounded(expression.operands[0])
        room, count = (
            Room(route.level, self.addresses.align if route.way == "single" else 1),
            self._size(route.level),
        )
        slot = self.fixed.store_slot(access, route, room)
        self.stores.append(slot)
        if expression.operation == "load" and self._is_plain_copy(
            source := self._slot(expression.detail), slot
        ):
            self._convert(self._own_tile(slot), self._own_tile(source), count, slot)
            return
        is_float = bool(mode) or expression.kind != "int"
        tile = self._at_level(
            self.number_of(self.value(expression)), route.level, "float" if is_float else _INT
        )
        if route.way == "single":
            count = f"{count} * ALIGN"
            tile = self._emit(
                f"Stretch({{}}, {{}}, {{}}, {count})", room, self.types[tile], [tile], scratch=[room]
            )
        if is_float and dtype.bits == 8:
            # Rounding to odd keeps which side of a half or a whole number the value lies on.
            tile = self._cast(tile, "half", count, "ODD")
            self.calls[-1] = replace(self.calls[-1], comment="so only the next cast decides")
            template = f"Cast({{}}, {{}}, RoundMode::CAST_{mode or 'RINT'}, {count})"
            self._emit(template, self._own_tile(slot), "", [tile])
            return
        if dtype.kind != "float" and (is_float or dtype.bits == 8):
            way = [_INT] if dtype.bits >= 32 else ["int16_t", "half"][: 1 + (dtype.bits == 8)]
            for cpp in way:
                tile = self._cast(tile, cpp, count, mode or "RINT")
        own = self._own_tile(slot)
        if tile in self.names or not (slot.work_name or self.types[tile] == self.types[own]):
            self._convert(own, tile, count, slot)
            return
        # The instruction that computes the result writes it where it is needed.
        self.names[tile] = slot.work_name or slot.name
        if slot.work_name:
            self._emit(f"ConvertIfNeeded({{}}, {{}}, {count})", own, "", [tile], slot=slot)

    def reduce(self, expression: Expression) -> Tile:
        """Takes this tile in."""
        level, cpp, op = self.layout.result_level, _cpp(expression), f"Op::{_OPS[expression.detail]}"
        part = self._at_level(self.number(expression.operands[0]), Level.TILE, cpp)
        if level is Level.ROW:
            strips = self._emit(
                f"FillNeutral<{op}>({{}}, tile.rows * STRIP_LANES)", Room(Level.STRIPS), cpp, []
            )
            part = self._emit(
                f"ReduceEachRow<{op}>({{}}, {{}}, {{}}, {{}}, tile)",
                Room(level),
                cpp,
                [part],
                scratch=[strips, Room(Level.QUARTER)],
            )
        elif level is Level.COLUMN:
            part = self._emit(f"ReduceEachColumn<{op}>({{}}, {{}}, tile)", Room(level), cpp, [part])
        if self.is_whole:
            return part
        total = self._total(expression)
        self._emit(f"Accumulate<{op}>({{}}, {{}}, {level.value}, at.isFirst)", total, "", [part])
        if self.fixed.joins:
            number = list(self.fixed.lasting).index(expression)
            place = f"totals_gm[{number} * CoreCount()]" if number else "totals_gm"
            template = f"JoinParts<{op}>({{}}, {{}}, {{}}, {place}, {size_name(str(SHARERS))}, at)"
            self._emit(template, total, cpp, [], scratch=[Room(Level.STRIPS)] * 2)
        return total

    def number(self, expression: Expression) -> Value:
        return self.number_of(self.value(expression))

    def tile_of(self, value: Value) -> Tile:
        """A scalar is spread only when the call that reads it is known."""
        if isinstance(value, Tile):
            return value
        tile = self._new_tile(Room(self.layout.scalar_level), "float")
        self._unplaced[tile] = value
        return tile

    def select(self, condition: Condition, chosen: Value, otherwise: Value) -> Value:
        """A mask cannot be spread, so the two sides are, before they are compared."""
        values = (*condition.sides, chosen, otherwise)
        if condition.sides and any(isinstance(each, Tile) for each in values):
            level = self._level_of(values)
            spread = [
                self._at_level(each, level) if isinstance(each, Tile) else each for each in condition.sides
            ]
            if not any(isinstance(each, Tile) for each in spread):
                spread[0] = self._at_level(spread[0], level)
            condition = Condition(condition.operation, tuple(spread))
        return super().select(condition, chosen, otherwise)

    def append(self, step: Step) -> Tile:
        level = self._level_of(step.operands)
        cpp = self.types[step.tiles[-1]]
        self.selects |= step.kind == "mask"
        self.calls_library |= step.kind == "library"
        levels = {self.rooms[each].level for each in step.tiles if each not in self._unplaced}
        if step.instruction in _SWEPT and len(levels) > 1:
            tiles = (
                step.tiles
                if step.instruction in ("Sub", "Div")
                else sorted(step.tiles, key=lambda each: self.rooms[each].level is Level.ROW)
            )
            op = f"Op::{step.instruction.upper()}"
            if (
                [self.rooms[each].level for each in tiles] == [Level.TILE, Level.ROW]
                and step.instruction != "Div"
                and cpp == "float"
            ):
                template = f"WithEachRow<{op}>({{}}, {{}}, {{}}, {{}}, tile)"
                return self._emit(
                    template, Room(level), cpp, tiles, scratch=[Room(Level.BLOCKS)], in_place=True
                )
            walks, reads = zip(*map(self._walk, step.tiles), strict=True)
            template = f"Sweep<{op}>({{}}, {', '.join(walks)}, tile)"
            return self._emit(template, Room(level), cpp, reads, in_place=True)
        operands = [self._at_level(each, level) if isinstance(each, Tile) else each for each in step.operands]
        count = f"WholeRepeats({self._size(level)})" if step.kind == "mask" else self._size(level)
        arguments = ["{}"] * (1 + len(operands)) + [step.mode] * bool(step.mode) + [count]
        return self._emit(
            f"{step.instruction}({', '.join(arguments)})",
            Room(level),
            "uint8_t" if step.kind == "mask" else cpp,
            operands,
            in_place=step.kind not in ("library", "mask"),
            step=step,
        )

    def _new_value(self, expression: Expression) -> Value | Condition:
        operation, operands, detail = expression.operation, expression.operands, expression.detail
        match operation:
            case "number":
                return float(detail)
            case "attribute":
                return next(each for each in self.scalars if each.text == detail)
            case "size" | "count":
                return self._count(expression)
            case "load":
                return self._load(detail, _cpp(expression))
            case "reduce":
                return (
                    self._total(expression)
                    if expression.depth <= self.complete_depth
                    else self.reduce(expression)
                )
            case "scan":
                return self._scan(expression)
            case "to_float" | "to_int" | "round_to":
                return self._converted(expression)
            case ">>":
                tile = self._placed(self.number(operands[0]), _INT)
                return self.append(Step("ShiftRight", (tile, self.number(operands[1]))))
            case "&":  # And takes only 16-bit integers.
                sides = list(map(self.number, operands))
                level, halves = self._level_of(sides), "{}.template ReinterpretCast<int16_t>(), "
                reads = [self._at_level(each, level, _INT) for each in sides]
                return self._emit(
                    f"And({halves * 3}2 * ({self._size(level)}))", Room(level), _INT, reads, in_place=True
                )
            case "and" | "or" | "not":
                return Condition(
                    operation, parts=tuple(self.condition_of(self.value(each)) for each in operands)
                )
            case "where":
                return self.select(
                    self.condition_of(self.value(operands[0])), *map(self.number, operands[1:])
                )
        values = tuple(map(self.number, operands))
        return Condition(operation, sides=values) if operation in RELATIONS else self.call(operation, *values)

    def _converted(self, expression: Expression) -> Value:
        (source,), dtype = expression.operands, expression.dtype
        if expression.operation == "to_int":
            return self.number(source) if source.kind == "int" else self._to_int(source, dtype)
        if source.operation == "size":
            return self._size_as_float(source.detail)
        if source.operation == "load" and source.kind == "int":
            return self._load(source.detail, "float")
        value = self.number(source)
        if dtype and dtype.bits < 32:
            tile = self._placed(value, "float")
            count = self._size(self.rooms[tile].level)
            return self._cast(self._cast(tile, dtype.cpp, count, "RINT"), "float", count)
        if isinstance(value, Tile) and self.types[value] == _INT:
            return self._cast(value, "float", self._size(self.rooms[value].level))
        return value

    def _to_int(self, source: Expression, dtype: DType | None) -> Value:
        source, mode = _rounded(source)
        tile = self._placed(self.number(source), "float")
        value: Value = self._cast(tile, _INT, self._size(self.rooms[tile].level), mode)
        if dtype and dtype.bits < 32:
            limits = np.iinfo(dtype.numpy)
            value = self.call("min", self.call("max", value, float(limits.min)), float(limits.max))
        return value

    def _size_as_float(self, size: Size) -> Scalar:
        name = self.addresses.text(size)
        expression = size.text(lambda symbol: f"tiling.get_{size_name(symbol)}()", "/")
        if all(each.expression != expression for each in self.scalars):
            self.scalars.append(Scalar(f"{name}_as_float" if name.isidentifier() else "", expression))
        return next(each for each in self.scalars if each.expression == expression)

    def _cast(self, tile: Tile, cpp: str, count: str, mode: str = "NONE") -> Tile:
        """Only a float has a fraction to round."""
        mode = mode if self.types[tile] in ("float", "half") else "NONE"
        is_same_size = {cpp, self.types[tile]} in ({"float", _INT}, {"half", "int16_t"})
        template = f"Cast({{}}, {{}}, RoundMode::CAST_{mode}, {count})"
        return self._emit(template, self.rooms[tile], cpp, [tile], in_place=is_same_size)

    def _size(self, level: Level) -> str:
        return self.addresses.count(level)

    def _slot(self, access: Access) -> Slot:
        route = self.layout.load_route(access.address)
        scales = {"spanned": max(abs(route.step.constant or 0), 1), "single": self.addresses.align}
        is_resident = route.level is Level.COLUMN and self.layout.keeps_columns
        slot = self.fixed.load_slot(access, route, Room(route.level, scales.get(route.way, 1)), is_resident)
        self.loads += [slot] * (slot not in self.loads)
        return slot

    def _own_tile(self, slot: Slot) -> Tile:
        tensor = slot.access.tensor
        return self._named(
            slot.name, slot.room, "float" if all(self.fixed.is_number(tensor)) else cpp_type(tensor)
        )

    def _is_plain_copy(self, source: Slot, target: Slot) -> bool:
        """Of a 16-bit type, which then need not be widened."""
        dtypes = source.access.tensor.dtypes
        is_alike = (source.room, dtypes) == (target.room, target.access.tensor.dtypes)
        is_narrow = {each.size for each in dtypes} == {2} and not source.work_name
        return is_alike and is_narrow and source.route.way == "direct"

    def _convert(self, target: Room | Tile, tile: Tile, count: str, slot: Slot, cpp: str = "") -> Tile:
        return self._emit(f"Convert({{}}, {{}}, {count})", target, cpp, [tile], slot=slot)

    def _load(self, access: Access, cpp: str) -> Tile:
        if (access, cpp) not in self._values:
            slot = self._slot(access)
            route = slot.route
            is_direct = route.way == "direct"
            count = self._size(route.level) if is_direct else f"{self.addresses.loaded_tile(route)}.Size()"
            tile = self._widened(slot, cpp, count)
            if not is_direct:
                offsets = [Room(Level.ROW if route.level is Level.ROW else Level.COLUMN)]
                scratch = offsets * (route.way != "transposed")
                tile = self._emit(
                    self.addresses.picking(route), Room(route.level), cpp, [tile], scratch=scratch
                )
            elif slot.resident and tile in self.names:  # Its slot is given back at once.
                tile = self._convert(slot.room, tile, count, slot, cpp)
            self._values[access, cpp] = tile
        found: Tile = self._values[access, cpp]
        return found

    def _widened(self, slot: Slot, cpp: str, count: str) -> Tile:
        tile, dtype = self._own_tile(slot), slot.access.tensor.dtypes[0]
        if slot.work_name:
            work = self._named(slot.work_name, slot.room, cpp)
            return self._emit(f"ConvertIfNeeded({{}}, {{}}, {count})", work, "", [tile], slot=slot)
        if dtype.kind == "float":
            return tile if self.types[tile] == "float" else self._convert(slot.room, tile, count, slot, cpp)
        for step in ({8: "half", 16: "float"}.get(dtype.bits, _INT), cpp):
            if step != self.types[tile]:
                tile = self._cast(tile, step, count, "RINT" if step == _INT else "NONE")
        return tile

    def _count(self, expression: Expression) -> Value:
        """The part down the rows, which holds the start too, plus the part along the columns."""
        layout, address = self.layout, expression.detail
        level, first = layout.level_of(address), self.addresses.at_start(address)
        parts = [(level, layout.row if level is Level.ROW else layout.column)]
        if level is Level.TILE:
            parts = [(Level.ROW, layout.row), (Level.COLUMN, layout.column)] if layout.row else parts
        tiles = []
        for each, axis in parts:
            step = self.addresses.text(address.coefficient(axis) if axis else ZERO)
            tiles.append(
                self._emit(f"Count({{}}, {first}, {step}, {self._size(each)})", Room(each), _INT, [])
            )
            first = "0"
        return self.call("+", *tiles) if tiles[1:] else tiles[0]

    def _scan(self, expression: Expression) -> Tile:
        level, cpp, op = self.layout.result_level, _cpp(expression), f"Op::{_OPS[expression.detail]}"
        tile = self._at_level(self.number(expression.operands[0]), Level.TILE, cpp)
        carry = self._lasting(expression, f"carry{len(self.fixed.lasting)}", Room(level), cpp)
        if level is Level.COLUMN:
            return self._emit(
                f"ScanEachColumn<{op}>({{}}, {{}}, {{}}, at)", Room(Level.TILE), cpp, [tile], scratch=[carry]
            )
        scratch: list[Room | Tile] = [carry, Room(Level.TILE), Room(Level.TILE), Room(Level.BLOCKS)]
        return self._emit(
            f"ScanEachRow<{op}>({'{}, ' * 6}at)", Room(Level.TILE), cpp, [tile], scratch=scratch
        )

    def _total(self, expression: Expression) -> Tile:
        name = f"total{len(self.fixed.lasting)}"
        return self._lasting(expression, name, Room(self.layout.result_level), _cpp(expression))

    def _lasting(self, key: object, name: str, room: Room, cpp: str) -> Tile:
        name, _ = self.fixed.lasting.setdefault(key, (name, room))
        return self._named(name, room, cpp)

    def _level_of(self, values: Iterable[Value]) -> Level:
        levels = {
            self.rooms[each].level for each in values if isinstance(each, Tile) and each not in self._unplaced
        }
        return Level.TILE if len(levels) > 1 else levels.pop() if levels else self.layout.scalar_level

    def _placed(self, value: Value, cpp: str) -> Tile:
        return self._at_level(value, self._level_of([value]), cpp)

    def _at_level(self, value: Value, level: Level, cpp: str = "float") -> Tile:
        value = self._unplaced.get(value, value) if isinstance(value, Tile) else value
        if not isinstance(value, Tile):
            template = f"Duplicate({{}}, {{}}, {self._size(level)})"
            return self._emit(template, Room(level), cpp, [value], step=Step("Duplicate", (value,)))
        if self.rooms[value].level is level:
            return value
        assert level is Level.TILE
        walk, read = self._walk(value)
        return self._emit(f"Spread({{}}, {walk}, tile)", Room(level), self.types[value], [read])

    def _walk(self, tile: Tile) -> tuple[str, Tile]:
        level = self.rooms[tile].level
        if level is not Level.ROW:
            return "Each({}, tile)" if level is Level.TILE else "PerColumn({})", tile
        if ("blocks", tile) not in self._values:
            blocks = self._emit("ToBlocks({}, {}, tile)", Room(Level.BLOCKS), self.types[tile], [tile])
            self._values["blocks", tile] = blocks
        return "PerRow({})", self._values["blocks", tile]

    def _new_tile(self, room: Room, cpp: str) -> Tile:
        tile = Tile(len(self.rooms))
        self.rooms[tile], self.types[tile] = room, cpp
        return tile

    def _named(self, name: str, room: Room, cpp: str) -> Tile:
        tile = next((tile for tile, each in self.names.items() if each == name), None) or self._new_tile(
            room, cpp
        )
        self.names[tile] = name
        return tile

    def _emit(
        self,
        template: str,
        target: Room | Tile,
        cpp: str,
        reads: Iterable[Value],
        *,
        scratch: Iterable[Room | Tile] = (),
        in_place: bool = False,
        step: Step | None = None,
        slot: Slot | None = None,
    ) -> Tile:
        writes = tuple(
            self._new_tile(each, cpp) if isinstance(each, Room) else each for each in (target, *scratch)
        )
        self.calls.append(Call(template, writes, tuple(reads), in_place, step, slot))
        return writes[0]


def _cpp(expression: Expression) -> str:
    return _INT if expression.kind == "int" else "float"


def _rounded(expression: Expression) -> tuple[Expression, str]:
    """A cast to an integer can do the rounding before it."""
    if expression.operation in _MODES:
        return expression.operands[0], _MODES[expression.operation]
    return expression, "TRUNC"
