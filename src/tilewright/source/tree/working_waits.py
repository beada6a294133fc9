"""Loops that wait for another core and do other work meanwhile.

What ends such a loop is a read of GM, and nothing that the loop carries from pass to pass.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tilewright.source.tree.code import (
    Function,
    Functions,
    ancestors,
    emitted,
    emitted_children,
    is_change,
    is_ours,
    unwrapped,
)
from tilewright.source.tree.flows import (
    holders_of,
    is_dereference,
    is_pointer,
    is_reference,
    object_of,
    passed_by,
)
from tilewright.source.tree.libclang import LOOPS, Kind, Node, TypeKind

_LOADS = re.compile(r"GetValue|operator\(\)|ReadGmByPassDCache|(?:asc_)?(?:ld|load)_dev")
_STORES = re.compile(r"SetValue|WriteGmByPassDCache|(?:asc_)?(?:st|store)_dev")
_COPIES = re.compile(r"DataCopy(?:Pad)?|asc_copy_\w+|copy_\w+_to_\w+")
_ORDERS_CORES = re.compile(r"SyncAll|CrossCoreWaitFlag|IBWait|WaitPreBlock|wait_flag_dev")
_OTHER_VIEWS = ("ReinterpretCast", "GetPhyAddr")
_MAX_NODES = 20_000


@dataclass(eq=False)
class _Call:
    """One call that the loop makes, or the loop itself. Each has locals of its own."""

    caller: "_Code | None" = None
    arguments: dict[int, Node] = field(default_factory=dict)
    locals: set[int] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class _Code:
    node: Node
    call: _Call

    def at(self, node: Node) -> "_Code":
        return _Code(node, self.call)


_Variable = tuple[_Call | None, int]


class _Change(NamedTuple):
    code: _Code
    sources: Sequence[Node]


class _Guard(NamedTuple):
    """What decides whether some code runs. If it `repeats`, the loop goes on without that code."""

    condition: _Code
    arm: int
    repeats: bool


def polls_in(loop: Node, function: Function, known: Functions, *, only_reads: bool) -> list[Node]:
    """The reads that it waits on, or calls that make no others. Empty if it is no wait.

    If it `only_reads`, what each pass reads beside the flag counts too, since only the last pass matters.
    """
    body, *header = loop.children if loop.kind == Kind.DO else loop.children[::-1]
    exits = [each for each in emitted([body]) if _leaves(each, loop)]
    tests = [x for each in header if _is_condition(each) for x in _alternatives(each)]
    counters = {x.name for each in emitted(header) if is_change(each) for x in holders_of(each.children[0])}
    if (
        len(tests) == 1
        and not exits
        and any(x.kind == Kind.NAME and x.name in counters for x in emitted(tests))
    ):
        return []
    return _Pass(loop, body, header, function, known).polls(tests, exits, only_reads=only_reads)


class _Pass:
    """One pass of a loop, with the code of its callees."""

    def __init__(
        self, loop: Node, body: Node, header: Sequence[Node], function: Function, known: Functions
    ) -> None:
        self._loop, self._own = loop, _Call()
        self._views = {x.identity: x for x in function.nodes if x.kind == Kind.VARIABLE and _is_view(x)}
        self._own.locals = {each.identity for each in emitted([body]) if each.kind == Kind.VARIABLE}
        # What a `for` does first is no part of a pass.
        each_time = [x for x in header if x.kind != Kind.DECLARATIONS and not _is_start(x, loop)]
        self._code = [_Code(each, self._own) for each in emitted([body, *each_time])]
        self._results: dict[tuple[_Call, int], list[_Code]] = defaultdict(list)
        for code in self._code:  # Grows by the code of each callee.
            callee = code.node.referenced if code.node.kind == Kind.CALL else None
            if callee and (called := known.of(callee)) and len(self._code) < _MAX_NODES:
                arguments = {taker.identity: value for taker, value in passed_by(code.node)}
                own = {each.identity for each in called.nodes if each.kind == Kind.VARIABLE}
                call = _Call(code, arguments, own | {*arguments})
                self._code += (_Code(each, call) for each in called.nodes)
            elif code.node.kind == Kind.RETURN and (caller := code.call.caller):
                self._results[caller.call, _key(caller.node)].append(code)
        self._changes: dict[_Variable | None, list[_Change]] = defaultdict(list)
        for code in self._code:
            if (change := _change_by(code.node)) and (_reads_gm(code.node) or not _in_gm(code.node)):
                self._changes[self._variable(change[0], code.call)].append(_Change(code, change[1]))

    def polls(self, tests: Sequence[Node], exits: Sequence[Node], *, only_reads: bool) -> list[Node]:
        calls = (x.node.referenced for x in self._code if x.node.kind == Kind.CALL)
        if len(self._code) >= _MAX_NODES or any(
            each and _ORDERS_CORES.fullmatch(each.name) for each in calls
        ):
            return []
        guards = [guard.condition.node for each in exits for guard in self._guards(_Code(each, self._own))]
        polls: list[_Code] = []
        may_give_up = False
        for test in (*tests, *(x for each in guards for x in _alternatives(each))):
            awaited = self._awaited_by(_Code(test, self._own))
            may_give_up |= awaited is None
            polls += awaited or ()
        if only_reads and polls:
            polls += (x for x in self._code if _reads_gm(x.node) and not any(self._guards(x)))
        wanted = {(each.call, _key(each.node)) for each in polls}
        others = [x for x in self._code if _in_gm(x.node) and (x.call, _key(x.node)) not in wanted]
        work = [each for each in others if not self._is_on_way_out(each)]
        if (may_give_up and work) or any(self._moves_flag(store, poll) for store in work for poll in polls):
            return []
        busy = {call for each in others if _reads_gm(each.node) for call in _calls_around(each)}
        return [_outermost(each, busy) for each in polls] if others or not only_reads else []

    def _awaited_by(self, test: _Code) -> list[_Code] | None:
        """The reads that decide it. None if the loop's own progress does."""
        code, variables = self._behind([test], with_guards=True)
        steps = [x.code for each in variables for x in self._steps_of(each)]
        # It may step on, as through a row of flags, if it does so only when a read lets it.
        shared = [
            {(_key(x.condition.node), x.arm) for x in self._guards(each) if x.repeats} for each in steps
        ]
        gates = [
            each.condition
            for each in (self._guards(steps[0]) if steps else ())
            if all((_key(each.condition.node), each.arm) in guards for guards in shared)
        ]
        if gates:
            code = self._behind(gates, with_guards=False)[0]
        reads = [each for each in code if _reads_gm(each.node)]
        if gates:
            behind = {_key(each.node) for each in gates}
            reads = [x for x in reads if behind.isdisjoint(_key(y.condition.node) for y in self._guards(x))]
        return None if steps and not (gates and reads) else reads

    def _steps_of(self, variable: _Variable) -> list[_Change]:
        """Its changes that build on its own value, unless each pass starts it afresh."""
        changes = self._changes.get(variable, []) if not variable[0] else []
        steps = [
            x for x in changes if variable in self._behind(map(x.code.at, x.sources), with_guards=False)[1]
        ]
        is_reset = any(not (each in steps or any(self._guards(each.code))) for each in changes)
        return [] if is_reset else steps

    def _behind(self, roots: Iterable[_Code], *, with_guards: bool) -> tuple[list[_Code], set[_Variable]]:
        """All code and variables that their values come from."""
        found: list[_Code] = []
        variables: set[_Variable] = set()
        waiting, seen = [*roots], set()
        while waiting:
            code = waiting.pop()
            node, call = code.node, code.call
            if (key := (call, _key(node))) in seen:
                continue
            seen.add(key)
            found.append(code)
            changes = [_Change(each, each.node.children) for each in self._results.get(key, ())]
            # The result of a call depends only on those arguments that its code uses for it.
            waiting += () if changes else map(code.at, emitted_children(node))
            named = node.referenced if node.kind in (Kind.NAME, Kind.MEMBER) else None
            if named and (variable := self._variable(named, call)):
                variables.add(variable)
                changes += self._changes.get(variable, ())
                if call.caller and named.identity in call.arguments:
                    waiting.append(call.caller.at(call.arguments[named.identity]))
            for change, sources in changes:
                found.append(change)
                waiting += map(change.at, sources)
                waiting += (each.condition for each in self._guards(change)) if with_guards else ()
        return found, variables

    def _variable(self, declaration: Node | None, call: _Call) -> _Variable | None:
        """A reference, a pointer or a tensor that is passed stands for the caller's own."""
        if not declaration:
            return None
        identity = declaration.identity
        if call.caller and identity in call.arguments and _is_shared(declaration):
            return self._variable(next(holders_of(call.arguments[identity]), None), call.caller.call)
        if identity in self._views and (viewed := _viewed_by(self._views[identity])):
            return self._variable(viewed, call)
        return call if identity in call.locals else None, identity

    def _guards(self, code: _Code) -> Iterator[_Guard]:
        for node in (code.node, *ancestors(code.node)):
            above = node.parent
            if node is self._loop or not above:
                break
            if above.kind == Kind.IF and (condition := _condition_of(above)) is not node:
                others = [x for x in above.children if x is not node and x is not condition]
                yield _Guard(code.at(condition), _key(node), not any(map(self._ends_loop, others)))
            elif above.kind in LOOPS and above is not self._loop:
                yield from (_Guard(code.at(x), 0, False) for x in above.children if _is_condition(x))
            elif above.kind == Kind.BLOCK:
                earlier = above.children[: next(i for i, x in enumerate(above.children) if x is node)]
                for each in earlier:
                    jump = _last_statement(each.children[-1]) if each.kind == Kind.IF else each
                    if jump.kind in (Kind.CONTINUE, Kind.RETURN) and each.kind == Kind.IF:
                        yield from [_Guard(code.at(_condition_of(each)), 0, True)] * (
                            not self._ends_loop(jump)
                        )
        if code.call.caller:
            yield from self._guards(code.call.caller)

    def _ends_loop(self, statement: Node) -> bool:
        return _leaves(_last_statement(statement), self._loop)

    def _is_on_way_out(self, code: _Code) -> bool:
        while code.call.caller:
            code = code.call.caller
        arms = (x for x in (code.node, *ancestors(code.node)) if x.parent and x.parent.kind == Kind.IF)
        return any(map(self._ends_loop, arms))

    def _moves_flag(self, store: _Code, poll: _Code) -> bool:
        """Whether the loop itself brings about what it tests, and does not only clear a flag that it saw."""
        if not writes_gm(store.node) or _place_of(store.node) != _place_of(poll.node):
            return False
        change = store.node.parent if is_dereference(store.node) and store.node.parent else store.node
        sources = (each.node for each in self._behind([store.at(change)], with_guards=False)[0])
        is_stepped = any(_reads_gm(each) and _place_of(each) == _place_of(poll.node) for each in sources)
        return is_stepped or not any(self._guards(store))


