"""Having clang read a source as the device compiler would. The answer is cached like a build."""

import locale
import pickle
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from tilewright.build.options import BuildOptions, Generated
from tilewright.build.runtime import NATIVE, headers_key, include_flags, native_files, native_folders
from tilewright.build.toolchain import Compiler, find_compiler, implicit_include_dirs
from tilewright.build.torch_headers import torch_headers
from tilewright.build.units import Unit, chip_macros, copy_of, read_unit, rewriting_key, write_unit
from tilewright.chips import AscendChip
from tilewright.core.cache import cached, key_of
from tilewright.core.errors import TilewrightError
from tilewright.core.jobs import run_tool
from tilewright.project.programs import CPU_BRANCH
from tilewright.source.includes import included_names
from tilewright.source.model import Language, Reading, Request

_SOURCE = NATIVE.parent / "source"
_TREE = _SOURCE / "tree"
_FLAGS = (
    *("-std=c++20", "-Wno-everything", "-ferror-limit=0", "-fno-spell-checking", "-nostdinc"),
    *(
        "-Wuninitialized",
        "-Wconditional-uninitialized",
        "-Wconstant-conversion",
    ),  # For source/tree/variables.py.
    *("-fpch-instantiate-templates", "-Xclang", "-fno-validate-pch"),  # The cache's key does that.
)
# Precompiled for sources that include any of them.
_STANDARD_HEADERS = (
    *("algorithm", "array", "chrono", "fstream", "functional", "iomanip", "iostream", "iterator", "map"),
    *("memory", "numeric", "random", "sstream", "string", "vector"),
)
_KEYWORD = rb"(?:__(?:global|aicore|host|host_aicore|gm|ubuf)__|GM_ADDR)\b"
_REDEFINITION = re.compile(rb"(#[ \t]*(?:define|undef)[ \t]+)(?=%s)" % _KEYWORD)
_CORE_ATTRIBUTE = re.compile(
    rb"(?<![\w\]])\[[ \t]*(?:(host)[ \t]*,[ \t]*)?aicore(?:[ \t]*,[ \t]*(host))?[ \t]*\](?=\s*\w)"
)
_SEARCH_LIST = re.compile(r"#include <\.\.\.> search starts here:\n(.*?)End of search list", re.DOTALL)


def read_device_code(
    source: Path | Generated,
    options: BuildOptions,
    headers: Sequence[Generated] = (),
    *,
    meanwhile: Callable[[], None] | None = None,
) -> Reading:
    """For vector cores, and for cube cores too if the code can tell them apart.

    `meanwhile` is called before clang starts, and so not if the answer is in the cache.
    """
    chip, unit = options.chip, read_unit(source, options, headers, forced=())

    def make(scratch: Path) -> Request:
        texts = [*unit.files.values(), *unit.outside.values()]
        texts += [source.text.encode(errors="replace")] if isinstance(source, Generated) else []
        needs_standard = {name for text in texts for name in included_names(text)} & {*_STANDARD_HEADERS}
        first = [str(_TREE / "precompiled.h"), *(_STANDARD_HEADERS if needs_standard else ())]
        marked = replace(unit, files={path: _with_marks(text) for path, text in unit.files.items()})
        marked = replace(marked, forced=(*unit.forced, str(_TREE / "markers.h")))
        has_two_builds = not chip.architecture.is_coupled and any(map(core_kind_names(chip).search, texts))
        arguments = []
        for macros in (chip_macros(chip), _cube_macros(chip))[: 1 + has_two_builds]:
            defines = {name: text for name, text in options.defines.items() if name not in CPU_BRANCH}
            *flags, file = _arguments(replace(marked, defines=macros | defines), first, macros, scratch)
            arguments.append([*flags, "-include", file, str(_TREE / "ending.h")])
        copies = {path: copy_of(path) for path in unit.files}
        request = Request(arguments, "reading", _language(chip), copies, profiled=options.profiled)
        return replace(request, watches_32_bits=options.watches_32_bits)

    return _cached_reading(
        key_of(
            "device",
            str((options.profiled, options.watches_32_bits)),
            repr(chip.architecture.table["language"]),
            unit.key,
        ),
        make,
        meanwhile,
    )


def read_host_code(
    unit: Unit,
    first: Sequence[str],
    *,
    bodies: bool,
    watches_32_bits: bool = False,
    meanwhile: Callable[[], None] | None = None,
) -> Reading:
    """`first` are headers of ours that all such code includes. Without `bodies`, only its declarations."""

    def make(scratch: Path) -> Request:
        marked = replace(unit, forced=(*unit.forced, str(_TREE / "ending.h")))
        arguments = _arguments(marked, [*first, *_STANDARD_HEADERS], {}, scratch)
        copies = {path: copy_of(path) for path in unit.files}
        return Request(
            [arguments], "reading", Language({}, 0), copies, bodies, watches_32_bits=watches_32_bits
        )

    return _cached_reading(key_of("host", str((bodies, watches_32_bits)), unit.key), make, meanwhile)


