// The arithmetic of Mmad, on operands that have been unpacked to float.
#pragma once

#include "instructions/cube/fractal.h"

namespace tilewright {

// How much of k is unpacked at a time. Sums of this many products of 8-bit integers are exact in a float.
inline constexpr int64_t kSliceDepth = 256;
// Not a power of two, so that rows fall in different sets of the cache.
inline constexpr int64_t kLeftPitch = kSliceDepth + 16;

struct SliceProduct {
    const float* left;   // rows, kLeftPitch apart
    const float* right;  // panels, each kSliceDepth lines of 16 columns
    int64_t rows;        // 1, or a multiple of 16
    int64_t depth;
    int64_t panels;
    uint8_t* result;  // a line of 16 for each row, panel after panel
    int64_t result_panel_bytes;
    bool is_integer;
};

void add_product(const SliceProduct& product);

}  // namespace tilewright
