"""Functions become vector instructions, or arithmetic on scalars for the host."""

import ast
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from tilewright.core.errors import InputError
from tilewright.generate.graph.functions import COMPOSITES, PRIMITIVES, LibraryCost
from tilewright.generate.graph.syntax import CONSTANTS, OPERATORS

MAX_OPERATIONS = 2000
MAX_MULTIPLIED_EXPONENT = 16

_MODES = {"<": "LT", "<=": "LE", ">": "GT", ">=": "GE", "==": "EQ"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}


@dataclass(frozen=True)
class Tile:
    """A value in UB."""

    number: int


@dataclass(frozen=True, eq=False)
class Scalar:
    """What the host knows: an attribute, or the C++ `expression` of its operands. `text` may name it."""

    text: str
    expression: str = ""
    operands: tuple["Scalar | float", ...] = ()


Value = Tile | Scalar | float


@dataclass(frozen=True)
class Step:
    """One call. `kind` is a primitive's, or `mask` for a comparison."""

    instruction: str
    operands: tuple[Value, ...]
    kind: str = "exact"
    mode: str = ""
    cost: LibraryCost | None = None

    @property
    def tiles(self) -> list[Tile]:
        return list(dict.fromkeys(each for each in self.operands if isinstance(each, Tile)))


@dataclass(frozen=True)
class Condition:
    """A comparison of two values, or `and`, `or` or `not` of other conditions."""

    operation: str
    sides: tuple[Value, ...] = ()
    parts: tuple["Condition", ...] = ()


@cache
def _definition(function: str) -> ast.expr:
    return ast.parse(COMPOSITES[function].formula, mode="eval").body


