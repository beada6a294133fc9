// The element types that this architecture adds. Scalar code can move the small floats, but not compute on
// them.
#pragma once

#include "ascendc/types.h"

namespace tilewright {

template <Type type>
struct SmallFloat {
    static constexpr Type kTilewrightType = type;
    uint8_t bits;
};

template <typename Part>
struct ComplexNumber {
    static constexpr Type kTilewrightType = sizeof(Part) == 2 ? Type::c32 : Type::c64;
    using EleType = Part;

    ComplexNumber() = default;
    constexpr ComplexNumber(Part real, Part imag = Part(0)) : real(real), imag(imag) {}
    constexpr bool operator==(const ComplexNumber&) const = default;

#define TILEWRIGHT_OPERATOR(op, real_part, imaginary_part)                        \
    friend ComplexNumber operator op(ComplexNumber left, ComplexNumber right) {   \
        const float a = left.real, b = left.imag, c = right.real, d = right.imag; \
        return {Part(real_part), Part(imaginary_part)};                           \
    }
    TILEWRIGHT_OPERATOR(+, a + c, b + d)
    TILEWRIGHT_OPERATOR(-, a - c, b - d)
    TILEWRIGHT_OPERATOR(*, (a * c - b * d), (a * d + b * c))
    TILEWRIGHT_OPERATOR(/, (a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d))
#undef TILEWRIGHT_OPERATOR

    Part real, imag;
};

}  // namespace tilewright

using hifloat8_t = tilewright::SmallFloat<tilewright::Type::hif8>;
using fp8_e5m2_t = tilewright::SmallFloat<tilewright::Type::e5m2>;
using fp8_e4m3fn_t = tilewright::SmallFloat<tilewright::Type::e4m3>;
using fp8_e8m0_t = tilewright::SmallFloat<tilewright::Type::e8m0>;
using fp4x2_e2m1_t = tilewright::SmallFloat<tilewright::Type::e2m1>;
using fp4x2_e1m2_t = tilewright::SmallFloat<tilewright::Type::e1m2>;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;
using int4x2_t = AscendC::int4b_t;
using complex32 = tilewright::ComplexNumber<half>;
using complex64 = tilewright::ComplexNumber<float>;

namespace AscendC {
template <typename Part>
using Complex = tilewright::ComplexNumber<Part>;
using ::complex32, ::complex64, ::hifloat8_t, ::int4x2_t;
using ::fp4x2_e1m2_t, ::fp4x2_e2m1_t, ::fp8_e4m3fn_t, ::fp8_e5m2_t, ::fp8_e8m0_t;
}  // namespace AscendC
