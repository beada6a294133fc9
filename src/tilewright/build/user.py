"""Building users' sources into a shared library or a program."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypedDict

from tilewright.build.compiling import run_compiler
from tilewright.build.diagnostics import CompileError, compile_error, link_error
from tilewright.build.options import BuildOptions, Generated
from tilewright.build.precompiled import include_in, precompile
from tilewright.build.runtime import (
    LINK_FLAGS,
    build_runtime,
    native_flags,
    runtime_link_flags,
    standard_headers_behind,
)
from tilewright.build.toolchain import INSTRUMENTING_LINK_FLAGS, Compiler, find_compiler, second_opinion
from tilewright.build.torch_headers import TorchHeaders, include_precompiled, torch_headers
from tilewright.build.units import Unit, read_unit, rewriting_key, write_unit
from tilewright.core.cache import cached, key_of, lookup
from tilewright.core.errors import TilewrightError, UnsupportedError
from tilewright.core.jobs import in_parallel
from tilewright.core.messages import say

LIBRARY_NAME = "library.so"
PROGRAM_NAME = "program"
_REFUSAL = "refusal.json"
_PARTIAL_LINK = ("-r", "-nostdlib")
# Compilers differ in how they pass a `half`, and this kernel's own source may be built by another.
_DECLARED_WITH_HALF = re.compile(rb"__global__[^;{}]*\bhalf\b[^;{}]*;")


class _Refusal(TypedDict):
    """Why a first attempt failed."""

    in_assertion: bool
    cause: str


def build_library(
    sources: Sequence[Path | Generated],
    options: BuildOptions,
    *,
    headers: Sequence[Generated] = (),
    forced: Sequence[str] = (),
    runtime: Path | None = None,
) -> Path:
    """A shared library for a process that has loaded the runtime: globally, unless it is linked to `runtime`.

    `headers` can be included by name, unless the user has a header of that name. `forced` are included
    ahead of each source, by name as for #include.
    """
    units = [read_unit(source, options, headers, forced) for source in sources]
    linked = [str(runtime)] if runtime else []
    return _build(units, LIBRARY_NAME, ["-shared", "-Wl,-Bsymbolic", *linked], options.notes)


def build_program(
    sources: Sequence[Path | Generated],
    options: BuildOptions,
    *,
    headers: Sequence[Generated] = (),
) -> Path:
    """An executable; the arguments are those of `build_library`."""
    units = [read_unit(source, options, headers, forced=()) for source in sources]
    runtime = build_runtime(options.chip.architecture.extension)
    # Its symbols are exported so that a kernel can be found again, by name, in the build for cube cores.
    return _build(units, PROGRAM_NAME, ["-rdynamic", *runtime_link_flags(runtime)], options.notes)


def build_object(source: Path | Generated, options: BuildOptions) -> Path:
    """For the user's own build to link, with the runtime."""
    unit = read_unit(source, options, headers=(), forced=())
    return _build([unit], "object.o", _PARTIAL_LINK, options.notes)


def _build(units: Sequence[Unit], name: str, flags: Sequence[str], notes: list[str]) -> Path:
    """A second attempt that succeeds adds to `notes`, also when it is found in the cache."""
    compiler = find_compiler()
    key = _linked_key(compiler, units, name, flags)
    if found := lookup(key, name):
        return found
    other = second_opinion(compiler)
    if quick := _built_with_torch(other or compiler, units, name, flags):
        return quick
    refusal_key = key_of(key, other.identity if other else "")

    def second_attempt(refusal: _Refusal) -> Path:
        cause = refusal["cause"]
        if refusal["in_assertion"] or not other:
            built = _build([_without_assertions(unit) for unit in units], name, flags, notes)
            note = say("build.without_assertions", cause=cause)
        else:
            # All units, because compilers differ in how they represent `half`.
            built = _build_with(other, units, name, flags)
            note = say("build.other_compiler", other=_shown(other), compiler=_shown(compiler), cause=cause)
        notes.extend({note} - set(notes))
        cached(refusal_key, _REFUSAL, lambda scratch: _save(refusal, scratch / _REFUSAL))
        return built

    if earlier := lookup(refusal_key, _REFUSAL):
        return second_attempt(json.loads(earlier.read_bytes()))
    try:
        return _build_with(compiler, units, name, flags)
    except CompileError as error:
        first = error.findings[0]
        cause = f"{Path(first.file).name}:{first.line}: {first.message}" if first.file else first.message
        if "ASSERT" in str(error) and any(_without_assertions(unit) != unit for unit in units):
            return second_attempt(_Refusal(in_assertion=True, cause=cause))
        with suppress(CompileError, UnsupportedError):
            if other:
                return second_attempt(_Refusal(in_assertion=False, cause=cause))
        raise


