"""Locals that may hold a part which is never set: arrays, objects, and numbers that are set by way of their
address. clang's analysis does not follow those, so they are painted where they are declared.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from tilewright.source.tree.code import Function, ancestors, emitted, is_change, is_users, names_of, unwrapped
from tilewright.source.tree.flows import (
    can_bind_reference,
    gifts,
    holders_of,
    identity_of,
    is_pointer,
    is_reference,
    object_of,
)
from tilewright.source.tree.libclang import LOOPS, Kind, Node, Type, TypeKind
from tilewright.source.tree.variables import can_be_set_after

_PARTS = (Kind.NAME, Kind.MEMBER, Kind.SUBSCRIPT, Kind.UNARY, Kind.CALL)
TELLING_BYTES = 4  # As in native/src/checks/unset_variables.cpp.


@dataclass(frozen=True)
class Unset:
    """A `plain` variable has no constructor. Others have the default one, or one `with_arguments`.

    If it is to be kept `in_memory`, the compiler's instrumentation sees its reads.
    """

    variable: Node
    form: Literal["plain", "default", "with_arguments"]
    in_memory: bool


def unset_locals(function: Function, *, is_on_host: bool) -> Iterator[Unset]:
    nodes = [*function.nodes, *function.lambdas]
    for node in nodes:
        if node.kind != Kind.VARIABLE or node.is_static or is_reference(node):
            continue
        if not node.name.isidentifier():  # An anonymous union.
            continue
        initialiser = node.initialiser
        callee = initialiser.referenced if initialiser and initialiser.kind == Kind.CALL else None
        if initialiser and not (callee and callee.kind == Kind.CONSTRUCTOR):
            continue
        element, _ = node.type.elements
        if not (parts := unset_parts(element, _set_by(callee))) or not can_be_set_after(node):
            continue
        is_bare = not initialiser or node.is_bare
        if is_bare and element.is_plain:
            is_number = node.type.bare.kind not in (TypeKind.ARRAY, TypeKind.RECORD)
            if not _is_set_at_once(node) and (not is_number or _is_lent(node, nodes)):
                is_narrow = any(x.nbytes < TELLING_BYTES and x.kind != TypeKind.BOOL for x in parts)
                yield Unset(node, "plain", is_narrow and not is_on_host)
        elif is_on_host or not ("global" in function.marks and _comes_first(node)):
            if is_bare:
                yield from [Unset(node, "default", not is_on_host)] * _can_be_reference(node, callee)
            elif callee and is_users(callee) and not callee.is_defaulted:
                yield Unset(node, "with_arguments", not is_on_host)


def _can_be_reference(variable: Node, constructor: Node | None) -> bool:
    """Its probe makes it one, which has no alignment and can be no part of a constant such as `it.SIZE`."""
    assert variable.parent and variable.parent.parent
    if variable.has_attributes or (constructor and not constructor.is_public):
        return False
    nodes = [variable.parent.parent]
    for node in nodes:  # Grows by all below, also in types.
        nodes += node.children
    for name in names_of(variable, nodes):
        uses = takewhile(lambda each: each.kind in (Kind.IMPLICIT, Kind.MEMBER, Kind.CALL), ancestors(name))
        if any(each.value is not None for each in uses):
            return False
    return True


def reads_of(
    unset: Sequence[Unset], functions: Sequence[Function], pointers: Sequence[int]
) -> Iterator[Node]:
    """The reads of numbers in them: also through pointers, references and `this`, and in copies of them.

    Of one that is kept in memory, only those that name it: the compiler may move these off their lines.
    `pointers` are the identities of those to painted blocks of the heap.
    """
    if not (unset or pointers):
        return
    takers: dict[int, list[int]] = defaultdict(list)
    for function in functions:
        for taker, value in _handed_on(function):
            for holder in _holders(value, function):
                takers[holder].append(taker)
    followed = [each.variable for each in unset if not each.in_memory]
    constructors = (each.initialiser.referenced for each in followed if each.initialiser)
    reached = [*pointers, *(identity_of(each) for each in (*followed, *constructors) if each)]
    for each in reached:  # Grows by those that take one.
        reached += takers.pop(each, ())
    suspects = {*reached, *(each.variable.identity for each in unset)}
    for function in functions:
        for node in (*function.nodes, *function.lambdas):
            if _is_read(node) and not suspects.isdisjoint(_holders(node, function)):
                yield node


def _handed_on(function: Function) -> Iterator[tuple[int, Node | None]]:
    """A method stands for its `this`, and a function for its result."""
    for taker, value in gifts(function):
        if is_users(taker) and (is_reference(taker) or is_pointer(taker) or _is_record(taker)):
            yield identity_of(taker), value
    for node in function.nodes:
        callee = node.referenced if node.kind == Kind.CALL else None
        if callee and callee.name == "operator=" and (target := next(holders_of(object_of(node)), None)):
            yield identity_of(target), node.arguments[-1]
        elif callee and callee.kind == Kind.METHOD and is_users(callee):
            yield identity_of(callee), object_of(node)
        elif node.kind == Kind.RETURN and any(_is_record(x) or is_pointer(x) for x in node.children):
            yield -function.node.identity, node.children[0]


def _holders(node: Node | None, function: Function) -> list[int]:
    holders = [*holders_of(node)]
    inner = unwrapped(node) if node else None
    callee = inner.referenced if inner and inner.kind == Kind.CALL else None
    is_own = not inner or inner.kind == Kind.THIS or (holders and holders[-1].kind == Kind.FIELD)
    found = [identity_of(each) for each in holders] + [function.node.identity] * bool(is_own)
    if callee and is_users(callee):
        found.append(-identity_of(callee))
    return found


def _is_record(node: Node) -> bool:
    return bool(node.type.bare.kind == TypeKind.RECORD)


def _is_number(type: Type) -> bool:
    return bool(TypeKind.BOOL <= type.kind <= TypeKind.HALF or type.kind == TypeKind.ENUM)


def _is_read(node: Node) -> bool:
    if node.kind not in _PARTS or not _is_number(node.type.bare):
        return False
    if node.kind == Kind.UNARY and node.operator != "*":
        return False
    if node.kind == Kind.CALL and node.name not in ("operator[]", "at"):
        return False
    use = next((x for x in ancestors(node) if x.kind not in (Kind.PARENTHESES, Kind.CONDITIONAL)), None)
    if not use or not (use.kind == Kind.IMPLICIT or (is_change(use) and use.operator != "=")):
        return False
    return node.value is None and can_bind_reference(node)  # A constant may have no definition.


def unset_parts(type: Type, are_set: Collection[str] = ()) -> list[Type]:
    """The types of the numbers in it that have no initialiser of their own."""
    if type.kind != TypeKind.RECORD:
        return [type] if _is_number(type) else []
    declaration = type.declaration
    if declaration.name == "array" and not is_users(declaration):
        return unset_parts(type.template_argument(0).elements[0])
    if not is_users(declaration) or (
        declaration.kind == Kind.UNION and any(map(_has_initialiser, type.fields))
    ):
        return []
    bases = [x.type.bare for x in declaration.children if x.kind == Kind.BASE]
    members = [x.type.elements[0] for x in type.fields if x.name not in are_set and not _has_initialiser(x)]
    return [part for each in (*bases, *members) for part in unset_parts(each)]


def _set_by(constructor: Node | None) -> list[str]:
    """The members that it sets on every path."""
    parts = constructor.definition.children if constructor and constructor.definition else []
    statements = (each for part in parts if part.kind == Kind.BLOCK for each in part.children)
    targets = [x.children[0] for x in statements if x.kind == Kind.BINARY and x.operator == "="]
    own = (x for x in targets if x.kind == Kind.MEMBER and len([*holders_of(x)]) == 1)
    return [each.name for each in (*own, *(x for x in parts if x.kind == Kind.INITIALISED_MEMBER))]


def _has_initialiser(member: Node) -> bool:
    """An array's bound is an expression too."""
    values = [each for each in member.children if each.is_code][-1:]
    is_array = member.type.bare.kind == TypeKind.ARRAY
    return any(not is_array or each.type.bare.kind == TypeKind.ARRAY for each in values)


