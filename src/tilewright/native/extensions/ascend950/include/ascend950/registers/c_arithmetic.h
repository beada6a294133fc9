// The register API in C: all but loads, stores and casts.
#pragma once

#include "ascend950/registers/built_ins.h"

// `...` is the body, which has `call` and the namespace `reg`.
#define TILEWRIGHT_C_REG(name, parameters, ...)                                          \
    TILEWRIGHT_UNWATCHED inline void name(TILEWRIGHT_EACH parameters, TILEWRIGHT_SITE) { \
        TILEWRIGHT_REGISTER_CALL(#name);                                                 \
        __VA_ARGS__;                                                                     \
    }
#define TILEWRIGHT_OUT TILEWRIGHT_DATA auto&
#define TILEWRIGHT_IN const TILEWRIGHT_DATA auto&
#define TILEWRIGHT_MASKED_UNARY (TILEWRIGHT_OUT dst, TILEWRIGHT_IN src, const vector_bool& mask)
#define TILEWRIGHT_MASKED_BINARY \
    (TILEWRIGHT_OUT dst, TILEWRIGHT_IN a, TILEWRIGHT_IN b, const vector_bool& mask)
#define TILEWRIGHT_MASKED_SCALAR \
    (TILEWRIGHT_OUT dst, TILEWRIGHT_IN src, const auto& value, const vector_bool& mask)

#define TILEWRIGHT_C_REG_UNARY(name, op)            \
    TILEWRIGHT_C_REG(name, TILEWRIGHT_MASKED_UNARY, \
                     reg::compute(call, reg::Op::op, dst.kType, dst, {&src}, {}, {&mask}))
#define TILEWRIGHT_C_REG_BINARY(name, op)            \
    TILEWRIGHT_C_REG(name, TILEWRIGHT_MASKED_BINARY, \
                     reg::compute(call, reg::Op::op, dst.kType, dst, {&a}, {&b}, {&mask}))
#define TILEWRIGHT_C_REG_SCALAR(name, op) \
    TILEWRIGHT_C_REG(                     \
        name, TILEWRIGHT_MASKED_SCALAR,   \
        reg::compute(call, reg::Op::op, dst.kType, dst, {&src}, reg::scalar_for(src, value), {&mask}))
#define TILEWRIGHT_C_REG_BOTH(name, op) \
    TILEWRIGHT_C_REG_BINARY(name, op) TILEWRIGHT_C_REG_SCALAR(name##_scalar, op)
#define TILEWRIGHT_C_REG_LOGIC(name, op) TILEWRIGHT_C_REG_BINARY(name, op) TILEWRIGHT_MASK_LOGIC(name, op)
#define TILEWRIGHT_C_REG_COMPARE(name, relation)                                                           \
    TILEWRIGHT_C_REG(name, (vector_bool & dst, TILEWRIGHT_IN a, TILEWRIGHT_IN b, const vector_bool& mask), \
                     reg::compare(call, tilewright::Relation::relation, a.kType, dst, a, {&b}, mask))      \
    TILEWRIGHT_C_REG(                                                                                      \
        name##_scalar, (vector_bool & dst, TILEWRIGHT_IN a, const auto& b, const vector_bool& mask),       \
        reg::compare(call, tilewright::Relation::relation, a.kType, dst, a, reg::scalar_for(a, b), mask))
#define TILEWRIGHT_C_REG_REDUCE(name, reduction, span)                                                    \
    TILEWRIGHT_C_REG(name, TILEWRIGHT_MASKED_UNARY,                                                       \
                     reg::reduce(call, tilewright::Reduction::reduction, reg::Span::span, dst.kType, dst, \
                                 src.kType, src, mask))
#define TILEWRIGHT_C_REG_REDUCTIONS(reduction)                        \
    TILEWRIGHT_C_REG_REDUCE(asc_reduce_##reduction, reduction, whole) \
    TILEWRIGHT_C_REG_REDUCE(asc_reduce_##reduction##_datablock, reduction, block)
#define TILEWRIGHT_C_REG_BINS(name, cumulative)                                \
    TILEWRIGHT_C_REG(name##_bin0, TILEWRIGHT_MASKED_UNARY,                     \
                     reg::count_bins(call, false, cumulative, dst, src, mask)) \
    TILEWRIGHT_C_REG(name##_bin1, TILEWRIGHT_MASKED_UNARY,                     \
                     reg::count_bins(call, true, cumulative, dst, src, mask))
#define TILEWRIGHT_C_REG_PACK(name, upper)                          \
    TILEWRIGHT_C_REG(name, (TILEWRIGHT_OUT dst, TILEWRIGHT_IN src), \
                     reg::pack(call, dst.kWidth, dst, src, upper))  \
    TILEWRIGHT_C_REG(name, (vector_bool & dst, const vector_bool& src), reg::pack(call, 1, dst, src, upper))
#define TILEWRIGHT_C_REG_UNPACK(name, upper)                            \
    TILEWRIGHT_C_REG(name, (TILEWRIGHT_OUT dst, TILEWRIGHT_IN src),     \
                     reg::unpack(call, src.kType, dst, src, upper))     \
    TILEWRIGHT_C_REG(name, (vector_bool & dst, const vector_bool& src), \
                     reg::unpack(call, tilewright::Type::u8, dst, src, upper))
#define TILEWRIGHT_C_REG_SQUEEZE(name, counts) \
    TILEWRIGHT_C_REG(name, TILEWRIGHT_MASKED_UNARY, reg::squeeze(call, dst.kWidth, dst, src, mask, counts))
#define TILEWRIGHT_C_REG_BROADCAST(name, highest)   \
    TILEWRIGHT_C_REG(name, TILEWRIGHT_MASKED_UNARY, \
                     reg::broadcast(call, dst.kWidth, dst, src, highest, {&mask}))
#define TILEWRIGHT_C_REG_ARANGE(name, descends)                     \
    TILEWRIGHT_C_REG(name, (TILEWRIGHT_OUT dst, const auto& first), \
                     reg::count_from(call, dst, reg::scalar_for(dst, first).scalar, descends))
#define TILEWRIGHT_C_MASK_PAIR(name, undoes, bits)                                                         \
    TILEWRIGHT_C_REG(name##_b##bits,                                                                       \
                     (vector_bool & dst0, vector_bool & dst1, const vector_bool& a, const vector_bool& b), \
                     reg::interleave(call, undoes, bits / 8, dst0, dst1, a, b))
#define TILEWRIGHT_C_MASKS(bits)                                                                      \
    inline vector_bool asc_create_mask_b##bits(AscendC::Reg::MaskPattern pattern, TILEWRIGHT_SITE) {  \
        return tilewright::reg::patterned_mask({"asc_create_mask_b" #bits, site}, bits / 8, pattern); \
    }                                                                                                 \
    inline vector_bool asc_update_mask_b##bits(uint32_t& left, TILEWRIGHT_SITE) {                     \
        return tilewright::reg::counted_mask({"asc_update_mask_b" #bits, site}, bits / 8, left);      \
    }                                                                                                 \
    TILEWRIGHT_C_MASK_PAIR(asc_intlv, false, bits)                                                    \
    TILEWRIGHT_C_MASK_PAIR(asc_deintlv, true, bits)

TILEWRIGHT_C_REG_UNARY(asc_abs, abs)
TILEWRIGHT_C_REG_UNARY(asc_neg, neg)
TILEWRIGHT_C_REG_UNARY(asc_relu, relu)
TILEWRIGHT_C_REG_UNARY(asc_exp, exp)
TILEWRIGHT_C_REG_UNARY(asc_ln, ln)
TILEWRIGHT_C_REG_UNARY(asc_sqrt, sqrt)
TILEWRIGHT_C_REG_UNARY(asc_not, bit_not)
TILEWRIGHT_MASK_UNARY(asc_not, mask_not)
TILEWRIGHT_C_REG_BOTH(asc_add, add)
TILEWRIGHT_C_REG_BOTH(asc_max, max)
TILEWRIGHT_C_REG_BOTH(asc_min, min)
TILEWRIGHT_C_REG_BOTH(asc_shiftleft, shift_left)
TILEWRIGHT_C_REG_BOTH(asc_shiftright, shift_right)
TILEWRIGHT_C_REG_BINARY(asc_sub, sub)
TILEWRIGHT_C_REG_BINARY(asc_mul, mul)
TILEWRIGHT_C_REG_BINARY(asc_div, div)
TILEWRIGHT_C_REG_BINARY(asc_prelu, prelu)
TILEWRIGHT_C_REG_BINARY(asc_abs_sub, abs_sub)
TILEWRIGHT_C_REG_BINARY(asc_madd, mul_dst_add)
TILEWRIGHT_C_REG_SCALAR(asc_mul_scalar, muls)
TILEWRIGHT_C_REG_SCALAR(asc_leakyrelu, prelu)
TILEWRIGHT_C_REG_SCALAR(asc_axpy, axpy)
TILEWRIGHT_C_REG_LOGIC(asc_and, bit_and)
TILEWRIGHT_C_REG_LOGIC(asc_or, bit_or)
TILEWRIGHT_C_REG_LOGIC(asc_xor, bit_xor)
TILEWRIGHT_REG_CARRY(asc_add, asc_addc, false)
TILEWRIGHT_REG_CARRY(asc_sub, asc_subc, true)
TILEWRIGHT_REG_MULTIPLY_WIDE(asc_mull)
TILEWRIGHT_C_REG(asc_exp_sub, TILEWRIGHT_MASKED_BINARY, reg::exp_of_difference(call, dst, a, b, 0, {&mask}))
TILEWRIGHT_C_REG(asc_exp_sub_v2, TILEWRIGHT_MASKED_BINARY,
                 reg::exp_of_difference(call, dst, a, b, 1, {&mask}))
TILEWRIGHT_C_REG(asc_muls, TILEWRIGHT_MASKED_SCALAR, reg::scale_and_convert(call, dst, src, value, 0, mask))
TILEWRIGHT_C_REG(asc_muls_v2, TILEWRIGHT_MASKED_SCALAR,
                 reg::scale_and_convert(call, dst, src, value, 1, mask))

TILEWRIGHT_C_REG_COMPARE(asc_eq, equal)
TILEWRIGHT_C_REG_COMPARE(asc_ne, not_equal)
TILEWRIGHT_C_REG_COMPARE(asc_lt, less)
TILEWRIGHT_C_REG_COMPARE(asc_le, less_equal)
TILEWRIGHT_C_REG_COMPARE(asc_gt, greater)
TILEWRIGHT_C_REG_COMPARE(asc_ge, greater_equal)
TILEWRIGHT_C_REG_REDUCTIONS(sum)
TILEWRIGHT_C_REG_REDUCTIONS(max)
TILEWRIGHT_C_REG_REDUCTIONS(min)
TILEWRIGHT_C_REG_REDUCE(asc_pair_reduce_sum, sum, pair)
TILEWRIGHT_C_REG_BINS(asc_frequency_histogram, false)
TILEWRIGHT_C_REG_BINS(asc_cumulative_histogram, true)

TILEWRIGHT_REG_SELECT(asc_select)
TILEWRIGHT_MASK_SELECT(asc_select)
TILEWRIGHT_MASK_COPY(asc_copy)
TILEWRIGHT_REG_INTERLEAVE(asc_intlv, false)
TILEWRIGHT_REG_INTERLEAVE(asc_deintlv, true)
TILEWRIGHT_REG_PERMUTE(asc_gather)
TILEWRIGHT_REG_UNSQUEEZE(asc_unsqueeze)
TILEWRIGHT_C_REG_SQUEEZE(asc_squeeze, false)
TILEWRIGHT_C_REG_SQUEEZE(asc_squeeze_v2, true)
TILEWRIGHT_C_REG_SQUEEZE(asc_squeeze_with_status, true)
TILEWRIGHT_C_REG_PACK(asc_pack, false)
TILEWRIGHT_C_REG_PACK(asc_pack_v2, true)
TILEWRIGHT_C_REG_PACK(asc_pack_to_low, false)
TILEWRIGHT_C_REG_PACK(asc_pack_to_high, true)
TILEWRIGHT_C_REG_UNPACK(asc_unpack_lower, false)
TILEWRIGHT_C_REG_UNPACK(asc_unpack_upper, true)
TILEWRIGHT_C_REG_BROADCAST(asc_duplicate, false)
TILEWRIGHT_C_REG_BROADCAST(asc_duplicate_highest, true)
TILEWRIGHT_C_REG_ARANGE(asc_arange, false)
TILEWRIGHT_C_REG_ARANGE(asc_arange_descend, true)
TILEWRIGHT_C_REG(asc_copy, TILEWRIGHT_MASKED_UNARY,
                 reg::compute(call, reg::Op::copy, dst.kType, dst, {&src}, {}, {&mask, true}))
TILEWRIGHT_C_REG(asc_copy, (vector_bool & dst, TILEWRIGHT_IN src, int16_t part),
                 reg::spread_bits(call, dst, src.kWidth, &src, part))
TILEWRIGHT_C_REG(asc_duplicate_scalar, (TILEWRIGHT_OUT dst, const auto& value),
                 reg::compute(call, reg::Op::copy, dst.kType, dst, reg::scalar_for(dst, value), {}, {}))
TILEWRIGHT_C_REG(asc_duplicate_scalar, (TILEWRIGHT_OUT dst, const auto& value, const vector_bool& mask),
                 reg::compute(call, reg::Op::copy, dst.kType, dst, reg::scalar_for(dst, value), {}, {&mask}))

TILEWRIGHT_C_MASKS(8)
TILEWRIGHT_C_MASKS(16)
TILEWRIGHT_C_MASKS(32)
TILEWRIGHT_C_REG(asc_mem_bar, (MEM_TYPE barrier), reg::order_accesses(call, barrier))

inline vector_bool asc_get_mask_spr_b16(TILEWRIGHT_SITE) {
    return tilewright::reg::tensor_calls_mask({"asc_get_mask_spr_b16", site}, 2);
}
inline vector_bool asc_get_mask_spr_b32(TILEWRIGHT_SITE) {
    return tilewright::reg::tensor_calls_mask({"asc_get_mask_spr_b32", site}, 4);
}
inline void asc_clear_ar_spr() { tilewright::reg::squeezed_bytes() = 0; }
inline int64_t asc_get_ar_spr() { return tilewright::reg::squeezed_bytes(); }
inline int64_t asc_get_squeeze_status() { return tilewright::reg::squeezed_bytes(); }
constexpr uint32_t asc_get_vf_len() { return tilewright::reg::kRegisterBytes; }
