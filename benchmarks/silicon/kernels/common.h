// What the kernels of this folder share.
#pragma once

#include "kernel_operator.h"

using namespace AscendC;

__aicore__ inline uint32_t Smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }
__aicore__ inline uint32_t Pieces(uint32_t whole, uint32_t piece) { return (whole + piece - 1) / piece; }

template <typename T>
__aicore__ inline GlobalTensor<T> Global(GM_ADDR address, bool bypassL2 = false) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    if (bypassL2) tensor.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    return tensor;
}

// This core's part of `count` things. The first cores take one more.
struct Share {
    __aicore__ inline explicit Share(uint32_t count) {
        const uint32_t core = GetBlockIdx(), each = count / GetBlockNum(), spare = count % GetBlockNum();
        begin = core * each + Smaller(core, spare);
        end = begin + each + (core < spare);
    }
    uint32_t begin, end;
};

// Makes all that follows on the event's second pipe wait for what its first has been given.
template <HardEvent event>
__aicore__ inline void Order(uint32_t id) {
    SetFlag<event>(id);
    WaitFlag<event>(id);
}

// Buffers start out free, and their last release is taken up at the end.
template <HardEvent event>
__aicore__ inline void SetAll(uint32_t count) {
    for (uint32_t id = 0; id < count; ++id) SetFlag<event>(id);
}

template <HardEvent event>
__aicore__ inline void WaitAll(uint32_t count) {
    for (uint32_t id = 0; id < count; ++id) WaitFlag<event>(id);
}
