import shutil
from pathlib import Path

import numpy as np
import pytest

import tilewright as tw

SOURCE = Path(__file__).with_name("unset_members.cpp")
LINES = {line.rpartition("// ")[2]: number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)}


def findings(mode):
    tensors = {"inputs": {"x": "float32[8]"}, "outputs": {"y": "float32[8]"}}
    return (
        tw.run_cases(
            SOURCE, kernel="doubling", **tensors, attrs={"mode": mode}, block_dim=1, reference="2 * x"
        )
        .results[0]
        .findings
    )


@pytest.mark.skipif(not shutil.which("addr2line"), reason="needs addr2line")
@pytest.mark.parametrize(("mode", "member"), [(1, "flag"), (2, "sum"), (3, "offset")])
def test_the_line_that_reads_an_unset_member_is_named(mode, member):
    undefined = [each for each in findings(mode) if each.code == "undefined-value"]
    assert [each.line for each in undefined if each.line in map(LINES.get, ("flag", "sum", "offset"))] == [
        LINES[member]
    ]


@pytest.mark.parametrize("mode", [0, 4])
def test_a_member_that_is_set_or_only_copied_is_no_finding(mode):
    assert list(findings(mode)) == []


def test_fetching_the_arguments_leaves_the_paint_in_place():
    x, y = np.zeros((2, 1), np.float32)
    with tw.load(SOURCE, kernel="small") as small:
        small.launch(x, y, 0, block_dim=1)
    assert y.tobytes() == b"\xfe" * 4
