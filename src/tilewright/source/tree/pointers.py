"""Loads and stores through pointers into UB, each with the pointer whose tensor it must stay in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tilewright.source.tree.code import Function, ancestors, changes_of, is_ours
from tilewright.source.tree.libclang import CASTS, Kind, Node, TypeKind

_STEPS = ("++", "--", "+=", "-=")
_AROUND = (Kind.IMPLICIT, Kind.PARENTHESES, *CASTS)


@dataclass(frozen=True)
class Dereference:
    """`pointer` names a variable or a member. It stays at the `start` of its tensor; or it `walks`, and only
    its first value is sure to be inside; or it may be `anywhere` inside, or at the end.
    """

    node: Node
    pointer: Node
    position: Literal["start", "walks", "anywhere"]


def local_dereferences(functions: Sequence[Function]) -> Iterator[tuple[Function, Dereference]]:
    if not any(_takes_address(call) for function in functions for call, _ in function.calls):
        return
    # After `table = start - first`, a pointer says nothing of the tensor that it is for.
    has_shifted_pointers = any(_is_shifted_back(node) for function in functions for node in function.nodes)
    for function in functions:
        for node in filter(_is_access, function.nodes):
            pointer = _base_of(node.children[0])
            variable = pointer.referenced if pointer.kind in (Kind.NAME, Kind.MEMBER) else None
            if not variable or not _is_pointer(pointer):
                continue
            initialiser = variable.initialiser if pointer.kind == Kind.NAME else None
            is_from_tensor = bool(initialiser and _takes_address(_base_of(initialiser)))
            if not (is_from_tensor or "__ubuf__" in variable.type.spelling):
                continue
            is_own = (
                pointer.kind == Kind.NAME and not function.lambdas and _is_declared_in(variable, function)
            )
            changes = changes_of(variable, function.nodes)
            if is_own and initialiser and not changes and _takes_address(_uncast(initialiser)):
                yield function, Dereference(node, pointer, "start")
            elif has_shifted_pointers:
                continue
            elif is_own and changes and all(map(_is_step, changes)):
                yield function, Dereference(node, pointer, "walks")
            elif not _is_step(pointer.parent):
                yield function, Dereference(node, pointer, "anywhere")


def _is_declared_in(variable: Node, function: Function) -> bool:
    is_by_value = variable.type.canonical.kind == TypeKind.POINTER
    return is_by_value and not variable.is_static and variable.scope.identity == function.node.identity


def _takes_address(node: Node) -> bool:
    callee = node.referenced if node.kind == Kind.CALL else None
    return bool(callee and callee.name == "GetPhyAddr" and is_ours(callee) and "Local" in callee.scope.name)


def _uncast(node: Node) -> Node:
    """The build sends a cast to a local pointer through the class LocalAddress."""
    while node.children:
        callee = node.referenced if node.kind in (Kind.CALL, Kind.MEMBER) else None
        if node.kind not in _AROUND and not (callee and callee.scope.name == "LocalAddress"):
            break
        node = node.children[-1]
    return node


def _is_pointer(node: Node) -> bool:
    return bool(node.type.canonical.kind == TypeKind.POINTER)


def _is_step(node: Node | None) -> bool:
    return bool(node and node.kind in (Kind.UNARY, Kind.COMPOUND_ASSIGNMENT) and node.operator in _STEPS)


def _is_dereference(node: Node) -> bool:
    is_star = node.kind == Kind.UNARY and node.operator == "*"
    return (is_star or node.kind == Kind.SUBSCRIPT) and _is_pointer(node.children[0])


def _is_access(node: Node) -> bool:
    """`&p[n]` is none, and may well lie past the end."""
    if not _is_dereference(node) or node.type.canonical.kind == TypeKind.ARRAY:
        return False
    user = next((each for each in ancestors(node) if each.kind not in (Kind.PARENTHESES, Kind.MEMBER)), None)
    return not (user and user.kind == Kind.UNARY and user.operator == "&")


def _is_shifted_back(node: Node) -> bool:
    if node.kind != Kind.BINARY or node.operator != "-":
        return False
    if not (_is_pointer(node) or _takes_address(_base_of(node))):
        return False
    user = next((each for each in ancestors(node) if each.kind not in _AROUND), None)
    return not (user and _is_dereference(user))


def _base_of(node: Node) -> Node:
    """What an offset is added to."""
    node = _uncast(node)
    if node.kind == Kind.BINARY and node.operator in ("+", "-"):
        return _base_of(node.children[_is_pointer(node.children[1])])
    return _base_of(node.children[0]) if node.kind == Kind.UNARY and _is_step(node) else node
