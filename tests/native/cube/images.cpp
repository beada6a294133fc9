// Loads of images, the C API's other copies, and the registers that describe the machine.
#include "c_api/asc_simd.h"
using namespace AscendC;

template <typename T>
GlobalTensor<T> Global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

struct Request {
    int32_t format, border, swaps, four_channels, top, left;
};

// A part of 4 x 2 pixels, from column 2 and row 2 of an image of 8 x 6.
template <typename T>
__aicore__ void Load(GM_ADDR pixels, GM_ADDR out, const Request& asked) {
    AippParams<T> config;
    config.paddingParams = {uint32_t(asked.border), T(1), T(2), T(3), T(4)};
    config.swapParams = {bool(asked.swaps), bool(asked.swaps), bool(asked.swaps)};
    config.dtcParams = {10, 100, 200, 1, 2, 3, 0.5, 0.25, 2};
    config.cPaddingParams = {uint32_t(asked.four_channels), T(9)};
    SetAippFunctions(Global<uint8_t>(pixels), Global<uint8_t>(pixels + 48), AippInputFormat(asked.format),
                     config);
    const int count = (2 + 2 * asked.top) * (4 + 2 * asked.left) * (asked.four_channels ? 4 : 32 / sizeof(T));
    LocalTensor<T> l1(TPosition::A1, 0, count);
    LoadImageToLocal(l1, {4, 2, 2, 2, 8, asked.top, asked.top, asked.left, asked.left});
    PipeBarrier<PIPE_ALL>();
    DataCopy(Global<T>(out), l1, count);
}

__global__ __cube__ void image(GM_ADDR pixels, GM_ADDR out, int32_t type, int32_t format, int32_t border,
                               int32_t swaps, int32_t four_channels, int32_t top, int32_t left) {
    const Request asked{format, border, swaps, four_channels, top, left};
    if (type == 0) Load<uint8_t>(pixels, out, asked);
    if (type == 1) Load<int8_t>(pixels, out, asked);
    if (type == 2) Load<half>(pixels, out, asked);
}

__global__ __cube__ void grey_row(GM_ADDR pixels, GM_ADDR out, bool is_set) {
    AippParams<int8_t> config;
    config.singleLineParams.isSingleLineCopy = true;
    config.cPaddingParams.cPaddingMode = 1;
    if (is_set) SetAippFunctions(Global<uint8_t>(pixels), AippInputFormat::YUV400_U8, config);
    LocalTensor<int8_t> l1(TPosition::A1, 0, 32);
    LoadImageToLocal(l1, {8, 5, 0, 1, 8, 0, 0, 0, 0});
    PipeBarrier<PIPE_ALL>();
    if (is_set) DataCopy(Global<int8_t>(out), l1, 32);
}

__global__ __cube__ void thinned(__gm__ uint8_t* x, __gm__ uint8_t* y) {
    __cbuf__ uint8_t l1[128];
    asc_copy_gm2l1_pad6(l1, x, 256);
    asc_copy_gm2l1_pad7(l1 + 32, x, 2, 2, 1, 0);
    asc_copy_gm2l1_pad8_sync(l1 + 64, x, 128);
    asc_copy_l12gm(y, l1, 1, 4, 0, 0);
}

__global__ __cube__ void spread(__gm__ uint8_t* x, __gm__ uint8_t* y, int32_t mode) {
    __cbuf__ uint8_t l1[1024];
    if (mode == 1) asc_copy_gm2l1_pad1_sync(l1, x, 32);
    if (mode == 2) asc_copy_gm2l1_pad2_sync(l1, x, 64);
    if (mode == 3) asc_copy_gm2l1_pad3_sync(l1, x, 128);
    if (mode == 4) asc_copy_gm2l1_pad4_sync(l1, x, 256);
    if (mode == 5) {  // Two bursts with a gap, and then a third into the gap.
        asc_copy_gm2l1_pad5(l1, x, 2, 4, 4, 8);
        asc_copy_gm2l1_pad5(l1 + 256, x + 128, 2, 4, 4, 8);
        asc_sync();
    }
    asc_copy_l12gm(y, l1, 1, 32, 0, 0);
}

