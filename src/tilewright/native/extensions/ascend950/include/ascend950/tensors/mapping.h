// Turns a formula on elements into a call on tensors.
#pragma once

#include <math.h>

#include "ascend950/registers.h"
#include "ascendc/library/request.h"
#include "tilewright/elements.h"

namespace tilewright {

template <typename V>
concept IsTensor = requires(V value) { value.ref_; };
template <typename T>
concept IsNarrow = std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;
template <typename T>
concept IsComplex = requires(T value) { value.imag; };

// The type that a formula sees.
template <typename T>
using Widened = std::conditional_t<IsNarrow<T>, float, T>;

// A tensor, its first element if `is_scalar`, or a number.
template <typename T, typename V>
ElementSource source_of(const V& value, bool is_scalar = false, int64_t block_stride = 1,
                        int64_t repeat_stride = 8) {
    using enum ElementSource::Form;
    if constexpr (IsTensor<V>) {
        return {is_scalar ? first_element : tensor, {operand(value), block_stride, repeat_stride}};
    } else {
        return {scalar, {}, element<T>(value)};
    }
}

template <typename To, typename From, typename Formula>
TILEWRIGHT_UNWATCHED uint64_t bits_by_formula(const uint64_t* sources) {
    const auto in = [&](int i) { return static_cast<Widened<From>>(from_bits<From>(sources[i])); };
    using W = Widened<From>;
    if constexpr (std::is_invocable_v<Formula, W>) {
        return scalar(static_cast<To>(static_cast<Widened<To>>(Formula()(in(0))))).bits;
    } else if constexpr (std::is_invocable_v<Formula, W, W>) {
        return scalar(static_cast<To>(static_cast<Widened<To>>(Formula()(in(0), in(1))))).bits;
    } else {
        return scalar(static_cast<To>(static_cast<Widened<To>>(Formula()(in(0), in(1), in(2))))).bits;
    }
}

template <typename From, typename To, typename Formula>
ElementResult result_of(const AscendC::LocalTensor<To>& dst, Formula, int64_t block_stride = 1,
                        int64_t repeat_stride = 8) {
    return {{operand(dst), block_stride, repeat_stride}, bits_by_formula<To, From, Formula>};
}

// Integers give what registers do for a divisor of 0.
template <typename W>
W quotient_of(W a, W b) {
    if constexpr (std::is_integral_v<W>) {
        if (b == 0) return W(-1);
        if (std::is_signed_v<W> && b == W(-1)) return 0 - uint64_t(a);
    }
    return a / b;
}

template <typename T, bool keeps_subnormals, typename W>
W flushed(W value) {
    if constexpr (!keeps_subnormals && std::is_same_v<W, float>) {
        if (fabsf(value) < (std::is_same_v<T, half> ? 0x1p-14f : 0x1p-126f)) return copysignf(0, value);
    }
    return value;
}

}  // namespace tilewright

#define TILEWRIGHT_TENSOR(T) const LocalTensor<T>&
#define TILEWRIGHT_MASK_AND(Params) tilewright::LaneMask mask, int64_t repeatTime, const Params &params
#define TILEWRIGHT_BY_COUNT tilewright::Extent::counted(count)
#define TILEWRIGHT_BY_MASK tilewright::Extent::repeated(mask, repeatTime, isSetMask)

// `formula` is in brackets, and computes on `a`, `b` and `c`, which are elements of `From`. `...` are the
// sources.
#define TILEWRIGHT_OF_1(formula) [](auto a) { return formula; }
#define TILEWRIGHT_OF_2(formula) [](auto a, auto b) { return formula; }
#define TILEWRIGHT_OF_3(formula) [](auto a, auto b, auto c) { return formula; }
#define TILEWRIGHT_MAP(Name, types, From, formula, ...) \
    using namespace tilewright;                         \
    map_elements({#Name, site}, types, TILEWRIGHT_BY_COUNT, {result_of<From>(dst, formula)}, {__VA_ARGS__})
