"""From a path to the project that it holds."""

import os
from pathlib import Path

from tilewright.core.errors import InputError
from tilewright.project.entries import find_entries
from tilewright.project.includes import plain_path, read_with_includes
from tilewright.project.model import AnyProject, KernelProject, OperatorProject, ProgramProject


def discover(
    path: str | os.PathLike[str],
    *,
    op: str | None = None,
    kernel: str | None = None,
    harness: str | os.PathLike[str] | None = None,
) -> AnyProject:
    root = plain_path(Path(path))
    if not root.exists():
        raise InputError(f"there is no file or folder {path}")
    source = root if root.is_file() else next(root.glob("op_kernel/*.cpp"))
    files = read_with_includes([source], [])
    entries = tuple(find_entries(files))
    if root.is_dir():
        return OperatorProject(
            root=root,
            entries=entries,
            kernel_source=source,
            entry=entries[0],
            host_sources=tuple(sorted(root.glob("op_host/*.cpp"))),
            include_dirs=(root / "op_kernel", root / "op_host"),
        )
    if kernel is None and any(b" main(" in text for text in files.values()):
        return ProgramProject(root=root.parent, entries=entries, sources=(source,), directory=root.parent)
    entry = next(entry for entry in entries if kernel in (None, entry.name))
    return KernelProject(root=root.parent, entries=entries, kernel_source=source, entry=entry)
