"""A formula with no declared inputs: its tensors have one shape and dtype, and its numbers are floats."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from tilewright.core.errors import InputError
from tilewright.generate.graph.calls import CALLS
from tilewright.generate.graph.spellings import respelt
from tilewright.generate.graph.syntax import CONSTANTS, OPERATORS, function_named, quoted

_LOGICAL = ("and", "or", "not")


@dataclass
class PlainFormula:
    """Rewrites equations so that NumPy's rules for types give floats, and finds the inputs."""

    attributes: Collection[str]
    equations: list[tuple[str, ast.expr]] = field(default_factory=list)
    _read: dict[str, None] = field(default_factory=dict)
    _conditions: set[str] = field(default_factory=set)

    @property
    def inputs(self) -> list[str]:
        """In the order in which they first appear."""
        known = {*self.attributes, *CONSTANTS, *(name for name, _ in self.equations)}
        return [name for name in self._read if name not in known]

    def add(self, name: str, tree: ast.expr) -> None:
        tree = respelt(tree)
        names = sorted(_names(tree), key=lambda each: getattr(each, "col_offset", 0))
        self._read |= dict.fromkeys(each.id for each in names)
        if name in self.inputs:
            raise InputError("generate.formula.has_value", target=name)
        if name.startswith("_") and self._is_condition(tree):
            self._conditions.add(name)
        self.equations.append((name, self._value(tree) if name in self._conditions else self._number(tree)))

    def _is_condition(self, node: ast.expr) -> bool:
        match node:
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self._is_condition(operand)
            case ast.UnaryOp(op=op) | ast.BinOp(op=op) | ast.BoolOp(op=op):
                return OPERATORS.get(type(op)) in _LOGICAL
            case ast.Name(id=name):
                return name in self._conditions
        return isinstance(node, ast.Compare)

    def _number(self, node: ast.expr) -> ast.expr:
        if self._is_condition(node):
            return ast.Call(ast.Name("where"), [self._value(node), ast.Constant(1.0), ast.Constant(0.0)], [])
        return self._value(node)

    def _value(self, node: ast.expr) -> ast.expr:
        operand = self._value if self._is_condition(node) else self._number
        match node:
            case ast.Constant(value=int() | float() as number):
                return ast.Constant(float(number)) if abs(number) < 2**128 else node
            case ast.Name():
                return node
            case ast.Attribute(value=ast.Name(id="np"), attr=name) if name in CONSTANTS:
                return node
            case ast.UnaryOp(op=ast.UAdd(), operand=inner):
                return self._value(inner)
            case ast.UnaryOp(op=op, operand=inner):
                return ast.UnaryOp(op, operand(inner))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
                return ast.BinOp(operand(left), op, operand(right))
            case ast.BoolOp(op=op, values=values):
                return ast.BoolOp(op, list(map(operand, values)))
            case ast.Compare(left=left, ops=ops, comparators=others):
                return ast.Compare(self._number(left), ops, list(map(self._number, others)))
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return ast.IfExp(self._value(test), operand(body), operand(otherwise))
            case ast.Call(
                func=ast.Name(id=name) | ast.Attribute(value=ast.Name(id="np"), attr=name), keywords=[]
            ) if name not in CALLS or name in ("max", "min"):
                conditions = int(function_named(name, len(node.args)) == "where")
                arguments = [*map(self._value, node.args[:conditions]), *map(operand, node.args[conditions:])]
                return ast.Call(ast.Name(name), arguments, [])
            case ast.BinOp(op=ast.BitXor()):
                raise InputError("generate.formula.xor", text=quoted(ast.unparse(node)))
        raise InputError("generate.formula.not_allowed", text=quoted(ast.unparse(node)))


def _names(tree: ast.expr) -> Iterator[ast.Name]:
    """Without those of functions and modules."""
    nodes = list(ast.walk(tree))
    others = {each.func for each in nodes if isinstance(each, ast.Call)}
    others |= {each.value for each in nodes if isinstance(each, ast.Attribute)}
    return (each for each in nodes if isinstance(each, ast.Name) and each not in others)
