// Accesses by the pipes of one core are ordered, by the user's syncs or by the compiler's.
// Where auto-sync or a library would order a hazard, this adds the event; any other is reported.
#include <algorithm>
#include <utility>

#include "link/settings.h"
#include "machine/events.h"
#include "machine/launch_state.h"
#include "tilewright/probes.h"

namespace tilewright {
namespace {

struct Hazard {
    Pipe earlier_pipe;
    bool earlier_wrote;
    Stamp earlier;
    Pipe pipe;
    bool writes;
};

// The latest copies to and from GM, and the ranges that all of them lie in.
class RecentCopies {
public:
    struct Copy {
        Rows rows;
        Stamp stamp;
        uint32_t allocation;
        Effect effect;
    };
    // SIMT threads reach GM from V.
    static constexpr Pipe kPipes[] = {Pipe::MTE2, Pipe::MTE3, Pipe::FIX, Pipe::V};

    void add(Pipe pipe, const Copy& copy) {
        Ring& ring = rings_[index_of(pipe)];
        if (ring.copies.size() < kKept) ring.copies.emplace_back();
        ring.copies[ring.count++ % kKept] = copy;
        auto range = std::ranges::find_if(ring.ranges, [&](const Copy& each) {
            return each.allocation == copy.allocation && each.effect == copy.effect;
        });
        if (range == ring.ranges.end()) range = ring.ranges.insert(range, copy);
        range->rows = range->rows.spanning(copy.rows);
        range->stamp = copy.stamp;
    }

    // The newest copy of `pipe` after `finished` that `matches`, or null. Only a `thorough` search goes far
    // back.
    template <typename Matches>
    const Copy* find(Pipe pipe, Stamp finished, bool thorough, Matches&& matches) {
        const Ring& ring = rings_[index_of(pipe)];
        const auto may_hold_one = [&](const Copy& range) { return range.stamp > finished && matches(range); };
        if (std::ranges::none_of(ring.ranges, may_hold_one)) return nullptr;
        for (size_t age = 1; age <= ring.count; ++age) {
            if (age > kAlwaysSearched && !thorough) break;
            if (age > kKept || (age > kAlwaysSearched && ++far_steps_ > kMaxFarSteps)) {
                gave_up_ = true;
                break;
            }
            const Copy& copy = ring.copies[(ring.count - age) % kKept];
            if (copy.stamp <= finished) break;
            if (matches(copy)) return &copy;
        }
        return nullptr;
    }

