#include "instructions/vector/formats.h"

#include <algorithm>
#include <limits>

#include "machine/launch_state.h"
#include "tilewright/narrow_float.h"

#if defined(__F16C__)
#include <immintrin.h>
#endif

namespace tilewright {
namespace {

template <typename To, typename From, typename Convert>
void convert(void* to, const void* from, int64_t count, Convert each) {
    TILEWRIGHT_LANEWISE
    for (int64_t i = 0; i < count; ++i) static_cast<To*>(to)[i] = each(static_cast<const From*>(from)[i]);
}

template <typename To, typename From>
void convert(void* to, const void* from, int64_t count) {
    convert<To, From>(to, from, count, [](From value) { return static_cast<To>(value); });
}

#if defined(__F16C__)

constexpr int kNearest = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;

void widen_halves(float* to, const uint16_t* from, int64_t count) {
    int64_t i = 0;
    for (; i + 8 <= count; i += 8) {
        _mm256_storeu_ps(to + i,
                         _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i))));
    }
    for (; i < count; ++i) to[i] = _cvtsh_ss(from[i]);
}

void narrow_to_halves(uint16_t* to, const float* from, int64_t count) {
    int64_t i = 0;
    for (; i + 8 <= count; i += 8) {
        _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(from + i), kNearest));
    }
    for (; i < count; ++i) to[i] = _cvtss_sh(from[i], kNearest);
}

#elif defined(__aarch64__)

void widen_halves(float* to, const uint16_t* from, int64_t count) {
    convert<float, uint16_t>(to, from, count,
                             [](uint16_t bits) -> float { return __builtin_bit_cast(__fp16, bits); });
}

void narrow_to_halves(uint16_t* to, const float* from, int64_t count) {
    convert<uint16_t, float>(to, from, count, [](float value) {
        const __fp16 narrow = value;
        return __builtin_bit_cast(uint16_t, narrow);
    });
}

#else

void widen_halves(float* to, const uint16_t* from, int64_t count) {
    convert<float, uint16_t>(to, from, count, HalfFormat::decode);
}

void narrow_to_halves(uint16_t* to, const float* from, int64_t count) {
    convert<uint16_t, float>(to, from, count, HalfFormat::encode);
}

#endif

