// Sorting scores, highest first, into records of 8 B that also hold an index.
#pragma once

#include "ascendc/vector/params.h"

namespace AscendC {

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<uint32_t>& src1,
            int64_t repeatTime, TILEWRIGHT_SITE) {
    using namespace tilewright;
    sort32({"Sort32", site}, repeatTime, operand(dst), operand(src0), operand(src1));
}

inline constexpr int32_t MRG_SORT_ELEMENT_LEN = tilewright::kMergeQueues;

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1;
    LocalTensor<T> src2;
    LocalTensor<T> src3;
    LocalTensor<T> src4;
};

struct MrgSort4Info {
    constexpr MrgSort4Info() = default;
    constexpr MrgSort4Info(const uint16_t* lengths, bool suspends, tilewright::AnyInteger valid,
                           tilewright::AnyInteger repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(suspends),
          validBit(valid),
          repeatTimes(repeats) {}

    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    int64_t validBit = 0;
    int64_t repeatTimes = 1;
};

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params,
             TILEWRIGHT_SITE) {
    using namespace tilewright;
    const uint16_t* lengths = params.elementLengths;
    merge_sorted({"MrgSort", site}, operand(dst),
                 {{operand(src.src1), operand(src.src2), operand(src.src3), operand(src.src4)},
                  {lengths[0], lengths[1], lengths[2], lengths[3]},
                  params.ifExhaustedSuspension,
                  params.validBit,
                  params.repeatTimes});
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
    first = tilewright::merged_from(0);
    second = tilewright::merged_from(1);
    third = tilewright::merged_from(2);
    fourth = tilewright::merged_from(3);
}

}  // namespace AscendC
