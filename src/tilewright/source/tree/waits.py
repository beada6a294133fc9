"""Loops that wait for another core: each pass reads the same memory, until what it reads ends the loop."""

import re
from collections.abc import Iterator, Sequence

from tilewright.source.tree.code import (
    Function,
    Functions,
    ancestors,
    emitted,
    is_change,
    is_element,
    is_ours,
    unwrapped,
)
from tilewright.source.tree.libclang import Kind, Node
from tilewright.source.tree.working_waits import polls_in, writes_gm

_MAKING = (Kind.CONSTRUCTOR, Kind.CONVERSION)
_READING = re.compile(r"GetValue|operator\(\)|DataCopy(?:Pad)?|ReadGmByPassDCache|(?:asc_)?(?:ld|load)_dev")
_HARMLESS = re.compile(
    r"(?i).*(?:barrier|flag|event|cache|dcci|tensor|sync_|nop).*|(?:En|De)Que|Get\w*"
    r"|operator(?:\[]|[<>=!]=|[<>])"
)
_PASSING_ON = (Kind.CALL, Kind.SUBSCRIPT, Kind.VARIABLE)


def waiting_loops(functions: Sequence[Function], known: Functions) -> Iterator[tuple[Node, list[Node]]]:
    """Each with its polls, if it also does other work. Else all its reads are polls."""
    for function in functions:
        for loop in (each for each in function.nodes if each.kind in (Kind.WHILE, Kind.DO, Kind.FOR)):
            only_reads = _is_wait(loop, known)
            if (polls := polls_in(loop, function, known, only_reads=only_reads)) or only_reads:
                yield loop, polls


def _is_wait(loop: Node, known: Functions) -> bool:
    body, *header = loop.children if loop.kind == Kind.DO else loop.children[::-1]
    inside, around = emitted([body]), emitted(header)
    exits = [x.children[0] for x in inside if x.kind == Kind.IF and any(map(_leaves, emitted([x])))]
    tests = [*around, *emitted(exits)]
    changed = {_target_of(x) for x in inside if is_change(x) and x.operator == "="}
    changed |= {x.identity for x in inside if x.kind == Kind.VARIABLE}
    if not (changed & _named_in(tests) or any(_may_read(x, known) for x in tests)):
        return False
    # What a `for` declares lasts from pass to pass.
    nodes = [*inside, *(each for each in around if each.kind != Kind.VARIABLE)]
    counters = _counters(nodes)
    entered: set[int] = set()
    for node in nodes:  # Grows by the code of each callee.
        if node.kind == Kind.CALL and (callee := node.referenced):
            if function := known.of(callee):
                nodes += function.nodes if id(function) not in entered else ()
                entered.add(id(function))
            elif writes_gm(node) or not (_READING.fullmatch(callee.name) or _is_harmless(callee)):
                return False
    return any(_may_read(x, None) for x in nodes) and not _carries_state(nodes, counters)


def _leaves(node: Node) -> bool:
    return node.kind in (Kind.BREAK, Kind.RETURN)


def _is_harmless(callee: Node) -> bool:
    return is_ours(callee) and bool(callee.kind in _MAKING or _HARMLESS.fullmatch(callee.name))


def _may_read(node: Node, known: Functions | None) -> bool:
    """With `known`, any call of the user's own may."""
    if node.kind == Kind.CALL and (callee := node.referenced):
        return bool(_READING.fullmatch(callee.name) or (known and known.of(callee)))
    return is_element(node)


def _counters(nodes: Sequence[Node]) -> set[int | None]:
    """The locals that only count the tries: they step by one, and lead to no address."""
    stepped = {_target_of(x) for x in nodes if x.kind == Kind.UNARY and is_change(x)}
    for node in nodes:
        if node.kind in (Kind.NAME, Kind.MEMBER) and node.referenced and node.referenced.identity in stepped:
            users = (x for x in ancestors(node) if x.kind in _PASSING_ON or is_element(x) or is_change(x))
            if node.kind == Kind.MEMBER or any(_target_of(x) != node.referenced.identity for x in users):
                stepped.discard(node.referenced.identity)
    return stepped - {None}


def _carries_state(nodes: Sequence[Node], counters: set[int | None]) -> bool:
    """Whether a pass changes memory, or a variable that the next pass reads before it sets it."""
    fresh, read = set(counters), set[int]()
    for node in nodes:
        if node.kind == Kind.VARIABLE:
            fresh.add(node.identity)
        elif not is_change(node):
            read |= _named_in([node])
        elif (target := _target_of(node)) not in fresh:
            if not target or node.operator != "=" or target in read | _named_in(emitted(node.children[1:])):
                return True
            fresh.add(target)
    return False


def _target_of(node: Node) -> int | None:
    """The identity of the variable or member that it changes."""
    target = unwrapped(node.children[0]) if is_change(node) else None
    is_named = target and target.kind in (Kind.NAME, Kind.MEMBER)
    return target.referenced.identity if target and is_named and target.referenced else None


def _named_in(nodes: Sequence[Node]) -> set[int]:
    return {x.referenced.identity for x in nodes if x.kind in (Kind.NAME, Kind.MEMBER) and x.referenced}
