"""What a stage keeps in UB.

UB has two sides. The buffers of the second start half a turn of the banks after those of the first, so one
repeat can read a source from each. They also lie in other banks, where reads do not meet the writes.
"""

from dataclasses import dataclass, field

from tilewright.core.dtypes import DType
from tilewright.generate.graph.nodes import Tensor
from tilewright.generate.graph.reductions import PARTS
from tilewright.generate.graph.sizes import size
from tilewright.generate.schedule.addresses import stem
from tilewright.generate.schedule.fusion import Access
from tilewright.generate.schedule.layout import Level, Route

# That of the buffers which outlive a tile. They are mostly read with values of the first.
LASTING_SIDE = 1
# How many cores share a row, in a stage that joins their totals.
SHARERS = size(f"{PARTS}0")


@dataclass(frozen=True)
class Room:
    """A value takes `scale` elements of UB for each one of its level."""

    level: Level
    scale: int = 1


@dataclass(frozen=True)
class Slot:
    """A tensor's part of a queue's buffer. A `resident` one is filled only when the columns change.

    `work_name` is set if only some of its dtypes must be converted. It then names the slot itself, or a copy.
    """

    name: str
    access: Access
    route: Route
    room: Room
    side: int
    resident: bool
    work_name: str


@dataclass(frozen=True)
class Queue:
    """A position has only 8 buffers, so the inputs of a side share one queue, and so do the outputs.

    Resident inputs have the role `column`, and one buffer, which is emptied before the next load.
    """

    role: str
    side: int
    slots: tuple[Slot, ...]

    @property
    def is_shared(self) -> bool:
        return len(self.slots) > 1

    @property
    def name(self) -> str:
        return f"{self.role}Queue{self.side}" if self.is_shared else f"{self.slots[0].name}Queue"

    @property
    def local(self) -> str:
        return f"{self.role}Buffer{self.side}" if self.is_shared else self.slots[0].name


@dataclass(frozen=True)
class Scratch:
    """One with `copied` takes room only where that tensor must be converted."""

    name: str
    room: Room
    side: int
    copied: Tensor | None = None


def dtype_in(tensor: Tensor, combination: int) -> DType:
    return tensor.dtype or tensor.dtypes[combination]


@dataclass
class Fixed:
    """What all passes of a stage share: its slots, and the buffers that outlive a tile.

    `numbers` has the type in which floats are computed, for each combination of the prototype.
    If it `joins`, cores may share a long row, and then join their totals after each pass.
    """

    numbers: tuple[DType, ...]
    joins: bool = False
    loads: dict[Access, Slot] = field(default_factory=dict)
    stores: dict[Access, Slot] = field(default_factory=dict)
    lasting: dict[object, tuple[str, Room]] = field(default_factory=dict)

    @property
    def slots(self) -> list[Slot]:
        return [*self.loads.values(), *self.stores.values()]

    @property
    def queues(self) -> list[Queue]:
        """In their order in UB, which leaves the two sides' inputs far apart."""
        order = [("column", 0), ("in", 0), ("out", 0), ("out", 1), ("in", 1)]
        slots = {
            "column": [each for each in self.loads.values() if each.resident],
            "in": [each for each in self.loads.values() if not each.resident],
            "out": list(self.stores.values()),
        }
        queues = (
            Queue(role, side, tuple(each for each in slots[role] if each.side == side))
            for role, side in order
        )
        return [queue for queue in queues if queue.slots]

    def is_number(self, tensor: Tensor) -> list[bool]:
        return [dtype_in(tensor, index) == number for index, number in enumerate(self.numbers)]

    def load_slot(self, access: Access, route: Route, room: Room, resident: bool) -> Slot:
        return self._slot(self.loads, "In", access, route, room, resident)

    def store_slot(self, access: Access, route: Route, room: Room) -> Slot:
        return self._slot(self.stores, "Out", access, route, room, resident=False)

    def _slot(
        self, slots: dict[Access, Slot], role: str, access: Access, route: Route, room: Room, resident: bool
    ) -> Slot:
        if access not in slots:
            tensor = access.tensor
            count = sum(each.tensor == tensor for each in slots)
            name = f"{stem(tensor)}{{}}{count + 1 if count else ''}"
            is_mixed = len(set(self.is_number(tensor))) > 1 and room == Room(Level.TILE)
            side = (
                sum(each.room.level is Level.TILE for each in slots.values()) % 2 * (room.level is Level.TILE)
            )
            work_name = name.format("Work") if is_mixed else ""
            slots[access] = Slot(name.format(role), access, route, room, side, resident, work_name)
        return slots[access]
