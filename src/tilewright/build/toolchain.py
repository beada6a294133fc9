"""Which compiler to use, and its flags. Nothing here starts it."""

import os
import shlex
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tilewright.core.errors import InputError
from tilewright.core.messages import Message

COMPILER_VARIABLE = "TILEWRIGHT_CXX"
STAND_INS_FOLDER = "tilewright-compilers"
HOW_TO_GET_A_COMPILER = Message("build.get_a_compiler")

# The chip rounds after every operation, so a multiply and an add must never fuse.
_COMMON_FLAGS = ("-std=c++20", "-fPIC", "-pthread", "-ffp-contract=off", "-fno-strict-aliasing", "-fwrapv")
# Real operators lean on undefined behaviour that happens to work, and their warnings are not our news.
_LENIENT_FLAGS = ("-w", "-fno-finite-loops", "-fno-delete-null-pointer-checks")
_LENIENT_GCC_FLAGS = (
    "-Wno-narrowing",
    "-fno-aggressive-loop-optimizations",
    "-fno-gnu-unique",
    "-fsanitize=unreachable",  # The one way to make g++ return from a function that lacks its `return`.
)
LENIENT_CLANG_FLAGS = (
    *("-Wno-c++11-narrowing", "-Wno-register", "-Wno-reserved-user-defined-literal", "-Wno-non-pod-varargs"),
    *("-Wno-missing-template-arg-list-after-template-kw", "-Wno-invalid-constexpr", "-fno-strict-return"),
)
# A call before each load and store, which native/src/dispatch/instrumentation.cpp answers.
_MEMORY_FUNCTIONS = ("memcpy", "memmove", "memset")
_INSTRUMENTING_FLAGS = ("-fno-plt", *(f"-fno-builtin-{name}" for name in _MEMORY_FUNCTIONS))
_INSTRUMENTING_GCC_FLAGS = (
    *("-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0"),
    "-fno-lifetime-dse",  # Or a load of a member that was never set may be optimised away.
    "-U__SANITIZE_THREAD__",  # Or libraries would call more of ThreadSanitizer.
)
_INSTRUMENTING_CLANG_FLAGS = (
    *("-Xclang", "-fsanitize=thread"),  # Past the driver, since Zig's would build ThreadSanitizer.
    "-fno-optimize-sibling-calls",  # Or a last call of memcpy would leave no trace of its line.
    *("-mllvm", "-tsan-instrument-func-entry-exit=0", "-mllvm", "-tsan-handle-cxx-exceptions=0"),
    *("-mllvm", "-tsan-instrument-atomics=0", "-mllvm", "-tsan-instrument-read-before-write"),
)
INSTRUMENTING_LINK_FLAGS = tuple(f"-Wl,--wrap={name}" for name in _MEMORY_FUNCTIONS)
_PATH_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH")
_CPU_FIELDS = (b"vendor_id", b"model\t", b"flags", b"Features", b"CPU implementer", b"CPU part")


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    is_clang: bool

    @property
    def identity(self) -> str:
        """Changes when the compiler is replaced, or is asked to build for another kind of processor."""
        program = Path(self.command[0]).resolve()
        status = program.stat()
        return f"{program} {self.command[1:]} {status.st_size} {status.st_mtime_ns} {_processor()}"

    def runtime_flags(self) -> list[str]:
        speed = ["-O3", "-fno-math-errno", "-fno-trapping-math", "-ftls-model=initial-exec"]
        # g++ rations inlining by the unit, and in one as large as a folder it runs out before the hot paths.
        inlining = [] if self.is_clang else ["--param=inline-unit-growth=150"]
        return [*self._base_flags(), *speed, *inlining]

    def user_flags(self, *, debug: bool, instrumented: bool) -> list[str]:
        # Not -ftrivial-auto-var-init: with it, g++ 12 zeroes members in arrays of padded structs.
        line_tables = "-gline-tables-only" if self.is_clang else "-g1"
        instrumenting = _INSTRUMENTING_CLANG_FLAGS if self.is_clang else _INSTRUMENTING_GCC_FLAGS
        return [
            *self._base_flags(),
            *(["-O0", "-g"] if debug else ["-O1", line_tables]),
            "-gdwarf-4",  # Older addr2line and gdb misread version 5.
            "-fno-omit-frame-pointer",
            "-fstack-clash-protection",
            "-fsanitize=integer-divide-by-zero",
            *((*_INSTRUMENTING_FLAGS, *instrumenting) if instrumented else ()),
            *_LENIENT_FLAGS,
            *(LENIENT_CLANG_FLAGS if self.is_clang else _LENIENT_GCC_FLAGS),
            "-ferror-limit=20" if self.is_clang else "-fmax-errors=20",
        ]

    def volatile_flags(self) -> list[str]:
        """SIMT threads signal through volatile accesses, so the runtime must tell those apart."""
        return (
            ["-mllvm", "-tsan-distinguish-volatile"]
            if self.is_clang
            else ["--param=tsan-distinguish-volatile=1"]
        )

    def unwatched_flags(self, symbols: Iterable[str]) -> list[str]:
        """These functions get no calls. With an attribute, std::vector's code would not be inlined."""
        if self.is_clang:
            forced = (f"-force-attribute={each}:disable_sanitizer_instrumentation" for each in symbols)
            return [word for each in forced for word in ("-mllvm", each)]
        return [f"-fdisable-tree-tsan1={','.join(symbols)}"]

    def _base_flags(self) -> list[str]:
        this_processor = "-mcpu=native" if os.uname().machine == "aarch64" else "-march=native"
        # Zig turns on every check of undefined behaviour unless it is told not to.
        return [*_COMMON_FLAGS, this_processor, "-fno-semantic-interposition", "-fno-sanitize=undefined"]