def _key(node: Node) -> int:
    """The same for all cursors of one statement or declaration."""
    return int(node.data[1]) if node.is_code else node.identity


def _place_of(access: Node) -> list[object]:
    """The same for two accesses whose addresses are written alike."""
    leaves = (each for each in emitted(_address_of(access)) if each.kind != Kind.IMPLICIT)
    return [each.name if each.kind in (Kind.NAME, Kind.MEMBER) else each.value for each in leaves]


def _leaves(node: Node, loop: Node) -> bool:
    around = [each for each in ancestors(node) if each.kind in (*LOOPS, Kind.SWITCH)]
    reach = {Kind.BREAK: around[:1], Kind.RETURN: around, Kind.GOTO: around}.get(node.kind, [])
    return any(each is loop for each in reach)


def _last_statement(node: Node) -> Node:
    return _last_statement(node.children[-1]) if node.kind == Kind.BLOCK and node.children else node


def _is_condition(node: Node) -> bool:
    return bool(node.type.canonical.kind == TypeKind.BOOL and node.kind != Kind.VARIABLE)


def _condition_of(branch: Node) -> Node:
    return next(filter(_is_condition, branch.children), branch.children[0])


def _is_start(part: Node, loop: Node) -> bool:
    is_first = loop.kind == Kind.FOR and part is loop.children[0]
    return is_first and part.kind == Kind.BINARY and part.operator == "="


