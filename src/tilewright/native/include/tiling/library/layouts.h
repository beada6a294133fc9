// The tilings and temporary buffers of the calls that rearrange, convert or filter elements.
#pragma once

#include "tiling/library/work_sizes.h"

namespace AscendC {

#define TILEWRIGHT_GATHERING bytes_for_lanes(kGatherRate, srcShape.GetShapeSize())
#define TILEWRIGHT_CONVERTING bytes_for_lanes(kConversionRate, srcShape.GetShapeSize())

inline bool GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape& srcShape,
                                      const ge::Shape& dstShape, uint32_t typeSize, bool, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_broadcast(srcShape, dstShape, typeSize));
}

inline bool GetPadMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(TILEWRIGHT_GATHERING);
}

inline void PadTilingFunc(const ge::Shape& srcShape, const ge::Shape& oriSrcShape,
                          uint32_t /*stackBufferSize*/, uint32_t /*typeSize*/, PadTiling& tiling) {
    tiling.srcHeight = srcShape.GetDim(0);
    tiling.srcWidth = srcShape.GetDim(1);
    tiling.srcOriWidth = oriSrcShape.GetDim(1);
}

inline bool GetUnPadMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape& srcShape,
                                  uint32_t, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(TILEWRIGHT_GATHERING);
}

inline void UnPadTilingFunc(const ge::Shape& srcShape, uint32_t /*stackBufferSize*/, uint32_t /*typeSize*/,
                            UnPadTiling& tiling) {
    tiling.srcHeight = srcShape.GetDim(0);
    tiling.srcWidth = srcShape.GetDim(1);
}

// The shape is {B, N, S, H / N}, or {H, W}.
inline void GetConfusionTransposeOnlyTilingInfo(const ge::Shape& srcShape, uint32_t /*stackBufferSize*/,
                                                uint32_t /*typeSize*/, ConfusionTransposeTiling& tiling) {
    const size_t rank = srcShape.GetDimNum();
    const auto from_end = [&](size_t place) {
        return place <= rank ? static_cast<uint32_t>(srcShape.GetDim(rank - place)) : 1;
    };
    tiling = {from_end(4), from_end(3), from_end(2), from_end(1)};
}

#define TILEWRIGHT_TRANSPOSE_TILING(Name)                                                                   \
    inline bool Get##Name##MaxMinTmpSize(const ge::Shape& srcShape, uint32_t, uint32_t, TILEWRIGHT_SIZES) { \
        TILEWRIGHT_ANSWER(TILEWRIGHT_GATHERING);                                                            \
    }                                                                                                       \
    inline void Get##Name##TilingInfo(const ge::Shape& srcShape, uint32_t stackBufferSize,                  \
                                      uint32_t typeSize, uint32_t /*transposeTypeIn*/,                      \
                                      ConfusionTransposeTiling& tiling) {                                   \
        GetConfusionTransposeOnlyTilingInfo(srcShape, stackBufferSize, typeSize, tiling);                   \
    }
TILEWRIGHT_TRANSPOSE_TILING(Transpose)
TILEWRIGHT_TRANSPOSE_TILING(ConfusionTranspose)

inline bool GetTransDataMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape&,
                                      const ge::Shape& dstShape, ge::DataType, const TransDataConfig&,
                                      TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_lanes(kPaddedGatherRate, dstShape.GetShapeSize()));
}

inline bool GetAscendQuantMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(TILEWRIGHT_CONVERTING);
}
inline bool GetAscendDequantMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(TILEWRIGHT_CONVERTING);
}

inline void GetAscendQuantTmpBufferFactorSize(uint32_t& maxLiveNodeCount, uint32_t& extraBuf) {
    using namespace tilewright::library;
    answer(kConversionRate, sizeof(uint16_t), maxLiveNodeCount, extraBuf);
}
inline void GetAscendDequantTmpBufferFactorSize(const ge::Shape&, uint32_t& maxLiveNodeCount,
                                                uint32_t& extraBuf) {
    using namespace tilewright::library;
    answer(kConversionRate, sizeof(int32_t), maxLiveNodeCount, extraBuf);
}

// A transposed source needs the scales and offsets of one group side by side.
#define TILEWRIGHT_RESTORING_RATE \
    WorkRate{kConversionRate.lane_bytes, isTranspose ? 4 * srcShape.GetDim(0) + 1024 : 0}
#define TILEWRIGHT_RESTORING bytes_for_lanes(TILEWRIGHT_RESTORING_RATE, srcShape.GetShapeSize())
inline bool GetAscendAntiQuantMaxMinTmpSize(const ge::Shape& srcShape, const ge::Shape&, bool isTranspose,
                                            ge::DataType, ge::DataType, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(TILEWRIGHT_RESTORING);
}
TILEWRIGHT_MAX_AND_MIN(AscendAntiQuant, TILEWRIGHT_RESTORING, const ge::Shape& srcShape, const ge::Shape&,
                       bool isTranspose, ge::DataType, ge::DataType)
inline void GetAscendAntiQuantTmpBufferFactorSize(const ge::Shape& srcShape, const ge::Shape&,
                                                  bool isTranspose, ge::DataType, ge::DataType,
                                                  uint32_t& maxLiveNodeCount, uint32_t& extraBuf) {
    using namespace tilewright::library;
    answer(TILEWRIGHT_RESTORING_RATE, sizeof(int8_t), maxLiveNodeCount, extraBuf);
}

// The newer calls ask for as much as the older ones.
inline constexpr auto& GetQuantizeMaxMinTmpSize = GetAscendQuantMaxMinTmpSize;
inline constexpr auto& GetDequantizeMaxMinTmpSize = GetAscendDequantMaxMinTmpSize;
inline constexpr auto& GetAntiQuantizeMaxMinTmpSize = GetAscendAntiQuantMaxMinTmpSize;
inline constexpr auto& GetQuantizeTmpBufferFactorSize = GetAscendQuantTmpBufferFactorSize;
inline constexpr auto& GetDequantizeTmpBufferFactorSize = GetAscendDequantTmpBufferFactorSize;
inline void GetAntiQuantizeTmpBufferFactorSize(const ge::Shape& src, const ge::Shape& scale,
                                               ge::DataType from, ge::DataType to, uint32_t& maxLiveNodeCount,
                                               uint32_t& extraBuf) {
    GetAscendAntiQuantTmpBufferFactorSize(src, scale, false, from, to, maxLiveNodeCount, extraBuf);
}

// `srcShape` is that of the mask, since either source may be a scalar.
#define TILEWRIGHT_SELECT_SIZES(Name)                                                                   \
    inline bool Get##Name##MaxMinTmpSize(const ge::Shape&, const ge::Shape&, uint32_t,                  \
                                         const ge::Shape& srcShape, uint32_t, bool, TILEWRIGHT_SIZES) { \
        TILEWRIGHT_ANSWER(TILEWRIGHT_CONVERTING);                                                       \
    }                                                                                                   \
    TILEWRIGHT_MAX_AND_MIN(Name, TILEWRIGHT_CONVERTING, const ge::Shape&, const ge::Shape&, uint32_t,   \
                           const ge::Shape& srcShape, uint32_t, bool)
TILEWRIGHT_SELECT_SIZES(Select)
TILEWRIGHT_SELECT_SIZES(SelectWithBytesMask)

inline bool GetDropOutMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(TILEWRIGHT_CONVERTING);
}
TILEWRIGHT_MAX_AND_MIN(DropOut, TILEWRIGHT_CONVERTING, const ge::Shape& srcShape, uint32_t, bool)

}  // namespace AscendC
