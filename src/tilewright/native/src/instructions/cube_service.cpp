#include "instructions/cube_service.h"

#include "instructions/moves.h"
#include "instructions/rules.h"
#include "machine/allocation.h"
#include "machine/local_budget.h"
#include "tilewright/matmul.h"
#include "tilewright/system.h"

namespace tilewright {
namespace {

constexpr int64_t kStageAlignment = 512;
constexpr int64_t kMaxMatmuls = 4;

struct CubeClient {
    bool is_registered = false;
    const void* workspace = nullptr;
    int64_t staged_bytes = 0;
    int64_t l1_bytes = 0;  // of its own buffers, fixed at their first use
    Stage to_l1;
};

Core& cube_of(const Core& core) { return *core.block->cores[0]; }

}  // namespace

bool register_matmuls(const Call& call, const void* workspace, int64_t objects) {
    Core& core = current_core();
    recommend(call, objects <= kMaxMatmuls, "the number of objects", objects, "at most 4");
    if (core.block->core_count == 1) return false;
    recommend_before_buffers(core, core.site_of(call));
    reserve_flags_for_matmuls(core, core.site_of(call), objects);
    CubeClient& client = core.state<CubeClient>();
    client.is_registered = core.kind == CoreKind::vector;
    client.workspace = workspace;
    return !client.is_registered;
}

bool is_for_the_cube(const Operand& dst) {
    return dst.ref.space == Space::L1 && current_core().state<CubeClient>().is_registered;
}

// The request travels through GM, so it follows the caller's earlier stores.
OnCube::OnCube(const Call& call) : caller_(current_core()) {
    if (architecture().is_coupled()) caller_.order.barrier_all(caller_.library_site);
    if (caller_.has(Pipe::M)) return;
    const Signal request = make_signal(caller_, Pipe::MTE3, caller_.library_site);
    Core& cube = cube_of(caller_);
    act_as(cube);
    library_.emplace(call);
    take_signal(cube, request, cube.library_site);
}

OnCube::~OnCube() {
    if (architecture().is_coupled()) caller_.order.barrier_all(caller_.library_site);
    library_.reset();
    act_as(caller_);
}

std::optional<Signal> OnCube::reply(Pipe pipe) const {
    if (!library_) return std::nullopt;
    return make_signal(current_core(), pipe, current_core().library_site);
}

void await(const std::optional<Signal>& reply) {
    if (reply) take_signal(current_core(), *reply, current_core().library_site);
}

void yield_to_partner() {
    const Core& core = current_core();
    if (core.kind == CoreKind::vector && core.block->core_count > 2) yield_fiber(Core::Status::waiting);
}

Operand Stage::room_for(const Call& call, const Operand& like, int64_t bytes) {
    Core& core = current_core();
    CubeClient& client = core.state<CubeClient>();
    if (bytes > bytes_) {
        offset_ = client.staged_bytes;
        bytes_ = round_up(bytes, kStageAlignment);
        client.staged_bytes += bytes_;
    }
    const Ref workspace = locate(client.workspace ? client.workspace : system_workspace());
    const Allocation* allocation = allocation_of(workspace);
    const int64_t room = allocation ? allocation->data() + allocation->bytes - workspace.address : 0;
    if (room < kSystemWorkspaceBytes) {
        if (core.has(Pipe::M)) unsupported(call, "a Matmul input in UB of a coupled core, with no workspace");
        if (JsonObject* facts = core.fault("matmul.no-workspace", core.library_site))
            facts->with("bytes", room);
        core.stop();
    }
    const int64_t lanes = std::max(core.block->core_count - 1, 1);
    const int64_t share = kSystemWorkspaceBytes / (core.launch->block_count() * lanes) & -kStageAlignment;
    if (client.staged_bytes > share)
        unsupported(call, "Matmul tensors in UB that together outgrow the system workspace");
    const int64_t start = (core.block->position * lanes + core.sub_block_index) * share + offset_;
    return after_bytes({workspace, like.type, like.element_bytes}, start);
}

Operand in_cube_memory(const Operand& operand) {
    Core& core = current_core();
    if (core.has(Pipe::M) || operand.ref.space != Space::L1) return operand;
    Core& cube = cube_of(core);
    int64_t& own_bytes = core.state<CubeClient>().l1_bytes;
    if (!own_bytes) {
        own_bytes = core.state<LocalBudget>().high_water(Space::L1);
        const int64_t lanes = core.block->core_count - 1;
        cube.state<LocalBudget>().claim(Space::L1, lanes, own_bytes, lanes * own_bytes, core.library_site);
    }
    const auto moved = [&](uint8_t* address) {
        return cube.memory.begin(Space::L1) + core.sub_block_index * own_bytes +
               (address - core.memory.begin(Space::L1));
    };
    const Ref& ref = operand.ref;
    return {{moved(ref.address), ref.end ? moved(ref.begin) : nullptr, ref.end ? moved(ref.end) : nullptr, 0,
             0, Space::L1},
            operand.type,
            operand.element_bytes};
}

void copy_to_cube(const Call& call, const Operand& dst, const Operand& src,
                  const std::function<void(const Operand&, const Operand&)>& issue) {
    const LibraryCall library(call);
    const Operand near = in_cube_memory(dst);
    Operand source = src;
    const bool is_staged = src.ref.space == Space::UB;
    if (is_staged) {
        const Footprint rest{(src.ref.end ? src.ref.end : current_core().memory.end(Space::UB)) -
                             src.ref.address};
        source = current_core().state<CubeClient>().to_l1.room_for(call, src, rest.bytes);
        copy_spans(call, source, rest, src, rest);
    }
    std::optional<Signal> reply;
    {
        const OnCube cube(call);
        issue(near, source);
        if (is_staged) reply = cube.reply(Pipe::MTE2);
    }
    await(reply);
}

}  // namespace tilewright