def _alternatives(condition: Node) -> Iterator[Node]:
    node = unwrapped(condition)
    if node.kind in (Kind.UNARY, Kind.BINARY) and node.operator in ("!", "&&", "||"):
        yield from (x for each in node.children for x in _alternatives(each))
    else:
        yield node


def _is_shared(parameter: Node) -> bool:
    return is_reference(parameter) or is_pointer(parameter) or "Tensor<" in parameter.type.canonical.spelling


def _is_view(variable: Node) -> bool:
    return is_reference(variable) or any(
        x.name in _OTHER_VIEWS for x in emitted([variable.initialiser or variable])
    )


def _viewed_by(variable: Node) -> Node | None:
    calls = (
        x
        for x in emitted([variable.initialiser or variable])
        if x.kind == Kind.CALL and x.name in _OTHER_VIEWS
    )
    viewed = next(holders_of(next(calls, variable.initialiser)), None)
    return viewed if viewed and viewed.identity != variable.identity else None


def _change_by(node: Node) -> tuple[Node | None, Sequence[Node]] | None:
    """The declaration of what it changes, and what the new value is made of."""
    if node.kind == Kind.VARIABLE:
        return node, [x for x in [node.initialiser] if x and unwrapped(x).name != "AllocTensor"]
    if is_change(node):
        target = node.children[0]
        return next(holders_of(target), None), node.children[node.operator == "=" :]
    callee = node.referenced if node.kind == Kind.CALL else None
    if not callee or not node.arguments:
        return None
    if callee.name == "operator=" or (
        is_ours(callee) and callee.name in ("SetValue", "EnQue", "SetGlobalBuffer")
    ):
        sources = [x for _, x in passed_by(node) if unwrapped(x).name != "AllocTensor"]
        return next(holders_of(object_of(node)), None), sources
    is_instruction = is_ours(callee) and callee.kind == Kind.FUNCTION and node.type.kind == TypeKind.VOID
    if is_instruction and _is_shared(node.arguments[0]) and not _is_global(node.arguments[0]):
        return next(holders_of(node.arguments[0]), None), node.arguments[1:]
    return None


