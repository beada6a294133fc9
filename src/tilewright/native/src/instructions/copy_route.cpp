#include "instructions/copy_route.h"

#include <cstring>
#include <optional>
#include <string>

namespace tilewright {
namespace {

std::optional<Pipe> pipe_between(Space dst, Space src) {
    const auto is_near = [](Space space) { return space == Space::UB || space == Space::L1; };
    if (src == Space::GM && is_near(dst)) return Pipe::MTE2;
    if (dst == Space::GM && is_near(src)) return Pipe::MTE3;
    if (dst == Space::UB && src == Space::UB) return Pipe::V;
    return std::nullopt;
}

}  // namespace

CopyStep::CopyStep(const Call& call, const char* opcode, const Operand& dst, const Operand& src)
    : Step(call, pipe_between(dst.ref.space, src.ref.space).value_or(Pipe::S), opcode),
      call_(call),
      dst_(dst),
      src_(src) {}

bool CopyStep::runs_here() {
    const Space to = dst_.ref.space, from = src_.ref.space;
    if (to == Space::none || from == Space::none) {
        require_space(to == Space::none ? dst_ : src_, to == Space::none ? "dst" : "src", Space::UB);
        core.stop();
    }
    if (pipe == Pipe::S)
        unsupported(call_,
                    (std::string(call_.name) + " from " + name_of(from) + " to " + name_of(to)).c_str());
    return core.block->core_count == 1 || core.memory.has(to == Space::GM ? from : to);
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
