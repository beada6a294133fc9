import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from support.lanes import FORMS, NUMBERS, assert_same, draw, geometries, in_form, only, zeros
from support.ub import DTYPES, UbLines

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

LINES = UbLines()
MODES = ("NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD")
NONE, NAMED, ANY = MODES[:1], MODES[1:6], MODES[:6]
REALS = ("half", "bfloat16_t", "float")
ON_A2 = {
    "int8_t": {"half": NONE},
    "uint8_t": {"half": NONE},
    "int16_t": {"half": ANY, "float": NONE},
    "half": {"int8_t": ANY, "uint8_t": ANY, "int16_t": NAMED, "int32_t": NAMED, "float": NONE},
    "bfloat16_t": {"int32_t": NAMED, "float": NONE},
    "int32_t": {"int16_t": NONE, "float": ANY, "int64_t": NONE},
    "float": {
        "half": MODES,
        **dict.fromkeys(("int16_t", "bfloat16_t", "int32_t", "float", "int64_t"), NAMED),
    },
    "int64_t": {"int32_t": NONE, "float": NAMED},
}
ELSEWHERE = [("half", "bfloat16_t"), ("int8_t", "float"), ("float", "uint8_t"), ("int32_t", "bfloat16_t")]


def whole(value, mode):
    low, high = math.floor(value), math.ceil(value)
    away = int(math.copysign(1, value)) * math.floor(abs(value) + Fraction(1, 2))
    by_mode = {"FLOOR": low, "CEIL": high, "TRUNC": math.trunc(value), "ROUND": away}
    return by_mode.get(mode, (low if low % 2 else high) if mode == "ODD" else round(value))


def cast_one(value, source, to, mode):
    """In exact fractions."""
    if to not in REALS:
        limits = np.iinfo(DTYPES[to])
        rounded = whole(Fraction(value), mode) if math.isfinite(value) else 0 if math.isnan(value) else value
        return max(limits.min, min(limits.max, rounded))
    if not math.isfinite(value) or (source == to and mode == "NONE"):
        return value
    limits = ml_dtypes.finfo(DTYPES[to])
    exponent = abs(value).bit_length() if isinstance(value, int) else math.frexp(value)[1]
    unit = 1 if source == to else Fraction(2) ** (max(exponent - 1, limits.minexp) - limits.nmant)
    size = abs(float(whole(Fraction(value) / unit, mode) * unit))
    if size > float(limits.max):
        inwards = mode in ("TRUNC", "ODD", "FLOOR" if value > 0 else "CEIL")
        size = float(limits.max) if inwards else math.inf
    return math.copysign(size, value)


