"""What the user may have meant: the names near a misspelt one, and the signatures of a mismatched call."""

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path

from tilewright.build.runtime import NATIVE
from tilewright.build.vendor import api_names, preprocessed_lines
from tilewright.source.lexing import closing_bracket, code_of

_MAX_NAMES = 3
_MIN_LIKENESS = 0.75
_OUR_PARTS = re.compile(
    r"(?:, )?(?:TILEWRIGHT_SITE|(?:::)?tilewright::Site \w+ = [\w:]+\(\))|(?:::)?tilewright::"
)


def nearest_names(name: str, files: Mapping[Path, bytes], extension: str) -> list[str]:
    """Among the API's names and the user's own."""
    if name in api_names(extension):  # It is spelt right, and lacks its header or namespace.
        return []
    own = {word.decode() for text in files.values() for word in re.findall(rb"[A-Za-z_]\w*", code_of(text))}
    return get_close_matches(name, (own | api_names(extension)) - {name}, _MAX_NAMES, _MIN_LIKENESS)


def signatures(name: str, places: Iterable[tuple[Path, int]], files: Mapping[Path, bytes]) -> list[str]:
    """`places` are where the compiler found its candidates. The source has their parameters' names too."""
    found: list[str] = []
    made_by_macros = set()
    for file, line in places:
        is_ours = file.is_relative_to(NATIVE / "include") and file.is_file()
        lines = code_of(file.read_bytes() if is_ours else files.get(file, b"")).split(b"\n")[line - 1 :]
        if lines and b"%s(" % name.encode() in lines[0] and not lines[0].endswith(b"\\"):
            found += list(_declarations(name, b" ".join(lines)))[:1]
        elif is_ours:
            made_by_macros.add(str(file.relative_to(NATIVE / "include")))
    if made_by_macros:
        expanded = (line for header, line in preprocessed_lines() if header in made_by_macros)
        found += _declarations(name, " ".join(line for line in expanded if not line.startswith("#")).encode())
    return sorted(dict.fromkeys(found), key=len)


def _declarations(name: str, code: bytes) -> Iterator[str]:
    for match in re.finditer(rb"(?:^\s*|[\w>&*](?<!return)(?<!else) +)(%s)\(" % name.encode(), code):
        if end := closing_bracket(code, match.end() - 1):
            text = " ".join(code[match.start(1) : end + 1].decode(errors="replace").split())
            yield _OUR_PARTS.sub("", text.replace("( ", "("))