uint16_t narrow_to_bfloat(float value) {
    const auto bits = __builtin_bit_cast(uint32_t, value);
    return (value != value ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

template <typename T>
void unpack_nibbles(T* to, const uint8_t* from, int64_t count) {
    for (int64_t i = 0; i < count; ++i) to[i] = static_cast<T>(((from[i / 2] >> (i % 2 * 4) & 15) ^ 8) - 8);
}

// Calls visit(T{}) for an integer type of whole bytes.
template <typename Visit>
void with_integer(Type type, Visit&& visit) {
    switch (type) {
        case Type::i8: return visit(int8_t{});
        case Type::i16: return visit(int16_t{});
        case Type::i32: return visit(int32_t{});
        case Type::i64: return visit(int64_t{});
        default: return with_width(bits_of(type), visit);
    }
}

template <typename T>
T saturated(float value) {
    using Limits = std::numeric_limits<T>;
    // The largest integer may be no float, but the next one is a power of two.
    constexpr float kBeyond = 2.0f * static_cast<float>(Limits::max() / 2 + 1);
    const bool too_large = value >= kBeyond;
    const float inside =
        too_large || value != value ? 0.0f : std::max(value, static_cast<float>(Limits::min()));
    const T converted = static_cast<T>(inside);
    return too_large ? Limits::max() : converted;
}

}  // namespace

const float* load_reals(Type type, const uint8_t* from, float* buffer, int64_t count) {
    switch (type) {
        case Type::f32: return reinterpret_cast<const float*>(from);
        case Type::f16: widen_halves(buffer, reinterpret_cast<const uint16_t*>(from), count); break;
        case Type::bf16:
            convert<float, uint16_t>(buffer, from, count,
                                     [](uint16_t bits) { return BFloat16Format::decode(bits); });
            break;
        case Type::i4: unpack_nibbles(buffer, from, count); break;
        case Type::i8: convert<float, int8_t>(buffer, from, count); break;
        case Type::i16: convert<float, int16_t>(buffer, from, count); break;
        case Type::u16: convert<float, uint16_t>(buffer, from, count); break;
        default: convert<float, uint8_t>(buffer, from, count);
    }
    return buffer;
}

void store_reals(Type type, uint8_t* to, const float* values, int64_t count) {
    if (type == Type::f16) {
        narrow_to_halves(reinterpret_cast<uint16_t*>(to), values, count);
    } else if (type == Type::bf16) {
        convert<uint16_t, float>(to, values, count, [](float value) { return narrow_to_bfloat(value); });
    } else if (to != reinterpret_cast<const uint8_t*>(values)) {
        std::memmove(to, values, count * sizeof(float));
    }
}

void round_to_type(Type type, float* values, int64_t count) {
    if (type == Type::f32) return;
    Chunk<uint16_t> narrow;
    store_reals(type, reinterpret_cast<uint8_t*>(narrow.values), values, count);
    load_reals(type, reinterpret_cast<uint8_t*>(narrow.values), values, count);
}

void saturate(Type type, float* values, int64_t count) {
    if (type == Type::f32) return;
    const float largest = type == Type::f16 ? HalfFormat::decode(HalfFormat::kInfinity - 1)
                                            : BFloat16Format::decode(BFloat16Format::kInfinity - 1);
    for (int64_t i = 0; i < count; ++i) {
        values[i] = values[i] != values[i] ? 0.0f : std::clamp(values[i], -largest, largest);
    }
}

void load_integers(Type type, const uint8_t* from, int64_t* to, int64_t count) {
    if (type == Type::i4) return unpack_nibbles(to, from, count);
    with_integer(type, [&]<typename T>(T) { convert<int64_t, T>(to, from, count); });
}

void store_integers(Type type, uint8_t* to, const int64_t* values, int64_t count) {
    if (type != Type::i4) {
        return with_width(bits_of(type), [&]<typename T>(T) { convert<T, int64_t>(to, values, count); });
    }
    for (int64_t i = 0; i < count; i += 2) {
        to[i / 2] = (values[i] & 15) | (i + 1 < count ? (values[i + 1] & 15) << 4 : 0);
    }
}

void clamp_integers(Type type, int64_t* values, int64_t count) {
    int64_t low = -8, high = 7;
    if (type != Type::i4) {
        with_integer(type, [&]<typename T>(T) {
            low = std::numeric_limits<T>::min();
            high = std::min<uint64_t>(std::numeric_limits<T>::max(), INT64_MAX);
        });
    }
    for (int64_t i = 0; i < count; ++i) values[i] = std::clamp(values[i], low, high);
}

void store_whole_reals(Type type, uint8_t* to, const float* values, int64_t count, bool saturates) {
    if (saturates && type != Type::i4) {
        return with_integer(type, [&]<typename T>(T) {
            convert<T, float>(to, values, count, [](float value) { return saturated<T>(value); });
        });
    }
    Chunk<int64_t> wide;
    convert<int64_t, float>(wide, values, count, [](float value) { return saturated<int64_t>(value); });
    if (saturates) clamp_integers(type, wide, count);
    store_integers(type, to, wide, count);
}

float real_of(const Scalar& scalar) {
    if (scalar.type == Type::f32) return __builtin_bit_cast(float, static_cast<uint32_t>(scalar.bits));
    return scalar.type == Type::f16 ? HalfFormat::decode(scalar.bits) : BFloat16Format::decode(scalar.bits);
}

int64_t integer_of(const Scalar& scalar) {
    int64_t value = 0;
    with_integer(scalar.type,
                 [&]<typename T>(T) { value = static_cast<int64_t>(static_cast<T>(scalar.bits)); });
    return value;
}

void set_saturation(Saturation which, bool saturates) {
    auto& modes = current_core().state<SaturationRegister>();
    (which == Saturation::floats ? modes.floats : modes.casts) = saturates;
    LeftModes& left = current_core().left_modes;
    (which == Saturation::floats ? left.float_saturation : left.cast_saturation) = 0;
}

void SaturationRegister::finish(Core& core) const {
    if (floats != SaturationRegister{}.floats) core.left_modes.float_saturation = core.launch->site;
    if (casts != SaturationRegister{}.casts) core.left_modes.cast_saturation = core.launch->site;
}

bool saturation(Saturation which) {
    const auto& modes = current_core().state<SaturationRegister>();
    return which == Saturation::floats ? modes.floats : modes.casts;
}

}  // namespace tilewright
