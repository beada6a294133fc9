// Short vectors, such as float4, and the functions that make them.
#pragma once

#include <initializer_list>

#include "ascend950/types.h"

namespace tilewright::simt {

// The lanes of a vector as whole numbers, since a volatile half cannot be copied either.
template <typename Vector>
auto* words(const volatile Vector* vector) {
    constexpr size_t kBytes = sizeof vector->x;
    using Word = std::conditional_t<
        kBytes == 1, uint8_t,
        std::conditional_t<kBytes == 2, uint16_t, std::conditional_t<kBytes == 4, uint32_t, uint64_t>>>;
    return (volatile Word*)vector;
}

// The device compiler's vectors are built in, so a volatile one can be copied. Templates leave the plain copy
// trivial.
#define TILEWRIGHT_VECTOR(Vector, count, ...)                                  \
    template <typename T>                                                      \
    struct alignas(count * sizeof(T)) Vector {                                 \
        T __VA_ARGS__;                                                         \
        Vector() = default;                                                    \
        constexpr Vector(std::initializer_list<T> values) {                    \
            [values](auto&... lanes) {                                         \
                const T* next = values.begin();                                \
                ((lanes = next < values.end() ? *next++ : T{}), ...);          \
            }(__VA_ARGS__);                                                    \
        }                                                                      \
        template <typename = void>                                             \
        Vector(const volatile Vector& other) {                                 \
            for (int i = 0; i < count; ++i) words(this)[i] = words(&other)[i]; \
        }                                                                      \
        template <typename = void>                                             \
        void operator=(Vector other) volatile {                                \
            for (int i = 0; i < count; ++i) words(this)[i] = words(&other)[i]; \
        }                                                                      \
    };
TILEWRIGHT_VECTOR(Vector2, 2, x, y)
TILEWRIGHT_VECTOR(Vector4, 4, x, y, z, w)
#undef TILEWRIGHT_VECTOR

// The bits of a value of up to 8 B, as the runtime takes and gives them.
template <typename T>
uint64_t bits_in(T value) {
    return scalar(value).bits;
}
template <typename T>
T from_bits(uint64_t bits) {
    T value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

}  // namespace tilewright::simt

#define TILEWRIGHT_VECTORS(name, T)                               \
    using name##2 = tilewright::simt::Vector2<T>;                 \
    using name##4 = tilewright::simt::Vector4<T>;                 \
    constexpr name##2 make_##name##2(T x, T y) { return {x, y}; } \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
TILEWRIGHT_VECTORS(char, signed char)
TILEWRIGHT_VECTORS(uchar, unsigned char)
TILEWRIGHT_VECTORS(short, short)
TILEWRIGHT_VECTORS(ushort, unsigned short)
TILEWRIGHT_VECTORS(int, int)
TILEWRIGHT_VECTORS(uint, unsigned)
TILEWRIGHT_VECTORS(long, long)
TILEWRIGHT_VECTORS(ulong, unsigned long)
TILEWRIGHT_VECTORS(longlong, long long)
TILEWRIGHT_VECTORS(ulonglong, unsigned long long)
TILEWRIGHT_VECTORS(float, float)
#undef TILEWRIGHT_VECTORS

using half2 = tilewright::simt::Vector2<half>;
using bfloat16x2_t = tilewright::simt::Vector2<bfloat16_t>;
using float8_e4m3x2_t = tilewright::simt::Vector2<fp8_e4m3fn_t>;
using float8_e5m2x2_t = tilewright::simt::Vector2<fp8_e5m2_t>;
using hifloat8x2_t = tilewright::simt::Vector2<hifloat8_t>;

constexpr half2 make_half2(half x, half y) { return {x, y}; }
constexpr bfloat16x2_t make_bfloat162(bfloat16_t x, bfloat16_t y) { return {x, y}; }

namespace tilewright::simt {

template <typename T>
concept Narrow = std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

#define TILEWRIGHT_PAIRWISE(op)                                  \
    template <Narrow T>                                          \
    Vector2<T> operator op(Vector2<T> a, Vector2<T> b) {         \
        return {T(a.x op b.x), T(a.y op b.y)};                   \
    }                                                            \
    template <Narrow T>                                          \
    Vector2<T>& operator op## = (Vector2<T> & a, Vector2<T> b) { \
        return a = a op b;                                       \
    }
TILEWRIGHT_PAIRWISE(+)
TILEWRIGHT_PAIRWISE(-)
TILEWRIGHT_PAIRWISE(*)
TILEWRIGHT_PAIRWISE(/)
#undef TILEWRIGHT_PAIRWISE

}  // namespace tilewright::simt
