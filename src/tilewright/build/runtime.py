"""Building the native runtime, and the programs that ship with it."""

import os
import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from io import FileIO
from pathlib import Path
from typing import Literal

from tilewright.build.c_names import c_functions
from tilewright.build.compiling import compile_our_code
from tilewright.build.precompiled import Precompiled, include_in, precompile
from tilewright.build.toolchain import Compiler, find_compiler
from tilewright.core.cache import cached, key_of, lookup
from tilewright.core.errors import TilewrightError
from tilewright.core.jobs import in_parallel
from tilewright.source.includes import included_names

NATIVE = Path(__file__).parent.parent / "native"
# What the compiler calls NATIVE in its output, which is then the same wherever the package lies.
NATIVE_ALIAS = "/tilewright"
RUNTIME_NAME = "libtilewright.so"
# Without the first three, Zig strips the line tables or links a sanitiser that takes over our handlers.
LINK_FLAGS = ("-O3", "-g", "-fno-sanitize=undefined", "-pthread", "-ldl", "-lm")
_STANDARD_INCLUDE = re.compile(rb"^#include <([^>]+)>", re.MULTILINE)
_STANDARD_HEADERS = (
    *("algorithm", "array", "atomic", "bit", "cmath", "cstring", "deque", "functional", "map", "memory"),
    *("mutex", "optional", "span", "string", "string_view", "vector"),
)
# These do little but call the others, so a first run need not wait for them to be fully optimised.
_LIGHT_FOLDERS = ("src/acl", "src/host", "src/library", "src/library/matmul")
_LIGHT_FLAG = "-Og"


@dataclass(frozen=True)
class _Object:
    sources: tuple[str, ...]
    key: str

    @property
    def is_light(self) -> bool:
        return posixpath.dirname(self.sources[0]) in _LIGHT_FOLDERS


@cache
def native_files(folder: str) -> dict[str, bytes]:
    """The content of everything under a folder such as `include` or `src`, by its path from NATIVE."""
    files = {}
    for directory, _, names in os.walk(NATIVE / folder):
        prefix = directory[len(str(NATIVE)) + 1 :]
        for name in names:
            if name.endswith((".h", ".hpp", ".cpp", ".inc", ".def")):
                with FileIO(f"{directory}/{name}") as file:  # Twice as fast as Path, for hundreds of files.
                    files[f"{prefix}/{name}"] = file.readall()
    return dict(sorted(files.items()))


@cache
def native_key(folder: str) -> str:
    return key_of(*(part for item in native_files(folder).items() for part in item))


def native_folders(kind: Literal["include", "src"], extension: str = "") -> list[str]:
    """An architecture's extension comes first, so its headers can add to ours with #include_next."""
    return [f"extensions/{extension}/{kind}", kind] if extension else [kind]


def native_headers(extension: str = "") -> list[str]:
    """By the names that #include gives them."""
    folders = native_folders("include", extension)
    return [name.removeprefix(f"{folder}/") for folder in folders for name in native_files(folder)]


def headers_key(extension: str = "") -> str:
    return " ".join(map(native_key, native_folders("include", extension)))


def include_flags(extension: str = "") -> list[str]:
    return [f"-I{NATIVE / folder}" for folder in native_folders("include", extension)]


def native_flags(extension: str = "") -> list[str]:
    return [*include_flags(extension), f"-ffile-prefix-map={NATIVE}={NATIVE_ALIAS}"]


def build_runtime(extension: str = "") -> Path:
    """The shared library that all users' code links against. With an extension it has more objects."""
    compiler = find_compiler()
    c_source = c_functions(native_files("include"))
    folders = native_folders("src", extension)
    key = key_of(RUNTIME_NAME, _recipe(compiler), headers_key(extension), *map(native_key, folders), c_source)
    if found := lookup(key, RUNTIME_NAME):
        return found
    # Finding it in the cache reads all of it, so that is done once, and only if something must be compiled.
    standard = cache(partial(_standard_library, compiler))
    wanted = [_object_of(compiler, each) for each in _sources_by_folder(folders)]
    wanted.sort(key=lambda each: each.is_light)  # The linker keeps the first copy of an inline function.
    objects = in_parallel(partial(_compile, compiler, standard), wanted)
    flags = ["-shared", f"-Wl,-soname,{RUNTIME_NAME}", "-Wl,-Bsymbolic"]

    def make(scratch: Path) -> None:
        (scratch / "c_names.cpp").write_text(c_source)
        compile_our_code(compiler, [*compiler.runtime_flags(), *native_flags(), "-c", "c_names.cpp"], scratch)
        _link(compiler, [*objects, scratch / "c_names.o"], flags, RUNTIME_NAME, scratch)

    return cached(key, RUNTIME_NAME, make)


