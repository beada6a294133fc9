// y = 2x. `mode` says which member is left unset: 1 a flag, 2 a sum, 3 an offset, 4 one that is only copied.
#include "kernel_operator.h"
using namespace AscendC;

struct Doubling {
    __aicore__ inline Doubling() {}
    __aicore__ inline void Process(GM_ADDR x, GM_ADDR y) {
        GlobalTensor<float> xGm, yGm;
        xGm.SetGlobalBuffer((__gm__ float*)x);
        yGm.SetGlobalBuffer((__gm__ float*)y);
        pipe.InitBuffer(buffer, 32);
        LocalTensor<float> tile = buffer.Get<float>();
        DataCopy(tile, xGm[offset], 8);  // offset
        PipeBarrier<PIPE_ALL>();
        if (negates) Muls(tile, tile, -1.0f, 8);  // flag
        Muls(tile, tile, float(step + 4), 8);
        sum += 1;  // sum
        Muls(tile, tile, sum, 8);
        spare_copy = spare;
        PipeBarrier<PIPE_ALL>();
        DataCopy(yGm, tile, 8);
    }

    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    bool negates;
    int8_t step;
    float sum;
    uint32_t offset, spare, spare_copy;
};

extern "C" __global__ __aicore__ void doubling(GM_ADDR x, GM_ADDR y, int32_t mode) {
    Doubling op;
    op.step = -2;  // the same byte as a member that was never set
    if (mode != 1) op.negates = false;
    if (mode != 2) op.sum = 0;
    if (mode != 3) op.offset = 0;
    if (mode != 4) op.spare = 0;
    op.Process(x, y);
}

// The object is the first thing on the kernel's stack.
struct Small {
    __aicore__ inline Small() {}
    TPipe pipe;
    float sum;
};

extern "C" __global__ __aicore__ void small(GM_ADDR x, GM_ADDR y, int32_t mode) {
    Small op;
    *(__gm__ float*)y = op.sum;
}
