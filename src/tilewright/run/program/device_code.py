"""Compiling a source with device code, as a command line of the vendor's compiler asks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tilewright.build import BuildOptions, Generated, build_runtime
from tilewright.build.command_line import CommandLine
from tilewright.build.cpp_text import cpp_string, include_line
from tilewright.build.kernels import cube_prelude
from tilewright.build.probed import build_probed
from tilewright.build.program import launch_function, launch_header, needs_cube_build, registration
from tilewright.build.reading import read_device_code
from tilewright.build.target import chosen_cores, lacks_auto_sync
from tilewright.build.units import chip_macros
from tilewright.build.user import build_library, build_object
from tilewright.core.faults import Fault
from tilewright.run.program.environment import kernel_table
from tilewright.source.includes import read_with_includes
from tilewright.source.model import Cores, Kernel

# For native/src/acl/launching.cpp.
_ANNOUNCEMENT = """\
namespace tilewright {{ bool add_kernel_build(const char*, const char*, bool, bool); }}
static const bool tilewright_build_added =
    ::tilewright::add_kernel_build({table}, {library}, {no_sync:d}, {no_spills:d});
"""


@dataclass(frozen=True)
class DeviceObject:
    """`launch_headers` declare the functions that it defines. `inputs` are what it must be rebuilt for."""

    file: Path
    launch_headers: tuple[Generated, ...]
    inputs: tuple[Path, ...]


def compile_device_code(
    source: Path,
    line: CommandLine,
    options: BuildOptions,
    judge: Callable[[Sequence[Fault]], None],
    build: Callable[[Generated, BuildOptions], Path] = build_object,
) -> DeviceObject:
    """`judge` is given what breaks the device language, and raises if the vendor's compiler would refuse."""
    text = "".join(_forced_include(name, line) for name in line.values("-include")) + include_line(source)
    files = read_with_includes([], options.include_dirs, texts=[text.encode(errors="replace")])
    # Our headers need these even where no kernel is defined, as in the `main` of CPU mode.
    options = options.defining({x: y for x, y in chip_macros(options.chip).items() if "TILEWRIGHT" in x})
    reading = read_device_code(Generated(source.name, text), options)
    options, kernels = replace(options, host_lines=reading.host_lines), reading.kernels
    if (kind := chosen_cores(line)) and not options.chip.architecture.is_coupled:
        kernels = tuple(replace(each, cores=Cores(kind, "declared")) for each in kernels)
    cube_library = None
    if needs_cube_build(kernels, b"\n".join(files.values()), options.chip):
        for_cube = Generated(source.name, cube_prelude(options.chip, reading) + text)
        cube_library = build_probed(
            partial(build_library, [for_cube], runtime=build_runtime(options.chip.architecture.extension)),
            [reading],
            options,
        )
    launched = [each for each in kernels if line.has("--launch-headers") and not each.entry.is_template]
    text += _launch_functions(launched)
    if kernels:
        table, library = cpp_string(kernel_table(kernels, options)), cpp_string(str(cube_library or ""))
        no_sync, no_spills = lacks_auto_sync(line), line.has("--cce-disable-vf-stack-reserved-ubuf")
        text += _ANNOUNCEMENT.format(table=table, library=library, no_sync=no_sync, no_spills=no_spills)
    built = build_probed(partial(build, Generated(source.name, text)), [reading], options)
    judge([*(fault for each in kernels for fault in each.faults), *reading.host_faults])
    return DeviceObject(built, tuple(map(launch_header, launched)), (*files, *filter(None, [cube_library])))


def _forced_include(name: str, line: CommandLine) -> str:
    return include_line(line.path(name)) if line.path(name).is_file() else f"#include <{name}>\n"


def _launch_functions(kernels: Iterable[Kernel]) -> str:
    """For ACLRT_LAUNCH_KERNEL, and for aclrtBinaryGetFunction."""
    return "".join(
        f'#include "tilewright/launcher.h"\n{launch_function(each)}\n{registration(each.entry)}\n'
        for each in kernels
    )
