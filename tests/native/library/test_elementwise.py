import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.library import LEAST, MOST, REALS, ROOMS, assert_close, library_lines, normal
from support.ub import DTYPES, blank

LINES = library_lines()
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def gated(x, exponent):
    return x / (1 + np.exp(-exponent))


def gelu(x):
    return gated(x, 2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))


def faster_gelu_v2(x):
    return x * (np.sign(x) * (-0.1444 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2 + 0.5) + 0.5)


# Each has its reference, the error allowed in steps of the result, and the largest argument of its domain.
ANY = np.inf
FUNCTIONS = {
    "Sigmoid": (lambda x: gated(1, x), 3, ANY),
    "Log": (np.log, 1, ANY),
    "Log2": (np.log2, 2, ANY),
    "Log10": (np.log10, 2, ANY),
    "Sin": (np.sin, 4, 65504),
    "Cos": (np.cos, 4, 65504),
    "Tan": (np.tan, 4, 65504),
    "Asin": (np.arcsin, 4, ANY),
    "Acos": (np.arccos, 4, ANY),
    "Atan": (np.arctan, 4, ANY),
    "Sinh": (np.sinh, 4, ANY),
    "Cosh": (np.cosh, 4, ANY),
    "Tanh": (np.tanh, 4, ANY),
    "Asinh": (np.arcsinh, 4, ANY),
    "Acosh": (np.arccosh, 4, ANY),
    "Atanh": (np.arctanh, 4, ANY),
    "Erf": (np.vectorize(math.erf), 4, ANY),
    "Erfc": (np.vectorize(math.erfc), 6, ANY),
    "Floor": (np.floor, 0, ANY),
    "Ceil": (np.ceil, 0, ANY),
    "Round": (np.rint, 0, ANY),
    "Trunc": (np.trunc, 0, ANY),
    "Frac": (lambda x: x - np.trunc(x), 0, ANY),
    "Sign": (np.sign, 0, ANY),
}


def add(call, c_type, sizes="", **more):
    return LINES.add(
        f"{sizes}; {call};", **{"z": blank(8, c_type), "x": blank(8, c_type), "n": 8, "room": MOST} | more
    )


def sizes_of(name, c_type):
    first = "platform, " if name == "Round" else ""
    return f"Get{name}MaxMinTmpSize({first}shape(n), sizeof({c_type}), false, most, least)"


OF_ONE = {
    (name, c_type): add(f"{name}(z, x, TMP, n)", c_type, sizes_of(name, c_type))
    for name in (*FUNCTIONS, "Lgamma", "Digamma")
    for c_type in REALS
}


def whole_range(c_type, bound):
    rng = np.random.default_rng(1)
    unsigned = f"uint{8 * DTYPES[c_type].itemsize}"
    any_bits = rng.integers(0, np.iinfo(unsigned).max, 3000, dtype=unsigned).view(DTYPES[c_type])
    edges = [0, 0.5, 1, 1.5, 2.5, 88.9, 89.4, 65504, np.inf, np.nan, *(np.arange(1, 41000, 97) * np.pi / 2)]
    spread = [rng.uniform(-high, high, 1500) for high in (1, 4, 12, 100)]
    x = np.concatenate([any_bits, edges, np.negative(edges), *spread]).astype(DTYPES[c_type])
    return x[~(abs(x) > bound)]


def assert_within_steps(actual, exact, steps):
    """Results below the smallest normal number are held to its step."""
    rounded = exact.astype(actual.dtype)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(actual[~finite], rounded[~finite])
    limits = np.finfo(actual.dtype)
    size = np.clip(abs(exact), float(limits.tiny), float(limits.max))
    step = np.maximum(
        2 ** np.floor(np.log2(size)) * float(limits.eps), float(np.finfo(np.float32).tiny) * (steps > 0)
    )
    errors = np.where(finite, abs(actual - exact) / step, 0)
    worst = np.argmax(np.nan_to_num(errors - steps, nan=np.inf))
    assert (errors <= steps).all(), (worst, errors[worst], actual[worst], exact[worst])


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("c_type", REALS)
def test_a_function_is_accurate_over_its_domain(name, c_type):
    reference, steps, bound = FUNCTIONS[name]
    x = whole_range(c_type, bound)
    ran = OF_ONE[name, c_type].run(x=x, z=blank(len(x), c_type), n=len(x))
    assert ran.kinds == ["reference.domain"] * (name in ("Asin", "Acos", "Asinh", "Acosh", "Atanh"))
    assert not ran.undefined("z").any()
    assert_within_steps(ran["z"], reference(x.astype(float)), steps if c_type == "float" else min(steps, 2))


