// Arithmetic under a saturation mode that an earlier launch left behind.
#include <string_view>

#include "machine/events.h"
#include "machine/launch_state.h"

namespace tilewright {
namespace {

void check_left_saturation(const InstructionBegins& instruction) {
    const LeftModes& left = instruction.core.left_modes;
    for (const Access& access : instruction.accesses) {
        if (access.effect == Effect::read) continue;
        const bool is_narrow_float = access.type == Type::f16 || access.type == Type::bf16;
        const bool is_cast = is_integer(access.type) && std::string_view(instruction.opcode) == "cast";
        if (const SiteId left_by = is_narrow_float ? left.float_saturation
                                   : is_cast       ? left.cast_saturation
                                                   : 0)
            instruction.core.fault("register.saturation-inherited", instruction.site, left_by);
    }
}

Subscription left_saturation_check{check_left_saturation, Hint::none};

void watch_left_saturation(const LaunchBegins&) {
    LeftModes left = modes_left_on(CoreKind::vector);
    left.add(modes_left_on(CoreKind::cube));
    left_saturation_check.listen_for(hint_if(left.float_saturation || left.cast_saturation, Hint::computes));
}

Subscription left_saturation_watch{watch_left_saturation};

}  // namespace
}  // namespace tilewright
