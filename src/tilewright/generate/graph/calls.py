"""The functions of NumPy that compute along axes, and the table of all that are not elementwise."""

from collections.abc import Callable
from functools import partial

from tilewright.core.dtypes import DType
from tilewright.generate.graph import products, views
from tilewright.generate.graph.arguments import (
    WrongArgumentError,
    items_of,
    operand,
    sizes_of,
    whole,
    whole_numbers,
    without_leading,
)
from tilewright.generate.graph.arithmetic import apply, as_condition, as_float, astype, constant
from tilewright.generate.graph.convolutions import Steps, convolution, transposed_convolution
from tilewright.generate.graph.nodes import Graph, Node
from tilewright.generate.graph.reductions import REDUCTIONS, SCANS, reduction, scan
from tilewright.generate.graph.shape_calls import SHAPE_CALLS, arange, expand_dims, length_along, ravel
from tilewright.generate.graph.sizes import ONE, ZERO, Size, size


def _reduction(
    name: str, graph: Graph, a: object, axis: object = None, *, keepdims: object = False, ddof: object = None
) -> Node:
    is_many = isinstance(axis, tuple) and name.startswith("arg")
    if is_many or not isinstance(keepdims, bool) or (ddof is not None and name not in ("var", "std")):
        raise WrongArgumentError
    axes = None if axis is None else whole_numbers(axis)
    return reduction(graph, name, operand(graph, a), axes, keepdims, 0 if ddof is None else whole(ddof))


def _scan(name: str, graph: Graph, a: object, axis: object = None) -> Node:
    return scan(graph, name, operand(graph, a), None if axis is None else whole(axis))


def _softmax(is_log: bool, graph: Graph, x: object, axis: object) -> Node:
    node, axes = as_float(graph, operand(graph, x)), whole_numbers(axis)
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


def _is_true(name: str, graph: Graph, a: object, axis: object = None, *, keepdims: object = False) -> Node:
    flags = as_float(graph, as_condition(graph, operand(graph, a)))
    return as_condition(graph, _reduction(name, graph, flags, axis, keepdims=keepdims))


def _norm(graph: Graph, x: object, ord: object = None, axis: object = None, keepdims: object = False) -> Node:
    """Of a matrix, an `ord` of 2 would be its largest singular value."""
    if ord is not None and (ord != size(2) or not isinstance(axis, Size)):
        raise WrongArgumentError
    if axis is not None and len(items_of(axis)) not in (1, 2):
        raise WrongArgumentError
    squares = apply(graph, "square", as_float(graph, operand(graph, x)))
    return apply(graph, "sqrt", _reduction("sum", graph, squares, axis, keepdims=keepdims))


def _triangle(relation: str, graph: Graph, m: object, k: object = ZERO) -> Node:
    node = operand(graph, m)
    rows, columns = (arange(graph, length_along(node, size(axis))) for axis in (-2, -1))
    edge = apply(graph, "+", expand_dims(graph, rows, ONE), *sizes_of((k,)))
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
    return apply(graph, "*", expand_dims(graph, ravel(graph, a), ONE), ravel(graph, b))


def _dot(graph: Graph, a: object, b: object) -> Node:
    """With more axes on the right, it is no matmul."""
    if len(without_leading(operand(graph, b)).shape) > 2:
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
    steps = Steps(*map(whole_numbers, (stride, padding, dilation)))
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
    steps = Steps(*map(whole_numbers, (stride, padding, dilation, output_padding)))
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
    "tril": partial(_triangle, "<="),
    "triu": partial(_triangle, ">="),
    "zeros_like": partial(_filled, 0),
    "ones_like": partial(_filled, 1),
    "outer": _outer,
    "dot": _dot,
    "matmul": _matmul,
    "einsum": _einsum,
    "conv": _conv,
    "conv_transpose": _conv_transpose,
    **SHAPE_CALLS,
}
