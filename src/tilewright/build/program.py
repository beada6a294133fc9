"""Building a project that has its own `main`, with the launch functions that the vendor's CMake generates."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tilewright.build.cpp_text import cpp_string, include_line
from tilewright.build.diagnostics import CompileError
from tilewright.build.kernels import cube_prelude
from tilewright.build.options import BuildOptions, Generated
from tilewright.build.probed import build_probed, build_while_reading, may_have_host_probes
from tilewright.build.reading import core_kind_names, read_device_code, read_host_code
from tilewright.build.units import device_macro_tests, read_unit
from tilewright.build.user import build_library, build_program
from tilewright.chips import AscendChip
from tilewright.core.faults import Fault
from tilewright.core.jobs import in_parallel
from tilewright.core.messages import Message
from tilewright.project import ProgramProject
from tilewright.project.programs import CPU_BRANCH
from tilewright.source.includes import read_with_includes
from tilewright.source.model import Cores, Entry, Kernel, Parameter, Reading
from tilewright.source.sources import read_sources

_TILING = re.compile(rb"(?i)tiling")
_NEEDS_PARAMETERS = re.compile(rb"aclrtlaunch_|ACLRT_LAUNCH_KERNEL|aclrtBinaryGetFunction")
_INCLUDED_LAUNCH = re.compile(rb"\baclrtlaunch_(\w+)\.h")
_DEVICE_TYPES = ("half", "bfloat16_t")
_LAUNCH_HEADER = """\
#pragma once
#include "acl/acl_base.h"
#include "tilewright/launcher.h"
#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif
{signature};
"""


@dataclass(frozen=True)
class BuiltProgram:
    """`cube_library` holds the kernels again, where the sources ask which kind of core they are built for."""

    executable: Path
    cube_library: Path | None
    kernels: tuple[Kernel, ...]
    faults: tuple[Fault, ...]  # Against the device language.


def build_project_program(
    project: ProgramProject, options: BuildOptions, operator_headers: Sequence[Generated] = ()
) -> BuiltProgram:
    """`options` already hold the project's own. `operator_headers` are those of its aclnn functions."""
    try:
        return _build_branch(project, options, operator_headers)
    except CompileError as error:
        words = read_sources(project.sources, options.include_dirs).words
        if "ICPU_RUN_KF" in words and not CPU_BRANCH.keys() & options.defines.keys():
            error.reword(Message("build.branch_for_chip", cause=error.message))
        raise


def _build_branch(
    project: ProgramProject, options: BuildOptions, operator_headers: Sequence[Generated]
) -> BuiltProgram:
    units = {source: read_with_includes([source], options.include_dirs) for source in project.sources}
    text = b"\n".join({path: text for files in units.values() for path, text in files.items()}.values())
    with_kernels = [
        source for source, files in units.items() if any(b"__global__" in x for x in files.values())
    ]
    on_host = (read_sources([each], options.include_dirs) for each in units if each not in with_kernels)
    with_tiling = [x.roots[0] for x in on_host if x.search(_TILING) and may_have_host_probes(x)]

    def read(meanwhile: Callable[[], None] | None = None) -> list[Reading]:
        def reading_of(source: Path) -> Reading:
            if source in with_kernels:
                return read_device_code(source, options, operator_headers, meanwhile=meanwhile)
            unit = read_unit(source, options, operator_headers, forced=())
            return read_host_code(unit, (), bodies=True, meanwhile=meanwhile)

        return in_parallel(reading_of, [*with_kernels, *with_tiling])

    def build(readings: Mapping[Path, Reading], options: BuildOptions) -> tuple[Path, list[Generated]]:
        sources, headers = _with_launch_functions(project.sources, readings, text)
        headers += operator_headers
        host_lines = {path: lines for each in readings.values() for path, lines in each.host_lines.items()}
        return build_program(sources, replace(options, host_lines=host_lines), headers=headers), headers

    if _NEEDS_PARAMETERS.search(text) or device_macro_tests(options.chip).search(text):
        readings = dict(zip(with_kernels, found := read(), strict=False))
        executable, headers = build_probed(partial(build, readings), found, options)
    else:
        (executable, headers), found = build_while_reading(partial(build, {}), read, options)
        readings = dict(zip(with_kernels, found, strict=False))
    kernels = tuple(kernel for each in readings.values() for kernel in each.kernels)
    if options.chip.architecture.is_coupled:
        kernels = tuple(replace(each, cores=Cores(each.cores.kind, "coupled")) for each in kernels)
    faults = (
        *(x for each in kernels for x in each.faults),
        *(x for each in readings.values() for x in each.host_faults),
    )
    if not needs_cube_build(kernels, text, options.chip):
        return BuiltProgram(executable, None, kernels, faults)
    for_cube = [
        Generated(source.name, cube_prelude(options.chip, reading) + include_line(source))
        for source, reading in readings.items()
        if reading.kernels
    ]
    cube_library = build_probed(partial(build_library, for_cube, headers=headers), found, options)
    return BuiltProgram(executable, cube_library, kernels, faults)


