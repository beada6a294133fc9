"""Operations that move elements and compute nothing: slices, transposes, reshapes, windows and joins."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import EllipsisType

from tilewright.core.errors import InputError
from tilewright.generate.graph.arithmetic import Operand, apply, as_float, as_int, constant
from tilewright.generate.graph.nodes import Graph, Node, broadcast, position
from tilewright.generate.graph.sizes import (
    LEADING,
    ONE,
    ZERO,
    Shape,
    Size,
    address_of,
    product,
    shape_text,
    size,
    strides_of,
    total,
)

Axes = int | Sequence[int]


@dataclass(frozen=True)
class Slice:
    start: Size | None = None
    stop: Size | None = None
    step: int = 1


Subscript = Slice | Size | Node | EllipsisType | None


def has_leading(shape: Shape) -> bool:
    return shape[:1] == (size(LEADING),)


def axes_of(shape: Shape, axes: Axes) -> tuple[int, ...]:
    """Counted from 0."""
    given = [axes] if isinstance(axes, int) else axes
    rank = len(shape)
    if has_leading(shape) and not all(-rank < axis < 0 for axis in given):
        raise InputError("generate.graph.leading_axes")
    if not all(-rank <= axis < rank for axis in given):
        raise InputError("generate.graph.axis", axes=list(map(str, given)), shape=shape_text(shape))
    return tuple(axis % rank for axis in given)


def distinct_axes(shape: Shape, axes: Axes) -> tuple[int, ...]:
    found = axes_of(shape, axes)
    if len(set(found)) < len(found):
        raise InputError("generate.graph.axis", axes=list(map(str, found)), shape=shape_text(shape))
    return found


def view(graph: Graph, node: Node, shape: Sequence[Size], index: Sequence[Size]) -> Node:
    return graph.add("view", (node,), tuple(shape), node.kind, tuple(index), node.dtype)


def narrow(graph: Graph, node: Node, axis: int, start: Size, length: Size, step: int = 1) -> Node:
    index = [position(each) for each in range(len(node.shape))]
    index[axis] = start + index[axis] * step
    return view(graph, node, (*node.shape[:axis], length, *node.shape[axis + 1 :]), index)


def subscript(graph: Graph, node: Node, items: Sequence[Subscript]) -> Node:
    spare = len(node.shape) - sum(item is not None and item is not ... for item in items)
    tensors = [item for item in items if isinstance(item, Node)]
    if spare < 0 or items.count(...) > 1:
        raise InputError("generate.graph.too_many_indices", shape=shape_text(node.shape))
    if has_leading(node.shape) and (spare == 0 or items[:1] != [...]):
        raise InputError("generate.graph.leading_axes")
    if len(tensors) > 1 and all(isinstance(item, Node) for item in items):
        return take_elements(graph, node, tensors)
    if tensors and (len(tensors) > 1 or any(isinstance(item, Size) for item in items)):
        raise InputError("generate.graph.index")
    split = items.index(...) if ... in items else len(items)
    shape: list[Size] = []
    index: list[Size] = []
    taken = 0
    for item in (*items[:split], *[Slice()] * spare, *items[split + 1 :]):
        if item is None:
            shape.append(ONE)
            continue
        length = node.shape[len(index)]
        if isinstance(item, Size):
            index.append(_from_start(item, length))
            graph.require(index[-1])
            graph.require(length - 1 - index[-1])
            continue
        taken = len(shape) if isinstance(item, Node) else taken
        part = item if isinstance(item, Slice) else Slice()
        start, count = _range_of(graph, part, length)
        index.append(start + position(len(shape)) * part.step)
        shape.append(count)
    if tensors and all(item in (Slice(), ...) or item is tensors[0] for item in items):
        return take(graph, node, tensors[0], taken)
    node = view(graph, node, shape, index)
    return take(graph, node, tensors[0], taken) if tensors else node


def take(graph: Graph, table: Node, index: Node, axis: int) -> Node:
    if index.kind not in ("int", "long"):
        raise InputError("generate.graph.index")
    graph.indices.append((index, table.shape[axis]))
    shape = (*table.shape[:axis], *index.shape, *table.shape[axis + 1 :])
    return graph.add("take", (table, index), shape, table.kind, axis, table.dtype)


def take_elements(graph: Graph, table: Node, indices: Sequence[Node]) -> Node:
    """With an index for each of its first axes. Together they are one index into those axes, merged."""
    lengths, rest = table.shape[: len(indices)], table.shape[len(indices) :]
    graph.require(size(2**31 - 1) - product(lengths))
    merged = constant(graph, 0)
    for index, length in zip(indices, lengths, strict=True):
        if index.kind not in ("int", "long"):
            raise InputError("generate.graph.index")
        graph.indices.append((index, length))
        place = as_int(graph, index)
        place = apply(graph, "where", apply(graph, "<", place, 0), apply(graph, "+", place, length), place)
        merged = apply(
            graph, "+", apply(graph, "*", merged, length), apply(graph, "clip", place, 0, length - 1)
        )
    return take(graph, reshape(graph, table, (product(lengths), *rest)), merged, 0)


def transpose(graph: Graph, node: Node, order: Sequence[int]) -> Node:
    """`order` is counted from 0."""
    if sorted(order) != list(range(len(node.shape))):
        raise InputError("generate.graph.axis", axes=list(map(str, order)), shape=shape_text(node.shape))
    index = [position(order.index(axis)) for axis in range(len(order))]
    return view(graph, node, [node.shape[axis] for axis in order], index)


def reshape(graph: Graph, node: Node, shape: Shape) -> Node:
    """One size may be -1. A reshape that only splits axes is a view."""
    count, rest = product(node.shape), product(each for each in shape if each != size(-1))
    wanted = tuple(count // rest if each == size(-1) and rest != ZERO else each for each in shape)
    if product(wanted) != count or shape.count(size(-1)) > 1:
        raise InputError("generate.graph.reshape", source=shape_text(node.shape), shape=shape_text(shape))
    for length in wanted:
        graph.require(length - 1)
    index, end = [], 0
    for length in node.shape:
        start = end
        while product(wanted[start:end]) != length:
            if end == len(wanted):
                return graph.add("reshape", (node,), wanted, node.kind, dtype=node.dtype)
            end += 1
        index.append(address_of(tuple(map(position, range(start, end))), strides_of(wanted[start:end])))
    return view(graph, node, wanted, index)


def broadcast_to(graph: Graph, node: Node, shape: Shape) -> Node:
    for length in shape:
        graph.require(length - 1)
    if broadcast(node.shape, shape) != shape:
        raise InputError("generate.graph.broadcast", shapes=[shape_text(node.shape), shape_text(shape)])
    first = len(shape) - len(node.shape)
    index = [ZERO if length == ONE else position(first + axis) for axis, length in enumerate(node.shape)]
    return view(graph, node, shape, index)


def windows(graph: Graph, node: Node, lengths: Shape, axes: Sequence[int]) -> Node:
    shape, index = list(node.shape), [position(axis) for axis in range(len(node.shape))]
    for length, axis in zip(lengths, axes, strict=True):
        graph.require(length - 1)
        graph.require(shape[axis] - length)
        shape[axis] -= length - 1
        index[axis] += position(len(shape))
        shape.append(length)
    return view(graph, node, shape, index)


def concatenate(graph: Graph, parts: Sequence[Node], axis: int) -> Node:
    """`axis` is counted from 0."""
    kinds = {part.kind for part in parts}
    if len({(len(part.shape), part.shape[:axis], part.shape[axis + 1 :]) for part in parts}) > 1:
        raise InputError("generate.graph.concatenate", shapes=[shape_text(part.shape) for part in parts])
    if "long" in kinds:
        raise InputError("generate.graph.int64")
    if len(kinds) > 1:
        parts = [(as_float if "float" in kinds else as_int)(graph, part) for part in parts]
    first = parts[0]
    shape = (*first.shape[:axis], total(part.shape[axis] for part in parts), *first.shape[axis + 1 :])
    dtype = first.dtype if len({part.dtype for part in parts}) == 1 else None
    return graph.add("concatenate", tuple(parts), shape, first.kind, axis, dtype) if parts[1:] else first


def pad(graph: Graph, node: Node, widths: Sequence[Sequence[Size]], value: Operand) -> Node:
    number = constant(graph, value)
    if number.shape or node.kind not in ("float", number.kind):
        raise InputError("generate.graph.pad")
    # The last axis goes first, so that the borders of the others are whole rows.
    for axis, sides in reversed(list(enumerate(widths))):
        before, after = (
            [broadcast_to(graph, number, (*node.shape[:axis], width, *node.shape[axis + 1 :]))]
            if width != ZERO
            else []
            for width in sides
        )
        node = concatenate(graph, [*before, node, *after], axis)
    return node


def _from_start(index: Size, length: Size) -> Size:
    return index + length if index.terms and all(count < 0 for _, count in index.terms) else index


def _range_of(graph: Graph, part: Slice, length: Size) -> tuple[Size, Size]:
    """The first index and the count. NumPy cuts a slice off at the ends; here a call must hold all of it."""
    if part.step > 0:
        low = ZERO if part.start is None else _from_start(part.start, length)
        high = length if part.stop is None else _from_start(part.stop, length)
    else:
        low = ZERO if part.stop is None else _from_start(part.stop, length) + 1
        high = length if part.start is None else _from_start(part.start, length) + 1
    low = ZERO if (low * -1).is_never_negative else low
    high = length if (high - length).is_never_negative else high
    if (low, high) != (ZERO, length):
        for margin in (low, high - low - 1, length - high):
            graph.require(margin)
    return low if part.step > 0 else high - 1, (high - low - 1) // abs(part.step) + 1
