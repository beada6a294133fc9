"""Right and wrong "kernels" written in NumPy, in the precision that a real one would use."""

import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.judging import passes, prepared

from tilewright.cases.compare import Tolerance, compare, parse_max_mismatch
from tilewright.cases.expected import evaluate, is_elementwise
from tilewright.cases.judging import judge
from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError
from tilewright.core.faults import ESTIMATE, HF32, Fault
from tilewright.run.tensors.mismatch import unverified_faults

f16, f32, bf16 = np.float16, np.float32, parse_dtype("bfloat16").numpy


def sum_in_order(x, axis=0):
    return np.add.accumulate(x, axis, dtype=x.dtype).take(-1, axis)


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def quantised(x):
    return np.rint(x * (f16(127) / abs(x).max(-1, keepdims=True))).astype(np.int8)


def layer_norm(x, epsilon=1e-5):
    share = x.dtype.type(1 / x.shape[-1])
    centred = x - x.sum(-1, keepdims=True) * share
    return centred / np.sqrt((centred * centred).sum(-1, keepdims=True) * share + x.dtype.type(epsilon))


def stable_order(x):
    return np.argsort(-x, kind="stable")


TIES = "f16[4,500]:steps(0.125)"
HIDDEN_POWER, POWERS = "np.asarray(x) ** np.asarray(y)", "f32[500]:-2..2 f32[500]:1..4:steps(1)"
ERF = np.vectorize(math.erf)
TWO = "f16[50000] f16[50000]"
LAYER_NORM = "(x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)"
SOFTMAX = "np.exp(x) / np.exp(x).sum(-1, keepdims=True)"
RIGHT = {
    "float sum in order": (sum_in_order, "x.sum()", "f32[100000]"),
    "positive float sum": (sum_in_order, "x.sum()", "f32[100000]:0..1"),
    "half sum by lanes": (lambda x: sum_in_order(x.reshape(-1, 128)).sum(), "x.sum()", "f16[16384]"),
    "half column sums": (sum_in_order, "x.sum(0)", "f16[256,64]"),
    "matmul": (
        lambda x, y: (x.astype(f32) @ y.astype(f32)).astype(f16),
        "x @ y",
        "f16[32,2048] f16[2048,32]",
    ),
    "cancellation": (lambda x: (np.exp(x) - np.exp(-x)) / f16(2), "np.sinh(x)", "f16[5000]"),
    "cancellation, one element": (lambda x: (np.exp(x) - np.exp(-x)) / f16(2), "np.sinh(x)", "f16[1]"),
    "magnified rounding": (lambda x, y: np.exp(x * y), "np.exp(x * y)", "f16[5000]:-3..3 f16[5000]:-3..3"),
    "near a pole": (lambda x, y: 1 / (x * x - y), "1 / (x * x - y)", "f32[5000] f32[5000]"),
    "half inside, float out": (lambda x, y: (x * y + x).astype(f32), "x * y + x", "f16[5000] f16[5000]"),
    "overflow": (lambda x, y: x / y, "x / y", "f16[5000]:-6e4..6e4 f16[5000]"),
    "NaN": (np.log, "np.log(x)", "f32[5000]"),
    "subnormal results": (softmax, SOFTMAX, "f16[2,50000]"),
    "bfloat16": (lambda x, y: x * y + x, "x * y + x", "bf16[5000] bf16[5000]"),
    "other side of a step": (
        lambda x: np.rint(x * f16(127)).astype(np.int8),
        "np.rint(x * 127)",
        "f16[50000]",
    ),
    "steps after steps": (lambda x, y: np.floor(x * y + x * f16(9.3)), "np.floor(x * y + x * 9.3)", TWO),
    "int8 through half": (lambda x: np.rint(f16(x * 100)).astype(np.int8), "np.rint(x * 100)", "f32[50000]"),
    "rounded threshold": (lambda x: np.where(x > f16(0.3), x, 0), "np.where(x > 0.3, x, 0)", "f16[50000]"),
    "step in a hidden reference": (
        lambda x: np.rint(x * f16(127)),
        "np.rint(np.asarray(x) * 127)",
        "f16[50000]",
    ),
    "cancellation in a hidden reference": (
        lambda x: np.exp(x) - f16(1),
        "np.expm1(np.asarray(x))",
        "f16[500]",
    ),
    "quantised rows": (quantised, "np.rint(x / abs(x).max(-1, keepdims=True) * 127)", "f16[64,512]"),
    "at a pole": (lambda x, y: 1 / (x * x - y), "1 / ((x - 1) * (x + 1) + 1 - y)", TWO),
    "edge of a domain": (lambda x, y: np.sqrt(x * x - y), "np.sqrt(x * x - y)", TWO),
    "another order": (lambda x, y: x * f16(0.7) - y * f16(0.7), "(x - y) * 0.7", TWO),
    "another order, narrowed": (
        lambda x, y: x * f16(0.7) - y * f16(0.7),
        "((x - y) * 0.7).astype('f2')",
        TWO,
    ),
    "on a kink": (
        lambda x: np.clip(x * f16(1 / 6) + f16(0.5), 0, 1),
        "np.clip(x + 3, 0, 6) / 6",
        "f16[9000]:-4..4:steps(0.5)",
    ),
    "near a kink": (
        lambda x: np.clip(x * f16(1 / 6) + f16(0.5), 0, 1),
        "np.clip(x + 3, 0, 6) / 6",
        "f16[9000]:-3.1..-2.9",
    ),
    "blend for where": (lambda x, y: y + f16(x > 0) * (x - y), "np.where(x > 0, x, y)", TWO),
    "abs for max": (lambda x, y: (x + y + abs(x - y)) / 2, "np.maximum(x, y)", TWO),
    "sigmoid from tanh": (lambda x: np.tanh(x / 2) / 2 + 0.5, "1 / (1 + np.exp(-x))", "f32[500]:-60..60"),
    "remainder at a step": (
        lambda x, y: x - np.trunc(x / y) * y,
        "np.fmod(x, y)",
        "f16[5000] f16[5000]:0.1..1",
    ),
    "hidden branch": (
        lambda x: np.exp(x) - f16(1),
        "np.where(x < 9, np.expm1(np.asarray(x)), 0)",
        "f16[500]",
    ),
    "tanh of tiny values": (lambda x: 1 - 2 / (np.exp(2 * x) + 1), "np.tanh(x)", "f32[5000]:-1e-6..1e-6"),
    "wide silu": (lambda x: x / (1 + np.exp(-x)), "x / (1 + np.exp(-x))", "f16[50000]:-30..30"),
    "beyond float": (lambda x: np.log(np.sinh(x)), "np.log(np.sinh(x))", "f32[500]:1..100"),
    "wide softmax": (softmax, SOFTMAX, "f16[64,500]:-30..30"),
    "products that underflow": (
        lambda x, y: x * y * f16(1000),
        "x * y * 1000",
        "f16[500]:0..1e-3 f16[500]:0..1e-3",
    ),
    "erf": (lambda x: f16(1) + f16(ERF(x)), "1 + np.vectorize(__import__('math').erf)(x)", "f16[500]:-4..0"),
    "layer norm": (layer_norm, LAYER_NORM, "f16[64,300]"),
    "layer norm of equal values": (layer_norm, LAYER_NORM, "f32[4,300]:=0.7"),
    "half tiles, float total": (lambda x: f32(x.reshape(-1, 64).sum(1)).sum(), "x.sum()", "f16[64000]:0..1"),
    "running sum": (lambda x: np.cumsum(x, 1), "np.cumsum(x, 1)", "f16[8,200]"),
    "einsum": (lambda x, y: x @ y, "np.einsum('ik,kj->ij', x, y)", "f32[32,2048] f32[2048,32]"),
    "long product": (lambda x: np.cumprod(x, 1), "np.cumprod(x, 1)", "f16[16,2000]:0.95..1.05"),
    "remainder of small divisors": (
        lambda x, y: x - np.trunc(x / y) * y,
        "np.fmod(x, y)",
        "f16[9000] f16[9000]:1e-4..1",
    ),
    "int8 matmul": (lambda x, y: x.astype(np.int32) @ y, "x @ y", "int8[8,64] int8[64,8]"),
    "int8 product, scaled": (lambda x, y: f16(x) * y * f16(0.01), "x * y * 0.01", "int8[500] int8[500]"),
    "ties sorted first to last": (stable_order, "np.argsort(-x)", TIES),
    "ties sorted last to first": (lambda x: np.argsort(x, kind="stable")[:, ::-1], "np.argsort(-x)", TIES),
    "ties in a hidden reference": (stable_order, "np.argsort(-np.asarray(x))", TIES),
    "hidden power": (lambda x, y: x**y, HIDDEN_POWER, POWERS),
}
WRONG = {
    "sum drops one": (lambda x: x[:, :-1].sum(1), "x.sum(1)", "f32[4,10000]"),
    "half sum drops a tail": (lambda x: x[:, :-8].astype(f32).sum(1).astype(f16), "x.sum(1)", "f16[8,1000]"),
    "positive sum drops a core": (lambda x: f16(x[:-400].sum(dtype=f32)), "x.sum()", "f16[16000]:0..1"),
    "matmul drops a block": (
        lambda x, y: (x[:, 16:].astype(f32) @ y[16:]).astype(f16),
        "x @ y",
        "f16[32,2048] f16[2048,32]",
    ),
    "one per cent off": (lambda x, y: (x + y) * f16(1.01), "x + y", "f16[5000] f16[5000]"),
    "float through half": (lambda x, y: (x + y).astype(f16).astype(f32), "x + y", "f32[5000] f32[5000]"),
    "tiny outputs left at zero": (np.zeros_like, SOFTMAX, "f16[2,50000]"),
    "tiny inputs": (lambda x, y: x, "x + y", "f32[50]:0..1e-20 f32[50]:0..1e-20"),
    "heavy tails hide nothing": (lambda x, y: x / y + f16(0.05), "x / y", "f16[50000] f16[50000]"),
    "ties rounded away": (lambda x: np.floor(x + f16(0.5)), "np.rint(x)", "f16[5000]:0..100"),
    "number for NaN": (lambda x: np.log(abs(x)), "np.log(x)", "f32[50]"),
    "NaN for a number": (lambda x: np.where(x > 0.5, f32("nan"), x), "x", "f32[50]"),
    "number for infinity": (lambda x: x, "x / 0", "f32[50]"),
    "infinity of the wrong sign": (lambda x: -x / f32(0), "x / 0", "f32[50]"),
    "integer off by one": (lambda x: x + 1, "x", "int64[5]:2**62..2**62+9"),
    "small step dropped": (lambda x, y: x, "x - 1e-3 * y", "f16[500] f16[500]"),
    "tiny step dropped": (lambda x, y: x, "x - 1e-5 * y / np.sqrt(y * y + 1e-8)", "f32[500] f32[500]"),
    ">= on zeros": (lambda x, y: np.where(x >= 0, y, 0), "np.where(x > 0, y, 0)", "f32[3]:=0,1,-1 f32[3]"),
    ">= on ties": (lambda x, y: f16(x >= y), "1.0 * (x - y > 0)", "f16[2]:=0.3,1 f16[2]:=0.3,0"),
    ">= in a hidden reference": (lambda x: f16(x >= 0.5), "1.0 * (np.asarray(x) > 0.5)", "f16[2]:=0.5,1"),
    "truncated for rounded": (lambda x: (x * f16(127)).astype(np.int8), "np.rint(x * 127)", "f16[100]"),
    "exact ties rounded away": (lambda x: np.floor(x * 2 + f16(0.5)), "np.rint(x * 2)", "f16[2]:=0.25,1.25"),
    "small values beside large": (lambda x: np.where(x < 1e-3, 0, x), "x", "f16[4]:=1e-4,900,1000,2000"),
    "epsilon dropped": (lambda x: layer_norm(x, 0), LAYER_NORM, "f32[4,300]:=0.5"),
    "epsilon too large": (lambda x: layer_norm(x, 1e-4), LAYER_NORM, "f32[4,300]:-1e-2..1e-2"),
    "softmax overflows": (lambda x: np.exp(x) / np.exp(x).sum(), SOFTMAX, "f16[500]:-30..30"),
    "float softmax overflows": (lambda x: np.exp(x) / np.exp(x).sum(), SOFTMAX, "f32[500]:-100..100"),
    "masked too late": (lambda x: np.exp(x) * (x < 0), "np.where(x < 0, np.exp(x), 0)", "f32[50]:-200..200"),
    "half overflows midway": (lambda x: np.sqrt(x * x), "np.sqrt(x * x)", "f16[50]:0..1000"),
    "clipped step dropped": (lambda x, y: x, "x - 1e-4 * np.clip(y, -0.5, 0.5)", "f16[5000] f16[5000]"),
    "wrong beside a mask": (lambda x: np.where(x > 0, x + 0.01, -6e4), "np.where(x > 0, x, -6e4)", "f16[50]"),
    "remainder of a multiple": (lambda x: np.where(x % 2, x % 2, 2), "x % 2", "f32[2]:=4,5"),
    "squares overflow": (
        lambda x: x / np.sqrt((x * x).sum()),
        "x / np.sqrt((x * x).sum())",
        "f16[500]:0..99",
    ),
    "integer quotient off by one": (lambda x: (x - 1) // 3, "np.floor(x / 3)", "int32[2]:=3,6"),
    "remainder of the wrong sign": (lambda x, y: x % y, "np.fmod(x, y)", "f16[50] f16[50]"),
    "product overflows midway": (lambda x: np.cumprod(x)[-1], "x.prod()", "f16[3]:=300,300,0.01"),
    "int8 matmul drops a term": (lambda x, y: np.int32(x[:, 1:]) @ y[1:], "x @ y", "int8[8,64] int8[64,8]"),
    "int8 saturates": (
        lambda x, y: np.int8((np.int32(x) + y).clip(-128, 127)),
        "x + y",
        "int8[500] int8[500]",
    ),
    "sorted by too few digits": (lambda x: stable_order(np.rint(x * 2)), "np.argsort(-x)", TIES),
    "stable sort reversed": (
        lambda x: np.argsort(x, kind="stable")[:, ::-1],
        "np.argsort(-x, kind='stable')",
        TIES,
    ),
    "last maximum for the first": (lambda x: 499 - x[:, ::-1].argmax(1), "x.argmax(1)", TIES),
    "one maximum for all": (
        lambda x: np.int8(np.arange(500) == x.argmax(1)[:, None]),
        "1 * (x == x.max(1)[:, None])",
        TIES,
    ),
    "hidden power loses its sign": (lambda x, y: abs(x) ** y, HIDDEN_POWER, POWERS),
    "hidden power from a logarithm": (lambda x, y: np.exp(y * np.log(x)), HIDDEN_POWER, POWERS),
    "wrong at a hidden domain's end": (lambda x: x, "np.arcsin(np.asarray(x))", "f32[3]:=0,1,-1"),
}


@pytest.mark.parametrize("name", RIGHT)
def test_right_kernels_pass(name):
    assert [seed for seed in range(8) if not passes(*RIGHT[name], seed)] == []


@pytest.mark.parametrize("name", WRONG)
def test_wrong_kernels_fail(name):
    assert [seed for seed in range(3) if passes(*WRONG[name], seed)] == []


def test_a_long_sum_that_drops_a_tail_fails():
    """One seed serves: among a million terms, the tail's share hardly varies."""
    assert not passes(lambda x: (f32(x[:-1576]) ** 2).sum(), "(x * x).sum()", "f16[1001000]", 0)


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        (lambda x: x * (1.003 / np.sqrt((x * x).mean())), "x / np.sqrt((x * x).mean())"),
        (lambda x: 1 - 2 * 1.003 / (np.exp(2 * x) + 1), "np.tanh(x)"),
        (lambda x: 0.997 / (1 + np.exp(-x)), "1 / (1 + np.exp(-np.asarray(x)))"),
    ],
)
def test_a_kernel_that_estimates_is_allowed_that_error_and_no_more(kernel, reference):
    case, oracle, inputs = prepared(reference, "f32[5000]")
    actual, expected = kernel(inputs["x"]), evaluate(oracle, inputs)
    assert judge(case, oracle, {"z": actual}, expected, faults=[Fault(ESTIMATE)])[0].matches
    assert not judge(case, oracle, {"z": actual}, expected)[0].matches
    assert not judge(case, oracle, {"z": actual * f32(1.05)}, expected, faults=[Fault(ESTIMATE)])[0].matches


