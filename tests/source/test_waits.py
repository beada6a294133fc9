"""Which loops the reading takes for a wait on another core."""

from tilewright.build.options import BuildOptions
from tilewright.build.reading import read_device_code
from tilewright.chips import load_chip

WAITS = [
    "while (gm.GetValue(0) != 1) {}",
    "while (*flag == 0) {}",
    "while (Read(gm) < n) PipeBarrier<PIPE_ALL>();",
    "do { DataCopy(ub, gm, 8); PipeBarrier<PIPE_ALL>(); n = ub.GetValue(0); } while (n != 1);",
    "do { n = 0; for (int i = 0; i < 4; ++i) n += gm.GetValue(16 * i); } while (n < 4);",
    "for (int tries = 0; tries < 100; ++tries) if (gm.GetValue(0)) break;",
    "while (gm.GetValue(0) == 0 && ++n < 100) {}",
]
OTHERS = [
    "while (n != 0) n = gm.GetValue(n);",
    "while (gm.GetValue(n) != 0) ++n;",
    "while (*flag++) {}",
    "while (gm.GetValue(0) != 0) gm = gm[1];",
    "while (gm.GetValue(0) < 5) gm.SetValue(0, gm.GetValue(0) + 1);",
    "while (Next(gm, n) != 0) {}",
    "for (int i = 0; i < 8; ++i) DataCopy(ub, gm, 8);",
    "for (int i = 0; i < 8; ++i) if (gm.GetValue(i)) break;",
    "for (int i = 0; i < 8; ++i) { const int at = 2 * i; if (flag[at]) break; }",
    "for (int i = 0; i < gm.GetValue(0); ++i) Adds(ub, ub, 1, 8);",
]
OPENING = """#include "kernel_operator.h"
using namespace AscendC;
__aicore__ inline int Read(GlobalTensor<int> gm) { return gm.GetValue(0); }
__aicore__ inline int Next(GlobalTensor<int> gm, int& at) { return gm.GetValue(at++); }
__global__ __aicore__ void loops(__gm__ int* flag, int n) { GlobalTensor<int> gm; LocalTensor<int> ub;"""


def test_a_wait_is_a_loop_whose_passes_all_read_the_same(tmp_path):
    lines = [*OPENING.splitlines(), *WAITS, *OTHERS, "}"]
    (source := tmp_path / "loops.cpp").write_text("\n".join(lines))
    probes = read_device_code(source, BuildOptions(load_chip("Ascend910B1"))).probes
    assert [lines[each.line - 1] for each in probes if each.kind == "wait"] == WAITS
