// LoadImageToLocal and its settings. Few kernels use them, so the build includes this only for those.
#pragma once

#include "ascendc/tensor.h"
#include "tilewright/any_integer.h"
#include "tilewright/image.h"

namespace AscendC {

enum class AippInputFormat : uint8_t { YUV420SP_U8 = 0, XRGB8888_U8 = 1, RGB888_U8 = 4, YUV400_U8 = 9 };

template <typename T>
struct AippPaddingParams {
    uint32_t paddingMode = 0;
    T paddingValueCh0 = {}, paddingValueCh1 = {}, paddingValueCh2 = {}, paddingValueCh3 = {};
};

struct AippSwapParams {
    bool isSwapRB = false, isSwapUV = false, isSwapAX = false;
};

struct AippSingleLineParams {
    bool isSingleLineCopy = false;
};

struct AippDataTypeConvParams {
    uint8_t dtcMeanCh0 = 0, dtcMeanCh1 = 0, dtcMeanCh2 = 0;
    half dtcMinCh0 = 0, dtcMinCh1 = 0, dtcMinCh2 = 0;
    half dtcVarCh0 = 1, dtcVarCh1 = 1, dtcVarCh2 = 1;
    uint32_t dtcRoundMode = 0;
};

template <typename T>
struct AippChannelPaddingParams {
    uint32_t cPaddingMode = 0;
    T cPaddingValue = {};
};

struct AippColorSpaceConvParams {
    bool isEnableCsc = false;
    int16_t cscMatrixR0C0 = 0, cscMatrixR0C1 = 0, cscMatrixR0C2 = 0;
    int16_t cscMatrixR1C0 = 0, cscMatrixR1C1 = 0, cscMatrixR1C2 = 0;
    int16_t cscMatrixR2C0 = 0, cscMatrixR2C1 = 0, cscMatrixR2C2 = 0;
    uint8_t cscBiasIn0 = 0, cscBiasIn1 = 0, cscBiasIn2 = 0;
    uint8_t cscBiasOut0 = 0, cscBiasOut1 = 0, cscBiasOut2 = 0;
};

template <typename T>
struct AippParams {
    AippPaddingParams<T> paddingParams;
    AippSwapParams swapParams;
    AippSingleLineParams singleLineParams;
    AippDataTypeConvParams dtcParams;
    AippChannelPaddingParams<T> cPaddingParams;
    AippColorSpaceConvParams cscParams;
};

template <typename T, typename U>
void SetAippFunctions(const GlobalTensor<T>& src0, const GlobalTensor<T>& src1, AippInputFormat format,
                      const AippParams<U>& config, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Call call{"SetAippFunctions", site};
    const auto& [border, swaps, rows, numbers, channels, colours] = config;
    require(call, channels.cPaddingMode <= 1, "cPaddingMode", channels.cPaddingMode, "0 or 1");
    set_image_source(call, {operand(src0),
                            operand(src1),
                            ImageFormat(format),
                            kTypeOf<U>,
                            ImageBorder(border.paddingMode),
                            {scalar(border.paddingValueCh0), scalar(border.paddingValueCh1),
                             scalar(border.paddingValueCh2), scalar(border.paddingValueCh3)},
                            swaps.isSwapRB,
                            swaps.isSwapUV,
                            swaps.isSwapAX,
                            rows.isSingleLineCopy,
                            {float(numbers.dtcMeanCh0), float(numbers.dtcMeanCh1), float(numbers.dtcMeanCh2)},
                            {float(numbers.dtcMinCh0), float(numbers.dtcMinCh1), float(numbers.dtcMinCh2)},
                            {float(numbers.dtcVarCh0), float(numbers.dtcVarCh1), float(numbers.dtcVarCh2)},
                            channels.cPaddingMode == 1,
                            scalar(channels.cPaddingValue),
                            colours.isEnableCsc});
}

template <typename T, typename U>
void SetAippFunctions(const GlobalTensor<T>& src0, AippInputFormat format, const AippParams<U>& config,
                      TILEWRIGHT_SITE) {
    SetAippFunctions(src0, GlobalTensor<T>(), format, config, site);
}

struct LoadImageToLocalParams {
    using Pixels = tilewright::AnyInteger;
    constexpr LoadImageToLocalParams() = default;
    constexpr LoadImageToLocalParams(Pixels width, Pixels height, Pixels column, Pixels row,
                                     Pixels sourceWidth, Pixels top, Pixels bottom, Pixels left, Pixels right)
        : horizSize(width),
          vertSize(height),
          horizStartPos(column),
          vertStartPos(row),
          srcHorizSize(sourceWidth),
          topPadSize(top),
          botPadSize(bottom),
          leftPadSize(left),
          rightPadSize(right) {}

    int64_t horizSize = 0, vertSize = 0, horizStartPos = 0, vertStartPos = 0, srcHorizSize = 0;
    int64_t topPadSize = 0, botPadSize = 0, leftPadSize = 0, rightPadSize = 0;
    int64_t sid = 0;
};

template <typename T>
void LoadImageToLocal(const LocalTensor<T>& dst, const LoadImageToLocalParams& p, TILEWRIGHT_SITE) {
    tilewright::load_image({"LoadImageToLocal", site}, tilewright::operand(dst),
                           {p.horizSize, p.vertSize, p.horizStartPos, p.vertStartPos, p.srcHorizSize,
                            p.topPadSize, p.botPadSize, p.leftPadSize, p.rightPadSize});
}

}  // namespace AscendC
