// The temporary buffers of reductions, running sums and sorting.
#pragma once

#include "tiling/library/work_sizes.h"

namespace tilewright::library {

// Two buffers of records. Short rows are all sorted at once, and then gathered.
inline WorkBytes bytes_for_top_k(int64_t inner, int64_t outter, AscendC::TopKMode mode) {
    const bool is_small = mode == AscendC::TopKMode::TOPK_NSMALL;
    const auto bytes = static_cast<uint32_t>(2 * kRecordBytes * inner * (is_small ? outter : 1));
    return {bytes, bytes};
}

}  // namespace tilewright::library

namespace AscendC {

inline bool GetSumMaxMinTmpSize(uint32_t n, uint32_t typeSize, bool, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_totals({1, n}, typeSize));
}

inline bool GetMeanMaxMinTmpSize(uint32_t n, uint32_t srcTypeSize, uint32_t accTypeSize, bool,
                                 TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(accTypeSize > srcTypeSize ? bytes_for_rows({1, n}, 1)
                                                : bytes_for_totals({1, n}, srcTypeSize));
}

inline void GetMeanTmpBufferFactorSize(uint32_t typeSize, uint32_t& maxLiveNodeCount, uint32_t& extraBuffer) {
    using namespace tilewright::library;
    answer({sizeof(float), bytes_for_rows({1, 1}, 1).min_bytes}, typeSize, maxLiveNodeCount, extraBuffer);
}

#define TILEWRIGHT_PATTERN_SIZES(Name, total)                                                               \
    inline bool Get##Name##MaxMinTmpSize(const ge::Shape& srcShape, ge::DataType dataType,                  \
                                         ReducePattern pattern, bool /*isSrcInnerPad*/, bool isReuseSource, \
                                         TILEWRIGHT_SIZES) {                                                \
        TILEWRIGHT_ANSWER(bytes_for_pattern(Total::total, srcShape, dataType, pattern, isReuseSource));     \
    }
TILEWRIGHT_PATTERN_SIZES(ReduceSum, sum)
TILEWRIGHT_PATTERN_SIZES(ReduceMean, mean)
TILEWRIGHT_PATTERN_SIZES(ReduceMax, max)
TILEWRIGHT_PATTERN_SIZES(ReduceMin, min)
TILEWRIGHT_PATTERN_SIZES(ReduceProd, product)
TILEWRIGHT_PATTERN_SIZES(ReduceAny, any)
TILEWRIGHT_PATTERN_SIZES(ReduceAll, all)

inline bool GetReduceXorSumMaxMinTmpSize(const ge::Shape& srcShape, uint32_t, bool, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_rows({1, srcShape.GetShapeSize()}, 2));
}

inline bool GetCumSumMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, bool isLastAxis, bool,
                                   TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(isLastAxis ? bytes_for_rows(matrix_of(srcShape), 6)
                                 : bytes_for_lanes({typeSize == 2 ? 8 : 0, 0}, matrix_of(srcShape).columns));
}

inline uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC&, uint32_t, uint32_t) { return 0; }

inline bool GetSortMaxMinTmpSize(const ge::Shape& srcShape, ge::DataType, ge::DataType, bool,
                                 const SortConfig&, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_top_k(srcShape.GetShapeSize(), 1, TopKMode::TOPK_NORMAL));
}

inline uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC&, uint32_t elemCount, uint32_t) {
    return (elemCount + 31) / 32 * 32 * tilewright::library::kRecordBytes;
}

inline bool GetTopKMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, int32_t inner, int32_t outter,
                                 bool, bool, TopKMode mode, bool, uint32_t, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_top_k(inner, outter, mode));
}

inline bool GetTopKMaxMinTmpSize(int32_t inner, int32_t outter, int32_t /*k*/, bool, bool, TopKMode mode,
                                 bool, ge::DataType, const TopKConfig&, TILEWRIGHT_SIZES) {
    TILEWRIGHT_ANSWER(bytes_for_top_k(inner, outter, mode));
}

inline bool TopKTilingFunc(const platform_ascendc::PlatformAscendC&, int32_t inner, int32_t outter, int32_t k,
                           uint32_t dataTypeSize, bool /*isInitIndex*/, TopKMode mode, bool /*isLargest*/,
                           TopkTiling& tiling) {
    if (dataTypeSize == 0 || inner % 32 != 0 || k < 1 || k > inner) return false;
    tiling.tmpLocalSize = tilewright::library::bytes_for_top_k(inner, outter, mode).min_bytes / dataTypeSize;
    tiling.allDataSize = inner * outter;
    return true;
}

}  // namespace AscendC
