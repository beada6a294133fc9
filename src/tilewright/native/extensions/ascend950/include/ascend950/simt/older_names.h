// The rest of AscendC::Simt, which most public code uses and the reference no longer describes.
#pragma once

#include "ascend950/simt/calls.h"
#include "ascend950/simt/maths.h"
#include "tilewright/system.h"

namespace AscendC {

using ::asc_vf_call, ::VF_CALL;

// What Simt::UintDiv takes to divide by `divisor`.
template <typename T>
void GetUintDivMagicAndShift(T& magic, T& shift, tilewright::simt::Same<T> divisor) {
    using Wide = unsigned __int128;
    for (shift = 0; Wide{1} << shift < divisor;) ++shift;
    magic = divisor ? (((Wide{1} << shift) - divisor) << 8 * sizeof(T)) / divisor + 1 : 0;
}

namespace Simt {

using Dim3 = dim3;
using ::VF_CALL;

template <int32_t dimension = 0>
uint32_t GetThreadIdx() {
    return dimension == 0 ? threadIdx.x : dimension == 1 ? threadIdx.y : threadIdx.z;
}
template <int32_t dimension = 0>
uint32_t GetThreadNum() {
    return dimension == 0 ? blockDim.x : dimension == 1 ? blockDim.y : blockDim.z;
}
// These count vector cores, of which a block of a mixed kernel has two.
inline uint32_t GetBlockIdx() { return tilewright::block_index(); }
inline uint32_t GetBlockNum() { return block_num * tilewright::cores_of_kind_in_block(); }
constexpr int32_t GetWarpSize() { return warpSize; }

// Division by multiplication, for a dividend whose top bit is clear.
template <typename T>
T UintDiv(T dividend, tilewright::simt::Same<T> magic, tilewright::simt::Same<T> shift) {
    const T high = static_cast<unsigned __int128>(dividend) * magic >> 8 * sizeof(T);
    return T(high + dividend) >> shift;
}

template <typename T>
int32_t Popc(T x) {
    return __popc(x);
}
template <typename T>
int32_t Ffs(T x) {
    return __ffs(x);
}
template <typename T>
T Max(T x, tilewright::simt::Same<T> y) {
    return tilewright::simt::extreme<true>(x, y);
}
template <typename T>
T Min(T x, tilewright::simt::Same<T> y) {
    return tilewright::simt::extreme<false>(x, y);
}
template <typename T>
T Abs(T x) {
    return x <= T(0) ? T(T(0) - x) : x;
}

// Each computes in float.
#define TILEWRIGHT_OLDER(name, Result, function)             \
    template <typename T, typename... Others>                \
    Result name(T x, Others... others) {                     \
        return Result(function(float(x), float(others)...)); \
    }
#define TILEWRIGHT_REAL(name, function) TILEWRIGHT_OLDER(name, T, function)
// clang-format off
TILEWRIGHT_REAL(Floor, floorf) TILEWRIGHT_REAL(Ceil, ceilf) TILEWRIGHT_REAL(Rint, rintf)
TILEWRIGHT_REAL(Round, roundf) TILEWRIGHT_REAL(Trunc, truncf) TILEWRIGHT_REAL(Sqrt, sqrtf)
TILEWRIGHT_REAL(Rsqrt, rsqrtf) TILEWRIGHT_REAL(Cbrt, cbrtf) TILEWRIGHT_REAL(Pow, powf)
TILEWRIGHT_REAL(Exp, expf) TILEWRIGHT_REAL(Exp2, exp2f) TILEWRIGHT_REAL(Expm1, expm1f)
TILEWRIGHT_REAL(Log, logf) TILEWRIGHT_REAL(Log2, log2f) TILEWRIGHT_REAL(Log10, log10f)
TILEWRIGHT_REAL(Log1p, log1pf) TILEWRIGHT_REAL(Sin, sinf) TILEWRIGHT_REAL(Cos, cosf) TILEWRIGHT_REAL(Tan, tanf)
TILEWRIGHT_REAL(Asin, asinf) TILEWRIGHT_REAL(Acos, acosf) TILEWRIGHT_REAL(Atan, atanf)
TILEWRIGHT_REAL(Atan2, atan2f) TILEWRIGHT_REAL(Sinh, sinhf) TILEWRIGHT_REAL(Cosh, coshf)
TILEWRIGHT_REAL(Tanh, tanhf) TILEWRIGHT_REAL(Erf, erff) TILEWRIGHT_REAL(Erfc, erfcf)
TILEWRIGHT_REAL(Hypot, hypotf)
TILEWRIGHT_OLDER(IsNan, bool, __builtin_isnan) TILEWRIGHT_OLDER(IsInf, bool, __builtin_isinf)
TILEWRIGHT_OLDER(IsFinite, bool, __builtin_isfinite)
// clang-format on
#undef TILEWRIGHT_REAL
#undef TILEWRIGHT_OLDER

}  // namespace Simt
}  // namespace AscendC
