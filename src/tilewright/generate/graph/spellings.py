"""Calls as syntax, and NumPy's other spellings of what a formula can already say."""

import ast
import math
from copy import deepcopy
from dataclasses import dataclass

from tilewright.generate.graph.calls import CALLS
from tilewright.generate.graph.signature import DTYPES

_MODULES = ("np", "np.lib.stride_tricks", "np.linalg")
_CALL_ALIASES = {
    **{"amax": "max", "amin": "min", "concat": "concatenate", "flatten": "ravel"},
    **dict.fromkeys(("conv1d", "conv2d", "conv3d"), "conv"),
}
# In terms of the arguments `a` and `b`. Each stands once, so that nesting does not multiply the text.
_MEANINGS = {
    **dict.fromkeys(("copy", "asarray", "ascontiguousarray"), "a"),
    **{name: f"a.astype({name})" for name in DTYPES},
    **{"negative": "-a", "invert": "~a", "bitwise_not": "~a", "logical_not": "not a"},
    **{"true_divide": "a / b", "floor_divide": "a // b", "mod": "a % b", "remainder": "a % b"},
    **{"left_shift": "a << b", "right_shift": "a >> b", "logical_and": "a and b", "logical_or": "a or b"},
    **{"bitwise_and": "a & b", "bitwise_or": "a | b", "bitwise_xor": "a ^ b"},
    **{"isnan": "not abs(a) <= inf", "isinf": "abs(a) == inf", "isfinite": "abs(a) < inf"},
    **{"zeros": "broadcast_to(0.0, a)", "ones": "broadcast_to(1.0, a)", "full": "broadcast_to(b, a)"},
    "len": "a.shape[0]",
}
# `dtype=` converts their operands as well as their result.
_ACCUMULATING = ("sum", "prod", "mean", "cumsum", "cumprod", "matmul", "einsum")
_CREATING = ("arange", "zeros", "ones", "full", "zeros_like", "ones_like", "asarray")


@dataclass(frozen=True)
class Call:
    """A function, or a method as one. `is_pointwise` tells `max(x, y)` from `max(x, axis=1)`."""

    name: str
    arguments: list[ast.expr]
    keywords: list[ast.keyword]
    is_pointwise: bool


def call_of(node: ast.Call) -> Call | None:
    arguments = list(node.args)
    match node.func:
        case ast.Name(id=name):
            is_bare = True
        case ast.Attribute(value=owner, attr=name):
            is_bare = False
            if ast.unparse(owner) not in _MODULES:
                if name in ("reshape", "transpose") and len(arguments) > 1:
                    arguments = [ast.Tuple(arguments)]
                arguments.insert(0, owner)
        case _:
            return None
    is_pair = is_bare and name in ("max", "min") and len(arguments) == 2 and not node.keywords
    name = _CALL_ALIASES.get(name, name)
    return Call(name, arguments, node.keywords, is_pair or name not in CALLS)


def respelt(tree: ast.expr) -> ast.expr:
    result: ast.expr = _Respeller().visit(deepcopy(tree))
    return result


def _function(name: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name("np"), name), arguments, keywords)


def _converted(node: ast.expr, dtype: ast.expr) -> ast.expr:
    is_subscripts = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return node if is_subscripts else _function("astype", [node, dtype], [])


def _is_idle(call: Call, keyword: ast.keyword) -> bool:
    """It does not change the result."""
    is_default_mode = (call.name, ast.unparse(keyword)) == ("pad", "mode='constant'")
    return is_default_mode or (call.name, keyword.arg) == ("einsum", "optimize")


def _clip(call: Call) -> ast.expr | None:
    """Its bounds may be named, and one of them may be None."""
    given = dict(zip(("x", "min", "max"), call.arguments, strict=False))
    given |= {str(each.arg).removeprefix("a_"): each.value for each in call.keywords}
    if len(given) < len(call.arguments) + len(call.keywords) or not {"x"} < set(given) <= {"x", "min", "max"}:
        return None
    bounds = {key: given[key] for key in ("min", "max") if key in given and ast.unparse(given[key]) != "None"}
    if len(bounds) != 1 or (len(given) == 2 and not call.keywords):
        return _function("clip", [given["x"], *bounds.values()], []) if call.keywords else None
    return _function("maximum" if "min" in bounds else "minimum", [given["x"], *bounds.values()], [])


class _Respeller(ast.NodeTransformer):
    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id in ("np", "numpy", "math"):
            return ast.Constant(math.e) if node.attr == "e" else ast.Attribute(ast.Name("np"), node.attr)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return _respelt_call(node)


def _respelt_call(node: ast.Call) -> ast.expr:
    if not (call := call_of(node)):
        return node
    node.keywords[:] = [each for each in call.keywords if not _is_idle(call, each)]
    name, arguments, keywords = call.name, call.arguments, node.keywords
    dtype = next((each.value for each in keywords if each.arg == "dtype"), None)
    if dtype and name in (*_ACCUMULATING, *_CREATING):
        if name in _ACCUMULATING:
            count = len(arguments) if name in ("matmul", "einsum") else 1
            arguments[:count] = [_converted(each, dtype) for each in arguments[:count]]
        others = [each for each in keywords if each.arg != "dtype"]
        return _converted(_respelt_call(_function(name, arguments, others)), dtype)
    if name in ("clip", "clamp"):
        return _clip(call) or node
    if name == "float" and (text := ast.unparse(node)) in ("float('inf')", "float('-inf')"):
        return ast.UnaryOp(ast.USub(), ast.Name("inf")) if "-" in text else ast.Name("inf")
    if name in _MEANINGS and not keywords:
        meaning = ast.parse(_MEANINGS[name], mode="eval").body
        wanted = sorted({"a", "b"} & {each.id for each in ast.walk(meaning) if isinstance(each, ast.Name)})
        if len(wanted) == len(arguments):
            filled: ast.expr = _Filler(dict(zip(wanted, arguments, strict=True))).visit(meaning)
            return filled
    return node


@dataclass
class _Filler(ast.NodeTransformer):
    arguments: dict[str, ast.expr]

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.arguments.get(node.id, node)
