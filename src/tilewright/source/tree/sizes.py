"""Implicit conversions to 8 or 16 bits whose result goes on to be a size, a stride or an offset."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from tilewright.source.tree.code import Function, is_ours, is_users, unwrapped
from tilewright.source.tree.libclang import CASTS, FUNCTIONS, Kind, Node, TypeKind

NARROW_TYPES = {
    TypeKind.UNSIGNED_CHAR: "uint8_t",
    TypeKind.UNSIGNED_SHORT: "uint16_t",
    TypeKind.SIGNED_CHAR: "int8_t",
    TypeKind.SHORT: "int16_t",
}
_SIZE = 0  # Stands among the identities of variables for every use as a size.
_PASSING = (Kind.IMPLICIT, Kind.PARENTHESES, *CASTS)
_ON_BITS = {"&", "|", "^", "~", "<<", ">>", "&=", "|=", "^=", "<<=", ">>="}
_NO_SIZE = re.compile(r"value|scalar|mask|seed", re.IGNORECASE)
_MIN_HASH_FACTOR = 2**24


def narrowed_sizes(functions: Sequence[Function], on_host: Sequence[Function]) -> list[Node]:
    """The conversions, and the variables that may wrap as they grow.

    A member that host code sets may be tiling data, so it counts as a size.
    """
    everything = [*functions, *on_host]
    growing = [each for function in everything for each in _growing(function)]
    if not growing and not any(_is_narrowing(node) for function in everything for node in function.nodes):
        return []
    givers: dict[int, list[Node]] = defaultdict(list)
    for function in everything:
        for taker, value in _flows(function, is_on_host=any(function is each for each in on_host)):
            givers[taker].append(value)
    found, waiting, sizes = [], [_SIZE], set()
    while waiting:
        for node in (term for value in givers.pop(waiting.pop(), ()) for term in _terms(value)):
            if _is_narrowing(node):
                found.append(node)
            elif identity := _holder(node):
                waiting.append(identity)
                sizes.add(identity)
    return [*found, *(each for each in growing if _holder(each) in sizes)]


def _holder(node: Node) -> int | None:
    """The identity of what the expression names. All elements of an array have the negative of its own."""
    if (
        node.kind == Kind.SUBSCRIPT
        and (array := unwrapped(node.children[0])).type.bare.kind == TypeKind.ARRAY
    ):
        return -abs(identity) if (identity := _holder(array)) else None
    is_named = node.kind in (Kind.NAME, Kind.MEMBER, Kind.CALL)
    return _identity(node.referenced) if is_named and node.referenced else None


def _growing(function: Function) -> Iterator[Node]:
    """The narrow left sides of `+=` and `*=`; and of `++`, where they are compared with something wider."""
    for node in function.nodes:
        if node.kind not in (Kind.UNARY, Kind.COMPOUND_ASSIGNMENT) or node.operator not in ("+=", "*=", "++"):
            continue
        target = node.children[0]
        is_bit_field = target.kind == Kind.MEMBER and target.referenced and target.referenced.is_bit_field
        if target.type.canonical.kind not in NARROW_TYPES or is_bit_field:
            continue
        if (
            _has_wider_bound(target, function)
            if node.operator == "++"
            else not any(map(_mixes_bits, [node, *_terms(node.children[1])]))
        ):
            yield target


def _has_wider_bound(counter: Node, function: Function) -> bool:
    largest = 2 ** (8 * counter.type.nbytes - (counter.type.canonical.kind >= TypeKind.CHAR)) - 1
    for node in function.nodes:
        if node.kind == Kind.BINARY and node.operator in ("<", "<=", "!="):
            left, bound = map(unwrapped, node.children)
            fits = isinstance(bound.value, int) and bound.value + (node.operator == "<=") <= largest
            if _holder(left) == _holder(counter) and bound.type.nbytes > counter.type.nbytes and not fits:
                return True
    return False


def _is_narrowing(node: Node) -> bool:
    if node.kind != Kind.IMPLICIT or node.type.canonical.kind not in NARROW_TYPES or len(node.children) != 1:
        return False
    is_written = node.parent and node.parent.kind in CASTS
    is_generic = node.type.kind == TypeKind.TEMPLATE_ARGUMENT  # Other instances may have a wider type.
    source = node.children[0].type.canonical
    is_wider = TypeKind.BOOL < source.kind < TypeKind.FLOAT and source.nbytes > node.type.nbytes
    if is_written or is_generic or not is_wider or node.value is not None:
        return False
    return not any(_mixes_bits(each) for each in _terms(node))


def _mixes_bits(node: Node) -> bool:
    """As a mask or a hash does."""
    if node.kind not in (Kind.UNARY, Kind.BINARY, Kind.COMPOUND_ASSIGNMENT):
        return False
    factors = (each.value for each in node.children if node.operator in ("*", "*="))
    return node.operator in _ON_BITS or any(
        isinstance(x, int) and abs(x) >= _MIN_HASH_FACTOR for x in factors
    )


def _terms(node: Node) -> Iterator[Node]:
    """The expression, and those parts of it that its value grows with."""
    yield node
    parts: Sequence[Node] = ()
    if node.kind in _PASSING:
        parts = node.children[-1:]
    elif node.kind == Kind.CONDITIONAL:
        parts = node.children[1:]
    elif node.kind in (Kind.UNARY, Kind.BINARY) and node.operator not in _ON_BITS:
        parts = node.children[1:] if node.operator == "%" else node.children
    elif node.kind == Kind.CALL and _wraps_a_number(node):
        parts = node.arguments
    for part in parts:
        yield from _terms(part)


def _wraps_a_number(call: Node) -> bool:
    """The API takes narrow parameters through a class that keeps the whole value."""
    callee = call.referenced
    return bool(callee and callee.kind == Kind.CONSTRUCTOR and is_ours(callee) and len(call.arguments) == 1)


def _flows(function: Function, *, is_on_host: bool) -> Iterator[tuple[int, Node]]:
    """Each value that is given to something, after the identity of what takes it."""
    for member, value in pairwise(function.node.children):
        if member.kind == Kind.INITIALISED_MEMBER and member.referenced:
            yield _identity(member.referenced), value
    for node in function.nodes:
        if node.kind == Kind.VARIABLE and (initialiser := node.initialiser):
            yield _identity(node), initialiser
            if initialiser.kind == Kind.LIST and node.type.bare.kind == TypeKind.ARRAY:
                yield from ((-_identity(node), each) for each in initialiser.children)
        elif node.kind == Kind.RETURN and node.children:
            yield _identity(function.node), node.children[0]
        elif node.kind == Kind.SUBSCRIPT:
            yield _SIZE, node.children[-1]
        elif node.kind in (Kind.FOR, Kind.WHILE):
            yield from ((_SIZE, x) for x in node.children[:-1] if x.type.kind == TypeKind.BOOL)
        elif node.kind in (Kind.BINARY, Kind.COMPOUND_ASSIGNMENT):
            yield from _operation(node, is_on_host=is_on_host)
        elif node.kind == Kind.LIST and node.type.bare.kind == TypeKind.RECORD:
            yield from _given(node.type.bare.fields, node.children)
        elif node.kind == Kind.CALL and (callee := node.referenced) and callee.kind in FUNCTIONS:
            yield from _call(node, callee, is_on_host=is_on_host)


def _operation(node: Node, *, is_on_host: bool) -> Iterator[tuple[int, Node]]:
    left, right = unwrapped(node.children[0]), node.children[-1]
    if node.type.canonical.kind == TypeKind.POINTER and node.operator != "=":
        yield _SIZE, node
    elif node.operator == "=" or (node.kind == Kind.COMPOUND_ASSIGNMENT and node.operator not in _ON_BITS):
        if left.kind == Kind.MEMBER and is_on_host:
            yield _SIZE, right
        elif left.kind in (Kind.NAME, Kind.MEMBER) and left.referenced:
            yield from _given([left.referenced], [right])
        elif left.kind == Kind.SUBSCRIPT and (elements := _holder(left)):
            yield elements, right


def _call(call: Node, callee: Node, *, is_on_host: bool) -> Iterator[tuple[int, Node]]:
    if is_on_host and callee.name.startswith("set_"):
        yield from ((_SIZE, each) for each in call.arguments)
    elif not _wraps_a_number(call) and callee.name.lower() != "printf":
        # From the end, since an operator's first argument may be its object.
        yield from _given(reversed((callee.definition or callee).arguments), reversed(call.arguments))


def _given(takers: Iterable[Node], values: Iterable[Node]) -> Iterator[tuple[int, Node]]:
    for taker, value in zip(takers, values, strict=False):
        if is_users(taker):
            yield _identity(taker), value
        elif is_ours(taker) and not _NO_SIZE.search(taker.name):
            yield _SIZE, value


def _identity(declaration: Node) -> int:
    return (declaration.definition or declaration).identity
