"""A float16 matmul with all checks on, beside NumPy's float32 matmul on the same processors."""

from pathlib import Path

import numpy as np
from emulation import best_launch_seconds, best_seconds

import tilewright as tw

EXAMPLES = Path(__file__).parents[1] / "examples"
SIDE = 2048
TARGET = 4


def report(name, operator, inputs, numpy_seconds):
    assert operator.run(*inputs).status == "ok"
    ours = best_launch_seconds(lambda: operator.run(*inputs, reference=False))
    figures = f"{ours * 1e3:.0f} ms, {ours / numpy_seconds:.2f}× NumPy's {numpy_seconds * 1e3:.0f} ms"
    print(f"{name}, {SIDE}³: {figures} (target {TARGET}×)")


def main():
    wide = np.random.default_rng(0).uniform(-1, 1, (3, SIDE, SIDE)).astype(np.float32)
    a, b = wide[:2].astype(np.float16)
    numpy_seconds = best_seconds(lambda: np.matmul(wide[0], wide[1], out=wide[2]))
    with tw.load(EXAMPLES / "matmul") as matmul:
        report("Raw instructions", matmul, (a, b), numpy_seconds)
    with tw.load(EXAMPLES / "matmul_activation") as fused:
        report("The Matmul object, with an activation", fused, (a, b, wide[0, 0]), numpy_seconds)


if __name__ == "__main__":
    main()
