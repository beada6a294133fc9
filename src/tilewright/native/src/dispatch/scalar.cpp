#include "dispatch/scalar.h"

#include <cstring>
#include <utility>

#include "dispatch/begin_call.h"
#include "dispatch/global_access.h"
#include "dispatch/raw_access.h"
#include "machine/events.h"
#include "tilewright/tensor.h"

namespace tilewright {
namespace {

// Accesses of this size get code of their own, in which the masks are constants.
constexpr int64_t kUsualBytes = 4;

struct Nowhere {
    std::vector<uint8_t> bytes;
};

// Stands in for memory that is not there.
uint8_t* nowhere(Core& core, int64_t bytes) {
    std::vector<uint8_t>& spare = core.state<Nowhere>().bytes;
    spare.resize(std::max<size_t>({spare.size(), sizeof(uint64_t), static_cast<size_t>(bytes)}));
    poison(spare.data(), bytes);
    return spare.data();
}

// The value of a raw store is not known yet.
enum class Use { read, write, raw_read, loose_read, raw_write, read_past_cache, write_past_cache };

constexpr Effect effect_of(Use use) {
    return use == Use::write || use == Use::raw_write || use == Use::write_past_cache ? Effect::write
                                                                                      : Effect::read;
}

// How many of the bytes that are read must be defined. A struct may hold padding, but not at its start.
constexpr int64_t defined_bytes(Use use, int64_t bytes) {
    return use == Use::loose_read || (use == Use::raw_read && bytes > 8) ? 1 : bytes;
}

[[gnu::noinline]] void publish_global_access(Core& core, const Allocation& allocation, Type type,
                                             int64_t begin, int64_t bytes, Effect effect, SiteId site,
                                             bool unordered) {
    publish(GlobalAccess{core, site, Pipe::S, effect, type, allocation, {begin, bytes}},
            hint_if(unordered, Hint::unordered) |
                hint_if(are_different_floats(type, allocation.type), Hint::other_float_type));
}

// Code that both halves of a mixed kernel run may name the other half's memory.
bool is_other_halfs(const Core& core, Space space) {
    return core.block->core_count > 1 && space != Space::none && !core.memory.has(space);
}

template <Use use>
[[gnu::always_inline]] inline void record_local(Core& core, uint8_t* address, int64_t bytes, Type type,
                                                const void* value, SiteId site) {
    constexpr Effect effect = effect_of(use);
    constexpr bool writes = effect == Effect::write;
    const int64_t begin = address - core.memory.data(), end = begin + bytes;
    const Stamp stamp = core.order.issue_scalar(writes ? Trace::local_write : Trace::local_read, site);
    if ((begin & 31) + bytes <= kBlockBytes) [[likely]] {
        core.history.record_in_block(begin, end, Pipe::S, writes, stamp);
    } else {
        core.history.record(begin, end, Pipe::S, writes, stamp);
    }
    if (writes) core.shadow.set(address, bytes, 0);
    const Origin origin = writes ? 0 : core.shadow.origin(address, defined_bytes(use, bytes));
    publish(ScalarValue{core, site, effect, type, bytes, address, writes ? value : address, origin},
            hint_if(origin, Hint::undefined));
}

template <Use use>
[[gnu::always_inline]] inline uint8_t* touch_local(Core& core, Elements tensor, int64_t offset,
                                                   const void* value, SiteId site) {
    constexpr Effect effect = effect_of(use);
    const int64_t bytes = tensor.element_bytes;
    uint8_t* address = tensor.ref.address + offset;
    if (!is_plainly_inside(core, tensor.ref, address, bytes)) [[unlikely]] {
        if (is_other_halfs(core, tensor.ref.space)) return nowhere(core, bytes);
        publish_addressing(core, tensor, offset, effect, site, Hint::bad_local_address);
    } else if (Subscription<Addressing>::wants(Hint::none)) [[unlikely]] {
        publish_addressing(core, tensor, offset, effect, site, Hint::none);
    }
    const int64_t begin = address - core.memory.data();
    const bool unordered =
        (begin & 31) + bytes > kBlockBytes ||
        core.history.may_conflict(begin, effect == Effect::write, core.order.before(Pipe::S));
    publish(LocalAccess{core, site, Pipe::S, effect, tensor.type, begin, begin + bytes},
            hint_if(unordered, Hint::unordered));
    record_local<use>(core, address, bytes, tensor.type, value, site);
    return address;
}

// Reads of an input that have no hint need not enter the runtime, unless a check wants to hear of them.
void allow_quick_reads(Core& core, const Allocation& input, Type type, int64_t element_bytes) {
    if (type != input.type && input.type != Type::opaque) return;
    if (Subscription<Addressing>::wants(Hint::none) || Subscription<GlobalAccess>::wants(Hint::none) ||
        Subscription<ScalarValue>::wants(Hint::none))
        return;
    if (!input.plainly_defined(0, input.bytes) || core.without_data || core.trace.is_profiled) return;
    core.trace.input_reads.allow(input.id, type, input.data(), input.data() + input.bytes - element_bytes,
                                 core.trace.scalar_count(Trace::global_read));
}

template <Use use>
[[gnu::always_inline]] inline void record_global(Core& core, Allocation& allocation, uint8_t* address,
                                                 int64_t bytes, Type type, const void* value, SiteId site) {
    constexpr Effect effect = effect_of(use);
    constexpr bool writes = effect == Effect::write;
    const int64_t begin = address - allocation.data(), end = begin + bytes;
    if (core.without_data) [[unlikely]]
        stop_at_instruction_limit(core, site);
    note_reach(core, allocation, begin, end, writes ? bytes : 0, site);
    const bool shared = allocation.may_conflict(effect);
    const bool unordered = shared && (core.copied_allocations >> allocation.id % 64 & 1);
    if (unordered || are_different_floats(type, allocation.type) ||
        Subscription<GlobalAccess>::wants(Hint::none)) [[unlikely]] {
        publish_global_access(core, allocation, type, begin, bytes, effect, site, unordered);
    }
    const Stamp stamp = core.order.issue_scalar(writes ? Trace::global_write : Trace::global_read, site);
    if (core.trace.is_profiled) [[unlikely]] {
        core.trace.count_global_access(address, allocation.id, begin, writes);
        if (use == Use::read_past_cache || use == Use::write_past_cache)
            core.trace.held_lines.forget(address);
    }
    // These may let other cores run, so the value is looked at only afterwards.
    if (writes) hold_back_possible_flag(core, allocation, {begin, bytes}, type, site);
    // After a guess, a store may go astray, and then seem to race.
    if (shared && !(writes && core.trace.guessed_at()))
        log_global(core, allocation, {begin, bytes}, Pipe::S, effect, stamp);
    Origin origin = 0;
    SiteId cached_at = 0;
    if (writes) {
        if (use == Use::write_past_cache) {
            core.cache.invalidate(address);
        } else if (const SiteId copied_at = core.cache.write(address, bytes, site)) {
            publish(StoreToStaleLine{core, site, allocation, begin, copied_at});
        }
        if (use != Use::write_past_cache && !Subscription<ScalarValue>::wants(Hint::none) &&
            allocation.note_first_cached_store(begin, bytes)) [[likely]] {
            return;
        }
        if (use == Use::raw_write) {
            note_raw_store(core, allocation, address, bytes, type, site);
            return;
        }
        allocation.note_store(begin, end, value);
    } else {
        if (shared && use != Use::read_past_cache) cached_at = core.cache.read(address, bytes, site);
        if (const SiteId skipped_at = allocation.skipped_at.load(std::memory_order_relaxed)) {
            origin = origin_of(Cause::skipped, skipped_at);
        } else if (!allocation.plainly_defined(begin, end)) {
            origin = global_origin(allocation, begin, begin + defined_bytes(use, bytes), site);
        } else if (!shared && type != Type::opaque) {
            allow_quick_reads(core, allocation, type, bytes);
        }
    }
    publish(ScalarValue{core, site, effect, type, bytes, address, writes ? value : address, origin,
                        &allocation, cached_at},
            hint_if(origin, Hint::undefined) | hint_if(cached_at, Hint::changed_since_cached));
}

template <Use use>
[[gnu::always_inline]] inline uint8_t* touch_global(Core& core, Elements tensor, int64_t offset,
                                                    const void* value, SiteId site) {
    constexpr Effect effect = effect_of(use);
    constexpr bool writes = effect == Effect::write;
    const int64_t bytes = tensor.element_bytes;
    uint8_t* address = tensor.ref.address + offset;
    Allocation* allocation = allocation_of(tensor.ref);
    const int64_t begin = allocation ? allocation->offset_of(address) : -1, end = begin + bytes;
    if (begin < 0 || end > allocation->bytes || (tensor.ref.end && address + bytes > tensor.ref.end) ||
        (writes && allocation->read_only())) [[unlikely]] {
        publish_addressing(core, tensor, offset, effect, site, Hint::bad_global_address);
        if (!allocation) return address;
        if (begin < 0 || end > allocation->usable_bytes) return nowhere(core, bytes);
    } else if (Subscription<Addressing>::wants(Hint::none)) [[unlikely]] {
        publish_addressing(core, tensor, offset, effect, site, Hint::none);
    }
    if ((use == Use::read || use == Use::write) && bytes == kUsualBytes) {
        record_global<use>(core, *allocation, address, kUsualBytes, tensor.type, value, site);
    } else {
        record_global<use>(core, *allocation, address, bytes, tensor.type, value, site);
    }
    return address;
}

template <Use use>
[[gnu::noinline]] uint8_t* touch(Core& core, Elements tensor, int64_t offset, const void* value,
                                 SiteId site) {
    return tensor.ref.space == Space::GM ? touch_global<use>(core, tensor, offset, value, site)
                                         : touch_local<use>(core, tensor, offset, value, site);
}

// GetValue and SetValue. One function for each memory, or each would pay for the other's frame.
template <Use use, bool in_gm>
[[gnu::noinline]] uint8_t* touch_by_call(const Call& call, Elements tensor, int64_t offset,
                                         const void* value) {
    Core& core = current_core();
    if (use == Use::write && core.raw.store.allocation) [[unlikely]] {
        settle_store(core);
    }
    return in_gm ? touch_global<use>(core, tensor, offset, value, core.site_of(call))
                 : touch_local<use>(core, tensor, offset, value, core.site_of(call));
}

// Usually the access lies in the tensor that this place reached last.
template <Use use>
[[gnu::always_inline]] inline void touch_raw_local(Core& core, RawPointers::Place& place, uint8_t* address,
                                                   uint32_t bytes, SiteId site) {
    const std::vector<Ref>& tensors = core.raw.exposed.tensors();
    const auto is_inside = [&] {
        return place.tensor < tensors.size() &&
               is_plainly_inside(core, tensors[place.tensor], address, bytes);
    };
    if (!tensors.empty() && !is_inside()) place.tensor = nearest_tensor(core, address, bytes);
    const Ref memory{address,    core.memory.begin(place.space), core.memory.end(place.space), 0, 0,
                     place.space};
    const Ref& tensor = tensors.empty() ? memory : tensors[place.tensor];
    touch_local<use>(core, {tensor, word_of(bytes), bytes}, address - tensor.address, nullptr, site);

    const int64_t page = (address - core.memory.data()) & -AccessHistory::kPageBytes;
    const uint8_t* begin = std::max(core.memory.data() + page, tensor.begin);
    const int64_t count = std::min(core.memory.data() + page + AccessHistory::kPageBytes, tensor.end) - begin;
    if (count <= 0 || !is_plainly_inside(core, tensor, begin, count) ||
        core.history.may_conflict(page, effect_of(use) == Effect::write, core.order.before(Pipe::S)) ||
        Subscription<Addressing>::wants(Hint::none) || Subscription<LocalAccess>::wants(Hint::none))
        return;
    place.passed = {reinterpret_cast<uintptr_t>(begin), static_cast<uintptr_t>(count)};
    place.passed_at = core.raw.calls;
}

// False if operator() has not handed out the element.
template <Use use>
[[gnu::noinline]] bool touch_reference(Core& core, uint8_t* address, uint32_t bytes) {
    const auto& references = core.raw.references;
    const size_t count = core.raw.reference_count;
    for (size_t age = 1; age <= std::min(count, references.size()); ++age) {
        const auto& [element, tensor, site] = references[(count - age) % references.size()];
        if (!element.has(address)) continue;
        const Type type = bytes == tensor.element_bytes ? tensor.type : word_of(bytes);
        touch<use>(core, {tensor.ref, type, bytes}, address - tensor.ref.address, nullptr, site);
        return true;
    }
    return false;
}

template <Use use>
[[gnu::noinline]] void touch_raw_global(Core& core, Allocation& allocation, uint8_t* address, uint32_t bytes,
                                        SiteId site) {
    constexpr bool reads = effect_of(use) == Effect::read;
    const bool is_inside = address + bytes <= allocation.data() + allocation.bytes;
    // Tiling data has checks of its own, and the time to load it is part of a kernel's start.
    if (reads && allocation.role == Role::tiling && is_inside) return;
    const Type type = bits_of(allocation.type) == 8 * int64_t{bytes} ? allocation.type : word_of(bytes);
    const auto pointer = [&] { return Ref{address, address, nullptr, allocation.id, 0, Space::GM}; };
    if (reads && type != Type::opaque &&
        core.trace.input_reads.take(pointer(), type, address, address + bytes))
        return;
    if (!is_inside || (!reads && allocation.read_only()) || Subscription<Addressing>::wants(Hint::none))
        [[unlikely]] {
        touch<use>(core, {pointer(), type, bytes}, 0, nullptr, site);
        return;
    }
    if (use != Use::loose_read && bytes == kUsualBytes)
        return record_global<use>(core, allocation, address, kUsualBytes, type, nullptr, site);
    record_global<use>(core, allocation, address, bytes, type, nullptr, site);
}

template <Use use>
[[gnu::noinline]] void touch_any_raw(Core& core, uint8_t* address, uint32_t bytes, const void* code) {
    // Not at a load: g++ announces both sides of a struct's copy before it makes it.
    if (effect_of(use) == Effect::write && core.raw.store.allocation) settle_store(core);
    if (core.raw.reference_count && touch_reference<use>(core, address, bytes)) return;
    RawPointers::Place& place = core.raw.place_of(code);
    if (place.code != code || !place.range.has(address)) find_memory(core, place, address, code);
    if (place.space == Space::none) return;
    const SiteId site = core.library_site ? core.library_site : place.site;
    if (place.space == Space::GM) return touch_raw_global<use>(core, *place.allocation, address, bytes, site);
    touch_raw_local<use>(core, place, address, bytes, site);
}

template <Use use>
[[gnu::noinline]] void record_raw_local(Core& core, uint8_t* address, uint32_t bytes, SiteId site) {
    if (bytes == kUsualBytes) return record_local<use>(core, address, kUsualBytes, Type::u32, nullptr, site);
    record_local<use>(core, address, bytes, word_of(bytes), nullptr, site);
}

// Usually a load or store reaches the memory that it reached last.
template <Use use>
[[gnu::always_inline]] inline void touch_raw(uint8_t* address, uint32_t bytes, const void* code) {
    Core& core = *running_core;
    const RawPointers::Place& place = core.raw.place_of(code);
    const bool is_as_before = place.code == code && place.range.has(address) && !core.raw.reference_count &&
                              !core.raw.store.allocation && !core.library_site;
    if (is_as_before) [[likely]] {
        if (place.space == Space::none) return;
        if (place.space == Space::GM)
            return touch_raw_global<use>(core, *place.allocation, address, bytes, place.site);
        if (place.passed_at == core.raw.calls && place.passed.has(address) &&
            place.passed.has(address + bytes - 1))
            return record_raw_local<use>(core, address, bytes, place.site);
    }
    touch_any_raw<use>(core, address, bytes, code);
}

void settle_on_return(const KernelReturned& event) { settle_store(event.core); }

Subscription last_store{settle_on_return};

}  // namespace

template <Effect effect>
void raw_access(uint8_t* address, uint32_t bytes, const void* code) {
    touch_raw<effect == Effect::read ? Use::raw_read : Use::raw_write>(address, bytes, code);
}

void loose_read(uint8_t* address, uint32_t bytes, const void* code) {
    touch_raw<Use::loose_read>(address, bytes, code);
}

template void raw_access<Effect::read>(uint8_t*, uint32_t, const void*);
template void raw_access<Effect::write>(uint8_t*, uint32_t, const void*);

void settle_store(Core& core) {
    const RawPointers::Store& store = core.raw.store;
    Allocation* allocation = std::exchange(core.raw.store.allocation, nullptr);
    if (!allocation) return;
    const int64_t begin = store.address - allocation->data(), bytes = std::ssize(store.before);
    if (store.overwrites) allocation->note_store(begin, begin + bytes, store.before.data());
    publish(ScalarValue{core, store.site, Effect::write, store.type, bytes, store.address, store.address, 0,
                        allocation});
}

void expose_tensor(const Ref& tensor) { current_core().raw.expose(tensor); }

void expose_local_memory() { current_core().raw.expose_all(); }

void require_computed_values(Core& core, SiteId site) {
    if (!settings().timing_only) return;
    const Origin skipped = origin_of(Cause::skipped, 0);
    publish(ScalarValue{core, site, Effect::read, Type::opaque, 0, nullptr, nullptr, skipped},
            Hint::undefined);
}

const void* scalar_read(const Call& call, Elements tensor, int64_t offset) {
    return tensor.ref.space == Space::GM ? touch_by_call<Use::read, true>(call, tensor, offset, nullptr)
                                         : touch_by_call<Use::read, false>(call, tensor, offset, nullptr);
}

const void* scalar_read_past_cache(const Call& call, Elements element) {
    Core& core = current_core();
    return touch<Use::read_past_cache>(core, element, 0, nullptr, begin_call(core, call));
}

void* scalar_write_past_cache(const Call& call, Elements element, const void* value) {
    Core& core = current_core();
    const SiteId site = begin_call(core, call);
    void* address = touch<Use::write_past_cache>(core, element, 0, value, site);
    core.global.mark_past_cache(site);
    return address;
}

void* scalar_write(const Call& call, Elements tensor, int64_t offset, const void* value) {
    return tensor.ref.space == Space::GM ? touch_by_call<Use::write, true>(call, tensor, offset, value)
                                         : touch_by_call<Use::write, false>(call, tensor, offset, value);
}

void* scalar_reference(const Call& call, Elements tensor, int64_t offset) {
    Core& core = current_core();
    const SiteId site = core.site_of(call);
    const Ref& ref = tensor.ref;
    uint8_t* address = ref.address + offset;
    if (ref.space != Space::GM) {
        if (is_other_halfs(core, ref.space)) return nowhere(core, tensor.element_bytes);
        core.raw.expose(ref);
    } else if (const Allocation* allocation = allocation_of(ref)) {
        // The access itself could not be kept from going there.
        const int64_t begin = allocation->offset_of(address);
        if (begin < 0 || begin + tensor.element_bytes > allocation->usable_bytes)
            return touch_global<Use::read>(core, tensor, offset, nullptr, site);
    }
    core.raw.references[core.raw.reference_count++ % core.raw.references.size()] = {
        {reinterpret_cast<uintptr_t>(address), tensor.element_bytes},
        {ref, tensor.type, tensor.element_bytes},
        site};
    return address;
}

}  // namespace tilewright
