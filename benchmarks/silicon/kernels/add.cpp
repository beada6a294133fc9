// z = x + y on halves. Cores share whole rows, and the buffers lie at the given bytes of UB.
#include "common.h"

struct OnVectorPipe {
    static constexpr HardEvent kLoaded = HardEvent::MTE2_V, kInputsFree = HardEvent::V_MTE2;
    static constexpr HardEvent kAdded = HardEvent::V_MTE3, kOutputFree = HardEvent::MTE3_V;

    __aicore__ static inline void Sum(LocalTensor<half> z, LocalTensor<half> x, LocalTensor<half> y,
                                      uint32_t count) {
        Add(z, x, y, count);
    }
};

struct OnScalarPipe {
    static constexpr HardEvent kLoaded = HardEvent::MTE2_S, kInputsFree = HardEvent::S_MTE2;
    static constexpr HardEvent kAdded = HardEvent::S_MTE3, kOutputFree = HardEvent::MTE3_S;

    __aicore__ static inline void Sum(LocalTensor<half> z, LocalTensor<half> x, LocalTensor<half> y,
                                      uint32_t count) {
        for (uint32_t i = 0; i < count; ++i) z.SetValue(i, half(float(x.GetValue(i)) + float(y.GetValue(i))));
    }
};

struct Places {
    uint32_t x, y, z;
};

template <typename Pipe>
__aicore__ inline void AddTiles(GlobalTensor<half> xGm, GlobalTensor<half> yGm, GlobalTensor<half> zGm,
                                uint32_t begin, uint32_t end, uint32_t tile, uint32_t buffers,
                                const Places* places) {
    SetAll<Pipe::kInputsFree>(buffers);
    SetAll<Pipe::kOutputFree>(buffers);
    for (uint32_t at = begin, turn = 0; at < end; at += tile, turn = (turn + 1) % buffers) {
        const uint32_t count = Smaller(tile, end - at);
        const LocalTensor<half> x(TPosition::VECIN, places[turn].x, tile);
        const LocalTensor<half> y(TPosition::VECIN, places[turn].y, tile);
        const LocalTensor<half> z(TPosition::VECOUT, places[turn].z, tile);
        WaitFlag<Pipe::kInputsFree>(turn);
        DataCopy(x, xGm[at], count);
        DataCopy(y, yGm[at], count);
        Order<Pipe::kLoaded>(turn);
        WaitFlag<Pipe::kOutputFree>(turn);
        Pipe::Sum(z, x, y, count);
        SetFlag<Pipe::kInputsFree>(turn);
        Order<Pipe::kAdded>(turn);
        DataCopy(zGm[at], z, count);
        SetFlag<Pipe::kOutputFree>(turn);
    }
    WaitAll<Pipe::kInputsFree>(buffers);
    WaitAll<Pipe::kOutputFree>(buffers);
}

extern "C" __global__ __vector__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t m, uint32_t n,
                                          uint32_t tile, uint32_t buffers, uint32_t bypass, uint32_t scalar,
                                          uint32_t x0, uint32_t y0, uint32_t z0, uint32_t x1, uint32_t y1,
                                          uint32_t z1) {
    const Share rows(m);
    const Places places[] = {{x0, y0, z0}, {x1, y1, z1}};
    const auto xGm = Global<half>(x, bypass), yGm = Global<half>(y, bypass), zGm = Global<half>(z);
    if (scalar) {
        AddTiles<OnScalarPipe>(xGm, yGm, zGm, rows.begin * n, rows.end * n, tile, buffers, places);
    } else {
        AddTiles<OnVectorPipe>(xGm, yGm, zGm, rows.begin * n, rows.end * n, tile, buffers, places);
    }
}