def needs_cube_build(kernels: Sequence[Kernel], text: bytes, chip: AscendChip) -> bool:
    uses_cube = any(not each.cores.kind.startswith("vector") for each in kernels)
    return uses_cube and not chip.architecture.is_coupled and bool(core_kind_names(chip).search(text))


def _with_launch_functions(
    sources: Sequence[Path], readings: Mapping[Path, Reading], text: bytes
) -> tuple[list[Path | Generated], list[Generated]]:
    """The sources, each followed by the launch functions that `text` calls, and their headers."""
    followed: list[Path | Generated] = []
    headers: list[Generated] = []
    for source in sources:
        plain = (
            [each for each in readings[source].kernels if not each.entry.is_template]
            if source in readings
            else []
        )
        stubbed = [each for each in plain if _has_stub(each.entry, text)]
        named = [
            x.entry for x in plain if b"aclrtBinaryGetFunction" in text and x.entry.name.encode() in text
        ]
        followed.append(_followed_by(source, [*map(launch_function, stubbed), *map(registration, named)]))
        headers += map(launch_header, stubbed)
    return followed, headers


def _has_stub(entry: Entry, text: bytes) -> bool:
    mention = rb"(?:aclrtlaunch_|ACLRT_LAUNCH_KERNEL\s*\(\s*)%s\b" % entry.name.encode()
    return bool(re.search(mention, text))


def _followed_by(source: Path, definitions: Sequence[str]) -> Path | Generated:
    if not definitions:
        return source
    return Generated(
        source.name, include_line(source) + "\n".join(['#include "tilewright/launcher.h"', *definitions])
    )


def launch_headers(
    sources: Sequence[Path], options: BuildOptions, others: Sequence[Generated] = ()
) -> list[Generated]:
    """Those that any of the sources includes, without a build."""
    texts = {each: b"".join(read_with_includes([each], options.include_dirs).values()) for each in sources}
    names = {name for text in texts.values() for name in _INCLUDED_LAUNCH.findall(text)}
    holders = (x for x, text in texts.items() if b"__global__" in text and any(n in text for n in names))
    kernels = (kernel for source in holders for kernel in read_device_code(source, options, others).kernels)
    return [launch_header(each) for each in kernels if each.entry.name.encode() in names]


def launch_header(kernel: Kernel) -> Generated:
    return Generated(
        f"aclrtlaunch_{kernel.entry.name}.h", _LAUNCH_HEADER.format(signature=_signature(kernel))
    )


def _signature(kernel: Kernel) -> str:
    parameters = "".join(
        f", {_host_type(each)} argument_{index}" for index, each in enumerate(kernel.parameters)
    )
    return (
        f'extern "C" uint32_t aclrtlaunch_{kernel.entry.name}(uint32_t block_dim, void* stream{parameters})'
    )


def _host_type(parameter: Parameter) -> str:
    if parameter.is_pointer:
        return "void*"
    return (
        parameter.scalar
        if parameter.scalar and parameter.scalar not in _DEVICE_TYPES
        else "::tilewright::ByAddress"
    )


def launch_function(kernel: Kernel) -> str:
    entry = kernel.entry
    site = f'::tilewright::Site::here({cpp_string(entry.file)}, "{entry.name}", {entry.line})'
    call = f'{{"{entry.name}", {site}}}'
    arguments = "".join(f", argument_{index}" for index in range(len(kernel.parameters)))
    function = f"&::{entry.qualified_name}"
    launch = f"::tilewright::launch_from_stub({call}, {function}, {{block_dim, stream}}{arguments})"
    return f"{_signature(kernel)} {{ return {launch}; }}"


def registration(entry: Entry) -> str:
    registering = (
        f'::tilewright::register_kernel("{entry.name}", ::tilewright::erased(&::{entry.qualified_name}))'
    )
    return f"static const bool tilewright_registered_{entry.name} = {registering};"
