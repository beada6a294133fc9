"""The calls on data in the vendor's own formats, and SoftmaxFlashV3."""

import numpy as np
import pytest
from support.library import MOST, REALS, ROOMS, assert_close, library_lines, normal, padded
from support.ub import DTYPES, blank

LINES = library_lines("""
#define SIZES(Name, ...) most = Get##Name##MaxTmpSize(__VA_ARGS__), least = Get##Name##MinTmpSize(__VA_ARGS__)
constexpr TransDataConfig kTo5hd = {DataFormat::NCDHW, DataFormat::NDC1HWC0};
constexpr TransDataConfig kFrom5hd = {DataFormat::NDC1HWC0, DataFormat::NCDHW};
constexpr TransDataConfig kToFractal = {DataFormat::NCDHW, DataFormat::FRACTAL_Z_3D};
constexpr TransDataConfig kFromFractal = {DataFormat::FRACTAL_Z_3D, DataFormat::NCDHW};

constexpr auto kNested = MakeLayout(MakeShape(MakeShape(2, 4), MakeShape(3, Std::Int<5>())),
                                    MakeStride(MakeStride(3, 6), MakeStride(1, 24)));
static_assert(kNested(MakeCoord(11, 12)) == 129);
static_assert(Crd2Idx(MakeCoord(1, 2, 3), MakeShape(3, 4, 5), MakeStride(20, 5, 1)) == 33);
static_assert(Std::get<1>(Std::get<0>(kNested.GetStride())) == 6 && !is_layout<Shape<int>>::value);
""")


