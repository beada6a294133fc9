// The keywords that this architecture adds.
#pragma once

#include "ascendc/keywords.h"
#include "tilewright/vector_function.h"

#define __simd_vf__ __aicore__
#define __simd_callee__ __aicore__
#define __ssbuf__
#define ASC_IS_AIC ASCEND_IS_AIC
#define ASC_IS_AIV ASCEND_IS_AIV
#define __VEC_SCOPE__ if (const ::tilewright::reg::FunctionScope tilewright_vector_scope; true)

// The build puts this first in each __simd_vf__ function.
#define TILEWRIGHT_VECTOR_FUNCTION const ::tilewright::reg::FunctionScope tilewright_vector_function;

struct dim3;

namespace tilewright {
// A call that is given one starts threads.
template <typename... Arguments>
concept WithoutShape = !(std::is_same_v<std::remove_cvref_t<Arguments>, dim3> || ...);
}  // namespace tilewright

template <auto function, typename... Arguments>
    requires tilewright::WithoutShape<Arguments...>
void asc_vf_call(Arguments&&... arguments) {
    function(arguments...);
}
