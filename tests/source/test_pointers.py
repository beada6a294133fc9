"""A pointer whose origin is lost is held to the tensor that it lies in, unless it may have left its own."""

import pytest

from tilewright.build.options import BuildOptions
from tilewright.build.reading import read_device_code
from tilewright.chips import load_chip

KERNEL = """#include "kernel_operator.h"
__aicore__ inline __ubuf__ float* Move(__ubuf__ float* from, int by) { return from + by; }
__global__ __aicore__ void kernel(int n, unsigned size) {
    AscendC::LocalTensor<float> tensor;
    auto* start = (__ubuf__ float*)tensor.GetPhyAddr();
    int row = 0, back = 4 - size;
    while (row < n) row += 2;
    __ubuf__ float* kept[] = {%s};
    __ubuf__ float* lost = kept[0];
    lost[n] = start[n] = 0;
}"""


@pytest.mark.parametrize(
    ("value", "is_held"),
    [
        ("Move(start, size)", True),
        ("Move(start, 8 * row)", True),
        ("Move(start, n)", False),
        ("Move(start, back)", False),
        ("n + start", False),
        ("start, start + n", False),
        ("(__ubuf__ float*)((uint64_t)start + n)", False),
        ("Move(start, -n)", False),
        ("&start[-1]", False),
        ("start + -n", False),
    ],
)
def test_a_pointer_that_may_have_gone_back_is_not_held(tmp_path, value, is_held):
    (source := tmp_path / "a.cpp").write_text(KERNEL % value)
    reading = read_device_code(source, BuildOptions(load_chip("Ascend910B1")))
    assert any(each.text == b"lost[n]" for each in reading.probes) == is_held
    assert any(each.text == b"start[n]" for each in reading.probes)
