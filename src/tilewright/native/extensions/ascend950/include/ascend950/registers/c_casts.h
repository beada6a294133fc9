// The register API in C: casts. A name gives the rounding, then whether it saturates, then the slot.
#pragma once

#include "ascend950/registers/c_arithmetic.h"

// Newer than the reference, the slot may also be an argument.
inline constexpr tilewright::reg::Slot ASC_POSITION_EVEN = PART_EVEN, ASC_POSITION_ODD = PART_ODD,
                                       ASC_DISPERSE_FIRST_QUARTER = PART_P0,
                                       ASC_DISPERSE_SECOND_QUARTER = PART_P1,
                                       ASC_DISPERSE_THIRD_QUARTER = PART_P2,
                                       ASC_DISPERSE_FOURTH_QUARTER = PART_P3;

#define TILEWRIGHT_C_REG_CAST(name, slot, saturating, rounding)          \
    TILEWRIGHT_C_REG(                                                    \
        name,                                                            \
        (TILEWRIGHT_OUT dst, TILEWRIGHT_IN src, const vector_bool& mask, \
         tilewright::reg::Slot at = tilewright::reg::Slot{slot}),        \
        reg::convert(call, dst.kType, dst, src.kType, src,               \
                     {int(at), reg::Saturating::saturating, tilewright::Rounding::rounding}, {&mask}))

