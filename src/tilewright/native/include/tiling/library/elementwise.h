// The temporary buffers of the activations and the mathematical functions.
#pragma once

#include "tiling/library/work_sizes.h"

namespace AscendC {

#define TILEWRIGHT_LANE_BYTES(function) \
    bytes_for_lanes(rate_for(Function::function, typeSize), srcShape.GetShapeSize())

#define TILEWRIGHT_FACTOR_SIZE(Name, function, ...)                                              \
    inline void Get##Name##TmpBufferFactorSize(__VA_ARGS__ __VA_OPT__(, ) uint32_t typeSize,     \
                                               uint32_t& maxLiveNodeCount, uint32_t& extraBuf) { \
        using namespace tilewright::library;                                                     \
        answer(rate_for(Function::function, typeSize), typeSize, maxLiveNodeCount, extraBuf);    \
    }
// The trailing arguments are parameters that come first.
#define TILEWRIGHT_FUNCTION_SIZES(Name, function, ...)                                                  \
    inline bool Get##Name##MaxMinTmpSize(__VA_ARGS__ __VA_OPT__(, ) const ge::Shape& srcShape,          \
                                         uint32_t typeSize, bool /*isReuseSource*/, TILEWRIGHT_SIZES) { \
        TILEWRIGHT_ANSWER(TILEWRIGHT_LANE_BYTES(function));                                             \
    }                                                                                                   \
    TILEWRIGHT_FACTOR_SIZE(Name, function, __VA_ARGS__)

TILEWRIGHT_FUNCTION_SIZES(Sigmoid, sigmoid)
TILEWRIGHT_FUNCTION_SIZES(GeGLU, geglu)
TILEWRIGHT_FUNCTION_SIZES(ReGlu, reglu)
TILEWRIGHT_FUNCTION_SIZES(Exp, exp)
TILEWRIGHT_FUNCTION_SIZES(Log, log)
TILEWRIGHT_FUNCTION_SIZES(Log2, log2)
TILEWRIGHT_FUNCTION_SIZES(Log10, log10)
TILEWRIGHT_FUNCTION_SIZES(Sin, sin)
TILEWRIGHT_FUNCTION_SIZES(Cos, cos)
TILEWRIGHT_FUNCTION_SIZES(Tan, tan)
TILEWRIGHT_FUNCTION_SIZES(Asin, asin)
TILEWRIGHT_FUNCTION_SIZES(Acos, acos)
TILEWRIGHT_FUNCTION_SIZES(Atan, atan)
TILEWRIGHT_FUNCTION_SIZES(Sinh, sinh)
TILEWRIGHT_FUNCTION_SIZES(Cosh, cosh)
TILEWRIGHT_FUNCTION_SIZES(Tanh, tanh)
TILEWRIGHT_FUNCTION_SIZES(Asinh, asinh)
TILEWRIGHT_FUNCTION_SIZES(Acosh, acosh)
TILEWRIGHT_FUNCTION_SIZES(Atanh, atanh)
TILEWRIGHT_FUNCTION_SIZES(Erf, erf)
TILEWRIGHT_FUNCTION_SIZES(Erfc, erfc)
TILEWRIGHT_FUNCTION_SIZES(Lgamma, lgamma)
TILEWRIGHT_FUNCTION_SIZES(Digamma, digamma)
TILEWRIGHT_FUNCTION_SIZES(Floor, floor)
TILEWRIGHT_FUNCTION_SIZES(Ceil, ceil)
TILEWRIGHT_FUNCTION_SIZES(Round, round, const platform_ascendc::PlatformAscendC&)
TILEWRIGHT_FUNCTION_SIZES(Trunc, trunc)
TILEWRIGHT_FUNCTION_SIZES(Frac, frac)
TILEWRIGHT_FUNCTION_SIZES(Sign, sign)
TILEWRIGHT_FUNCTION_SIZES(Fmod, fmod)
TILEWRIGHT_FUNCTION_SIZES(Xor, bit_xor)
TILEWRIGHT_FUNCTION_SIZES(Clamp, clamp_max)
// The calls that only Ascend 950 has need no more than Clamp.
TILEWRIGHT_FUNCTION_SIZES(Hypot, clamp_max)
#define TILEWRIGHT_LIKE_CLAMP(Name) \
    TILEWRIGHT_FUNCTION_SIZES(Name, clamp_max, const platform_ascendc::PlatformAscendC&)