def lgamma(x):
    return math.inf if x <= 0 and x == np.floor(x) else math.lgamma(x)


def digamma(x):
    if x < 0:
        fraction = x - np.rint(x)
        return digamma(1 - x) - np.pi / np.tan(np.pi * fraction) if fraction else np.nan
    far = x + 200
    return np.log(far) - 0.5 / far - 1 / (12 * far**2) - (1 / (x + np.arange(200))).sum()


@pytest.mark.parametrize(("name", "reference"), [("Lgamma", lgamma), ("Digamma", digamma)])
@pytest.mark.parametrize("c_type", REALS)
def test_the_gamma_functions(name, reference, c_type):
    """Near their roots the error is absolute."""
    x = whole_range(c_type, ANY)
    x = x[(x == 0) | ~(abs(x) < np.finfo("f4").tiny)]
    ran = OF_ONE[name, c_type].run(x=x, z=blank(len(x), c_type), n=len(x))
    assert ran.kinds == []
    exact = np.array([reference(value) for value in x.astype(float)])
    tolerance = 2e-6 if c_type == "float" else 1e-3
    np.testing.assert_allclose(ran["z"], exact.astype(x.dtype), rtol=tolerance, atol=2e-6)


@pytest.mark.parametrize(("name", "c_type"), OF_ONE)
def test_the_least_buffer_gives_the_same_lanes_and_no_others(name, c_type):
    x = normal(400, c_type)
    for count in (0, 1, 63, 333):
        roomy, tight = (
            OF_ONE[name, c_type].run(x=x, z=blank(400, c_type), n=count, room=room) for room in ROOMS
        )
        assert {*roomy.kinds, *tight.kinds} <= {"reference.domain"}
        np.testing.assert_array_equal(tight["z"][:count], roomy["z"][:count])
        assert list(tight.undefined("z")) == [False] * count + [True] * (400 - count)


@settings(max_examples=150)
@given(key=st.sampled_from(list(OF_ONE)), count=st.integers(1, 3000), room=st.integers(1024, 9000))
def test_the_result_does_not_depend_on_the_room(key, count, room):
    values = {"x": normal(count, key[1]), "z": blank(count, key[1]), "n": count}
    roomy, tight = OF_ONE[key].run(**values), OF_ONE[key].run(**values, room=room)
    assert set(tight.kinds) <= {"reference.domain"}
    np.testing.assert_array_equal(tight["z"], roomy["z"])


GELU = "GetGeluMaxMinTmpSize(shape(n), sizeof({T}), most, least)"
USUAL = "Get%sMaxMinTmpSize(shape(n), sizeof({T}), false, most, least)"
OTHERS = {
    "Silu(z, x, n)": ("", lambda x, y: gated(x, x)),
    "Swish(z, x, n, 1.5)": ("", lambda x, y: gated(x, 1.5 * x)),
    "Gelu<{T}, true, false>(z, x, TMP, n)": (GELU, lambda x, y: gelu(x)),
    "FasterGelu(z, x, TMP, n)": (GELU, lambda x, y: gated(x, 1.702 * x)),
    "FasterGeluV2(z, x, TMP, n)": (GELU, lambda x, y: faster_gelu_v2(x)),
    "SwiGLU(z, x, y, 0.5f, TMP, n)": (
        "GetSwiGLUMaxMinTmpSize(shape(n), sizeof({T}), most, least, false)",
        lambda x, y: x * gated(y, 0.5 * y),
    ),
    "GeGLU(z, x, y, TMP)": (USUAL % "GeGLU", lambda x, y: x * gelu(y)),
    "ReGlu(z, x, y, TMP, n)": (USUAL % "ReGlu", lambda x, y: x * np.maximum(y, 0)),
    "ClampMax(z, x, TMP, 0.5, n)": (USUAL % "Clamp", lambda x, y: np.minimum(x, 0.5)),
    "ClampMin(z, x, -1, n)": ("", lambda x, y: np.maximum(x, -1)),
    "Exp<{T}, 10>(z, x, TMP, n)": (USUAL % "Exp", lambda x, y: np.exp(x)),
    "Exp<{T}, 1>(z, x, n)": ("", lambda x, y: np.exp(np.floor(x)) * (1 + x % 1)),
    "Axpy(y, x, 3, TMP, n); z = y * y": (USUAL % "Axpy", lambda x, y: (3 * x + y) ** 2),
    "Tanh(z, x)": ("", lambda x, y: np.tanh(x)),
    "Erf(y, x, TMP, n); Abs(z, y, n)": (USUAL % "Erf", lambda x, y: np.vectorize(math.erf)(abs(x))),
    "Power(z, x, 3)": ("", lambda x, y: x**3),
    "Power(z, 2.0f, x, n)": ("", lambda x, y: 2**x),
    "ArithProgression(z, -3, 0.25, n)": ("", lambda x, y: np.arange(len(x)) / 4 - 3),
}
OTHER_LINES = {
    (call, T): add(
        call.format(T=T).replace("; ", "; PipeBarrier<PIPE_V>(); "), T, sizes.format(T=T), y=blank(8, T)
    )
    for call, (sizes, _) in OTHERS.items()
    for T in REALS
}


