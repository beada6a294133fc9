import numpy as np
import pytest
from support.library import MOST, REALS, ROOMS, assert_close, library_lines, normal, padded
from support.ub import DTYPES, blank

LINES = library_lines("""
constexpr CumSumConfig kAlong = {true, false, true}, kDown = {false, false, true};
""")
SHAPES = [(1, 5), (3, 64), (13, 201), (300, 17), (2, 4200)]
GE_TYPES = {"half": "DT_FLOAT16", "float": "DT_FLOAT", "uint8_t": "DT_UINT8"}


def add(code, c_type, **more):
    return LINES.add(code, z=blank(8, c_type), x=blank(8, c_type), m=1, k=8, n=8, room=MOST, **more)


def run(line, x, results, room=MOST, columns=None, **more):
    stored = padded(x, columns)
    z = np.ma.masked_array(np.zeros(results, x.dtype), mask=True)
    return line.run(x=stored, z=z, m=len(x), k=stored.shape[1], n=x.shape[1], room=room, **more)


OF_ROWS = {
    "Sum": ("GetSumMaxMinTmpSize(n, sizeof({T})", "Sum", np.sum),
    "Mean": ("GetMeanMaxMinTmpSize(n, sizeof({T}), sizeof({T})", "Mean", np.mean),
    "Mean in floats": ("GetMeanMaxMinTmpSize(n, sizeof({T}), 4", "Mean<{T}, float>", np.mean),
}
ROW_LINES = {
    (name, T): add(f"{sizes}, false, most, least); {call}(z, x, TMP, {{{{m, k, n}}}});".format(T=T), T)
    for name, (sizes, call, _) in OF_ROWS.items()
    for T in REALS
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("name", "c_type"), ROW_LINES)
def test_sum_and_mean(name, c_type, shape):
    x = abs(normal(shape, c_type))
    for room in ROOMS:
        ran = run(ROW_LINES[name, c_type], x, len(x) + 3, room)
        assert_close(ran, "z", OF_ROWS[name][2](x.astype(float), axis=1))
        assert ran.undefined("z")[len(x) :].all()


def test_one_row_needs_no_padding():
    ran = ROW_LINES["Sum", "float"].run(x=np.ones(70, "f4"), k=70, n=70)
    assert_close(ran, "z", np.float32(70))


