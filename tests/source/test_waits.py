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
# Each with the reads that it waits on.
WORKING = {
    "while (gm.GetValue(0) != 1) Adds(ub, ub, other.GetValue(n++), 8);": ["gm.GetValue(0)"],
    "for (int pause = 1; !*flag; pause *= 2) other.SetValue(0, pause);": ["*flag"],
    "do { n = Read(gm); ub.SetValue(0, Read(other)); } while (n != 1);": ["Read(gm)"],
    "while (!TryOnce(gm, other, ub)) {}": ["flags.GetValue(0)"],
    "for (;;) { Load(ub, gm); if (ub.GetValue(0)) break; Load(more, other); Adds(more, more, 1, 8); }": [
        "Load(ub, gm)"
    ],
    "for (int tries = 0; tries < 9; ++tries) { if (flag[1]) { n = flag[2]; break; } Adds(ub, ub, 1, 8); }": [
        "flag[1]"
    ],
    "while (n < 4) if (gm.GetValue(16 * n)) { gm.SetValue(16 * n, 0); n += other.GetValue(n); }": [
        "gm.GetValue(16 * n)"
    ],
    "for (int at = 0; at < 4;) { if (!flag[at]) continue; Load(ub, other); ++at; }": ["flag[at]"],
}
OTHERS = [
    "for (int i = 0; i < 8; ++i) { if (gm.GetValue(0)) break; DataCopy(other, ub, 8); }",
    "for (;;) { if (gm.GetValue(0)) break; if (++n == 8) break; DataCopy(other, ub, 8); }",
    "while (gm.GetValue(0)) { DataCopy(other, ub, 8); SyncAll(); }",
    "do gm.SetValue(0, ub.GetValue(n++)); while (gm.GetValue(0));",
    "for (int i = 0, j = 0; i < 8 && j < 8;) if (flag[i] < flag[j]) ++i; else ++j;",
    "for (int low = 0; low < n;) { int at = (low + n) / 2; if (flag[at]) n = at; else low = at + 1; }",
    "while (ub.GetValue(0) > 0) { Load(more, gm); Sub(ub, ub, more, 8); }",
    "do { n = 0; for (int i = 0; i < 8; ++i) if (flag[i] > 4) flag[i] = flag[i] / 2, n = 1; } while (n);",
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
__aicore__ inline void Load(LocalTensor<int> to, GlobalTensor<int> from) { DataCopy(to, from, 8); }
__aicore__ inline bool TryOnce(GlobalTensor<int> flags, GlobalTensor<int> data, LocalTensor<int> ub) {
    if (flags.GetValue(0) == 0) return false;
    DataCopy(ub, data, 8);
    return true;
}
__global__ __aicore__ void loops(__gm__ int* flag, int n) {
    GlobalTensor<int> gm, other;
    LocalTensor<int> ub, more;"""


def test_a_wait_is_a_loop_that_only_another_core_can_end(tmp_path):
    lines = [*OPENING.splitlines(), *WAITS, *WORKING, *OTHERS, "}"]
    (source := tmp_path / "loops.cpp").write_text("\n".join(lines))
    probes = read_device_code(source, BuildOptions(load_chip("Ascend910B1"))).probes
    assert [lines[each.line - 1] for each in probes if each.kind == "wait"] == [*WAITS, *WORKING]
    polls = sorted(each.text.decode() for each in probes if each.kind == "flag")
    assert polls == sorted(each for reads in WORKING.values() for each in reads)
