// Arithmetic, logic and their compounds. Each has a count form, and one with a mask, repeats and strides.
#pragma once

#include "ascendc/vector/params.h"

#define TILEWRIGHT_UNARY(Name, operation)                                                                   \
    template <typename T>                                                                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, TILEWRIGHT_SITE) {       \
        using namespace tilewright;                                                                         \
        unary({#Name, site}, Operation::operation, Extent::counted(count), {operand(dst)}, {operand(src)}); \
    }                                                                                                       \
    template <typename T, bool isSetMask = true>                                                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, tilewright::LaneMask mask,              \
              int64_t repeatTime, const UnaryRepeatParams& params, TILEWRIGHT_SITE) {                       \
        using namespace tilewright;                                                                         \
        unary({#Name, site}, Operation::operation, Extent::repeated(mask, repeatTime, isSetMask),           \
              as_dst(dst, params), as_src(src, params));                                                    \
    }

// The trailing arguments are the template's type parameters; `Source` is the one that the sources have.
#define TILEWRIGHT_WITH_SCALAR_OF(Name, operation, Source, ...)                                       \
    template <__VA_ARGS__, bool isSetMask = true>                                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, const auto& scalarValue,     \
              int64_t count, TILEWRIGHT_SITE) {                                                       \
        using namespace tilewright;                                                                   \
        unary({#Name, site}, Operation::operation, Extent::counted(count, isSetMask), {operand(dst)}, \
              {operand(src)}, element<Source>(scalarValue));                                          \
    }                                                                                                 \
    template <__VA_ARGS__, bool isSetMask = true>                                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, const auto& scalarValue,     \
              tilewright::LaneMask mask, int64_t repeatTime, const UnaryRepeatParams& params,         \
              TILEWRIGHT_SITE) {                                                                      \
        using namespace tilewright;                                                                   \
        unary({#Name, site}, Operation::operation, Extent::repeated(mask, repeatTime, isSetMask),     \
              as_dst(dst, params), as_src(src, params), element<Source>(scalarValue));                \
    }

// The second pair serves callers who name the scalar's type too.
#define TILEWRIGHT_WITH_SCALAR(Name, operation)               \
    TILEWRIGHT_WITH_SCALAR_OF(Name, operation, T, typename T) \
    TILEWRIGHT_WITH_SCALAR_OF(Name, operation, T, typename T, typename U)

#define TILEWRIGHT_BINARY_OF(Name, operation, Source, ...)                                                   \
    template <__VA_ARGS__>                                                                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1,   \
              int64_t count, TILEWRIGHT_SITE) {                                                              \
        using namespace tilewright;                                                                          \
        binary({#Name, site}, Operation::operation, Extent::counted(count), {operand(dst)}, {operand(src0)}, \
               {operand(src1)});                                                                             \
    }                                                                                                        \
    template <__VA_ARGS__, bool isSetMask = true>                                                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1,   \
              tilewright::LaneMask mask, int64_t repeatTime, const BinaryRepeatParams& params,               \
              TILEWRIGHT_SITE) {                                                                             \
        using namespace tilewright;                                                                          \
        binary({#Name, site}, Operation::operation, Extent::repeated(mask, repeatTime, isSetMask),           \
               as_dst(dst, params), as_src0(src0, params), as_src1(src1, params));                           \
    }

#define TILEWRIGHT_BINARY(Name, operation) TILEWRIGHT_BINARY_OF(Name, operation, T, typename T)
#define TILEWRIGHT_CONVERTING(Name, operation) \
    TILEWRIGHT_BINARY_OF(Name, operation, U, typename T, typename U)

namespace AscendC {

TILEWRIGHT_UNARY(Abs, abs)
TILEWRIGHT_UNARY(Exp, exp)
TILEWRIGHT_UNARY(Ln, ln)
TILEWRIGHT_UNARY(Reciprocal, reciprocal)
TILEWRIGHT_UNARY(Sqrt, sqrt)
TILEWRIGHT_UNARY(Rsqrt, rsqrt)
TILEWRIGHT_UNARY(Relu, relu)
TILEWRIGHT_UNARY(Not, bit_not)

TILEWRIGHT_WITH_SCALAR(Adds, adds)
TILEWRIGHT_WITH_SCALAR(Muls, muls)
TILEWRIGHT_WITH_SCALAR(Maxs, maxs)
TILEWRIGHT_WITH_SCALAR(Mins, mins)
TILEWRIGHT_WITH_SCALAR(LeakyRelu, leaky_relu)
TILEWRIGHT_WITH_SCALAR(ShiftLeft, shift_left)
TILEWRIGHT_WITH_SCALAR(ShiftRight, shift_right)
TILEWRIGHT_WITH_SCALAR_OF(Axpy, axpy, U, typename T, typename U)

TILEWRIGHT_BINARY(Add, add)
TILEWRIGHT_BINARY(Sub, sub)
TILEWRIGHT_BINARY(Mul, mul)
TILEWRIGHT_BINARY(Div, div)
TILEWRIGHT_BINARY(Max, max)
TILEWRIGHT_BINARY(Min, min)
TILEWRIGHT_BINARY(And, bit_and)
TILEWRIGHT_BINARY(Or, bit_or)
TILEWRIGHT_BINARY(AddRelu, add_relu)
TILEWRIGHT_BINARY(SubRelu, sub_relu)
TILEWRIGHT_BINARY(FusedMulAdd, fused_mul_add)
TILEWRIGHT_BINARY(MulAddRelu, mul_add_relu)
TILEWRIGHT_BINARY(FusedMulAddRelu, mul_add_relu)
TILEWRIGHT_CONVERTING(MulAddDst, mul_add_dst)
TILEWRIGHT_CONVERTING(MulCast, mul_cast)
TILEWRIGHT_CONVERTING(AddReluCast, add_relu_cast)
TILEWRIGHT_CONVERTING(SubReluCast, sub_relu_cast)

template <typename T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const auto& scalarValue,
                tilewright::LaneMask mask, int64_t repeatTime, const UnaryRepeatParams& params, bool roundEn,
                TILEWRIGHT_SITE) {
    using namespace tilewright;
    const bool rounds = roundEn && std::is_signed_v<typename LocalTensor<T>::PrimType>;
    unary({"ShiftRight", site}, rounds ? Operation::shift_right_rounding : Operation::shift_right,
          Extent::repeated(mask, repeatTime, isSetMask), as_dst(dst, params), as_src(src, params),
          element<T>(scalarValue));
}

template <typename T, typename U, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const auto& scalarValue,
                tilewright::LaneMask mask, int64_t repeatTime, const UnaryRepeatParams& params, bool roundEn,
                TILEWRIGHT_SITE) {
    ShiftRight<T, isSetMask>(dst, src, scalarValue, mask, repeatTime, params, roundEn, site);
}

}  // namespace AscendC

#undef TILEWRIGHT_UNARY
#undef TILEWRIGHT_WITH_SCALAR_OF
#undef TILEWRIGHT_WITH_SCALAR
#undef TILEWRIGHT_BINARY_OF
#undef TILEWRIGHT_BINARY
#undef TILEWRIGHT_CONVERTING
