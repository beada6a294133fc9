// How a program's own host code launches a kernel: <<<>>>, ICPU_RUN_KF and the aclrtlaunch_ functions.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "tilewright/kernel_start.h"
#include "tilewright/operand.h"

namespace tilewright {

struct ErasedParameter {
    uint32_t bytes = 0;
    bool is_pointer = false;
};

// A kernel whose parameter types have been erased. `invoke` takes the address of each argument.
struct ErasedKernel {
    void* function = nullptr;
    void (*invoke)(void* function, void* const* arguments) = nullptr;
    const ErasedParameter* parameters = nullptr;
    size_t parameter_count = 0;
};

struct LaunchConfig {
    int64_t block_dim;
    void* stream = nullptr;
    bool on_cpu = false;  // ICPU_RUN_KF returns when the kernel has ended, and lets it use the host's memory
};

// Runs to the end. A fault that stops the launch ends the program, since all that follows would be noise.
void launch_from_host(const Call& call, const ErasedKernel& kernel, const LaunchConfig& config,
                      void* const* arguments);
// For aclrtBinaryGetFunction. Returns true, so that it can initialise a variable.
bool register_kernel(const char* name, const ErasedKernel& kernel);
void set_tiling_key(uint64_t key);

template <typename Function, typename... Parameters>
ErasedKernel erase_kernel(Function* function) {
    // One more than there are, because an array cannot be empty.
    static constexpr ErasedParameter kParameters[] = {{sizeof(Parameters), std::is_pointer_v<Parameters>}...,
                                                      {}};
    const auto invoke = [](void* erased, void* const* arguments) {
        [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
            start_kernel(reinterpret_cast<Function*>(erased),
                         *static_cast<Parameters*>(arguments[kIndex])...);
        }(std::index_sequence_for<Parameters...>{});
    };
    return {reinterpret_cast<void*>(function), invoke, kParameters, sizeof...(Parameters)};
}

template <typename... Parameters>
ErasedKernel erased(void (*kernel)(Parameters...)) {
    return erase_kernel<void(Parameters...), std::remove_cvref_t<Parameters>...>(kernel);
}

// A half may be a class too.
template <typename T>
concept StructParameter = std::is_class_v<T> && !std::is_convertible_v<float, T>;

// Its parameters are the kernel's, so arguments convert as in a plain call.
template <typename... Parameters>
struct TypedLaunch {
    Call call;
    LaunchConfig config;
    void (*kernel)(Parameters...);

    void operator()(std::remove_cvref_t<Parameters>... arguments) const {
        void* const addresses[] = {&arguments..., nullptr};
        launch_from_host(call, erased(kernel), config, addresses);
    }

    // Structs may be given by their addresses, as they are to ACLRT_LAUNCH_KERNEL.
    template <typename T>
    using Addressed = std::conditional_t<StructParameter<T>, const T*, T>;
    template <bool kHasStruct = (StructParameter<std::remove_cvref_t<Parameters>> || ...)>
        requires kHasStruct
    void operator()(Addressed<std::remove_cvref_t<Parameters>>... arguments) const {
        const auto value = []<typename T>(Addressed<T> argument) {
            if constexpr (StructParameter<T>) {
                return *argument;
            } else {
                return argument;
            }
        };
        (*this)(value.template operator()<std::remove_cvref_t<Parameters>>(arguments)...);
    }
};

// For a kernel that only its arguments single out: a template to deduce, or an overload.
template <typename Caller>
struct DeducedLaunch {
    Call call;
    LaunchConfig config;
    Caller caller;

    template <typename... Arguments>
    void operator()(Arguments... arguments) {
        void* const addresses[] = {&arguments..., nullptr};
        launch_from_host(call, erase_kernel<Caller, Arguments...>(&caller), config, addresses);
    }
};

struct ToPointer {
    template <typename... Parameters>
    auto operator()(void (*kernel)(Parameters...)) const {
        return kernel;
    }
};

// Takes what stands between <<< and >>>.
template <typename Namer, typename Caller>
struct Launcher {
    Call call;
    Namer namer;
    Caller caller;

    // The second value is the size of dynamic UB, or an unused pointer.
    template <typename Unused = int, typename Stream = int>
    auto operator()(int64_t block_dim, const Unused& = {}, const Stream& stream = {}) {
        if constexpr (std::is_convertible_v<Stream, const void*>) {
            return with({block_dim, const_cast<void*>(static_cast<const void*>(stream))});
        } else {
            return with({block_dim});
        }
    }
    auto with(const LaunchConfig& config) {
        if constexpr (requires { namer(ToPointer{}); }) {
            return typed(config, namer(ToPointer{}));
        } else {
            return DeducedLaunch<Caller>{call, config, caller};
        }
    }
    template <typename... Parameters>
    TypedLaunch<Parameters...> typed(const LaunchConfig& config, void (*kernel)(Parameters...)) const {
        return {call, config, kernel};
    }
};

template <typename Namer, typename Caller>
Launcher<Namer, Caller> launcher(const char* name, Namer namer, Caller caller, TILEWRIGHT_SITE) {
    return {{name, site}, namer, caller};
}

// An aclrtlaunch_ function is given a struct, or any type that its header cannot know, by its address.
struct ByAddress {
    const void* address;

    template <typename T>
    ByAddress(const T& value) {
        if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
            address = value;
        } else {
            address = &value;
        }
    }
};

template <typename Parameter, typename Given>
Parameter stub_argument(Given given) {
    if constexpr (!std::is_same_v<Given, ByAddress>) {
        return (Parameter)given;
    } else if constexpr (std::is_pointer_v<Parameter>) {
        return (Parameter)given.address;
    } else {
        return *static_cast<const Parameter*>(given.address);
    }
}

template <typename... Parameters, typename... Given>
uint32_t launch_from_stub(const Call& call, void (*kernel)(Parameters...), const LaunchConfig& config,
                          Given... given) {
    TypedLaunch<Parameters...>{call, config,
                               kernel}(stub_argument<std::remove_cvref_t<Parameters>>(given)...);
    return 0;
}

}  // namespace tilewright

// `kernel<<<config>>>(arguments)` is rewritten to `TILEWRIGHT_LAUNCHER(kernel)(config)(arguments)`.
#define TILEWRIGHT_LAUNCHER(...) TILEWRIGHT_EXPANDED_LAUNCHER(__VA_ARGS__)
#define TILEWRIGHT_EXPANDED_LAUNCHER(...)                                                                    \
    ::tilewright::launcher(                                                                                  \
        #__VA_ARGS__,                                                                                        \
        [&](auto tilewright_f) -> decltype(tilewright_f(__VA_ARGS__)) { return tilewright_f(__VA_ARGS__); }, \
        [&](auto&... tilewright_arguments) { __VA_ARGS__(tilewright_arguments...); })
