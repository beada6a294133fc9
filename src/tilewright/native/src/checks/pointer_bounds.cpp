// A pointer into local memory stays in the tensor that it came from. A plain access alone shows only that it
// is in some tensor, so a probe (tilewright/probes.h) tells which pointer it was made from.
#include <map>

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

// For members, and for variables that were given a pointer outside its tensor: an address inside, by the
// variable and its value. It is 0 if two objects have that value in one member, for different tensors.
struct PointerOrigins {
    std::map<std::pair<uintptr_t, uintptr_t>, uintptr_t> inside;
};

// The address that says which tensor the pointer belongs to.
uintptr_t anchor_of(Core& core, HeldPointer pointer) {
    if (!pointer.variable) return pointer.value;
    const auto& inside = core.state<PointerOrigins>().inside;
    const auto found = inside.find({pointer.variable, pointer.value});
    return found == inside.end() ? pointer.value : found->second;
}

PointerBounds bounds_around(const Core& core, uintptr_t pointer) {
    uintptr_t begin = UINTPTR_MAX, end = 0;
    for (const Ref& tensor : core.raw.exposed.tensors()) {
        if (!holds_pointer(tensor, pointer)) continue;
        begin = std::min(begin, reinterpret_cast<uintptr_t>(tensor.begin));
        end = std::max(end, reinterpret_cast<uintptr_t>(tensor.end));
    }
    return end ? PointerBounds{begin, end - begin} : PointerBounds{0, UINTPTR_MAX};
}

[[gnu::noinline]] PointerBounds find_bounds(Core& core, RawPointers::Bounds& kept, HeldPointer pointer) {
    const PointerBounds found = bounds_around(core, anchor_of(core, pointer));
    kept = {pointer.variable, pointer.value, core.raw.calls, {found.begin, found.bytes}};
    return found;
}

RawPointers::Bounds& kept_bounds(Core& core, uintptr_t value) {
    return core.raw.bounds[(value * 0x9E3779B97F4A7C15 >> 60) % core.raw.bounds.size()];
}

}  // namespace

PointerBounds bounds_of_pointer(uintptr_t variable, uintptr_t value) noexcept {
    if (!running_core) return {0, UINTPTR_MAX};
    Core& core = *running_core;
    RawPointers::Bounds& kept = kept_bounds(core, value);
    if (kept.value != value || kept.variable != variable || kept.given_at != core.raw.calls)
        return find_bounds(core, kept, {variable, value});
    return {kept.range.begin, kept.range.bytes};
}

uintptr_t note_pointer_origin(HeldPointer pointer, HeldPointer origin, bool is_member) {
    if (!running_core || running_core->raw.exposed.tensors().empty()) return pointer.value;
    Core& core = *running_core;
    kept_bounds(core, pointer.value) = {};
    auto& inside = core.state<PointerOrigins>().inside;
    const std::pair key{pointer.variable, pointer.value};
    const uintptr_t anchor = anchor_of(core, origin);
    const PointerBounds bounds = bounds_around(core, anchor);
    if (is_member) {
        // Other objects may still hold the earlier values.
        uintptr_t& known = inside.try_emplace(key, anchor).first->second;
        if (known != anchor && bounds_around(core, known) != bounds) known = 0;
    } else if (bounds.begin && pointer.value - bounds.begin < bounds.bytes) {
        inside.erase(key);
    } else {
        inside[key] = anchor;
    }
    return pointer.value;
}

uintptr_t origin_of_stray(HeldPointer pointer) {
    const uintptr_t anchor = running_core ? anchor_of(*running_core, pointer) : 0;
    return anchor == pointer.value ? 0 : anchor;
}

void report_pointer_outside(HeldPointer pointer, uintptr_t address, size_t bytes, Site where) {
    Core& core = current_core();
    const uintptr_t inside = anchor_of(core, pointer);
    const PointerBounds bounds = bounds_around(core, inside);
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
