// Broadcasting, padding and transposing.
#pragma once

#include "ascendc/library/request.h"
#include "ascendc/vector/transpose.h"
#include "kernel_tiling/kernel_tiling.h"

namespace AscendC {

#define TILEWRIGHT_BROADCAST(TMP, area, Name)                                                           \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,           \
              const uint32_t* srcShape, TMP() TILEWRIGHT_SITE) {                                        \
        static_assert(dim == 1 || dim == 2, "Atlas A2 broadcasts in one or two dimensions");            \
        using namespace tilewright;                                                                     \
        const Call call{#Name, site};                                                                   \
        if (dim == 2 &&                                                                                 \
            !require(call, srcShape[1 - axis] == dstShape[1 - axis], "the other length of srcShape",    \
                     srcShape[1 - axis], "the same as in dstShape"))                                    \
            return;                                                                                     \
        library::broadcast({call, area}, operand(dst), {dim == 2 ? dstShape[0] : 1, dstShape[dim - 1]}, \
                           operand(src), {dim == 2 ? srcShape[0] : 1, srcShape[dim - 1]});              \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_BROADCAST, Broadcast)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_BROADCAST, BroadCast)

struct PadParams {
    uint16_t leftPad = 0;
    uint16_t rightPad = 0;
    int32_t padValue = 0;
};

struct UnPadParams {
    uint16_t leftPad = 0;  // has no effect, by the reference
    uint16_t rightPad = 0;
};

#define TILEWRIGHT_PADDING(TMP, area)                                                                    \
    template <typename T>                                                                                \
    void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& params,              \
             TMP() const PadTiling& tiling, TILEWRIGHT_SITE) {                                           \
        using namespace tilewright;                                                                      \
        library::pad({{"Pad", site}, area}, operand(dst), operand(src),                                  \
                     {tiling.srcHeight, tiling.srcWidth, tiling.srcOriWidth}, params.leftPad,            \
                     params.rightPad, element<T>(params.padValue));                                      \
    }                                                                                                    \
    template <typename T>                                                                                \
    void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& params,          \
               TMP() const UnPadTiling& tiling, TILEWRIGHT_SITE) {                                       \
        using namespace tilewright;                                                                      \
        library::unpad({{"UnPad", site}, area}, operand(dst), operand(src),                              \
                       {tiling.srcHeight, tiling.srcWidth, int64_t{tiling.srcWidth} - params.rightPad}); \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_PADDING)

#define TILEWRIGHT_TRANSPOSE(TMP, area, Name)                                                          \
    template <typename T>                                                                              \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, TMP() TransposeType transposeType, \
              const ConfusionTransposeTiling& tiling, TILEWRIGHT_SITE) {                               \
        using namespace tilewright;                                                                    \
        library::transpose({{#Name, site}, area}, operand(dst), operand(src),                          \
                           static_cast<int>(transposeType),                                            \
                           {tiling.param0, tiling.param1, tiling.param2, tiling.param3});              \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_TRANSPOSE, Transpose)
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_TRANSPOSE, ConfusionTranspose)

template <typename SrcLayout, typename DstLayout>
struct TransDataParams {
    SrcLayout srcLayout;
    DstLayout dstLayout;
};

#define TILEWRIGHT_TRANS_DATA(TMP, area)                                                        \
    template <TransDataConfig config, typename T, typename U, typename S>                       \
    void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src,                        \
                   TMP() const TransDataParams<U, S>& params, TILEWRIGHT_SITE) {                \
        constexpr bool to_plain = config.dstFormat == DataFormat::NCDHW;                        \
        constexpr DataFormat split = to_plain ? config.srcFormat : config.dstFormat;            \
        static_assert((to_plain || config.srcFormat == DataFormat::NCDHW) &&                    \
                          (split == DataFormat::NDC1HWC0 || split == DataFormat::FRACTAL_Z_3D), \
                      "TransData goes between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D");      \
        const auto [n, c, d, h, w] = [&] {                                                      \
            if constexpr (to_plain)                                                             \
                return params.dstLayout.GetShape();                                             \
            else                                                                                \
                return params.srcLayout.GetShape();                                             \
        }();                                                                                    \
        using namespace tilewright;                                                             \
        library::trans_data({{"TransData", site}, area}, operand(dst), operand(src),            \
                            {int64_t(n), int64_t(c), int64_t(d), int64_t(h * w)},               \
                            split == DataFormat::FRACTAL_Z_3D, to_plain);                       \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_TRANS_DATA)

}  // namespace AscendC
