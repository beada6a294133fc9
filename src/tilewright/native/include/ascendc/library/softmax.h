// SoftMax, its flash forms and its gradient.
#pragma once

#include "ascendc/library/request.h"
#include "kernel_tiling/kernel_tiling.h"

namespace AscendC {

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
    bool isCheckTiling = true;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
    SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;

struct SoftMaxShapeInfo {
    using Length = tilewright::AnyInteger;
    constexpr SoftMaxShapeInfo() = default;
    constexpr SoftMaxShapeInfo(Length m, Length k, Length originalM = 0, Length originalK = 0)
        : srcM(m), srcK(k), oriSrcM(originalM), oriSrcK(originalK) {}

    uint32_t srcM = 0;
    uint32_t srcK = 0;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
};

struct SoftMaxParams {
    using Length = tilewright::AnyInteger;
    constexpr SoftMaxParams() = default;
    constexpr SoftMaxParams(Length m, Length k, Length originalM, Length originalK, Length loops,
                            Length parts, float alpha)
        : srcM(m),
          srcK(k),
          oriSrcM(originalM),
          oriSrcK(originalK),
          loopCnt(loops),
          splitMeanCnt(parts),
          alpha(alpha) {}

    uint32_t srcM = 0;
    uint32_t srcK = 0;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
    uint32_t loopCnt = 1;
    uint32_t splitMeanCnt = 8;
    float alpha = 0.9375;
};

}  // namespace AscendC

namespace tilewright::library {

// From the first that has one: the call's shape, the tensor's, or the tiling's.
template <typename T, typename Tiling>
Matrix softmax_shape(bool is_nz, const AscendC::SoftMaxShapeInfo& given, const AscendC::LocalTensor<T>& src,
                     const Tiling& tiling) {
    if (given.srcM && given.srcK)
        return {given.srcM, given.srcK, given.oriSrcK ? given.oriSrcK : given.srcK, is_nz};
    const AscendC::ShapeInfo info = src.GetShapeInfo();
    const int64_t columns = info.shapeDim ? info.shape[info.shapeDim - 1] : 0;
    if (columns == 0) return {tiling.srcM, tiling.srcK, tiling.srcK, is_nz};
    return {AscendC::GetShapeSize(info) / columns, columns,
            info.originalShapeDim ? info.originalShape[info.originalShapeDim - 1] : columns, is_nz};
}

// The same, once it has been held to what the call's switches promise. A constant shape overrides them.
template <typename T>
Matrix promised_shape(const Call& call, bool is_basic_block, bool is_nz, const AscendC::SoftmaxConfig& config,
                      const AscendC::SoftMaxShapeInfo& given, const AscendC::LocalTensor<T>& src,
                      const SoftMaxTiling& tiling) {
    const Matrix shape = softmax_shape(is_nz, given, src, tiling);
    if (config.oriSrcM || is_nz || config.mode != AscendC::SoftmaxMode::SOFTMAX_NORMAL) return shape;
    if (is_basic_block) recommend_basic_block(call, shape);
    if (!config.isCheckTiling) recommend_same_shape(call, shape, {tiling.srcM, tiling.srcK});
    return shape;
}

// The earlier statistics count only in an update.
inline Softmax flash(Softmax what, bool is_update) {
    if (!is_update) what.earlier_sum = what.earlier_max = what.rescale = what.own_max = {};
    return what;
}

}  // namespace tilewright::library

namespace AscendC {

#define TILEWRIGHT_SOFTMAX_WITH_SUMS(TMP, area, Name, form)                                                 \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false,                            \
              bool isDataFormatNZ = false, SoftmaxConfig config = SOFTMAX_DEFAULT_CFG, typename U>          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,              \
              const LocalTensor<T>& src, TMP() const SoftMaxTiling& tiling,                                 \
              const SoftMaxShapeInfo& shape = {}, TILEWRIGHT_SITE) {                                        \
        using namespace tilewright;                                                                         \
        const Call call{#Name, site};                                                                       \
        library::softmax({call, area}, {library::Softmax::Form::form,                                       \
                                        library::promised_shape(call, isBasicBlock, isDataFormatNZ, config, \
                                                                shape, src, tiling),                        \
                                        operand(dst), operand(src), operand(sum), operand(max)});           \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_SOFTMAX_WITH_SUMS, SoftMax, plain)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_SOFTMAX_WITH_SUMS, SimpleSoftMax, simple)

