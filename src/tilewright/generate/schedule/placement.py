"""Which buffer holds each value of a pass, and its calls as lines of C++ with their barriers."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tilewright.generate.schedule.addresses import cpp_type
from tilewright.generate.schedule.buffers import LASTING_SIDE, Room, Scratch, dtype_in
from tilewright.generate.schedule.instructions import Scalar, Tile, Value
from tilewright.generate.schedule.layout import Level
from tilewright.generate.schedule.lowering import Call, PassBuilder

BARRIER = "PipeBarrier<PIPE_V>();"
MAX_COMMENT_CHARACTERS = 40
_MASK = "uint8_t"


@dataclass(eq=False)
class Buffer:
    """It may hold other values from the call `free_from` on, until `claimed_at` writes its own."""

    name: str
    room: Room
    side: int
    cpp: str = "float"
    free_from: float = math.inf
    claimed_at: float = math.inf


@dataclass(frozen=True, eq=False)
class PlacedPass:
    """The calls of `head` run only for new columns, and those of `tail` only for the last tile."""

    builder: PassBuilder
    head: Sequence[Call]
    body: Sequence[Call]
    tail: Sequence[Call]
    buffers: dict[Tile, Buffer]
    scratch: Sequence[Scratch]

    @property
    def scalars(self) -> list[Scalar | float]:
        return [each for call in self.builder.calls for each in call.reads if not isinstance(each, Tile)]

    def lines(self, literal: Callable[[Scalar | float], str]) -> list[list[str]]:
        """Of the three parts. A call that depends on an earlier one follows a barrier."""
        parts: list[list[str]] = []
        read: set[Buffer] = set()
        written: set[Buffer] = set()
        for calls in (self.head, self.body, self.tail):
            parts.append([])
            for call in calls:
                targets = {self.buffers[each] for each in call.writes}
                sources = {self.buffers[each] for each in call.reads if isinstance(each, Tile)}
                if targets & (read | written) or sources & written:
                    parts[-1].append(BARRIER)
                    read, written = set(), set()
                read |= sources
                written |= targets
                arguments = [self._argument(each, call, literal) for each in (*call.writes, *call.reads)]
                comment = f"  // {call.comment}" if 0 < len(call.comment) <= MAX_COMMENT_CHARACTERS else ""
                parts[-1].append(f"{call.template.format(*arguments)};{comment}")
        return parts

    def _argument(self, value: Value, call: Call, literal: Callable[[Scalar | float], str]) -> str:
        types = self.builder.types
        if isinstance(value, Tile):
            buffer = self.buffers[value]
            return buffer.name if types[value] == buffer.cpp else f"As<{types[value]}>({buffer.name})"
        if isinstance(value, float) and types[call.writes[0]] == "int32_t":
            number = (int(value) + 2**31) % 2**32 - 2**31
            return "INT32_MIN" if number == -(2**31) else str(number)
        return literal(value)


def data_sources(call: Call, builder: PassBuilder) -> list[Tile]:
    """Without the mask of Select, which is bits."""
    tiles = dict.fromkeys(each for each in call.reads if isinstance(each, Tile))
    return [each for each in tiles if builder.types[each] != _MASK]


def place(builder: PassBuilder, tail: int) -> PlacedPass:
    """A buffer is reused once its value is dead. That holds for inputs, and for outputs not yet written."""
    rooms = builder.rooms

    def is_head(call: Call) -> bool:
        return builder.layout.keeps_columns and rooms[call.writes[0]].level is Level.COLUMN

    head = list(filter(is_head, builder.calls))
    body, last = (
        [each for each in part if not is_head(each)] for part in (builder.calls[:tail], builder.calls[tail:])
    )
    calls = [*head, *body, *last]
    dead_from = _lifetimes(builder, calls, len(head))
    partners = _partners(builder, calls)
    pool = list(_named_buffers(builder, calls, dead_from))
    buffers = {tile: next(each for each in pool if each.name == name) for tile, name in builder.names.items()}
    scratch: list[Buffer] = []
    for index, call in enumerate(calls):
        for tile in (each for each in call.writes if each not in buffers):
            room = rooms[tile]
            alike = [each for each in (*scratch, *pool) if each.room == room]
            free = [each for each in alike if each.free_from <= index and dead_from[tile] <= each.claimed_at]
            new = _new_buffers(room, scratch)
            rivals = [buffers[each].side for each in partners.get(tile, []) if each in buffers]
            rivals = [1 - LASTING_SIDE] if dead_from[tile] == math.inf else rivals
            sources = [buffers[each] for each in data_sources(call, builder) if rooms[each] == room]
            buffers[tile] = chosen = _best(free, new, rivals, sources)
            scratch += [chosen] * (chosen in new)
            chosen.free_from = dead_from[tile]
    return PlacedPass(
        builder, head, body, last, buffers, [Scratch(each.name, each.room, each.side) for each in scratch]
    )


def _lifetimes(builder: PassBuilder, calls: Sequence[Call], head: int) -> dict[Tile, float]:
    """The first call that may overwrite each value. What the head leaves must last for the next tiles."""
    dead_from: dict[Tile, float] = {}
    for index, call in enumerate(calls):
        dead_from |= dict.fromkeys(call.writes, index + 1)
        dead_from |= {each: index + 1 for each in call.reads if isinstance(each, Tile)}
        dead_from |= dict.fromkeys(data_sources(call, builder) if call.in_place else (), index)
    later = {each for call in calls[head:] for each in call.reads}
    return dead_from | {call.writes[0]: math.inf for call in calls[:head] if call.writes[0] in later}


def _partners(builder: PassBuilder, calls: Sequence[Call]) -> dict[Tile, list[Tile]]:
    """The values that each is read together with. Div is slow enough to hide a conflict."""
    partners: dict[Tile, list[Tile]] = {}
    for call in calls:
        pair = data_sources(call, builder)
        is_slow = call.step and call.step.instruction in ("Div", "Power")
        if (
            len(pair) == 2
            and not is_slow
            and {builder.rooms[each].level for each in pair} <= {Level.TILE, Level.COLUMN}
        ):
            partners.setdefault(pair[0], []).append(pair[1])
            partners.setdefault(pair[1], []).append(pair[0])
    return partners


def _named_buffers(
    builder: PassBuilder, calls: Sequence[Call], dead_from: dict[Tile, float]
) -> Iterator[Buffer]:
    """The slots are free while they hold nothing of their own, if they are as wide as the scratch."""
    fixed = builder.fixed
    yield from (Buffer(name, room, LASTING_SIDE) for name, room in fixed.lasting.values())
    for slot in (*builder.loads, *builder.stores):
        tensor = slot.access.tensor
        own = Buffer(
            slot.name, slot.room, slot.side, "float" if all(fixed.is_number(tensor)) else cpp_type(tensor)
        )
        working = Buffer(slot.work_name, slot.room, slot.side) if slot.work_name else own
        is_wide = all(dtype_in(tensor, index).size == each.size for index, each in enumerate(fixed.numbers))
        tiles = {tile for tile, name in builder.names.items() if name == working.name}
        writes = [index for index, call in enumerate(calls) if tiles.intersection(call.writes)]
        if slot.room.level is Level.TILE and (slot.work_name or is_wide):
            if slot in builder.loads:
                working.free_from = max((dead_from.get(tile, 0) for tile in tiles), default=math.inf)
            elif writes:
                working.free_from, working.claimed_at = 0, writes[0]
        yield from dict.fromkeys((own, working))


def _new_buffers(room: Room, scratch: Sequence[Buffer]) -> list[Buffer]:
    """One for each side, and first that of the side with fewer."""
    numbers = (side + 2 * sum((each.room, each.side) == (room, side) for each in scratch) for side in (0, 1))
    scale = f"x{room.scale}" * (room.scale > 1)
    return [
        Buffer(f"{room.level.name.lower()}{number}{scale}", room, number % 2) for number in sorted(numbers)
    ]


def _best(free: list[Buffer], new: list[Buffer], rivals: list[int], sources: list[Buffer]) -> Buffer:
    """Opposite the values that it is read with, and else on the side of its sources."""

    def drawbacks(buffer: Buffer) -> tuple[int, ...]:
        is_opposite = buffer not in new and any(each.side != buffer.side for each in sources)
        return rivals.count(buffer.side), buffer in new, buffer not in sources, is_opposite

    return min([*free, *new], key=drawbacks)
