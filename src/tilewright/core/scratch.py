"""Scratch folders that do not outlast their use, even if their process is killed."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# A lock on a network folder is not seen by other computers, so each sweeps only its own folders.
_PREFIX = f"tilewright-scratch-{os.uname().nodename.replace('/', '')[:24]}."


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder, locked while in use. Those beside it whose lock has died with its owner are swept."""
    import tempfile

    parent = parent or Path(tempfile.gettempdir())
    _sweep(parent)
    with ExitStack() as cleanup:
        while True:
            folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
            cleanup.callback(_remove, folder)
            with suppress(FileNotFoundError):
                descriptor = cleanup.enter_context(opened_folder(folder))
                with suppress(OSError):  # Where there are no locks, nothing is swept either.
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
            if folder.exists():  # Else another process swept it before it was locked.
                break
        yield folder


@contextmanager
def opened_folder(folder: Path) -> Iterator[int]:
    """A descriptor to lock. A link is not followed."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _sweep(parent: Path) -> None:
    with suppress(OSError):
        for folder in [each for each in parent.iterdir() if each.name.startswith(_PREFIX)]:
            with suppress(OSError), opened_folder(folder) as descriptor:
                if os.fstat(descriptor).st_uid == os.geteuid():
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove(folder)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # A user's script has left a folder read-only.
        for above, names, _ in os.walk(folder):
            for inner in (Path(above, name) for name in names):
                with suppress(OSError):
                    if not inner.is_symlink():
                        inner.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)