#define TILEWRIGHT_SOFTMAX(TMP, area)                                                                     \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false,                          \
              SoftmaxConfig config = SOFTMAX_DEFAULT_CFG>                                                 \
    void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, TMP() const SoftMaxTiling& tiling, \
                 const SoftMaxShapeInfo& shape = {}, TILEWRIGHT_SITE) {                                   \
        using namespace tilewright;                                                                       \
        const Call call{"SoftMax", site};                                                                 \
        library::softmax({call, area},                                                                    \
                         {library::Softmax::Form::plain,                                                  \
                          library::promised_shape(call, isBasicBlock, false, config, shape, src, tiling), \
                          operand(dst), operand(src)});                                                   \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_SOFTMAX)

template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,
                const LocalTensor<T>& src, const LocalTensor<uint8_t>& sharedTmpBuffer,
                const LogSoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Call call{"LogSoftMax", site};
    library::softmax(
        {call, library::work_area(sharedTmpBuffer)},
        {library::Softmax::Form::logarithm, library::softmax_shape(isDataFormatNZ, shape, src, tiling),
         operand(dst), operand(src), operand(sum), operand(max)});
}

#define TILEWRIGHT_SOFTMAX_FLASH(TMP, area)                                                                  \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false, typename U>                 \
    void SoftmaxFlash(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,       \
                      const LocalTensor<T>& src, const LocalTensor<T>& expMax, const LocalTensor<U>& inSum,  \
                      const LocalTensor<U>& inMax, TMP() const SoftMaxTiling& tiling, bool isUpdate = false, \
                      const SoftMaxShapeInfo& shape = {}, TILEWRIGHT_SITE) {                                 \
        using namespace tilewright;                                                                          \
        const Call call{"SoftmaxFlash", site};                                                               \
        library::softmax(                                                                                    \
            {call, area},                                                                                    \
            library::flash(                                                                                  \
                {library::Softmax::Form::flash,                                                              \
                 library::promised_shape(call, isBasicBlock, false, {}, shape, src, tiling), operand(dst),   \
                 operand(src), operand(sum), operand(max), operand(inSum), operand(inMax), operand(expMax)}, \
                isUpdate));                                                                                  \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_SOFTMAX_FLASH)

// The trailing argument is the parameter outReduceMax with its comma, or nothing.
#define TILEWRIGHT_SOFTMAX_FLASH_V2(TMP, area, own_max, ...)                                                \
    template <typename T, bool isUpdate = false, bool isReuseSource = false, bool isBasicBlock = false,     \
              bool isDataFormatNZ = false, SoftmaxConfig config = SOFTMAX_DEFAULT_CFG, typename U>          \
    void SoftmaxFlashV2(const LocalTensor<T>& dst, __VA_ARGS__ __VA_OPT__(, ) const LocalTensor<U>& sum,    \
                        const LocalTensor<U>& max, const LocalTensor<T>& src, const LocalTensor<T>& expMax, \
                        const LocalTensor<U>& inSum, const LocalTensor<U>& inMax,                           \
                        TMP() const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {},              \
                        TILEWRIGHT_SITE) {                                                                  \
        using namespace tilewright;                                                                         \
        const Call call{"SoftmaxFlashV2", site};                                                            \
        __VA_OPT__(require(call, config.mode != SoftmaxMode::SOFTMAX_NORMAL, "config.mode", 0,              \
                           "SOFTMAX_OUTPUT_WITHOUT_BRC with outReduceMax, or the call does nothing");)      \
        library::softmax(                                                                                   \
            {call, area},                                                                                   \
            library::flash(                                                                                 \
                {library::Softmax::Form::flash_v2,                                                          \
                 library::promised_shape(call, isBasicBlock, isDataFormatNZ, config, shape, src, tiling),   \
                 operand(dst), operand(src), operand(sum), operand(max), operand(inSum), operand(inMax),    \
                 operand(expMax), own_max, config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC},         \
                isUpdate));                                                                                 \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_SOFTMAX_FLASH_V2, Operand())
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_SOFTMAX_FLASH_V2, operand(outReduceMax),
                                const LocalTensor<T>& outReduceMax)

