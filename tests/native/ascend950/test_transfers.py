"""Ascend 950's copies, locks, flags and cube, against NumPy and ml_dtypes."""

from itertools import product
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.ascend950.numbers import converted, decoded
from support.kernels import Kernels

from tilewright.chips import load_chip
from tilewright.timing import schedule_file

RNG = np.random.default_rng(5)
X = np.arange(1, 4097, dtype=np.int16)
A, B = (RNG.integers(-4, 5, (lines, 16)).astype(np.float16) for lines in (32, 64))
C = A.astype(np.float32) @ B.T


@pytest.fixture(scope="module")
def kernels():
    return Kernels(Path(__file__).with_name("transfers.cpp"), chip="Ascend950PR", optimise=False)


@pytest.fixture(scope="module")
def launch(kernels):
    return lambda *given, **options: {fault.kind for fault in kernels.launch(*given, **options).faults}


def numbers(*values):
    return np.int32([*values, *[0] * (24 - len(values))]).tobytes()


def up_to(most, least=1):
    return st.integers(least, most)


@settings(max_examples=80)
@given(up_to(3, 0), up_to(3), up_to(40), up_to(9, -1), up_to(1, 0), up_to(3, 0), up_to(3), up_to(2), up_to(2))
def test_rows_are_loaded_inside_their_loops(
    launch, form, rows, length, gap, blocks, left, right, inner, outer
):
    is_compact, in_blocks = form == 2, form == 3
    if is_compact or in_blocks:
        left = right = 0
    if in_blocks:
        length, gap = 16, 16 * max(gap, 0)
    whole = -(-(left + length + right) // 16) * 16
    pitch = length if is_compact else whole + 16 * blocks
    fields = {0: (2 * length, 2 * (length + gap), 2 * pitch), 3: (1, gap // 16, blocks)}
    y, expected = np.zeros_like(X), np.zeros_like(X)
    for i, j in product(range(inner), range(outer)):
        start = 256 * i + 1024 * j
        if is_compact:
            expected[start : start + -(-rows * length // 16) * 16] = -1
        for row in range(rows):
            at, first = start + row * pitch, 16 * i + 640 * j + row * (length + gap)
            if not is_compact:
                expected[at : at + whole] = -1
            expected[at + left : at + left + length] = X[first : first + length]
    shape = fields.get(form, (2 * length, 2 * gap, blocks))
    assert not launch(
        "load", X, y, form, numbers(rows, *shape, left, right, inner, outer, 32, 512, 1280, 2048)
    )
    assert (y == expected).all()


@settings(max_examples=40)
@given(up_to(7, 4), st.permutations(range(3)), st.lists(up_to(2, 0), min_size=6, max_size=6))
def test_a_copy_along_axes_transposes_and_pads(launch, form, order, pads):
    source = X[:60].reshape(3, 4, 5).transpose(order)
    how = {"mode": "edge"} if form in (5, 7) else {"constant_values": -1}
    expected = np.ascontiguousarray(np.pad(source, list(zip(pads[:3], pads[3:], strict=True)), **how))
    fields = [
        source.shape,
        np.array(source.strides) // 2,
        np.array(expected.strides) // 2,
        pads[:3],
        pads[3:],
    ]
    y = np.zeros_like(X)
    assert not launch("load", X, y, form, numbers(*np.array(fields)[:, ::-1].ravel()))
    assert (y[: expected.size] == expected.ravel()).all() and not y[expected.size :].any()


def test_a_copy_along_axes_may_get_old_values_unless_its_cache_is_cleared(kernels):
    def found(refreshes):
        return [(x.severity, x.code) for x in kernels.findings("read_again", X, 0 * X, refreshes, blocks=2)]

    assert (found(False), found(True)) == ([("warning", "cache-line-shared")], [])


@pytest.mark.parametrize("defect", range(3))
def test_a_vector_function_is_ordered_against_both_copies(launch, defect):
    x, y = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    assert launch("beside_copies", x, y, defect) == ({"pipe.race"} if defect else set())
    assert (y == 2 * x).all()


@pytest.mark.parametrize(("form", "pitch"), list(product((0, 1), (5, 32))))
def test_rows_are_stored_with_strides_in_bytes(launch, form, pitch):
    y, expected = np.zeros_like(X), np.zeros_like(X)
    for turn, row, column in np.ndindex(2, 3, 5):
        expected[100 * turn + 7 * row + column] = X[128 * turn + pitch * row + column]
    assert not launch("store", X, y, form, numbers(3, 10, 2 * pitch, 14, 2, 256, 200))
    assert (y == expected).all()


def test_a_stride_in_ub_is_whole_blocks_unless_the_rows_adjoin(launch):
    assert launch("store", X, np.zeros_like(X), 0, numbers(3, 10, 48, 14, 1)) == {"parameter.multiple"}


@pytest.mark.parametrize(
    ("defect", "kinds"),
    list(
        enumerate(["", "mutex.locked-twice", "mutex.not-held", "pipe.race", "pipe.race", "mutex.left-locked"])
    ),
)
def test_a_mutex_orders_pipes_if_its_calls_pair_up(launch, defect, kinds):
    x, y = np.arange(128, dtype=np.float32), np.zeros(128, np.float32)
    found = launch("locks", x, y, defect)
    assert kinds in found if defect else not found
    assert (x == y).all()


def stored(matrix, way):
    return np.ascontiguousarray(matrix.T if way else matrix).view(np.uint8)


def factors(dtypes, m, k, n):
    values = [-3, -1.5, -0.5, 0, 1, 2, 6]
    return [RNG.choice(values, (lines, k)).astype(dtype) for lines, dtype in zip((m, n), dtypes, strict=True)]


SMALL_FLOATS = {2: (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2), 3: (ml_dtypes.float4_e2m1fn,) * 2}


@pytest.mark.parametrize("way", range(3))
@pytest.mark.parametrize(
    ("variant", "dtypes"), list(enumerate([(np.float16,) * 2, (np.float32,) * 2, SMALL_FLOATS[2]]))
)
def test_factors_reach_the_cube_in_nz_from_either_layout(launch, variant, dtypes, way):
    (a, b), c = factors(dtypes, 64, 96, 32), np.zeros((64, 32), np.float32)
    assert not launch(
        "product", stored(a, way), stored(b, way), None, None, c, variant, numbers(64, 96, 32, way)
    )
    assert (c == a.astype(np.float32) @ b.astype(np.float32).T).all()


@pytest.mark.parametrize(("variant", "way"), list(product(SMALL_FLOATS, (0, 2))))
def test_every_32_elements_along_k_have_a_scale(launch, variant, way):
    m, k, n = 64, 192, 128
    matrices, c = factors(SMALL_FLOATS[variant], m, k, n), np.zeros((m, n), np.float32)
    scales = [
        (2.0 ** RNG.integers(-2, 3, (lines, k // 32))).astype(ml_dtypes.float8_e8m0fnu) for lines in (m, n)
    ]
    codes = [stored(each, way) for each in matrices]
    if variant == 3:
        codes = [each[:, ::2] | each[:, 1::2] << 4 for each in codes]
    blocks = [each.view(np.uint8).reshape(-1, 16, k // 64, 2).swapaxes(1, 2).copy() for each in scales]
    assert not launch("product", *codes, *blocks, c, variant, numbers(m, k, n, way))
    a, b = (
        x.astype(np.float64) * s.astype(np.float64).repeat(32, 1)
        for x, s in zip(matrices, scales, strict=True)
    )
    assert (c == a @ b.T).all()


@pytest.mark.parametrize(("variant", "kind"), [(4, "chip.type"), (5, "chip.route")])
def test_what_only_a2s_cube_has_is_reported(launch, variant, kind):
    assert kind in launch(
        "product", X, X, None, None, np.zeros((16, 16), np.float32), variant, numbers(16, 64, 16)
    )


@pytest.mark.parametrize("as_on_a2", [0, 1])
def test_a2s_offsets_in_l0a_transpose_the_fractals_and_break_no_rule(launch, as_on_a2):
    (a, b), c = factors((np.float16,) * 2, 32, 32, 16), np.zeros((32, 16), np.float32)
    assert not launch("by_fractals", a, b, c, as_on_a2)
    seen = a.reshape(2, 16, 2, 16).swapaxes(0, 2).reshape(32, 32) if as_on_a2 else a
    assert (c == seen.astype(np.float32) @ b.astype(np.float32).T).all()


@pytest.mark.parametrize(("layout", "halves"), [*product((0, 1), range(3)), (2, 0)])
def test_a_result_goes_to_one_ub_or_half_to_each(launch, layout, halves):
    parts = np.split(C, 2, halves - 1) if halves else [0 * C, C]
    rows, columns = parts[0].shape
    laid_out = [[part.reshape(rows, -1, 16).swapaxes(0, 1), part, part.T][layout].ravel() for part in parts]
    y = np.ones((2, 2048), np.float32)
    assert not launch("to_ub", A, B, y, 0, numbers(layout, [16 * rows, columns, rows][layout], halves, 1))
    assert (y[:, : rows * columns] == laid_out).all() and not y[:, rows * columns :].any()


@pytest.mark.parametrize(
    ("defect", "kind"), [(2, "deadlock.cross-core"), *product((1, 3, 4), ["core.local-race"])]
)
def test_each_vector_core_needs_its_own_flags_on_the_right_pipe(launch, defect, kind):
    assert kind in launch("to_ub", A, B, np.ones((2, 2048), np.float32), defect, numbers(1, 64, 1))


def test_a_wait_on_the_right_pipe_costs_time(kernels, tmp_path):
    def predicted_us(defect):
        y, folder = np.ones((2, 2048), np.float32), tmp_path / str(defect)
        folder.mkdir()
        (traced,) = kernels.launch(
            "to_ub", A, B, y, defect, numbers(1, 64, 1), trace_directory=folder
        ).launches
        return schedule_file(traced.trace_file, load_chip("Ascend950PR")).predicted_us

    assert predicted_us(0) > predicted_us(3)


@pytest.mark.parametrize(("form", "blocks"), list(product((0, 1), (1, 32))))
def test_a_wait_lets_other_pipes_send_the_signal_that_it_needs(launch, form, blocks):
    y = np.ones((blocks, 32, 64), np.float32)
    assert not launch("signal_after_wait", A, B, y, form, numbers(1, 64, 1), blocks=blocks)
    assert (y == C).all()


@pytest.mark.parametrize(("form", "kind"), [*product((2, 3, 4), ["deadlock.cross-core"]), (5, "unsupported")])
def test_a_signal_behind_the_wait_that_needs_it_is_a_deadlock(launch, form, kind):
    assert launch("signal_after_wait", A, B, np.ones((32, 64), np.float32), form, numbers(1, 64, 1)) == {kind}


def test_a_wait_that_was_passed_has_its_place_in_time(kernels, tmp_path):
    y = np.ones((32, 64), np.float32)
    (traced,) = kernels.launch(
        "signal_after_wait", A, B, y, 1, numbers(1, 64, 1), trace_directory=tmp_path
    ).launches
    assert schedule_file(traced.trace_file, load_chip("Ascend950PR")).predicted_us > 0


def test_what_earlier_blocks_did_in_ub_is_finished(launch):
    assert not launch("to_ub", A, B, np.ones((64, 2048), np.float32), 0, numbers(1, 64, 1), blocks=32)


def test_a_result_stays_inside_its_tensor_in_the_other_core(launch):
    assert "local.outside-buffer" in launch("to_ub", A, B, np.ones((2, 2048), np.float32), 0, numbers(1, 72))


def test_the_c_api_gives_the_product(launch):
    y = np.zeros_like(C)
    assert not launch("product_in_c", A.T.copy(), B.T.copy(), y) and (y == C).all()


def test_the_c_api_turns_a_factor_and_the_result(launch):
    y = np.zeros((64, 32), np.float16)
    assert not launch("turned_in_c", A.T.copy(), B, y, False) and (y == C.T).all()
    assert not launch("turned_in_c", A.T.copy(), B, y, True)
    assert (y.reshape(4, 32, 16) == np.maximum(C, 0).reshape(32, 4, 16).swapaxes(0, 1)).all()


def test_the_c_api_copies_to_l1_from_gm_and_ub(launch):
    y = np.zeros_like(X)
    assert not launch("copies_in_c", X, y)
    assert (y[:112] == X.reshape(-1, 16)[[0, 2, 16, 18, 1, 3, 5]].ravel()).all() and y[256] == X[5]


@pytest.mark.parametrize("defect", range(3))
def test_scales_are_ordered_against_products_as_factors_are(launch, defect):
    matrices, c = np.array(factors([ml_dtypes.float8_e4m3fn] * 2, 16, 64, 16)), np.zeros((16, 16), np.float32)
    fractals, powers = matrices.reshape(2, 16, 2, 32).swapaxes(1, 2).copy(), RNG.integers(-2, 3, (2, 16, 2))
    found = launch("scales_in_c", fractals.view(np.uint8), np.uint8(powers + 127), c, defect)
    a, b = matrices.astype(float) * 2.0 ** powers.repeat(32, 2)
    assert found == ({"pipe.race"} if defect else set()) and (c == a @ b.T).all()


@pytest.mark.parametrize(("is_hif8", "has_scales", "saturates"), list(product((False, True), repeat=3)))
def test_a_result_is_scaled_and_rounded_to_8_bits(launch, is_hif8, has_scales, saturates):
    scales, c = np.float32(1.5 * 2.0 ** np.arange(-16, 16).repeat(2)), np.zeros((32, 64), np.uint8)
    given_scales = scales.view(np.uint32).astype(np.uint64) if has_scales else None
    assert not launch("to_small_floats", A, B, given_scales, c, is_hif8, saturates)
    exact = C * (scales if has_scales else 10)
    if is_hif8:
        actual, expected = decoded(c, "hifloat8_t"), converted(exact, "hifloat8_t", "rna", saturates)
    else:
        actual = c.view(ml_dtypes.float8_e4m3fn)
        expected = (exact.clip(-448, 448) if saturates else exact).astype(actual.dtype)
    np.testing.assert_array_equal(actual.astype(float), expected.astype(float))


def test_data_passes_between_ub_and_l1(launch):
    x, y = X[:1024].astype(np.float16).reshape(2, 512), np.zeros((2, 512), np.float16)
    assert not launch("through_l1", x, y, 0)
    assert (y == [x[1].reshape(16, 2, 16).swapaxes(0, 1).ravel(), x[0]]).all()
    assert launch("through_l1", x, y, 1) == {"core.local-race"}


def test_a_wait_on_another_pipe_does_not_order_gm(launch):
    c = np.zeros((32, 64), ml_dtypes.bfloat16)
    assert not launch("through_gm", A, B, c, 0) and (c == C.astype(c.dtype)).all()
    assert launch("through_gm", A, B, c, 1) == launch("through_gm", A, B, c, 2) == {"core.race"}


@settings(max_examples=60)
@given(up_to(3, 0), up_to(100), up_to(100), up_to(100), st.booleans(), st.booleans())
def test_the_matmul_object_gives_the_product(launch, variant, m, k, n, transposes_a, transposes_b):
    dtype = [np.float16, np.float32, np.int8, ml_dtypes.float8_e4m3fn][variant]
    a, b = factors((dtype, dtype), m, k, n)
    c = np.zeros((m, n), np.int32 if dtype == np.int8 else np.float32)
    shape = numbers(m, k, n, transposes_a, transposes_b)
    found = launch("with_object", stored(a, transposes_a), stored(b, not transposes_b), c, variant, shape)
    assert found <= {"reference.rule"} and (c == a.astype(np.float32) @ b.astype(np.float32).T).all()


def test_the_matmul_object_keeps_one_tile_where_l0c_has_no_room_for_two(launch):
    a, b = factors((np.float16, np.float16), 300, 32, 256)
    c = np.zeros((300, 256), np.float32)
    found = launch("with_object", stored(a, False), stored(b, True), c, 0, numbers(300, 32, 256, 0, 0, 1))
    assert found == {"reference.rule"} and (c == a.astype(np.float32) @ b.astype(np.float32).T).all()


@settings(max_examples=40)
@given(st.booleans(), up_to(50), up_to(3), up_to(50), st.booleans(), st.booleans())
def test_the_matmul_object_applies_mx_scales(launch, is_fp4, m, k, n, transposes_a, transposes_b):
    m, k, n, ways = 2 * m, 64 * k, 2 * n, (transposes_a, not transposes_b)
    matrices = factors([ml_dtypes.float4_e2m1fn if is_fp4 else ml_dtypes.float8_e4m3fn] * 2, m, k, n)
    codes = [stored(each, way) for each, way in zip(matrices, ways, strict=True)]
    if is_fp4:
        codes = [each[:, ::2] | each[:, 1::2] << 4 for each in codes]
    powers = [RNG.integers(-2, 3, (lines, k // 32)) for lines in (m, n)]
    pairs = [
        stored(np.uint8(each + 127).view(np.uint16), way) for each, way in zip(powers, ways, strict=True)
    ]
    c, shape = np.zeros((m, n), np.float32), numbers(m, k, n, transposes_a, transposes_b)
    assert launch("with_scales", *codes, *pairs, c, int(is_fp4), shape) <= {"reference.rule"}
    a, b = (x.astype(np.float64) * 2.0 ** s.repeat(32, 1) for x, s in zip(matrices, powers, strict=True))
    assert (c == a @ b.T).all()


@pytest.mark.parametrize(("away", "expected"), [(False, 1), (True, 1 + 2**-10)])
def test_hf32_rounds_a_tie_as_it_is_told(launch, away, expected):
    a, c = np.full((16, 16), 1 + 2**-11, np.float32), np.zeros((16, 16), np.float32)
    assert (
        launch("in_hf32", a, np.eye(16, dtype=np.float32), c, away) <= {"cube.hf32"} and (c == expected).all()
    )
