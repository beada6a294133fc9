// BilinearInterpolation. A2 has no such instruction: as on the chip, it gathers, multiplies and adds.
#pragma once

#include "ascendc/vector/arithmetic.h"
#include "ascendc/vector/fill.h"
#include "ascendc/vector/gather.h"

namespace AscendC {

// Each of `vRepeat` results is the sum of `hRepeat` gathered repeats, weighted by block or as a whole.
template <typename T>
void BilinearInterpolation(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                           const LocalTensor<uint32_t>& src0Offset, const LocalTensor<T>& src1,
                           tilewright::LaneMask mask, int64_t hRepeat, bool repeatMode, int64_t dstBlkStride,
                           int64_t vROffset, int64_t vRepeat, const LocalTensor<uint8_t>& sharedTmpBuffer,
                           TILEWRIGHT_SITE) {
    constexpr int64_t kLanes = 256 / sizeof(T), kBlocks = DEFAULT_BLK_NUM;
    const tilewright::Call call{"BilinearInterpolation", site};
    const tilewright::LibraryCall inside(call);
    if (!require(call, hRepeat >= 1 && hRepeat <= MAX_REPEAT_TIMES, "hRepeat", hRepeat, "from 1 to 255") ||
        !require(call, vRepeat >= 1 && vRepeat <= MAX_REPEAT_TIMES, "vRepeat", vRepeat, "from 1 to 255")) {
        return;
    }
    require(call, vROffset >= kLanes, "vROffset", vROffset, "at least the elements of one repeat");

    const LocalTensor<T> products = sharedTmpBuffer.template ReinterpretCast<T>();
    const LocalTensor<T> weights = products[hRepeat * kLanes];
    const int64_t weightsPerRepeat = repeatMode ? kBlocks : 1;
    // An even number of repeats at a time keeps Brcb's source aligned.
    constexpr int64_t kMaxRepeats = MAX_REPEAT_TIMES - 1;
    for (int64_t done = 0, all = (vRepeat * hRepeat * weightsPerRepeat + 7) / kBlocks; done < all;
         done += kMaxRepeats) {
        Brcb(weights[done * kLanes], src1[done * kBlocks],
             all - done < kMaxRepeats ? all - done : kMaxRepeats, {});
    }
    for (int64_t row = 0; row < vRepeat; ++row) {
        const LocalTensor<T> result = dst[row * vROffset];
        Gatherb(products, src0, src0Offset[row * hRepeat * kBlocks], hRepeat, {});
        Mul(products, products, weights[row * hRepeat * weightsPerRepeat * kLanes / kBlocks], mask, hRepeat,
            {1, 1, repeatMode, kBlocks, kBlocks, weightsPerRepeat});
        Copy(result, products, mask, 1, {dstBlkStride, 1, 0, 0});
        Add(result, products[kLanes], result, mask, hRepeat - 1,
            {dstBlkStride, 1, dstBlkStride, 0, kBlocks, 0});
    }
}

}  // namespace AscendC
