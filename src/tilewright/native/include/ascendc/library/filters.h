// Choosing elements by a mask of bytes or bits.
#pragma once

#include "ascendc/library/request.h"

namespace AscendC {

struct SelectWithBytesMaskShapeInfo {
    uint32_t firstAxis = 0;
    uint32_t srcLastAxis = 0;
    uint32_t maskLastAxis = 0;
};
using DropOutShapeInfo = SelectWithBytesMaskShapeInfo;

#define TILEWRIGHT_SELECT_BY_BYTES(Name)                                                                     \
    template <typename T, typename U, bool isReuseMask = true, tilewright::library::TensorOrNumber<T> First, \
              tilewright::library::TensorOrNumber<T> Second>                                                 \
        requires(std::is_same_v<First, LocalTensor<T>> != std::is_same_v<Second, LocalTensor<T>>)            \
    void Name(const LocalTensor<T>& dst, const First& src0, const Second& src1, const LocalTensor<U>& mask,  \
              const LocalTensor<uint8_t>& sharedTmpBuffer, const SelectWithBytesMaskShapeInfo& info,         \
              TILEWRIGHT_SITE) {                                                                             \
        using namespace tilewright;                                                                          \
        library::select_by_bytes({{#Name, site}, library::work_area(sharedTmpBuffer)},                       \
                                 {info.firstAxis, info.srcLastAxis}, operand(dst),                           \
                                 library::argument<T>(src0), library::argument<T>(src1),                     \
                                 {operand(mask), info.maskLastAxis, isReuseMask});                           \
    }
TILEWRIGHT_SELECT_BY_BYTES(Select)
TILEWRIGHT_SELECT_BY_BYTES(SelectWithBytesMask)

// Modes 1 and 2 have a byte for each element, 3 and 4 a bit, and 0 goes by the length of the mask.
#define TILEWRIGHT_DROP_OUT(TMP, area)                                                                   \
    template <typename T, bool isInitBitMode = false, uint32_t dropOutMode = 0>                          \
    void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask, \
                 TMP() float keepProb, const DropOutShapeInfo& info, TILEWRIGHT_SITE) {                  \
        using namespace tilewright;                                                                      \
        const bool has_bits = dropOutMode == 0 ? info.maskLastAxis < info.srcLastAxis : dropOutMode > 2; \
        library::drop_out({{"DropOut", site}, area}, {info.firstAxis, info.srcLastAxis}, operand(dst),   \
                          operand(src), {operand(mask), info.maskLastAxis}, has_bits, keepProb);         \
    }
TILEWRIGHT_WITH_AND_WITHOUT_TMP(TILEWRIGHT_DROP_OUT)

}  // namespace AscendC
