// Random numbers from a key and a counter.
#pragma once

#include "ascend950/tensors/mapping.h"

namespace AscendC {

using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];

struct PhiloxRandomParams {
    uint32_t stride, row, column;
};

template <uint16_t Rounds = 7, typename T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
                  uint16_t count, TILEWRIGHT_SITE) {
    tilewright::fill_at_random({"PhiloxRandom", site}, tilewright::operand(dst), Rounds, key, counter, 1,
                               count, 0);
}

template <uint16_t Rounds = 7, typename T>
void PhiloxRandom(const LocalTensor<T>& dst, const PhiloxKey& key, const PhiloxCounter& counter,
                  const PhiloxRandomParams& params, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Call call{"PhiloxRandom", site};
    if (require(call, params.column % 4 == 0, "column", params.column, "a multiple of 4") &&
        require(call, params.stride % 4 == 0 && params.stride >= params.column, "stride", params.stride,
                "a multiple of 4, and at least column"))
        fill_at_random(call, operand(dst), Rounds, key, counter, params.row, params.column, params.stride);
}

}  // namespace AscendC
