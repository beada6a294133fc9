// z = x, a tile at a time. Small, so that each of `tune`'s builds is quick.
#include "kernel_operator.h"

#ifndef TILE
#define TILE 256
#endif
static_assert(TILE % 8 == 0, "a tile is whole blocks");

using namespace AscendC;

extern "C" __global__ __aicore__ void copy_tiles(GM_ADDR x, GM_ADDR z) {
    GlobalTensor<float> xGm, zGm;
    xGm.SetGlobalBuffer((__gm__ float*)x);
    zGm.SetGlobalBuffer((__gm__ float*)z);
    const LocalTensor<float> tile(TPosition::VECIN, 0, TILE);
    for (uint32_t at = 0; at < 16384; at += TILE) {
        DataCopy(tile, xGm[at], TILE);
        PipeBarrier<PIPE_ALL>();
        DataCopy(zGm[at], tile, TILE);
        PipeBarrier<PIPE_ALL>();
    }
}
