from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.fractals import (
    LINE,
    TYPES,
    numpy_type,
    nz,
    packed,
    padded,
    sparse_factor,
    sum_type,
    whole_numbers,
    zn,
    zz,
)
from support.kernels import Kernels, unwritten

IMAGE = 32768
FRACTAL = 512
OPTIONS = ("plain", "twice", "bias", "half_bias", "align_k", "hf32", "hf32_to_zero", "sparse")
FORMS = ("to_rows", "to_nz", "split", "to_l1", "by_copy", "old", "old_nz", "atomic")
MODES = (
    "NoQuant",
    "F322F16",
    "F322BF16",
    "DEQF16",
    "VDEQF16",
    "QF322B8_PRE",
    "VQF322B8_PRE",
    "REQ8",
    "VREQ8",
)
# The kernel's number for the two types, then those types, and the mode.
CONVERSIONS = [
    (0, "float32", "float32", "NoQuant"),
    (1, "float32", "float16", "F322F16"),
    (2, "float32", "bfloat16", "F322BF16"),
    (3, "float32", "int8", "QF322B8_PRE"),
    (3, "float32", "int8", "VQF322B8_PRE"),
    (4, "int32", "int32", "NoQuant"),
    (5, "int32", "float16", "DEQF16"),
    (5, "int32", "float16", "VDEQF16"),
    (6, "int32", "int8", "REQ8"),
    (6, "int32", "int8", "VREQ8"),
]
quick = settings(max_examples=25)
types = st.sampled_from(TYPES)
extents = st.integers(1, 70)


@pytest.fixture(scope="module")
def kernels():
    return Kernels(Path(__file__).with_name("instructions.cpp"))


def run(kernels, *arguments):
    assert [str(finding) for finding in kernels.findings(*arguments)] == []


def image(name, values):
    data = packed(name, values)
    return np.pad(data, (0, IMAGE - data.size))


def loaded(kernels, name, source, form, to_right, *parameters):
    result = np.zeros(IMAGE, np.uint8)
    run(kernels, "load", image(name, source), result, TYPES.index(name), form, to_right, np.int64(parameters))
    return result