PATTERNS = [
    ("Sum", "float", "false"),
    ("Sum", "float", "true"),
    ("Mean", "float", "false"),
    ("Max", "half", "true"),
    ("Min", "float", "false"),
    ("Prod", "float", "false"),
    ("Any", "uint8_t", "false"),
    ("All", "uint8_t", "false"),
    ("All", "float", "false"),
]
PATTERN_LINES = {
    (name, T, reuse, pattern): add(
        f"""GetReduce{name}MaxMinTmpSize(shape(m, n), ge::{GE_TYPES[T]}, ReducePattern::{pattern}, true,
            {reuse}, most, least); const uint32_t lengths[] = {{uint32_t(m), uint32_t(n)}};
        Reduce{name}<{T}, Pattern::Reduce::{pattern}, {reuse}>(z, x, TMP, lengths, true);""",
        T,
    )
    for name, T, reuse in PATTERNS
    for pattern in ("AR", "RA")
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("name", "c_type", "reuse", "pattern"), PATTERN_LINES)
def test_reductions_by_pattern(name, c_type, reuse, pattern, shape):
    axis = 1 if pattern == "AR" else 0
    is_rare = np.random.default_rng(0).random(shape) < 0.7 / shape[axis]
    values = {"Any": is_rare, "All": ~is_rare, "Prod": np.where(is_rare, -1.5, 1)}
    x = values.get(name, abs(normal(shape, "float"))).astype(DTYPES[c_type])
    expected = getattr(np, name.lower())(x.astype(float), axis=axis)
    for room in ROOMS:
        ran = run(PATTERN_LINES[name, c_type, reuse, pattern], x, len(expected) + 3, room)
        assert_close(ran, "z", expected, steps=16 if name in ("Sum", "Mean") else 0)
        assert ran.undefined("z")[len(expected) :].all()
        if reuse == "false":
            assert_close(ran, "x", x, columns=len(ran["x"]) // len(x), steps=0)


XOR_SUM = add(
    "GetReduceXorSumMaxMinTmpSize(shape(n), 2, false, most, least); ReduceXorSum(z, x, x[k], TMP, n);",
    "int16_t",
)


def test_the_sum_of_xor_saturates():
    for scale in (50, 5000):
        x = abs(normal((2, 333), "int16_t", scale=scale))
        assert_close(run(XOR_SUM, x, 1), "z", min((x[0] ^ x[1]).sum(), 32767), steps=0)


RUNNING = {
    (axis, T): add(
        f"""GetCumSumMaxMinTmpSize(shape(m, k), sizeof({T}), {axis}, false, most, least);
        CumSum<{T}, {config}>(z, last, x, TMP, {{m, k}});""",
        T,
        last=blank(8, T),
    )
    for axis, config in enumerate(("kDown", "kAlong"))
    for T in REALS
}


@pytest.mark.parametrize("shape", [(1, 16), (7, 48), (33, 208), (2, 2000)])
@pytest.mark.parametrize(("axis", "c_type"), RUNNING)
def test_running_sums(axis, c_type, shape):
    x = abs(normal(shape, c_type))
    expected = x.cumsum(axis, dtype=float)
    for room in ROOMS:
        ran = run(RUNNING[axis, c_type], x, x.size, room, last=blank(shape[1], c_type))
        assert_close(ran, "z", expected)
        assert_close(ran, "last", expected[-1])


SORT = {
    T: add(
        f"""auto records = buffer(pipe, 8 * n).ReinterpretCast<{T}>();
        auto spare = buffer(pipe, GetSortTmpSize(platform, n, sizeof({T}))).ReinterpretCast<{T}>();
        LocalTensor<{T}> scores; Concat(scores, x, spare, n / 16);
        Sort<{T}, true>(records, scores, order, spare, n / 32); Extract(z, order, records, n / 32);""",
        T,
        order=blank(8, "uint32_t"),
    )
    for T in REALS
}
MERGE = add(
    """const uint16_t lengths[4] = {2, 2}; uint32_t taken[4];
    MrgSort<float, true>(z, {x, x[GetSortOffset<float>(4)], x, x}, lengths, taken, 3, 1);
    counts.SetValue(0, taken[0]); counts.SetValue(1, taken[1]);""",
    "float",
    counts=blank(2, "uint32_t"),
)


@pytest.mark.parametrize("repeats", [1, 2, 4, 5, 17, 70, 170])
@pytest.mark.parametrize("c_type", REALS)
def test_a_full_sort_is_stable(c_type, repeats):
    x = np.round(normal((1, 32 * repeats), c_type, scale=30)) + DTYPES[c_type].type(0)
    ran = run(SORT[c_type], x, x.size, order=np.arange(x.size, dtype="u4"))
    order = np.argsort(-x[0], kind="stable")
    assert_close(ran, "z", x[0, order], steps=0)
    assert_close(ran, "order", order, steps=0)


def test_a_merge_tells_how_far_it_came():
    ran = run(MERGE, np.float32([[9, 0, 7, 0], [8, 0, 1, 0]]), 8)
    assert_close(ran, "counts", [2, 1], steps=0)
    assert list(ran["z"][:6:2]) == [9, 8, 7]


TOP_K = {
    (T, mode, given): add(
        f"""GetTopKMaxMinTmpSize(platform, k, m, false, {given}, TopKMode::{mode}, largest, sizeof({T}),
            most, least);
        TopkTiling tiling;
        TopKTilingFunc(platform, k, m, top, sizeof({T}), {given}, TopKMode::{mode}, largest, tiling);
        TopK<{T}, {given}, {given} && {int(mode == "TOPK_NORMAL")}, false, TopKMode::{mode}>(
            z, order, x, names, done, TMP, top, tiling, {{m, k, n}}, largest);""",
        T,
        order=blank(8, "int32_t"),
        names=blank(8, "int32_t"),
        done=blank(8, "bool"),
        top=1,
        largest=1,
    )
    for T in REALS
    for mode in ("TOPK_NORMAL", "TOPK_NSMALL")
    for given in ("false", "true")
}


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize(("c_type", "mode", "given"), TOP_K)
def test_top_k(c_type, mode, given, largest):
    is_small = mode == "TOPK_NSMALL"
    for rows, valid, top in [(1, 32, 32), (9, 21, 5)] if is_small else [(1, 32, 1), (3, 333, 21)]:
        x, inner = normal((rows, valid), c_type), -(-valid // 32) * 32
        names = np.tile(np.arange(inner, dtype="i4") + 100, rows)
        done = np.arange(rows) == 1
        more = {
            "order": blank(rows * 32, "int32_t"),
            "names": names,
            "done": done,
            "top": top,
            "largest": largest,
        }
        ran = run(TOP_K[c_type, mode, given], x, rows * 32, columns=inner, **more)
        order = np.argsort(-x if largest else x, axis=1, kind="stable")[:, :top]
        values = np.take_along_axis(x, order, axis=1)
        assert_close(ran, "z", values, columns=top if is_small else padded(values).shape[1], steps=0)
        if given == "true":
            order = np.where(done[:, None] & (not is_small), valid, order + 100)
        assert_close(ran, "order", order, columns=top if is_small else -(-top // 8) * 8, steps=0)
