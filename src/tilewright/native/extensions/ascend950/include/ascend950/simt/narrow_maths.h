// The maths of threads on half and bfloat16_t, alone and in pairs. Each result is rounded once.
#pragma once

#include "ascend950/simt/maths.h"

#define TILEWRIGHT_NARROW template <tilewright::simt::Narrow T>
#define TILEWRIGHT_PAIR tilewright::simt::Vector2<T>
#define TILEWRIGHT_RESULT tilewright::simt::narrowed<T>

#define TILEWRIGHT_UNARY(name, paired, ...) \
    TILEWRIGHT_NARROW T name(T value) {     \
        const double x = float(value);      \
        return T(__VA_ARGS__);              \
    }                                       \
    TILEWRIGHT_NARROW TILEWRIGHT_PAIR paired(TILEWRIGHT_PAIR a) { return {name(a.x), name(a.y)}; }
#define TILEWRIGHT_NAMED(name, ...) TILEWRIGHT_UNARY(h##name, h2##name, TILEWRIGHT_RESULT(__VA_ARGS__))
TILEWRIGHT_NAMED(exp, exp(x))
TILEWRIGHT_NAMED(exp2, exp2(x))
TILEWRIGHT_NAMED(exp10, pow(10, x))
TILEWRIGHT_NAMED(log, log(x))
TILEWRIGHT_NAMED(log2, log2(x))
TILEWRIGHT_NAMED(log10, log10(x))
TILEWRIGHT_NAMED(sin, sin(x))
TILEWRIGHT_NAMED(cos, cos(x))
TILEWRIGHT_NAMED(tanh, tanh(x))
TILEWRIGHT_NAMED(sqrt, sqrt(x))
TILEWRIGHT_NAMED(rsqrt, 1 / sqrt(x))
TILEWRIGHT_NAMED(rcp, 1 / x)
TILEWRIGHT_NAMED(floor, floor(x))
TILEWRIGHT_NAMED(ceil, ceil(x))
TILEWRIGHT_NAMED(rint, rint(x))
TILEWRIGHT_NAMED(trunc, trunc(x))
TILEWRIGHT_UNARY(__habs, __habsx2, fabs(x))
TILEWRIGHT_UNARY(__hneg, __hnegx2, TILEWRIGHT_RESULT(-x))
#undef TILEWRIGHT_NAMED
#undef TILEWRIGHT_UNARY

#define TILEWRIGHT_BINARY(name, paired, ...)                                         \
    TILEWRIGHT_NARROW T name(T a, T b) {                                             \
        const double x = float(a), y = float(b);                                     \
        return T(__VA_ARGS__);                                                       \
    }                                                                                \
    TILEWRIGHT_NARROW TILEWRIGHT_PAIR paired(TILEWRIGHT_PAIR a, TILEWRIGHT_PAIR b) { \
        return {name(a.x, b.x), name(a.y, b.y)};                                     \
    }
TILEWRIGHT_BINARY(__hadd, __haddx2, TILEWRIGHT_RESULT(x + y))
TILEWRIGHT_BINARY(__hsub, __hsubx2, TILEWRIGHT_RESULT(x - y))
TILEWRIGHT_BINARY(__hmul, __hmulx2, TILEWRIGHT_RESULT(x* y))
TILEWRIGHT_BINARY(__hdiv, __hdivx2, TILEWRIGHT_RESULT(x / y))
TILEWRIGHT_BINARY(__hmax, __hmaxx2, x == y ? (signbit(x) ? y : x) : fmax(x, y))
TILEWRIGHT_BINARY(__hmin, __hminx2, x == y ? (signbit(x) ? x : y) : fmin(x, y))
TILEWRIGHT_BINARY(__hmax_nan, __hmaxx2_nan, x != x || y != y ? NAN : float(__hmax(a, b)))
TILEWRIGHT_BINARY(__hmin_nan, __hminx2_nan, x != x || y != y ? NAN : float(__hmin(a, b)))
#undef TILEWRIGHT_BINARY

#define TILEWRIGHT_FUSED(name, paired, ...)                                                             \
    TILEWRIGHT_NARROW T name(T a, T b, T c) {                                                           \
        const double x = double(float(a)) * float(b) + float(c);                                        \
        return T(__VA_ARGS__);                                                                          \
    }                                                                                                   \
    TILEWRIGHT_NARROW TILEWRIGHT_PAIR paired(TILEWRIGHT_PAIR a, TILEWRIGHT_PAIR b, TILEWRIGHT_PAIR c) { \
        return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)};                                              \
    }
