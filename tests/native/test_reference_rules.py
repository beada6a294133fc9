"""Restrictions and values from single pages of the vendor's reference, each beside a corrected version."""

from pathlib import Path

import numpy as np
import pytest
from support.kernels import Kernels, unwritten
from support.lanes import zeros
from support.ub import UbLines

from tilewright.chips import load_chip
from tilewright.findings.grading import Circumstances, grade

LINES = UbLines("""using enum CMPMODE; using enum RoundMode;
template <typename T> LocalTensor<T> as(const auto& tensor) { return tensor.template ReinterpretCast<T>(); }
constexpr SoftmaxConfig UNCHECKED = {false};
constexpr NormalizeConfig TWO_ROWS = {.aLength = 2};
constexpr uint32_t SQUARE[] = {8, 8}, COLUMN[] = {8, 1};""")
X = np.linspace(0.1, 0.9, 512, dtype="f4")
TENSORS = {"x": X, "y": X, "z": zeros("float", 512), "tmp": zeros("uint8_t", 16384)}
RULE, TYPE = "reference.rule", "reference.type"
MERGE = "uint16_t n[4] = {%s}; MrgSort(z, {x, x[8], x[16], x[24]}, {n, false, 15, 2});"
NORM = "LayerNormTiling t; t.bLength = 1, t.sLength = 2, t.hLength = t.originalHLength = 64;"
BUFFER = "TBuf<> b; pipe.InitBuffer(b, 128);"
EXTREME = "PipeBarrier<PIPE_ALL>(); float value, index; GetReduceRepeatMaxMinSpr(%s);"
WATCH = "uint32_t at = z.GetPhyAddr() / 32; CheckLocalMemoryIA({1, at, at + 2, 0, 0, %s, 0, 0, true});"
SELECT = "Select<float, uint8_t, %s>(z, y, 0.0f, as<uint8_t>(x), tmp, {2, %s, 64});"

