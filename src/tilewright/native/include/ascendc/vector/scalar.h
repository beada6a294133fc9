// Conversions and bit counts of single numbers.
#pragma once

#include "ascendc/vector/cast.h"

namespace AscendC {

template <typename T, typename U, RoundMode roundMode>
U ScalarCast(T valueIn, TILEWRIGHT_SITE) {
    using namespace tilewright;
    return from_bits<U>(cast_scalar({"ScalarCast", site}, static_cast<Rounding>(roundMode),
                                    static_cast<float>(valueIn), kTypeOf<U>)
                            .bits);
}

template <typename T, typename U, RoundMode roundMode>
U Cast(T valueIn, TILEWRIGHT_SITE) {
    return ScalarCast<T, U, roundMode>(valueIn, site);
}

template <typename T>
float ToFloat(const T& value) {
    return static_cast<float>(value);
}
inline bfloat16_t ToBfloat16(float value) { return value; }
inline float Cast(const bfloat16_t& value) { return value; }
inline bfloat16_t Cast(const float& value) { return value; }

constexpr int64_t CountLeadingZero(uint64_t valueIn) { return valueIn ? __builtin_clzll(valueIn) : 64; }
constexpr int64_t ScalarCountLeadingZero(uint64_t valueIn) { return CountLeadingZero(valueIn); }

constexpr int64_t CountBitsCntSameAsSignBit(int64_t valueIn) {
    return valueIn == 0 || valueIn == -1 ? -1 : __builtin_clrsbll(valueIn);
}

template <int countValue>
constexpr int64_t GetBitCount(uint64_t valueIn) {
    return __builtin_popcountll(countValue ? valueIn : ~valueIn);
}

template <int countValue>
constexpr int64_t ScalarGetCountOfValue(uint64_t valueIn) {
    return GetBitCount<countValue>(valueIn);
}

// The place of the lowest bit that has this value, or -1.
template <int countValue>
constexpr int64_t GetSFFValue(uint64_t valueIn) {
    return __builtin_ffsll(countValue ? valueIn : ~valueIn) - 1;
}

template <int countValue>
constexpr int64_t ScalarGetSFFValue(uint64_t valueIn) {
    return GetSFFValue<countValue>(valueIn);
}

}  // namespace AscendC
