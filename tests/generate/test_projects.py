"""Generated projects, compiled and run with auto-sync off, which is the stricter mode."""

import math
import re
from random import Random

import ml_dtypes
import numpy as np
import pytest
from support.formulas import random_formula

import tilewright as tw

RNG = np.random.default_rng(0)


@pytest.fixture
def generated(tmp_path):
    opened = []

    def load(dtype, *, chip="Ascend910B1", **request):
        tw.new(
            "Generated",
            dtype=dtype,
            chip=chip if "950" in chip else "Ascend910B1",
            out=tmp_path / "op",
            **request,
        )
        opened.append(tw.load(tmp_path / "op", chip=chip, auto_sync=False))
        return opened[-1]

    yield load
    opened[-1].close()


def run_cleanly(operator, *inputs, **named):
    result = operator.run(*inputs, **named)
    assert [str(finding) for finding in result.findings] == []
    assert result.compared == "reference"
    return result


def uniform(dtype, *shape, scale=1):
    return (RNG.uniform(-1, 1, shape) * scale).astype(dtype)


@pytest.mark.parametrize(
    ("formula", "dtype", "chip", "buffers"),
    [
        ("z = x + y", "float16", "Ascend910B1", {}),
        (
            "z = where(x > y, x, y * 3)",
            "bfloat16",
            "Ascend910B4",
            {"scratch": ["float32"] * 4, "reserve": 8192},
        ),
    ],
)
def test_the_tiling_function_is_the_planners_rule(generated, formula, dtype, chip, buffers):
    operator = generated(dtype, chip=chip, expr=formula)
    for length in (1, 17, *(int(2**power) for power in RNG.uniform(8, 21, 16))):
        x = uniform(dtype if dtype == "float16" else ml_dtypes.bfloat16, length)
        (launch,) = run_cleanly(operator, x, x[::-1]).launches
        plan = tw.plan_vector(length, dtype=dtype, chip=chip, **buffers)
        tiling = (
            launch.block_dim,
            *(launch.tiling[key] for key in ("tileLength", "bufferCount", "unitLength")),
        )
        assert tiling == (plan.block_dim, plan.tile_length, plan.buffers, plan.unit_length)
    with pytest.raises(tw.InputError, match="same shape"):
        operator.run(x, x[:1])


def test_functions_keep_their_precision_for_tiny_and_large_inputs(generated):
    erfc = np.vectorize(math.erfc)
    expected = {
        **{name: getattr(np, name) for name in ("tanh", "sinh", "cosh", "expm1", "log1p", "sign", "round")},
        "sigmoid": lambda x: np.exp(-np.logaddexp(0, -x)),
        "silu": lambda x: x * np.exp(-np.logaddexp(0, -x)),
        "softplus": lambda x: np.logaddexp(0, x),
        "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
        "rsqrt": lambda x: x**-0.5,
        "gelu_tanh": lambda x: x * np.exp(-np.logaddexp(0, -((8 / np.pi) ** 0.5) * (x + 0.044715 * x**3))),
        "gelu": lambda x: x / 2 * erfc(-x / 2**0.5),
    }
    operator = generated("float32", expr="; ".join(f"of_{name} = {name}(x)" for name in expected))
    sizes = np.concatenate([np.geomspace(1e-30, 1e30, 500), np.linspace(0.001, 10, 2000), [89.2]])
    x = np.concatenate([sizes, -sizes, [np.nan]]).astype(np.float32)
    with np.errstate(all="ignore"):
        for (name, function), actual in zip(expected.items(), operator(x), strict=True):
            wanted = function(x.astype(np.float64)).astype(np.float32)
            np.testing.assert_allclose(actual, wanted, rtol=3e-5, atol=1e-35, err_msg=name)


@pytest.mark.parametrize(
    ("seed", "dtype", "chip"), [(1, "float16", "Ascend950PR"), (2, "float32", "Ascend910B1")]
)
def test_random_formulas_match_numpy(generated, seed, dtype, chip):
    text, attributes = random_formula(Random(seed), max_outputs=12)
    operator = generated(dtype, chip=chip, expr=text, attrs=attributes)
    for length in (1, 77, 300_001):
        run_cleanly(
            operator, **dict.fromkeys(set("abcdef") & set(re.findall(r"\w+", text)), f"{dtype}[{length}]")
        )


