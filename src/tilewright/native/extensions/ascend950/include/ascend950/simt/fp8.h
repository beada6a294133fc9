// Conversions in threads to and from pairs of 8-bit floats.
#pragma once

#include "ascend950/simt/conversions.h"

enum __asc_saturation_t { __ASC_NOSAT, __ASC_SATFINITE };
enum __asc_fp8_interpretation_t { __ASC_E4M3, __ASC_E5M2 };
using __asc_fp8_storage_t = unsigned char;
using __asc_fp8x2_storage_t = unsigned short;

inline __asc_fp8x2_storage_t __asc_cvt_float2_to_fp8x2(float2 x, __asc_saturation_t saturate,
                                                       __asc_fp8_interpretation_t fp8_interpretation) {
    using namespace tilewright;
    const Type type = fp8_interpretation == __ASC_E4M3 ? Type::e4m3 : Type::e5m2;
    return simt::to_small_floats(type, saturate == __ASC_SATFINITE, x.x, x.y);
}

#define TILEWRIGHT_WIDEN(name, Pair, Wide, Part)                        \
    inline Wide name(Pair a) {                                          \
        using tilewright::simt::from_small_float;                       \
        return {Part(from_small_float(a.x.kTilewrightType, a.x.bits)),  \
                Part(from_small_float(a.y.kTilewrightType, a.y.bits))}; \
    }
TILEWRIGHT_WIDEN(__e4m3x22float2, float8_e4m3x2_t, float2, float)
TILEWRIGHT_WIDEN(__e5m2x22float2, float8_e5m2x2_t, float2, float)
TILEWRIGHT_WIDEN(__hif822float2, hifloat8x2_t, float2, float)
TILEWRIGHT_WIDEN(__hif822half2, hifloat8x2_t, half2, __float2half)
#undef TILEWRIGHT_WIDEN

#define TILEWRIGHT_TO_HIF8(name, Pair, saturates)                                                     \
    inline hifloat8x2_t name(Pair a) {                                                                \
        using namespace tilewright;                                                                   \
        return simt::from_bits<hifloat8x2_t>(simt::to_small_floats(Type::hif8, saturates, a.x, a.y)); \
    }
TILEWRIGHT_TO_HIF8(__float22hif82_rna, float2, false)
TILEWRIGHT_TO_HIF8(__float22hif82_rna_sat, float2, true)
TILEWRIGHT_TO_HIF8(__half22hif82_rna, half2, false)
TILEWRIGHT_TO_HIF8(__half22hif82_rna_sat, half2, true)
#undef TILEWRIGHT_TO_HIF8
