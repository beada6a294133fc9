// Reductions of the types that A2 lacks, sorting by key, TopK with a config, and Broadcast in more
// dimensions.
#pragma once

#include "ascend950/tensors/mapping.h"
#include "ascendc/library.h"

namespace AscendC {

// Being constrained, these win over A2's forms. Integers need no temporary buffer here.
#define TILEWRIGHT_OF_INTEGERS(Name, reduction, extent, strides, has_index, ...)                     \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src, TILEWRIGHT_TENSOR(T), __VA_ARGS__, \
              TILEWRIGHT_SITE) {                                                                     \
        using namespace tilewright;                                                                  \
        reduce_integers({#Name, site}, Reduction::reduction, extent, operand(dst),                   \
                        {operand(src), 1, strides},                                                  \
                        has_index ? ResultOrder::value_index : ResultOrder::value);                  \
    }
#define TILEWRIGHT_INTEGERS(...) \
    template <__VA_ARGS__>       \
        requires std::is_integral_v<T>
#define TILEWRIGHT_MASKED tilewright::LaneMask mask, int64_t repeatTime, int64_t srcRepStride
#define TILEWRIGHT_EXTREME(Name, reduction)                                                             \
    TILEWRIGHT_INTEGERS(typename T)                                                                     \
    TILEWRIGHT_OF_INTEGERS(Name, reduction, TILEWRIGHT_BY_COUNT, 8, calIndex, int64_t count,            \
                           bool calIndex = false)                                                       \
    TILEWRIGHT_INTEGERS(typename T)                                                                     \
    TILEWRIGHT_OF_INTEGERS(Name, reduction, Extent::repeated(mask, repeatTime), srcRepStride, calIndex, \
                           TILEWRIGHT_MASKED, bool calIndex = false)
TILEWRIGHT_EXTREME(ReduceMax, max)
TILEWRIGHT_EXTREME(ReduceMin, min)
TILEWRIGHT_INTEGERS(typename T, bool isSetMask = true)
TILEWRIGHT_OF_INTEGERS(ReduceSum, sum, Extent::counted(count, isSetMask), 8, false, int64_t count)
TILEWRIGHT_INTEGERS(typename T)
TILEWRIGHT_OF_INTEGERS(ReduceSum, sum, Extent::repeated(mask, repeatTime), srcRepStride, false,
                       TILEWRIGHT_MASKED)
#undef TILEWRIGHT_EXTREME
#undef TILEWRIGHT_MASKED
#undef TILEWRIGHT_OF_INTEGERS

#define TILEWRIGHT_BY_REPEAT(Name, reduction, Source, ...)                                                  \
    TILEWRIGHT_INTEGERS(__VA_ARGS__, bool isSetMask = true)                                                 \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(Source) src, tilewright::LaneMask mask,           \
              int64_t repeatTime, int64_t dstRepStride, int64_t srcBlkStride, int64_t srcRepStride,         \
              ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, TILEWRIGHT_SITE) {                        \
        using namespace tilewright;                                                                         \
        reduce_integers({#Name, site}, static_cast<Reduction>(reduction), TILEWRIGHT_BY_MASK, operand(dst), \
                        {operand(src), srcBlkStride, srcRepStride}, static_cast<ResultOrder>(order),        \
                        uint16_t(dstRepStride));                                                            \
    }
TILEWRIGHT_BY_REPEAT(ReduceRepeat, reduceType, U, ReduceType reduceType, typename T, typename U)
TILEWRIGHT_BY_REPEAT(WholeReduceSum, ReduceType::SUM, T, typename T)
TILEWRIGHT_BY_REPEAT(WholeReduceMax, ReduceType::MAX, T, typename T)
TILEWRIGHT_BY_REPEAT(WholeReduceMin, ReduceType::MIN, T, typename T)
#undef TILEWRIGHT_BY_REPEAT
#undef TILEWRIGHT_INTEGERS

#define TILEWRIGHT_OF_MATRIX(TMP, area, Name, reduction, applies)                                   \
    template <typename T, typename pattern, bool isReuseSource = false>                             \
        requires applies                                                                            \
    void Name(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src, TMP() const uint32_t srcShape[],  \
              bool srcInnerPad, TILEWRIGHT_SITE) {                                                  \
        using namespace tilewright;                                                                 \
        const int64_t block = srcInnerPad ? 32 / sizeof(T) : 1;                                     \
        reduce_matrix({#Name, site}, Reduction::reduction, operand(dst), operand(src), srcShape[0], \
                      srcShape[1], (srcShape[1] + block - 1) / block * block,                       \
                      pattern::value == ReducePattern::AR);                                         \
    }
#define TILEWRIGHT_IS_NEW (std::is_integral_v<T> || std::is_same_v<T, bfloat16_t>)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_OF_MATRIX, ReduceSum, sum,
                                (std::is_integral_v<T> && sizeof(T) >= 4))
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_OF_MATRIX, ReduceMax, max, TILEWRIGHT_IS_NEW)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_OF_MATRIX, ReduceMin, min, TILEWRIGHT_IS_NEW)
#undef TILEWRIGHT_IS_NEW
#undef TILEWRIGHT_OF_MATRIX

