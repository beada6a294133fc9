// The C API: vector calls on raw pointers. A name that ends in _sync also waits for all pipes.
#pragma once

#include "ascendc/c_copies.h"
#include "ascendc/cube/c_api.h"
#include "ascendc/vector/c_rearrange.h"
#include "ascendc/vector/c_system.h"
#include "kernel_operator.h"

// `parameters` and `arguments` are in parentheses. The form with strides is that of the built-in.
#define TILEWRIGHT_COUNTED(name, parameters, function, arguments)           \
    TILEWRIGHT_WITH_SYNC(name, (TILEWRIGHT_LIST parameters, int64_t count), \
                         function(call, TILEWRIGHT_LIST arguments))

#define TILEWRIGHT_C_UNARY(name, operation)                       \
    TILEWRIGHT_RAW_UNARY(name, operation)                         \
    TILEWRIGHT_COUNTED(name, (auto* dst, const auto* src), unary, \
                       (Operation::operation, Extent::counted(count), {operand(dst)}, {operand(src)}))

#define TILEWRIGHT_C_WITH_SCALAR(name, operation)                                                     \
    TILEWRIGHT_RAW_WITH_SCALAR(name, operation)                                                       \
    TILEWRIGHT_COUNTED(name, (auto* dst, const auto* src, const auto& value), unary,                  \
                       (Operation::operation, Extent::counted(count), {operand(dst)}, {operand(src)}, \
                        scalar_like(src, value)))

#define TILEWRIGHT_C_BINARY(name, operation)                           \
    TILEWRIGHT_RAW_BINARY(name, operation)                             \
    TILEWRIGHT_COUNTED(                                                \
        name, (auto* dst, const auto* src0, const auto* src1), binary, \
        (Operation::operation, Extent::counted(count), {operand(dst)}, {operand(src0)}, {operand(src1)}))

#define TILEWRIGHT_C_CAST(name, To, From, rounding) \
    TILEWRIGHT_RAW_CAST(name, To, From, rounding)   \
    TILEWRIGHT_COUNTED(                             \
        name, (auto* dst, const From* src), cast,   \
        (Rounding::rounding, Extent::counted(count), {operand(static_cast<To*>(dst))}, {operand(src)}))