TILEWRIGHT_FUSED(__hfma, __hfmax2, TILEWRIGHT_RESULT(x))
TILEWRIGHT_FUSED(__hfma_relu, __hfmax2_relu, TILEWRIGHT_RESULT(x < 0 ? 0 : x))
#undef TILEWRIGHT_FUSED

TILEWRIGHT_NARROW TILEWRIGHT_PAIR __hcmadd(TILEWRIGHT_PAIR x, TILEWRIGHT_PAIR y, TILEWRIGHT_PAIR z) {
    return {__hfma(__hneg(x.y), y.y, __hfma(x.x, y.x, z.x)), __hfma(x.y, y.x, __hfma(x.x, y.y, z.y))};
}

#define TILEWRIGHT_COMPARE(name, ...)                                                       \
    TILEWRIGHT_NARROW bool __h##name(T a, T b) {                                            \
        const float x = a, y = b;                                                           \
        return __VA_ARGS__;                                                                 \
    }                                                                                       \
    TILEWRIGHT_NARROW bool __hb##name##x2(TILEWRIGHT_PAIR a, TILEWRIGHT_PAIR b) {           \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                  \
    }                                                                                       \
    TILEWRIGHT_NARROW TILEWRIGHT_PAIR __h##name##x2(TILEWRIGHT_PAIR a, TILEWRIGHT_PAIR b) { \
        return {T(__h##name(a.x, b.x)), T(__h##name(a.y, b.y))};                            \
    }                                                                                       \
    TILEWRIGHT_NARROW unsigned __h##name##x2_mask(TILEWRIGHT_PAIR a, TILEWRIGHT_PAIR b) {   \
        return __h##name(a.x, b.x) * 0xFFFFu | __h##name(a.y, b.y) * 0xFFFF0000u;           \
    }
// The second name also holds if either is NaN.
#define TILEWRIGHT_COMPARES(name, op) \
    TILEWRIGHT_COMPARE(name, x op y) TILEWRIGHT_COMPARE(name##u, x op y || x != x || y != y)
TILEWRIGHT_COMPARES(eq, ==)
TILEWRIGHT_COMPARES(ne, !=)
TILEWRIGHT_COMPARES(lt, <)
TILEWRIGHT_COMPARES(le, <=)
TILEWRIGHT_COMPARES(gt, >)
TILEWRIGHT_COMPARES(ge, >=)
#undef TILEWRIGHT_COMPARES
#undef TILEWRIGHT_COMPARE

TILEWRIGHT_NARROW bool __hisnan(T x) { return float(x) != float(x); }
TILEWRIGHT_NARROW bool __hisinf(T x) { return isinf(float(x)); }
TILEWRIGHT_NARROW TILEWRIGHT_PAIR __isnanx2(TILEWRIGHT_PAIR a) {
    return {T(__hisnan(a.x)), T(__hisnan(a.y))};
}
TILEWRIGHT_NARROW float __low2float(TILEWRIGHT_PAIR a) { return a.x; }
TILEWRIGHT_NARROW float __high2float(TILEWRIGHT_PAIR a) { return a.y; }
TILEWRIGHT_NARROW TILEWRIGHT_PAIR __lowhigh2highlow(TILEWRIGHT_PAIR a) { return {a.y, a.x}; }
#undef TILEWRIGHT_RESULT
#undef TILEWRIGHT_PAIR
#undef TILEWRIGHT_NARROW

#define ASCRT_INF_FP16 half(ASCRT_INF_F)
#define ASCRT_NAN_FP16 half(ASCRT_NAN_F)
#define ASCRT_MAX_NORMAL_FP16 half(65504.0f)
#define ASCRT_MIN_DENORM_FP16 half(0x1p-24f)
#define ASCRT_NEG_ZERO_FP16 half(-0.0f)
#define ASCRT_ZERO_FP16 half(0.0f)
#define ASCRT_ONE_FP16 half(1.0f)
#define ASCRT_INF_BF16 bfloat16_t(ASCRT_INF_F)
#define ASCRT_NAN_BF16 bfloat16_t(ASCRT_NAN_F)
#define ASCRT_MAX_NORMAL_BF16 bfloat16_t(0x1.fep127f)
#define ASCRT_MIN_DENORM_BF16 bfloat16_t(0x1p-133f)
#define ASCRT_NEG_ZERO_BF16 bfloat16_t(-0.0f)
#define ASCRT_ZERO_BF16 bfloat16_t(0.0f)
#define ASCRT_ONE_BF16 bfloat16_t(1.0f)
