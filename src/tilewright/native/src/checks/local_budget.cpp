// The buffers of a core fit its memories. Judged at the kernel's end, when the whole sum is known.
#include <algorithm>

#include "link/settings.h"
#include "machine/events.h"
#include "machine/local_budget.h"

namespace tilewright {
namespace {

// As where a kernel sets up scratch for all its dtypes, and this one needs none.
bool only_idle_scratch_overflows(const Core& core, Space space) {
    bool any = false;
    for (const Buffer& buffer : core.buffers.all) {
        if (buffer.space != space || buffer.offset + buffer.bytes <= capacity_of(space)) continue;
        // An access to the part that is not there would have stopped the core.
        const bool only_claims = space == Space::UB && core.status == Core::Status::finished &&
                                 buffer.offset + buffer.bytes <= capacity_of(space) + settings().spill_bytes;
        if (buffer.state != Buffer::State::plain || (buffer.changed_at && !only_claims)) return false;
        any = true;
    }
    return any;
}

void report_budget(Core& core, const char* kind, Space space, int64_t room, SiteId other) {
    const LocalBudget& budget = core.state<LocalBudget>();
    const auto& claims = budget.claims(space);
    const auto first_over = std::ranges::find_if(claims, [&](const auto& claim) { return claim.end > room; });
    JsonObject* facts = core.fault(kind, first_over->site, other);
    if (!facts) return;
    std::vector<std::array<int64_t, 2>> parts;
    for (const auto& claim : claims) parts.push_back({claim.count, claim.bytes});
    facts->with("space", name_of(space))
        .with("needed", budget.high_water(space))
        .with("room", room)
        .with("reserved", capacity_of(space) - room)
        .with("parts", parts);
}

void check_local_budget(const CoreEnds& event) {
    Core& core = event.core;
    const LocalBudget& budget = core.state<LocalBudget>();
    const LocalBudget::Reserve& reserve = budget.largest_reserve();
    for (int index = 0; index < kSpaceCount; ++index) {
        const auto space = static_cast<Space>(index);
        const int64_t capacity = capacity_of(space), used = budget.high_water(space);
        if (!core.memory.has(space)) continue;
        if (used > capacity) {
            const bool idle = only_idle_scratch_overflows(core, space);
            report_budget(core, idle ? "local.full-but-idle" : "local.full", space, capacity, 0);
        } else if (space == Space::UB && used > capacity - reserve.bytes) {
            report_budget(core, "local.reserve-taken", space, capacity - reserve.bytes, reserve.site);
        }
    }
}

Subscription local_budget_check{check_local_budget};

}  // namespace
}  // namespace tilewright
