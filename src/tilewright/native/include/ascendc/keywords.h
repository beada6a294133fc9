// The keywords and built-in functions that the vendor's compiler adds to C++.
#pragma once

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <type_traits>

#define __global__
#define __aicore__
#define __sk__
#define __host__
#define __host_aicore__
#define __vector__
#define __cube__
#define __mix__(cube_cores, vector_cores)
#define __schedmode__(mode)
#define __kfc_workspace__
#define __gm__
#define __ubuf__
#define __local_mem__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __biasbuf__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define __forceinline__ inline
#define __BLOCK_LOCAL__ thread_local
#define GM_ADDR uint8_t*

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

// The build reads the kind of kernel from the source.
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define KERNEL_TASK_TYPE(key, type)

#ifndef TILEWRIGHT_KERNEL_NAME
#define TILEWRIGHT_KERNEL_NAME(name) name
#endif

#ifdef TILING_KEY_VAR
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#else
#define TILING_KEY_IS(key) (::tilewright::current_launch().tiling_key == (key))
#endif
#define TILING_KEY_LIST(first, second) (TILING_KEY_IS(first) || TILING_KEY_IS(second))

// The empty pack makes these lose to std::min and to any min that the user defines.
namespace tilewright_builtins {

template <typename A, typename B, typename... None>
    requires(sizeof...(None) == 0 && std::is_convertible_v<A, double> && std::is_convertible_v<B, double>)
constexpr std::common_type_t<A, B> min(A a, B b, None...) {
    using Common = std::common_type_t<A, B>;
    return Common(b) < Common(a) ? Common(b) : Common(a);
}

template <typename A, typename B, typename... None>
    requires(sizeof...(None) == 0 && std::is_convertible_v<A, double> && std::is_convertible_v<B, double>)
constexpr std::common_type_t<A, B> max(A a, B b, None...) {
    using Common = std::common_type_t<A, B>;
    return Common(a) < Common(b) ? Common(b) : Common(a);
}

}  // namespace tilewright_builtins
using namespace tilewright_builtins;