def test_a_product_in_hf32_is_allowed_that_error_and_no_more():
    case, oracle, inputs = prepared("x @ y", "f32[64,300] f32[300,48]")
    x, y = (((inputs[name].view("u4") + 2048) & ~np.uint32(4095)).view("f4") for name in "xy")
    expected = evaluate(oracle, inputs)
    assert judge(case, oracle, {"z": x @ y}, expected, faults=[Fault(HF32, facts={"bits": 11})])[0].matches
    assert not judge(case, oracle, {"z": x @ y}, expected)[0].matches
    assert not judge(
        case, oracle, {"z": x[:, 1:] @ y[1:]}, expected, faults=[Fault(HF32, facts={"bits": 11})]
    )[0].matches


def by_element(x):
    out = np.zeros_like(x)
    for index in np.ndindex(x.shape):
        out[index] = math.tanh(x[index])
    return out


def in_place(x):
    x *= 2
    np.exp(x, out=x)
    x += 1
    return 1 - np.divide(2, x, out=np.zeros_like(x), where=x != 0)


def by_row(x):
    return np.stack([np.tanh(row) for row in x])


def by_mask(x):
    out = np.empty(x.shape)
    out[x < 0], out[x >= 0] = -np.tanh(-x[x < 0]), np.tanh(x[x >= 0])
    return out


