"""Compiling an extension's host code quickly: with no optimisation, and by clang if it is there."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tilewright.build.command_line import read_command_line, words_of
from tilewright.build.toolchain import Compiler
from tilewright.build.torch_headers import include_precompiled, torch_folders, torch_headers
from tilewright.core.errors import TilewrightError
from tilewright.core.jobs import run_tool
from tilewright.source.includes import read_with_includes

_KEPT = re.compile(
    r"-[IDUoc]|-i(?:system|quote|dirafter|nclude)|-M(?:M?D|[FTQP])|-f\w+-prefix-map|-fvisibility.*"
    r"|-[Llz].*|-Wl,.*|-shared|-rdynamic|-Xlinker|"
)
# These change how well the code is built, but not what it means. Any other is left to the compiler asked for.
_DROPPED = re.compile(
    r"-[OgWwh].*|-std|-pthread|-pie|-pipe|-pedantic.*|-m(?:arch|tune|cpu|64)"
    r"|-f(?:no-)?(?:PI[CE]|pi[ce]|wrapv|trapv|lto|fat-lto-objects|common|plt|omit-frame-pointer|tree-vectorize)"
    r"|-f(?:no-)?(?:stack-|strict-|diagnostics-|unroll-).*"
    r"|-f(?:exceptions|rtti|abi-version|permissive|openmp|(?:function|data)-sections)"
)
_OPENMP = re.compile(rb"\bomp\b|_OPENMP")
_FLAGS = (
    *("-std=gnu++20", "-O0", "-gline-tables-only", "-gdwarf-4", "-fPIC", "-pthread", "-fwrapv", "-w"),
    *("-fno-strict-return", "-Wno-c++11-narrowing"),  # As g++ lets them pass.
)
_WITH_ANY_COMPILER = ("-O0", "-g1", "-U_FORTIFY_SOURCE")
_PATH_OPTIONS = {"CPATH": "-I", "CPLUS_INCLUDE_PATH": "-isystem", "LIBRARY_PATH": "-L"}


def quickened(
    words: Sequence[str], folder: Path, environment: Mapping[str, str], search_path: str
) -> list[str] | None:
    """What to add to a command line for the compiler that was asked for. None if it has been carried out."""
    implied = (
        option + each
        for name, option in _PATH_OPTIONS.items()
        for each in environment.get(name, "").split(os.pathsep)
        if each
    )
    line = read_command_line([*words, *implied], folder)
    sources = [each for each in line.arguments if each.language]
    folders = [line.path(name) for name in (*line.values("-I"), *line.values("-isystem"))]
    holders = torch_folders(folders)
    if not (sources and holders[0]):
        return []
    with suppress(TilewrightError):
        own = [each for each in folders if each not in holders]
        texts = read_with_includes((line.path(each.value) for each in sources), own).values()
        if not (headers := torch_headers(texts, folders, line.defines())):
            return []
        is_understood = all(_KEPT.fullmatch(x.option) or _DROPPED.fullmatch(x.option) for x in line.arguments)
        is_understood &= not (line.has("-fopenmp") and any(map(_OPENMP.search, texts)))
        is_understood &= all(each.language == "c++" for each in sources)
        if is_understood and (clang := shutil.which("clang++", path=search_path)):
            first = include_precompiled(Compiler((clang,), is_clang=True), _FLAGS, headers)
            kept = words_of([each for each in line.arguments if _KEPT.fullmatch(each.option)])
            if run_tool([clang, *_FLAGS, *first, *kept], line.folder).succeeded:
                return None
    return [*_WITH_ANY_COMPILER]
