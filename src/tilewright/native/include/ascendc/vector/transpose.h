// Transposing 16 x 16 elements, 16 blocks at a time, or whole images.
#pragma once

#include "ascendc/vector/params.h"

namespace AscendC {

enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE,
    TRANSPOSE_NZ2ND_0213,
    TRANSPOSE_NZ2NZ_0213,
    TRANSPOSE_NZ2NZ_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITHOUT_N,
    TRANSPOSE_NZ2NZ_012_WITHOUT_N,
    TRANSPOSE_ND2ND_ONLY,
    TRANSPOSE_ND_UB_GM,
    TRANSPOSE_GRAD_ND_UB_GM,
    TRANSPOSE_ND2ND_B16,
    TRANSPOSE_NCHW2NHWC,
    TRANSPOSE_NHWC2NCHW,
};

struct TransposeParamsExt {
    using Size = tilewright::AnyInteger;
    constexpr TransposeParamsExt() = default;
    constexpr TransposeParamsExt(Size n, Size c, Size h, Size w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

    int64_t nSize = 0;
    int64_t cSize = 0;
    int64_t hSize = 0;
    int64_t wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, TILEWRIGHT_SITE) {
    tilewright::transpose_square({"Transpose", site}, tilewright::operand(dst), tilewright::operand(src));
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<uint8_t>& sharedTmpBuffer, const TransposeParamsExt& params,
               TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Call call{"Transpose", site};
    const TransposeType type = params.transposeType;
    if (type == TransposeType::TRANSPOSE_ND2ND_B16) {
        // Sizes that are left at their default do no harm.
        require(call, params.hSize == 0 || params.hSize == kTransposeRows, "hSize", params.hSize, "16");
        require(call, params.wSize == 0 || params.wSize == kTransposeRows, "wSize", params.wSize, "16");
        transpose_square(call, operand(dst), operand(src));
    } else if (type == TransposeType::TRANSPOSE_NCHW2NHWC || type == TransposeType::TRANSPOSE_NHWC2NCHW) {
        transpose_images(call, operand(dst), operand(src), operand(sharedTmpBuffer),
                         {params.nSize, params.cSize, params.hSize * params.wSize},
                         type == TransposeType::TRANSPOSE_NCHW2NHWC);
    } else {
        require(call, type == TransposeType::TRANSPOSE_TYPE_NONE, "transposeType", static_cast<int64_t>(type),
                "TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC or TRANSPOSE_NHWC2NCHW");
    }
}

inline constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = tilewright::kTransposeRows;

struct TransDataTo5HDParams {
    using Number = tilewright::AnyInteger;
    constexpr TransDataTo5HDParams() = default;
    constexpr TransDataTo5HDParams(Number dstHigh, Number srcHigh, Number repeats, Number dstRep,
                                   Number srcRep)
        : dstHighHalf(dstHigh),
          srcHighHalf(srcHigh),
          repeatTimes(repeats),
          dstRepStride(dstRep),
          srcRepStride(srcRep) {}
    constexpr operator tilewright::BlockTransposition() const {
        return {dstHighHalf, srcHighHalf, repeatTimes, dstRepStride, srcRepStride};
    }

    bool dstHighHalf = false;
    bool srcHighHalf = false;
    int64_t repeatTimes = 1;
    int64_t dstRepStride = 0;
    int64_t srcRepStride = 0;
};

template <typename T>
void TransDataTo5HD(const LocalTensor<T>* dstList, const LocalTensor<T>* srcList,
                    const TransDataTo5HDParams& params, TILEWRIGHT_SITE) {
    tilewright::BlockLists lists;
    for (int row = 0; row < NCHW_CONV_ADDR_LIST_SIZE; ++row) {
        lists.dst[row] = tilewright::operand(dstList[row]);
        lists.src[row] = tilewright::operand(srcList[row]);
    }
    tilewright::transpose_blocks({"TransDataTo5HD", site}, lists, params);
}

template <typename T>
void TransDataTo5HD(const uint64_t* dstList, const uint64_t* srcList, const TransDataTo5HDParams& params,
                    TILEWRIGHT_SITE) {
    tilewright::BlockLists lists;
    for (int row = 0; row < NCHW_CONV_ADDR_LIST_SIZE; ++row) {
        lists.dst[row] = tilewright::operand(reinterpret_cast<T*>(dstList[row]));
        lists.src[row] = tilewright::operand(reinterpret_cast<T*>(srcList[row]));
    }
    tilewright::transpose_blocks({"TransDataTo5HD", site}, lists, params);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params, TILEWRIGHT_SITE) {
    const tilewright::LibraryCall inside({"TransDataTo5HD", site});
    uint64_t dstList[NCHW_CONV_ADDR_LIST_SIZE], srcList[NCHW_CONV_ADDR_LIST_SIZE];
    for (int row = 0; row < NCHW_CONV_ADDR_LIST_SIZE; ++row) {
        dstList[row] = dst.GetValue(row);
        srcList[row] = src.GetValue(row);
    }
    TransDataTo5HD<T>(dstList, srcList, params, site);
}

}  // namespace AscendC
