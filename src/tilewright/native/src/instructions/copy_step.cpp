#include "instructions/copy_step.h"

#include <cstring>
#include <string>

namespace tilewright {

CopyStep::CopyStep(const Call& call, const char* opcode, const Operand& dst, const Operand& src)
    : Step(call, architecture().route(src.ref.space, dst.ref.space).pipe.value_or(Pipe::S), opcode),
      dst_(dst),
      src_(src) {}

bool CopyStep::runs_here() {
    const Space to = dst_.ref.space, from = src_.ref.space;
    if (to == Space::none || from == Space::none) {
        require_space(to == Space::none ? dst_ : src_, to == Space::none ? "dst" : "src", Space::UB);
        core.stop();
    }
    if (!require_route(from, to)) core.stop();
    // L0C and the cube's tables have copies of their own, which convert; so have the routes between cores.
    const bool in_one_core = from == Space::GM || to == Space::GM || from == to;
    const bool is_plain = from != Space::L0C && to <= Space::L1 && in_one_core;
    if (pipe == Pipe::S || !is_plain) {
        if (JsonObject* facts = fault("unsupported.pair"))
            facts->with("source", name_of(from)).with("target", name_of(to));
        core.stop();
    }
    if (core.block->core_count > 1 && !core.memory.has(to == Space::GM ? from : to)) return false;
    require_type(src_.type, "copy");
    return true;
}

void CopyStep::declare(const Footprint& written, const Footprint& read, int64_t global_alignment) {
    const bool to_global = dst_.ref.space == Space::GM;
    writes(dst_, "dst", written, to_global ? global_alignment : 0,
           to_global ? store_effect(core) : Effect::write);
    reads(src_, "src", read, src_.ref.space == Space::GM ? global_alignment : 0);
}

void CopyStep::move(int64_t dst_offset, int64_t src_offset, int64_t bytes) {
    uint8_t* to = dst_.ref.address + dst_offset;
    const uint8_t* from = src_.ref.address + src_offset;
    if (src_.ref.space == Space::GM) return load(to, src_, src_offset, bytes);
    if (dst_.ref.space == Space::GM) return store(dst_, dst_offset, from, bytes);
    if (!inputs_defined()) core.shadow.copy(to, from, bytes);
    std::memmove(to, from, bytes);
}

}  // namespace tilewright