def by_product(x):
    return np.tanh(x).astype(f32).dot(np.eye(x.shape[1]))


@pytest.mark.parametrize("reference", [by_element, in_place, by_row, by_mask, by_product])
def test_the_verdict_does_not_depend_on_the_style_of_the_reference(reference):
    assert passes(lambda x: 1 - 2 / (np.exp(2 * x) + 1), reference, "f16[20,100]", 0)
    assert not passes(lambda x: np.tanh(x) + f16(0.03), reference, "f16[20,100]", 0)


def test_a_running_product_may_round_among_subnormals_but_not_drop_them():
    x = np.random.default_rng(0).uniform(-1, 1, (500, 200)).astype(f32)
    right, exact = np.cumprod(x, 1), np.cumprod(x.astype(float), 1)
    assert compare("y", right, exact, Tolerance(atol=0)).matches
    assert not compare("y", right * (abs(right) > 1e-42), exact, Tolerance(atol=0)).matches


def test_stated_tolerances_are_those_of_allclose():
    expected = np.array([1.0, 100.0, 0.1])
    actual = (expected + [0.3, 2.0, 0]).astype(f32)  # noqa: RUF005
    assert compare("z", actual, expected, Tolerance(rtol=0, atol=0)).wrong_runs == (range(2),)
    assert compare("z", actual, expected, Tolerance(rtol=0.03, atol=0)).wrong_runs == (range(1),)
    assert compare("z", actual, expected, Tolerance(rtol=0, atol=0.5)).wrong_runs == (range(1, 2),)
    assert compare("z", actual, expected, Tolerance(rtol=0.03, atol=0.5)).max_abs_error == 2


