// How a kernel reads its tiling data.
#pragma once

#include <cstddef>
#include <type_traits>

#include "tilewright/operand.h"

namespace tilewright {

// Notes that the kernel takes the `bytes` at `address` for a `type_name`, and returns where to read them.
// Those that the host did not save read as poison.
const void* read_tiling(const Call& call, const char* type_name, const volatile void* address, size_t bytes);

template <typename Struct>
Struct* tiling_at(const char* macro, const char* type_name, const volatile void* address, TILEWRIGHT_SITE) {
    return static_cast<Struct*>(
        const_cast<void*>(read_tiling({macro, site}, type_name, address, sizeof(Struct))));
}

// The source of a COPY_TILING_* macro may be the member itself or its address.
template <typename Copy, typename Source>
void copy_tiling(Copy& copy, const Source& source) {
    if constexpr (std::is_pointer_v<Source>) {
        __builtin_memcpy(&copy, source, sizeof(Copy));
    } else {
        __builtin_memcpy(&copy, &source, sizeof(Copy));
    }
}

}  // namespace tilewright

#define __tiling_data_ptr__

#define TILEWRIGHT_TILING_AT(macro, address, ...)                               \
    ::tilewright::tiling_at<std::remove_cv_t<__VA_ARGS__>>(macro, #__VA_ARGS__, \
                                                           (const volatile void*)(address))

#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) \
    Struct name = *TILEWRIGHT_TILING_AT("GET_TILING_DATA_WITH_STRUCT", address, Struct);

#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, address) \
    Struct* name = TILEWRIGHT_TILING_AT("GET_TILING_DATA_PTR_WITH_STRUCT", address, Struct);

#define GET_TILING_DATA_MEMBER(Struct, member, name, address) \
    decltype(Struct::member) name;                            \
    ::tilewright::copy_tiling(name, TILEWRIGHT_TILING_AT("GET_TILING_DATA_MEMBER", address, Struct)->member);

#define COPY_TILING_WITH_STRUCT(Struct, source, name) \
    Struct name##_copy;                               \
    ::tilewright::copy_tiling(name##_copy, source);   \
    Struct* name = &name##_copy;

#define COPY_TILING_WITH_ARRAY(Element, count, source, name) \
    Element name##_copy[count];                              \
    ::tilewright::copy_tiling(name##_copy, source);          \
    auto* name = &name##_copy;

// The build reads the default struct from the source and defines TILEWRIGHT_DEFAULT_TILING as it. Where the
// source registers several, it defines it as this alias.
#define REGISTER_TILING_DEFAULT(...) using TilewrightRegisteredTiling [[maybe_unused]] = __VA_ARGS__;
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) static_assert(sizeof(__VA_ARGS__) > 0);
#define REGISTER_NONE_TILING

// A kernel that is launched directly has no such macro, and many define their own.
#ifdef TILEWRIGHT_DEFAULT_TILING
#define TILEWRIGHT_GET_TILING(name, address, ...) \
    __VA_ARGS__ name = *TILEWRIGHT_TILING_AT("GET_TILING_DATA", address, __VA_ARGS__);
#define GET_TILING_DATA(name, address) TILEWRIGHT_GET_TILING(name, address, TILEWRIGHT_DEFAULT_TILING)
#endif
