#include "checks/local_budget.h"

#include <algorithm>

#include "machine/core.h"

namespace tilewright {
namespace {

constexpr size_t kMaxClaimsKept = 256;

// As where a kernel sets up scratch for all its dtypes, and this one needs none.
bool only_idle_scratch_overflows(const Core& core, Space space) {
    bool any = false;
    for (const Buffer& buffer : core.buffers.all) {
        if (buffer.space != space || buffer.offset + buffer.bytes <= capacity_of(space)) continue;
        if (buffer.state != Buffer::State::plain || buffer.changed_at) return false;
        any = true;
    }
    return any;
}

}  // namespace

void LocalBudget::claim(Space space, int64_t count, int64_t bytes, int64_t end, SiteId site) {
    Use& use = uses_[index_of(space)];
    if (end <= use.high_water) return;
    use.high_water = end;
    if (use.claims.size() == kMaxClaimsKept) use.claims.pop_back();
    use.claims.push_back({count, bytes, end, site});
}

bool LocalBudget::exceeded() const {
    for (int space = 0; space < kSpaceCount; ++space) {
        if (uses_[space].high_water > capacity_of(Space(space))) return true;
    }
    return false;
}

void LocalBudget::report(Core& core, const char* kind, Space space, int64_t room, SiteId other) const {
    const Use& use = uses_[index_of(space)];
    const auto first_over = std::find_if(use.claims.begin(), use.claims.end(),
                                         [&](const Claim& claim) { return claim.end > room; });
    JsonObject* facts = core.fault(kind, first_over->site, other);
    if (!facts) return;
    std::vector<std::array<int64_t, 2>> parts;
    for (const Claim& claim : use.claims) parts.push_back({claim.count, claim.bytes});
    facts->with("space", name_of(space))
        .with("needed", use.high_water)
        .with("room", room)
        .with("reserved", capacity_of(space) - room)
        .with("parts", parts);
}

void LocalBudget::finish(Core& core) const {
    for (int index = 0; index < kSpaceCount; ++index) {
        const auto space = static_cast<Space>(index);
        const int64_t capacity = capacity_of(space), used = uses_[index].high_water;
        if (!core.memory.has(space)) continue;
        if (used > capacity) {
            const bool idle = only_idle_scratch_overflows(core, space);
            report(core, idle ? "local.full-but-idle" : "local.full", space, capacity, 0);
        } else if (space == Space::UB && used > capacity - reserve_.bytes) {
            report(core, "local.reserve-taken", space, capacity - reserve_.bytes, reserve_.site);
        }
    }
}

}  // namespace tilewright