def find_compiler() -> Compiler:
    """The one named by TILEWRIGHT_CXX, else the first that is installed."""
    if chosen := os.environ.get(COMPILER_VARIABLE, "").strip():
        words = [chosen] if shutil.which(chosen) else shlex.split(chosen)
        if compiler := _on_path(*words):
            return compiler
        raise InputError("build.not_a_program", variable=COMPILER_VARIABLE, value=chosen)
    if compiler := _on_path("g++") or _on_path("clang++") or _zig():
        return compiler
    raise InputError("build.no_compiler", remedy=HOW_TO_GET_A_COMPILER)


def implicit_include_dirs() -> list[Path]:
    """Where the compiler looks for users' headers without being told to."""
    named = (name for variable in _PATH_VARIABLES for name in os.environ.get(variable, "").split(os.pathsep))
    return [Path(name) for name in (*named, "/usr/local/include") if name.startswith("/")]


def second_opinion(compiler: Compiler) -> Compiler | None:
    """What to try where g++ refuses. The vendor's compiler is a clang, and accepts a little more."""
    if compiler.is_clang:
        return None
    clang = None if os.environ.get(COMPILER_VARIABLE) else _on_path("clang++")
    return clang or Compiler(
        (*compiler.command, "-fpermissive", "-DTILEWRIGHT_SECOND_ATTEMPT"), is_clang=False
    )


def without_stand_ins(path: str) -> str:
    """A value of PATH on which the host's compilers are the real ones, under `exec` too."""
    return os.pathsep.join(each for each in path.split(os.pathsep) if Path(each).name != STAND_INS_FOLDER)


def _on_path(name: str, *arguments: str) -> Compiler | None:
    found = shutil.which(name, path=without_stand_ins(os.environ.get("PATH", os.defpath)))
    if not found:
        return None
    names = " ".join([Path(found).name, Path(found).resolve().name, *arguments[:1]])
    return Compiler((str(Path(found).absolute()), *arguments), is_clang="clang" in names or "zig" in names)


def _zig() -> Compiler | None:
    package = find_spec("ziglang")
    return _on_path(str(Path(package.origin).with_name("zig")), "c++") if package and package.origin else None


@cache
def _processor() -> str:
    try:
        with Path("/proc/cpuinfo").open("rb") as file:
            first_core = file.read(8192).partition(b"\n\n")[0]
    except OSError:
        return os.uname().nodename
    return repr([line for line in first_core.splitlines() if line.startswith(_CPU_FIELDS)])
