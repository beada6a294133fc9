// The basic arithmetic on tensors that this architecture adds.
#pragma once

#include "ascend950/tensors/mapping.h"
#include "ascend950/tensors/rearranging.h"
#include "tilewright/simt.h"

namespace AscendC {

struct BinaryDefaultType {};
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG;

#define TILEWRIGHT_TWO_TENSORS(Name, types, Source, formula, ...)                                       \
    template <__VA_ARGS__>                                                                              \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(Source) src0, TILEWRIGHT_TENSOR(Source) src1, \
              int64_t count, TILEWRIGHT_SITE) {                                                         \
        TILEWRIGHT_MAP(Name, types, Source, TILEWRIGHT_OF_2(formula), source_of<Source>(src0),          \
                       source_of<Source>(src1));                                                        \
    }
TILEWRIGHT_TWO_TENSORS(Prelu, "reg.prelu", T, (a > 0 ? a : a * b), typename T)
TILEWRIGHT_TWO_TENSORS(AbsSub, "reg.absdif", T, (a > b ? a - b : b - a), typename T)
TILEWRIGHT_TWO_TENSORS(ExpSub, "reg.exp", U, (flushed<T, false>(expf(a - b))), typename T, typename U)
TILEWRIGHT_TWO_TENSORS(Add, "add", T, (a + b), tilewright::IsComplex T)
TILEWRIGHT_TWO_TENSORS(Sub, "sub", T, (a - b), tilewright::IsComplex T)
TILEWRIGHT_TWO_TENSORS(Mul, "mul", T, (a * b), tilewright::IsComplex T)
TILEWRIGHT_TWO_TENSORS(Div, "div", T, (a / b), tilewright::IsComplex T)
#undef TILEWRIGHT_TWO_TENSORS

template <typename T>
void Neg(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, TILEWRIGHT_SITE) {
    TILEWRIGHT_MAP(Neg, "reg.neg", T, TILEWRIGHT_OF_1(-a), source_of<T>(src));
}

template <typename T, tilewright::IsComplex U>
    requires(!tilewright::IsComplex<T>)
void Abs(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count, TILEWRIGHT_SITE) {
    TILEWRIGHT_MAP(Abs, "add", U, TILEWRIGHT_OF_1(hypotf(a.real, a.imag)), source_of<U>(src));
}

template <typename T>
void Mull(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
          const LocalTensor<T>& src1, int64_t count, TILEWRIGHT_SITE) {
    using namespace tilewright;
    map_elements({"Mull", site}, "reg.wide", TILEWRIGHT_BY_COUNT,
                 {result_of<T>(dst0, TILEWRIGHT_OF_2(uint64_t(a) * b)),
                  result_of<T>(dst1, TILEWRIGHT_OF_2(uint64_t(a) * b >> 32))},
                 {source_of<T>(src0), source_of<T>(src1)});
}

// Of the first element of `src`.
template <typename T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, TILEWRIGHT_SITE) {
    TILEWRIGHT_MAP(Duplicate, "dup", T, TILEWRIGHT_OF_1(a), source_of<T>(src, true));
}

