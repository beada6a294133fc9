"""Building the two sides of an operator project, with what the vendor's build would generate for them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tilewright.build.cpp_text import include_line
from tilewright.build.editor import EditorView, extending
from tilewright.build.kernels import with_default_tiling
from tilewright.build.options import BuildOptions, Generated
from tilewright.build.probed import build_while_reading, may_have_host_probes
from tilewright.build.reading import read_host_code
from tilewright.build.units import Unit, read_unit
from tilewright.build.user import build_library
from tilewright.core.dtypes import DType
from tilewright.core.names import same_name
from tilewright.project import OperatorProject
from tilewright.source.includes import included_names, read_source
from tilewright.source.model import Reading
from tilewright.source.sources import Found, Sources, read_sources
from tilewright.source.structs import Field, Struct

# The vendor's headers bring in most of the standard library, and users lean on that. Ours are quicker
# without it, so a source gets just the headers whose names it uses.
_STANDARD_HEADERS = {
    "algorithm": "min max sort find find_if fill copy copy_n reverse all_of any_of max_element min_element",
    "array": "array",
    "cassert": "assert",
    "climits": "INT_MAX INT_MIN UINT_MAX",
    "cmath": "ceil floor round sqrt sqrtf pow exp log log2 fabs abs isnan isinf INFINITY NAN",
    "functional": "function multiplies",
    "iostream": "cout cerr endl",
    "limits": "numeric_limits",
    "map": "map",
    "memory": "shared_ptr unique_ptr make_shared make_unique",
    "numeric": "accumulate gcd lcm",
    "set": "set",
    "sstream": "stringstream ostringstream",
    "stdexcept": "runtime_error invalid_argument",
    "tuple": "tuple tie make_tuple",
    "unordered_map": "unordered_map",
}
_ALWAYS_INCLUDED = ("register/op_def_registry.h", "register/tilingdata_base.h")
_HOST_MACROS = {"TILEWRIGHT_HOST_CODE": 1}
_PREFIXES = ("DTYPE_", "ORIG_DTYPE_", "FORMAT_")
_DECLARES_TEMPLATE_KEYS = re.compile(rb"\bASCENDC_TPL_ARGS_DECL\b")
_REGISTERS_TILING = re.compile(rb"\bSetTiling\s*\(|\.\s*Tiling\s*\(")
_TILING_FUNCTION = re.compile(rb"\bgraphStatus\s+(\w+)\s*\(\s*(?:gert::)?TilingContext\s*\*\s*\w*\s*\)\s*\{")
_KEY_NEEDED_TO_COMPILE = re.compile(
    rb"\bTILING_KEY_VAR\b|(?:#|\bconstexpr\b)[^\n;{]*\bTILING_KEY_(?:IS|LIST)\b"
)


def build_host(sources: Sources, options: BuildOptions) -> Path:
    units: list[Path | Generated] = list(sources.roots)
    if not sources.search(_REGISTERS_TILING) and (function := find_tiling_function(sources)):
        units = [_registering(function) if unit == function.file else unit for unit in units]
    headers, forced = _host_headers(sources)
    wide = options.watches_32_bits

    def read(meanwhile: Callable[[], None]) -> list[Reading]:
        return [
            read_host_code(unit, _ALWAYS_INCLUDED, bodies=True, watches_32_bits=wide, meanwhile=meanwhile)
            for unit in (_host_units(sources, options) if wide or may_have_host_probes(sources) else ())
        ]

    build = partial(build_library, units, headers=headers, forced=forced)
    return build_while_reading(build, read, replace(options, profiled=False).defining(_HOST_MACROS))[0]


def operator_view(kernel: Sources, prelude: str, host: Sources, options: BuildOptions) -> EditorView:
    """One set of flags must serve both sides, so what only one of them gets comes with its first header."""
    headers, forced = _host_headers(host)
    headers.append(extending(_ALWAYS_INCLUDED[0], after="".join(f"#include <{x}>\n" for x in forced[1:])))
    not_host = "".join(f"#undef {name}\n" for name in _HOST_MACROS)
    headers.append(extending("kernel_operator.h", before=not_host, after=prelude))
    options = with_default_tiling(options, kernel).defining(_HOST_MACROS)
    return EditorView((*kernel.roots, *host.roots), options, headers)


def find_host_struct(name: str, sources: Sources, options: BuildOptions) -> Struct | None:
    """A plain struct, as the host's code lays it out."""
    readings = (
        read_host_code(unit, _ALWAYS_INCLUDED, bodies=may_have_host_probes(sources))
        for unit in _host_units(sources, options)
        if any(b"GetTilingData" in text for text in unit.files.values())
    )
    return next(filter(None, (each.struct(name) for each in readings)), None)


def _host_units(sources: Sources, options: BuildOptions) -> Iterator[Unit]:
    for root in sources.roots:
        yield read_unit(root, options.defining(_HOST_MACROS), *_host_headers(sources))


