// One block of a matrix product on a cube core: from GM to L1 to L0, summed in L0C, and back to GM.
#ifndef FLASH_ATTENTION_CUBE_H
#define FLASH_ATTENTION_CUBE_H

#include <type_traits>

#include "flash_attention_sizes.h"

namespace oncube {

using namespace AscendC;

constexpr uint32_t FRACTAL = 16;  // the cube works on fractals: 16 lines of 32 B
constexpr uint8_t BUFFER_NUM = 2;
constexpr uint8_t WITHIN_AI_CORE = 2;            // a flag between a cube core and its vector cores
constexpr int64_t MAX_PITCH = 65535;             // that a copy from ND to NZ can step over
constexpr uint32_t MIN_UNGUARDED_FRACTALS = 10;  // a smaller Mmad needs a barrier before the next
constexpr uint8_t UNIT_FLAG_KEEP = 2;            // unit flags hand L0C from Mmad to Fixpipe and back
constexpr uint8_t UNIT_FLAG_TURN = 3;
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
constexpr bool L0A_IS_NZ = true;  // Ascend 950
#else
constexpr bool L0A_IS_NZ = false;
#endif

// A row-major matrix in GM, from the first element that matters.
template <typename T>
struct Matrix {
    GlobalTensor<T> data;
    int64_t start, pitch;
};

// A part of a factor in L1. Once all its depth has been fed to L0, it can be fed again.
template <typename T>
struct Panel {
    LocalTensor<T> data;
    uint32_t depth = 0, fed = 0;
};

// The way of one factor into L0A or L0B. Its lines are the rows of A, or the columns of B, and run along K.
// A factor is TURNED if its lines are columns in GM, as those of a plain B are.
template <typename T, TPosition L1, TPosition L0>
class Feeder {
    static constexpr uint32_t WIDTH = 32 / sizeof(T);  // of a fractal
    static constexpr uint32_t FRACTAL_SIZE = FRACTAL * WIDTH;
    static constexpr uint32_t SQUARE = WIDTH > FRACTAL ? WIDTH : FRACTAL;  // what is transposed at once
    static constexpr bool K_IS_OUTER = L0 == TPosition::B2 || L0A_IS_NZ;   // among L0's fractals

public:
    __aicore__ inline void Init(TPipe& pipe, uint8_t l1Buffers, uint32_t l1Size, uint32_t l0Size) {
        pipe.InitBuffer(l1Queue, l1Buffers, l1Size * sizeof(T));
        pipe.InitBuffer(l0Queue, BUFFER_NUM, l0Size * sizeof(T));
    }

    // Starts to copy `depth` of K, from `firstK` on, into L1.
    template <bool TURNED>
    __aicore__ inline void Load(const Matrix<T>& matrix, uint32_t lines, int64_t firstK, uint32_t depth) {
        const LocalTensor<T> local = l1Queue.template AllocTensor<T>();
        if constexpr (!TURNED) {
            LoadAsNz(local, matrix, firstK, lines, depth, Padded(lines, FRACTAL));
        } else if constexpr (sizeof(T) == sizeof(float)) {
            // In strips of 16 rows, so that the two fractals of each square lie side by side.
            for (uint32_t row = 0; row < depth; row += FRACTAL) {
                LoadAsNz(local[row * Padded(lines, FRACTAL)], matrix, (firstK + row) * matrix.pitch,
                         Smaller(FRACTAL, depth - row), lines, FRACTAL);
            }
        } else {
            LoadAsNz(local, matrix, firstK * matrix.pitch, depth, lines, Padded(depth, SQUARE));
        }
        l1Queue.EnQue(local);
    }

    // The oldest load, which brought `depth` of K.
    __aicore__ inline Panel<T> Take(uint32_t depth) { return {l1Queue.template DeQue<T>(), depth}; }
    __aicore__ inline void Release(Panel<T>& panel) { l1Queue.FreeTensor(panel.data); }

