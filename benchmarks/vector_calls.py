"""CPU time of single vector calls, with all checks on, beside NumPy doing the same to one tile."""

import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

import tilewright as tw

TILE, SMALL = 4096, 64
ROUNDS, CALLS_PER_ROUND = 5, 20_000
# x, y and z are float, g and h half, and bits uint8_t.
CALLS = {
    "Add(z, x, y, n)": "np.add(x, y, out=z)",
    "Add(h, g, g, n)": "np.add(g, g, out=h)",
    "Exp(z, x, n)": "np.exp(x, out=z)",
    "Ln(z, x, n)": "np.log(x, out=z)",
    "Duplicate(z, 1.0f, n)": "z.fill(1)",
    "Cast(h, x, RoundMode::CAST_RINT, n)": "h[:] = x",
    "Compare(bits, x, y, CMPMODE::LT, n)": "np.packbits(x < y)",
    "Mul(z, x, y, 64, n / 64, {1, 1, 0, 8, 8, 1})": "x.reshape(-1, 64) * y[: len(y) // 64, None]",
    "ReduceSum(z, x, y, n)": "x.sum()",
}
CASES = "\n".join(
    f"case {number}: for (int i = 0; i < {CALLS_PER_ROUND}; ++i) {call}; break;"
    for number, call in enumerate(CALLS)
)
SOURCE = f"""#include "kernel_operator.h"
using namespace AscendC;

__global__ __vector__ void timed(int32_t which, int32_t n) {{
    LocalMemAllocator<Hardware::UB> ub;
    auto x = ub.Alloc<float>({TILE}), y = ub.Alloc<float>({TILE}), z = ub.Alloc<float>({TILE});
    auto g = ub.Alloc<half>({TILE}), h = ub.Alloc<half>({TILE});
    auto bits = ub.Alloc<uint8_t>({TILE});
    Duplicate(x, 1.5f, {TILE});
    Duplicate(y, 0.5f, {TILE});
    Duplicate(g, half(1.5f), {TILE});
    switch (which) {{ {CASES} }}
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
        kernel = tw.load(path, kernel="timed")
        print(f"{'best round':46}{f'{SMALL} elements':>24}{f'{TILE} elements':>24}")
        for which, (call, statement) in enumerate(CALLS.items()):
            cells = []
            for count in (SMALL, TILE):
                launches = [kernel.launch(which, count, block_dim=1).launches[0] for _ in range(ROUNDS)]
                ours = min(each.cpu_seconds for each in launches) / CALLS_PER_ROUND * 1e9
                ratio = ours / numpy_nanoseconds(statement, count)
                cells.append(f"{ours:8.0f} ns {ratio:5.2f}× NumPy")
            print(f"{call:46}{''.join(cells)}")


if __name__ == "__main__":
    main()
