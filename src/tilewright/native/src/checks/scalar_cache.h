// Scalar stores to GM stay in the core's own cache, which copies bypass.
#pragma once

#include "machine/allocation.h"
#include "machine/core.h"

namespace tilewright {

inline constexpr int64_t kCacheLineBytes = 64;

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
