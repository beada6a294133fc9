"""Whatever numbers a call is given, the runtime answers with findings, and never crashes or hangs itself."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
from support.kernels import Kernels

SOURCE = Path(__file__).with_name("wild_parameters.cpp")
CALLS = [
    pytest.param(kernel, number, id=f"{number}-{name}")
    for kernel, body in re.findall(r"void (on_\w+)\((.*?)\n}", SOURCE.read_text(), re.DOTALL)
    for number, name in enumerate(re.findall(r"CALL\(([\w.:]+)", body))
]
TAME = (0, 1, 1, 1, 2, 2, 3, 4, 8, 8, 16, 32, 64)
WILD = (-1, -2, -32, 255, 256, 4095, 65535, 65536, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**40)
ROUNDS = 12
RUNTIME_FAILED = re.compile(r"crash|timeout|host|limit|.*raw-pointer")


@pytest.fixture(scope="module")
def kernels():
    return Kernels(SOURCE, optimise=False)


@pytest.mark.parametrize(("kernel", "call"), CALLS)
def test_wild_numbers_do_not_break_the_runtime(kernels, kernel, call):
    draw = random.Random(call)
    for _ in range(ROUNDS):
        numbers = [draw.choice(WILD if draw.random() < 0.25 else TAME) for _ in range(12)]
        faults = kernels.launch(kernel, np.zeros(8192, np.float32), call, np.int64(numbers)).faults
        assert not [fault.kind for fault in faults if RUNTIME_FAILED.match(fault.kind)], numbers
