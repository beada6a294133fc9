"""The flags with which clangd, or plain clang++, reads a project's sources as they are."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tilewright.build.forwarding import forwarding_folder
from tilewright.build.options import BuildOptions, Generated
from tilewright.build.rewriter import LAUNCH_OPENING
from tilewright.build.runtime import include_flags
from tilewright.build.toolchain import LENIENT_CLANG_FLAGS
from tilewright.build.units import chip_macros, read_unit
from tilewright.chips import AscendChip
from tilewright.core.cache import cache_directory, key_of
from tilewright.source.lexing import code_of

FOLDER_NAME = "tilewright-editor"
# A build rewrites `<<<>>>`, and an editor cannot. But clang knows that syntax from CUDA.
_LAUNCH_FLAGS = (
    *("-xcuda", "--cuda-host-only", "-nocudainc", "-nocudalib", "-Wno-unknown-cuda-version"),
    *("-Xclang", "-fcuda-allow-variadic-functions"),
)


@dataclass(frozen=True)
class EditorView:
    """`headers` come before ours, so they can add to one with #include_next."""

    sources: tuple[Path, ...]
    options: BuildOptions
    headers: Sequence[Generated] = ()


def extending(header: str, before: str = "", after: str = "") -> Generated:
    return Generated(header, f"#pragma once\n{before}#include_next <{header}>\n{after}")


def common_flags(chip: AscendChip, include_dirs: Sequence[Path], defines: Mapping[str, str]) -> list[str]:
    """The user's folders and macros win over ours."""
    return [
        *("-xc++", "-std=c++20", "-Wno-unknown-warning-option", *LENIENT_CLANG_FLAGS),
        *(f"-I{each.absolute()}" for each in include_dirs),
        *include_flags(chip.architecture.extension),
        f"-I{forwarding_folder()}",
        *(f"-D{name}={text}" for name, text in {**chip_macros(chip), **defines}.items()),
    ]


def view_flags(view: EditorView) -> list[str]:
    """One list serves all the sources, and each flag is one word, as compile_flags.txt needs."""
    options = view.options
    units = [read_unit(source, options, view.headers, forced=()) for source in view.sources]
    # By the sources' paths, so that asking again renews the headers and leaves the flags as they were.
    folder = cache_directory() / FOLDER_NAME / key_of(*map(str, view.sources))
    for header in (each for unit in units for each in unit.headers):
        (folder / header.name).parent.mkdir(parents=True, exist_ok=True)
        (folder / header.name).write_bytes(os.fsencode(header.text))
    launches = any(LAUNCH_OPENING.search(code_of(text)) for unit in units for text in unit.files.values())
    forced = ["tilewright/editor_launches.h"] * launches + [name for unit in units for name in unit.forced]
    flags = [
        *common_flags(options.chip, (*options.include_dirs, folder), options.defines),
        *(_LAUNCH_FLAGS if launches else ()),
        *(f"-isystem{each}" for each in options.system_dirs),
        *(f"--include={name}" for name in forced),
    ]
    return list(dict.fromkeys(flags))
