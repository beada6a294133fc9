#include "simt/threads.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "machine/launch_state.h"
#include "simt/block.h"

namespace tilewright::simt {
namespace {

// A lane inside a scope is behind one that waits outside it, since no lane passes a call before all are
// there.
std::strong_ordering compare_progress(const Thread& one, const Thread& other) {
    // A step may be in a branch with no braces, so it must not keep its lane from a call.
    if (one.state != other.state) return one.state <=> other.state;
    const auto [own, others] = std::ranges::mismatch(one.path, other.path);
    if (own != one.path.end() && others != other.path.end()) return *own <=> *others;
    if (one.path.size() != other.path.size()) return other.path.size() <=> one.path.size();
    return std::pair(one.position, one.waits_at) <=> std::pair(other.position, other.waits_at);
}

}  // namespace

void Threads::run(Core& on, SiteId call_site, dim3 block_shape, void (*body)(void*), void* arguments) {
    core = &on, site = call_site, shape = block_shape, body_ = body, arguments_ = arguments;
    count = shape.x * shape.y * shape.z;
    if (std::ssize(threads_) < count) threads_.resize(count);
    for (Thread& thread : std::span(threads_).first(count)) {
        thread.state = State::fresh;
        thread.fenced_at = thread.acquired_at = 0;
        thread.path.clear();
        thread.last_left = {};
    }
    now = barrier_time_ = 1;
    warp_times_.fill(0);
    step_times_.fill(0);
    blockDim = shape;
    for (int looks = 1;; ++looks) {
        bool all_wait = true;
        for (int warp = 0; warp * warpSize < count; ++warp) all_wait &= run_warp(warp);
        if (all_wait && !release_barrier()) return;
        // What they poll for may come from another core.
        constexpr int kLooksPerTurn = 16;
        if (!all_wait && looks % kLooksPerTurn == 0 && core->launch->core_count() > 1)
            yield_fiber(Core::Status::ready);
    }
}

// False if it may be waiting for another warp. Otherwise all its lanes have ended, or wait at a barrier.
bool Threads::run_warp(int warp) {
    constexpr int kMaxRounds = 4096;
    const int first = warp * warpSize, end = std::min(first + warpSize, count);
    for (int round = 0; round < kMaxRounds; ++round) {
        bool polling = false;
        for (int index = first; index < end; ++index) {
            if (threads_[index].state > State::polling) continue;
            switch_to(index);
            polling |= threads_[index].state == State::polling;
        }
        // A call must wait for a lane that polls, but that lane may be waiting for a step.
        if (!release_lanes(warp, polling ? State::at_step : State::at_warp_call) || polling) return !polling;
    }
    return false;
}

// Those that are furthest back go on together. The others are switched off meanwhile, as on the chip.
bool Threads::release_lanes(int warp, State latest) {
    const auto lanes =
        std::span(threads_).subspan(warp * warpSize, std::min(warpSize, count - warp * warpSize));
    const Thread* last = nullptr;
    uint32_t active = 0;
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
        if (lanes[lane].state < State::at_step || lanes[lane].state > latest) continue;
        const auto order = last ? compare_progress(lanes[lane], *last) : std::strong_ordering::less;
        if (order < 0) last = &lanes[lane], active = 0;
        if (order <= 0) active |= 1u << lane;
    }
    if (!active) return false;
    (last->state == State::at_step ? step_times_ : warp_times_)[warp] = tick();
    for (uint32_t left = active; left; left &= left - 1) {
        const int lane = std::countr_zero(left);
        met_values_[warp][lane] = lanes[lane].brought;
        lanes[lane].active = active;
        lanes[lane].state = State::ready;
    }
    return true;
}

// False if all threads have ended.
bool Threads::release_barrier() {
    const auto all = std::span(threads_).first(count);
    const auto first = std::ranges::find(all, State::at_barrier, &Thread::state);
    if (first == all.end()) return false;
    if (const auto ended = std::ranges::find(all, State::ended, &Thread::state); ended != all.end()) {
        if (JsonObject* facts = core->fault("deadlock.barrier-missed", first->waits_at)) {
            facts->with("threads", count).with("thread", ended - all.begin());
            facts->with("missing", std::ranges::count(all, State::ended, &Thread::state));
        }
        core->stop();
    }
    const auto other =
        std::ranges::find_if(all, [&](const Thread& each) { return each.waits_at != first->waits_at; });
    if (other != all.end()) {
        if (JsonObject* facts = core->fault("deadlock.barriers-differ", other->waits_at, first->waits_at))
            facts->with("thread", other - all.begin());
    }
    for (Thread& thread : all) thread.state = State::ready;
    barrier_time_ = tick();
    return true;
}

[[gnu::noinline]] void Threads::switch_to(int index) {
    running = index;
    threadIdx = shape.x == unsigned(count)
                    ? dim3(index, 0, 0)
                    : dim3(index % shape.x, index / shape.x % shape.y, index / shape.x / shape.y);
    if (!_setjmp(scheduler_)) current().state == State::fresh ? start_thread() : bring_stack_back(current());
    running_block->memory.end_slice();
}

// It is always called at the same depth, so a thread's stack comes back to the addresses that it had.
[[gnu::noinline]] void Threads::start_thread() {
    stack_top_ = static_cast<uint8_t*>(__builtin_dwarf_cfa());
    body_(arguments_);
    current().state = State::ended;
    _longjmp(scheduler_, 1);
}

void Threads::wait(State as) {
    Thread& thread = current();
    thread.state = as;
    if (_setjmp(thread.context)) return;
    put_stack_aside(thread);
    _longjmp(scheduler_, 1);
}

[[gnu::noinline]] void Threads::put_stack_aside(Thread& thread) {
    const auto* bottom = static_cast<uint8_t*>(__builtin_dwarf_cfa());
    thread.stack.resize(stack_top_ - bottom);
    std::memcpy(thread.stack.data(), bottom, thread.stack.size());
}

// From a frame below the bytes that are put back.
[[gnu::noinline]] void Threads::bring_stack_back(Thread& thread) {
    void* room = __builtin_alloca(thread.stack.size());
    asm volatile("" : : "r"(room) : "memory");
    [](Thread& thread, uint8_t* top) __attribute__((noinline)) {
        std::memcpy(top - thread.stack.size(), thread.stack.data(), thread.stack.size());
        _longjmp(thread.context, 1);
    }(thread, stack_top_);
    __builtin_unreachable();
}

}  // namespace tilewright::simt
