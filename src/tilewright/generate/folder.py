"""Writing a project so that nothing is overwritten, and a failure leaves nothing behind."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tilewright.core.errors import InputError
from tilewright.core.files import real_path


def write_project(folder: Path, files: Mapping[str, str]) -> None:
    """`folder` may exist if it is empty. It is kept then, for it may be someone's working directory."""
    made: list[Path] = []
    try:
        _require_vacant(folder)
        for name, text in files.items():
            path = folder / name
            for parent in reversed(path.parents):
                if not parent.is_dir():
                    parent.mkdir()
                    made.append(parent)
            with path.open("x", encoding="utf-8") as file:
                made.append(path)
                file.write(text)
        made.clear()
    except OSError as error:
        raise InputError("generate.folder.unwritable", folder=folder, strerror=error.strerror) from None
    finally:
        for path in reversed(made):
            with suppress(OSError):
                path.rmdir() if path.is_dir() else path.unlink()


def _require_vacant(folder: Path) -> None:
    # `missing/..` names a folder that exists, and only the resolved path shows that.
    resolved = real_path(folder)
    if resolved.exists() and not resolved.is_dir():
        raise InputError("generate.folder.is_file", folder=folder)
    if resolved.is_dir() and any(resolved.iterdir()):
        raise InputError("generate.folder.not_empty", folder=folder)
