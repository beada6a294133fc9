import numpy as np
import pytest
from support.lanes import NUMBERS, assert_same, draw, geometries, in_form, only, zeros
from support.ub import UbLines, blank

LINES = UbLines()
# In the order of CMPMODE. By the vendor's table of boundary values, NaN is not unequal to anything.
RELATIONS = (np.less, np.greater, np.equal, np.less_equal, np.greater_equal, lambda a, b: (a < b) | (a > b))
MODE_0, MODE_1, MODE_2 = (
    f"SELMODE::VSEL_{name}" for name in ("CMPMASK_SPR", "TENSOR_SCALAR_MODE", "TENSOR_TENSOR_MODE")
)


def unpacked(array):
    return np.unpackbits(array, bitorder="little").astype(bool)


def few_values(rng, c_type):
    return rng.choice([-1, 0, -0.0, 2, 3, 3 if c_type == "int32_t" else np.nan], 2048).astype(
        zeros(c_type).dtype
    )


COMPARISONS = [
    pytest.param(
        LINES.add(
            in_form(form, name, "", arguments), z=zeros("uint8_t"), x=zeros(t), y=zeros(t), mode=0, **NUMBERS
        ),
        *(form, t),
        id=f"{name}-{form}-{t}",
    )
    for name, arguments in [
        ("Compare", "z, x, y, CMPMODE(mode), EXTENT[, {b0, b1, b2, r0, r1, r2}]"),
        ("Compares", "z, x, 2, CMPMODE(mode), EXTENT[, {b0, b1, r0, r1}]"),
        ("CompareScalar", "z, x, 2, CMPMODE(mode), EXTENT[, {b0, b1, r0, r1}]"),
    ]
    for form, t in [("count", "half"), ("count", "int32_t"), ("mask", "float"), ("bits", "half")]
]


@pytest.mark.parametrize(("line", "form", "c_type"), COMPARISONS)
def test_comparisons_give_a_bit_for_every_lane_of_whole_repeats(line, form, c_type):
    for mode, (rng, geometry) in enumerate(geometries(form, c_type, count=len(RELATIONS))):
        x, y = few_values(rng, c_type), few_values(rng, c_type)
        ran = line.run(x=x, y=y, mode=mode, **geometry.numbers | {"n": geometry.active.size})
        second = y[geometry.grid(2, y.dtype)] if "x, y" in line.code else 2
        expected = RELATIONS[mode](x[geometry.grid(1, x.dtype)], second).ravel()
        assert ran.kinds == (["compare.integer-order"] if c_type == "int32_t" and mode != 2 else [])
        assert_same(
            ran["z"],
            np.packbits(np.r_[expected, np.zeros(8 * 2048 - len(expected), bool)], bitorder="little"),
        )


SELECTIONS = [
    pytest.param(
        LINES.add(
            in_form(
                form,
                "Select",
                f"{t}, uint8_t",
                f"z, s, x, {second}, {mode}, EXTENT[, {{b0, b1, b2, r0, r1, r2}}]",
            ),
            **{name: zeros(t) for name in "zxy"},
            s=zeros("uint8_t"),
            **NUMBERS,
        ),
        *(form, t),
        id=f"{mode}-{form}-{t}",
    )
    for mode, second in [(MODE_0, "y"), (MODE_1, "7"), (MODE_2, "y")]
    for form, t in [
        ("count", "half"),
        ("count", "float"),
        ("mask", "half"),
        ("bits", "float"),
        ("counter", "float"),
    ]
]


@pytest.mark.parametrize(("line", "form", "c_type"), SELECTIONS)
def test_select_takes_each_lane_from_one_source_and_ignores_the_other(line, form, c_type):
    for rng, geometry in geometries(form, c_type):
        (z, x, y), s = (draw(rng, c_type) for _ in "zxy"), draw(rng, "uint8_t")
        repeat, lane = np.nonzero(geometry.active)
        chosen = unpacked(s)[lane if MODE_0 in line.code else repeat * geometry.width + lane]
        at_z, at_x, at_y = (geometry.places(i, z.dtype) for i in range(3))
        ran = line.run(z=z, s=s, x=only(x, at_x[chosen]), y=only(y, at_y[~chosen]), **geometry.numbers)
        z[at_z] = np.where(chosen, x[at_x], 7 if MODE_1 in line.code else y[at_y])
        assert ran.kinds == []
        assert_same(ran["z"], z)
        assert not ran.undefined("z").any()


