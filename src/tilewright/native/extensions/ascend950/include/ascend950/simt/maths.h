// The float and integer maths of threads, beyond what the host's <math.h> has under the same names.
#pragma once

#include <math.h>

#include "ascend950/simt/language.h"

// The empty pack makes these lose to a C library that has them, and to the user's own.
#define TILEWRIGHT_FUNCTION(Result, name, parameters, ...) \
    template <typename... None>                            \
    Result name parameters {                               \
        return __VA_ARGS__;                                \
    }

namespace tilewright::simt {

// Exact at whole and half turns.
inline double sin_pi(double x) {
    const double turn = remainder(x, 2), folded = fabs(turn) > 0.5 ? copysign(1, turn) - turn : turn;
    return folded == 0 ? copysign(0, x) : sin(M_PI * folded);
}
inline double cos_pi(double x) { return sin(M_PI * (0.5 - fabs(remainder(x, 2)))); }
inline float flushed(float x) { return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x; }
// The first part counts even if `count` is 0.
inline double length_of(int count, const float* parts) {
    double length = fabsf(parts[0]);
    for (int i = 1; i < count; ++i) length = hypot(length, parts[i]);
    return length;
}

template <Narrow T>
T saturated(T value) {
    const float largest = std::is_same_v<T, half> ? 65504.0f : 0x1.fep127f, wide = value;
    return T(wide != wide ? 0 : fminf(fmaxf(wide, -largest), largest));
}

template <Narrow T>
T narrowed(auto wide) {
    const T value(wide);
    return isfinite(float(value)) || !saturates_floats() ? value : saturated(value);
}

}  // namespace tilewright::simt

TILEWRIGHT_FUNCTION(float, rsqrtf, (float x), 1 / sqrt(double(tilewright::simt::flushed(x))))
TILEWRIGHT_FUNCTION(float, rcbrtf, (float x), 1 / cbrt(double(x)))
TILEWRIGHT_FUNCTION(float, sinpif, (float x), tilewright::simt::sin_pi(x))
TILEWRIGHT_FUNCTION(float, cospif, (float x), tilewright::simt::cos_pi(x))
TILEWRIGHT_FUNCTION(float, tanpif, (float x), tilewright::simt::sin_pi(x) / tilewright::simt::cos_pi(x))
TILEWRIGHT_FUNCTION(void, sincospif, (float x, float* s, float* c), void((*s = sinpif(x), *c = cospif(x))))
TILEWRIGHT_FUNCTION(float, erfcinvf, (float x), tilewright::simt::inverse_erfc(x))
TILEWRIGHT_FUNCTION(float, erfinvf, (float x),
                    fabsf(x) < 1e-4f ? x / M_2_SQRTPI
                                     : copysign(tilewright::simt::inverse_erfc(1 - fabs(double(x))), x))
TILEWRIGHT_FUNCTION(float, erfcxf, (float x), tilewright::simt::scaled_erfc(x))
TILEWRIGHT_FUNCTION(float, normcdff, (float x), erfc(-x* M_SQRT1_2) / 2)
TILEWRIGHT_FUNCTION(float, normcdfinvf, (float x), -M_SQRT2* tilewright::simt::inverse_erfc(2.0 * x))
TILEWRIGHT_FUNCTION(float, cyl_bessel_i0f, (float x), tilewright::simt::bessel_i(0, x))
TILEWRIGHT_FUNCTION(float, cyl_bessel_i1f, (float x), tilewright::simt::bessel_i(1, x))
TILEWRIGHT_FUNCTION(float, rhypotf, (float x, float y), 1 / hypot(double(x), y))
TILEWRIGHT_FUNCTION(float, norm3df, (float a, float b, float c), hypot(hypot(double(a), b), c))
TILEWRIGHT_FUNCTION(float, rnorm3df, (float a, float b, float c), 1 / hypot(hypot(double(a), b), c))
TILEWRIGHT_FUNCTION(float, norm4df, (float a, float b, float c, float d),
                    hypot(hypot(double(a), b), hypot(double(c), d)))
TILEWRIGHT_FUNCTION(float, rnorm4df, (float a, float b, float c, float d),
                    1 / hypot(hypot(double(a), b), hypot(double(c), d)))
TILEWRIGHT_FUNCTION(float, normf, (int n, const float* a), tilewright::simt::length_of(n, a))
TILEWRIGHT_FUNCTION(float, rnormf, (int n, const float* a), 1 / tilewright::simt::length_of(n, a))
TILEWRIGHT_FUNCTION(float, __fdividef, (float x, float y),
                    tilewright::simt::flushed(tilewright::simt::flushed(x) / tilewright::simt::flushed(y)))
TILEWRIGHT_FUNCTION(float, fdividef, (float x, float y), __fdividef(x, y))
TILEWRIGHT_FUNCTION(float, __saturatef, (float x), x > 1 ? 1 : x > 0 ? x : 0)

TILEWRIGHT_FUNCTION(int, __float_as_int, (float x), __builtin_bit_cast(int, x))
TILEWRIGHT_FUNCTION(unsigned, __float_as_uint, (float x), __builtin_bit_cast(unsigned, x))
TILEWRIGHT_FUNCTION(float, __int_as_float, (int x), __builtin_bit_cast(float, x))
TILEWRIGHT_FUNCTION(float, __uint_as_float, (unsigned x), __builtin_bit_cast(float, x))

