"""The scratch copy that CMake configures. It has no links, so nothing written in it reaches the user's files.

Each file lies at its own absolute path below one folder, so `..` means what it did. What a project reads
outside its own folder is copied when CMake is seen to look for it.
"""

import os
import re
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from tilewright.core.cache import key_of
from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.core.text import is_file, is_folder, read_text

MAX_FILE_BYTES = 2**20
MAX_TREE_FILES = 2000
# What CMake's answer may depend on: that a path exists, a file's bytes, or the names in a folder or below it.
Aspect = Literal["exists", "content", "folder", "tree"]
Input = tuple[str, Aspect]

_INSTALLED_TOOLKIT = re.compile(r"/usr/local/Ascend/(?:ascend-toolkit/latest|latest|cann)\b")
_DOWNLOAD = re.compile(
    r"^([ \t]*)(?:FetchContent_(?:MakeAvailable|Populate)|file(?=\s*\(\s*(?:DOWN|UP)LOAD\b))(?=\s*\()",
    re.IGNORECASE | re.MULTILINE,
)
# A new build folder has nothing to remove, and a variable that we lack could aim these at any folder.
_REMOVAL = re.compile(
    r"^([ \t]*)(?:file(?=\s*\(\s*REMOVE)|execute_process(?=\s*\([^()]*?[\s\"/](?:rm|remove\w*)\s))",
    re.IGNORECASE | re.MULTILINE,
)
# An operator project carries the vendor's definitions of these, which would start the vendor's tools.
_VENDOR_DEFINITION = re.compile(
    r"(\b(?:function|macro)\s*\(\s*)(?=(?:opbuild|add_ops_\w+|add_kernels?_compile|add_modules_sources\w*"
    r"|add_(?:npu_support|bin_compile|cross_compile)_target|add_static_library|add_vendor_cmake)[\s)])",
    re.IGNORECASE,
)
_NEVER_ENTERED = {"if": "if(0)", "elseif": "elseif(0)", "while": "while(0)", "foreach": "foreach(_ IN ITEMS)"}


class Mirror:
    def __init__(self, holder: Path, top: Path, toolkit: Path) -> None:
        self.holder = holder
        self.copied: set[Path] = set()
        self._toolkit = toolkit
        repository = next((each for each in (top, *top.parents[:-1]) if (each / ".git").exists()), top)
        self._own_path = re.compile(rf"""(?<=[\s("'=;>]){re.escape(str(repository))}(?=[/\s)"';])""")
        self._lines: dict[Path, list[str]] = {}

    def place_of(self, original: Path) -> Path:
        return self.holder / original.relative_to("/")

    def original_of(self, place: Path) -> Path | None:
        return "/" / place.relative_to(self.holder) if place.is_relative_to(self.holder) else None

    def fetch(self, name: str, aspect: Aspect) -> bool:
        """Copy what is needed to show this of a path. Says whether anything was missing."""
        return sum(map(self._copy, [Path(name), *_below(Path(name), aspect)])) > 0

    def move(self, place: Path, new_place: Path) -> None:
        place.rename(new_place)
        self._lines[new_place] = self._lines.pop(place)

    def append(self, place: Path, line: str) -> None:
        self._write(place, [*self._lines[place], line])

    def is_cmake_file(self, place: Path) -> bool:
        return place in self._lines

    def original_line(self, place: Path, line: int) -> int:
        """Leaving a command out may have made two lines of one."""
        lines = enumerate(self._lines[place], 1)
        numbers = [number for number, text in lines for _ in range(1 + text.count("\n"))]
        return numbers[min(max(line, 1), len(numbers)) - 1]

    def leave_out(self, place: Path, line: int, command: str) -> bool:
        """Make a command do nothing. If it is not on that line, the whole file goes, and this is false."""
        lines = self._lines[place]
        instead = "tilewright_leave_out"
        if block := _NEVER_ENTERED.get(command.lower()):
            instead = f"{block}\n{instead}"
        pattern = re.compile(rf"^(\s*){re.escape(command)}(?=\s*\()", re.IGNORECASE)
        lines[line - 1], found = pattern.subn(rf"\1{instead}", lines[line - 1])
        self._write(place, lines if found else [""])
        return bool(found)

    def _copy(self, original: Path) -> bool:
        place = self.place_of(original)
        if original in self.copied or os.path.lexists(place):
            return False
        with suppress(OSError, InputError):
            if original.is_dir():
                place.mkdir(parents=True)
                return True
            if original.is_file():
                place.parent.mkdir(parents=True, exist_ok=True)
                self._copy_file(original, place)
                self.copied.add(original)
                return True
        return False

    def _copy_file(self, original: Path, place: Path) -> None:
        if original.name == "CMakeLists.txt" or original.suffix == ".cmake":
            text = read_text(original, Message("project.cmake_file"), max_bytes=MAX_FILE_BYTES)
            text = _INSTALLED_TOOLKIT.sub(lambda _: str(self._toolkit), text)
            text = self._own_path.sub(lambda match: f"{self.holder}{match[0]}", text)
            text = _VENDOR_DEFINITION.sub(r"\1replaced_", _DOWNLOAD.sub(r"\1tilewright_download", text))
            text = _REMOVAL.sub(r"\1tilewright_skip", text)
            self._write(place, text.split("\n"))
        elif original.stat().st_size > MAX_FILE_BYTES:
            place.touch()
        else:
            shutil.copyfile(original, place)
            place.chmod(original.stat().st_mode | 0o600)

    def _write(self, place: Path, lines: list[str]) -> None:
        self._lines[place] = lines
        place.write_bytes(os.fsencode("\n".join(lines)))


def fingerprint(inputs: Iterable[Input]) -> str:
    """Changes when any of these does, among the user's own files."""
    return key_of(*(_state(Path(name), aspect) for name, aspect in inputs))


def _state(path: Path, aspect: Aspect) -> bytes:
    if not is_file(path):
        return repr([is_folder(path), *map(str, _below(path, aspect))]).encode()
    with suppress(OSError), path.open("rb") as file:
        return b"file " + file.read(MAX_FILE_BYTES if aspect == "content" else 0)
    return b"unreadable"


def _below(top: Path, aspect: Aspect) -> Iterator[Path]:
    """Nearest first, without hidden folders and CMake's own build folders."""

    def walk() -> Iterator[Path]:
        waiting = deque([top] if aspect in ("folder", "tree") else [])
        while waiting:
            with suppress(OSError, ValueError):
                paths = sorted(waiting.popleft().iterdir())
                yield from paths
                waiting.extend(filter(_is_source_folder, paths if aspect == "tree" else ()))

    return islice(walk(), MAX_TREE_FILES)


def _is_source_folder(path: Path) -> bool:
    if path.name.startswith(".") or path.name == "CMakeFiles" or not path.is_dir():
        return False
    return is_file(path / "CMakeLists.txt") or not is_file(path / "CMakeCache.txt")
