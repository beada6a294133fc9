"""Building kernels into a library whose table (native/include/tilewright/entry.h) the worker calls."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tilewright.build.cpp_text import cpp_string, include_line
from tilewright.build.options import BuildOptions, Generated
from tilewright.build.probed import build_probed, build_while_reading
from tilewright.build.reading import core_kind_names, read_device_code
from tilewright.build.rewriter import C_LIBRARY_NAMES
from tilewright.build.user import build_library
from tilewright.chips import AscendChip
from tilewright.core.errors import InputError
from tilewright.core.jobs import in_parallel
from tilewright.source.model import Cores, Entry, Kernel, KernelKind, Reading
from tilewright.source.sources import Sources

_DEFAULT_TILING = re.compile(rb"\bREGISTER_TILING_DEFAULT\s*\(([^()]+)\)")


@dataclass(frozen=True)
class Instance:
    """A kernel, with its template arguments as C++ text if it is a template."""

    entry: Entry
    template_arguments: str = ""

    @property
    def suffix(self) -> str:
        return f"<{self.template_arguments}>" if self.template_arguments else ""


@dataclass(frozen=True)
class BuiltKernel:
    """The kernel is at `index` in the table of each library. Only a mixed one may have a `cube_library`."""

    library: Path
    cube_library: Path | None
    index: int
    cores: Cores
    kernel: Kernel = field(compare=False)
    reading: Reading = field(compare=False)

    @property
    def kind(self) -> KernelKind:
        return self.cores.kind


def build_kernel(
    sources: Sources,
    wanted: Instance,
    options: BuildOptions,
    *,
    choose_cores: Callable[[Kernel], Cores] = lambda kernel: kernel.cores,
    others: Sequence[Entry] = (),
    prelude: str = "",
) -> BuiltKernel:
    """`others` share the library, so that calling them later needs no compile. `prelude` comes first."""
    table = [Instance(entry) for entry in others if _always_defined(entry, sources)]
    if wanted not in table:
        table.append(wanted)
    options = with_default_tiling(options, sources)
    text = _glue(sources.roots[0], table, prelude, debug=options.debug)

    def build(text: str, options: BuildOptions) -> Path:
        return build_library([Generated("kernels.cpp", text)], options)

    def read(meanwhile: Callable[[], None] | None = None) -> list[Reading]:
        # Only a template's instance makes one reading of a source differ from another.
        instance = f"auto* tilewright_instance = &{_symbol(wanted.entry)}{wanted.suffix};\n"
        text = _opening(sources.roots[0], prelude) + instance * wanted.entry.is_template
        return [read_device_code(Generated("kernels.cpp", text), options, meanwhile=meanwhile)]

    is_coupled = options.chip.architecture.is_coupled
    # Where the code can tell the kinds of core apart, what must be built depends on what is read.
    reads_first = not is_coupled and sources.search(core_kind_names(options.chip))
    library, (reading,) = (
        (None, read()) if reads_first else build_while_reading(partial(build, text), read, options)
    )
    kernel = reading.kernel(replace(wanted.entry, name=_name_in_build(wanted.entry)))
    if not kernel:
        build(text, options)  # The compiler most likely has more to say.
        raise InputError("build.kernel_not_read", name=wanted.entry.name)
    kernel = replace(kernel, entry=replace(kernel.entry, name=wanted.entry.name))
    cores = Cores("vector", "coupled") if is_coupled else choose_cores(kernel)
    texts = [text]
    if reads_first and not cores.kind.startswith("vector"):
        for_cube = cube_prelude(options.chip, reading) + text
        texts = [for_cube] if cores.kind == "cube" else [text, for_cube]
    first, *rest = (
        [library]
        if library
        else in_parallel(lambda text: build_probed(partial(build, text), [reading], options), texts)
    )
    return BuiltKernel(first, next(iter(rest), None), table.index(wanted), cores, kernel, reading)


def template_parameters(sources: Sources, entry: Entry, options: BuildOptions) -> Sequence[str]:
    kernel = read_device_code(sources.roots[0], with_default_tiling(options, sources)).kernel(entry)
    return kernel.template_parameters if kernel else ()


def with_default_tiling(options: BuildOptions, sources: Sources) -> BuildOptions:
    name = registered_tiling(sources)
    return options.defining({"TILEWRIGHT_DEFAULT_TILING": name}) if name else options


def cube_prelude(chip: AscendChip, reading: Reading) -> str:
    """Turns a unit for vector cores into one for cube cores. It loads even if a variable is missing."""
    lines = [f"#undef {name}\n" for name in chip.architecture.macros_of("vector")]
    lines += [f"#define {name} 1\n" for name in chip.architecture.macros_of("cube")]
    lines += [f'__asm__(".weak {symbol}");\n' for symbol in reading.externals]
    return "#define TILEWRIGHT_FOR_CUBE_CORES\n" + "".join(lines)


def registered_tiling(sources: Sources) -> str | None:
    """The type that REGISTER_TILING_DEFAULT gives GET_TILING_DATA (ascendc/tiling_data.h)."""
    names = {" ".join(found.text(1).split()) for found in sources.find_all(_DEFAULT_TILING)}
    if len(names) > 1:
        return "TilewrightRegisteredTiling"
    return names.pop() if names else None


def _always_defined(entry: Entry, sources: Sources) -> bool:
    return not entry.is_template and not sources.is_conditional(entry.file, entry.line)


def _name_in_build(entry: Entry) -> str:
    return entry.name + "_kernel" * (entry.name in C_LIBRARY_NAMES)


def _symbol(entry: Entry) -> str:
    return f"::{replace(entry, name=_name_in_build(entry)).qualified_name}"


def _glue(source: Path, table: Sequence[Instance], prelude: str, *, debug: bool) -> str:
    # The #line puts a compile error at the kernel, but would make gdb stop in this glue too.
    rows = "".join(
        ("" if debug else f"#line {each.entry.line} {cpp_string(each.entry.file)}\n")
        + f"    ::tilewright::entry<&{_symbol(each.entry)}{each.suffix}>"
        f"({cpp_string(each.entry.name + each.suffix)}, {cpp_string(each.entry.file)}, {each.entry.line}),\n"
        for each in table
    )
    start = 'extern "C" const ::tilewright::Entry tilewright_entries[] = {\n'
    return f"{_opening(source, prelude)}{start}{rows}    {{}}}};\n"


def _opening(source: Path, prelude: str) -> str:
    return (
        "#define TILEWRIGHT_KERNELS_ONLY\n#define TILEWRIGHT_KERNEL_NAME(name) name##_kernel\n"
        f'#include "tilewright/entry.h"\n{prelude}{include_line(source)}'
    )
