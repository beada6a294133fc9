// CrossCoreSetFlag and CrossCoreWaitFlag, and the ids that libraries take from them.
#include "dispatch/begin_call.h"
#include "instructions/cross_core.h"
#include "link/settings.h"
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
    const bool is_cube = core.kind == CoreKind::cube;
    // In a public kernel, the second vector core gives the id that the cube core waits for.
    if (!is_cube && id / kFlagCount == core.sub_block_index) id %= kFlagCount;
    if (!require_pair_id(call, core, id)) return;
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

}  // namespace

void reserve_flags_for_matmuls(Core& core, SiteId site, int64_t objects) {
    FlagUse& use = core.state<FlagUse>();
    use.matmuls_at = site;
    use.matmul_flags = 2 * objects;
}

void reserve_flags_for_sync_all(Core& core, SiteId site) { core.state<FlagUse>().sync_all_at = site; }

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
    const auto group = static_cast<uint32_t>(senders.front() * 3 + mode);
    const int64_t backlog =
        send(core, pipe, site, {static_cast<uint32_t>(id), group, std::ssize(senders), receivers, mode != 0});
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

}  // namespace tilewright
