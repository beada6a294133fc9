"""`@` and `einsum`. A product of matrices is a node for the cube; any other is a sum for the vector cores."""

import re
from collections.abc import Hashable, Mapping, Sequence

from tilewright.core.errors import InputError
from tilewright.generate.graph.arithmetic import apply, as_float
from tilewright.generate.graph.factors import factor_dtypes, place_of
from tilewright.generate.graph.nodes import Graph, Node, position
from tilewright.generate.graph.reductions import reduction
from tilewright.generate.graph.sizes import ONE, ZERO, Size, product, shape_text, size
from tilewright.generate.graph.views import has_leading, view

# With more, the sum of products of int8 could overflow, and the cube would saturate where NumPy wraps.
MAX_INT8_DEPTH = 2**17 - 1

Labels = Sequence[Hashable]
# A tensor, with a label for each of its axes. Equal labels are one axis.
Labelled = tuple[Node, Labels]


def matmul(graph: Graph, left: Node, right: Node) -> Node:
    shapes = (left.shape, right.shape)
    if not all(shapes) or left.shape[-1] != right.shape[-min(2, len(right.shape))]:
        raise InputError("generate.product.sizes", shapes=list(map(shape_text, shapes)))
    for shape, other in (shapes, shapes[::-1]):
        # The result must mean the same for any number of leading axes.
        if has_leading(shape) and not has_leading(other) and len(other) > max(len(shape) - 1, 2):
            raise InputError("generate.graph.leading_axes")
    if (has_leading(right.shape) and len(right.shape) < 3) or (
        has_leading(left.shape) and not left.shape[1:]
    ):
        raise InputError("generate.graph.leading_axes")
    rows, columns = ["m"] * (len(left.shape) > 1), ["n"] * (len(right.shape) > 1)
    batch = [range(2 - len(shape), 0) for shape in shapes]
    return contract(
        graph,
        (left, [*batch[0], *rows, "k"]),
        (right, [*batch[1], "k", *columns]),
        [*max(batch, key=len), *rows, *columns],
    )


def einsum(graph: Graph, subscripts: str, operands: Sequence[Node]) -> Node:
    """More than two operands are multiplied from left to right."""
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    terms = given.split(",")
    if len(terms) != len(operands):
        raise InputError("generate.product.subscripts")
    labelled = [(node, _labels(term, len(node.shape))) for node, term in zip(operands, terms, strict=True)]
    every = [label for _, labels in labelled for label in labels]
    spare = len({label for label in every if isinstance(label, int)})
    if not arrow:
        wanted = "..." + "".join(
            sorted(each for each in every if isinstance(each, str) and every.count(each) == 1)
        )
    result = _labels(wanted, len(wanted.replace(".", "")) + spare)
    if len(set(result)) < len(result) or not set(result) <= set(every):
        raise InputError("generate.product.subscripts")
    if any(has_leading(node.shape) and isinstance(labels[0], str) for node, labels in labelled):
        raise InputError("generate.graph.leading_axes")
    first, *rest = labelled
    for number, second in enumerate(rest):
        later = {label for _, labels in rest[number + 1 :] for label in labels}
        kept = [each for each in dict.fromkeys([*result, *first[1], *second[1]]) if each in (*result, *later)]
        kept = [each for each in kept if each in (*first[1], *second[1])]
        first = contract(graph, first, second, kept), kept
    sizes = _sizes([first])
    return _arranged(graph, _summed(graph, first, result, sizes), result, sizes)


