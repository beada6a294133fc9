// The register types and the constants that the vendor's compiler knows by itself.
#pragma once

#include "ascend950/registers/loads.h"
#include "ascend950/registers/masks.h"
#include "ascend950/registers/rearranging.h"
#include "ascend950/registers/stores.h"

#define TILEWRIGHT_ROW(short_name, T)                       \
    using vector_##short_name = tilewright::reg::Vector<T>; \
    using vector_##T = vector_##short_name;
// clang-format off
TILEWRIGHT_ROW(s8, int8_t) TILEWRIGHT_ROW(s16, int16_t) TILEWRIGHT_ROW(s32, int32_t) TILEWRIGHT_ROW(s64, int64_t)
TILEWRIGHT_ROW(u8, uint8_t) TILEWRIGHT_ROW(u16, uint16_t) TILEWRIGHT_ROW(u32, uint32_t)
TILEWRIGHT_ROW(u64, uint64_t) TILEWRIGHT_ROW(f16, half) TILEWRIGHT_ROW(bf16, bfloat16_t)
TILEWRIGHT_ROW(f32, float) TILEWRIGHT_ROW(s4x2, int4x2_t) TILEWRIGHT_ROW(hif8, hifloat8_t)
TILEWRIGHT_ROW(f8e4m3, fp8_e4m3fn_t) TILEWRIGHT_ROW(f8e5m2, fp8_e5m2_t) TILEWRIGHT_ROW(f8e8m0, fp8_e8m0_t)
TILEWRIGHT_ROW(f4e2m1x2, fp4x2_e2m1_t) TILEWRIGHT_ROW(f4e1m2x2, fp4x2_e1m2_t)
#undef TILEWRIGHT_ROW
using vector_bool = tilewright::reg::Mask;
using vector_align = AscendC::Reg::UnalignReg;
// clang-format on

namespace tilewright::reg {

// Each choice is a type of its own, since kernels test them in `if constexpr`.
template <auto value>
using Choice = std::integral_constant<decltype(value), value>;

enum class Slot { first, second, third, fourth };
enum class Side { low, high };

// A mask as the parameter before a pack, which leaves no room for a default argument.
struct MaskAtSite {
    MaskAtSite(const Mask& mask, TILEWRIGHT_SITE) : mask(mask), site(site) {}
    const Mask& mask;
    Site site;
};

// What vcvt is told, in any order.
struct Controls {
    void set(Rounding rounding) { how.rounding = rounding; }
    void set(Saturating saturating) { how.saturating = saturating; }
    void set(Slot slot) { how.slot = static_cast<int>(slot); }
    void set(AscendC::Reg::MaskMergeMode mode) { merges = mode == AscendC::Reg::MaskMergeMode::MERGING; }

    Conversion how;
    bool merges = false;
};

inline Masking masked(const Mask& mask, AscendC::Reg::MaskMergeMode mode) {
    return {&mask, mode == AscendC::Reg::MaskMergeMode::MERGING};
}

}  // namespace tilewright::reg

