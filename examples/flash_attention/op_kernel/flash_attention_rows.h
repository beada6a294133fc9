// Copies and arithmetic for a tile of rows in UB. Every step ends with its own barrier.
#ifndef FLASH_ATTENTION_ROWS_H
#define FLASH_ATTENTION_ROWS_H

#include "flash_attention_sizes.h"

namespace rowwise {

using namespace AscendC;

constexpr uint32_t BLOCK_BYTES = 32;
constexpr uint32_t BLOCK_FLOATS = 8;
constexpr uint32_t STRIP_FLOATS = 64;                  // what one repeat covers
constexpr uint32_t LONGEST_STEP = 255 * BLOCK_FLOATS;  // a repeat stride has 8 bits
constexpr float LOWEST = -3.4028234e38f;

// At most 255 rows and 255 strips. In UB a row takes `pitch` elements, which is whole blocks in every type.
struct Tile {
    __aicore__ inline Tile(uint32_t rows, uint32_t columns)
        : rows(rows), columns(columns), pitch(Padded(columns, 16)) {}
    __aicore__ inline uint32_t Size() const { return rows * pitch; }

    uint32_t rows, columns, pitch;
};

// DataCopyPad moves an exact number of bytes. It counts a gap in GM in bytes, and one in UB in blocks.
// Rows with no gaps are one burst.
template <typename T>
__aicore__ inline DataCopyExtParams Bursts(uint64_t gmPitch, const Tile& tile, bool isLoad) {
    const uint32_t bytes = tile.columns * sizeof(T);
    const uint32_t gmGap = tile.rows > 1 ? (gmPitch - tile.columns) * sizeof(T) : 0;
    const uint32_t ubGap = (tile.pitch - tile.columns) * sizeof(T) / BLOCK_BYTES;
    if (gmGap == 0 && tile.pitch == tile.columns) return {1, tile.rows * bytes, 0, 0, 0};
    return {static_cast<uint16_t>(tile.rows), bytes, isLoad ? gmGap : ubGap, isLoad ? ubGap : gmGap, 0};
}

template <typename T>
__aicore__ inline void Load(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint64_t srcPitch,
                            const Tile& tile) {
    DataCopyPad(dst, src, Bursts<T>(srcPitch, tile, true), DataCopyPadExtParams<T>{false, 0, 0, 0});
}

template <typename T>
__aicore__ inline void Store(const GlobalTensor<T>& dst, uint64_t dstPitch, const LocalTensor<T>& src,
                             const Tile& tile) {
    DataCopyPad(dst, src, Bursts<T>(dstPitch, tile, false));
}

// To float or from float.
template <typename To, typename From>
__aicore__ inline void Convert(const LocalTensor<To>& dst, const LocalTensor<From>& src, uint32_t count) {
    if constexpr (sizeof(To) == sizeof(From)) {
        Muls(dst, src, 1.0f, count);
    } else {
        Cast(dst, src, sizeof(To) > sizeof(From) ? RoundMode::CAST_NONE : RoundMode::CAST_RINT, count);
    }
    PipeBarrier<PIPE_V>();
}

enum class Op { ADD, SUB, MUL, DIV, MAX };

// How an operand is walked: the floats from one row to the next, and from one strip of a row to the next.
struct Walk {
    LocalTensor<float> tensor;
    uint32_t rowStep, stripStep;
    uint8_t blockStride;
};

__aicore__ inline Walk EveryElement(const LocalTensor<float>& matrix, const Tile& tile) {
    return {matrix, tile.pitch, STRIP_FLOATS, 1};
}

// One instruction, from a row and strip on. Its repeats go down the rows, or along one row.
template <Op op>
__aicore__ inline void Issue(const Walk& dst, const Walk& left, const Walk& right, uint32_t row,
                             uint32_t strip, uint64_t lanes, uint8_t repeats, bool goesDown) {
    const LocalTensor<float> d = dst.tensor[row * dst.rowStep + strip * dst.stripStep];
    const LocalTensor<float> l = left.tensor[row * left.rowStep + strip * left.stripStep];
    const LocalTensor<float> r = right.tensor[row * right.rowStep + strip * right.stripStep];
    const uint8_t dStride = (goesDown ? dst.rowStep : dst.stripStep) / BLOCK_FLOATS;
    const uint8_t lStride = (goesDown ? left.rowStep : left.stripStep) / BLOCK_FLOATS;
    const uint8_t rStride = (goesDown ? right.rowStep : right.stripStep) / BLOCK_FLOATS;
    const BinaryRepeatParams params(dst.blockStride, left.blockStride, right.blockStride, dStride, lStride,
                                    rStride);
    if constexpr (op == Op::ADD) {
        Add(d, l, r, lanes, repeats, params);
    } else if constexpr (op == Op::SUB) {
        Sub(d, l, r, lanes, repeats, params);
    } else if constexpr (op == Op::MUL) {
        Mul(d, l, r, lanes, repeats, params);
    } else if constexpr (op == Op::DIV) {
        Div(d, l, r, lanes, repeats, params);
    } else {
        Max(d, l, r, lanes, repeats, params);
    }
}

// dst = left op right over a tile, in whichever direction takes fewer instructions.
template <Op op>
__aicore__ inline void Sweep(const Walk& dst, const Walk& left, const Walk& right, const Tile& tile) {
    const uint32_t strips = tile.columns / STRIP_FLOATS;
    const uint32_t tail = tile.columns % STRIP_FLOATS;
    if (tile.rows > strips && tile.pitch <= LONGEST_STEP) {
        for (uint32_t strip = 0; strip < strips + (tail > 0); ++strip) {
            Issue<op>(dst, left, right, 0, strip, strip < strips ? STRIP_FLOATS : tail, tile.rows, true);
            if (dst.stripStep == 0) {
                PipeBarrier<PIPE_V>();  // the next strip builds on this one
            }
        }
    } else {
        for (uint32_t row = 0; row < tile.rows; ++row) {
            Issue<op>(dst, left, right, row, 0, STRIP_FLOATS, strips, false);
        }
        PipeBarrier<PIPE_V>();
        for (uint32_t row = 0; tail > 0 && row < tile.rows; ++row) {
            Issue<op>(dst, left, right, row, strips, tail, 1, false);
        }
    }
    PipeBarrier<PIPE_V>();
}

// Between a tile and one number for each of its rows. The scalar unit never has to wait for those numbers.
class RowMath {
public:
    // Takes 74 floats of UB for each row. `mostRows` is a multiple of 8.
    __aicore__ inline void Init(TPipe& pipe, uint32_t mostRows) {
        pipe.InitBuffer(stripBuffer, mostRows * STRIP_FLOATS * sizeof(float));
        pipe.InitBuffer(blockBuffer, mostRows * BLOCK_BYTES);
        pipe.InitBuffer(topBuffer, mostRows * sizeof(float));
        pipe.InitBuffer(sumBuffer, mostRows * sizeof(float));
    }

