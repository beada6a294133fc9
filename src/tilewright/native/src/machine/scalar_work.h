// What a core's scalar unit does besides its accesses, for the timing model: arithmetic, and cache misses.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>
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

// The elements of GM that straight code has loaded, and whose values the compiler would therefore still have.
class KeptLoads {
public:
    // At each turn of a loop, and at each store or instruction, which may change any of them.
    void forget_all() { ++age_; }

    // False the first time.
    bool load(uint32_t allocation, int64_t offset) {
        if (entries_.empty()) entries_.resize(size_t{1} << kSlotBits);
        // Not by address, so that which elements share a slot does not depend on the system.
        const Entry entry{uint64_t{allocation} << 40 ^ offset, age_};
        return std::exchange(entries_[entry.first * 0x9E3779B97F4A7C15 >> (64 - kSlotBits)], entry) == entry;
    }

private:
    static constexpr int kSlotBits = 12;
    using Entry = std::pair<uint64_t, int64_t>;
    std::vector<Entry> entries_;
    int64_t age_ = 1;
};

// There is one for each record that has any, or whose weight differs from the one before: see core/trace.py.
struct ScalarWork {
    enum Count { misses = kOperationKinds, miss_waits, kept_loads, kCounts };

    uint32_t record;
    float weight;
    std::array<float, kCounts> counts;
};

}  // namespace tilewright
