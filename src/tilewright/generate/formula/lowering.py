"""Equations become a straight run of vector instructions, and arithmetic on scalars for the host."""

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from tilewright.core.errors import InputError
from tilewright.generate.formula.parsing import Equations, Term, parse_term
from tilewright.generate.graph.functions import COMPOSITES, PRIMITIVES, LibraryCost
from tilewright.generate.graph.syntax import RELATIONS

MAX_OPERATIONS = 2000
MAX_MULTIPLIED_EXPONENT = 16

_MODES = {"<": "LT", "<=": "LE", ">": "GT", ">=": "GE", "==": "EQ"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}


@dataclass(frozen=True)
class Tile:
    """A value for each element. The inputs have the first numbers."""

    number: int


@dataclass(frozen=True, eq=False)
class Scalar:
    """What the host knows: the attribute `text`, or the C++ `expression` of its operands."""

    text: str
    expression: str = ""
    operands: tuple["Scalar | float", ...] = ()


Value = Tile | Scalar | float


@dataclass(frozen=True)
class Step:
    """One call. `kind` is a primitive's, or `mask` for a comparison. `text` is the result, as written."""

    instruction: str
    result: Tile
    operands: tuple[Value, ...]
    kind: str = "exact"
    mode: str = ""
    cost: LibraryCost | None = None
    text: str = ""

    @property
    def tiles(self) -> list[Tile]:
        return list(dict.fromkeys(each for each in self.operands if isinstance(each, Tile)))


@dataclass(frozen=True)
class Program:
    """`scalars` are in the order in which the host must work them out, attributes first."""

    input_count: int
    steps: tuple[Step, ...]
    outputs: tuple[Tile, ...]
    scalars: tuple[Scalar, ...]


@dataclass(frozen=True)
class Condition:
    """A comparison of two values, or `and`, `or` or `not` of other conditions."""

    operation: str
    sides: tuple[Value, ...] = ()
    parts: tuple["Condition", ...] = ()


_Scope = Mapping[str, Value | Condition]


def lower(equations: Equations) -> Program:
    builder = Builder(len(equations.inputs), scalars=[Scalar(name) for name in equations.attributes])
    scope: dict[str, Value | Condition] = {name: Tile(index) for index, name in enumerate(equations.inputs)}
    scope |= {attribute.text: attribute for attribute in builder.scalars}
    outputs: list[Tile] = []
    for name, term in equations.assignments.items():
        scope[name] = builder.evaluate(term, scope)
        if name in equations.outputs:
            tile = builder.tile_of(builder.number_of(scope[name]))
            if tile.number < builder.input_count or tile in outputs:
                tile = builder.append(Step("Muls", tile, (tile, 1.0)))
            outputs.append(tile)
    return Program(
        builder.input_count, _needed(builder.steps, outputs), tuple(outputs), tuple(builder.scalars)
    )


def _needed(steps: list[Step], outputs: list[Tile]) -> tuple[Step, ...]:
    wanted = set(outputs)
    for step in reversed(steps):
        if step.result in wanted:
            wanted.update(step.tiles)
    return tuple(step for step in steps if step.result in wanted)


@cache
def _definition(function: str) -> Term:
    return parse_term(COMPOSITES[function].formula)


@dataclass
class Builder:
    """Works out each distinct operation once."""

    input_count: int
    scalars: list[Scalar]
    steps: list[Step] = field(default_factory=list)
    known: dict[tuple[object, ...], Value] = field(default_factory=dict)
    operations: int = 0

    def evaluate(self, term: Term, scope: _Scope, *, is_users: bool = True) -> Value | Condition:
        if term.operation == "number":
            return term.number
        if term.operation == "name":
            return scope[term.text]
        operands = [self.evaluate(each, scope, is_users=is_users) for each in term.operands]
        if term.operation in RELATIONS:
            return Condition(term.operation, sides=tuple(map(self.number_of, operands)))
        if term.is_condition:
            return Condition(term.operation, parts=tuple(map(self.condition_of, operands)))
        if term.operation == "where":
            value = self.select(self.condition_of(operands[0]), *map(self.number_of, operands[1:]))
        else:
            value = self.call(term.operation, *map(self.number_of, operands))
        if (
            is_users
            and term.operation in ("/", "**")
            and isinstance(value, float)
            and not math.isfinite(value)
        ):
            raise InputError("generate.formula.not_finite")
        if is_users and self.steps and self.steps[-1].result == value:
            self.steps[-1] = replace(self.steps[-1], text=term.text)
        return value

    def number_of(self, value: Value | Condition) -> Value:
        return self.select(value, 1.0, 0.0) if isinstance(value, Condition) else value

    def condition_of(self, value: Value | Condition) -> Condition:
        return value if isinstance(value, Condition) else Condition("!=", sides=(value, 0.0))

    def tile_of(self, value: Value) -> Tile:
        """A scalar is spread anew each time, which costs less than a buffer that keeps it."""
        return value if isinstance(value, Tile) else self.append(Step("Duplicate", Tile(0), (value,)))

    def append(self, step: Step) -> Tile:
        """Gives the step a result of its own."""
        result = Tile(self.input_count + len(self.steps))
        self.steps.append(replace(step, result=result))
        return result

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
        return self.append(Step("Select", Tile(0), (mask, self.tile_of(chosen), otherwise), mode=mode))

    def _compare(self, relation: str, left: Value, right: Value) -> Value:
        if isinstance(right, Tile) and not isinstance(left, Tile):
            relation, left, right = _MIRRORED[relation], right, left
        if (relation, left, right) not in self.known:
            instruction = "Compare" if isinstance(right, Tile) else "CompareScalar"
            step = Step(
                instruction, Tile(0), (self.tile_of(left), right), "mask", f"CMPMODE::{_MODES[relation]}"
            )
            self.known[relation, left, right] = self.append(step)
        return self.known[relation, left, right]

    def _new_call(self, function: str, operands: tuple[Value, ...]) -> Value:
        if function == "negative":
            return self.call("*", *operands, -1.0)
        if function in COMPOSITES:
            scope = dict(zip(COMPOSITES[function].parameters, operands, strict=True))
            return self.number_of(self.evaluate(_definition(function), scope, is_users=False))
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
        return self.append(
            Step(instruction, Tile(0), operands, primitive.kind, primitive.mode, primitive.cost)
        )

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
