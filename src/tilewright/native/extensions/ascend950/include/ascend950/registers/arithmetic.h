// Arithmetic, comparisons, casts and reductions on registers.
#pragma once

#include "ascend950/registers/types.h"

// The algorithms differ here only in whether they keep subnormals.
#define TILEWRIGHT_ALGORITHMS(Name, fields, ...)                             \
    enum class Name##Algo{INTRINSIC, __VA_ARGS__, PRECISION_1ULP_FTZ_FALSE}; \
    namespace Reg {                                                          \
    using AscendC::Name##Algo;                                               \
    struct Name##SpecificMode {                                              \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING;                      \
        fields Name##Algo algo = Name##Algo::INTRINSIC;                      \
    };                                                                       \
    }

namespace AscendC {

TILEWRIGHT_ALGORITHMS(Exp, , PRECISION_1ULP_FTZ_TRUE)
TILEWRIGHT_ALGORITHMS(Ln, , PRECISION_1ULP_FTZ_TRUE)
TILEWRIGHT_ALGORITHMS(Log, , PRECISION_1ULP_FTZ_TRUE)
TILEWRIGHT_ALGORITHMS(Log2, , PRECISION_1ULP_FTZ_TRUE)
TILEWRIGHT_ALGORITHMS(Log10, , PRECISION_1ULP_FTZ_TRUE)
TILEWRIGHT_ALGORITHMS(Sqrt, bool precisionMode = false;
                      , FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE)
TILEWRIGHT_ALGORITHMS(Div, bool precisionMode = false;, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE,
                                                      PRECISION_0ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE)

}  // namespace AscendC

namespace tilewright::reg {

enum class Merging : bool { refused, allowed };

// `mode` is a MaskMergeMode, or the address of a struct such as DivSpecificMode.
template <auto mode, Merging merging = Merging::refused>
[[gnu::always_inline]] inline Masking masking(const Call& call, const Mask& mask) {
    if constexpr (std::is_pointer_v<decltype(mode)>) {
        return masking<mode->mrgMode, merging>(call, mask);
    } else {
        constexpr bool merges = mode == AscendC::Reg::MaskMergeMode::MERGING;
        if (merges && merging == Merging::refused) refuse_merging(call);
        return {&mask, merges};
    }
}

template <typename Algo>
constexpr bool keeps_subnormals(Algo algo) {
    if constexpr (requires { Algo::FAST_INVERSE; }) {
        if (algo == Algo::FAST_INVERSE) return true;
    }
    if constexpr (requires { Algo::PRECISION_0ULP_FTZ_FALSE; }) {
        if (algo == Algo::PRECISION_0ULP_FTZ_FALSE) return true;
    }
    return algo == Algo::PRECISION_1ULP_FTZ_FALSE;
}

template <auto mode>
constexpr bool keeps_subnormals() {
    if constexpr (std::is_pointer_v<decltype(mode)>) return keeps_subnormals(mode->algo);
    return false;
}

// From half, it takes every other lane, beginning at `slot`.
template <Data S, Data V>
void exp_of_difference(const Call& call, S& dst, const V& a, const V& b, int slot, Masking masking) {
    if constexpr (S::kType == V::kType) return compute(call, Op::exp_sub, S::kType, dst, {&a}, {&b}, masking);
    Mask every;
    make_mask(call, every, 1, kRegisterBytes);
    Register wide[2];
    convert(call, S::kType, wide[0], V::kType, a, {slot}, {&every});
    convert(call, S::kType, wide[1], V::kType, b, {slot}, {&every});
    compute(call, Op::exp_sub, S::kType, dst, {&wide[0]}, {&wide[1]}, masking);
}

template <Data S, Data V>
void scale_and_convert(const Call& call, S& dst, const V& src, const auto& factor, int slot,
                       const Mask& mask) {
    Register product;
    compute(call, Op::muls, V::kType, product, {&src}, scalar_for(src, factor), {&mask});
    convert(call, S::kType, dst, V::kType, product, {slot, Saturating::by_default, Rounding::away}, {&mask});
}

}  // namespace tilewright::reg

#define TILEWRIGHT_ZEROING MaskMergeMode mode = MaskMergeMode::ZEROING