@pytest.mark.parametrize(
    "formula", ["z = round(x * 127); w = where(x * 3 > 0.3, floor(x / 0.1), sign(x))", "z = log(x - y - 2)"]
)
def test_steps_and_narrow_domains_pass_their_own_cases(cli, tmp_path, formula):
    tw.new("Generated", expr=formula, out=tmp_path / "op")
    assert cli("run", tmp_path / "op", "--json").json["status"] == "ok"


def test_a_long_formula_of_library_calls_takes_the_time_of_its_plan(cli, tmp_path):
    """This also holds the planner's table of their costs to the runtime's versions."""
    formula = "a = sin(x) * cos(y) + tan(x); b = asin(x) * acos(y) + atan(y); c = erf(x) + x ** y + y ** 1.7"
    length = 2**21
    request = {"expr": formula, "dtype": "float32", "length": length}
    plan = tw.new("Generated", out=tmp_path, **request).plan
    inputs = (f"--input={name}=float32[{length}]:=0" for name in "xy")
    (launch,) = cli("profile", tmp_path, *inputs, "--timing-only", "--json").json["launches"]
    assert launch["busy_us"]["vec"] == pytest.approx(plan.times_us["vector"], rel=0.03)
    assert launch["busy_share"]["vector"]["vec"] > 0.99, "the next tile must load while this one is computed"


ROW_SHAPES = [(1,), (700, 3), (2, 150, 130), (100, 2100), (3, 40_001), (2, 3, 130_003)]


def test_softmax_of_any_rows_survives_large_and_masked_scores(generated):
    softmax = generated("float32", kind="softmax")
    for shape in ROW_SHAPES:
        run_cleanly(softmax, uniform(np.float32, *shape, scale=5) + 1000)
    assert softmax.run(uniform(np.float32, 2, 250_000)).launches[0].block_dim == 20, "cores share long rows"
    x = np.full((1, 50_000), -np.inf, np.float32)
    x[0, -2:] = 1e30
    np.testing.assert_array_equal(softmax(x)[0, -3:], [0, 0.5, 0.5])


def test_rmsnorm_squares_halves_in_float(generated):
    rmsnorm = generated("float16", chip="Ascend910B4", kind="rmsnorm", attrs={"epsilon": "1e-5"})
    for shape in ROW_SHAPES:
        run_cleanly(rmsnorm, uniform(np.float16, *shape, scale=60_000), uniform(np.float16, shape[-1]))
    x = np.full((2, 40), 2**-14, np.float16)
    np.testing.assert_allclose(
        rmsnorm(x, np.ones(40, np.float16)), 2**-14 / (2**-28 + 1e-5) ** 0.5, rtol=1e-3
    )


def test_a_sum_of_halves_does_not_stall(generated):
    total = generated("float16", kind="reduce-sum")
    for shape in ROW_SHAPES:
        run_cleanly(total, uniform(np.float16, *shape))
    assert total(np.ones((2, 60_000), np.float16)).tolist() == [60_000, 60_000]


def test_a_matmul_is_right_for_shapes_that_it_was_not_planned_for(generated):
    matmul = generated("float16", kind="matmul", transpose_b=True, activation="relu")
    for m, n, k in [(1, 1, 1), (129, 257, 300), (1300, 800, 17), (3, 2, 66_000)]:
        a, b = uniform(np.float16, m, k), uniform(np.float16, n, k)
        run_cleanly(matmul, a, b, reference="np.maximum(a @ b.T, 0)")


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float32])
def test_bias_and_activation_run_on_the_vector_cores(generated, dtype):
    options = {"m": 512, "n": 512, "k": 256, "bias": True, "activation": "silu"}
    linear = generated(dtype, chip="Ascend910B4", kind="matmul", **options)
    for rows, n, k in [((1,), 1, 1), ((2, 400), 1100, 77), ((5,), 9, 1000)]:
        tensors = (uniform(dtype, *shape) for shape in [(*rows, k), (k, n), (n,)])
        run_cleanly(linear, *tensors, reference="(a @ b + bias) / (1 + np.exp(-(a @ b + bias)))")
