"""What a loop changes, and whether it counts towards a bound."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from tilewright.source.tree.code import ancestors, emitted, emitted_children, is_change, is_ours, unwrapped
from tilewright.source.tree.libclang import Kind, Node, TypeKind

LOOPS = (Kind.FOR, Kind.WHILE, Kind.DO, Kind.RANGE_FOR)
_STEPS = ("++", "--", "+=", "-=")
_ORDERS = ("<", "<=", "!=", ">", ">=")
_BRANCHES = (Kind.IF, Kind.SWITCH, Kind.CONDITIONAL)
_NOT_CARRIED = (*LOOPS, Kind.CALL, Kind.SUBSCRIPT, Kind.BREAK, Kind.CONTINUE, Kind.RETURN, Kind.GOTO)
_PURE_CALLS = ("GetBlockIdx", "GetBlockNum", "GetSubBlockIdx", "GetTaskRation", "GetSize")


def place_of(node: Node) -> Hashable:
    """The same for every mention of a variable or a member. None for any other expression."""
    node = unwrapped(node)
    if node.kind == Kind.VARIABLE:
        return node.identity
    if node.kind == Kind.NAME and node.referenced:
        return node.referenced.identity
    if node.kind == Kind.MEMBER:
        owner = next((unwrapped(each) for each in node.children if each.is_code), None)
        if owner is None or owner.kind == Kind.THIS:
            return node.name
        return (whole := place_of(owner)) and (whole, node.name)
    return None


@dataclass
class Loop:
    node: Node

    @property
    def body(self) -> Node:
        return self.node.children[0 if self.node.kind == Kind.DO else -1]

    @cached_property
    def condition(self) -> Node | None:
        """libclang leaves out the parts of a `for` that are empty, so it is known by its type."""
        parts = (each for each in self.node.children if each is not self.body and not is_change(each))
        return next((each for each in parts if each.type.kind == TypeKind.BOOL), None)

    @cached_property
    def start(self) -> list[Node]:
        """What runs once, before the first turn."""
        parts = self.node.children
        is_for = self.node.kind == Kind.FOR and len(parts) > 1 and parts[0] is not self.condition
        return parts[:1] * is_for

    @cached_property
    def header(self) -> list[Node]:
        """What runs in every turn, besides the body."""
        return [each for each in emitted_children(self.node)[len(self.start) :] if each is not self.body]

    @cached_property
    def nodes(self) -> list[Node]:
        return emitted([*self.header, self.body])

    @cached_property
    def writes(self) -> dict[Hashable, list[Node]]:
        """By the place that they change, if that outlives a turn."""
        own = {None, *(each.identity for each in self.nodes if each.kind == Kind.VARIABLE)}
        found: dict[Hashable, list[Node]] = {}
        for node in filter(is_change, self.nodes):
            if (place := place_of(node.children[0])) not in own:
                found.setdefault(place, []).append(node)
        return found

    @cached_property
    def counters(self) -> list[Node]:
        """The plain integers and pointers that every turn moves on, or that the condition tests."""
        found, tested = [], set(map(place_of, emitted([self.condition] if self.condition else [])))
        for place, writes in self.writes.items():
            target = unwrapped(writes[0].children[0])
            is_plain = isinstance(place, int | str) and not (target.referenced or target).is_bit_field
            is_counter = is_plain and _is_whole(target) and target.type.canonical.kind != TypeKind.BOOL
            is_steady = all(_is_step(each) and not self._is_in_branch(each) for each in writes)
            if is_counter and (is_steady or place in tested):
                found.append(target)
        return found

    @cached_property
    def carries(self) -> list[Node]:
        """The statements of the body that move on other integers, and need nothing that the turn computes."""
        others = self.writes.keys() - set(map(place_of, self.counters))
        own = {each.identity for each in self.nodes if each.kind == Kind.VARIABLE}

        def is_carry(statement: Node) -> bool:
            nodes = emitted([statement])
            targets = [each.children[0] for each in nodes if is_change(each)]
            is_plain = all(x.kind not in _NOT_CARRIED and place_of(x) not in own for x in nodes)
            return is_plain and bool(targets) and all(place_of(x) in others and _is_whole(x) for x in targets)

        return list(filter(is_carry, self.body.children if self.body.kind == Kind.BLOCK else []))

    @cached_property
    def bounds(self) -> tuple[Node, Node, bool] | None:
        """The loop goes on while the first is below the second, or also equal to it."""
        test = self.condition and unwrapped(self.condition)
        if not test or self.node.kind == Kind.DO or test.kind != Kind.BINARY or test.operator not in _ORDERS:
            return None
        if any(is_change(each) or _has_effect(each) for each in emitted([test])):
            return None
        low, high = reversed(test.children) if ">" in test.operator else test.children
        return low, high, test.operator in ("<=", ">=")

    @cached_property
    def turns(self) -> int | None:
        """If constants fix their number."""
        variables = [each for each in emitted(self.start) if each.kind == Kind.VARIABLE and each.initialiser]
        if not self.bounds or len(variables) != 1:
            return None
        (variable,), (low, high, inclusive) = variables, self.bounds
        writes = self.writes.get(variable.identity, [])
        if place_of(low) != variable.identity or len(writes) != 1 or writes[0].operator not in ("++", "+="):
            return None
        first, step = (
            variable.children[-1].value,
            1 if writes[0].kind == Kind.UNARY else writes[0].children[1].value,
        )
        if isinstance(first, int) and isinstance(high.value, int) and isinstance(step, int) and step > 0:
            return len(range(first, high.value + inclusive, step))
        return None

    def _is_in_branch(self, node: Node) -> bool:
        inside = takewhile(lambda each: each is not self.node, ancestors(node))
        return any(each.kind in _BRANCHES for each in inside)


def _is_whole(node: Node) -> bool:
    kind = node.type.canonical.kind
    return bool(TypeKind.BOOL <= kind < TypeKind.FLOAT or kind == TypeKind.POINTER)


def _is_step(write: Node) -> bool:
    if write.operator != "=":
        return write.operator in _STEPS
    target, value = write.children[0], unwrapped(write.children[1])
    is_sum = value.kind == Kind.BINARY and value.operator in ("+", "-")
    return is_sum and place_of(value.children[0]) == place_of(target)


def _has_effect(node: Node) -> bool:
    callee = node.referenced if node.kind == Kind.CALL else None
    return bool(callee and not (callee.name in _PURE_CALLS and is_ours(callee)) and node.value is None)
