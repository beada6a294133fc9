#include "instructions/cube/cube_step.h"

namespace tilewright {

template <typename Visit>
void UnitFlags::for_each_unit(const Core& core, const Operand& result, const Footprint& footprint,
                              Visit&& visit) {
    units_.resize(capacity_of(Space::L0C) / kResultFractalBytes);
    const int64_t start = result.ref.address - core.memory.begin(Space::L0C);
    footprint.merged().for_each_span([&](int64_t offset, int64_t bytes) {
        const int64_t first = std::max<int64_t>(start + offset, 0) / kResultFractalBytes;
        const int64_t end =
            std::min(ceil_div(start + offset + bytes, kResultFractalBytes), std::ssize(units_));
        for (int64_t unit = first; unit < end; ++unit) visit(units_[unit]);
    });
}

bool UnitFlags::acquire(Step& step, int64_t mode, const Operand& result, const Footprint& footprint) {
    if (mode == 0) return true;
    if (!step.require(mode == kKeepsUnitFlag || mode == kTurnsUnitFlag, "unitFlag", mode, "0, 2 or 3"))
        return false;
    const bool writes = step.pipe == Pipe::M;
    Token awaited;
    const Unit* blocked = nullptr;
    for_each_unit(step.core, result, footprint, [&](const Unit& unit) {
        const Token& turn = writes ? unit.read : unit.written;
        if (turn.number > awaited.number) awaited = turn;
        if (unit.is_full == writes) blocked = &unit;
    });
    if (blocked)
        step.fault(writes ? "cube.unit-flag-full" : "cube.unit-flag-empty", writes ? blocked->filled_at : 0);
    const Pipe other = writes ? Pipe::FIX : Pipe::M;
    if (awaited.number > number_of(step.core.order.before(step.pipe)[index_of(other)]))
        step.core.order.wait(step.pipe, awaited, step.site, Reason::unit_flag);
    return true;
}

void UnitFlags::release(Step& step, int64_t mode, const Operand& result, const Footprint& footprint) {
    if (mode == 0) return;
    const bool writes = step.pipe == Pipe::M;
    const Token done = step.core.order.latest(step.pipe);
    for_each_unit(step.core, result, footprint, [&](Unit& unit) {
        (writes ? unit.written : unit.read) = done;
        if (mode == kTurnsUnitFlag) unit.is_full = writes;
        if (writes) unit.filled_at = step.site;
    });
}

void UnitFlags::clear() {
    for (Unit& unit : units_) unit.is_full = false;
}

void clear_unit_flags() { current_core().state<UnitFlags>().clear(); }

}  // namespace tilewright
