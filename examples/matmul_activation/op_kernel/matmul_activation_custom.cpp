// y = LeakyRelu(a @ b + bias) on mixed cores. The vector cores take the tiles of y in turn. Each has its cube
// core multiply a tile, and applies the activation while the cube core works for its neighbour.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

constexpr uint32_t FLOATS_PER_BLOCK = 8;
constexpr uint32_t HALVES_PER_BLOCK = 16;

__aicore__ inline uint32_t Least(uint32_t a, uint32_t b) { return a < b ? a : b; }
__aicore__ inline uint32_t RoundedUp(uint32_t length, uint32_t unit) {
    return (length + unit - 1) / unit * unit;
}

class KernelMatmulActivation {
public:
    __aicore__ inline void Init(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR y,
                                const MatmulActivationCustomTilingData& tiling, TPipe& pipe) {
        t = tiling.cube;
        slope = tiling.slope;
        aGm.SetGlobalBuffer((__gm__ half*)a, int64_t{t.M} * t.Ka);
        bGm.SetGlobalBuffer((__gm__ half*)b, int64_t{t.Kb} * t.N);
        biasGm.SetGlobalBuffer((__gm__ float*)bias, t.N);
        yGm.SetGlobalBuffer((__gm__ half*)y, int64_t{t.M} * t.N);
        pipe.InitBuffer(sumQueue, 1, t.baseM * t.baseN * sizeof(float));
        pipe.InitBuffer(yQueue, 2, t.baseM * t.baseN * sizeof(half));
    }

    __aicore__ inline void Process() {
        const uint32_t across = (t.N + t.baseN - 1) / t.baseN;
        const uint32_t tiles = (t.M + t.baseM - 1) / t.baseM * across;
        for (uint32_t tile = GetBlockIdx(); tile < tiles; tile += GetBlockNum() * GetTaskRation()) {
            const uint64_t row = tile / across * t.baseM, column = tile % across * t.baseN;
            rows = Least(t.baseM, t.M - row);
            columns = Least(t.baseN, t.N - column);
            Multiply(row, column);
            Activate();
            CopyOut(yGm[row * t.N + column]);
        }
        mm.End();
    }

    // With ND_ALIGN, each row of a tile in UB is padded to 32 B.
    Matmul<MatmulType<TPosition::GM, CubeFormat::ND, half>, MatmulType<TPosition::GM, CubeFormat::ND, half>,
           MatmulType<TPosition::VECIN, CubeFormat::ND_ALIGN, float>,
           MatmulType<TPosition::GM, CubeFormat::ND, float>>
        mm;

private:
    __aicore__ inline void Multiply(uint64_t row, uint64_t column) {
        mm.SetTail(rows, columns);
        mm.SetTensorA(aGm[row * t.Ka]);
        mm.SetTensorB(bGm[column]);
        mm.SetBias(biasGm[column]);
        mm.Iterate();
        LocalTensor<float> sums = sumQueue.AllocTensor<float>();
        mm.GetTensorC(sums, 0, true);
        sumQueue.EnQue(sums);
    }

    __aicore__ inline void Activate() {
        LocalTensor<float> sums = sumQueue.DeQue<float>();
        LocalTensor<half> y = yQueue.AllocTensor<half>();
        const uint32_t sumPitch = RoundedUp(columns, FLOATS_PER_BLOCK),
                       yPitch = RoundedUp(columns, HALVES_PER_BLOCK);
        LeakyRelu(sums, sums, slope, rows * sumPitch);
        PipeBarrier<PIPE_V>();
        if (sumPitch == yPitch) {
            Cast(y, sums, RoundMode::CAST_RINT, rows * sumPitch);
        } else {
            for (uint32_t i = 0; i < rows; ++i)
                Cast(y[i * yPitch], sums[i * sumPitch], RoundMode::CAST_RINT, columns);
        }
        yQueue.EnQue(y);
        sumQueue.FreeTensor(sums);
    }

    __aicore__ inline void CopyOut(const GlobalTensor<half>& corner) {
        LocalTensor<half> y = yQueue.DeQue<half>();
        const uint32_t rowBytes = columns * sizeof(half), gapBytes = (t.N - columns) * sizeof(half);
        DataCopyPad(corner, y, DataCopyExtParams{static_cast<uint16_t>(rows), rowBytes, 0, gapBytes, 0});
        yQueue.FreeTensor(y);
    }

    TQue<TPosition::VECIN, 1> sumQueue;
    TQue<TPosition::VECOUT, 1> yQueue;
    GlobalTensor<half> aGm, bGm, yGm;
    GlobalTensor<float> biasGm;
    TCubeTiling t;
    float slope;
    uint32_t rows, columns;  // of the tile at hand
};

extern "C" __global__ __aicore__ void matmul_activation_custom(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR y,
                                                               GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(tilingData, tiling);
    TPipe pipe;
    KernelMatmulActivation op;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), op.mm, &tilingData.cube);
    op.Init(a, b, bias, y, tilingData, pipe);
    op.Process();
}
