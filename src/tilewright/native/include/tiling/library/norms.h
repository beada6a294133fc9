// The tilings and temporary buffers of the norms. A result of type bool says whether the buffer is enough.
#pragma once

#include "tiling/library/work_sizes.h"

namespace tilewright::library {

// {B, S, H}, or {B, S, H, the H before padding}.
inline Matrix norm_matrix(const ge::Shape& shape) {
    if (shape.GetDimNum() != 4) return matrix_of(shape);
    return {shape.GetDim(0) * shape.GetDim(1), shape.GetDim(2), shape.GetDim(3)};
}

// Two copies of the rows, and one for gamma or beta.
inline WorkBytes bytes_for_norm(const ge::Shape& shape) { return bytes_for_rows(norm_matrix(shape), 3); }

inline Matrix batch_matrix(const ge::Shape& shape, const ge::Shape& original) {
    return {original.GetDim(0), shape.GetDim(1) * shape.GetDim(2)};
}

template <typename Tiling>
void fill_norm_tiling(const ge::Shape& shape, int64_t valid, Tiling& tiling) {
    const Matrix matrix = norm_matrix(shape);
    const int64_t batches = shape.GetDimNum() > 2 && shape.GetDim(0) > 0 ? shape.GetDim(0) : 1;
    tiling.bLength = batches;
    tiling.sLength = matrix.rows / batches;
    tiling.hLength = matrix.columns;
    tiling.originalHLength = valid;
}

}  // namespace tilewright::library

namespace AscendC {

#define TILEWRIGHT_LAYER_NORM_TILING(Function, Tiling)                                                   \
    inline void Function(const ge::Shape& srcShape, uint32_t /*stackBufferSize*/, uint32_t /*typeSize*/, \
                         bool /*isReuseSource*/, Tiling& tiling) {                                       \
        using namespace tilewright::library;                                                             \
        fill_norm_tiling(srcShape, norm_matrix(srcShape).valid, tiling);                                 \
    }
TILEWRIGHT_LAYER_NORM_TILING(GetLayerNormNDTilingInfo, LayerNormTiling)
TILEWRIGHT_LAYER_NORM_TILING(GetLayerNormNDTillingInfo, LayerNormTiling)
TILEWRIGHT_LAYER_NORM_TILING(GetLayerNormGradNDTilingInfo, LayerNormGradTiling)
TILEWRIGHT_LAYER_NORM_TILING(GetLayerNormGradBetaNDTilingInfo, LayerNormGradBetaTiling)

inline void GetLayerNormNDTilingInfo(const ge::Shape& srcShape, uint32_t /*stackBufferSize*/,
                                     uint32_t /*typeSize*/, bool /*isReuseSource*/, bool /*isComputeRstd*/,
                                     LayerNormSeparateTiling& tiling) {
    tiling.aLength = srcShape.GetDim(0);
    tiling.rLength = srcShape.GetDim(1);
}

inline bool GetLayerNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_norm(srcShape));
}
inline bool GetLayerNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, bool, bool,
                                      TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_norm(srcShape));
}
inline bool GetNormalizeMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, uint32_t, bool, bool, bool,
                                      TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_norm(srcShape));
}
inline bool GetRmsNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, TILEWRIGHT_SIZES, bool = false) {
    TILEWRIGHT_ANSWER(bytes_for_norm(srcShape));
}
inline bool GetDeepNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, bool, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_norm(srcShape));
}
inline bool GetLayerNormGradMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_rows(norm_matrix(srcShape), 4));
}
inline bool GetLayerNormGradBetaMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_columns(norm_matrix(srcShape), 2));
}
inline bool GetBatchNormMaxMinTmpSize(const ge::Shape& srcShape, const ge::Shape& originSrcShape, uint32_t,
                                      bool, TILEWRIGHT_SIZES, bool = false) {
    TILEWRIGHT_ANSWER(bytes_for_columns(batch_matrix(srcShape, originSrcShape), 2));
}
inline bool GetWelfordUpdateMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, uint32_t, bool, bool,
                                          TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_lanes(kConversionRate, srcShape.GetShapeSize()));
}
inline bool GetWelfordFinalizeMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_rows({1, srcShape.GetShapeSize()}, 3));
}

// One group is worked on at a time, and all of it at once.
inline bool GetGroupNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, uint32_t groupNum,
                                      TILEWRIGHT_SIZES) {
    const int64_t channels = groupNum ? srcShape.GetDim(1) / groupNum : 0;
    const uint32_t bytes =
        tilewright::library::bytes_for_rows({channels, srcShape.GetDim(2) * srcShape.GetDim(3)}, 2).max_bytes;
    TILEWRIGHT_ANSWER(WorkBytes{bytes, bytes});
}

inline bool GetRmsNormTilingInfo(const ge::Shape& srcShape, const ge::Shape& originSrcShape,
                                 uint32_t stackBufferByteSize, uint32_t /*typeSize*/, RmsNormTiling& tiling,
                                 bool /*isBasicBlock*/ = false) {
    using namespace tilewright::library;
    fill_norm_tiling(srcShape, matrix_of(originSrcShape).columns, tiling);
    return stackBufferByteSize >= bytes_for_norm(srcShape).min_bytes;
}

inline bool GetDeepNormTilingInfo(const ge::Shape& srcShape, const ge::Shape& originSrcShape,
                                  uint32_t stackBufferSize, uint32_t /*typeSize*/, bool /*isReuseSource*/,
                                  bool /*isBasicBlock*/, DeepNormTiling& tiling) {
    using namespace tilewright::library;
    fill_norm_tiling(srcShape, matrix_of(originSrcShape).columns, tiling);
    return stackBufferSize >= bytes_for_norm(srcShape).min_bytes;
}

inline bool GetBatchNormNDTilingInfo(const ge::Shape& srcShape, const ge::Shape& originSrcShape,
                                     uint32_t stackBufferByteSize, uint32_t /*typeSize*/,
                                     bool /*isReuseSource*/, BatchNormTiling& tiling,
                                     bool /*isBasicBlock*/ = false) {
    using namespace tilewright::library;
    const Matrix matrix = batch_matrix(srcShape, originSrcShape);
    tiling.originalBLength = matrix.rows;
    tiling.meanVarSize = matrix.columns;
    return stackBufferByteSize >= bytes_for_columns(matrix, 2).min_bytes;
}

inline void GetGroupNormNDTilingInfo(const ge::Shape& srcShape, uint32_t /*stackBufferSize*/,
                                     uint32_t typeSize, bool /*isReuseSource*/, uint32_t groupNum,
                                     GroupNormTiling& tiling) {
    tiling.n = srcShape.GetDim(0);
    tiling.c = srcShape.GetDim(1);
    tiling.hw = srcShape.GetDim(2) * srcShape.GetDim(3);
    tiling.g = groupNum;
    tiling.d = groupNum ? tiling.c / groupNum : 0;
    tiling.hwAlignSize = typeSize ? (tiling.hw * typeSize + 31) / 32 * 32 / typeSize : 0;
}

}  // namespace AscendC
