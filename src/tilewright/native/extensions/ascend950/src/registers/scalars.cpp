#include "registers/scalars.h"

#include "dispatch/scalar.h"
#include "registers/function_state.h"

namespace tilewright::reg {
namespace {

void require_inside_tensor(Core& core, uint8_t* address, uint32_t bytes, Effect effect, SiteId site) {
    const Ref memory{address, core.memory.begin(Space::UB), core.memory.end(Space::UB), 0, 0, Space::UB};
    const std::vector<Ref>& tensors = core.raw.exposed.tensors();
    const Ref& tensor = tensors.empty() ? memory : tensors[nearest_tensor(core, address, bytes)];
    if (!is_plainly_inside(core, tensor, address, bytes))
        publish_addressing(core, {tensor, word_of(bytes), bytes}, address - tensor.address, effect, site,
                           Hint::bad_local_address);
}

void require_finished_store(Core& core, const AccessOrder& order, int64_t offset, SiteId site) {
    const AccessOrder::Access& store = order.blocks[offset / kBlockBytes].store;
    if (store.number <= order.stores_before_scalar_loads || !(store.bytes >> offset % kBlockBytes & 1))
        return;
    if (JsonObject* facts = core.fault("register.scalar-load-after-store", site, store.site))
        facts->with("offset", offset);
}

}  // namespace

void access_in_function(uint8_t* address, uint32_t bytes, Effect effect, RawForm form, const void* code) {
    Core& core = *running_core;
    FunctionState& function = core.state<FunctionState>();
    const bool writes = effect != Effect::read;
    // A core that was stopped inside a function has left this in place.
    if (!function.is_open()) thread_access = nullptr;
    if (!function.is_open() || core.memory.space_of(address) != Space::UB) {
        if (writes) return raw_access<Effect::write>(address, bytes, code);
        return (form == RawForm::loose ? loose_read : raw_access<Effect::read>)(address, bytes, code);
    }
    RawPointers::Place& place = core.raw.place_of(code);
    if (place.code != code || !place.range.has(address)) find_memory(core, place, address, code);
    const SiteId site = place.site;
    require_inside_tensor(core, address, bytes, effect, site);
    const int64_t begin = address - core.memory.data();
    publish(LocalAccess{core, site, Pipe::V, effect, word_of(bytes), begin, begin + bytes}, Hint::unordered);
    core.history.record(begin, begin + bytes, Pipe::V, writes, function.stamp_at(site));
    if (writes) return core.shadow.set(address, bytes, 0);
    require_finished_store(core, *function.order, address - core.memory.begin(Space::UB), site);
    // A struct may hold padding, but not at its start.
    const Origin origin = core.shadow.origin(address, form == RawForm::loose || bytes > 8 ? 1 : bytes);
    publish(ScalarValue{core, site, effect, word_of(bytes), bytes, address, address, origin},
            hint_if(origin, Hint::undefined));
}

}  // namespace tilewright::reg
