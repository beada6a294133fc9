"""Equations as NumPy source. It shares only the parser with the kernel, so it can judge the kernel."""

import ast

from tilewright.generate.formula.parsing import Equations, Term
from tilewright.generate.graph.reference import NUMPY_NAMES
from tilewright.generate.graph.syntax import ARITHMETIC, CONSTANTS, RELATIONS


def numpy_lines(equations: Equations) -> list[str]:
    return [f"{name} = {ast.unparse(_number(term))}" for name, term in equations.assignments.items()]


def _number(term: Term) -> ast.expr:
    """NumPy would add two conditions as `or`, and refuses to negate one."""
    return ast.BinOp(ast.Constant(1.0), ast.Mult(), _source(term)) if term.is_condition else _source(term)


def _source(term: Term) -> ast.expr:
    operation = term.operation
    if operation == "name":
        return ast.Name(term.text)
    if operation == "number":
        return ast.Name(f"np.{term.text}") if term.text in CONSTANTS else ast.Constant(term.number)
    conditions = {"where": 1, "not": 1, "and": 2, "or": 2}.get(operation, 0)
    operands = [*map(_source, term.operands[:conditions]), *map(_number, term.operands[conditions:])]
    if operation == "negative":
        return ast.UnaryOp(ast.USub(), operands[0])
    if operation in RELATIONS:
        return ast.Compare(operands[0], [RELATIONS[operation]()], operands[1:])
    if operation in ARITHMETIC:
        return ast.BinOp(operands[0], ARITHMETIC[operation](), operands[1])
    name = f"np.{NUMPY_NAMES[operation]}" if operation in NUMPY_NAMES else operation
    return ast.Call(ast.Name(name), operands, [])
