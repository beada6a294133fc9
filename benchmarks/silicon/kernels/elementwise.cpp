// Stands in for small built-in operators of one input, whose tiling is not published: even shares of
// whole 512 B lines, and tiles of 32 KiB in double-buffered queues.
#include "common.h"

constexpr uint32_t kTile = 8192, kUnit = 256, kBuffers = 2;

template <typename In, typename Compute>
__aicore__ inline void ForEachTile(GM_ADDR x, GM_ADDR z, uint32_t n, Compute compute) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, kBuffers, kTile * sizeof(In));
    pipe.InitBuffer(outputs, kBuffers, kTile * sizeof(float));
    const Share units(Pieces(n, kUnit));
    const uint32_t end = Smaller(units.end * kUnit, n);
    for (uint32_t at = units.begin * kUnit; at < end; at += kTile) {
        const uint32_t count = Smaller(kTile, end - at);
        LocalTensor<In> in = inputs.AllocTensor<In>();
        DataCopy(in, Global<In>(x)[at], count);
        inputs.EnQue(in);
        in = inputs.DeQue<In>();
        LocalTensor<float> out = outputs.AllocTensor<float>();
        compute(out, in, count);
        inputs.FreeTensor(in);
        outputs.EnQue(out);
        out = outputs.DeQue<float>();
        DataCopy(Global<float>(z)[at], out, count);
        outputs.FreeTensor(out);
    }
}

extern "C" __global__ __vector__ void scale(GM_ADDR x, GM_ADDR z, uint32_t n) {
    ForEachTile<float>(x, z, n, [](auto out, auto in, uint32_t count) { Muls(out, in, 2.0f, count); });
}

extern "C" __global__ __vector__ void widen(GM_ADDR x, GM_ADDR z, uint32_t n) {
    ForEachTile<half>(x, z, n,
                      [](auto out, auto in, uint32_t count) { Cast(out, in, RoundMode::CAST_NONE, count); });
}
