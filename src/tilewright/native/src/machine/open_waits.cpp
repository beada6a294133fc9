#include "machine/open_waits.h"

#include "machine/launch_state.h"

namespace tilewright {

void OpenWaits::clear() {
    waits_.clear();
    deferred_.clear();
    has_skipped_ = false;
}

Clock OpenWaits::clock_of(Pipe pipe) const { return core_.order.after(pipe); }

bool OpenWaits::holds(const Clock& clock) const {
    return std::ranges::any_of(waits_,
                               [&](const Wait& wait) { return clock[index_of(wait.pipe)] >= wait.stamp; });
}

void OpenWaits::yield() {
    core_.last_site = waits_.front().site;  // A deadlock is reported there.
    yield_fiber(Core::Status::waiting);
}

void OpenWaits::wait(uint32_t channel, Pipe pipe, SiteId site) {
    // No pipe's queue is long enough for the scalar pipe to run far past a stalled one.
    constexpr size_t kMaxOpen = 64;
    const Stamp stamp = core_.order.issue("await", pipe, site);
    const Trace& trace = core_.trace;
    waits_.push_back(
        {channel, pipe, site, stamp, trace.keeps_latest() ? std::ssize(trace.kept.records) - 1 : -1});
    take_signals();
    while (!waits_.empty() && !waits_.back().is_passed) {
        yield();
        if (!waits_.empty() && waits_.size() < kMaxOpen && core_.block->stalls >= kStallsToPassWait) {
            waits_.back().is_passed = true;
            core_.block->stalls = 0;
        }
    }
}

bool OpenWaits::take_signal(const Wait& wait) {
    const auto signal = core_.launch->mailboxes.receive(wait.channel, core_.index);
    if (!signal) return false;
    if (wait.record >= 0) core_.trace.kept.records[wait.record].work = signal->identity;
    const Clock finished = signal->knowledge.of(core_.index);
    // Events that were set since have not passed this on, so every pipe is told.
    if (wait.is_passed) core_.order.assume(finished);
    core_.order.wait(wait.pipe, {finished, number_of(wait.stamp)}, wait.site, Reason::flag);
    core_.global.hold(wait.pipe, wait.stamp, signal->knowledge);
    return true;
}

void OpenWaits::take_signals() {
    if (!std::erase_if(waits_, [&](const Wait& wait) { return take_signal(wait); })) return;
    for (Deferred& each : std::exchange(deferred_, {})) {
        if (holds(each.clock)) {
            deferred_.push_back(std::move(each));
        } else {
            each.action();
        }
    }
}

void OpenWaits::defer(Pipe pipe, std::function<void()> action) {
    deferred_.push_back({clock_of(pipe), std::move(action)});
}

bool OpenWaits::wait_for_pipe(Pipe pipe, SiteId site) {
    while (holds(pipe) && !has_skipped_ && core_.block->stalls < kStallsToSkipWork) yield();
    if (!holds(pipe)) return true;
    has_skipped_ = true;
    core_.block->stalls = 0;
    defer(pipe, [this, site] {
        if (JsonObject* facts = core_.fault("unsupported", site))
            facts->with("what", "work that waits for another core, which needs a later signal of this one");
        clear();
        core_.stop();
    });
    return false;
}

void OpenWaits::hold_scalar_pipe() {
    while (holds(Pipe::S)) yield();
}

void OpenWaits::finish_all() {
    while (!waits_.empty()) yield();
}

}  // namespace tilewright
