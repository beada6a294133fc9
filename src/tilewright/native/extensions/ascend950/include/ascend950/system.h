// What a kernel may ask about a vector core, and its special registers.
#pragma once

#include "ascendc/vector.h"
#include "tilewright/registers.h"
#include "tilewright/ssbuffer.h"
#include "tilewright/vector_registers.h"

namespace AscendC {

inline constexpr uint32_t VECTOR_REG_WIDTH = tilewright::reg::kRegisterBytes;
inline constexpr uint32_t VECTOR_REG_WIDTH_2XVL = 2 * VECTOR_REG_WIDTH;
inline constexpr int32_t TWO = 2;  // public kernels use it with no definition
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
inline void Nop() {}
inline void* GetSsbufBaseAddr() { return tilewright::ssbuffer(); }

// In no reference page, but public code calls it. The empty pack makes it lose to a user's own.
template <typename T, typename... None>
constexpr T AlignTo32(T bytes, None...) {
    return (bytes + 31) / 32 * 32;
}

enum class SpecialPurposeReg : uint8_t { AR };

template <SpecialPurposeReg>
void ClearSpr() {
    tilewright::reg::squeezed_bytes() = 0;
}

template <SpecialPurposeReg>
int64_t GetSpr() {
    return tilewright::reg::squeezed_bytes();
}

// Being constrained, these two win over those of Atlas A2, which know one bit.
template <int8_t startBit, int8_t endBit>
    requires(startBit == endBit && startBit != 48)
void SetCtrlSpr(int64_t value, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Call call{"SetCtrlSpr", site};
    if (startBit == 59) return set_saturation(Saturation::casts, !value);
    if (value && (startBit == 45 || startBit == 53)) unsupported(call, "bits 45 and 53 of SetCtrlSpr");
    const bool is_known = startBit == 45 || startBit == 50 || startBit == 53 || startBit == 60;
    require(call, is_known, "the bit", startBit, "45, 48, 50, 53, 59 or 60");
    uint64_t& bits = core_registers().control;
    bits = (bits & ~(1ull << startBit)) | uint64_t{value != 0} << startBit;
}

template <int8_t startBit, int8_t endBit>
    requires(startBit != endBit)
void SetCtrlSpr(int64_t, TILEWRIGHT_SITE) {
    tilewright::unsupported({"SetCtrlSpr", site}, "SetCtrlSpr of the bits for atomic copies");
}

template <int8_t startBit, int8_t endBit>
void ResetCtrlSpr(TILEWRIGHT_SITE) {
    SetCtrlSpr<startBit, endBit>(startBit == 48, site);  // as a launch begins here
}

// These only mark a place for the vendor's profiler.
template <pipe_t pipe, uint16_t index>
void MarkStamp() {}
template <pipe_t pipe>
void MarkStamp(uint16_t) {}

template <int8_t startBit, int8_t endBit>
    requires(startBit == endBit && startBit != 48)
int64_t GetCtrlSpr([[maybe_unused]] TILEWRIGHT_SITE) {
    using namespace tilewright;
    return startBit == 59 ? !saturation(Saturation::casts) : core_registers().control >> startBit & 1;
}

}  // namespace AscendC

template <pipe_t pipe = PIPE_S, uint16_t index>
void asc_mark_stamp() {}
template <pipe_t pipe = PIPE_S>
void asc_mark_stamp(uint16_t) {}

constexpr uint64_t sbitset0(uint64_t bits, int64_t place) { return bits & ~(uint64_t{1} << place % 64); }
constexpr uint64_t sbitset1(uint64_t bits, int64_t place) { return bits | uint64_t{1} << place % 64; }
