// Loads an m x n matrix of halves tile by tile, into one buffer and with nothing between the copies.
// The copies race, as those of the published benchmark do.
#include "common.h"

// With `shared`, every core reads all rows past L2; with `rotated`, core i starts at the i-th row of tiles.
template <typename Load>
__aicore__ inline void Sweep(GM_ADDR x, uint32_t m, uint32_t n, uint32_t tileM, uint32_t tileN,
                             uint32_t sweeps, bool shared, bool rotated, Load load) {
    const auto xGm = Global<half>(x, shared);
    const Share own(m);
    const uint32_t begin = shared ? 0 : own.begin, end = shared ? m : own.end;
    const uint32_t slabs = Pieces(end - begin, tileM), firstSlab = rotated ? GetBlockIdx() : 0;
    for (uint32_t slab = 0; slab < sweeps * slabs; ++slab) {
        const uint32_t row = begin + (firstSlab + slab) % slabs * tileM;
        for (uint32_t column = 0; column < n; column += tileN) {
            load(xGm[row * n + column], Smaller(tileM, end - row), Smaller(tileN, n - column));
        }
    }
}

extern "C" __global__ __vector__ void load_ub(GM_ADDR x, uint32_t m, uint32_t n, uint32_t tile_m,
                                              uint32_t tile_n, uint32_t sweeps, uint32_t shared,
                                              uint32_t rotated) {
    const LocalTensor<half> buffer(TPosition::VECIN, 0, tile_m * tile_n);
    Sweep(x, m, n, tile_m, tile_n, sweeps, shared, rotated,
          [&](GlobalTensor<half> from, uint16_t rows, uint32_t columns) {
              const uint32_t rowBytes = columns * sizeof(half), gapBytes = (n - columns) * sizeof(half);
              DataCopyPad(buffer, from, DataCopyExtParams{rows, rowBytes, gapBytes, 0, 0},
                          DataCopyPadExtParams<half>{});
          });
}

extern "C" __global__ __cube__ void load_l1(GM_ADDR x, uint32_t m, uint32_t n, uint32_t tile_m,
                                            uint32_t tile_n, uint32_t sweeps, uint32_t shared,
                                            uint32_t rotated) {
    const LocalTensor<half> buffer(TPosition::A1, 0, tile_m * tile_n);
    Sweep(x, m, n, tile_m, tile_n, sweeps, shared, rotated,
          [&](GlobalTensor<half> from, uint16_t rows, uint16_t columns) {
              DataCopy(buffer, from, Nd2NzParams(1, rows, columns, 0, n, tile_m, 1, 0));
          });
}
