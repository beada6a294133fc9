// No flag between cores is left set at the end of a launch.
#include "instructions/cross_core.h"
#include "link/settings.h"
#include "machine/events.h"

namespace tilewright {
namespace {

void check_flags_taken(const LaunchEnds& event) {
    LaunchState& launch = event.launch;
    if (launch.stopped() || launch.sampled()) return;
    for (const auto& [channel, sent_at, receiver] : launch.mailboxes.leftovers()) {
        if (channel >= kSyncAll) continue;
        const int64_t core = receiver < 0 ? 0 : launch.block_index_of[receiver];
        const bool may_stay = settings().flags_may_stay_set && channel >= kFlagCount;
        const char* kind = may_stay ? "flag.pair-left-set" : "flag.cross-core-left";
        if (JsonObject* facts = launch.faults.add(kind, sent_at, 0, core))
            facts->with("id", channel < kFlagCount ? channel : channel - kFlagCount);
    }
}

Subscription cross_core_flag_check{check_flags_taken};

}  // namespace
}  // namespace tilewright
