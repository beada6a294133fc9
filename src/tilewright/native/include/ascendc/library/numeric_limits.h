// The extreme values of each element type.
#pragma once

#include "ascendc/vector/fill.h"

namespace AscendC {

template <typename T>
class NumericLimits {
    static constexpr int kBits = sizeof(T) * 8;
    static constexpr bool kIsReal = !std::is_integral_v<T>;
    static constexpr int kFractionBits = kBits == 32 ? 23 : std::is_same_v<T, half> ? 10 : 7;
    static constexpr uint64_t kSign = kIsReal || std::is_signed_v<T> ? uint64_t{1} << (kBits - 1) : 0;
    static constexpr uint64_t kUnit = uint64_t{1} << kFractionBits;
    static constexpr uint64_t kInfinity = kSign - kUnit;

    static constexpr T from(uint64_t bits) {
        if constexpr (kIsReal) {
            return __builtin_bit_cast(T,
                                      static_cast<std::conditional_t<kBits == 32, uint32_t, uint16_t>>(bits));
        } else {
            return static_cast<T>(bits);
        }
    }

public:
#define TILEWRIGHT_LIMIT(Name, exists, bits)                                       \
    static constexpr T Name()                                                      \
        requires(exists)                                                           \
    {                                                                              \
        return from(bits);                                                         \
    }                                                                              \
    static void Name(const LocalTensor<T>& dst, uint32_t count, TILEWRIGHT_SITE) { \
        Duplicate(dst, Name(), count, site);                                       \
    }

    TILEWRIGHT_LIMIT(Max, true, (kIsReal ? kInfinity : kSign) - 1)
    TILEWRIGHT_LIMIT(Lowest, true, kIsReal ? kSign | (kInfinity - 1) : kSign)
    TILEWRIGHT_LIMIT(Min, true, kIsReal ? kUnit : kSign)
    TILEWRIGHT_LIMIT(DeNormMin, kIsReal, 1)
    TILEWRIGHT_LIMIT(Infinity, kIsReal, kInfinity)
    TILEWRIGHT_LIMIT(NegativeInfinity, kIsReal, kSign | kInfinity)
    TILEWRIGHT_LIMIT(QuietNaN, kIsReal, kInfinity | kUnit / 2)
    TILEWRIGHT_LIMIT(SignalingNaN, kIsReal, kInfinity | kUnit / 4)
#undef TILEWRIGHT_LIMIT
};

}  // namespace AscendC