#define TILEWRIGHT_REG_COMPUTE(Name, op, merging, a, b)   \
    TILEWRIGHT_REGISTER_CALL(#Name);                      \
    reg::compute(call, reg::Op::op, dst.kType, dst, a, b, \
                 reg::masking<mode, reg::Merging::merging>(call, mask), reg::keeps_subnormals<mode>())
#define TILEWRIGHT_REG_UNARY(Name, op)                                                           \
    template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, TILEWRIGHT_DATA U>   \
    TILEWRIGHT_UNWATCHED void Name(U& dst, const U& src, const MaskReg& mask, TILEWRIGHT_SITE) { \
        TILEWRIGHT_REG_COMPUTE(Name, op, refused, {&src}, {});                                   \
    }
#define TILEWRIGHT_REG_BINARY(Name, op, merging)                                               \
    template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, TILEWRIGHT_DATA U> \
    TILEWRIGHT_UNWATCHED void Name(U& dst, const U& src0, const U& src1, const MaskReg& mask,  \
                                   TILEWRIGHT_SITE) {                                          \
        TILEWRIGHT_REG_COMPUTE(Name, op, merging, {&src0}, {&src1});                           \
    }
#define TILEWRIGHT_REG_WITH_SCALAR(Name, op)                                                  \
    template <typename T = DefaultType, typename U, TILEWRIGHT_ZEROING, TILEWRIGHT_DATA S>    \
    TILEWRIGHT_UNWATCHED void Name(S& dst, const S& src, U scalarValue, const MaskReg& mask,  \
                                   TILEWRIGHT_SITE) {                                         \
        TILEWRIGHT_REG_COMPUTE(Name, op, refused, {&src}, reg::scalar_for(src, scalarValue)); \
    }
#define TILEWRIGHT_REG_SHIFT(Name, op)                                                                   \
    template <typename T = DefaultType, typename U = DefaultType, TILEWRIGHT_ZEROING, TILEWRIGHT_DATA S, \
              TILEWRIGHT_DATA V>                                                                         \
    TILEWRIGHT_UNWATCHED void Name(S& dst, const S& src0, const V& src1, const MaskReg& mask,            \
                                   TILEWRIGHT_SITE) {                                                    \
        TILEWRIGHT_REG_COMPUTE(Name, op, refused, {&src0}, {&src1});                                     \
    }                                                                                                    \
    TILEWRIGHT_REG_WITH_SCALAR(Name##s, op)

// The C API has these too, where the template arguments go unused.
#define TILEWRIGHT_REG_CARRY(Name, NameWithCarry, subtracts)                                                 \
    template <typename T = void, TILEWRIGHT_DATA U>                                                          \
    TILEWRIGHT_UNWATCHED void Name(tilewright::reg::Mask& carry, U& dst, const U& src0, const U& src1,       \
                                   const tilewright::reg::Mask& mask, TILEWRIGHT_SITE) {                     \
        tilewright::reg::add_with_carry({#Name, site}, subtracts, U::kType, carry, dst, src0, src1, nullptr, \
                                        mask);                                                               \
    }                                                                                                        \
    template <typename T = void, TILEWRIGHT_DATA U>                                                          \
    void NameWithCarry(tilewright::reg::Mask& carry, U& dst, const U& src0, const U& src1,                   \
                       const tilewright::reg::Mask& carrySrc, const tilewright::reg::Mask& mask,             \
                       TILEWRIGHT_SITE) {                                                                    \
        tilewright::reg::add_with_carry({#NameWithCarry, site}, subtracts, U::kType, carry, dst, src0, src1, \
                                        &carrySrc, mask);                                                    \
    }
#define TILEWRIGHT_REG_MULTIPLY_WIDE(Name)                                                    \
    template <typename T = void, TILEWRIGHT_DATA U>                                           \
    TILEWRIGHT_UNWATCHED void Name(U& low, U& high, const U& src0, const U& src1,             \
                                   const tilewright::reg::Mask& mask, TILEWRIGHT_SITE) {      \
        tilewright::reg::multiply_wide({#Name, site}, U::kType, low, high, src0, src1, mask); \
    }

#define TILEWRIGHT_REG_EXP_SUB(Name)                                                                  \
    template <typename T = DefaultType, typename U = DefaultType, RegLayout layout = RegLayout::ZERO, \
              TILEWRIGHT_ZEROING, TILEWRIGHT_DATA S, TILEWRIGHT_DATA V>                               \
    TILEWRIGHT_UNWATCHED void Name(S& dst, const V& src0, const V& src1, const MaskReg& mask,         \
                                   TILEWRIGHT_SITE) {                                                 \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                              \
        reg::exp_of_difference(call, dst, src0, src1, layout == RegLayout::ONE,                       \
                               reg::masking<mode>(call, mask));                                       \
    }
#define TILEWRIGHT_REG_MULS_CAST(Name)                                                                     \
    template <typename T0 = DefaultType, typename T1 = DefaultType, typename T2,                           \
              RegLayout layout = RegLayout::ZERO, TILEWRIGHT_DATA S, TILEWRIGHT_DATA V>                    \
    TILEWRIGHT_UNWATCHED void Name(S& dst, const V& src, T2 scalarValue, const MaskReg& mask,              \
                                   TILEWRIGHT_SITE) {                                                      \
        tilewright::reg::scale_and_convert({#Name, site}, dst, src, scalarValue, layout == RegLayout::ONE, \
                                           mask);                                                          \
    }
#define TILEWRIGHT_REG_COMPARE(Name, Second, second)                                                    \
    template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, TILEWRIGHT_DATA U, Second S>        \
    TILEWRIGHT_UNWATCHED void Name(MaskReg& dst, const U& src0, const S& src1, const MaskReg& mask,     \
                                   TILEWRIGHT_SITE) {                                                   \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                                \
        reg::compare(call, static_cast<tilewright::Relation>(mode), U::kType, dst, src0, second, mask); \
    }
// `...` are the template's first parameters.
#define TILEWRIGHT_REG_REDUCE(Name, reduction, span, ...)                                                \
    template <__VA_ARGS__, TILEWRIGHT_ZEROING, TILEWRIGHT_DATA S, TILEWRIGHT_DATA V>                     \
    TILEWRIGHT_UNWATCHED void Name(S& dst, const V& src, const MaskReg& mask, TILEWRIGHT_SITE) {         \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                                 \
        reg::reduce(call, static_cast<tilewright::Reduction>(reduction), reg::Span::span, S::kType, dst, \
                    V::kType, src, *reg::masking<mode>(call, mask).mask);                                \
    }
#define TILEWRIGHT_REG_NAMED_REDUCTION(Name, type)                                 \
    TILEWRIGHT_REG_REDUCE(Name, ReduceType::type, whole, typename T = DefaultType) \
    TILEWRIGHT_REG_REDUCE(Name##WithDataBlock, ReduceType::type, block, typename T = DefaultType)

namespace AscendC::Reg {

TILEWRIGHT_REG_UNARY(Abs, abs)
TILEWRIGHT_REG_UNARY(Neg, neg)
TILEWRIGHT_REG_UNARY(Relu, relu)
TILEWRIGHT_REG_UNARY(Exp, exp)
TILEWRIGHT_REG_UNARY(Ln, ln)
TILEWRIGHT_REG_UNARY(Log, ln)
TILEWRIGHT_REG_UNARY(Log2, log2)
TILEWRIGHT_REG_UNARY(Log10, log10)
TILEWRIGHT_REG_UNARY(Sqrt, sqrt)
TILEWRIGHT_REG_UNARY(Not, bit_not)

template <typename T = DefaultType, typename U = DefaultType, TILEWRIGHT_ZEROING, typename S, typename V>
    requires(!std::is_same_v<S, V>) && requires(typename V::ActualT value) { value.imag; }
void Abs(S&, const V&, const MaskReg&, TILEWRIGHT_SITE) {
    tilewright::unsupported({"Abs", site}, "Abs of a register of complex numbers");
}

TILEWRIGHT_REG_BINARY(Add, add, allowed)
TILEWRIGHT_REG_BINARY(Max, max, allowed)
TILEWRIGHT_REG_BINARY(Min, min, allowed)
TILEWRIGHT_REG_BINARY(Sub, sub, refused)
TILEWRIGHT_REG_BINARY(Mul, mul, refused)
TILEWRIGHT_REG_BINARY(Div, div, refused)
TILEWRIGHT_REG_BINARY(And, bit_and, refused)
TILEWRIGHT_REG_BINARY(Or, bit_or, refused)
TILEWRIGHT_REG_BINARY(Xor, bit_xor, refused)
TILEWRIGHT_REG_BINARY(Prelu, prelu, refused)
TILEWRIGHT_REG_BINARY(AbsSub, abs_sub, refused)
TILEWRIGHT_REG_BINARY(FusedAbsSub, abs_sub, refused)
TILEWRIGHT_REG_BINARY(MulAddDst, mul_add_dst, refused)
TILEWRIGHT_REG_BINARY(MulDstAdd, mul_dst_add, refused)
TILEWRIGHT_REG_BINARY(FusedMulDstAdd, mul_dst_add, refused)

TILEWRIGHT_REG_WITH_SCALAR(Adds, add)
TILEWRIGHT_REG_WITH_SCALAR(Muls, muls)
TILEWRIGHT_REG_WITH_SCALAR(Maxs, max)
TILEWRIGHT_REG_WITH_SCALAR(Mins, min)
TILEWRIGHT_REG_WITH_SCALAR(LeakyRelu, prelu)
TILEWRIGHT_REG_WITH_SCALAR(Axpy, axpy)

TILEWRIGHT_REG_SHIFT(ShiftLeft, shift_left)
TILEWRIGHT_REG_SHIFT(ShiftRight, shift_right)
TILEWRIGHT_REG_CARRY(Add, AddC, false)
TILEWRIGHT_REG_CARRY(Sub, SubC, true)
TILEWRIGHT_REG_CARRY(AddCarryOut, AddCarryOuts, false)
TILEWRIGHT_REG_CARRY(SubCarryOut, SubCarryOuts, true)
TILEWRIGHT_REG_MULTIPLY_WIDE(Mull)
TILEWRIGHT_REG_EXP_SUB(ExpSub)
TILEWRIGHT_REG_EXP_SUB(FusedExpSub)
TILEWRIGHT_REG_MULS_CAST(MulsCast)
TILEWRIGHT_REG_MULS_CAST(FusedMulsCast)

TILEWRIGHT_REG_COMPARE(Compare, TILEWRIGHT_DATA, {&src1})
TILEWRIGHT_REG_COMPARE(Compares, typename, reg::scalar_for(src0, src1))
TILEWRIGHT_REG_COMPARE(CompareScalar, typename, reg::scalar_for(src0, src1))

enum class PairReduce { SUM };

TILEWRIGHT_REG_REDUCE(Reduce, type, whole, ReduceType type = ReduceType::SUM, typename T = DefaultType,
                      typename U = DefaultType)
TILEWRIGHT_REG_REDUCE(ReduceDataBlock, type, block, ReduceType type = ReduceType::SUM,
                      typename T = DefaultType)
TILEWRIGHT_REG_REDUCE(PairReduceElem, type, pair, PairReduce type = PairReduce::SUM, typename T = DefaultType)
TILEWRIGHT_REG_NAMED_REDUCTION(ReduceSum, SUM)
TILEWRIGHT_REG_NAMED_REDUCTION(ReduceMax, MAX)
TILEWRIGHT_REG_NAMED_REDUCTION(ReduceMin, MIN)

enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };

template <typename T = DefaultType, typename U = DefaultType, HistogramsBinType mode, HistogramsType type>
void Histograms(RegTensor<uint16_t>& dst, const RegTensor<uint8_t>& src, const MaskReg& mask,
                TILEWRIGHT_SITE) {
    tilewright::reg::count_bins({"Histograms", site}, mode == HistogramsBinType::BIN1,
                                type == HistogramsType::ACCUMULATE, dst, src, mask);
}

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};

// The trait is taken by value, so that one in a function need not be static.
template <typename T = DefaultType, typename U = DefaultType, CastTrait trait = CastTrait{},
          TILEWRIGHT_DATA S, TILEWRIGHT_DATA V>
void Cast(S& dst, const V& src, const MaskReg& mask, TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("Cast");
    constexpr reg::Conversion how = {
        trait.layoutMode == RegLayout::UNKNOWN ? 0 : static_cast<int>(trait.layoutMode),
        static_cast<reg::Saturating>(trait.satMode), static_cast<tilewright::Rounding>(trait.roundMode)};
    reg::convert(call, S::kType, dst, V::kType, src, how, reg::masking<trait.mrgMode>(call, mask));
}

template <typename T = DefaultType, RoundMode roundMode = RoundMode::CAST_NONE, TILEWRIGHT_ZEROING,
          TILEWRIGHT_DATA S>
void Truncate(S& dst, const S& src, const MaskReg& mask, TILEWRIGHT_SITE) {
    TILEWRIGHT_REGISTER_CALL("Truncate");
    reg::convert(call, S::kType, dst, S::kType, src,
                 {.rounding = static_cast<tilewright::Rounding>(roundMode)}, reg::masking<mode>(call, mask));
}

}  // namespace AscendC::Reg