    void finish(Core& core) const {
        if (gave_up_) core.fault("limit.copy-log", core.launch->site);
    }

private:
    static constexpr size_t kAlwaysSearched = 128, kKept = 1 << 14;
    static constexpr int64_t kMaxFarSteps = 1 << 25;
    struct Ring {
        std::vector<Copy> copies;
        size_t count = 0;
        std::vector<Copy> ranges;  // one for each allocation and effect, with the stamp of its newest copy
    };
    std::array<Ring, kPipeCount> rings_;
    int64_t far_steps_ = 0;
    bool gave_up_ = false;
};

// What had been issued when the kernel last entered or left a function that is not inline.
struct CallBoundary {
    Stamp issued = 0;
    int depth = 0;
    bool is_reported = false;  // once for each stretch is enough, as one word is the fix for all of it
};

bool compiler_orders(const Core& core, SiteId site, const Hazard& hazard) {
    // A kernel on pointers, with no TPipe, gets no auto-sync.
    if (core.buffers.all.empty() && (is_c_api(site) || is_c_api(site_of(hazard.earlier)))) return false;
    const bool vector_chain = hazard.earlier_pipe == Pipe::V && hazard.pipe == Pipe::V;
    return core.kind == CoreKind::vector &&
           (vector_chain || hazard.earlier_pipe == Pipe::S || hazard.pipe == Pipe::S);
}

// To its caller, a high-level API is one vector instruction, whatever pipes it uses inside.
bool library_orders(const Core& core, SiteId site, const Hazard& hazard) {
    const bool from_library = site_of(hazard.earlier) & kInsideLibrary;
    if (!(site & kInsideLibrary)) return from_library && hazard.earlier_pipe != Pipe::V;
    if (from_library) return true;
    const bool before_vector = hazard.earlier <= core.order.before(Pipe::V)[index_of(hazard.earlier_pipe)];
    return hazard.pipe != Pipe::V && (before_vector || hazard.earlier_pipe == Pipe::V);
}

// The compiler adds no sync inside such a function, or between it and its caller.
void check_inline(Core& core, SiteId site, const Hazard& hazard) {
    CallBoundary& boundary = core.state<CallBoundary>();
    if (!boundary.depth && hazard.earlier > boundary.issued) return;
    if (!std::exchange(boundary.is_reported, true))
        core.fault("reference.not-inlined", site, site_of(hazard.earlier));
}

// False if nothing would order it.
bool add_implicit_sync(Core& core, SiteId site, const Hazard& hazard) {
    const bool same_pipe = hazard.earlier_pipe == hazard.pipe;
    const bool by_library = library_orders(core, site, hazard);
    if (!by_library && !(settings().auto_sync && compiler_orders(core, site, hazard))) return false;
    if (!by_library) check_inline(core, site, hazard);
    if (same_pipe && hazard.pipe == Pipe::V) {
        core.order.barrier(Pipe::V, site, by_library ? Reason::library : Reason::auto_sync);
    } else if (by_library) {
        core.order.wait_for(hazard.pipe, hazard.earlier_pipe, hazard.earlier, site);
    } else {
        core.order.event(hazard.earlier_pipe, hazard.pipe, site, Reason::auto_sync);
    }
    return true;
}

JsonObject* report(Core& core, const char* kind, SiteId site, const Hazard& hazard) {
    JsonObject* facts = core.fault(kind, site, site_of(hazard.earlier));
    if (!facts) return nullptr;
    facts->with("earlier_pipe", name_of(hazard.earlier_pipe)).with("earlier_wrote", hazard.earlier_wrote);
    facts->with("pipe", name_of(hazard.pipe)).with("writes", hazard.writes);
    return &facts->with("auto_sync_would_order", compiler_orders(core, site, hazard));
}

// `offset` is in core.memory.
void report_local(Core& core, const char* kind, SiteId site, const Hazard& hazard, int64_t offset) {
    if (JsonObject* facts = report(core, kind, site, hazard)) {
        const uint8_t* address = core.memory.data() + offset;
        const Space space = core.memory.space_of(address);
        facts->with("space", name_of(space)).with("offset", address - core.memory.begin(space));
    }
}

bool is_in_a_buffer(const Core& core, int64_t offset) {
    const int64_t in_ub = core.memory.data() + offset - core.memory.begin(Space::UB);
    return std::ranges::any_of(core.buffers.all, [&](const Buffer& buffer) {
        return buffer.space == Space::UB && in_ub >= buffer.offset && in_ub < buffer.offset + buffer.bytes;
    });
}

// Vector kernels with no sync of their own pass tests on the chip that they could not pass if their copies
// and vector calls really raced (docs/coverage.md has the count), so auto-sync seems to order them.
// Only a block's end shows that it has no sync, so such races are held until then. They are timed as ordered.
class UnsyncedRaces {
public:
    void note_own_sync() { has_own_sync_ = true; }

    // False if this is not that kind of race.
    bool hold(Core& core, SiteId site, const Hazard& hazard, int64_t offset) {
        const bool is_vector_kernel = core.kind == CoreKind::vector && core.block->core_count == 1;
        if (has_own_sync_ || !settings().auto_sync || !is_vector_kernel || !is_in_a_buffer(core, offset))
            return false;
        const int earlier = index_of(hazard.earlier_pipe);
        if (hazard.earlier_pipe == hazard.pipe) {
            // Two copies of one pipe are ordered only by way of another pipe that waits for the first.
            if (hazard.earlier > awaited_[earlier]) return false;
        } else {
            awaited_[earlier] = core.order.after(hazard.earlier_pipe)[earlier];
            has_vector_race_ |= hazard.earlier_pipe == Pipe::V || hazard.pipe == Pipe::V;
            if (core.trace.is_profiled) core.order.presume_wait(hazard.pipe, hazard.earlier, site);
        }
        const auto repeated = std::ranges::find_if(held_, [&](const Race& race) {
            return race.site == site && site_of(race.hazard.earlier) == site_of(hazard.earlier);
        });
        ++(repeated != held_.end() ? *repeated : held_.emplace_back(Race{site, hazard, offset})).count;
        return true;
    }

