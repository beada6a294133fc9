// Sorting, and TopK.
#pragma once

#include "ascendc/library/request.h"
#include "ascendc/vector/sort.h"
#include "kernel_tiling/kernel_tiling.h"

namespace AscendC {

template <typename T>
constexpr uint32_t GetSortOffset(uint32_t elemOffset) {
    return elemOffset * (tilewright::library::kRecordBytes / sizeof(T));
}

// In elements of T, as kernels use it, though the reference speaks of bytes.
template <typename T>
constexpr uint32_t GetSortLen(uint32_t elemCount) {
    return GetSortOffset<T>(elemCount);
}

// A2 sorts scores as they are, so there is nothing to prepare.
template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& /*tmp*/,
            int32_t /*repeatTime*/) {
    concat = src;
}

template <typename T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat, const LocalTensor<uint32_t>& index,
          const LocalTensor<T>& tmp, int32_t repeatTime, TILEWRIGHT_SITE) {
    using namespace tilewright;
    library::sort({"Sort", site}, operand(dst), operand(concat), operand(index), operand(tmp), repeatTime,
                  isFullSort);
}

template <typename T>
void Extract(const LocalTensor<T>& dstValue, const LocalTensor<uint32_t>& dstIndex,
             const LocalTensor<T>& sorted, int32_t repeatTime, TILEWRIGHT_SITE) {
    using namespace tilewright;
    library::extract({"Extract", site}, operand(dstValue), operand(dstIndex), operand(sorted), repeatTime);
}

template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList, const uint16_t elementCountList[4],
             uint32_t sortedNum[4], uint16_t validBit, int32_t repeatTime, TILEWRIGHT_SITE) {
    MrgSort(dst, sortList, MrgSort4Info(elementCountList, isExhaustedSuspension, validBit, repeatTime), site);
    if (!isExhaustedSuspension) return;
    for (int queue = 0; queue < MRG_SORT_ELEMENT_LEN; ++queue)
        sortedNum[queue] = tilewright::merged_from(queue);
}

struct TopKInfo {
    int32_t outter = 1;
    int32_t inner;
    int32_t n;
};

#define TILEWRIGHT_TOP_K(TMP, area)                                                                      \
    template <typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,   \
              TopKMode mode = TopKMode::TOPK_NORMAL>                                                     \
    void TopK(const LocalTensor<T>& dstValue, const LocalTensor<int32_t>& dstIndex,                      \
              const LocalTensor<T>& src, const LocalTensor<int32_t>& srcIndex,                           \
              const LocalTensor<bool>& finish, TMP() int32_t k, const TopkTiling&, const TopKInfo& info, \
              bool isLargest = true, TILEWRIGHT_SITE) {                                                  \
        using namespace tilewright;                                                                      \
        if constexpr (isHasfinish && mode == TopKMode::TOPK_NSMALL)                                      \
            recommend({"TopK", site}, false, "isHasfinish", 1, "0 with TOPK_NSMALL");                    \
        library::top_k({{"TopK", site}, area},                                                           \
                       {{info.outter, info.inner, info.n},                                               \
                        k,                                                                               \
                        isLargest,                                                                       \
                        mode == TopKMode::TOPK_NSMALL,                                                   \
                        operand(src),                                                                    \
                        isInitIndex ? operand(srcIndex) : Operand(),                                     \
                        isHasfinish ? operand(finish) : Operand()},                                      \
                       operand(dstValue), operand(dstIndex));                                            \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_TOP_K)

}  // namespace AscendC
