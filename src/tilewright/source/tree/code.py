"""Whose code a node is, and which of it the device compiler would emit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tilewright.source.tree.libclang import FUNCTIONS, Kind, Node

_PACKAGE = str(Path(__file__).parents[2])
OUR_HEADERS = (f"{_PACKAGE}/native/", f"{_PACKAGE}/source/")
_NOT_EVALUATED = (Kind.SIZEOF, Kind.STATIC_ASSERT, Kind.NAME, Kind.LAMBDA)
_WRAPPERS = (Kind.IMPLICIT, Kind.PARENTHESES)


def is_ours(node: Node) -> bool:
    """Whether Tilewright's headers declare it."""
    return node.site.file.startswith(OUR_HEADERS)


def is_users(node: Node) -> bool:
    is_built_in = node.name.startswith("__builtin_") or not node.site.file
    return not (is_built_in or is_ours(node) or node.is_in_system_header)


def unwrapped(node: Node) -> Node:
    """The expression as it is written, without parentheses and implicit conversions."""
    while node.kind in _WRAPPERS and len(node.children) == 1:
        node = node.children[0]
    return node


def ancestors(node: Node) -> Iterator[Node]:
    above = node.parent
    while above:
        yield above
        above = above.parent


def emitted(roots: Iterable[Node]) -> list[Node]:
    """Them and all below, in the order of the source, less what is folded away or only names a type."""
    found, waiting = [], [each for each in roots if each.is_code][::-1]
    while waiting:
        found.append(node := waiting.pop())
        waiting += reversed(emitted_children(node))
    return found


def is_change(node: Node) -> bool:
    """An assignment of any kind, `++` or `--`."""
    if node.kind in (Kind.UNARY, Kind.BINARY):
        return node.operator in ("=", "++", "--")
    return bool(node.kind == Kind.COMPOUND_ASSIGNMENT)


def is_element(node: Node) -> bool:
    return bool(node.kind == Kind.SUBSCRIPT or (node.kind == Kind.UNARY and node.operator == "*"))


def names_of(variable: Node, nodes: Iterable[Node]) -> list[Node]:
    named = (each for each in nodes if each.kind == Kind.NAME)
    return [each for each in named if each.referenced and each.referenced.identity == variable.identity]


def changes_of(variable: Node, nodes: Iterable[Node]) -> list[Node]:
    """The expressions that use it for more than its value."""
    users = (
        next((each for each in ancestors(name) if each.kind != Kind.PARENTHESES), None)
        for name in names_of(variable, nodes)
    )
    return [each for each in users if each and each.kind != Kind.IMPLICIT]


def is_constant(node: Node | None) -> bool:
    """Whether it is folded while compiling, alone or as part of a larger expression."""
    while node and Kind.IMPLICIT <= node.kind < Kind.BLOCK:
        if node.value is not None:
            return True
        node = node.parent
    return False


@dataclass
class Function:
    """A definition in the user's code. That of a template's instance has its types filled in."""

    node: Node

    @cached_property
    def marks(self) -> list[str]:
        return self.node.annotations

    @property
    def is_lambda(self) -> bool:
        return "(lambda at " in self.node.scope.type.spelling

    @cached_property
    def nodes(self) -> list[Node]:
        return emitted(self.node.children)

    @property
    def body(self) -> Node | None:
        return next((each for each in self.node.children if each.kind == Kind.BLOCK), None)

    @cached_property
    def lambdas(self) -> list[Node]:
        """The code inside them, which `nodes` leaves out."""
        found = [each for each in self.nodes if each.kind == Kind.LAMBDA]
        for node in found:  # Grows by each one's code.
            found += emitted(node.children[-1:]) if node.kind == Kind.LAMBDA else ()
        return found

    @cached_property
    def calls(self) -> list[tuple[Node, Node]]:
        """Each place that calls or names a function, with the function."""
        return [
            (node, target)
            for node in self.nodes
            if node.kind in (Kind.CALL, Kind.NAME)
            and (target := node.referenced)
            and target.kind in FUNCTIONS
            and not _is_name_in_call(node)
        ]


@dataclass
class Functions:
    """Each function is walked once, however many kernels reach it."""

    _known: dict[int, Function | None] = field(default_factory=dict)

    def of(self, declaration: Node) -> Function | None:
        """None unless the user's code defines it."""
        if declaration.identity not in self._known:
            definition = declaration.definition
            is_own = definition and is_users(definition)
            same = definition and self._known.get(definition.identity)
            function = same or (Function(definition) if definition and is_own else None)
            self._known[declaration.identity] = self._known[(definition or declaration).identity] = function
        return self._known[declaration.identity]

    def called_by(self, function: Function) -> Iterator[tuple[Node, Function]]:
        for call, target in function.calls:
            if (callee := self.of(target)) and call.value is None:
                yield call, callee


def emitted_children(node: Node) -> list[Node]:
    if node.kind in _NOT_EVALUATED:
        return []
    if node.kind == Kind.DECLARATIONS:
        return [each for each in node.children if each.kind == Kind.VARIABLE]
    if node.kind == Kind.VARIABLE:
        initialiser = node.initialiser
        return [initialiser] if initialiser and not (node.type.is_const and node.is_constexpr) else []
    children = [each for each in node.children if each.is_code or each.kind == Kind.VARIABLE]
    if node.kind in (Kind.IF, Kind.CONDITIONAL) and isinstance(condition := children[0].value, int):
        # An instance of a template has a null statement in place of the branch that it discards.
        return children[1:2] if condition else children[2:]
    return children


def _is_name_in_call(node: Node) -> bool:
    above = node.parent
    while above and above.kind in _WRAPPERS:
        above = above.parent
    if node.kind != Kind.NAME or not above or above.kind != Kind.CALL:
        return False
    return bool(
        above.referenced and node.referenced and above.referenced.identity == node.referenced.identity
    )
