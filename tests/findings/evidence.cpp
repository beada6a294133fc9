// The kernels of test_evidence.py.
#include "kernels/rig.h"

enum Mode { kAtomic, kCounter, kMask };
enum Reset { kNoReset, kSocState, kPipe };

__global__ __vector__ void leaves(int mode) {
    InitSocState();
    if (mode == kAtomic) SetAtomicAdd<float>();
    if (mode == kCounter) SetMaskCount();
    if (mode == kMask) SetVectorMask<float>(7);
}

__global__ __vector__ void follows(GM_ADDR y, int reset) {
    if (reset == kSocState) InitSocState();
    if (reset == kPipe) TPipe pipe;
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float*)y);
    LocalTensor<float> tile(TPosition::VECCALC, 0, 128);
    Duplicate<float, false>(tile, 1.0f, MASK_PLACEHOLDER, 2, 1, 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm, tile, 128);
}

// Sets each register if `sets`, to its default or not. Then uses it.
__global__ __vector__ void saturates(bool sets, bool changes) {
    TPipe pipe;
    if (sets) SetSaturationFlag<SaturationMode::FLOAT>(changes);
    LocalTensor<half> tile(TPosition::VECCALC, 0, 128);
    Duplicate(tile, half(1), 128);
    Add(tile, tile, tile, 128);
}

__global__ __cube__ void rounds_factors(bool sets, bool changes) {
    TPipe pipe;
    if (sets) SetHF32Mode(changes);
    Mmad(LocalTensor<float>(TPosition::CO1, 0, 256), LocalTensor<float>(TPosition::A2, 0, 128),
         LocalTensor<float>(TPosition::B2, 0, 128), {16, 16, 8, 0, false, true});
}

__global__ __cube__ void pads(bool sets, bool changes) {
    static constexpr IsResetLoad3dConfig kOwnPadding{true, false};
    if (sets) SetLoadDataPaddingValue(half(changes));
    const uint8_t sides[4] = {1, 1, 1, 1};
    const LoadData3DParamsV2<half> windows(sides, 2, 2, 16, 16, 16, 0, 0, 1, 1, 1, 1, 1, 1, false, false, 0);
    LoadData<half, kOwnPadding>(LocalTensor<half>(TPosition::A2, 0, 256), LocalTensor<half>(TPosition::A1, 0, 64), windows);
}

__global__ __mix__(1, 2) void mixed(GM_ADDR y, bool barrier) {
    if (barrier) SyncAll();
    if ASCEND_IS_AIC return;
    GlobalTensor<int32_t> yGm;
    yGm.SetGlobalBuffer((__gm__ int32_t*)y);
    yGm.SetValue(GetBlockIdx() * 16, GetBlockIdx());
}

// Counts the positive values among 61, and forgets the 3 spare bits of the mask unless it `trims` them.
__global__ __aicore__ void positives(GM_ADDR x, GM_ADDR y, bool trims) {
    Rig r(x, y);
    DataCopyPad(r.a, r.x, Floats(56), {});
    Sync<HardEvent::MTE2_S>();
    for (int i = 56; i < 61; ++i) r.a.SetValue(i, 1.0f);
    CompareScalar(r.b.ReinterpretCast<uint8_t>(), r.a, 0.0f, CMPMODE::GT, 64);
    const uint64_t word = r.b.ReinterpretCast<uint64_t>().GetValue(0);
    r.y.SetValue(0, __builtin_popcountll(trims ? word << 3 : word));
}

// Stores many tiles with nothing to order them, and then loads the first.
__global__ __aicore__ void reads_back(GM_ADDR x, GM_ADDR y, int tiles, bool loads) {
    Rig r(x, y);
    r.Load();
    for (int tile = 0; tile < tiles; ++tile) DataCopy(r.y[tile * 8], r.a, 8);
    if (loads) DataCopy(r.b, r.y, 8);
}

// Each core copies from irregular places of y: in its own part, or in all of it.
__global__ __aicore__ void scatters(GM_ADDR x, GM_ADDR y, int copies, bool everywhere) {
    Rig r(x, y);
    r.Load();
    DataCopy(r.y[r.core * 1024], r.a, 8);
    for (uint32_t i = 0, random = 1; i < copies; ++i) {
        random = random * 1664525 + 1013904223;
        const uint32_t part = everywhere ? (random >> 8) % GetBlockNum() : r.core;
        PipeBarrier<PIPE_ALL>();
        DataCopy(r.b, r.y[part * 1024 + 8 + (random >> 26) * 8], 8);
    }
}

enum Share { kOwnPart, kGarbage, kAtomicSum, kNeighbours };

__global__ __aicore__ void shares(GM_ADDR x, GM_ADDR y, int share) {
    Rig r(x, y);
    r.Load();
    if (share == kAtomicSum) SetAtomicAdd<float>();
    DataCopy(r.y[share == kAtomicSum ? 0 : r.core * 8], share == kGarbage ? r.b : r.a, 8);
    SetAtomicNone();
    if (share != kNeighbours) return;
    SyncAll();
    r.b.SetValue(0, r.y.GetValue((r.core + 1) % GetBlockNum() * 8));
}
