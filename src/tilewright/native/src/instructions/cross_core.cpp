#include "instructions/cross_core.h"

#include <cstring>
#include <numeric>

#include "dispatch/addressing.h"
#include "dispatch/begin_call.h"
#include "link/settings.h"
#include "machine/allocation.h"
#include "tilewright/rules.h"
#include "tilewright/sync.h"

namespace tilewright {
namespace {

constexpr int64_t kMaxBacklog = 15;
constexpr int64_t kFirstSyncAllFlag = 11, kLastSyncAllFlag = 14;

// The hardware form of SyncAll and the Matmul objects are made of some of the same flags.
struct FlagUse {
    SiteId sync_all_at = 0;
    SiteId clashing_at = 0;
    int64_t clashing_id = 0;
    SiteId matmuls_at = 0;
    int64_t matmul_flags = 0;

    void finish(Core& core) const {
        JsonObject* facts =
            sync_all_at && clashing_at ? core.fault("flag.library-id", clashing_at, sync_all_at) : nullptr;
        if (facts) facts->with("id", clashing_id);
    }
};

Knowledge knowledge_to_send(Core& core, Pipe pipe) {
    core.global.catch_up(pipe, core.order);
    Knowledge knowledge = core.global.knowledge;
    Clock& own = knowledge.in_block[core.index - knowledge.first_core];
    join(own, core.order.after(pipe));
    own[index_of(Pipe::S)] = core.order.after(Pipe::S)[index_of(Pipe::S)];
    core.global.end_epoch();
    ++core.global.knowledge.time;
    return knowledge;
}

void receive(Core& core, SiteId site, uint32_t channel, int64_t receiver, Pipe pipe = Pipe::S) {
    if (pipe != Pipe::S) return core.open_waits.wait(channel, pipe, site);
    std::shared_ptr<const Signal> signal;
    while (!(signal = core.launch->mailboxes.receive(channel, receiver))) yield_fiber(Core::Status::waiting);
    take_signal(core, *signal, site);
}

int64_t send_now(Core& core, Pipe pipe, SiteId site, const Mailboxes::Route& route) {
    const auto sent = core.launch->mailboxes.send(route, core.index, knowledge_to_send(core, pipe), site);
    core.order.issue("signal", pipe, site, sent.identity);
    return sent.backlog;
}

void check_backlog(Core& core, SiteId site, int64_t backlog, int64_t id) {
    if (JsonObject* facts = backlog > kMaxBacklog ? core.fault("flag.counter-overflow", site) : nullptr)
        facts->with("id", id);
}

// The cube core has a set of ids for each vector core.
bool require_pair_id(const Call& call, const Core& core, int64_t id) {
    const bool is_cube = core.kind == CoreKind::cube;
    return require(call, id >= 0 && id < (1 + is_cube) * kFlagCount, "flagId", id,
                   is_cube ? "from 0 to 31" : "from 0 to 15");
}

void set_pair_flag(const Call& call, Core& core, SiteId site, Pipe pipe, int64_t id) {
    if (!require_pair_id(call, core, id)) return;
    const bool is_cube = core.kind == CoreKind::cube;
    const int64_t place = is_cube ? 1 + id / kFlagCount : 0;
    if (core.block->core_count <= std::max<int64_t>(place, 1))
        return void(core.fault("flag.no-partner", site));
    const int64_t receivers[] = {core.global.knowledge.first_core + place};
    const uint32_t channel =
        kFlagCount + (is_cube ? id % kFlagCount : id + core.sub_block_index * kFlagCount);
    check_backlog(core, site,
                  send(core, pipe, site, {channel, static_cast<uint32_t>(core.index), 1, receivers, true}),
                  id);
}

// Among the cores of the launch from `first` to `last`, those of a kind; or of both, given none.
std::vector<int64_t> cores_of(const LaunchState& launch, std::optional<CoreKind> kind, int64_t first,
                              int64_t last) {
    std::vector<int64_t> found;
    for (int64_t core = first; core < last; ++core) {
        if (!kind || launch.kind_at(core % launch.cores_per_block) == *kind) found.push_back(core);
    }
    return found;
}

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

int64_t send(Core& core, Pipe pipe, SiteId site, const Mailboxes::Route& route) {
    if (!core.open_waits.holds(pipe)) return send_now(core, pipe, site, route);
    const std::vector receivers(route.receivers.begin(), route.receivers.end());
    core.open_waits.defer(pipe, [&core, pipe, site, receivers, later = route]() mutable {
        later.receivers = receivers;
        send_now(core, pipe, site, later);
    });
    return 0;
}

void reserve_flags_for_matmuls(Core& core, SiteId site, int64_t objects) {
    FlagUse& use = core.state<FlagUse>();
    use.matmuls_at = site;
    use.matmul_flags = 2 * objects;
}

void require_resident(Core& core, SiteId site) {
    LaunchState& launch = *core.launch;
    launch.joins_blocks = true;
    if (launch.resident()) return;
    if (JsonObject* facts = core.fault("deadlock.too-many-blocks", site)) {
        facts->with("block_dim", launch.launch.block_dim).with("cores", launch.physical_blocks);
    }
    core.stop();
}

Signal make_signal(Core& sender, Pipe pipe, SiteId site) {
    const Work identity = {kLibrary, static_cast<uint32_t>(sender.index),
                           static_cast<uint32_t>(sender.trace.issued())};
    const Signal signal{knowledge_to_send(sender, pipe), identity, site};
    sender.order.issue("signal", pipe, site, identity);
    return signal;
}

void take_signal(Core& receiver, const Signal& signal, SiteId site) {
    receiver.order.issue("await", Pipe::S, site, signal.identity);
    receiver.global.end_epoch();
    receiver.global.knowledge.learn(signal.knowledge);
    receiver.order.learn_everywhere(signal.knowledge.of(receiver.index));
}

void set_cross_core_flag(const Call& call, int64_t mode, Pipe pipe, int64_t id) {
    Core& core = current_core();
    const SiteId site = begin_call(core, call);
    const LaunchState& launch = *core.launch;
    const bool can_pair = settings().flags_pair_cores, pairs = can_pair && mode == kPairMode;
    const char* modes = can_pair ? "0, 1, 2 or 4" : "0, 1 or 2";
    if (!require(call, pairs || (mode >= 0 && mode <= 2), "modeId", mode, modes) || !core.has(pipe)) return;
    if (pairs) return set_pair_flag(call, core, site, pipe, id);
    require(call, id < kFlagCount, "flagId", id, "from 0 to 15");
    id %= kFlagCount;
    if (launch.launch.kind == KernelKind::vector_only) core.fault("reference.flags-unscheduled", site);
    if (launch.launch.kind != KernelKind::vector_only && launch.cores_per_block == 1)
        recommend(call, mode != 1, "modeId", mode, "0 in a kernel with one kind of core");
    FlagUse& use = core.state<FlagUse>();
    if (JsonObject* facts =
            id < use.matmul_flags ? core.fault("reference.matmul-flag", site, use.matmuls_at) : nullptr)
        facts->with("id", id).with("last", use.matmul_flags - 1);
    if (id >= kFirstSyncAllFlag && id <= kLastSyncAllFlag) {
        use.clashing_at = site;
        use.clashing_id = id;
    }
    if (mode == 0) require_resident(core, site);

    const int64_t first = mode == 0 ? 0 : core.global.knowledge.first_core;
    const int64_t last = mode == 0 ? launch.core_count() : first + launch.cores_per_block;
    const CoreKind other_kind = core.kind == CoreKind::cube ? CoreKind::vector : CoreKind::cube;
    const std::vector<int64_t> senders = cores_of(launch, core.kind, first, last);
    const std::vector<int64_t> receivers = mode == 2 ? cores_of(launch, other_kind, first, last) : senders;
    if (receivers.empty()) core.fault("flag.no-partner", site);
    const auto circle = static_cast<uint32_t>(senders.front() * 3 + mode);
    const int64_t backlog = send(
        core, pipe, site, {static_cast<uint32_t>(id), circle, std::ssize(senders), receivers, mode != 0});
    // Between blocks, the backlog seen here would depend on the threads.
    if (mode != 0) check_backlog(core, site, backlog, id);
}

void wait_cross_core_flag(const Call& call, int64_t id, int64_t mode, Pipe pipe) {
    Core& core = current_core();
    const Pipe held = settings().flags_hold_one_pipe && core.has(pipe) ? pipe : Pipe::S;
    if (settings().flags_pair_cores && mode == kPairMode) {
        if (require_pair_id(call, core, id))
            receive(core, begin_call(core, call), kFlagCount + id, core.index, held);
        return;
    }
    require(call, id >= 0 && id < kFlagCount, "flagId", id, "from 0 to 15");
    receive(core, begin_call(core, call), id & (kFlagCount - 1), core.index, held);
}

void sync_all(const Call& call, bool vector_cores_only, const Operand* workspace, int64_t used_cores) {
    Core& core = current_core();
    barrier_all(call);
    const SiteId site = core.site_of(call);
    const LaunchState& launch = *core.launch;
    const bool vectors = vector_cores_only || workspace;
    if (vectors && core.kind == CoreKind::cube) return;
    if (!workspace && !architecture().missing_calls.contains("SyncAll")) core.require_call("SyncAll()", site);
    require_resident(core, site);
    if (!workspace) core.state<FlagUse>().sync_all_at = site;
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
