"""A float16 matmul with all checks on, beside NumPy's float32 matmul on the same processors."""

from pathlib import Path

import numpy as np
from emulation import best_launch_seconds, best_seconds
from targets import finish, report

import tilewright as tw

EXAMPLES = Path(__file__).parents[1] / "examples"
SIDE = 2048
TARGET = 4


def measure(name, operator, inputs, numpy_seconds):
    assert operator.run(*inputs).status == "ok"
    ours = best_launch_seconds(lambda: operator.run(*inputs, reference=False))
    detail = f"{ours * 1e3:.0f} ms against NumPy's {numpy_seconds * 1e3:.0f} ms"
    report(f"{name}, {SIDE}³", ours / numpy_seconds, most=TARGET, unit="{:.2f}×", detail=detail)


def main():
    wide = np.random.default_rng(0).uniform(-1, 1, (3, SIDE, SIDE)).astype(np.float32)
    a, b = wide[:2].astype(np.float16)
    numpy_seconds = best_seconds(lambda: np.matmul(wide[0], wide[1], out=wide[2]))
    with tw.load(EXAMPLES / "matmul") as matmul:
        measure("Raw instructions", matmul, (a, b), numpy_seconds)
    with tw.load(EXAMPLES / "matmul_activation") as fused:
        measure("The Matmul object, with an activation", fused, (a, b, wide[0, 0]), numpy_seconds)
    finish()


if __name__ == "__main__":
    main()
