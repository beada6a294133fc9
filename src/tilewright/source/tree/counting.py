"""The probes of a build for `profile`: one for each block of scalar code, and one for each counted loop."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from tilewright.core.operations import OPERATION_PARTS, OPERATIONS
from tilewright.source.model import Probe, ProbeKind
from tilewright.source.tree.blocks import Blocks, opens_vector_scope
from tilewright.source.tree.code import Function, Functions, emitted, is_ours
from tilewright.source.tree.libclang import Kind, Node
from tilewright.source.tree.loops import LOOPS, Loop

_MAX_COUNTERS = 8  # As in native/include/tilewright/scalar_probes.h.
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_MAX_COUNT = 2**16 - 1
_MAX_UNSAMPLED_TURNS = 8
_WITH_SEVERAL_STATEMENTS = (Kind.BLOCK, Kind.CASE, Kind.DEFAULT, Kind.LABEL)


def scalar_functions(on_device: Sequence[Function], known: Functions, *, has_threads: bool) -> list[Function]:
    """Without those that SIMT threads or the vector unit run, and all that they call."""
    elsewhere: dict[int, Function] = {}
    for function in on_device:
        if has_threads and (
            "simt" in function.marks or function.marks == ["global"] or _names_thread(function)
        ):
            elsewhere[id(function)] = function
        inside = emitted(filter(opens_vector_scope, function.nodes))
        called = (known.of(each.referenced) for each in inside if each.kind == Kind.CALL and each.referenced)
        elsewhere |= {id(each): each for each in called if each}
    reached = list(elsewhere.values())
    for function in reached:  # Grows by each one's callees.
        callees = {id(each): each for _, each in known.called_by(function) if id(each) not in elsewhere}
        elsewhere |= callees
        reached += callees.values()
    return [each for each in on_device if id(each) not in elsewhere]


def _names_thread(function: Function) -> bool:
    return any(each.kind == Kind.NAME and each.name == "threadIdx" for each in function.nodes)


def counting_probes(functions: Sequence[Function], copies: Mapping[Path, str]) -> Iterator[Probe]:
    read = cache(lambda path: Path(copies[path]).read_bytes())
    for function in functions:
        if (path := Path(function.node.site.file)) not in copies:
            continue
        source = read(path)
        # The compiler's own members, such as operator=, have their bodies at the name of their class.
        if not (function.body and source.startswith(b"{", function.body.start[2])):
            continue
        blocks = Blocks(function)
        for block in blocks.found:
            statement = block.statement
            is_alone = statement.parent and statement.parent.kind not in _WITH_SEVERAL_STATEMENTS
            line, column, start = _without_pragmas(statement).start
            counts = (min(round(block.operations[name] * OPERATION_PARTS), _MAX_COUNT) for name in OPERATIONS)
            kind: ProbeKind = "arm" if is_alone else "block"
            # The copy has a #line before the first.
            yield Probe(kind, path, line - 1, column, source[start : start + 1], ", ".join(map(str, counts)))
        for loop in blocks.loops:
            yield from _loop_probe(loop, path, source)


def _without_pragmas(statement: Node) -> Node:
    return statement.children[-1] if statement.kind == Kind.ATTRIBUTED and statement.children else statement


def _may_be_long(node: Node) -> bool:
    if node.kind in LOOPS:
        return Loop(node).turns is None
    return bool(node.kind == Kind.CALL and node.referenced and not is_ours(node.referenced))


def _loop_probe(loop: Loop, path: Path, source: bytes) -> Iterator[Probe]:
    is_short = loop.turns is not None and loop.turns <= _MAX_UNSAMPLED_TURNS
    is_short = is_short and not any(map(_may_be_long, loop.nodes))
    if is_short or loop.node.is_in_macro or not (loop.condition and loop.bounds):
        return
    *sides, inclusive = loop.bounds
    low, high, *carries = (_one_line(source[each.start[2] : each.end]) for each in (*sides, *loop.carries))
    if low and high and 0 < len(loop.counters) <= _MAX_COUNTERS:
        carry = f"[&] {{ {'; '.join(carries)}; }}" if carries and all(carries) else "nullptr"
        words = (f"({low})", f"({high})", str(int(inclusive)), carry, *(each.name for each in loop.counters))
        line, column, start = loop.node.start
        yield Probe("loop", path, line - 1, column, source[start : loop.condition.start[2]], ", ".join(words))


def _one_line(text: bytes) -> str:
    """Empty if it cannot be written as one."""
    words = _COMMENT.sub(b" ", text).decode(errors="replace").split()
    return "" if any(mark in word for word in words for mark in "#\\\"'") else " ".join(words)
