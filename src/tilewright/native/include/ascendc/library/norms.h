// The norms, and Welford's running mean and variance.
#pragma once

#include "ascendc/library/request.h"
#include "kernel_tiling/kernel_tiling.h"

namespace tilewright::library {

template <typename Tiling>
Matrix norm_shape(const Tiling& tiling) {
    return {int64_t{tiling.bLength} * tiling.sLength, tiling.hLength, tiling.originalHLength};
}

// Only tensors of float are reused.
template <typename T>
constexpr bool reuses(bool is_allowed) {
    return is_allowed && kTypeOf<T> == Type::f32;
}

template <typename T>
Operand unless(bool is_left_out, const AscendC::LocalTensor<T>& tensor) {
    return is_left_out ? Operand() : operand(tensor);
}

}  // namespace tilewright::library

namespace AscendC {

struct LayerNormConfig {
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
};
inline constexpr LayerNormConfig LNCFG_NORM;

struct LayerNormPara {
    uint32_t aLength;
    uint32_t rLength;
    uint32_t rLengthWithPadding;
};
using NormalizePara = LayerNormPara;

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
};
inline constexpr NormalizeConfig NLCFG_NORM;

struct LayerNormGradShapeInfo {
    DataFormat dataFormat = DataFormat::ND;
};

// The three that give a mean and a variance differ in their shape, and in what they pass after the norm.
#define TILEWRIGHT_NORM(TMP, area, Name, function, shape, ...)                                             \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false>                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,       \
              const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,          \
              TMP() tilewright::library::Plain<T> epsilon, const Name##Tiling& tiling, TILEWRIGHT_SITE) {  \
        using namespace tilewright;                                                                        \
        constexpr bool kIsBatchNorm = std::is_same_v<Name##Tiling, BatchNormTiling>;                       \
        if (isBasicBlock && kIsBatchNorm) library::recommend_basic_block({#Name, site}, shape);            \
        library::function({{#Name, site}, area, library::reuses<T>(isReuseSource && !kIsBatchNorm)},       \
                          {shape, static_cast<float>(epsilon), operand(dst), operand(src), operand(gamma), \
                           operand(beta), operand(mean), operand(variance)} __VA_OPT__(, ) __VA_ARGS__);   \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_NORM, LayerNorm, layer_norm, library::norm_shape(tiling))
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_NORM, BatchNorm, batch_norm,
                                (library::Matrix{tiling.originalBLength, tiling.meanVarSize}))
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_NORM, GroupNorm, group_norm,
                                (library::Matrix{tiling.d, tiling.hwAlignSize, tiling.hw}), tiling.n,
                                tiling.g)

#define TILEWRIGHT_RMS_NORM(TMP, area)                                                                    \
    template <typename T, bool isBasicBlock = false>                                                      \
    void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,       \
                 TMP() tilewright::library::Plain<T> epsilon, const RmsNormTiling& tiling,                \
                 TILEWRIGHT_SITE) {                                                                       \
        using namespace tilewright;                                                                       \
        if (isBasicBlock) library::recommend_basic_block({"RmsNorm", site}, library::norm_shape(tiling)); \
        library::rms_norm({{"RmsNorm", site}, area},                                                      \
                          {library::norm_shape(tiling), static_cast<float>(epsilon), operand(dst),        \
                           operand(src), operand(gamma)});                                                \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_RMS_NORM)

// In the reference's worked example, `rstd` receives the variance.
#define TILEWRIGHT_DEEP_NORM(TMP, area)                                                                    \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false>                           \
    void DeepNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& rstd,       \
                  const LocalTensor<T>& src, const LocalTensor<T>& gx, const LocalTensor<T>& beta,         \
                  const LocalTensor<T>& gamma, TMP() tilewright::library::Plain<T> alpha,                  \
                  tilewright::library::Plain<T> epsilon, const DeepNormTiling& tiling, TILEWRIGHT_SITE) {  \
        using namespace tilewright;                                                                        \
        if (isBasicBlock) library::recommend_basic_block({"DeepNorm", site}, library::norm_shape(tiling)); \
        library::deep_norm({{"DeepNorm", site}, area, library::reuses<T>(isReuseSource)},                  \
                           {library::norm_shape(tiling), static_cast<float>(epsilon), operand(dst),        \
                            operand(src), operand(gamma), operand(beta), operand(mean), operand(rstd)},    \
                           static_cast<float>(alpha), operand(gx));                                        \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_DEEP_NORM)

