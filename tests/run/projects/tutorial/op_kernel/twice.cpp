#include "kernel_operator.h"

extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {  // [entry]
    uint32_t length = *((__gm__ uint32_t*)tiling);
    uint32_t pieces = *((__gm__ uint32_t*)tiling + 1);  // [pieces]
    uint32_t start = *((__gm__ uint32_t*)tiling + 2);   // [start]
    AscendC::GlobalTensor<half> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ half*)x);
    yGm.SetGlobalBuffer((__gm__ half*)y);
    for (uint32_t i = start; i < length * pieces; ++i) yGm.SetValue(i, xGm.GetValue(i) + xGm.GetValue(i));
}
