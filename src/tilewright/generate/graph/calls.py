"""The functions of NumPy that work along axes or change a shape, with NumPy's names for their arguments."""

from collections.abc import Callable
from functools import partial

from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError
from tilewright.generate.graph import products, views
from tilewright.generate.graph.arithmetic import apply, as_float, astype, constant
from tilewright.generate.graph.convolutions import Steps, convolution, transposed_convolution
from tilewright.generate.graph.nodes import Graph, Node
from tilewright.generate.graph.reductions import REDUCTIONS, SCANS, reduction, scan
from tilewright.generate.graph.sizes import ONE, ZERO, Shape, Size
from tilewright.generate.graph.views import Slice, axes_of, distinct_axes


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
    if len(widths) != len(node.shape) or any(len(each) != 2 for each in widths):
        raise InputError("generate.graph.pad")
    return views.pad(graph, node, widths, operand(graph, constant_values))


def _windows(graph: Graph, x: object, window_shape: object, axis: object = None) -> Node:
    node, lengths = operand(graph, x), _sizes(window_shape)
    axes = axes_of(node.shape, range(len(node.shape)) if axis is None else _wholes(axis))
    if len(axes) != len(lengths):
        raise WrongArgumentError
    return views.windows(graph, node, lengths, axes)


def _arange(graph: Graph, stop: object, /) -> Node:
    if not isinstance(stop, Size):
        raise WrongArgumentError
    graph.require(stop - 1)
    return graph.add("arange", (), (stop,), "int")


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


CALLS: dict[str, Callable[..., Node]] = {
    **{name: partial(_reduction, name) for name in REDUCTIONS},
    **{name: partial(_scan, name) for name in SCANS},
    "softmax": partial(_softmax, False),
    "log_softmax": partial(_softmax, True),
    "astype": _astype,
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
