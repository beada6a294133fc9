// SyncAll, IBSet and IBWait, the turns of deterministic sums, and GroupBarrier.
#include <cstring>
#include <numeric>

#include "dispatch/addressing.h"
#include "dispatch/begin_call.h"
#include "instructions/cross_core.h"
#include "link/settings.h"
#include "machine/allocation.h"
#include "tilewright/rules.h"
#include "tilewright/sync.h"

namespace tilewright {
namespace {

// The real thing counts in this memory, from zero, with a block for each counter. Here it is only looked at.
struct Counter {
    int32_t value = 0;
    bool is_undefined = false;
};

Counter counter_at(SiteId site, const Operand& workspace, int64_t place) {
    const Allocation* allocation = allocation_of(workspace.ref);
    const int64_t begin = allocation ? workspace.ref.address - allocation->data() + place * kBlockBytes : -1;
    if (begin < 0 || begin + 4 > allocation->bytes || settings().timing_only) return {};
    Counter counter{0, global_origin(*allocation, begin, begin + 4, site) != 0};
    std::memcpy(&counter.value, allocation->data() + begin, sizeof counter.value);
    return counter;
}

void check_counter(Core& core, SiteId site, const Operand& workspace, int64_t count, const Counter& counter) {
    check_address(core, site,
                  {workspace.ref, workspace.type, "gmWorkspace", Effect::read, 4, {count * kBlockBytes}});
    if (counter.is_undefined) {
        core.fault("undefined.sync-workspace", site);
    } else if (JsonObject* facts =
                   counter.value ? core.fault("reference.counters-not-zero", site) : nullptr) {
        facts->with("value", counter.value);
    }
}

// Which counter of the workspace the two cores meet at.
int64_t counter_of(const Core& core, const Post& post) {
    return core.launch->launch.block_dim * (post.vector_cores_only ? 1 : 2) * post.event + post.block;
}

// One for each block of each allocation, so that calls which disagree about the counter never meet.
uint32_t post_channel(const Core& core, const Post& post) {
    const Ref& place = post.workspace.ref;
    const Allocation* allocation = allocation_of(place);
    const uint32_t block =
        (allocation ? place.address - allocation->data() : 0) / kBlockBytes + counter_of(core, post);
    return kFirstBlockPost + (place.owner % 64 << 25 | block % (1 << 25));
}

// These channels count down from the last, one for each 512 B of each allocation.
uint32_t barrier_channel(const Groups& groups) {
    const Ref place = locate(groups.workspace);
    const Allocation* allocation = allocation_of(place);
    return ~static_cast<uint32_t>(allocation ? place.owner << 20 | (place.address - allocation->data()) >> 9
                                             : 0);
}

// For the syncs that only vector cores take part in. False on a cube core.
bool begin_vector_sync(Core& core, const Call& call) {
    if (core.kind == CoreKind::cube) return false;
    barrier_all(call);
    require_resident(core, core.site_of(call));
    return true;
}

}  // namespace

void sync_all(const Call& call, bool vector_cores_only, const Operand* workspace, int64_t used_cores) {
    Core& core = current_core();
    barrier_all(call);
    const SiteId site = core.site_of(call);
    const LaunchState& launch = *core.launch;
    const bool vectors = vector_cores_only || workspace;
    if (vectors && core.kind == CoreKind::cube) return;
    if (!workspace && !architecture().missing_calls.contains("SyncAll")) core.require_call("SyncAll()", site);
    require_resident(core, site);
    if (!workspace) reserve_flags_for_sync_all(core, site);
    if (!workspace && launch.launch.kind == KernelKind::vector_only)
        core.fault("deadlock.vector-only-sync", site);
    if (workspace) recommend(call, vector_cores_only, "isAIVOnly", 0, "true in the form with a workspace");
    if (!vectors && core.kind == CoreKind::vector && launch.cores_per_block == 1)
        core.fault("reference.sync-without-cube", site);

    const int64_t vector_cores = launch.launch.block_dim * std::max(launch.cores_per_block - 1, 1);
    require(call, used_cores <= vector_cores, "usedCores", used_cores, "at most the number of vector cores");
    auto members =
        cores_of(launch, vectors ? std::optional(CoreKind::vector) : std::nullopt, 0, launch.core_count());
    if (used_cores > 0 && used_cores < std::ssize(members)) members.resize(used_cores);
    const int64_t rank = std::find(members.begin(), members.end(), core.index) - members.begin();
    if (rank == std::ssize(members)) return;
    const Counter before = workspace ? counter_at(site, *workspace, rank) : Counter{};
    send(core, Pipe::S, site,
         {kSyncAll, static_cast<uint32_t>(members.size()), std::ssize(members), members, false});
    receive(core, site, kSyncAll, core.index);
    if (!workspace) return;
    // Another core may clear the counter until all have arrived, and use its memory again once they have.
    Counter counter = counter_at(site, *workspace, rank);
    if (!before.value) counter.value = 0;
    check_counter(core, site, *workspace, std::ssize(members), counter);
}

void post_to_block(const Call& call, const Post& post) {
    Core& core = current_core();
    constexpr int64_t kReceivers[] = {Mailboxes::kAnyCore};
    if (!begin_vector_sync(core, call)) return;
    const SiteId site = core.site_of(call);
    const int64_t place = counter_of(core, post);
    check_counter(core, site, post.workspace, place + 1, counter_at(site, post.workspace, place));
    send(core, Pipe::S, site,
         {post_channel(core, post), static_cast<uint32_t>(core.index), 1, kReceivers, false});
}

void wait_for_block(const Call& call, const Post& post) {
    Core& core = current_core();
    if (begin_vector_sync(core, call))
        receive(core, core.site_of(call), post_channel(core, post), Mailboxes::kAnyCore);
}

void notify_next_core(const Call& call) {
    Core& core = current_core();
    if (!begin_vector_sync(core, call)) return;
    std::vector<int64_t> next =
        cores_of(*core.launch, CoreKind::vector, core.index + 1, core.launch->core_count());
    if (next.size() > 1) next.resize(1);
    send(core, Pipe::S, core.site_of(call), {kNextCore, static_cast<uint32_t>(core.index), 1, next, false});
}

void wait_for_previous_core(const Call& call) {
    Core& core = current_core();
    if (begin_vector_sync(core, call) && !cores_of(*core.launch, CoreKind::vector, 0, core.index).empty()) {
        receive(core, core.site_of(call), kNextCore, core.index);
    }
}

void arrive_at_barrier(const Call& call, const Groups& groups, int64_t index) {
    Core& core = current_core();
    if (core.kind == CoreKind::cube) return;
    const SiteId site = begin_call(core, call);
    if (!require(call, index < groups.arriving, "arriveIndex", index,
                 "less than the number of arriving cores"))
        return;
    require_resident(core, site);
    std::vector<int64_t> waiters(std::min(groups.waiting, core.launch->core_count()));
    std::iota(waiters.begin(), waiters.end(), 0);
    send(core, Pipe::MTE3, site, {barrier_channel(groups), 0, groups.arriving, waiters, false, index});
}

void wait_at_barrier(const Call& call, const Groups& groups, int64_t index) {
    Core& core = current_core();
    if (core.kind == CoreKind::cube) return;
    if (require(call, index < groups.waiting, "waitIndex", index, "less than the number of waiting cores"))
        receive(core, begin_call(core, call), barrier_channel(groups), index);
}

}  // namespace tilewright
