"""Calls on tensors on Ascend 950: the new ones, the new types of old ones, and what it has lost."""

import numpy as np
import pytest
from support.ascend950 import quantising
from support.ascend950.tensors import ELEMENTWISE, REDUCTIONS, N, flags, x
from support.registers import LINES, drawn, result_of
from support.ub import blank


@pytest.mark.parametrize(("run", "expected", "rtol"), ELEMENTWISE)
def test_a_call_gives_what_numpy_does(run, expected, rtol):
    ran = run.run()
    assert ran.kinds == [] and ran.undefined("z").tolist() == [False] * N + [True] * 10
    if rtol:
        np.testing.assert_allclose(ran["z"][:N], expected, rtol, 1e-6)
    else:
        np.testing.assert_array_equal(ran["z"][:N], expected)


@pytest.mark.parametrize(("run", "expected"), REDUCTIONS)
def test_integers_are_reduced(run, expected):
    ran = run.run()
    assert ran.kinds == [] and (~ran.undefined("z")).sum() == len(expected)
    assert (ran["z"][: len(expected)] == expected).all()


@pytest.mark.parametrize("row", quantising.ROWS, ids=str)
def test_a_call_on_a_matrix_gives_what_numpy_does(row):
    row.check()


CHOSEN = LINES.add(
    "Where(z, x, unset, c, 150);", z=blank(160, "float"), x=x, unset=blank(160, "float"), c=flags
)
OVERRUN = LINES.add("Clamp(z, x, 0.0f, 1.0f, 150);", z=blank(128, "float"), x=x)


FEW_SCALES = LINES.add(
    """static constexpr QuantizeConfig config = {QuantizePolicy::PER_GROUP, false};
    Quantize<config>(z, x, scales, 0, {2, uint32_t(n), uint32_t(group)});""",
    z=blank(512, "int8_t"),
    x=drawn("half", 512),
    scales=drawn("float", 8),
    n=128,
    group=32,
)


@pytest.mark.parametrize(
    ("wrong", "code"),
    [({"n": 256}, "local-out-of-bounds"), ({"n": 48}, "bad-parameter"), ({"group": 0}, "bad-parameter")],
)
def test_quantising_is_checked(wrong, code):
    assert (FEW_SCALES.run().codes, FEW_SCALES.run(**wrong).codes) == ([], [(code, "error")])


def test_the_new_calls_are_checked_like_the_old():
    assert (CHOSEN.run().undefined("z")[:N] == ~flags[:N]).all()
    assert OVERRUN.run().codes == [("local-out-of-bounds", "error")]


SELECTED = LINES.add(
    """Compare(m, i, j, CMPMODE::LT, 128); Select(z, m, i, j, SELMODE::VSEL_TENSOR_TENSOR_MODE, 128);""",
    i=drawn("int32_t", 128),
    j=drawn("int32_t", 128),
    m=blank(32, "uint8_t"),
    z=blank(128, "int32_t"),
)


def test_integers_have_an_order():
    assert (result_of(SELECTED) == np.minimum(SELECTED.values["i"], SELECTED.values["j"])).all()


LOST = LINES.add("SetSaturationFlag<SaturationMode::FLOAT>(true);")
LACKED = LINES.add("Cast(z.ReinterpretCast<hifloat8_t>(), z, RoundMode::CAST_HYBRID, 64);", z=x)
TOO_LARGE = LINES.add("TBuf<TPosition::VECCALC> all; pipe.InitBuffer(all, bytes); all.Get<float>();", bytes=0)
CLAIMS_ALL = LINES.add(
    "TBuf<TPosition::VECCALC> all; pipe.InitBuffer(all, 256 * 1024);"
    "Duplicate(all.Get<float>()[at], 0.0f, 8);",
    at=0,
)


def test_what_the_chip_has_lost_is_told_from_what_tilewright_lacks():
    assert LOST.run().codes == [("not-on-chip", "error")]
    assert LACKED.run().kinds == ["unsupported"]


def test_ub_holds_248_kib():
    assert TOO_LARGE.run(bytes=248 * 1024).kinds == []
    assert TOO_LARGE.run(bytes=256 * 1024 + 32).kinds == ["local.full"]


def test_a_buffer_may_claim_the_rest_of_ub_but_not_use_it():
    assert [severity for _, severity in CLAIMS_ALL.run(at=248 * 256 - 8).codes] == ["warning"]
    assert "error" in [severity for _, severity in CLAIMS_ALL.run(at=248 * 256).codes]
