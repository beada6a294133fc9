"""CPU time of single vector calls, with all checks on, beside NumPy doing the same to one tile."""

import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

import tilewright as tw

TILE, SMALL = 4096, 64
ROUNDS, CALLS_PER_ROUND = 40, 100
# x, y and z are float, g and h half, and bits uint8_t.
CALLS = {
    "Add(z, x, y, n)": "np.add(x, y, out=z)",
    "Add(h, g, g, n)": "np.add(g, g, out=h)",
    "Exp(z, x, n)": "np.exp(x, out=z)",
    "Ln(z, x, n)": "np.log(x, out=z)",
    "Duplicate(z, 1, n)": "z.fill(1)",
    "Cast(h, x, RoundMode::CAST_RINT, n)": "h[:] = x",
    "Compare(bits, x, y, CMPMODE::LT, n)": "np.packbits(x < y)",
    "Mul(z, x, y, 64, n / 64, {1, 1, 0, 8, 8, 1})": "x.reshape(-1, 64) * y[: len(y) // 64, None]",
    "ReduceSum(z, x, y, n)": "x.sum()",
}
CASES = "\n".join(
    f"case {number}: for (int i = 0; i < {CALLS_PER_ROUND}; ++i) {call}; break;"
    for number, call in enumerate(CALLS)
)
SOURCE = f"""#include <time.h>
#include "kernel_operator.h"
using namespace AscendC;

static double cpu_nanoseconds() {{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}}

__global__ __vector__ void timed(__gm__ double* rounds, int32_t which, int32_t n) {{
    LocalMemAllocator<Hardware::UB> ub;
    auto x = ub.Alloc<float>({TILE}), y = ub.Alloc<float>({TILE}), z = ub.Alloc<float>({TILE});
    auto g = ub.Alloc<half>({TILE}), h = ub.Alloc<half>({TILE});
    auto bits = ub.Alloc<uint8_t>({TILE});
    Duplicate(x, 1.5, {TILE});
    Duplicate(y, 0.5, {TILE});
    Duplicate(g, 1.5, {TILE});
    for (int round = 0; round < {ROUNDS}; ++round) {{
        const double start = cpu_nanoseconds();
        switch (which) {{ {CASES} }}
        rounds[round] = (cpu_nanoseconds() - start) / {CALLS_PER_ROUND};
    }}
}}
"""


def numpy_nanoseconds(statement: str, count: int) -> float:
    names = {name: np.full(count, 1.5, np.float32 if name in "xyz" else np.float16) for name in "xyzgh"}
    timer = timeit.Timer(statement, timer=time.thread_time_ns, globals={"np": np, **names})
    return min(timer.repeat(ROUNDS, CALLS_PER_ROUND)) / CALLS_PER_ROUND


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "timed.cpp"
        path.write_text(SOURCE)
        kernel, rounds = tw.load(path, kernel="timed"), np.zeros(ROUNDS)
        print(f"{'best round':46}{f'{SMALL} elements':>24}{f'{TILE} elements':>24}")
        for which, (call, statement) in enumerate(CALLS.items()):
            cells = []
            for count in (SMALL, TILE):
                kernel.launch(rounds, which, count, block_dim=1)
                ratio = rounds.min() / numpy_nanoseconds(statement, count)
                cells.append(f"{rounds.min():8.0f} ns {ratio:5.2f}× NumPy")
            print(f"{call:46}{''.join(cells)}")


if __name__ == "__main__":
    main()
