#include "checks/non_finite.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <unordered_map>

#include "link/settings.h"
#include "machine/events.h"

namespace tilewright {
namespace {

enum class Finiteness { finite, infinite, nan };

// An infinity with no site was put there on purpose, as a mask's is. A NaN with none is of unknown origin.
struct NonFinite {
    SiteId maker = 0;
    bool is_nan = false;

    int blame() const { return maker ? 2 : is_nan; }
};
using MaybeNonFinite = std::optional<NonFinite>;

struct NonFiniteOperand {
    int64_t count = 0;
    std::unordered_map<int64_t, NonFinite> by_position;
    MaybeNonFinite worst;
};

struct NonFiniteState {
    std::vector<NonFiniteOperand> sources;  // of the step under way
    MaybeNonFinite scalar;                  // the latest that scalar code has read
};

// By address, in local memory and GM alike. Every store of such a value renews its entry.
std::unordered_map<const void*, SiteId> non_finite_makers;

Finiteness finiteness(Type type, const void* address) {
    if (!is_real(type)) return Finiteness::finite;
    uint32_t bits = 0;
    std::memcpy(&bits, address, bits_of(type) / 8);
    const uint32_t size = bits & (type == Type::f32 ? 0x7FFFFFFF : 0x7FFF);
    const uint32_t infinity = type == Type::f32 ? 0x7F800000 : type == Type::f16 ? 0x7C00 : 0x7F80;
    return size < infinity ? Finiteness::finite : size == infinity ? Finiteness::infinite : Finiteness::nan;
}

MaybeNonFinite non_finite_at(Type type, const void* address) {
    const Finiteness kind = finiteness(type, address);
    if (kind == Finiteness::finite) return std::nullopt;
    return NonFinite{non_finite_maker(address), kind == Finiteness::nan};
}

void keep_worse(MaybeNonFinite& kept, MaybeNonFinite other) {
    if (other && (!kept || other->blame() > kept->blame())) kept = other;
}

// An operand may be declared in several pieces, of which the first stands for all.
bool starts_an_operand(const Instruction& step, const Access& access) {
    const auto is_same = [&](const Access& other) { return access.is_same_operand(other); };
    return is_real(access.type) && &*std::ranges::find_if(step.accesses, is_same) == &access;
}

// Calls visit(position, address) for those of an operand's elements that exist, and counts them all.
template <typename Visit>
int64_t for_each_operand_element(const Instruction& step, const Access& first, Visit&& visit) {
    const int64_t size = bits_of(first.type) / 8;
    int64_t position = 0;
    for (const Access& piece : step.accesses) {
        const Allocation* allocation = piece.ref.space == Space::GM ? allocation_of(piece.ref) : nullptr;
        if (!first.is_same_operand(piece) || (piece.ref.space == Space::GM && !allocation)) continue;
        piece.footprint.for_each_span([&](int64_t offset, int64_t bytes) {
            for (int64_t at = offset; at + size <= offset + bytes; at += size, ++position) {
                const int64_t place = allocation ? allocation->offset_of(piece.ref.address) + at : 0;
                if (!allocation || (place >= 0 && place + size <= allocation->usable_bytes))
                    visit(position, piece.ref.address + at);
            }
        });
    }
    return position;
}

void note_non_finite_sources(const InstructionBegins& step) {
    std::vector<NonFiniteOperand>& sources = step.core.state<NonFiniteState>().sources;
    sources.clear();
    for (const Access& access : step.accesses) {
        if (access.effect == Effect::write || !starts_an_operand(step, access)) continue;
        NonFiniteOperand& source = sources.emplace_back();
        source.count = for_each_operand_element(step, access, [&](int64_t position, const uint8_t* address) {
            if (const MaybeNonFinite value = non_finite_at(access.type, address)) {
                source.by_position[position] = *value;
                keep_worse(source.worst, value);
            }
        });
    }
}

void note_non_finite_results(const InstructionEnds& step) {
    const NonFiniteState& state = step.core.state<NonFiniteState>();
    for (const Access& access : step.accesses) {
        if (access.effect == Effect::read || !starts_an_operand(step, access)) continue;
        int64_t non_finite_count = 0;
        const int64_t count = for_each_operand_element(step, access, [&](int64_t, const uint8_t* address) {
            non_finite_count += finiteness(access.type, address) != Finiteness::finite;
        });
        if (!non_finite_count) continue;
        for_each_operand_element(step, access, [&](int64_t position, const uint8_t* address) {
            const Finiteness kind = finiteness(access.type, address);
            if (kind == Finiteness::finite) return;
            MaybeNonFinite from;
            for (const NonFiniteOperand& source : state.sources) {
                const auto same =
                    source.count == count ? source.by_position.find(position) : source.by_position.end();
                if (same != source.by_position.end()) {
                    keep_worse(from, same->second);
                } else if (!step.traits.lanewise || source.count != count) {
                    keep_worse(from, source.worst);
                }
            }
            // A scalar operand that is not finite reaches every element.
            if (!from && non_finite_count == count) from = state.scalar;
            const bool is_new = !from || (!from->blame() && kind == Finiteness::nan);
            non_finite_makers[address] = is_new && step.traits.makes_values ? step.site
                                         : from                             ? from->maker
                                                                            : 0;
        });
    }
}

void note_non_finite_scalar(const ScalarValue& scalar) {
    if (!scalar.value || finiteness(scalar.type, scalar.value) == Finiteness::finite) return;
    MaybeNonFinite& latest = scalar.core.state<NonFiniteState>().scalar;
    if (scalar.effect == Effect::read) {
        latest = non_finite_at(scalar.type, scalar.address);
    } else {
        non_finite_makers[scalar.address] = latest ? latest->maker : 0;
    }
}

Subscription non_finite_sources{note_non_finite_sources, Hint::none};
Subscription non_finite_results{note_non_finite_results, Hint::none};
Subscription non_finite_scalars{note_non_finite_scalar, Hint::none};

void follow_if_asked(const LaunchBegins&) {
    const Hint hints = hint_if(settings().follow_non_finite, Hint::always);
    non_finite_sources.listen_for(hints);
    non_finite_results.listen_for(hints);
    non_finite_scalars.listen_for(hints);
}

Subscription non_finite_switch{follow_if_asked};

}  // namespace

void forget_non_finite_makers() { non_finite_makers = {}; }

SiteId non_finite_maker(const void* address) {
    const auto found = non_finite_makers.find(address);
    return found == non_finite_makers.end() ? 0 : found->second;
}

}  // namespace tilewright
