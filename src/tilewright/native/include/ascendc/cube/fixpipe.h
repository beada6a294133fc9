// The ways out of L0C: Fixpipe, and DataCopy with its registers.
#pragma once

#include "ascendc/cube/registers.h"
#include "ascendc/tensor.h"
#include "tilewright/rules.h"

namespace AscendC {

using ::QuantMode_t;

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ};
inline constexpr FixpipeConfig CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR};

struct FixpipeParamsV220 {
    constexpr FixpipeParamsV220() = default;
    constexpr FixpipeParamsV220(int64_t n, int64_t m, int64_t srcStride, int64_t dstStride, bool relu)
        : nSize(n), mSize(m), srcStride(srcStride), dstStride(dstStride), reluEn(relu) {}
    constexpr FixpipeParamsV220(int64_t n, int64_t m, int64_t srcStride, int64_t dstStride, bool relu,
                                QuantMode_t quantPre, uint64_t deqScalar, int64_t ndNum, int64_t srcNdStride,
                                int64_t dstNdStride, int64_t unitFlag)
        : nSize(n),
          mSize(m),
          srcStride(srcStride),
          dstStride(dstStride),
          reluEn(relu),
          quantPre(quantPre),
          deqScalar(deqScalar),
          ndNum(ndNum),
          srcNdStride(srcNdStride),
          dstNdStride(dstNdStride),
          unitFlag(unitFlag) {}

    int64_t nSize = 0, mSize = 0;
    int64_t srcStride = 0, dstStride = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    int64_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    int64_t unitFlag = 0;
    union {
        bool isChannelSplit = false;
        bool channelSplit;
    };
};

using FixpipeParamsM300 = FixpipeParamsV220;

struct QuantParams {
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
};

struct Nz2NdParams {
    constexpr Nz2NdParams() = default;
    constexpr Nz2NdParams(bool enabled, int64_t ndNum, int64_t srcNdStride, int64_t dstNdStride, int64_t n)
        : nz2ndEn(enabled),
          ndNum(ndNum),
          srcNdStride(srcNdStride),
          dstNdStride(dstNdStride),
          originalNSize(n) {}

    bool nz2ndEn = false;
    int64_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    int64_t originalNSize = 0;
};

// The older form, which the reference no longer describes. A burst is taken to be one column of fractals,
// with lengths and gaps in blocks of 32 B.
template <typename Source = int32_t>
struct FixpipeParams {
    constexpr FixpipeParams() = default;
    constexpr FixpipeParams(int64_t count, int64_t length, int64_t srcStride, int64_t dstStride)
        : cburstNum(count), burstLen(length), srcStride(srcStride), dstStride(dstStride) {}

    int64_t cburstNum = 1, burstLen = 1;
    int64_t srcStride = 0, dstStride = 0;
    QuantParams quantParams;
    bool reluEn = false;
    Nz2NdParams nz2ndParams;
    int64_t unitFlag = 0;
};

struct DataCopyCO12DstParams {
    constexpr DataCopyCO12DstParams() = default;
    constexpr DataCopyCO12DstParams(int64_t n, int64_t m, int64_t dstStride, int64_t srcStride,
                                    QuantMode_t quantPre, int64_t reluPre, bool channelSplit, bool nz2ndEn)
        : nSize(n),
          mSize(m),
          dstStride(dstStride),
          srcStride(srcStride),
          quantPre(quantPre),
          reluPre(reluPre),
          channelSplit(channelSplit),
          nz2ndEn(nz2ndEn) {}

    int64_t nSize = 0, mSize = 0;
    int64_t dstStride = 0, srcStride = 0;
    QuantMode_t quantPre = NoQuant;
    int64_t reluPre = 0;
    bool channelSplit = false;
    bool nz2ndEn = false;
    int64_t unitFlag = 0;
    int64_t sid = 0;
};

}  // namespace AscendC

