// Quantising, and the two ways back.
#pragma once

#include "ascendc/library/quant_config.h"
#include "ascendc/library/request.h"

namespace AscendC {

inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;

enum class DeQuantMode { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct DequantParams {
    uint32_t m;
    uint32_t n;
    uint32_t calCount;
};

struct AntiQuantShapeInfo {
    uint32_t offsetHeight = 0;
    uint32_t offsetWidth = 0;
    uint32_t scaleHeight = 0;
    uint32_t scaleWidth = 0;
};

}  // namespace AscendC

namespace tilewright::library {

template <typename T, typename Offset>
void quantise_channels(const Request& request, const AscendC::LocalTensor<int8_t>& dst,
                       const AscendC::LocalTensor<T>& src, const AscendC::LocalTensor<T>& scale,
                       const Offset& offset, int64_t channels, int64_t count) {
    if (require(request.call, channels > 0 && count % channels == 0, "calCount", count,
                "a multiple of scaleCount"))
        quantise(request, {count / channels, channels}, operand(dst), operand(src), {operand(scale)},
                 argument<T>(offset));
}

// One long row may stand for several rows of calCount.
template <typename T>
Matrix dequant_shape(AscendC::DeQuantMode mode, const AscendC::DequantParams& params) {
    const bool splits = mode == AscendC::DeQuantMode::DEQUANT_WITH_SINGLE_ROW && params.m == 1 &&
                        params.calCount > 0 && params.calCount % (32 / sizeof(T)) == 0 &&
                        params.n % params.calCount == 0;
    return splits ? Matrix{params.n / params.calCount, params.calCount}
                  : Matrix{params.m, params.n, params.calCount};
}

template <bool kTransposed, typename From, typename To, typename Scale>
void antiquantise(const Request& request, const AscendC::LocalTensor<To>& dst,
                  const AscendC::LocalTensor<From>& src, const Argument& offset, const Scale& scale,
                  int64_t k, const AscendC::AntiQuantShapeInfo& info) {
    if (!require(request.call, k > 0, "k", k, "at least 1")) return;
    const int64_t n = src.GetSize() / k;
    int64_t groups = 1;
    if constexpr (requires { scale.ref_; }) {
        groups = kTransposed ? info.scaleWidth : info.scaleHeight;
        if (groups == 0) groups = scale.GetShapeInfo().shape[kTransposed ? 1 : 0];
    }
    antiquantise(
        request, kTransposed ? Matrix{n, k} : Matrix{k, n}, operand(dst), operand(src), argument<To>(scale),
        offset, groups, kTransposed && requires { scale.ref_; });
}

}  // namespace tilewright::library

namespace AscendC {

#define TILEWRIGHT_QUANT(TMP, area)                                                                        \
    template <typename T, bool isReuseSource = false, AscendQuantConfig config = ASCEND_QUANT_DEFAULT_CFG> \
    void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, TMP() float scale,         \
                     float offset, tilewright::library::Count count = {}, TILEWRIGHT_SITE) {               \
        using namespace tilewright;                                                                        \
        library::quantise({{"AscendQuant", site}, area},                                                   \
                          {1, config.calcCount ? config.calcCount : count.or_size_of(src)}, operand(dst),  \
                          operand(src), {{}, scalar(scale)}, {{}, scalar(offset)});                        \
    }                                                                                                      \
    template <typename T, bool isReuseSource = false, AscendQuantConfig config = ASCEND_QUANT_DEFAULT_CFG, \
              tilewright::library::TensorOrNumber<T> Offset>                                               \
    void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,                            \
                     TMP() const LocalTensor<T>& scale, const Offset& offset,                              \
                     tilewright::library::Count scaleCount = {}, tilewright::library::Count count = {},    \
                     TILEWRIGHT_SITE) {                                                                    \
        tilewright::library::quantise_channels(                                                            \
            {{"AscendQuant", site}, area}, dst, src, scale, offset,                                        \
            config.scaleCount ? config.scaleCount : scaleCount.or_size_of(scale),                          \
            config.calcCount ? config.calcCount : count.or_size_of(src));                                  \
    }                                                                                                      \
    template <typename T, bool isReuseSource = false, AscendQuantConfig config = ASCEND_QUANT_DEFAULT_CFG> \
    void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,                            \
                     TMP() const LocalTensor<T>& scale, const LocalTensor<T>& offset, uint32_t scaleCount, \
                     uint32_t offsetCount, uint32_t calCount, TILEWRIGHT_SITE) {                           \
        const tilewright::Call call{"AscendQuant", site};                                                  \
        if (tilewright::require(call, offsetCount == scaleCount, "offsetCount", offsetCount,               \
                                "the same as scaleCount"))                                                 \
            tilewright::library::quantise_channels({call, area}, dst, src, scale, offset, scaleCount,      \
                                                   calCount);                                              \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_QUANT)

#define TILEWRIGHT_DEQUANT_BY(TMP, area, Scale)                                                           \
    template <typename T, typename U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>            \
    void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, const Scale& deqScale, \
                       TMP() DequantParams params, TILEWRIGHT_SITE) {                                     \
        using namespace tilewright;                                                                       \
        library::dequantise({{"AscendDequant", site}, area}, library::dequant_shape<T>(mode, params),     \
                            operand(dst), operand(src), library::argument<U>(deqScale));                  \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_DEQUANT_BY, LocalTensor<U>)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_DEQUANT_BY, U)

#define TILEWRIGHT_DEQUANT(TMP, area)                                                                    \
    template <typename T, typename U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>           \
    void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src,                       \
                       const LocalTensor<U>& deqScale, TMP() tilewright::library::Count count = {},      \
                       TILEWRIGHT_SITE) {                                                                \
        using namespace tilewright;                                                                      \
        const DequantParams params{1, src.GetSize(), static_cast<uint32_t>(count.or_size_of(deqScale))}; \
        library::dequantise({{"AscendDequant", site}, area}, library::dequant_shape<T>(mode, params),    \
                            operand(dst), operand(src), {operand(deqScale)});                            \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_DEQUANT)

#define TILEWRIGHT_ANTIQUANT(TMP, area)                                                                     \
    template <typename From, typename To, bool isTranspose, tilewright::library::TensorOrNumber<To> Factor> \
    void AscendAntiQuant(const LocalTensor<To>& dst, const LocalTensor<From>& src, const Factor& offset,    \
                         const Factor& scale, TMP() uint32_t k, const AntiQuantShapeInfo& shapeInfo = {},   \
                         TILEWRIGHT_SITE) {                                                                 \
        tilewright::library::antiquantise<isTranspose>({{"AscendAntiQuant", site}, area}, dst, src,         \
                                                       tilewright::library::argument<To>(offset), scale, k, \
                                                       shapeInfo);                                          \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_ANTIQUANT)

template <typename From, typename To, bool isTranspose, tilewright::library::TensorOrNumber<To> Factor>
void AscendAntiQuant(const LocalTensor<To>& dst, const LocalTensor<From>& src, const Factor& scale,
                     const LocalTensor<uint8_t>& sharedTmpBuffer, uint32_t k,
                     const AntiQuantShapeInfo& shapeInfo = {}, TILEWRIGHT_SITE) {
    using namespace tilewright;
    library::antiquantise<isTranspose>({{"AscendAntiQuant", site}, library::work_area(sharedTmpBuffer)}, dst,
                                       src, {}, scale, k, shapeInfo);
}

}  // namespace AscendC
