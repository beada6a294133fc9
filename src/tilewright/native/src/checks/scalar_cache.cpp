// Scalar accesses to GM go through the core's own cache, which copies and other cores bypass.
#include "machine/events.h"
#include "machine/launch_state.h"

namespace tilewright {
namespace {

void check_read_against_cache(const ScalarValue& read) {
    const int64_t begin = read.allocation->offset_of(read.address);
    // The library's own messages between cores keep the cache up to date.
    if (!read.allocation->stored_in_launch(begin, begin + read.bytes)) return;
    const SiteId earlier = read.cached_at == read.site ? 0 : read.cached_at;
    if (JsonObject* facts = read.core.fault("cache.stale", read.site, earlier))
        facts->with("allocation", read.allocation->describe()).with("offset", begin);
}

void check_store_against_cache(const StoreToStaleLine& store) {
    if (JsonObject* facts = store.core.fault("cache.stale-store", store.site, store.copied_at))
        facts->with("allocation", store.allocation.describe()).with("offset", store.offset);
}

// A byte of the copy that the store may still hold in the cache.
std::optional<int64_t> first_unflushed(const Touch& store, const GlobalAccess& copy) {
    if (store.allocation != copy.allocation.id || !store.rows.overlap(copy.rows)) return std::nullopt;
    const uint8_t* data = copy.allocation.data();
    const uint8_t* end = data + std::min(store.rows.end(), copy.rows.end());
    for (const uint8_t* at = data + std::max(store.rows.offset, copy.rows.offset); at < end;) {
        const auto left = copy.core.global.log.write_backs.first_left(at, end, store.stamp, INT64_MAX);
        if (!left) break;
        const int64_t line_end = round_up(*left - data + 1, kCacheLineBytes);
        for (int64_t byte = *left - data; byte < line_end; ++byte) {
            if (store.rows.first_in(byte, byte + 1) && copy.rows.first_in(byte, byte + 1)) return byte;
        }
        at = data + line_end;
    }
    return std::nullopt;
}

// Bounds the time that a block spends on looking through its older stores.
struct FarSearch {
    static constexpr int64_t kAlwaysSearched = 64, kMaxSteps = 1 << 22;

    void finish(Core& core) const {
        if (steps > kMaxSteps) core.fault("limit.cache-stores", core.launch->site);
    }
    int64_t steps = 0;
};

void check_copy_against_cache(const GlobalAccess& copy) {
    const std::vector<int64_t>& stores = copy.core.global.unflushed();
    for (int64_t age = 1; age <= std::ssize(stores); ++age) {
        if (age > FarSearch::kAlwaysSearched && ++copy.core.state<FarSearch>().steps > FarSearch::kMaxSteps)
            return;
        const Touch& store = copy.core.global.log.touches[stores.end()[-age]];
        const auto offset = first_unflushed(store, copy);
        if (!offset) continue;
        if (JsonObject* facts = copy.core.fault("cache.unflushed", copy.site, site_of(store.stamp))) {
            facts->with("allocation", copy.allocation.describe()).with("offset", *offset);
            facts->with("verb", copy.effect == Effect::read ? "reads" : "writes");
        }
        return;
    }
}

void note_end_of_wait(const CoreResumes& event) {
    if (event.core.status == Core::Status::waiting) event.core.cache.note_other_cores();
}

void name_cache_limits(const CoreEnds& event) {
    Core& core = event.core;
    if (core.global.log.write_backs.is_full()) core.fault("limit.cache-flushes", core.launch->site);
    for (const auto& [line, site] : std::exchange(core.cache.unfollowed, {})) {
        const Allocation& allocation = *allocation_at(line);
        const int64_t begin = allocation.offset_of(line);
        if (!allocation.stored_in_launch(begin, std::min(begin + kCacheLineBytes, allocation.usable_bytes)))
            continue;
        core.fault("limit.cache-lines", site);
        return;
    }
}

Subscription wait_ends{note_end_of_wait};
Subscription cache_limits{name_cache_limits};
Subscription stale_read_check{check_read_against_cache, Hint::changed_since_cached};
Subscription stale_store_check{check_store_against_cache};
Subscription unflushed_store_check{check_copy_against_cache, Hint::by_copy};

}  // namespace
}  // namespace tilewright
