// Sums, maxima and minima: of pairs, of blocks, of repeats and of whole tensors.
#pragma once

#include "ascendc/vector/params.h"

namespace AscendC {

enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

// The spellings differ in their template parameters and in the order of the mask and the repeats.
#define TILEWRIGHT_MASK_FIRST tilewright::LaneMask mask, int64_t repeatTime
#define TILEWRIGHT_REPEATS_FIRST int64_t repeatTime, tilewright::LaneMask mask
#define TILEWRIGHT_REDUCE(Name, reduction, group, Source, MASK_AND_REPEATS)                         \
    void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, MASK_AND_REPEATS,          \
              int64_t dstRepStride, int64_t srcBlkStride, int64_t srcRepStride,                     \
              ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, TILEWRIGHT_SITE) {                \
        using namespace tilewright;                                                                 \
        reduce_groups({#Name, site}, static_cast<Reduction>(reduction), Group::group,               \
                      Extent::repeated(mask, repeatTime, isSetMask), operand(dst), dstRepStride,    \
                      {operand(src), srcBlkStride, srcRepStride}, static_cast<ResultOrder>(order)); \
    }
#define TILEWRIGHT_ANY_REDUCTION(Name, group)                                       \
    template <ReduceType reduceType, typename T, typename U, bool isSetMask = true> \
    TILEWRIGHT_REDUCE(Name, reduceType, group, U, TILEWRIGHT_MASK_FIRST)
#define TILEWRIGHT_ONE_REDUCTION(Name, reduction, group, argument_order) \
    template <typename T, bool isSetMask = true>                         \
    TILEWRIGHT_REDUCE(Name, ReduceType::reduction, group, T, TILEWRIGHT_##argument_order)

TILEWRIGHT_ANY_REDUCTION(ReducePairElem, pair)
TILEWRIGHT_ANY_REDUCTION(ReduceDataBlock, block)
TILEWRIGHT_ANY_REDUCTION(ReduceRepeat, repeat)
TILEWRIGHT_ONE_REDUCTION(PairReduceSum, SUM, pair, REPEATS_FIRST)
TILEWRIGHT_ONE_REDUCTION(BlockReduceSum, SUM, block, REPEATS_FIRST)
TILEWRIGHT_ONE_REDUCTION(BlockReduceMax, MAX, block, REPEATS_FIRST)
TILEWRIGHT_ONE_REDUCTION(BlockReduceMin, MIN, block, REPEATS_FIRST)
TILEWRIGHT_ONE_REDUCTION(WholeReduceSum, SUM, repeat, MASK_FIRST)
TILEWRIGHT_ONE_REDUCTION(WholeReduceMax, MAX, repeat, MASK_FIRST)
TILEWRIGHT_ONE_REDUCTION(WholeReduceMin, MIN, repeat, MASK_FIRST)

template <typename T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime,
                     tilewright::LaneMask mask, int64_t /*dstBlkStride*/, int64_t srcBlkStride,
                     int64_t dstRepStride, int64_t srcRepStride, TILEWRIGHT_SITE) {
    using namespace tilewright;
    reduce_groups({"RepeatReduceSum", site}, Reduction::sum, Group::repeat,
                  Extent::repeated(mask, repeatTime, isSetMask), operand(dst), dstRepStride,
                  {operand(src), srcBlkStride, srcRepStride});
}

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,
               int64_t count, TILEWRIGHT_SITE) {
    using namespace tilewright;
    reduce_all({"ReduceSum", site}, Reduction::sum, Extent::counted(count, isSetMask), operand(dst),
               {operand(src)}, operand(sharedTmpBuffer), false);
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,
               tilewright::LaneMask mask, int64_t repeatTime, int64_t srcRepStride, TILEWRIGHT_SITE) {
    using namespace tilewright;
    reduce_all({"ReduceSum", site}, Reduction::sum, Extent::repeated(mask, repeatTime), operand(dst),
               {operand(src), 1, srcRepStride}, operand(sharedTmpBuffer), false);
}

#define TILEWRIGHT_EXTREME(Name, reduction)                                                                \
    template <typename T>                                                                                  \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer, \
              int64_t count, bool calIndex = false, TILEWRIGHT_SITE) {                                     \
        using namespace tilewright;                                                                        \
        reduce_all({#Name, site}, Reduction::reduction, Extent::counted(count), operand(dst),              \
                   {operand(src)}, operand(sharedTmpBuffer), calIndex);                                    \
    }                                                                                                      \
    template <typename T>                                                                                  \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer, \
              tilewright::LaneMask mask, int64_t repeatTime, int64_t srcRepStride, bool calIndex = false,  \
              TILEWRIGHT_SITE) {                                                                           \
        using namespace tilewright;                                                                        \
        reduce_all({#Name, site}, Reduction::reduction, Extent::repeated(mask, repeatTime), operand(dst),  \
                   {operand(src), 1, srcRepStride}, operand(sharedTmpBuffer), calIndex);                   \
    }
TILEWRIGHT_EXTREME(ReduceMax, max)
TILEWRIGHT_EXTREME(ReduceMin, min)

#define TILEWRIGHT_ACCUMULATORS(GetSum, GetExtreme)                                                      \
    template <typename T>                                                                                \
    T GetSum(TILEWRIGHT_SITE) {                                                                          \
        using namespace tilewright;                                                                      \
        return from_bits<T>(read_accumulator({#GetSum, site}, Accumulated::sum, kTypeOf<T>).value);      \
    }                                                                                                    \
    template <typename T>                                                                                \
    void GetExtreme(T& maxMinValue, T& maxMinIndex, TILEWRIGHT_SITE) {                                   \
        using namespace tilewright;                                                                      \
        const auto found =                                                                               \
            read_accumulator({#GetExtreme, site}, Accumulated::extreme_and_index, kTypeOf<T>);           \
        maxMinValue = from_bits<T>(found.value);                                                         \
        maxMinIndex = from_bits<T>(found.index);                                                         \
    }                                                                                                    \
    template <typename T>                                                                                \
    void GetExtreme(T& maxMinValue, TILEWRIGHT_SITE) {                                                   \
        using namespace tilewright;                                                                      \
        maxMinValue =                                                                                    \
            from_bits<T>(read_accumulator({#GetExtreme, site}, Accumulated::extreme, kTypeOf<T>).value); \
    }
TILEWRIGHT_ACCUMULATORS(GetReduceRepeatSumSpr, GetReduceRepeatMaxMinSpr)
TILEWRIGHT_ACCUMULATORS(GetAccVal, GetReduceMaxMinCount)

}  // namespace AscendC

#undef TILEWRIGHT_MASK_FIRST
#undef TILEWRIGHT_REPEATS_FIRST
#undef TILEWRIGHT_REDUCE
#undef TILEWRIGHT_ANY_REDUCTION
#undef TILEWRIGHT_ONE_REDUCTION
#undef TILEWRIGHT_EXTREME
#undef TILEWRIGHT_ACCUMULATORS