inline constexpr SortConfig DEFAULT_SORT_CONFIG;

// `...` are the template's types. Configs go by value: g++ 12 crashes on a reference to a template's member.
#define TILEWRIGHT_SORT(TMP, parameters, dst_indices, src_indices, ...)                                \
    template <__VA_ARGS__, bool isReuseSource = false, SortConfig config = DEFAULT_SORT_CONFIG>        \
    void Sort(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_EACH parameters, TMP() uint32_t calCount,           \
              TILEWRIGHT_SITE) {                                                                       \
        using namespace tilewright;                                                                    \
        const Call call{"Sort", site};                                                                 \
        require(call, config.type != SortType::MERGE_SORT || calCount % 32 == 0, "calCount", calCount, \
                "a multiple of 32 with MERGE_SORT");                                                   \
        sort_elements(call, operand(dst), dst_indices, operand(src), src_indices, calCount,            \
                      config.isDescend);                                                               \
    }
#define TILEWRIGHT_SORTS(TMP, area)                                                                    \
    TILEWRIGHT_SORT(TMP, (TILEWRIGHT_TENSOR(T) src), {}, {}, typename T)                               \
    TILEWRIGHT_SORT(TMP, (TILEWRIGHT_TENSOR(uint32_t) dstIndex, TILEWRIGHT_TENSOR(T) src),             \
                    operand(dstIndex), {}, typename T)                                                 \
    TILEWRIGHT_SORT(                                                                                   \
        TMP, (TILEWRIGHT_TENSOR(U) dstIndex, TILEWRIGHT_TENSOR(T) src, TILEWRIGHT_TENSOR(U) srcIndex), \
        operand(dstIndex), operand(srcIndex), typename T, typename U)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_SORTS)
#undef TILEWRIGHT_SORTS
#undef TILEWRIGHT_SORT

inline constexpr TopKConfig defaultTopKConfig;

#define TILEWRIGHT_CONFIGURED_TOP_K(TMP, area)                                                              \
    template <typename T, bool isInitIndex, bool isHasfinish, bool isReuseSrc, TopKMode mode,               \
              TopKConfig config>                                                                            \
    void TopK(TILEWRIGHT_TENSOR(T) dstValue, TILEWRIGHT_TENSOR(int32_t) dstIndex, TILEWRIGHT_TENSOR(T) src, \
              TILEWRIGHT_TENSOR(int32_t) srcIndex, TILEWRIGHT_TENSOR(bool) finish, TMP() int32_t k,         \
              const TopkTiling&, const TopKInfo& info, bool isLargest = true, TILEWRIGHT_SITE) {            \
        using namespace tilewright;                                                                         \
        const Call call{"TopK", site};                                                                      \
        const library::Ranking ranking{                                                                     \
            {info.outter, info.inner, info.n},                                                              \
            k,                                                                                              \
            config.order == TopKOrder::UNSET ? isLargest : config.order == TopKOrder::LARGEST,              \
            mode == TopKMode::TOPK_NSMALL,                                                                  \
            operand(src),                                                                                   \
            isInitIndex ? operand(srcIndex) : Operand(),                                                    \
            isHasfinish ? operand(finish) : Operand()};                                                     \
        if (config.algo == TopKAlgo::RADIX_SELECT)                                                          \
            return select_top(call, ranking, operand(dstValue), operand(dstIndex));                         \
        library::top_k({call, area}, ranking, operand(dstValue), operand(dstIndex));                        \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_CONFIGURED_TOP_K)
#undef TILEWRIGHT_CONFIGURED_TOP_K

struct BroadcastTiling {
    uint32_t rank = 0;
    bool has_padded_rows = false;
};

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr,
          uint32_t* constSrcShape = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t*, const uint32_t*, bool srcInnerPad,
                            BroadcastTiling& tiling) {
    tiling = {rank, srcInnerPad};
}

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr,
          uint32_t* constSrcShape = nullptr, bool constSrcInnerPad = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, const BroadcastTiling* tiling, TILEWRIGHT_SITE) {
    tilewright::broadcast_elements({"Broadcast", site}, tilewright::operand(dst), tilewright::operand(src),
                                   tiling->rank, dstShape, srcShape, tiling->has_padded_rows);
}

#define TILEWRIGHT_WIDE_BROADCAST(TMP, area)                                                     \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                 \
        requires(sizeof(T) == 8)                                                                 \
    void Broadcast(TILEWRIGHT_TENSOR(T) dst, TILEWRIGHT_TENSOR(T) src, const uint32_t* dstShape, \
                   const uint32_t* srcShape, TMP() TILEWRIGHT_SITE) {                            \
        const BroadcastTiling tiling{dim};                                                       \
        Broadcast<T>(dst, src, dstShape, srcShape, &tiling, site);                               \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_WIDE_BROADCAST)
#undef TILEWRIGHT_WIDE_BROADCAST

}  // namespace AscendC
