"""How large a value can be, whatever finite inputs it is computed from."""

import math

from tilewright.core.dtypes import DType
from tilewright.generate.graph.nodes import Graph, Node

MAX_HALF = 65504
_WITHIN_ONE = ("sigmoid", "tanh", "sin", "cos", "erf", "sign")
_WITHIN_OPERANDS = (
    *("view", "reshape", "concatenate", "where", "to_float", "negative", "abs"),
    *("max", "min", "relu", "silu", "gelu", "gelu_tanh"),
)


def magnitude(graph: Graph, node: Node) -> float:
    """A bound on its absolute value. Infinity if none is known."""
    known: dict[Node, float] = {}
    for each in graph.nodes:
        known[each] = _bound(graph, each, [known[operand] for operand in each.operands])
    return known[node]


def _largest(dtype: DType) -> float:
    return MAX_HALF if dtype.name == "float16" else math.inf if dtype.kind == "float" else 2.0**dtype.bits


def _bound(graph: Graph, node: Node, bounds: list[float]) -> float:
    if node.kind == "bool" or node.operation in _WITHIN_ONE or _is_share(node):
        return 1
    if node.operation in _WITHIN_OPERANDS or (
        node.operation == "reduce" and node.detail[0] in ("max", "min")
    ):
        return max(bounds)
    match node.operation, node.operands:
        case "input", _:  # Where it has several dtypes, only the narrowest is ever multiplied as half.
            return min(map(_largest, graph.inputs[node.detail].dtypes))
        case "number", _:
            return float(abs(node.detail))
        case "round_to" | "to_int" | "same", _:
            return min(bounds[0], _largest(node.dtype) if node.dtype else math.inf)
        case "take" | ">>", _:
            return bounds[0]
        case "+" | "-", _:
            return sum(bounds)
        case "*", _ if all(bounds):
            return math.prod(bounds)
        case "/", [_, divisor] if _is_at_least_one(divisor):
            return bounds[0]
        case "**", [base, Node(operation="number", detail=power)] if power < 0 and _is_at_least_one(base):
            return 1
    return math.inf


def _is_at_least_one(node: Node) -> bool:
    while node.operation in ("to_float", "sqrt"):
        node = node.operands[0]
    if node.operation == "size":
        return bool((node.detail - 1).is_never_negative)
    return node.operation == "number" and node.detail >= 1


def _is_total_of(total: Node, operator: str, node: Node) -> bool:
    return total.operation == "reduce" and total.detail[0] == operator and total.operands[0] is node


def _is_share(node: Node) -> bool:
    """A softmax, or the powers in it."""
    match node.operation, node.operands:
        case "exp", [Node(operation="-", operands=[scores, best])]:
            return _is_total_of(best, "max", scores)
        case ("/", [powers, total]) | (
            "*",
            [powers, Node(operation="/", operands=[Node(operation="number", detail=1), total])],
        ):
            return powers.operation == "exp" and _is_total_of(total, "+", powers)
    return False
