// c = a times b transposed, on halves, with hand-written loads. Sizes are whole tiles and whole loads.
#include "cube_pipeline.h"

template <typename Out>
struct Product : Region {
    static constexpr uint32_t kBaseK = 64;
    GlobalTensor<half> a, b;
    GlobalTensor<Out> c;
    uint32_t n, k, steps, stepsA, stepsB;

    __aicore__ inline void LoadA(LocalTensor<half> l1, uint32_t tile, uint32_t step) const {
        DataCopy(l1, a[Row(tile) * k + step * kBaseK],
                 Nd2NzParams(1, kBaseM, stepsA * kBaseK, 0, k, kBaseM, 1, 0));
    }

    __aicore__ inline void LoadB(LocalTensor<half> l1, uint32_t tile, uint32_t step) const {
        DataCopy(l1, b[Column(tile) * k + step * kBaseK],
                 Nd2NzParams(1, kBaseN, stepsB * kBaseK, 0, k, kBaseN, 1, 0));
    }

    // L1 holds columns of fractals, and L0A wants rows of them.
    __aicore__ inline void FeedA(LocalTensor<half> l0, LocalTensor<half> l1, uint32_t, uint32_t step) const {
        constexpr uint32_t kDown = kBaseM / kFractal, kAcross = kBaseK / kFractal;
        for (uint32_t i = 0; i < kAcross; ++i) {
            const LoadData2DParams column((step * kAcross + i) * kDown, kDown, 1, 0, kAcross - 1, false, 0);
            LoadData(l0[i * kFractal * kFractal], l1, column);
        }
    }

    __aicore__ inline void Store(LocalTensor<float> sums, uint32_t tile) const {
        Fixpipe(c[Row(tile) * n + Column(tile)], sums, DrainParams<Out>(n));
    }
};

template <typename Out>
__aicore__ inline void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR c, Region region, uint32_t n, uint32_t k,
                                uint32_t stepsA, uint32_t stepsB) {
    const uint32_t steps = k / Product<Out>::kBaseK;
    MultiplyTiles(
        Product<Out>{region, Global<half>(a), Global<half>(b), Global<Out>(c), n, k, steps, stepsA, stepsB});
}

extern "C" __global__ __cube__ void mmad(GM_ADDR a, GM_ADDR b, GM_ADDR c, uint32_t m, uint32_t n, uint32_t k,
                                         uint32_t single_m, uint32_t single_n, uint32_t step_ka,
                                         uint32_t step_kb) {
    Multiply<half>(a, b, c, Region(m, n, single_m, single_n), n, k, step_ka, step_kb);
}

extern "C" __global__ __cube__ void mmad_to_float(GM_ADDR a, GM_ADDR b, GM_ADDR c, uint32_t m, uint32_t n,
                                                  uint32_t k, uint32_t single_m, uint32_t single_n,
                                                  uint32_t step_ka, uint32_t step_kb) {
    Multiply<float>(a, b, c, Region(m, n, single_m, single_n), n, k, step_ka, step_kb);
}
