// The 128 bits that Compare can leave for Select.
#pragma once

#include "instructions/vector/lanes.h"
#include "machine/shadow.h"

namespace tilewright {

struct LaneBits {
    static constexpr int64_t kBytes = kMaskLanes / 8;

    uint8_t values[kBytes] = {};
    uint8_t undefined[kBytes] = {};
    Origin origin = 0;  // of the undefined ones
};

struct CompareRegister : LaneBits {
    CompareRegister() {
        std::memset(undefined, 0xFF, kBytes);
        origin = origin_of(Cause::never_written, 0);
    }
};

}  // namespace tilewright