    // The sum (ADD) or maximum (MAX) of each row: it is folded into one strip, and that is reduced.
    template <Op op>
    __aicore__ inline void Reduce(const LocalTensor<float>& perRow, const LocalTensor<float>& matrix,
                                  const Tile& tile) {
        const Walk folded{stripBuffer.Get<float>(), STRIP_FLOATS, 0, 1};
        Duplicate(folded.tensor, op == Op::MAX ? LOWEST : 0.0f, tile.rows * STRIP_FLOATS);
        PipeBarrier<PIPE_V>();
        Sweep<op>(folded, EveryElement(matrix, tile), folded, tile);
        constexpr int32_t stride = STRIP_FLOATS / BLOCK_FLOATS;
        if constexpr (op == Op::MAX) {
            WholeReduceMax(perRow, folded.tensor, STRIP_FLOATS, tile.rows, 1, 1, stride,
                           ReduceOrder::ORDER_ONLY_VALUE);
        } else {
            WholeReduceSum(perRow, folded.tensor, STRIP_FLOATS, tile.rows, 1, 1, stride);
        }
        PipeBarrier<PIPE_V>();
    }

    // matrix = matrix op the number of its row. Brcb fills a block with each, which a stride of 0 repeats.
    template <Op op>
    __aicore__ inline void Apply(const LocalTensor<float>& matrix, const LocalTensor<float>& perRow,
                                 const Tile& tile) {
        const Walk spread{blockBuffer.Get<float>(), BLOCK_FLOATS, 0, 0};
        Brcb(spread.tensor, perRow, static_cast<uint8_t>(Pieces(tile.rows, BLOCK_FLOATS)), {1, 8});
        PipeBarrier<PIPE_V>();
        Sweep<op>(EveryElement(matrix, tile), EveryElement(matrix, tile), spread, tile);
    }

    // scores = exp(scores - top), which cannot overflow.
    __aicore__ inline void Exponentiate(const LocalTensor<float>& scores, const LocalTensor<float>& top,
                                        const Tile& tile) {
        Apply<Op::SUB>(scores, top, tile);
        Exp(scores, scores, tile.Size());
        PipeBarrier<PIPE_V>();
    }

    // One step of an online softmax. `top` and `total`, which start as LOWEST and 0, take in these scores.
    // The scores become their exponentials, and `rescale` is the factor by which earlier ones have shrunk.
    __aicore__ inline void SoftmaxStep(const LocalTensor<float>& scores, const LocalTensor<float>& top,
                                       const LocalTensor<float>& total, const LocalTensor<float>& rescale,
                                       const Tile& tile) {
        const LocalTensor<float> newTop = topBuffer.Get<float>();
        const LocalTensor<float> sum = sumBuffer.Get<float>();
        Reduce<Op::MAX>(newTop, scores, tile);
        Max(newTop, newTop, top, tile.rows);
        PipeBarrier<PIPE_V>();
        Sub(rescale, top, newTop, tile.rows);
        Exponentiate(scores, newTop, tile);
        Exp(rescale, rescale, tile.rows);
        Muls(top, newTop, 1.0f, tile.rows);
        Reduce<Op::ADD>(sum, scores, tile);
        Mul(total, total, rescale, tile.rows);
        PipeBarrier<PIPE_V>();
        Add(total, total, sum, tile.rows);
        PipeBarrier<PIPE_V>();
    }

private:
    TBuf<TPosition::VECCALC> stripBuffer, blockBuffer, topBuffer, sumBuffer;
};

}  // namespace rowwise

#endif  // FLASH_ATTENTION_ROWS_H
