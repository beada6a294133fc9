#include "dispatch/step.h"

#include "dispatch/addressing.h"
#include "dispatch/begin_call.h"
#include "dispatch/global_access.h"
#include "link/settings.h"

namespace tilewright {
namespace {

template <typename Visit>
void for_each_local_span(const Core& core, const Access& access, Visit&& visit) {
    const int64_t start = access.ref.address - core.memory.data();
    const auto span = [&](int64_t offset, int64_t bytes) { visit(start + offset, start + offset + bytes); };
    const Footprint& footprint = access.footprint;
    if (footprint.inner.count == 1 && footprint.outer.count == 1)
        return span(footprint.offset, footprint.bytes);
    footprint.merged().for_each_span(span);
}

}  // namespace

Step::Step(const Call& call, Pipe pipe, const char* opcode)
    : core(current_core()),
      pipe(pipe),
      site(begin_call(core, call)),
      accesses(core.accesses),
      opcode_(opcode),
      is_skipped_(!core.open_waits.lets_work(pipe, site)) {
    accesses.clear();
}

Step::~Step() {
    if (stamp_) publish(InstructionEnds{described(), changed_stored_bytes_}, hints_);
}

inline Instruction Step::described() const { return {core, site, pipe, opcode_, traits_, stamp_, accesses}; }

bool Step::runs_here() {
    if (core.has(pipe)) return true;
    if (core.block->core_count > 1) return false;
    if (JsonObject* facts = fault("chip.no-such-pipe")) facts->with("pipe", name_of(pipe));
    return false;
}

JsonObject* Step::fault(const char* kind, SiteId other) { return core.fault(kind, site, other); }

void Step::reads(const Operand& operand, const char* role, const Footprint& footprint, int64_t alignment) {
    writes(operand, role, footprint, alignment, Effect::read);
}

void Step::writes(const Operand& operand, const char* role, const Footprint& footprint, int64_t alignment,
                  Effect effect) {
    if (footprint.empty()) return;
    if (!alignment)
        alignment = operand.ref.space == Space::GM ? operand.element_bytes : alignment_of(operand.ref.space);
    // In place: a copy through the stack would stall on its own narrow stores.
    Access& access = accesses.emplace_back();
    access.ref = operand.ref;
    access.type = operand.type;
    access.role = role;
    access.effect = effect;
    access.alignment = alignment;
    access.footprint = footprint;
}

bool Step::admit() {
    if (is_skipped_) [[unlikely]] {
        return false;
    }
    if (settings().no_data) [[unlikely]] {
        admit_without_data();
        return false;
    }
    const bool timing_only = settings().timing_only;
    const Opcode& row = opcode();
    traits_ = traits_of(pipe, row.moves, row.selects);
    hints_ = hint_if(traits_.computes, Hint::computes);
    for (const Access& access : accesses) {
        check_address(core, site, access);
        hints_ = hints_ | hint_if(access.is_global(), Hint::uses_gm);
    }
    publish_accesses();
    stamp_ = core.order.issue(opcode_, pipe, site, {work[0], work[1], work[2]});
    count_activity();
    if (core.trace.keeps_latest()) trace_operands();
    record_accesses(timing_only);
    follow_undefined(timing_only);
    publish(InstructionBegins{described()}, hints_);
    return !timing_only;
}

void Step::count_activity() {
    if (pipe == Pipe::M) core.activity.multiplies += int64_t{work[0]} * work[1] * work[2];
    for (const Access& access : accesses) {
        const Footprint& footprint = access.footprint;
        const int64_t bytes = footprint.bytes * footprint.inner.count * footprint.outer.count;
        core.activity.bytes += bytes;
        if (const Allocation* allocation = access.is_global() ? allocation_of(access.ref) : nullptr) {
            const int64_t start = allocation->offset_of(access.ref.address);
            note_reach(core, *allocation, start + footprint.low(), start + footprint.high(),
                       access.effect == Effect::read ? 0 : bytes, site);
        }
    }
}

// Only addresses are checked, so that the cost does not grow with the bytes.
void Step::admit_without_data() {
    stop_at_instruction_limit(core, site);
    for (const Access& access : accesses) check_address(core, site, access);
    const Stamp stamp = core.order.issue(opcode_, pipe, site);
    count_activity();
    // The gaps that a sample of the blocks leaves say nothing.
    if (core.launch->block_count() < core.launch->launch.block_dim) return;
    for (const Access& access : accesses) {
        if (!access.is_global() || access.effect == Effect::read) continue;
        for_each_conflicting_rows(access, [&](Allocation& allocation, const Rows& rows) {
            log_global(core, allocation, rows, pipe, access.effect, stamp);
            for (int64_t row = 0, begin = rows.offset; row < rows.rows; ++row, begin += rows.pitch)
                allocation.note_store_without_data(begin,
                                                   std::min(begin + rows.bytes, allocation.usable_bytes));
        });
    }
}

void Step::publish_accesses() {
    for (const Access& access : accesses) {
        if (!access.is_global()) {
            for_each_local_span(core, access, [&](int64_t begin, int64_t end) {
                publish(LocalAccess{core, site, pipe, access.effect, access.type, begin, end},
                        Hint::unordered);
            });
            continue;
        }
        const Allocation* allocation = allocation_of(access.ref);
        if (!allocation) continue;
        const Hint hints =
            hint_if(allocation->may_conflict(access.effect), Hint::unordered | Hint::by_copy) |
            hint_if(are_different_floats(access.type, allocation->type), Hint::other_float_type);
        if (!Subscription<GlobalAccess>::wants(hints)) continue;
        for_each_rows(access, [&](const Allocation& owner, const Rows& rows) {
            publish(GlobalAccess{core, site, pipe, access.effect, access.type, owner, rows}, hints);
        });
    }
}

void Step::trace_operands() {
    for (auto access = accesses.begin(); access != accesses.end(); ++access) {
        const auto same_operand = [&](const Access& other) { return access->is_same_operand(other); };
        if (std::any_of(accesses.begin(), access, same_operand)) continue;
        const Ref& ref = access->ref;
        const Allocation* allocation = access->is_global() ? allocation_of(ref) : nullptr;
        const uint8_t* base = allocation            ? allocation->data()
                              : access->is_global() ? ref.address
                                                    : core.memory.begin(ref.space);
        const Footprint& footprint = access->footprint;
        core.trace.add_operand({ref.address - base + footprint.offset, footprint.inner.bytes,
                                footprint.outer.bytes, static_cast<uint32_t>(footprint.bytes),
                                static_cast<uint32_t>(footprint.inner.count),
                                static_cast<uint32_t>(footprint.outer.count), allocation ? allocation->id : 0,
                                ref.space, access->type, static_cast<uint8_t>(access->effect),
                                ref.bypasses_l2, (site & kInsideLibrary) != 0});
    }
}

void Step::record_accesses(bool timing_only) {
    for (const Access& access : accesses) {
        if (!access.is_global()) {
            for_each_local_span(core, access, [&](int64_t begin, int64_t end) {
                core.history.record(begin, end, pipe, access.effect != Effect::read, stamp_);
            });
            continue;
        }
        for_each_conflicting_rows(access, [&](const Allocation& allocation, const Rows& rows) {
            core.copied_allocations |= 1ull << allocation.id % 64;
            if (timing_only) return;
            if (access.effect != Effect::read) core.cache.note_copy(allocation.data(), rows, site);
            // An atomic update is logged once its values are known.
            if (access.effect == Effect::atomic) return;
            if (access.effect == Effect::write)
                hold_back_possible_flag(core, allocation, rows, access.type, site);
            log_global(core, allocation, rows, pipe, access.effect, stamp_);
        });
    }
}

void Step::follow_undefined(bool timing_only) {
    core.shadow.set_computing(traits_.computes);
    const auto for_local = [&](bool written, auto&& visit) {
        for (const Access& access : accesses) {
            if (access.is_global() || (access.effect != Effect::read) != written) continue;
            for_each_local_span(core, access, [&](int64_t begin, int64_t end) {
                visit(core.memory.data() + begin, end - begin);
            });
        }
    };
    if (timing_only) {
        const Origin skipped = origin_of(Cause::skipped, site);
        for_local(true,
                  [&](const uint8_t* address, int64_t bytes) { core.shadow.set(address, bytes, skipped); });
        for (const Access& access : accesses) {
            Allocation* allocation = access.is_global() ? allocation_of(access.ref) : nullptr;
            if (allocation && access.effect != Effect::read)
                allocation->skipped_at.store(site, std::memory_order_relaxed);
        }
        return;
    }
    for_local(false, [&](const uint8_t* address, int64_t bytes) {
        inputs_defined_ = inputs_defined_ && !core.shadow.origin(address, bytes);
    });
    for_local(true, [&](const uint8_t* address, int64_t bytes) {
        if (inputs_defined_) core.shadow.set(address, bytes, 0);
    });
}

}  // namespace tilewright
