"""A translation unit: a snapshot of one source and all that it includes.

The compiler reads rewritten copies, laid out as the originals are, so an edit during a build cannot reach
the cache. Each copy starts with a #line that names the user's own file.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

from tilewright.build.cpp_text import cpp_string
from tilewright.build.forwarding import forwarding_headers
from tilewright.build.local_variables import LOCAL_QUALIFIER
from tilewright.build.options import BuildOptions, Generated
from tilewright.build.own_maths import own_maths_header
from tilewright.build.probes import probe_headers, with_probes
from tilewright.build.rewriter import LAUNCH_OPENING, NARROW_FLOAT, rewrite
from tilewright.build.runtime import headers_key
from tilewright.build.toolchain import implicit_include_dirs
from tilewright.chips import AscendChip
from tilewright.core.cache import key_of
from tilewright.source.includes import plain_path, read_with_includes
from tilewright.source.lexing import code_of, line_at
from tilewright.source.model import Probe

GENERATED_ALIAS = "/tilewright/generated"
_REWRITING_MODULES = (
    "build/units.py",
    "build/cpp_text.py",
    "build/probes.py",
    "build/rewriter.py",
    "build/threads.py",
    "source/lexing.py",
    "source/placing.py",
)
_KERNEL = re.compile(rb"__global__")
# Host code that only declares its kernels is not instrumented, and so stays fast.
_DEVICE_FUNCTION = re.compile(rb"__(?:global|aicore)__(?![^;{}#=]*\)\s*;)")
_TUPLES = re.compile(
    rb"Make(?:Shape|Stride|Coord|Layout)\b|Crd2Idx|is_layout<|AscendC::(?:Shape|Stride|Coord|Layout)\b"
    rb"|Std::(?:tuple|get|make_|tie|index_sequence|forward|move|Int\b)|namespace (?:AscendC::)?Std\b"
)
_CUBE_BUILT_INS = re.compile(rb"_cbuf_to_|copy_gm_to_cbuf|copy_matrix_cc_to_")
_IMAGE_LOADS = re.compile(rb"\bAipp[A-Z]|SetAippFunctions|LoadImageToLocal")
# What the vendor's compiler knows with no #include.
_BUILT_IN_HEADERS = (
    (_KERNEL, "ascendc/keywords.h"),
    (_KERNEL, "ascendc/types.h"),
    (NARROW_FLOAT, "ascendc/types.h"),
    (LAUNCH_OPENING, "tilewright/launcher.h"),
    (_TUPLES, "ascendc/layout.h"),
    (LOCAL_QUALIFIER, "tilewright/local_address.h"),
    (_CUBE_BUILT_INS, "ascendc/cube/built_ins.h"),
    (_IMAGE_LOADS, "ascendc/cube/image.h"),
)
_TREE = "tree"
_GENERATED = "generated"
_ABSOLUTE_INCLUDE = re.compile(rb'(#[ \t]*include[ \t]*")(/[^"\n\0]*)')


@dataclass(frozen=True)
class Unit:
    source: Path | Generated
    files: Mapping[Path, bytes]
    headers: tuple[Generated, ...]
    forced: tuple[str, ...]
    include_dirs: tuple[Path, ...]
    defines: Mapping[str, str]
    debug: bool
    has_device_code: bool
    extension: str
    outside: Mapping[Path, bytes]  # What the compiler finds by itself, and reads where it lies.
    system_dirs: tuple[Path, ...]
    probes: tuple[Probe, ...]

    @property
    def host_symbols(self) -> list[str]:
        """Functions that need no checks, though they stand beside device code."""
        return [each.detail for each in self.probes if each.kind == "host"]

    @cached_property
    def key(self) -> str:
        settings = (self.source, self.headers, self.forced, self.include_dirs, sorted(self.defines.items()))
        files = (*self.files.items(), *self.outside.items())
        # Installing a library anew makes its folders anew.
        installed = (f"{folder} {folder.stat().st_mtime_ns}" for folder in self.system_dirs)
        return key_of(
            repr(settings),
            repr(self.probes),
            headers_key(self.extension),
            *installed,
            *(part for path, text in files for part in (str(path), text)),
        )


def read_unit(
    source: Path | Generated,
    options: BuildOptions,
    headers: Sequence[Generated],
    forced: Sequence[str],
) -> Unit:
    include_dirs = tuple(dict.fromkeys(map(plain_path, options.include_dirs)))
    generated = [each for each in (source, *headers) if isinstance(each, Generated)]
    texts = [os.fsencode(each.text) for each in generated]
    texts += [os.fsencode(f'#include "{name}"') for name in forced]
    paths = [source] if isinstance(source, Path) else []
    files = read_with_includes(paths, include_dirs, texts=texts)
    probes = tuple(each for each in options.probes if each.file in files)
    for path in files.keys() & options.host_lines.keys():
        files[path] = _for_host(files[path], options.host_lines[path], options.chip)
    everything = [*files.values(), *texts]
    built_in = [header for construct, header in _BUILT_IN_HEADERS if _uses(construct, everything)]
    built_in += probe_headers(probes)
    is_kernel = _uses(_KERNEL, everything)
    extension = options.chip.architecture.extension if is_kernel else ""
    built_in += ["tilewright/extension.h"] if extension else []
    own_maths = own_maths_header(everything)
    return Unit(
        source=plain_path(source) if isinstance(source, Path) else source,
        files=files,
        headers=(*forwarding_headers(everything, extension), *own_maths, *headers),
        forced=(*(each.name for each in own_maths), *dict.fromkeys(built_in), *forced),
        include_dirs=include_dirs,
        defines={**(chip_macros(options.chip) if is_kernel else {}), **options.defines},
        debug=options.debug,
        has_device_code=_uses(_DEVICE_FUNCTION, everything),
        extension=extension,
        outside=read_with_includes([], implicit_include_dirs(), texts=everything),
        system_dirs=options.system_dirs,
        probes=probes,
    )


def device_macro_tests(chip: AscendChip) -> re.Pattern[bytes]:
    """A directive that tests one of the chip's macros."""
    return re.compile(rb"^[ \t]*#[ \t]*(?:el)?if.*%s.*" % _device_macros(chip).pattern, re.MULTILINE)


