#include "tilewright/system.h"

#include "dispatch/begin_call.h"
#include "link/settings.h"
#include "machine/launch_state.h"
#include "tilewright/registers.h"
#include "tilewright/sync.h"
#include "tilewright/tensor.h"

namespace tilewright {
namespace {

struct WorkspaceRegister {
    uint8_t* system = nullptr;
};

}  // namespace

Registers& core_registers() { return current_core().state<Registers>(); }

int64_t block_index() { return current_core().block_index; }

int64_t sub_block_index() { return current_core().sub_block_index; }

int64_t cores_of_kind_in_block() {
    const Core& core = current_core();
    return core.kind == CoreKind::cube ? 1 : std::max(core.block->core_count - 1, 1);
}

void flush_scalar_cache(const Call& call, const volatile void* address, bool whole) {
    Core& core = current_core();
    const Stamp stamp = core.order.issue("flush", Pipe::S, begin_call(core, call));
    const auto* line = static_cast<const uint8_t*>(const_cast<const void*>(address));
    if (whole) {
        core.cache.invalidate_all();
        core.trace.held_lines.forget_all();
        core.global.flush(nullptr, stamp);
    } else if (line) {
        core.cache.invalidate(line);
        core.trace.held_lines.forget(line);
        core.global.flush(line, stamp);
    }
}

int64_t read_system_clock(const Call& call) {
    Core& core = current_core();
    core.order.issue("clock", Pipe::S, begin_call(core, call));
    return core.trace.issued();
}

int64_t physical_core_index() {
    const Core& core = current_core();
    return core.block->index % core.launch->physical_blocks * cores_of_kind_in_block() + core.sub_block_index;
}

int64_t program_counter(const Call& call) {
    constexpr int64_t kInstructionBytes = 4;
    return current_core().site_of(call) * kInstructionBytes;
}

uint32_t architecture_version() { return std::stoul(std::to_string(settings().npu_arch), nullptr, 16); }

uint8_t* system_workspace() {
    Core& core = current_core();
    uint8_t* own = core.state<WorkspaceRegister>().system;
    return own ? own : core.launch->launch.system_workspace;
}

void set_system_workspace(uint8_t* workspace) {
    current_core().state<WorkspaceRegister>().system = workspace;
}

uint8_t* user_workspace(uint8_t* workspace) {
    uint8_t* given = current_launch().user_workspace;
    return given ? given : workspace + kSystemWorkspaceBytes;
}

void report_unsized(const Call& call) {
    current_core().fault("parameter.unsized-tensor", current_core().site_of(call));
}

}  // namespace tilewright
