"""Sizes for the open dimensions of an ONNX graph's inputs, and which dimension is the batch."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import onnx

from tilewright.core.errors import InputError, unknown_name
from tilewright.core.messages import Message, say
from tilewright.core.text import decoded
from tilewright.plan.limits import MAX_DIMENSION

_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
}
_NAME = re.compile(r"\b[A-Za-z_]\w*")
_FORMULA = re.compile(r"[\w ()]+(?:[-+*/%]+[\w ()]+){1,20}")
_IS_BATCH = re.compile("batch", re.IGNORECASE)
_IS_NO_BATCH = re.compile("seq|len|time|token|height|width", re.IGNORECASE)


@dataclass(frozen=True)
class Inputs:
    """`batched` inputs have the batch among their dimensions.

    A fixed batch also stands in the graph's constants, so the work is multiplied by `scale` instead.
    """

    batched: frozenset[str]
    own_batch: int
    scale: Fraction
    notes: tuple[str, ...]


def fix_inputs(graph: onnx.GraphProto, batch: int | None, dims: Mapping[str, int]) -> Inputs:
    """Give each open dimension a size, in place."""
    _decode_names(graph)
    stored = {tensor.name for tensor in graph.initializer}
    shapes = {each.name: each.type.tensor_type.shape.dim for each in graph.input if each.name not in stored}
    written = {dim.dim_param for shape in shapes.values() for dim in shape if dim.dim_param}
    symbols = {symbol for text in written for symbol in _symbols(text, written | dims.keys())}
    if unknown := sorted(dims.keys() - symbols - written):
        raise unknown_name(Message("plan.quantity.symbolic_dimension"), unknown[0], sorted(symbols))
    name, axis = _batch_axis(graph, shapes)
    batched, own_batch, scale, sizes, notes = set(shapes), 1, Fraction(batch or 1), dict(dims), []
    if name:
        lead = shapes[name][axis]
        batched = {other for other, shape in shapes.items() if _has(shape, lead, axis)}
        if lead.dim_value > 0:
            own_batch, scale = lead.dim_value, Fraction(batch or lead.dim_value, lead.dim_value)
            notes += [say("plan.onnx.batch_axis", name=name, axis=axis, size=own_batch)] if scale != 1 else []
        elif batch:
            scale = Fraction(1)
            if lead.dim_param:
                sizes.setdefault(lead.dim_param, batch)
            else:
                for other in batched:
                    shapes[other][axis].dim_value = batch

    assumed = {symbol for text in written - sizes.keys() for symbol in _symbols(text, symbols)} - sizes.keys()
    sizes = dict.fromkeys(assumed, 1) | sizes
    for dim in (dim for shape in shapes.values() for dim in shape if _is_open(dim)):
        if not dim.dim_param:
            assumed.add(say("plan.onnx.unnamed"))
        dim.dim_value = _size(dim.dim_param, sizes) if dim.dim_param else 1
    for each in (*graph.value_info, *graph.output):
        for dim in each.type.tensor_type.shape.dim:
            with suppress(InputError):  # It stays open, for inference to find.
                if dim.dim_param:
                    dim.dim_value = _size(dim.dim_param, sizes)
    notes += [say("plan.onnx.assumed", names=sorted(assumed))] if assumed else []
    return Inputs(frozenset(batched), own_batch, scale, tuple(notes))


def _decode_names(graph: onnx.GraphProto) -> None:
    """Protobuf gives bytes for a name that is not UTF-8."""
    for each in (*graph.input, *graph.value_info, *graph.output):
        for dim in each.type.tensor_type.shape.dim:
            if isinstance(dim.dim_param, bytes):
                dim.dim_param = decoded(dim.dim_param)


def _batch_axis(graph: onnx.GraphProto, shapes: Mapping[str, Any]) -> tuple[str, int]:
    """An input and its axis: the one named so, or else the first of the first. No name if there is none."""
    for name, shape in shapes.items():
        for axis, dim in enumerate(shape):
            if _IS_BATCH.search(dim.dim_param) and not _FORMULA.fullmatch(dim.dim_param):
                return name, axis
    name = next((name for name, shape in shapes.items() if len(shape) > 1), "")
    time_first = any(
        node.op_type in ("LSTM", "GRU", "RNN")
        and node.input[:1] == [name]
        and not any(each.name == "layout" and each.i for each in node.attribute)
        for node in graph.node
    )
    if not name or _IS_NO_BATCH.search(shapes[name][time_first].dim_param):
        return "", 0
    return name, int(time_first)


def _is_open(dim: Any) -> bool:
    return not dim.HasField("dim_value") or dim.dim_value < 0


def _has(shape: Any, batch: Any, axis: int) -> bool:
    if batch.dim_param:
        return any(batch.dim_param in (dim.dim_param, *_NAME.findall(dim.dim_param)) for dim in shape)
    return len(shape) > axis and not shape[axis].dim_param and shape[axis].dim_value == batch.dim_value


def _symbols(text: str, known: set[str]) -> Iterator[str]:
    """The names in a formula such as `past + 1`. `batch-size` is one name, unless its parts are known."""
    names = _NAME.findall(text)
    is_formula = _FORMULA.fullmatch(text) and (not re.fullmatch(r"[\w-]+", text) or known.issuperset(names))
    yield from names if is_formula else [text]


def _size(text: str, sizes: Mapping[str, int]) -> int:
    def value(node: ast.expr) -> int:
        if isinstance(node, ast.BinOp):
            return _OPERATORS[type(node.op)](value(node.left), value(node.right))
        return int(ast.unparse(node)) if isinstance(node, ast.Constant) else sizes[ast.unparse(node)]

    if text in sizes:
        return sizes[text]
    with suppress(SyntaxError, KeyError, ValueError, ZeroDivisionError):
        if (
            _FORMULA.fullmatch(text)
            and 0 <= (size := value(ast.parse(text.strip(), mode="eval").body)) <= MAX_DIMENSION
        ):
            return size
    raise InputError("plan.onnx.formula", text=text)
