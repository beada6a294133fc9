// The form of LoadData that unfolds the windows of a convolution, and its registers.
#pragma once

#include "ascendc/tensor.h"
#include "tilewright/cube.h"
#include "tilewright/rules.h"

namespace AscendC {

inline constexpr int32_t PAD_SIZE = 4;

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true;
    bool isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG = {true, true};

template <typename T>
struct LoadData3DParamsV2 {
    constexpr LoadData3DParamsV2() = default;
    constexpr LoadData3DParamsV2(const uint8_t pads[PAD_SIZE], int64_t height, int64_t width,
                                 int64_t channels, int64_t kExtension, int64_t mExtension, int64_t kStart,
                                 int64_t mStart, int64_t strideW, int64_t strideH, int64_t filterW,
                                 int64_t filterH, int64_t dilationW, int64_t dilationH, bool transposes,
                                 bool smallK, T padValue, bool filterSizeW = false, bool filterSizeH = false,
                                 bool fMatrixCtrl = false)
        : padList{pads[0], pads[1], pads[2], pads[3]},
          l1H(height),
          l1W(width),
          channelSize(channels),
          kExtension(kExtension),
          mExtension(mExtension),
          kStartPt(kStart),
          mStartPt(mStart),
          strideW(strideW),
          strideH(strideH),
          filterW(filterW),
          filterH(filterH),
          dilationFilterW(dilationW),
          dilationFilterH(dilationH),
          enTranspose(transposes),
          enSmallK(smallK),
          padValue(padValue),
          filterSizeW(filterSizeW),
          filterSizeH(filterSizeH),
          fMatrixCtrl(fMatrixCtrl) {}

    uint8_t padList[PAD_SIZE] = {};
    int64_t l1H = 0, l1W = 0;
    int64_t channelSize = 0;
    int64_t kExtension = 0, mExtension = 0;
    int64_t kStartPt = 0, mStartPt = 0;
    int64_t strideW = 1, strideH = 1;
    int64_t filterW = 1, filterH = 1;
    int64_t dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false;
    bool enSmallK = false;
    T padValue = {};
    bool filterSizeW = false, filterSizeH = false;
    bool fMatrixCtrl = false;
};

struct LoadData3DParamsV2Pro {
    constexpr LoadData3DParamsV2Pro() = default;
    constexpr LoadData3DParamsV2Pro(int64_t channels, bool transposes, bool smallK, bool filterSizeW,
                                    bool filterSizeH, bool fMatrixCtrl, uint64_t extConfig,
                                    uint64_t filterConfig)
        : channelSize(channels),
          enTranspose(transposes),
          enSmallK(smallK),
          filterSizeW(filterSizeW),
          filterSizeH(filterSizeH),
          fMatrixCtrl(fMatrixCtrl),
          extConfig(extConfig),
          filterConfig(filterConfig) {}

    int64_t channelSize = 0;
    bool enTranspose = false;
    bool enSmallK = false;
    bool filterSizeW = false, filterSizeH = false;
    bool fMatrixCtrl = false;
    uint64_t extConfig = 0;
    uint64_t filterConfig = 0x010101010101;
};

struct LoadDataRepeatParam {
    constexpr LoadDataRepeatParam() = default;
    constexpr LoadDataRepeatParam(int64_t stride, int64_t times, int64_t mode)
        : repeatStride(stride), repeatTime(times), repeatMode(mode) {}

    int64_t repeatStride = 0;
    int64_t repeatTime = 1;
    int64_t repeatMode = 0;
};

inline void SetFmatrix(int64_t l1H, int64_t l1W, const uint8_t pads[PAD_SIZE], const FmatrixMode& mode) {
    tilewright::set_feature_map({l1H, l1W, pads[0], pads[1], pads[2], pads[3]},
                                mode == FmatrixMode::FMATRIX_RIGHT);
}

template <typename T>
void SetLoadDataPaddingValue(T value) {
    tilewright::set_window_padding(tilewright::scalar(value));
}

inline void SetLoadDataRepeat(const LoadDataRepeatParam& p, TILEWRIGHT_SITE) {
    tilewright::require_on_chip({"SetLoadDataRepeat", site});
    tilewright::set_window_repeat({p.repeatStride, p.repeatTime, p.repeatMode != 0});
}

inline void SetLoadDataBoundary(uint32_t bytes, TILEWRIGHT_SITE) {
    const tilewright::Call call{"SetLoadDataBoundary", site};
    require_on_chip(call);
    require(call, bytes == 0 || bytes >= 1024, "boundaryValue", bytes, "0, or at least 1,024");
    tilewright::set_window_boundary(bytes);
}

template <typename T, IsResetLoad3dConfig config = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = PrimT<T>>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& p,
              TILEWRIGHT_SITE) {
    if (config.isSetFMatrix) SetFmatrix(p.l1H, p.l1W, p.padList, FmatrixMode{p.fMatrixCtrl});
    if (config.isSetPadding) SetLoadDataPaddingValue(p.padValue);
    const tilewright::WindowAxis across{p.filterW + 256 * p.filterSizeW, p.strideW, p.dilationFilterW};
    const tilewright::WindowAxis down{p.filterH + 256 * p.filterSizeH, p.strideH, p.dilationFilterH};
    tilewright::load_windows({"LoadData", site}, tilewright::operand(dst), tilewright::operand(src),
                             {p.channelSize, p.mStartPt, p.mExtension, p.kStartPt, p.kExtension, across, down,
                              p.enTranspose, p.fMatrixCtrl});
}

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& p,
              TILEWRIGHT_SITE) {
    const auto extent = [&](int field) -> int64_t { return p.extConfig >> 16 * field & 0xFFFF; };
    const auto filter = [&](int field) -> int64_t { return p.filterConfig >> 8 * field & 0xFF; };
    const tilewright::WindowAxis across{filter(2) + 256 * p.filterSizeW, filter(0), filter(4)};
    const tilewright::WindowAxis down{filter(3) + 256 * p.filterSizeH, filter(1), filter(5)};
    tilewright::load_windows({"LoadData", site}, tilewright::operand(dst), tilewright::operand(src),
                             {p.channelSize, extent(3), extent(1), extent(2), extent(0), across, down,
                              p.enTranspose, p.fMatrixCtrl});
}

}  // namespace AscendC
