#include "kernel_operator.h"

extern "C" __global__ __aicore__ void along(GM_ADDR x, GM_ADDR axis, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    AscendC::GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x);
    yGm.SetGlobalBuffer((__gm__ float*)y);
    for (int i = 0; i < 256; ++i) yGm.SetValue(i, xGm.GetValue(i));
}
