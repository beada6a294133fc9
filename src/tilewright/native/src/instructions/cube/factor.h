// The operands of Mmad as they lie in L0A and L0B, and the way of undefined values through it.
#pragma once

#include "instructions/cube/cube_step.h"

namespace tilewright {

// A or B. Both hold k along their lines, with a line for each row of A and for each column of B.
struct Factor {
    const uint8_t* address;
    Type type;
    int64_t lines;
    int64_t depth;
    int64_t depth_pitch;              // in bytes, from one fractal to the next along k
    int64_t line_pitch;               // and along m or n
    const uint8_t* scales = nullptr;  // in BlockScales

    int64_t steps() const { return ceil_div(depth, line_length(type)); }
    const uint8_t* line(int64_t index, int64_t step) const {
        return address + index / kFractalLines * line_pitch + index % kFractalLines * kBlockBytes +
               step * depth_pitch;
    }
    Footprint footprint() const {
        if (lines == 1) return {bytes_of(type, depth)};
        const Stride along_k{steps(), depth_pitch}, across{lines / kFractalLines, line_pitch};
        return depth_pitch == kFractalBytes ? Footprint{kFractalBytes, along_k, across}
                                            : Footprint{kFractalBytes, across, along_k};
    }
};

Factor left_factor(const Operand& a, const Product& product);
Factor right_factor(const Operand& b, const Product& product);

// An undefined element makes its own row or column of the result undefined, and no other.
void follow_undefined(Shadow& shadow, const Factor& a, const Factor& b, const Product& product,
                      uint8_t* result, const Footprint& written);

}  // namespace tilewright
