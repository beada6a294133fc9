"""Paths inside text. The text is UTF-8, but a path is bytes in any encoding."""

import os


def printed_text(data: bytes | bytearray) -> str:
    """Bytes that are not UTF-8 are kept, for `printed_path`."""
    return data.decode(errors="surrogateescape")


def printed_path(part: str) -> str:
    """A part of a `printed_text`, as Python names that file."""
    return os.fsdecode(part.encode(errors="surrogateescape"))


def as_utf8(text: str) -> bytes:
    """Valid UTF-8, whatever paths the text names."""
    return text.encode(errors="surrogateescape").decode(errors="replace").encode()