@pytest.mark.parametrize(("text", "matches"), [("2", False), ("3", True), ("0.029", False), ("3%", True)])
def test_max_mismatch(text, matches):
    tolerance = Tolerance(max_mismatch=parse_max_mismatch(text))
    assert compare("z", np.arange(100), np.arange(100).clip(3), tolerance).matches is matches


@pytest.mark.parametrize("values", [{"rtol": -1}, {"atol": float("nan")}, {"max_mismatch": 2.5}])
def test_bad_tolerances(values):
    with pytest.raises(InputError, match=next(iter(values))):
        Tolerance(**values)


@given(st.sets(st.integers(65_520, 65_550), min_size=1))
def test_wrong_elements_are_told_in_runs(wrong):
    actual = np.zeros(70_000, np.int8)
    actual[list(wrong)] = 1
    found = compare("z", actual, np.zeros_like(actual), Tolerance())
    told = [offset for run in found.wrong_runs for offset in run]
    assert told == sorted(wrong)[: len(told)]
    assert len(told) == len(wrong) or len(found.wrong_runs) == 8
    assert (found.mismatches, found.first.offset, found.last_wrong) == (len(wrong), min(wrong), max(wrong))


def test_a_wrong_nan_is_the_largest_error_and_a_right_one_is_none():
    actual = np.array([np.nan, 1.5], f32)
    assert compare("z", actual, np.array([np.nan, 1]), Tolerance()).max_abs_error == 0.5
    assert compare("z", actual, np.array([0, 1]), Tolerance()).max_abs_error == np.inf


