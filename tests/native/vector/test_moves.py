import numpy as np
import pytest
from support.lanes import FORMS, NUMBERS, assert_same, draw, geometries, in_form, only, zeros
from support.ub import DTYPES, UbLines, blank

LINES = UbLines()
RNG = np.random.default_rng(10)
MOVABLE = ("half", "float", "bfloat16_t", "int32_t", "uint16_t")


def half_defined(values):
    return np.ma.masked_array(values, mask=np.random.default_rng(11).random(values.shape) < 0.5)


def assert_moved(ran, name, expected):
    """Values and their being undefined travel together."""
    undefined = np.ma.getmaskarray(expected).ravel()
    assert ran.kinds == []
    assert (ran.undefined(name)[: undefined.size] == undefined).all()
    assert_same(ran[name][: undefined.size][~undefined], np.ma.getdata(expected).ravel()[~undefined])


def lane_cases():
    for name, arguments, forms, types in [
        ("Duplicate", "z, 5, EXTENT[, b0, r0]", FORMS, MOVABLE),
        (
            "CreateVecIndex",
            "z, 5, EXTENT[, b0, r0]",
            ("count", "mask", "bits", "count"),
            ("half", "int16_t", "float", "int32_t"),
        ),
        ("Copy", "z, x, EXTENT[, {b0, b1, r0, r1}]", ("mask", "bits", "preset"), MOVABLE),
        ("Gather", "z, x, offsets, 64, EXTENT[, r0]", ("count", "count", "mask", "bits"), MOVABLE),
    ]:
        for form, t in zip(forms, types, strict=False):
            line = LINES.add(
                in_form(form, name, t, arguments),
                z=zeros(t),
                x=zeros(t),
                offsets=zeros("uint32_t"),
                **NUMBERS,
            )
            yield pytest.param(line, name, form, t, id=f"{name}-{form}-{t}")


