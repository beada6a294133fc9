// What copies and scalars have in common when they touch GM.
#pragma once

#include "dispatch/polling.h"
#include "link/settings.h"
#include "machine/allocation.h"
#include "machine/core.h"
#include "machine/launch_state.h"

namespace tilewright {

// A core is cut short only while it gets further, so that an endless loop still runs out of time.
// Its first store may have taken all of its work, and is let through.
inline void cut_at_work_limit(Core& core, bool stores) {
    core.work_at_advance = core.activity_so_far().work();
    if (stores && !std::exchange(core.has_stored, true)) return;
    if (core.work_at_advance > core.max_work) core.cut_short();
}

// For an access from `low` to `high`, which may lie outside the allocation.
inline void note_reach(Core& core, const Allocation& allocation, int64_t low, int64_t high,
                       int64_t stored_bytes, SiteId site) {
    if (low < 0 || high > allocation.usable_bytes) return;
    const Activity::Advance advance = core.activity.note(allocation.id, low, high, stored_bytes, site);
    if (advance == Activity::Advance::none) return;
    if (advance == Activity::Advance::step) note_progress();
    if (core.max_work && (stored_bytes || advance == Activity::Advance::step))
        cut_at_work_limit(core, stored_bytes);
}

// A run without data may be of any size, so each core has a share of its instructions.
inline void stop_at_instruction_limit(Core& core, SiteId site) {
    constexpr int64_t kScalarAccessesPerInstruction = 2;
    const int64_t used = core.trace.issued() + core.trace.scalar_accesses() / kScalarAccessesPerInstruction;
    if (used * core.launch->core_count() <= settings().max_instructions) return;
    if (JsonObject* facts = core.fault("limit.instructions", site))
        facts->with("limit", settings().max_instructions);
    core.stop();
}

// A wait whose flag is set already looks like a plain read, and so like a race. So a core's first few stores
// that may be flags wait for the next round, by when the cores that poll them have begun to.
inline void hold_back_possible_flag(Core& core, const Allocation& allocation, const Rows& rows, Type type,
                                    SiteId site) {
    constexpr int kMaxHeldBack = 4;
    const bool is_first_few = core.possible_flags < kMaxHeldBack && is_integer(type);
    if ((!is_first_few && !core.global.is_beside_polls()) || rows.end() - rows.offset > kCacheLineBytes)
        [[likely]] {
        return;
    }
    core.possible_flags += is_first_few;
    hold_back_flag(core, allocation, rows.offset, is_first_few, site);
}

inline constexpr int64_t kRepeatsPerLook = 512;

// Logs the access. A core that keeps reading the same few bytes may be waiting for another, so it yields.
inline void log_global(Core& core, const Allocation& allocation, const Rows& rows, Pipe pipe, Effect effect,
                       Stamp stamp) {
    ++core.activity.logged_accesses;
    const int64_t repeats = core.global.add(allocation.id, rows, pipe, effect, stamp, core.order);
    if (effect != Effect::read) return;
    if (repeats ? repeats % kRepeatsPerLook == 0 : core.global.waiting_loops) [[unlikely]] {
        note_possible_poll(core, allocation, rows, site_of(stamp), repeats);
    }
}

}  // namespace tilewright
