// y = softmax(x) along the last axis. Each core takes a span of the rows, and works through it a tile at a
// time.
#include "kernel_operator.h"

using namespace AscendC;

// One tile is copied while another is computed.
constexpr int32_t BUFFERS = 2;

template <typename T>
class KernelSoftmax {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, const SoftmaxCustomTilingData& given) {
        tiling = given;
        const uint64_t core = GetBlockIdx();
        const bool isLong = core < tiling.longCores;
        const uint64_t firstRow = core * tiling.coreRows + (isLong ? core : tiling.longCores);
        rows = tiling.coreRows + (isLong ? 1 : 0);

        xGm.SetGlobalBuffer((__gm__ T*)x + firstRow * tiling.columns, rows * tiling.columns);
        yGm.SetGlobalBuffer((__gm__ T*)y + firstRow * tiling.columns, rows * tiling.columns);
        const uint32_t tileBytes = tiling.tileRows * tiling.paddedColumns * sizeof(T);
        pipe.InitBuffer(xQueue, BUFFERS, tileBytes);
        pipe.InitBuffer(yQueue, BUFFERS, tileBytes);
        pipe.InitBuffer(work, tiling.workBytes);
    }

    __aicore__ inline void Process() {
        for (uint64_t row = 0; row < rows; row += tiling.tileRows) {
            const uint32_t count = rows - row < tiling.tileRows ? rows - row : tiling.tileRows;
            CopyIn(row, count);
            Compute(count);
            CopyOut(row, count);
        }
    }

private:
    // The rows are adjacent in GM. In UB, DataCopyPad starts each on a new block.
    __aicore__ inline DataCopyExtParams Rows(uint32_t count) {
        return {static_cast<uint16_t>(count), static_cast<uint32_t>(tiling.columns * sizeof(T)), 0, 0, 0};
    }

    __aicore__ inline void CopyIn(uint64_t row, uint32_t count) {
        const DataCopyPadExtParams<T> zeros{true, 0,
                                            static_cast<uint8_t>(tiling.paddedColumns - tiling.columns), 0};
        LocalTensor<T> xLocal = xQueue.AllocTensor<T>();
        DataCopyPad(xLocal, xGm[row * tiling.columns], Rows(count), zeros);
        xQueue.EnQue(xLocal);
    }

    __aicore__ inline void Compute(uint32_t count) {
        LocalTensor<T> xLocal = xQueue.DeQue<T>();
        LocalTensor<T> yLocal = yQueue.AllocTensor<T>();
        // The last length keeps the padding out of the maximum and the sum.
        const SoftMaxShapeInfo shape{count, tiling.paddedColumns, count, tiling.columns};
        SoftMax(yLocal, xLocal, work.Get<uint8_t>(), tiling.softmax, shape);
        yQueue.EnQue(yLocal);
        xQueue.FreeTensor(xLocal);
    }

    __aicore__ inline void CopyOut(uint64_t row, uint32_t count) {
        LocalTensor<T> yLocal = yQueue.DeQue<T>();
        DataCopyPad(yGm[row * tiling.columns], yLocal, Rows(count));
        yQueue.FreeTensor(yLocal);
    }

    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue;
    TQue<TPosition::VECOUT, 1> yQueue;
    TBuf<TPosition::VECCALC> work;
    GlobalTensor<T> xGm, yGm;
    SoftmaxCustomTilingData tiling;
    uint64_t rows;
};

extern "C" __global__ __aicore__ void softmax_custom(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                     GM_ADDR tiling) {
    GET_TILING_DATA(tilingData, tiling);
    KernelSoftmax<DTYPE_X> op;
    op.Init(x, y, tilingData);
    op.Process();
}
