#include "machine/launch_state.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <utility>

#include "link/settings.h"
#include "machine/allocation.h"

namespace tilewright {
namespace {

// About 50 MB for the logs of all cores together.
constexpr int64_t kMaxTouches = 1 << 20;
constexpr int64_t kMinTouchesPerCore = 16;
constexpr int64_t kMinRecordsPerCore = 256;
constexpr int64_t kSampledWaves = 4;

// A coupled core runs every kind of kernel alone, as a vector core.
Launch as_the_chip_runs(Launch launch) {
    if (!architecture().is_coupled()) return launch;
    launch.kind = KernelKind::vector;
    launch.cube_body = nullptr;
    return launch;
}

int cores_in_block(KernelKind kind) {
    return kind == KernelKind::mixed_1_2 ? 3 : kind == KernelKind::mixed_1_1 ? 2 : 1;
}

int64_t blocks_at_once(KernelKind kind) {
    const bool vector = kind == KernelKind::vector || kind == KernelKind::vector_only;
    return vector ? settings().vector_cores : settings().ai_cores;
}

// Whole waves, since the blocks that run side by side share L2. The last may be short.
std::vector<int64_t> sample_of_waves(int64_t block_dim, int64_t at_once) {
    std::vector<int64_t> indices;
    const int64_t last_wave = (block_dim - 1) / at_once;
    for (int64_t wave = 0; wave < kSampledWaves; ++wave) {
        const int64_t first = wave * last_wave / (kSampledWaves - 1) * at_once;
        for (int64_t index = first; index < std::min(first + at_once, block_dim); ++index)
            indices.push_back(index);
    }
    return indices;
}

std::vector<int64_t> blocks_to_run(int64_t block_dim, int64_t at_once) {
    if (settings().profiled && settings().timing_only && settings().blocks.empty() &&
        block_dim > 2 * kSampledWaves * at_once)
        return sample_of_waves(block_dim, at_once);
    std::vector<int64_t> indices;
    for (const int64_t wanted : settings().blocks) {
        if (wanted >= -block_dim && wanted < block_dim)
            indices.push_back(wanted < 0 ? block_dim + wanted : wanted);
    }
    if (settings().blocks.empty()) {
        indices.resize(block_dim);
        std::iota(indices.begin(), indices.end(), 0);
    }
    std::sort(indices.begin(), indices.end());
    indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
    return indices;
}

JsonObject summary_of(const Core& core) {
    std::vector<JsonObject> buffers;
    for (const Buffer& buffer : core.buffers.all) {
        JsonObject& row = buffers.emplace_back();
        row.with("space", name_of(buffer.space)).with("offset", buffer.offset).with("bytes", buffer.bytes);
        row.with("queue", buffer.queue).with("site", buffer.made_at % kMaxSites);
    }
    JsonObject summary;
    summary.with("index", core.index).with("kind", core.kind == CoreKind::cube ? "cube" : "vector");
    summary.with("block", core.block->index).with("sub_block", core.sub_block_index);
    summary.with("is_cut", core.trace.issued() > core.launch->trace_room(core.index));
    summary.with("sampled_at", core.trace.sampled_at).with("stand_in_at", core.trace.stand_in_at);
    summary.with("steered_at", core.trace.steered_at);
    summary.with("missed_allocations", static_cast<int64_t>(core.trace.missed_allocations));
    return summary.with("issued", std::llround(core.trace.weighted_count())).with("buffers", buffers);
}

}  // namespace

const char* name_of(KernelKind kind) {
    static constexpr const char* kNames[] = {"vector", "vector_only", "cube", "mixed_1_1", "mixed_1_2"};
    return kNames[static_cast<int>(kind)];
}

LaunchState::LaunchState(const Launch& asked)
    : launch(as_the_chip_runs(asked)),
      site(intern(launch.call)),
      cores_per_block(cores_in_block(launch.kind)),
      physical_blocks(blocks_at_once(launch.kind)),
      block_indices(blocks_to_run(launch.block_dim, physical_blocks)),
      logs(core_count()),
      block_index_of(core_count()),
      left_modes_(core_count()) {}

CoreKind LaunchState::kind_at(int place_in_block) const {
    const bool has_cube = launch.kind == KernelKind::cube || cores_per_block > 1;
    return has_cube && place_in_block == 0 ? CoreKind::cube : CoreKind::vector;
}

// Where there are too many cores to trace all, the first ones and the last block are.
int64_t LaunchState::trace_room(int64_t core) const {
    if (settings().trace_directory.empty()) return 0;
    const int64_t room = std::max(settings().max_trace_records / core_count(), kMinRecordsPerCore);
    const bool chosen = core / cores_per_block * cores_per_block * room < settings().max_trace_records;
    return chosen || core >= core_count() - cores_per_block ? room : 0;
}

int64_t LaunchState::log_room() const { return std::max(kMaxTouches / core_count(), kMinTouchesPerCore); }

void LaunchState::collect(Core& core) {
    logs[core.index] = std::move(core.global.log);
    block_index_of[core.index] = core.block_index;
    left_modes_[core.index] = core.left_modes;
    const bool traced = trace_room(core.index) > 0;
    const std::lock_guard lock(mutex_);
    activity.add(core.activity);
    faults.take_from(core.faults);
    if (!core.printed.empty()) printed_[core.index] = std::exchange(core.printed, {});
    if (!traced) return;
    CoreTrace& trace = traces_.emplace_back(std::move(core.trace.kept));
    trace.core = core.index;
    trace.summary = summary_of(core);
}

LeftModes& modes_left_on(CoreKind kind) {
    static LeftModes on_cube, on_vector;
    return kind == CoreKind::cube ? on_cube : on_vector;
}

void LaunchState::pass_on_modes() const {
    for (int place = 0; place < cores_per_block; ++place) modes_left_on(kind_at(place)) = {};
    // A kernel that was stopped did not get to restore its modes.
    for (int64_t core = 0; core < core_count() && !stopped() && !cut_cores; ++core)
        modes_left_on(kind_at(core % cores_per_block)).add(left_modes_[core]);
}

void LaunchState::send_findings() {
    const std::lock_guard lock(mutex_);
    for (const auto& [core, text] : std::exchange(printed_, {}))
        std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
    faults.send_all();
}

std::string LaunchState::save_trace() {
    if (settings().trace_directory.empty()) return "";
    std::vector<JsonObject> described;
    for (const Allocation* allocation : used)
        described.push_back(allocation->describe().with("id", allocation->id));
    JsonObject whole;
    whole.with("kernel", launch.call.name)
        .with("kind", name_of(launch.kind))
        .with("block_dim", launch.block_dim);
    return write_trace(whole.with("core_count", core_count()).with("allocations", described), traces_);
}

}  // namespace tilewright
