"""The stages in their order, each product together with what becomes of its sums.

The cube writes them to their final place if Fixpipe can do all that follows. If the one stage that reads
them works element by element, the vector cores follow the cube block by block. Otherwise they pass through
the workspace.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from tilewright.core.dtypes import parse_dtype
from tilewright.generate.graph.nodes import Tensor
from tilewright.generate.graph.sizes import ONE, ZERO, Size, address_of, product, size, strides_of
from tilewright.generate.schedule.addresses import Addresses
from tilewright.generate.schedule.fusion import Access, Expression, Stage
from tilewright.generate.schedule.layout import Layout, Route, lay_out, merge_axes
from tilewright.generate.schedule.products import CubeProduct, lay_out_product


@dataclass(frozen=True)
class FollowerAddresses(Addresses):
    """The walk knows where the `sums` of a tile are. `among_sums` has the axes as long as they are there."""

    sums: Tensor
    among_sums: Layout

    def load(self, slot: str, access: Access, route: Route) -> list[str]:
        return (
            [f"walk.LoadSums({slot}, at);"]
            if access.tensor == self.sums
            else super().load(slot, access, route)
        )


@dataclass(frozen=True)
class Step:
    """With both a product and a stage, the stage follows the cube.

    It `synchronises` if it must first wait for all cores, because it reads what they may still be writing.
    """

    product: CubeProduct | None
    stage: Addresses | None
    synchronises: bool = False

    @property
    def handed_over(self) -> Tensor | None:
        """Sums that never exist as a whole."""
        product = self.product
        return (
            product.sums
            if product and not (product.result and product.result.tensor == product.sums)
            else None
        )

    @property
    def reads(self) -> set[Tensor]:
        return set().union(*(_reads(each.layout.stage) for each in (self.product, self.stage) if each))

    @property
    def writes(self) -> set[Tensor]:
        if self.stage:
            return {access.tensor for access, _ in self.stage.layout.stage.stores}
        return {self.product.result.tensor} if self.product and self.product.result else set()


def in_steps(stages: Sequence[Stage], align: int) -> list[Step]:
    steps: dict[int, Step] = {}
    for number, stage in reversed(list(enumerate(stages))):
        if not stage.is_product:
            steps[number] = Step(None, Addresses(lay_out(stage), align))
            continue
        alone = lay_out_product(stage, [stage.stores[0][0].address], stage.stores[0][0])
        readers = [later for later in steps if alone.sums in _reads(stages[later])]
        is_free = len(readers) == 1 and not steps[readers[0]].product
        if is_free and (joined := _joined(alone, stages[readers[0]], align)):
            steps[readers[0]] = joined
        else:
            steps[number] = Step(alone, None)
    return list(_synchronised([steps[number] for number in sorted(steps)]))


def _reads(stage: Stage) -> set[Tensor]:
    return {each.tensor for each in stage.loads} | {each.tensor for each, _ in stage.lookups.values()}


def _synchronised(steps: Sequence[Step]) -> Iterator[Step]:
    written: set[Tensor] = set()
    for step in steps:
        waits = bool(step.reads & written)
        yield replace(step, synchronises=waits)
        written = (set() if waits else written) | step.writes


def _joined(alone: CubeProduct, reader: Stage, align: int) -> Step | None:
    """None unless the reader takes each of the sums at most once, and has its rows along N."""
    addresses = {each.address for each in reader.loads if each.tensor == alone.sums}
    looks_up = any(each.tensor == alone.sums for each, _ in reader.lookups.values())
    if reader.reduced or looks_up or len(addresses) != 1:
        return None
    (address,) = addresses
    stage, along_n = _in_axes_of(alone, reader, address)
    along_n = merge_axes(along_n, reader.addresses)
    if not stage or not (pitches := _pitches(along_n, address, alone.extents[2])):
        return None
    cube = lay_out_product(stage, reader.addresses, None)
    kept = {name: length for name, length in cube.layout.kept.items() if name != cube.layout.column} | along_n
    layout = Layout(reader, kept, {}, frozenset(reader.kept) - set(kept), cube.layout.row, list(kept)[-1])
    routes = [layout.load_route(each.address) for each in reader.loads]
    routes += [layout.store_route(access) for access, _ in reader.stores]
    if any(route.way != "direct" for route in routes):
        return None

    (result, value), *others = reader.stores
    value = _without_rounding(value, result.tensor)
    if has_relu := value.operation == "relu":
        value = _without_rounding(value.operands[0], result.tensor)
    dtype = result.tensor.dtypes[0]
    is_converted = value.operation == "load" and (dtype.kind == "float" or dtype.name == "int32")
    if is_converted and not others and len(along_n) == 1:
        own = {str(layout.column): size(str(cube.layout.column))}
        result = replace(result, address=layout.simplified(result.address).substitute(own))
        return Step(replace(cube, result=result, has_relu=has_relu), None)
    return Step(cube, FollowerAddresses(layout, align, alone.sums, replace(layout, kept=kept | pitches)))


def _in_axes_of(cube: CubeProduct, reader: Stage, address: Size) -> tuple[Stage | None, dict[str, Size]]:
    """The product, with the reader's axes in place of its kept ones but N; and the reader's other axes."""
    stage, (*outer, (column, columns)) = cube.layout.stage, cube.layout.kept.items()
    own = cube.layout.simplified(stage.stores[0][0].address)
    kept: dict[str, Size] = {}
    free, values = dict(reader.kept), dict.fromkeys(cube.layout.gone & set(stage.kept), ZERO)
    for name, length in outer:
        part: dict[str, Size] = {}
        while (covered := product(part.values())) != length:
            axis = next(
                (each for each in free if address.coefficient(each) == own.coefficient(name) * covered), None
            )
            if axis is None:
                return None, {}
            part = {axis: free.pop(axis)} | part
        kept |= part
        values[name] = address_of(tuple(map(size, part)), strides_of(tuple(part.values())))
    if own.substitute(values | {column: ZERO}) != address.substitute(dict.fromkeys(free, ZERO)):
        return None, {}

    def moved(access: Access) -> Access:
        return replace(access, address=access.address.substitute(values))

    lookups = {name: (moved(places), length) for name, (places, length) in stage.lookups.items()}
    return replace(
        stage, kept=kept | {column: columns}, loads=list(map(moved, stage.loads)), lookups=lookups
    ), free


def _pitches(axes: Mapping[str, Size], address: Size, columns: Size) -> dict[str, Size] | None:
    """If these axes run through N like the lines of an image: how long each is there, with its gap."""
    steps = [address.coefficient(name) for name in axes]
    if (
        not axes
        or steps[-1] != ONE
        or address_of(tuple(each - 1 for each in axes.values()), tuple(steps)) + 1 != columns
    ):
        return None
    pitches = dict(axes)
    for name, (outer, step) in zip(list(axes)[1:], pairwise(steps), strict=True):
        pitches[name] = outer // step if step != ZERO else ZERO
        if pitches[name] * step != outer or not (pitches[name] - axes[name]).is_never_negative:
            return None
    return pitches


def _without_rounding(value: Expression, result: Tensor) -> Expression:
    """Less any rounding that storing it as `result` makes needless."""
    while value.operation == "round_to" and value.dtype in (result.dtype, parse_dtype("float32")):
        value = value.operands[0]
    return value
