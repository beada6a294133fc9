#include "machine/origins.h"

#include <atomic>
#include <mutex>

#include "machine/pages.h"

namespace tilewright {
namespace {

constexpr int kCauseCount = static_cast<int>(Cause::raced) + 1;
constexpr Origin kUnknownSite = 1;  // plus the cause

struct OriginTable {
    OriginTable() {
        for (int cause = 0; cause < kCauseCount; ++cause) add(static_cast<Cause>(cause), 0);
    }
    Origin add(Cause cause, SiteId site) {
        if (count == kComputed) return kUnknownSite + static_cast<int>(cause);
        provenances[count] = {cause, site, false};
        return count++;
    }

    std::mutex mutex;
    Origin count = kUnknownSite;
    Pages<Provenance> provenances{kComputed};
    Pages<std::atomic<Origin>> by_site{kMaxSites * kCauseCount};
};

OriginTable& table() {
    static auto& the_table = *new OriginTable;
    return the_table;
}

}  // namespace

Origin origin_of(Cause cause, SiteId site) {
    site %= kMaxSites;
    if (site == 0) return kUnknownSite + static_cast<int>(cause);
    std::atomic<Origin>& known = table().by_site[site * kCauseCount + static_cast<int>(cause)];
    if (const Origin origin = known.load(std::memory_order_acquire)) return origin;
    const std::lock_guard lock(table().mutex);
    if (!known) known = table().add(cause, site);
    return known;
}

Provenance provenance_of(Origin origin) {
    Provenance provenance = table().provenances[origin % kComputed];
    provenance.computed = origin & kComputed;
    return provenance;
}

Origin worse(Origin first, Origin second) {
    if (!first || !second || first == second) return first ? first : second;
    if (provenance_of(second).cause == Cause::repeated) return first;
    const Cause cause = provenance_of(first).cause;
    return cause == Cause::stale || cause == Cause::repeated ? second : first;
}

}  // namespace tilewright
