"""Saving a file of ours among the user's."""

import os
from collections.abc import Iterable
from pathlib import Path

from tilewright.core.errors import InputError
from tilewright.core.path_text import as_utf8


def real_path(path: str | Path) -> Path:
    """`Path.resolve` raises RuntimeError for a loop of links, before Python 3.13."""
    return Path(os.path.realpath(path))


def check_destination(path: Path, inputs: Iterable[str | Path]) -> None:
    """Before the work starts: a report must have a folder to go in, and must not replace an input."""
    if path.is_dir():
        raise InputError("report.file.is_folder", path=path)
    if not path.parent.is_dir():
        raise InputError("report.file.no_folder", path=path, parent=path.parent)
    if any(real_path(path) == real_path(other) for other in inputs):
        raise InputError("report.file.in_use", path=path)


def save_text(path: Path, text: str) -> None:
    """An interrupted write leaves an earlier file as it was."""
    if path.exists() and not path.is_file():
        path.write_bytes(as_utf8(text))  # A pipe, or a device such as /dev/stdout.
        return
    target = real_path(path)
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_bytes(as_utf8(text))
        draft.replace(target)
    except OSError as error:
        raise InputError("report.file.unwritable", path=path, strerror=error.strerror) from None
    finally:
        draft.unlink(missing_ok=True)
