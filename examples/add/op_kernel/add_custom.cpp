// z = x + y. Each core takes one span of the tensors, and works through it a tile at a time.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t BLOCK_BYTES = 32;

template <typename T>
class KernelAdd {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, const AddCustomTilingData& tiling) {
        constexpr uint64_t blockLength = BLOCK_BYTES / sizeof(T);
        const uint64_t core = GetBlockIdx();
        const bool isLong = core < tiling.longCores;
        const uint64_t offset = core * tiling.coreLength + (isLong ? core : tiling.longCores) * blockLength;
        const uint64_t share = tiling.coreLength + (isLong ? blockLength : 0);
        length = offset + share < tiling.totalLength ? share : tiling.totalLength - offset;
        tileLength = tiling.tileLength;

        xGm.SetGlobalBuffer((__gm__ T*)x + offset, length);
        yGm.SetGlobalBuffer((__gm__ T*)y + offset, length);
        zGm.SetGlobalBuffer((__gm__ T*)z + offset, length);
        pipe.InitBuffer(xQueue, tiling.bufferCount, tileLength * sizeof(T));
        pipe.InitBuffer(yQueue, tiling.bufferCount, tileLength * sizeof(T));
        pipe.InitBuffer(zQueue, tiling.bufferCount, tileLength * sizeof(T));
    }

    __aicore__ inline void Process() {
        for (uint64_t start = 0; start < length; start += tileLength) {
            const uint32_t count = length - start < tileLength ? length - start : tileLength;
            CopyIn(start, count);
            Compute(count);
            CopyOut(start, count);
        }
    }

private:
    // DataCopyPad moves an exact number of bytes. DataCopy would round the tail down to 32 B.
    __aicore__ inline DataCopyExtParams Exactly(uint32_t count) {
        return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    }

    __aicore__ inline void CopyIn(uint64_t start, uint32_t count) {
        const DataCopyPadExtParams<T> noPadding{false, 0, 0, 0};
        LocalTensor<T> xLocal = xQueue.AllocTensor<T>();
        LocalTensor<T> yLocal = yQueue.AllocTensor<T>();
        DataCopyPad(xLocal, xGm[start], Exactly(count), noPadding);
        DataCopyPad(yLocal, yGm[start], Exactly(count), noPadding);
        xQueue.EnQue(xLocal);
        yQueue.EnQue(yLocal);
    }

    __aicore__ inline void Compute(uint32_t count) {
        LocalTensor<T> xLocal = xQueue.DeQue<T>();
        LocalTensor<T> yLocal = yQueue.DeQue<T>();
        LocalTensor<T> zLocal = zQueue.AllocTensor<T>();
        Add(zLocal, xLocal, yLocal, count);
        zQueue.EnQue(zLocal);
        xQueue.FreeTensor(xLocal);
        yQueue.FreeTensor(yLocal);
    }

    __aicore__ inline void CopyOut(uint64_t start, uint32_t count) {
        LocalTensor<T> zLocal = zQueue.DeQue<T>();
        DataCopyPad(zGm[start], zLocal, Exactly(count));
        zQueue.FreeTensor(zLocal);
    }

    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue, yQueue;
    TQue<TPosition::VECOUT, 1> zQueue;
    GlobalTensor<T> xGm, yGm, zGm;
    uint64_t length;
    uint32_t tileLength;
};

extern "C" __global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace,
                                                 GM_ADDR tiling) {
    GET_TILING_DATA(tilingData, tiling);
    KernelAdd<DTYPE_X> op;
    op.Init(x, y, z, tilingData);
    op.Process();
}