def awkward(c_type):
    """Every size of number, with many ties."""
    rng, dtype = np.random.default_rng(5), DTYPES[c_type]
    raw = draw(rng, f"int{dtype.itemsize * 8}_t", 150)
    shifts = rng.integers(0, dtype.itemsize * 8, 150).astype(raw.dtype)
    if c_type not in REALS:
        limits = np.iinfo(dtype)
        edges = np.array([limits.min, limits.max, 0], dtype)
        return np.r_[edges, (raw >> shifts).view(dtype), (raw >> shifts << shifts // 2).view(dtype)]
    edges = [np.nan, np.inf, -np.inf, 0, -0.0, 65519, 65520, -7e4, 2**31, -(2**31), 2**63, 3.4e38, 0.49999997]
    ties = (raw >> shifts << shifts).view(dtype)
    sized = rng.uniform(-1, 1, 80) * 2.0 ** rng.integers(-26, 18, 80)
    near_half_ties = np.r_[1 + np.arange(8) / 2048, -np.arange(8) / 2**25, 1 + np.arange(8) / 256]
    return np.r_[
        ties, np.r_[edges, np.arange(-12, 12) / 4, 127.5, 255.5, sized, near_half_ties].astype(dtype)
    ]


PAIRS = [
    pytest.param(
        LINES.add("Cast(z, x, static_cast<RoundMode>(mode), n);", z=zeros(to), x=zeros(source), mode=0, n=0),
        source,
        to,
        id=f"{source}-{to}",
    )
    for source, to in [*((source, to) for source in ON_A2 for to in ON_A2[source]), *ELSEWHERE]
]


@pytest.mark.parametrize(("line", "source", "to"), PAIRS)
def test_every_pair_rounds_exactly_in_every_mode_and_those_that_a2_lacks_are_reported(line, source, to):
    x = awkward(source)
    values = [float(value) if source in REALS else int(value) for value in x]
    for number, mode in enumerate(MODES):
        ran = line.run(x=x, mode=number, n=len(x))
        expected = np.array(
            [cast_one(value, source, to, mode) for value in values], float if to in REALS else int
        )
        assert_same(ran["z"][: len(x)], expected.astype(DTYPES[to]))
        assert ran.codes == ([] if mode in ON_A2[source].get(to, ()) else [("not-on-chip", "error")])


FORMED = [
    pytest.param(
        LINES.add(
            in_form(
                form, "Cast", f"{to}, {source}", "z, x, RoundMode::CAST_NONE, EXTENT[, {b0, b1, r0, r1}]"
            ),
            z=zeros(to),
            x=zeros(source),
            **NUMBERS,
        ),
        *(form, source, to),
        id=f"{form}-{source}-{to}",
    )
    for form in FORMS
    for source, to in [("half", "float"), ("float", "half"), ("int8_t", "half"), ("int32_t", "int64_t")]
]


@pytest.mark.parametrize(("line", "form", "source", "to"), FORMED)
def test_the_mask_counts_elements_of_the_wider_type(line, form, source, to):
    for rng, geometry in geometries(form, source, to):
        x, z = draw(rng, source), draw(rng, to)
        at_z, at_x = geometry.places(0, z.dtype), geometry.places(1, x.dtype)
        ran = line.run(z=z, x=only(x, at_x), **geometry.numbers)
        z[at_z] = x[at_x]
        assert ran.kinds == []
        assert_same(ran["z"], z)
        assert not ran.undefined("z").any()


NIBBLES = LINES.add(
    """Cast(packed.ReinterpretCast<int4b_t>(), x, RoundMode::CAST_RINT, n);
    Cast(z, packed.ReinterpretCast<int4b_t>(), RoundMode::CAST_NONE, 128, n / 128, {1, 1, 8, 2});""",
    x=zeros("half"),
    packed=zeros("uint8_t"),
    z=zeros("half"),
    n=0,
)


def test_int4_saturates_and_keeps_the_earlier_element_in_the_low_bits():
    x = draw(np.random.default_rng(6), "half", low=-10, high=10)
    ran = NIBBLES.run(x=x, n=1030)
    expected = np.clip(np.rint(x[:1030]), -8, 7).astype(np.int8)
    assert ran.kinds == []
    assert_same(
        ran["packed"][:516], np.r_[expected[::2] & 15 | expected[1::2] << 4, np.int8(0)].view(np.uint8)
    )
    assert_same(ran["z"][:1024], expected[:1024].astype(np.float16))
    assert NIBBLES.run(n=129).codes == [("bad-parameter", "error")]


SWITCHES = LINES.add(
    """SetSaturationFlag<SaturationMode::FLOAT>(!GetSaturationFlag<SaturationMode::FLOAT>());
    SetSaturationFlag<SaturationMode::CAST>(!GetSaturationFlag<SaturationMode::CAST>());
    Cast(narrow, x, RoundMode::CAST_RINT, 4);
    Cast(whole, x, RoundMode::CAST_RINT, 2);""",
    x=np.float32([70000, -70000, np.nan, np.inf]),
    narrow=zeros("half", 4),
    whole=zeros("int16_t", 2),
)


def test_the_saturation_switches_start_as_the_reference_says_and_can_be_turned():
    ran = SWITCHES.run()
    assert_same(ran["narrow"], np.float16([65504, -65504, 0, 65504]))
    assert_same(ran["whole"], np.int32([70000, -70000]).astype(np.int16))


SCALED = [
    (
        LINES.add(
            f"SetDeqScale(half(0.37)); {code}", z=zeros("half"), x=zeros("int32_t"), y=zeros("int32_t")
        ),
        adds,
    )
    for code, adds in [
        ("Cast(z, x, RoundMode::CAST_CEIL, 640);", False),
        ("CastDeq<half, int32_t>(z, x, 64, 10, {1, 1, 4, 8});", False),
        ("AddDeqRelu(z, x, y, 640);", True),
        ("AddDeqRelu<true>(z, x, y, 64, 10, {1, 1, 1, 4, 8, 8});", True),
    ]
]


@pytest.mark.parametrize(("line", "adds"), SCALED, ids=str)
def test_int32_becomes_half_through_the_scale(line, adds):
    x, y = np.random.default_rng(7).integers(-200_000, 200_000, (2, 640), np.int32)
    expected = (np.maximum(x + y, 0) if adds else x) * float(np.float16(0.37))
    ran = line.run(x=x, y=y)
    assert ran.kinds == []
    assert_same(ran["z"][:641], np.r_[expected, 0].astype(np.float16))


BY_TABLE = """float scales[16]; int16_t offsets[16]; bool signs[16];
    for (int i = 0; i < 16; ++i) scales[i] = i / 8.0f, offsets[i] = i - 9, signs[i] = true;
    SetDeqScale(table, VdeqInfo(scales, offsets, signs));"""
QUANTISED = [
    (LINES.add(code, z=zeros(to, 640), x=zeros("int16_t"), table=zeros("uint64_t", 16)), *rest)
    for code, to, *rest in [
        (f"{BY_TABLE} CastDequant(z, x, 320);", "int8_t", np.arange(16) / 8, np.arange(16) - 9, 1),
        (
            "SetDeqScale(0.5f, 3, false); CastDeq<uint8_t, int16_t, false, false>(z, x, 320);",
            "uint8_t",
            0.5,
            3,
            0,
        ),
    ]
]


@pytest.mark.parametrize(("line", "scale", "offset", "half"), QUANTISED, ids=["table", "scalar"])
def test_int16_is_quantised_into_one_half_of_each_block(line, scale, offset, half):
    x = np.random.default_rng(8).integers(-300, 300, (20, 16), np.int16)
    expected = line.values["z"].reshape(20, 2, 16).copy()
    limits = np.iinfo(expected.dtype)
    expected[:, half] = np.clip(np.rint(x * scale) + offset, limits.min, limits.max)
    ran = line.run(x=x)
    assert ran.kinds == []
    assert_same(ran["z"], expected.ravel())


SCALARS = {
    "ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(-2.5f)": -3,
    "Cast<float, int32_t, RoundMode::CAST_RINT>(2.5f)": 2,
    "ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(-1e20f)": -(2**31),
    "float(ScalarCast<float, half, RoundMode::CAST_ODD>(2048.5f))": 2050,
    "ToFloat(ToBfloat16(259.0f))": 260,
    "Cast(Cast(257.0f))": 256,
    "ScalarCountLeadingZero(0x0100000000000020)": 7,
    "CountLeadingZero(0)": 64,
    "CountBitsCntSameAsSignBit(0x0100000000000020)": 6,
    "CountBitsCntSameAsSignBit(-1)": -1,
    "ScalarGetCountOfValue<0>(0xFF)": 56,
    "GetBitCount<1>(0xFF)": 8,
    "ScalarGetSFFValue<1>(0x1000000000000100)": 8,
    "GetSFFValue<0>(~0ull)": -1,
}
SCALAR_LINE = LINES.add(
    "\n".join(f"z.SetValue({i}, int64_t({code}));" for i, code in enumerate(SCALARS)),
    z=zeros("int64_t", len(SCALARS)),
)


def test_the_scalar_functions():
    assert dict(zip(SCALARS, SCALAR_LINE.run()["z"], strict=True)) == SCALARS
