"""Every function and mode that the headers of Ascend 950 declare is named in the tests of its own part."""

import re
from pathlib import Path

from support.ascend950 import (
    accesses,
    arithmetic,
    casts,
    masks,
    pairs,
    quantising,
    rearranging,
    teamwork,
    tensors,
    thread_maths,
)

from tilewright.build import reading, runtime
from tilewright.build.toolchain import find_compiler
from tilewright.build.vendor import is_vendor_name
from tilewright.source.tree.libclang import Kind, TranslationUnit

HERE = Path(__file__).parent
HEADERS = ("kernel_operator.h", "c_api/asc_simd.h", "simt_api/cooperative_groups.h")
MODES = ("LoadDist", "StoreDist", "MaskDist", "MaskPattern")
# Calls that only ever end a run, barriers that order no load after a store, and two names of our own.
WITHOUT_RESULT = """ROUND_H asc_copy_gm2l1 __trap
    VLD_VST VST_VST VS_ALL VST_LD VLD_ST VST_ST SV_ALL ST_VLD LD_VST ST_VST SS_ALL ST_LD LD_ST ST_ST
    part lane_of"""


def code_of(*tables):
    return " ".join(row.line.code for table in tables for row in table.ROWS)


def code_by_header():
    """The first pattern that a header's path matches gives the code that must name what it declares."""
    on_registers = code_of(arithmetic, masks, rearranging, accesses, casts)
    on_tensors = (*tensors.ELEMENTWISE, *tensors.REDUCTIONS)
    return {
        "registers/pairs": code_of(pairs),
        "registers/masks": code_of(masks, accesses),
        "registers|system|keywords": on_registers,
        "simt/language": (HERE.parent / "simt" / "defects.cpp").read_text(),
        "simt": " ".join(call for call, *_ in (*thread_maths.results(False), *teamwork.ROWS)),
        "tensors": " ".join([code_of(quantising), *(each.values[0].code for each in on_tensors)]),
        "": (HERE / "transfers.cpp").read_text(),
    }


def declarations(scope):
    for node in scope.children:
        is_mode = node.kind == Kind.ENUMERATOR or (
            node.kind == Kind.VARIABLE and scope.name == "tilewright_builtins"
        )
        if node.kind in (Kind.NAMESPACE, Kind.STRUCT, Kind.CLASS) or node.name in MODES:
            yield from declarations(node) if node.name not in ("tilewright", "std") else ()
        elif is_mode or node.kind in (Kind.FUNCTION, Kind.FUNCTION_TEMPLATE, Kind.METHOD):
            header = node.site.file.partition("extensions/ascend950/include/")[2]
            # clang lists the instances of templates in the outermost scope.
            if header and not node.template:
                yield header, node.name


def test_every_instruction_has_a_row(tmp_path):
    source = tmp_path / "all.cpp"
    source.write_text("".join(f'#include "{name}"\n' for name in HEADERS))
    folders = [f"-isystem{folder}" for folder in reading._system_folders(find_compiler())]
    unit = TranslationUnit(
        ["-std=c++20", *folders, *runtime.include_flags("ascend950"), str(source)], bodies=False
    )
    declared = set(declarations(unit.root))
    assert len(declared) > 1500
    # A row would repeat a misspelt name.
    assert not [name for header, name in declared if "tensors" in header and not is_vendor_name(name)]
    named = {pattern: set(re.findall(r"\w+", code)) for pattern, code in code_by_header().items()}
    pairs_header = (runtime.NATIVE / "extensions/ascend950/include/ascend950/registers/pairs.h").read_text()
    named["registers/pairs"] |= set(re.findall(r"TILEWRIGHT_NO_PAIRS\((\w+)", pairs_header))
    anywhere = {*WITHOUT_RESULT.split(), *re.findall(r"\w+", (HERE / "public_forms.cpp").read_text())}
    untested = [
        f"{header}: {name}"
        for header, name in sorted(declared)
        # One macro gives a call its twin that ends in _sync.
        if not {name, name.removesuffix("_sync"), f"{name}_sync"}
        & (anywhere | next(names for pattern, names in named.items() if re.search(pattern, header)))
    ]
    assert not untested, "\n".join(untested)
