// What copies and scalars have in common when they touch GM.
#pragma once

#include "machine/allocation.h"
#include "machine/core.h"
#include "machine/launch_state.h"

namespace tilewright {

// Logs the access. A core that keeps reading the same few bytes may be waiting for another, so it yields.
inline void log_global(Core& core, const Allocation& allocation, const Rows& rows, Pipe pipe, Effect effect,
                       Stamp stamp) {
    constexpr int64_t kRepeatsPerYield = 1024, kMostBytesPolled = 4096;
    const int64_t repeats = core.global.add(allocation.id, rows, pipe, effect, stamp);
    if (repeats == 0 || repeats % kRepeatsPerYield != 0) [[likely]] {
        return;
    }
    if (effect != Effect::read || rows.end() - rows.offset > kMostBytesPolled) return;
    if (core.launch->core_count() == 1 || (site_of(stamp) & kInsideLibrary)) return;
    core.global.mark_polled(site_of(stamp));
    yield_fiber(Core::Status::ready);
}

}  // namespace tilewright
