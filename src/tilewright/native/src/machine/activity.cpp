#include "machine/activity.h"

#include <time.h>

#include <atomic>

#include "link/settings.h"
#include "machine/allocation.h"

namespace tilewright {
namespace {

std::atomic<int64_t> progress_began_ns = 0, last_progress_ns = 0;

// Cheap enough for every access, and safe in a signal handler.
int64_t coarse_clock_ns() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace

uint32_t Activity::place_of(uint32_t allocation) {
    const auto [entry, is_new] = places_.try_emplace(allocation, extents_.size());
    if (is_new) extents_.push_back({.allocation = allocation});
    return entry->second;
}

void Activity::add(const Activity& core) {
    instructions += core.instructions;
    scalar_accesses += core.scalar_accesses;
    logged_accesses += core.logged_accesses;
    bytes += core.bytes;
    multiplies += core.multiplies;
    for (const GmExtent& own : core.extents_) {
        if (!own.high) continue;
        GmExtent& sum = extent_of(own.allocation);
        sum.low = sum.high ? std::max(sum.low, own.low) : std::max<int64_t>(own.low, 0);
        sum.stored_bytes += own.stored_bytes;
        if (own.high > sum.high) sum.high = own.high, sum.high_site = own.high_site;
    }
}

JsonObject Activity::describe() const {
    std::vector<JsonObject> reaches;
    for (const auto& [id, place] : places_) {
        const GmExtent& extent = extents_[place];
        if (!settings().no_data || !extent.high) continue;
        JsonObject& reach = reaches.emplace_back();
        reach.with("name", allocations()[id]->name).with("bytes", allocations()[id]->bytes);
        reach.with("start", extent.low).with("end", extent.high).with("stored_bytes", extent.stored_bytes);
        reach.with("site", describe_site(extent.high_site));
    }
    JsonObject counts;
    counts.with("instructions", instructions).with("scalar_accesses", scalar_accesses);
    counts.with("work", work());
    return counts.with("bytes", bytes).with("multiplies", multiplies).with("reaches", reaches);
}

void begin_progress() { progress_began_ns = last_progress_ns = coarse_clock_ns(); }

void note_progress() {
    const int64_t now = coarse_clock_ns();
    // Threads that stored every time would fight for the cache line.
    if (last_progress_ns.load(std::memory_order_relaxed) != now)
        last_progress_ns.store(now, std::memory_order_relaxed);
}

bool is_progressing() {
    const int64_t now = coarse_clock_ns();
    return 4 * (now - last_progress_ns) < now - progress_began_ns;
}

}  // namespace tilewright
