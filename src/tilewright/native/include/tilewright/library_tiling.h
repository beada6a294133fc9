// One declaration of a library's tiling struct for both the host and the kernel.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ascendc/types.h"

namespace tilewright {

struct LibraryField {
    const char* name;
    Type type;
    size_t offset;
};

// The list of a struct's fields ends with one that has no name.
struct LibraryTiling {
    const char* name;
    size_t bytes;
    const LibraryField* fields;
};

}  // namespace tilewright

#define TILEWRIGHT_TILING_MEMBER(type, name)           \
    type name{};                                       \
    constexpr type get_##name() const { return name; } \
    constexpr void set_##name(type value) { name = value; }

#define TILEWRIGHT_TILING_FIELD(type, name) {#name, ::tilewright::kTypeOf<type>, offsetof(Self, name)},

// The one source of the runtime that lists every struct defines this.
#ifndef TILEWRIGHT_LIST_TILING
#define TILEWRIGHT_LIST_TILING(Name)
#endif

// See kernel_tiling/kernel_tiling.h. `describe` is a template only so that kernels do not pay for it.
#define TILEWRIGHT_LIBRARY_TILING(Name, FIELDS)                                                          \
    namespace AscendC::tiling {                                                                          \
    struct alignas(8) Name {                                                                             \
        FIELDS(TILEWRIGHT_TILING_MEMBER)                                                                 \
        constexpr size_t GetDataSize() const { return sizeof(Name); }                                    \
        void SaveToBuffer(void* buffer, size_t capacity) const {                                         \
            if (capacity >= sizeof(Name)) __builtin_memcpy(buffer, this, sizeof(Name));                  \
        }                                                                                                \
        template <typename Self = Name>                                                                  \
        static ::tilewright::LibraryTiling describe() {                                                  \
            static constexpr ::tilewright::LibraryField kFields[] = {FIELDS(TILEWRIGHT_TILING_FIELD){}}; \
            return {#Name, sizeof(Name), kFields};                                                       \
        }                                                                                                \
    };                                                                                                   \
    }                                                                                                    \
    namespace optiling {                                                                                 \
    using ::AscendC::tiling::Name;                                                                       \
    }                                                                                                    \
    using ::AscendC::tiling::Name;                                                                       \
    TILEWRIGHT_LIST_TILING(Name)
