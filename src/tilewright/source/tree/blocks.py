"""The scalar arithmetic in each block of a function, as an optimising compiler would leave it.

A block is a run of statements that are executed equally often. Constants are folded, equal expressions are
computed once, and what a loop does not change is computed before it. All of this is read from the syntax
tree, so it does not depend on the host's compiler.
"""

from collections import ChainMap, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from tilewright.source.tree.code import (
    Function,
    emitted,
    emitted_children,
    is_change,
    is_element,
    is_ours,
    unwrapped,
)
from tilewright.source.tree.libclang import CASTS, Kind, Node, TypeKind
from tilewright.source.tree.loops import LOOPS, Loop, place_of

_JUMPS = (Kind.BREAK, Kind.CONTINUE, Kind.RETURN, Kind.GOTO)
READS = ("GetValue", "operator()")
_LABELS = (Kind.CASE, Kind.DEFAULT, Kind.LABEL)
_FLOATS = (TypeKind.FLOAT, TypeKind.DOUBLE, TypeKind.HALF)
_ARRAYS = (TypeKind.ARRAY, TypeKind.UNSIZED_ARRAY)
_MAX_UNROLLED_TURNS, _MAX_UNROLLED_ON_REQUEST = 8, 128
# The scalar unit has registers for about this many loads at once.
_MAX_LOADS_AHEAD = 8


@dataclass(eq=False)
class Block:
    """It is counted before `statement`. `operations` are by the names of OPERATIONS in core/operations.py.

    Loads from UB are waited for together, unless a store or a call of the API comes between them.
    """

    statement: Node
    operations: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    is_loading: bool = False


@dataclass(frozen=True, eq=False)
class _Value:
    """`level` is the depth of the innermost loop that changes it. One that `is_known` is a constant in every
    copy of an unrolled loop, and one that `is_linear` changes by the same amount in every turn."""

    level: int = 0
    is_known: bool = False
    is_linear: bool = False
    constant: object = None


