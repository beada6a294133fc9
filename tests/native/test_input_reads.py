"""Later scalar reads of an input take a quick way, which must check and count them all the same."""

from pathlib import Path

import numpy as np
import pytest
from support.kernels import Kernels

from tilewright.core.trace import read_trace


@pytest.fixture(scope="module")
def kernels():
    return Kernels(Path(__file__).with_name("input_reads.cpp"))


@pytest.fixture
def x():
    array = np.arange(100, dtype=np.float32)
    array.flags.writeable = False
    return array


def test_every_read_gives_its_element_and_is_counted_in_its_own_run(kernels, x, tmp_path):
    y = np.zeros(32, np.float32)
    outcome = kernels.launch("sum", x, y, 100, 0, 1, 100, blocks=2, trace_directory=tmp_path)
    assert not outcome.faults
    assert y[::16].tolist() == [2 * x.sum()] * 2
    (path,) = tmp_path.iterdir()
    trace = read_trace(path)
    assert len(trace.cores) == 2
    for core in trace.cores:
        runs = core.records[core.records["opcode"] == trace.opcodes.index("scalar")]
        assert runs["work"].tolist() == [[0, 0, 100, 0], [0, 0, 100, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize(
    ("declared", "first", "step", "severity"),
    [(200, 99, 1, "note"), (200, 99, 50, "error"), (100, 0, -1, "error"), (50, 49, 1, "warning")],
    ids=["slack", "past the end", "before the start", "past the view"],
)
def test_a_later_read_out_of_bounds_is_found(kernels, x, declared, first, step, severity):
    findings = kernels.findings("sum", x, np.zeros(1, np.float32), declared, first, step, 2)
    assert [each.severity for each in findings if each.code == "gm-out-of-bounds"] == [severity]
