// Turns an m x n matrix of halves into NZ through UB. A vector copy scatters each row of a tile to eight
// blocks that are `dst_blk` blocks apart.
#include "common.h"

constexpr uint32_t kBlock = 16, kTileN = 128, kBuffers = 2;

extern "C" __global__ __vector__ void nd2nz(GM_ADDR x, GM_ADDR z, uint32_t m, uint32_t n, uint32_t tile_m,
                                            uint32_t dst_blk, uint32_t column_bands) {
    const auto xGm = Global<half>(x), zGm = Global<half>(z);
    const uint32_t bandM = Pieces(m, GetBlockNum() / column_bands * kBlock) * kBlock,
                   bandN = n / column_bands;
    const uint32_t top = GetBlockIdx() / column_bands * bandM, bottom = Smaller(top + bandM, m);
    const uint32_t left = GetBlockIdx() % column_bands * bandN;
    const uint32_t ndCount = tile_m * kTileN, nzCount = dst_blk * kTileN;
    SetAll<HardEvent::V_MTE2>(kBuffers);
    SetAll<HardEvent::MTE3_V>(kBuffers);
    uint32_t turn = 0;
    for (uint32_t row = top; row < bottom; row += tile_m) {
        const uint32_t rows = Smaller(tile_m, bottom - row);
        for (uint32_t column = left; column < left + bandN; column += kTileN, turn ^= 1) {
            const LocalTensor<half> nd(TPosition::VECIN, turn * ndCount * sizeof(half), ndCount);
            const LocalTensor<half> nz(TPosition::VECOUT,
                                       (kBuffers * ndCount + turn * nzCount) * sizeof(half), nzCount);
            WaitFlag<HardEvent::V_MTE2>(turn);
            DataCopy(nd, xGm[row * n + column],
                     DataCopyParams(rows, kTileN / kBlock, (n - kTileN) / kBlock, 0));
            Order<HardEvent::MTE2_V>(turn);
            WaitFlag<HardEvent::MTE3_V>(turn);
            Copy(nz, nd, uint64_t{kTileN}, rows, CopyRepeatParams(dst_blk, 1, 1, kTileN / kBlock));
            SetFlag<HardEvent::V_MTE2>(turn);
            Order<HardEvent::V_MTE3>(turn);
            DataCopy(zGm[column * m + row * kBlock], nz,
                     DataCopyParams(kTileN / kBlock, rows, dst_blk - rows, m - rows));
            SetFlag<HardEvent::MTE3_V>(turn);
        }
    }
    WaitAll<HardEvent::V_MTE2>(kBuffers);
    WaitAll<HardEvent::MTE3_V>(kBuffers);
}
