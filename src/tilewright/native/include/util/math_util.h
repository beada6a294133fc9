// Rounding division for tiling functions. With a divisor of 0, a quotient is the value and a multiple is 0.
#pragma once

namespace Ops::Base {

template <typename T>
constexpr T FloorDiv(T value, T divisor) {
    return divisor == 0 ? value : value / divisor;
}

template <typename T>
constexpr T CeilDiv(T value, T divisor) {
    if (divisor == 0) return value;
    return value / divisor + (value % divisor != 0 && (value > 0) == (divisor > 0));
}

template <typename T>
constexpr T FloorAlign(T value, T multiple) {
    return FloorDiv(value, multiple) * multiple;
}

template <typename T>
constexpr T CeilAlign(T value, T multiple) {
    return CeilDiv(value, multiple) * multiple;
}

}  // namespace Ops::Base
