"""Breaking the lines of generated C++ that users' names and sizes have made too long."""

import re

MAX_COLUMNS = 120
_CONTINUATION = " " * 8
# Where a line may break, the best first. A string has no such place.
_BREAKS = (
    r"(?<=\)) (?=return )",
    r" (?=[?:] )",
    r"(?<=,) ",
    r"(?<=&&) |(?<=\|\|) ",
    r"(?<= [-+*/]) ",
    r"(?<= =) ",
)


def fit_lines(code: str) -> str:
    return "\n".join(piece for line in code.split("\n") for piece in _fitted(line, re.sub(r"\S.*", "", line)))


def _fitted(line: str, indent: str) -> list[str]:
    """Breaks as far outside the brackets as it can."""
    code = re.sub(r'"[^"]*"', lambda string: "_" * len(string[0]), line).partition("//")[0].rstrip()
    if len(code) <= MAX_COLUMNS or code.startswith("#"):
        return [line]

    def depth(place: int) -> int:
        return sum(
            code.count(opening, 0, place) - code.count(closing, 0, place)
            for opening, closing in ("()", "{}", "[]")
        )

    places = [
        (depth(found.start()) + 2 * (pattern == _BREAKS[-1]), rank, -found.start())
        for rank, pattern in enumerate(_BREAKS)
        for found in re.finditer(pattern, code)
        if len(indent + _CONTINUATION) * 2 < found.start() <= MAX_COLUMNS
    ]
    if not places:
        return [line]
    place = -min(places)[-1]
    return [line[:place], *_fitted(indent + _CONTINUATION + line[place + 1 :], indent)]