def core_kind_names(chip: AscendChip) -> re.Pattern[bytes]:
    """Code that has one of these is built for each kind of core."""
    table = chip.architecture
    names = "|".join(["g_coreType", *table.macros_of("vector"), *table.macros_of("cube")])
    return re.compile(rf"\b(?:{names})\b".encode())


def _cube_macros(chip: AscendChip) -> dict[str, str]:
    table = chip.architecture
    shared = {name: text for name, text in chip_macros(chip).items() if name not in table.macros_of("vector")}
    return shared | dict.fromkeys([*table.macros_of("cube"), "TILEWRIGHT_FOR_CUBE_CORES"], "1")


def _language(chip: AscendChip) -> Language:
    table = chip.architecture.table["language"]
    return Language({space: names.split() for space, names in table["rules"].items()}, table["stack_bytes"])


def _with_marks(text: bytes) -> bytes:
    """The keywords keep the meaning that markers.h gives them, however the user spells or defines them."""
    text = _REDEFINITION.sub(rb"\1TILEWRIGHT_UNUSED_", text)
    return _CORE_ATTRIBUTE.sub(
        lambda match: b"__host_aicore__ " if any(match.groups()) else b"__aicore__ ", text
    )


def _cached_reading(
    key: str, request: Callable[[Path], Request], meanwhile: Callable[[], None] | None
) -> Reading:
    def make(scratch: Path) -> None:
        if meanwhile:
            meanwhile()
        _ask(request(scratch), scratch)

    file = cached(key_of(key, _recipe(find_compiler())), "reading", make)
    reading: Reading = pickle.loads(file.read_bytes())
    return reading


def _arguments(unit: Unit, first: Sequence[str], macros: Mapping[str, str], scratch: Path) -> list[str]:
    """`first` are precompiled, with `macros`."""
    compiler = find_compiler()
    flags = [*_FLAGS, *(f"-isystem{folder}" for folder in _system_folders(compiler))]
    ours = include_flags(unit.extension)
    arguments = [*flags, *ours, *(f"-D{name}={text}" for name, text in macros.items())]
    if torch := torch_headers(unit.files.values(), unit.system_dirs, unit.defines):
        flags += torch.flags
        arguments, first = [*arguments, *torch.flags], [*torch.names, *first]
    arguments += [
        *(word for name in first for word in ("-include", name)),
        "-xc++-header",
        str(_TREE / "ending.h"),
    ]
    request = Request([arguments], "first.pch")
    # clang knows a header that it has precompiled by its time, which changes with every checkout.
    folders = native_folders("include", unit.extension)
    headers = [_TREE / "precompiled.h", _TREE / "ending.h"]
    headers += [NATIVE / name for each in folders for name in native_files(each)]
    times = [str(each.stat().st_mtime_ns) for each in headers] + ([torch.version] if torch else [])
    key = key_of(compiler.identity, headers_key(unit.extension), *times, *arguments)
    precompiled = cached(key, request.output, lambda folder: _ask(request, folder))
    return [*flags, "-include-pch", str(precompiled), *write_unit(unit, scratch, ours)]


def _system_folders(compiler: Compiler) -> list[str]:
    """libclang comes without headers, so it reads those of the compiler that builds."""

    def make(scratch: Path) -> None:
        (scratch / "empty.cpp").touch()
        printed = run_tool([*compiler.command, "-E", "-v", "empty.cpp"], scratch).printed
        found = _SEARCH_LIST.search(printed)
        folders = (
            str((scratch / line.strip()).resolve()) for line in (found[1] if found else "").splitlines()
        )
        (scratch / "folders").write_text("\n".join(folders))

    key = key_of("system folders", compiler.identity, *map(str, implicit_include_dirs()))
    return cached(key, "folders", make).read_text().splitlines()


def _ask(request: Request, scratch: Path) -> None:
    """In a process of its own, which can be stopped like a compiler and whose crash is not ours."""
    (scratch / "request").write_bytes(pickle.dumps(request))
    path = [str(Path(each).absolute()) for each in (str(NATIVE.parents[1]), *sys.path)]
    code = f"import sys; sys.path = {path!r}; import tilewright.source.tree.process as p; p.answer('request')"
    # It must read paths in the same encoding as this process.
    python = [sys.executable, "-X", f"utf8={sys.flags.utf8_mode}", "-S", "-c", code]
    result = run_tool(python, scratch, locale=locale.setlocale(locale.LC_CTYPE))
    if not result.succeeded:
        raise TilewrightError("build.reading_failed", printed="\n".join(result.printed.splitlines()[-5:]))


@cache
def _recipe(compiler: Compiler) -> str:
    """Changes with all that a reading depends on, besides the source."""
    files = [
        Path(__file__),
        *(_SOURCE / f"{x}.py" for x in ("lexing", "model", "placing", "structs")),
        *sorted(_TREE.glob("*.*")),
    ]
    return key_of(compiler.identity, headers_key(), rewriting_key(), *(each.read_bytes() for each in files))