class Blocks:
    """`found` are the blocks of the function, and `loops` its loops."""

    def __init__(self, function: Function) -> None:
        self.found: list[Block] = []
        self.loops: list[Loop] = []
        self._known: ChainMap[Hashable, _Value] = ChainMap()  # Variables, and expressions computed so far.
        self._open: list[Block] = []  # The current one at each depth of loops.
        if (body := function.body) and body.children and not (body.is_in_macro or opens_vector_scope(body)):
            self._open.append(self._block_at(body))
            self._statement(body)

    @property
    def _depth(self) -> int:
        return len(self._open) - 1

    def _block_at(self, statement: Node) -> Block:
        """Inside a macro nothing can be counted, so that goes to the block around it."""
        while statement.kind in (Kind.BLOCK, *_LABELS) and statement.children and not statement.is_in_macro:
            statement = statement.children[0 if statement.kind == Kind.BLOCK else -1]
        if statement.parent and statement.parent.is_in_macro:
            return self._open[-1]
        if not self.found or self.found[-1].statement is not statement:
            self.found.append(Block(statement))
        return self.found[-1]

    def _statement(self, node: Node) -> None:
        if node.kind == Kind.BLOCK:
            for before, each in zip([None, *node.children], node.children, strict=False):
                if before and (each.kind in _LABELS or _may_jump(before)):
                    self._open[-1] = self._block_at(each)
                self._statement(each)
        elif node.kind in LOOPS:
            self._loop(Loop(node))
        elif opens_vector_scope(node):
            self._open[-1].is_loading = False
        elif node.kind in (Kind.IF, Kind.SWITCH) and node.children[0].value is None:
            self._branch(node)
        elif node.kind == Kind.IF:
            # Another instance of a template may take the other arm, so each counts for itself.
            outer = self._open[-1]
            for arm in emitted_children(node):
                self._open[-1] = self._block_at(arm)
                self._statement(arm)
            self._open[-1] = outer
        elif node.kind == Kind.VARIABLE:
            values = [self._value(each) for each in emitted_children(node)]
            self._known[node.identity] = values[0] if values else _Value(self._depth)
        elif Kind.IMPLICIT <= node.kind < Kind.ATTRIBUTED:
            self._value(node)
        else:
            for each in emitted_children(node):
                self._statement(each)

    def _branch(self, node: Node) -> None:
        parts = emitted_children(node)
        first = next(
            (i + 1 for i, each in enumerate(parts) if Kind.IMPLICIT <= each.kind < Kind.ATTRIBUTED), 1
        )
        for each in parts[: first - 1]:
            self._statement(each)
        test = self._value(parts[first - 1])
        if not test.is_known:
            self._count("integer" if all(map(is_selection, parts[first:])) else "branch")
        outer = self._open[-1]
        for arm in parts[first:]:
            self._open[-1], self._known = self._block_at(arm), self._known.new_child()
            self._statement(arm)
            self._open[-1], self._known = outer, self._known.parents
        for write in filter(is_change, emitted(parts[first:])):
            self._known[place_of(write.children[0])] = _Value(self._depth)

    def _loop(self, loop: Loop) -> None:
        self.loops.append(loop)
        for each in loop.start:
            self._statement(each)
        is_asked = bool(loop.node.parent and loop.node.parent.kind == Kind.ATTRIBUTED)
        limit = _MAX_UNROLLED_ON_REQUEST if is_asked else _MAX_UNROLLED_TURNS
        is_unrolled = loop.turns is not None and loop.turns <= limit
        if not is_unrolled:
            self._count("branch")
        self._open.append(self._block_at(loop.body))
        first, self._known = self._open[-1], self._known.new_child()
        counters, fixed = set(map(place_of, loop.counters)), set(map(place_of, emitted(loop.start)))
        for place in loop.writes:
            self._known[place] = _Value(self._depth, is_unrolled and place in fixed, place in counters)
        self._statement(loop.body)
        self._open[-1] = first
        if not is_unrolled:
            self._count("turn")
            for each in loop.header:
                self._value(each)
        elif first.is_loading and first.operations["ub_wait"] == 1:
            first.operations["ub_wait"] /= min(loop.turns or 1, _MAX_LOADS_AHEAD)
        self._open.pop()
        self._known = self._known.parents
        self._known.update({place: _Value(self._depth) for place in loop.writes})

    def _value(self, node: Node) -> _Value:
        if (constant := node.value) is not None and not is_change(node):
            return self._known.setdefault(("constant", constant), _Value(0, True, constant=constant))
        if node.kind in (Kind.NAME, Kind.MEMBER) and (place := place_of(node)):
            return self._known.get(place) or self._known.maps[-1].setdefault(place, _Value())
        parts = emitted_children(node)
        if is_change(node):
            return self._write(node, parts)
        if node.kind == Kind.CALL or is_element(node):
            return self._access(node)
        values = [self._value(each) for each in parts]
        if node.kind == Kind.BINARY and node.operator != ",":
            return self._arithmetic(node.operator, parts[0], *values)
        if node.kind == Kind.UNARY and node.operator in ("-", "~"):
            return self._arithmetic(node.operator, parts[0], *values)
        if node.kind == Kind.CONDITIONAL and len(values) == 3:
            return self._pure("integer", "?", values)
        if node.kind in (Kind.IMPLICIT, *CASTS) and parts and is_float(node) != is_float(parts[-1]):
            return self._pure("float", "", values[-1:])
        return values[-1] if values else _Value()

    def _write(self, node: Node, parts: Sequence[Node]) -> _Value:
        target, operator = parts[0], node.operator
        value = self._value(parts[1]) if parts[1:] else _Value(0, True, constant=1)
        if operator != "=":
            value = self._arithmetic(operator[:-1], target, self._value(target), value)
        if place := place_of(target):
            self._known[place] = value
        else:
            if operator == "=":
                self._access(unwrapped(target), is_store=True)
            self._open[-1].is_loading &= not _is_in_ub(unwrapped(target))
        return value

    def _access(self, node: Node, *, is_store: bool = False) -> _Value:
        """A call or an element. Users' functions count their own blocks, and the run counts UB and GM."""
        parts, block = emitted_children(node), self._open[-1]
        values = [self._value(each) for each in parts]
        if node.kind == Kind.CALL and (callee := node.referenced) and is_ours(callee):
            if callee.name not in READS:
                block.is_loading &= callee.kind != Kind.FUNCTION and callee.name != "SetValue"
        elif node.kind != Kind.CALL and parts and not has_address_space(parts[0]):
            # An array that is only indexed by constants lives in registers.
            is_array = unwrapped(parts[0]).type.canonical.kind in _ARRAYS
            block.operations["stack"] += not (is_array and values[-1].is_known)
        if not is_store and _is_in_ub(node):
            block.operations["ub_wait"] += not block.is_loading
            block.is_loading = True
        return _Value(self._depth)

    def _arithmetic(self, operator: str, left: Node, *values: _Value) -> _Value:
        right = values[-1].constant
        if operator in ("+", "-") and right == 0:
            return values[0]
        if operator in ("/", "%") and not (isinstance(right, int) and right & (right - 1) == 0):
            # A division by a whole constant is a multiplication and some shifts.
            return (
                self._pure("integer", operator, values, 4)
                if isinstance(right, int)
                else self._pure("division", operator, values)
            )
        if is_float(left) and operator in ("+", "-", "*"):
            return self._pure("float", operator, values)
        if is_float(left) and operator in ("<", "<=", ">", ">=", "==", "!="):
            # The comparison, and the choice that follows it.
            return self._pure("float", operator, values, 2)
        # A multiple of a loop's counter is kept as a counter of its own.
        return self._pure("integer", operator, values, not (operator == "*" and _is_linear(operator, values)))

    def _pure(self, kind: str, operator: str, values: Sequence[_Value], count: int = 1) -> _Value:
        key, level = (kind, operator, *values), min(max(each.level for each in values), self._depth)
        if key not in self._known:
            is_known = all(each.is_known for each in values)
            self._open[level].operations[kind] += count * (not is_known)
            self._known[key] = _Value(level, is_known, _is_linear(operator, values))
        return self._known[key]

    def _count(self, kind: str) -> None:
        self._open[-1].operations[kind] += 1


