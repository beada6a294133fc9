"""What this computer has of the tools that Tilewright uses."""

import shutil
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from tilewright.build.runtime import LINK_FLAGS
from tilewright.build.toolchain import HOW_TO_GET_A_COMPILER, Compiler, find_compiler
from tilewright.core.cache import cache_directory, cached, key_of
from tilewright.core.errors import InputError
from tilewright.core.jobs import run_tool
from tilewright.core.messages import Message

_TRIAL = """\
#include <span>
template <typename T> requires(sizeof(T) == 4) T same(T value) { return __builtin_bit_cast(T, value); }
int main() { return same(0); }
"""
# Each with the package, or the extra of ours, that brings it.
_TOOLS = {"addr2line": "binutils", "gdb": "gdb", "clang++": "clang"}
_EXTRAS = {"onnx": "onnx", "distributed": "cluster", "torch": "torch"}


@dataclass(frozen=True)
class Need:
    """`detail` says what was found, or how to get it."""

    name: str
    needed_for: str
    required: bool
    found: bool
    detail: str


def _need(name: str, detail: object, *, found: bool, required: bool = False) -> Need:
    return Need(name, str(Message("build.needed_for", name=name)), required, found, str(detail))


def examine_needs() -> list[Need]:
    needs = [_compiler_need(), _cache_need()]
    for name, package in _TOOLS.items():
        path = shutil.which(name)
        needs.append(_need(name, path or Message("build.install", package=package), found=bool(path)))
    for name, extra in _EXTRAS.items():
        found = bool(find_spec(name))
        detail = Message("build.installed") if found else Message("build.install_extra", extra=extra)
        needs.append(_need(name, detail, found=found))
    return needs


def _compiler_need() -> Need:
    try:
        found, detail = True, _try_out(find_compiler())
    except (InputError, OSError) as error:
        found, detail = False, str(error)
    return _need("compiler", detail, found=found, required=True)


def _try_out(compiler: Compiler) -> str:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "trial.cpp").write_text(_TRIAL)
        version = run_tool([*compiler.command, "--version"], scratch).printed.partition("\n")[0]
        trial = run_tool(
            [*compiler.command, *compiler.runtime_flags(), "trial.cpp", *LINK_FLAGS, "-o", "trial"], scratch
        )
    described = f"{' '.join(compiler.command)}: {version}"
    if not trial.succeeded:
        cause = next((line for line in trial.printed.splitlines() if "error" in line), "")
        raise InputError("build.no_cpp20", compiler=described, cause=cause, remedy=HOW_TO_GET_A_COMPILER)
    return described


def _cache_need() -> Need:
    try:
        cached(key_of("trial"), "trial", lambda scratch: (scratch / "trial").touch())
        found, detail = True, str(cache_directory())
    except InputError as error:
        found, detail = False, str(error)
    return _need("cache", detail, found=found, required=True)
