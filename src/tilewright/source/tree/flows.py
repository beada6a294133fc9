"""Which variable an expression lies in, and which variables are given its value."""

from collections.abc import Iterator
from itertools import pairwise

from tilewright.source.tree.code import Function, unwrapped
from tilewright.source.tree.libclang import CASTS, FUNCTIONS, Kind, Node, TypeKind

_PASSING = (Kind.IMPLICIT, Kind.PARENTHESES, *CASTS)
_HOLDERS = (Kind.VARIABLE, Kind.PARAMETER, Kind.FIELD)


def identity_of(declaration: Node) -> int:
    return (declaration.definition or declaration).identity


def is_pointer(node: Node) -> bool:
    return bool(node.type.canonical.kind == TypeKind.POINTER)


def is_reference(declaration: Node) -> bool:
    return declaration.type.canonical.kind in (TypeKind.REFERENCE, TypeKind.TEMPORARY_REFERENCE)


def is_dereference(node: Node) -> bool:
    is_star = node.kind == Kind.UNARY and node.operator == "*"
    return (is_star or node.kind == Kind.SUBSCRIPT) and is_pointer(node.children[0])


def object_of(call: Node) -> Node | None:
    """What a method is called on. None for a plain function, and for `this` where it is not written."""
    callee = call.referenced
    if not callee or callee.kind not in (Kind.METHOD, Kind.CONVERSION) or not call.children:
        return None
    if len(call.arguments) > len(callee.arguments):  # An operator.
        return call.arguments[0]
    return next((x for x in unwrapped(call.children[0]).children if x.is_code), None)


def holders_of(node: Node | None) -> Iterator[Node]:
    """The declarations of what it lies in or points into: for `a.b[i].c` those of c, b and a."""
    while node:
        declaration = node.referenced if node.kind in (Kind.NAME, Kind.MEMBER) else None
        if declaration and declaration.kind in _HOLDERS:
            yield declaration
        node = _inner(node)


def can_bind_reference(node: Node) -> bool:
    members = (each for each in holders_of(node) if each.kind == Kind.FIELD)
    return not any(each.is_bit_field or each.is_packed for each in members)


def _inner(node: Node) -> Node | None:
    parts = [each for each in node.children if each.is_code]
    if not parts or node.kind == Kind.NAME:
        return None
    if node.kind == Kind.CALL:
        is_copy = node.referenced and node.referenced.kind == Kind.CONSTRUCTOR and len(parts) == 1
        return parts[0] if is_copy else object_of(node)
    if node.kind == Kind.BINARY:
        return parts[is_pointer(parts[1])] if is_pointer(node) else None
    if node.kind in _PASSING:
        return parts[-1]
    return parts[0] if node.kind in (Kind.MEMBER, Kind.SUBSCRIPT, Kind.UNARY) else None


def gifts(function: Function) -> Iterator[tuple[Node, Node]]:
    """Each value that initialises something or is assigned to it, after the declaration of what takes it."""
    for member, value in pairwise(function.node.children):
        if member.kind == Kind.INITIALISED_MEMBER and member.referenced:
            yield member.referenced, value
    for node in function.nodes:
        if node.kind == Kind.VARIABLE and (initialiser := node.initialiser):
            yield node, initialiser
        elif node.kind == Kind.BINARY and node.operator == "=":
            left = unwrapped(node.children[0])
            if left.kind in (Kind.NAME, Kind.MEMBER) and left.referenced:
                yield left.referenced, node.children[-1]
        elif node.kind == Kind.LIST and node.type.bare.kind == TypeKind.RECORD:
            yield from zip(node.type.bare.fields, node.children, strict=False)
        elif node.kind == Kind.CALL:
            yield from passed_by(node)


def passed_by(call: Node) -> Iterator[tuple[Node, Node]]:
    """From the end, since an operator's first argument may be its object."""
    if (callee := call.referenced) and callee.kind in FUNCTIONS:
        yield from zip(
            reversed((callee.definition or callee).arguments), reversed(call.arguments), strict=False
        )