// `slots` is how many places the narrower type has in a lane of the wider.
#define TILEWRIGHT_SLOTS_1(name, ...) TILEWRIGHT_C_REG_CAST(name, 0, __VA_ARGS__)
#define TILEWRIGHT_SLOTS_2(name, ...) \
    TILEWRIGHT_SLOTS_1(name, __VA_ARGS__) TILEWRIGHT_C_REG_CAST(name##_v2, 1, __VA_ARGS__)
#define TILEWRIGHT_SLOTS_4(name, ...)                \
    TILEWRIGHT_SLOTS_2(name, __VA_ARGS__)            \
    TILEWRIGHT_C_REG_CAST(name##_v3, 2, __VA_ARGS__) \
    TILEWRIGHT_C_REG_CAST(name##_v4, 3, __VA_ARGS__)
#define TILEWRIGHT_PLAIN(name, slots, rounding) TILEWRIGHT_SLOTS_##slots(name, by_default, rounding)
#define TILEWRIGHT_SATURABLE(name, slots, rounding) \
    TILEWRIGHT_SLOTS_##slots(name, no, rounding) TILEWRIGHT_SLOTS_##slots(name##_sat, yes, rounding)
#define TILEWRIGHT_ROUNDED(FORMS, name, slots) \
    FORMS(name##_rn, slots, even)              \
    FORMS(name##_rna, slots, away)             \
    FORMS(name##_rd, slots, floor) FORMS(name##_ru, slots, ceil) FORMS(name##_rz, slots, trunc)

// clang-format off
TILEWRIGHT_PLAIN(asc_rint, 1, even) TILEWRIGHT_PLAIN(asc_round, 1, away) TILEWRIGHT_PLAIN(asc_floor, 1, floor)
TILEWRIGHT_PLAIN(asc_ceil, 1, ceil) TILEWRIGHT_PLAIN(asc_trunc, 1, trunc)

TILEWRIGHT_PLAIN(asc_half2float, 2, none) TILEWRIGHT_PLAIN(asc_bfloat162float, 2, none)
TILEWRIGHT_PLAIN(asc_e1m2x22bfloat16, 4, none) TILEWRIGHT_PLAIN(asc_e2m1x22bfloat16, 4, none)
TILEWRIGHT_PLAIN(asc_e4m32float, 4, none) TILEWRIGHT_PLAIN(asc_e5m22float, 4, none)
TILEWRIGHT_PLAIN(asc_hif82float, 4, none) TILEWRIGHT_PLAIN(asc_hif82half, 2, none)
TILEWRIGHT_PLAIN(asc_int4x22bfloat16, 4, none) TILEWRIGHT_PLAIN(asc_int4x22half, 4, none)
TILEWRIGHT_PLAIN(asc_int4x22int16, 4, none) TILEWRIGHT_PLAIN(asc_int82half, 2, none)
TILEWRIGHT_PLAIN(asc_int82int16, 2, none) TILEWRIGHT_PLAIN(asc_int82int32, 4, none)
TILEWRIGHT_PLAIN(asc_uint82half, 2, none) TILEWRIGHT_PLAIN(asc_uint82uint16, 2, none)
TILEWRIGHT_PLAIN(asc_uint82uint32, 4, none) TILEWRIGHT_PLAIN(asc_int162float, 2, none)
TILEWRIGHT_PLAIN(asc_int162int32, 2, none) TILEWRIGHT_PLAIN(asc_int162uint32, 2, none)
TILEWRIGHT_PLAIN(asc_uint162uint32, 2, none) TILEWRIGHT_PLAIN(asc_int322int64, 2, none)

TILEWRIGHT_SATURABLE(asc_int162uint8, 2, none) TILEWRIGHT_SATURABLE(asc_uint162uint8, 2, none)
TILEWRIGHT_SATURABLE(asc_int322uint8, 4, none) TILEWRIGHT_SATURABLE(asc_uint322uint8, 4, none)
TILEWRIGHT_SATURABLE(asc_int322int16, 2, none) TILEWRIGHT_SATURABLE(asc_uint322int16, 2, none)
TILEWRIGHT_SATURABLE(asc_int322uint16, 2, none) TILEWRIGHT_SATURABLE(asc_uint322uint16, 2, none)
TILEWRIGHT_SATURABLE(asc_int642int32, 2, none) TILEWRIGHT_SATURABLE(asc_float2half_ro, 2, odd)
TILEWRIGHT_SATURABLE(asc_float2e4m3_rn, 4, even) TILEWRIGHT_SATURABLE(asc_float2e5m2_rn, 4, even)
TILEWRIGHT_SATURABLE(asc_float2hif8_rna, 4, away) TILEWRIGHT_SATURABLE(asc_half2hif8_rna, 2, away)

TILEWRIGHT_ROUNDED(TILEWRIGHT_PLAIN, asc_bfloat162e1m2x2, 4)
TILEWRIGHT_ROUNDED(TILEWRIGHT_PLAIN, asc_bfloat162e2m1x2, 4)
TILEWRIGHT_ROUNDED(TILEWRIGHT_PLAIN, asc_half2bfloat16, 1)
TILEWRIGHT_ROUNDED(TILEWRIGHT_PLAIN, asc_half2int32, 2)
TILEWRIGHT_ROUNDED(TILEWRIGHT_PLAIN, asc_int162half, 1)
TILEWRIGHT_ROUNDED(TILEWRIGHT_PLAIN, asc_int322float, 1)
TILEWRIGHT_ROUNDED(TILEWRIGHT_PLAIN, asc_int642float, 2)
TILEWRIGHT_ROUNDED(TILEWRIGHT_SATURABLE, asc_bfloat162half, 1)
TILEWRIGHT_ROUNDED(TILEWRIGHT_SATURABLE, asc_bfloat162int32, 2)
TILEWRIGHT_ROUNDED(TILEWRIGHT_SATURABLE, asc_float2bfloat16, 2)
TILEWRIGHT_ROUNDED(TILEWRIGHT_SATURABLE, asc_float2half, 2)
TILEWRIGHT_ROUNDED(TILEWRIGHT_SATURABLE, asc_float2int16, 2)
TILEWRIGHT_ROUNDED(TILEWRIGHT_SATURABLE, asc_float2int32, 1)
TILEWRIGHT_ROUNDED(TILEWRIGHT_SATURABLE, asc_float2int64, 2)
TILEWRIGHT_ROUNDED(TILEWRIGHT_SATURABLE, asc_half2int4x2, 4)
TILEWRIGHT_ROUNDED(TILEWRIGHT_SATURABLE, asc_half2int8, 2)
TILEWRIGHT_ROUNDED(TILEWRIGHT_SATURABLE, asc_half2uint8, 2)
TILEWRIGHT_ROUNDED(TILEWRIGHT_SATURABLE, asc_half2int16, 1)
TILEWRIGHT_C_REG_CAST(asc_float2bfloat16_rn_v2_impl, 1, no, even)  // as a public kernel calls it

#define TILEWRIGHT_SCALAR_CAST(name, mode)                                                 \
    inline int32_t name(float value, TILEWRIGHT_SITE) {                                    \
        return AscendC::ScalarCast<float, int32_t, AscendC::RoundMode::mode>(value, site); \
    }
TILEWRIGHT_SCALAR_CAST(asc_float2int32_rn, CAST_RINT)
TILEWRIGHT_SCALAR_CAST(asc_float2int32_rna, CAST_ROUND)
TILEWRIGHT_SCALAR_CAST(asc_float2int32_rd, CAST_FLOOR)
TILEWRIGHT_SCALAR_CAST(asc_float2int32_ru, CAST_CEIL)
#undef TILEWRIGHT_SCALAR_CAST
    // clang-format on
