// Filling a tensor, and copying under a mask.
#pragma once

#include "ascendc/vector/params.h"

namespace AscendC {

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const auto& scalarValue, int64_t count, TILEWRIGHT_SITE) {
    using namespace tilewright;
    duplicate({"Duplicate", site}, Extent::counted(count), {operand(dst)}, element<T>(scalarValue));
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const auto& scalarValue, tilewright::LaneMask mask,
               int64_t repeatTime, int64_t dstBlockStride, int64_t dstRepeatStride, TILEWRIGHT_SITE) {
    using namespace tilewright;
    duplicate({"Duplicate", site}, Extent::repeated(mask, repeatTime, isSetMask),
              {operand(dst), dstBlockStride, dstRepeatStride}, element<T>(scalarValue));
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const auto& firstValue, int64_t count, TILEWRIGHT_SITE) {
    using namespace tilewright;
    create_index({"CreateVecIndex", site}, Extent::counted(count), {operand(dst)}, element<T>(firstValue));
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const auto& firstValue, tilewright::LaneMask mask,
                    int64_t repeatTime, int64_t dstBlkStride, int64_t dstRepStride, TILEWRIGHT_SITE) {
    using namespace tilewright;
    create_index({"CreateVecIndex", site}, Extent::repeated(mask, repeatTime),
                 {operand(dst), dstBlkStride, dstRepStride}, element<T>(firstValue));
}

struct BrcbRepeatParams {
    constexpr BrcbRepeatParams() = default;
    constexpr BrcbRepeatParams(tilewright::AnyInteger dstBlk, tilewright::AnyInteger dstRep)
        : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

    int64_t dstBlkStride = DEFAULT_BLK_STRIDE;
    int64_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    // These are reserved, and have no effect.
    int64_t blockNumber = DEFAULT_BLK_NUM;
    int64_t src0BlkStride = 0, src1BlkStride = 0, src0RepStride = 0, src1RepStride = 0;
    bool repeatStrideMode = false, strideSizeMode = false;
};

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime,
          const BrcbRepeatParams& params, TILEWRIGHT_SITE) {
    using namespace tilewright;
    broadcast_blocks({"Brcb", site}, repeatTime, as_dst(dst, params), operand(src));
}

struct CopyRepeatParams {
    using Stride = tilewright::AnyInteger;
    constexpr CopyRepeatParams() = default;
    constexpr CopyRepeatParams(Stride dstBlk, Stride srcBlk, Stride dstRep, Stride srcRep)
        : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep) {}

    int64_t dstStride = DEFAULT_BLK_STRIDE;
    int64_t srcStride = DEFAULT_BLK_STRIDE;
    int64_t dstRepeatSize = DEFAULT_REPEAT_STRIDE;
    int64_t srcRepeatSize = DEFAULT_REPEAT_STRIDE;
};

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, tilewright::LaneMask mask, int64_t repeatTime,
          const CopyRepeatParams& params, TILEWRIGHT_SITE) {
    using namespace tilewright;
    masked_copy({"Copy", site}, Extent::repeated(mask, repeatTime, isSetMask),
                {operand(dst), params.dstStride, params.dstRepeatSize},
                {operand(src), params.srcStride, params.srcRepeatSize});
}

}  // namespace AscendC