# The kind, the code with a place to fill, then what breaks the rule and what does not.
RULES = [
    (TYPE, "Compare(as<%s>(z), x, y, EQ, 64);", "float", "int8_t"),
    (TYPE, "Compares(as<%s>(z), x, 1.0f, EQ, 64);", "int8_t", "uint8_t"),
    (TYPE, "Select(z, as<%s>(y), x, y, SELMODE::VSEL_CMPMASK_SPR, 64);", "float", "uint64_t"),
    (TYPE, "uint64_t n; GatherMask(z, x, as<%s>(y), false, 0, {1, 1, 8, 0}, n);", "uint16_t", "uint32_t"),
    (TYPE, "using T = %s; Broadcast<T, 2, 1>(as<T>(z), as<T>(x), SQUARE, COLUMN);", "int32_t", "float"),
    ("reference.alignment", "Sort32(z[%s], x, as<uint32_t>(y), 1);", "32", "64"),
    ("reference.alignment", "Sort32(z, x[%s], as<uint32_t>(y), 1);", "8", "32"),
    (RULE, MERGE, "4, 4, 4, 3", "4, 4, 4, 4"),
    (RULE, "ScalarCast<float, half, %s>(1.0f);", "CAST_RINT", "CAST_ODD"),
    (RULE, "Arange(z, 0.0f, %s, 64);", "-1.0f", "1.0f"),
    (
        RULE,
        "SetDeqScale(1.0f, 0, %s); CastDequant<int8_t, int16_t, false>(as<int8_t>(z), as<int16_t>(x), 16);",
        "false",
        "true",
    ),
    (RULE, "SoftMax<float, false, true>(z, x, tmp, SoftMaxTiling(), {%s});", "3, 64", "8, 64"),
    ("parameter.rule", "SetCtrlSpr<%s>(1);", "59, 59", "48, 48"),
    ("reference.in-place", "Tanh(%s, x, tmp, 64);", "x", "z"),
    ("reference.in-place", "Power(y[%s], x, y, tmp, 64);", "0", "64"),
    ("reference.in-place", "%s(x, x, tmp, 64);", "Floor", "Trunc"),
    ("reference.domain", "x.SetValue(63, %s); Sin(z, x, tmp, 64);", "-70000.0f", "-65504.0f"),
    ("reference.domain", "x.SetValue(%s, 0.995f); Atanh(z, x, tmp, 64);", "63", "64"),
    (
        "reference.unchecked-tiling",
        "SoftMaxTiling t; t.srcM = 4, t.srcK = %s; "
        "SoftMax<float, false, false, UNCHECKED>(z, x, tmp, t, {3, 32});",
        "64",
        "32",
    ),
    (RULE, BUFFER + "b.Get<float>(%s);", "33", "32"),
    (RULE, BUFFER + "b.GetWithOffset<float>(%s, 64);", "17", "16"),
    ("reference.domain", "x.SetValue(3, %s); Asin(z, x, tmp, 64);", "-1.5f", "-1.0f"),
    (RULE, "Mean<float, %s>(z, x, tmp, {1, 64, 64});", "half", "float"),
    (RULE, "SoftmaxGradFront<float, true>(z, x, y, tmp, SoftMaxTiling(), {%s});", "3, 64", "8, 64"),
    (
        "reference.padding",
        NORM + "t.originalHLength = 63; x.SetValue(63, 0.0f); x.SetValue(127, %s);"
        "LayerNorm(z, z[256], z[320], x, y, y, tmp, 1e-5f, t);",
        "0.5f",
        "0.0f",
    ),
    (
        "reference.padding",
        "DeepNormTiling t; t.bLength = t.sLength = 1, t.hLength = 64, t.originalHLength = 63;"
        "x.SetValue(63, %s); DeepNorm(z, z[256], z[320], x, y, y, y, tmp, 2.0f, 1e-5f, t);",
        "0.5f",
        "0.0f",
    ),
    (
        RULE,
        "Normalize<float, float, false, TWO_ROWS>(z, z[256], y, y, x, y, y, tmp, 1e-5f, {%s, 64, 64});",
        "3",
        "2",
    ),
    (
        RULE,
        "TopK<float, false, %s, false, TopKMode::TOPK_NSMALL>("
        "z, as<int32_t>(z[256]), x, {}, as<bool>(z[384]), tmp, 8, {}, {1, 32, 32});",
        "true",
        "false",
    ),
    (
        "reference.in-place",
        "LayerNorm(%s, z[256], z[320], x, y, y, 1e-5f, tmp, LayerNormPara{2, 64, 64}, {});",
        "x",
        "z",
    ),
    ("reference.result-register", "ReduceMax(z, x, y, 512, true);" + EXTREME, "value, index", "value"),
    (
        "reference.result-register",
        "WholeReduceMax(z, x, 64, 2, 1, 1, %s);" + EXTREME % "value, index",
        "16",
        "8",
    ),
    ("reference.result-register", "ReduceSum(z, x, y, %s); GetAccVal<float>();", "64, 2, 8", "128"),
    ("reference.result-type", "ReduceSum(z, x, y, 128); GetAccVal<%s>();", "half", "float"),
    ("reference.watched-range", WATCH % "0, 1" + "Abs(z[%s], x, 8);", "16", "24"),
    ("reference.watched-range", WATCH % "0, 1" + "Abs(z, x, %s);", "9", "8"),
    ("reference.watched-range", WATCH + "Abs(y, z, 64);", "1, 0", "0, 1"),
]


@pytest.mark.parametrize(
    ("kind", "broken", "corrected"),
    [(kind, *(LINES.add(code % each, **TENSORS) for each in fills)) for kind, code, *fills in RULES],
    ids=str,
)
def test_a_broken_rule_is_reported(kind, broken, corrected):
    assert broken.run().kinds == [kind]
    assert corrected.run().kinds == []


# The code, and how many elements of x it leaves undefined.
REUSES = [
    (f"{NORM} LayerNorm<float, true>(z, z[256], z[320], x, y, y, tmp, 1e-5f, t);", 128),
    (f"{NORM} LayerNorm<float, true>(x, z[256], z[320], x, y, y, tmp, 1e-5f, t);", 0),
    (f"{NORM} LayerNorm<float, false>(z, z[256], z[320], x, y, y, tmp, 1e-5f, t);", 0),
    ("Sin<float, true>(z, x, tmp, 24);", 24),
    ("Tanh<float, true>(z, x, tmp, 24);", 0),
    ("ReduceSum<float, Pattern::Reduce::AR, true>(z, x, tmp, SQUARE, true);", 64),
    ("ReduceMax(z, y, x, 64);", 8),
    ("ReduceSum(z, y, x, 64, 1, 8);", 8),
    ("ReduceSum(z, y, x, 64);", 0),
    (SELECT % ("true", 32), 32),
    (SELECT % ("false", 32), 0),
    (SELECT % ("true", 64), 0),
]


