// Loops of GetValue and SetValue, and a launch of many small blocks.
#include "kernel_operator.h"
using namespace AscendC;

constexpr uint32_t TILE = 4096;

// Makes 2 * TILE * rounds accesses to UB.
__global__ __aicore__ void in_ub(GM_ADDR x, GM_ADDR y, uint32_t rounds) {
    LocalTensor<float> a(TPosition::VECCALC, 0, TILE), b(TPosition::VECCALC, TILE * sizeof(float), TILE);
    Duplicate(a, 1.0f, TILE);
    for (uint32_t round = 0; round < rounds; ++round) {
        for (uint32_t i = 0; i < TILE; ++i) b.SetValue(i, a.GetValue(i) + 1.0f);
    }
}

// Makes as many to GM.
__global__ __aicore__ void in_gm(GM_ADDR x, GM_ADDR y, uint32_t rounds) {
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x);
    yGm.SetGlobalBuffer((__gm__ float*)y);
    for (uint64_t i = 0; i < uint64_t{rounds} * TILE; ++i) yGm.SetValue(i, xGm.GetValue(i) + 1.0f);
}

// Each block copies 64 floats.
__global__ __aicore__ void small_blocks(GM_ADDR x, GM_ADDR y, uint32_t rounds) {
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * 64);
    yGm.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * 64);
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> through;
    pipe.InitBuffer(through, 1, 64 * sizeof(float));
    LocalTensor<float> tile = through.AllocTensor<float>();
    DataCopy(tile, xGm, 64);
    through.EnQue(tile);
    tile = through.DeQue<float>();
    DataCopy(yGm, tile, 64);
    through.FreeTensor(tile);
}
