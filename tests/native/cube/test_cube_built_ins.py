from pathlib import Path

import numpy as np
from support.fractals import whole_numbers
from support.kernels import Kernels, unwritten


def test_a_mixed_kernel_of_built_ins_runs_and_is_checked():
    kernels = Kernels(Path(__file__).with_name("built_ins.cpp"), optimise=False)
    for m, k, n in [(16, 16, 16), (37, 48, 21)]:
        a, b, c = whole_numbers("float16", m, k), whole_numbers("float16", k, n), unwritten("float32", m, n)
        assert kernels.findings("doubled_product", a, b, c, m, k, n, True) == []
        np.testing.assert_array_equal(c.array, 2 * a.astype(float) @ b)
    findings = kernels.findings("doubled_product", a, b, c, m, k, n, False)
    assert {finding.code for finding in findings} == {"pipe-race"}