def build_runtime_program(name: str, extension: str = "") -> Path:
    """The executable made from native/src/programs/<name>.cpp."""
    compiler, runtime = find_compiler(), build_runtime(extension)

    def make(scratch: Path) -> None:
        standard = partial(_standard_library, compiler)
        main = _compile(compiler, standard, _object_of(compiler, [f"src/programs/{name}.cpp"]))
        _link(compiler, [main], runtime_link_flags(runtime), name, scratch)

    return cached(key_of("program", name, runtime.parent.name), name, make)


def build_event_loop() -> Path:
    """The shared library of native/timing, which timing/ loads into this process."""
    compiler, name = find_compiler(), "libevent_loop.so"
    source = str(NATIVE / "timing" / "event_loop.cpp")
    arguments = [*compiler.runtime_flags(), "-shared", source, "-o", name]
    return cached(
        key_of(name, _recipe(compiler), native_key("timing")),
        name,
        partial(compile_our_code, compiler, arguments),
    )


def runtime_link_flags(runtime: Path) -> list[str]:
    """For an executable that will lie in the cache too."""
    return ["-Wl,--no-as-needed", str(runtime), f"-Wl,-rpath,$ORIGIN/../{runtime.parent.name}"]


def standard_headers_behind(headers: Sequence[str]) -> list[str]:
    """What those of `headers` that are ours bring in from the standard library."""
    files = native_files("include")
    reached = _reached_from([path for name in headers if (path := f"include/{name}") in files])
    return sorted({name.decode() for path in reached for name in _STANDARD_INCLUDE.findall(files[path])})


def _recipe(compiler: Compiler) -> str:
    return f"{compiler.identity} {compiler.runtime_flags()} {_LIGHT_FOLDERS} {_LIGHT_FLAG}"


def _sources_by_folder(tops: Sequence[str]) -> list[list[str]]:
    """A folder is compiled as one unit, since a file alone spends half its time on the headers' templates."""
    files = {name: text for top in tops for name, text in native_files(top).items()}
    folders: dict[str, list[str]] = {}
    for name in files:
        if name.endswith(".cpp") and "/programs/" not in name:
            folders.setdefault(posixpath.dirname(name), []).append(name)
    # The longest compiles start first.
    return sorted(folders.values(), key=lambda names: -sum(len(files[name]) for name in names))


def _object_of(compiler: Compiler, sources: Sequence[str]) -> _Object:
    files = _files_seen_from(_extension_of(sources[0]))
    parts = (part for name in _reached_from(sources) for part in (name, files[name]))
    return _Object(tuple(sources), key_of(_recipe(compiler), *parts))


def _extension_of(name: str) -> str:
    return name.split("/")[1] if name.startswith("extensions/") else ""


def _searched_folders(extension: str) -> list[str]:
    return [*native_folders("include", extension), *native_folders("src", extension)]


@cache
def _files_seen_from(extension: str) -> dict[str, bytes]:
    return {name: text for each in _searched_folders(extension) for name, text in native_files(each).items()}


def _reached_from(names: Sequence[str]) -> list[str]:
    reached = list(names)
    for name in reached:
        reached += [header for header in _headers_of(name) if header not in reached]
    return reached


@cache
def _headers_of(name: str) -> list[str]:
    extension = _extension_of(name)
    files = _files_seen_from(extension)
    candidates = (
        posixpath.normpath(f"{folder}/{included}")
        for included in included_names(files[name])
        for folder in (posixpath.dirname(name), *_searched_folders(extension))
    )
    return [candidate for candidate in dict.fromkeys(candidates) if candidate in files]


def _compile(compiler: Compiler, standard: Callable[[], Precompiled | None], wanted: _Object) -> Path:
    extension = _extension_of(wanted.sources[0])
    flags = [*compiler.runtime_flags(), *[_LIGHT_FLAG] * wanted.is_light, *native_flags(extension)]
    flags += [f"-I{NATIVE / folder}" for folder in native_folders("src", extension)]

    def make(scratch: Path) -> None:
        includes = (f'#include "{name.partition("src/")[2]}"\n' for name in wanted.sources)
        (scratch / "unit.cpp").write_text("".join(includes))
        arguments = [*flags, *include_in(scratch, standard()), "-c", "unit.cpp", "-o", "unit.o"]
        compile_our_code(compiler, arguments, scratch)
        # An edit during the build would otherwise be cached for good under the old content's key.
        if changed := next(filter(_has_changed, _reached_from(wanted.sources)), None):
            raise TilewrightError("build.changed_while_compiled", file=changed)

    return cached(wanted.key, "unit.o", make)


def _standard_library(compiler: Compiler) -> Precompiled | None:
    return precompile(compiler, compiler.runtime_flags(), _STANDARD_HEADERS)


def _has_changed(name: str) -> bool:
    return (NATIVE / name).read_bytes() != _files_seen_from(_extension_of(name))[name]


def _link(
    compiler: Compiler, objects: Sequence[Path], flags: Sequence[str], name: str, scratch: Path
) -> None:
    compile_our_code(compiler, [*map(str, objects), *flags, *LINK_FLAGS, "-o", name], scratch)
