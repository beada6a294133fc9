// The compiler's vector built-ins. They take raw pointers, and always obey the mask register.
#pragma once

#include "ascendc/vector/params.h"

#define TILEWRIGHT_UNARY_STRIDES \
    int64_t repeat, int64_t dstBlk, int64_t srcBlk, int64_t dstRep, int64_t srcRep
#define TILEWRIGHT_UNARY_OPERANDS \
    Extent::preset(repeat), {operand(dst), dstBlk, dstRep, true}, { operand(src), srcBlk, srcRep, true }
#define TILEWRIGHT_BINARY_STRIDES                                                                      \
    int64_t repeat, int64_t dstBlk, int64_t src0Blk, int64_t src1Blk, int64_t dstRep, int64_t src0Rep, \
        int64_t src1Rep
// Comparisons pack their bits, whatever the strides of dst.
#define TILEWRIGHT_SOURCE_STRIDES \
    int64_t repeat, int64_t, int64_t src0Blk, int64_t src1Blk, int64_t, int64_t src0Rep, int64_t src1Rep

#define TILEWRIGHT_RAW_UNARY(name, operation)                                    \
    template <typename T>                                                        \
    void name(T* dst, const T* src, TILEWRIGHT_UNARY_STRIDES, TILEWRIGHT_SITE) { \
        using namespace tilewright;                                              \
        unary({#name, site}, Operation::operation, TILEWRIGHT_UNARY_OPERANDS);   \
    }

#define TILEWRIGHT_RAW_WITH_SCALAR(name, operation)                                                 \
    template <typename T, typename U>                                                               \
    void name(T* dst, const U* src, const auto& value, TILEWRIGHT_UNARY_STRIDES, TILEWRIGHT_SITE) { \
        using namespace tilewright;                                                                 \
        unary({#name, site}, Operation::operation, TILEWRIGHT_UNARY_OPERANDS,                       \
              scalar(static_cast<U>(value)));                                                       \
    }

#define TILEWRIGHT_RAW_BINARY(name, operation)                                                              \
    template <typename T, typename U>                                                                       \
    void name(T* dst, const U* src0, const U* src1, TILEWRIGHT_BINARY_STRIDES, TILEWRIGHT_SITE) {           \
        using namespace tilewright;                                                                         \
        binary({#name, site}, Operation::operation, Extent::preset(repeat), {operand(dst), dstBlk, dstRep}, \
               {operand(src0), src0Blk, src0Rep}, {operand(src1), src1Blk, src1Rep});                       \
    }

#define TILEWRIGHT_RAW_CAST(name, To, From, rounding)                                \
    template <typename = void>                                                       \
    void name(To* dst, const From* src, TILEWRIGHT_UNARY_STRIDES, TILEWRIGHT_SITE) { \
        using namespace tilewright;                                                  \
        cast({#name, site}, Rounding::rounding, TILEWRIGHT_UNARY_OPERANDS);          \
    }
#define TILEWRIGHT_RAW_ROUNDED(name, To, From)    \
    TILEWRIGHT_RAW_CAST(name##r, To, From, even)  \
    TILEWRIGHT_RAW_CAST(name##f, To, From, floor) \
    TILEWRIGHT_RAW_CAST(name##c, To, From, ceil)  \
    TILEWRIGHT_RAW_CAST(name##a, To, From, away)  \
    TILEWRIGHT_RAW_CAST(name##z, To, From, trunc)

#define TILEWRIGHT_RAW_REDUCE(name, reduction, group)                                               \
    template <typename T>                                                                           \
    void name(T* dst, const T* src, int64_t repeat, int64_t dstRep, int64_t srcBlk, int64_t srcRep, \
              Order_t order = Order_t::VALUE_INDEX, TILEWRIGHT_SITE) {                              \
        using namespace tilewright;                                                                 \
        reduce_groups({#name, site}, Reduction::reduction, Group::group, Extent::preset(repeat),    \
                      operand(dst), dstRep, {operand(src), srcBlk, srcRep},                         \
                      static_cast<ResultOrder>(order));                                             \
    }

// The names are those of the form with a result in memory, in the register, and against a scalar.
#define TILEWRIGHT_RAW_COMPARE_THEN(after, to_memory, to_register, with_scalar, relation)                 \
    template <typename T>                                                                                 \
    void to_memory(auto* dst, const T* src0, const T* src1, TILEWRIGHT_SOURCE_STRIDES, TILEWRIGHT_SITE) { \
        using namespace tilewright;                                                                       \
        const Strided second{operand(src1), src1Blk, src1Rep};                                            \
        compare({#to_memory, site}, Relation::relation, Extent::preset(repeat), operand(dst),             \
                {operand(src0), src0Blk, src0Rep}, {&second});                                            \
        after;                                                                                            \
    }                                                                                                     \
    template <typename T>                                                                                 \
    void to_register(const T* src0, const T* src1, TILEWRIGHT_SOURCE_STRIDES, TILEWRIGHT_SITE) {          \
        using namespace tilewright;                                                                       \
        compare_to_register({#to_register, site}, Relation::relation, Extent::preset(repeat),             \
                            {operand(src0), src0Blk, src0Rep}, {operand(src1), src1Blk, src1Rep});        \
        after;                                                                                            \
    }                                                                                                     \
    template <typename T>                                                                                 \
    void with_scalar(auto* dst, const T* src, const auto& value, int64_t repeat, int64_t, int64_t srcBlk, \
                     int64_t, int64_t srcRep, TILEWRIGHT_SITE) {                                          \
        using namespace tilewright;                                                                       \
        compare({#with_scalar, site}, Relation::relation, Extent::preset(repeat), operand(dst),           \
                {operand(src), srcBlk, srcRep, true}, {nullptr, scalar(static_cast<T>(value))});          \
        after;                                                                                            \
    }
#define TILEWRIGHT_RAW_COMPARE(...) TILEWRIGHT_RAW_COMPARE_THEN(, __VA_ARGS__)

// These obey the compare register.
#define TILEWRIGHT_RAW_SELECT(name)                                                                      \
    template <typename T>                                                                                \
    void name(T* dst, const T* src0, const T* src1, TILEWRIGHT_BINARY_STRIDES, int64_t mode = 0,         \
              TILEWRIGHT_SITE) {                                                                         \
        using namespace tilewright;                                                                      \
        const Strided tensor{operand(src1), src1Blk, src1Rep};                                           \
        const TensorOrScalar second{&tensor};                                                            \
        if (mode == 1) unsupported({#name, site}, "a selection against a scalar, in the built-in form"); \
        tilewright::select({#name, site}, static_cast<SelectMode>(mode), Extent::preset(repeat),         \
                           {operand(dst), dstBlk, dstRep}, nullptr, {operand(src0), src0Blk, src0Rep},   \
                           &second);                                                                     \
    }

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

inline void set_mask_count(TILEWRIGHT_SITE) { tilewright::set_counter_mode({"set_mask_count", site}, true); }
inline void set_mask_norm(TILEWRIGHT_SITE) { tilewright::set_counter_mode({"set_mask_norm", site}, false); }
inline void set_vector_mask(uint64_t high, uint64_t low, TILEWRIGHT_SITE) {
    tilewright::set_mask_bits({"set_vector_mask", site}, high, low);
}

TILEWRIGHT_RAW_UNARY(vabs, abs)
TILEWRIGHT_RAW_UNARY(vexp, exp)
TILEWRIGHT_RAW_UNARY(vln, ln)
TILEWRIGHT_RAW_UNARY(vrec, reciprocal)
TILEWRIGHT_RAW_UNARY(vsqrt, sqrt)
TILEWRIGHT_RAW_UNARY(vrsqrt, rsqrt)
TILEWRIGHT_RAW_UNARY(vrelu, relu)
TILEWRIGHT_RAW_UNARY(vnot, bit_not)

TILEWRIGHT_RAW_WITH_SCALAR(vadds, adds)
TILEWRIGHT_RAW_WITH_SCALAR(vmuls, muls)
TILEWRIGHT_RAW_WITH_SCALAR(vmaxs, maxs)
TILEWRIGHT_RAW_WITH_SCALAR(vmins, mins)
TILEWRIGHT_RAW_WITH_SCALAR(vlrelu, leaky_relu)
TILEWRIGHT_RAW_WITH_SCALAR(vaxpy, axpy)

TILEWRIGHT_RAW_BINARY(vadd, add)
TILEWRIGHT_RAW_BINARY(vsub, sub)
TILEWRIGHT_RAW_BINARY(vmul, mul)
TILEWRIGHT_RAW_BINARY(vdiv, div)
TILEWRIGHT_RAW_BINARY(vmax, max)
TILEWRIGHT_RAW_BINARY(vmin, min)
TILEWRIGHT_RAW_BINARY(vand, bit_and)
TILEWRIGHT_RAW_BINARY(vor, bit_or)
TILEWRIGHT_RAW_BINARY(vmla, mul_add_dst)
TILEWRIGHT_RAW_BINARY(vmadd, fused_mul_add)

TILEWRIGHT_RAW_CAST(vconv_f162f32, float, half, none)
TILEWRIGHT_RAW_CAST(vconv_bf162f32, float, bfloat16_t, none)
TILEWRIGHT_RAW_CAST(vconv_f322f16, half, float, none)
TILEWRIGHT_RAW_CAST(vconv_f322f16o, half, float, odd)
TILEWRIGHT_RAW_CAST(vconv_s82f16, half, int8_t, none)
TILEWRIGHT_RAW_CAST(vconv_u82f16, half, uint8_t, none)
TILEWRIGHT_RAW_CAST(vconv_f162s8, int8_t, half, none)
TILEWRIGHT_RAW_CAST(vconv_f162u8, uint8_t, half, none)
TILEWRIGHT_RAW_CAST(vconv_s162f16, half, int16_t, none)
TILEWRIGHT_RAW_CAST(vconv_s162f32, float, int16_t, none)
TILEWRIGHT_RAW_CAST(vconv_s322f32, float, int32_t, none)
TILEWRIGHT_RAW_ROUNDED(vconv_f322f16, half, float)
TILEWRIGHT_RAW_ROUNDED(vconv_f322f32, float, float)
TILEWRIGHT_RAW_ROUNDED(vconv_f322bf16, bfloat16_t, float)
TILEWRIGHT_RAW_ROUNDED(vconv_f322s16, int16_t, float)
TILEWRIGHT_RAW_ROUNDED(vconv_f322s32, int32_t, float)
TILEWRIGHT_RAW_ROUNDED(vconv_f162s8, int8_t, half)
TILEWRIGHT_RAW_ROUNDED(vconv_f162s32, int32_t, half)

TILEWRIGHT_RAW_COMPARE(vcmpv_lt, vcmp_lt, vcmpvs_lt, less)
TILEWRIGHT_RAW_COMPARE(vcmpv_gt, vcmp_gt, vcmpvs_gt, greater)
TILEWRIGHT_RAW_COMPARE(vcmpv_eq, vcmp_eq, vcmpvs_eq, equal)
TILEWRIGHT_RAW_COMPARE(vcmpv_le, vcmp_le, vcmpvs_le, less_equal)
TILEWRIGHT_RAW_COMPARE(vcmpv_ge, vcmp_ge, vcmpvs_ge, greater_equal)
TILEWRIGHT_RAW_COMPARE(vcmpv_ne, vcmp_ne, vcmpvs_ne, not_equal)
TILEWRIGHT_RAW_SELECT(vsel)

TILEWRIGHT_RAW_REDUCE(vcpadd, sum, pair)
TILEWRIGHT_RAW_REDUCE(vcgadd, sum, block)
TILEWRIGHT_RAW_REDUCE(vcgmax, max, block)
TILEWRIGHT_RAW_REDUCE(vcgmin, min, block)
TILEWRIGHT_RAW_REDUCE(vcmax, max, repeat)
TILEWRIGHT_RAW_REDUCE(vcmin, min, repeat)

template <typename T>
void vcadd(T* dst, const T* src, int64_t repeat, int64_t dstRep, int64_t srcBlk, int64_t srcRep,
           bool toAccumulator = false, TILEWRIGHT_SITE) {
    using namespace tilewright;
    if (toAccumulator) unsupported({"vcadd", site}, "vcadd into the accumulator register");
    reduce_groups({"vcadd", site}, Reduction::sum, Group::repeat, Extent::preset(repeat), operand(dst),
                  dstRep, {operand(src), srcBlk, srcRep});
}

template <typename T>
void vector_dup(T* dst, const auto& value, int64_t repeat, int64_t dstBlk, int64_t /*srcBlk*/, int64_t dstRep,
                int64_t /*srcRep*/, TILEWRIGHT_SITE) {
    using namespace tilewright;
    duplicate({"vector_dup", site}, Extent::preset(repeat), {operand(dst), dstBlk, dstRep, true},
              scalar(static_cast<T>(value)));
}

template <typename T>
void vbrcb(T* dst, const T* src, int64_t dstBlk, int64_t dstRep, int64_t repeat, TILEWRIGHT_SITE) {
    using namespace tilewright;
    broadcast_blocks({"vbrcb", site}, repeat, {operand(dst), dstBlk, dstRep}, operand(src));
}

void set_cmpmask(const auto* bits, TILEWRIGHT_SITE) {
    tilewright::load_compare_register({"set_cmpmask", site}, tilewright::operand(bits));
}

template <typename T>
void vtranspose(T* dst, const T* src, TILEWRIGHT_SITE) {
    tilewright::transpose_square({"vtranspose", site}, tilewright::operand(dst), tilewright::operand(src));
}

// The C API stamps out its calls with the macros above, so they stay defined.