def _built_with_torch(clang: Compiler, units: Sequence[Unit], name: str, flags: Sequence[str]) -> Path | None:
    """A source that includes torch, with those headers precompiled. Errors are left to the usual build."""
    if len(units) != 1 or not clang.is_clang:
        return None
    texts = units[0].files.values()
    torch = torch_headers(texts, units[0].system_dirs, units[0].defines)
    with suppress(TilewrightError):
        if torch and not any(map(_DECLARED_WITH_HALF.search, texts)):
            return _build_with(clang, units, name, flags, torch)
    return None


def _save(refusal: _Refusal, file: Path) -> None:
    file.write_text(json.dumps(refusal))


def _shown(compiler: Compiler) -> str:
    return " ".join(
        [Path(compiler.command[0]).name, *(word for word in compiler.command[1:] if word[:2] != "-D")]
    )


def _without_assertions(unit: Unit) -> Unit:
    """For the chip, ASSERT expands to nothing, so real kernels have some that no compiler ever read."""
    has_any = any(b"ASSERT" in text for text in unit.files.values())
    return replace(unit, defines={**unit.defines, "ASSERT(...)": ""}) if has_any else unit


def _build_with(
    compiler: Compiler,
    units: Sequence[Unit],
    name: str,
    flags: Sequence[str],
    torch: TorchHeaders | None = None,
) -> Path:
    objects = in_parallel(partial(_compile, compiler, torch), units)

    def link(scratch: Path) -> None:
        wrapping = INSTRUMENTING_LINK_FLAGS if any(unit.has_device_code for unit in units) else ()
        libraries = () if flags == _PARTIAL_LINK else LINK_FLAGS
        arguments = [*map(str, objects), *flags, *wrapping, *libraries, "-o", name]
        result = run_compiler(compiler, arguments, scratch)
        if not result.succeeded:
            raise link_error(result.printed)

    return cached(_linked_key(compiler, units, name, flags), name, link)


def _linked_key(compiler: Compiler, units: Sequence[Unit], name: str, flags: Sequence[str]) -> str:
    return key_of(name, *flags, *(_object_key(compiler, unit) for unit in units))


def _object_key(compiler: Compiler, unit: Unit) -> str:
    flags = compiler.user_flags(debug=unit.debug, instrumented=unit.has_device_code)
    return key_of(compiler.identity, *flags, rewriting_key(), unit.key)


def _compile(compiler: Compiler, torch: TorchHeaders | None, unit: Unit) -> Path:
    def make(scratch: Path) -> None:
        flags = compiler.user_flags(debug=unit.debug, instrumented=unit.has_device_code)
        standard = precompile(compiler, flags, standard_headers_behind(unit.forced))
        arguments = [
            *flags,
            *(compiler.volatile_flags() if unit.extension else ()),
            *(compiler.unwatched_flags(["main", *unit.host_symbols]) if unit.has_device_code else ()),
            *include_in(scratch, standard),
            *(include_precompiled(compiler, flags, torch) if torch else ()),
            *write_unit(unit, scratch, native_flags(unit.extension)),
        ]
        columns = [] if compiler.is_clang else ["-fdiagnostics-column-unit=byte"]
        result = run_compiler(compiler, [*arguments, *columns, "-c", "-o", "unit.o"], scratch)
        if not result.succeeded:
            raise compile_error(result.printed, unit.files, unit.extension)

    return cached(_object_key(compiler, unit), "unit.o", make)
