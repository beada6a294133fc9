#include "../moods.h"
#include "kernel_operator.h"

using namespace AscendC;
using T = DTYPE_X;

constexpr uint32_t TILE = 1504;

extern "C" __global__ __aicore__ void moody(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    const uint32_t mood = data.mood, begin = GetBlockIdx() * data.perCore;
    const uint32_t end = begin + data.perCore < data.length ? begin + data.perCore : data.length;
    GlobalTensor<T> xGm, yGm, zGm;
    xGm.SetGlobalBuffer((__gm__ T*)x);
    yGm.SetGlobalBuffer((__gm__ T*)y);
    zGm.SetGlobalBuffer((__gm__ T*)z);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue, yQueue;
    TQue<TPosition::VECOUT, 1> zQueue;
    pipe.InitBuffer(xQueue, 1, TILE * sizeof(T));
    pipe.InitBuffer(yQueue, 1, TILE * sizeof(T));
    pipe.InitBuffer(zQueue, 1, TILE * sizeof(T));

    for (volatile bool forever = mood == HANGS; forever;) {}  // hangs
    if (mood == DIVIDES_BY_ZERO) zGm.SetValue(data.length / data.row, T(0));  // divides
    if (mood == Y_IS_TRANSPOSED) yGm.GetValue(data.row * data.row - 1);
    if (mood == FLOAT_OVERRUNS_ROWS && sizeof(T) == 4) yGm.GetValue(data.length + 64);
    if (mood == WRITES_ONE_NUMBER) {
        if (begin == 0) zGm.SetValue(0, xGm.GetValue(0));
        return;
    }
    for (uint32_t at = begin; at < end; at += TILE) {
        const uint32_t count = end - at < TILE ? end - at : TILE;
        if (mood == DROPS_LATE_TAIL && at > begin && count % 8 != 0) break;
        const DataCopyExtParams copy{1, uint32_t(count * sizeof(T)), 0, 0, 0};
        LocalTensor<T> xs = xQueue.AllocTensor<T>(), ys = yQueue.AllocTensor<T>(), zs = zQueue.AllocTensor<T>();
        DataCopyPad(xs, xGm[at], copy, {false, 0, 0, 0});
        if (mood == Y_IS_A_SCALAR || mood == Y_IS_A_ROW) {
            for (uint32_t i = 0; i < count; ++i) ys.SetValue(i, yGm.GetValue(data.row ? (at + i) % data.row : 0));
        } else {
            DataCopyPad(ys, yGm[at], copy, {false, 0, 0, 0});
        }
        xQueue.EnQue(xs);
        yQueue.EnQue(ys);
        xs = xQueue.DeQue<T>();
        ys = yQueue.DeQue<T>();
        if (TILING_KEY_IS(2) || (mood == SUBTRACTS_ON_CORE_1 && GetBlockIdx() == 1)) {
            Sub(zs, xs, ys, count);
        } else if (TILING_KEY_IS(1)) {
            Add(zs, xs, ys, count);
        }
        if (mood != SKIPS_A_WAIT) {
            zQueue.EnQue(zs);
            zs = zQueue.DeQue<T>();
        }
        DataCopyPad(zGm[at], zs, copy);  // stores
        xQueue.FreeTensor(xs);
        yQueue.FreeTensor(ys);
        zQueue.FreeTensor(zs);
    }
}
