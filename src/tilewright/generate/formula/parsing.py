"""Reading `z = x * sigmoid(x) + alpha * y`. The text is parsed, and none of it is ever executed."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import reduce

from tilewright.core.errors import InputError
from tilewright.generate.graph.functions import OPERAND_COUNTS
from tilewright.generate.graph.syntax import (
    CONSTANTS,
    OPERATORS,
    RELATIONS,
    function_named,
    quoted,
    split_equations,
    tree_of,
)
from tilewright.generate.names import check_names


@dataclass(frozen=True, eq=False)
class Term:
    """An operator or function with its operands. A leaf is a `name`, or a `number`."""

    operation: str
    operands: tuple["Term", ...] = ()
    text: str = ""
    number: float = 0

    @property
    def is_condition(self) -> bool:
        return self.operation in (*RELATIONS, "and", "or", "not")

    def walk(self) -> Iterator["Term"]:
        """Itself and all below it, in the order written."""
        waiting, seen = [self], set()
        while waiting:
            term = waiting.pop()
            if term not in seen:
                seen.add(term)
                yield term
                waiting += reversed(term.operands)


@dataclass(frozen=True)
class Equations:
    """A name that is assigned is an output, unless it starts with an underscore."""

    assignments: dict[str, Term]
    inputs: tuple[str, ...]
    attributes: tuple[str, ...]

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(name for name in self.assignments if not name.startswith("_"))

    @property
    def lines(self) -> list[str]:
        return [f"{name} = {term.text}" for name, term in self.assignments.items()]

    @property
    def operations(self) -> set[str]:
        return {each.operation for term in self.assignments.values() for each in term.walk()}


def parse_equations(text: str, attributes: Collection[str] = ()) -> Equations:
    assignments: dict[str, Term] = {}
    read: dict[str, None] = {}
    for target, source in split_equations(text):
        term = _term_of(tree_of(source))
        read |= dict.fromkeys(_names_in(term, source))
        if target in assignments:
            raise InputError("generate.formula.assigned_twice", target=target)
        if target in read or target in attributes or target in CONSTANTS:
            raise InputError("generate.formula.has_value", target=target)
        assignments[target] = term
    inputs = tuple(name for name in read if name not in assignments and name not in attributes)
    equations = Equations(assignments, inputs, tuple(attributes))
    _check_roles(equations, read)
    return equations


def parse_term(text: str) -> Term:
    return _term_of(tree_of(text))


def _names_in(term: Term, source: str) -> list[str]:
    """In the order of the text, which for `a if c else b` is not that of the operands."""
    names = {each.text for each in term.walk() if each.operation == "name"}
    return [word for word in re.findall(r"\b\w+\b(?!\s*[(.])", source) if word in names]


def _term_of(node: ast.expr) -> Term:
    match node:
        case ast.Constant(value=int() | float() as number) if abs(number) < 2**128:
            return Term("number", text=repr(number), number=float(number))
        case ast.Constant(value=int() | float()):
            raise InputError("generate.formula.large_number")
        case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="np"), attr=name) if name in CONSTANTS:
            return Term("number", text=name, number=CONSTANTS[name])
        case ast.Name(id=name):
            return Term("name", text=name)
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _term_of(operand)
        case ast.UnaryOp(op=op, operand=operand):
            return _applied(OPERATORS[type(op)], [operand], node)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            return _applied(OPERATORS[type(op)], [left, right], node)
        case ast.BoolOp(op=op, values=values):
            return _joined(OPERATORS[type(op)], list(map(_term_of, values)), node)
        case ast.Compare(left=left, ops=ops, comparators=others) if set(map(type, ops)) <= set(OPERATORS):
            sides = list(map(_term_of, [left, *others]))
            pairs = zip(ops, sides, sides[1:], strict=False)
            return _joined(
                "and", [Term(OPERATORS[type(op)], (a, b), ast.unparse(node)) for op, a, b in pairs], node
            )
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            return _applied("where", [test, body, otherwise], node)
        case ast.Call(
            func=ast.Name(id=name) | ast.Attribute(value=ast.Name(id="np"), attr=name), keywords=[]
        ):
            return _applied(function_named(name, len(node.args)), node.args, node)
        case ast.BinOp(op=ast.BitXor()):
            raise InputError("generate.formula.xor", text=quoted(ast.unparse(node)))
    raise InputError("generate.formula.not_allowed", text=quoted(ast.unparse(node)))


def _applied(operation: str, operands: list[ast.expr], node: ast.expr) -> Term:
    return Term(operation, tuple(map(_term_of, operands)), ast.unparse(node))


def _joined(operation: str, terms: list[Term], node: ast.expr) -> Term:
    text = ast.unparse(node)
    return reduce(lambda left, right: Term(operation, (left, right), text), terms)


def _check_roles(equations: Equations, read: Collection[str]) -> None:
    steps = [name for name in equations.assignments if name not in equations.outputs]
    names = [*equations.inputs, *equations.attributes, *equations.outputs]
    check_names(names)
    check_names(name for name in steps if name.startswith("__"))
    for name in names:
        if name in equations.operations & set(OPERAND_COUNTS):
            raise InputError("generate.formula.function_as_name", name=name)
    if not equations.outputs:
        raise InputError("generate.formula.no_output")
    for name in [*steps, *equations.attributes]:
        if name not in read:
            raise InputError("generate.formula.unused", name=quoted(name))
    varying = set(equations.inputs)
    for name, term in equations.assignments.items():
        if any(each.operation == "name" and each.text in varying for each in term.walk()):
            varying.add(name)
        elif name in equations.outputs:
            raise InputError("generate.formula.no_shape", name=name)
