"""What a kernel for Ascend 950 is told when it names something that is not there, and what A2 is spared."""

from pathlib import Path

import pytest

from tilewright.build import runtime
from tilewright.build.diagnostics import CompileError, compile_error
from tilewright.chips import load_chip
from tilewright.core.errors import UnsupportedError


@pytest.mark.parametrize(
    ("complaint", "verdict"),
    [
        ("'RegTensor' was not declared in this scope", CompileError),  # It lacks its namespace.
        ("'Addd' is not a member of 'AscendC::Reg'", CompileError),
        ("'Lgamma' is not a member of 'AscendC::Simt'", UnsupportedError),
        ("'asc_update_addr_reg_b32' was not declared in this scope", UnsupportedError),
        ("'vag_b32' was not declared in this scope", UnsupportedError),
    ],
)
def test_a_slip_is_told_from_what_tilewright_lacks(complaint, verdict):
    error = compile_error(f"k.cpp:1:1: error: {complaint}", {Path("k.cpp"): b"x"}, "ascend950")
    assert type(error) is verdict


def test_a2_neither_builds_nor_includes_the_parts_of_950():
    extension = load_chip("Ascend910B1").architecture.extension
    units = runtime._sources_by_folder(runtime.native_folders("src", extension))
    reached = runtime._reached_from([name for unit in units for name in unit])
    assert len(reached) > 100
    assert not [name for name in (*reached, *runtime.include_flags(extension)) if "extensions/" in name]
