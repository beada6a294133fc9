// For the syntax tree only: the keywords that the compiler is told to drop leave marks here.
// This comes after the precompiled kernel_operator.h, so it also repeats what depends on a build's macros.

#define TILEWRIGHT_MARK(text) __attribute__((annotate(text)))
#define TILEWRIGHT_QUOTE(...) #__VA_ARGS__
#define TILEWRIGHT_JOIN(left, right) TILEWRIGHT_JOIN_EXPANDED(left, right)
#define TILEWRIGHT_JOIN_EXPANDED(left, right) left##right

#define __global__ TILEWRIGHT_MARK("global")
#define __aicore__ TILEWRIGHT_MARK("aicore")
#define __host__ TILEWRIGHT_MARK("host")
#define __host_aicore__ __host__ __aicore__
#define __sk__ __aicore__
#define __vector__ TILEWRIGHT_MARK("cores __vector__")
#define __cube__ TILEWRIGHT_MARK("cores __cube__")
#define __mix__(cube, vector) \
    TILEWRIGHT_MARK("cores __mix__(" TILEWRIGHT_QUOTE(cube) ", " TILEWRIGHT_QUOTE(vector) ")")
#define __schedmode__(mode) TILEWRIGHT_MARK("schedmode " TILEWRIGHT_QUOTE(mode))
#define __kfc_workspace__ TILEWRIGHT_MARK("system_workspace")

#ifdef __simt_vf__
#define __simt_vf__ __aicore__ TILEWRIGHT_MARK("simt")
#define __simt_callee__ __aicore__ TILEWRIGHT_MARK("simt")
#endif

// This attribute changes no type, and clang prints the macro's name in a pointer's type.
#define __gm__ __attribute__((noderef))
#define __ubuf__ __attribute__((noderef))
#define __local_mem__ __attribute__((noderef))
#define __cbuf__ __attribute__((noderef))
#define __ca__ __attribute__((noderef))
#define __cb__ __attribute__((noderef))
#define __cc__ __attribute__((noderef))
#define __fbuf__ __attribute__((noderef))
#define __biasbuf__ __attribute__((noderef))
#define __tiling_data_ptr__ __attribute__((noderef))
using __gm_byte__ = uint8_t;
#define GM_ADDR __gm_byte__*

#define TILEWRIGHT_TASK_TYPE(mark, key) \
    TILEWRIGHT_MARK(mark) constexpr uint64_t TILEWRIGHT_JOIN(tilewright_task_, __COUNTER__) = key;
#define KERNEL_TASK_TYPE_DEFAULT(type) TILEWRIGHT_TASK_TYPE("default " TILEWRIGHT_QUOTE(type), 0)
#define KERNEL_TASK_TYPE(key, type) TILEWRIGHT_TASK_TYPE("keyed " TILEWRIGHT_QUOTE(type), key)

#ifdef TILING_KEY_VAR
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#else
#define TILING_KEY_IS(key) (::tilewright::tiling_key_is(key))
#endif

// A build for the chip drops these with their arguments.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define KERNEL_LOG(...)

// A launch is read as a plain call.
#define TILEWRIGHT_LAUNCHER(...) (__VA_ARGS__) TILEWRIGHT_WITHOUT_CONFIGURATION
#define TILEWRIGHT_WITHOUT_CONFIGURATION(...)

#ifndef TILEWRIGHT_DEFAULT_TILING
#undef GET_TILING_DATA
#endif
#ifdef TILEWRIGHT_OPERATOR_KERNEL
#include "ascendc/dtype_macros.h"
#endif
