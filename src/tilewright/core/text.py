"""Finding and reading a text file that a user saved."""

import os
from pathlib import Path
from typing import Any

from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.core.toml import parse_toml

_MAX_DOTS = 200


def read_text(path: Path, what: Message, *, max_bytes: int) -> str:
    """The file's text with plain line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError("core.file.unreadable", what=what, path=path, cause=error.strerror) from None
    except ValueError:
        raise InputError("core.file.bad_name", what=what, name=str(path)) from None
    if len(data) > max_bytes:
        raise InputError("core.file.too_large", what=what, path=path, limit=max_bytes)
    return decoded(data).replace("\r\n", "\n").replace("\r", "\n")


def decoded(data: bytes) -> str:
    """UTF-8, GBK, or whatever a byte-order mark says."""
    if data.isascii():  # Loading the library would take a fifth of a whole small `run`.
        return data.decode()
    import logging

    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True
    return (
        UnicodeDammit(
            data, user_encodings=["utf-8", "gb18030"], exclude_encodings=["windows-1252"]
        ).unicode_markup
        or ""
    )


def parse_user_toml(text: str) -> dict[str, Any]:
    """Raises ValueError for text that is not TOML."""
    if any(line.count(".") > _MAX_DOTS for line in text.split("\n")):  # The parser's time is their square.
        raise InputError("core.toml.too_many_dots", limit=_MAX_DOTS)
    try:
        return parse_toml(text)
    except RecursionError:
        raise InputError("core.toml.too_deep") from None


def is_file(path: str | Path) -> bool:
    """Unlike pathlib's, this is quick, and says no to a name that is too long."""
    return os.path.isfile(path)  # noqa: PTH113


def is_folder(path: str | os.PathLike[str]) -> bool:
    """Like `is_file`."""
    return os.path.isdir(path)  # noqa: PTH112


def home_expanded(path: str | os.PathLike[str]) -> Path:
    """Unlike pathlib's, this leaves `~name` alone if there is no such user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