namespace tilewright_builtins {

#define TILEWRIGHT_CHOICE(name, value) inline constexpr tilewright::reg::Choice<value> name{};
#define TILEWRIGHT_OWN(name, value) TILEWRIGHT_CHOICE(name, tilewright::value)
#define TILEWRIGHT_PATTERN(name) TILEWRIGHT_CHOICE(PAT_##name, AscendC::Reg::MaskPattern::name)
#define TILEWRIGHT_BARRIER(name, earlier, later)     \
    inline constexpr tilewright::reg::Barrier name = \
        tilewright::reg::barrier_between(AscendC::Reg::MemType::earlier, AscendC::Reg::MemType::later);
// clang-format off
TILEWRIGHT_CHOICE(MODE_ZEROING, AscendC::Reg::MaskMergeMode::ZEROING)
TILEWRIGHT_CHOICE(MODE_MERGING, AscendC::Reg::MaskMergeMode::MERGING)
TILEWRIGHT_CHOICE(MODE_UNKNOWN, AscendC::Reg::MaskMergeMode::UNKNOWN)
TILEWRIGHT_CHOICE(POST_UPDATE, AscendC::Reg::PostLiteral::POST_MODE_UPDATE)
TILEWRIGHT_CHOICE(INC_ORDER, AscendC::Reg::IndexOrder::INCREASE_ORDER)
TILEWRIGHT_CHOICE(DEC_ORDER, AscendC::Reg::IndexOrder::DECREASE_ORDER)
TILEWRIGHT_CHOICE(MODE_STORED, AscendC::Reg::GatherMaskMode::STORE_REG)
TILEWRIGHT_CHOICE(MODE_NO_STORED, AscendC::Reg::GatherMaskMode::NO_STORE_REG)
TILEWRIGHT_OWN(ROUND_R, Rounding::even) TILEWRIGHT_OWN(ROUND_A, Rounding::away)
TILEWRIGHT_OWN(ROUND_F, Rounding::floor) TILEWRIGHT_OWN(ROUND_C, Rounding::ceil)
TILEWRIGHT_OWN(ROUND_Z, Rounding::trunc) TILEWRIGHT_OWN(ROUND_O, Rounding::odd)
TILEWRIGHT_OWN(ROUND_H, Rounding::hybrid)
TILEWRIGHT_OWN(RS_DISABLE, reg::Saturating::no) TILEWRIGHT_OWN(RS_ENABLE, reg::Saturating::yes)
TILEWRIGHT_OWN(PART_EVEN, reg::Slot::first) TILEWRIGHT_OWN(PART_ODD, reg::Slot::second)
TILEWRIGHT_OWN(PART_P0, reg::Slot::first) TILEWRIGHT_OWN(PART_P1, reg::Slot::second)
TILEWRIGHT_OWN(PART_P2, reg::Slot::third) TILEWRIGHT_OWN(PART_P3, reg::Slot::fourth)
TILEWRIGHT_OWN(LOWER, reg::Side::low) TILEWRIGHT_OWN(HIGHER, reg::Side::high)
TILEWRIGHT_OWN(POS_LOWEST, reg::Side::low) TILEWRIGHT_OWN(POS_HIGHEST, reg::Side::high)
TILEWRIGHT_OWN(Bin_N0, reg::Side::low) TILEWRIGHT_OWN(Bin_N1, reg::Side::high)
TILEWRIGHT_PATTERN(ALL) TILEWRIGHT_PATTERN(VL1) TILEWRIGHT_PATTERN(VL2) TILEWRIGHT_PATTERN(VL3)
TILEWRIGHT_PATTERN(VL4) TILEWRIGHT_PATTERN(VL8) TILEWRIGHT_PATTERN(VL16) TILEWRIGHT_PATTERN(VL32)
TILEWRIGHT_PATTERN(VL64) TILEWRIGHT_PATTERN(VL128) TILEWRIGHT_PATTERN(M3) TILEWRIGHT_PATTERN(M4)
TILEWRIGHT_PATTERN(H) TILEWRIGHT_PATTERN(Q) TILEWRIGHT_PATTERN(ALLF)
TILEWRIGHT_BARRIER(VV_ALL, VEC_ALL, VEC_ALL) TILEWRIGHT_BARRIER(VST_VLD, VEC_STORE, VEC_LOAD)
TILEWRIGHT_BARRIER(VLD_VST, VEC_LOAD, VEC_STORE) TILEWRIGHT_BARRIER(VST_VST, VEC_STORE, VEC_STORE)
TILEWRIGHT_BARRIER(VS_ALL, VEC_ALL, SCALAR_ALL) TILEWRIGHT_BARRIER(VST_LD, VEC_STORE, SCALAR_LOAD)
// Nothing checks the accesses that these order.
inline constexpr tilewright::reg::Barrier VLD_ST, VST_ST, SV_ALL, ST_VLD, LD_VST, ST_VST, SS_ALL, ST_LD, LD_ST, ST_ST;
// clang-format on
using MEM_TYPE = tilewright::reg::Barrier;

#define TILEWRIGHT_LOAD(name) TILEWRIGHT_CHOICE(name, AscendC::Reg::LoadDist::DIST_##name)
#define TILEWRIGHT_STORE(name, dist) TILEWRIGHT_CHOICE(name, AscendC::Reg::StoreDist::DIST_##dist)
// clang-format off
TILEWRIGHT_LOAD(NORM) TILEWRIGHT_LOAD(BRC_B8) TILEWRIGHT_LOAD(BRC_B16) TILEWRIGHT_LOAD(BRC_B32)
TILEWRIGHT_LOAD(US_B8) TILEWRIGHT_LOAD(US_B16) TILEWRIGHT_LOAD(DS_B8) TILEWRIGHT_LOAD(DS_B16)
TILEWRIGHT_LOAD(E2B_B16) TILEWRIGHT_LOAD(E2B_B32)
TILEWRIGHT_LOAD(DINTLV_B8) TILEWRIGHT_LOAD(DINTLV_B16) TILEWRIGHT_LOAD(DINTLV_B32)
TILEWRIGHT_CHOICE(UNPK_B8, AscendC::Reg::LoadDist::DIST_UNPACK_B8)
TILEWRIGHT_CHOICE(UNPK_B16, AscendC::Reg::LoadDist::DIST_UNPACK_B16)
TILEWRIGHT_CHOICE(UNPK_B32, AscendC::Reg::LoadDist::DIST_UNPACK_B32)
TILEWRIGHT_CHOICE(UNPK4_B8, AscendC::Reg::LoadDist::DIST_UNPACK4_B8)
TILEWRIGHT_STORE(NORM_B8, NORM_B8) TILEWRIGHT_STORE(NORM_B16, NORM_B16) TILEWRIGHT_STORE(NORM_B32, NORM_B32)
TILEWRIGHT_STORE(PK_B16, PACK_B16) TILEWRIGHT_STORE(PK_B32, PACK_B32) TILEWRIGHT_STORE(PK4_B32, PACK4_B32)
TILEWRIGHT_STORE(ONEPT_B8, FIRST_ELEMENT_B8) TILEWRIGHT_STORE(ONEPT_B16, FIRST_ELEMENT_B16)
TILEWRIGHT_STORE(ONEPT_B32, FIRST_ELEMENT_B32) TILEWRIGHT_STORE(PK_B64, PACK_B64)
TILEWRIGHT_STORE(INTLV_B8, INTLV_B8) TILEWRIGHT_STORE(INTLV_B16, INTLV_B16) TILEWRIGHT_STORE(INTLV_B32, INTLV_B32)
// clang-format on

}  // namespace tilewright_builtins
