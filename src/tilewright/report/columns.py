"""Text measured in a terminal's columns, of which a Chinese character takes two."""

import textwrap

_FIRST_WIDE = "\u2e80"  # The scripts of East Asia start here. Other text does not wait for wcwidth to load.


def _has_wide(text: str) -> bool:
    return max(text, default="") >= _FIRST_WIDE


def width_of(text: str) -> int:
    if not _has_wide(text):
        return len(text)
    import wcwidth

    return wcwidth.width(text)


def left(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def right(text: str, width: int) -> str:
    return " " * (width - width_of(text)) + text


def shortened(text: str, width: int) -> str:
    if width_of(text) <= width:
        return text
    kept = text[: width - 1]
    while width_of(kept) >= width:
        kept = kept[:-1]
    return f"{kept}…"


def wrapped(text: str, width: int, initial_indent: str = "", subsequent_indent: str = "") -> str:
    if not _has_wide(initial_indent + text):
        return textwrap.fill(text, width, initial_indent=initial_indent, subsequent_indent=subsequent_indent)
    import wcwidth

    lines = wcwidth.wrap(text, width, initial_indent=initial_indent, subsequent_indent=subsequent_indent)
    return "\n".join(lines)