@pytest.mark.parametrize(("line", "count"), [(LINES.add(code, **TENSORS), n) for code, n in REUSES], ids=str)
def test_what_a_call_may_use_for_its_own_values_is_undefined_afterwards(line, count):
    ran = line.run()
    assert ran.kinds == []
    assert list(np.flatnonzero(ran.undefined("x"))) == list(range(count))
    assert not ran.undefined("z").any()


UNEQUAL = LINES.add(MERGE % "4, 4, 4, 3", **TENSORS)


def test_a_merge_of_unequal_queues_is_not_repeated():
    z = UNEQUAL.run()["z"]
    assert sorted(z[:30]) == list(X[:30])
    assert not z[30:].any()


ROUNDED = LINES.add(
    "ShiftRight<int32_t, int32_t>(n, n, 2, 64, 1, {1, 1, 8, 8}, true);", n=zeros("int32_t", 64)
)


def test_a_shift_that_names_both_types_rounds():
    n = np.arange(64, dtype="i4")
    np.testing.assert_array_equal(ROUNDED.run(n=n)["n"], (n + 2) >> 2)


SAVE = LINES.add(
    "z.SetValue(0, float(x.ToFile((const char*)path.GetPhyAddr())));", path=zeros("uint8_t", 32), **TENSORS
)


def test_a_tensor_is_saved_to_a_file(tmp_path):
    def saved(path):
        return SAVE.run(path=np.frombuffer(bytes(path).ljust(512, b"\0"), "u1"))["z"][0] == 0

    assert saved(tmp_path / "x.bin")
    assert (tmp_path / "x.bin").read_bytes() == X.tobytes()
    assert not saved(tmp_path / "no folder" / "x.bin")


@pytest.fixture(scope="module")
def kernels():
    return Kernels(Path(__file__).with_name("reference_rules.cpp"), optimise=False)


def kinds_of(kernels, name, *arguments, **options):
    return sorted({fault.kind for fault in kernels.launch(name, *arguments, **options).faults})


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("flags_in_a_vector_kernel", "reference.flags-unscheduled"),
        ("sync_with_no_cube", "reference.sync-without-cube"),
        ("counters_not_zero", "reference.counters-not-zero"),
        ("fill_after_buffers", "reference.after-buffers"),
        ("column_blocks_overlap", "reference.blocks-overlap"),
        ("matrices_overlap", "reference.blocks-overlap"),
        ("scale_is_no_float", "reference.scale"),
        ("second_pipe", "reference.second-pipe"),
        ("second_allocator", "reference.second-allocator"),
        ("five_buffers_in_a_pool", "reference.pool-buffers"),
        ("pool_in_another_memory", "reference.pool-memory"),
        ("buffer_before_ub", "parameter.rule"),
        ("form_of_the_other_depth", RULE),
        ("c_api_without_barrier", "pipe.race"),
        ("callee_not_inlined", "reference.not-inlined"),
        ("order_not_prepared", RULE),
        ("pair_flag_with_no_pair", RULE),
        ("wide_elements_to_nz", RULE),
        ("order_with_a_small_workspace", RULE),
        ("slice_beyond_its_row", RULE),
        ("part_of_a_fractal_of_windows", RULE),
        ("boundary_too_near", "parameter.rule"),
        ("bytes_from_nz", TYPE),
        ("tiles_with_two_masters", RULE),
    ],
)
def test_rules_that_need_a_whole_kernel(kernels, name, kind):
    assert kinds_of(kernels, name, np.zeros(4096, "f4"), True) == [kind]
    assert kinds_of(kernels, name, np.zeros(4096, "f4"), False) == []


MATMUL_MISTAKES = [
    "",
    "reference.after-buffers",
    "reference.matmul-flag",
    "reference.matmul-not-ended",
    RULE,
    RULE,
    "reference.shape-after-input",
    f"cube.hf32 {RULE}",
    RULE,
]


@pytest.mark.parametrize(("mistake", "kind"), list(enumerate(MATMUL_MISTAKES)))
def test_rules_of_the_matmul_object(kernels, mistake, kind):
    product = unwritten("float32", 32, 32)
    assert kinds_of(kernels, "two_matmuls", np.ones(1024, "f4"), product, mistake) == kind.split()
    assert (product.array == 32).all()


@pytest.mark.parametrize(
    ("mistake", "kind"),
    list(enumerate(["", "parameter.rule", *["reference.matmul-left-out"] * 3, RULE, RULE])),
)
def test_a_matmul_must_keep_to_its_config(kernels, mistake, kind):
    x, product = np.ones(1024, "f4"), np.zeros(1024, "f4")
    assert kinds_of(kernels, "configured_matmul", x, product, mistake) == kind.split()


