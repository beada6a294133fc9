// The forms of DataCopy that this architecture adds or changes. `requires true` makes a form win over A2's.
#pragma once

#include "ascend950/types.h"
#include "ascendc/copy.h"
#include "tilewright/transfers.h"

namespace AscendC {

enum class PaddingMode : uint8_t { Normal, Compact };
enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

struct LoopModeParams {
    constexpr LoopModeParams() = default;
    constexpr LoopModeParams(int64_t size1, int64_t size2, int64_t src1, int64_t dst1, int64_t src2,
                             int64_t dst2)
        : loop1Size(size1),
          loop2Size(size2),
          loop1SrcStride(src1),
          loop1DstStride(dst1),
          loop2SrcStride(src2),
          loop2DstStride(dst2) {}

    int64_t loop1Size = 0, loop2Size = 0;
    int64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
};

inline void SetLoopModePara(const LoopModeParams& p, DataCopyMVType type) {
    using Registers = tilewright::TransferRegisters;
    tilewright::CopyLoop* loops =
        tilewright::transfer_registers()
            .loops[type == DataCopyMVType::OUT_TO_UB ? Registers::gm_to_ub : Registers::ub_to_gm];
    loops[0] = {p.loop1Size, p.loop1SrcStride, p.loop1DstStride};
    loops[1] = {p.loop2Size, p.loop2SrcStride, p.loop2DstStride};
}

inline void ResetLoopModePara(DataCopyMVType type) { SetLoopModePara({1, 1, 0, 0, 0, 0}, type); }

#define TILEWRIGHT_TRANSFERS(Dst, Src)                                                                      \
    template <typename T>                                                                                   \
        requires true                                                                                       \
    void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count, TILEWRIGHT_SITE) {                  \
        tilewright::transfer_elements({"DataCopy", site}, tilewright::operand(dst),                         \
                                      tilewright::operand(src), count);                                     \
    }                                                                                                       \
    template <typename T>                                                                                   \
        requires true                                                                                       \
    void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params, TILEWRIGHT_SITE) {    \
        tilewright::transfer_blocks({"DataCopy", site}, tilewright::operand(dst), tilewright::operand(src), \
                                    tilewright::bursts_of(params));                                         \
    }
TILEWRIGHT_TRANSFERS(LocalTensor, GlobalTensor)
TILEWRIGHT_TRANSFERS(GlobalTensor, LocalTensor)
TILEWRIGHT_TRANSFERS(LocalTensor, LocalTensor)
#undef TILEWRIGHT_TRANSFERS

template <typename T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, TILEWRIGHT_SITE) {
    tilewright::transfer_elements({"DataCopyL1ToUB", site}, tilewright::operand(dst),
                                  tilewright::operand(src), count, subBlockId);
}

template <typename T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
                    TILEWRIGHT_SITE) {
    tilewright::transfer_blocks({"DataCopyL1ToUB", site}, tilewright::operand(dst), tilewright::operand(src),
                                tilewright::bursts_of(params), subBlockId);
}

#define TILEWRIGHT_PADDED_TRANSFERS(Params, PadParams)                                              \
    template <typename T, PaddingMode mode>                                                         \
    void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,   \
                     const PadParams& padding, TILEWRIGHT_SITE) {                                   \
        tilewright::transfer_padded({"DataCopyPad", site}, tilewright::operand(dst),                \
                                    tilewright::operand(src), tilewright::bursts_of(params),        \
                                    tilewright::padding_of(padding), mode == PaddingMode::Compact); \
    }                                                                                               \
    template <typename T, PaddingMode mode>                                                         \
    void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params,   \
                     TILEWRIGHT_SITE) {                                                             \
        tilewright::transfer_padded({"DataCopyPad", site}, tilewright::operand(dst),                \
                                    tilewright::operand(src), tilewright::bursts_of(params), {},    \
                                    mode == PaddingMode::Compact);                                  \
    }                                                                                               \
    template <typename T>                                                                           \
        requires true                                                                               \
    void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,   \
                     const PadParams& padding, TILEWRIGHT_SITE) {                                   \
        DataCopyPad<T, PaddingMode::Normal>(dst, src, params, padding, site);                       \
    }                                                                                               \
    template <typename T>                                                                           \
        requires true                                                                               \
    void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params,   \
                     TILEWRIGHT_SITE) {                                                             \
        DataCopyPad<T, PaddingMode::Normal>(dst, src, params, site);                                \
    }