@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.parametrize(("call", "c_type"), OTHER_LINES)
def test_other_functions_and_overloads(call, c_type, room):
    x, y = (normal(1008, c_type, seed, scale=2) for seed in (1, 2))
    ran = OTHER_LINES[call, c_type].run(x=x, y=y, z=blank(1008, c_type), n=1008, room=room)
    assert_close(ran, "z", OTHERS[call][1](x.astype(float), y.astype(float)))


def test_faster_gelu_v2_gives_the_worked_example_of_the_reference():
    x = np.float16([-1.251, 1.074, -6.137, -3.059, 0.0841, 5.633])
    line = OTHER_LINES["FasterGeluV2(z, x, TMP, n)", "half"]
    ran = line.run(x=x, y=x, z=blank(6, "half"), n=6)
    np.testing.assert_allclose(ran["z"], [-0.1411, 0.916, 0, 0, 0.0486, 5.633], rtol=2e-3, atol=1e-7)


POWER_SIZES = "GetPowerMaxMinTmpSize(shape(n), shape(n), {}, 4, false, most, least)"
POWER = add("Power(z, x, y, TMP, n)", "float", POWER_SIZES.format("false"), y=blank(8, "float"))
WHOLE_POWER = add("Power(z, x, y, TMP, n)", "int32_t", POWER_SIZES.format("true"), y=blank(8, "int32_t"))
FIFTH_POWER = add("Power(z, x, 5, n)", "int32_t")
FMOD = add("Fmod(z, x, y, TMP, n)", "float", sizes_of("Fmod", "float"), y=blank(8, "float"))
XOR = add("Xor(z, x, y, TMP, n)", "int16_t", sizes_of("Xor", "int16_t"), y=blank(8, "int16_t"))
ARANGE = add("Arange(z, 7, 100000, n)", "int32_t")


def run_two(line, x, y):
    ran = line.run(x=x, y=y, z=np.ma.masked_array(np.zeros_like(x), mask=True), n=len(x), room=LEAST)
    assert ran.kinds == []
    return ran["z"]


def test_power_loses_about_a_step_for_each_unit_of_the_exponent():
    x, y = np.exp(normal(4000, "float", 1, scale=6)), normal(4000, "float", 2, scale=3)
    assert_within_steps(run_two(POWER, x, y), x.astype(float) ** y, 4 + 2 * abs(y.astype(float)).max())


def test_power_has_the_special_cases_of_c():
    edges = np.float32([0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 1e30, -1e30, np.inf, -np.inf, np.nan])
    x, y = (grid.ravel() for grid in np.meshgrid(edges, edges))
    np.testing.assert_allclose(run_two(POWER, x, y), np.power(x.astype(float), y).astype("f4"), rtol=1e-6)


def test_powers_of_integers_are_exact():
    x, y = np.int32([3, -3, 0, 7, 1, -1, -1, 5, 2]), np.int32([19, 5, 0, 1, 2**31 - 1, 2**30 + 1, -3, -1, 30])
    assert list(run_two(WHOLE_POWER, x, y)) == [3**19, -243, 1, 7, 1, -1, -1, 0, 2**30]
    assert list(FIFTH_POWER.run(x=x[:8])["z"]) == list(x[:8] ** 5)


def test_fmod_is_exact_for_large_quotients():
    x = normal(3000, "float", 1) * np.logspace(-2, 9, 3000, dtype="f4")
    y = normal(3000, "float", 2)
    x[:3], y[:3] = [5, np.inf, 6], [np.inf, 2, 0]
    np.testing.assert_array_equal(run_two(FMOD, x, y), np.fmod(x, y))


def test_fmod_is_exact_for_huge_values():
    x = np.array([3e38, -3.4e38, 3.4028235e38, 1e36, 2e35, 5, 3e38, 1e31], "f4")
    y = np.array([1e35, 9e34, 3.4e38, -3e35, 3e38, 1e38, 7e30, 3e25], "f4")
    np.testing.assert_array_equal(run_two(FMOD, x, y), np.fmod(x, y))


