"""A formula as NumPy source. It is the user's own syntax tree, not the graph, so it can judge the kernel."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from tilewright.core.dtypes import DType
from tilewright.generate.graph.functions import ALIASES, COMPOSITES, PRIMITIVES
from tilewright.generate.graph.helpers import HELPERS
from tilewright.generate.graph.nodes import Node
from tilewright.generate.graph.reading import SYMBOLS, Formula
from tilewright.generate.graph.signature import solve
from tilewright.generate.graph.sizes import LEADING, ONE, ZERO, Size
from tilewright.generate.graph.spellings import Call, call_of
from tilewright.generate.graph.syntax import CONSTANTS

NUMPY_NAMES = {
    **{name: each.numpy for name, each in PRIMITIVES.items() if name != "erf"},
    **{name: each.numpy for name, each in COMPOSITES.items() if each.numpy},
    **{"where": "where", "and": "logical_and", "or": "logical_or", "not": "logical_not"},
}
_INT32_RESULTS = ("sum", "prod", "cumsum", "cumprod", "argmax", "argmin", "arange", "einsum")
_SUBMODULES = {"sliding_window_view": "lib.stride_tricks.", "norm": "linalg."}


def numpy_source(formula: Formula) -> tuple[list[str], dict[str, str]]:
    """The lines of the reference's body, and the body of each function that NumPy lacks, by its signature."""
    writer = _Writer(formula)
    body = [f"{name} = {ast.unparse(writer.source(tree))}" for name, tree in formula.equations.items()]
    inputs, lines = formula.graph.inputs, []
    if any(isinstance(value, Size) and value.symbols for value in formula.values.values()):
        for each in solve(inputs):
            length = f"{each.tensor.name}.shape[{each.axis}]"
            length = length if each.offset == ZERO else f"({length} - {each.offset.factor()})"
            length = length if each.factor == ONE else f"{length} // {each.factor.factor()}"
            lines += [f"{each.name} = {length}"] * (each.name != LEADING)
    lines += [
        f"{name} = {name}.astype(np.int32)"
        for name, tensor in inputs.items()
        if tensor.dtypes[0].kind in ("int", "uint") and tensor.dtypes[0].bits < 32
    ]
    helpers = {
        f"{name}({parameters})": text
        for name, (parameters, text) in HELPERS.items()
        if name in writer.functions
    }
    return lines + body, _numpy_helpers(writer.functions) | helpers


def _numpy_helpers(operations: Iterable[str]) -> dict[str, str]:
    """The body of each function that NumPy lacks, by its signature."""
    helpers = {}
    for name in sorted(operations):
        if name == "erf":
            helpers["erf(x)"] = "np.vectorize(math.erf, otypes=[float])(x)"
        elif name in COMPOSITES and COMPOSITES[name].textbook:
            helpers[f"{name}({', '.join(COMPOSITES[name].parameters)})"] = COMPOSITES[name].textbook
    return helpers


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name), list(arguments), [])


def _as(value: ast.expr, dtype: str) -> ast.expr:
    return ast.Call(ast.Attribute(value, "astype"), [ast.Name(dtype)], [])