#define TILEWRIGHT_SOFTMAX_FLASH_V3(TMP, area)                                                              \
    template <typename T, typename U, bool isUpdate = false, bool isReuseSource = false,                    \
              bool isBasicBlock = false, bool isDataFormatNZ = false,                                       \
              SoftmaxConfig config = SOFTMAX_DEFAULT_CFG>                                                   \
    void SoftmaxFlashV3(const LocalTensor<T>& dst, const LocalTensor<U>& mean, const LocalTensor<U>& sum,   \
                        const LocalTensor<U>& max, const LocalTensor<T>& src, const LocalTensor<T>& expMax, \
                        const LocalTensor<U>& inMean, const LocalTensor<U>& inSum,                          \
                        const LocalTensor<U>& inMax, TMP() const SoftMaxTiling&,                            \
                        const SoftMaxParams& params, TILEWRIGHT_SITE) {                                     \
        using namespace tilewright;                                                                         \
        library::centred_softmax(                                                                           \
            {{"SoftmaxFlashV3", site}, area},                                                               \
            library::flash({library::Softmax::Form::flash_v2,                                               \
                            {params.srcM, params.srcK, params.oriSrcK},                                     \
                            operand(dst),                                                                   \
                            operand(src),                                                                   \
                            operand(sum),                                                                   \
                            operand(max),                                                                   \
                            operand(inSum),                                                                 \
                            operand(inMax),                                                                 \
                            operand(expMax)},                                                               \
                           isUpdate),                                                                       \
            {operand(mean), operand(inMean), params.loopCnt, params.splitMeanCnt, params.alpha});           \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_SOFTMAX_FLASH_V3)

#define TILEWRIGHT_SOFTMAX_GRADIENTS(TMP, area)                                                             \
    template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>                          \
    void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,      \
                     TMP() const SoftMaxTiling& tiling, bool isFront = false,                               \
                     const SoftMaxShapeInfo& shape = {}, TILEWRIGHT_SITE) {                                 \
        using namespace tilewright;                                                                         \
        const Call call{"SoftmaxGrad", site};                                                               \
        library::softmax_gradient({call, area}, library::softmax_shape(isDataFormatNZ, shape, src, tiling), \
                                  operand(dst), operand(grad), operand(src), isFront);                      \
    }                                                                                                       \
    template <typename T, bool isBasicBlock = false, bool isDataFormatNZ = false>                           \
    void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src, \
                          TMP() const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {},            \
                          TILEWRIGHT_SITE) {                                                                \
        using namespace tilewright;                                                                         \
        const Call call{"SoftmaxGradFront", site};                                                          \
        library::softmax_gradient(                                                                          \
            {call, area},                                                                                   \
            library::promised_shape(call, isBasicBlock, isDataFormatNZ, {}, shape, src, tiling),            \
            operand(dst), operand(grad), operand(src), true);                                               \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_SOFTMAX_GRADIENTS)

template <typename T, typename U, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& result, const LocalTensor<U>& max, uint32_t from,
                      tilewright::library::Plain<T> to, const SoftMaxShapeInfo& shape, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Call call{"AdjustSoftMaxRes", site};
    return library::adjust_softmax(
        call, library::softmax_shape(isDataFormatNZ, shape, result, SoftMaxTiling()), operand(result),
        operand(max), stepSizeMode != 0, from, scalar(static_cast<T>(to)));
}

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t /*dataTypeSize1*/,
                                                 uint32_t dataTypeSize2, uint32_t localWorkSpaceSize,
                                                 bool /*isUpdate*/ = false, bool /*isBasicBlock*/ = false,
                                                 bool /*isDataFormatNZ*/ = false,
                                                 bool /*isFlashOutputBrc*/ = false) {
    return tilewright::library::softmax_tiling(shape.srcM, shape.srcK, dataTypeSize2, localWorkSpaceSize);
}

// Not in the reference, but public kernels call it. It counts the work area in floats.
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t srcM, uint32_t srcK, uint32_t /*dataTypeSize1*/,
                                                     uint32_t dataTypeSize2, uint32_t workLocalSize,
                                                     bool /*isUpdate*/ = false, bool /*isBasicBlock*/ = false,
                                                     bool /*isDataFormatNZ*/ = false,
                                                     bool /*isFlashOutputBrc*/ = false) {
    return tilewright::library::softmax_tiling(srcM, srcK, dataTypeSize2, workLocalSize * sizeof(float));
}

}  // namespace AscendC
