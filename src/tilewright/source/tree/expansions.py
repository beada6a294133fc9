"""Writing out a use of a macro, so that a probe can go inside it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tilewright.source.lexing import closing_bracket, code_of, line_at
from tilewright.source.model import Probe

_DEFINE = re.compile(
    rb"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:\(([^()]*)\))?((?:[^\n\\]+|\\.?)*)", re.DOTALL | re.MULTILINE
)
_TOKEN = re.compile(
    rb"""//[^\n]*|/\*.*?\*/|\\\r?\n|\s+|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\d[\w.']*|\w+|##|.""", re.DOTALL
)
_OPENING = re.compile(rb"\s*\(")
_WORD = re.compile(rb"\w+")
_MAY_BE_MACRO = re.compile(rb"\b(?:[A-Z][A-Z\d_]+|__\w+__)\b")
_REST = b"__VA_ARGS__"
_MAX_BYTES = 2**16


class Macros:
    """Those that the sources define just once: another build of them may take another branch of an #if."""

    def __init__(self, sources: Iterable[bytes], active: set[bytes]) -> None:
        found = [(x, source) for source in sources for x in _DEFINE.finditer(code_of(source))]
        counts = Counter(match[1] for match, _ in found)
        self._all = {
            match[1]: (
                None if match[2] is None else re.findall(rb"\w*\.\.\.|\w+", match[2]),
                _tokens(source[match.start(3) : match.end(3)]),
            )
            for match, source in found
            if counts[match[1]] == 1 and match[1] in active
        }

    def probes(self, sources: Mapping[Path, bytes], places: Iterable[tuple[Path, int]]) -> Iterator[Probe]:
        """For the uses that begin at these bytes. Each stays on its first line."""
        for path, start in sorted(places):
            source = sources[path]
            if used := self._use(source, start, frozenset()):
                text, end = used
                # The copy has a #line before the first.
                line, column = line_at(source, start) - 1, start - source.rfind(b"\n", 0, start)
                yield Probe("expanded", path, line, column, source[start:end], text.decode("latin-1"))

    def _use(self, source: bytes, start: int, entered: frozenset[bytes]) -> tuple[bytes, int] | None:
        """What it stands for, and where it ends."""
        code = code_of(source)
        name = _WORD.match(code, start)
        if not name or name[0] not in self._all or name[0] in entered:
            return None
        (parameters, body), end, values = self._all[name[0]], name.end(), {}
        if parameters is not None:
            opening = _OPENING.match(code, end)
            closing = closing_bracket(code, opening.end() - 1) if opening else None
            if not opening or not closing or b"#" in code[end:closing]:
                return None
            values, end = _values(parameters, _tokens(source[opening.end() : closing])), closing + 1
        if name[0] in body or b"__VA_OPT__" in body:
            return None
        # In `JOIN_LATE(x, __LINE__)`, the compiler would replace that name before the inner macro gets it.
        if self._passes_to_operator(body) and any(
            _MAY_BE_MACRO.search(code_of(self._written_out(each, entered))) for each in values.values()
        ):
            return None
        text = self._written_out(self._filled(body, values, entered), entered | {name[0]})
        return (b" %s " % text, end) if len(text) < _MAX_BYTES else None

    def _passes_to_operator(self, body: list[bytes]) -> bool:
        """Whether it leads to another macro that has # or ##."""
        reached = [*self._all.keys() & body]
        for name in reached:  # Grows by those that it uses.
            reached += (self._all.keys() & self._all[name][1]).difference(reached)
        return any({b"#", b"##"}.intersection(self._all[name][1]) for name in reached)

    def _filled(self, body: list[bytes], values: Mapping[bytes, bytes], entered: frozenset[bytes]) -> bytes:
        pieces: list[bytes] = []
        solid = [(at, token) for at, token in enumerate(body) if token != b" "]
        for (_, before), (at, token), (_, after) in zip(
            [(0, b""), *solid], solid, [*solid[1:], (0, b"")], strict=False
        ):
            if token in (b"#", b"##"):
                continue
            text = values.get(token, token)
            if before == b"#":
                text = b'"%s"' % re.sub(rb'["\\]', rb"\\\g<0>", text)
            elif token in values and b"##" not in (before, after):
                text = b" %s " % self._written_out(text, entered)
            if before == b"##" and token == _REST and not text and pieces[-1].strip() == b",":
                pieces.pop()
            pieces.append(b" " * (before != b"##" and at > 0 and body[at - 1] in (b" ", b"#")) + text)
        return b"".join(pieces)

    def _written_out(self, text: bytes, entered: frozenset[bytes]) -> bytes:
        pieces, done = [], 0
        for word in _WORD.finditer(code_of(text)):
            if word.start() >= done and (used := self._use(text, word.start(), entered)):
                pieces += [text[done : word.start()], used[0]]
                done = used[1]
        return b"".join([*pieces, text[done:]]).strip()


def _tokens(text: bytes) -> list[bytes]:
    """With a space for each comment and each end of a line."""
    return [b" " if re.match(rb"/[/*]|[\s\\]", each) else each for each in _TOKEN.findall(text)]


def _values(parameters: list[bytes], tokens: list[bytes]) -> dict[bytes, bytes]:
    """Only round brackets hold a comma back."""
    values, depth = [b""], 0
    for token in tokens:
        depth += (token == b"(") - (token == b")")
        if token == b"," and not depth and len(values) < len(parameters):
            values.append(b"")
        else:
            values[-1] += token
    names = (_REST if each == b"..." else each.rstrip(b".") for each in parameters)
    return {name: value.strip() for name, value in zip(names, [*values, b""], strict=False)}
