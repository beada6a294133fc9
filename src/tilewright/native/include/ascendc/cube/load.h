// Loads of whole fractals into L1, L0A and L0B, and the filling of those memories.
#pragma once

#include "ascendc/copy.h"
#include "tilewright/cube.h"

namespace AscendC {

struct LoadData2DParams {
    constexpr LoadData2DParams() = default;
    constexpr LoadData2DParams(int64_t start, int64_t repeats, int64_t srcStride, int64_t sid, int64_t dstGap,
                               bool transposes, int64_t addrMode)
        : startIndex(start),
          repeatTimes(repeats),
          srcStride(srcStride),
          sid(sid),
          dstGap(dstGap),
          ifTranspose(transposes),
          addrMode(addrMode) {}

    int64_t startIndex = 0;
    int64_t repeatTimes = 0;
    int64_t srcStride = 0;
    int64_t sid = 0;
    int64_t dstGap = 0;
    bool ifTranspose = false;
    int64_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

// For later chips. Code that serves several names it in branches that A2 never takes.
struct LoadData2DParamsV2 {
    uint32_t mStartPosition = 0;
    uint32_t kStartPosition = 0;
    uint16_t mStep = 0;
    uint16_t kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};

struct LoadData2dTransposeParams {
    constexpr LoadData2dTransposeParams() = default;
    constexpr LoadData2dTransposeParams(int64_t start, int64_t repeats, int64_t srcStride, int64_t dstGap,
                                        int64_t dstFracGap, int64_t addrMode = 0)
        : startIndex(start),
          repeatTimes(repeats),
          srcStride(srcStride),
          dstGap(dstGap),
          dstFracGap(dstFracGap),
          addrMode(addrMode) {}

    int64_t startIndex = 0;
    int64_t repeatTimes = 0;
    int64_t srcStride = 0;
    int64_t dstGap = 0;
    int64_t dstFracGap = 0;
    int64_t addrMode = 0;
};

template <typename T>
struct InitConstValueParams {
    constexpr InitConstValueParams() = default;
    constexpr InitConstValueParams(int64_t repeats, int64_t blocks, int64_t dstGap, T value)
        : repeatTimes(repeats), blockNum(blocks), dstGap(dstGap), initValue(value) {}
    constexpr InitConstValueParams(int64_t repeats, T value) : repeatTimes(repeats), initValue(value) {}

    int64_t repeatTimes = 0;
    int64_t blockNum = 0;
    int64_t dstGap = 0;
    T initValue = {};
};

// The source is a LocalTensor or a GlobalTensor.
template <typename T, template <typename> class Tensor>
void LoadData(const LocalTensor<T>& dst, const Tensor<T>& src, const LoadData2DParams& p, TILEWRIGHT_SITE) {
    tilewright::load_fractals({"LoadData", site}, tilewright::operand(dst), tilewright::operand(src),
                              {p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, 0, p.addrMode != 0},
                              p.ifTranspose);
}

// Deducing the parameters keeps a list in braces from matching this form.
template <typename T, template <typename> class Tensor, typename Params>
    requires std::is_same_v<Params, LoadData2DParamsV2>
void LoadData(const LocalTensor<T>&, const Tensor<T>&, const Params&, TILEWRIGHT_SITE) {
    tilewright::unsupported({"LoadData", site}, "LoadData2DParamsV2, which Atlas A2 lacks");
}

template <typename T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& p, TILEWRIGHT_SITE) {
    tilewright::load_squares(
        {"LoadDataWithTranspose", site}, tilewright::operand(dst), tilewright::operand(src),
        {p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, p.dstFracGap, p.addrMode != 0});
}

template <typename T = int8_t, typename U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& index,
                        const LoadData2DParams& p, TILEWRIGHT_SITE) {
    tilewright::load_sparse({"LoadDataWithSparse", site}, tilewright::operand(dst), tilewright::operand(src),
                            tilewright::operand(index), p.startIndex, p.repeatTimes);
}

#define TILEWRIGHT_FILL(Name)                                                                 \
    template <typename T, typename U = PrimT<T>>                                              \
    void Name(const LocalTensor<T>& dst, const InitConstValueParams<U>& p, TILEWRIGHT_SITE) { \
        tilewright::fill_fractals({#Name, site}, tilewright::operand(dst),                    \
                                  {p.repeatTimes, p.blockNum, 0, p.dstGap},                   \
                                  tilewright::scalar(p.initValue));                           \
    }

TILEWRIGHT_FILL(Fill)
TILEWRIGHT_FILL(InitConstValue)
#undef TILEWRIGHT_FILL

// A bias of half becomes float on its way to the bias table.
template <typename T, typename U>
    requires(!std::is_same_v<T, U>)
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
              TILEWRIGHT_SITE) {
    tilewright::copy_to_table({"DataCopy", site}, tilewright::operand(dst), tilewright::operand(src),
                              tilewright::bursts_of(params));
}

}  // namespace AscendC