@pytest.mark.parametrize(
    ("base_m", "splits_k", "kinds"),
    [(32, False, []), (48, False, ["reference.fixed-split"]), (32, True, ["reference.bias-with-split-k"])],
)
def test_what_the_vendors_tiling_class_refuses(kernels, base_m, splits_k, kinds):
    assert kinds_of(kernels, "chosen_tiling", base_m, splits_k) == kinds


def test_hf32_holds_from_the_next_tile_on(kernels):
    x, product = np.float32([*[1 + 2**-14] * 512, *np.eye(16).flat]), unwritten("float32", 2, 256)
    assert kinds_of(kernels, "hf32_between_tiles", x, product) == ["cube.hf32"]
    assert (product.array.T == [1 + 2**-14, 1]).all()
    # The object leaves no mode behind for the next launch.
    assert kinds_of(kernels, "overflowing_product", np.ones(128, "f4"), unwritten("float32", 256), True) == []


def test_the_software_sync_needs_a_block_of_ub_for_each_block(kernels):
    assert kinds_of(kernels, "software_sync", np.zeros(64, "i4"), 16, blocks=2) == []
    assert kinds_of(kernels, "software_sync", np.zeros(64, "i4"), 8, blocks=2) == [RULE]


@pytest.mark.parametrize(("saturates", "expected"), [(True, np.finfo("f4").max), (False, np.inf)])
def test_mmad_obeys_the_saturation_mode(kernels, saturates, expected):
    product = unwritten("float32", 256)
    assert kinds_of(kernels, "overflowing_product", np.full(128, 1e30, "f4"), product, saturates) == []
    assert (product.array == expected).all()


def test_copies_of_int4_count_bytes(kernels):
    x, y = np.arange(576).astype("i1"), unwritten("int8", 576)
    assert kinds_of(kernels, "int4_copies", x, y) == []
    np.testing.assert_array_equal(y.array, x)


def test_the_c_api_fills_and_adds_a_bias(kernels):
    bias, product = np.arange(16, dtype="f4"), unwritten("float32", 16, 16)
    assert kinds_of(kernels, "filled_product_with_bias", bias, product) == []
    np.testing.assert_array_equal(product.array, np.tile(16 * 2 * 3 + bias, (16, 1)))


def test_the_c_api_loads_windows(kernels):
    image, product = (np.arange(256) % 7).astype("f2").reshape(4, 4, 16), unwritten("float32", 16, 16)
    assert kinds_of(kernels, "window_sums", image, product) == []
    padded = np.pad(image.astype(float), [(0, 0), (1, 0), (0, 0)], constant_values=2).sum(axis=2)
    np.testing.assert_array_equal(product.array[:, 0], (padded[:, 1:] + padded[:, :-1]).ravel())


def test_a_call_that_only_sets_a_register_must_be_on_the_chip(kernels):
    assert kinds_of(kernels, "pad_value", 1) == []
    assert kinds_of(kernels, "pad_value", 1, chip=load_chip("Ascend310P3")) == ["chip.absent-call"]


def test_buffers_lie_where_the_kernel_puts_them(kernels):
    places = unwritten("int32", 3, 2)
    assert kinds_of(kernels, "placed_buffers", places) == []
    assert places.array.tolist() == [[128, 16], [8192, 16], [4096, 8]]


def test_the_spm_buffer_gives_back_what_it_was_given(kernels):
    y = unwritten("float32", 16)
    assert kinds_of(kernels, "spilled", X[:16], y, np.zeros(24, "f4")) == []
    np.testing.assert_array_equal(y.array, X[:16])


def test_cores_meet_only_at_the_same_counter(kernels):
    assert kinds_of(kernels, "post_and_wait", np.zeros(64, "i4"), 0, blocks=2) == []
    findings = kernels.findings("post_and_wait", np.zeros(64, "i4"), 16, blocks=2)
    assert findings[0].code == "deadlock"


@pytest.mark.parametrize(("verified", "severity"), [(True, "warning"), (False, "error")])
def test_padding_repeats_the_first_element(kernels, verified, severity):
    y = unwritten("float32", 1)
    faults = kernels.launch("reads_the_padding", X[:8], y).faults
    assert [finding.severity for finding in grade(faults, Circumstances(Path(), verified))] == [severity]
    assert y.array[0] == X[0]
