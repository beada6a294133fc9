#include "kernel_operator.h"

using namespace AscendC;

struct Line {
    uint8_t length;
    float slope;
    int64_t offset;
};
enum class Direction : int8_t { minus = -1, plus = 1 };

template <typename T>
__aicore__ inline void Store(GM_ADDR address, int64_t index, T value) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    tensor.SetValue(index, value);  // [put]
}

__global__ __aicore__ void scalars(GM_ADDR out, int8_t a, uint64_t b, half c, bfloat16_t d, double e, bool f, Direction g) {
    const double values[] = {double(a), double(b), float(c), float(d), e, double(f), double(g)};
    for (int i = 0; i < 7; ++i) Store(out, i, values[i]);
}

__global__ __aicore__ void by_value(__gm__ float* out, Line line) {
    for (int i = 0; i < line.length; ++i) Store<float>((GM_ADDR)out, i, line.slope * i + line.offset);
}

namespace inner {
__global__ __aicore__ void by_address(__gm__ float* out, const __gm__ Line* line) {
    Store<float>((GM_ADDR)out, 0, line ? line->slope : -1);
}
}  // namespace inner

__global__ __aicore__ void are_same(GM_ADDR a, GM_ADDR b) { Store<int32_t>(b, 0, a == b); }

__global__ __aicore__ void divide(GM_ADDR out, int divisor) { Store<int32_t>(out, 0, 8 / divisor); }

template <typename T, int kStep>
__global__ __aicore__ void number_blocks(GM_ADDR out) {
    Store<T>(out, GetBlockIdx() * kStep, GetBlockNum() - GetBlockIdx());
}

extern "C" __global__ __aicore__ void sinh(GM_ADDR out, float x) { Store<float>(out, 0, sinh(x)); }

#ifndef __CCE_KT_TEST__
void divide_do(void* stream, GM_ADDR out) {
    divide<<<1, nullptr, stream>>>(out, long_since_renamed);
}
#endif

#if 0
#if 1
#endif
__global__ __aicore__ void stop(GM_ADDR earlier, GM_ADDR draft) {}
#else
__global__ __aicore__ void stop(int code) { printf("stop %d\n", code); }
#endif

#ifdef NEVER_DEFINED
__global__ __aicore__ void switched_off(GM_ADDR out) {}
#endif
