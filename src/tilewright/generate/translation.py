"""The planner's integer rules as C++, so that a tiling function and `plan` have one source.

A rule has dataclasses, and functions of whole numbers that are never negative. They may use `if`, `while`,
`for` over a range with both ends, `min`, `max` and calls by position. A variable of another type is
annotated. Comments are kept.
"""

import ast
import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tilewright.generate.names import identifier

_OPERATORS: dict[type[ast.AST], tuple[str, int]] = {
    **{ast.Or: ("||", 1), ast.And: ("&&", 2)},
    **{
        ast.Eq: ("==", 3),
        ast.NotEq: ("!=", 3),
        ast.Lt: ("<", 3),
        ast.LtE: ("<=", 3),
        ast.Gt: (">", 3),
        ast.GtE: (">=", 3),
    },
    **{ast.Add: ("+", 4), ast.Sub: ("-", 4), ast.Mult: ("*", 5), ast.FloorDiv: ("/", 5), ast.Mod: ("%", 5)},
}
_TIGHTEST = 6
_TYPES = {"int": "int64_t", "bool": "bool"}
# Every host file defines these.
_ROUNDINGS = ("ceil_div", "round_up", "round_down")


@dataclass(frozen=True)
class Translation:
    constants: str
    definitions: str


def translate(*functions: Callable[..., Any]) -> Translation:
    """With the constants, structs and functions that they need."""
    translator = _Translator()
    for function in functions:
        translator.define(function)
    return Translation("\n".join(translator.constants.values()), "\n\n".join(translator.definitions.values()))


def literal(value: Any) -> str:
    """An instance of a rule's dataclass."""
    members = (f"/*{identifier(name)}=*/{number}" for name, number in vars(value).items())
    return f"{type(value).__name__}{{{', '.join(members)}}}"


def _type_name(name: str) -> str:
    camel = identifier(name)
    return camel[0].upper() + camel[1:]


@dataclass
class _Translator:
    constants: dict[str, str] = field(default_factory=dict)
    definitions: dict[object, str] = field(default_factory=dict)

    def define(self, rule: Any) -> None:
        if rule not in self.definitions:
            module = inspect.getmodule(rule)
            assert module
            source = inspect.getsource(module)
            (node,) = (each for each in ast.parse(source).body if getattr(each, "name", "") == rule.__name__)
            self.definitions[rule] = "\n".join(_Rule(self, vars(module), source.splitlines()).lines(node))


