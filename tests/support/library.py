"""Lines that call the high-level API, in a temporary buffer that the host's size function has sized."""

import numpy as np
from support.ub import DTYPES, UbLines

# The buffer has the most that was asked for, the least, or so many bytes.
MOST, LEAST = -1, -2
ROOMS = (MOST, LEAST)
REALS = ("half", "float")

_PREAMBLE = """
#include "tiling/tiling_api.h"
uint32_t most, least;
const platform_ascendc::PlatformAscendC platform(nullptr);
template <typename... Lengths>
ge::Shape shape(Lengths... lengths) { return ge::Shape({static_cast<int64_t>(lengths)...}); }
LocalTensor<uint8_t> buffer(TPipe& pipe, int64_t room) {
    const int64_t bytes = room == -1 ? std::min(most, 65536u) : room == -2 ? least : room;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, bytes ? bytes : 32);
    return buffer.GetWithOffset<uint8_t>(bytes, 0);
}
#define TMP buffer(pipe, room)
"""


def library_lines(preamble=""):
    """Auto-sync is off, so that a hazard inside a call would be reported."""
    return UbLines(_PREAMBLE + preamble, auto_sync=False)


def normal(shape, c_type, seed=0, scale=1.0):
    return (np.random.default_rng(seed).standard_normal(shape) * scale).astype(DTYPES[c_type])


def padded(array, columns=None):
    """Rows filled to whole blocks, or to `columns`, with undefined elements."""
    block = 32 // array.itemsize
    columns = columns or -(-array.shape[-1] // block) * block
    whole = np.ma.masked_array(np.zeros((*array.shape[:-1], columns), array.dtype), mask=True)
    whole[..., : array.shape[-1]] = array
    return whole


def assert_close(ran, name, expected, *, columns=None, steps=4):
    """Within so many steps of the largest expected value. The rows start `columns` apart."""
    assert ran.kinds == [], ran.faults
    expected = np.atleast_2d(expected)
    rows, valid = expected.shape
    places = np.arange(rows)[:, None] * (columns or valid) + np.arange(valid)
    assert not ran.undefined(name)[places].any()
    actual = ran[name][places]
    step = 2.0 ** -{"float16": 10, "bfloat16": 7, "float32": 23}[actual.dtype.name] if steps else 0
    tolerance = steps * step * np.abs(expected.astype(float)).max() if steps else 0
    np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol=0, atol=tolerance)
