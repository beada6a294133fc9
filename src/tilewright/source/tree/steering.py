"""The scalar reads of UB and GM on which a branch, an address or the size of an instruction may depend.

This follows values backwards from such uses, through variables, members, calls and tensors. It ignores the
order of statements, and takes all members of one name as one, so it errs towards finding too many.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from tilewright.source.tree.blocks import READS, has_address_space, is_float, is_selection
from tilewright.source.tree.code import (
    Function,
    Functions,
    emitted,
    emitted_children,
    is_change,
    is_element,
    is_ours,
)
from tilewright.source.tree.libclang import Kind, Node, TypeKind
from tilewright.source.tree.loops import LOOPS, Loop

# The parameters of the API that are data for an instruction, and do not change its time.
_DATA_PARAMETERS = ("value", "scalar", "scalarValue", "src0", "src1", "src1Scalar")
_STEERING: Hashable = object()  # The place that all such uses flow into.


def steering_reads(functions: Sequence[Function], known: Functions) -> list[Node]:
    flows = _Flows(known)
    for function in functions:
        for node in function.nodes:
            flows.add(node, function)
    seen: set[Hashable] = set()
    reads: dict[int, Node] = {}
    places = [_STEERING]
    for place in places:  # Grows by all that each depends on.
        nodes = emitted(flows.sources[place])
        reads |= {id(each): each for each in nodes if is_read(each)}
        found = {*flows.aliases[place], *map(flows.place_of, nodes)} - seen - {None}
        seen |= found
        places += found
    return list(reads.values())


def is_read(node: Node) -> bool:
    if node.kind == Kind.CALL:
        return bool((callee := node.referenced) and callee.name in READS and is_ours(callee))
    return is_element(node) and has_address_space(node.children[0])


class _Flows:
    """By place: the expressions that its value comes from, and other places that may share its memory."""

    def __init__(self, known: Functions) -> None:
        self._known = known
        self.sources: dict[Hashable, list[Node]] = defaultdict(list)
        self.aliases: dict[Hashable, set[Hashable]] = defaultdict(set)

    def place_of(self, node: Node) -> Hashable:
        """A variable, the members of one name, or what a function of the user's returns."""
        target = node.referenced if node.kind in (Kind.NAME, Kind.MEMBER, Kind.CALL) else None
        if target and node.kind == Kind.CALL:
            return self._known.of(target) and (id(self._known.of(target)),)
        if target and target.kind in (Kind.VARIABLE, Kind.PARAMETER, Kind.FIELD):
            return target.name if target.kind == Kind.FIELD else target.identity
        return None

    def add(self, node: Node, function: Function) -> None:
        parts = emitted_children(node)
        if node.kind == Kind.VARIABLE and parts:
            self._bind([node.identity], node, parts[0])
        elif is_change(node):
            self._assign(self._places_in(parts[0]), parts[1:])
            if parts[1:] and _is_shared(parts[0]):
                self._bind(self._places_in(parts[0]), parts[0], parts[1])
        elif node.kind == Kind.RETURN:
            self._assign([(id(function),)], parts)
        elif node.kind in LOOPS:
            self._assign([_STEERING], filter(None, [Loop(node).condition]))
        elif node.kind in (Kind.IF, Kind.SWITCH, Kind.CONDITIONAL) and node.children[0].value is None:
            self._add_branch(node, parts)
        elif node.kind == Kind.CALL and (callee := node.referenced):
            self._add_call(node, callee)
        elif is_element(node) and has_address_space(parts[0]):
            # Not the pointer itself, which stands for what it points to.
            sums = (each for each in emitted(parts[:1]) if each.kind == Kind.BINARY)
            self._assign([_STEERING], [*parts[1:], *(each.children[1] for each in sums)])

    def _add_branch(self, node: Node, parts: Sequence[Node]) -> None:
        """One that only chooses between values takes the same time either way."""
        count = next((i + 1 for i, each in enumerate(parts) if each.kind < Kind.ATTRIBUTED), 1)
        count += parts[0].kind == Kind.VARIABLE
        tests, inside = parts[:count], emitted(parts[count:])
        if node.kind == Kind.CONDITIONAL:
            steers = any(each.kind == Kind.CALL and each.value is None for each in inside)
        else:
            steers = not all(map(is_selection, parts[count:]))
        changed = (place for each in filter(is_change, inside) for place in self._places_in(each.children[0]))
        self._assign([_STEERING] if steers else changed, tests)

    def _add_call(self, call: Node, callee: Node) -> None:
        function = self._known.of(callee)
        # An operator's first argument is its object.
        pairs = zip(
            (function.node if function else callee).arguments[::-1], call.arguments[::-1], strict=False
        )
        for parameter, argument in pairs:
            if function:
                self._bind([parameter.identity], parameter, argument)
            elif callee.name == "operator=":
                self._bind(self._places_in(call.arguments[0]), call.arguments[0], argument)
            elif parameter.name in _DATA_PARAMETERS:
                self._assign(self._places_in(call) if callee.name == "SetValue" else [], [argument])
            elif _is_instruction(call, callee) and not _is_shared(argument) and not is_float(argument):
                self._assign([_STEERING], [argument])

    def _assign(self, places: Iterable[Hashable], values: Iterable[Node]) -> None:
        values = list(values)
        for place in places:
            self.sources[place] += values

    def _bind(self, places: Sequence[Hashable], declaration: Node, value: Node) -> None:
        """What is stored through a reference, a pointer or a tensor reaches what that was made from."""
        self._assign(places, [value])
        if _is_shared(declaration):
            for place in self._places_in(value):
                self.aliases[place].update(places)

    def _places_in(self, node: Node) -> list[Hashable]:
        return [place for each in _owners(node) if (place := self.place_of(each))]


def _owners(node: Node) -> Iterator[Node]:
    """For `a.b[i]`: that, `a.b` and `a`."""
    yield node
    if parts := emitted_children(node):
        is_cast = node.kind != Kind.BINARY and node.kind >= Kind.C_CAST
        yield from _owners(parts[-1 if is_cast else 0])


def _is_shared(node: Node) -> bool:
    spelling = node.type.canonical.spelling
    is_changeable = "&" in spelling and not spelling.startswith("const")
    return is_changeable or any(mark in spelling for mark in ("*", "Tensor<"))


def _is_instruction(call: Node, callee: Node) -> bool:
    """Or a call that makes an address. The others, such as conversions, only compute a value."""
    return is_ours(callee) and (call.type.kind == TypeKind.VOID or _is_shared(call) or callee.name in READS)