TILEWRIGHT_PADDED_TRANSFERS(DataCopyExtParams, DataCopyPadExtParams<PrimT<T>>)
TILEWRIGHT_PADDED_TRANSFERS(DataCopyParams, DataCopyPadParams)
#undef TILEWRIGHT_PADDED_TRANSFERS

template <typename T, bool enableSmallC0 = false, template <typename> class Tensor>
    requires true
void DataCopy(const LocalTensor<T>& dst, const Tensor<T>& src, const Nd2NzParams& p, TILEWRIGHT_SITE) {
    static_assert(!enableSmallC0, "unsupported: enableSmallC0");
    tilewright::transfer_to_nz({"DataCopy", site}, tilewright::operand(dst), tilewright::operand(src),
                               {p.ndNum, p.nValue, p.dValue, p.srcNdMatrixStride, p.srcDValue,
                                p.dstNzC0Stride, p.dstNzNStride, p.dstNzMatrixStride},
                               false);
}

struct Dn2NzParams {
    constexpr Dn2NzParams() = default;
    constexpr Dn2NzParams(int64_t matrices, int64_t n, int64_t d, int64_t srcMatrixStride, int64_t srcD,
                          int64_t c0Stride, int64_t nStride, int64_t dstMatrixStride)
        : dnNum(matrices),
          nValue(n),
          dValue(d),
          srcDnMatrixStride(srcMatrixStride),
          srcDValue(srcD),
          dstNzC0Stride(c0Stride),
          dstNzNStride(nStride),
          dstNzMatrixStride(dstMatrixStride) {}

    int64_t dnNum = 0, nValue = 0, dValue = 0, srcDnMatrixStride = 0, srcDValue = 0;
    int64_t dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;
};

// Deducing the parameters keeps a list in braces, which means Nd2NzParams, from matching this form.
template <typename T, bool enableSmallC0 = false, typename Params>
    requires std::is_same_v<Params, Dn2NzParams>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& p, TILEWRIGHT_SITE) {
    static_assert(!enableSmallC0, "unsupported: enableSmallC0");
    tilewright::transfer_to_nz({"DataCopy", site}, tilewright::operand(dst), tilewright::operand(src),
                               {p.dnNum, p.nValue, p.dValue, p.srcDnMatrixStride, p.srcDValue,
                                p.dstNzC0Stride, p.dstNzNStride, p.dstNzMatrixStride},
                               true);
}

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xFFFF;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
    bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig;

template <uint8_t dim>
struct NdDmaLoopInfo {
    static_assert(dim >= 1 && dim <= tilewright::kMaxCopyAxes, "a copy has from 1 to 5 dimensions");
    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {}, loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {}, loopRpSize[dim] = {};
};

template <typename T, uint8_t dim>
struct NdDmaParams {
    NdDmaLoopInfo<dim> loopInfo;
    T constantValue;
};

// The older names.
using MultiCopyConfig = NdDmaConfig;
template <uint8_t dim>
using MultiCopyLoopInfo = NdDmaLoopInfo<dim>;
template <typename T, uint8_t dim>
using MultiCopyParams = NdDmaParams<T, dim>;

template <typename T, uint8_t dim, NdDmaConfig config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, dim>& params,
              TILEWRIGHT_SITE) {
    const NdDmaLoopInfo<dim>& loops = params.loopInfo;
    tilewright::CopyAxis axes[tilewright::kMaxCopyAxes];
    for (int i = 0; i < dim; ++i) {
        axes[i] = {loops.loopSize[i], int64_t(loops.loopSrcStride[i]), loops.loopDstStride[i],
                   config.loopLpSize == config.unsetPad ? loops.loopLpSize[i] : config.loopLpSize,
                   config.loopRpSize == config.unsetPad ? loops.loopRpSize[i] : config.loopRpSize};
    }
    const tilewright::Scalar filler = tilewright::scalar(params.constantValue);
    tilewright::copy_axes({"DataCopy", site}, tilewright::operand(dst), tilewright::operand(src), axes,
                          config.isNearestValueMode ? nullptr : &filler);
}

inline void NdDmaDci() { tilewright::clear_axis_cache(); }

}  // namespace AscendC
