// Conversions in threads, such as __float2half_rn: one for each pair of types and way of rounding.
#pragma once

#include "ascend950/simt/maths.h"

namespace tilewright::simt {

// From a type to itself, it rounds to an integer.
template <typename To, typename From>
To convert(Rounding rounding, From from) {
    using Exact = std::conditional_t<std::is_integral_v<From>, From, float>;
    using Wide = std::conditional_t<std::is_integral_v<To>, To, float>;
    const long double value = Exact(from);
    const Wide rounded =
        std::is_same_v<To, From> ? round_to_integer(rounding, value) : round_to(kTypeOf<To>, rounding, value);
    if constexpr (Narrow<To>) return narrowed<To>(rounded);
    return To(rounded);
}

}  // namespace tilewright::simt

#define TILEWRIGHT_MODES(define, ...)                                                                \
    define(rn, __VA_ARGS__) define(rna, __VA_ARGS__) define(rd, __VA_ARGS__) define(ru, __VA_ARGS__) \
        define(rz, __VA_ARGS__)
#define TILEWRIGHT_CONVERT(mode, name, From, To)                                   \
    inline To __##name##_##mode(From x) {                                          \
        return tilewright::simt::convert<To>(tilewright::simt::Rounding::mode, x); \
    }
#define TILEWRIGHT_SATURATE(mode, name, From, To) \
    inline To __##name##_##mode##_sat(From x) { return tilewright::simt::saturated(__##name##_##mode(x)); }
#define TILEWRIGHT_FROM_FLOAT(mode, name, T)                                             \
    TILEWRIGHT_CONVERT(mode, float2##name, float, T)                                     \
    TILEWRIGHT_SATURATE(mode, float2##name, float, T)                                    \
    inline tilewright::simt::Vector2<T> __float22##name##2_##mode(float2 a) {            \
        return {__float2##name##_##mode(a.x), __float2##name##_##mode(a.y)};             \
    }                                                                                    \
    inline tilewright::simt::Vector2<T> __float22##name##2_##mode##_sat(float2 a) {      \
        return {__float2##name##_##mode##_sat(a.x), __float2##name##_##mode##_sat(a.y)}; \
    }
#define TILEWRIGHT_BOTH_WAYS(name, T, integer, Integer)                \
    TILEWRIGHT_MODES(TILEWRIGHT_CONVERT, name##2##integer, T, Integer) \
    TILEWRIGHT_MODES(TILEWRIGHT_CONVERT, integer##2##name, Integer, T)
#define TILEWRIGHT_REAL(name, T)                              \
    TILEWRIGHT_MODES(TILEWRIGHT_CONVERT, name##2##name, T, T) \
    TILEWRIGHT_BOTH_WAYS(name, T, int, int)                   \
    TILEWRIGHT_BOTH_WAYS(name, T, uint, unsigned)             \
    TILEWRIGHT_BOTH_WAYS(name, T, ll, long long)              \
    TILEWRIGHT_BOTH_WAYS(name, T, ull, unsigned long long)
#define TILEWRIGHT_NARROW(name, T, Pair)                                                                   \
    TILEWRIGHT_REAL(name, T)                                                                               \
    TILEWRIGHT_MODES(TILEWRIGHT_FROM_FLOAT, name, T)                                                       \
    inline T __float2##name(float x) { return tilewright::simt::narrowed<T>(x); }                          \
    inline float __##name##2float(T x) { return x; }                                                       \
    inline float2 __##name##22float2(Pair a) { return {a.x, a.y}; }                                        \
    inline Pair __floats2##name##2_rn(float x, float y) { return {__float2##name(x), __float2##name(y)}; } \
    inline Pair __halves2##name##2(T x, T y) { return {x, y}; }                                            \
    inline T __low2##name(Pair a) { return a.x; }                                                          \
    inline T __high2##name(Pair a) { return a.y; }                                                         \
    inline Pair __low2##name##2(Pair a) { return {a.x, a.x}; }                                             \
    inline Pair __high2##name##2(Pair a) { return {a.y, a.y}; }                                            \
    inline Pair __lows2##name##2(Pair a, Pair b) { return {a.x, b.x}; }                                    \
    inline Pair __highs2##name##2(Pair a, Pair b) { return {a.y, b.y}; }                                   \
    inline T __ushort_as_##name(unsigned short x) { return __builtin_bit_cast(T, x); }

TILEWRIGHT_REAL(float, float)
TILEWRIGHT_NARROW(half, half, half2)
TILEWRIGHT_NARROW(bfloat16, bfloat16_t, bfloat16x2_t)
TILEWRIGHT_FROM_FLOAT(ro, half, half)
TILEWRIGHT_MODES(TILEWRIGHT_CONVERT, half2bfloat16, half, bfloat16_t)
TILEWRIGHT_MODES(TILEWRIGHT_CONVERT, bfloat162half, bfloat16_t, half)
TILEWRIGHT_MODES(TILEWRIGHT_SATURATE, bfloat162half, bfloat16_t, half)
TILEWRIGHT_MODES(TILEWRIGHT_SATURATE, int2half, int, half)
TILEWRIGHT_MODES(TILEWRIGHT_SATURATE, uint2half, unsigned, half)
inline bfloat16x2_t __bfloat162bfloat162(bfloat16_t x) { return {x, x}; }
inline bfloat16x2_t __float2bfloat162_rn(float x) { return __floats2bfloat162_rn(x, x); }

#undef TILEWRIGHT_NARROW
#undef TILEWRIGHT_REAL
#undef TILEWRIGHT_BOTH_WAYS
#undef TILEWRIGHT_FROM_FLOAT
#undef TILEWRIGHT_SATURATE
#undef TILEWRIGHT_CONVERT
#undef TILEWRIGHT_MODES
