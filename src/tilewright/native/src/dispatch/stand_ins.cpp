#include "dispatch/stand_ins.h"

#include <cstring>

#include "machine/core.h"
#include "machine/pages.h"

namespace tilewright {
namespace {

// A core that reads the same integer this often from one place is waiting for another value.
constexpr int64_t kMaxRepeats = 1 << 18;

struct LatestStandIn {
    const void* address = nullptr;
    int64_t repeats = 0;
};

// Floats are scattered from 0.5 to 1. An integer is 1, which serves as an index, a count and a divisor.
uint64_t stand_in_bits(Type type, const void* address) {
    const uint64_t noise = reinterpret_cast<uintptr_t>(address) * 0x9E3779B97F4A7C15;
    const uint64_t scattered = (noise ^ noise >> 29) * 0xBF58476D1CE4E5B9 >> 41;
    return type == Type::f32    ? 0x3F000000 | scattered
           : type == Type::f16  ? 0x3800 | scattered >> 13
           : type == Type::bf16 ? 0x3F00 | scattered >> 16
                                : 1;
}

}  // namespace

bool put_stand_in(const ScalarValue& read) {
    Core& core = read.core;
    if (!read.address || !core.trace.is_profiled) return false;
    core.trace.note_guess(core.trace.stand_in_at, read.site);
    if (core.trace.scalar_accesses() <= core.trace.steers_until)
        core.trace.note_guess(core.trace.steered_at, read.site);
    auto* address = const_cast<uint8_t*>(static_cast<const uint8_t*>(read.address));
    const uint64_t bits = stand_in_bits(read.type, address);
    if (bits == 1) {
        LatestStandIn& latest = core.state<LatestStandIn>();
        latest = {address, latest.address == address ? latest.repeats + 1 : 0};
        if (latest.repeats > kMaxRepeats) return false;
    }
    const int64_t bytes = std::min<int64_t>(read.bytes, sizeof bits);
    constexpr uint64_t kZero = 0;
    // Of GM it is only known that a copy went somewhere in the allocation, so stored values are kept.
    if (!read.allocation || std::memcmp(address, &kZero, bytes) == 0 || is_poison(address, bytes))
        std::memcpy(address, &bits, bytes);
    return true;
}

}  // namespace tilewright
