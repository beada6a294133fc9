"""The places where only a run can tell whether the code is right."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from tilewright.source.lexing import code_of
from tilewright.source.model import Probe, ProbeKind
from tilewright.source.tree.code import Function, Functions, ancestors, emitted, is_ours
from tilewright.source.tree.heap import takers_of, unset_blocks
from tilewright.source.tree.host_loops import has_nested_loops
from tilewright.source.tree.libclang import Kind, Node, TranslationUnit, TypeKind
from tilewright.source.tree.pointers import Access, Base, LocalPointers, takes_addresses
from tilewright.source.tree.sizes import NARROW_TYPES, narrowed_sizes
from tilewright.source.tree.steering import is_read, steering_reads
from tilewright.source.tree.unset_parts import Unset, reads_of, unset_locals
from tilewright.source.tree.variables import can_be_set_after, doubtful_variables
from tilewright.source.tree.waits import waiting_loops

_FIRST_TOKEN = re.compile(rb"\w+|.")
_FIXED = re.compile(r"(?:const |std::|unsigned |signed )*(?:u?int\d+_t|short|char|int)")
_BRACKETED = re.compile(rb"\([^()]*\)|\[[^][]*\]")
_OWN_NEW = re.compile(rb"operator\s+new\b")
_BLOCK_STARTS: dict[ProbeKind, re.Pattern[bytes]] = {
    "new": re.compile(rb"new\b(?!\s*\()"),
    "new_nothrow": re.compile(rb"new\s*\((?=\s*(?:std::)?nothrow\s*\))"),
    "malloc": re.compile(rb"(?:std::)?malloc\b"),
}
_READING = (Kind.IMPLICIT, Kind.PARENTHESES, Kind.COMPOUND_ASSIGNMENT)
_WITH_OWN_ORDER = {"global", "simt"}


class Prober:
    """`copies` are the user's files, each with the path at which clang finds it.

    `macro_uses` gathers the file and first byte of each use of a macro that has such a place inside it.
    """

    def __init__(self, unit: TranslationUnit, known: Functions, copies: Mapping[Path, str]) -> None:
        self._unit, self._known, self._copies = unit, known, copies
        self._read = cache(lambda name: Path(name).read_bytes())
        self.macro_uses: set[tuple[Path, int]] = set()

    def probes(
        self, on_device: Sequence[Function], on_host: Sequence[Function], max_narrow_bytes: int
    ) -> Iterator[Probe]:
        on_host = [*on_host, *self._lambdas_of(on_host)]
        yield from self._of_sizes(narrowed_sizes(on_device, on_host, max_narrow_bytes))
        yield from self._of_variables(on_device, on_host)
        yield from self._of_pointers(on_device) if takes_addresses(on_device) else ()
        for loop, polls in waiting_loops(on_device, self._known):
            yield from self._at_start("wait", loop, "note_working_wait" if polls else "note_waiting_loop")
            yield from (each for poll in polls for each in self._around("flag", poll))
        for function in on_device:
            if self._lacks_auto_sync(function) and function.body:
                yield from self._at_start("not_inline", function.body)
        if on_device and has_nested_loops(on_host):
            symbols = ((Path(each.node.site.file), each.node.symbol) for each in on_host)
            yield from (Probe("host", path, 1, 1, b"", symbol) for path, symbol in symbols if symbol)

    def steering_probes(self, functions: Sequence[Function]) -> Iterator[Probe]:
        for read in steering_reads(functions, self._known):
            yield from self._around("steering", read, str(sum(map(is_read, emitted([read])))))

    def _lambdas_of(self, functions: Sequence[Function]) -> Iterator[Function]:
        for function in functions:
            if function.lambdas:
                called = {id(x): x for _, x in self._known.called_by(function) if x.is_lambda}
                yield from called.values()

    def _of_sizes(self, narrowed: Sequence[Node]) -> Iterator[Probe]:
        for node in narrowed:
            is_fixed = node.type.kind != TypeKind.TEMPLATE_ARGUMENT and _FIXED.fullmatch(node.type.spelling)
            if node.kind == Kind.IMPLICIT and is_fixed:
                yield from self._around("narrowed", node, NARROW_TYPES[TypeKind(node.type.canonical.kind)])
            elif node.kind == Kind.IMPLICIT:
                yield from self._around("converted", node)
            elif node.parent and self._around("updated", node.parent):  # Not a macro's argument alone.
                yield from self._around("updated", node)

    def _of_variables(self, on_device: Sequence[Function], on_host: Sequence[Function]) -> Iterator[Probe]:
        named = set()
        for doubt in doubtful_variables(self._unit, on_device, on_host):
            variable = doubt.variable
            if not doubt.paint_is_telling:
                is_on_device = any(doubt.function is each for each in on_device)
                yield from self._of_unset(Unset(variable, "plain", in_memory=True)) if is_on_device else ()
            elif variable.parent and (declared := self._around("declared", variable.parent, variable.name)):
                named.add(variable.identity)
                yield from declared
                yield from (x for each in doubt.reads for x in self._of_read("read", each, doubt.only_value))
        # On a core, the instrumentation tells a narrow number that was stored from the paint.
        for functions, min_bytes in ((on_device, "4"), (on_host, "2")):
            unset = (x for each in functions for x in unset_locals(each, is_on_host=functions is on_host))
            painted = [x for x in unset if x.variable.identity not in named and self._of_unset(x)]
            yield from (probe for each in painted for probe in self._of_unset(each))
            pointers: list[int] = []
            for function in on_host if functions is on_host else ():
                blocks = [each for each in unset_blocks(function) if self._of_block(each)]
                yield from (probe for each in blocks for probe in self._of_block(each))
                pointers += takers_of(blocks, function) if blocks else ()
            for read in reads_of(painted, functions, pointers):
                yield from self._of_read("part", read, min_bytes)

    def _of_block(self, block: Node) -> list[Probe]:
        # A class's own would hide the one that paints.
        if any(_OWN_NEW.search(self._read(each)) for each in self._copies.values()):
            return []
        return [
            replace(whole, kind=kind, text=start[0])
            for whole in self._around("new", block)
            for kind, pattern in _BLOCK_STARTS.items()
            if (start := pattern.match(whole.text))
        ]

    def _of_unset(self, unset: Unset) -> list[Probe]:
        variable, name = unset.variable, unset.variable.name
        if unset.form == "plain" and variable.parent:
            return self._around("unset", variable.parent, f"{unset.in_memory:d}, {name}")
        whole = self._around("object", variable, name)
        line, column, start = variable.name_start
        source = self._read(self._copies[whole[0].file]) if whole else b""
        if not source.startswith(name.encode(), start):
            return []
        declarator = replace(whole[0], line=line - 1, column=column, text=source[start : variable.end])
        rest = declarator.text[len(name) :]
        if unset.form == "with_arguments":
            # The type must not depend on the arguments, as in `Pair pair(1, 2)`.
            is_template = any(each.kind == Kind.TEMPLATE_NAME for each in variable.children)
            is_direct = rest.lstrip().startswith((b"(", b"{")) and (b"<" in whole[0].text or not is_template)
            return [replace(declarator, kind="built", column=column + len(name), text=rest)] * is_direct
        # It becomes a reference, which only decltype can tell.
        if re.search(rb"decltype\s*\(\s*%s\s*\)" % name.encode(), source):
            return []
        return [declarator, replace(declarator, kind="object_name", text=name.encode())]

    def _of_read(self, kind: ProbeKind, read: Node, detail: str) -> list[Probe]:
        """A macro may both read and set its argument."""
        probes, span = self._around(kind, read, detail), self._unit.span_of(read)
        if probes and self._unit.ends_in_argument(read):
            expanded = [each for each in ancestors(read) if each.start == read.start][-1:]
            same = (x for x in emitted(expanded) if x.kind == read.kind and self._unit.span_of(x) == span)
            return probes * all(x.parent and x.parent.kind in _READING for x in same)
        return probes

    def _of_pointers(self, functions: Sequence[Function]) -> Iterator[Probe]:
        pointers = LocalPointers(functions, can_probe=lambda value: bool(self._around("given", value)))
        for origin in pointers.origins():
            if held := self._held(origin.base):
                detail = f"{origin.variable}, {origin.is_member:d}, {held}"
                yield from self._around("given", origin.value, detail)
        for function, access in pointers.accesses():
            if access.base.position == "walks":
                yield from self._of_walker(function, access)
            elif (held := self._held(access.base)) and not access.bytes:
                yield from self._around(access.form, access.node, held)
            elif held and access.bytes and (size := self._text_of(access.bytes)):
                yield from self._around("range", access.node, f"{held}, {size}")

    def _held(self, base: Base) -> str:
        text, is_at_start = self._text_of(base.node), base.position != "anywhere"
        suffix = ".GetPhyAddr()" * (base.position == "tensor" and base.node.name != "GetPhyAddr")
        return text and f"TILEWRIGHT_PROBE_HELD({base.variable}, {is_at_start:d}, ({text}){suffix})"

    def _of_walker(self, function: Function, access: Access) -> list[Probe]:
        name, variable = access.base.node.name, access.base.node.referenced
        declared = (x for x in function.nodes if x.kind == Kind.VARIABLE)
        place = next((x for x in declared if variable and x.identity == variable.identity), None)
        detail = f"{access.base.variable}, {name}"
        if not place:
            first = self._at_start("walker", function.body, detail) if function.body else []
        elif place.parent and can_be_set_after(place):
            first = self._around("walker", place.parent, detail)
        else:
            return []
        kind: ProbeKind = "walking" if access.form == "pointer" else "walking_address"
        return first and [*first, *self._around(kind, access.node, name)]

    def _text_of(self, node: Node) -> str:
        """On one line. Empty if it cannot be had."""
        text = b"".join(each.text for each in self._around("pointer", node))
        return " ".join(text.decode().split()) if text.isascii() and code_of(text) == text else ""

    def _lacks_auto_sync(self, function: Function) -> bool:
        """It is not inline, and uses a local tensor."""
        if _WITH_OWN_ORDER & {*function.marks} or function.node.is_inline:
            return False
        reached = [function]
        for each in reached:
            reached += [x for _, x in self._known.called_by(each) if all(x is not y for y in reached)]
        return any(_is_on_tensor(callee) for each in reached for _, callee in each.calls)

    def _around(self, kind: ProbeKind, node: Node, detail: str = "") -> list[Probe]:
        if (path := Path(node.site.file)) not in self._copies:
            return []
        source = self._read(self._copies[path])
        line, column, start, end = self._unit.span_of(node) or (0, 0, 0, 0)
        # A macro that makes a whole statement may make more after it.
        is_placed = start < end and (node.kind != Kind.DECLARATIONS or source[end - 1 : end] == b";")
        if not is_placed or self._unit.ends_in_argument(node):
            self.macro_uses |= {(path, node.start[2]), (path, node.end)}
            if not (is_placed and _is_one_argument(source, start, end)):
                return []
        # The copy has a #line before the first.
        return [Probe(kind, path, line - 1, column, source[start:end], detail)]

    def _at_start(self, kind: ProbeKind, node: Node, detail: str = "") -> list[Probe]:
        """The rest of its text may have been rewritten."""
        whole = self._around(kind, node, detail)
        return [replace(x, text=first[0]) for x in whole if (first := _FIRST_TOKEN.match(x.text))]


def _is_on_tensor(callee: Node) -> bool:
    types = (callee.scope.name, *(each.type.spelling for each in callee.arguments))
    return is_ours(callee) and any("LocalTensor" in each for each in types)


def _is_one_argument(source: bytes, start: int, end: int) -> bool:
    """A macro's body may have joined several, or another macro may stand for the last token."""
    text, count = source[start:end], 1
    while count:
        text, count = _BRACKETED.subn(b"0", text)
    return bool(re.fullmatch(rb"[^][(),]*(?:\w|\+\+|--)", text)) and not re.match(
        rb"\w", source[end : end + 1]
    )
