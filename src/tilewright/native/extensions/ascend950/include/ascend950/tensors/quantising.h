// Quantize, Dequantize and AntiQuantize, and the forms that this architecture adds to the older three calls.
// None uses its temporary buffer here.
#pragma once

#include "ascend950/tensors/mapping.h"
#include "ascend950/tensors/rearranging.h"
#include "ascendc/library.h"

namespace tilewright {

// Adding it changes no value, not even -0.
inline constexpr float kNoOffset = -0.0f;

void scale_matrix(const Call& call, const Scaling& how, const auto& dst, const auto& src, const auto& scale,
                  const auto& offset) {
    scale_elements(call, how, operand(dst), operand(src), source_of<float>(scale), source_of<float>(offset));
}

// `config` may have roundMode and isTranspose, and `params` calCount.
template <auto policy, auto config, typename To, typename From>
void scale_by_policy(const Call& call, Scaling::Kind kind, const AscendC::LocalTensor<To>& dst,
                     const AscendC::LocalTensor<From>& src, const auto& scale, const auto& offset,
                     const auto& params) {
    using Policy = decltype(policy);
    static_assert(policy <= Policy::PER_GROUP, "the reference reserves this policy");
    Scaling how{kind, params.m, params.n, params.m, params.n};
    bool groups_columns = config.kDim == 1;
    if constexpr (requires { config.isTranspose; }) groups_columns ^= config.isTranspose;
    if constexpr (requires { config.roundMode; }) how.rounding = static_cast<Rounding>(config.roundMode);
    if constexpr (requires { params.calCount; }) {
        if (!require(call, params.n && params.calCount % params.n == 0, "calCount", params.calCount,
                     "a multiple of n"))
            return;
        how.rows = params.calCount / params.n;
    }
    if (policy == Policy::PER_CHANNEL) how.tile_columns = 1;
    if (policy == Policy::PER_TOKEN) how.tile_rows = 1;
    if (policy == Policy::PER_GROUP) {
        require(call, config.kDim == 0 || config.kDim == 1, "kDim", config.kDim, "0 or 1");
        recommend(call, params.groupSize % 32 == 0, "groupSize", params.groupSize, "a multiple of 32");
        how.tile_rows = groups_columns ? 1 : params.groupSize;
        how.tile_columns = groups_columns ? params.groupSize : 1;
    }
    if constexpr (config.hasOffset && !kIsPacked<To> && !kIsPacked<From>) {
        if (kind != Scaling::Kind::dequantise) return scale_matrix(call, how, dst, src, scale, offset);
    }
    scale_matrix(call, how, dst, src, scale, kNoOffset);
}

// A number serves the whole source, and a tensor has a scale for each column.
template <typename Scale>
void quantise_columns(Site site, const auto& dst, const auto& src, const Scale& scale, const auto& offset,
                      int64_t columns, int64_t count) {
    const Call call{"AscendQuant", site};
    if (!count ||
        !require(call, columns > 0 && count % columns == 0, "calCount", count, "a multiple of scaleCount"))
        return;
    scale_matrix(call,
                 {Scaling::Kind::quantise, count / columns, columns, count, IsTensor<Scale> ? 1 : columns},
                 dst, src, scale, offset);
}

// The source is [k, n], or [n, k] if it is transposed. Scales in fp8_e8m0_t serve 32 elements along k.
template <bool is_transposed, typename Scale>
void restore_small_floats(Site site, const auto& dst, const auto& src, const Scale& scale, const auto& offset,
                          int64_t k, const AscendC::AntiQuantShapeInfo& info) {
    const Call call{"AscendAntiQuant", site};
    if (!require(call, k > 0, "k", k, "at least 1")) return;
    const int64_t n = src.GetSize() / k;
    int64_t along_k = k, along_n = n;
    if constexpr (IsTensor<Scale>) {
        int64_t groups = is_transposed ? info.scaleWidth : info.scaleHeight;
        if (groups == 0) groups = scale.GetShapeInfo().shape[is_transposed];
        along_k = operand(scale).type == Type::e8m0 ? 32 : groups ? k / groups : 0;
        along_n = 1;
    }
    constexpr auto kind = Scaling::Kind::antiquantise;
    scale_matrix(
        call, is_transposed ? Scaling{kind, n, k, along_n, along_k} : Scaling{kind, k, n, along_k, along_n},
        dst, src, scale, offset);
}

}  // namespace tilewright