@dataclass
class _Rule:
    translator: _Translator
    names: dict[str, Any]
    source: list[str]
    declared: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)

    def lines(self, node: ast.stmt) -> Iterator[str]:
        assert isinstance(node, ast.ClassDef | ast.FunctionDef)
        purpose = ast.get_docstring(node)
        yield from [f"// {purpose}"] * bool(purpose)
        body = node.body[bool(purpose) :]
        if isinstance(node, ast.ClassDef):
            yield f"struct {node.name} {{"
        else:
            names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
            assigned = [each.id for each in names if isinstance(each.ctx, ast.Store)]
            self.changed = {name for name in assigned if assigned.count(name) > 1}
            parameters = (
                f"{self._type(each.annotation, 'const {}&')} {identifier(each.arg)}"
                for each in node.args.args
            )
            yield f"{self._type(node.returns)} {_type_name(node.name)}({', '.join(parameters)}) {{"
        yield from self._block(body)
        yield "};" if isinstance(node, ast.ClassDef) else "}"

    def _type(self, node: ast.expr | None, form: str = "{}") -> str:
        assert isinstance(node, ast.Name)
        if node.id in _TYPES:
            return _TYPES[node.id]
        self.translator.define(self.names[node.id])
        return form.format(node.id)

    def _above(self, line: int) -> list[str]:
        """The comments and blank lines before a line, which is counted from 1."""
        text = self.source[line - 2].strip()
        return [*self._above(line - 1), text.replace("#", "//", 1)] if text[:1] in ("", "#") else []

    def _block(self, body: list[ast.stmt]) -> Iterator[str]:
        for node in body:
            above = self._above(node.lineno)
            for line in (*(filter(None, above) if node is body[0] else above), *self._statement(node)):
                yield f"    {line}".rstrip()

    def _statement(self, node: ast.stmt) -> list[str]:
        match node:
            case ast.AnnAssign(target=ast.Name(id=name), annotation=annotation, value=ast.expr() as value):
                self.declared.add(name)
                kind = "const " * (name not in self.changed) + self._type(annotation)
                return [f"{kind} {identifier(name)} = {self._text(value)};"]
            case ast.AnnAssign(target=ast.Name(id=name), annotation=annotation):
                comment = re.sub("^[^#]*", "", self.source[node.lineno - 1]).replace("#", "  //", 1)
                return [f"{self._type(annotation)} {identifier(name)};{comment}"]
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                kind = (
                    "" if name in self.declared else "int64_t " if name in self.changed else "const int64_t "
                )
                self.declared.add(name)
                return [f"{kind}{identifier(name)} = {self._text(value)};"]
            case ast.AugAssign(target=ast.Name(id=name), op=op, value=value):
                return [f"{identifier(name)} {_OPERATORS[type(op)][0]}= {self._text(value)};"]
            case ast.Return(value=ast.expr() as value):
                return [f"return {self._text(value)};"]
            case ast.If(test=test, body=body, orelse=[]) | ast.While(test=test, body=body, orelse=[]):
                return [f"{type(node).__name__.lower()} ({self._text(test)}) {{", *self._block(body), "}"]
            case ast.For(target=ast.Name(id=name), iter=ast.Call(args=[start, stop]), body=body):
                index = identifier(name)
                heading = f"int64_t {index} = {self._text(start)}; {index} < {self._text(stop, 4)}; ++{index}"
                return [f"for ({heading}) {{", *self._block(body), "}"]
        raise AssertionError(ast.dump(node))

    def _text(self, node: ast.expr, around: int = 0) -> str:
        """In brackets if it binds less tightly than what is `around` it."""
        match node:
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                text, level = f"{self._text(test, 1)} ? {self._text(body, 1)} : {self._text(otherwise)}", 0
            case ast.BoolOp(op=joint, values=values):
                symbol, level = _OPERATORS[type(joint)]
                text = f" {symbol} ".join(self._text(each, _OPERATORS[ast.And][1] + 1) for each in values)
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ):
                symbol, level = _OPERATORS[type(op)]
                text = f"{self._text(left, level)} {symbol} {self._text(right, level + 1)}"
            case _:
                return self._atom(node)
        return f"({text})" if level < around else text

    def _atom(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value=int() as value):
                return str(value).lower()
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return f"!{self._text(operand, _TIGHTEST)}"
            case ast.Attribute(value=owner, attr=name):
                return f"{self._atom(owner)}.{identifier(name)}"
            case ast.Name(id=name):
                return self._constant(name) if name.isupper() else identifier(name)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._call(name, list(map(self._text, arguments)))
        raise AssertionError(ast.dump(node))

    def _constant(self, name: str) -> str:
        lines = [number for number, text in enumerate(self.source, 1) if text.startswith(f"{name} = ")]
        comments = [text for number in lines for text in self._above(number) if text]
        definition = f"constexpr int64_t {name} = {self.names[name]};"
        self.translator.constants.setdefault(name, "\n".join([*comments, definition]))
        return name

    def _call(self, name: str, arguments: list[str]) -> str:
        listed = ", ".join(arguments)
        if name in ("min", "max"):
            return f"std::{name}<int64_t>({listed if len(arguments) == 2 else f'{{{listed}}}'})"
        if name not in _ROUNDINGS:
            self.translator.define(self.names[name])
        return f"{{{listed}}}" if inspect.isclass(self.names[name]) else f"{_type_name(name)}({listed})"