def _is_global(node: Node) -> bool:
    if not is_pointer(node):
        return "GlobalTensor<" in node.type.canonical.spelling
    holder = next(holders_of(node), None)
    is_array = unwrapped(node).type.bare.kind == TypeKind.ARRAY
    return not (is_array or "__ubuf__" in node.type.spelling or (holder and _is_view(holder)))


def _address_of(node: Node) -> Sequence[Node]:
    """The expressions that say where in GM it reads or writes, if it does."""
    if is_dereference(node) or _is_member_in_gm(node):
        return node.children if _is_global(node.children[0]) else ()
    callee = node.referenced if node.kind == Kind.CALL else None
    if not callee or not is_ours(callee):
        return ()
    if _COPIES.fullmatch(callee.name):
        return [*filter(_is_global, node.arguments[:2])]
    if not (_LOADS.fullmatch(callee.name) or _STORES.fullmatch(callee.name)):
        return ()
    owner = object_of(node)
    parts = [owner, [*passed_by(node)][-1][1]] if owner else [*filter(is_pointer, node.arguments)]
    return parts if parts and _is_global(parts[0]) else ()


def _is_member_in_gm(node: Node) -> bool:
    is_data = node.kind == Kind.MEMBER and node.referenced and node.referenced.kind == Kind.FIELD
    return bool(is_data) and any(is_pointer(x) and "__gm__" in x.type.spelling for x in node.children)


def _in_gm(node: Node) -> bool:
    return bool(_address_of(unwrapped(node.children[0]) if is_change(node) else node))


def _reads_gm(node: Node) -> bool:
    if not _address_of(node):
        return False
    if node.kind == Kind.CALL and _COPIES.fullmatch(node.name):
        return _is_global(node.arguments[1])
    above = node.parent
    is_target = above and is_change(above) and above.children[0] is node
    return not (is_target or _STORES.fullmatch(node.name))


def writes_gm(node: Node) -> bool:
    return bool(_address_of(node)) and not _reads_gm(node)


def _calls_around(code: _Code) -> Iterator[_Call]:
    while code.call.caller:
        yield code.call
        code = code.call.caller


def _outermost(read: _Code, busy: set[_Call]) -> Node:
    """A helper may also be called for data, so the call is marked if it reads nothing else."""
    while (caller := read.call.caller) and read.call not in busy:
        if caller.node.referenced and caller.node.referenced.kind not in (Kind.FUNCTION, Kind.METHOD):
            break
        read = caller
    return read.node
