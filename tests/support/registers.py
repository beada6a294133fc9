"""Lines of register code for Ascend 950. All modules share one compile, so import this before any runs."""

import numpy as np
from support.ub import DTYPES, UbLines

_PREAMBLE = """
#include "c_api/asc_simd.h"
using namespace AscendC::Reg;
template <typename T> T* at(const LocalTensor<T>& tensor) { return (T*)tensor.GetPhyAddr(); }
template <typename As = void, typename T> auto get(const LocalTensor<T>& tensor) {
    using U = std::conditional_t<std::is_void_v<As>, T, As>;
    RegTensor<U> lanes;
    LoadAlign(lanes, (U*)at(tensor));
    return lanes;
}
MaskReg bits(const LocalTensor<uint8_t>& tensor) { MaskReg mask; LoadAlign(mask, at(tensor)); return mask; }
template <typename T> struct Sorter {
    static constexpr SortConfig down = {.isDescend = true};
    void run(const auto&... arguments) { Sort<T, false, down>(arguments...); }
};
#define TWICE for (int turn = 0; turn < 2; ++turn)
MaskReg all() { return CreateMask<uint8_t>(); }
template <typename T, typename U> void put(const LocalTensor<T>& tensor, const RegTensor<U>& lanes) {
    StoreAlign((U*)at(tensor), lanes, all());
}
void put(const LocalTensor<uint8_t>& tensor, const MaskReg& mask) { StoreAlign(at(tensor), mask); }
__simd_vf__ void fill_register(RegTensor<int32_t>& r, int n) { Duplicate(r, n); }
__simd_vf__ void copy_register(float* to, float* from, int which) {
    RegTensor<float> a[2];
    LoadAlign(a[which], from);
    StoreAlign(to, a[which], all());
}
"""
LINES = UbLines(_PREAMBLE, chip="Ascend950PR")
RNG = np.random.default_rng(950)


def line(code, /, **values):
    """`code` runs inside a vector function."""
    return LINES.add(f"__VEC_SCOPE__ {{ {code} }}", **values)


def lanes(c_type):
    return 256 // DTYPES[c_type].itemsize


def drawn(c_type, count=None):
    dtype, count = DTYPES[c_type], count or lanes(c_type)
    if dtype.kind in "iu":
        return RNG.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, endpoint=True)
    return RNG.uniform(-4, 4, count).astype(dtype)


def mask_bytes():
    return drawn("uint8_t", 32)


def bits_of(packed):
    return np.unpackbits(packed, bitorder="little").astype(bool)


def enabled(packed, c_type):
    """A lane obeys the bit of its first byte."""
    return bits_of(packed)[:: DTYPES[c_type].itemsize]


def result_of(run, name="z"):
    ran = run.run()
    assert ran.kinds == [] and not ran.undefined(name).any()
    return ran[name]
