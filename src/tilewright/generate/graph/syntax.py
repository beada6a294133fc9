"""The text of a formula: its equations, their syntax trees, and the names of its operators."""

import ast
import math
import re
from collections.abc import Iterator

from tilewright.cases.formula import syntax_tree
from tilewright.core.errors import InputError, unknown_name
from tilewright.core.messages import Message
from tilewright.generate.graph.functions import ALIASES, FUNCTION_NAMES, OPERAND_COUNTS
from tilewright.generate.names import check_not_keyword

MAX_CHARACTERS = 10_000
MAX_QUOTED_CHARACTERS = 60
CONSTANTS = {"pi": math.pi, "inf": math.inf}

ARITHMETIC: dict[str, type[ast.operator]] = {
    "+": ast.Add,
    "-": ast.Sub,
    "*": ast.Mult,
    "/": ast.Div,
    "**": ast.Pow,
}
RELATIONS: dict[str, type[ast.cmpop]] = {
    "<": ast.Lt,
    "<=": ast.LtE,
    ">": ast.Gt,
    ">=": ast.GtE,
    "==": ast.Eq,
    "!=": ast.NotEq,
}
OPERATORS: dict[type[ast.AST], str] = {
    **{node: symbol for symbol, node in {**ARITHMETIC, **RELATIONS}.items()},
    **{ast.And: "and", ast.BitAnd: "and", ast.Or: "or", ast.BitOr: "or"},
    **{ast.Not: "not", ast.Invert: "not", ast.USub: "negative"},
}
# A line such as `x, axis=1)` continues a call, so several names need spaces around their `=`.
_TARGETS = r"(?:\w+\s*=[^=]|\w+(?:, *\w+)+ += )"
_WORDS_OF_SYNTAX = ("and", "or", "not", "if", "else")


def split_equations(text: str) -> Iterator[tuple[str, str]]:
    """Each name with the text of its value. Equations are separated by `;`, or by line ends."""
    if len(text) > MAX_CHARACTERS:
        raise InputError("generate.formula.too_long", length=len(text), limit=MAX_CHARACTERS)
    uncommented = re.sub("#.*", "", text.removeprefix("\ufeff"))
    for equation in filter(str.strip, re.split(r";|(?<!,)\n(?=[ \t]*" + _TARGETS + ")", uncommented)):
        yield _split_equation(" ".join(equation.split()))


def _split_equation(equation: str) -> tuple[str, str]:
    match = re.fullmatch("([^=<>!]+)=(?!=)(.*)", equation)
    if not match:
        raise InputError("generate.formula.no_result", equation=quoted(equation))
    return match[1].strip(), match[2].strip()


def tree_of(text: str) -> ast.expr:
    if stray := re.search("[^ -~]", text):
        raise InputError("generate.formula.not_ascii", character=stray[0], text=quoted(text))
    try:
        return syntax_tree(text)
    except MemoryError:
        raise RecursionError from None
    except (SyntaxError, ValueError) as error:
        for word in re.findall(r"\w+", text):
            if word not in _WORDS_OF_SYNTAX:
                check_not_keyword(word)
        cause: Message | str = str(getattr(error, "msg", error))
        if re.search("[^=<>!]=[^=]", text):
            cause = Message("generate.formula.stray_equals")
        raise InputError("generate.formula.syntax", text=quoted(text), cause=cause) from None


def function_named(name: str, given: int) -> str:
    function = ALIASES.get(name, name)
    if function not in OPERAND_COUNTS:
        raise unknown_name(
            Message("generate.quantity.function"), name[:MAX_QUOTED_CHARACTERS], FUNCTION_NAMES
        )
    if given != OPERAND_COUNTS[function]:
        wanted = OPERAND_COUNTS[function]
        raise InputError("generate.formula.argument_count", name=name, wanted=wanted, given=given)
    return function


def quoted(text: str) -> str:
    return repr(text[:MAX_QUOTED_CHARACTERS]) + "…" * (len(text) > MAX_QUOTED_CHARACTERS)
