#include "machine/core.h"

#include "link/settings.h"
#include "machine/events.h"
#include "machine/launch_state.h"

namespace tilewright {

constinit thread_local Core* running_core = nullptr;

void Core::start(LaunchState& owner, Block& own_block, int place_in_block) {
    launch = &owner;
    block = &own_block;
    const int64_t first_core = block->position * block->core_count;
    index = first_core + place_in_block;
    const bool follows_cube_core = block->core_count > 1 && place_in_block > 0;
    sub_block_index = follows_cube_core ? place_in_block - 1 : 0;
    block_index = follows_cube_core ? block->index * (block->core_count - 1) + sub_block_index : block->index;
    status = Status::ready;
    last_site = library_site = 0;
    library_depth = 0;
    possible_flags = 0;
    cache.invalidate_all();
    raw.start();
    copied_allocations = 0;
    left_modes = modes_left_on(kind);
    trace.start(launch->trace_room(index));
    order.start();
    activity = {};
    without_data = settings().no_data;
    max_work = (settings().max_work + launch->block_count() - 1) / launch->block_count();
    work_at_advance = 0;
    has_stored = false;
    global.start(index, first_core, launch->log_room());
}

void Core::finish() {
    if (status != Status::finished) {
        if (trace.sampled_at) launch->stopped_by_sampling = true;
        if (trace.stand_in_at) faults.add("timing.needs-data", trace.stand_in_at, 0, block_index);
    }
    trace.finish(last_site);
    publish(CoreEnds{*this});
    for (size_t i = 0; i < states_in_order_.size(); ++i) states_in_order_[i]->finish(*this);
    activity_so_far();
    launch->collect(*this);
    states_in_order_.clear();
    for (auto& state : states_) state.reset();
    buffers.clear();
    shadow.reset();
}

JsonObject* Core::fault(const char* fault_kind, SiteId site, SiteId other) {
    // What follows a guess may be its fault and not the kernel's.
    if (trace.guessed_at() && !std::string_view(fault_kind).starts_with("timeout.")) return nullptr;
    JsonObject* facts = faults.add(fault_kind, site, other, block_index);
    if (facts) facts->with("on_cube", kind == CoreKind::cube).with("sampled", launch->sampled());
    return facts;
}

bool Core::require_call(const char* name, SiteId site) {
    const auto found = architecture().missing_calls.find(std::string_view(name));
    if (found == architecture().missing_calls.end()) return true;
    const MissingCall& missing = found->second;
    if (JsonObject* facts =
            fault(missing.is_undocumented ? "chip.undocumented-call" : "chip.absent-call", site)) {
        facts->with("architecture", settings().architecture_title);
        facts->with("name", name).with("instead", missing.instead);
    }
    return false;
}

void Core::stop() {
    launch->note_stopped();
    while (true) yield_fiber(Status::stopped);
}

void Core::cut_short() {
    ++launch->cut_cores;
    while (true) yield_fiber(Status::stopped);
}

const Activity& Core::activity_so_far() {
    activity.instructions = trace.issued();
    activity.scalar_accesses = trace.scalar_accesses();
    return activity;
}

void report_call_outside_kernel() { end_process("host.kernel-api", {}); }

}  // namespace tilewright
