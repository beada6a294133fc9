#include "simt/memory.h"

#include <cstring>

#include "dispatch/begin_call.h"
#include "dispatch/global_access.h"
#include "dispatch/scalar.h"
#include "simt/block.h"

namespace tilewright::simt {
namespace {

// 128 MB of cells for one allocation.
constexpr size_t kMaxLines = 1 << 19;
// A thread that reads one address so often in a row may be waiting for it to change.
constexpr int kRepeatsOfAPoll = 256;

// Both are changed and read in the order of the blocks.
std::atomic<int64_t> first_fencing_core = -1;
std::atomic<bool> several_cores_fence = false;

void forget_fences(const LaunchBegins&) { first_fencing_core = -1, several_cores_fence = false; }

Subscription new_launch{forget_fences};

// A struct may hold padding, but not at its start.
int64_t bytes_to_be_defined(uint32_t bytes, uint32_t alignment) {
    return alignment == bytes && bytes <= 8 ? bytes : 1;
}

}  // namespace

void ThreadMemory::begin(Stamp stamp) {
    number_ = stamp & ~kStampSiteMask;
    repeats_ = 0;
    traffic.reset();
    if (core().trace.keeps_latest()) traffic.emplace();
    has_stored_to_ub_ = false;
    ub_.clear();
    for (const auto& table : tables_) table->owner = 0;
    suspect_.address = nullptr;
    lasting_ = &core().state<Lasting>();
}

// Threads stride through GM, so their accesses are only regular once all are put together.
void ThreadMemory::publish_gm() {
    Core& core = this->core();
    for (const auto& table : tables_) {
        if (!table->owner) continue;
        Allocation& allocation = *allocations()[std::exchange(table->owner, 0)];
        const Ref whole{allocation.data(), allocation.data(), nullptr, allocation.id, 0, Space::GM};
        table->for_each_run([&](int64_t begin, int64_t end, Effect effect, SiteId site) {
            const Rows rows{begin, end - begin};
            publish(GlobalAccess{core, site, Pipe::V, effect, Type::opaque, allocation, rows},
                    Hint::unordered | Hint::by_copy);
            const Access access{whole, Type::opaque, "its tensor", effect, 1, {rows.bytes, {}, {}, begin}};
            publish(InstructionBegins{{core, site, Pipe::V, "simt", {}, number_ | site, {&access, 1}}},
                    Hint::uses_gm);
            if (!lasting_->follows_other_blocks)
                core.global.add(allocation.id, rows, Pipe::V, effect, number_ | site, core.order);
        });
        core.copied_allocations |= 1ull << allocation.id % 64;
    }
}

[[gnu::always_inline]] inline AccessTable& ThreadMemory::table_of(const Allocation& allocation) {
    AccessTable* table = recent_tables_[allocation.id % recent_tables_.size()];
    const bool is_usable = table && table->owner == allocation.id && table->line_count() <= kMaxLines;
    return is_usable ? *table : find_table(allocation);
}

[[gnu::noinline]] AccessTable& ThreadMemory::find_table(const Allocation& allocation) {
    const auto owned_by = [&](uint32_t owner) {
        return std::ranges::find_if(tables_, [&](const auto& table) { return table->owner == owner; });
    };
    auto found = owned_by(allocation.id);
    if (found != tables_.end() && (*found)->line_count() > kMaxLines) {
        core().fault("limit.thread-log", threads_.site);
        publish_gm();
        found = tables_.end();
    }
    if (found == tables_.end()) {
        if ((found = owned_by(0)) == tables_.end())
            found = tables_.insert(found, std::make_unique<AccessTable>());
        (*found)->clear();
        (*found)->owner = allocation.id;
    }
    return *(recent_tables_[allocation.id % recent_tables_.size()] = found->get());
}

void ThreadMemory::note_fence(bool beyond_block) {
    threads_.current().fenced_at = threads_.tick();
    if (!beyond_block) return;
    await_turn(core());
    int64_t first = -1;
    if (!first_fencing_core.compare_exchange_strong(first, core().index) && first != core().index)
        several_cores_fence = true;
}

// A signal that is read after another block's fence may order the two. Which data it stands for is not known,
// so from then on this block is not compared with the others.
void ThreadMemory::acquire(bool in_gm) {
    threads_.current().acquired_at = threads_.now;
    if (!in_gm || lasting_->follows_other_blocks) return;
    await_turn(core());
    const int64_t first = first_fencing_core;
    lasting_->follows_other_blocks = several_cores_fence || (first >= 0 && first != core().index);
}

void ThreadMemory::invalidate(const uint8_t* address, bool whole) {
    whole ? lasting_->cache.invalidate_all() : lasting_->cache.invalidate(address);
    acquire(true);
}

void ThreadMemory::settle() {
    if (core().raw.store.allocation) settle_store(core());
    if (!suspect_.address) return;
    // Many threads may well store one value, such as a flag or their warp's sum.
    const bool changed_nothing =
        suspect_.way == Way::write &&
        !std::memcmp(suspect_.address, suspect_.before.data(), suspect_.before.size());
    if (!changed_nothing) report_race();
    suspect_.address = nullptr;
}

void ThreadMemory::report_race() {
    const auto& [address, allocation, earlier, way, site, thread, in_lockstep, before] = suspect_;
    const char* kind = allocation ? "thread.gm-race" : in_lockstep ? "thread.lockstep" : "thread.ub-race";
    JsonObject* facts = core().fault(kind, site, earlier.site);
    if (!facts) return;
    const auto verb = [](Way way) {
        return way >= Way::update ? "updates atomically" : stores(way) ? "writes" : "reads";
    };
    facts->with("thread", thread).with("verb", verb(way));
    facts->with("other_thread", int{earlier.thread});
    facts->with("other_verb", verb(earlier.way));
    facts->with("same_warp", thread / warpSize == earlier.thread / warpSize);
    const int64_t low = address - (allocation ? allocation->data() : core().memory.begin(Space::UB));
    facts->with("low", low).with("high", low + std::ssize(before));
    if (allocation) facts->with("allocation", allocation->describe());
}

template <Way way>
[[gnu::always_inline]] inline void ThreadMemory::mark(AccessTable& table, Allocation* allocation,
                                                      uint8_t* address, int64_t begin, uint32_t bytes,
                                                      SiteId site) {
    const Mark own{threads_.now, static_cast<uint16_t>(site), static_cast<uint16_t>(threads_.running), way};
    if (way == Way::read && allocation && table.defer_read(own, begin, bytes)) return;
    const auto suspect = [&](const Mark& earlier) __attribute__((noinline, cold)) {
        const bool in_lockstep = threads_.is_a_step_before(earlier);
        if (suspect_.address && (in_lockstep || !suspect_.in_lockstep)) return;
        suspect_ = {address, allocation,       earlier,     way,
                    site,    threads_.running, in_lockstep, {address, address + bytes}};
    };
    table.for_each_cell(begin, bytes, [&](Cell& cell) {
        if (!threads_.is_before(cell.store) && !(way == Way::fresh_read && threads_.may_be_flag(cell.store)))
            suspect(cell.store);
        const bool is_shared = !threads_.is_before(cell.shared),
                   is_polled = cell.shared.way == Way::fresh_read;
        if (is_shared && conflict(way, cell.shared.way) && !(is_polled && threads_.may_be_flag(own)))
            suspect(cell.shared);
        if (way == Way::write) {
            cell.store = own;
        } else if (!is_shared || is_polled) {
            cell.shared = own;
        }
    });
}

[[gnu::noinline]] void ThreadMemory::check_address(const Ref& tensor, uint8_t* address, uint32_t bytes,
                                                   uint32_t alignment, Effect effect, SiteId site) {
    const bool is_global = tensor.space == Space::GM;
    Ref ref = tensor;
    ref.address = address;
    const Access access{ref, word_of(bytes), "its tensor", effect, alignment, {bytes}};
    publish(Addressing{core(), site, access}, is_global ? Hint::bad_global_address : Hint::bad_local_address);
    // The host's own instruction may need the alignment too.
    if (reinterpret_cast<uintptr_t>(address) % alignment) core().stop();
}

template <Way way>
[[gnu::always_inline]] inline void ThreadMemory::touch_ub(RawPointers::Place& place, uint8_t* address,
                                                          uint32_t bytes, uint32_t alignment, SiteId site) {
    constexpr Effect effect = stores(way) ? Effect::write : Effect::read;
    Core& core = this->core();
    const std::vector<Ref>& tensors = core.raw.exposed.tensors();
    Ref memory{address, core.memory.begin(Space::UB), core.memory.end(Space::UB), 0, 0, Space::UB};
    const auto is_right = [&] {
        const bool aligned = !(reinterpret_cast<uintptr_t>(address) & (alignment - 1));
        return aligned &&
               is_plainly_inside(core, place.tensor < tensors.size() ? tensors[place.tensor] : memory,
                                 address, bytes);
    };
    if ((!tensors.empty() && place.tensor >= tensors.size()) || !is_right()) [[unlikely]] {
        if (!tensors.empty()) place.tensor = nearest_tensor(core, address, bytes);
        if (!is_right())
            check_address(tensors.empty() ? memory : tensors[place.tensor], address, bytes, alignment, effect,
                          site);
    }
    const int64_t begin = address - core.memory.data(), end = begin + bytes;
    const bool in_one_block = (begin & 31) + bytes <= kBlockBytes;
    const bool unordered =
        !in_one_block || core.history.may_conflict(begin, stores(way), core.order.before(Pipe::V));
    publish(LocalAccess{core, site, Pipe::V, effect, Type::opaque, begin, end},
            hint_if(unordered, Hint::unordered));
    if (in_one_block) [[likely]] {
        core.history.record_in_block(begin, end, Pipe::V, stores(way), number_ | site);
    } else {
        core.history.record(begin, end, Pipe::V, stores(way), number_ | site);
    }
    mark<way>(ub_, nullptr, address, begin, bytes, site);
    const Origin origin = loads(way) ? core.shadow.origin(address, bytes_to_be_defined(bytes, alignment)) : 0;
    if (origin && way == Way::update) {
        publish(ScalarValue{core, site, Effect::read, word_of(bytes), bytes, address, address, origin},
                Hint::undefined);
    } else if (origin) {
        // Threads often compute on the whole of a tile, of which only the defined part is copied out.
        core.fault("thread.undefined", site, provenance_of(origin).site);
    }
    if (stores(way)) core.shadow.set(address, bytes, 0);
}

template <Way way>
[[gnu::always_inline]] inline void ThreadMemory::touch_gm(Allocation& allocation, uint8_t* address,
                                                          uint32_t bytes, uint32_t alignment, SiteId site) {
    constexpr Effect effect = stores(way) ? Effect::write : Effect::read;
    Core& core = this->core();
    const int64_t begin = address - allocation.data(), end = begin + bytes;
    if (begin < 0 || end > allocation.bytes || begin & (alignment - 1) ||
        (stores(way) && allocation.read_only())) [[unlikely]] {
        check_address({address, address, nullptr, allocation.id, 0, Space::GM}, address, bytes, alignment,
                      effect, site);
        if (begin < 0 || end > allocation.usable_bytes) core.stop();
    }
    note_reach(core, allocation, begin, end, stores(way) ? bytes : 0, site);
    const bool shared = allocation.may_conflict(effect);
    if (shared) mark<way>(table_of(allocation), &allocation, address, begin, bytes, site);
    const auto type = [&] {
        return bits_of(allocation.type) == 8 * int64_t{bytes} ? allocation.type : word_of(bytes);
    };
    if (loads(way)) {
        const SiteId cached_at = shared && way == Way::read ? lasting_->cache.read(address, bytes, site) : 0;
        if (JsonObject* facts =
                cached_at ? core.fault("cache.thread-stale", site, cached_at == site ? 0 : cached_at)
                          : nullptr)
            facts->with("allocation", allocation.describe()).with("low", begin).with("high", end);
        const Origin origin =
            allocation.plainly_defined(begin, end)
                ? 0
                : global_origin(allocation, begin, begin + bytes_to_be_defined(bytes, alignment), site);
        if (const Hint hints = hint_if(origin, Hint::undefined); Subscription<ScalarValue>::wants(hints))
            publish(
                ScalarValue{core, site, Effect::read, type(), bytes, address, address, origin, &allocation},
                hints);
    }
    if (!stores(way)) return;
    lasting_->cache.write(address, bytes, site);
    if (way == Way::write) {
        note_raw_store(core, allocation, address, bytes, type(), site);
    } else {
        allocation.note_atomic(begin, end);
    }
}

template <Way way>
[[gnu::always_inline]] inline void ThreadMemory::touch(RawPointers::Place& place, uint8_t* address,
                                                       uint32_t bytes, uint32_t alignment, SiteId site) {
    const bool in_gm = place.space == Space::GM;
    // A loop round a compare-and-swap first reads the address plainly.
    if (way >= Way::update && suspect_.address == address && suspect_.way == Way::read &&
        is_signal(suspect_.earlier.way))
        suspect_.address = nullptr;
    // Not at a load: g++ announces both sides of a struct's copy before it makes it.
    if (stores(way) && (suspect_.address || core().raw.store.allocation)) settle();
    if (way == Way::read && suspect_.address && suspect_.way != Way::write) settle();
    const auto wait = [&](Thread::State as) {
        const RawPointers::Place kept = place;  // another thread may take it over
        threads_.current().position = reinterpret_cast<uintptr_t>(place.code);
        threads_.current().waits_at = site;
        threads_.wait(as);
        place = kept;
    };
    if (in_gm) {
        // A thread strides through GM, further than the host's own prefetcher follows.
        const uintptr_t at = reinterpret_cast<uintptr_t>(address);
        __builtin_prefetch(reinterpret_cast<void*>(3 * at - 2 * std::exchange(place.last_reached, at)),
                           stores(way));
        if (way != Way::write && !place.allocation->read_only()) {
            repeats_ = address == std::exchange(last_read_, address) ? repeats_ + 1 : 0;
            if (repeats_ >= kRepeatsOfAPoll) wait(Thread::State::polling);
        }
    } else if (way == Way::fresh_read || way == Way::fresh_write) {
        wait(Thread::State::polling);
    } else if (has_stored_to_ub_ || stores(way)) {
        has_stored_to_ub_ = true;
        // The chip has no barrier for a warp, so working code counts on its lanes moving through UB in step.
        wait(Thread::State::at_step);
    }
    if (is_signal(way)) acquire(in_gm);
    if (traffic) traffic->count(site, threads_.running, address, in_gm);
    in_gm ? touch_gm<way>(*place.allocation, address, bytes, alignment, site)
          : touch_ub<way>(place, address, bytes, alignment, site);
}

template <Way way>
void ThreadMemory::raw(uint8_t* address, uint32_t bytes, uint32_t alignment, const void* code) {
    RawPointers::Place& place = core().raw.place_of(code);
    if (place.code != code || !place.range.has(address)) [[unlikely]] {
        find_memory(core(), place, address, code);
    }
    if (place.space != Space::none) touch<way>(place, address, bytes, alignment, place.site);
}

template <Way way>
bool ThreadMemory::given(uint8_t* address, uint32_t bytes, SiteId site) {
    // A site is no address of code, so it can stand for one here.
    const auto* key = reinterpret_cast<const void*>(uintptr_t{site} * 4);
    RawPointers::Place& place = core().raw.place_of(key);
    if (place.code != key) place = {key, {}, nullptr, site};
    if (!place.range.has(address)) find_memory(core(), place, address, key);
    if (place.space != Space::none) touch<way>(place, address, bytes, bytes, site);
    return place.space != Space::none;
}

void access_by_thread(uint8_t* address, uint32_t bytes, Effect effect, RawForm form, const void* code) {
    ThreadMemory& memory = running_block->memory;
    const uint32_t alignment = form == RawForm::loose ? 1 : bytes;
    if (form == RawForm::fresh) [[unlikely]] {
        return effect == Effect::read ? memory.raw<Way::fresh_read>(address, bytes, alignment, code)
                                      : memory.raw<Way::fresh_write>(address, bytes, alignment, code);
    }
    effect == Effect::read ? memory.raw<Way::read>(address, bytes, alignment, code)
                           : memory.raw<Way::write>(address, bytes, alignment, code);
}

namespace {

template <Way way>
uint8_t* touch_given(const Call& call, const volatile void* pointer, int64_t bytes) {
    auto* address = const_cast<uint8_t*>(static_cast<const volatile uint8_t*>(pointer));
    ThreadBlock& block = block_of(call);
    Core& core = *block.threads.core;
    const SiteId site = core.site_of(call);
    if (block.memory.given<way>(address, bytes, site)) return address;
    // Far outside an allocation, the access itself faults.
    if (!unwatched.has(address)) return address;
    core.fault("thread.own-variable", site);
    core.stop();
}

// Scalar code has atomic updates too, in GM only and past its cache.
uint8_t* update_as_scalar(const Call& call, const volatile void* pointer, int64_t bytes, bool reads) {
    Core& core = current_core();
    const SiteId site = begin_call(core, call);
    const Ref ref = locate(pointer);
    if (ref.space != Space::GM) block_of(call);
    require_computed_values(core, site);
    const Access access{ref, word_of(bytes), "address", Effect::atomic, bytes, {bytes}};
    publish(Addressing{core, site, access}, Hint::bad_global_address);
    Allocation& allocation = *allocation_of(ref);
    const int64_t begin = allocation.offset_of(ref.address), end = begin + bytes;
    if (begin < 0 || end > allocation.usable_bytes) core.stop();
    await_turn(core);
    publish(AtomicUpdate{core, site, allocation, Type::opaque, Type::opaque, site, 0, begin, begin,
                         reads ? end : begin});
    core.global.add(allocation.id, {begin, bytes}, Pipe::S, Effect::atomic,
                    core.order.issue_scalar(Trace::global_write, site), core.order);
    core.global.mark_past_cache(site);
    allocation.note_atomic(begin, end);
    return ref.address;
}

}  // namespace

uint64_t begin_atomic(const Call& call, const volatile void* pointer, int64_t bytes, bool reads) {
    const uint8_t* address = !running_block ? update_as_scalar(call, pointer, bytes, reads)
                             : reads        ? touch_given<Way::update>(call, pointer, bytes)
                                            : touch_given<Way::exchange>(call, pointer, bytes);
    if (bytes == sizeof(uint64_t) && space_of(address) == Space::UB)
        running_core->fault("thread.wide-atomic", running_core->last_site);
    uint64_t value = 0;
    std::memcpy(&value, address, bytes);
    return value;
}

void end_atomic(const volatile void* address, int64_t bytes, uint64_t value) {
    std::memcpy(const_cast<void*>(address), &value, bytes);
}

void load_past_cache(const Call& call, const volatile void* address, void* value, int64_t bytes) {
    std::memcpy(value, touch_given<Way::fresh_read>(call, address, bytes), bytes);
}

void invalidate_cache(const Call& call, const volatile void* address, bool whole) {
    block_of(call).memory.invalidate(
        const_cast<const uint8_t*>(static_cast<const volatile uint8_t*>(address)), whole);
}

void fence(const Call& call, bool beyond_block) { block_of(call).memory.note_fence(beyond_block); }

Space space_of(const volatile void* pointer) {
    const auto* address = const_cast<const uint8_t*>(static_cast<const volatile uint8_t*>(pointer));
    const Space space = current_core().memory.space_of(address);
    return space == Space::none && allocation_at(address) ? Space::GM : space;
}

}  // namespace tilewright::simt