@dataclass
class Builder(ABC):
    """Works out each distinct operation once. `scalars` are in the host's order, attributes first."""

    scalars: list[Scalar]
    known: dict[tuple[object, ...], Value] = field(default_factory=dict)
    operations: int = 0

    @abstractmethod
    def tile_of(self, value: Value) -> Tile:
        """A scalar is spread anew each time, which costs less than a buffer that keeps it."""

    @abstractmethod
    def append(self, step: Step) -> Tile:
        """Gives the step a result of its own."""

    def number_of(self, value: Value | Condition) -> Value:
        return self.select(value, 1.0, 0.0) if isinstance(value, Condition) else value

    def condition_of(self, value: Value | Condition) -> Condition:
        return value if isinstance(value, Condition) else Condition("!=", sides=(value, 0.0))

    def call(self, function: str, *operands: Value) -> Value:
        self._count_operation()
        key = (function, *(repr(each) if isinstance(each, float) else each for each in operands))
        if key not in self.known:
            self.known[key] = self._new_call(function, operands)
        return self.known[key]

    def select(self, condition: Condition, chosen: Value, otherwise: Value) -> Value:
        self._count_operation()
        match condition.operation, condition.parts:
            case "not", [part]:
                return self.select(part, otherwise, chosen)
            case "and", [first, second]:
                return self.select(first, self.select(second, chosen, otherwise), otherwise)
            case "or", [first, second]:
                return self.select(first, chosen, self.select(second, chosen, otherwise))
            case "!=", _:  # NE is false for NaN on the chip.
                return self.select(replace(condition, operation="=="), otherwise, chosen)
        relation, (left, right) = condition.operation, condition.sides
        if isinstance(left, float) and isinstance(right, float):
            return chosen if getattr(operator, _MODES[relation].lower())(left, right) else otherwise
        values = (left, right, chosen, otherwise)
        if not any(isinstance(each, Tile) for each in values):
            return self._on_host(f"{{}} {relation} {{}} ? {{}} : {{}}", values)
        mask = self._compare(relation, left, right)
        mode = f"SELMODE::VSEL_TENSOR_{'TENSOR' if isinstance(otherwise, Tile) else 'SCALAR'}_MODE"
        return self.append(Step("Select", (mask, self.tile_of(chosen), otherwise), mode=mode))

    def _compare(self, relation: str, left: Value, right: Value) -> Value:
        if isinstance(right, Tile) and not isinstance(left, Tile):
            relation, left, right = _MIRRORED[relation], right, left
        if (relation, left, right) not in self.known:
            instruction = "Compare" if isinstance(right, Tile) else "CompareScalar"
            step = Step(instruction, (self.tile_of(left), right), "mask", f"CMPMODE::{_MODES[relation]}")
            self.known[relation, left, right] = self.append(step)
        return self.known[relation, left, right]

    def _new_call(self, function: str, operands: tuple[Value, ...]) -> Value:
        if function == "negative":
            return self.call("*", *operands, -1.0)
        if function in COMPOSITES:
            scope = dict(zip(COMPOSITES[function].parameters, operands, strict=True))
            return self._expanded(_definition(function), scope)
        primitive = PRIMITIVES[function]
        if all(isinstance(each, float) for each in operands):
            with np.errstate(all="ignore"):
                return float(getattr(math if function == "erf" else np, primitive.numpy)(*operands))
        if not any(isinstance(each, Tile) for each in operands):
            return self._on_host(primitive.host, operands)
        if (simpler := self._simplified(function, operands)) is not None:
            return simpler
        instruction = primitive.instruction
        if primitive.with_scalar and not all(isinstance(each, Tile) for each in operands):
            instruction = primitive.with_scalar
            operands = tuple(sorted(operands, key=lambda each: not isinstance(each, Tile)))
        elif primitive.kind != "library":
            operands = tuple(map(self.tile_of, operands))
        return self.append(Step(instruction, operands, primitive.kind, primitive.mode, primitive.cost))

    def _expanded(self, node: ast.expr, scope: Mapping[str, Value]) -> Value:
        """A part of a composite function's own formula."""

        def each(*nodes: ast.expr) -> tuple[Value, ...]:
            return tuple(self._expanded(node, scope) for node in nodes)

        match node:
            case ast.Name(id=name):
                return scope[name] if name in scope else CONSTANTS[name]
            case ast.UnaryOp(op=op, operand=operand):
                return self.call(OPERATORS[type(op)], *each(operand))
            case ast.BinOp(left=left, op=op, right=right):
                return self.call(OPERATORS[type(op)], *each(left, right))
            case ast.Call(args=[ast.Compare(left=left, ops=[relation], comparators=[right]), *choices]):
                return self.select(Condition(OPERATORS[type(relation)], each(left, right)), *each(*choices))
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self.call(name, *each(*arguments))
        return float(ast.literal_eval(node))

    def _simplified(self, function: str, operands: tuple[Value, ...]) -> Value | None:
        """Cheaper instructions with the same result."""
        match function, *operands:
            case "-", Tile() as left, Scalar() | float() as right:
                return self.call("+", left, self.call("negative", right))
            case "-", Scalar() | float() as left, Tile() as right:
                return self.call("+", self.call("negative", right), left)
            case "/", Tile() as left, float() as right if (
                abs(math.frexp(right)[0]) == 0.5 and abs(right) > 2**-126
            ):
                return self.call("*", left, 1 / right)
            case "**", Tile() as base, float() as exponent if abs(exponent) <= MAX_MULTIPLIED_EXPONENT:
                return self._power(base, exponent) if exponent.is_integer() or abs(exponent) == 0.5 else None
        return None

    def _power(self, base: Value, exponent: float) -> Value:
        if exponent < 0:
            return self.call("/", 1.0, self._power(base, -exponent))
        if exponent <= 1:
            return self.call("sqrt", base) if exponent == 0.5 else base if exponent else 1.0
        root = self._power(base, exponent // 2)
        square = self.call("*", root, root)
        return self.call("*", square, base) if exponent % 2 else square

    def _on_host(self, expression: str, operands: tuple[Value, ...]) -> Scalar:
        self.scalars.append(
            Scalar("", expression, tuple(each for each in operands if not isinstance(each, Tile)))
        )
        return self.scalars[-1]

    def _count_operation(self) -> None:
        self.operations += 1
        if self.operations > MAX_OPERATIONS:
            raise InputError("generate.formula.too_many_operations", limit=MAX_OPERATIONS)
