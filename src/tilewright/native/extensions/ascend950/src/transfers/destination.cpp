#include "transfers/destination.h"

#include <cstring>

#include "dispatch/addressing.h"
#include "dispatch/atomics.h"
#include "link/settings.h"
#include "machine/launch_state.h"

namespace tilewright {
namespace {

// What other cores have written to this one's memory, which each of its pipes must wait for.
struct PartnerWrites {
    // Every access looks at each, so only the latest stay once some pipe knows of them.
    static constexpr size_t kMaxKept = 256, kMaxPartlyKnown = 8;

    struct Write {
        int64_t core;
        Pipe pipe;
        Stamp stamp;
        SiteId site;
        Footprint bytes;  // in core.memory
        bool is_partly_known = false;
    };
    std::vector<Write> unknown;
};

void report_race(Core& core, SiteId site, Pipe pipe, bool writes, const Core& owner, int64_t offset,
                 SiteId other, Pipe other_pipe) {
    JsonObject* facts = core.fault("core.local-race", site, other);
    if (!facts) return;
    const uint8_t* address = owner.memory.data() + offset;
    const Space space = owner.memory.space_of(address);
    facts->with("space", name_of(space)).with("offset", address - owner.memory.begin(space));
    facts->with("pipe", name_of(pipe)).with("writes", writes).with("other_pipe", name_of(other_pipe));
}

bool knows_of(const Core& core, Pipe pipe, const PartnerWrites::Write& write) {
    return core.global.known_to(pipe, write.core)[index_of(write.pipe)] >= write.stamp;
}

// For an access by `core` to the memory of `owner`, which may be itself.
void check_partner_writes(Core& core, SiteId site, Pipe pipe, bool writes, Core& owner, int64_t begin,
                          int64_t end) {
    for (const PartnerWrites::Write& write : owner.state<PartnerWrites>().unknown) {
        if (write.core == core.index || begin >= write.bytes.high() || end <= write.bytes.low()) continue;
        if (knows_of(core, pipe, write)) continue;
        core.global.catch_up(pipe, core.order);
        if (knows_of(core, pipe, write)) continue;
        write.bytes.for_each_span([&](int64_t offset, int64_t bytes) {
            if (offset < end && begin < offset + bytes)
                report_race(core, site, pipe, writes, owner, std::max(begin, offset), write.site, write.pipe);
        });
    }
}

void check_own_access(const LocalAccess& access) {
    Core& core = access.core;
    std::vector<PartnerWrites::Write>& unknown = core.state<PartnerWrites>().unknown;
    if (unknown.empty()) return;
    check_partner_writes(core, access.site, access.pipe, access.effect != Effect::read, core, access.begin,
                         access.end);
    size_t partly_known = 0;
    for (PartnerWrites::Write& write : unknown) {
        write.is_partly_known = write.is_partly_known || knows_of(core, access.pipe, write);
        partly_known += write.is_partly_known;
    }
    std::erase_if(unknown, [&](const PartnerWrites::Write& write) {
        return write.is_partly_known && partly_known-- > PartnerWrites::kMaxPartlyKnown;
    });
}

Subscription own_access_check{check_own_access, Hint::none};

// It hears every access, so only mixed kernels pay for it.
void watch_mixed_kernels(const LaunchBegins& event) {
    own_access_check.listen_for(hint_if(event.launch.cores_per_block > 1, Hint::always));
}

Subscription mixed_kernel_watch{watch_mixed_kernels};

Core& owner_of(Step& step, Space space, int64_t sub_block) {
    Core& core = step.core;
    const Block& block = *core.block;
    if (space <= Space::GM || core.memory.has(space) || block.core_count == 1) return core;
    if (core.kind == CoreKind::vector) return *block.cores[0];
    if (!step.require_range("subBlockId", sub_block, 0, block.core_count - 2)) core.stop();
    return *block.cores[1 + sub_block];
}

}  // namespace

Operand in_memory(Space space, Operand raw) {
    const auto offset = reinterpret_cast<uintptr_t>(raw.ref.address);
    if (offset < uintptr_t(capacity_of(space))) raw.ref = locate(current_core().memory.begin(space) + offset);
    return raw;
}

Destination::Destination(Step& step, const Operand& dst, int64_t sub_block)
    : step_(step), owner_(owner_of(step, dst.ref.space, sub_block)), dst_(dst) {
    if (&owner_ == &step.core) return;
    // Each core lays out the buffers of both kinds, so the offset is the same.
    const Ref& ref = dst.ref;
    const auto moved = [&](uint8_t* address) {
        return owner_.memory.begin(ref.space) + (address - step.core.memory.begin(ref.space));
    };
    dst_.ref = {
        moved(ref.address), ref.end ? moved(ref.begin) : nullptr, ref.end ? moved(ref.end) : nullptr, 0, 0,
        ref.space};
}

void Destination::declare(const Footprint& written, int64_t alignment) {
    Core& core = step_.core;
    if (&owner_ == &core)
        return step_.writes(dst_, "dst", written, alignment,
                            dst_.ref.space == Space::GM ? store_effect(core) : Effect::write);
    if (written.empty()) return;
    act_as(owner_);
    check_address(owner_, step_.site, {dst_.ref, dst_.type, "dst", Effect::write, kBlockBytes, written});
    act_as(core);
    in_partner_.push_back(written.merged());
    in_partner_.back().offset += dst_.ref.address - owner_.memory.data();
}

void Destination::admitted() {
    if (in_partner_.empty() || settings().no_data || step_.core.open_waits.holds(step_.pipe)) return;
    Core& core = step_.core;
    const Pipe pipe = step_.pipe;
    core.global.catch_up(pipe, core.order);
    // The owner's history still holds earlier blocks.
    Clock finished;
    finished.fill(((owner_.trace.next_number() - owner_.trace.issued()) << kStampSiteBits) - 1);
    join(finished, core.global.known_to(pipe, owner_.index));
    std::vector<PartnerWrites::Write>& unknown = owner_.state<PartnerWrites>().unknown;
    for (const Footprint& written : in_partner_) {
        written.for_each_span([&](int64_t begin, int64_t bytes) {
            if (const auto earlier = owner_.history.find(begin, begin + bytes, true, finished, 0))
                report_race(core, step_.site, pipe, true, owner_, earlier->offset, site_of(earlier->stamp),
                            earlier->pipe);
            check_partner_writes(core, step_.site, pipe, true, owner_, begin, begin + bytes);
            if (settings().timing_only)
                owner_.shadow.set(owner_.memory.data() + begin, bytes, origin_of(Cause::skipped, step_.site));
        });
        if (unknown.size() == PartnerWrites::kMaxKept) unknown.erase(unknown.begin());
        unknown.push_back({core.index, pipe, core.order.after(pipe)[index_of(pipe)], step_.site, written});
    }
}

void Destination::put(int64_t offset, const uint8_t* values, int64_t bytes, Origin origin) {
    if (dst_.ref.space == Space::GM) return step_.store_raw(dst_, offset, values, bytes, origin);
    std::memcpy(dst_.ref.address + offset, values, bytes);
    owner_.shadow.set(dst_.ref.address + offset, bytes, origin);
}

void Destination::copy(int64_t offset, const Operand& src, int64_t src_offset, int64_t bytes) {
    if (src.ref.space == Space::GM) return step_.load(dst_.ref.address + offset, src, src_offset, bytes);
    const uint8_t* from = src.ref.address + src_offset;
    if (dst_.ref.space == Space::GM) return step_.store(dst_, offset, from, bytes);
    const Shadow& shadow = step_.core.shadow;
    if (step_.inputs_defined() || !shadow.origin(from, bytes)) return put(offset, from, bytes, 0);
    for (int64_t at = 0; at < bytes; ++at) put(offset + at, from + at, 1, shadow.origin(from + at, 1));
}

std::vector<Footprint> footprints_of(const Call& call, int64_t bytes, std::span<const Stride> loops) {
    constexpr double kMaxSpans = 1 << 24;
    double spans = 1;
    for (const Stride& loop : loops) spans *= loop.count;
    if (spans > kMaxSpans) unsupported(call, "a copy of more than 16 Mi rows");
    if (spans <= 0) return {};
    std::vector<Footprint> pieces = {{bytes}};
    for (const Stride& loop : loops) {
        if (loop.count == 1) continue;
        Footprint& first = pieces[0];
        if (first.inner.count == 1 && loop.bytes == first.bytes) {
            first.bytes *= loop.count;
        } else if (first.outer.count == 1) {
            (first.inner.count == 1 ? first.inner : first.outer) = loop;
        } else {
            const int64_t before = std::ssize(pieces);
            for (int64_t i = before; i < before * loop.count; ++i) {
                Footprint next = pieces[i - before];
                next.offset += loop.bytes;
                pieces.push_back(next);
            }
        }
    }
    return pieces;
}

}  // namespace tilewright