def test_integer_functions():
    x, y = (normal(333, "int16_t", seed, scale=9000) for seed in (1, 2))
    np.testing.assert_array_equal(run_two(XOR, x, y), x ^ y)
    assert list(ARANGE.run(z=blank(301, "int32_t"), n=301)["z"]) == list(range(7, 30100000, 100000))


def test_arange_counts_past_the_last_exact_half():
    ran = OTHER_LINES["ArithProgression(z, -3, 0.25, n)", "half"].run(z=blank(5001, "half"), n=5001)
    np.testing.assert_array_equal(ran["z"], (np.arange(5001) / 4 - 3).astype("f2"))


ONES = np.ones(512, "f4")
MISTAKES = {
    "Tanh(z, x, TMP, n)": "library.work-area-small",
    "Tanh(z, x, x.ReinterpretCast<uint8_t>(), n)": "library.work-area-overlaps",
    "buffer(pipe, TOTAL_UB_SIZE - 4096); Tanh(z, x, n)": "library.no-free-ub",
    "Swish(x[8], x, 256, 1.0f)": "overlap.forbidden",
    "Silu(x, x, n)": "overlap.forbidden",
    "Sigmoid(z, x[8], n)": "local.outside-buffer",
    "Sigmoid(z[1], x, 8)": "local.misaligned",
    "Sigmoid(z.ReinterpretCast<int32_t>(), x.ReinterpretCast<int32_t>(), n)": "chip.type",
    "Sigmoid(z, x, n); Abs(z, z, n)": "pipe.race",
    "auto t = TMP; Sigmoid(z, x, t, 8); PipeBarrier<PIPE_ALL>(); t.GetValue(0)": "undefined.scalar",
}
MISTAKEN = {code: add(code, "float", x=ONES, z=blank(512, "float"), n=512, room=32) for code in MISTAKES}
COUNTER_MODE = add(
    "SetMaskCount(); Sigmoid(z, x, 3); PipeBarrier<PIPE_V>(); Abs(z, x, 64, 2, {})", "float", x=ONES, z=-ONES
)
FULL_UB = add(
    "auto t = buffer(pipe, TOTAL_UB_SIZE - 64); Atan(z, x, t, n); Silu(z, x, n)", "float", x=ONES[:8]
)


@pytest.mark.parametrize("code", MISTAKES)
def test_a_mistake_is_reported_at_the_users_call(code):
    ran = MISTAKEN[code].run()
    assert set(ran.kinds) == {MISTAKES[code]}
    assert {severity for _, severity in ran.codes} == {"error"}
    assert all(fault.site.file.endswith("lines.cpp") for fault in ran.faults)


def test_one_repeat_of_room_is_enough_for_the_simple_activations():
    for key in (("Sigmoid", "half"), ("Tanh", "half"), ("Tanh", "float")):
        x = normal(100, key[1])
        ran = OF_ONE[key].run(x=x, z=blank(100, key[1]), n=100, room=256)
        assert_close(ran, "z", FUNCTIONS[key[0]][0](x.astype(float)))


def test_the_mask_is_in_normal_mode_afterwards():
    ran = COUNTER_MODE.run()
    assert ran.kinds == []
    assert list(ran["z"][:129]) == [1] * 128 + [-1]


def test_a_call_with_its_own_buffer_needs_no_free_ub():
    assert FULL_UB.run().kinds == []


def test_undefined_lanes_stay_in_their_place():
    x = np.ma.masked_array(normal(200, "float"), mask=np.arange(200) % 7 == 0)
    ran = OF_ONE["Erf", "float"].run(x=x, z=blank(200, "float"), n=200)
    assert ran.kinds == []
    np.testing.assert_array_equal(ran.undefined("z"), x.mask)


def test_a_run_for_timing_needs_no_data():
    assert OF_ONE["Sin", "half"].run(timing_only=True).kinds == []


LIMITS = {
    c_type: add(
        "; ".join(
            f"z.SetValue({i}, NumericLimits<{c_type}>::{name}())"
            for i, name in enumerate(("Max", "Lowest", "Min"))
        ),
        c_type,
    )
    for c_type in ("half", "float", "int8_t", "uint32_t")
}


@pytest.mark.parametrize("c_type", LIMITS)
def test_numeric_limits(c_type):
    limits = (np.finfo if c_type in REALS else np.iinfo)(DTYPES[c_type])
    assert list(LIMITS[c_type].run()["z"][:3]) == [
        limits.max,
        limits.min,
        getattr(limits, "tiny", limits.min),
    ]
