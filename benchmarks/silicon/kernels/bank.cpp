// The same Add again and again, at the given bytes of UB. The time between the two clock readings counts.
#include "common.h"

extern "C" __global__ __vector__ void bank(uint32_t calls, uint32_t repeats, uint32_t src0, uint32_t src1,
                                           uint32_t dst, uint32_t src0_blk, uint32_t src0_rep) {
    constexpr uint64_t kLanes = 64;
    const uint32_t count = repeats * kLanes;
    const LocalTensor<float> left(TPosition::VECCALC, src0, count), right(TPosition::VECCALC, src1, count);
    const LocalTensor<float> sum(TPosition::VECCALC, dst, count);
    Duplicate(left, 1.0f, count);
    Duplicate(right, 2.0f, count);
    const BinaryRepeatParams strides(1, src0_blk, 1, 8, src0_rep, 8);
    PipeBarrier<PIPE_ALL>();
    GetSystemCycle();
    for (uint32_t call = 0; call < calls; ++call) Add(sum, left, right, kLanes, repeats, strides);
    PipeBarrier<PIPE_ALL>();
    GetSystemCycle();
}
