from pathlib import Path

import numpy as np
import pytest
from support.fractals import whole_numbers
from support.kernels import Kernels, unwritten


@pytest.fixture(scope="module")
def kernels():
    return Kernels(Path(__file__).with_name("built_ins.cpp"), optimise=False)


def test_a_product_in_the_c_api(kernels):
    a, b, c = whole_numbers("float16", 19, 32), whole_numbers("float16", 27, 32), unwritten("float16", 19, 27)
    assert kernels.findings("product_in_c", a, b, c, 19, 27) == []
    np.testing.assert_array_equal(c.array, np.maximum(a.astype(float) @ b.T, 0))


def test_a_mixed_kernel_of_built_ins_runs_and_is_checked(kernels):
    for m, k, n in [(16, 16, 16), (37, 48, 21)]:
        a, b, c = whole_numbers("float16", m, k), whole_numbers("float16", k, n), unwritten("float32", m, n)
        assert kernels.findings("doubled_product", a, b, c, m, k, n, True) == []
        np.testing.assert_array_equal(c.array, 2 * a.astype(float) @ b)
    findings = kernels.findings("doubled_product", a, b, c, m, k, n, False)
    assert {finding.code for finding in findings} == {"pipe-race"}
