"""Sizes, addresses and copies as C++, for the tile at the position `at`."""

from dataclasses import dataclass

from tilewright.generate.graph.nodes import Tensor
from tilewright.generate.graph.reductions import PARTS
from tilewright.generate.graph.sizes import LEADING, Size
from tilewright.generate.names import identifier
from tilewright.generate.schedule.fusion import PART, Access
from tilewright.generate.schedule.layout import Layout, Level, Route

_EXTENTS = {Level.TILE: "tile", Level.ROW: "tile.OnePerRow()", Level.COLUMN: "tile.OnePerColumn()"}


def size_name(symbol: str) -> str:
    """No name that is made from a user's tensor or attribute has an underscore, so these meet none."""
    return (
        "flat_length"
        if symbol == LEADING
        else symbol.replace(PARTS, "parts_")
        if PARTS in symbol
        else f"dim_{symbol}"
    )


def stem(tensor: Tensor) -> str:
    return tensor.name.replace("_spill", "spill_") if tensor.name.startswith("_") else identifier(tensor.name)


def cpp_type(tensor: Tensor) -> str:
    if tensor.dtype is None:
        return f"DTYPE_{(tensor.typed_like or tensor.name).upper()}"
    return "uint8_t" if tensor.dtype.kind == "bool" else tensor.dtype.cpp


@dataclass(frozen=True)
class Addresses:
    """A row of a tile takes a multiple of `align` elements in UB."""

    layout: Layout
    align: int

    def text(self, size: Size) -> str:
        return size.text(size_name, "/")

    def count(self, level: Level) -> str:
        return "count" if self.layout.is_flat else level.value

    def at_start(self, address: Size, moved: dict[str | None, str] | None = None) -> str:
        """That of the tile's first element, or of the one that is `moved` along some axes from it."""
        layout = self.layout

        def name(symbol: str) -> str:
            if symbol in layout.stage.lookups:
                places, length = layout.stage.lookups[symbol]
                value = f"{stem(places.tensor)}Gm.GetValue({self.at_start(places.address, moved)})"
                return f"Within({value}, {self.text(length)})"
            if symbol in (layout.row, layout.column):
                start = "start" if layout.is_flat else "at.row" if symbol == layout.row else "at.column"
                return f"({start} + {moved[symbol]})" if moved and symbol in moved else start
            return (
                "at.part"
                if symbol == PART
                else self.looped(symbol)
                if symbol[0] == "#"
                else size_name(symbol)
            )

        return layout.simplified(address).text(name, "/")

    def loaded_tile(self, route: Route) -> str:
        """What arrives in UB, before its elements are picked."""
        form = {"spanned": f"Spanned({route.step})", "transposed": "Transposed()", "single": "Singles()"}
        return f"{_EXTENTS[route.level]}.{form[route.way]}"

    def picking(self, route: Route) -> str:
        extent = _EXTENTS[route.level]
        step = f", {route.step}" * (route.way == "spanned")
        return f"Pick{route.way.title()}({'{}, ' * (2 if route.way == 'transposed' else 3)}{extent}{step})"

    def load(self, slot: str, access: Access, route: Route) -> list[str]:
        gm, extent = f"{stem(access.tensor)}Gm", _EXTENTS[route.level]
        looked_up = self.layout.looked_up(access.address)
        if not looked_up & {route.along, route.across}:
            if run := self._run(route):
                return [f"Load({slot}, {gm}, {self.at_start(access.address)}, {run});"]
            steps = [route.pitch] if route.way == "direct" else [route.pitch, route.step]
            name = "Load" if route.way == "direct" else f"Load{route.way.title()}"
            steps = [route.step] if route.way == "transposed" else steps
            place = ", ".join([gm, self.at_start(access.address), *map(self.text, steps)])
            return [f"{name}({slot}, {place}, {extent});"]
        rows = f"for (int64_t i = 0; i < {extent}.rows; ++i) {{"
        if route.way == "direct":
            address = self.at_start(access.address, {route.across: "i"})
            return [rows, f"    Load({slot}[i * tile.pitch], {gm}, {address}, tile.columns);", "}"]
        address = self.at_start(access.address, {route.across: "i", route.along: "j"})
        return [
            rows,
            f"    for (int64_t j = 0; j < {extent}.columns; ++j) {{",
            f"        Load({slot}[(i * {extent}.pitch + j) * ALIGN], {gm}, {address}, 1);",
            "    }",
            "}",
        ]

    def store(self, slot: str, access: Access, route: Route) -> str:
        if run := self._run(route):
            return f"Store({stem(access.tensor)}Gm, {self.at_start(access.address)}, {slot}, {run});"
        name, steps = (
            ("Store", [route.pitch]) if route.way == "direct" else ("StoreSingle", [route.pitch, route.step])
        )
        place = (
            f"{stem(access.tensor)}Gm, {self.at_start(access.address)}, {', '.join(map(self.text, steps))}"
        )
        return f"{name}({place}, {slot}, {_EXTENTS[route.level]});"

    def _run(self, route: Route) -> str:
        """The count, if the elements are a single run in GM."""
        if route.way != "direct" or route.across:
            return ""
        return (
            "tile.columns"
            if route.level is Level.TILE and not self.layout.is_flat
            else self.count(route.level)
        )

    def looped(self, axis: str) -> str:
        is_kept = axis in self.layout.kept
        axes = self.layout.looped(self.layout.kept if is_kept else self.layout.reduced)
        return f"at.{'outer' if is_kept else 'inner'}[{list(axes).index(axis)}]"