def nz(matrix):
    stored = padded(matrix, -(-matrix.shape[1] // 16) * 16)
    return stored.reshape(len(matrix), -1, 16).transpose(1, 0, 2).ravel()


def blocks(column, c_type="float"):
    return np.repeat(column, 32 // DTYPES[c_type].itemsize, axis=1).astype(DTYPES[c_type])


def on_nz(code, c_type):
    tensors = {name: blank(8, c_type) for name in ("z", "x", "y")}
    tensors |= {name: blank(8, "float") for name in ("sum", "top")}
    code = f"using T = {c_type}; const SoftMaxShapeInfo info(m, k, m, n); {code};"
    return LINES.add(code, **tensors, m=1, k=16, n=16, room=MOST)


ON_NZ = {
    (name, c_type): on_nz(code, c_type)
    for c_type in REALS
    for name, code in {
        "plain": "SIZES(SoftMax, shape(m, k), sizeof(T), false);"
        "SoftMax<T, false, false, true>(z, sum, top, x, TMP, {}, info)",
        "flash": "SIZES(SoftMaxFlashV2, shape(m, k), sizeof(T), 4, true); Adds(z, x, 0, m * k);"
        "PipeBarrier<PIPE_V>();"
        "SoftmaxFlashV2<T, true, false, false, true>(z, sum, top, z, y, sum, top, TMP, {}, info)",
        "gradient": "SIZES(SoftMaxGrad, shape(m, k), sizeof(T), false, false);"
        "SoftmaxGrad<T, false, true>(z, y, x, TMP, {}, false, info)",
        "adjust": "Adds(z, x, 0, m * k); PipeBarrier<PIPE_ALL>();"
        "AdjustSoftMaxRes<T, float, true>(z, top, 0x3f800000, 7, info)",
    }.items()
}


@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.parametrize("shape", [(16, 16), (3, 5), (32, 203), (272, 32)])
@pytest.mark.parametrize("c_type", REALS)
def test_the_softmax_family_on_nz(c_type, shape, room):
    x, dy = normal(shape, c_type), normal(shape, c_type, 1)
    size, valid = nz(x).size, ~nz(x).mask

    def check(name, expected, **values):
        blanks = {name: blank(8 * len(x), "float") for name in ("sum", "top")}
        values = blanks | {"z": blank(size, c_type), "y": blank(16 * len(x), c_type)} | values
        ran = ON_NZ[name, c_type].run(x=nz(x), m=len(x), k=size // len(x), n=shape[1], room=room, **values)
        assert ran.kinds == [] and not ran.undefined("z")[valid].any()
        step = np.finfo(x.dtype).eps * abs(expected).max()
        np.testing.assert_allclose(ran["z"][valid], nz(expected)[valid], rtol=0, atol=4 * step)
        return ran

    top = x.astype(float).max(axis=1, keepdims=True)
    total = np.exp(x - top).sum(axis=1, keepdims=True)
    assert_close(check("plain", np.exp(x - top) / total), "sum", blocks(total))
    check("flash", np.exp(x - np.maximum(top, 2)), sum=blocks(total), top=blocks(top * 0 + 2))
    check("gradient", (dy - (x.astype(float) * dy).sum(axis=1, keepdims=True)) * x, y=nz(dy))
    marks = np.arange(len(x))[:, None] % 3
    check("adjust", np.where(marks == 1, 7, x), top=blocks(marks))


V3 = {
    update: LINES.add(
        f"""GetSoftMaxFlashV3MaxMinTmpSize(shape(m, k), 2, 4, most, least, {update});
        SoftMaxTiling tiling; SoftMaxFlashV3TilingFunc(shape(m, k), 2, 4, least, tiling, {update});
        SoftmaxFlashV3<half, float, {update}>(x, mean, sum, top, x, scale, mean, sum, top, TMP, tiling,
                                              SoftMaxParams(m, k, m, k, 3, 8, 0.9375));""",
        **{name: blank(8, "half") for name in ("x", "scale")},
        **{name: blank(8, "float") for name in ("mean", "sum", "top")},
        **{"m": 8, "k": 512, "room": MOST},
    )
    for update in ("false", "true")
}


def run_v3(update, x, earlier, room=MOST):
    given = {name: blocks(value) for name, value in zip(("mean", "sum", "top"), earlier, strict=True)}
    return V3[update].run(x=x, scale=blank(16 * len(x), "half"), m=len(x), k=x.shape[1], room=room, **given)


@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.parametrize("shape", [(8, 512), (16, 576), (8, 1344)])
def test_flash_v3_follows_the_references_pseudocode(shape, room):
    x, gain, (rows, columns) = normal(shape, "half"), 15, shape
    old_mean, old_sum, old_top = earlier = np.array([0.01, 9, 4])[:, None, None] * np.ones((rows, 1))
    wide = x.astype(float)
    parts = wide[:, :512].reshape(rows, 8, 64).sum(2) + wide[:, 512:].reshape(rows, -1, 8, 8).sum((1, 3))
    own_mean = wide.mean(axis=1, keepdims=True)
    centred = wide - np.repeat((own_mean - parts / (columns / 8)) * gain, columns // 8, axis=1)
    own_top = centred.max(axis=1, keepdims=True)

    ran = run_v3("false", x, earlier, room)
    assert_close(ran, "x", np.exp(centred - own_top))
    assert_close(ran, "top", blocks(own_top), steps=64)
    assert ran.undefined("scale").all()

    mean = (own_mean + 2 * old_mean) / 3
    shift, old_shift = (own_mean - mean) * gain, (old_mean - mean) * gain
    top = np.maximum(own_top + shift, old_top + old_shift)
    powers, scale = np.exp(centred - top + shift), np.exp(old_top - top + old_shift)
    ran = run_v3("true", x, earlier, room)
    assert_close(ran, "x", powers)
    assert_close(ran, "scale", blocks(scale, "half"))
    for name, expected in {"mean": mean, "top": top, "sum": scale * old_sum + powers.sum(1)[:, None]}.items():
        assert_close(ran, name, blocks(expected), steps=64)


def test_flash_v3_gives_the_references_example_and_refuses_short_rows():
    ramp = np.linspace(0, 20, 8 * 2048).astype("f2").reshape(8, -1)
    first_row = run_v3("false", ramp, np.zeros((3, 8, 1)))["x"][:2048]
    np.testing.assert_allclose(first_row[[0, 1, 2, -1]], [0.0049, 0.004906, 0.004913, 1], rtol=5e-3)
    assert run_v3("false", ramp[:, :448], np.zeros((3, 8, 1))).codes == [("bad-parameter", "error")]


PLAIN, SPLIT = "MakeShape(n, c, d, 1, w)", "MakeShape(0)"
TRANS_DATA = {
    config: LINES.add(
        f"""auto from = MakeLayout({source}, MakeStride()); auto to = MakeLayout({result}, MakeStride());
        GetTransDataMaxMinTmpSize(platform, shape(x.GetSize()), shape(z.GetSize()), ge::DT_BF16, {config},
                                  most, least);
        TransData<{config}>(z, x, TMP, TransDataParams<decltype(from), decltype(to)>{{from, to}});""",
        **{"z": blank(8, "int16_t"), "x": blank(8, "int16_t"), "n": 1, "c": 1, "d": 1, "w": 1, "room": MOST},
    )
    for name in ("5hd", "Fractal")
    for config, source, result in ((f"kTo{name}", PLAIN, SPLIT), (f"kFrom{name}", SPLIT, PLAIN))
}


@pytest.mark.parametrize("room", ROOMS)
@pytest.mark.parametrize("shape", [(1, 32, 2, 16), (3, 5, 1, 7), (17, 19, 2, 18)])
@pytest.mark.parametrize("name", ["5hd", "Fractal"])
def test_trans_data(name, shape, room):
    n, c, d, w = shape
    x = np.random.default_rng(0).integers(-(2**15), 2**15, shape, dtype="i2")
    whole = np.pad(x, [(0, -n % 16 if name == "Fractal" else 0), (0, -c % 16), (0, 0), (0, 0)])
    groups = whole.reshape(len(whole), -1, 16, d, w)
    split = groups.transpose((3, 1, 4, 0, 2) if name == "Fractal" else (0, 3, 1, 4, 2)).ravel()
    sizes = {"n": n, "c": c, "d": d, "w": w, "room": room}
    ran = TRANS_DATA[f"kTo{name}"].run(x=padded(x), z=blank(split.size, "int16_t"), **sizes)
    assert_close(ran, "z", split, steps=0)
    ran = TRANS_DATA[f"kFrom{name}"].run(x=split, z=blank(padded(x).size, "int16_t"), **sizes)
    assert_close(ran, "z", x.reshape(-1, w), columns=padded(x).shape[-1], steps=0)
