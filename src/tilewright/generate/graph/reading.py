"""Reading a formula over declared inputs into a graph. The text is parsed, and never executed."""

import ast
import operator
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from inspect import signature

from tilewright.core.dtypes import DType, parse_dtype
from tilewright.core.errors import InputError, unknown_name
from tilewright.core.messages import Message
from tilewright.generate.graph.arguments import WrongArgumentError, operand, whole
from tilewright.generate.graph.arithmetic import apply, as_condition
from tilewright.generate.graph.calls import CALLS
from tilewright.generate.graph.functions import ALIASES, FUNCTION_NAMES, OPERAND_COUNTS
from tilewright.generate.graph.helpers import HELPERS
from tilewright.generate.graph.nodes import Graph, Kind, Node, Tensor
from tilewright.generate.graph.signature import MAX_AXES_IN_GM, symbols_of, tensor_dtype
from tilewright.generate.graph.sizes import LEADING, Size, size
from tilewright.generate.graph.spellings import Call, call_of, respelt
from tilewright.generate.graph.syntax import (
    CONSTANTS,
    MAX_QUOTED_CHARACTERS,
    OPERATORS,
    function_named,
    quoted,
    split_equations,
    tree_of,
)
from tilewright.generate.graph.views import Slice, Subscript, axes_of, has_leading, subscript
from tilewright.generate.names import check_names

SYMBOLS = {**OPERATORS, ast.FloorDiv: "//", ast.Mod: "%", ast.LShift: "<<", ast.RShift: ">>"}
_BITWISE = {ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"}
_ON_NUMBERS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
}
_FLOAT, _INT, _BOOL = map(parse_dtype, ("float32", "int32", "bool"))


@dataclass
class Formula:
    """`values` has what each piece of the syntax trees came to."""

    graph: Graph
    equations: dict[str, ast.expr] = field(default_factory=dict)
    values: dict[ast.expr, object] = field(default_factory=dict)

    @property
    def lines(self) -> list[str]:
        return [f"{name} = {ast.unparse(tree)}" for name, tree in self.equations.items()]


def read_formula(text: str, inputs: Mapping[str, Tensor], attributes: Collection[str] = ()) -> Formula:
    trees = ((name, respelt(tree_of(source))) for name, source in split_equations(text))
    return read_equations(trees, inputs, attributes)


def read_equations(
    trees: Iterable[tuple[str, ast.expr]], inputs: Mapping[str, Tensor], attributes: Collection[str]
) -> Formula:
    graph = Graph(dict(inputs))
    dims = [name for name in symbols_of(inputs.values()) if name != LEADING]
    scope: dict[str, object] = {name: size(name) for name in dims}
    for name in (*inputs, *attributes):
        if name in scope:
            raise InputError("generate.formula.has_value", target=name)
        scope[name] = (
            _input(graph, inputs[name]) if name in inputs else graph.add("attribute", (), (), "float", name)
        )
    reader = _Reader(Formula(graph), scope)
    equations = reader.formula.equations
    for name, tree in _assigned(reader, trees):
        if name in equations:
            raise InputError("generate.formula.assigned_twice", target=name)
        if name in scope:
            raise InputError("generate.formula.has_value", target=name)
        equations[name] = tree
        scope[name] = reader.value(tree)
        if not isinstance(scope[name], Node | Size | float):
            raise InputError("generate.graph.not_allowed", text=quoted(ast.unparse(tree)))
    outputs = [name for name in equations if not name.startswith("_")]
    _check_names(scope, [*inputs, *attributes, *outputs], dims)
    for name in reader.called & set(scope):
        raise InputError("generate.formula.function_as_name", name=name)
    for name in (*inputs, *attributes, *equations):
        if name not in reader.read and name not in outputs:
            raise InputError("generate.formula.unused", name=quoted(name))
    if not outputs:
        raise InputError("generate.formula.no_output")
    for name in outputs:
        node = scope[name]
        if not isinstance(node, Node):
            raise InputError("generate.formula.no_shape", name=name)
        graph.outputs[_output(name, node, inputs.values())] = node
    return reader.formula


