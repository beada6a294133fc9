"""The typed, shaped graph, and the verifier that every node passes as it is made."""

from dataclasses import dataclass, field
from typing import Any, Literal

from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError
from tilewright.generate.graph.sizes import (
    LEADING,
    MAX_CONSTANT_SIZE,
    ONE,
    Shape,
    Size,
    shape_text,
    size,
    total,
)

MAX_NODES = 4000
MAX_AXES = 12

# Floats are computed in float32 and integers in int32. A `long` is an int64 input: it can only be an index.
Kind = Literal["float", "int", "bool", "long"]

LEAVES = ("input", "number", "attribute", "size", "arange")
# The rest work element by element.
STRUCTURES = ("view", "reshape", "concatenate", "take", "reduce", "partial", "scan", "product")


@dataclass(frozen=True, eq=False)
class Node:
    """`dtype` is set where the node decides the type of an output. `detail` depends on the operation:

    input, attribute    its name
    number, size        its value
    view                for each axis of the operand, the index into it, in terms of `position(axis)`
    concatenate, take   the axis
    reduce, scan        the operator and the axes. A reduction keeps them, with size 1
    partial             the same, with a new first axis: each core reduces one part
    product             the dtypes in which the cube takes its factors. Both have the axes of the result,
                        whose last are M and N, and then those that are summed, whose last is K
    """

    operation: str
    operands: tuple["Node", ...]
    shape: Shape
    kind: Kind
    detail: Any = None
    dtype: DType | None = None


@dataclass(frozen=True)
class Tensor:
    """In GM. It has a dtype for each combination of the operator's prototype."""

    name: str
    shape: Shape
    dtypes: tuple[DType, ...]
    typed_like: str = ""  # in the workspace: an input with the same dtypes

    @property
    def dtype(self) -> DType | None:
        """If it is the same in all."""
        return self.dtypes[0] if len(set(self.dtypes)) == 1 else None


@dataclass
class Graph:
    """Equal nodes are made once. The sizes of a call must make each of `requirements` 0 or more."""

    inputs: dict[str, Tensor] = field(default_factory=dict)
    outputs: dict[Tensor, Node] = field(default_factory=dict)
    requirements: list[Size] = field(default_factory=list)
    texts: dict[Node, str] = field(default_factory=dict)
    indices: list[tuple[Node, Size]] = field(default_factory=list)  # each with the length of its table's axis
    splits: dict[tuple[object, ...], int] = field(default_factory=dict)
    _nodes: dict[tuple[object, ...], Node] = field(default_factory=dict)

    @property
    def nodes(self) -> list[Node]:
        """Each comes after its operands."""
        return list(self._nodes.values())

    def add(
        self,
        operation: str,
        operands: tuple[Node, ...],
        shape: Shape,
        kind: Kind,
        detail: Any = None,
        dtype: DType | None = None,
    ) -> Node:
        key = (operation, operands, shape, kind, repr(detail), dtype)
        if key not in self._nodes:
            if len(self._nodes) == MAX_NODES:
                raise InputError("generate.formula.too_many_operations", limit=MAX_NODES)
            self._nodes[key] = Node(operation, operands, shape, kind, detail, dtype)
            verify(self._nodes[key])
        return self._nodes[key]

    @property
    def shapes(self) -> set[Shape]:
        return {each.shape for each in self._nodes.values()}

    def require(self, at_least_zero: Size) -> None:
        if at_least_zero.is_never_negative or at_least_zero in self.requirements:
            return
        if (at_least_zero * -1 - 1).is_never_negative:
            raise InputError("generate.graph.out_of_range")
        self.requirements.append(at_least_zero)


def position(axis: int) -> Size:
    """The index along an axis of a view."""
    return size(f"${axis}")


def broadcast(*shapes: Shape) -> Shape:
    """As in NumPy, but a named size never stretches, even if it is 1 in some call."""
    result = []
    for axis in range(-max(map(len, shapes)), 0):
        sizes = {shape[axis] for shape in shapes if len(shape) >= -axis} - {ONE}
        if len(sizes) > 1:
            raise InputError("generate.graph.broadcast", shapes=[shape_text(each) for each in shapes if each])
        result.append(sizes.pop() if sizes else ONE)
    return tuple(result)


def verify(node: Node) -> None:
    """What a formula can get wrong is an InputError. The rest would be a fault of the generator."""
    shape, operands = node.shape, node.operands
    if len(shape) > MAX_AXES:
        raise InputError("generate.graph.too_many_axes", limit=MAX_AXES)
    if any(abs(count) > MAX_CONSTANT_SIZE for each in shape for _, count in each.terms):
        raise InputError("generate.graph.long_axis", limit=MAX_CONSTANT_SIZE)
    if any(LEADING in each.symbols and (axis or each != size(LEADING)) for axis, each in enumerate(shape)):
        raise InputError("generate.graph.leading_axes")
    if node.operation in LEAVES:
        assert not operands
    elif node.operation not in STRUCTURES:
        if node.operation != "to_int" and any(each.kind == "long" for each in operands):
            raise InputError("generate.graph.int64")
        assert shape == broadcast(*(each.shape for each in operands))
    elif node.operation == "view":
        assert len(node.detail) == len(operands[0].shape)
    elif node.operation == "concatenate":
        assert shape[node.detail] == total(each.shape[node.detail] for each in operands)
        assert {each.kind for each in operands} == {node.kind}
    elif node.operation == "product":
        left, right, rank = *(each.shape for each in operands), len(shape)
        assert shape == broadcast(left[:rank], right[:rank]) and left[rank:] == right[rank:] != ()
        assert left[rank - 1] == ONE and ONE not in (left[rank - 2], right[rank - 1], left[-1])
    elif node.operation in ("reduce", "partial", "scan"):
        assert node.kind == operands[0].kind in ("float", "int")
        assert node.operation == "scan" or all(
            shape[axis - len(operands[0].shape)] == ONE for axis in node.detail[1]
        )