TILEWRIGHT_LIKE_CLAMP(BitwiseAnd)
TILEWRIGHT_LIKE_CLAMP(BitwiseNot)
TILEWRIGHT_LIKE_CLAMP(BitwiseOr)
TILEWRIGHT_LIKE_CLAMP(BitwiseXor)
TILEWRIGHT_LIKE_CLAMP(Fma)
TILEWRIGHT_LIKE_CLAMP(IsInf)
TILEWRIGHT_LIKE_CLAMP(IsNan)
TILEWRIGHT_LIKE_CLAMP(LogicalAnd)
TILEWRIGHT_LIKE_CLAMP(LogicalAnds)
TILEWRIGHT_LIKE_CLAMP(LogicalNot)
TILEWRIGHT_LIKE_CLAMP(LogicalOr)
TILEWRIGHT_LIKE_CLAMP(LogicalOrs)
TILEWRIGHT_LIKE_CLAMP(LogicalXor)
TILEWRIGHT_LIKE_CLAMP(Rint)
TILEWRIGHT_LIKE_CLAMP(SinCos)
TILEWRIGHT_LIKE_CLAMP(Where)
TILEWRIGHT_FUNCTION_SIZES(Axpy, axpy)

inline bool GetSiluTmpSize(const ge::Shape& srcShape, uint32_t typeSize, bool /*isReuseSource*/,
                           TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(TILEWRIGHT_LANE_BYTES(silu));
}
inline bool GetSwishTmpSize(const ge::Shape& srcShape, uint32_t typeSize, bool /*isReuseSource*/,
                            TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(TILEWRIGHT_LANE_BYTES(swish));
}

inline bool GetSwiGLUMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, TILEWRIGHT_SIZES,
                                   bool /*isReuseSource*/) {
    TILEWRIGHT_ANSWER(TILEWRIGHT_LANE_BYTES(swiglu));
}
TILEWRIGHT_FACTOR_SIZE(SwiGLU, swiglu)

// These serve all three forms of Gelu, of which the last needs the most.
inline bool GetGeluMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(TILEWRIGHT_LANE_BYTES(faster_gelu_v2));
}
TILEWRIGHT_MAX_AND_MIN(Gelu, TILEWRIGHT_LANE_BYTES(faster_gelu_v2), const ge::Shape& srcShape,
                       uint32_t typeSize)

inline bool GetPowerMaxMinTmpSize(const ge::Shape& base, const ge::Shape& exponent, bool /*typeIsInt*/,
                                  uint32_t typeSize, bool /*isReuseSource*/, TILEWRIGHT_SIZES) {
    const ge::Shape& srcShape = base.GetShapeSize() > exponent.GetShapeSize() ? base : exponent;
    TILEWRIGHT_ANSWER(TILEWRIGHT_LANE_BYTES(power));
}
TILEWRIGHT_FACTOR_SIZE(Power, power, bool /*baseIsTensor*/, bool /*expIsTensor*/, bool /*typeIsInt*/)

inline bool GetArangeMaxMinTmpSize(TILEWRIGHT_SIZES) { TILEWRIGHT_ANSWER(WorkBytes{0, 0}); }
inline bool GetArithProgressionMaxMinTmpSize(TILEWRIGHT_SIZES) { TILEWRIGHT_ANSWER(WorkBytes{0, 0}); }

}  // namespace AscendC