#define TILEWRIGHT_SHIFT_BY_TENSOR(Name, op)                                                                 \
    template <typename T, typename U>                                                                        \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src0, TILEWRIGHT_TENSOR(U) src1, int64_t count, \
              TILEWRIGHT_SITE) {                                                                             \
        TILEWRIGHT_REGISTER_CALL(#Name);                                                                     \
        reg::for_each_register<T>(call, count, [&](int64_t first, const reg::Mask& mask) {                   \
            reg::Vector<T> lanes;                                                                            \
            reg::Vector<U> bits;                                                                             \
            Reg::LoadAlign(lanes, reg::address_of(src0) + first);                                            \
            Reg::LoadAlign(bits, reg::address_of(src1) + first);                                             \
            reg::compute(call, reg::Op::op, lanes.kType, lanes, {&lanes}, {&bits}, {&mask});                 \
            Reg::StoreAlign(reg::address_of(dst) + first, lanes, mask);                                      \
        });                                                                                                  \
    }
TILEWRIGHT_SHIFT_BY_TENSOR(ShiftLeft, shift_left)
TILEWRIGHT_SHIFT_BY_TENSOR(ShiftRight, shift_right)
#undef TILEWRIGHT_SHIFT_BY_TENSOR

// A scalar may be on either side, and may be the first element of a tensor. The config then says which.
#define TILEWRIGHT_IS_SCALAR(index) (IsTensor<S> && IsTensor<V> && config.scalarTensorIndex == index)
#define TILEWRIGHT_EITHER_SIDE(T, ...)                          \
    source_of<T>(src0, TILEWRIGHT_IS_SCALAR(0), ##__VA_ARGS__), \
        source_of<T>(src1, TILEWRIGHT_IS_SCALAR(1), ##__VA_ARGS__)
#define TILEWRIGHT_FLEXIBLE(applies)                                                           \
    template <typename = BinaryDefaultType, bool isSetMask = true,                             \
              BinaryConfig config = DEFAULT_BINARY_CONFIG, typename T, typename S, typename V> \
        requires(applies)
#define TILEWRIGHT_WITH_ANY_SCALAR(Name, types, formula, applies)                                       \
    TILEWRIGHT_FLEXIBLE(applies)                                                                        \
    void Name(TILEWRIGHT_TENSOR(T) dst, const S& src0, const V& src1, int64_t count, TILEWRIGHT_SITE) { \
        using namespace tilewright;                                                                     \
        map_elements({#Name, site}, types, Extent::counted(count, isSetMask),                           \
                     {result_of<T>(dst, TILEWRIGHT_OF_2(formula))}, {TILEWRIGHT_EITHER_SIDE(T)});       \
    }                                                                                                   \
    TILEWRIGHT_FLEXIBLE(applies)                                                                        \
    void Name(TILEWRIGHT_TENSOR(T) dst, const S& src0, const V& src1,                                   \
              TILEWRIGHT_MASK_AND(UnaryRepeatParams), TILEWRIGHT_SITE) {                                \
        using namespace tilewright;                                                                     \
        map_elements(                                                                                   \
            {#Name, site}, types, TILEWRIGHT_BY_MASK,                                                   \
            {result_of<T>(dst, TILEWRIGHT_OF_2(formula), params.dstBlkStride, params.dstRepStride)},    \
            {TILEWRIGHT_EITHER_SIDE(T, params.srcBlkStride, params.srcRepStride)});                     \
    }
TILEWRIGHT_WITH_ANY_SCALAR(Subs, "reg.add", (a - b), true)
TILEWRIGHT_WITH_ANY_SCALAR(Divs, "reg.div",
                           (flushed<T, false>(quotient_of(flushed<T, false>(a), flushed<T, false>(b)))), true)
TILEWRIGHT_WITH_ANY_SCALAR(Ands, "and", (a & b), true)
TILEWRIGHT_WITH_ANY_SCALAR(Ors, "or", (a | b), true)
// A2's forms serve a number on the right.
TILEWRIGHT_WITH_ANY_SCALAR(Adds, "adds", (a + b), tilewright::IsTensor<V>)
TILEWRIGHT_WITH_ANY_SCALAR(Muls, "muls", (a * b), tilewright::IsTensor<V>)
TILEWRIGHT_WITH_ANY_SCALAR(Maxs, "maxs", (a != a || a > b ? a : b), tilewright::IsTensor<V>)
TILEWRIGHT_WITH_ANY_SCALAR(Mins, "mins", (a != a || a < b ? a : b), tilewright::IsTensor<V>)
#undef TILEWRIGHT_WITH_ANY_SCALAR

// These are more specialised than A2's forms, which would take the tensor for a number.
#define TILEWRIGHT_TENSOR_AS_SCALAR(Name)                                                                    \
    template <typename T, bool isSetMask = true>                                                             \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src0, TILEWRIGHT_TENSOR(T) src1, int64_t count, \
              TILEWRIGHT_SITE) {                                                                             \
        Name<BinaryDefaultType, isSetMask>(dst, src0, src1, count, site);                                    \
    }                                                                                                        \
    template <typename T, bool isSetMask = true>                                                             \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src0, TILEWRIGHT_TENSOR(T) src1,                \
              TILEWRIGHT_MASK_AND(UnaryRepeatParams), TILEWRIGHT_SITE) {                                     \
        Name<BinaryDefaultType, isSetMask>(dst, src0, src1, mask, repeatTime, params, site);                 \
    }
TILEWRIGHT_TENSOR_AS_SCALAR(Adds)
TILEWRIGHT_TENSOR_AS_SCALAR(Muls)
TILEWRIGHT_TENSOR_AS_SCALAR(Maxs)
TILEWRIGHT_TENSOR_AS_SCALAR(Mins)
#undef TILEWRIGHT_TENSOR_AS_SCALAR

#define TILEWRIGHT_COMPLEX_SCALAR(Name, types, formula)                                                   \
    template <tilewright::IsComplex T, bool isSetMask = true>                                             \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src, const T& value, int64_t count,          \
              TILEWRIGHT_SITE) {                                                                          \
        TILEWRIGHT_MAP(Name, types, T, TILEWRIGHT_OF_2(formula), source_of<T>(src), source_of<T>(value)); \
    }
TILEWRIGHT_COMPLEX_SCALAR(Adds, "adds", (a + b))
TILEWRIGHT_COMPLEX_SCALAR(Muls, "muls", (a * b))
#undef TILEWRIGHT_COMPLEX_SCALAR

template <typename = BinaryDefaultType, typename = BinaryDefaultType,
          BinaryConfig config = DEFAULT_BINARY_CONFIG, typename S, typename V>
void MulsCast(const LocalTensor<half>& dst, const S& src0, const V& src1, int64_t count, TILEWRIGHT_SITE) {
    TILEWRIGHT_MAP(MulsCast, "reg.exp", float,
                   TILEWRIGHT_OF_2(simt::round_to(Type::f16, simt::Rounding::rna, a * b)),
                   TILEWRIGHT_EITHER_SIDE(float));
}

// `...` are the parameters after the mode, which `arguments` passes on.
#define TILEWRIGHT_COMPARES(arguments, ...)                                                               \
    template <typename = BinaryDefaultType, typename = BinaryDefaultType, bool isSetMask = true,          \
              BinaryConfig config = DEFAULT_BINARY_CONFIG, typename U, typename S, typename T>            \
    void Compares(TILEWRIGHT_TENSOR(U) dst, const S& src0, TILEWRIGHT_TENSOR(T) src1, CMPMODE mode,       \
                  __VA_ARGS__, TILEWRIGHT_SITE) {                                                         \
        using namespace tilewright;                                                                       \
        using enum CMPMODE;                                                                               \
        constexpr CMPMODE mirrored[] = {GT, LT, EQ, GE, LE, NE};                                          \
        const auto number = [&](const auto& value) {                                                      \
            if constexpr (IsTensor<decltype(value)>)                                                      \
                return from_bits<T>(first_element({"Compares", site}, operand(value)).bits);              \
            else                                                                                          \
                return value;                                                                             \
        };                                                                                                \
        if constexpr (IsTensor<S> && config.scalarTensorIndex == 1)                                       \
            CompareScalar(dst, src0, number(src1), mode, TILEWRIGHT_EACH arguments, site);                \
        else                                                                                              \
            CompareScalar(dst, src1, number(src0), mirrored[int(mode)], TILEWRIGHT_EACH arguments, site); \
    }                                                                                                     \
    template <typename T, typename U>                                                                     \
    void Compares(TILEWRIGHT_TENSOR(U) dst, TILEWRIGHT_TENSOR(T) src0, TILEWRIGHT_TENSOR(T) src1,         \
                  CMPMODE mode, __VA_ARGS__, TILEWRIGHT_SITE) {                                           \
        Compares<BinaryDefaultType>(dst, src0, src1, mode, TILEWRIGHT_EACH arguments, site);              \
    }
TILEWRIGHT_COMPARES((count), int64_t count)
TILEWRIGHT_COMPARES((mask, repeatTime, params), TILEWRIGHT_MASK_AND(UnaryRepeatParams))
#undef TILEWRIGHT_COMPARES

// A2's forms serve a tensor on the left, unless a config is given.
#define TILEWRIGHT_SELECT(extent, strides, ...)                                                           \
    void Select(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(U) selMask, const S& src0, const V& src1,     \
                SELMODE, __VA_ARGS__, TILEWRIGHT_SITE) {                                                  \
        using namespace tilewright;                                                                       \
        const BinaryRepeatParams& by = strides;                                                           \
        choose_elements({"Select", site}, extent, as_dst(dst, by), operand(selMask), true,                \
                        source_of<T>(src0, TILEWRIGHT_IS_SCALAR(0), by.src0BlkStride, by.src0RepStride),  \
                        source_of<T>(src1, TILEWRIGHT_IS_SCALAR(1), by.src1BlkStride, by.src1RepStride)); \
    }
template <typename = BinaryDefaultType, typename = BinaryDefaultType,
          BinaryConfig config = DEFAULT_BINARY_CONFIG, typename T, typename U, typename S,
          tilewright::IsTensor V>
TILEWRIGHT_SELECT(TILEWRIGHT_BY_COUNT, {}, int64_t count)
template <typename = BinaryDefaultType, typename = BinaryDefaultType, bool isSetMask = true,
          BinaryConfig config = DEFAULT_BINARY_CONFIG, typename T, typename U, typename S,
          tilewright::IsTensor V>
TILEWRIGHT_SELECT(TILEWRIGHT_BY_MASK, params, TILEWRIGHT_MASK_AND(BinaryRepeatParams))
#undef TILEWRIGHT_SELECT
#undef TILEWRIGHT_FLEXIBLE

enum class RsqrtAlgo {
    INTRINSIC,
    FAST_INVERSE,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};
enum class ReciprocalAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };

#define TILEWRIGHT_KEPT(value) flushed<T, reg::keeps_subnormals(config.algo)>(value)
#define TILEWRIGHT_CONFIG(Name, NAME)            \
    struct Name##Config {                        \
        Name##Algo algo = Name##Algo::INTRINSIC; \
    };                                           \
    inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;
