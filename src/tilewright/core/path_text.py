"""Paths inside text. The text is UTF-8, but a path is bytes in any encoding."""

import os
import re

# JSON can spell half of a character. The halves in between stand for the bytes of a path.
_HALF_CHARACTER = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def printed_text(data: bytes | bytearray) -> str:
    """Bytes that are not UTF-8 are kept, for `printed_path`."""
    return data.decode(errors="surrogateescape")


def printed_path(part: str) -> str:
    """A part of a `printed_text`, as Python names that file."""
    return os.fsdecode(part.encode(errors="surrogateescape"))


def as_utf8(text: str) -> bytes:
    """Valid UTF-8, whatever paths the text names."""
    return (
        _HALF_CHARACTER.sub("\ufffd", text).encode(errors="surrogateescape").decode(errors="replace").encode()
    )