@pytest.mark.parametrize(("line", "name", "form", "c_type"), list(lane_cases()))
def test_filling_and_moving_under_a_mask(line, name, form, c_type):
    for rng, geometry in geometries(form, c_type):
        if name == "Gather":
            geometry.numbers["b0"] = 1
        z, x = np.ma.masked_array(draw(rng, c_type), mask=False), half_defined(draw(rng, c_type))
        lanes, picks = np.flatnonzero(geometry.active), rng.integers(0, 2000, 2048, np.uint32)
        ran = line.run(z=z, x=x, offsets=only(picks * x.itemsize, lanes), **geometry.numbers)
        z[geometry.places(0, z.dtype)] = {
            "Duplicate": 5,
            "CreateVecIndex": 5 + lanes,
            "Copy": x[geometry.places(1, x.dtype)],
            "Gather": x[picks[lanes] + 64 // x.itemsize],
        }[name]
        assert_moved(ran, "z", z)


COUNTED_COPY = LINES.add(
    """SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(150);
    Copy<float, false>(z, x, MASK_PLACEHOLDER, 3, {1, 1, 20, 0});
    SetMaskNorm(); ResetMask();""",
    z=blank(480, "float"),
    x=draw(RNG, "float", 150),
)


def test_in_counter_mode_copy_moves_the_count_in_each_repeat():
    row = np.ma.concatenate([COUNTED_COPY.values["x"], blank(10, "float")])
    assert_moved(COUNTED_COPY.run(), "z", np.ma.concatenate([row] * 3))


BLOCKS = [
    LINES.add(
        code,
        z=blank(1024, t),
        x=half_defined(draw(RNG, t, 1024)),
        offsets=RNG.integers(0, 32, 24, np.uint32) * 32,
    )
    for code in ("Brcb(z, x, 3, {2, 17});", "Gatherb(z, x, offsets, 3, {2, 17});")
    for t in ("uint16_t", "uint32_t")
]


@pytest.mark.parametrize("line", BLOCKS, ids=str)
def test_brcb_and_gatherb_fill_whole_blocks(line):
    x, offsets = line.values["x"], line.values["offsets"]
    z = line.values["z"].copy().reshape(-1, 32 // x.itemsize)
    blocks = (17 * np.arange(3)[:, None] + 2 * np.arange(8)).ravel()
    z[blocks] = x[:24, None] if "Brcb" in line.code else x.reshape(z.shape)[offsets // 32]
    assert_moved(line.run(), "z", z)


SIEVES = [
    LINES.add(
        f"""uint64_t kept;
        GatherMask(z, x, {pattern}, counts, n, {{b1, 3, r1, 1}}, kept);
        count.SetValue(0, kept);""",
        z=blank(2048, t),
        x=half_defined(draw(RNG, t)),
        bits=draw(RNG, bits_type, 64),
        count=zeros("uint64_t", 1),
        **dict.fromkeys(("pattern", "counts", "n", "b1", "r1"), 0),
    )
    for pattern in ("pattern", "bits")
    for t, bits_type in [("half", "uint16_t"), ("float", "uint32_t")]
]


@pytest.mark.parametrize("line", SIEVES, ids=lambda line: f"{line.number}")
@pytest.mark.parametrize("pattern", range(1, 8))
def test_gather_mask_keeps_the_chosen_elements_in_order(line, pattern):
    x, counts, n, b1, r1 = line.values["x"], pattern % 2, 21 * pattern, 1 + pattern % 3, 3 * pattern
    per_block = 32 // x.itemsize
    repeat, lane = np.indices((3, n if counts else 8 * per_block))
    if "x, bits" in line.code:
        chosen = (
            np.unpackbits(line.values["bits"].view(np.uint8), bitorder="little")[256 * repeat + lane] == 1
        )
    else:
        chosen = lane % 2 == pattern - 1 if pattern < 3 else (lane % 4 == pattern - 3) | (pattern == 7)
    kept = x[((repeat * r1 + lane // per_block * b1) * per_block + lane % per_block)[chosen]]
    ran = line.run(pattern=pattern, counts=counts, n=n, b1=b1, r1=r1)
    assert ran["count"][0] == len(kept)
    assert_moved(ran, "z", np.ma.concatenate([kept, line.values["z"][:1]]))


def listed(kind, dst, src, params):
    """TransDataTo5HD between rows that start at these expressions of i."""
    address = "" if kind == "LocalTensor<T>" else ".GetPhyAddr()"
    return f"""using T = decltype(x)::PrimType; {kind} to[16], from[16];
    for (int i = 0; i < 16; ++i) to[i] = ({kind})z[{dst}]{address}, from[i] = ({kind})x[{src}]{address};
    TransDataTo5HD<T>(to, from, {params});"""


IN_TENSORS = """auto lists = work.ReinterpretCast<uint64_t>();
    for (int i = 0; i < 16; ++i) {
        lists.SetValue(i, (uint64_t)z[16 * i].GetPhyAddr());
        lists.SetValue(16 + i, (uint64_t)x[16 * i].GetPhyAddr());
    }
    TransDataTo5HD<half>(lists, lists[16], {});"""
IMAGES = "Transpose(z, x, work, {2, 3, 4, 8, TransposeType::TRANSPOSE_%s});"
TRANSPOSES = {
    "square": ("Transpose(z, x);", "half", lambda x: x[:256].reshape(16, 16).T),
    "in-place": ("Transpose(x, x, work, {}); z = x;", "uint16_t", lambda x: x[:256].reshape(16, 16).T),
    "to-nhwc": (IMAGES % "NCHW2NHWC", "float", lambda x: x[:192].reshape(2, 3, 32).transpose(0, 2, 1)),
    "to-nchw": (IMAGES % "NHWC2NCHW", "int8_t", lambda x: x[:192].reshape(2, 32, 3).transpose(0, 2, 1)),
    "b16": (
        listed("LocalTensor<T>", "16 * i", "48 * i", "{0, 0, 3, 16, 1}"),
        "half",
        lambda x: x[:768].reshape(16, 48).T,
    ),
    "b32": (
        listed("uint64_t", "8 * i", "24 * i", "{0, 0, 3, 16, 1}"),
        "float",
        lambda x: x[:384].reshape(16, 24).T,
    ),
    "b8": (
        listed("LocalTensor<T>", "32 * i", "32 * i", "{0, 1, 1, 0, 0}")
        + "TransDataTo5HD<T>(to, from, {1, 0, 1, 0, 0});",
        "uint8_t",
        lambda x: np.ma.hstack([x[:512].reshape(16, 32)[:, 16:].T, x[:512].reshape(16, 32)[:, :16].T]),
    ),
    "stride-first": (
        listed("uint64_t", "16 * i", "16 * i", "{0, 0, 1, 0, 2}"),
        "half",
        lambda x: x[32:288].reshape(16, 16).T,
    ),
    "lists-in-ub": (IN_TENSORS, "half", lambda x: x[:256].reshape(16, 16).T),
}
TRANSPOSE_LINES = {
    name: LINES.add(code, z=blank(1024, t), x=half_defined(draw(RNG, t, 1024)), work=blank(8192, "uint8_t"))
    for name, (code, t, _) in TRANSPOSES.items()
}


@pytest.mark.parametrize("name", TRANSPOSES)
def test_transposes(name):
    line = TRANSPOSE_LINES[name]
    # Once a kernel holds raw addresses, a block with any data in it counts as defined.
    x = line.values["x"].data if "GetPhyAddr" in line.code else line.values["x"]
    assert_moved(line.run(x=x), "x" if name == "in-place" else "z", TRANSPOSES[name][2](x))


SORTS = [
    LINES.add(
        """constexpr int kRun = 256 / sizeof(decltype(x)::PrimType);
        Sort32(runs, x, index, 8);
        uint16_t lengths[4] = {32, 32, 32, 32}, taken[4];
        const MrgSort4Info info(lengths, stops, valid, 2);
        MrgSort(z, {runs, runs[kRun], runs[2 * kRun], runs[3 * kRun]}, info);
        GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
        for (int i = 0; i < 4; ++i) counts.SetValue(i, taken[i]);""",
        x=np.round(draw(RNG, t, 256) + 0.01).astype(DTYPES[t]),
        index=np.arange(256, dtype=np.uint32),
        runs=blank(1024, t),
        z=blank(1024, t),
        counts=zeros("uint16_t", 4),
        stops=0,
        valid=15,
    )
    for t in ("half", "float")
]


def records(array, count):
    return array.reshape(-1, 8 // array.itemsize)[:count, 0], array.view(np.uint32)[1 : 2 * count : 2]


def descending(x, length):
    return (np.argsort(-x.reshape(-1, length), kind="stable") + np.arange(0, len(x), length)[:, None]).ravel()


@pytest.mark.parametrize("line", SORTS, ids=["half", "float"])
def test_sorting_is_descending_and_stable(line):
    x, ran = line.values["x"], line.run()
    assert ran.kinds == []
    for name, length in [("runs", 32), ("z", 128)]:
        scores, indices = records(ran[name], 256)
        assert (indices == descending(x, length)).all()
        assert_same(scores, x[indices])


@pytest.mark.parametrize("line", SORTS, ids=["half", "float"])
def test_a_merge_can_stop_when_one_queue_ends(line):
    order = descending(line.values["x"][:96], 96)
    count = min(np.flatnonzero(order // 32 == queue)[-1] for queue in range(3)) + 1
    ran = line.run(stops=1, valid=7)
    assert (records(ran["z"], count)[1] == order[:count]).all()
    assert list(ran["counts"]) == list(np.bincount(order[:count] // 32, minlength=4))
    assert ran.undefined_bytes["z"][8 * count :].all()


def test_an_undefined_score_taints_its_whole_run_and_an_undefined_index_only_its_record():
    line = SORTS[1]
    ran = line.run(x=only(line.values["x"], range(1, 256)), index=only(line.values["index"], range(255)))
    runs, merged = (ran.undefined(name)[:512].reshape(2, 128, 2) for name in ("runs", "z"))
    assert runs[0, :32].all() and not runs[0, 32:].any() and merged[0].all()
    assert merged[1].sum(axis=0).tolist() == [0, 1]


INTERPOLATION = LINES.add(
    "BilinearInterpolation(z, x, offsets, weights, 100, 3, by_block, 1, 144, 2, work);",
    z=blank(288, "half"),
    x=draw(RNG, "half", 512),
    offsets=RNG.integers(0, 32, 48, np.uint32) * 32,
    weights=draw(RNG, "half", 48),
    work=blank(4096, "uint8_t"),
    by_block=0,
)


@pytest.mark.parametrize("by_block", [0, 1])
def test_bilinear_interpolation_sums_weighted_blocks(by_block):
    x, offsets, weights, z = (INTERPOLATION.values[name].copy() for name in ("x", "offsets", "weights", "z"))
    by_repeat = weights.reshape(2, 3, 8, 1) if by_block else weights[:6].reshape(2, 3, 1, 1)
    products = (x.reshape(-1, 16)[offsets // 32].reshape(2, 3, 8, 16) * by_repeat).reshape(2, 3, 128)
    z = z.reshape(2, 144)
    z[:, :100] = (products[:, 0] + products[:, 1] + products[:, 2])[:, :100]
    assert_moved(INTERPOLATION.run(by_block=by_block), "z", z)