// Every second row of 16 floats becomes a row of the sums.
__global__ __cube__ void to_sums(__gm__ float* x, __gm__ float* y) {
    __cbuf__ float l1[512];
    __cc__ float sums[256];
    asc_copy_gm2l1_sync(l1, x, sizeof l1);
    asc_copy_l12l0c_sync(sums, l1, 16, 2, 2, 0);
    asc_set_l0c_copy_params(1, 0, 0);
    asc_copy_l0c2gm(y, sums, 16, 16, 16, 16, 0, NoQuant, 0, false, true);
}

__global__ __cube__ void one_pixel(GM_ADDR pixels, __gm__ int8_t* y) {
    __cbuf__ int8_t l1[32];
    SetAippFunctions(Global<uint8_t>(pixels), AippInputFormat::RGB888_U8, AippParams<int8_t>());
    asc_load_image_to_cbuf_sync(l1, 1, 1, 2, 1, 8, 0, 0, 0, 0);
    asc_copy_l12gm(y, l1, 1, 1, 0, 0);
}

// The sums are all 32, and each column has a scale of its own.
__global__ __cube__ void scaled_by_table(__gm__ uint64_t* scales, __gm__ half* c) {
    __cbuf__ uint64_t scales1[16];
    __fbuf__ uint64_t unused[16];
    __fbuf__ uint64_t table[16];
    __ca__ int8_t a[512];
    __cb__ int8_t b[512];
    __cc__ int32_t sums[256];
    asc_copy_gm2l1_sync(scales1, scales, 128);
    asc_copy_l12fb_sync(table, scales1, 128);
    asc_fill_value_config one;
    one.repeat = one.blk_num = 1;
    asc_fill_l0a(a, 0x01010101u, one);
    asc_fill_l0b_sync(b, 0x01010101u, one);
    asc_mmad_sync(sums, a, b, 16, 32, 16, 0, false, false, true);
    asc_set_l0c2gm_lrelu_alpha(0.5f);
    asc_set_l0c2gm_config(0, sizeof unused, true);
    assert(asc_get_l0c2gm_prequant() == 128 && asc_get_l0c2gm_relu() == 0 && asc_get_l0c2gm_unitflag() == 1);
    asc_copy_l0c2gm(c, sums, 16, 16, 16, 16, 0, VDEQF16, 0, false, true);
}

__global__ __vector__ void squeezed(__gm__ uint32_t* x, __gm__ uint32_t* y) {
    __ubuf__ uint32_t values[72];
    __ubuf__ uint32_t kept[64];
    asc_copy_gm2ub_sync(values, x, sizeof values);
    asc_squeeze(kept, values, values + 64, 1, 1, 1, 1, 8, 8, 8);
    asc_sync_notify(PIPE_V, PIPE_S, 0);
    asc_sync_wait(PIPE_V, PIPE_S, 0);
    asc_copy_ub2gm_align_sync(y, kept, 4 * asc_get_rsvd_count());
}

// Each block has a cache line of `out`.
__global__ __vector__ void machine(__gm__ int64_t* out) {
    out += 8 * GetBlockIdx();
    uint32_t version = 0;
    asc_get_arch_ver(version);
    out[0] = version + asc_get_phy_stack_base() + asc_get_sys_virtual_base() + asc_get_smmu_tag_version();
    out[1] = asc_get_core_id();
    for (int i = 2; i < 4; ++i) out[i] = GetProgramCounter();
    out[4] = asc_get_program_counter();
    out[5] = clock();
    out[6] = clock();
    out[7] = is_tensorTrait<TensorTrait<half>>::value && !is_tensorTrait<half>::value;
}

template <uint32_t part>
__sk__ __vector__ void machine_sk(__gm__ int64_t* const* out, sk::SkSystemArgs* system) {
    **out = system->SkGetNumBlocks() + system->skNumBlocks;
}
SK_BIND(machine, 4, machine_sk<0>, machine_sk<1>);
