"""Reading `x=bfloat16[M,2*N]`, and how a call's shapes then give each named size."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tilewright.core.dtypes import DType, parse_dtype
from tilewright.core.errors import InputError
from tilewright.generate.graph.nodes import Tensor
from tilewright.generate.graph.sizes import LEADING, MAX_CONSTANT_SIZE, ZERO, Size, size
from tilewright.generate.graph.syntax import quoted, tree_of

DTYPES = ("float16", "bfloat16", "float32", "int8", "uint8", "int16", "int32", "int64", "bool")
MAX_AXES_IN_GM = 8


@dataclass(frozen=True)
class Solution:
    """The size `name` is (the length of the tensor's axis - offset) / factor. Axes are negative."""

    name: str
    tensor: Tensor
    axis: int
    offset: Size
    factor: Size


def tensor_dtype(text: str) -> DType:
    dtype = parse_dtype(text)
    if dtype.name not in DTYPES:
        raise InputError("generate.graph.dtype", dtype=dtype, allowed=DTYPES)
    return dtype


def parse_input(name: str, text: str, defaults: Sequence[DType]) -> tuple[Tensor, str]:
    """Also the text after the shape, such as `:0..1`, which bounds the values of its test cases."""
    match = re.fullmatch(r"\s*(\w*)\s*(\[[^\]]*\])(:.*)?\s*", text)
    tree = tree_of(match[2]) if match else None
    if not match or not isinstance(tree, ast.List) or len(tree.elts) > MAX_AXES_IN_GM:
        raise InputError("generate.graph.input", name=name, text=quoted(text), limit=MAX_AXES_IN_GM)
    shape = tuple(_size_of(each, name, text) for each in tree.elts)
    if any((each * -1).is_never_negative for each in shape):
        raise InputError("generate.graph.input", name=name, text=quoted(text), limit=MAX_AXES_IN_GM)
    dtypes = (tensor_dtype(match[1]),) * len(defaults) if match[1] else tuple(defaults)
    return Tensor(name, shape, dtypes), match[3] or ""


def symbols_of(tensors: Iterable[Tensor]) -> list[str]:
    found = (name for tensor in tensors for length in tensor.shape for name in sorted(length.symbols))
    return list(dict.fromkeys(found))


def solve(inputs: Mapping[str, Tensor]) -> list[Solution]:
    """In an order in which each needs only those before it."""
    axes = [(each, axis) for each in inputs.values() for axis in range(-len(each.shape), 0)]
    axes.sort(key=lambda pair: len(str(pair[0].shape[pair[1]])))
    found: dict[str, Solution] = {}
    for _ in symbols_of(inputs.values()):
        for tensor, axis in axes:
            length = tensor.shape[axis]
            if len(unknown := length.symbols - set(found)) == 1:
                (name,) = unknown
                offset, factor = length.substitute({name: ZERO}), length.coefficient(name)
                if factor * size(name) + offset == length and (factor - 1).is_never_negative:
                    found[name] = Solution(name, tensor, axis, offset, factor)
                    break
    for name in symbols_of(inputs.values()):
        if name not in found:
            raise InputError("generate.graph.unsolved", name=name)
    return list(found.values())


def _size_of(node: ast.expr, name: str, text: str) -> Size:
    match node:
        case ast.Constant(value=int() as number) if number <= MAX_CONSTANT_SIZE:
            return size(int(number))
        case ast.Constant(value=value) if value is ...:
            return size(LEADING)
        case ast.Name(id=symbol):
            return size(symbol)
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub() | ast.Mult() as op, right=right):
            first, second = _size_of(left, name, text), _size_of(right, name, text)
            result = {ast.Add: first + second, ast.Sub: first - second, ast.Mult: first * second}[type(op)]
            if not result.is_short:
                raise InputError("generate.graph.long_size")
            return result
    raise InputError("generate.graph.input", name=name, text=quoted(text), limit=MAX_AXES_IN_GM)
