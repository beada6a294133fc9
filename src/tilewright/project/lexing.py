"""Just enough of C++ to search a source without being misled by comments and literals."""

import re
from functools import lru_cache

_COMMENT_OR_LITERAL = re.compile(
    rb"""
      //(?:[^\n\\]+|\\.?)*
    | /\*.*?(?:\*/|\Z)
    | R(?<![^\WuUL8]R)"(?P<delimiter>[^\s()\\"]{0,16})\(.*?(?:\)(?P=delimiter)"|\Z)
    | "(?:[^"\n\\]+|\\.?)*"?
    | '(?<![0-9A-Fa-f]')(?:[^'\n\\]+|\\.?)*'?
    """,
    re.DOTALL | re.VERBOSE,
)
_DIRECTIVE = re.compile(rb"^[ \t]*#(?:[^\n\\]+|\\.?)*", re.DOTALL | re.MULTILINE)
_TO_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_BRACKET = re.compile(rb"[][(){}]")


def blank(text: bytes) -> bytes:
    """Spaces in its place, on the same lines."""
    return text.translate(_TO_SPACES)


@lru_cache(maxsize=256)
def code_of(source: bytes) -> bytes:
    """The source with comments and literals blanked, so that every offset and line stays as it was."""
    return _COMMENT_OR_LITERAL.sub(lambda match: blank(match[0]), source)


def without_directives(code: bytes) -> bytes:
    return _DIRECTIVE.sub(lambda match: blank(match[0]), code)


def closing_bracket(code: bytes, opening: int) -> int | None:
    """The offset of the bracket that closes the one at `opening`."""
    depth = 0
    for match in _BRACKET.finditer(code, opening):
        depth += 1 if match[0] in b"([{" else -1
        if depth == 0:
            return match.start()
    return None


def split_list(code: bytes) -> list[bytes]:
    """The items of a list of parameters, split at the commas that no bracket encloses."""
    items, depth, start = [], 0, 0
    for match in re.finditer(rb"[][(){}<>,]", code):
        if match[0] != b",":
            depth = depth + 1 if match[0] in b"([{<" else max(depth - 1, 0)
        elif depth == 0:
            items.append(code[start : match.start()])
            start = match.end()
    return [item.strip() for item in (*items, code[start:]) if item.strip()]


def line_at(source: bytes, offset: int) -> int:
    return source.count(b"\n", 0, offset) + 1