def opens_vector_scope(statement: Node) -> bool:
    """For the body of a vector function, or a `__VEC_SCOPE__`: the vector unit runs what is inside."""
    first = statement.children[0] if statement.kind in (Kind.BLOCK, Kind.IF) and statement.children else None
    declared = first.children if first and first.kind == Kind.DECLARATIONS else []
    return any(each.name.startswith("tilewright_vector_") for each in declared)


def has_address_space(pointer: Node) -> bool:
    return any(mark in unwrapped(pointer).type.spelling for mark in ("__gm__", "__ubuf__"))


def _is_in_ub(access: Node) -> bool:
    if access.kind == Kind.CALL:
        callee = access.referenced
        return bool(callee and callee.name in READS and callee.scope.name == "LocalTensor")
    return bool(access.children) and "__ubuf__" in unwrapped(access.children[0]).type.spelling


def is_float(node: Node) -> bool:
    return node.type.canonical.kind in _FLOATS


def _is_linear(operator: str, values: Sequence[_Value]) -> bool:
    level = max(each.level for each in values)
    changing = [each for each in values if each.level == level]
    is_scaled = operator in ("*", "<<") and len(changing) == 1
    return (is_scaled or operator in ("+", "-")) and all(each.is_linear for each in changing)


def is_selection(statement: Node) -> bool:
    """Whether it only assigns, so that a branch around it becomes a selection."""
    if statement.kind == Kind.BLOCK:
        return all(map(is_selection, statement.children))
    return is_change(statement) and not any(
        each.kind in (Kind.CALL, Kind.SUBSCRIPT) for each in emitted([statement])
    )


def _may_jump(statement: Node, jumps: Sequence[int] = _JUMPS) -> bool:
    """Whether what follows it may be left out."""
    if statement.kind in LOOPS:
        jumps = (Kind.RETURN, Kind.GOTO)
    inner = (each for each in statement.children if each.kind >= Kind.ATTRIBUTED)
    return statement.kind in jumps or any(_may_jump(each, jumps) for each in inner)
