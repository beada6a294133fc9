// Kernels with a parameter for each mistake that `profile` advises on.
#include "kernel_operator.h"

using namespace AscendC;

// z = x + y, added `rounds` times.
extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t length, uint32_t tile,
                                          uint32_t buffers, uint32_t gap, uint32_t rounds, uint32_t scalar) {
    const uint32_t share = length / GetBlockNum() / 256 * 256, first = GetBlockIdx() * share;
    GlobalTensor<float> xGm, yGm, zGm;
    xGm.SetGlobalBuffer((__gm__ float*)x + first);
    yGm.SetGlobalBuffer((__gm__ float*)y + first);
    zGm.SetGlobalBuffer((__gm__ float*)z + first);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue, yQueue;
    TQue<TPosition::VECOUT, 1> zQueue;
    TBuf<TPosition::VECCALC> spare;
    pipe.InitBuffer(xQueue, buffers, tile * sizeof(float));  // x buffer
    if (gap) pipe.InitBuffer(spare, gap);
    pipe.InitBuffer(yQueue, buffers, tile * sizeof(float));  // y buffer
    pipe.InitBuffer(zQueue, buffers, tile * sizeof(float));  // z buffer
    for (uint32_t at = 0; at < share; at += tile) {
        const uint32_t count = share - at < tile ? share - at : tile;
        LocalTensor<float> xLocal = xQueue.AllocTensor<float>(), yLocal = yQueue.AllocTensor<float>();
        DataCopy(xLocal, xGm[at], count);  // load x
        DataCopy(yLocal, yGm[at], count);  // load y
        xQueue.EnQue(xLocal);
        yQueue.EnQue(yLocal);
        xLocal = xQueue.DeQue<float>();
        yLocal = yQueue.DeQue<float>();
        LocalTensor<float> zLocal = zQueue.AllocTensor<float>();
        if (scalar) {
            for (uint32_t i = 0; i < count; ++i) zLocal.SetValue(i, xLocal(i) + yLocal(i));  // loop
        } else {
            for (uint32_t i = 0; i < rounds; ++i)
                Add(zLocal, xLocal, yLocal, count);  // </script><b id="leak">
        }
        zQueue.EnQue(zLocal);
        xQueue.FreeTensor(xLocal);
        yQueue.FreeTensor(yLocal);
        zLocal = zQueue.DeQue<float>();
        DataCopy(zGm[at], zLocal, count);  // store z
        zQueue.FreeTensor(zLocal);
    }
}

// z = |x| with flags instead of queues. Core 0 does `extra` tiles more than the others' `tiles`.
extern "C" __global__ __aicore__ void absolute(GM_ADDR x, GM_ADDR z, uint32_t tiles, uint32_t extra,
                                               uint32_t buffers, uint32_t bypass) {
    constexpr uint32_t kTile = 4096, kTileBytes = kTile * sizeof(float);
    const uint32_t core = GetBlockIdx(), first = core ? core * tiles + extra : 0;
    GlobalTensor<float> xGm, zGm;
    xGm.SetGlobalBuffer((__gm__ float*)x + first * kTile);
    zGm.SetGlobalBuffer((__gm__ float*)z + first * kTile);
    if (bypass) xGm.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    for (uint32_t id = 0; id < buffers; ++id) SetFlag<HardEvent::MTE3_MTE2>(id);
    for (uint32_t i = 0; i < tiles + (core ? 0 : extra); ++i) {
        const uint32_t id = i % buffers;
        const LocalTensor<float> values(TPosition::VECIN, id * kTileBytes, kTile);
        WaitFlag<HardEvent::MTE3_MTE2>(id);
        DataCopy(values, xGm[i * kTile], kTile);  // load values
        SetFlag<HardEvent::MTE2_V>(id);
        WaitFlag<HardEvent::MTE2_V>(id);
        Abs(values, values, kTile);
        SetFlag<HardEvent::V_MTE3>(id);
        WaitFlag<HardEvent::V_MTE3>(id);
        DataCopy(zGm[i * kTile], values, kTile);
        SetFlag<HardEvent::MTE3_MTE2>(id);
    }
    for (uint32_t id = 0; id < buffers; ++id) WaitFlag<HardEvent::MTE3_MTE2>(id);
}

// Each core reads `tiles` tiles of 64 rows of 512 B. With `shared`, all read the same ones, from tile `turn`
// × core.
extern "C" __global__ __aicore__ void read_rows(GM_ADDR x, uint32_t pitch, uint32_t tiles, uint32_t shared,
                                                uint32_t turn) {
    GlobalTensor<uint8_t> xGm;
    xGm.SetGlobalBuffer(x + (shared ? 0 : GetBlockIdx() * tiles * 64 * pitch));
    for (uint32_t i = 0; i < tiles; ++i) {
        const uint32_t tile = (i + GetBlockIdx() * turn) % tiles;
        const LocalTensor<uint8_t> rows(TPosition::VECIN, i % 4 * 32768, 32768);
        DataCopy(rows, xGm[tile * 64 * pitch], DataCopyParams(64, 16, pitch / 32 - 16, 0));  // load rows
    }
}

// Reads down the columns of a tile whose rows are `pitch` blocks apart.
extern "C" __global__ __aicore__ void read_columns(uint32_t pitch) {
    const LocalTensor<float> tile(TPosition::VECCALC, 0, 16384);
    for (uint32_t i = 0; i < 200; ++i) {
        const LocalTensor<float> column(TPosition::VECCALC, 65536 + i % 2 * 8192, 2048);
        Abs(column, tile, 64, 16, UnaryRepeatParams(1, pitch, 8, 1));  // columns
    }
}

// Each row of z is that of x over its sum. With `ahead`, a row is loaded while the one before is computed.
extern "C" __global__ __aicore__ void normalise(GM_ADDR x, GM_ADDR z, uint32_t rows, uint32_t ahead,
                                                uint32_t fold) {
    constexpr uint32_t kWidth = 4096;
    GlobalTensor<float> xGm, zGm;
    xGm.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * rows * kWidth);
    zGm.SetGlobalBuffer((__gm__ float*)z + GetBlockIdx() * rows * kWidth);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> xQueue;
    TQue<TPosition::VECOUT, 1> zQueue;
    pipe.InitBuffer(zQueue, 2, kWidth * sizeof(float));
    pipe.InitBuffer(xQueue, 1 + ahead, kWidth * sizeof(float));
    for (uint32_t turn = 0; turn < rows + ahead; ++turn) {
        if (turn < rows) {
            LocalTensor<float> next = xQueue.AllocTensor<float>();
            DataCopy(next, xGm[turn * kWidth], kWidth);  // load row
            xQueue.EnQue(next);
        }
        if (turn < ahead) continue;
        LocalTensor<float> row = xQueue.DeQue<float>(), result = zQueue.AllocTensor<float>();
        Abs(result, row, kWidth);
        if (fold) Add(result, result[64], result, 64, kWidth / 64 - 1, {1, 1, 1, 0, 8, 0});
        ReduceSum(result, result, result, fold ? 64 : kWidth);  // sum row
        Muls(result, row, 1 / result.GetValue(0), kWidth);
        xQueue.FreeTensor(row);
        zQueue.EnQue(result);
        result = zQueue.DeQue<float>();
        DataCopy(zGm[(turn - ahead) * kWidth], result, kWidth);
        zQueue.FreeTensor(result);
    }
}
