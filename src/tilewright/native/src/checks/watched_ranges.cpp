// CheckLocalMemoryIA: the kernel names ranges of UB, and the chip stops it when an instruction uses one.
#include "machine/events.h"
#include "tilewright/system.h"

namespace tilewright {
namespace {

struct WatchedRange {
    Watch watch;
    SiteId site = 0;
};
using WatchedRanges = std::array<WatchedRange, 4>;

// So that other kernels do not pay for a look at the core's state.
std::atomic<bool> any_range_was_watched = false;

bool meets_range(const Core& core, const Access& access, const Watch& watch) {
    const int64_t start = access.ref.address - core.memory.begin(Space::UB);
    const int64_t begin = (watch.after_block + 1) * kBlockBytes, end = (watch.last_block + 1) * kBlockBytes;
    bool meets = false;
    access.footprint.for_each_span([&](int64_t offset, int64_t bytes) {
        meets |= std::max(start + offset, begin) < std::min(start + offset + bytes, end);
    });
    return meets;
}

void check_watched_ranges(const InstructionBegins& event) {
    if (!any_range_was_watched.load(std::memory_order_relaxed)) return;
    for (const auto& [watch, site] : event.core.state<WatchedRanges>()) {
        const Watch::Uses& uses = event.pipe == Pipe::V ? watch.vector : watch.copies;
        for (const Access& access : event.accesses) {
            const bool is_watched = access.effect == Effect::read ? uses.reads : uses.writes;
            if (!is_watched || access.ref.space != Space::UB || !meets_range(event.core, access, watch))
                continue;
            if (JsonObject* facts = event.core.fault("reference.watched-range", event.site, site))
                facts->with("role", access.role);
            event.core.stop();
        }
    }
}

Subscription watched_range_check{check_watched_ranges};

}  // namespace

void watch_local_memory(const Call& call, int64_t number, Watch watch) {
    Core& core = current_core();
    if (!core.memory.has(Space::UB) ||
        !require(call, number >= 0 && number < 4, "enableBit", number, "from 0 to 3"))
        return;
    // GetPhyAddr gives an address of the host's, of whose block number the kernel has kept 32 bits.
    const auto first =
        static_cast<uint32_t>(reinterpret_cast<uintptr_t>(core.memory.begin(Space::UB)) / kBlockBytes);
    for (uint32_t* block : {&watch.after_block, &watch.last_block}) {
        if (*block > UINT16_MAX) *block -= first;
        if (!require(call, *block <= UINT16_MAX, "startAddr or endAddr", *block, "from 0 to 65,535")) return;
    }
    core.state<WatchedRanges>()[number] = {watch, core.site_of(call)};
    any_range_was_watched = true;
}

}  // namespace tilewright
