"""One pass over a tile as a straight run of calls, each on as few elements as its value has."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tilewright.core.dtypes import DType
from tilewright.generate.formula.lowering import Builder, Condition, Scalar, Step, Tile, Value
from tilewright.generate.graph.nodes import Tensor
from tilewright.generate.graph.sizes import ZERO
from tilewright.generate.graph.syntax import RELATIONS
from tilewright.generate.schedule.addresses import Addresses, cpp_type, size_name, stem
from tilewright.generate.schedule.fusion import Access, Expression
from tilewright.generate.schedule.layout import Layout, Level, Route

_OPS = {"+": "ADD", "*": "MUL", "max": "MAX", "min": "MIN"}
_SWEPT = ("Add", "Sub", "Mul", "Div", "Max", "Min")
_MODES = {"round": "RINT", "floor": "FLOOR", "ceil": "CEIL", "trunc": "TRUNC"}
_INT = "int32_t"


@dataclass(frozen=True)
class Room:
    """A value takes `scale` elements of UB for each one of its level."""

    level: Level
    scale: int = 1


@dataclass(frozen=True)
class Call:
    """`template` has a `{}` for each of `writes` and then of `reads`. Further writes are scratch."""

    template: str
    writes: tuple[Tile, ...]
    reads: tuple[Value, ...]
    in_place: bool = False
    comment: str = ""


@dataclass(frozen=True)
class Slot:
    """A part of a queue's buffer. Its `number` decides its half of the banks.

    A `resident` one is filled only when the columns change.
    """

    name: str
    access: Access
    route: Route
    room: Room
    number: int
    resident: bool = False


@dataclass
class Fixed:
    """What all passes of a stage share: its slots, and the buffers that outlive a tile."""

    loads: dict[Access, Slot] = field(default_factory=dict)
    stores: dict[Access, Slot] = field(default_factory=dict)
    lasting: dict[object, tuple[str, Room]] = field(default_factory=dict)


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
        if expression not in self._values:
            self._values[expression] = value = self._new_value(expression)
            if self.calls and self.calls[-1].writes[0] == value and expression.text:
                self.calls[-1] = replace(self.calls[-1], comment=expression.text)
        found: Value | Condition = self._values[expression]
        return found

    def store(self, access: Access, expression: Expression) -> None:
        route, tensor, mode = self.layout.store_route(access), access.tensor, ""
        dtype = tensor.dtypes[0]
        if expression.operation == "round_to" and expression.dtype == tensor.dtype:
            expression = expression.operands[0]
        elif expression.operation == "to_int" and expression.dtype == dtype and dtype.bits < 32:
            expression, mode = _rounded(expression.operands[0])
        is_float = bool(mode) or expression.kind != "int"
        tile = self._at_level(
            self.number_of(self.value(expression)), route.level, "float" if is_float else _INT
        )
        room, count = Room(route.level), route.level.value
        if route.way == "single":
            room, count = Room(route.level, self.addresses.align), f"{count} * ALIGN"
            tile = self._emit(
                f"Stretch({{}}, {{}}, {{}}, {count})", room, self.types[tile], [tile], scratch=[room]
            )
        slot = self._slot(self.fixed.stores, access, route, room, "Out")
        self.stores.append(slot)
        if is_float and dtype.bits == 8:
            # Rounding to odd keeps which side of a half or a whole number the value lies on.
            tile = self._cast(tile, "half", count, "ODD")
            template = f"Cast({{}}, {{}}, RoundMode::CAST_{mode or 'RINT'}, {count})"
            self._emit(template, self._named(slot.name, room, cpp_type(tensor)), "", [tile])
            return
        if dtype.kind != "float" and (is_float or dtype.bits == 8):
            way = [_INT] if dtype.bits >= 32 else ["int16_t", "half"][: 1 + (dtype.bits == 8)]
            for cpp in way:
                tile = self._cast(tile, cpp, count, mode or "RINT")
        self._emit(
            f"Convert({{}}, {{}}, {count})", self._named(slot.name, room, cpp_type(tensor)), "", [tile]
        )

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
        return self._emit(
            f"Accumulate<{op}>({{}}, {{}}, {level.value}, at.isFirst)", self._total(expression), "", [part]
        )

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
        count = f"WholeRepeats({level.value})" if step.kind == "mask" else level.value
        arguments = ["{}"] * (1 + len(operands)) + [step.mode] * bool(step.mode) + [count]
        return self._emit(
            f"{step.instruction}({', '.join(arguments)})",
            Room(level),
            "uint8_t" if step.kind == "mask" else cpp,
            operands,
            in_place=step.kind not in ("library", "mask"),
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
                return self.append(Step("ShiftRight", tile, (tile, self.number(operands[1]))))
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
            return self._on_host_once(source.detail.text(lambda name: f"tiling.get_{size_name(name)}()", "/"))
        if source.operation == "load" and source.kind == "int":
            return self._load(source.detail, "float")
        value = self.number(source)
        if dtype and dtype.bits < 32:
            tile = self._placed(value, "float")
            count = self.rooms[tile].level.value
            return self._cast(self._cast(tile, dtype.cpp, count, "RINT"), "float", count)
        if isinstance(value, Tile) and self.types[value] == _INT:
            return self._cast(value, "float", self.rooms[value].level.value)
        return value

    def _to_int(self, source: Expression, dtype: DType | None) -> Value:
        source, mode = _rounded(source)
        tile = self._placed(self.number(source), "float")
        value: Value = self._cast(tile, _INT, self.rooms[tile].level.value, mode)
        if dtype and dtype.bits < 32:
            limits = np.iinfo(dtype.numpy)
            value = self.call("min", self.call("max", value, float(limits.min)), float(limits.max))
        return value

    def _on_host_once(self, text: str) -> Scalar:
        found = next((each for each in self.scalars if each.expression == text), None)
        return found or self._on_host(text, ())

    def _cast(self, tile: Tile, cpp: str, count: str, mode: str = "NONE") -> Tile:
        """Only a float has a fraction to round."""
        mode = mode if self.types[tile] in ("float", "half") else "NONE"
        is_same_size = {cpp, self.types[tile]} in ({"float", _INT}, {"half", "int16_t"})
        template = f"Cast({{}}, {{}}, RoundMode::CAST_{mode}, {count})"
        return self._emit(template, self.rooms[tile], cpp, [tile], in_place=is_same_size)

    def _load(self, access: Access, cpp: str) -> Tile:
        if (access, cpp) in self._values:
            found: Tile = self._values[access, cpp]
            return found
        route = self.layout.load_route(access.address)
        scale = {"spanned": max(abs(route.step.constant or 0), 1), "single": self.addresses.align}.get(
            route.way, 1
        )
        slot = self._slot(self.fixed.loads, access, route, Room(route.level, scale), "In")
        self.loads += [slot] * (slot not in self.loads)
        tile = self._named(slot.name, slot.room, cpp_type(access.tensor))
        if slot.resident:
            kept = self._lasting(access, f"{slot.name}Float", slot.room, cpp)
            tile = self._emit("if (at.hasNewColumns) Convert({}, {}, tile.columns)", kept, "", [tile])
        else:
            count = (
                route.level.value if route.way == "direct" else f"{self.addresses.loaded_tile(route)}.Size()"
            )
            tile = self._widened(tile, access.tensor, cpp, count)
        if route.way != "direct":
            offsets = Room(Level.ROW if route.level is Level.ROW else Level.COLUMN)
            template = self.addresses.picking(route)
            tile = self._emit(template, Room(route.level), cpp, [tile], scratch=[offsets])
        self._values[access, cpp] = tile
        return tile

    def _widened(self, tile: Tile, tensor: Tensor, cpp: str, count: str) -> Tile:
        dtype = tensor.dtypes[0]
        if dtype.kind == "float":
            is_float = self.types[tile] == "float"
            return (
                tile
                if is_float
                else self._emit(f"Convert({{}}, {{}}, {count})", self.rooms[tile], cpp, [tile])
            )
        for step in ({8: "half", 16: "float"}.get(dtype.bits, _INT), cpp):
            if step != self.types[tile]:
                tile = self._cast(tile, step, count, "RINT" if step == _INT else "NONE")
        return tile

    def _slot(self, slots: dict[Access, Slot], access: Access, route: Route, room: Room, role: str) -> Slot:
        if access not in slots:
            count = sum(each.tensor == access.tensor for each in slots)
            name = f"{stem(access.tensor)}{role}{count + 1 if count else ''}"
            layout = self.layout
            resident = (
                role == "In"
                and (route.level, route.way, access.tensor.dtypes[0].kind)
                == (Level.COLUMN, "direct", "float")
                and layout.row in layout.kept
            )
            slots[access] = Slot(name, access, route, room, len(slots), resident)
        return slots[access]

    def _count(self, expression: Expression) -> Value:
        """The part along the columns, which holds the start too, plus the part down the rows."""
        layout, address = self.layout, expression.detail
        level, first = layout.level_of(address), self.addresses.at_start(address)
        parts = [(level, layout.row if level is Level.ROW else layout.column)]
        if level is Level.TILE:
            parts = [(Level.COLUMN, layout.column), (Level.ROW, layout.row)] if layout.row else parts
        tiles = []
        for each, axis in parts:
            step = self.addresses.text(address.coefficient(axis) if axis else ZERO)
            tiles.append(self._emit(f"Count({{}}, {first}, {step}, {each.value})", Room(each), _INT, []))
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
        return self._named(name if cpp == "float" else f"As<{cpp}>({name})", room, cpp)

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
            return self._emit(f"Duplicate({{}}, {{}}, {level.value})", Room(level), cpp, [value])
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
    ) -> Tile:
        writes = tuple(
            self._new_tile(each, cpp) if isinstance(each, Room) else each for each in (target, *scratch)
        )
        self.calls.append(Call(template, writes, tuple(reads), in_place))
        return writes[0]


def _cpp(expression: Expression) -> str:
    return _INT if expression.kind == "int" else "float"


def _rounded(expression: Expression) -> tuple[Expression, str]:
    """A cast to an integer can do the rounding before it."""
    if expression.operation in _MODES:
        return expression.operands[0], _MODES[expression.operation]
    return expression, "TRUNC"