ADDRESS = (
    "Duplicate(held.ReinterpretCast<uint32_t>(), uint32_t(uint64_t(s.GetPhyAddr())), 8); SetCmpMask(held);"
)
THROUGH_THE_REGISTER = {
    "compared": f"Compare(x, y, CMPMODE::LT, 64, {{}}); Select<float, {MODE_0}>(z, x, y, 2, {{}});",
    "saved": f"Compare(x, y, CMPMODE::LT, 64, {{}}); GetCmpMask(s); Select(z, s, x, y, {MODE_0}, 128);",
    "loaded": f"SetCmpMask(s); Select<float, {MODE_0}>(z, x, y, 2, {{}});",
    "scalar": "Duplicate(held, 7, 8); SetCmpMask(held); Select(z, s, x, 2, {});",
    "address": f"{ADDRESS} Select<float, {MODE_2}>(z, x, y, 2, {{}});",
}
REGISTER_LINES = {
    name: LINES.add(
        code.replace("Select<", "ResetMask(); Select<"),
        **{name: zeros("float", 128) for name in ("z", "x", "y", "held")},
        s=zeros("uint8_t", 32),
    )
    for name, code in THROUGH_THE_REGISTER.items()
}


@pytest.mark.parametrize("name", REGISTER_LINES)
def test_the_compare_register_holds_bits_a_scalar_or_an_address(name):
    rng = np.random.default_rng(9)
    x, y, s = draw(rng, "float", 128), draw(rng, "float", 128), draw(rng, "uint8_t", 32)
    chosen = x < y if name in ("compared", "saved") else unpacked(s)[:128]
    if name not in ("scalar", "address"):
        chosen = np.tile(chosen[:64], 2)
    ran = REGISTER_LINES[name].run(x=x, y=y, s=s)
    assert ran.kinds == []
    assert_same(ran["z"], np.where(chosen, x, np.float32(7) if name == "scalar" else y))


PADDED = LINES.add(
    f"""Compares(a.ReinterpretCast<uint8_t>(), x, 10, CMPMODE::GT, 64);
    Compares(b.ReinterpretCast<uint8_t>(), x, 30, CMPMODE::GT, 64);
    Not(b, b, 4);
    And(a, a, b, 4);
    Select(z, a, x, -1, {MODE_1}, 64);""",
    x=only(np.arange(64, dtype=np.float32), range(37)),
    z=blank(64, "float"),
    a=blank(4, "uint16_t"),
    b=blank(4, "uint16_t"),
)


def test_undefined_lanes_travel_bit_by_bit_through_compare_logic_and_select():
    ran, lanes = PADDED.run(), np.arange(64)
    assert ran.kinds == []
    assert (ran.undefined_bits("a") == (lanes >= 37)).all()
    assert (ran.undefined("z") == (lanes >= 37)).all()
    assert_same(ran["z"][:37], np.where((lanes > 10) & (lanes <= 30), lanes, -1)[:37].astype(np.float32))


DECIDED = LINES.add(
    "And(a, x, known, 1); Or(b, x, known, 1);",
    **{name: blank(1, "uint16_t") for name in "abx"},
    known=np.uint16([0x00FF]),
)


def test_a_defined_bit_can_decide_and_or_or_alone():
    ran = DECIDED.run()
    assert list(ran.undefined_bytes["a"]) == [0xFF, 0]
    assert list(ran.undefined_bytes["b"]) == [0, 0xFF]


SHORT = LINES.add(
    "Compares(z, x, 3, CMPMODE::LT, 8, 1, {});", z=blank(8, "uint8_t"), x=np.arange(8, dtype="f4")
)


def test_a_masked_comparison_of_a_short_buffer_gives_only_its_own_bits():
    ran = SHORT.run()
    assert ran.kinds == []
    assert ran["z"][0] == 0b111
    assert list(ran.undefined("z")) == [False] + [True] * 7
