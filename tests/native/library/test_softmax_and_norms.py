import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.library import MOST, REALS, ROOMS, assert_close, library_lines, normal, padded
from support.ub import DTYPES, blank

LINES = library_lines("""
constexpr SoftmaxConfig kPacked = {false, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
constexpr LayerNormConfig kNoBeta = {true, false, false};
constexpr WelfordUpdateConfig kInPlace = {true};
#define SIZES(Name, ...) most = Get##Name##MaxTmpSize(__VA_ARGS__), least = Get##Name##MinTmpSize(__VA_ARGS__)
""")
# One short row, odd ones, more rows than repeats, and rows beyond the reach of a repeat stride.
SHAPES = [(1, 5), (3, 64), (13, 201), (300, 17), (2, 2100)]
EPSILON = 2**-10


def add(code, **tensors):
    """`m` rows of `k` elements, `n` of them valid."""
    blanks = {name: blank(8, c_type) for c_type, names in tensors.items() for name in names.split()}
    return LINES.add(code, **blanks, m=1, k=8, n=8, room=MOST)


def add_each(code, names, floats=""):
    return {
        "half": add(code.replace("<T", "<half").replace("(T)", "(half)"), half=names, float=floats),
        "float": add(code.replace("<T", "<float").replace("(T)", "(float)"), float=f"{names} {floats}"),
    }