namespace AscendC {

// `...` are the fields of the config between hasOffset and kDim.
#define TILEWRIGHT_NEWER_TYPES(Name, ...)                                             \
    enum class Name##Policy : int32_t{PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP}; \
    struct Name##Config {                                                             \
        Name##Policy policy;                                                          \
        bool hasOffset = false;                                                       \
        __VA_ARGS__ int32_t kDim = 1;                                                 \
    };                                                                                \
    struct Name##Params {                                                             \
        uint32_t m, n, groupSize = 0;                                                 \
    };
TILEWRIGHT_NEWER_TYPES(Quantize, RoundMode roundMode = RoundMode::CAST_RINT;)
TILEWRIGHT_NEWER_TYPES(Dequantize)
TILEWRIGHT_NEWER_TYPES(AntiQuantize)
#undef TILEWRIGHT_NEWER_TYPES

#define TILEWRIGHT_OLDER_TYPES(Name)                                                           \
    enum class Name##Policy : int32_t{PER_TENSOR, PER_CHANNEL,           PER_TOKEN,            \
                                      PER_GROUP,  PER_CHANNEL_PER_GROUP, PER_TOKEN_PER_GROUP}; \
    struct Name##Param {                                                                       \
        uint32_t m, n, calCount, groupSize = 0;                                                \
    };
TILEWRIGHT_OLDER_TYPES(AscendQuant)
TILEWRIGHT_OLDER_TYPES(AscendDeQuant)
TILEWRIGHT_OLDER_TYPES(AscendAntiQuant)
#undef TILEWRIGHT_OLDER_TYPES

struct AscendDeQuantConfig {
    bool hasOffset;
    int32_t kDim = 1;
};
struct AscendAntiQuantConfig {
    bool hasOffset, isTranspose;
    int32_t kDim = 1;
};