#define TILEWRIGHT_C_ROUNDED(name, To, From)      \
    TILEWRIGHT_C_CAST(name##_rn, To, From, even)  \
    TILEWRIGHT_C_CAST(name##_rna, To, From, away) \
    TILEWRIGHT_C_CAST(name##_rd, To, From, floor) \
    TILEWRIGHT_C_CAST(name##_ru, To, From, ceil)  \
    TILEWRIGHT_C_CAST(name##_rz, To, From, trunc)

#define TILEWRIGHT_C_DEQUANTISE(name, by_table, second_half)                                            \
    TILEWRIGHT_COUNTED(name, (auto* dst, const auto* src), cast_dequant,                                \
                       (Extent::counted(count), {operand(dst)}, {operand(src)}, by_table, second_half)) \
    void name(auto* dst, const auto* src, TILEWRIGHT_UNARY_STRIDES, TILEWRIGHT_SITE) {                  \
        using namespace tilewright;                                                                     \
        cast_dequant({#name, site}, TILEWRIGHT_UNARY_OPERANDS, by_table, second_half);                  \
    }

#define TILEWRIGHT_C_COMPARE(name, relation)                    \
    TILEWRIGHT_RAW_COMPARE(name, name, name##_scalar, relation) \
    TILEWRIGHT_RAW_COMPARE_THEN(asc_sync(site), name##_sync, name##_sync, name##_scalar_sync, relation)

#define TILEWRIGHT_C_REDUCE(name, reduction, group, order)                                                \
    void name(auto* dst, const auto* src, int64_t repeat, int64_t dstRep, int64_t srcBlk, int64_t srcRep, \
              TILEWRIGHT_SITE) {                                                                          \
        using namespace tilewright;                                                                       \
        reduce_groups({#name, site}, Reduction::reduction, Group::group, Extent::preset(repeat),          \
                      operand(dst), dstRep, {operand(src), srcBlk, srcRep}, ResultOrder::order);          \
    }                                                                                                     \
    TILEWRIGHT_COUNTED(name, (auto* dst, const auto* src), reduce_groups,                                 \
                       (Reduction::reduction, Group::group, Extent::counted(count), operand(dst), 1,      \
                        {operand(src)}, ResultOrder::order))
#define TILEWRIGHT_C_EXTREMES(extreme)                                                           \
    TILEWRIGHT_C_REDUCE(asc_datablock_reduce_##extreme, extreme, block, value)                   \
    TILEWRIGHT_C_REDUCE(asc_repeat_reduce_##extreme##_only_value, extreme, repeat, value)        \
    TILEWRIGHT_C_REDUCE(asc_repeat_reduce_##extreme##_only_index, extreme, repeat, index)        \
    TILEWRIGHT_C_REDUCE(asc_repeat_reduce_##extreme##_value_index, extreme, repeat, value_index) \
    TILEWRIGHT_C_REDUCE(asc_repeat_reduce_##extreme##_index_value, extreme, repeat, index_value)

namespace tilewright {

template <typename T>
Scalar scalar_like(const T*, const auto& value) {
    return scalar(static_cast<T>(value));
}

inline void select_by_register(const Call& call, const Extent& extent, const Strided& dst,
                               const Strided& src0, const Strided& src1) {
    const TensorOrScalar second{&src1};
    select(call, SelectMode::same_bits, extent, dst, nullptr, src0, &second);
}

}  // namespace tilewright

TILEWRIGHT_C_UNARY(asc_abs, abs)
TILEWRIGHT_C_UNARY(asc_exp, exp)
TILEWRIGHT_C_UNARY(asc_log, ln)
TILEWRIGHT_C_UNARY(asc_rcp, reciprocal)
TILEWRIGHT_C_UNARY(asc_sqrt, sqrt)
TILEWRIGHT_C_UNARY(asc_rsqrt, rsqrt)
TILEWRIGHT_C_UNARY(asc_relu, relu)
TILEWRIGHT_C_UNARY(asc_not, bit_not)

TILEWRIGHT_C_WITH_SCALAR(asc_add_scalar, adds)
TILEWRIGHT_C_WITH_SCALAR(asc_mul_scalar, muls)
TILEWRIGHT_C_WITH_SCALAR(asc_max_scalar, maxs)
TILEWRIGHT_C_WITH_SCALAR(asc_min_scalar, mins)
TILEWRIGHT_C_WITH_SCALAR(asc_leakyrelu, leaky_relu)
TILEWRIGHT_C_WITH_SCALAR(asc_axpy, axpy)
TILEWRIGHT_C_WITH_SCALAR(asc_shiftleft, shift_left)
TILEWRIGHT_C_WITH_SCALAR(asc_shiftright, shift_right)
TILEWRIGHT_C_WITH_SCALAR(asc_shiftright_round, shift_right_rounding)

TILEWRIGHT_C_BINARY(asc_add, add)
TILEWRIGHT_C_BINARY(asc_sub, sub)
TILEWRIGHT_C_BINARY(asc_mul, mul)
TILEWRIGHT_C_BINARY(asc_div, div)
TILEWRIGHT_C_BINARY(asc_max, max)
TILEWRIGHT_C_BINARY(asc_min, min)
TILEWRIGHT_C_BINARY(asc_and, bit_and)
TILEWRIGHT_C_BINARY(asc_or, bit_or)
TILEWRIGHT_C_BINARY(asc_add_relu, add_relu)
TILEWRIGHT_C_BINARY(asc_sub_relu, sub_relu)
TILEWRIGHT_C_BINARY(asc_fma, mul_add_dst)
TILEWRIGHT_C_BINARY(asc_mul_add, fused_mul_add)
TILEWRIGHT_C_BINARY(asc_mul_add_relu, mul_add_relu)
TILEWRIGHT_C_BINARY(asc_mul_cast_half2int8, mul_cast)
TILEWRIGHT_C_BINARY(asc_mul_cast_half2uint8, mul_cast)

TILEWRIGHT_C_CAST(asc_half2float, float, half, none)
TILEWRIGHT_C_CAST(asc_bfloat162float, float, bfloat16_t, none)
TILEWRIGHT_C_CAST(asc_float2half, half, float, none)
TILEWRIGHT_C_CAST(asc_half2int8, int8_t, half, none)
TILEWRIGHT_C_CAST(asc_half2uint8, uint8_t, half, none)
TILEWRIGHT_C_CAST(asc_int82half, half, int8_t, none)
TILEWRIGHT_C_CAST(asc_uint82half, half, uint8_t, none)
TILEWRIGHT_C_CAST(asc_int162half, half, int16_t, none)
TILEWRIGHT_C_CAST(asc_int162float, float, int16_t, none)
TILEWRIGHT_C_CAST(asc_int322float, float, int32_t, none)
TILEWRIGHT_C_CAST(asc_int322int16, int16_t, int32_t, none)
TILEWRIGHT_C_CAST(asc_int322int64, int64_t, int32_t, none)
TILEWRIGHT_C_CAST(asc_int642int32, int32_t, int64_t, none)
TILEWRIGHT_C_CAST(asc_half2int4, int4b_t, half, none)
TILEWRIGHT_C_CAST(asc_int42half, half, int4b_t, none)
TILEWRIGHT_C_CAST(asc_float2half_ro, half, float, odd)
TILEWRIGHT_C_ROUNDED(asc_float2half, half, float)
TILEWRIGHT_C_ROUNDED(asc_float2bfloat16, bfloat16_t, float)
TILEWRIGHT_C_ROUNDED(asc_float2float, float, float)
TILEWRIGHT_C_ROUNDED(asc_float2int16, int16_t, float)
TILEWRIGHT_C_ROUNDED(asc_float2int32, int32_t, float)
TILEWRIGHT_C_ROUNDED(asc_float2int64, int64_t, float)
TILEWRIGHT_C_ROUNDED(asc_half2int4, int4b_t, half)
TILEWRIGHT_C_ROUNDED(asc_half2int8, int8_t, half)
TILEWRIGHT_C_ROUNDED(asc_half2uint8, uint8_t, half)
TILEWRIGHT_C_ROUNDED(asc_half2int16, int16_t, half)
TILEWRIGHT_C_ROUNDED(asc_half2int32, int32_t, half)
TILEWRIGHT_C_ROUNDED(asc_bfloat162int32, int32_t, bfloat16_t)
TILEWRIGHT_C_ROUNDED(asc_int162half, half, int16_t)
TILEWRIGHT_C_ROUNDED(asc_int322float, float, int32_t)
TILEWRIGHT_C_ROUNDED(asc_int642float, float, int64_t)

TILEWRIGHT_C_DEQUANTISE(asc_deq_int322half, false, false)
TILEWRIGHT_C_DEQUANTISE(asc_deq_int162b8_l, false, false)
TILEWRIGHT_C_DEQUANTISE(asc_deq_int162b8_h, false, true)
TILEWRIGHT_C_DEQUANTISE(asc_vdeq_int162b8_l, true, false)
TILEWRIGHT_C_DEQUANTISE(asc_vdeq_int162b8_h, true, true)

TILEWRIGHT_C_COMPARE(asc_lt, less)
TILEWRIGHT_C_COMPARE(asc_gt, greater)
TILEWRIGHT_C_COMPARE(asc_eq, equal)
TILEWRIGHT_C_COMPARE(asc_le, less_equal)
TILEWRIGHT_C_COMPARE(asc_ge, greater_equal)
TILEWRIGHT_C_COMPARE(asc_ne, not_equal)
TILEWRIGHT_RAW_SELECT(asc_select)

TILEWRIGHT_C_REDUCE(asc_pair_reduce_sum, sum, pair, value)
TILEWRIGHT_C_REDUCE(asc_datablock_reduce_sum, sum, block, value)
TILEWRIGHT_C_REDUCE(asc_repeat_reduce_sum, sum, repeat, value)
TILEWRIGHT_C_EXTREMES(max)
TILEWRIGHT_C_EXTREMES(min)

TILEWRIGHT_COUNTED(asc_duplicate, (auto* dst, const auto& value), duplicate,
                   (Extent::counted(count), {operand(dst)}, scalar_like(dst, value)))
TILEWRIGHT_COUNTED(asc_sub_scalar, (auto* dst, const auto* src, const auto& value), unary,
                   (Operation::adds, Extent::counted(count), {operand(dst)}, {operand(src)},
                    scalar_like(src, -value)))
TILEWRIGHT_COUNTED(asc_select, (auto* dst, const auto* src0, const auto* src1), select_by_register,
                   (Extent::counted(count), {operand(dst)}, {operand(src0)}, {operand(src1)}))

void asc_duplicate(auto* dst, const auto& value, int64_t repeat, int64_t dstBlk, int64_t dstRep,
                   TILEWRIGHT_SITE) {
    using namespace tilewright;
    duplicate({"asc_duplicate", site}, Extent::preset(repeat), {operand(dst), dstBlk, dstRep, true},
              scalar_like(dst, value));
}

void asc_sub_scalar(auto* dst, const auto* src, const auto& value, TILEWRIGHT_UNARY_STRIDES,
                    TILEWRIGHT_SITE) {
    using namespace tilewright;
    unary({"asc_sub_scalar", site}, Operation::adds, TILEWRIGHT_UNARY_OPERANDS, scalar_like(src, -value));
}

#define TILEWRIGHT_C_EXTREME(name)                                                              \
    template <typename T>                                                                       \
    void name(T& value, uint32_t& index, TILEWRIGHT_SITE) {                                     \
        const tilewright::Accumulator found = tilewright::read_accumulator(                     \
            {#name, site}, tilewright::Accumulated::extreme_and_index, tilewright::kTypeOf<T>); \
        value = tilewright::from_bits<T>(found.value);                                          \
        index = found.index;                                                                    \
    }
TILEWRIGHT_C_EXTREME(asc_get_reduce_max_cnt)
TILEWRIGHT_C_EXTREME(asc_get_reduce_min_cnt)

inline constexpr int ASC_VDEQ_SIZE = AscendC::VDEQ_TENSOR_SIZE;

void asc_set_deq_scale(const auto& scale, TILEWRIGHT_SITE) { AscendC::SetDeqScale(scale, site); }
inline void asc_set_deq_scale(float scale, int16_t offset, bool is_signed, TILEWRIGHT_SITE) {
    AscendC::SetDeqScale(scale, offset, is_signed, site);
}
inline void asc_set_deq_scale(uint64_t* table, const float* scales, const int16_t* offsets,
                              const bool* are_signed, TILEWRIGHT_SITE) {
    tilewright::Quantisation entries[ASC_VDEQ_SIZE];
    for (int i = 0; i < ASC_VDEQ_SIZE; ++i) entries[i] = {scales[i], offsets[i], are_signed[i]};
    tilewright::set_quantisation_table({"asc_set_deq_scale", site}, tilewright::operand(table), entries);
}

void asc_set_copy_pad_val(const auto& value, TILEWRIGHT_SITE) { AscendC::SetPadValue(value, site); }

inline void asc_set_cmp_mask(const void* bits, TILEWRIGHT_SITE) {
    tilewright::load_compare_register({"asc_set_cmp_mask", site},
                                      tilewright::operand(static_cast<const uint8_t*>(bits)));
}

inline void asc_get_cmp_mask(void* bits, TILEWRIGHT_SITE) {
    tilewright::store_compare_register({"asc_get_cmp_mask", site},
                                       tilewright::operand(static_cast<uint8_t*>(bits)));
}
