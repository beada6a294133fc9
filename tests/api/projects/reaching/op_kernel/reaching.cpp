#include "../habits.h"
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 4096;

extern "C" __global__ __aicore__ void reaching(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(t, tiling);
    GlobalTensor<half> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ half*)x);
    yGm.SetGlobalBuffer((__gm__ half*)y);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, TILE * sizeof(half));
    const LocalTensor<half> tile = buffer.Get<half>();
    const auto copy = [&](uint64_t to, uint64_t from, uint32_t count) {
        const DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(half)), 0, 0, 0};
        DataCopyPad(tile, xGm[from], bytes, DataCopyPadExtParams<half>{false, 0, 0, 0});  // reads
        PipeBarrier<PIPE_ALL>();
        for (int step = 0; t.habit == IS_SLOW && step < 200000; ++step) tile.GetValue(0);
        DataCopyPad(yGm[to], tile, bytes);
        PipeBarrier<PIPE_ALL>();
    };
    if (t.habit == READS_THE_END) return copy(0, t.length - 32, 32);
    const uint32_t last = t.habit == READS_THE_END_IN_32_BITS ? t.length - 32 : 0;  // cuts
    if (t.habit == READS_THE_END_IN_32_BITS) return copy(0, last, 32);

    uint64_t length = t.length, share = t.share;
    if (t.habit == ALL_COUNTS_IN_32_BITS || t.habit == ALL_COUNTS_IN_31_BITS) {
        length = t.habit == ALL_COUNTS_IN_32_BITS ? t.narrowLength : (t.narrowLength * 2 & INT32_MAX) / 2;
        share = (length + GetBlockNum() - 1) / GetBlockNum();
    }
    const uint64_t begin = GetBlockIdx() * share, end = begin + share < length ? begin + share : length;
    if (begin >= end) return;
    if (t.habit == WRITES_THROUGH_A_POINTER) {
        for (uint64_t at = 0; GetBlockIdx() == 0 && at < length; ++at)
            ((__gm__ half*)y)[at] = ((__gm__ half*)x)[at];
        return;
    }
    uint64_t tiles = (end - begin + TILE - 1) / TILE;
    if (t.habit == COUNTS_TILES_IN_8_BITS) tiles = static_cast<uint8_t>(tiles);
    for (uint64_t at = begin; tiles > 0; --tiles, at += TILE) copy(at, at, end - at < TILE ? end - at : TILE);
}
