import re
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


TENSORS = """#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void show(GM_ADDR x, GM_ADDR y) {
    TPipe pipe;
    TBuf<> first, second;
    pipe.InitBuffer(first, 64);
    pipe.InitBuffer(second, 32);
    GlobalTensor<bfloat16_t> in;
    GlobalTensor<float> out;
    in.SetGlobalBuffer((__gm__ bfloat16_t*)x);
    out.SetGlobalBuffer((__gm__ float*)y, 2);
    out.SetValue(1, 7);
    LocalTensor<half> values = second.Get<half>();
    Duplicate(values, half(0.25), 3);
    PipeBarrier<PIPE_ALL>();
    half chosen = values.GetValue(2);
    if (float(values.GetValue(5)) > 0) out.SetValue(0, chosen);
}
"""


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_gdb_stops_at_a_finding_and_shows_tensors(tmp_path):
    root = write_tree(tmp_path, {"show.cpp": TENSORS})
    shown = ["values", "in", "out", "values.GetValue(1)", "in.GetValue(1)", "chosen", "values.GetSize()"]
    typed = (
        "set width 0\nnext-finding typo\nnext-finding\n"
        + "".join(f"print {each}\n" for each in shown)
        + "quit\ny\n"
    )
    case = ["--input", "x=bfloat16[2]:=1.5,-2", "--output", "y=float32[2]", "--block-dim", "1"]
    argv = [sys.executable, "-m", "tilewright", "run", root / "show.cpp", *case, "--debug"]
    printed = subprocess.run(argv, input=typed, capture_output=True, text=True, timeout=600).stderr
    if "ptrace" in printed:
        pytest.skip("this computer lets no debugger attach")
    assert "'typo'" in printed
    assert re.search(r"error\[undefined-value\] \S*show.cpp:17", printed), printed
    assert re.search(r"\$1 = LocalTensor<half> .*UB\+64, 16 .*3-15\) = \{0.25, 0.25, 0.25, \?", printed), (
        printed
    )
    assert re.search(r"\$2 = .*GM x\+0, 2 .*\{1.5, -2\}", printed), printed
    assert re.search(r"\$3 = .*\{\?, 7\}", printed), printed
    assert re.findall(r"\$[4-7] = (\S+)", printed) == ["0.25", "-2", "0.25", "16"], printed
