from pathlib import Path

import numpy as np
import pytest
from support.kernels import Kernels, unwritten

YUV420, XRGB, RGB, GREY = 0, 1, 4, 9
CONSTANT, NEAREST, BLOCK, MIRROR = range(4)
TYPES = ["uint8", "int8", "float16"]
BYTES = np.random.default_rng(0).integers(0, 256, 256, "u1")


@pytest.fixture(scope="module")
def kernels():
    return Kernels(Path(__file__).with_name("images.cpp"), optimise=False)


def kinds_of(kernels, *arguments, **options):
    return [fault.kind for fault in kernels.launch(*arguments, **options).faults]


def channels_of(image_format, swaps):
    """The image of 8 x 6 pixels in BYTES."""
    if image_format == GREY:
        return BYTES[:48].reshape(6, 8, 1)
    if image_format == YUV420:
        colours = BYTES[48:72].reshape(3, 4, 2).repeat(2, 0).repeat(2, 1)
        return np.dstack([BYTES[:48].reshape(6, 8), colours[..., :: -1 if swaps else 1]])
    stored = BYTES[: 48 * (4 if image_format == XRGB else 3)].reshape(6, 8, -1)
    return stored[..., :-4:-1] if swaps else stored[..., :3]


def expected_image(dtype, image_format, border, swaps, lanes, top, left):
    part = channels_of(image_format, swaps)[2:4, 2:6].astype(float)
    mean, least, scale = np.array([[10, 100, 200], [1, 2, 3], [0.5, 0.25, 2]])[:, : part.shape[2]]
    part = {"uint8": part, "int8": (part - mean).clip(-128, 127), "float16": (part - mean - least) * scale}[
        dtype
    ]
    part = np.pad(part, [(0, 0), (0, 0), (0, lanes - part.shape[2])], constant_values=9)
    whole = np.pad(part, [(top, top), (left, left), (0, 0)], "symmetric" if border == MIRROR else "edge")
    if border == CONSTANT:
        whole[:, :left, :4] = whole[:, -left:, :4] = [1, 2, 3, 4]
    return whole.astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("image_format", [YUV420, XRGB, RGB, GREY])
@pytest.mark.parametrize(
    ("border", "swaps", "four", "top", "left"),
    [(CONSTANT, 0, 0, 0, 1), (NEAREST, 1, 1, 1, 2), (MIRROR, 0, 1, 2, 4)],
)
def test_an_image_is_cut_converted_and_padded(kernels, dtype, image_format, border, swaps, four, top, left):
    lanes = 4 if four else 32 // np.dtype(dtype).itemsize
    expected = expected_image(dtype, image_format, border, swaps, lanes, top, left)
    out = unwritten(dtype, *expected.shape)
    options = (TYPES.index(dtype), image_format, border, swaps, four, top, left)
    assert kinds_of(kernels, "image", BYTES, out, *options) == []
    np.testing.assert_array_equal(out.array, expected)


@pytest.mark.parametrize(
    ("border", "top", "kind"),
    [(CONSTANT, 1, "parameter.range"), (MIRROR, 3, "parameter.range"), (BLOCK, 0, "unsupported")],
)
def test_borders_that_cannot_be_made(kernels, border, top, kind):
    assert kinds_of(kernels, "image", BYTES, np.zeros(4096, "u1"), 0, RGB, border, 0, 0, top, 0)[0] == kind


def test_one_row_is_loaded_from_an_image_that_was_set(kernels):
    out = unwritten("int8", 8, 4)
    assert kinds_of(kernels, "grey_row", BYTES, out, True) == []
    np.testing.assert_array_equal(out.array, np.pad(BYTES[8:16, None].clip(0, 127), [(0, 0), (0, 3)]))
    assert kinds_of(kernels, "grey_row", BYTES, out.array.copy(), False) == ["reference.no-image"]


def test_copies_that_drop_padding(kernels):
    out, blocks = unwritten("uint8", 128), BYTES.reshape(8, 32)
    assert kinds_of(kernels, "thinned", BYTES, out) == []
    kept = [blocks[:, :4], blocks[[0, 1, 3, 4], :8], blocks[:4, :16]]
    np.testing.assert_array_equal(out.array, np.concatenate(kept, axis=None))


@pytest.mark.parametrize(("mode", "kept"), [(1, 1), (2, 2), (3, 4), (4, 8), (5, 16)])
def test_copies_that_add_padding(kernels, mode, kept):
    out, source = unwritten("uint8", 32, 32), np.concatenate([BYTES, ~BYTES])
    assert kinds_of(kernels, "spread", source, out, mode) == []
    np.testing.assert_array_equal(
        out.array, np.pad(source[: 32 * kept].reshape(32, kept), [(0, 0), (0, 32 - kept)])
    )


def test_a_copy_from_l1_to_l0c(kernels):
    x, out = np.arange(512, dtype="f4").reshape(32, 16), unwritten("float32", 16, 16)
    assert kinds_of(kernels, "to_sums", x, out) == []
    np.testing.assert_array_equal(out.array, x[::2])


def test_the_c_api_loads_a_single_pixel(kernels):
    out = unwritten("int8", 32)
    assert kinds_of(kernels, "one_pixel", BYTES, out) == []
    np.testing.assert_array_equal(out.array, np.pad(BYTES[30:33].clip(0, 127), (0, 29)))


def test_the_c_api_scales_by_a_table_in_the_fixpipe_buffer(kernels):
    scales, out = np.arange(1, 17, dtype="f4") / 4, unwritten("float16", 16, 16)
    assert kinds_of(kernels, "scaled_by_table", scales.view("u4").astype("u8"), out) == []
    np.testing.assert_array_equal(out.array, np.tile(32 * scales, (16, 1)))


def test_squeeze_keeps_the_lanes_whose_bit_is_set(kernels):
    values = np.concatenate([np.arange(64, dtype="u4"), BYTES[:32].view("u4")])
    kept = np.flatnonzero(np.unpackbits(BYTES[:8], bitorder="little"))
    out = unwritten("uint32", len(kept))
    assert kinds_of(kernels, "squeezed", values, out) == []
    np.testing.assert_array_equal(out.array, kept)


def test_registers_that_describe_the_machine(kernels):
    out = unwritten("int64", 50, 8)
    assert kinds_of(kernels, "machine", out, blocks=50) == []
    version, core, place, same_place, other_place, earlier, later, traits = out.array.T
    assert (version == 0x2201).all() and traits.all()
    assert core.tolist() == [*range(48), 0, 1]
    assert (place == same_place).all() and (place != other_place).all() and (earlier < later).all()
