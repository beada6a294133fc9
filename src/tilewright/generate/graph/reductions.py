"""Reductions and running totals along any axes."""

import math

from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError
from tilewright.generate.graph.arithmetic import apply, as_float, as_int
from tilewright.generate.graph.nodes import Graph, Node, position
from tilewright.generate.graph.sizes import ONE, ZERO, product, size
from tilewright.generate.graph.views import Axes, distinct_axes, has_leading, reshape, view

OPERATORS = {"sum": "+", "prod": "*", "max": "max", "min": "min"}
REDUCTIONS = (*OPERATORS, "mean", "var", "std", "argmax", "argmin")
SCANS = {"cumsum": "+", "cumprod": "*"}
# Positions are found as floats, which are exact up to here.
MAX_ARGMAX_LENGTH = 2**24
# A reduction of fewer elements is not worth a second stage.
MIN_SPLIT_LENGTH = 4096
# With a number, the size that says into how many parts the tiling function splits a reduction.
PARTS = "%parts"


def reduction(graph: Graph, name: str, node: Node, axis: Axes | None, keepdims: bool, ddof: int = 0) -> Node:
    every = range(len(node.shape))
    axes = tuple(every) if axis is None else tuple(sorted(distinct_axes(node.shape, axis)))
    if axis is None and has_leading(node.shape) and (keepdims or name.startswith("arg")):
        raise InputError("generate.graph.leading_axes")
    result = _keeping_axes(graph, name, node, axes, ddof)
    if keepdims:
        return result
    kept = [each for each in every if each not in axes]
    index = [position(kept.index(each)) if each in kept else ZERO for each in every]
    return view(graph, result, [node.shape[each] for each in kept], index)


def scan(graph: Graph, name: str, node: Node, axis: int | None) -> Node:
    if axis is None:
        node, axis = reshape(graph, node, (size(-1),)), 0
    node, axes = _as_number(graph, node), distinct_axes(node.shape, axis)
    if node.shape[axes[0]] == ONE:
        return node
    return graph.add("scan", (node,), node.shape, node.kind, (SCANS[name], axes))


def _as_number(graph: Graph, node: Node) -> Node:
    if node.kind == "long":
        raise InputError("generate.graph.int64")
    return as_int(graph, node) if node.kind == "bool" else node


def _keeping_axes(graph: Graph, name: str, node: Node, axes: tuple[int, ...], ddof: int = 0) -> Node:
    def along(name: str, node: Node) -> Node:
        return _keeping_axes(graph, name, node, axes, ddof)

    lengths = tuple(length if axis in axes else ONE for axis, length in enumerate(node.shape))
    count = product(lengths)
    match name:
        case "mean":
            return apply(graph, "/", along("sum", as_float(graph, node)), count)
        case "var":
            squares = apply(graph, "square", apply(graph, "-", node, along("mean", node)))
            graph.require(count - ddof - 1)
            return apply(graph, "/", along("sum", squares), count - ddof)
        case "std":
            return apply(graph, "sqrt", along("var", node))
        case "argmax" | "argmin":
            graph.require(size(MAX_ARGMAX_LENGTH) - count)
            places = reshape(graph, graph.add("arange", (), (count,), "int"), lengths)
            is_best = apply(graph, "==", node, along(name.removeprefix("arg"), node))
            if node.kind == "float":  # NumPy gives the first NaN.
                is_best = apply(graph, "or", apply(graph, "!=", node, node), is_best)
            first = along("min", apply(graph, "where", is_best, places, math.inf))
            return graph.add("to_int", (first,), first.shape, "int", dtype=parse_dtype("int64"))
    return _reduce(graph, OPERATORS[name], _as_number(graph, node), axes)


def _reduce(graph: Graph, operator: str, node: Node, axes: tuple[int, ...]) -> Node:
    """With no rows to share, cores share the reduced axes, and a second reduction joins their parts."""
    axes = tuple(axis for axis in axes if node.shape[axis] != ONE)
    if not axes:
        return node
    shape = tuple(ONE if axis in axes else length for axis, length in enumerate(node.shape))
    count = product(node.shape[axis] for axis in axes).constant
    has_rows = any(length != ONE for length in shape[: max(axes)])
    if has_rows or (count is not None and count < MIN_SPLIT_LENGTH):
        return graph.add("reduce", (node,), shape, node.kind, (operator, axes))
    number = graph.splits.setdefault((node, operator, axes), len(graph.splits))
    parts = graph.add("partial", (node,), (size(f"{PARTS}{number}"), *shape), node.kind, (operator, axes))
    joined = graph.add("reduce", (parts,), (ONE, *shape), node.kind, (operator, (0,)))
    return view(graph, joined, shape, [ZERO, *map(position, range(len(shape)))])
