// Type traits and whole-number helpers.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ascendc/keywords.h"

namespace AscendC {

template <typename A, typename B>
using IsSameType = std::is_same<A, B>;
template <bool condition, typename IfTrue, typename IfFalse>
using Conditional = std::conditional<condition, IfTrue, IfFalse>;

template <typename T, typename... Types>
constexpr bool SupportType() {
    return (std::is_same_v<T, Types> || ...);
}

namespace Std {
using ::abs, ::sqrt;
using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_volatile, std::add_volatile_t;
using std::add_lvalue_reference, std::add_lvalue_reference_t, std::add_rvalue_reference,
    std::add_rvalue_reference_t;
using std::add_pointer, std::add_pointer_t, std::remove_pointer, std::remove_pointer_t;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t;
using std::is_array, std::is_const, std::is_pointer, std::is_reference, std::is_void;
using std::is_base_of, std::is_base_of_v, std::is_convertible, std::is_convertible_v, std::is_same,
    std::is_same_v;
using std::is_floating_point, std::is_floating_point_v, std::is_integral, std::is_integral_v;
using std::remove_const, std::remove_cv, std::remove_cv_t, std::remove_reference, std::remove_reference_t;
using std::remove_const_t, std::remove_volatile, std::remove_volatile_t;
using tilewright_builtins::max, tilewright_builtins::min;
}  // namespace Std

// Many kernels define these names themselves. The empty pack lets theirs win.
#define TILEWRIGHT_WHOLE_NUMBERS(Name, result)                                           \
    template <typename A, typename B, typename... None>                                  \
        requires(sizeof...(None) == 0 && std::is_integral_v<A> && std::is_integral_v<B>) \
    constexpr std::common_type_t<A, B> Name(A a, B b, None...) {                         \
        return b == 0 ? 0 : result;                                                      \
    }

TILEWRIGHT_WHOLE_NUMBERS(Ceil, (a + b - 1) / b)
TILEWRIGHT_WHOLE_NUMBERS(CeilDiv, (a + b - 1) / b)
TILEWRIGHT_WHOLE_NUMBERS(DivCeil, (a + b - 1) / b)
TILEWRIGHT_WHOLE_NUMBERS(CeilDivision, (a + b - 1) / b)
TILEWRIGHT_WHOLE_NUMBERS(CeilAlign, (a + b - 1) / b * b)
TILEWRIGHT_WHOLE_NUMBERS(AlignUp, (a + b - 1) / b * b)
#undef TILEWRIGHT_WHOLE_NUMBERS

}  // namespace AscendC

namespace tik2 = AscendC;  // its name in the first releases
