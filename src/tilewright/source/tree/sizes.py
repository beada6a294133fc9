"""Implicit conversions to fewer bits whose result goes on to be a size, a stride or an offset."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tilewright.source.tree.code import Function, is_ours, is_users, unwrapped
from tilewright.source.tree.flows import (
    can_bind_reference,
    gifts,
    holders_of,
    identity_of,
    is_dereference,
    is_pointer,
    is_reference,
)
from tilewright.source.tree.libclang import CASTS, Kind, Node, TypeKind

NARROW_TYPES = {
    TypeKind.UNSIGNED_CHAR: "uint8_t",
    TypeKind.UNSIGNED_SHORT: "uint16_t",
    TypeKind.SIGNED_CHAR: "int8_t",
    TypeKind.SHORT: "int16_t",
    TypeKind.UNSIGNED_INT: "uint32_t",
    TypeKind.INT: "int32_t",
}
_SIZE = 0  # Stands among the identities of variables for every use as a size.
_PASSING = (Kind.IMPLICIT, Kind.PARENTHESES, *CASTS)
_ON_BITS = {"&", "|", "^", "~", "<<", ">>", "&=", "|=", "^=", "<<=", ">>="}
_NO_SIZE = re.compile(r"value|scalar|mask|seed", re.IGNORECASE)
_MIN_HASH_FACTOR = 2**24


def narrowed_sizes(functions: Sequence[Function], on_host: Sequence[Function], max_bytes: int) -> list[Node]:
    """The conversions, and the variables that may wrap as they grow.

    A member that host code sets may be tiling data, so it counts as a size.
    """
    everything = [*functions, *on_host]
    growing = [each for function in everything for each in _growing(function, max_bytes)]
    if not growing and not any(
        _is_narrowing(node, max_bytes) for function in everything for node in function.nodes
    ):
        return []
    givers: dict[int, list[Node]] = defaultdict(list)
    aliases: dict[int, list[int]] = defaultdict(list)
    for function in everything:
        for taker, value in _flows(function, is_on_host=any(function is each for each in on_host)):
            givers[taker].append(value)
        for one, other in _aliases(function):
            aliases[one].append(other)
            aliases[other].append(one)
    found, waiting, sizes = [], [_SIZE], set()
    while waiting:
        sizes.add(size := waiting.pop())
        waiting += aliases.pop(size, ())
        for node in (term for value in givers.pop(size, ()) for term in _terms(value)):
            if _is_narrowing(node, max_bytes):
                found.append(node)
            elif identity := _holder(node):
                waiting.append(identity)
    return [*found, *(each for each in growing if _holder(each) in sizes)]


def _holder(node: Node) -> int | None:
    """The identity of what the expression names. Its elements, or what it points to, have the negative."""
    if is_dereference(node):
        return _elements_of(node.children[0])
    is_named = node.kind in (Kind.NAME, Kind.MEMBER, Kind.CALL)
    return identity_of(node.referenced) if is_named and node.referenced else None


def _elements_of(pointer: Node) -> int | None:
    node = unwrapped(pointer)
    if node.kind == Kind.UNARY and node.operator == "&":
        return _holder(unwrapped(node.children[0]))
    holder = next(holders_of(node), None)
    return -identity_of(holder) if holder else None


def _aliases(function: Function) -> Iterator[tuple[int, int]]:
    """A reference or what a pointer points to, with what it stands for."""
    for taker, value in gifts(function):
        if is_reference(taker) and is_users(taker) and (holder := _holder(unwrapped(value))):
            yield from ((sign * identity_of(taker), sign * holder) for sign in (1, -1))
        elif is_pointer(taker) and is_users(taker) and (holder := _elements_of(value)):
            yield -identity_of(taker), holder
        if taker.scope.name.startswith("set_") and is_pointer(taker):  # An array of the tiling data.
            yield -identity_of(taker), _SIZE


def _growing(function: Function, max_bytes: int) -> Iterator[Node]:
    """The narrow left sides of `+=` and `*=`; and of `++`, where they are compared with something wider."""
    for node in function.nodes:
        if node.kind not in (Kind.UNARY, Kind.COMPOUND_ASSIGNMENT) or node.operator not in ("+=", "*=", "++"):
            continue
        target = node.children[0]
        if not _is_narrow(target, max_bytes) or not can_bind_reference(target):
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


def _is_narrow(node: Node, max_bytes: int) -> bool:
    return node.type.canonical.kind in NARROW_TYPES and node.type.nbytes <= max_bytes


def _is_narrowing(node: Node, max_bytes: int) -> bool:
    if node.kind != Kind.IMPLICIT or not _is_narrow(node, max_bytes) or len(node.children) != 1:
        return False
    is_written = node.parent and node.parent.kind in CASTS
    source = node.children[0].type.canonical
    is_wider = TypeKind.BOOL < source.kind < TypeKind.FLOAT and source.nbytes > node.type.nbytes
    if is_written or not is_wider or node.value is not None:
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
    for taker, value in gifts(function):
        if is_users(taker):
            yield identity_of(taker), value
            if value.kind == Kind.LIST and taker.type.bare.kind == TypeKind.ARRAY:
                yield from ((-identity_of(taker), each) for each in value.children)
        elif is_ours(taker) and not _NO_SIZE.search(taker.name) and not _only_passes_on(value.parent):
            yield _SIZE, value
    for node in function.nodes:
        if node.kind == Kind.RETURN and node.children:
            yield identity_of(function.node), node.children[0]
        elif node.kind == Kind.SUBSCRIPT:
            yield _SIZE, node.children[-1]
        elif node.kind in (Kind.FOR, Kind.WHILE):
            yield from ((_SIZE, x) for x in node.children[:-1] if x.type.kind == TypeKind.BOOL)
        elif node.kind in (Kind.BINARY, Kind.COMPOUND_ASSIGNMENT):
            yield from _operation(node, is_on_host=is_on_host)
        elif node.kind == Kind.CALL and is_on_host and node.name.startswith("set_"):
            yield from ((_SIZE, each) for each in node.arguments)


def _only_passes_on(call: Node | None) -> bool:
    return bool(call and call.kind == Kind.CALL and (_wraps_a_number(call) or call.name.lower() == "printf"))


def _operation(node: Node, *, is_on_host: bool) -> Iterator[tuple[int, Node]]:
    left, right = unwrapped(node.children[0]), node.children[-1]
    if is_pointer(node) and node.operator != "=":
        yield _SIZE, node
    elif node.operator == "=" or (node.kind == Kind.COMPOUND_ASSIGNMENT and node.operator not in _ON_BITS):
        holder = next(holders_of(left), None)
        is_member = holder and holder.kind == Kind.FIELD
        if holder and is_member and (is_on_host or (is_ours(holder) and not _NO_SIZE.search(holder.name))):
            yield _SIZE, right
        elif taker := _holder(left):
            yield taker, right