#define TILEWRIGHT_CONFIGURED(Name, NAME, types, function)                                                \
    TILEWRIGHT_CONFIG(Name, NAME)                                                                         \
    template <typename T, Name##Config config>                                                            \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src, int64_t count, TILEWRIGHT_SITE) {       \
        TILEWRIGHT_MAP(Name, types, T, TILEWRIGHT_OF_1((TILEWRIGHT_KEPT(function(TILEWRIGHT_KEPT(a))))),  \
                       source_of<T>(src));                                                                \
    }                                                                                                     \
    template <typename T, bool isSetMask, Name##Config config>                                            \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src, TILEWRIGHT_MASK_AND(UnaryRepeatParams), \
              TILEWRIGHT_SITE) {                                                                          \
        using namespace tilewright;                                                                       \
        map_elements({#Name, site}, types, TILEWRIGHT_BY_MASK,                                            \
                     {result_of<T>(dst, TILEWRIGHT_OF_1((TILEWRIGHT_KEPT(function(TILEWRIGHT_KEPT(a))))), \
                                   params.dstBlkStride, params.dstRepStride)},                            \
                     {source_of<T>(src, false, params.srcBlkStride, params.srcRepStride)});               \
    }
TILEWRIGHT_CONFIGURED(Exp, EXP, "exp", expf)
TILEWRIGHT_CONFIGURED(Ln, LN, "ln", logf)
TILEWRIGHT_CONFIGURED(Sqrt, SQRT, "sqrt", sqrtf)
TILEWRIGHT_CONFIGURED(Rsqrt, RSQRT, "rsqrt", 1 / sqrtf)
TILEWRIGHT_CONFIGURED(Reciprocal, RECIPROCAL, "rec", 1 / float)

TILEWRIGHT_CONFIG(Div, DIV)
#define TILEWRIGHT_QUOTIENT \
    TILEWRIGHT_OF_2((TILEWRIGHT_KEPT(quotient_of(TILEWRIGHT_KEPT(a), TILEWRIGHT_KEPT(b)))))
template <typename T, DivConfig config>
void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t count,
         TILEWRIGHT_SITE) {
    TILEWRIGHT_MAP(Div, "div", T, TILEWRIGHT_QUOTIENT, source_of<T>(src0), source_of<T>(src1));
}
template <typename T, bool isSetMask, DivConfig config>
void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
         TILEWRIGHT_MASK_AND(BinaryRepeatParams), TILEWRIGHT_SITE) {
    using namespace tilewright;
    map_elements({"Div", site}, "div", TILEWRIGHT_BY_MASK,
                 {result_of<T>(dst, TILEWRIGHT_QUOTIENT, params.dstBlkStride, params.dstRepStride)},
                 {source_of<T>(src0, false, params.src0BlkStride, params.src0RepStride),
                  source_of<T>(src1, false, params.src1BlkStride, params.src1RepStride)});
}
#undef TILEWRIGHT_QUOTIENT
#undef TILEWRIGHT_CONFIGURED
#undef TILEWRIGHT_CONFIG
#undef TILEWRIGHT_KEPT

}  // namespace AscendC
