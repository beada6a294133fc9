"""Building the native runtime, and the programs that ship with it."""

import os
import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from tilewright.build.cache import cache_error, cached, key_of, lookup
from tilewright.build.jobs import ToolResult, in_parallel, run_tool
from tilewright.build.toolchain import HOW_TO_GET_A_COMPILER, Compiler, find_compiler
from tilewright.core.errors import TilewrightError
from tilewright.project.includes import included_names

NATIVE = Path(__file__).parent.parent / "native"
# What the compiler calls NATIVE in its output, which is then the same wherever the package lies.
NATIVE_ALIAS = "/tilewright"
RUNTIME_NAME = "libtilewright.so"
# Without the first three, Zig strips the line tables or links a sanitiser that takes over our handlers.
LINK_FLAGS = ("-O3", "-g", "-fno-sanitize=undefined", "-pthread", "-ldl", "-lm")
_STANDARD_HEADERS = (
    *("algorithm", "array", "atomic", "bit", "cmath", "cstring", "deque", "functional", "map", "memory"),
    *("mutex", "optional", "span", "string", "string_view", "vector"),
)
_DISK_FAULTS = (
    "No space left on device",
    "Disk quota exceeded",
    "File size limit exceeded",
    "File too large",
)


@dataclass(frozen=True)
class _Object:
    source: str
    key: str


@cache
def native_files(folder: str) -> dict[str, bytes]:
    """The content of everything under `include`, `src` or `timing`, by its path from NATIVE."""
    files = {}
    for directory, _, names in os.walk(NATIVE / folder):
        prefix = directory[len(str(NATIVE)) + 1 :]
        for name in names:
            if name.endswith((".h", ".hpp", ".cpp", ".inc", ".def")):
                files[f"{prefix}/{name}"] = Path(directory, name).read_bytes()
    return dict(sorted(files.items()))


@cache
def native_key(folder: str) -> str:
    return key_of(*(part for item in native_files(folder).items() for part in item))


def native_flags() -> list[str]:
    return [f"-I{NATIVE / 'include'}", f"-ffile-prefix-map={NATIVE}={NATIVE_ALIAS}"]


def build_runtime() -> Path:
    """The shared library that all users' code links against."""
    compiler = find_compiler()
    key = key_of(RUNTIME_NAME, _recipe(compiler), native_key("include"), native_key("src"))
    if found := lookup(key, RUNTIME_NAME):
        return found
    sources = [name for name in native_files("src") if name.endswith(".cpp") and "/programs/" not in name]
    # The longest compiles start first.
    sources.sort(key=lambda name: -len(native_files("src")[name]))
    # Finding it in the cache reads all of it, so that is done once, and only if something must be compiled.
    library_flags = cache(partial(_precompiled_library, compiler))
    objects = in_parallel(
        partial(_compile, compiler, library_flags), [_object_of(compiler, name) for name in sources]
    )
    flags = ["-shared", f"-Wl,-soname,{RUNTIME_NAME}", "-Wl,-Bsymbolic"]
    return cached(key, RUNTIME_NAME, partial(_link, compiler, objects, flags, RUNTIME_NAME))


def build_runtime_program(name: str) -> Path:
    """The executable made from native/src/programs/<name>.cpp."""
    compiler, runtime = find_compiler(), build_runtime()

    def make(scratch: Path) -> None:
        library_flags = partial(_precompiled_library, compiler)
        main = _compile(compiler, library_flags, _object_of(compiler, f"src/programs/{name}.cpp"))
        _link(compiler, [main], runtime_link_flags(runtime), name, scratch)

    return cached(key_of("program", name, runtime.parent.name), name, make)


def build_event_loop() -> Path:
    """The shared library of native/timing, which timing/ loads into this process."""
    compiler, name = find_compiler(), "libevent_loop.so"
    source = str(NATIVE / "timing" / "event_loop.cpp")
    arguments = [*compiler.runtime_flags(), "-shared", source, "-o", name]
    return cached(
        key_of(name, _recipe(compiler), native_key("timing")), name, partial(_run, compiler, arguments)
    )


def runtime_link_flags(runtime: Path) -> list[str]:
    """For an executable that will lie in the cache too."""
    return ["-Wl,--no-as-needed", str(runtime), f"-Wl,-rpath,$ORIGIN/../{runtime.parent.name}"]


def raise_if_disk_failed(result: ToolResult) -> None:
    for fault in _DISK_FAULTS:
        if not result.succeeded and fault in result.printed:
            raise cache_error(fault)


def _recipe(compiler: Compiler) -> str:
    return f"{compiler.identity} {compiler.runtime_flags()}"


def _object_of(compiler: Compiler, source: str) -> _Object:
    files = native_files("include") | native_files("src")
    reached = [source]
    for name in reached:
        reached += [header for header in _headers_of(name) if header not in reached]
    return _Object(
        source, key_of(_recipe(compiler), *(part for name in reached for part in (name, files[name])))
    )


@cache
def _headers_of(name: str) -> list[str]:
    files = native_files("include") | native_files("src")
    candidates = (
        posixpath.normpath(f"{folder}/{included}")
        for included in included_names(files[name])
        for folder in (posixpath.dirname(name), "include", "src")
    )
    return [candidate for candidate in dict.fromkeys(candidates) if candidate in files]


def _compile(compiler: Compiler, library_flags: Callable[[], list[str]], wanted: _Object) -> Path:
    flags = [*compiler.runtime_flags(), *native_flags(), f"-I{NATIVE / 'src'}"]

    def make(scratch: Path) -> None:
        _run(
            compiler,
            [*flags, *library_flags(), "-c", str(NATIVE / wanted.source), "-o", "unit.o"],
            scratch,
        )
        # An edit during the build would otherwise be cached for good under the old content's key.
        if any(_has_changed(name) for name in (wanted.source, *_headers_of(wanted.source))):
            raise TilewrightError(
                f"{wanted.source} or a header of it changed while it was compiled; try again"
            )

    return cached(wanted.key, "unit.o", make)


def _precompiled_library(compiler: Compiler) -> list[str]:
    """Flags that spare g++ reading the standard library for every file, which is half of its work."""
    if compiler.is_clang:
        return []
    text = "".join(f"#include <{name}>\n" for name in _STANDARD_HEADERS)

    def make(scratch: Path) -> None:
        (scratch / "standard.h").write_text(text)
        _run(compiler, [*compiler.runtime_flags(), "-xc++-header", "standard.h"], scratch)

    return ["-include", str(cached(key_of(_recipe(compiler), text), "standard.h.gch", make).with_suffix(""))]


def _has_changed(name: str) -> bool:
    return (NATIVE / name).read_bytes() != native_files(name.partition("/")[0])[name]


def _link(
    compiler: Compiler, objects: Sequence[Path], flags: Sequence[str], name: str, scratch: Path
) -> None:
    _run(compiler, [*map(str, objects), *flags, *LINK_FLAGS, "-o", name], scratch)


def _run(compiler: Compiler, arguments: Sequence[str], scratch: Path) -> None:
    result = run_tool([*compiler.command, *arguments], scratch)
    raise_if_disk_failed(result)
    if not result.succeeded:
        excerpt = "\n".join(result.printed.splitlines()[:40])
        raise TilewrightError(
            f"{compiler.command[0]} cannot build Tilewright's runtime; {HOW_TO_GET_A_COMPILER}\n{excerpt}"
        )
