from pathlib import Path

import numpy as np
import pytest
from support.fractals import whole_numbers
from support.kernels import Kernels, unwritten

SOURCE = Path(__file__).with_name("checks.cpp")
# What each mistake is reported as, and at which call.
MISTAKES = {
    "small L0A": ("local-out-of-bounds", "LoadData", "LoadData"),
    "no event before load": ("pipe-race", "MTE2", "LoadData"),
    "repeats wrap": ("bad-parameter", "holds as 2", "LoadData"),
    "transposed floats": ("bad-parameter", "ifTranspose", "LoadData"),
    "squares collide": ("bad-parameter", "twice", "LoadDataWithTranspose"),
    "map too wide": ("bad-parameter", "l1W", "LoadData"),
    "table gap wraps": ("bad-parameter", "holds as 0", "DataCopy"),
    "ReLU tensor": ("bad-parameter", "setRelu", "SetFixPipeConfig"),
    "half sums": ("not-on-chip", "half times half into half", "Mmad"),
    "factor in L1": ("not-on-chip", "must be in L0A", "Mmad"),
    "misaligned sums": ("misaligned", "1024 B", "Mmad"),
    "bias ignored": ("bad-parameter", "starts its result from zero", "Mmad"),
    "no barrier": ("pipe-race", "PipeBarrier<PIPE_M>", "Mmad"),
    "flag set twice": ("flag-misuse", "no Fixpipe has cleared", "Mmad"),
    "flag never set": ("flag-misuse", "no Mmad has set", "Fixpipe"),
    "no unit flag": ("pipe-race", "FIX", "Fixpipe"),
    "no quantPre": ("bad-parameter", "QuantMode_t::F322F16", "Fixpipe"),
    "no conversion": ("not-on-chip", "float into int16_t", "Fixpipe"),
    "ragged NZ": ("bad-parameter", "multiple of 16", "Fixpipe"),
    "rows collide": ("bad-parameter", "twice", "Fixpipe"),
}
A, B = whole_numbers("float16", 20, 20), whole_numbers("float16", 20, 24)


@pytest.fixture(scope="module")
def kernels():
    return Kernels(SOURCE)


def arguments(mistake):
    return "product", A, B, unwritten("float16", 20, 24), mistake.encode() + b"\0"


def test_padding_that_nothing_wrote_spoils_no_result(kernels):
    call = arguments("")
    assert [str(finding) for finding in kernels.findings(*call)] == []
    np.testing.assert_array_equal(call[3].array, np.float32(A) @ np.float32(B))


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_reported_at_its_call(kernels, mistake):
    code, words, call = MISTAKES[mistake]
    lines = SOURCE.read_text().splitlines()
    findings = kernels.findings(*arguments(mistake))
    assert any(
        each.code == code
        and words in f"{each.message} {each.why} {each.hint}"
        and call in lines[each.line - 1]
        for each in findings
    ), [str(each) for each in findings]


@pytest.mark.parametrize(
    ("mistake", "spoiled"),
    [
        ("row missing", 24),
        ("columns missing", 20 * 8),
        ("k rounded up", 20 * 24),
        ("sum never started", 20 * 24),
    ],
)
def test_an_undefined_factor_spoils_its_rows_or_columns(kernels, mistake, spoiled):
    (fault,) = kernels.launch(*arguments(mistake)).faults
    assert (fault.kind, fault.facts["bytes"]) == ("undefined.computed-output", 2 * spoiled)


@pytest.mark.parametrize(("padded_k", "wanted"), [(20, []), (21, ["undefined.computed-output"])])
def test_undefined_integers_are_harmless_against_zeros(kernels, padded_k, wanted):
    a, b = whole_numbers("int8", 16, 32), whole_numbers("int8", 20, 32)
    outcome = kernels.launch("integers", a, b, unwritten("int32", 16, 32), padded_k)
    assert [fault.kind for fault in outcome.faults] == wanted