namespace tilewright {

constexpr Drain drain_of(const AscendC::FixpipeParamsV220& p, bool to_rows, int64_t) {
    return {p.mSize,          p.nSize,     p.srcStride,
            p.dstStride,      to_rows,     {p.ndNum, p.srcNdStride, p.dstNdStride},
            p.quantPre,       p.deqScalar, p.reluEn,
            p.isChannelSplit, p.unitFlag};
}

template <typename Source>
constexpr Drain drain_of(const AscendC::FixpipeParams<Source>& p, bool, int64_t element_bytes) {
    const AscendC::Nz2NdParams& rows = p.nz2ndParams;
    const int64_t m = p.burstLen / 2, n = rows.nz2ndEn ? rows.originalNSize : p.cburstNum * 16;
    const int64_t burst_blocks = element_bytes == 4 ? 2 * m : m;
    return {m,
            n,
            (m + p.srcStride / 2 + 15) / 16 * 16,
            p.dstStride + (rows.nz2ndEn ? 0 : burst_blocks),
            rows.nz2ndEn,
            {rows.ndNum, rows.srcNdStride, rows.dstNdStride},
            p.quantParams.quantPre,
            p.quantParams.deqScalar,
            p.reluEn,
            false,
            p.unitFlag};
}

template <typename Params>
void fixpipe(Site site, const Operand& dst, const Operand& src, const Operand* scales, const Params& params,
             const AscendC::FixpipeConfig& config) {
    const bool to_rows = config.format == AscendC::CO2Layout::ROW_MAJOR && dst.ref.space != Space::L1;
    require({"Fixpipe", site}, config.format != AscendC::CO2Layout::COLUMN_MAJOR, "format", 2,
            "NZ or ROW_MAJOR");
    drain({"Fixpipe", site}, dst, src, scales, drain_of(params, to_rows, dst.element_bytes));
}

}  // namespace tilewright

namespace AscendC {

// The destination is a GlobalTensor, or a LocalTensor in L1 or UB.
// Configs go by value, here and elsewhere: g++ 12 crashes on a reference to a class template's member.
template <typename T, typename U, FixpipeConfig config = CFG_ROW_MAJOR, template <typename> class Tensor,
          typename Params = FixpipeParamsV220>
void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const Params& params, TILEWRIGHT_SITE) {
    tilewright::fixpipe(site, tilewright::operand(dst), tilewright::operand(src), nullptr, params, config);
}

template <typename T, typename U, FixpipeConfig config = CFG_ROW_MAJOR, typename S = uint64_t,
          template <typename> class Tensor, typename Params = FixpipeParamsV220>
    requires(!std::is_same_v<Params, tilewright::Site>)
void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& scales,
             const Params& params, TILEWRIGHT_SITE) {
    const tilewright::Operand each = tilewright::operand(scales);
    tilewright::fixpipe(site, tilewright::operand(dst), tilewright::operand(src), &each, params, config);
}

// Deducing the parameters keeps a list in braces, which means Nd2NzParams, from matching this form.
template <typename T, typename U, template <typename> class Tensor, typename Params>
    requires std::is_same_v<Params, DataCopyCO12DstParams>
void DataCopy(const Tensor<T>& dst, const LocalTensor<U>& src, const Params& p, TILEWRIGHT_SITE) {
    tilewright::drain_by_registers({"DataCopy", site}, tilewright::operand(dst), tilewright::operand(src),
                                   p.reluPre,
                                   {p.mSize,
                                    p.nSize,
                                    p.srcStride,
                                    p.dstStride,
                                    p.nz2ndEn,
                                    {},
                                    p.quantPre,
                                    0,
                                    false,
                                    p.channelSplit,
                                    p.unitFlag});
}

inline void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint16_t dstNdStride, TILEWRIGHT_SITE) {
    tilewright::require_on_chip({"SetFixpipeNz2ndFlag", site});
    tilewright::drain_registers().batch = {ndNum, srcNdStride, dstNdStride};
}

inline void SetFixpipePreQuantFlag(uint64_t config, TILEWRIGHT_SITE) {
    tilewright::require_on_chip({"SetFixpipePreQuantFlag", site});
    tilewright::drain_registers().scale = config;
}

template <typename T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& scales, bool clearsUnitFlags = false, TILEWRIGHT_SITE) {
    tilewright::require_on_chip({"SetFixPipeConfig", site});
    if (tilewright::require({"SetFixPipeConfig", site}, !setRelu, "setRelu", setRelu, "false"))
        tilewright::drain_registers().scales = tilewright::operand(scales);
    if (clearsUnitFlags) tilewright::clear_unit_flags();
}

template <typename T>
void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& scales, bool clearsUnitFlags = false,
                      TILEWRIGHT_SITE) {
    SetFixPipeConfig(scales, clearsUnitFlags, site);
}

}  // namespace AscendC