def _assigned(reader: "_Reader", trees: Iterable[tuple[str, ast.expr]]) -> Iterator[tuple[str, ast.expr]]:
    """With `a, b = pair` as two equations."""
    for target, tree in trees:
        if "," not in target:
            yield target, tree
            continue
        names, parts = target.strip("()").split(","), reader.value(tree)
        if not isinstance(parts, tuple) or len(parts) != len(names):
            raise InputError("generate.graph.not_allowed", text=quoted(f"{target} = {ast.unparse(tree)}"))
        for number, name in enumerate(map(str.strip, names)):
            yield (
                name,
                tree.elts[number]
                if isinstance(tree, ast.Tuple)
                else ast.Subscript(tree, ast.Constant(number)),
            )


def _check_names(scope: Collection[str], parameters: list[str], dims: list[str]) -> None:
    check_names(parameters)
    check_names(dims)
    for name in scope:
        if name.startswith("__") or not (name.isascii() and name.isidentifier()):
            check_names([name])
        if name in (*CONSTANTS, "newaxis"):
            raise InputError("generate.name.taken", name=name, what=Message("generate.name.any"))


def _input(graph: Graph, tensor: Tensor) -> Node:
    dtype = tensor.dtypes[0]
    kind: Kind = "float" if dtype.kind == "float" else "long" if dtype.bits == 64 else "int"
    node = graph.add("input", (), tensor.shape, kind, tensor.name, None if kind == "float" else dtype)
    for length in tensor.shape:
        graph.require(length - 1)
    return as_condition(graph, node) if dtype.kind == "bool" else node


def _output(name: str, node: Node, inputs: Collection[Tensor]) -> Tensor:
    def dtype(given: tuple[DType, ...]) -> DType:
        if node.dtype or node.kind != "float":
            return node.dtype or (_BOOL if node.kind == "bool" else _INT)
        floats = {each for each in given if each.kind == "float"}
        return floats.pop() if len(floats) == 1 else _FLOAT

    if node.kind == "long":
        raise InputError("generate.graph.int64")
    if len(node.shape) > MAX_AXES_IN_GM:
        raise InputError("generate.graph.too_many_axes", limit=MAX_AXES_IN_GM)
    return Tensor(name, node.shape, tuple(map(dtype, zip(*(each.dtypes for each in inputs), strict=True))))


def _item(items: tuple[object, ...], index: Subscript) -> object:
    """Of a shape, or of the parts of a split."""
    if isinstance(index, Slice):
        start, stop = (None if each is None else whole(each) for each in (index.start, index.stop))
        return items[start : stop : index.step]
    if not -len(items) <= whole(index) < len(items):
        raise InputError("generate.graph.out_of_range")
    return items[whole(index)]


def _is_integer(value: object) -> bool:
    return isinstance(value, Size) or (isinstance(value, Node) and value.kind == "int")


def _numbers(values: Iterable[object]) -> list[float]:
    known = (each.constant if isinstance(each, Size) else each for each in values)
    return [float(each) for each in known if isinstance(each, int | float)]


def _folded(function: str, left: float, right: float) -> float:
    """The reference has Python's own numbers here, which raise where NumPy's give infinity."""
    try:
        return float(_ON_NUMBERS[function](left, right))
    except (ArithmeticError, TypeError):
        raise InputError("generate.formula.not_finite") from None


