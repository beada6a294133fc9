// c = a @ b from the cube's own instructions. The cores take the tiles of c in turn, and each tile goes
// GM -> L1 (DataCopy) -> L0A and L0B (LoadData) -> L0C (Mmad) -> GM (Fixpipe).
#include "kernel_operator.h"

using namespace AscendC;

// A fractal of half is 16 x 16.
constexpr uint32_t SIDE = 16;
constexpr uint32_t FRACTAL = SIDE * SIDE;
// With these, Fixpipe moves each fractal out as soon as the last Mmad has finished it.
constexpr uint8_t KEEP_UNIT_FLAG = 2;
constexpr uint8_t TURN_UNIT_FLAG = 3;

__aicore__ inline uint32_t Fractals(uint32_t length) { return (length + SIDE - 1) / SIDE; }
__aicore__ inline uint32_t Least(uint32_t a, uint32_t b) { return a < b ? a : b; }

class KernelMatmul {
public:
    __aicore__ inline void Init(GM_ADDR a, GM_ADDR b, GM_ADDR c, const MatmulCustomTilingData& tiling) {
        t = tiling;
        aGm.SetGlobalBuffer((__gm__ half*)a, uint64_t{t.m} * t.k);
        bGm.SetGlobalBuffer((__gm__ half*)b, uint64_t{t.k} * t.n);
        cGm.SetGlobalBuffer((__gm__ float*)c, uint64_t{t.m} * t.n);
        pipe.InitBuffer(a1Queue, 2, t.tileM * t.panelK * sizeof(half));
        pipe.InitBuffer(b1Queue, 2, t.panelK * t.tileN * sizeof(half));
        pipe.InitBuffer(a2Queue, 2, t.tileM * t.stepK * sizeof(half));
        pipe.InitBuffer(b2Queue, 2, t.stepK * t.tileN * sizeof(half));
        pipe.InitBuffer(cBuffer, t.tileM * t.tileN * sizeof(float));
    }

    __aicore__ inline void Process() {
        const uint32_t across = (t.n + t.tileN - 1) / t.tileN;
        const uint32_t tiles = (t.m + t.tileM - 1) / t.tileM * across;
        for (uint32_t tile = GetBlockIdx(); tile < tiles; tile += GetBlockNum()) {
            const uint64_t row = tile / across * t.tileM, column = tile % across * t.tileN;
            rows = Least(t.tileM, t.m - row);
            columns = Least(t.tileN, t.n - column);
            for (uint64_t start = 0; start < t.k; start += t.panelK) {
                const uint32_t depth = Least(t.panelK, t.k - start);
                CopyIn(a1Queue, aGm[row * t.k + start], rows, depth, t.k);
                CopyIn(b1Queue, bGm[start * t.n + column], depth, columns, t.n);
                MultiplyPanels(start, depth);
            }
            CopyOut(cGm[row * t.n + column]);
        }
    }

private:
    // In NZ, the fractals of each 16 columns lie one below the other.
    template <typename Queue>
    __aicore__ inline void CopyIn(Queue& queue, const GlobalTensor<half>& corner, uint16_t height,
                                  uint16_t width, uint16_t rowStride) {
        LocalTensor<half> panel = queue.template AllocTensor<half>();
        const uint16_t paddedHeight = Fractals(height) * SIDE;
        DataCopy(panel, corner, Nd2NzParams{1, height, width, 0, rowStride, paddedHeight, 1, 0});
        queue.EnQue(panel);
    }

    __aicore__ inline void MultiplyPanels(uint32_t start, uint32_t depth) {
        LocalTensor<half> a1 = a1Queue.DeQue<half>();
        LocalTensor<half> b1 = b1Queue.DeQue<half>();
        for (uint32_t done = 0; done < depth; done += t.stepK) {
            const uint32_t step = Least(t.stepK, depth - done);
            LoadFractals(a2Queue, a1[done * Fractals(rows) * SIDE], Fractals(rows), Fractals(step),
                         Fractals(rows), false);
            LoadFractals(b2Queue, b1[done * SIDE], Fractals(step), Fractals(columns), Fractals(depth), true);
            Multiply(step, start + done == 0, start + done + step == t.k);
        }
        a1Queue.FreeTensor(a1);
        b1Queue.FreeTensor(b1);
    }

    // L0A and L0B hold their fractals row by row; those of b are each transposed.
    template <typename Queue>
    __aicore__ inline void LoadFractals(Queue& queue, const LocalTensor<half>& corner, uint32_t down,
                                        uint8_t across, uint16_t panelHeight, bool transposes) {
        LocalTensor<half> block = queue.template AllocTensor<half>();
        const LoadData2DParams oneRow{0, across, panelHeight, 0, 0, transposes, 0};
        for (uint32_t i = 0; i < down; ++i)
            LoadData(block[i * across * FRACTAL], corner[i * FRACTAL], oneRow);
        queue.EnQue(block);
    }

    __aicore__ inline void Multiply(uint32_t step, bool isFirst, bool isLast) {
        LocalTensor<half> a2 = a2Queue.DeQue<half>();
        LocalTensor<half> b2 = b2Queue.DeQue<half>();
        MmadParams params;
        params.m = rows == 1 ? SIDE : rows;  // with one row, Mmad would expect a plain vector
        params.n = columns;
        params.k = step;
        params.cmatrixInitVal = isFirst;
        params.unitFlag = isLast ? TURN_UNIT_FLAG : KEEP_UNIT_FLAG;
        Mmad(cBuffer.Get<float>(), a2, b2, params);
        // The cube orders successive sums by itself only from ten fractals up.
        if ((params.m / SIDE) * (params.n / SIDE) < 10) PipeBarrier<PIPE_M>();
        a2Queue.FreeTensor(a2);
        b2Queue.FreeTensor(b2);
    }

    __aicore__ inline void CopyOut(const GlobalTensor<float>& corner) {
        FixpipeParamsV220 params;
        params.mSize = rows;
        params.nSize = columns;
        params.srcStride = Fractals(rows) * SIDE;
        params.dstStride = t.n;
        params.unitFlag = TURN_UNIT_FLAG;
        Fixpipe(corner, cBuffer.Get<float>(), params);
    }

    TPipe pipe;
    TQue<TPosition::A1, 1> a1Queue;
    TQue<TPosition::B1, 1> b1Queue;
    TQue<TPosition::A2, 1> a2Queue;
    TQue<TPosition::B2, 1> b2Queue;
    TBuf<TPosition::CO1> cBuffer;
    GlobalTensor<half> aGm, bGm;
    GlobalTensor<float> cGm;
    MatmulCustomTilingData t;
    uint32_t rows, columns;  // of the tile at hand
};

extern "C" __global__ __aicore__ void matmul_custom(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR workspace,
                                                    GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
    GET_TILING_DATA(tilingData, tiling);
    KernelMatmul op;
    op.Init(a, b, c, tilingData);
    op.Process();
}
