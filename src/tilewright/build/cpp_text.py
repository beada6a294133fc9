"""Users' text and paths inside generated C++."""

import re
from pathlib import Path

from tilewright.core.errors import InputError


def include_line(path: Path) -> str:
    """An #include has no escapes, so it cannot name every path."""
    if re.search(r'["\r\n]', str(path)):
        raise InputError("build.bad_include_path", path=path)
    return f'#include "{path}"\n'


def cpp_string(text: object) -> str:
    """A C++ literal that holds the text, whatever is in it."""
    data = bytes(text) if isinstance(text, Path) else str(text).encode(errors="surrogateescape")
    return '"' + re.sub(rb"[^\w ./:<>,-]", lambda odd: b"\\%03o" % odd[0][0], data).decode() + '"'
