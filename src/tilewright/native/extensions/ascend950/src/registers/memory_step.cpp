#include "registers/memory_step.h"

#include "dispatch/addressing.h"
#include "dispatch/global_access.h"
#include "dispatch/step.h"
#include "link/settings.h"
#include "tilewright/local_address.h"

namespace tilewright::reg {
namespace {

// Calls visit(block, bits), with a bit for each byte of that block in the range.
template <typename Visit>
void for_each_block(int64_t begin, int64_t end, Visit&& visit) {
    for (int64_t at = begin, next; at < end; at = next) {
        next = std::min((at | (kBlockBytes - 1)) + 1, end);
        visit(at / kBlockBytes, ~0u >> (kBlockBytes - (next - at)) << at % kBlockBytes);
    }
}

}  // namespace

MemoryStep::MemoryStep(const Call& call, Effect effect, Pointer pointer, int alignment,
                       const Register& through)
    : RegisterStep(call),
      effect_(effect),
      type_(pointer.type),
      through_(through),
      ub_(core.memory.begin(Space::UB)),
      order_(*function.order),
      number_(++order_.latest) {
    ++(effect == Effect::read ? function.loads : function.stores);
    if (core.without_data) [[unlikely]] {
        core.trace.append("vf", Pipe::V, site);  // It counts towards the limit.
        stop_at_instruction_limit(core, site);
    }
    auto* address =
        reinterpret_cast<uint8_t*>(host_address(Space::UB, reinterpret_cast<uintptr_t>(pointer.address)));
    tensor_ = {address, nullptr, nullptr, 0, 0, Space::UB};
    begin_ = ub_;
    end_ = core.memory.end(Space::UB);
    if (!core.memory.has(Space::UB) || address < begin_ || address > end_ + settings().spill_bytes)
        [[unlikely]] {
        const Ref place = locate(address);
        if (place.owner) Step(call, Pipe::V, "vf").require_space({place}, "its pointer", Space::UB);
        if (place.owner) core.stop();
        if (effect == Effect::read) publish_address(0, 1, 1);
    }
    find_tensor();
    if ((address - ub_) % alignment || !is_held(tensor_)) [[unlikely]] {
        if (address >= begin_ && address < end_) publish_address(0, 1, alignment);
    }
    if (effect == Effect::read) latest_load_ = number_;
}

bool MemoryStep::is_held(const Ref& tensor) const {
    const Buffer* buffer = core.buffers.find(tensor.owner);
    return !buffer ||
           (buffer->lease == tensor.lease && buffer->state != Buffer::State::free && !buffer->is_retired);
}

// Of those whose address the kernel has taken: the nearest, then one that is still held, then the longest.
void MemoryStep::find_tensor() {
    uint8_t* const address = tensor_.address;
    const auto rank = [&](const Ref& tensor) {
        const int64_t distance = address < tensor.begin ? settings().spill_bytes + (tensor.begin - address)
                                                        : std::max<int64_t>(address - tensor.end + 1, 0);
        return std::tuple(distance, !distance && !is_held(tensor), address - tensor.end);
    };
    const std::vector<Ref>& tensors = core.raw.exposed.tensors();
    const Ref* best = nullptr;
    int containing = 0;
    for (const Ref& tensor : tensors) {
        if (address >= tensor.begin && address < tensor.end) best = &tensor, ++containing;
    }
    for (size_t i = 0; containing != 1 && i < tensors.size(); ++i) {
        if (tensors[i].space == Space::UB && (!best || rank(tensors[i]) < rank(*best))) best = &tensors[i];
    }
    if (!best) return;
    tensor_ = *best;
    tensor_.address = address;
    const Buffer* buffer = effect_ == Effect::read ? core.buffers.find(best->owner) : nullptr;
    begin_ = std::max<const uint8_t*>(begin_, buffer ? ub_ + buffer->offset : best->begin);
    end_ = std::min<const uint8_t*>(end_, buffer ? ub_ + buffer->offset + buffer->bytes : best->end);
}

void MemoryStep::publish_address(int64_t offset, int64_t bytes, int alignment) {
    check_address(core, site, {tensor_, type_, "its tensor", effect_, alignment, {bytes, {}, {}, offset}});
}

void MemoryStep::require_inside(int64_t offset, int64_t bytes) {
    if (offset < begin_ - address() || offset + bytes > end_ - address()) publish_address(offset, bytes, 1);
}

void MemoryStep::publish_access(const uint8_t* address, int bytes) {
    const int64_t begin = address - core.memory.data(), end = begin + bytes;
    const bool writes = effect_ != Effect::read;
    // A page of the history holds whole registers.
    const Clock& finished = core.order.before(Pipe::V);
    const bool unordered = core.history.may_conflict(begin, writes, finished) ||
                           (begin % kRegisterBytes + bytes > kRegisterBytes &&
                            core.history.may_conflict(end - 1, writes, finished));
    publish(LocalAccess{core, site, Pipe::V, effect_, type_, begin, end},
            hint_if(unordered, Hint::unordered));
    core.history.record(begin, end, Pipe::V, writes, function.stamp_at(site));
}

void MemoryStep::load(Register& to, int at, int64_t offset, int bytes) {
    std::memset(to.flaws + at, 0, bytes);
    const int first = std::clamp<int64_t>(begin_ - address() - offset, 0, bytes);
    const int last = std::clamp<int64_t>(end_ - address() - offset, first, bytes);
    if (last - first < bytes || core.without_data) [[unlikely]] {
        std::memset(to.bytes + at, 0, bytes);
        if (core.without_data) return;
        // They have the values that the chip would load, so that an overrun has its real effect.
        const uint8_t* start = address() + offset;
        if (start >= ub_ && start < core.memory.end(Space::UB))
            std::memcpy(to.bytes + at, start, std::min<int64_t>(bytes, core.memory.end(Space::UB) - start));
        std::memset(to.flaws + at, kUndefined, first);
        std::memset(to.flaws + at + last, kUndefined, bytes - last);
        note_flaws(origin_of(Cause::gm_outside, site), {});
        if (first == last) return;
    }
    const uint8_t* from = address() + offset + first;
    at += first;
    bytes = last - first;
    publish_access(from, bytes);
    std::memcpy(to.bytes + at, from, bytes);
    if (const Origin origin = core.shadow.origin(from, bytes)) {
        origin_ = worse(origin, origin_);  // It comes first in the register, so it is likelier to matter.
        for_each_block(from - ub_, from - ub_ + bytes, [&](int64_t block, uint32_t) {
            const uint8_t* start = std::max<const uint8_t*>(ub_ + block * kBlockBytes, from);
            const uint8_t* stop = std::min<const uint8_t*>(ub_ + (block + 1) * kBlockBytes, from + bytes);
            if (!core.shadow.origin(start, stop - start)) return;
            for (; start < stop; ++start)
                to.flaws[at + start - from] = core.shadow.undefined_bits(start) ? kUndefined : 0;
        });
    }
    follow_stores(to, at, from - ub_, bytes);
}

void MemoryStep::follow_stores(Register& to, int at, int64_t begin, int bytes) {
    // A load takes more than it needs, so only its first byte is sure to matter to a later store.
    AccessOrder::Block& first = order_.blocks[begin / kBlockBytes];
    const auto before = std::exchange(first.load, {number_, &through_, site, 1u << begin % kBlockBytes});
    if (begin >= function.stored_end || begin + bytes <= function.stored_begin) return;
    // C passes registers by value, so a loop that updates UB in place may well use one register on the chip.
    const bool is_this_functions = before.number > order_.stores_before_loads;
    if (is_this_functions && before.site == site && before.number < first.store.number && is_c_api(site))
        return;
    // Where nothing bounds the load, its later lanes may lie in another array, and never matter.
    const bool may_overrun = !tensor_.end;
    bool starts_in_race = false;
    for_each_block(begin, begin + bytes, [&](int64_t block, uint32_t bits) {
        const AccessOrder::Access& store = order_.blocks[block].store;
        if (store.number <= order_.stores_before_loads || store.through == &through_) return;
        for (bits &= store.bytes; bits; bits &= bits - 1) {
            const int64_t offset = block * kBlockBytes + std::countr_zero(bits);
            starts_in_race |= offset == begin;
            if (may_overrun && !starts_in_race) {
                to.flaws[at + offset - begin] |= kUndefined;
                note_flaws(origin_of(Cause::raced, site), {});
                continue;
            }
            to.flaws[at + offset - begin] |= kRaced;
            if (!race_.load_site) race_ = {site, store.site, offset};
        }
    });
}

void MemoryStep::check_store_order(const uint8_t* values, const uint8_t* address, int bytes) {
    const int64_t begin = address - ub_;
    function.stored_begin = std::min(function.stored_begin, begin);
    function.stored_end = std::max(function.stored_end, begin + bytes);
    for_each_block(begin, begin + bytes, [&](int64_t block, uint32_t bits) {
        auto& [load, store] = order_.blocks[block];
        const auto offset_of = [&](uint32_t shared) {
            return block * kBlockBytes + std::countr_zero(shared);
        };
        if (load.number > std::max(order_.loads_before_stores, latest_load_) && load.bytes & bits &&
            load.through != &through_)
            report_race("register.store-after-load", site, load.site, offset_of(load.bytes));
        // A barrier before a load also holds back a store that depends on that load.
        const bool is_finished = store.number <= order_.stores_before_stores ||
                                 store.number <= std::min(order_.stores_before_loads, latest_load_);
        for (uint32_t shared = is_finished || store.through == &through_ ? 0 : store.bytes & bits; shared;
             shared &= shared - 1) {
            if (ub_[offset_of(shared)] == values[offset_of(shared) - begin]) continue;
            report_race("register.store-after-store", site, store.site, offset_of(shared));
            break;
        }
        const bool adds = store.number > std::max(order_.stores_before_loads, order_.stores_before_stores);
        store = {number_, &through_, site, bits | (adds ? store.bytes : 0)};
    });
}

void MemoryStep::store(int64_t offset, const Register& from, int at, int bytes) {
    if (core.without_data || bytes <= 0) return;
    uint8_t* to = tensor_.address + offset;
    publish_access(to, bytes);
    check_store_order(from.bytes + at, to, bytes);
    std::memcpy(to, from.bytes + at, bytes);
    core.shadow.set_computing(false);
    core.shadow.set(to, bytes, 0);
    if (!origin_ && !race_.load_site) return;
    require_sound(flaws_in(from, at, bytes) & kRaced);
    for (int first = 0, last; first < bytes; first = last + 1) {
        for (last = first; last < bytes && from.flaws[at + last] & kUndefined;) ++last;
        core.shadow.set(to + first, last - first, origin_);
    }
}

void MemoryStep::store_lanes(int64_t offset, const Register& from, int at, int bytes, const Register* mask,
                             int width) {
    int first = 0, last = bytes;
    if (!mask || is_full(*mask, width)) {
        require_inside(offset, bytes);
        return store(offset, from, at, bytes);
    }
    while (first < last && !may_be_on(*mask, at + first)) first += width;
    while (first < last && !may_be_on(*mask, at + last - width)) last -= width;
    if (first == last) return;
    require_inside(offset + first, last - first);
    Register lanes = from;
    if (mask->is_flawed) blend(lanes, from, *mask, width);
    for (int stop; first < last; first = stop + width) {
        for (stop = first; stop < last && may_be_on(*mask, at + stop);) stop += width;
        store(offset + first, lanes, at + first, stop - first);
    }
}

}  // namespace tilewright::reg
