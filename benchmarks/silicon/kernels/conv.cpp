// A 3 x 3 convolution with stride 1 and padding 1. x and z are NC1HWC0, and w is [C1 x 9][filters][16].
// One load is one block of 16 channels, and a step is one row of the filter. An image is whole tiles.
#include "cube_pipeline.h"

struct Convolution : Region {
    static constexpr uint32_t kSide = 3, kBaseK = kSide * kFractal, stepsA = kSide, stepsB = kSide;
    GlobalTensor<half> x, w, z;
    uint32_t height, width, channels, filters, steps;

    // The rows of its image that a tile's windows touch.
    struct Band {
        uint32_t image, pixel, top, rows;
        uint8_t padTop, padBottom;
    };

    __aicore__ inline Band BandOf(uint32_t tile) const {
        const uint32_t pixel = Row(tile) % (height * width), first = pixel / width,
                       last = (pixel + kBaseM - 1) / width;
        const uint8_t padTop = first == 0, padBottom = last == height - 1;
        return {Row(tile) / (height * width),
                pixel,
                first - 1 + padTop,
                last - first + kSide - padTop - padBottom,
                padTop,
                padBottom};
    }

    __aicore__ inline void LoadA(LocalTensor<half> l1, uint32_t tile, uint32_t step) const {
        const Band band = BandOf(tile);
        const uint32_t plane = band.image * channels / kFractal + step / kSide;
        DataCopy(l1, x[(plane * height + band.top) * width * kFractal], band.rows * width * kFractal);
    }

    __aicore__ inline void LoadB(LocalTensor<half> l1, uint32_t tile, uint32_t step) const {
        DataCopy(l1, w[(step * kSide * filters + Column(tile)) * kFractal],
                 DataCopyParams(kSide * kSide, kBaseN, filters - kBaseN, 0));
    }

    __aicore__ inline void FeedA(LocalTensor<half> l0, LocalTensor<half> l1, uint32_t tile,
                                 uint32_t step) const {
        const Band band = BandOf(tile);
        const uint8_t pads[] = {1, 1, band.padTop, band.padBottom};
        LoadData(
            l0, l1,
            LoadData3DParamsV2<half>(pads, band.rows, width, kFractal, kBaseK, kBaseM, step * kBaseK,
                                     band.pixel % width, 1, 1, kSide, kSide, 1, 1, false, false, half(0)));
    }

    __aicore__ inline void Store(LocalTensor<float> sums, uint32_t tile) const {
        const Band band = BandOf(tile);
        const uint32_t at = (band.image * filters + Column(tile)) * height * width + band.pixel * kFractal;
        Fixpipe<half, float, CFG_NZ>(z[at], sums, DrainParams<half>(height * width));
    }
};

extern "C" __global__ __cube__ void conv(GM_ADDR x, GM_ADDR w, GM_ADDR z, uint32_t batch, uint32_t height,
                                         uint32_t width, uint32_t channels, uint32_t filters,
                                         uint32_t single_m, uint32_t single_n) {
    const Region region(batch * height * width, filters, single_m, single_n);
    const uint32_t steps = channels / kFractal * Convolution::kSide;
    MultiplyTiles(Convolution{region, Global<half>(x), Global<half>(w), Global<half>(z), height, width,
                              channels, filters, steps});
}
