// Scalar accesses to GM go through the core's own cache, which copies and other cores bypass.
#pragma once

#include "machine/allocation.h"
#include "machine/core.h"

namespace tilewright {

inline void check_read_against_cache(Core& core, SiteId site, const Allocation& allocation, int64_t begin,
                                     int64_t bytes) {
    const SiteId earlier = core.global.cached_reads.read(allocation.data() + begin, bytes, site);
    // A store through a raw pointer, which is not seen, goes through the cache too.
    if (!earlier || !allocation.stored_in_launch(begin, begin + bytes)) return;
    if (JsonObject* facts = core.fault("cache.stale", site, earlier == site ? 0 : earlier))
        facts->with("allocation", allocation.describe()).with("offset", begin);
}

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
