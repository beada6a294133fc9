// The table through which the runtime calls the kernels of a library. Generated code fills it in.
#pragma once

#include <type_traits>
#include <utility>

#include "ascendc/types.h"
#include "tilewright/kernel_start.h"

namespace tilewright {

// For a pointer, `type` describes what it points to.
struct EntryParameter {
    bool is_pointer = false;
    Type type = Type::opaque;
    uint32_t bytes = 0;
};

// A library exports an array of these as `tilewright_entries`, which ends with an entry that has no body.
struct Entry {
    Call call{"", Site::nowhere()};
    const EntryParameter* parameters = nullptr;
    int parameter_count = 0;
    void (*body)(void* arguments) = nullptr;  // takes the address of each argument, in an array
};

template <typename T>
constexpr EntryParameter entry_parameter() {
    using Pointee = std::remove_pointer_t<T>;
    return {std::is_pointer_v<T>, stored_type<Pointee>(), sizeof(T)};
}

template <auto kKernel, typename... Parameters>
struct Trampoline {
    // One more than there are, because an array cannot be empty.
    static constexpr EntryParameter kParameters[] = {entry_parameter<Parameters>()..., {}};

    template <size_t... kIndex>
    static void call([[maybe_unused]] void** arguments, std::index_sequence<kIndex...>) {
        start_kernel(kKernel, *static_cast<Parameters*>(arguments[kIndex])...);
    }
    static void body(void* arguments) {
        call(static_cast<void**>(arguments), std::index_sequence_for<Parameters...>{});
    }
};

template <auto kKernel, typename... Parameters>
Trampoline<kKernel, std::remove_cvref_t<Parameters>...> trampoline_of(void (*)(Parameters...));

template <auto kKernel>
constexpr Entry entry(const char* name, const char* file, int line) {
    using Caller = decltype(trampoline_of<kKernel>(kKernel));
    constexpr int count = sizeof(Caller::kParameters) / sizeof(EntryParameter) - 1;
    return {{name, Site::here(file, name, line)}, Caller::kParameters, count, Caller::body};
}

}  // namespace tilewright