def _device_macros(chip: AscendChip) -> re.Pattern[bytes]:
    table = chip.architecture
    names = "|".join([*table.macros, *table.macros_of("vector"), *table.macros_of("cube")])
    return re.compile(rf"\b(?:{names})\b".encode())


def _for_host(text: bytes, host_lines: Sequence[range], chip: AscendChip) -> bytes:
    """One compile serves host and device, so the host's functions test names that are not defined."""

    def renamed(test: re.Match[bytes]) -> bytes:
        is_on_host = any(line_at(text, test.start()) in each for each in host_lines)
        return _device_macros(chip).sub(rb"TILEWRIGHT_NOT\g<0>", test[0]) if is_on_host else test[0]

    return device_macro_tests(chip).sub(renamed, text)


def _uses(construct: re.Pattern[bytes], texts: Sequence[bytes]) -> bool:
    return any(_is_in(construct, text) for text in texts)


@lru_cache(maxsize=1024)
def _is_in(construct: re.Pattern[bytes], text: bytes) -> bool:
    """Each kernel of a file asks this about the same texts."""
    return bool(construct.search(text) and construct.search(code_of(text)))


@cache
def rewriting_key() -> str:
    """Changes with the code that turns a unit into what the compiler reads."""
    package = Path(__file__).parent.parent
    return key_of(*((package / name).read_bytes() for name in _REWRITING_MODULES))


def chip_macros(chip: AscendChip) -> dict[str, str]:
    """What the vendor's compiler defines for kernel code."""
    macros = {name: str(value) for name, value in chip.architecture.macros.items()}
    for memory in ("ub", "l1", "l0a", "l0b", "l0c", "bias_table"):
        macros[f"TILEWRIGHT_{memory.upper()}_BYTES"] = str(getattr(chip, f"{memory}_bytes") or 0)
    return macros | dict.fromkeys(chip.architecture.macros_of("vector"), "1")


def write_unit(unit: Unit, scratch: Path, native_flags: Sequence[str]) -> list[str]:
    """Write the copies into `scratch`, and give the arguments that compile them there."""
    for path, text in unit.files.items():
        _write(scratch / copy_of(path), str(path), text, unit)
    for each in (unit.source, *unit.headers):
        if isinstance(each, Generated):
            _write(
                scratch / _GENERATED / each.name,
                f"{GENERATED_ALIAS}/{each.name}",
                os.fsencode(each.text),
                unit,
            )
    for folder in unit.include_dirs:
        (scratch / copy_of(folder)).mkdir(parents=True, exist_ok=True)
    source = copy_of(unit.source) if isinstance(unit.source, Path) else f"{_GENERATED}/{unit.source.name}"
    return [
        *(f"-I{copy_of(folder)}" for folder in unit.include_dirs),
        *(f"-I{_GENERATED}", *native_flags, "-iquote."),
        *(f"-isystem{folder}" for folder in unit.system_dirs),
        *(f"-D{name}={text}" for name, text in unit.defines.items()),
        *(word for each in unit.forced for word in ("-include", each)),
        *("-x", "c++", source),
    ]


def copy_of(path: Path) -> str:
    """Where the compiler finds it, from the scratch folder."""
    return f"{_TREE}{path}"


def _write(copy: Path, name: str, text: bytes, unit: Unit) -> None:
    text = _ABSOLUTE_INCLUDE.sub(lambda match: match[1] + _TREE.encode() + os.path.normpath(match[2]), text)
    copy.parent.mkdir(parents=True, exist_ok=True)
    text = rewrite(text, has_threads=bool(unit.extension))
    text = with_probes(text, [each for each in unit.probes if str(each.file) == name])
    copy.write_bytes(b"#line 1 %s\n%s\n" % (cpp_string(Path(name)).encode(), text))
