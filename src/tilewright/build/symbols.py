"""From the return addresses of a crash or a raw pointer's access to the user's line."""

import mmap
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from tilewright.build.runtime import NATIVE_ALIAS, RUNTIME_NAME
from tilewright.build.user import LIBRARY_NAME, PROGRAM_NAME
from tilewright.core.faults import CallSite, call_site_of
from tilewright.core.path_text import printed_path, printed_text

_NOT_THE_USERS = re.compile(
    rf"{NATIVE_ALIAS}/(?:include|src|generated)/|/usr/|.*/(?:c\+\+|libcxx|torch/include)/"
)
_PLACE = re.compile(r"(/.*):([1-9]\d*)(?: \(discriminator \d+\))?")
_MAX_SECONDS = 20


def site_of_frames(frames: Sequence[Mapping[str, Any]]) -> CallSite | None:
    """The innermost frame that is in the user's source; None if there is none, or no tool to tell."""
    place = _users_place(frames)
    return call_site_of(place and place | {"call": ""})


def _users_place(frames: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    tool = shutil.which("addr2line") or shutil.which("llvm-addr2line")
    for module, group in groupby(frames, lambda frame: printed_path(frame["module"])):
        if tool and _is_users(module):
            lines = _addr2line(tool, module, tuple(frame["offset"] for frame in group))
            for function, place in zip(lines[::2], lines[1::2], strict=False):
                if (match := _PLACE.fullmatch(place)) and not _NOT_THE_USERS.match(place):
                    return {"file": match[1], "line": int(match[2]), "function": _bare_name(function)}
    return {}


def with_line(record: dict[str, Any]) -> dict[str, Any]:
    """A hook for reading the runtime's JSON, in which the site of a raw pointer's access is only frames."""
    if "call" not in record or "frames" not in record:
        return record
    place = _users_place(record.pop("frames"))
    return record | place


@lru_cache(maxsize=1024)
def _is_users(module: str) -> bool:
    """We built it, or the user's own build linked it to the runtime. Others may be huge."""
    if Path(module).name in (LIBRARY_NAME, PROGRAM_NAME):
        return True
    with suppress(OSError, ValueError), Path(module).open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ).find(RUNTIME_NAME.encode()) >= 0
    return False


@lru_cache(maxsize=1024)
def _addr2line(tool: str, module: str, offsets: tuple[int, ...]) -> list[str]:
    argv = [tool, "--inlines", "--functions", "--demangle", "-e", module, *map(hex, offsets)]
    try:
        ended = subprocess.run(argv, capture_output=True, timeout=_MAX_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return []
    return printed_text(ended.stdout).splitlines()


def _bare_name(function: str) -> str:
    """`Process` for `void Kernel<half>::Process(int)`, as in the sites of API calls."""
    # The compiler's own copies of a C function end in such as `.localalias` and `.part.0`.
    name = function.replace("(anonymous namespace)", "").partition(".")[0]
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    words = re.findall(r"\w+", name.partition("(")[0])
    return words[-1] if words else ""