    // Moves the panel's next `k` into L0. The caller frees that.
    template <bool TURNED>
    __aicore__ inline LocalTensor<T> Feed(Panel<T>& panel, uint32_t lines, uint32_t k) {
        const LocalTensor<T> local = l0Queue.template AllocTensor<T>();
        if constexpr (TURNED) {
            Transpose(local, panel, Pieces(lines, FRACTAL), Pieces(k, SQUARE));
        } else {
            Copy(local, panel, Pieces(lines, FRACTAL), Pieces(k, WIDTH));
        }
        panel.fed = (panel.fed + k) % panel.depth;
        l0Queue.EnQue(local);
        return l0Queue.template DeQue<T>();
    }
    __aicore__ inline void Free(LocalTensor<T>& local) { l0Queue.FreeTensor(local); }

private:
    // L1 holds a matrix as NZ: columns of fractals, each `height` rows high, one after another.
    __aicore__ inline void LoadAsNz(const LocalTensor<T>& dst, const Matrix<T>& src, int64_t offset,
                                    uint32_t rows, uint32_t columns, uint32_t height) {
        const bool rowByRow = src.pitch < 1 || src.pitch > MAX_PITCH;
        Nd2NzParams params;
        params.ndNum = 1;
        params.nValue = rowByRow ? 1 : rows;
        params.dValue = columns;
        params.srcNdMatrixStride = 0;
        params.srcDValue = rowByRow ? columns : src.pitch;
        params.dstNzC0Stride = height;
        params.dstNzNStride = 1;
        params.dstNzMatrixStride = 0;
        for (int64_t row = 0; row < rows; row += params.nValue) {
            DataCopy(dst[row * WIDTH], src.data[src.start + offset + row * src.pitch], params);
        }
    }

    // Sizes count fractals: `across` the lines, and `deep` along K.
    __aicore__ inline void Copy(const LocalTensor<T>& dst, const Panel<T>& panel, uint32_t across,
                                uint32_t deep) {
        const LocalTensor<T> src = panel.data[panel.fed * across * FRACTAL];
        LoadData2DParams params;
        params.srcStride = 1;
        if constexpr (K_IS_OUTER) {
            params.repeatTimes = across * deep;
            LoadData(dst, src, params);
        } else if (across < deep) {
            params.repeatTimes = deep;
            params.srcStride = across;
            for (uint32_t i = 0; i < across; ++i)
                LoadData(dst[i * deep * FRACTAL_SIZE], src[i * FRACTAL_SIZE], params);
        } else {
            params.repeatTimes = across;
            params.dstGap = deep - 1;
            for (uint32_t i = 0; i < deep; ++i)
                LoadData(dst[i * FRACTAL_SIZE], src[i * across * FRACTAL_SIZE], params);
        }
    }

    // A square is one fractal of 16-bit numbers. It is two along K of floats, and two across the lines of
    // int8.
    __aicore__ inline void Transpose(const LocalTensor<T>& dst, const Panel<T>& panel, uint32_t across,
                                     uint32_t squares) {
        constexpr uint32_t fractalsPerSquare = SQUARE / WIDTH;  // along K
        const uint32_t lineStep = K_IS_OUTER ? 1 : squares * fractalsPerSquare;
        const uint32_t depthStep = K_IS_OUTER ? across : 1;
        const uint32_t height = Pieces(panel.depth, SQUARE);
        for (uint32_t i = 0; i < squares; ++i) {
            const uint32_t row = panel.fed / SQUARE + i, first = i * fractalsPerSquare * depthStep;
            const LocalTensor<T> to = dst[first * FRACTAL_SIZE];
            if constexpr (sizeof(T) == 2) {
                LoadData2DParams params;
                params.repeatTimes = across;
                params.srcStride = height;
                params.dstGap = lineStep - 1;
                params.ifTranspose = true;
                LoadData(to, panel.data[row * FRACTAL_SIZE], params);
            } else if constexpr (sizeof(T) == 4) {
                Squares(to, panel.data[row * across * SQUARE * SQUARE], across, 1, lineStep, depthStep);
            } else {
                const LocalTensor<T> from = panel.data[row * SQUARE * SQUARE];
                if (across > 1) Squares(to, from, across / 2, height, 2 * lineStep, lineStep);
                if (across % 2 == 0) continue;
                // The unwanted half of the last square goes behind the fractals that count.
                const uint32_t last = first + (across - 1) * lineStep;
                Squares(dst[last * FRACTAL_SIZE], from[across / 2 * height * SQUARE * SQUARE], 1, 1, 1,
                        across * squares + i - last);
            }
        }
    }