@dataclass
class _Writer:
    formula: Formula
    functions: set[str] = field(default_factory=set)

    def kind(self, node: ast.expr) -> str:
        value = self.formula.values.get(node)
        return value.kind if isinstance(value, Node) else "float" if isinstance(value, float) else ""

    def number(self, node: ast.expr) -> ast.expr:
        """NumPy would add two conditions as `or`, and refuses to negate one."""
        return _call("np.int32", self.source(node)) if self.kind(node) == "bool" else self.source(node)

    def source(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Name(id=name) if name in (*CONSTANTS, "newaxis"):
                return ast.Name(f"np.{name}")
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return ast.Tuple(list(map(self.source, items)))
            case ast.Attribute(value=owner, attr="T"):
                return _call("np.transpose", self.source(owner))
            case ast.Attribute(value=owner, attr="mT"):
                return _call("np.swapaxes", self.source(owner), ast.Constant(-1), ast.Constant(-2))
            case ast.Attribute(value=owner, attr="shape"):
                return _call("np.shape", self.source(owner))
            case ast.Slice(lower=lower, upper=upper, step=step):
                return ast.Slice(*(each and self.source(each) for each in (lower, upper, step)))
            case ast.Subscript(value=owner, slice=index):
                return ast.Subscript(self.source(owner), self.source(index))
            case ast.UnaryOp(op=ast.Not() | ast.Invert(), operand=inner) if self.kind(node) == "bool":
                return _call("np.logical_not", self.source(inner))
            case ast.UnaryOp(op=op, operand=inner):
                return ast.UnaryOp(op, self.number(inner))
            case ast.BinOp(left=left, op=ast.BitAnd() | ast.BitOr() | ast.BitXor() as op, right=right) if (
                self.kind(node) == "bool"
            ):
                return _call(
                    f"np.logical_{SYMBOLS.get(type(op), 'xor')}", self.source(left), self.source(right)
                )
            case ast.BinOp(left=left, op=op, right=right):
                return ast.BinOp(self.number(left), op, self.number(right))
            case ast.BoolOp(op=op, values=values):
                name = f"np.logical_{SYMBOLS[type(op)]}"
                return reduce(lambda a, b: _call(name, a, b), map(self.source, values))
            case ast.Compare(left=left, ops=ops, comparators=others):
                sides = list(map(self.source, [left, *others]))
                pairs: list[ast.expr] = [
                    ast.Compare(a, [op], [b]) for op, a, b in zip(ops, sides, sides[1:], strict=False)
                ]
                return reduce(lambda a, b: _call("np.logical_and", a, b), pairs)
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return self._function(Call("where", [test, body, otherwise], [], True), node)
            case ast.Call() if call := call_of(node):
                return self._function(call, node)
        return node

    def _function(self, call: Call, node: ast.expr) -> ast.expr:
        name, is_int = call.name, self.kind(node) == "int"
        if name == "astype":
            given = dict(zip(("x", "dtype"), call.arguments, strict=False))
            given |= {str(each.arg): each.value for each in call.keywords}
            dtype = self.formula.values[given["dtype"]]
            assert isinstance(dtype, DType)
            return self._astype(given["x"], dtype)
        if call.is_pointwise:
            name = ALIASES.get(name, name)
            self.functions.add(name)
            conditions = call.arguments[: name == "where"]
            arguments = [*map(self.source, conditions), *map(self.number, call.arguments[len(conditions) :])]
            result = _call(f"np.{NUMPY_NAMES[name]}" if name in NUMPY_NAMES else name, *arguments)
            return (
                _as(result, "np.int32")
                if is_int and name in ("where", "round", "floor", "ceil", "trunc")
                else result
            )
        self.functions |= {name} & set(HELPERS)
        module = "" if name in HELPERS else f"np.{_SUBMODULES.get(name, '')}"
        keywords = [ast.keyword(each.arg, self.source(each.value)) for each in call.keywords]
        arguments = list(
            map(self.source if self.kind(node) == "bool" or name == "split" else self.number, call.arguments)
        )
        result = ast.Call(ast.Name(module + name), arguments, keywords)
        return _as(result, "np.int32") if is_int and name in _INT32_RESULTS else result

    def _astype(self, node: ast.expr, dtype: DType) -> ast.expr:
        value = self.source(node)
        if not getattr(self.formula.values[node], "shape", ()):  # It may be one of Python's own numbers.
            value = _call("np.asarray", value)
        if dtype.kind == "bool":
            return ast.Compare(value, [ast.NotEq()], [ast.Constant(0)])
        if dtype.kind == "float":
            if dtype.bits < 32:
                value = _as(value, "np.float16" if dtype.name == "float16" else "ml_dtypes.bfloat16")
            return value if dtype.bits == 32 and self.kind(node) == "float" else _as(value, "np.float64")
        if self.kind(node) == "float":
            limits = np.iinfo(dtype.numpy)
            value = _call("np.clip", value, ast.Constant(int(limits.min)), ast.Constant(int(limits.max)))
        return _as(_as(value, f"np.{dtype}") if dtype.bits < 32 else value, "np.int32")
