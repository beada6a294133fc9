"""Loops that only another core can end: each pass reads memory, and does just what the one before did."""

import re
from collections.abc import Iterator, Sequence

from tilewright.source.tree.code import Function, Functions, emitted, is_change, is_ours, unwrapped
from tilewright.source.tree.libclang import Kind, Node

_MAKING = (Kind.CONSTRUCTOR, Kind.CONVERSION)
_READING = re.compile(r"GetValue|operator\(\)|DataCopy(?:Pad)?|ReadGmByPassDCache|(?:asc_)?(?:ld|load)_dev")
_HARMLESS = re.compile(
    r"(?i).*(?:barrier|flag|event|cache|dcci|tensor|params|sync_|nop).*|(?:En|De)Que|Get\w*|operator.*"
)


def waiting_loops(functions: Sequence[Function], known: Functions) -> Iterator[Node]:
    for function in functions:
        for loop in function.nodes:
            if loop.kind in (Kind.WHILE, Kind.DO, Kind.FOR) and _is_wait(loop, known):
                yield loop


def _is_wait(loop: Node, known: Functions) -> bool:
    body, *header = loop.children if loop.kind == Kind.DO else loop.children[::-1]
    tests = [node for each in header for node in emitted([each])]
    if any(each.value == 0 for each in header) or (loop.kind == Kind.FOR and any(map(is_change, tests))):
        return False
    nodes = [*emitted([body]), *tests]
    if _carries_state(nodes):
        return False
    entered: set[int] = set()
    reads = False
    for node in nodes:  # Grows by the code of each callee.
        if node.kind == Kind.CALL and (callee := node.referenced):
            if function := known.of(callee):
                nodes += function.nodes if id(function) not in entered else ()
                entered.add(id(function))
            elif _READING.fullmatch(callee.name):
                reads = True
            elif not is_ours(callee) or not (callee.kind in _MAKING or _HARMLESS.fullmatch(callee.name)):
                return False
        reads |= node.kind == Kind.SUBSCRIPT or (node.kind == Kind.UNARY and node.operator == "*")
    return reads and not _carries_state(nodes)


def _carries_state(nodes: Sequence[Node]) -> bool:
    """Whether a pass changes memory, or a variable that the next pass reads before it sets it."""
    fresh: set[int] = set()
    read: set[int] = set()
    for node in nodes:
        if node.kind == Kind.VARIABLE:
            fresh.add(node.identity)
        elif is_change(node):
            target = unwrapped(node.children[0])
            if target.kind not in (Kind.NAME, Kind.MEMBER) or not target.referenced:
                return True
            if (identity := target.referenced.identity) not in fresh:
                if node.operator != "=" or identity in read | _named_in(emitted(node.children[1:])):
                    return True
                fresh.add(identity)
        else:
            read |= _named_in([node])
    return False


def _named_in(nodes: Sequence[Node]) -> set[int]:
    return {x.referenced.identity for x in nodes if x.kind in (Kind.NAME, Kind.MEMBER) and x.referenced}
