// Elements to and from the two forms that arithmetic works in: float and int64_t.
// A float holds a half or a bfloat16_t exactly, and has enough bits that rounding its sum, product, quotient
// or root once more gives the correctly rounded result.
#pragma once

#include <cstring>

#include "common/types.h"
#include "tilewright/vector.h"

// The next loop's operands coincide exactly or not at all.
#ifdef __clang__
#define TILEWRIGHT_LANEWISE _Pragma("clang loop vectorize(assume_safety)")
#else
#define TILEWRIGHT_LANEWISE _Pragma("GCC ivdep")
#endif

namespace tilewright {

// Lanes that are converted at a time: few enough to stay in the first-level cache.
inline constexpr int64_t kChunk = 512;

template <typename T>
struct alignas(64) Chunk {
    Chunk() {}  // left uninitialised: most calls use little of it
    operator T*() { return values; }
    T values[kChunk];
};

class Core;

struct SaturationRegister {
    void finish(Core& core) const;

    bool floats = false;
    bool casts = true;
};

// `type` is real, or an integer of at most 16 bits. The result is `buffer`, or `from` if that holds floats.
const float* load_reals(Type type, const uint8_t* from, float* buffer, int64_t count);
// To a real type, rounding to nearest.
void store_reals(Type type, uint8_t* to, const float* values, int64_t count);
// Leaves what storing as `type` and loading again would give.
void round_to_type(Type type, float* values, int64_t count);
// The result is `to`, which may be `from`.
inline const float* without_subnormals(Type type, float* to, const float* from, int64_t count) {
    const float smallest = type == Type::f16 ? 0x1p-14f : 0x1p-126f;
    for (int64_t i = 0; i < count; ++i)
        to[i] = __builtin_fabsf(from[i]) < smallest ? __builtin_copysignf(0, from[i]) : from[i];
    return to;
}
// For a 16-bit type: infinities and overflows become its largest values, and NaN becomes 0.
void saturate(Type type, float* values, int64_t count);

void load_integers(Type type, const uint8_t* from, int64_t* to, int64_t count);
// Keeps the low bits of each value.
void store_integers(Type type, uint8_t* to, const int64_t* values, int64_t count);
// Moves each value into the range of `type`.
void clamp_integers(Type type, int64_t* values, int64_t count);
// From whole numbers; NaN becomes 0. Without `saturates`, the low bits are kept.
void store_whole_reals(Type type, uint8_t* to, const float* values, int64_t count, bool saturates);

float real_of(const Scalar& scalar);
int64_t integer_of(const Scalar& scalar);

// Calls visit(U{}), where U is the unsigned type of that many bits.
template <typename Visit>
void with_width(int bits, Visit&& visit) {
    switch (bits) {
        case 16: return visit(uint16_t{});
        case 32: return visit(uint32_t{});
        case 64: return visit(uint64_t{});
        default: return visit(uint8_t{});
    }
}

template <typename T>
T read_as(const uint8_t* address) {
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
}

}  // namespace tilewright