#define TILEWRIGHT_NORMS_WITH_RSTD(TMP, area)                                                                \
    template <typename U, typename T, bool isReuseSource = false, LayerNormConfig config = LNCFG_NORM>       \
    void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& mean,                                \
                   const LocalTensor<float>& rstd, const LocalTensor<T>& src, const LocalTensor<U>& gamma,   \
                   const LocalTensor<U>& beta, float epsilon, TMP() const LayerNormPara& para,               \
                   const LayerNormSeparateTiling&, TILEWRIGHT_SITE) {                                        \
        using namespace tilewright;                                                                          \
        library::layer_norm({{"LayerNorm", site}, area},                                                     \
                            {{para.aLength, para.rLengthWithPadding, para.rLength},                          \
                             epsilon,                                                                        \
                             operand(dst),                                                                   \
                             operand(src),                                                                   \
                             library::unless(config.isNoGamma, gamma),                                       \
                             library::unless(config.isNoBeta, beta),                                         \
                             operand(mean),                                                                  \
                             {},                                                                             \
                             operand(rstd)});                                                                \
    }                                                                                                        \
    template <typename U, typename T, bool isReuseSource = false, NormalizeConfig config = NLCFG_NORM>       \
    void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd,                                \
                   const LocalTensor<float>& mean, const LocalTensor<float>& variance,                       \
                   const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta,       \
                   TMP() float epsilon, const NormalizePara& para, TILEWRIGHT_SITE) {                        \
        using namespace tilewright;                                                                          \
        if constexpr (config.aLength != -1)                                                                  \
            recommend({"Normalize", site}, config.aLength == int64_t{para.aLength}, "aLength", para.aLength, \
                      "the aLength of the config");                                                          \
        library::normalize({{"Normalize", site}, area},                                                      \
                           {{para.aLength, para.rLengthWithPadding, para.rLength},                           \
                            epsilon,                                                                         \
                            operand(dst),                                                                    \
                            operand(src),                                                                    \
                            library::unless(config.isNoGamma, gamma),                                        \
                            library::unless(config.isNoBeta, beta),                                          \
                            operand(mean),                                                                   \
                            operand(variance),                                                               \
                            operand(rstd)});                                                                 \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_NORMS_WITH_RSTD)

#define TILEWRIGHT_NORM_GRADIENTS(TMP, area)                                                              \
    template <typename T, bool isReuseSource = false>                                                     \
    void LayerNormGrad(const LocalTensor<T>& dx, const LocalTensor<T>& resForGamma,                       \
                       const LocalTensor<T>& dy, const LocalTensor<T>& x, const LocalTensor<T>& variance, \
                       const LocalTensor<T>& mean, const LocalTensor<T>& gamma,                           \
                       TMP() tilewright::library::Plain<T> epsilon, const LayerNormGradTiling& tiling,    \
                       const LayerNormGradShapeInfo& = {}, TILEWRIGHT_SITE) {                             \
        using namespace tilewright;                                                                       \
        library::layer_norm_gradient({{"LayerNormGrad", site}, area, library::reuses<T>(isReuseSource)},  \
                                     {library::norm_shape(tiling),                                        \
                                      static_cast<float>(epsilon),                                        \
                                      operand(dx),                                                        \
                                      operand(x),                                                         \
                                      operand(gamma),                                                     \
                                      {},                                                                 \
                                      operand(mean),                                                      \
                                      operand(variance)},                                                 \
                                     operand(dy), operand(resForGamma));                                  \
    }                                                                                                     \
    template <typename T, bool isReuseSource = false>                                                     \
    void LayerNormGradBeta(const LocalTensor<T>& dGamma, const LocalTensor<T>& dBeta,                     \
                           const LocalTensor<T>& resForGamma, const LocalTensor<T>& dy,                   \
                           TMP() const LayerNormGradBetaTiling& tiling, TILEWRIGHT_SITE) {                \
        using namespace tilewright;                                                                       \
        library::affine_gradients({{"LayerNormGradBeta", site}, area, library::reuses<T>(isReuseSource)}, \
                                  library::norm_shape(tiling), operand(dGamma), operand(dBeta),           \
                                  operand(resForGamma), operand(dy));                                     \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_NORM_GRADIENTS)

