// The maths of threads that the host's C library lacks.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "common/types.h"
#include "formats/small_floats.h"
#include "machine/core.h"
#include "tilewright/simt.h"

namespace tilewright::simt {

bool saturates_floats() { return running_core && saturation(Saturation::floats); }

long double round_to_integer(Rounding rounding, long double value) {
    switch (rounding) {
        case Rounding::rn: return std::rint(value);
        case Rounding::rna: return std::round(value);
        case Rounding::rd: return std::floor(value);
        case Rounding::ru: return std::ceil(value);
        case Rounding::rz: return std::trunc(value);
        default: return std::fmod(std::floor(value), 2) != 0 ? std::floor(value) : std::ceil(value);
    }
}

long double round_to(Type type, Rounding rounding, long double value) {
    if (!is_real(type)) {
        const bool is_signed = type == Type::i32 || type == Type::i64;
        const long double end = std::ldexp(1.0L, bits_of(type) - is_signed);
        return value != value ? 0
                              : std::clamp(round_to_integer(rounding, value), is_signed ? -end : 0, end - 1);
    }
    if (value == 0 || !std::isfinite(value)) return value;
    const int fraction_bits = type == Type::f16 ? 10 : type == Type::bf16 ? 7 : 23;
    const int unit = std::max(std::ilogb(value), type == Type::f16 ? -14 : -126) - fraction_bits;
    // Beyond the type's range, the caller's cast gives infinity in every mode, as the chip does.
    return std::ldexp(round_to_integer(rounding, std::ldexp(value, -unit)), unit);
}

uint16_t to_small_floats(Type type, bool saturates, float first, float second) {
    const auto rounding = type == Type::hif8 ? tilewright::Rounding::away : tilewright::Rounding::even;
    saturates |= saturates_floats();
    return encode_small_float(type, first, rounding, saturates) |
           encode_small_float(type, second, rounding, saturates) << 8;
}

float from_small_float(Type type, uint8_t code) { return decode_small_float(type, code); }

// Newton's method on the logarithm, which is concave and so converges from any start.
double inverse_erfc(double value) {
    if (value > 1) return -inverse_erfc(2 - value);
    if (!(value > 0)) return value == 0 ? INFINITY : NAN;
    double root = std::sqrt(-std::log(value));
    for (int step = 0; step < 8; ++step)
        root += std::log(std::erfc(root) / value) * scaled_erfc(root) / (2 * std::numbers::inv_sqrtpi);
    return root;
}

double scaled_erfc(double value) {
    if (!(value > 25)) return std::exp(value * value) * std::erfc(value);
    const double term = 0.5 / (value * value);
    return std::numbers::inv_sqrtpi / value * (1 - term * (1 - 3 * term * (1 - 5 * term)));
}

double bessel_i(int order, double value) {
    double term = order ? value / 2 : 1, sum = term;
    for (int k = 1; std::abs(term) > std::abs(sum) * 1e-17; ++k)
        sum += term *= value * value / (4.0 * k * (k + order));
    return sum;
}

}  // namespace tilewright::simt
