"""The user's files that a source includes. Conditions are not evaluated, so a few too many may be found."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.core.text import is_file, read_text

MAX_SOURCE_BYTES = 32 * 2**20
HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".inc", ".inl", ".tpp", ".cuh")

_INCLUDE = re.compile(rb'include(?:_next)?[ \t(]*(?:"([^"\n\0]{1,1024})"|<([^>\n\0]{1,1024})>)')
_COMPUTED_INCLUDE = re.compile(rb"#[ \t]*include[ \t]+[A-Za-z_]")
_LINK_TARGET = re.compile(rb"[\w.][\w./-]{0,200}\.(?:h|hpp|cpp|cc|asc)")
_QUOTED_FILE = re.compile(rb'"([^"\n\0]{1,1024}\.\w{1,3})"')


def read_source(path: Path) -> bytes:
    """A source as the compiler should get it: in UTF-8 with no byte-order mark, and \\n ending lines."""
    data = read_text(path, Message("project.source_file"), max_bytes=MAX_SOURCE_BYTES).encode()
    # On Windows, git checks a symbolic link out as a file that holds only the link's target.
    if _LINK_TARGET.fullmatch(data) and is_file(target := path.parent / os.fsdecode(data)):
        return read_text(target, Message("project.source_file"), max_bytes=MAX_SOURCE_BYTES).encode()
    return data


def included_names(source: bytes) -> list[str]:
    return [os.fsdecode(quoted or angled) for quoted, angled in _INCLUDE.findall(source)]


def plain_path(path: Path) -> Path:
    """Absolute and free of `..`, with links left as they are."""
    return Path(os.path.normpath(path.absolute()))


def shown_path(path: Path) -> str:
    """As the user would type it."""
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def read_with_includes(
    sources: Iterable[Path], include_dirs: Sequence[Path], *, texts: Iterable[bytes] = ()
) -> dict[Path, bytes]:
    """The sources, then all that they include. `texts` are further sources that lie in no folder."""
    wanted = list(sources)
    for text in texts:
        wanted += _included_files(text, include_dirs)
    files: dict[Path, bytes] = {}
    for path in wanted:
        if (plain := plain_path(path)) not in files:
            files[plain] = read_source(path)
            wanted += _included_files(files[plain], [plain.parent, *include_dirs])
    return files


def _included_files(source: bytes, folders: Sequence[Path]) -> Iterator[Path]:
    names = included_names(source)
    if _COMPUTED_INCLUDE.search(source):
        # A macro names the file, so take every file that it could well be.
        names += map(os.fsdecode, _QUOTED_FILE.findall(source))
        names += [
            path.name for folder in folders for path in folder.glob("*") if path.suffix in HEADER_SUFFIXES
        ]
    for name in dict.fromkeys(names):
        for folder in [Path("/")] if name.startswith("/") else folders:
            if is_file(f"{folder}/{name}"):
                yield folder / name


def source_lines(path: Path) -> dict[int, str]:
    """By their numbers. A file that cannot be read has none."""
    try:
        return dict(enumerate(read_source(path).decode().removesuffix("\n").split("\n"), 1))
    except InputError:
        return {}


def source_line(path: Path, number: int, max_characters: int = 160) -> str:
    """As it can be shown; empty if there is no such line."""
    text = re.sub(r"[\x00-\x1f\x7f]", " ", source_lines(path).get(number, "")).strip()
    return text if len(text) <= max_characters else f"{text[:max_characters]}…"
