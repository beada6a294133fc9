// Blocks run in rounds. In a round each block goes as far as it can, on a thread that it never leaves;
// signals between blocks arrive in the next. So a launch with no race does the same on any number of threads.
#include <pthread.h>

#include <limits>
#include <list>
#include <map>
#include <thread>

#include "link/settings.h"
#include "machine/events.h"
#include "machine/launch_state.h"
#include "machine/signals.h"
#include "tilewright/system.h"

constinit thread_local int64_t block_idx = 0;
constinit thread_local int64_t block_num = 0;
constinit thread_local int32_t tilewright::core_type = 0;
constinit thread_local tilewright::InputReads* tilewright::input_reads = nullptr;

namespace tilewright {
namespace {

constexpr int64_t kIdle = std::numeric_limits<int64_t>::max();
// For a kernel that is given less GM than this, starting threads costs more than they save.
constexpr int64_t kMinBytesForThreads = 64 << 10;

[[gnu::tls_model("initial-exec")]] constinit thread_local Core* fiber_owner = nullptr;

class CorePool {
public:
    Core* take(CoreKind kind) {
        const std::lock_guard lock(mutex_);
        std::vector<Core*>& spare = spare_[{kind, settings().ub_bytes}];
        if (spare.empty()) return new Core(kind);
        Core* core = spare.back();
        spare.pop_back();
        return core;
    }
    void give_back(Core* core) {
        const std::lock_guard lock(mutex_);
        spare_[{core->kind, settings().ub_bytes}].push_back(core);
    }
    void forget_sites() {
        for (const auto& [form, spare] : spare_) {
            for (Core* core : spare) {
                core->sites.forget();
                core->raw.places.fill({});
            }
        }
    }

private:
    std::mutex mutex_;
    // By kind and size of UB, which a build may change.
    std::map<std::pair<CoreKind, int64_t>, std::vector<Core*>> spare_;
};

CorePool& pool() {
    static auto& the_pool = *new CorePool;
    return the_pool;
}

void run_kernel_body() {
    const Launch& launch = fiber_owner->launch->launch;
    const bool own_build = fiber_owner->kind == CoreKind::cube && launch.cube_body;
    (own_build ? launch.cube_body : launch.body)(launch.arguments);
    publish(KernelReturned{*fiber_owner});
    fiber_owner->open_waits.finish_all();
    yield_fiber(Core::Status::finished);
}

bool has_ended(const Core& core) {
    return core.status == Core::Status::finished || core.status == Core::Status::stopped;
}

// True if it got anywhere.
bool resume(Core& core) {
    const int64_t before = core.trace.next_number();
    const int stalls = core.block->stalls;
    fiber_owner = &core;
    act_as(core);
    block_idx = core.block->index;
    block_num = core.launch->launch.block_dim;
    publish(CoreResumes{core});

    const GuardedRegion& stack = core.fiber.stack();
    unwatched = {reinterpret_cast<uintptr_t>(stack.data()), static_cast<uintptr_t>(stack.bytes())};
    core.fiber.resume();
    unwatched = kAllMemory;
    input_reads = nullptr;
    fiber_owner = running_core = nullptr;
    return core.status != Core::Status::waiting || core.trace.next_number() != before ||
           core.block->stalls != stalls;
}

class Scheduler {
public:
    Scheduler(LaunchState& launch, int thread_count) : launch_(launch), at_block_(thread_count) {}

    void run() {
        std::vector<std::thread> helpers;
        std::unique_lock starting(start_mutex_);
        for (size_t thread = 1; thread < at_block_.size(); ++thread) {
            try {
                helpers.emplace_back([this, thread] { work(thread); });
            } catch (const std::system_error&) {
                break;  // under a limit on processes or memory, fewer threads do the same work
            }
        }
        for (size_t thread = 0; thread < at_block_.size(); ++thread)
            at_block_[thread] = thread > helpers.size() ? kIdle : -1;
        thread_count_ = helpers.size() + 1;
        pthread_barrier_init(&barrier_, nullptr, thread_count_);
        starting.unlock();
        work(0);
        for (std::thread& helper : helpers) helper.join();
        pthread_barrier_destroy(&barrier_);
    }

    bool deadlocked() const { return deadlocked_; }

    void await_turn(int64_t position) const {
        for (const auto& other : at_block_) {
            while (other.load(std::memory_order_acquire) < position) std::this_thread::yield();
        }
    }

private:
    void work(size_t thread) {
        const SignalStack signal_stack;
        {
            const std::lock_guard started(start_mutex_);
        }
        std::list<Block> unfinished;
        for (int64_t position; (position = next_position_++) < launch_.block_count();) {
            start(unfinished.emplace_back(), position);
            if (take_turn(unfinished.back(), thread)) unfinished.pop_back();
        }
        while (end_round(thread, !unfinished.empty())) {
            unfinished.remove_if([&](Block& block) { return take_turn(block, thread); });
        }
        for (Block& block : unfinished) finish(block);
    }

