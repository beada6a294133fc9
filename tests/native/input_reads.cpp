#include "kernel_operator.h"
using namespace AscendC;

// Sums `count` elements from `first` on, `step` apart, through a view of `declared` elements, in two rounds.
__global__ __aicore__ void sum(GM_ADDR x, GM_ADDR y, int declared, int first, int step, int count) {
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x, declared);
    yGm.SetGlobalBuffer((__gm__ float*)y);
    float total = 0;
    for (int round = 0; round < 2; ++round) {
        for (int i = 0; i < count; ++i) total += xGm.GetValue(first + i * step);
        PipeBarrier<PIPE_V>();
    }
    yGm.SetValue(GetBlockIdx() * 16, total);
}
