// In place of A2's: here one struct serves both the forms that have counts and those that have a policy.
#pragma once

#include "ascendc/vector/cast.h"

namespace AscendC {

struct AscendQuantConfig {
    constexpr AscendQuantConfig() = default;
    constexpr AscendQuantConfig(uint32_t count, uint32_t offsets, uint32_t scales, uint32_t work)
        : calcCount(count), offsetCount(offsets), scaleCount(scales), workLocalSize(work) {}
    constexpr AscendQuantConfig(bool hasOffset, int32_t kDim = 1, RoundMode roundMode = RoundMode::CAST_RINT)
        : hasOffset(hasOffset), kDim(kDim), roundMode(roundMode) {}

    uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0;
    bool hasOffset = false;
    int32_t kDim = 1;
    RoundMode roundMode = RoundMode::CAST_RINT;
};

}  // namespace AscendC
