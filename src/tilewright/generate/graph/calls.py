"""The functions of NumPy that work along axes or change a shape, with NumPy's names for their arguments."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError
from tilewright.generate.graph import products, views
from tilewright.generate.graph.arithmetic import apply, as_condition, as_float, astype, constant
from tilewright.generate.graph.convolutions import Steps, convolution, transposed_convolution
from tilewright.generate.graph.nodes import Graph, Node
from tilewright.generate.graph.reductions import REDUCTIONS, SCANS, reduction, scan
from tilewright.generate.graph.sizes import ONE, ZERO, Shape, Size, shape_text, size
from tilewright.generate.graph.views import Slice, axes_of, distinct_axes

MAX_PARTS = 64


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


def _items(value: object) -> tuple[object, ...]:
    return value if isinstance(value, tuple) else (value,)


def _wholes(value: object) -> list[int]:
    return list(map(whole, _items(value)))


def _sizes(value: object) -> Shape:
    sizes = tuple(each for each in _items(value) if isinstance(each, Size))
    if len(sizes) < len(_items(value)):
        raise WrongArgumentError
    return sizes


def _without_leading(node: Node) -> Node:
    if views.has_leading(node.shape):
        raise InputError("generate.graph.leading_axes")
    return node


def _reduction(
    name: str, graph: Graph, a: object, axis: object = None, *, keepdims: object = False, ddof: object = None
) -> Node:
    is_many = isinstance(axis, tuple) and name.startswith("arg")
    if is_many or not isinstance(keepdims, bool) or (ddof is not None and name not in ("var", "std")):
        raise WrongArgumentError
    axes = None if axis is None else _wholes(axis)
    return reduction(graph, name, operand(graph, a), axes, keepdims, 0 if ddof is None else whole(ddof))


def _scan(name: str, graph: Graph, a: object, axis: object = None) -> Node:
    return scan(graph, name, operand(graph, a), None if axis is None else whole(axis))


def _softmax(is_log: bool, graph: Graph, x: object, axis: object) -> Node:
    node, axes = as_float(graph, operand(graph, x)), _wholes(axis)
    shifted = apply(graph, "-", node, reduction(graph, "max", node, axes, keepdims=True))
    powers = apply(graph, "exp", shifted)
    total = reduction(graph, "sum", powers, axes, keepdims=True)
    if is_log:
        return apply(graph, "-", shifted, apply(graph, "log", total))
    return apply(graph, "*", powers, apply(graph, "/", 1.0, total))


def _astype(graph: Graph, x: object, dtype: object) -> Node:
    if not isinstance(dtype, DType):
        raise WrongArgumentError
    return astype(graph, operand(graph, x), dtype)


def _transpose(graph: Graph, a: object, axes: object = None) -> Node:
    node = _without_leading(operand(graph, a))
    order = range(len(node.shape))[::-1] if axes is None else axes_of(node.shape, _wholes(axes))
    return views.transpose(graph, node, order)


def _swapaxes(graph: Graph, a: object, axis1: object, axis2: object) -> Node:
    node = operand(graph, a)
    first, second = axes_of(node.shape, [whole(axis1), whole(axis2)])
    swapped = {first: second, second: first}
    return views.transpose(graph, node, [swapped.get(axis, axis) for axis in range(len(node.shape))])


def _reshape(graph: Graph, a: object, shape: object) -> Node:
    return views.reshape(graph, _without_leading(operand(graph, a)), _sizes(shape))


def _broadcast_to(graph: Graph, array: object, shape: object) -> Node:
    return views.broadcast_to(graph, operand(graph, array), _sizes(shape))


def _expand_dims(graph: Graph, a: object, axis: object) -> Node:
    node = operand(graph, a)
    (place,) = axes_of((*node.shape, ONE), whole(axis))
    return views.subscript(graph, node, [..., None, *[Slice()] * (len(node.shape) - place)])


def _flip(graph: Graph, m: object, axis: object) -> Node:
    node = operand(graph, m)
    for each in distinct_axes(node.shape, _wholes(axis)):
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
    return _concatenate(graph, tuple(_expand_dims(graph, each, axis) for each in arrays), axis)


def _pad(graph: Graph, array: object, pad_width: object, *, constant_values: object = Size()) -> Node:
    node, widths = _without_leading(operand(graph, array)), [_sizes(each) for each in _items(pad_width)]
    if not any(isinstance(each, tuple) for each in _items(pad_width)):  # The same for all axes.
        widths = [_sizes(pad_width) * (2 // max(len(widths), 1))] * len(node.shape)
    if len(widths) != len(node.shape) or any(len(each) != 2 for each in widths):
        raise InputError("generate.graph.pad")
    return views.pad(graph, node, widths, operand(graph, constant_values))


def _windows(graph: Graph, x: object, window_shape: object, axis: object = None) -> Node:
    node, lengths = operand(graph, x), _sizes(window_shape)
    axes = axes_of(node.shape, range(len(node.shape)) if axis is None else _wholes(axis))
    if len(axes) != len(lengths):
        raise WrongArgumentError
    return views.windows(graph, node, lengths, axes)


def _arange(graph: Graph, first: object, second: object = None, step: object = ONE, /) -> Node:
    start, stop = _sizes((ZERO, first) if second is None else (first, second))
    if not (stride := whole(step)):
        raise WrongArgumentError
    graph.require(span := (stop - start) * (1 if stride > 0 else -1) - 1)
    places = graph.add("arange", (), (span // abs(stride) + 1,), "int")
    places = places if stride == 1 else apply(graph, "*", places, stride)
    return places if start == ZERO else apply(graph, "+", places, start)


def _is_true(name: str, graph: Graph, a: object, axis: object = None, *, keepdims: object = False) -> Node:
    flags = as_float(graph, as_condition(graph, operand(graph, a)))
    return as_condition(graph, _reduction(name, graph, flags, axis, keepdims=keepdims))


def _norm(graph: Graph, x: object, ord: object = None, axis: object = None, keepdims: object = False) -> Node:
    """Of a matrix, an `ord` of 2 would be its largest singular value."""
    if ord is not None and (ord != size(2) or not isinstance(axis, Size)):
        raise WrongArgumentError
    if axis is not None and len(_items(axis)) not in (1, 2):
        raise WrongArgumentError
    squares = apply(graph, "square", as_float(graph, operand(graph, x)))
    return apply(graph, "sqrt", _reduction("sum", graph, squares, axis, keepdims=keepdims))


def _along(graph: Graph, node: Node, axis: object, item: views.Subscript) -> Node:
    (place,) = axes_of(node.shape, whole(axis))
    return views.subscript(graph, node, [..., item, *[Slice()] * (len(node.shape) - place - 1)])


def _length(node: Node, axis: object) -> Size:
    return node.shape[axes_of(node.shape, whole(axis))[0]]


def _squeeze(graph: Graph, a: object, axis: object) -> Node:
    if _length(node := operand(graph, a), axis) != ONE:
        raise WrongArgumentError
    return _along(graph, node, axis, ZERO)


def _moveaxis(graph: Graph, a: object, source: object, destination: object) -> Node:
    node = operand(graph, a)
    first, second = axes_of(node.shape, [whole(source), whole(destination)])
    order = [axis for axis in range(len(node.shape)) if axis != first]
    return views.transpose(graph, node, [*order[:second], first, *order[second:]])


def _split(graph: Graph, ary: object, indices_or_sections: object, axis: object = ZERO) -> tuple[Node, ...]:
    length = _length(node := operand(graph, ary), axis)
    if isinstance(indices_or_sections, tuple):
        joints = _sizes(indices_or_sections)
    elif 1 <= (count := whole(indices_or_sections)) <= MAX_PARTS:
        if length // count * count != length:
            parts = shape_text((size(count), length // count))
            raise InputError("generate.graph.reshape", source=shape_text((length,)), shape=parts)
        joints = tuple(length // count * number for number in range(1, count))
    else:
        raise WrongArgumentError
    return tuple(_along(graph, node, axis, Slice(*ends)) for ends in pairwise((None, *joints, None)))


def _roll(graph: Graph, a: object, shift: object, axis: object) -> Node:
    node, (joint,) = operand(graph, a), _sizes((shift,))
    return (
        node if joint == ZERO else _concatenate(graph, _split(graph, node, (joint * -1,), axis)[::-1], axis)
    )


def _copies(graph: Graph, node: Node, axis: int, count: Size, *, of_each_element: bool) -> Node:
    before, length, after = node.shape[:axis], node.shape[axis], node.shape[axis + 1 :]
    pair = (length, count) if of_each_element else (count, length)
    spread = _broadcast_to(
        graph, _expand_dims(graph, node, size(axis + of_each_element)), (*before, *pair, *after)
    )
    return views.reshape(graph, spread, (*before, length * count, *after))


def _repeat(graph: Graph, a: object, repeats: object, axis: object = None) -> Node:
    node = _ravel(graph, a) if axis is None else _without_leading(operand(graph, a))
    (place,), (count,) = axes_of(node.shape, 0 if axis is None else whole(axis)), _sizes((repeats,))
    return _copies(graph, node, place, count, of_each_element=True)


def _tile(graph: Graph, a: object, /, reps: object) -> Node:
    node, counts = _without_leading(operand(graph, a)), _sizes(reps)
    node = views.subscript(graph, node, [None] * (len(counts) - len(node.shape)))
    for axis, count in enumerate(counts, len(node.shape) - len(counts)):
        node = node if count == ONE else _copies(graph, node, axis, count, of_each_element=False)
    return node


def _ravel(graph: Graph, a: object) -> Node:
    return _reshape(graph, a, size(-1))


def _take(graph: Graph, a: object, indices: object, axis: object = None) -> Node:
    if not isinstance(indices, Node | Size):
        raise WrongArgumentError
    node = _ravel(graph, a) if axis is None else operand(graph, a)
    return _along(graph, node, ZERO if axis is None else axis, indices)


def _take_along_axis(graph: Graph, arr: object, indices: object, axis: object) -> Node:
    node, given = (_without_leading(operand(graph, each)) for each in (arr, indices))
    rank, (place,) = len(node.shape), axes_of(node.shape, whole(axis))
    if len(given.shape) != rank:
        raise WrongArgumentError
    places = [
        views.subscript(graph, _arange(graph, length), [..., *[None] * (rank - 1 - each)])
        for each, length in enumerate(node.shape)
    ]
    return views.take_elements(graph, node, [*places[:place], given, *places[place + 1 :]])


def _triangle(relation: str, graph: Graph, m: object, k: object = ZERO) -> Node:
    node = operand(graph, m)
    rows, columns = (_arange(graph, _length(node, size(axis))) for axis in (-2, -1))
    edge = apply(graph, "+", _expand_dims(graph, rows, ONE), *_sizes((k,)))
    is_kept = apply(graph, relation, columns, edge)
    return (
        apply(graph, "and", is_kept, node) if node.kind == "bool" else apply(graph, "where", is_kept, node, 0)
    )


def _filled(number: int, graph: Graph, a: object) -> Node:
    node = operand(graph, a)
    filled = views.broadcast_to(
        graph, constant(graph, float(number) if node.kind == "float" else number), node.shape
    )
    return as_condition(graph, filled) if node.kind == "bool" else filled


def _outer(graph: Graph, a: object, b: object) -> Node:
    return apply(graph, "*", _expand_dims(graph, _ravel(graph, a), ONE), _ravel(graph, b))


def _dot(graph: Graph, a: object, b: object) -> Node:
    """With more axes on the right, it is no matmul."""
    if len(_without_leading(operand(graph, b)).shape) > 2:
        raise WrongArgumentError
    return _matmul(graph, a, b)


def _matmul(graph: Graph, x1: object, x2: object, /) -> Node:
    return products.matmul(graph, operand(graph, x1), operand(graph, x2))


def _einsum(graph: Graph, subscripts: object, /, *operands: object) -> Node:
    if not isinstance(subscripts, str):
        raise WrongArgumentError
    return products.einsum(graph, subscripts, [operand(graph, each) for each in operands])


def _conv(
    graph: Graph,
    x: object,
    w: object,
    stride: object = ONE,
    padding: object = ZERO,
    dilation: object = ONE,
    groups: object = ONE,
) -> Node:
    steps = Steps(*map(_wholes, (stride, padding, dilation)))
    return convolution(graph, operand(graph, x), operand(graph, w), steps, whole(groups))


def _conv_transpose(
    graph: Graph,
    x: object,
    w: object,
    stride: object = ONE,
    padding: object = ZERO,
    dilation: object = ONE,
    groups: object = ONE,
    output_padding: object = ZERO,
) -> Node:
    steps = Steps(*map(_wholes, (stride, padding, dilation, output_padding)))
    return transposed_convolution(graph, operand(graph, x), operand(graph, w), steps, whole(groups))


CALLS: dict[str, Callable[..., Node | tuple[Node, ...]]] = {
    **{name: partial(_reduction, name) for name in REDUCTIONS},
    **{name: partial(_scan, name) for name in SCANS},
    "softmax": partial(_softmax, False),
    "log_softmax": partial(_softmax, True),
    "any": partial(_is_true, "max"),
    "all": partial(_is_true, "min"),
    "norm": _norm,
    "astype": _astype,
    "squeeze": _squeeze,
    "moveaxis": _moveaxis,
    "ravel": _ravel,
    "split": _split,
    "roll": _roll,
    "repeat": _repeat,
    "tile": _tile,
    "take": _take,
    "take_along_axis": _take_along_axis,
    "tril": partial(_triangle, "<="),
    "triu": partial(_triangle, ">="),
    "zeros_like": partial(_filled, 0),
    "ones_like": partial(_filled, 1),
    "outer": _outer,
    "dot": _dot,
    "transpose": _transpose,
    "swapaxes": _swapaxes,
    "reshape": _reshape,
    "broadcast_to": _broadcast_to,
    "expand_dims": _expand_dims,
    "flip": _flip,
    "concatenate": _concatenate,
    "stack": _stack,
    "pad": _pad,
    "sliding_window_view": _windows,
    "arange": _arange,
    "matmul": _matmul,
    "einsum": _einsum,
    "conv": _conv,
    "conv_transpose": _conv_transpose,
}
