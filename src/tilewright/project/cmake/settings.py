"""From CMake's targets to the settings of our own build."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import shorten

from tilewright.chips import AscendChip
from tilewright.core.messages import Message
from tilewright.core.names import same_name
from tilewright.core.text import is_file
from tilewright.project.cmake.configuring import BUILD, LISTS, Unread, configure
from tilewright.project.cmake.file_api import Target
from tilewright.source.includes import plain_path, shown_path

_MAX_CAUSE_LENGTH = 200
_OPERATOR_OPTIONS = "ascendc_options_for_"  # With an operator's type or ALL, a target of operators.cmake.
_AUTO_SYNC = re.compile(r"--cce-auto-sync(?:=(\w+))?")
_DEFINITION = re.compile(r"-D([A-Za-z_]\w*)(?:=(.+))?")
# These configure the vendor's toolchain and would break ours.
_NOT_FOR_US = re.compile(r"_GLIBCXX_\w+|_FORTIFY_SOURCE|ASCENDC_CPU_DEBUG|__CCE_KT_TEST__|google|OP_\w+_LIB")


@dataclass
class CMakeSettings:
    """The settings of several targets together. `unread` says what CMake could not run, and why."""

    targets: dict[str, list[Path]] = field(default_factory=dict)
    programs: set[str] = field(default_factory=set)
    linked: set[str] = field(default_factory=set)
    include_dirs: list[Path] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    auto_sync: bool | None = None
    unread: list[Message] = field(default_factory=list)


def read_cmake(
    folders: Sequence[Path], chip: AscendChip, *, main: Path | None = None, op_type: str | None = None
) -> CMakeSettings:
    """Configure the folders that have a CMakeLists.txt, each as a part of the outermost that holds it.

    What is only for another program than that of `main`, or another operator than `op_type`, is left out.
    """
    settings = CMakeSettings()
    for top, inner in _source_trees(folders):
        answer = configure(top, inner, chip)
        settings.unread += map(_note, answer.unread)
        for target in _wanted(answer.targets, main, op_type):
            _add(target, settings, top, answer.generated)
    return settings


def _source_trees(folders: Sequence[Path]) -> Iterator[tuple[Path, list[Path]]]:
    ordered = sorted(dict.fromkeys(folders), key=lambda folder: len(folder.parts))
    for top in (each for each in ordered if not set(each.parents) & set(ordered)):
        if inner := [each for each in ordered if each.is_relative_to(top) and is_file(each / LISTS)]:
            # A project of its own is configured from its own folder, as in `cmake ../src`.
            is_whole = len(inner) == 1 and not inner[0].name.startswith("op_")
            yield inner[0] if is_whole else top, inner


def _wanted(targets: Sequence[Target], main: Path | None, op_type: str | None) -> Iterator[Target]:
    with_main = [each for each in targets if str(main) in map(os.path.normpath, each["sources"])]
    for target in targets:
        name = target["name"]
        if op_type and name.startswith(_OPERATOR_OPTIONS):
            operator = name.removeprefix(_OPERATOR_OPTIONS)
            if same_name(operator, "all") or same_name(operator, op_type):
                yield target
        elif target in with_main or not (with_main and target["is_program"]):
            yield target


def _add(target: Target, settings: CMakeSettings, top: Path, generated: Path) -> None:
    sources = [next(filter(is_file, _places(name, generated)), None) for name in target["sources"]]
    if any(sources):
        settings.targets[target["name"]] = [each for each in sources if each]
    if target["is_program"]:
        settings.programs.add(target["name"])
    settings.linked.update(target["linked"])
    for option in target["options"]:
        if macro := _DEFINITION.fullmatch(option):
            if not _NOT_FOR_US.fullmatch(macro[1]):
                settings.defines[macro[1]] = macro[2] or "1"
        elif mode := _AUTO_SYNC.fullmatch(option):
            settings.auto_sync = (mode[1] or "").lower() not in ("off", "false")
        elif option.startswith("-I") and _is_users(folder := plain_path(top / option[2:]), top):
            found = filter(os.path.isdir, _places(str(folder), generated))
            settings.include_dirs += [each for each in found if each not in settings.include_dirs]


def _places(name: str, generated: Path) -> tuple[Path, Path]:
    path = plain_path(Path(name))
    return path, generated / path.relative_to("/")


def _is_users(folder: Path, top: Path) -> bool:
    """Folders of the system or of an installed CANN would hide our own headers."""
    is_toolkit = "ascend-toolkit" in folder.parts or folder.is_relative_to("/usr/local/Ascend")
    return folder.is_relative_to(BUILD) or (folder.parts[:2] == top.parts[:2] and not is_toolkit)


def _note(unread: Unread) -> Message:
    file, cause = shown_path(Path(unread["file"])), shorten(unread["cause"], _MAX_CAUSE_LENGTH)
    if not unread["line"]:
        return Message("project.cmake_failed", folder=file, cause=cause)
    if not unread["command"]:
        return Message("project.cmake_file_unread", file=file, line=unread["line"], cause=cause)
    if unread["command"] == "tilewright_download":
        return Message("project.cmake_download", file=file, line=unread["line"])
    return Message(
        "project.cmake_command_unread", file=file, line=unread["line"], command=unread["command"], cause=cause
    )
