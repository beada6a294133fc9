#include "tilewright/launch.h"

#include <chrono>
#include <ctime>
#include <memory>
#include <set>
#include <utility>

#include "link/channel.h"
#include "link/settings.h"
#include "machine/events.h"
#include "machine/launch_state.h"
#include "machine/signals.h"

namespace tilewright {
namespace {

constexpr int64_t kMaxBlockDim = 65535;

// For saying later who wrote a wrong element, or the element beside a missing one.
void keep_stores(LaunchState& state) {
    std::set<uint32_t> replaced;
    for (GlobalLog& log : state.logs) {
        for (Touch touch : std::exchange(log.touches, {})) {
            Allocation& allocation = *allocations()[touch.allocation];
            allocation.read_by_kernel |= touch.effect == Effect::read;
            if (touch.effect == Effect::read) continue;
            if (replaced.insert(allocation.id).second) allocation.stores.clear();
            touch.core = state.block_index_of[touch.core];
            allocation.stores.push_back(touch);
        }
    }
}

// Other allocations join when a kernel reaches them.
void begin_given_allocations(const Launch& launch) {
    begin_launch_allocations();
    for (int64_t index = 0; index < launch.memory_count; ++index) allocation_at(launch.memories[index]);
    if (!settings().marks) return;
    // An output that no kernel is given must be marked too.
    for (const Allocation* allocation : allocations()) {
        if (allocation && allocation->role == Role::host_visible) allocation_at(allocation->data());
    }
}

void run_checked(LaunchState& state) {
    begin_given_allocations(state.launch);
    publish(LaunchBegins{state});
    begin_progress();
    run_blocks(state);
    state.used = end_launch_allocations();
    state.pass_on_modes();
    publish(LaunchEnds{state});
    keep_stores(state);
    count_launch(state.site,
                 !state.stopped() && !state.sampled() && (!settings().timing_only || settings().no_data));
    for (Allocation* allocation : state.used) {
        allocation->end_launch();
        publish(AllocationSettled{state, *allocation});
    }
}

// Flags may get out of step where turns of a loop are left out. The launch then runs again with all of them.
std::unique_ptr<LaunchState> run_sampled(const Launch& launch) {
    auto state = std::make_unique<LaunchState>(launch);
    state->samples_loops = settings().profiled && settings().timing_only;
    run_checked(*state);
    if (state->stopped_by_sampling) {
        state = std::make_unique<LaunchState>(launch);
        run_checked(*state);
    }
    return state;
}

}  // namespace

bool run(const Launch& launch) {
    const auto started = std::chrono::steady_clock::now();
    const std::clock_t started_cpu = std::clock();
    bool completed = false, partial = false;
    int64_t cut_cores = 0;
    std::chrono::duration<double> taken{};
    std::string trace;
    JsonObject activity = Activity().describe();
    if (launch.block_dim < 1 || launch.block_dim > kMaxBlockDim) {
        report_now("launch.block-dim", launch.call, JsonObject().with("block_dim", launch.block_dim));
        count_launch(intern(launch.call), false);
    } else {
        set_kernels_running(true);
        const std::unique_ptr<LaunchState> ended = run_sampled(launch);
        set_kernels_running(false);
        LaunchState& state = *ended;
        if (state.cores_per_block > 1 && !state.resident()) {
            JsonObject facts;
            facts.with("block_dim", launch.block_dim).with("cores", state.physical_blocks);
            report_now("launch.too-many-mixed-blocks", launch.call, facts);
        }
        if (state.block_count() == 0)
            report_now("limit.no-block-chosen", launch.call,
                       JsonObject().with("block_dim", launch.block_dim));
        taken = std::chrono::steady_clock::now() - started;
        state.send_findings();
        trace = state.save_trace();
        activity = state.activity.describe();
        completed = !state.stopped();
        partial = state.sampled();
        cut_cores = state.cut_cores;
    }
    JsonObject report = event("launch");
    report.with("kernel", launch.call.name)
        .with("block_dim", launch.block_dim)
        .with("kind", name_of(launch.kind));
    report.with("tiling_key", launch.tiling_key)
        .with("host_seconds", taken.count())
        .with("activity", activity);
    report.with("cpu_seconds", static_cast<double>(std::clock() - started_cpu) / CLOCKS_PER_SEC);
    report.with("cut_cores", cut_cores);
    send(report.with("completed", completed).with("partial", partial).with("trace", trace));
    return completed;
}

const Launch& current_launch() { return current_core().launch->launch; }

}  // namespace tilewright
