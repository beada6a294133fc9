// Loads of variables and members that nothing has set. A load may only copy the value, or be one that the
// compiler has moved out of a branch, so the fault is shown only beside harm (findings/kinds/variables.toml).
#include <algorithm>
#include <bitset>
#include <cstring>
#include <span>
#include <utility>

#include "machine/launch_state.h"
#include "machine/signals.h"
#include "machine/stack_paint.h"
#include "machine/subscription.h"
#include "tilewright/probes.h"

namespace tilewright {
namespace {

// By depth below the stack's top.
struct PaintSeen {
    std::bitset<kPaintedBytes> stored;
    std::bitset<kPaintedBytes> reported;
    // A store is seen before it is made, and a wide one may be the compiler's painting of a new variable.
    std::span<const uint8_t> wide_store;
};

// The kernel's own data may look like the paint, if it is narrower than this. A wider load is not excused by
// a store, which may have been to an earlier variable in the same place.
constexpr int64_t kTellingBytes = 4;

// The frame that held the bytes may be gone, and one of the runtime's may lie there.
[[gnu::no_sanitize_address]] bool is_paint(std::span<const uint8_t> bytes) {
    for (const uint8_t *byte = bytes.data(), *end = byte + bytes.size(); byte != end; ++byte) {
        if (*byte != static_cast<uint8_t>(kPaint)) return false;
    }
    return true;
}

void check_variable_set(const PaintAccess& access) {
    Core* core = core_on_this_thread();
    if (!core) return;
    const GuardedRegion& stack = core->fiber.stack();
    const auto depth_of = [&](const uint8_t* address) { return stack.data() + stack.bytes() - 1 - address; };
    const int64_t depth = depth_of(access.address);
    if (depth < access.bytes - 1 || depth >= kPaintedBytes) return;
    auto& [stored, reported, wide_store] = core->state<PaintSeen>();
    const bool was_paint = is_paint(wide_store);
    for (const uint8_t& byte : std::exchange(wide_store, {})) stored[depth_of(&byte)] = !was_paint;
    if (access.effect != Effect::read && access.bytes > int64_t{sizeof kPaint}) {
        wide_store = {access.address, size_t(access.bytes)};
    } else if (access.effect != Effect::read) {
        for (int64_t byte = 0; byte < access.bytes; ++byte) stored[depth - byte] = true;
    } else if (!reported[depth] && (access.bytes >= kTellingBytes || !stored[depth])) {
        reported[depth] = true;
        core->fault("undefined.variable", site_of_code(access.code, core->launch->launch.call));
    }
}

Subscription unset_variable_check{check_variable_set};

}  // namespace

void paint_object(const volatile void* address, size_t bytes) {
    static_assert(kUnsetWord == kPaint);
    auto* first = static_cast<uint8_t*>(const_cast<void*>(address));
    std::memset(first, static_cast<uint8_t>(kPaint), bytes);
    Core* core = core_on_this_thread();
    if (!core) return;
    // What was stored there belonged to an earlier variable.
    const GuardedRegion& stack = core->fiber.stack();
    const int64_t deepest = stack.data() + stack.bytes() - first;
    PaintSeen& seen = core->state<PaintSeen>();
    for (int64_t depth = std::max<int64_t>(deepest - bytes, 0); depth < std::min(deepest, kPaintedBytes);
         ++depth)
        seen.stored[depth] = seen.reported[depth] = false;
}

}  // namespace tilewright
