"""The text of some sources and all that they include, for searching."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tilewright.core.faults import CallSite
from tilewright.source.includes import read_with_includes
from tilewright.source.lexing import CONDITIONAL, code_of, line_at

_WORD = re.compile(rb"[A-Za-z_]\w*")
_CONSTANT = re.compile(
    rb"#[ \t]*define[ \t]+(\w+)[ \t]+([^\n]+)|\b(?:const|constexpr)\s[\w\s:]{0,80}?\b(\w+)\s*=\s*([^;{},]+);"
)
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]{1,16}|0|[1-9][0-9]{0,19})[uUlL]*")
_MAX_NAMES_TO_FOLLOW = 8


@dataclass(frozen=True)
class Found:
    file: Path
    match: re.Match[bytes]

    def text(self, group: int | str = 0) -> str:
        return (self.match[group] or b"").decode(errors="replace")

    @property
    def site(self) -> CallSite:
        return CallSite(str(self.file), line_at(self.match.string, self.match.start()))


@dataclass(frozen=True)
class Sources:
    """`code` is each file without its comments and literals. No #if is evaluated."""

    roots: tuple[Path, ...]
    code: Mapping[Path, bytes]

    def find_all(self, pattern: re.Pattern[bytes]) -> Iterator[Found]:
        for file, code in self.code.items():
            yield from (Found(file, match) for match in pattern.finditer(code))

    def search(self, pattern: re.Pattern[bytes]) -> Found | None:
        return next(self.find_all(pattern), None)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word.decode() for code in self.code.values() for word in set(_WORD.findall(code)))

    def without(self, skipped_lines: Mapping[Path, Collection[int]]) -> "Sources":
        """Only what the preprocessor keeps: these files, less these lines of each."""
        code = {
            file: b"\n".join(
                b"" if number in skipped_lines[file] else line
                for number, line in enumerate(text.split(b"\n"), 1)
            )
            for file, text in self.code.items()
            if file in skipped_lines
        }
        return Sources(self.roots, code)

    def is_conditional(self, file: Path, line: int) -> bool:
        """Whether the line lies inside an #if."""
        directives = [name for at, name in self._conditionals.get(file, ()) if at < line]
        return directives.count(b"if") > directives.count(b"endif")

    @cached_property
    def _conditionals(self) -> dict[Path, list[tuple[int, bytes]]]:
        """The line and the name of each #if and its like."""
        return {
            file: [
                (number, match[1])
                for number, line in enumerate(code.split(b"\n"), 1)
                if (match := CONDITIONAL.match(line))
            ]
            for file, code in self.code.items()
        }

    def integer(self, text: str) -> int | None:
        """The value of a literal, or of a macro or constant that stands for one. None if there is doubt."""
        for _ in range(_MAX_NAMES_TO_FOLLOW):
            text = text.strip("() \t\n")
            if literal := _INTEGER.fullmatch(text):
                return int(literal[1], 0)
            meanings = self._constants.get(text.rpartition("::")[2], set())
            if len(meanings) != 1:
                break
            (text,) = meanings
        return None

    @cached_property
    def _constants(self) -> dict[str, set[str]]:
        constants: dict[str, set[str]] = {}
        for found in self.find_all(_CONSTANT):
            name, meaning = found.text(1) or found.text(3), found.text(2) or found.text(4)
            constants.setdefault(name, set()).add(meaning.strip())
        return constants


def read_sources(roots: Sequence[Path], include_dirs: Sequence[Path]) -> Sources:
    files = read_with_includes(roots, include_dirs)
    return Sources(tuple(roots), {path: code_of(text) for path, text in files.items()})