struct WelfordUpdateConfig {
    bool isInplace = false;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;

struct WelfordUpdateParam {
    uint32_t rnLength;
    uint32_t abLength;
    uint32_t abComputeLength;
    float nRec;
};

struct WelfordFinalizePara {
    uint32_t rnLength;
    uint32_t abLength;
    uint32_t headCount;
    uint32_t headCountLength;
    uint32_t tailCount;
    uint32_t tailCountLength;
    float abRec;
    float rRec;
    float rRecWithCorrection;  // not used on A2
};

#define TILEWRIGHT_WELFORD_UPDATE(TMP, area)                                                                \
    template <typename T, typename U, bool isReuseSource = false,                                           \
              WelfordUpdateConfig config = WFUPDATE_DEFAULT_CFG>                                            \
    void WelfordUpdate(const LocalTensor<U>& mean, const LocalTensor<U>& variance,                          \
                       const LocalTensor<U>& inMean, const LocalTensor<U>& inVariance,                      \
                       const LocalTensor<T>& x, TMP() const WelfordUpdateParam& para, TILEWRIGHT_SITE) {    \
        using namespace tilewright;                                                                         \
        const Call call{"WelfordUpdate", site};                                                             \
        recommend(call, para.rnLength == 1, "rnLength", para.rnLength, "1");                                \
        recommend(call, para.abLength * sizeof(T) % 32 == 0, "abLength", para.abLength,                     \
                  "whole blocks of 32 B");                                                                  \
        library::welford_update({call, area, library::reuses<T>(isReuseSource)},                            \
                                {operand(mean), operand(variance)}, {operand(inMean), operand(inVariance)}, \
                                operand(x),                                                                 \
                                {para.abComputeLength, config.isInplace ? para.abLength : 0, para.nRec});   \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_WELFORD_UPDATE)

// The trailing argument is the parameter counts, or nothing.
#define TILEWRIGHT_WELFORD_FINALIZE(TMP, area, counts_operand, ...)                                     \
    template <bool isReuseSource = false, typename T>                                                   \
    void WelfordFinalize(const LocalTensor<T>& mean, const LocalTensor<T>& variance,                    \
                         const LocalTensor<T>& inMean, const LocalTensor<T>& inVariance,                \
                         __VA_ARGS__ __VA_OPT__(, ) TMP() const WelfordFinalizePara& para,              \
                         TILEWRIGHT_SITE) {                                                             \
        using namespace tilewright;                                                                     \
        const bool has_tail = para.tailCountLength > 0;                                                 \
        const Call call{"WelfordFinalize", site};                                                       \
        recommend(call, para.tailCount || !has_tail, "tailCountLength", para.tailCountLength,           \
                  "0 where tailCount is 0");                                                            \
        recommend(call, para.headCountLength + para.tailCountLength == para.abLength, "abLength",       \
                  para.abLength, "headCountLength + tailCountLength");                                  \
        library::welford_finalize({call, area}, {operand(mean), operand(variance)},                     \
                                  {operand(inMean), operand(inVariance)},                               \
                                  {counts_operand, para.abLength, para.abLength - para.tailCountLength, \
                                   static_cast<float>(has_tail ? para.headCount : para.rnLength),       \
                                   static_cast<float>(para.tailCount), para.rRec});                     \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_WELFORD_FINALIZE, Operand())
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_WELFORD_FINALIZE, operand(counts),
                                const LocalTensor<int32_t>& counts)

}  // namespace AscendC
