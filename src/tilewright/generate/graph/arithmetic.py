"""Operations element by element: NumPy's rules for types, in the few instructions that integers have."""

import math

from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError
from tilewright.generate.graph.nodes import Graph, Kind, Node, broadcast
from tilewright.generate.graph.sizes import Size
from tilewright.generate.graph.syntax import RELATIONS

MAX_INTEGER_EXPONENT = 31
_INTEGER_INSTRUCTIONS = ("+", "-", "*", "max", "min", "negative", "&")
_ROUNDINGS = ("floor", "ceil", "trunc", "round")

Operand = Node | Size | float


def constant(graph: Graph, value: Operand) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, Size):
        if value.constant is None:
            return graph.add("size", (), (), "int", value)
        value = value.constant
    return graph.add("number", (), (), "int" if isinstance(value, int) else "float", value)


def apply(graph: Graph, function: str, *values: Operand) -> Node:
    operands = [constant(graph, each) for each in values]
    if any(each.kind == "long" for each in operands):
        raise InputError("generate.graph.int64")
    if function in ("and", "or", "not"):
        if any(each.kind == "int" for each in operands):
            raise InputError("generate.graph.bitwise")
        return _node(graph, function, "bool", *(as_condition(graph, each) for each in operands))
    numbers = operands[1:] if function == "where" else operands
    if all(each.kind != "float" for each in numbers) and (whole := _on_integers(graph, function, operands)):
        return whole
    if function in ("//", "%", "<<", ">>", "&", "|", "^"):
        raise InputError("generate.graph.integers_only", operator=function)
    floats = [as_float(graph, each) for each in numbers]
    if function == "where":
        return _node(graph, function, "float", as_condition(graph, operands[0]), *floats)
    return _node(graph, function, "bool" if function in RELATIONS else "float", *floats)


def as_float(graph: Graph, node: Node) -> Node:
    if node.operation == "number":
        return constant(graph, float(node.detail))
    return node if node.kind == "float" else _node(graph, "to_float", "float", node)


def as_int(graph: Graph, node: Node) -> Node:
    if node.operation == "number" and not -(2**31) <= node.detail < 2**31:
        raise InputError("generate.graph.large_integer", number=node.detail)
    return node if node.kind == "int" else _node(graph, "to_int", "int", node)


def as_condition(graph: Graph, node: Node) -> Node:
    return (
        node
        if node.kind == "bool"
        else _node(graph, "!=", "bool", as_float(graph, node), constant(graph, 0.0))
    )


def astype(graph: Graph, node: Node, dtype: DType) -> Node:
    """A float that is too large for an integer type saturates, and an integer wraps."""
    if dtype.kind == "bool":
        return as_condition(graph, node)
    if dtype.kind == "float":
        return graph.add("round_to", (as_float(graph, node),), node.shape, "float", dtype=dtype)
    if dtype.bits == 64 and node.kind in ("float", "long"):
        raise InputError("generate.graph.int64")
    if node.kind == "float":
        return graph.add("to_int", (node,), node.shape, "int", dtype=dtype)
    node = as_int(graph, node)
    if dtype.kind == "uint":
        node = apply(graph, "%", node, 2**dtype.bits)
    elif dtype.bits < 32:
        node = apply(graph, ">>", apply(graph, "<<", node, 32 - dtype.bits), 32 - dtype.bits)
    return graph.add("same", (node,), node.shape, "int", dtype=dtype)


def _node(graph: Graph, operation: str, kind: Kind, *operands: Node) -> Node:
    return graph.add(operation, operands, broadcast(*(each.shape for each in operands)), kind)


def _on_integers(graph: Graph, function: str, operands: list[Node]) -> Node | None:
    """None where the result is a float."""

    def call(function: str, *values: Operand) -> Node:
        return apply(graph, function, *values)

    first, last = operands[0], operands[-1]
    known = last.detail if last.operation == "number" else None
    if function in _INTEGER_INSTRUCTIONS:
        return _node(graph, function, "int", *(as_int(graph, each) for each in operands))
    if function in RELATIONS:
        # Compare cannot order integers, and floats would round them. A difference is 0 only for equal ones.
        if function not in ("==", "!="):
            first = call("max" if function in (">", "<=") else "min", first, last)
        differs = as_condition(graph, call("-", first, last))
        return differs if function in ("!=", "<", ">") else call("not", differs)
    match function:
        case "where":
            return call("+", last, call("*", call("-", operands[1], last), as_condition(graph, first)))
        case "|" | "^":  # A sum counts the common bits twice.
            either = call("-", call("+", first, last), common := call("&", first, last))
            return either if function == "|" else call("-", either, common)
        case "abs":
            return call("max", first, call("negative", first))
        case "relu":
            return call("max", first, 0)
        case "square":
            return call("*", first, first)
        case "sign":
            return call("clip", first, -1, 1)
        case "clip":
            return call("min", call("max", first, operands[1]), last)
        case "**" if known is not None and 0 <= known <= MAX_INTEGER_EXPONENT:
            power = call("+", call("*", first, 0), 1) if known == 0 else as_int(graph, first)
            for _ in range(known - 1):
                power = call("*", power, first)
            return power
        case "<<" if known is not None and 0 <= known < 32:  # ShiftLeft would keep the sign bit.
            return call("*", first, 2**known if known < 31 else -(2**31))
        case ">>" if known is not None and 0 <= known < 32:
            return _node(graph, function, "int", as_int(graph, first), last)
        case "**" | "<<" | ">>":
            raise InputError("generate.graph.small_constant", operator=function, limit=MAX_INTEGER_EXPONENT)
        case "//" | "%" if known is not None and known > 0 and known.bit_count() == 1:
            quotient = call(">>", first, int(math.log2(known)))
            return quotient if function == "//" else call("-", first, call("*", quotient, last))
        case "//" | "%":
            return _divided(graph, as_int(graph, first), as_int(graph, last))[function == "%"]
    return as_int(graph, first) if function in _ROUNDINGS else None


def _divided(graph: Graph, dividend: Node, divisor: Node) -> tuple[Node, Node]:
    """Division in float is good to 23 bits, and a second one, of the remainder, gives the rest."""

    def call(function: str, *values: Operand) -> Node:
        return apply(graph, function, *values)

    is_valid = call("!=", divisor, 0)  # NumPy gives 0 otherwise.
    divisor = call("where", is_valid, divisor, 1)
    quotient, rest = constant(graph, 0), dividend
    for _ in range(2):
        step = as_int(graph, call("/", rest, divisor))
        quotient, rest = call("+", quotient, step), call("-", rest, call("*", step, divisor))
    is_over = as_int(graph, call("<", call("*", as_float(graph, rest), divisor), 0.0))
    return call("*", call("-", quotient, is_over), is_valid), call("+", rest, call("*", is_over, divisor))