    // In L1 the steps count squares, and in L0 fractals.
    __aicore__ inline void Squares(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count,
                                   uint32_t srcStep, uint32_t dstStep, uint32_t halfStep) {
        LoadData2dTransposeParams params;
        params.repeatTimes = count;
        params.srcStride = srcStep;
        params.dstGap = dstStep - 1;
        params.dstFracGap = halfStep - 1;
        LoadDataWithTranspose(dst, src, params);
    }

    TQue<L1, BUFFER_NUM> l1Queue;
    TQue<L0, 1> l0Queue;
};

// Sums a block of the result from panels of `a` and `b`. Blocks use the parts of L0C in turn.
template <typename T>
class Multiplier {
public:
    using Sum = std::conditional_t<sizeof(T) == 1, int32_t, float>;

    __aicore__ inline void Init(TPipe& pipe, uint32_t blockSize, uint32_t baseK, uint32_t sumBuffers) {
        this->blockSize = blockSize;
        this->baseK = baseK;
        sumsSize = sumBuffers * blockSize;
        pipe.InitBuffer(sumsBuffer, sumsSize * sizeof(Sum));
    }

    template <bool A_TURNED, bool B_TURNED>
    __aicore__ inline void Multiply(Panel<T>& aPanel, Panel<T>& bPanel, uint32_t rows, uint32_t columns,
                                    uint32_t depth, bool isFirst = true, bool isLast = true) {
        for (uint32_t done = 0; done < depth; done += baseK) {
            const uint32_t k = Smaller(baseK, depth - done);
            LocalTensor<T> left = a.template Feed<A_TURNED>(aPanel, rows, k);
            LocalTensor<T> right = b.template Feed<B_TURNED>(bPanel, columns, k);
            MmadParams params;
            // An m of 1 would mean a vector, which is laid out differently.
            params.m = rows == 1 ? FRACTAL : rows;
            params.n = columns;
            params.k = k;
            params.kDirectionAlign = A_TURNED && sizeof(T) == sizeof(float);
            params.cmatrixInitVal = isFirst && done == 0;
            params.unitFlag = isLast && done + k == depth ? UNIT_FLAG_TURN : UNIT_FLAG_KEEP;
            Mmad(sumsBuffer.template Get<Sum>()[sumsStart], left, right, params);
            if (rows / FRACTAL * (columns / FRACTAL) < MIN_UNGUARDED_FRACTALS) {
                PipeBarrier<PIPE_M>();
            }
            a.Free(left);
            b.Free(right);
        }
    }

    template <typename Out>
    __aicore__ inline void Store(const Matrix<Out>& c, uint32_t rows, uint32_t columns, bool relu = false) {
        FixpipeParamsV220 params;
        params.mSize = rows;
        params.nSize = columns;
        params.srcStride = Padded(rows, FRACTAL);
        params.dstStride = c.pitch;
        params.reluEn = relu;
        params.unitFlag = UNIT_FLAG_TURN;
        if constexpr (!std::is_same_v<Out, Sum>) {
            params.quantPre = std::is_same_v<Out, half> ? QuantMode_t::F322F16 : QuantMode_t::F322BF16;
        }
        Fixpipe(c.data[c.start], sumsBuffer.template Get<Sum>()[sumsStart], params);
        sumsStart = (sumsStart + blockSize) % sumsSize;
    }

    Feeder<T, TPosition::A1, TPosition::A2> a;
    Feeder<T, TPosition::B1, TPosition::B2> b;

private:
    TBuf<TPosition::CO1> sumsBuffer;
    uint32_t baseK, blockSize, sumsSize, sumsStart = 0;
};

}  // namespace oncube

#endif  // FLASH_ATTENTION_CUBE_H
