// The top of a core's stack is painted before each block, so a variable that was never set holds the paint.
#pragma once

#include <cstdint>

#include "common/access.h"

namespace tilewright {

// As much as the chip's whole stack.
inline constexpr int64_t kPaintedBytes = 32 << 10;
// True as a bool, huge as a size or a float, and NaN as a half, so that using it does harm that shows.
inline constexpr uint64_t kPaint = 0xFEFE'FEFE'FEFE'FEFE;

// In a function of its own, this paints the stack that its caller's next call will use.
template <int64_t kBytes>
[[gnu::always_inline]] inline void paint_own_frame() {
    volatile uint64_t words[kBytes / sizeof kPaint];
    for (volatile uint64_t& word : words) word = kPaint;
}

// An event, as in events.h: a plain load or store is about to reach bytes that look like the paint.
struct PaintAccess {
    Effect effect;
    const uint8_t* address;
    int64_t bytes;
    const void* code;
};

}  // namespace tilewright