@dataclass
class _Reader:
    """A value is a Node, a Size for a whole number, a float, a dtype, a tuple, True, False or None."""

    formula: Formula
    scope: dict[str, object]
    read: set[str] = field(default_factory=set)
    called: set[str] = field(default_factory=set)

    @property
    def graph(self) -> Graph:
        return self.formula.graph

    def value(self, node: ast.expr) -> object:
        try:
            value = self._value(node)
            if isinstance(value, Size) and not value.is_short:
                raise InputError("generate.graph.long_size")
        except WrongArgumentError:
            raise InputError("generate.graph.arguments", text=quoted(ast.unparse(node))) from None
        except InputError as error:
            if isinstance(error, _LocatedError):
                raise
            raise _LocatedError(
                "generate.graph.within", text=quoted(ast.unparse(node)), error=error
            ) from None
        self.formula.values[node] = value
        if isinstance(value, Node):
            self.graph.texts.setdefault(value, ast.unparse(node))
        return value

    def _value(self, node: ast.expr) -> object:
        match node:
            case ast.Constant(value=bool() | None as flag):
                return flag
            case ast.Constant(value=int() | float() as number):
                if not abs(number) < 2**128:
                    raise InputError("generate.formula.large_number")
                return size(number) if isinstance(number, int) else number
            case ast.Constant(value=str() as name):
                return tensor_dtype(name)
            case ast.Name(id=name) if name in self.scope:
                self.read.add(name)
                return self.scope[name]
            case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="np"), attr=name):
                if name in CONSTANTS or name == "newaxis":
                    return CONSTANTS.get(name)
                if (
                    name.rstrip("0123456789") in ("float", "bfloat", "int", "uint", "bool")
                    and name != "float"
                ):
                    return tensor_dtype(name)
                raise InputError("generate.graph.undeclared", name=name)
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return tuple(map(self.value, items))
            case ast.Attribute(value=owner, attr="T"):
                return CALLS["transpose"](self.graph, self.value(owner))
            case ast.Attribute(value=owner, attr="mT"):
                return CALLS["swapaxes"](self.graph, self.value(owner), size(-1), size(-2))
            case ast.Attribute(value=owner, attr="shape"):
                shape = operand(self.graph, self.value(owner)).shape
                if has_leading(shape):
                    raise InputError("generate.graph.leading_axes")
                return shape
            case ast.Attribute(value=owner, attr="dtype"):
                source = operand(self.graph, self.value(owner))
                if source.operation == "input" and (dtype := self.graph.inputs[source.detail].dtype):
                    return dtype
            case ast.Subscript(value=ast.Attribute(value=owner, attr="shape"), slice=ast.UnaryOp() as index):
                shape = operand(self.graph, self.value(owner)).shape
                return shape[axes_of(shape, whole(self.value(index)))[0]]
            case ast.Subscript(value=owner, slice=index):
                if isinstance(value := self.value(owner), tuple):
                    return _item(value, self._index(index))
                items = index.elts if isinstance(index, ast.Tuple) else [index]
                return subscript(self.graph, operand(self.graph, value), list(map(self._index, items)))
            case ast.Call() if call := call_of(node):
                return self._call(call)
        return self._operator(node)

    def _operator(self, node: ast.expr) -> object:
        match node:
            case ast.UnaryOp(op=ast.UAdd(), operand=inner):
                return self.value(inner)
            case ast.UnaryOp(op=ast.Invert(), operand=inner):
                value = self.value(inner)
                return self._apply("-", size(-1), value) if _is_integer(value) else self._apply("not", value)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _BITWISE:
                pair = self.value(left), self.value(right)
                if any(map(_is_integer, pair)):
                    return self._apply(_BITWISE[type(op)], *pair)
                if isinstance(op, ast.BitXor) and any(
                    operand(self.graph, each).kind != "bool" for each in pair
                ):
                    raise InputError("generate.formula.xor", text=quoted(ast.unparse(node)))
                return self._apply(SYMBOLS.get(type(op), "!="), *pair)
            case ast.UnaryOp(op=op, operand=inner):
                return self._apply(SYMBOLS[type(op)], self.value(inner))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in SYMBOLS:
                return self._apply(SYMBOLS[type(op)], self.value(left), self.value(right))
            case ast.BinOp(left=left, op=ast.MatMult(), right=right):
                return CALLS["matmul"](self.graph, self.value(left), self.value(right))
            case ast.BoolOp(op=op, values=values):
                return reduce(lambda a, b: self._apply(SYMBOLS[type(op)], a, b), map(self.value, values))
            case ast.Compare(left=left, ops=ops, comparators=others) if set(map(type, ops)) <= set(SYMBOLS):
                sides = list(map(self.value, [left, *others]))
                pairs = (
                    self._apply(SYMBOLS[type(op)], a, b)
                    for op, a, b in zip(ops, sides, sides[1:], strict=False)
                )
                return reduce(lambda a, b: self._apply("and", a, b), pairs)
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return self._apply("where", *map(self.value, (test, body, otherwise)))
        raise InputError("generate.graph.not_allowed", text=quoted(ast.unparse(node)))

    def _apply(self, function: str, *values: object) -> object:
        match function, *values:
            case "negative", Size() | float() as number:
                return number * -1
            case "+", tuple() as first, tuple() as second:
                return first + second
            case "+", Size() as left, Size() as right:
                return left + right
            case "-", Size() as left, Size() as right:
                return left - right
            case "*", Size() as left, Size() as right:
                return left * right
            case "//", Size() as left, Size() as right:
                self.graph.require(left)
                self.graph.require(right - 1)
                return left // right
            case "**", Size() as left, Size() as right if right.is_never_negative:
                pass
            case "+" | "-" | "*" | "/" | "**", _, _ if len(numbers := _numbers(values)) == 2:
                return _folded(function, *numbers)
            case "**", Size() | float() as left, Size() as right if not right.is_never_negative:
                values = (left, apply(self.graph, "*", right, 1.0))
        return apply(self.graph, function, *(operand(self.graph, each) for each in values))

    def _call(self, call: Call) -> object:
        if call.is_pointwise and ALIASES.get(call.name, call.name) not in OPERAND_COUNTS:
            known = sorted({*FUNCTION_NAMES, *CALLS})
            raise unknown_name(
                Message("generate.quantity.function"), call.name[:MAX_QUOTED_CHARACTERS], known
            )
        arguments: list[object]
        match call.name, call.arguments:
            case "einsum", [ast.Constant(value=str() as subscripts), *operands]:
                arguments = [subscripts, *map(self.value, operands)]
            case _:
                arguments = list(map(self.value, call.arguments))
        if call.name in HELPERS or (call.is_pointwise and call.name not in ("max", "min")):
            self.called |= {call.name, ALIASES.get(call.name, call.name)}
        if call.is_pointwise:
            if call.keywords:
                raise WrongArgumentError
            return self._apply(function_named(call.name, len(arguments)), *arguments)
        keywords = {str(each.arg): self.value(each.value) for each in call.keywords}
        if len(keywords) < len(call.keywords):  # `ast.parse` lets one be repeated.
            raise WrongArgumentError
        try:
            signature(CALLS[call.name]).bind(self.graph, *arguments, **keywords)
        except TypeError:
            raise WrongArgumentError from None
        return CALLS[call.name](self.graph, *arguments, **keywords)

    def _index(self, node: ast.expr) -> Subscript:
        if isinstance(node, ast.Constant) and node.value is ...:
            return ...
        if isinstance(node, ast.Slice):
            start, stop, step = (each and self.value(each) for each in (node.lower, node.upper, node.step))
            if not isinstance(start, Size | None) or not isinstance(stop, Size | None) or step == Size():
                raise WrongArgumentError
            return Slice(start, stop, 1 if step is None else whole(step))
        value = self.value(node)
        if not isinstance(value, Node | Size | None):
            raise WrongArgumentError
        return value


class _LocatedError(InputError):
    """It already says in which part of the formula it arose."""
