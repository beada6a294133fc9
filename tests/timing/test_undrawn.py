"""`--timing-only` leaves large tensors undrawn: the kernel sees their first pages again and again."""

import pytest
from pytest import approx

SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void steered(GM_ADDR x, int at, int way) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 16384);
    LocalTensor<float> data = buffer.Get<float>();
    GlobalTensor<float> from;
    from.SetGlobalBuffer((__gm__ float*)x);
    DataCopy(data, from[at], 4096);
    PipeBarrier<PIPE_ALL>();
    const float value = way == 0 ? 1 : way == 1 ? from.GetValue(at) : ((__gm__ float*)x)[at];
    for (int i = 0; i < (value > 0 ? 10 : 1); ++i) Exp(data, data, 4096);
}
"""
NOT_READ, BY_GET_VALUE, BY_POINTER = range(3)
# An Exp of 64 repeats takes 22 + 2 x 64 cycles at 1850 MHz.
TEN_EXP_US = 10 * 150 / 1850


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("undrawn") / "steered.cpp"
    path.write_text(SOURCE)
    return path


@pytest.fixture
def profile(cli, source):
    def run(length, at, way):
        words = (f"--input=x=float32[{length}]:1..2", f"--attr=at={at}", f"--attr=way={way}", "--block-dim=1")
        return cli("profile", source, *words, "--timing-only", "--max-memory=512MiB", "--json")

    return run


def test_a_tensor_that_is_only_copied_takes_no_memory(profile):
    (launch,) = profile(2**31, 2**30, NOT_READ).json["launches"]
    assert launch["busy_us"]["vec"] == approx(TEN_EXP_US)


@pytest.mark.parametrize("way", [BY_GET_VALUE, BY_POINTER])
@pytest.mark.parametrize("at", [0, 2**19, 2**20 - 8, 2**20])
def test_a_value_that_steers_the_kernel_is_drawn(profile, at, way):
    (launch,) = profile(2**20 + 4096, at, way).json["launches"]
    assert launch["busy_us"]["vec"] == approx(TEN_EXP_US)


@pytest.mark.parametrize("way", [BY_GET_VALUE, BY_POINTER])
def test_so_is_one_of_a_tensor_too_large_to_draw(profile, way):
    (launch,) = profile(2**31, 2**30 + 77, way).json["launches"]
    assert launch["busy_us"]["vec"] == approx(TEN_EXP_US)