    void start(Block& block, int64_t position) {
        block = {launch_.block_indices[position], position, launch_.cores_per_block};
        for (int place = 0; place < block.core_count; ++place) {
            Core* core = block.cores[place] = pool().take(launch_.kind_at(place));
            core->start(launch_, block, place);
            core->fiber.start(run_kernel_body);
        }
    }

    // True if the block is over.
    bool take_turn(Block& block, size_t thread) {
        at_block_[thread].store(block.position, std::memory_order_release);
        const std::span cores(block.cores.data(), block.core_count);
        block.stalls = stalled_rounds_;
        for (bool again = true; again;) {
            bool moved = false, polling = false;
            for (Core* core : cores) {
                if (!has_ended(*core)) moved |= resume(*core);
                if (moved) block.stalls = 0;
                polling |= core->status == Core::Status::ready;
            }
            if (moved && !progressed_) progressed_ = true;
            again = launch_.resident() ? moved && !polling
                                       : moved || ++block.stalls <= OpenWaits::kStallsToSkipWork;
        }
        const bool ended =
            std::all_of(cores.begin(), cores.end(), [](Core* core) { return has_ended(*core); });
        if (!ended && launch_.resident()) return false;
        finish(block);
        return true;
    }

    void finish(Block& block) {
        for (Core* core : std::span(block.cores.data(), block.core_count)) {
            // A wait for a core that was cut short, or that a fault has stopped, is only a consequence.
            if (has_ended(*core) || launch_.cut_cores) continue;
            if (!launch_.stopped()) core->fault("deadlock.cross-core", core->last_site);
            deadlocked_ = true;
        }
        for (Core* core : std::span(block.cores.data(), block.core_count)) {
            running_core = core;
            core->finish();
            running_core = nullptr;
            pool().give_back(core);
        }
    }

    // True if there is to be another.
    bool end_round(size_t thread, bool has_unfinished) {
        at_block_[thread].store(kIdle, std::memory_order_release);
        if (has_unfinished) any_unfinished_ = true;
        if (pthread_barrier_wait(&barrier_) == PTHREAD_BARRIER_SERIAL_THREAD) {
            stalled_rounds_ = progressed_ ? 0 : stalled_rounds_ + 1;
            another_round_ = any_unfinished_ && stalled_rounds_ <= OpenWaits::kStallsToSkipWork;
            any_unfinished_ = progressed_ = false;
            launch_.mailboxes.next_round();
            for (size_t other = 0; other < thread_count_; ++other) at_block_[other] = -1;
        }
        pthread_barrier_wait(&barrier_);
        return another_round_;
    }

    LaunchState& launch_;
    std::vector<std::atomic<int64_t>> at_block_;  // by thread: it has done all of its blocks below this one
    size_t thread_count_ = 1;
    std::mutex start_mutex_;
    pthread_barrier_t barrier_;
    std::atomic<int64_t> next_position_ = 0;
    std::atomic<bool> progressed_ = false;
    std::atomic<bool> any_unfinished_ = false;
    std::atomic<bool> deadlocked_ = false;
    bool another_round_ = false;
    int stalled_rounds_ = 0;
};

const Scheduler* active_scheduler = nullptr;

int thread_count_for(const LaunchState& launch) {
    int64_t given_bytes = 0;
    for (const auto* memory : std::span(launch.launch.memories, launch.launch.memory_count)) {
        if (const Allocation* allocation = allocation_at(memory)) given_bytes += allocation->bytes;
    }
    const int64_t useful =
        given_bytes < kMinBytesForThreads ? 1 : std::min(launch.block_count(), launch.physical_blocks);
    return static_cast<int>(std::max<int64_t>(std::min(settings().threads, useful), 1));
}

}  // namespace

void run_blocks(LaunchState& launch) {
    pool().forget_sites();
    Scheduler scheduler(launch, thread_count_for(launch));
    active_scheduler = &scheduler;
    scheduler.run();
    active_scheduler = nullptr;
    if (scheduler.deadlocked()) launch.note_stopped();
}

void act_as(Core& core) {
    running_core = &core;
    input_reads = &core.trace.input_reads;
    core_type = core.kind == CoreKind::cube ? kCubeCore : kVectorCore;
}

void yield_fiber(Core::Status as) {
    Core& acting = *running_core;
    fiber_owner->status = as;
    fiber_owner->fiber.suspend();
    act_as(acting);
    if (as != Core::Status::stopped) acting.open_waits.take_signals();
}

Core* core_on_this_thread() { return fiber_owner; }

void await_turn(const Core& core) { active_scheduler->await_turn(core.block->position); }

}  // namespace tilewright
