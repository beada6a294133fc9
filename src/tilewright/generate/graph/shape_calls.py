"""The functions of NumPy that change a shape or pick elements, with NumPy's names for their arguments."""

from collections.abc import Callable
from itertools import pairwise

from tilewright.core.errors import InputError
from tilewright.generate.graph import views
from tilewright.generate.graph.arguments import (
    WrongArgumentError,
    items_of,
    operand,
    sizes_of,
    whole,
    whole_numbers,
    without_leading,
)
from tilewright.generate.graph.arithmetic import apply
from tilewright.generate.graph.nodes import Graph, Node
from tilewright.generate.graph.sizes import ONE, ZERO, Size, shape_text, size
from tilewright.generate.graph.views import Slice, axes_of, distinct_axes

MAX_PARTS = 64


def _transpose(graph: Graph, a: object, axes: object = None) -> Node:
    node = without_leading(operand(graph, a))
    order = range(len(node.shape))[::-1] if axes is None else axes_of(node.shape, whole_numbers(axes))
    return views.transpose(graph, node, order)


def _swapaxes(graph: Graph, a: object, axis1: object, axis2: object) -> Node:
    node = operand(graph, a)
    first, second = axes_of(node.shape, [whole(axis1), whole(axis2)])
    swapped = {first: second, second: first}
    return views.transpose(graph, node, [swapped.get(axis, axis) for axis in range(len(node.shape))])


def _moveaxis(graph: Graph, a: object, source: object, destination: object) -> Node:
    node = operand(graph, a)
    first, second = axes_of(node.shape, [whole(source), whole(destination)])
    order = [axis for axis in range(len(node.shape)) if axis != first]
    return views.transpose(graph, node, [*order[:second], first, *order[second:]])


def _reshape(graph: Graph, a: object, shape: object) -> Node:
    return views.reshape(graph, without_leading(operand(graph, a)), sizes_of(shape))


def ravel(graph: Graph, a: object) -> Node:
    return _reshape(graph, a, size(-1))


def _broadcast_to(graph: Graph, array: object, shape: object) -> Node:
    return views.broadcast_to(graph, operand(graph, array), sizes_of(shape))


def expand_dims(graph: Graph, a: object, axis: object) -> Node:
    node = operand(graph, a)
    (place,) = axes_of((*node.shape, ONE), whole(axis))
    return views.subscript(graph, node, [..., None, *[Slice()] * (len(node.shape) - place)])


def _along(graph: Graph, node: Node, axis: object, item: views.Subscript) -> Node:
    (place,) = axes_of(node.shape, whole(axis))
    return views.subscript(graph, node, [..., item, *[Slice()] * (len(node.shape) - place - 1)])


def length_along(node: Node, axis: object) -> Size:
    return node.shape[axes_of(node.shape, whole(axis))[0]]


def _squeeze(graph: Graph, a: object, axis: object) -> Node:
    if length_along(node := operand(graph, a), axis) != ONE:
        raise WrongArgumentError
    return _along(graph, node, axis, ZERO)


def _flip(graph: Graph, m: object, axis: object) -> Node:
    node = operand(graph, m)
    for each in distinct_axes(node.shape, whole_numbers(axis)):
        node = views.narrow(graph, node, each, node.shape[each] - 1, node.shape[each], -1)
    return node


def _concatenate(graph: Graph, arrays: object, axis: object = Size()) -> Node:
    if not isinstance(arrays, tuple) or not arrays:
        raise WrongArgumentError
    parts = [operand(graph, each) for each in arrays]
    return views.concatenate(graph, parts, *axes_of(parts[0].shape, whole(axis)))


def _stack(graph: Graph, arrays: object, axis: object = Size()) -> Node:
    if not isinstance(arrays, tuple):
        raise WrongArgumentError
    return _concatenate(graph, tuple(expand_dims(graph, each, axis) for each in arrays), axis)


