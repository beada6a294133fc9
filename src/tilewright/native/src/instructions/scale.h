// The 64-bit quantisation parameter that CastDequant and Fixpipe share.
#pragma once

#include <algorithm>
#include <cstdint>

namespace tilewright {

// From the lowest bit: a float; a shift and whether it applies; an offset; whether the result is signed.
struct Scale {
    static constexpr int kShiftBit = 32, kShiftsBit = 36, kOffsetBit = 37, kSignedBit = 46;

    static Scale of(float factor, int16_t offset, bool is_signed) {
        return {__builtin_bit_cast(uint32_t, factor) | static_cast<uint64_t>(offset & 511) << kOffsetBit |
                uint64_t{is_signed} << kSignedBit};
    }

    // The chip keeps 10 bits of its fraction.
    float factor() const { return __builtin_bit_cast(float, static_cast<uint32_t>(bits) & 0xFFFFE000u); }

    int32_t shifted(int32_t sum) const {
        const bool shifts = bits >> kShiftsBit & 1;
        return shifts ? std::clamp(sum >> ((bits >> kShiftBit & 15) + 1), -32768, 32767) : sum;
    }

    // The product is rounded and limited to 9 bits before the offset, of 9 bits too, is added.
    uint8_t quantised(float product) const {
        const int offset = static_cast<int>((bits >> kOffsetBit & 511) ^ 256) - 256;
        const float whole = product != product ? 0 : __builtin_rintf(std::clamp(product, -256.0f, 255.0f));
        const int sum = static_cast<int>(whole) + offset;
        return bits >> kSignedBit & 1 ? std::clamp(sum, -128, 127) : std::clamp(sum, 0, 255);
    }

    uint64_t bits;
};

}  // namespace tilewright