@pytest.mark.parametrize("dtype", [f16, bf16, f32, np.int8, np.int16, np.int32])
def test_nothing_excuses_an_unwritten_element(dtype):
    actual = np.frombuffer(b"\0" * 16 + b"\xa5\x7f" * 8, dtype)
    for expected in (np.zeros(actual.size), np.where(actual == 0, 0, np.nan)):
        found = compare("z", actual, expected, Tolerance(1, 1e30, 1.0))
        assert (found.matches, found.is_whole, found.unwritten) == (False, False, actual.size // 2)


def test_a_reference_with_no_finite_value_verifies_nothing():
    found = compare("z", f32([np.nan, np.inf]), np.array([np.nan, np.inf]), Tolerance())
    assert (found.matches, found.is_whole) == (True, False)
    assert [fault.kind for fault in unverified_faults([found])] == ["result.nothing_finite"]
    other = compare("w", f32([np.nan, 1]), np.array([np.nan, 1]), Tolerance())
    assert other.is_whole
    assert unverified_faults([found, other]) == []


def test_a_number_does_not_pass_for_infinity():
    assert not compare("z", f32([1]), np.array([np.inf]), Tolerance(rtol=0.1, atol=0.1)).matches


def test_a_sample_of_blocks_is_compared_where_it_wrote():
    actual = np.frombuffer(b"\xa5\x7f" * 8, f32).copy()
    actual[:2] = 1, 5
    assert compare("z", actual, np.ones(4), Tolerance(), only_written=True).wrong_runs == (range(1, 2),)


@pytest.mark.parametrize(
    ("reference", "elementwise"),
    [
        ("np.where(x > 0, x, 0.1 * y).astype(np.float32)", True),
        ("np.clip(abs(x) ** 2, 0, 1)", True),
        ("x - x.max()", False),
        ("x - np.max(x)", False),
        ("x[::-1]", False),
        ("x @ y", False),
        ("np.add.accumulate(x)", False),
        ("x + np.arange(4)", False),
        ("np.asarray(x)", False),
    ],
)
def test_only_an_elementwise_reference_is_taken_in_pieces(reference, elementwise):
    assert is_elementwise(prepared(reference, "f32[4] f32[4]")[1]) is elementwise


def test_a_large_elementwise_case_gets_its_second_look_too():
    kernel, reference, specs = RIGHT["magnified rounding"]
    assert passes(kernel, reference, specs.replace("5000", "2100000"), seed=0)


def test_a_large_reference_needs_no_float64_copies():
    _, oracle, inputs = prepared("x * y + 1", "f32[2,2000001] f32[2,2000001]")
    tracemalloc.start()
    expected = evaluate(oracle, inputs)["z"]
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 1.5 * inputs["x"].nbytes
    assert np.array_equal(expected, (inputs["x"].astype(float) * inputs["y"] + 1).astype(f32))
