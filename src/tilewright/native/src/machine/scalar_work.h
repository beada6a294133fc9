// What a core's scalar unit does besides its accesses, for the timing model: arithmetic, and cache misses.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "tilewright/scalar_probes.h"

namespace tilewright {

inline constexpr int64_t kCacheLineBytes = 64;

inline uintptr_t line_of(const uint8_t* address) {
    return reinterpret_cast<uintptr_t>(address) / kCacheLineBytes;
}

// Which lines of GM the data cache would hold. Each set has its latest line first.
class HeldLines {
public:
    void reset(int64_t bytes) { sets_.assign(std::bit_floor<uint64_t>(bytes / kSetBytes | 1), {}); }
    void forget_all() { std::ranges::fill(sets_, Set{}); }
    void forget(const uint8_t* address) {
        if (!sets_.empty()) std::ranges::replace(set_of(address), line_of(address), 0);
    }

    // True for a miss.
    bool load(const uint8_t* address) {
        uintptr_t moved = line_of(address);
        for (uintptr_t& line : set_of(address)) {
            std::swap(moved, line);
            if (moved == line_of(address)) return false;
        }
        return true;
    }

private:
    // The number of ways is not published. With 2 or 8, measured times are predicted worse.
    using Set = std::array<uintptr_t, 4>;
    static constexpr int64_t kSetBytes = Set().size() * kCacheLineBytes;

    Set& set_of(const uint8_t* address) { return sets_[line_of(address) & (sets_.size() - 1)]; }

    std::vector<Set> sets_;
};

// There is one for each record that has any, or whose weight differs from the one before: see core/trace.py.
struct ScalarWork {
    enum Count { misses = kOperationKinds, miss_waits, kCounts };

    uint32_t record;
    float weight;
    std::array<float, kCounts> counts;
};

}  // namespace tilewright