def run(line, x, room, *, pads_with_zeros=False, **values):
    """The tensors that are not given are blank, and large enough for any result of their name."""
    rows, valid = x.shape
    stored = padded(x).filled(0) if pads_with_zeros else padded(x)
    sizes = {"z": stored.size, "t": stored.size}
    blanks = {
        name: np.ma.masked_array(
            np.zeros(sizes.get(name, rows * 32 // value.itemsize), value.dtype), mask=True
        )
        for name, value in line.values.items()
        if isinstance(value, np.ndarray)
    }
    return line.run(**blanks | {"x": stored} | values, m=rows, k=stored.shape[1], n=valid, room=room)


def blocks(column, c_type):
    return np.repeat(column, 32 // DTYPES[c_type].itemsize, axis=1)


def each_case(test):
    for name, values in (("c_type", REALS), ("shape", SHAPES), ("room", ROOMS)):
        test = pytest.mark.parametrize(name, values)(test)
    return test


def assert_rows(ran, expected, name="z", steps=4):
    assert_close(ran, name, expected, columns=len(ran[name]) // len(expected), steps=steps)


def statistics(x, floor=-np.inf):
    top = np.maximum(x.astype(float).max(axis=1, keepdims=True), floor)
    powers = np.exp(x - top)
    return top, powers, powers.sum(axis=1, keepdims=True)


PLAIN = "SIZES(SoftMax, shape(m, k), sizeof(T), false); "
SOFTMAX = add_each(PLAIN + "SoftMax<T>(z, sum, top, x, TMP, {}, {m, k, m, n});", "z x sum top")
SIMPLE = add_each(PLAIN + "SimpleSoftMax<T>(z, sum, top, x, TMP, {}, {m, k, m, n});", "z x", "sum top")
LOGARITHM = add_each(
    "SIZES(LogSoftMax, shape(m, k), sizeof(T), false); LogSoftMax<T>(z, sum, top, x, TMP, {}, {m, k, m, n});",
    "z x sum top",
)
BY_TILING = add("SoftMaxTiling t; SoftMaxTilingFunc(shape(m, 1, k), 4, 999, t); SoftMax(x, x, t);", float="x")
BY_TENSOR = add(
    """const uint32_t stored[] = {uint32_t(m), uint32_t(k)}, valid[] = {uint32_t(m), uint32_t(n)};
    x.SetShapeInfo(ShapeInfo(2, stored, 2, valid, DataFormat::ND)); SoftMax(x, x, SoftMaxTiling());""",
    float="x",
)
NZ = add("SoftMax<float, false, false, true>(z, z, z, x, SoftMaxTiling(), {m, k, m, n});", float="z x")
ADJUST = add("AdjustSoftMaxRes(x, top, 0x3f800000, 7, {m, k, m, n});", float="x top")


@each_case
def test_softmax(c_type, shape, room):
    x = normal(shape, c_type, scale=3) + DTYPES[c_type].type(100)
    top, powers, total = statistics(x)
    ran = run(SOFTMAX[c_type], x, room)
    assert_rows(ran, powers / total)
    assert_close(ran, "top", blocks(top, c_type), steps=0)
    assert_close(ran, "sum", blocks(total, c_type))
    assert_rows(run(LOGARITHM[c_type], x, room), np.log10(powers / total))
    values = {"sum": blocks(total, "float").astype("f4"), "top": blocks(top, "float").astype("f4")}
    assert_rows(run(SIMPLE[c_type], x, room, **values), powers / total)


@settings(max_examples=60)
@given(st.sampled_from(REALS), st.integers(1, 40), st.integers(1, 300), st.integers(4096, 40000))
def test_softmax_in_any_room(c_type, rows, columns, room):
    x = normal((rows, columns), c_type)
    _, powers, total = statistics(x)
    ran = run(SOFTMAX[c_type], x, room)
    assert_rows(ran, powers / total)
    assert_close(ran, "sum", blocks(total, c_type))


@pytest.mark.parametrize(("line", "shape"), [(BY_TILING, (5, 72)), (BY_TENSOR, (5, 67))])
def test_softmax_in_place_finds_its_shape(line, shape):
    x = normal(shape, "float")
    _, powers, total = statistics(x)
    assert_rows(run(line, x, MOST), powers / total, "x")


def test_what_softmax_cannot_take():
    assert run(NZ, normal((16, 8), "float"), MOST).codes == [("bad-parameter", "error")]
    assert SOFTMAX["float"].run(k=7, n=7).kinds == ["parameter.multiple"]
    assert SOFTMAX["float"].run(n=9).kinds == ["parameter.range"]


def test_rows_with_a_given_maximum_are_overwritten():
    ran = run(ADJUST, np.zeros((3, 8), "f4"), MOST, top=blocks(np.float32([[1], [2], [1]]), "float"))
    assert_close(ran, "x", blocks(np.float32([[7], [0], [7]]), "float"))


FLASH = "SIZES(SoftMaxFlashV2, shape(m, k), sizeof(T), 4, true); "
FLASH_ARGUMENTS = "sum, top, x, scale, sum, top, TMP, SoftMaxFlashV2TilingFunc({m, k, m, n}, 4, 4, 9)"
FIRST, UPDATE = (
    add_each(
        FLASH + f"SoftmaxFlashV2<T, {update}>(x, {FLASH_ARGUMENTS}, {{m, k, m, n}});", "x scale", "sum top"
    )
    for update in ("false", "true")
)
PACKED = add_each(
    FLASH
    + f"SoftmaxFlashV2<T, true, false, false, false, kPacked>(z, own, {FLASH_ARGUMENTS}, {{m, k, m, n}});",
    "z x scale sum top own",
)
FIRST_FLASH = add_each(
    FLASH + f"SoftmaxFlash<T>(z, {FLASH_ARGUMENTS}, true, {{m, k, m, n}});", "z x scale", "sum top"
)


@each_case
def test_flash_softmax(c_type, shape, room):
    x = normal(shape, c_type)
    top, powers, total = statistics(x)
    ran = run(FIRST[c_type], x, room)
    assert_rows(ran, powers, "x")
    assert_close(ran, "sum", blocks(total, "float"))
    assert ran.undefined("scale").all()

    old_top, old_total = (2 + abs(normal((len(x), 1), c_type, seed)) for seed in (1, 2))
    own, (top, powers, total) = top, statistics(x, old_top)
    scale = np.exp(old_top - top)
    total += scale * old_total
    values = {"sum": blocks(old_total, "float").astype("f4"), "top": blocks(old_top, "float").astype("f4")}
    ran = run(UPDATE[c_type], x, room, **values)
    assert_rows(ran, powers, "x")
    assert_close(ran, "scale", blocks(scale, c_type))
    assert_close(ran, "sum", blocks(total, "float"))
    assert_close(ran, "top", blocks(top, "float"))

    ran = run(PACKED[c_type], x, room, sum=old_total, top=old_top)
    assert_rows(ran, powers)
    for name, expected in {"scale": scale, "sum": total, "top": top, "own": own}.items():
        assert_close(ran, name, expected)
    assert ran.undefined("own")[len(x) :].all()

    ran = run(FIRST_FLASH[c_type], x, room, **values)
    assert_rows(ran, powers / total)
    assert_close(ran, "scale", blocks(scale * old_total / total, c_type))


GRADIENT = add_each(
    """SIZES(SoftMaxGrad, shape(m, k), sizeof(T), false, false); const auto area = TMP;
    SoftmaxGrad<T>(z, dy, x, area, {}, false, {m, k, m, n});
    SoftmaxGradFront<T>(sum, dy, x, area, {}, {m, k, m, n});""",
    "z x dy sum",
)


@each_case
def test_softmax_gradient(c_type, shape, room):
    x, dy = (abs(normal(shape, c_type, seed, 0.5)) for seed in (1, 2))
    total = (x.astype(float) * dy).sum(axis=1, keepdims=True)
    ran = run(GRADIENT[c_type], x, room, dy=padded(dy))
    assert_rows(ran, (dy - total) * x)
    assert_close(ran, "sum", blocks(total, c_type))


def norm_line(name, sizes, tiling, call, names, floats=""):
    """ROWS is the shape with its padding, and BSH that with the valid length after it."""
    code = f"Get{name}MaxMinTmpSize({sizes}); {tiling}; const float eps = {EPSILON}; {call};"
    return add_each(code.replace("ROWS", "shape(1, m, k)").replace("BSH", "shape(1, m, k, n)"), names, floats)


USUAL = "BSH, sizeof(T), false, most, least"
LAYER = norm_line(
    "LayerNorm",
    USUAL,
    "LayerNormTiling t; GetLayerNormNDTilingInfo(BSH, least, sizeof(T), false, t)",
    "LayerNorm(z, mean, spread, x, gamma, beta, TMP, eps, t)",
    "z x mean spread gamma beta",
)
RSTD = norm_line(
    "LayerNorm",
    "shape(m, n), sizeof(T), false, true, false, most, least",
    "LayerNormSeparateTiling t",
    "LayerNorm<T, decltype(x)::PrimType, false, kNoBeta>"
    "(z, mean, spread, x, gamma, gamma, eps, TMP, {m, n, k}, t)",
    "z x gamma",
    "mean spread",
)
NORMALIZE = norm_line(
    "Normalize",
    "shape(m, n), 4, sizeof(T), false, true, false, most, least",
    "",
    "Normalize(z, rstd, mean, spread, x, gamma, beta, TMP, eps, {m, n, k})",
    "z x gamma beta",
    "mean spread rstd",
)
RMS = norm_line(
    "RmsNorm",
    "ROWS, sizeof(T), most, least",
    "RmsNormTiling t; GetRmsNormTilingInfo(ROWS, shape(1, m, n), least, sizeof(T), t)",
    "RmsNorm(z, x, gamma, TMP, eps, t)",
    "z x gamma",
)
UNFILLED = add_each("RmsNormTiling t; RmsNorm(z, x, gamma, 1e-3f, t);", "z x gamma")
DEEP = norm_line(
    "DeepNorm",
    "ROWS, sizeof(T), false, false, most, least",
    "DeepNormTiling t; GetDeepNormTilingInfo(ROWS, shape(1, m, n), least, sizeof(T), false, false, t)",
    "DeepNorm(z, mean, spread, x, gx, beta, gamma, TMP, 2, eps, t)",
    "z x gx mean spread gamma beta",
)
LAYER_GRADIENT = norm_line(
    "LayerNormGrad",
    USUAL,
    "LayerNormGradTiling how; GetLayerNormGradNDTilingInfo(BSH, least, sizeof(T), false, how)",
    "LayerNormGrad(z, t, dy, x, spread, mean, gamma, TMP, eps, how)",
    "z t x dy mean spread gamma",
)
AFFINE_GRADIENT = norm_line(
    "LayerNormGradBeta",
    USUAL,
    "LayerNormGradBetaTiling how; GetLayerNormGradBetaNDTilingInfo(BSH, least, sizeof(T), false, how)",
    "LayerNormGradBeta(z, t, x, dy, TMP, how)",
    "z t x dy",
)
BATCH = norm_line(
    "BatchNorm",
    "shape(m, 1, k), shape(m, 1, k), sizeof(T), false, most, least",
    "BatchNormTiling how; "
    "GetBatchNormNDTilingInfo(shape(m, 1, k), shape(m, 1, k), least, sizeof(T), false, how)",
    "BatchNorm(x, z, t, x, gamma, beta, TMP, eps, how)",
    "z t x gamma beta",
)
GROUP = norm_line(
    "GroupNorm",
    "shape(2, m / 2, 1, n), sizeof(T), false, 3, most, least",
    "GroupNormTiling t; GetGroupNormNDTilingInfo(shape(2, m / 2, 1, n), least, sizeof(T), false, 3, t)",
    "GroupNorm(z, mean, spread, x, gamma, beta, TMP, eps, t)",
    "z x mean spread gamma beta",
)


def standardised(x, axis=1):
    mean, variance = x.mean(axis, keepdims=True, dtype=float), x.var(axis, keepdims=True, dtype=float)
    return (x - mean) / np.sqrt(variance + EPSILON), mean, variance


@each_case
def test_norms_of_rows(c_type, shape, room):
    x, gx = normal(shape, c_type, 1) + DTYPES[c_type].type(3), normal(shape, c_type, 2)
    gamma, beta = normal(shape[1], c_type, 3), normal(shape[1], c_type, 4)
    weights = {"gamma": padded(gamma), "beta": padded(beta)}
    standard, mean, variance = standardised(x)
    rstd = 1 / np.sqrt(variance + EPSILON)

    ran = run(LAYER[c_type], x, room, pads_with_zeros=True, **weights)
    assert_rows(ran, standard * gamma + beta, steps=8)
    assert_close(ran, "mean", mean)
    assert_close(ran, "spread", variance)
    assert ran.undefined("mean")[len(x) :].all()

    ran = run(RSTD[c_type], x, room, gamma=padded(gamma))
    assert_rows(ran, standard * gamma, steps=8)
    assert_close(ran, "spread", rstd)

    ran = run(NORMALIZE[c_type], x, room, **weights, mean=mean.astype("f4"), spread=variance.astype("f4"))
    assert_rows(ran, standard * gamma + beta, steps=8)
    assert_close(ran, "rstd", rstd)

    squares = (x.astype(float) ** 2).mean(axis=1, keepdims=True)
    assert_rows(run(RMS[c_type], x, room, gamma=padded(gamma)), x / np.sqrt(squares + EPSILON) * gamma)
    deep = standardised(2 * x.astype(float) + gx)[0]
    ran = run(DEEP[c_type], x, room, pads_with_zeros=True, **weights, gx=padded(gx))
    assert_rows(ran, deep * gamma + beta, steps=8)


def test_a_tiling_that_was_never_filled_is_an_error():
    assert run(UNFILLED["float"], normal((1, 8), "float"), MOST).kinds == ["library.no-shape"]


@each_case
def test_layer_norm_gradients(c_type, shape, room):
    x, dy, gamma = normal(shape, c_type, 1), normal(shape, c_type, 2), normal(shape[1], c_type, 3)
    mean, variance = (moment.astype(x.dtype) for moment in standardised(x)[1:])
    rstd, centred, weighted = (
        (variance.astype(float) + EPSILON) ** -0.5,
        x - mean.astype(float),
        dy * gamma.astype(float),
    )
    of_variance = (-0.5 * weighted * centred * rstd**3).sum(1, keepdims=True)
    of_mean = -(weighted * rstd).sum(1, keepdims=True) - 2 * of_variance * centred.mean(1, keepdims=True)
    ran = run(LAYER_GRADIENT[c_type], x, room, dy=padded(dy), mean=mean, spread=variance, gamma=padded(gamma))
    assert_rows(ran, weighted * rstd + (2 * of_variance * centred + of_mean) / shape[1], steps=8)
    assert_rows(ran, centred * rstd, "t")

    ran = run(AFFINE_GRADIENT[c_type], x, room, dy=padded(dy))
    assert_close(ran, "z", (dy.astype(float) * x).sum(0), steps=16)
    assert_close(ran, "t", dy.sum(0, dtype=float), steps=16)


@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.parametrize("c_type", REALS)
@pytest.mark.parametrize("shape", [(6, 11), (18, 201)])
def test_norms_over_several_rows(c_type, shape, room):
    x, gamma, beta = (
        normal(shape, c_type, 1),
        normal((shape[0], 1), c_type, 2),
        normal((shape[0], 1), c_type, 3),
    )
    standard, mean, variance = standardised(x, axis=0)
    ran = run(BATCH[c_type], x, room, gamma=gamma, beta=beta)
    assert_rows(ran, standard * gamma + beta, "x")
    assert_close(ran, "z", mean)
    assert_close(ran, "t", variance)

    standard, mean, variance = standardised(x.reshape(6, -1))
    gamma, beta = gamma[: shape[0] // 2], beta[: shape[0] // 2]
    ran = run(GROUP[c_type], x, room, gamma=gamma, beta=beta)
    assert_rows(ran, standard.reshape(shape) * np.tile(gamma, (2, 1)) + np.tile(beta, (2, 1)))
    assert_close(ran, "mean", mean, steps=16)
    assert_close(ran, "spread", variance)


WELFORD = add_each(
    """auto means = buffer(pipe, 1024).ReinterpretCast<float>(), squares = means[128];
    Duplicate(means, 0.0f, 256); PipeBarrier<PIPE_V>();
    GetWelfordUpdateMaxMinTmpSize(shape(1, k), sizeof(T), 4, false, true, most, least); const auto area = TMP;
    for (int i = 0; i < m; ++i) {
        const WelfordUpdateParam step{1, uint32_t(k), uint32_t(i == m - 1 ? 7 : k), 1.0f / (i + 1)};
        WelfordUpdate<T, float, false, kInPlace>(means, squares, means, squares, x[i * k], area, step);
    }
    GetWelfordFinalizeMaxMinTmpSize(shape(k), 4, false, most, least);
    WelfordFinalize(mean, spread, means, squares, TMP,
        {m, k, m, 7, m - 1, k - 7, 1.0f / k, 1.0f / (m * k - k + 7)});""",
    "x",
    "mean spread",
)


@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.parametrize("c_type", REALS)
def test_welford_gives_the_moments_of_all_pieces(c_type, room):
    x = normal((5, 112), c_type) + DTYPES[c_type].type(2)
    ran = run(WELFORD[c_type], x, room)
    used = x.ravel()[: 4 * 112 + 7].astype(float)
    assert_close(ran, "mean", used.mean())
    assert_close(ran, "spread", used.var())
