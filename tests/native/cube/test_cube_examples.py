import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.fractals import whole_numbers

import tilewright as tw

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(scope="module")
def operators():
    with tw.load(EXAMPLES / "matmul") as matmul, tw.load(EXAMPLES / "matmul_activation") as fused:
        yield matmul, fused


@settings(max_examples=15)
@given(*[st.integers(1, 400)] * 3)
@example(1, 1, 1)
@example(129, 257, 264)
@example(1025, 20, 1100)
def test_both_examples_match_numpy_with_no_finding(operators, m, k, n):
    a, b = whole_numbers("float16", m, k), whole_numbers("float16", k, n, seed=1)
    bias = whole_numbers("float32", n)
    product = np.float32(a) @ np.float32(b)
    plain, fused = operators[0].run(a, b), operators[1].run(a, b, bias, slope=0.25)
    assert [str(finding) for finding in (*plain.findings, *fused.findings)] == []
    np.testing.assert_array_equal(plain.outputs["c"], product)
    np.testing.assert_array_equal(
        fused.outputs["y"], np.float16(np.maximum(product + bias, (product + bias) / 4))
    )


def test_a_matmul_object_with_no_system_workspace_is_warned_of(tmp_path):
    project = shutil.copytree(EXAMPLES / "matmul_activation", tmp_path / "bare")
    (host,) = (project / "op_host").glob("*.cpp")
    host.write_text(host.read_text().replace("platform.GetLibApiWorkSpaceSize()", "0"))
    with tw.load(project) as operator:
        (finding,) = operator.run("[16,16]", "[16,16]", "[16]").findings
    assert (finding.code, finding.severity) == ("tiling-mismatch", "warning")
    assert "asks for no workspace" in finding.message
