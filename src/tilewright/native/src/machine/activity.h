// How much a core has done, and how far into each allocation it has got. None of it depends on the host.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "common/json.h"
#include "common/sites.h"

namespace tilewright {

// The bytes of one allocation between the lowest and the highest that were touched.
struct GmExtent {
    uint32_t allocation = 0;
    int64_t low = std::numeric_limits<int64_t>::max();
    int64_t high = 0;
    SiteId high_site = 0;
    int64_t stored_bytes = 0;
};

struct Activity {
    // Whether no earlier access went as far. Steps keep scalar loops from reading the clock each time.
    enum class Advance { none, some, step };

    Advance note(uint32_t allocation, int64_t low, int64_t high, int64_t stored_bytes, SiteId site) {
        GmExtent& extent = extent_of(allocation);
        extent.stored_bytes += stored_bytes;
        if (low >= extent.low && high <= extent.high) return Advance::none;
        constexpr uint64_t kStepBytes = 64;
        const bool is_new_step = uint64_t(low) / kStepBytes < extent.low / kStepBytes ||
                                 uint64_t(high) / kStepBytes > extent.high / kStepBytes;
        extent.low = std::min(extent.low, low);
        if (high > extent.high) extent.high = high, extent.high_site = site;
        return is_new_step ? Advance::step : Advance::some;
    }

    // For the sum over cores, whose `low` is the furthest place at which any core began.
    void add(const Activity& core);
    JsonObject describe() const;
    // In nanoseconds of the computer in docs/benchmarks.md.
    int64_t work() const {
        return 60 * instructions + 5 * scalar_accesses + 15 * logged_accesses + (bytes + multiplies) / 20;
    }

    int64_t instructions = 0;
    int64_t scalar_accesses = 0;
    int64_t logged_accesses = 0;  // to GM, for the search for races
    int64_t bytes = 0;            // of all operands
    int64_t multiplies = 0;

private:
    GmExtent& extent_of(uint32_t allocation) {
        uint32_t& place = recent_places_[allocation % recent_places_.size()];
        if (extents_[place].allocation != allocation) [[unlikely]] {
            place = place_of(allocation);
        }
        return extents_[place];
    }
    uint32_t place_of(uint32_t allocation);

    // Only of the allocations that were touched, after a first that is of none.
    std::vector<GmExtent> extents_{1};
    std::map<uint32_t, uint32_t> places_;
    std::array<uint32_t, 32> recent_places_ = {};
};

// An endless loop soon stops reaching new parts of GM, and a slow kernel does not.
void begin_progress();
void note_progress();
// Whether there was any in the last quarter of the time since it began.
bool is_progressing();

}  // namespace tilewright
