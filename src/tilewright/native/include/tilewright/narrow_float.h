// 16-bit floating-point formats: correctly rounded conversions, and a class for hosts with no such type.
#pragma once

#include <cstdint>
#include <type_traits>

namespace tilewright {

template <int kExponentBits>
struct NarrowFormat {
    static constexpr int kFractionBits = 15 - kExponentBits;
    static constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
    static constexpr uint32_t kInfinity = ((1u << kExponentBits) - 1) << kFractionBits;

    // To nearest, ties to even, in one step: going through float would round twice.
    static constexpr uint16_t encode(double value) {
        const auto bits = __builtin_bit_cast(uint64_t, value);
        const uint32_t sign = (bits >> 48) & 0x8000;
        if (value != value) return sign | kInfinity | 1u << (kFractionBits - 1);
        const int exponent = static_cast<int>((bits >> 52) & 0x7FF) - 1023 + kBias;
        if (exponent > 2 * kBias) return sign | kInfinity;
        const int dropped = 52 - kFractionBits + (exponent < 1 ? 1 - exponent : 0);
        if (dropped > 53) return sign;
        const uint64_t significand = (bits & ((1ull << 52) - 1)) | 1ull << 52;
        const uint64_t bias = (1ull << (dropped - 1)) - 1 + ((significand >> dropped) & 1);
        // The hidden bit, and any carry out of the fraction, add themselves to the exponent.
        return sign |
               (((significand + bias) >> dropped) + (exponent < 1 ? 0 : (exponent - 1) << kFractionBits));
    }

    static constexpr float decode(uint16_t bits) {
        if constexpr (kExponentBits == 8) return __builtin_bit_cast(float, uint32_t{bits} << 16);
        const uint32_t sign = (bits & 0x8000u) << 16;
        const uint32_t widened = (bits & 0x7FFFu) << (23 - kFractionBits);
        if ((bits & kInfinity) == kInfinity) return __builtin_bit_cast(float, sign | widened | 0x7F800000u);
        const float rebias = __builtin_bit_cast(float, uint32_t{254 - kBias} << 23);
        return __builtin_bit_cast(float, sign | widened) * rebias;
    }
};

using HalfFormat = NarrowFormat<5>;
using BFloat16Format = NarrowFormat<8>;

// Arithmetic goes through float, and is rounded when it is stored.
template <typename Format>
struct NarrowFloat {
    uint16_t bits;

    NarrowFloat() = default;
    template <typename T>
        requires(requires(T value) { static_cast<double>(value); } && !std::is_same_v<T, NarrowFloat>)
    constexpr NarrowFloat(T value) : bits(Format::encode(static_cast<double>(value))) {}
    constexpr operator float() const { return Format::decode(bits); }

    constexpr NarrowFloat operator-() const {
        return __builtin_bit_cast(NarrowFloat, uint16_t(bits ^ 0x8000));
    }
    constexpr NarrowFloat& operator+=(float other) { return *this = *this + other; }
    constexpr NarrowFloat& operator-=(float other) { return *this = *this - other; }
    constexpr NarrowFloat& operator*=(float other) { return *this = *this * other; }
    constexpr NarrowFloat& operator/=(float other) { return *this = *this / other; }
};

}  // namespace tilewright
