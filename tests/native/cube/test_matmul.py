import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.fractals import LINE, TYPES, nz, packed, sparse_factor, sum_type, whole_numbers
from support.kernels import Kernels, unwritten

from tilewright.build.runtime import NATIVE
from tilewright.core.dtypes import parse_dtype
from tilewright.core.prototype import TensorType
from tilewright.core.trace import read_trace
from tilewright.run.child.tensors import SharedTensor

TILING_FIELDS = re.findall(r"int32_t, (\w+)", (NATIVE / "include/kernel_tiling/cube_tiling.h").read_text())
JOB_FIELDS = (
    "variant",
    "transposes_a",
    "transposes_b",
    "has_bias",
    "atomic",
    "by_tiles",
    "scaling",
    "first",
    "second",
)
WAYS = (
    *(
        "all",
        "async",
        "never_waits",
        "waits_in_vain",
        "tiles_to_ub",
        "ahead",
        "all_to_ub",
        "from_ub",
        "from_l1",
    ),
    *("from_ub_by_l1", "in_parts", "one_iterate", "empty", "no_iterate"),
)
TO_HALF, DEQUANTISED, QUANTISED, CONSTANT, LONG_ROWS, SPLIT, CALLBACKS, UNTRANSPOSED, PART_SUM = range(15, 24)
GE_TYPES = {"float32": 0, "float16": 1, "int8": 2, "bfloat16": 27, "int4": 29}


@pytest.fixture(scope="module")
def kernels():
    return Kernels(Path(__file__).with_name("matmul.cpp"))


@pytest.fixture(scope="module")
def system():
    return SharedTensor(TensorType(parse_dtype("uint8"), (16 << 20,)), initialised=True)


def struct(fields, values):
    assert set(values) <= set(fields)
    return np.int32([values.get(name, 0) for name in fields]).tobytes()


def job(**values):
    return struct(JOB_FIELDS, values)


def tiling(m, k, n, base=(16, 16, 16), **others):
    whole = {"M": m, "N": n, "Ka": k, "Kb": k, "singleCoreM": m, "singleCoreN": n, "singleCoreK": k}
    steps = dict.fromkeys(("stepM", "stepN", "stepKa", "stepKb", "dbL0C", "isBias"), 1)
    doubled = dict.fromkeys(("depthA1", "depthB1", "dbL0A", "dbL0B"), 2)
    blocks = dict(zip(("baseM", "baseK", "baseN"), base, strict=True))
    return struct(TILING_FIELDS, whole | steps | doubled | blocks | others)


def factors(m, k, n, name="float16"):
    a, b = whole_numbers(name, m, k), whole_numbers(name, k, n, seed=1)
    return a, b, a.astype(np.float64) @ b.astype(np.float64)


def kinds(outcome):
    """The kernels serve all cases with ISTRANS on and any steps, which the reference advises against."""
    return [fault.kind for fault in outcome.faults if fault.kind != "reference.rule"]


def on_cube(kernels, a, b, c, cut, bias=None, scales=None, trace_dir=None, **options):
    traced = {"trace_directory": trace_dir} if trace_dir else {}
    return kernels.launch(
        "on_cube", a, b, bias, scales, c, cut, job(has_bias=bias is not None, **options), **traced
    )


