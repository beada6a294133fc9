// What every instruction and every sync does first.
#pragma once

#include "dispatch/scalar.h"
#include "machine/core.h"
#include "machine/signals.h"

namespace tilewright {

// Returns the call's site.
inline SiteId begin_call(Core& core, const Call& call) {
    const SiteId site = core.site_of(call);
    if (time_is_up.load(std::memory_order_relaxed)) end_kernel_for_timeout();
    if (core.raw.store.allocation) settle_store(core);
    core.raw.note_call();
    return site;
}

}  // namespace tilewright
