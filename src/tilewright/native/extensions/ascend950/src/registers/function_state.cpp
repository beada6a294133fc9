#include "registers/function_state.h"

#include <algorithm>

#include "dispatch/begin_call.h"
#include "registers/register_step.h"
#include "registers/scalars.h"
#include "tilewright/vector_function.h"

namespace tilewright::reg {

AccessOrder& AccessOrder::of_thread() {
    thread_local AccessOrder order;
    order.blocks.resize(capacity_of(Space::UB) / kBlockBytes);
    return order;
}

void FunctionState::enter(Core& core, SiteId site) {
    if (depth_++) return;
    had_data_ = !core.without_data;
    if (!core.open_waits.lets_work(Pipe::V, site)) core.without_data = true;
    order = &AccessOrder::of_thread();
    order->pass({true, true, true, true});
    thread_access = access_in_function;
    turns = loads = stores = 0;
    stored_begin = INT64_MAX, stored_end = 0;
    stamp_ = core.order.issue("vf", Pipe::V, site);
    record_ = core.trace.keeps_latest() ? std::ssize(core.trace.kept.records) - 1 : -1;
    // Its operands are too many to list, so one register stands for them.
    if (record_ >= 0)
        core.trace.add_operand({0, 0, 0, kRegisterBytes, 1, 1, 0, Space::UB, Type::f32, 0, false, false});
}

void FunctionState::leave(Core& core) {
    if (--depth_) return;
    thread_access = nullptr;
    core.without_data = !had_data_;
    // In a cycle, two instructions compute, two load and one stores.
    const uint32_t cycles = std::max({(turns - loads - stores + 1) / 2, (loads + 1) / 2, stores, 1u});
    if (record_ >= 0) core.trace.kept.records[record_].work = {cycles, loads, stores};
    core.activity.bytes += (int64_t{loads} + stores) * kRegisterBytes;
    for (const auto& [carry, site] : held_back) core.fault("register.held-back", site);
    held_back.clear();
}

FunctionScope::FunctionScope(Site site) {
    Core& core = current_core();
    core.state<FunctionState>().enter(core, begin_call(core, {"a vector function", site}));
}

FunctionScope::~FunctionScope() {
    Core& core = current_core();
    FunctionState& function = core.state<FunctionState>();
    function.leave(core);
    if (function.is_open()) return;
    // On the stack below the caller's frame lay the locals of functions that have returned.
    const void *stack_end = core.fiber.stack().data(), *callers_frame = __builtin_dwarf_cfa();
    for (const auto& [count, value] : function.counts) {
        if (count < stack_end || count >= callers_frame) *count = value;
    }
    function.counts.clear();
}

void restore_after_function(uint32_t& count) {
    FunctionState& function = current_core().state<FunctionState>();
    const auto is_known = [&](const auto& each) { return each.first == &count; };
    if (function.is_open() && std::ranges::none_of(function.counts, is_known))
        function.counts.emplace_back(&count, count);
}

int64_t& squeezed_bytes() { return current_core().state<FunctionState>().squeezed_bytes; }

void order_accesses(const Call& call, Barrier barrier) { RegisterStep(call).function.order->pass(barrier); }

}  // namespace tilewright::reg
