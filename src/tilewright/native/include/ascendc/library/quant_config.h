// A header of its own, so that an architecture can give this struct more fields.
#pragma once

#include <cstdint>

namespace AscendC {

struct AscendQuantConfig {
    uint32_t calcCount = 0;
    uint32_t offsetCount = 0;
    uint32_t scaleCount = 0;
    uint32_t workLocalSize = 0;
};

}  // namespace AscendC
