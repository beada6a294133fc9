// A parameter that takes any integer or enumerator, also between braces, where C++ would refuse to narrow it.
#pragma once

#include <cstdint>

namespace tilewright {

struct AnyInteger {
    template <typename T>
        requires requires(T value) { static_cast<int64_t>(value); }
    constexpr AnyInteger(T value) : value(static_cast<int64_t>(value)) {}
    constexpr operator int64_t() const { return value; }

    int64_t value;
};

}  // namespace tilewright