    void finish(Core& core) const {
        const char* kind = has_vector_race_ && !has_own_sync_ ? "pipe.unsynced" : "pipe.race";
        for (const Race& race : held_) {
            for (int64_t i = 0; i < race.count; ++i)
                report_local(core, kind, race.site, race.hazard, race.offset);
        }
    }

private:
    struct Race {
        SiteId site;
        Hazard hazard;
        int64_t offset;
        int64_t count = 0;
    };
    std::vector<Race> held_;
    Clock awaited_ = {};  // what an event at each held race would have waited for
    bool has_own_sync_ = false;
    bool has_vector_race_ = false;
};

// An unordered store to GM that the instruction under way overwrites: harmless if no byte changes.
struct Overwrite {
    SiteId earlier = 0;
};

void note_own_sync(const PipesSynchronised& event) {
    if (!event.core.library_depth) event.core.state<UnsyncedRaces>().note_own_sync();
}

void check_local_order(const LocalAccess& access) {
    const auto& [core, site, pipe, effect, type, begin, end] = access;
    const bool writes = effect != Effect::read;
    unsigned reported_pipes = 0;
    while (const auto conflict =
               core.history.find(begin, end, writes, core.order.before(pipe), reported_pipes)) {
        const Hazard hazard{conflict->pipe, conflict->wrote, conflict->stamp, pipe, writes};
        if (add_implicit_sync(core, site, hazard)) continue;
        reported_pipes |= 1u << index_of(conflict->pipe);
        if (hazard.earlier_pipe == Pipe::S && !hazard.earlier_wrote && pipe == Pipe::V) {
            report_local(core, "pipe.scalar-read", site, hazard, conflict->offset);
        } else if (!core.state<UnsyncedRaces>().hold(core, site, hazard, conflict->offset)) {
            report_local(core, "pipe.race", site, hazard, conflict->offset);
        }
    }
}

void check_global_order(const GlobalAccess& access) {
    const auto& [core, site, pipe, effect, type, allocation, rows] = access;
    const bool writes = effect != Effect::read;
    const auto conflicts = [&](const RecentCopies::Copy& copy) {
        const bool commute = copy.effect == access.effect && copy.effect != Effect::write;
        return copy.allocation == access.allocation.id && !commute && copy.rows.overlap(access.rows);
    };
    for (const Pipe other : RecentCopies::kPipes) {
        if (other == Pipe::MTE2 && !writes) continue;
        // Auto-sync leaves the scalar pipe no race to find.
        const bool thorough =
            !(settings().auto_sync && compiler_orders(core, site, {other, true, 0, pipe, writes}));
        while (const auto* copy = core.state<RecentCopies>().find(
                   other, core.order.before(pipe)[index_of(other)], thorough, conflicts)) {
            const Hazard hazard{other, copy->effect != Effect::read, copy->stamp, pipe, writes};
            if (add_implicit_sync(core, site, hazard)) continue;
            if (other == pipe && effect == Effect::write && copy->effect == Effect::write) {
                if (!settings().timing_only) core.state<Overwrite>().earlier = site_of(copy->stamp);
            } else if (JsonObject* facts = report(core, "pipe.gm-race", site, hazard)) {
                facts->with("allocation", allocation.describe()).with("offset", *copy->rows.overlap(rows));
            }
            break;
        }
    }
}

void remember_copies(const InstructionBegins& copy) {
    for (const Access& access : copy.accesses) {
        if (!access.is_global()) continue;
        for_each_conflicting_rows(access, [&](const Allocation& allocation, const Rows& rows) {
            copy.core.state<RecentCopies>().add(copy.pipe, {rows, copy.stamp, allocation.id, access.effect});
        });
    }
}

void check_overwrite(const InstructionEnds& store) {
    const SiteId earlier = std::exchange(store.core.state<Overwrite>().earlier, 0);
    if (!earlier) return;
    const char* kind = store.changed_stored_bytes ? "pipe.gm-overwrite" : "pipe.gm-same-bytes";
    report(store.core, kind, store.site, {store.pipe, true, earlier, store.pipe, true});
}

Subscription own_syncs{note_own_sync};
Subscription local_order_check{check_local_order, Hint::unordered};
Subscription global_order_check{check_global_order, Hint::unordered};
Subscription recent_copies{remember_copies, Hint::uses_gm};
Subscription overwrite_check{check_overwrite, Hint::uses_gm};

}  // namespace

void note_function_not_inline(int step) {
    if (!running_core) return;
    CallBoundary& boundary = running_core->state<CallBoundary>();
    boundary.depth += step;
    boundary.is_reported = false;
    boundary.issued = (running_core->trace.next_number() << kStampSiteBits) - 1;
}

}  // namespace tilewright
