#include "simt/block.h"

#include <mutex>

#include "dispatch/begin_call.h"

constinit thread_local dim3 threadIdx, blockDim, blockIdx, gridDim;

namespace tilewright::simt {
namespace {

constexpr int64_t kDefaultLaunchBound = 1024;

struct LaunchShape {
    dim3 grid{0};
    int64_t dynamic_ub_bytes = -1;
} launch_shape;

// A ThreadBlock is large, so it is used again by later blocks.
class Lease {
public:
    Lease() {
        const std::lock_guard lock(mutex_);
        if (spare().empty()) return;
        block = std::move(spare().back());
        spare().pop_back();
    }
    ~Lease() {
        const std::lock_guard lock(mutex_);
        if (block) spare().push_back(std::move(block));
    }

    std::unique_ptr<ThreadBlock> block;
    bool is_running = false;

private:
    static std::vector<std::unique_ptr<ThreadBlock>>& spare() {
        static auto& blocks = *new std::vector<std::unique_ptr<ThreadBlock>>;
        return blocks;
    }
    static inline std::mutex mutex_;
};

void follow(const Lease& lease) {
    running_block = lease.is_running ? lease.block.get() : nullptr;
    thread_access = lease.is_running ? access_by_thread : nullptr;
}

void set_variables(const CoreResumes& event) {
    const auto index = static_cast<unsigned>(event.core.block->index);
    gridDim = launch_shape.grid.x ? launch_shape.grid : dim3(event.core.launch->launch.block_dim);
    blockIdx = {index % gridDim.x, index / gridDim.x % gridDim.y, index / gridDim.x / gridDim.y};
    follow(event.core.state<Lease>());
    if (running_block) blockDim = running_block->threads.shape;
}

void forget_shape(const LaunchEnds&) { launch_shape = {}; }

Subscription built_in_variables{set_variables};
Subscription end_of_launch{forget_shape};

}  // namespace

void shape_next_launch(dim3 grid, int64_t dynamic_ub_bytes) { launch_shape = {grid, dynamic_ub_bytes}; }

int64_t dynamic_ub_bytes() { return launch_shape.dynamic_ub_bytes; }

ThreadBlock& block_of(const Call& call) {
    Core& core = current_core();
    if (running_block) return *running_block;
    core.fault("thread.call-outside", core.site_of(call));
    core.stop();
}

void run_threads(const Call& call, dim3 shape, void (*body)(void*), void* arguments) {
    Core& core = current_core();
    const SiteId site = begin_call(core, call);
    if (running_block) unsupported(call, "starting threads from a thread");
    if (!core.has(Pipe::V)) {
        if (JsonObject* facts = core.block->core_count == 1 ? core.fault("chip.no-such-pipe", site) : nullptr)
            facts->with("pipe", name_of(Pipe::V));
        return;
    }
    const auto capped = [](unsigned size) { return std::min<int64_t>(size, 1 << 20); };
    const int64_t count = capped(shape.x) * capped(shape.y) * capped(shape.z);
    if (!require(call, count <= kMaxThreads, "the number of threads", count, "at most 2048")) core.stop();
    if (!count || !core.open_waits.lets_work(Pipe::V, site)) return;
    require_computed_values(core, site);
    note_cache_in_ub(core, site);

    Lease& lease = core.state<Lease>();
    if (!lease.block) lease.block = std::make_unique<ThreadBlock>();
    auto& [threads, memory] = *lease.block;
    threads.core = &core;
    memory.begin(Traffic::record_work(core, "simt", site, 1));
    lease.is_running = true;
    follow(lease);
    threads.run(core, site, shape, body, arguments);
    lease.is_running = false;
    follow(lease);
    memory.publish_gm();
    if (memory.traffic) memory.traffic->record(core, site);
}

void check_launch_bound(int64_t bound, Site site) {
    if (!running_block || running_block->threads.running) return;
    const Threads& threads = running_block->threads;
    const int64_t limit = bound ? bound : kDefaultLaunchBound;
    if (threads.count <= limit) return;
    Core& core = *threads.core;
    if (JsonObject* facts =
            core.fault("thread.over-bound", threads.site, core.site_of({"__launch_bounds__", site})))
        facts->with("threads", threads.count).with("limit", limit).with("declared", bound != 0);
    core.stop();
}

}  // namespace tilewright::simt
