import shutil
import subprocess
import sys

import pytest
from support.trees import write_tree

KERNEL = """#include "kernel_operator.h"
extern "C" __global__ __aicore__ void count(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
    int32_t block = AscendC::GetBlockIdx();
    int32_t doubled = 2 * block;
    AscendC::printf("%d", doubled);
}
"""
HOST = """#include "register/op_def_registry.h"
ge::graphStatus Tile(gert::TilingContext* context) { return context->SetBlockDim(4); }
struct Count : ops::OpDef {
    explicit Count(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Count);
"""


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_gdb_stops_in_the_kernel_and_at_the_users_lines(tmp_path):
    root = write_tree(tmp_path / "算子 a", {"op_kernel/count.cpp": KERNEL, "op_host/count.cpp": HOST})
    typed = "step\nframe\nbreak count.cpp:5 if block == 3\ncontinue\nprint doubled\ncontinue\nquit\n"
    argv = [sys.executable, "-m", "tilewright", "run", root, "--input", "x=float32[8]", "--debug"]
    ended = subprocess.run(argv, input=typed, capture_output=True, text=True, timeout=600)
    if "ptrace" in ended.stderr:
        pytest.skip("this computer lets no debugger attach")
    assert "breakpoint 1, count (" in ended.stderr
    assert "count.cpp:4" in ended.stderr
    assert "$1 = 6" in ended.stderr
    assert ended.returncode == 0

    ended = subprocess.run(argv, input="quit\n", capture_output=True, text=True, timeout=600)
    assert (ended.returncode, "gdb ended before the run did" in ended.stderr) == (2, True)
