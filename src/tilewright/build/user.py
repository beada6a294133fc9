"""Building users' sources into a shared library or a program."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tilewright.build.cache import cached, key_of, lookup
from tilewright.build.jobs import in_parallel, run_tool
from tilewright.build.options import BuildOptions, Generated
from tilewright.build.runtime import (
    SYSTEM_LIBRARIES,
    build_runtime,
    native_flags,
    native_key,
    raise_if_disk_failed,
    runtime_link_flags,
)
from tilewright.build.toolchain import Compiler, find_compiler
from tilewright.build.units import Unit, read_unit, write_unit
from tilewright.core.errors import InputError


def build_library(
    sources: Sequence[Path | Generated],
    options: BuildOptions,
    *,
    headers: Sequence[Generated] = (),
    forced: Sequence[str | Path] = (),
) -> Path:
    """A shared library for a process that has loaded the runtime.

    `headers` can be included by name, unless the user has a header of that name. `forced` are included
    ahead of each source: a name as for #include, or the path of a user's file.
    """
    units = [read_unit(source, options, headers, forced) for source in sources]
    return _build(find_compiler(), units, "library.so", runtime=None)


def build_program(
    sources: Sequence[Path | Generated],
    options: BuildOptions,
    *,
    headers: Sequence[Generated] = (),
    forced: Sequence[str | Path] = (),
) -> Path:
    """An executable; the arguments are those of `build_library`."""
    units = [read_unit(source, options, headers, forced) for source in sources]
    return _build(find_compiler(), units, "program", runtime=build_runtime())


def _build(compiler: Compiler, units: Sequence[Unit], name: str, runtime: Path | None) -> Path:
    key = key_of(name, runtime.parent.name if runtime else "", *(_key(compiler, unit) for unit in units))
    if found := lookup(key, name):
        return found
    objects = in_parallel(partial(_compile, compiler), units)
    flags = runtime_link_flags(runtime) if runtime else ["-shared", "-Wl,-Bsymbolic-functions"]
    return cached(
        key, name, partial(_run, compiler, [*map(str, objects), *flags, *SYSTEM_LIBRARIES, "-o", name])
    )


def _key(compiler: Compiler, unit: Unit) -> str:
    return key_of(compiler.identity, *compiler.user_flags(debug=unit.debug), native_key("include"), unit.key)


def _compile(compiler: Compiler, unit: Unit) -> Path:
    def make(scratch: Path) -> None:
        flags = [*compiler.user_flags(debug=unit.debug), *write_unit(unit, scratch, native_flags())]
        _run(compiler, [*flags, "-c", "-o", "unit.o"], scratch)

    return cached(_key(compiler, unit), "unit.o", make)


def _run(compiler: Compiler, arguments: Sequence[str], scratch: Path) -> None:
    result = run_tool([*compiler.command, *arguments], scratch)
    raise_if_disk_failed(result)
    if not result.succeeded:
        raise InputError(result.printed[:6000])