def _pad(graph: Graph, array: object, pad_width: object, *, constant_values: object = Size()) -> Node:
    node, widths = without_leading(operand(graph, array)), [sizes_of(each) for each in items_of(pad_width)]
    if not any(isinstance(each, tuple) for each in items_of(pad_width)):  # The same for all axes.
        widths = [sizes_of(pad_width) * (2 // max(len(widths), 1))] * len(node.shape)
    if len(widths) != len(node.shape) or any(len(each) != 2 for each in widths):
        raise InputError("generate.graph.pad")
    return views.pad(graph, node, widths, operand(graph, constant_values))


def _windows(graph: Graph, x: object, window_shape: object, axis: object = None) -> Node:
    node, lengths = operand(graph, x), sizes_of(window_shape)
    axes = axes_of(node.shape, range(len(node.shape)) if axis is None else whole_numbers(axis))
    if len(axes) != len(lengths):
        raise WrongArgumentError
    return views.windows(graph, node, lengths, axes)


def _split(graph: Graph, ary: object, indices_or_sections: object, axis: object = ZERO) -> tuple[Node, ...]:
    length = length_along(node := operand(graph, ary), axis)
    if isinstance(indices_or_sections, tuple):
        joints = sizes_of(indices_or_sections)
    elif 1 <= (count := whole(indices_or_sections)) <= MAX_PARTS:
        if length // count * count != length:
            parts = shape_text((size(count), length // count))
            raise InputError("generate.graph.reshape", source=shape_text((length,)), shape=parts)
        joints = tuple(length // count * number for number in range(1, count))
    else:
        raise WrongArgumentError
    return tuple(_along(graph, node, axis, Slice(*ends)) for ends in pairwise((None, *joints, None)))


def _roll(graph: Graph, a: object, shift: object, axis: object) -> Node:
    node, (joint,) = operand(graph, a), sizes_of((shift,))
    return (
        node if joint == ZERO else _concatenate(graph, _split(graph, node, (joint * -1,), axis)[::-1], axis)
    )


def _copies(graph: Graph, node: Node, axis: int, count: Size, *, of_each_element: bool) -> Node:
    before, length, after = node.shape[:axis], node.shape[axis], node.shape[axis + 1 :]
    pair = (length, count) if of_each_element else (count, length)
    spread = _broadcast_to(
        graph, expand_dims(graph, node, size(axis + of_each_element)), (*before, *pair, *after)
    )
    return views.reshape(graph, spread, (*before, length * count, *after))


def _repeat(graph: Graph, a: object, repeats: object, axis: object = None) -> Node:
    node = ravel(graph, a) if axis is None else without_leading(operand(graph, a))
    (place,), (count,) = axes_of(node.shape, 0 if axis is None else whole(axis)), sizes_of((repeats,))
    return _copies(graph, node, place, count, of_each_element=True)


def _tile(graph: Graph, a: object, /, reps: object) -> Node:
    node, counts = without_leading(operand(graph, a)), sizes_of(reps)
    node = views.subscript(graph, node, [None] * (len(counts) - len(node.shape)))
    for axis, count in enumerate(counts, len(node.shape) - len(counts)):
        node = node if count == ONE else _copies(graph, node, axis, count, of_each_element=False)
    return node


def arange(graph: Graph, first: object, second: object = None, step: object = ONE, /) -> Node:
    start, stop = sizes_of((ZERO, first) if second is None else (first, second))
    if not (stride := whole(step)):
        raise WrongArgumentError
    graph.require(span := (stop - start) * (1 if stride > 0 else -1) - 1)
    places = graph.add("arange", (), (span // abs(stride) + 1,), "int")
    places = places if stride == 1 else apply(graph, "*", places, stride)
    return places if start == ZERO else apply(graph, "+", places, start)


def _take(graph: Graph, a: object, indices: object, axis: object = None) -> Node:
    if not isinstance(indices, Node | Size):
        raise WrongArgumentError
    node = ravel(graph, a) if axis is None else operand(graph, a)
    return _along(graph, node, ZERO if axis is None else axis, indices)


def _take_along_axis(graph: Graph, arr: object, indices: object, axis: object) -> Node:
    node, given = (without_leading(operand(graph, each)) for each in (arr, indices))
    rank, (place,) = len(node.shape), axes_of(node.shape, whole(axis))
    if len(given.shape) != rank:
        raise WrongArgumentError
    places = [
        views.subscript(graph, arange(graph, length), [..., *[None] * (rank - 1 - each)])
        for each, length in enumerate(node.shape)
    ]
    return views.take_elements(graph, node, [*places[:place], given, *places[place + 1 :]])


SHAPE_CALLS: dict[str, Callable[..., Node | tuple[Node, ...]]] = {
    "squeeze": _squeeze,
    "moveaxis": _moveaxis,
    "ravel": ravel,
    "split": _split,
    "roll": _roll,
    "repeat": _repeat,
    "tile": _tile,
    "take": _take,
    "take_along_axis": _take_along_axis,
    "transpose": _transpose,
    "swapaxes": _swapaxes,
    "reshape": _reshape,
    "broadcast_to": _broadcast_to,
    "expand_dims": expand_dims,
    "flip": _flip,
    "concatenate": _concatenate,
    "stack": _stack,
    "pad": _pad,
    "sliding_window_view": _windows,
    "arange": arange,
}