@settings(max_examples=200)
@given(st.sampled_from(TYPES), st.sampled_from(["norm", "mdl", "nz"]), *[st.booleans()] * 4, st.data())
def test_every_tiling_gives_the_product(
    kernels, name, form, transposes_a, transposes_b, has_bias, by_tiles, data
):
    assume(not (name == "int4" and transposes_a))
    side, is_nz = max(LINE[name], 16), form == "nz"
    m, k, n = (data.draw(st.integers(1, 100)) * (2 if name == "int4" else 1) for _ in range(3))
    base = [
        data.draw(st.integers(1, 3)) * granule
        for granule in (side if is_nz else 16, side, side if is_nz else 16)
    ]
    steps = {field: data.draw(st.integers(1, 3)) for field in ("stepM", "stepN", "stepKa", "stepKb")}
    twos = {
        field: data.draw(st.integers(1, 2)) for field in ("dbL0A", "dbL0B", "dbL0C", "depthA1", "depthB1")
    }
    twos["depthA1"] *= steps["stepM"] * steps["stepKa"]
    twos["depthB1"] *= steps["stepN"] * steps["stepKb"]
    cut = tiling(m, k, n, base, iterateOrder=data.draw(st.integers(0, 1)), **steps, **twos)
    a, b, wanted = factors(m, k, n, name)
    bias = whole_numbers(sum_type(name), n) if has_bias else None
    stored = [each.T if turned else each for each, turned in ((a, transposes_a), (b, transposes_b))]
    stored = [packed(name, nz(each, LINE[name]) if is_nz else each).view(np.uint8) for each in stored]
    c = np.zeros((-(-n // 16), m, 16) if is_nz else (m, n), sum_type(name))

    variant = 3 * TYPES.index(name) + ["norm", "mdl", "nz"].index(form)
    options = {"transposes_a": transposes_a, "transposes_b": transposes_b, "by_tiles": by_tiles}
    faults = kinds(on_cube(kernels, *stored, c, cut, bias, variant=variant, **options))
    assert not faults or (is_nz and n % 16 and all(kind.startswith("undefined") for kind in faults))
    result = c.swapaxes(0, 1).reshape(m, -1)[:, :n] if is_nz else c
    np.testing.assert_array_equal(result, wanted + (bias if has_bias else 0))


@pytest.mark.parametrize(
    ("order", "wanted_order"),
    [
        ({}, [0, 3, 6, 1, 4, 7, 2, 5, 8]),
        ({"iterateOrder": 1}, [0, 1, 2, 3, 4, 5, 6, 7, 8]),
        ({"stepN": 2}, [0, 1, 3, 4, 6, 7, 2, 5, 8]),
    ],
)
def test_tiles_come_in_the_order_of_the_tiling(kernels, order, wanted_order):
    a, b, wanted = factors(48, 20, 48)
    c = unwritten("float32", 9, 16, 16)
    assert not kinds(on_cube(kernels, a, b, c, tiling(48, 20, 48, **order), by_tiles=2))
    tiles = wanted.reshape(3, 16, 3, 16).swapaxes(1, 2).reshape(9, 16, 16)
    np.testing.assert_array_equal(c.array, tiles[wanted_order])


@pytest.mark.parametrize(("atomic", "combine"), [(1, np.add), (2, np.maximum), (3, np.minimum)])
def test_atomics_combine_with_what_is_there(kernels, atomic, combine):
    a, b, wanted = factors(21, 35, 19)
    c = np.full((21, 19), 5, np.float32)
    assert not kinds(on_cube(kernels, a, b, c, tiling(21, 35, 19), atomic=atomic))
    np.testing.assert_array_equal(c, combine(wanted, 5))


def test_a_half_bias_and_result(kernels):
    (a, b, wanted), bias = factors(21, 35, 19), whole_numbers("float16", 19)
    c = unwritten("float16", 21, 19)
    assert not kinds(on_cube(kernels, a, b, c, tiling(21, 35, 19), bias, variant=TO_HALF))
    np.testing.assert_array_equal(c.array, wanted + bias)


@pytest.mark.parametrize("scaling", [0, 1, 2])
@pytest.mark.parametrize(
    ("variant", "source", "target"), [(DEQUANTISED, "int8", "float16"), (QUANTISED, "float16", "int8")]
)
def test_quantisation_needs_a_scale_and_applies_it(kernels, variant, source, target, scaling):
    a, b, sums = factors(21, 35, 50, source)
    multipliers = np.float32(np.arange(1, 51) / 256)
    scales = multipliers.view(np.uint32).astype(np.uint64) | 1 << 46
    c = unwritten(target, 21, 50)
    outcome = on_cube(
        kernels, a, b, c, tiling(21, 35, 50, (16, 32, 32)), None, scales, variant=variant, scaling=scaling
    )
    assert kinds(outcome) == ([] if scaling else ["matmul.no-scale"])
    scaled = sums * multipliers[: 50 if scaling == 2 else 1] * bool(scaling)
    np.testing.assert_array_equal(
        c.array, (np.rint(scaled).clip(-128, 127) if target == "int8" else scaled).astype(target)
    )


@pytest.mark.parametrize(("enabled", "mode", "wanted"), [(0, 0, 1), (1, 0, 0), (1, 1, 2)])
def test_hf32_rounds_a_tie_by_its_mode(kernels, enabled, mode, wanted):
    c = unwritten("float32", 1)
    a, b = np.float32([1 + 1 / 4096]), np.float32([1])
    outcome = on_cube(kernels, a, b, c, tiling(1, 1, 1), variant=6, first=enabled, second=mode)
    assert kinds(outcome) == ["cube.hf32"] * enabled
    assert (c.array[0] - 1) * 4096 == wanted


def test_a_constant_tiling_needs_no_other(kernels):
    a, b, wanted = factors(50, 90, 70)
    c = unwritten("float32", 50, 70)
    assert not kinds(on_cube(kernels, a, b, c, tiling(0, 0, 0), variant=CONSTANT))
    np.testing.assert_array_equal(c.array, wanted)


def test_rows_beyond_16_bits_need_intrinsics_check(kernels):
    a, b, _ = factors(2, 70000, 1)
    cut, c = tiling(2, 70000, 1, singleCoreK=40), unwritten("float32", 2, 1)
    assert kinds(on_cube(kernels, a, b, c, cut)) == ["matmul.long-rows"]
    np.testing.assert_array_equal(c.array, np.float32(a[:, :40]) @ b[:40])
    assert not kinds(on_cube(kernels, a, b, c, cut, variant=LONG_ROWS))
    np.testing.assert_array_equal(c.array, np.float32(a[:, :40]) @ b[:40])


def test_channel_split_gives_fractals_of_eight_columns(kernels):
    a, b, wanted = factors(32, 20, 40)
    c = unwritten("float32", 32 * 40)
    assert not kinds(on_cube(kernels, a, b, c, tiling(32, 20, 40), variant=SPLIT))
    np.testing.assert_array_equal(c.array, nz(wanted, 8))


def test_callbacks_replace_the_copies(kernels):
    a, b, wanted = factors(48, 40, 20)
    c = unwritten("float32", 48, 20)
    assert not kinds(
        on_cube(kernels, a.reshape(3, 16, 40)[::-1].copy(), b, c, tiling(48, 40, 20), variant=CALLBACKS)
    )
    np.testing.assert_array_equal(c.array, np.maximum(wanted, 0))


@pytest.mark.parametrize(
    ("variant", "fields", "loads"),
    [
        (0, {}, 32 + 32),
        (0, {"depthB1": 8}, 32 + 16),
        (0, {"depthB1": 6}, 32 + 2 * (8 + 4)),
        (1, {"stepKa": 4, "depthA1": 4, "stepKb": 8, "depthB1": 8}, 8 + 2),
    ],
)
def test_l1_keeps_what_the_tiling_says(kernels, tmp_path, variant, fields, loads):
    a, b, _ = factors(32, 128, 32)
    outcome = on_cube(
        kernels,
        a,
        b,
        unwritten("float32", 32, 32),
        tiling(32, 128, 32, **fields),
        trace_dir=tmp_path,
        variant=variant,
    )
    trace = read_trace(outcome.launches[0].trace_file)
    counts = Counter(trace.opcodes[opcode] for opcode in trace.cores[0].records["opcode"])
    assert (counts["copy_nd2nz"], counts["mmad"], counts["fixpipe"]) == (loads, 32, 4)


@pytest.mark.parametrize(
    ("base", "fields", "kind"),
    [
        ((0, 0, 0), {}, "matmul.no-tiling"),
        ((24, 16, 16), {}, "parameter.multiple"),
        ((256, 128, 16), {}, "matmul.too-large"),
        ((256, 128, 16), {"dbL0A": 1}, None),
        ((256, 16, 128), {"dbL0C": 2}, "matmul.too-large"),
        ((128, 64, 256), {"depthA1": 16, "depthB1": 9}, "matmul.too-large"),
        ((128, 64, 256), {"depthA1": 16, "depthB1": 8}, None),
    ],
)
def test_a_tiling_must_fit_the_chip(kernels, base, fields, kind):
    a, b, _ = factors(20, 20, 20)
    outcome = on_cube(kernels, a, b, unwritten("float32", 20, 20), tiling(20, 20, 20, base, **fields))
    assert kinds(outcome) == ([kind] if kind else [])


def mixed(kernels, system, way):
    (a, b, wanted), bias = factors(4 * 32, 48, 40), whole_numbers("float32", 40)
    c, scratch = unwritten("float32", 4 * 32, 40), np.zeros((4 * 32, 40), np.float32)
    cut = tiling(
        4 * 32, 48, 40, (32, 16, 48) if way in ("in_parts", "empty") else (16, 16, 16), singleCoreM=32
    )
    arguments = a, b, bias, c, scratch, system, cut, job(variant=WAYS.index(way), has_bias=way != "empty")
    return kernels.findings("mixed", *arguments, blocks=2), c.array, 2 * (wanted + bias)


@pytest.mark.parametrize("way", [*WAYS[:2], *WAYS[4:12]])
def test_vector_cores_share_the_cube_core(kernels, system, way):
    findings, result, wanted = mixed(kernels, system, way)
    assert [str(finding) for finding in findings] == []
    np.testing.assert_array_equal(result, wanted)


@pytest.mark.parametrize(
    ("way", "words"),
    [
        ("never_waits", "of scratch, which cube core 0 writes"),
        ("waits_in_vain", "will never signal its end"),
        ("empty", "singleCoreM or singleCoreN of 0"),
        ("no_iterate", "has not been computed"),
    ],
)
def test_misuse_from_a_vector_core_is_reported(kernels, system, way, words):
    findings, _, _ = mixed(kernels, system, way)
    assert any(words in finding.message and finding.file.endswith("matmul.cpp") for finding in findings), (
        findings
    )


def test_a_result_in_ub_needs_the_system_workspace(kernels):
    findings, _, _ = mixed(kernels, np.zeros(4096, np.uint8), "tiles_to_ub")
    assert "through the system workspace, which has 4,096 B" in findings[0].message


def test_shared_factors_are_multiplied_once_for_both_vector_cores(kernels):
    a, b, wanted = factors(20, 30, 40)
    c = np.zeros((20, 40), np.float32)
    assert not kinds(kernels.launch("shared_factors", a, b, c, tiling(20, 30, 40)))
    np.testing.assert_array_equal(c, wanted)


def layout_fields(matrix, *axes):
    names = ("B", "S1", "N", "G", "S2") if matrix == "C" else "BSNGD"
    return {f"{matrix}LayoutInfo{name}": length for name, length in zip(names, axes, strict=True)}


@pytest.mark.parametrize(
    ("a_count", "b_count", "loops"), [(4, 4, 0), (4, 2, 0), (1, 4, 0), (4, 4, 1), (4, 4, 2)]
)
def test_a_batch_in_normal_layout(kernels, system, a_count, b_count, loops):
    a, b = whole_numbers("float16", a_count, 20, 30), whole_numbers("float16", b_count, 30, 18)
    bias, c = whole_numbers("float32", 4, 1, 18), np.zeros((8, 20, 18), np.float32)
    options = job(has_bias=1, first=a_count, second=b_count, by_tiles=loops)
    assert not kinds(kernels.launch("batch", a, b, bias, c, system, tiling(20, 30, 18), options))
    wanted = np.float32(a.repeat(4 // a_count, 0)) @ np.float32(b.repeat(4 // b_count, 0)) + bias
    np.testing.assert_array_equal(c[:4], wanted)


@pytest.mark.parametrize(
    ("variant", "result_axes", "groups"), [(1, "ngst", 2), (2, "sngt", 2), (3, "sngt", 2), (3, "snt", 1)]
)
def test_a_batch_of_attention_heads(kernels, system, variant, result_axes, groups):
    queries, keys = whole_numbers("float16", 20, 3, 2, 24), whole_numbers("float16", 18, 3, 24)
    wanted = np.einsum(f"sngd,tnd->{result_axes}", np.float32(queries), np.float32(keys))
    layouts = (
        layout_fields("A", 1, 20, 3, 2, 24)
        | layout_fields("B", 1, 18, 3, 1, 24)
        | layout_fields("C", 1, 20, 3, groups, 18)
    )
    c, options = unwritten("float32", *wanted.shape), job(variant=variant, transposes_b=1, first=6, second=3)
    assert not kinds(
        kernels.launch("batch", queries, keys, None, c, system, tiling(20, 24, 18, **layouts), options)
    )
    np.testing.assert_array_equal(c.array, wanted)


def chosen(kernels, m, n, k, cores, base=(-1, -1), name="float16", **options):
    fields = np.zeros(len(TILING_FIELDS), np.int32)
    ran = kernels.launch("choose", fields, GE_TYPES[name], m, n, k, cores, *base, job(**options))
    assert set(kinds(ran)) <= {"reference.bias-with-split-k", "reference.fixed-split"}
    return dict(zip(TILING_FIELDS, fields.tolist(), strict=True))


@settings(max_examples=100)
@given(st.sampled_from(TYPES), *[st.integers(1, 5000)] * 3, st.integers(1, 48), *[st.booleans()] * 4)
def test_a_chosen_tiling_meets_the_references_rules(
    kernels, name, m, n, k, cores, turns_a, turns_b, bias, splits_k
):
    t = chosen(
        kernels,
        m,
        n,
        k,
        cores,
        name=name,
        transposes_a=turns_a,
        transposes_b=turns_b,
        has_bias=bias,
        atomic=splits_k,
    )
    parts = [-(-whole // t[f"singleCore{axis}"]) for whole, axis in ((m, "M"), (n, "N"), (k, "K"))]
    assert t["usedCoreNum"] == np.prod(parts) <= cores
    assert splits_k or t["singleCoreK"] == k
    assert t["baseM"] % 16 == t["baseN"] % 16 == t["baseK"] % LINE[name] == 0
    a_bytes, b_bytes = (t[side] * t["baseK"] * 32 // LINE[name] for side in ("baseM", "baseN"))
    assert max(a_bytes * t["dbL0A"], b_bytes * t["dbL0B"]) <= 65536
    assert t["baseM"] * t["baseN"] * 4 * t["dbL0C"] <= 131072
    assert a_bytes * t["depthA1"] + b_bytes * t["depthB1"] + bias * 4 * t["baseN"] <= 524288
    assert t["depthA1"] / (t["stepM"] * t["stepKa"]) in (1, 2)


def test_a_chosen_tiling_keeps_to_what_is_fixed(kernels):
    def parts(t):
        return [t[field] for field in ("usedCoreNum", "singleCoreM", "singleCoreN", "baseM", "baseN")]

    assert parts(chosen(kernels, 1024, 640, 256, 2, (256, 128))) == [2, 512, 640, 256, 128]
    assert parts(chosen(kernels, 4096, 4096, 256, 24, (128, 256), first=128, second=256)) == [
        24,
        128,
        256,
        128,
        256,
    ]
    assert parts(chosen(kernels, 1024, 1024, 256, 1, (256, 256))) == [0] * 5
    assert parts(chosen(kernels, 0, 16, 16, 1)) == [0] * 5


@pytest.mark.parametrize(("m", "k", "n"), [(1, 64, 16), (37, 192, 21), (150, 704, 300)])
def test_a_sparse_factor(kernels, m, k, n):
    a, bias, c = whole_numbers("int8", m, k), whole_numbers("int32", n), unwritten("int32", m, n)
    whole, held, index = sparse_factor(k, n)
    assert kinds(kernels.launch("sparse", a, held.T.copy(), index, bias, c, m, k, n)) == []
    np.testing.assert_array_equal(c.array, a @ whole + bias)
    findings = kernels.findings("sparse", a, held.T.copy(), None, bias, c, m, k, n)
    assert [finding.code for finding in findings] == ["bad-parameter"]


@pytest.mark.parametrize(
    ("is_bias", "options", "expected"),
    [
        (1, {"variant": UNTRANSPOSED}, []),
        (0, {"variant": UNTRANSPOSED}, ["matmul.undeclared-bias"]),
        (1, {"variant": UNTRANSPOSED, "transposes_b": True}, ["matmul.undeclared-transpose"]),
        (1, {"variant": PART_SUM}, ["unsupported"]),
    ],
)
def test_what_the_type_or_the_tiling_does_not_allow_is_reported(kernels, is_bias, options, expected):
    a, b, _ = factors(16, 16, 16)
    c, bias = unwritten("float32", 16, 16), np.zeros(16, np.float32)
    assert kinds(on_cube(kernels, a, b, c, tiling(16, 16, 16, isBias=is_bias), bias, **options)) == expected
