"""How the cube can read a factor: its type, and where its elements lie once views are folded away."""

from dataclasses import dataclass

from tilewright.core.dtypes import DType, parse_dtype
from tilewright.generate.graph.magnitudes import MAX_HALF, magnitude
from tilewright.generate.graph.nodes import Graph, Node, position
from tilewright.generate.graph.sizes import ONE, ZERO, Shape, Size, address_of, product, size, strides_of

LOOKUP = "@"
_HALF, _FLOAT, _INT8 = map(parse_dtype, ("float16", "float32", "int8"))
# Whole numbers that half could not hold, whatever they are made from.
_MAY_BE_LARGE = ("arange", "product", "reduce", "scan")

# One for each combination of the prototype.
DTypes = tuple[DType, ...]


@dataclass(frozen=True)
class Lookup:
    """The element `address` of `places` is an index into an axis of this `length`."""

    places: Node
    address: Size
    length: Size


@dataclass(frozen=True)
class Place:
    """A factor's elements are those of `base` at `address`, whose symbols are positions and `LOOKUP`."""

    base: Node
    address: Size
    lookup: Lookup | None = None

    def step(self, axis: int) -> Size:
        return self.address.coefficient(str(position(axis)))

    def looks_up(self, axis: int) -> bool:
        return self.lookup is not None and str(position(axis)) in self.lookup.address.symbols

    def is_matrix(self, axis: int, depth: int) -> bool:
        """Whether these two axes are rows and columns in GM, in either order."""
        steps = (self.step(axis), self.step(depth))
        return ONE in steps and ZERO not in steps and not (self.looks_up(axis) or self.looks_up(depth))


def whole(node: Node) -> Place:
    return Place(node, address_of(_positions(node), strides_of(node.shape)))


def place_of(node: Node) -> Place:
    """Also through one lookup, and through conversions that change no value."""
    index, lookup = _positions(node), None
    while True:
        if node.operation == "view":
            positions = {str(position(axis)): each for axis, each in enumerate(index)}
            index = tuple(each.substitute(positions) for each in node.detail)
        elif node.operation == "take" and lookup is None:
            (table, places), axis = node.operands, node.detail
            end = axis + len(places.shape)
            lookup = Lookup(places, address_of(index[axis:end], strides_of(places.shape)), table.shape[axis])
            index = (*index[:axis], size(LOOKUP), *index[end:])
        elif not _only_widens(node):
            address = address_of(index, strides_of(node.shape))
            while _only_reshapes(node) or _only_widens(node):
                node = node.operands[0]
            return Place(node, address, lookup)
        node = node.operands[0]


def exact_dtypes(graph: Graph, node: Node) -> DTypes | None:
    """The type that holds its values with no rounding, where an input or an `astype` gives one."""
    base = place_of(node).base
    if base.operation == "input":
        return graph.inputs[base.detail].dtypes
    return _for_all(graph, base.dtype) if base.dtype else None


def factor_dtypes(graph: Graph, left: Node, right: Node) -> DTypes | None:
    """The type in which the cube takes both, as NumPy would promote them. None if the cube lacks it.

    A factor that might overflow half is taken in float.
    """
    exact = [dtypes for each in (left, right) if (dtypes := exact_dtypes(graph, each))]
    if exact == [_for_all(graph, _INT8)] * 2:
        return exact[0]
    if "float" not in (left.kind, right.kind):
        return None
    found = set(exact) if len(exact) == 2 else _sources(graph, [left, right])
    # Every float type holds an integer of 8 bits.
    found = {each for each in found if each[0].bits > 8}
    only = found.pop() if len(found) == 1 else None
    if only and _HALF in only and max(magnitude(graph, each) for each in (left, right)) > MAX_HALF:
        only = None
    return only if only and only[0].kind == "float" else _for_all(graph, _FLOAT)


def _sources(graph: Graph, nodes: list[Node]) -> set[DTypes]:
    """The types of the tensors that they are computed from. Numbers and conditions have none."""
    found, seen = set(), set()
    while nodes:
        node = nodes.pop()
        if node in seen or node.kind == "bool" or not node.shape:
            continue
        seen.add(node)
        if node.operation == "input":
            found.add(graph.inputs[node.detail].dtypes)
        elif node.dtype or (node.kind == "int" and node.operation in _MAY_BE_LARGE):
            found.add(_for_all(graph, node.dtype or _FLOAT))
        else:
            nodes += node.operands[: 1 if node.operation == "take" else None]
    return found


def _for_all(graph: Graph, dtype: DType) -> DTypes:
    return (dtype,) * len(next(iter(graph.inputs.values())).dtypes)


def _positions(node: Node) -> Shape:
    return tuple(ZERO if length == ONE else position(axis) for axis, length in enumerate(node.shape))


def _only_reshapes(node: Node) -> bool:
    if node.operation != "view":
        return node.operation == "reshape"
    source = node.operands[0].shape
    address = address_of(node.detail, strides_of(source))
    single = {str(position(axis)): ZERO for axis, length in enumerate(node.shape) if length == ONE}
    return product(source) == product(node.shape) and address.substitute(single) == whole(node).address


def _only_widens(node: Node) -> bool:
    if node.operation == "to_float":
        return node.operands[0].kind == "int"
    return node.operation in ("round_to", "same") and node.dtype is not None and node.dtype.bits >= 32
