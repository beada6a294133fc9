"""The arguments of a call in a formula, as the nodes, sizes and numbers that the call needs."""

from tilewright.core.errors import InputError
from tilewright.generate.graph import views
from tilewright.generate.graph.arithmetic import constant
from tilewright.generate.graph.nodes import Graph, Node
from tilewright.generate.graph.sizes import Shape, Size


class WrongArgumentError(Exception):
    """The reader knows which call it was."""


def operand(graph: Graph, value: object) -> Node:
    if not isinstance(value, Node | Size | float):
        raise WrongArgumentError
    return constant(graph, value)


def whole(value: object) -> int:
    if not isinstance(value, Size) or value.constant is None:
        raise WrongArgumentError
    return value.constant


def items_of(value: object) -> tuple[object, ...]:
    return value if isinstance(value, tuple) else (value,)


def whole_numbers(value: object) -> list[int]:
    return list(map(whole, items_of(value)))


def sizes_of(value: object) -> Shape:
    sizes = tuple(each for each in items_of(value) if isinstance(each, Size))
    if len(sizes) < len(items_of(value)):
        raise WrongArgumentError
    return sizes


def without_leading(node: Node) -> Node:
    if views.has_leading(node.shape):
        raise InputError("generate.graph.leading_axes")
    return node
