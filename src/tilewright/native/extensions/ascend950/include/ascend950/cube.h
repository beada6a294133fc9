// The cube's calls that this architecture adds or changes.
#pragma once

#include "ascend950/types.h"
#include "ascendc/cube.h"
#include "tilewright/transfers.h"

namespace AscendC {

struct LoadData2DMxParams {
    uint16_t xStartPosition = 0, yStartPosition = 0;
    uint8_t xStep = 0, yStep = 0;
    uint16_t srcStride = 0, dstStride = 0;
};

struct Nz2DnParams {
    constexpr Nz2DnParams() = default;
    constexpr Nz2DnParams(int64_t matrices, int64_t srcStride, int64_t dstStride, int64_t rowStep)
        : dnNum(matrices),
          srcNzMatrixStride(srcStride),
          dstDnMatrixStride(dstStride),
          srcNzC0Stride(rowStep) {}

    int64_t dnNum = 1, srcNzMatrixStride = 0, dstDnMatrixStride = 0, srcNzC0Stride = 0;
};

inline constexpr FixpipeConfig CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
    constexpr FixpipeParamsArch3510() = default;
    constexpr FixpipeParamsArch3510(int64_t n, int64_t m, int64_t srcStride, int64_t dstStride)
        : nSize(n), mSize(m), srcStride(srcStride), dstStride(dstStride) {}

    int64_t nSize = 0, mSize = 0, srcStride = 0, dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    bool reluEn = false;
    int64_t unitFlag = 0;
    std::conditional_t<format == CO2Layout::COLUMN_MAJOR, Nz2DnParams, Nz2NdParams> params;
    // The reference has the first name, and public code the second.
    union {
        uint8_t dualDstCtrl = 0;
        uint8_t dualDstCtl;
    };
    bool subBlockId = false;
    bool isChannelSplit = false;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
using FixpipeParamsC310 = FixpipeParamsArch3510<format>;

}  // namespace AscendC

namespace tilewright {

constexpr TileLoad tile_of(const AscendC::LoadData2DParamsV2& p) {
    return {p.mStartPosition, p.kStartPosition, p.mStep, p.kStep, p.srcStride, p.dstStride};
}

template <AscendC::CO2Layout format>
void place_result(Site site, const Operand& dst, const Operand& src, const Operand* scales,
                  const AscendC::FixpipeParamsArch3510<format>& p) {
    ResultPlace place{ResultPlace::Layout(format), p.dualDstCtrl, p.subBlockId};
    MatrixBatch batch;
    if constexpr (format == AscendC::CO2Layout::COLUMN_MAJOR) {
        batch = {p.params.dnNum, p.params.srcNzMatrixStride, p.params.dstDnMatrixStride};
        place.row_step = p.params.srcNzC0Stride;
    } else {
        batch = {p.params.ndNum, p.params.srcNdStride, p.params.dstNdStride};
    }
    place_result({"Fixpipe", site}, dst, src, scales,
                 {p.mSize, p.nSize, p.srcStride, p.dstStride, true, batch, p.quantPre, p.deqScalar, p.reluEn,
                  p.isChannelSplit, p.unitFlag},
                 place);
}

constexpr Product scaled(Product product) {
    product.is_scaled = true;
    return product;
}

}  // namespace tilewright

namespace AscendC {

// Naming the kind of tensor makes these win over the form that A2 declines.
#define TILEWRIGHT_TILE_LOAD(Tensor)                                                                   \
    template <typename T, typename Params>                                                             \
        requires std::is_same_v<Params, LoadData2DParamsV2>                                            \
    void LoadData(const LocalTensor<T>& dst, const Tensor<T>& src, const Params& p, TILEWRIGHT_SITE) { \
        tilewright::load_tile({"LoadData", site}, tilewright::operand(dst), tilewright::operand(src),  \
                              tilewright::tile_of(p), p.ifTranspose);                                  \
    }
TILEWRIGHT_TILE_LOAD(LocalTensor)
TILEWRIGHT_TILE_LOAD(GlobalTensor)
#undef TILEWRIGHT_TILE_LOAD

template <typename T, typename U>
void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<fp8_e8m0_t>& scales,
              const LoadData2DParamsV2& p, const LoadData2DMxParams& mx, TILEWRIGHT_SITE) {
    using namespace tilewright;
    load_tile({"LoadData", site}, operand(dst), operand(src), tile_of(p), p.ifTranspose);
    load_scales({"LoadData", site}, operand(dst), operand(scales),
                {mx.xStartPosition, mx.yStartPosition, mx.xStep, mx.yStep, mx.srcStride, mx.dstStride});
}

template <typename T, typename U, typename S>
void MmadMx(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
            const MmadParams& p, TILEWRIGHT_SITE) {
    using namespace tilewright;
    multiply({"MmadMx", site}, operand(dst), operand(fm), operand(filter), nullptr,
             scaled(product_of(p, p.cmatrixSource)));
}

template <typename T, typename U, typename S, typename V>
void MmadMx(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
            const LocalTensor<V>& bias, const MmadParams& p, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Operand addend = operand(bias);
    multiply({"MmadMx", site}, operand(dst), operand(fm), operand(filter), &addend,
             scaled(product_of(p, true)));
}

template <typename T, typename U, FixpipeConfig config = CFG_ROW_MAJOR, template <typename> class Tensor,
          CO2Layout format>
void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const FixpipeParamsArch3510<format>& params,
             TILEWRIGHT_SITE) {
    static_assert(format == config.format, "the parameters are for another layout than the config");
    tilewright::place_result(site, tilewright::operand(dst), tilewright::operand(src), nullptr, params);
}

template <typename T, typename U, FixpipeConfig config = CFG_ROW_MAJOR, template <typename> class Tensor,
          CO2Layout format>
void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,
             const FixpipeParamsArch3510<format>& params, TILEWRIGHT_SITE) {
    static_assert(format == config.format, "the parameters are for another layout than the config");
    const tilewright::Operand each = tilewright::operand(scales);
    tilewright::place_result(site, tilewright::operand(dst), tilewright::operand(src), &each, params);
}

}  // namespace AscendC