def _is_lent(variable: Node, nodes: Sequence[Node]) -> bool:
    """Whether the user's own code gets its address. The API sets what it is given."""
    for name in names_of(variable, nodes):
        use = name.parent
        if use and (
            use.kind in (Kind.CALL, Kind.VARIABLE) or (use.kind == Kind.UNARY and use.operator == "&")
        ):
            call = next((each for each in ancestors(name) if each.kind == Kind.CALL), None)
            if not call or (call.referenced and is_users(call.referenced) and call.referenced.definition):
                return True
    return False


def _is_set_at_once(variable: Node) -> bool:
    """Whether the statements after it set each of its members, before any other use."""
    assert variable.parent and variable.parent.parent
    if not _is_record(variable):
        return False
    wanted = {each.name for each in variable.type.bare.fields}
    nbytes = variable.type.nbytes
    statements = variable.parent.parent.children
    for statement in statements[next(i for i, x in enumerate(statements) if x is variable.parent) + 1 :]:
        is_assignment = statement.kind == Kind.BINARY and statement.operator == "="
        holders = [*holders_of(statement.children[0])] if is_assignment else []
        sets = (
            len(holders) == 2
            and holders[1].identity == variable.identity
            and statement.children[0].kind == Kind.MEMBER
        )
        for name in names_of(variable, emitted(statement.children[1:] if sets else [statement])):
            if not name.parent or name.parent.kind != Kind.MEMBER or name.parent.name in wanted:
                return not wanted
        if sets and holders[0].type.nbytes == nbytes:  # As in a union.
            return True
        wanted -= {holders[0].name} if sets else set()
    return not wanted


def _comes_first(variable: Node) -> bool:
    """Whether nothing can have used its place in the kernel's frame, which starts out painted."""
    inner = variable
    for above in ancestors(variable):
        if above.kind in (*LOOPS, Kind.LAMBDA):
            return False
        if above.kind == Kind.BLOCK:
            earlier = above.children[: next(i for i, x in enumerate(above.children) if x is inner)]
            for node in emitted(earlier):
                is_gone = node.kind == Kind.VARIABLE and node.parent and node.parent.parent is not above
                if is_gone or (
                    node.kind == Kind.CALL and node.referenced and _runs_users_code(node.referenced)
                ):
                    return False
        inner = above
    return True


def _runs_users_code(callee: Node) -> bool:
    return is_users(callee) and not callee.is_defaulted
