"""What the source says of the numbers that are added to pointers."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from tilewright.source.tree.code import Function, ancestors, emitted, is_change, unwrapped
from tilewright.source.tree.flows import gifts, holders_of, identity_of, is_pointer, is_reference
from tilewright.source.tree.libclang import CASTS, Kind, Node, TypeKind

_KEEP_SIGN = ("+", "*", "/", "%", "<<", ">>", "&", "|")
_KEEPING_CHANGES = ("=", "++", *(f"{each}=" for each in _KEEP_SIGN))
_ADDRESS_BYTES = 8


class Offsets:
    """Follows numbers through variables, members, parameters and results."""

    def __init__(self, functions: Sequence[Function], takes_address: Callable[[Node], bool]) -> None:
        self._takes_address = takes_address
        self._values: dict[int, list[Node]] = defaultdict(list)
        self._lowered: set[int] = set()
        given = [each for function in functions for each in gifts(function)]
        for function in functions:
            for node in function.nodes:
                if node.kind == Kind.RETURN:
                    self._values[identity_of(function.node)] += node.children
                elif is_change(node) and len(node.children) == 2 and not is_pointer(node):
                    self._note(node.children[0], node.children[1:])
                elif node.kind == Kind.NAME and node.referenced and _may_lower(node):
                    self._lowered.add(identity_of(node.referenced))
        for taker, value in given:
            if not is_pointer(taker):
                self._values[identity_of(taker)].append(value)
        for taker, value in given:
            if is_reference(taker) and not taker.type.pointee.is_const:
                self._note(value, [x for x in self._values[identity_of(taker)] if x is not value])

    def has_distance(self, node: Node) -> bool:
        """Whether the difference of two addresses goes into it. That may lead to another tensor."""
        return self.comes_from(node, self._is_distance)

    def has_address(self, number: Node) -> bool:
        return self.comes_from(number, self._is_address)

    def may_be_negative(self, offset: Node) -> bool:
        waiting, seen = [offset], set()
        while waiting:
            node = unwrapped(waiting.pop())
            variable = node.referenced if node.kind == Kind.NAME else None
            if isinstance(node.value, int):
                if node.value < 0:
                    return True
            elif node.kind in CASTS:
                waiting.append(node.children[-1])
            elif node.kind == Kind.CONDITIONAL or (node.kind == Kind.BINARY and node.operator in _KEEP_SIGN):
                waiting += node.children[-2:]
            elif node.kind in (Kind.UNARY, Kind.BINARY) and node.operator in ("-", "~"):
                return True
            elif variable and (_is_signed(node) or node.type.nbytes == _ADDRESS_BYTES):
                number = identity_of(variable)
                if _is_signed(node) and (number in self._lowered or not self._values[number]):
                    return True
                waiting += () if number in seen else self._values[number]
                seen.add(number)
            elif _is_signed(node):
                return True
        return False

    def _note(self, place: Node, values: list[Node]) -> None:
        if holder := next(holders_of(place), None):
            self._values[identity_of(holder)] += values

    def _is_distance(self, node: Node) -> bool:
        is_difference = node.kind == Kind.BINARY and node.operator in ("-", "^")
        return is_difference and all(is_pointer(x) or self.has_address(x) for x in node.children)

    def _is_address(self, node: Node) -> bool:
        is_cast = node.kind in CASTS and not is_pointer(node) and is_pointer(node.children[-1])
        return is_cast or self._takes_address(node)

    def comes_from(self, start: Node, is_source: Callable[[Node], bool]) -> bool:
        waiting, seen = [start], set()
        while waiting:
            for node in emitted([waiting.pop()]):
                if is_source(node):
                    return True
                named = node.referenced if node.kind in (Kind.NAME, Kind.MEMBER, Kind.CALL) else None
                if named and _holds_numbers(node) and (number := identity_of(named)) not in seen:
                    seen.add(number)
                    waiting += self._values.get(number, ())
        return False


def _is_signed(node: Node) -> bool:
    return not TypeKind.BOOL <= node.type.bare.kind < TypeKind.CHAR


def is_integer(node: Node) -> bool:
    return bool(TypeKind.BOOL < node.type.bare.kind < TypeKind.FLOAT)


def _holds_numbers(node: Node) -> bool:
    return is_integer(node) or node.type.bare.kind == TypeKind.ARRAY


def _may_lower(name: Node) -> bool:
    """By `--` or `-=`, or through a reference or its address."""
    user = next((each for each in ancestors(name) if each.kind != Kind.PARENTHESES), None)
    return bool(
        user and user.kind != Kind.IMPLICIT and not (is_change(user) and user.operator in _KEEPING_CHANGES)
    )
