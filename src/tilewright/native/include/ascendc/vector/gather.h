// Collecting and spreading elements or blocks: by their offsets, or by a pattern of bits.
#pragma once

#include "ascendc/vector/params.h"

namespace AscendC {

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
            int64_t srcBaseAddr, int64_t count, TILEWRIGHT_SITE) {
    using namespace tilewright;
    gather({"Gather", site}, Extent::counted(count), {operand(dst)}, operand(src), operand(srcOffset),
           srcBaseAddr);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
            int64_t srcBaseAddr, tilewright::LaneMask mask, int64_t repeatTime, int64_t dstRepStride,
            TILEWRIGHT_SITE) {
    using namespace tilewright;
    gather({"Gather", site}, Extent::repeated(mask, repeatTime), {operand(dst), 1, dstRepStride},
           operand(src), operand(srcOffset), srcBaseAddr);
}

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& dstOffset,
             int64_t dstBaseAddr, int64_t count, TILEWRIGHT_SITE) {
    using namespace tilewright;
    scatter({"Scatter", site}, Extent::counted(count), operand(dst), {operand(src)}, operand(dstOffset),
            dstBaseAddr);
}

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& dstOffset,
             int64_t dstBaseAddr, tilewright::LaneMask mask, int64_t repeatTime, int64_t srcRepStride,
             TILEWRIGHT_SITE) {
    using namespace tilewright;
    scatter({"Scatter", site}, Extent::repeated(mask, repeatTime), operand(dst),
            {operand(src), 1, srcRepStride}, operand(dstOffset), dstBaseAddr);
}

struct GatherRepeatParams {
    constexpr GatherRepeatParams() = default;
    constexpr GatherRepeatParams(tilewright::AnyInteger dstBlk, tilewright::AnyInteger dstRep)
        : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

    int64_t dstBlkStride = DEFAULT_BLK_STRIDE;
    int64_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    // These are reserved, and have no effect.
    int64_t blockNumber = DEFAULT_BLK_NUM;
    int64_t src0BlkStride = 0, src1BlkStride = 0, src0RepStride = 0, src1RepStride = 0;
    bool repeatStrideMode = false, strideSizeMode = false;
};

template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offset,
             int64_t repeatTime, const GatherRepeatParams& params, TILEWRIGHT_SITE) {
    using namespace tilewright;
    gather_blocks({"Gatherb", site}, repeatTime, as_dst(dst, params), operand(src), operand(offset));
}

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
inline constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

struct GatherMaskParams {
    using Number = tilewright::AnyInteger;
    constexpr GatherMaskParams() = default;
    constexpr GatherMaskParams(Number src0Block, Number repeats, Number src0Repeat, Number src1Repeat)
        : src0BlockStride(src0Block),
          repeatTimes(repeats),
          src0RepeatStride(src0Repeat),
          src1RepeatStride(src1Repeat) {}

    int64_t src0BlockStride = DEFAULT_BLK_STRIDE;
    int64_t repeatTimes = 0;
    int64_t src0RepeatStride = DEFAULT_REPEAT_STRIDE;
    int64_t src1RepeatStride = DEFAULT_REPEAT_STRIDE;
};

template <typename T, typename U, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1Pattern,
                bool reduceMode, int64_t mask, const GatherMaskParams& params, uint64_t& rsvdCnt,
                TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Strided pattern{operand(src1Pattern), 1, params.src1RepeatStride};
    rsvdCnt = gather_mask({"GatherMask", site}, {&pattern, 0, reduceMode, mask, params.repeatTimes},
                          operand(dst), {operand(src0), params.src0BlockStride, params.src0RepeatStride});
}

template <typename T, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, int64_t src1Pattern, bool reduceMode,
                int64_t mask, const GatherMaskParams& params, uint64_t& rsvdCnt, TILEWRIGHT_SITE) {
    using namespace tilewright;
    rsvdCnt = gather_mask({"GatherMask", site}, {nullptr, src1Pattern, reduceMode, mask, params.repeatTimes},
                          operand(dst), {operand(src0), params.src0BlockStride, params.src0RepeatStride});
}

}  // namespace AscendC
