// Totals of rows and of columns, and running sums.
#pragma once

#include "ascendc/library/request.h"
#include "kernel_tiling/kernel_tiling.h"

namespace AscendC {

struct SumParams {
    uint32_t outter = 1;
    uint32_t inner;
    uint32_t n;
};
using MeanParams = SumParams;

#define TILEWRIGHT_SUM_AND_MEAN(TMP, area)                                                                  \
    template <typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>    \
    void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, TMP() const SumParams& params,           \
             TILEWRIGHT_SITE) {                                                                             \
        using namespace tilewright;                                                                         \
        library::reduce({{"Sum", site}, area},                                                              \
                        {library::Total::sum, {params.outter, params.inner, params.n}}, operand(dst),       \
                        operand(src));                                                                      \
    }                                                                                                       \
    template <typename T, typename accType = T, bool isReuseSource = false, bool isBasicBlock = false,      \
              int32_t reduceDim = -1>                                                                       \
    void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, TMP() const MeanParams& params,         \
              TILEWRIGHT_SITE) {                                                                            \
        using namespace tilewright;                                                                         \
        if constexpr (sizeof(accType) < sizeof(T))                                                          \
            recommend({"Mean", site}, false, "the size of accType", sizeof(accType), "at least that of T"); \
        library::reduce({{"Mean", site}, area},                                                             \
                        {library::Total::mean,                                                              \
                         {params.outter, params.inner, params.n},                                           \
                         true,                                                                              \
                         sizeof(T) < sizeof(accType)},                                                      \
                        operand(dst), operand(src));                                                        \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_SUM_AND_MEAN)

namespace Pattern::Reduce {
struct AR {
    static constexpr ReducePattern value = ReducePattern::AR;
};
struct RA {
    static constexpr ReducePattern value = ReducePattern::RA;
};
}  // namespace Pattern::Reduce

// Without srcInnerPad the rows are not padded, so they must be whole blocks as they are.
#define TILEWRIGHT_BY_PATTERN(TMP, area, Name, total)                                                \
    template <typename T, typename pattern, bool isReuseSource = false>                              \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, TMP() const uint32_t srcShape[], \
              bool srcInnerPad, TILEWRIGHT_SITE) {                                                   \
        using namespace tilewright;                                                                  \
        const int64_t block = srcInnerPad ? 32 / sizeof(T) : 1,                                      \
                      stored = (srcShape[1] + block - 1) / block * block;                            \
        library::reduce({{#Name, site}, area, isReuseSource},                                        \
                        {library::Total::total,                                                      \
                         {srcShape[0], stored, srcShape[1]},                                         \
                         pattern::value == ReducePattern::AR,                                        \
                         false,                                                                      \
                         true},                                                                      \
                        operand(dst), operand(src));                                                 \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_BY_PATTERN, ReduceSum, sum)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_BY_PATTERN, ReduceMean, mean)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_BY_PATTERN, ReduceMax, max)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_BY_PATTERN, ReduceMin, min)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_BY_PATTERN, ReduceProd, product)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_BY_PATTERN, ReduceAny, any)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_BY_PATTERN, ReduceAll, all)

#define TILEWRIGHT_XOR_SUM(TMP, area)                                                                       \
    template <typename T, bool isReuseSource = false>                                                       \
    void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,    \
                      TMP() uint32_t calCount, TILEWRIGHT_SITE) {                                           \
        using namespace tilewright;                                                                         \
        library::reduce_xor_sum({{"ReduceXorSum", site}, area, isReuseSource}, operand(dst), operand(src0), \
                                operand(src1), calCount);                                                   \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_XOR_SUM)

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

struct CumSumConfig {
    bool isLastAxis = true;
    bool isReuseSource = false;
    bool outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
inline constexpr CumSumConfig defaultCumSumConfig;

struct CumSumInfo {
    uint32_t outter = 0;
    uint32_t inner = 0;
};

#define TILEWRIGHT_CUMSUM(TMP, area)                                                                 \
    template <typename T, CumSumConfig config = defaultCumSumConfig>                                 \
    void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src, \
                TMP() const CumSumInfo& info, TILEWRIGHT_SITE) {                                     \
        using namespace tilewright;                                                                  \
        library::running_sum({{"CumSum", site}, area}, {info.outter, info.inner}, config.isLastAxis, \
                             operand(dst), config.outputLastRow ? operand(lastRow) : Operand(),      \
                             operand(src));                                                          \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_CUMSUM)

}  // namespace AscendC
