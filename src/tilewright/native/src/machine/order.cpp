#include "machine/order.h"

#include <limits>

#include "link/settings.h"
#include "machine/open_waits.h"

namespace tilewright {

void Order::start() {
    open_waits_.clear();
    before_.fill(issued_);
    // The scalar pipe runs in order, and the cube accumulates in order.
    for (const Pipe pipe : {Pipe::S, Pipe::M, Pipe::V}) {
        if (pipe == Pipe::V && !settings().vector_runs_in_order) continue;
        before_[index_of(pipe)][index_of(pipe)] = std::numeric_limits<Stamp>::max();
    }
}

Clock Order::after(Pipe pipe) const {
    Clock clock = before(pipe);
    clock[index_of(pipe)] = issued_[index_of(pipe)];
    return clock;
}

Token Order::set(Pipe pipe, SiteId site, Reason reason) {
    const Stamp stamp = issue("set", pipe, site, {0, static_cast<uint32_t>(reason)});
    return {after(pipe), number_of(stamp)};
}

void Order::wait(Pipe pipe, const Token& token, SiteId site, Reason reason, uint32_t queue) {
    if (!token.number) return;
    issue("wait", pipe, site, {trace_.position_of(token.number), static_cast<uint32_t>(reason), queue});
    learn(pipe, token.clock);
}

void Order::wait_for(Pipe pipe, Pipe earlier_pipe, Stamp earlier, SiteId site) {
    Token token{{}, number_of(earlier)};
    token.clock[index_of(earlier_pipe)] = earlier | kStampSiteMask;
    wait(pipe, token, site, Reason::library);
}

void Order::presume_wait(Pipe pipe, Stamp earlier, SiteId site) {
    const Work cause{trace_.position_of(number_of(earlier)), static_cast<uint32_t>(Reason::auto_sync)};
    trace_.append("wait", pipe, site, cause);
}

void Order::barrier(Pipe pipe, SiteId site, Reason reason) {
    issue("barrier", pipe, site, {0, static_cast<uint32_t>(reason)});
    learn(pipe, after(pipe));
}

void Order::barrier_all(SiteId site) {
    issue("barrier_all", Pipe::S, site);
    learn_everywhere(issued_);
}

void Order::learn_everywhere(const Clock& clock) {
    assume(clock);
    open_waits_.hold_scalar_pipe();
}

void Order::assume(const Clock& clock) {
    cube_drained_ = std::max(cube_drained_, clock[index_of(Pipe::M)]);
    for (Clock& before : before_) join(before, clock);
}

void Order::learn(Pipe pipe, Clock clock) {
    if (pipe == Pipe::S) return learn_everywhere(clock);
    if (pipe == Pipe::M) cube_drained_ = std::max(cube_drained_, clock[index_of(Pipe::M)]);
    join(before_[index_of(pipe)], clock);
}

}  // namespace tilewright