// The temporary buffer comes before the scale, or after the offset. `...` are the template's parameters.
#define TILEWRIGHT_BY_POLICY(Name, kind, BEFORE, AFTER, Scales, Params, policy, ...)                     \
    template <__VA_ARGS__, typename Offset>                                                              \
    void Name(TILEWRIGHT_TENSOR(To) dst, TILEWRIGHT_TENSOR(From) src, BEFORE() const Scales& scale,      \
              const Offset& offset, AFTER() const Params& params, TILEWRIGHT_SITE) {                     \
        tilewright::scale_by_policy<policy, config>({#Name, site}, tilewright::Scaling::Kind::kind, dst, \
                                                    src, scale, offset, params);                         \
    }
#define TILEWRIGHT_NEWER(Name, kind, BEFORE, AFTER)                                                          \
    TILEWRIGHT_BY_POLICY(Name, kind, BEFORE, AFTER, Scale, Name##Params, config.policy, Name##Config config, \
                         typename To, typename From, typename Scale)
#define TILEWRIGHT_OLDER(Name, Stem, kind, BEFORE, AFTER, ...)                                            \
    TILEWRIGHT_BY_POLICY(Name, kind, BEFORE, AFTER, LocalTensor<Scale>, Stem##Param, policy, typename To, \
                         typename From, typename Scale, __VA_ARGS__ Stem##Config config,                  \
                         Stem##Policy policy)
#define TILEWRIGHT_POLICIES(TMP, area)                                                                 \
    TILEWRIGHT_NEWER(Quantize, quantise, TMP, TILEWRIGHT_NO_TMP)                                       \
    TILEWRIGHT_NEWER(Dequantize, dequantise, TILEWRIGHT_NO_TMP, TMP)                                   \
    TILEWRIGHT_NEWER(AntiQuantize, antiquantise, TILEWRIGHT_NO_TMP, TMP)                               \
    TILEWRIGHT_OLDER(AscendQuant, AscendQuant, quantise, TMP, TILEWRIGHT_NO_TMP, bool isReuseSource, ) \
    TILEWRIGHT_OLDER(AscendDequant, AscendDeQuant, dequantise, TILEWRIGHT_NO_TMP, TMP)                 \
    TILEWRIGHT_OLDER(AscendAntiQuant, AscendAntiQuant, antiquantise, TILEWRIGHT_NO_TMP, TMP)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_POLICIES)
#undef TILEWRIGHT_POLICIES
#undef TILEWRIGHT_OLDER
#undef TILEWRIGHT_NEWER
#undef TILEWRIGHT_BY_POLICY

// A2's forms of AscendQuant, with the result's type first. If that is int8_t, it is not deduced: a call
// that names no types is A2's.
#define TILEWRIGHT_QUANT_TO(To, applies, TMP, parameters, columns)                                   \
    template <typename T, typename From, bool isReuseSource = false>                                 \
        requires(applies)                                                                            \
    void AscendQuant(TILEWRIGHT_TENSOR(To) dst, TILEWRIGHT_TENSOR(From) src,                         \
                     TMP() TILEWRIGHT_EACH parameters, tilewright::library::Count given = {},        \
                     TILEWRIGHT_SITE) {                                                              \
        tilewright::quantise_columns(site, dst, src, scale, offset, columns, given.or_size_of(src)); \
    }
#define TILEWRIGHT_SCALE_COUNT tilewright::library::Count scaleCount = {}
#define TILEWRIGHT_QUANT_FORMS(TMP, area, To, applies)                                         \
    TILEWRIGHT_QUANT_TO(To, applies, TMP, (float scale, float offset), given.or_size_of(src))  \
    TILEWRIGHT_QUANT_TO(To, applies, TMP,                                                      \
                        (TILEWRIGHT_TENSOR(From) scale, float offset, TILEWRIGHT_SCALE_COUNT), \
                        scaleCount.or_size_of(scale))                                          \
    TILEWRIGHT_QUANT_TO(To, applies, TMP,                                                      \
                        (TILEWRIGHT_TENSOR(From) scale, TILEWRIGHT_TENSOR(From) offset,        \
                         TILEWRIGHT_SCALE_COUNT, uint32_t /*offsetCount*/ = 0),                \
                        scaleCount.or_size_of(scale))
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_QUANT_FORMS, T, (!std::is_same_v<T, int8_t>))
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_QUANT_FORMS, std::type_identity_t<T>, (std::is_same_v<T, int8_t>))
#undef TILEWRIGHT_QUANT_FORMS
#undef TILEWRIGHT_SCALE_COUNT
#undef TILEWRIGHT_QUANT_TO

// A2's forms of AscendAntiQuant, for the small floats. Being constrained, they win.
#define TILEWRIGHT_RESTORE(offset, parameters, ...)                                                       \
    template <typename From, typename To, bool isTranspose __VA_OPT__(, ) __VA_ARGS__>                    \
        requires tilewright::reg::IsSmallFloat<From>                                                      \
    void AscendAntiQuant(TILEWRIGHT_TENSOR(To) dst, TILEWRIGHT_TENSOR(From) src,                          \
                         TILEWRIGHT_EACH parameters uint32_t k, const AntiQuantShapeInfo& shapeInfo = {}, \
                         TILEWRIGHT_SITE) {                                                               \
        tilewright::restore_small_floats<isTranspose>(site, dst, src, scale, offset, k, shapeInfo);       \
    }
#define TILEWRIGHT_FACTOR tilewright::library::TensorOrNumber<To> Factor
#define TILEWRIGHT_RESTORE_FORMS(TMP, area)                                                           \
    TILEWRIGHT_RESTORE(offset, (const Factor& offset, const Factor& scale, TMP()), TILEWRIGHT_FACTOR) \
    TILEWRIGHT_RESTORE(tilewright::kNoOffset, (TILEWRIGHT_TENSOR(fp8_e8m0_t) scale, TMP()))
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_RESTORE_FORMS)
TILEWRIGHT_RESTORE(tilewright::kNoOffset, (const Factor& scale, TILEWRIGHT_TMP()), TILEWRIGHT_FACTOR)
#undef TILEWRIGHT_RESTORE_FORMS
#undef TILEWRIGHT_FACTOR
#undef TILEWRIGHT_RESTORE

}  // namespace AscendC
