// Scalar accesses to GM go through the core's own cache, which copies and other cores bypass.
#pragma once

#include <array>
#include <cstring>

#include "machine/allocation.h"
#include "machine/core.h"

namespace tilewright {

inline constexpr int64_t kCacheLineBytes = 64;

// The first element that was read from each of a few lines. The chip's cache holds more, so it has these too.
class CachedReads {
public:
    void read(Core& core, SiteId site, const Allocation& allocation, int64_t begin, int64_t bytes) {
        const uint8_t* address = allocation.data() + begin;
        Read& first = slot_of(address);
        if (line_of(first.address) != line_of(address)) {
            first = {address, site, std::min<int32_t>(bytes, sizeof first.value)};
            std::memcpy(first.value, address, first.bytes);
        } else if (first.address == address && std::memcmp(first.value, address, first.bytes)) [[unlikely]] {
            // A store through a raw pointer, which is not seen, goes through the cache too.
            if (bytes < first.bytes || !allocation.stored_in_launch(begin, begin + bytes)) return;
            if (JsonObject* facts = core.fault("cache.stale", site, first.site == site ? 0 : first.site))
                facts->with("allocation", allocation.describe()).with("offset", begin);
        }
    }
    void write(const uint8_t* address) { slot_of(address).address = nullptr; }
    void flush() { reads_ = {}; }

private:
    struct Read {
        const uint8_t* address = nullptr;
        SiteId site = 0;
        int32_t bytes = 0;
        uint8_t value[8] = {};
    };

    static uintptr_t line_of(const uint8_t* address) {
        return reinterpret_cast<uintptr_t>(address) / kCacheLineBytes;
    }
    Read& slot_of(const uint8_t* address) { return reads_[line_of(address) % reads_.size()]; }

    // A page's worth, so that which lines collide does not depend on where the system maps a tensor.
    std::array<Read, 64> reads_;
};

inline void check_copy_against_cache(Core& core, SiteId site, const Allocation& allocation, const Rows& rows,
                                     Effect effect) {
    bool reported = false;
    core.global.for_each_unflushed([&](const Touch& store) {
        const auto offset =
            !reported && store.allocation == allocation.id ? store.rows.overlap(rows) : std::nullopt;
        if (!offset) return;
        reported = true;
        if (JsonObject* facts = core.fault("cache.unflushed", site, site_of(store.stamp))) {
            facts->with("allocation", allocation.describe()).with("offset", *offset);
            facts->with("verb", effect == Effect::read ? "reads" : "writes");
        }
    });
}

}  // namespace tilewright
