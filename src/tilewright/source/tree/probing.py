"""The places where only a run can tell whether the code is right."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from tilewright.source.model import Probe, ProbeKind
from tilewright.source.tree.code import Function, Functions, emitted, is_ours
from tilewright.source.tree.host_loops import has_nested_loops
from tilewright.source.tree.libclang import Kind, Node, TranslationUnit, TypeKind
from tilewright.source.tree.pointers import Dereference, local_dereferences
from tilewright.source.tree.sizes import NARROW_TYPES, narrowed_sizes
from tilewright.source.tree.steering import is_read, steering_reads
from tilewright.source.tree.variables import doubtful_variables
from tilewright.source.tree.waits import waiting_loops

_FIRST_TOKEN = re.compile(rb"\w+|.")
_PLAIN_NAME = re.compile(rb"\w+(?:(?:\.|->)\w+)*")
_BRACKETED = re.compile(rb"\([^()]*\)|\[[^][]*\]")
_WITH_OWN_ORDER = {"global", "simt"}


class Prober:
    """`copies` are the user's files, each with the path at which clang finds it."""

    def __init__(self, unit: TranslationUnit, known: Functions, copies: Mapping[Path, str]) -> None:
        self._unit, self._known, self._copies = unit, known, copies
        self._read = cache(lambda name: Path(name).read_bytes())

    def probes(self, on_device: Sequence[Function], on_host: Sequence[Function]) -> Iterator[Probe]:
        on_host = [*on_host, *self._lambdas_of(on_host)]
        yield from self._of_values(on_device, on_host)
        for function, dereference in local_dereferences(on_device):
            yield from self._of_pointer(function, dereference)
        for loop in waiting_loops(on_device, self._known):
            yield from self._at_start("wait", loop)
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

    def _of_values(self, on_device: Sequence[Function], on_host: Sequence[Function]) -> Iterator[Probe]:
        for node in narrowed_sizes(on_device, on_host):
            if node.kind == Kind.IMPLICIT:
                yield from self._around("narrowed", node, NARROW_TYPES[TypeKind(node.type.canonical.kind)])
            elif node.parent and self._around("updated", node.parent):  # Not a macro's argument alone.
                yield from self._around("updated", node)
        for variable, reads, only_value in doubtful_variables(self._unit, on_device, on_host):
            if variable.parent and (declared := self._around("declared", variable.parent, variable.name)):
                yield from declared
                yield from (each for read in reads for each in self._around("read", read, only_value))

    def _of_pointer(self, function: Function, dereference: Dereference) -> list[Probe]:
        named = self._around("pointer", dereference.pointer)
        if not named or not _PLAIN_NAME.fullmatch(named[0].text):
            return []
        name = named[0].text.decode()
        if dereference.position != "walks":
            # One byte further, it cannot be taken for the end of the tensor before.
            return self._around("pointer", dereference.node, f"{name}, {dereference.position == 'start':d}")
        variable = dereference.pointer.referenced
        declared = (x for x in function.nodes if x.kind == Kind.VARIABLE)
        place = next((x for x in declared if variable and x.identity == variable.identity), None)
        if not place:
            first = self._at_start("walking_parameter", function.body, name) if function.body else []
        elif place.parent and place.parent.parent and place.parent.parent.kind == Kind.BLOCK:
            first = self._at_start("walking_variable", place.parent, name)
        else:
            first = []
        return first and [*first, *self._around("walking", dereference.node, name)]

    def _lacks_auto_sync(self, function: Function) -> bool:
        """It is not inline, and uses a local tensor."""
        if _WITH_OWN_ORDER & {*function.marks} or function.node.is_inline:
            return False
        reached = [function]
        for each in reached:
            reached += [x for _, x in self._known.called_by(each) if all(x is not y for y in reached)]
        return any(_is_on_tensor(callee) for each in reached for _, callee in each.calls)

    def _around(self, kind: ProbeKind, node: Node, detail: str = "") -> list[Probe]:
        path = Path(node.site.file)
        if path not in self._copies or not (span := self._unit.span_of(node)):
            return []
        line, column, start, end = span
        source = self._read(self._copies[path])
        if start >= end or (self._unit.ends_in_argument(node) and not _is_one_argument(source, start, end)):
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