def contract(graph: Graph, left: Labelled, right: Labelled, result: Labels) -> Node:
    """The product, summed over the labels that `result` lacks."""
    sizes = _sizes([left, right])
    left, right = (
        _summed(graph, left, [*result, *_varying(right)], sizes),
        _summed(graph, right, [*result, *_varying(left)], sizes),
    )
    summed = [each for each in _varying(left) if each not in result]
    kept = [each for each in result if sizes[each] != ONE]
    dtypes = factor_dtypes(graph, left[0], right[0])
    for first, second in ((left, right), (right, left)) if dtypes and summed else ():
        if order := _cube_order(graph, first, second, kept, summed, sizes):
            factors = tuple(_arranged(graph, each, [*order, *summed], sizes) for each in (first, second))
            is_int = dtypes is not None and dtypes[0].kind == "int"
            if is_int:
                graph.require(size(MAX_INT8_DEPTH) - product(sizes[each] for each in summed))
            shape = tuple(sizes[each] for each in order)
            node = graph.add("product", factors, shape, "int" if is_int else "float", dtypes)
            node = as_float(graph, node) if "float" in (left[0].kind, right[0].kind) else node
            return _arranged(graph, (node, order), result, sizes)
    labels = [*kept, *summed]
    terms = apply(graph, "*", *(_arranged(graph, each, labels, sizes) for each in (left, right)))
    return _arranged(graph, _summed(graph, (terms, labels), kept, sizes), result, sizes)


def _cube_order(
    graph: Graph,
    left: Labelled,
    right: Labelled,
    kept: Labels,
    summed: Labels,
    sizes: Mapping[Hashable, Size],
) -> Labels | None:
    """The kept labels with those of the rows and the columns last, if each factor has an axis of its own.

    Where the right factor is looked up for each row, rows that name the same matrix form a group.
    """
    rows = [each for each in kept if each not in _varying(right)]
    columns = [each for each in kept if each not in _varying(left)]
    if columns and not rows:
        labels = [*kept, *summed]
        place = place_of(_arranged(graph, right, labels, sizes))
        if place.is_matrix(labels.index(columns[-1]), len(labels) - 1) and not any(
            place.looks_up(labels.index(each)) for each in summed
        ):
            rows = [
                each
                for axis, each in enumerate(kept)
                if place.looks_up(axis) and place.step(axis) == ZERO and each not in columns
            ]
    elif columns and kept[-1] == rows[-1]:
        return None  # With the factors the other way round, the result needs no transpose.
    if not (rows and columns):
        return None
    return [*(each for each in kept if each not in (rows[-1], columns[-1])), rows[-1], columns[-1]]


def _labels(term: str, rank: int) -> list[Hashable]:
    """The axes that `...` stands for are counted from their end."""
    before, dots, after = term.partition("...")
    spare = rank - len(before + after)
    if not re.fullmatch("[A-Za-z]*", before + after) or spare < 0 or (spare and not dots):
        raise InputError("generate.product.subscripts")
    return [*before, *range(-spare, 0), *after]


def _sizes(operands: Sequence[Labelled]) -> dict[Hashable, Size]:
    sizes: dict[Hashable, Size] = {}
    for node, labels in operands:
        for label, length in zip(labels, node.shape, strict=True):
            if sizes.setdefault(label, length) == ONE:
                sizes[label] = length
            elif length not in (ONE, sizes[label]):
                raise InputError(
                    "generate.product.sizes", shapes=[shape_text(each.shape) for each, _ in operands]
                )
    return sizes


def _varying(operand: Labelled) -> list[Hashable]:
    node, labels = operand
    return list(dict.fromkeys(each for each, length in zip(labels, node.shape, strict=True) if length != ONE))


def _arranged(graph: Graph, operand: Labelled, wanted: Labels, sizes: Mapping[Hashable, Size]) -> Node:
    """With an axis for each of `wanted`, which has size 1 where the operand does not vary along it."""
    (node, labels), varying = operand, _varying(operand)
    index = [
        ZERO if length == ONE else position(wanted.index(each))
        for each, length in zip(labels, node.shape, strict=True)
    ]
    return view(graph, node, [sizes[each] if each in varying else ONE for each in wanted], index)


def _summed(graph: Graph, operand: Labelled, kept: Labels, sizes: Mapping[Hashable, Size]) -> Labelled:
    """Over all its labels but `kept`."""
    labels = _varying(operand)
    axes = [axis - len(labels) for axis, each in enumerate(labels) if each not in kept]
    if not axes:
        return operand
    return reduction(graph, "sum", _arranged(graph, operand, labels, sizes), axes, keepdims=True), labels
