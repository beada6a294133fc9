"""The functions that a formula may call. Each is a primitive, or is defined by a formula of its own."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class LibraryCost:
    """What the runtime's version of a high-level function takes for floats.

    It needs `work_bytes` of free UB for each element, and makes as many passes over a tile as that takes.
    In each pass `waits` instructions wait for the one before. `cycles` is for one repeat of them all.
    """

    cycles: int
    waits: int
    work_bytes: int


@dataclass(frozen=True)
class Primitive:
    """`host` is C++ for scalars, and `numpy` the function that folds constants.

    A `library` function is a high-level API: it needs free UB, and cannot work in place.
    An `exact` one never rounds.
    """

    instruction: str
    numpy: str
    host: str
    kind: Literal["exact", "rounds", "integral", "library"] = "rounds"
    operands: int = 1
    with_scalar: str = ""
    mode: str = ""
    cost: LibraryCost | None = None


def _integral(numpy: str, host: str, mode: str) -> Primitive:
    return Primitive("Cast", numpy, f"std::{host}({{}})", "integral", mode=f"RoundMode::CAST_{mode}")


def _library(name: str, numpy: str, cost: LibraryCost) -> Primitive:
    return Primitive(name.title(), numpy, f"std::{name}({{}})", "library", cost=cost)


PRIMITIVES = {
    "+": Primitive("Add", "add", "{} + {}", operands=2, with_scalar="Adds"),
    "-": Primitive("Sub", "subtract", "{} - {}", operands=2),
    "*": Primitive("Mul", "multiply", "{} * {}", operands=2, with_scalar="Muls"),
    "/": Primitive("Div", "divide", "{} / {}", operands=2),
    "**": Primitive(
        "Power", "power", "std::pow({}, {})", "library", operands=2, cost=LibraryCost(85, 47, 20)
    ),
    "max": Primitive("Max", "maximum", "std::max({}, {})", "exact", operands=2, with_scalar="Maxs"),
    "min": Primitive("Min", "minimum", "std::min({}, {})", "exact", operands=2, with_scalar="Mins"),
    "abs": Primitive("Abs", "abs", "std::fabs({})", "exact"),
    "exp": Primitive("Exp", "exp", "std::exp({})"),
    "log": Primitive("Ln", "log", "std::log({})"),
    "sqrt": Primitive("Sqrt", "sqrt", "std::sqrt({})"),
    "floor": _integral("floor", "floor", "FLOOR"),
    "ceil": _integral("ceil", "ceil", "CEIL"),
    "trunc": _integral("trunc", "trunc", "TRUNC"),
    "round": _integral("rint", "nearbyint", "RINT"),
    "sin": _library("sin", "sin", LibraryCost(48, 32, 12)),
    "cos": _library("cos", "cos", LibraryCost(49, 32, 12)),
    "tan": _library("tan", "tan", LibraryCost(59, 36, 12)),
    "asin": _library("asin", "arcsin", LibraryCost(35, 25, 8)),
    "acos": _library("acos", "arccos", LibraryCost(37, 26, 8)),
    "atan": _library("atan", "arctan", LibraryCost(48, 31, 12)),
    "erf": _library("erf", "erf", LibraryCost(55, 38, 12)),
}


@dataclass(frozen=True)
class Composite:
    """`formula` is what the kernel computes.

    The reference calls NumPy's function `numpy`, or else defines its own with the body `textbook`.
    """

    formula: str
    numpy: str = ""
    textbook: str = ""
    parameters: tuple[str, ...] = ("x",)


# The share of a normal distribution beyond a, for a >= 0, is exp(-a * a / 2) times this polynomial in
# t = 1 / (a + 3.25). It is a minimax fit, good to 4e-6 of the value, and twice as fast as Erf.
_NORMAL_TAIL = (
    "t * (0.39979662 + t * (1.2525575 + t * (4.711054 + t * (0.6185955 + t * (69.39973 + t * -89.30268)))))"
)
# Beyond 15 the tail is 0 in float, and an infinite x would give infinity times 0.
_GELU = "max(x, 0) - {a} * exp({a} * {a} * -0.5) * ({tail})".format(
    a="abs(min(x, 15))", tail=_NORMAL_TAIL.replace("t", "(1 / (abs(min(x, 15)) + 3.25))")
)

# Rsqrt and Reciprocal are coarse approximations on the chip, so Div stands in for both.
# Near 0, where the closed forms cancel, a series takes over.
COMPOSITES = {
    "square": Composite("x * x", "square"),
    "reciprocal": Composite("1 / x", "reciprocal"),
    "rsqrt": Composite("1 / sqrt(x)", textbook="1 / np.sqrt(x)"),
    "exp2": Composite("exp(x * log(2))", "exp2"),
    "log2": Composite("log(x) * (1 / log(2))", "log2"),
    "log10": Composite("log(x) * (1 / log(10))", "log10"),
    "expm1": Composite("where(abs(x) < 1 / 32, x * (1 + x * (1 / 2 + x * (1 / 6))), exp(x) - 1)", "expm1"),
    "log1p": Composite(
        "where(abs(x) < 1 / 32, x * (1 + x * (x * (1 / 3 - x / 4) - 1 / 2)), log(1 + x))", "log1p"
    ),
    "tanh": Composite(
        "where(abs(x) < 1 / 8, x * (1 + x * x * (x * x * (2 / 15) - 1 / 3)), 1 + -2 / (exp(2 * x) + 1))",
        "tanh",
    ),
    "sinh": Composite(
        "where(abs(x) < 1 / 16, x * (1 + x * x * (1 / 6)), exp(x - log(2)) - 1 / 4 / exp(x - log(2)))", "sinh"
    ),
    "cosh": Composite("exp(abs(x) - log(2)) + 1 / 4 / exp(abs(x) - log(2))", "cosh"),
    "sign": Composite("where(x > 0, 1, where(x < 0, -1, abs(x)))", "sign"),
    "clip": Composite("min(max(x, low), high)", "clip", parameters=("x", "low", "high")),
    "relu": Composite("max(x, 0)", textbook="np.maximum(x, 0)"),
    "leaky_relu": Composite(
        "where(x > 0, x, x * slope)", textbook="np.where(x > 0, x, slope * x)", parameters=("x", "slope")
    ),
    "elu": Composite("where(x > 0, x, expm1(x))", textbook="np.where(x > 0, x, np.expm1(x))"),
    "sigmoid": Composite("1 / (1 + exp(-x))", textbook="1 / (1 + np.exp(-x))"),
    "silu": Composite("x / (1 + exp(-x))", textbook="x / (1 + np.exp(-x))"),
    "softplus": Composite("max(x, 0) + log1p(exp(-abs(x)))", textbook="np.logaddexp(0, x)"),
    "logaddexp": Composite(
        "where(x == y, x + log(2), max(x, y) + log1p(exp(-abs(x - y))))", "logaddexp", parameters=("x", "y")
    ),
    "gelu": Composite(
        _GELU,
        textbook="x / 2 * np.vectorize(math.erfc, otypes=[float])(-x / np.sqrt(2))",
    ),
    "gelu_tanh": Composite(
        "x / (1 + exp(x * (x * x * (-0.044715 * sqrt(8 / pi)) - sqrt(8 / pi))))",
        textbook="x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))",
    ),
}

# The spellings of NumPy and PyTorch.
ALIASES = {
    **{each.numpy: name for name, each in PRIMITIVES.items() if each.numpy != name},
    **{"pow": "**", "ln": "log", "absolute": "abs", "fabs": "abs", "clamp": "clip", "swish": "silu"},
}

OPERAND_COUNTS = {
    **{name: each.operands for name, each in PRIMITIVES.items()},
    **{name: len(each.parameters) for name, each in COMPOSITES.items()},
    "where": 3,
}
FUNCTION_NAMES = sorted(["pow", *(name for name in OPERAND_COUNTS if name.isidentifier())])
