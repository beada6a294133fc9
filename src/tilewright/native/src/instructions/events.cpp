#include "instructions/events.h"

#include <bit>

#include "dispatch/begin_call.h"
#include "link/settings.h"
#include "machine/events.h"
#include "machine/launch_state.h"
#include "tilewright/sync.h"

namespace tilewright {
namespace {

constexpr int64_t kFirstReservedId = 6;

bool is_usable(Core& core, const Call& call, Pipe from, Pipe to, int64_t id) {
    // One body serves both halves of a mixed kernel, and each skips the other's events.
    if (!core.has(from) || !core.has(to)) return false;
    return require(call, id >= 0 && id < Events::kIdCount, "eventID", id, "from 0 to 7");
}

bool follows(const Clock& clock, Pipe pipe, int64_t number) {
    return number_of(clock[index_of(pipe)]) >= number;
}

}  // namespace

std::vector<Events::Open>::iterator Events::find(Pipe from, Pipe to, int64_t id) {
    return std::find_if(open_.begin(), open_.end(), [&](const Open& flag) {
        return flag.from == from && flag.to == to && flag.id == id;
    });
}

void Events::report(Core& core, const char* kind, SiteId site, const Open& flag, SiteId other) {
    if (JsonObject* facts = core.fault(kind, site, other))
        facts->with("from", name_of(flag.from)).with("to", name_of(flag.to)).with("id", flag.id);
}

void Events::set(Core& core, SiteId site, Pipe from, Pipe to, int64_t id) {
    publish(PipesSynchronised{core});
    const Clock waiter_before = core.order.after(to);
    const Open flag{from, to, id, true, site, core.order.set(from, site, Reason::flag)};
    if (id >= kFirstReservedId && core.kind == CoreKind::vector) report(core, "flag.reserved-id", site, flag);
    for (const Buffer& buffer : core.buffers.all) {
        if (buffer.event_id == id && buffer.from == from && buffer.to == to)
            report(core, "flag.queue-id", site, flag, buffer.changed_at);
    }
    const auto earlier = find(from, to, id);
    if (earlier == open_.end()) return open_.push_back(flag);
    if (earlier->is_set) {
        // One bit cannot hold both, so the wait that follows is only sure of the first.
        return report(core, "flag.set-twice", site, flag, earlier->site == site ? 0 : earlier->site);
    }
    // The wait came first in the program, which is fine if this set does not depend on it.
    const bool circular = follows(flag.token.clock, to, earlier->token.number);
    if (circular) report(core, "deadlock.flag", earlier->site, flag, site);
    if (circular) core.stop();
    if (follows(waiter_before, to, earlier->token.number + 1)) ran_ahead_at_ = earlier->site;
    core.order.wait(to, flag.token, earlier->site, Reason::flag);
    open_.erase(earlier);
}

void Events::wait(Core& core, SiteId site, Pipe from, Pipe to, int64_t id) {
    const auto earlier = find(from, to, id);
    if (earlier != open_.end() && earlier->is_set) {
        core.order.wait(to, earlier->token, site, Reason::flag);
        open_.erase(earlier);
    } else {
        open_.push_back({from, to, id, false, site, core.order.set(to, site, Reason::flag)});
    }
    require_progress(core);
}

void Events::require_progress(Core& core) const {
    for (const Open& flag : open_) {
        // No pipe's queue is long enough for the scalar pipe to run far past a stalled one.
        constexpr int64_t kMaxIssuedPastWait = 1024;
        const bool stalled = follows(core.order.before(Pipe::S), flag.to, flag.token.number) ||
                             core.trace.next_number() - flag.token.number > kMaxIssuedPastWait;
        if (flag.is_set || !stalled) continue;
        report(core, "deadlock.flag", flag.site, flag);
        core.stop();
    }
}

int8_t Events::lowest_free(Pipe from, Pipe to) const {
    const int id = std::countr_one(taken_[index_of(from)][index_of(to)]);
    return id < kIdCount ? id : -1;
}

void Events::finish(Core& core) const {
    if (core.status != Core::Status::finished) return;
    const bool may_stay = settings().flags_may_stay_set;
    bool is_paired = true;
    for (const Open& flag : open_) {
        report(core,
               !flag.is_set ? "deadlock.flag"
               : may_stay   ? "flag.left-set"
                            : "flag.never-waited",
               flag.site, flag);
        if (!flag.is_set) core.launch->note_stopped();
        is_paired &= flag.is_set && may_stay;
    }
    // Where sets and waits do not pair up, that is the cause, and has been reported.
    JsonObject* facts = ran_ahead_at_ && is_paired ? core.fault("unsupported", ran_ahead_at_) : nullptr;
    if (facts) facts->with("what", "work that waits for a flag which is set later in the program");
}

void set_event(const Call& call, Pipe from, Pipe to, int64_t id) {
    Core& core = current_core();
    if (is_usable(core, call, from, to, id))
        core.state<Events>().set(core, begin_call(core, call), from, to, id);
}

void wait_event(const Call& call, Pipe from, Pipe to, int64_t id) {
    Core& core = current_core();
    if (is_usable(core, call, from, to, id))
        core.state<Events>().wait(core, begin_call(core, call), from, to, id);
}

int8_t find_event_id(const Call& call, Pipe from, Pipe to, bool take) {
    Core& core = current_core();
    Events& events = core.state<Events>();
    const int8_t id = events.lowest_free(from, to);
    if (id < 0) {
        if (JsonObject* facts = core.fault("flag.no-free-id", core.site_of(call)))
            facts->with("from", name_of(from)).with("to", name_of(to));
        core.stop();
    }
    if (take) events.take(from, to, id);
    return id;
}

void release_event_id(Pipe from, Pipe to, int64_t id) {
    if (id >= 0 && id < Events::kIdCount) current_core().state<Events>().release(from, to, id);
}

void barrier(const Call& call, Pipe pipe) {
    Core& core = current_core();
    const SiteId site = begin_call(core, call);
    if (pipe == Pipe::S) core.fault("flag.scalar-barrier", site);
    if (pipe != Pipe::S && core.has(pipe)) core.order.barrier(pipe, site, Reason::barrier);
}

void drain_pipes(Core& core, const Call& call) {
    core.order.barrier_all(begin_call(core, call));
    core.state<Events>().require_progress(core);
}

void barrier_all(const Call& call) {
    Core& core = current_core();
    publish(PipesSynchronised{core});
    drain_pipes(core, call);
}

}  // namespace tilewright
