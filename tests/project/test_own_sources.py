import pytest
from support.trees import write_tree

from tilewright.chips import load_chip
from tilewright.project import discover
from tilewright.project.operators import find_operators, operators_in
from tilewright.project.own_sources import newer_part_needed, with_own_sources
from tilewright.project.survey import survey

A2, NEWER = load_chip("910B1"), load_chip("950PR")
DEFINITION, TILING = "OP_ADD(Abs);", "IMPL_OP_OPTILING(Abs).Tiling(f);"


def kernel(name):
    return f"__global__ __aicore__ void {name}(GM_ADDR x) {{}}\n"


def sources(folder, files, chip):
    project = with_own_sources(discover(write_tree(folder, files)), chip)
    return [path.relative_to(folder).as_posix() for path in (project.kernel_source, *project.host_sources)]


def test_files_in_the_chips_folder_replace_their_namesakes(tmp_path):
    usual = {"op_kernel/abs.cpp": kernel("abs"), "op_host/abs.cpp": DEFINITION}
    own = {"op_kernel/arch35/abs.cpp": kernel("abs"), "op_host/arch35/abs.cpp": DEFINITION}
    other = {"op_host/arch35/neg.cpp": "OP_ADD(Neg);"}
    assert sources(tmp_path, usual | own | other, A2) == [*usual]
    assert sources(tmp_path, usual | own | other, NEWER) == [*own]


def test_template_style_takes_the_chips_entry_and_tiling(tmp_path):
    files = {
        "op_kernel/abs_apt.cpp": kernel("abs"),
        "op_host/abs_def.cpp": DEFINITION,
        "op_host/arch35/abs_tiling_arch35.cpp": TILING,
    }
    older = {"op_kernel/abs.cpp": kernel("abs"), "op_host/arch22/abs_tiling.cpp": TILING}
    assert sources(tmp_path / "both", files | older, NEWER) == [*files]
    assert sources(tmp_path / "alone", files, NEWER) == [*files]


def test_a_kernel_may_lie_in_a_folder_beside_its_host_code(tmp_path):
    host = {"abs/op_host/abs.cpp": DEFINITION + DEFINITION.replace("Abs", "Neg")}
    kernels = {"abs/op_kernel/abs.cpp": kernel("abs"), "neg/op_kernel/arch35/neg.cpp": kernel("neg")}
    found = find_operators(survey(write_tree(tmp_path, host | kernels)))
    assert {each.op_type: each.kernel_source for each in found} == {
        name: tmp_path / path for name, path in zip(("Abs", "Neg"), kernels, strict=True)
    }
    assert list(operators_in(tmp_path / "abs", survey(tmp_path))) == found


def test_an_operator_that_lies_only_in_the_chips_folders_is_found(tmp_path):
    files = {"op_kernel/arch35/abs.cpp": kernel("abs"), "op_host/arch35/abs.cpp": DEFINITION}
    assert sources(tmp_path, files, NEWER) == [*files]


@pytest.mark.parametrize(
    ("opening", "part"),
    [
        ('#include "new.h"', "Ascend950PR"),
        ('#if __NPU_ARCH__ == 3510\n#include "new.h"\n#endif', None),
        ('#ifndef NEW\n#else\n#include "new.h"\n#endif', None),
        ("// no RegTensor here", None),
        ("int threadIdx = 0;", None),
        ("inline int lane() { return threadIdx.x; }", "Ascend950PR"),
    ],
)
def test_code_that_only_a_newer_chip_runs_gets_that_chip(tmp_path, opening, part):
    header = "#ifndef NEW_H\n#define NEW_H\n__simd_vf__ inline void f() {}\n#endif\n"
    folder = write_tree(tmp_path, {"abs.cpp": f"{opening}\n{kernel('abs')}", "new.h": header})
    assert newer_part_needed(discover(folder / "abs.cpp"), A2) == part
