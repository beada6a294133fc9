// A pointer into local memory stays in the tensor that it came from. A plain access alone shows only that it
// is in some tensor, so a probe (tilewright/probes.h) tells which pointer it was made from.
#include "dispatch/raw_access.h"
#include "tilewright/probes.h"

namespace tilewright {
namespace {

// The end of a tensor is a pointer of it too.
bool holds_pointer(const Ref& tensor, uintptr_t pointer) {
    return reinterpret_cast<uintptr_t>(tensor.begin) <= pointer &&
           pointer <= reinterpret_cast<uintptr_t>(tensor.end);
}

void name_exposed_limit(const CoreEnds& event) {
    if (event.core.raw.exposed.overflowed())
        event.core.fault("limit.pointer-tensors", event.core.launch->site);
}

Subscription exposed_limit{name_exposed_limit};

}  // namespace

PointerBounds bounds_of_pointer(uintptr_t pointer) {
    uintptr_t begin = UINTPTR_MAX, end = 0;
    if (!running_core) return {0, UINTPTR_MAX};
    for (const Ref& tensor : running_core->raw.exposed.tensors()) {
        if (!holds_pointer(tensor, pointer)) continue;
        begin = std::min(begin, reinterpret_cast<uintptr_t>(tensor.begin));
        end = std::max(end, reinterpret_cast<uintptr_t>(tensor.end));
    }
    return end ? PointerBounds{begin, end - begin} : PointerBounds{0, UINTPTR_MAX};
}

void report_pointer_outside(uintptr_t inside, uintptr_t address, size_t bytes, Site where) {
    Core& core = current_core();
    const PointerBounds bounds = bounds_of_pointer(inside);
    if (address - bounds.begin < bounds.bytes) return;
    const auto* reached = reinterpret_cast<const uint8_t*>(address);
    const std::vector<Ref>& tensors = core.raw.exposed.tensors();
    const auto is_reached = [&](const Ref& tensor) {
        return is_plainly_inside(core, tensor, reached, bytes);
    };
    // Else the access itself is reported.
    if (std::ranges::none_of(tensors, is_reached)) return;
    const auto is_own = [&](const Ref& tensor) { return holds_pointer(tensor, inside); };
    const Ref& own = *std::find_if(tensors.rbegin(), tensors.rend(), is_own);
    const Buffer* buffer = core.buffers.find(own.owner);
    // As local_bounds.cpp, which lets a view reach the rest of its buffer with a warning.
    const int64_t offset = reached - core.memory.begin(own.space);
    const bool in_buffer = buffer && offset >= buffer->offset && offset < buffer->offset + buffer->bytes;
    const char* kind = in_buffer ? "local.pointer-leaves-view" : "local.pointer-leaves-tensor";
    if (JsonObject* facts = core.fault(kind, intern({"", where}), buffer ? buffer->made_at : 0))
        facts->with("offset", reached - own.begin).with("bytes", own.end - own.begin);
}

}  // namespace tilewright