def fractals_of(name):
    return whole_numbers(name, IMAGE // FRACTAL, 16, LINE[name])


@quick
@given(types, st.booleans(), st.booleans(), *[st.integers(0, 5)] * 4)
def test_load_2d_moves_strided_fractals(kernels, name, to_right, transposes, start, repeats, stride, gap):
    transposes &= LINE[name] == 16
    source = fractals_of(name)
    wanted = np.zeros_like(source)
    for i in range(repeats):
        fractal = source[start + i * stride]
        wanted[i * (gap + 1)] = fractal.T if transposes else fractal
    result = loaded(kernels, name, source, 0, to_right, start, repeats, stride, gap, transposes)
    np.testing.assert_array_equal(result, packed(name, wanted))


def test_load_2d_reads_gm_downwards(kernels):
    source = fractals_of("float32")
    result = loaded(kernels, "float32", source, 1, False, 6, 4, 2, 0, 1)
    np.testing.assert_array_equal(result, image("float32", source[6::-2]))


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("interleaved", [False, True])
def test_load_with_transpose_turns_squares(kernels, name, interleaved):
    line, repeats = LINE[name], 3
    side = max(line, 16)
    parts = side * side // (16 * line)
    squares = whole_numbers(name, 8, side, side)
    turned = np.stack([zz(square.T, line).reshape(parts, -1) for square in squares[1:6:2]])
    gaps = (0, repeats - 1) if interleaved else (parts - 1, 0)
    result = loaded(
        kernels, name, np.stack([zz(each, line) for each in squares]), 2, True, 1, repeats, 2, *gaps
    )
    np.testing.assert_array_equal(result, image(name, turned.swapaxes(0, 1) if interleaved else turned))


@pytest.mark.parametrize("name", TYPES[:3])
def test_fill_sets_whole_fractals(kernels, name):
    wanted = np.zeros_like(fractals_of(name))
    wanted[[0, 1, 5, 6]] = 3
    np.testing.assert_array_equal(loaded(kernels, name, wanted, 3, True, 2, 2, 3), packed(name, wanted))


def unfolded(planes, pads, window, strides, dilations):
    """A row for each position, and columns by plane, then by place in the window, then by channel."""
    left, right, top, bottom = pads
    reach = [(size - 1) * dilation + 1 for size, dilation in zip(window, dilations, strict=True)]
    parts = []
    for plane in planes:
        whole = np.pad(plane, [(top, bottom), (left, right), (0, 0)], constant_values=7)
        views = np.lib.stride_tricks.sliding_window_view(whole, reach, (0, 1))
        picked = views[:: strides[0], :: strides[1], :, :: dilations[0], :: dilations[1]]
        parts.append(picked.transpose(0, 1, 3, 4, 2).reshape(picked.shape[0] * picked.shape[1], -1))
    return np.hstack(parts)


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@settings(max_examples=60)
@given(st.sampled_from(TYPES[:4]), st.sampled_from(["left", "transposed", "right"]), st.booleans(), st.data())
def test_load_3d_unfolds_windows(kernels, name, target, is_pro, data):
    line = LINE[name]
    assume(name != "int8" or target == "left")
    (height, width), window = data.draw(pairs(5, 8)), data.draw(pairs(1, 3))
    strides, dilations = data.draw(pairs(1, 2)), data.draw(pairs(1, 2))
    pads = data.draw(st.tuples(*[st.integers(0, 1)] * 4))
    widths = data.draw(st.sampled_from([[4], [line], [line, line], [line, 4]]))
    planes = [whole_numbers(name, height, width, each, seed=i) for i, each in enumerate(widths)]
    matrix = unfolded(planes, pads, window, strides, dilations)
    first_row = data.draw(st.integers(0, len(matrix) - 1))
    first_column = data.draw(st.integers(0, (matrix.shape[1] - 1) // line)) * line
    part = matrix[first_row : first_row + 48, first_column : first_column + 4 * line]

    result = loaded(
        kernels,
        name,
        np.concatenate([plane.ravel() for plane in planes]),
        4 + is_pro,
        target == "right",
        *(*pads, height, width, sum(widths), *part.shape[::-1], first_column, first_row),
        *(*strides[::-1], *window[::-1], *dilations[::-1], target == "transposed", 0, 1, 0),
    )
    layouts = {
        "left": zz,
        "transposed": lambda each, *rest: zz(padded(each, 16, 16, 7).T, *rest),
        "right": zn,
    }
    np.testing.assert_array_equal(result, image(name, layouts[target](part, line, 7)))


@pytest.mark.parametrize("along_columns", [False, True])
def test_load_3d_repeats_make_one_matrix(kernels, along_columns):
    matrix = whole_numbers("float16", 96, 96)
    picked = np.r_[0:16, 32:48, 64:80]
    wanted = matrix[:16, picked] if along_columns else matrix[picked, :16]
    parameters = (0, 0, 0, 0, 1, 96, 96, 16, 16, 0, 0, *[1] * 6, False, 2, 3, along_columns)
    result = loaded(kernels, "float16", nz(matrix, 16), 4, False, *parameters)
    np.testing.assert_array_equal(result, image("float16", zz(wanted, 16)))


def product(kernels, name, left, right, shape, option="plain", extra=()):
    result = unwritten(sum_type(name), shape[0], shape[2])
    operands = image(name, left), image(name, right), image("", extra)
    run(kernels, "multiply", *operands, result, TYPES.index(name), *shape, OPTIONS.index(option))
    return result.array


def exact(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


@settings(max_examples=80)
@given(types, extents, extents, extents, st.sampled_from(OPTIONS[:5]))
def test_mmad_ignores_what_pads_its_fractals(kernels, name, m, k, n, option):
    assume(option != "half_bias" or sum_type(name) == "float32")
    line, junk = LINE[name], 5 if name.startswith("int") else np.nan
    a, b = whole_numbers(name, m, k), whole_numbers(name, k, n, seed=1)
    bias = whole_numbers("float16" if option == "half_bias" else sum_type(name), n)
    rows = padded(a, 1, 16 if option == "align_k" else 2, junk)
    left = rows if m == 1 else zz(rows, line, junk)
    wanted = exact(a, b) * (2 if option == "twice" else 1) + (bias if option.endswith("bias") else 0)
    result = product(kernels, name, left, zn(b, line, junk), (m, k, n), option, bias)
    np.testing.assert_array_equal(result, wanted)


def test_a_long_sum_of_large_integers_is_exact(kernels):
    a, b = np.full((16, 2001), -127, np.int8), np.full((2001, 16), -127, np.int8)
    result = product(kernels, "int8", zz(a, 32), zn(b, 32), (16, 2001, 16))
    np.testing.assert_array_equal(result, exact(a, b))


@pytest.mark.parametrize(
    ("option", "wanted"), [("plain", [1, 3, 3.5]), ("hf32", [0, 4, 4]), ("hf32_to_zero", [0, 2, 4])]
)
def test_hf32_keeps_eleven_bits_of_fraction(kernels, option, wanted):
    a = np.float32(1 + np.array([[1], [3], [3.5]]) / 4096)
    result = product(kernels, "float32", zz(a, 8), zn(np.ones((1, 1), np.float32), 8), (3, 1, 1), option)
    np.testing.assert_array_equal((result.ravel() - 1) * 4096, wanted)


@quick
@given(extents, st.integers(1, 80), extents)
def test_sparse_mmad_puts_two_values_in_each_four(kernels, m, groups, n):
    a, (b, dense, index) = whole_numbers("int8", m, 4 * groups), sparse_factor(4 * groups, n)
    operands = zz(padded(a, 16, 64), 32), zn(dense, 32)
    result = product(kernels, "int8", *operands, (m, 4 * groups, n), "sparse", index)
    np.testing.assert_array_equal(result, exact(a, b))


def converted(sums, target, mode, factors, offset):
    if mode in MODES[3:]:
        sums = sums.astype(np.float32) * (factors.view(np.uint32) & 0xFFFFE000).view(np.float32)
    if target == "int8":
        sums = np.clip(np.clip(np.rint(sums), -256, 255) + offset, -128, 127)
    return sums.astype(numpy_type(target))


@settings(max_examples=150)
@given(
    st.sampled_from(CONVERSIONS),
    st.sampled_from(FORMS),
    st.integers(1, 32),
    st.integers(1, 64),
    st.booleans(),
)
def test_fixpipe_converts_and_lays_out(kernels, conversion, form, m, n, relu):
    number, source, target, mode = conversion
    is_wide, is_nz = target.endswith("32"), form in ("to_nz", "split", "to_l1", "old_nz")
    assume(form not in ("split", "atomic") or target == "float32")
    assume(not (form == "to_l1" and is_wide) and not (form == "old_nz" and target == "int8"))
    rng = np.random.default_rng(0)
    sums = (rng.normal(0, 300, (2, 48, 64))).astype(source)
    factors, offset = rng.uniform(0.1, 0.9, 256).astype(np.float32), -9
    scales = factors.view(np.uint32).astype(np.int64) | (offset & 511) << 37 | 1 << 46
    n += -n % (8 if form == "split" else 16) if is_nz else 0
    part = np.maximum(sums[:, :m, :n], 0) if relu else sums[:, :m, :n]
    values = converted(part, target, mode, factors[: n if mode.startswith("V") else 1], offset)

    out = np.ones(IMAGE // values.itemsize, values.dtype)
    wanted = out.copy()
    if is_nz:
        width, stride = 8 if form == "split" else 32 if target == "int8" else 16, 70
        for i, first in enumerate(range(0, n, width)):
            strip = values[0, :, first : first + width].ravel()
            wanted[i * stride * 32 // values.itemsize :][: strip.size] = strip
    else:
        stride = 67
        wanted[: 2 * 33 * stride].reshape(2, 33, stride)[:, :m, :n] = values + (form == "atomic")
    parameters = np.int64([n, m, 48, stride, relu, MODES.index(mode), scales[0], 2, 12, 33 * stride])
    l0c = image(source, np.stack([nz(each, 16) for each in sums]))
    run(kernels, "drain", l0c, scales, out.view(np.uint8), number, FORMS.index(form), parameters)
    np.testing.assert_array_equal(out.view(np.uint8), wanted.view(np.uint8))
