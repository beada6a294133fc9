// The tilings and temporary buffers of the SoftMax family.
#pragma once

#include "tiling/library/work_sizes.h"

namespace tilewright::library {

template <typename Tiling>
void fill_softmax_tiling(const ge::Shape& shape, uint32_t statistic_bytes, uint32_t work_bytes,
                         Tiling& tiling) {
    const Matrix matrix = matrix_of(shape);
    tiling = softmax_tiling<Tiling>(matrix.rows, matrix.columns, statistic_bytes, work_bytes);
}

}  // namespace tilewright::library

namespace AscendC {

TILEWRIGHT_MAX_AND_MIN(SoftMax, bytes_for_rows(matrix_of(srcShape), 1), const ge::Shape& srcShape, uint32_t,
                       bool)
TILEWRIGHT_MAX_AND_MIN(LogSoftMax, bytes_for_rows(matrix_of(srcShape), 2), const ge::Shape& srcShape,
                       uint32_t, bool)
TILEWRIGHT_MAX_AND_MIN(SoftMaxFlash, bytes_for_rows(matrix_of(srcShape), 1), const ge::Shape& srcShape,
                       uint32_t, bool, bool)
TILEWRIGHT_MAX_AND_MIN(SoftMaxFlashV2, bytes_for_rows(matrix_of(srcShape), 1), const ge::Shape& srcShape,
                       uint32_t, uint32_t, bool, bool = false, bool = false)
TILEWRIGHT_MAX_AND_MIN(SoftMaxGrad, bytes_for_rows(matrix_of(srcShape), dataTypeSize == 2 ? 3 : 1),
                       const ge::Shape& srcShape, uint32_t dataTypeSize, bool, bool)

inline void SoftMaxTilingFunc(const ge::Shape& srcShape, uint32_t dataTypeSize, uint32_t localWorkSpaceSize,
                              SoftMaxTiling& tiling) {
    tilewright::library::fill_softmax_tiling(srcShape, dataTypeSize, localWorkSpaceSize, tiling);
}

inline void LogSoftMaxTilingFunc(const ge::Shape& srcShape, uint32_t dataTypeSize,
                                 uint32_t localWorkSpaceSize, LogSoftMaxTiling& tiling) {
    tilewright::library::fill_softmax_tiling(srcShape, dataTypeSize, localWorkSpaceSize, tiling);
}

inline void SoftMaxFlashTilingFunc(const ge::Shape& srcShape, uint32_t dataTypeSize,
                                   uint32_t localWorkSpaceSize, SoftMaxTiling& tiling,
                                   bool /*isUpdate*/ = false) {
    SoftMaxTilingFunc(srcShape, dataTypeSize, localWorkSpaceSize, tiling);
}

inline void SoftMaxFlashV2TilingFunc(const ge::Shape& srcShape, uint32_t /*dataTypeSize1*/,
                                     uint32_t dataTypeSize2, uint32_t localWorkSpaceSize,
                                     SoftMaxTiling& tiling, bool /*isUpdate*/, bool /*isBasicBlock*/ = false,
                                     bool /*isFlashOutputBrc*/ = false) {
    SoftMaxTilingFunc(srcShape, dataTypeSize2, localWorkSpaceSize, tiling);
}

inline bool GetSoftMaxFlashV3MaxMinTmpSize(const ge::Shape& srcShape, uint32_t, uint32_t, TILEWRIGHT_SIZES,
                                           bool /*isUpdate*/, bool /*isBasicBlock*/ = false) {
    TILEWRIGHT_ANSWER(bytes_for_rows(matrix_of(srcShape), 3));
}

inline void SoftMaxFlashV3TilingFunc(const ge::Shape& srcShape, uint32_t /*dataTypeSize1*/,
                                     uint32_t dataTypeSize2, uint32_t localWorkSpaceSize,
                                     SoftMaxTiling& tiling, bool /*isUpdate*/,
                                     bool /*isBasicBlock*/ = false) {
    SoftMaxTilingFunc(srcShape, dataTypeSize2, localWorkSpaceSize, tiling);
}

inline void SoftMaxGradTilingFunc(const ge::Shape& srcShape, uint32_t dataTypeSize,
                                  uint32_t localWorkSpaceSize, SoftMaxTiling& tiling,
                                  bool /*isFront*/ = false) {
    SoftMaxTilingFunc(srcShape, dataTypeSize, localWorkSpaceSize, tiling);
}

inline bool IsBasicBlockInSoftMax(const SoftMaxTiling& tiling, uint32_t dataTypeSize = 2) {
    const bool columns_suit =
        tiling.splitK % 64 == 0 && tiling.splitK < 2048 && tiling.splitK * dataTypeSize >= 256;
    return columns_suit && tiling.splitM % 8 == 0 && tiling.tailM == 0;
}

}  // namespace AscendC