TILEWRIGHT_FUNCTION(int, __mulhi, (int x, int y), int64_t{x} * y >> 32)
TILEWRIGHT_FUNCTION(unsigned, __umulhi, (unsigned x, unsigned y), uint64_t{x} * y >> 32)
TILEWRIGHT_FUNCTION(long long, __mul64hi, (long long x, long long y), __int128{x} * y >> 64)
TILEWRIGHT_FUNCTION(unsigned long long, __umul64hi, (unsigned long long x, unsigned long long y),
                    static_cast<unsigned __int128>(x) * y >> 64)
TILEWRIGHT_FUNCTION(long long, __mul_i32toi64, (int x, int y), int64_t{x} * y)
TILEWRIGHT_FUNCTION(unsigned long long, __mul_i32toi64, (unsigned x, unsigned y), uint64_t{x} * y)
TILEWRIGHT_FUNCTION(int, __mul24, (int x, int y), (x << 8 >> 8) * (y << 8 >> 8))
TILEWRIGHT_FUNCTION(unsigned, __umul24, (unsigned x, unsigned y), (x << 8 >> 8) * (y << 8 >> 8))
TILEWRIGHT_FUNCTION(int, __hadd, (int x, int y), (int64_t{x} + y) >> 1)
TILEWRIGHT_FUNCTION(int, __rhadd, (int x, int y), (int64_t{x} + y + 1) >> 1)
TILEWRIGHT_FUNCTION(unsigned, __uhadd, (unsigned x, unsigned y), (uint64_t{x} + y) >> 1)
TILEWRIGHT_FUNCTION(unsigned, __urhadd, (unsigned x, unsigned y), (uint64_t{x} + y + 1) >> 1)
TILEWRIGHT_FUNCTION(unsigned, __sad, (int x, int y, unsigned z), (x < y ? y - x : x - y) + z)
TILEWRIGHT_FUNCTION(unsigned, __usad, (unsigned x, unsigned y, unsigned z), (x < y ? y - x : x - y) + z)
TILEWRIGHT_FUNCTION(unsigned, umax, (unsigned x, unsigned y), x < y ? y : x)
TILEWRIGHT_FUNCTION(unsigned, umin, (unsigned x, unsigned y), x < y ? x : y)
TILEWRIGHT_FUNCTION(long long, llmax, (long long x, long long y), x < y ? y : x)
TILEWRIGHT_FUNCTION(long long, llmin, (long long x, long long y), x < y ? x : y)
TILEWRIGHT_FUNCTION(unsigned long long, ullmax, (unsigned long long x, unsigned long long y), x < y ? y : x)
TILEWRIGHT_FUNCTION(unsigned long long, ullmin, (unsigned long long x, unsigned long long y), x < y ? x : y)
#undef TILEWRIGHT_FUNCTION

template <typename T>
int __popc(T x) {
    return __builtin_popcountll(std::make_unsigned_t<decltype(+x)>(x));
}
template <typename T>
int __ffs(T x) {
    return __builtin_ffsll(x);
}
template <typename T>
int __clz(T x) {
    const uint64_t bits = std::make_unsigned_t<decltype(+x)>(x);
    return (bits ? __builtin_clzll(bits) : 64) - 64 + 8 * sizeof(+x);
}
template <typename T>
auto __brev(T x) {
    std::make_unsigned_t<decltype(+x)> reversed = 0;
    for (size_t bit = 0; bit < 8 * sizeof reversed; ++bit) reversed = reversed << 1 | (x >> bit & 1);
    return reversed;
}
inline unsigned __byte_perm(unsigned x, unsigned y, unsigned s) {
    unsigned result = 0;
    for (int byte = 0; byte < 4; ++byte)
        result |= uint8_t((uint64_t{y} << 32 | x) >> 8 * (s >> 4 * byte & 7)) << 8 * byte;
    return result;
}

#define ASCRT_INF_F __builtin_inff()
#define ASCRT_NAN_F __builtin_nanf("")
#define ASCRT_MIN_DENORM_F 0x1p-149f
#define ASCRT_MAX_NORMAL_F 0x1.fffffep127f
#define ASCRT_NORM_HUGE_F ASCRT_MAX_NORMAL_F
#define ASCRT_NEG_ZERO_F (-0.0f)
#define ASCRT_ZERO_F 0.0f
#define ASCRT_ONE_F 1.0f
#define ASCRT_THIRD_F (1.0f / 3)
#define ASCRT_SQRT_HALF_F float(M_SQRT1_2)
#define ASCRT_SQRT_TWO_F float(M_SQRT2)
#define ASCRT_PI_F float(M_PI)
#define ASCRT_PIO2_F float(M_PI_2)
#define ASCRT_PIO4_F float(M_PI_4)
#define ASCRT_3PIO4_F float(3 * M_PI_4)
#define ASCRT_2_OVER_PI_F float(M_2_PI)
#define ASCRT_SQRT_2_OVER_PI_F float(M_2_SQRTPI * M_SQRT1_2)
#define ASCRT_L2E_F float(M_LOG2E)
#define ASCRT_L2T_F float(M_LN10 / M_LN2)
#define ASCRT_LG2_F float(M_LN2 / M_LN10)
#define ASCRT_LGE_F float(M_LOG10E)
#define ASCRT_LN2_F float(M_LN2)
#define ASCRT_LNT_F float(M_LN10)
#define ASCRT_MIN_VAL_S INT32_MIN
#define ASCRT_MAX_VAL_S INT32_MAX