def _host_headers(sources: Sources) -> tuple[list[Generated], list[str]]:
    """Those that are made up for it, and those that are included ahead of it."""
    implied = [header for header, names in _STANDARD_HEADERS.items() if sources.words & set(names.split())]
    aliases = [Generated(name, include_line(path)) for name, path in _respelt_headers(sources.roots).items()]
    return [*aliases, *_unused_skeleton_headers(sources)], [*_ALWAYS_INCLUDED, *implied]


def _unused_skeleton_headers(sources: Sources) -> list[Generated]:
    """A project laid over the skeleton of msopgen may include its tiling header and use nothing of it."""
    if any(word.endswith("TilingData") for word in sources.words):
        return []
    return [
        Generated(f"{source.stem}_tiling.h", "")
        for source in sources.roots
        if f"{source.stem}_tiling.h" in included_names(read_source(source))
        and not any(source.parent.glob("*_tiling.h"))
    ]


def _respelt_headers(sources: Sequence[Path]) -> dict[str, Path]:
    """Tools differ on where an acronym takes underscores: gemm_tiling.h may lie there as g_e_m_m_tiling.h."""
    return {
        name: header
        for source in sources
        for name in included_names(read_source(source))
        if name.endswith("_tiling.h") and not (source.parent / name).exists()
        for header in source.parent.glob("*_tiling.h")
        if same_name(header.name, name)
    }


def read_host_sources(project: OperatorProject, options: BuildOptions) -> Sources:
    """A host that sets a template's key as a plain number also gets the header that declares the key."""
    files = [*project.host_sources, *_respelt_headers(project.host_sources).values()]
    host = replace(read_sources(files, options.include_dirs), roots=project.host_sources)
    if not project.entry.is_template or host.search(_DECLARES_TEMPLATE_KEYS):
        return host
    found = read_sources([project.kernel_source], options.include_dirs).search(_DECLARES_TEMPLATE_KEYS)
    if not found or found.file == project.entry.file:
        return host
    return read_sources([*project.host_sources, found.file], options.include_dirs)


def find_tiling_function(sources: Sources) -> Found | None:
    """The last function that could be one, since any others are most likely its helpers."""
    functions = [found for found in sources.find_all(_TILING_FUNCTION) if found.file in sources.roots]
    return functions[-1] if functions else None


def _registering(function: Found) -> Generated:
    """For a project that registers no tiling function, as tutorials show it."""
    return Generated(
        "registering_tiling.cpp",
        f"{include_line(function.file)}namespace optiling {{\n"
        "TILEWRIGHT_ON_LOAD = ::gert::OpImplRegisterV2(::tilewright::kUnregistered)"
        f".Tiling({function.text(1)});\n}}\n",
    )


def kernel_defines(
    sources: Sources, operands: Mapping[str, tuple[str, int, int]], tiling_key: int, *, unused: bool = False
) -> dict[str, object]:
    """Without `unused`, only the kernel's own macros, so that calls which differ in others share a build.

    `operands` holds the C++ type, the ge::DataType and the ge::Format of each input and output.
    """
    defines: dict[str, object] = {"TILEWRIGHT_OPERATOR_KERNEL": 1}
    for name, values in operands.items():
        for prefix, value in zip(_PREFIXES, values, strict=True):
            # The bare prefix shows that a macro pastes the name together.
            if unused or sources.words & {prefix, prefix + name.upper()}:
                defines[prefix + name.upper()] = value
    if needs_key_to_compile(sources):
        defines["TILING_KEY_VAR"] = f"{tiling_key}UL"
    return defines


def varies_by_case(sources: Sources) -> bool:
    """Whether `kernel_defines` may depend on the dtypes, formats or key."""
    return any(word.startswith(_PREFIXES) for word in sources.words) or needs_key_to_compile(sources)


def needs_key_to_compile(sources: Sources) -> bool:
    return bool(sources.search(_KEY_NEEDED_TO_COMPILE))


def kernel_prelude(structs: Iterable[Struct]) -> str:
    """Plain C++ structs with the layout that SaveToBuffer writes."""
    texts = [
        f"struct alignas(8) {struct.name} {{\n{''.join(map(_member, struct.fields))}}};\n"
        for struct in own_structs(structs).values()
    ]
    return '#include "kernel_tiling/kernel_tiling.h"\n' + "".join(texts)


def own_structs(structs: Iterable[Struct]) -> dict[str, Struct]:
    """These and the user's structs inside them, each after those that it holds."""
    return {struct.name: struct for struct in _innermost_first(structs)}


def _innermost_first(structs: Iterable[Struct]) -> Iterator[Struct]:
    for struct in structs:
        if struct.origin != "library":
            yield from _innermost_first(
                field.type for field in struct.fields if isinstance(field.type, Struct)
            )
            yield struct


def _member(field: Field) -> str:
    if isinstance(field.type, Struct):
        return f"    ::{field.type.name} {field.name};\n"
    if isinstance(field.type, DType):
        return f"    {field.type.cpp} {field.name}{f'[{field.count}]' if field.count else ''} = {{}};\n"
    return f"    alignas({min(field.offset & -field.offset or 8, 8)}) uint8_t {field.name}[{field.nbytes}];\n"
