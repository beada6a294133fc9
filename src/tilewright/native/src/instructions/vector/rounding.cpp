#include "instructions/vector/rounding.h"

#include <algorithm>

#include "instructions/vector/formats.h"
#include "tilewright/narrow_float.h"

namespace tilewright {
namespace {

constexpr int kFloatFractionBits = 23;

template <typename Round>
void round_each(float* to, const float* from, int64_t count, Round round) {
    TILEWRIGHT_LANEWISE
    for (int64_t i = 0; i < count; ++i) to[i] = round(from[i]);
}

float away_if(bool away, float truncated, float value) {
    return away ? truncated + __builtin_copysignf(1, value) : truncated;
}

int fraction_bits_of(Type type) {
    if (type == Type::f32) return kFloatFractionBits;
    return type == Type::f16 ? HalfFormat::kFractionBits : BFloat16Format::kFractionBits;
}

bool rounds_up(Rounding rounding, bool negative, uint64_t kept, uint64_t rest, uint64_t half) {
    switch (rounding) {
        case Rounding::floor: return negative && rest != 0;
        case Rounding::ceil: return !negative && rest != 0;
        case Rounding::away: return rest >= half;
        case Rounding::trunc: return false;
        case Rounding::odd: return rest != 0 && kept % 2 == 0;
        default: return rest > half || (rest == half && kept % 2 == 1);
    }
}

}  // namespace

void round_to_whole(Rounding rounding, float* to, const float* from, int64_t count) {
    switch (rounding) {
        case Rounding::floor: return round_each(to, from, count, [](float x) { return __builtin_floorf(x); });
        case Rounding::ceil: return round_each(to, from, count, [](float x) { return __builtin_ceilf(x); });
        case Rounding::trunc: return round_each(to, from, count, [](float x) { return __builtin_truncf(x); });
        case Rounding::away:
            return round_each(to, from, count, [](float x) {
                const float whole = __builtin_truncf(x);
                return away_if(__builtin_fabsf(x - whole) >= 0.5f, whole, x);
            });
        case Rounding::odd:
            return round_each(to, from, count, [](float x) {
                const float whole = __builtin_truncf(x);
                return away_if((whole != x) & (__builtin_truncf(whole / 2) * 2 == whole), whole, x);
            });
        default: return round_each(to, from, count, [](float x) { return __builtin_rintf(x); });
    }
}

// Each value is measured in the type's last place at its own size, where rounding is to a whole number.
void round_to_format(Rounding rounding, Type type, float* to, const float* from, int64_t count) {
    const bool is_half = type == Type::f16;
    const float smallest_normal = is_half ? 0x1p-14f : 0x1p-126f;
    const float largest_power = is_half ? 0x1p15f : 0x1p127f;
    const float last_place = 1.0f / static_cast<float>(1 << fraction_bits_of(type));
    Chunk<float> units, steps;
    for (int64_t i = 0; i < count; ++i) {
        const float power = __builtin_bit_cast(float, __builtin_bit_cast(uint32_t, from[i]) & 0x7F800000u);
        units[i] = std::min(std::max(power, smallest_normal), largest_power) * last_place;
        steps[i] = from[i] / units[i];
    }
    round_to_whole(rounding, steps, steps, count);
    // A mode that rounds towards zero never turns a finite value into an infinity.
    const float largest = largest_power * (2 - last_place);
    const bool inwards = rounding == Rounding::trunc || rounding == Rounding::odd;
    const float high = inwards || rounding == Rounding::floor ? largest : __builtin_inff();
    const float low = inwards || rounding == Rounding::ceil ? -largest : -__builtin_inff();
    TILEWRIGHT_LANEWISE
    for (int64_t i = 0; i < count; ++i) {
        const float rounded = std::min(std::max(steps[i] * units[i], low), high);
        to[i] = __builtin_fabsf(from[i]) < __builtin_inff() ? rounded : from[i];
    }
}

void round_integers(Rounding rounding, Type type, float* to, const int64_t* from, int64_t count) {
    const int fraction_bits = fraction_bits_of(type);
    uint64_t largest_bits = 0;
    for (int64_t i = 0; i < count; ++i) largest_bits |= from[i] ^ (from[i] >> 63);
    if (largest_bits >> fraction_bits <= 1) {
        for (int64_t i = 0; i < count; ++i) to[i] = static_cast<float>(static_cast<int32_t>(from[i]));
        return;
    }
    for (int64_t i = 0; i < count; ++i) {
        const bool negative = from[i] < 0;
        uint64_t size = negative ? -static_cast<uint64_t>(from[i]) : from[i];
        if (const int dropped = 63 - __builtin_clzll(size | 1) - fraction_bits; dropped > 0) {
            const uint64_t unit = uint64_t{1} << dropped;
            const uint64_t kept = size >> dropped;
            size = (kept + rounds_up(rounding, negative, kept, size & (unit - 1), unit / 2)) * unit;
        }
        to[i] = negative ? -static_cast<float>(size) : static_cast<float>(size);
    }
}

}  // namespace tilewright
