// One small product that is correct, unless `mistake` names one of those in test_cube_checks.py.
#include "global.h"
#include "kernel_operator.h"
using namespace AscendC;

template <HardEvent event>
void Sync() {
    SetFlag<event>(0);
    WaitFlag<event>(0);
}

// a is 20 x 20 and b is 20 x 24, so every fractal but the first has lines that nothing wrote.
__global__ __cube__ void product(GM_ADDR a, GM_ADDR b, GM_ADDR c, const char* mistake) {
    const auto makes = [&](const char* name) { return strcmp(mistake, name) == 0; };
    const LocalTensor<half> a1(TPosition::A1, 0, 1024), b1(TPosition::B1, 2048, 1024);
    const LocalTensor<half> a2(TPosition::A2, 0, makes("small L0A") ? 768 : 1024), b2(TPosition::B2, 0, 1024);
    const LocalTensor<float> sums(TPosition::CO1, 0, 2048), bias(TPosition::C2, 0, 32), zeros(TPosition::C1, 4096, 32);
    DataCopy(a1, Global<half>(a), Nd2NzParams(1, makes("row missing") ? 19 : 20, 20, 0, 20, 32, 1, 0));
    DataCopy(b1, Global<half>(b), Nd2NzParams(1, 20, makes("columns missing") ? 16 : 24, 0, 24, 32, 1, 0));
    Fill(zeros, {1, 4, 0, 0.0f});
    if (!makes("no event before load")) Sync<HardEvent::MTE2_MTE1>();
    for (int i = 0; i < 2; ++i) {
        LoadData(a2[i * 512], a1, {i, makes("repeats wrap") ? 258 : 2, 2, 0, 0, false, 0});
        LoadData(b2[i * 512], b1, {i, 2, 2, 0, 0, true, 0});
    }
    DataCopy(bias, zeros, 32);
    const auto wide = LocalTensor<float>(TPosition::B2, 2048, 1024);
    if (makes("transposed floats")) LoadData(wide, zeros, {0, 1, 0, 0, 0, true, 0});
    if (makes("squares collide")) LoadDataWithTranspose(wide, a1.ReinterpretCast<float>(), {0, 2, 1, 0, 0});
    const uint8_t pads[4] = {};
    const LoadData3DParamsV2<half> windows(pads, 1, 65536 + 16, 16, 16, 16, 0, 0, 1, 1, 1, 1, 1, 1, false, false, 0);
    if (makes("map too wide")) LoadData(a2, a1, windows);
    if (makes("table gap wraps")) DataCopy(bias, zeros, DataCopyParams(2, 1, 65536, 0));
    if (makes("ReLU tensor")) SetFixPipeConfig<float, true>(bias);
    Sync<HardEvent::MTE1_M>();

    MmadParams params(20, 24, makes("k rounded up") ? 32 : 20, makes("flag never set") ? 2 : 3, false, makes("bias ignored"));
    if (makes("no unit flag")) params.unitFlag = 0;
    if (makes("sum never started")) Mmad(sums, a2, b2, params);
    else if (makes("half sums")) Mmad(sums.ReinterpretCast<half>(), a2, b2, params);
    else if (makes("factor in L1")) Mmad(sums, a1, b2, params);
    else Mmad(sums[makes("misaligned sums") ? 16 : 0], a2, b2, bias, params);
    if (makes("flag set twice")) Mmad(sums, a2, b2, bias, params);

    if (makes("no barrier") || makes("")) {
        const auto other = sums[1024];
        Mmad(other, a2, b2, {16, 16, 16, 0, false, true});
        if (makes("")) PipeBarrier<PIPE_M>();
        Mmad(other, a2, b2, {16, 16, 16, 0, false, false});
    }

    FixpipeParamsV220 out(24, 20, 32, makes("rows collide") ? 16 : 24, false);
    out.quantPre = makes("no quantPre") ? NoQuant : F322F16;
    out.unitFlag = params.unitFlag ? 3 : 0;
    if (makes("no conversion")) Fixpipe(Global<int16_t>(c), sums, out);
    else if (makes("ragged NZ")) Fixpipe<half, float, CFG_NZ>(Global<half>(c), sums, out);
    else Fixpipe(Global<half>(c), sums, out);
}

// Rows of b beyond 20 are never written, and meet the zeros that pad the rows of a.
__global__ __cube__ void integers(GM_ADDR a, GM_ADDR b, GM_ADDR c, int paddedK) {
    const LocalTensor<int8_t> a1(TPosition::A1, 0, 512), b1(TPosition::B1, 512, 1024);
    const LocalTensor<int8_t> a2(TPosition::A2, 0, 512), b2(TPosition::B2, 0, 1024);
    const LocalTensor<int32_t> sums(TPosition::CO1, 0, 512);
    DataCopy(a1, Global<int8_t>(a), Nd2NzParams(1, 16, paddedK, 0, 32, 16, 1, 0));
    DataCopy(b1, Global<int8_t>(b), Nd2NzParams(1, 20, 32, 0, 32, 32, 1, 0));
    Sync<HardEvent::MTE2_MTE1>();
    LoadData(a2, a1, {0, 1, 0, 0, 0, false, 0});
    LoadDataWithTranspose(b2, b1, {0, 1, 0, 0, 0});
    Sync<HardEvent::MTE1_M>();
    Mmad(sums, a2, b2, {16, 32, 32, 0, false, true});
    Sync<HardEvent::M_FIX>();
    Fixpipe(Global<int32_t>(c), sums, {32, 16, 16, 32, false});
}
