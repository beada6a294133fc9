"""Loads and stores through pointers into UB, each with the pointer whose tensor it must stay in."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from zlib import crc32

from tilewright.source.tree.code import (
    Function,
    ancestors,
    changes_of,
    emitted,
    is_change,
    is_ours,
    is_users,
    unwrapped,
)
from tilewright.source.tree.flows import (
    gifts,
    holders_of,
    is_dereference,
    is_pointer,
    is_reference,
    object_of,
)
from tilewright.source.tree.libclang import CASTS, Kind, Node, TypeKind
from tilewright.source.tree.offsets import Offsets, is_integer

_STEPS = ("++", "--", "+=", "-=")
_POINTER_OPERATORS = ("operator[]", "operator*", "operator->", "operator++", "operator+")
_AROUND = (Kind.IMPLICIT, Kind.PARENTHESES, *CASTS)
_MOVING = (Kind.CALL, Kind.UNARY, Kind.BINARY, Kind.COMPOUND_ASSIGNMENT)
_POINTERS_OF = {"memcpy": 2, "memmove": 2, "memset": 1}
_VIEWS = ("Get", "operator[]", "ReinterpretCast", "GetPhyAddr")


@dataclass(frozen=True)
class Base:
    """What an offset is added to: a pointer, or a tensor whose address is taken.

    A pointer may be known to be at the `start` of its tensor. If it may lie outside, its origins are noted
    under the number `variable`. If it `walks`, only its first value says which tensor it belongs to.
    """

    node: Node
    position: Literal["tensor", "start", "walks", "anywhere"]
    variable: int = 0


@dataclass(frozen=True)
class Access:
    """`node` is what a `pointer` reaches, the `address` of a struct, or that of a `range` of `bytes`."""

    node: Node
    base: Base
    form: Literal["pointer", "address", "range"]
    bytes: Node | None = None


@dataclass(frozen=True)
class Origin:
    value: Node
    base: Base
    variable: int
    is_member: bool


def takes_addresses(functions: Sequence[Function]) -> bool:
    return any(_takes_address(call) for function in functions for call, _ in function.calls)


class LocalPointers:
    """Follows pointers from GetPhyAddr through variables, members and parameters."""

    def __init__(self, functions: Sequence[Function], can_probe: Callable[[Node], bool]) -> None:
        self._functions = functions
        nodes = [node for function in functions for node in function.nodes]
        self._offsets = Offsets(functions, _takes_address)
        # After `table = start - first`, a pointer's value says nothing of the tensor that it is for.
        self._has_shifted = any(_is_shifted_back(each, self._offsets) for each in nodes)
        # Another instance of a template may have an object in a pointer's place, and shares its probes.
        operators = (x for each in functions for x, callee in each.calls if callee.name in _POINTER_OPERATORS)
        objects = (next(holders_of(call.arguments[0]), None) for call in operators if call.arguments)
        self._objects = {_number_of(each) for each in objects if each and not is_pointer(each)}
        self._gifts: dict[int, list[tuple[Node, Node]]] = defaultdict(list)
        for taker, value in (each for function in functions for each in gifts(function)):
            if is_pointer(taker) and is_users(taker) and (number := _number_of(taker)) not in self._objects:
                for arm in _arms_of(value):
                    self._gifts[number].append((taker, arm))
        self._moving = {_named_by(each) for each in nodes if _named_by(each) and _is_moved(each)}
        self._local = self._closure(self._comes_from)
        self._known = self._all_given(
            self._local,
            lambda value, found: (
                self._comes_from(value, found - self._moving)
                and _has_no_effect(_base_of(value))
                and not self._offsets.has_distance(value)
                and can_probe(value)
            ),
        )
        self._may_stray = self._known & self._closure(
            lambda value, found: not _is_plain(value) or _named_by(_base_of(value)) in found
        )

    def origins(self) -> Iterator[Origin]:
        for number in self._may_stray:
            for taker, value in self._gifts[number]:
                yield Origin(value, self._known_base(_base_of(value)), number, taker.kind == Kind.FIELD)

    def accesses(self) -> Iterator[tuple[Function, Access]]:
        for function in self._functions:
            for node in function.nodes:
                if _is_access(node) and (pointer := _pointer_behind(node)):
                    base = self._base(_base_of(pointer), function)
                    if base and not self._offsets.has_distance(node):
                        is_plain = not _is_odd_member(node)
                        yield (
                            function,
                            Access(*((node, base, "pointer") if is_plain else (pointer, base, "address"))),
                        )
                elif node.kind == Kind.CALL and node.name in _POINTERS_OF and len(node.arguments) == 3:
                    size = node.arguments[-1]
                    for each in node.arguments[: _POINTERS_OF[node.name]] if _has_no_effect(size) else ():
                        base = self._base(_base_of(each), function, may_walk=False)
                        if base and not self._offsets.has_distance(each):
                            yield function, Access(each, base, "range", size)

    def _base(self, node: Node, function: Function, *, may_walk: bool = True) -> Base | None:
        number, variable = _named_by(node), node.referenced
        if number in self._objects or not _has_no_effect(node):
            return None
        if _takes_address(node) or number in self._known - self._moving:
            return self._known_base(node)
        if not is_pointer(node) or not (number in self._local or "__ubuf__" in node.type.spelling):
            return None
        is_own = (
            node.kind == Kind.NAME
            and variable
            and not function.lambdas
            and _is_declared_in(variable, function)
        )
        changes = changes_of(variable, function.nodes) if variable and is_own and may_walk else []
        if changes and all(_is_step(x) and not self._offsets.has_distance(x) for x in changes):
            return Base(node, "walks", number * (number in self._may_stray))
        return None if self._has_shifted or _is_step(node.parent) else Base(node, "anywhere")

    def _known_base(self, node: Node) -> Base:
        if _takes_address(node):
            return Base(_whole_tensor(node), "tensor")
        number = _named_by(node)
        return Base(node, "anywhere", number) if number in self._may_stray else Base(node, "start")

    def _comes_from(self, value: Node, variables: set[int]) -> bool:
        return _takes_address(_base_of(value)) or _named_by(_base_of(value)) in variables

    def _closure(self, holds: Callable[[Node, set[int]], bool]) -> set[int]:
        """The variables that are given any value for which it holds."""
        found: set[int] = set()
        while more := {
            x for x in self._gifts.keys() - found if any(holds(y, found) for _, y in self._gifts[x])
        }:
            found |= more
        return found

    def _all_given(self, found: set[int], holds: Callable[[Node, set[int]], bool]) -> set[int]:
        """Those of them that are given only values for which it holds."""
        while wrong := {x for x in found if not all(holds(value, found) for _, value in self._gifts[x])}:
            found = found - wrong
        return found


def _number_of(declaration: Node) -> int:
    """The same in each instance of a template, since they share their probes."""
    return crc32(repr((declaration.site, declaration.name)).encode()) + 1


def _named_by(node: Node) -> int:
    """The number of the pointer variable that it names, or 0."""
    declaration = node.referenced if node.kind in (Kind.NAME, Kind.MEMBER) else None
    return _number_of(declaration) if declaration and is_pointer(declaration) else 0


def _arms_of(value: Node) -> list[Node]:
    """The pointers that `?:` chooses from, less nullptr."""
    node = unwrapped(value)
    if node.kind == Kind.CONDITIONAL:
        return [arm for each in node.children[1:] for arm in _arms_of(each)]
    return [value] * (node.kind != Kind.NULL)


def _is_moved(name: Node) -> bool:
    """By a step, or by whatever gets its address."""
    user = next((x for x in ancestors(name) if x.kind not in (Kind.PARENTHESES, Kind.CONDITIONAL)), None)
    if user and user.kind == Kind.LIST:  # Braces show no conversions.
        return any(map(is_reference, user.type.bare.fields))
    return bool(user and user.kind not in (Kind.IMPLICIT, Kind.BINARY))


def _is_plain(value: Node) -> bool:
    """It has no offset."""
    node = _uncast(value)
    if _takes_address(node):
        parts = emitted([node])
        return not any(x.name == "operator[]" for x in parts) and all(x.value == 0 for x in node.arguments)
    return bool(_named_by(node))


def _has_no_effect(node: Node) -> bool:
    """So a probe can evaluate it once more."""
    return not any(
        is_change(x)
        or (is_dereference(x) and unwrapped(x.children[0]).type.bare.kind != TypeKind.ARRAY)
        or (x.kind == Kind.CALL and not (x.name in _VIEWS and x.referenced and is_ours(x.referenced)))
        for x in emitted([_whole_tensor(node) if _takes_address(node) else node])
    )


def _whole_tensor(call: Node) -> Node:
    """`t`, for `t[offset].GetPhyAddr()`."""
    while call.kind == Kind.CALL and call.name in ("GetPhyAddr", "operator[]"):
        owner = object_of(call)
        if not owner or "LocalTensor<" not in owner.type.canonical.spelling.partition("<")[0] + "<":
            break
        call = unwrapped(owner)
    return call


def _is_declared_in(variable: Node, function: Function) -> bool:
    return (
        is_pointer(variable) and not variable.is_static and variable.scope.identity == function.node.identity
    )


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


def _is_step(node: Node | None) -> bool:
    return bool(node and node.kind in (Kind.UNARY, Kind.COMPOUND_ASSIGNMENT) and node.operator in _STEPS)


def _pointer_behind(node: Node) -> Node | None:
    """`p`, for `p[i]`, `*p`, `p->member` and `p[i].array[j]`."""
    if not (is_dereference(node) or (node.kind == Kind.MEMBER and node.children)):
        return None
    inner = unwrapped(node.children[0])
    is_part = inner.type.bare.kind == TypeKind.ARRAY or not is_pointer(node.children[0])
    return _pointer_behind(inner) if is_part else node.children[0]


def _is_access(node: Node) -> bool:
    """`&p[n]` is none, and may well lie past the end. Of `p[i].member`, only the whole is one."""
    if node.kind not in (Kind.UNARY, Kind.SUBSCRIPT, Kind.MEMBER) or node.type.bare.kind == TypeKind.ARRAY:
        return False
    user = next((each for each in ancestors(node) if each.kind != Kind.PARENTHESES), None)
    return not (user and (user.kind == Kind.MEMBER or (user.kind == Kind.UNARY and user.operator == "&")))


def _is_odd_member(node: Node) -> bool:
    members = (x.referenced for x in emitted([node]) if x.kind == Kind.MEMBER and (x is node or _is_field(x)))
    return any(not x or x.kind != Kind.FIELD or x.is_bit_field or x.is_packed for x in members)


def _is_field(member: Node) -> bool:
    return bool(member.referenced and member.referenced.kind == Kind.FIELD)


def _is_shifted_back(node: Node, offsets: Offsets) -> bool:
    is_from_number = node.kind in CASTS and is_pointer(node) and is_integer(_uncast(node))
    if node.kind not in _MOVING and not is_from_number:
        return False
    if not (is_pointer(node) or _takes_address(_base_of(node))) or "__gm__" in node.type.spelling:
        return False
    user = next((each for each in ancestors(node) if each.kind not in _AROUND), None)
    if user and is_dereference(user):
        return False
    if is_from_number:
        return offsets.has_address(node) and offsets.comes_from(node, lambda x: _may_go_back(x, offsets))
    return _may_go_back(node, offsets)


def _may_go_back(node: Node, offsets: Offsets) -> bool:
    """As `p - n` and `--p` do. So do `p + n`, `&p[n]` and `Move(p, n)`, if `n` is negative."""
    if node.kind not in _MOVING:
        return False
    if node.kind == Kind.CALL:
        numbers = () if node.referenced and is_ours(node.referenced) else node.arguments
        return any(is_integer(each) and offsets.may_be_negative(each) for each in numbers)
    operator, last = node.operator, unwrapped(node.children[-1])
    if operator == "&" and last.kind == Kind.SUBSCRIPT:
        return offsets.may_be_negative(last.children[-1])
    if operator in ("+", "+="):
        return offsets.may_be_negative(node.children[0 if is_pointer(node.children[-1]) else -1])
    return operator in ("-", "-=", "--")


def _base_of(node: Node) -> Node:
    """What an offset is added to."""
    node = _uncast(node)
    if node.kind == Kind.BINARY and node.operator in ("+", "-"):
        return _base_of(node.children[is_pointer(node.children[1])])
    if node.kind == Kind.UNARY and node.operator == "&":
        pointer = _pointer_behind(unwrapped(node.children[0]))
        return _base_of(pointer) if pointer else node
    return _base_of(node.children[0]) if node.kind == Kind.UNARY and _is_step(node) else node
