// Kernels for test_public_forms.py, in forms that public libraries use and the reference lacks.
#include "c_api/asc_simd.h"

constexpr int kLanes = 128;

__simd_vf__ void keep_positive(__ubuf__ int16_t* x, __ubuf__ int16_t* kept, __ubuf__ uint32_t* count, bool waits) {
    vector_store_unalign carry;
    vector_int16_t values, packed;
    vector_bool is_positive;
    asc_squeeze_and_storeunalign_init();
    for (int i = 0; i < 2; ++i) {
        asc_loadalign(values, x + i * kLanes);
        asc_gt_scalar(is_positive, values, 0, asc_create_mask_b16(PAT_ALL));
        asc_squeeze_and_storeunalign(kept, packed, carry, values, is_positive);
    }
    asc_squeeze_and_storeunalign_finalize(kept, carry);
    sprsts(SPR_AR, count, 0);
    sprclr(SPR_AR);
    if (waits) asc_mem_bar(VST_LD);
    count[1] = count[0] / sizeof(int16_t);
}

// It follows the other function on the same pipe, so it needs no flag.
__simd_vf__ void add_to_count(__ubuf__ uint32_t* count, int at, uint32_t more) { count[at] += more; }

__global__ __vector__ void filter(__gm__ int16_t* x, __gm__ int16_t* y, __gm__ uint32_t* counts, int waits, int at) {
    auto *in = (__ubuf__ int16_t*)0, *kept = (__ubuf__ int16_t*)1024;
    auto* count = (__ubuf__ uint32_t*)2048;
    copy_gm_to_ubuf_align_v2(in, x, 0, 2, 256, 0, 0, false, uint8_t(LD_L2CacheType::L2_CACHE_HINT_NOTALLOC_CLEAN), 512, 256);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    keep_positive(in, kept, count, waits);
    add_to_count(count, at, ld_dev(x, 0) + asc_get_ar_spr());
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    copy_ubuf_to_gm_align_v2(y, kept, 0, 2, 32, uint8_t(ST_L2CacheType::L2_CACHE_HINT_NORMAL_FV), 64, 32);
    asc_copy_ub2gm_align(counts, count, 8);
}

__simd_vf__ void widen(__ubuf__ fp8_e4m3fn_t* x, __ubuf__ float* y) {
    const vector_bool all = asc_create_mask_b8(PAT_ALL);
    vector_fp8_e4m3fn_t bytes;
    vector_float third;
    vector_bf16 upper;
    asc_loadalign(bytes, x);
    asc_e4m32float(third, bytes, all, ASC_DISPERSE_THIRD_QUARTER);
    asc_float2bfloat16_rn_v2_impl(upper, third, all);
    asc_bfloat162float(third, upper, all, ASC_POSITION_ODD);
    asc_store_align_config_post strides;
    strides.block_stride = 2;
    strides.repeat_stride = 1;
    for (int i = 0; i < 2; ++i) vsstb(third, y, strides.config, all, POST_UPDATE);
}

__global__ __vector__ void third_bytes(__gm__ fp8_e4m3fn_t* x, __gm__ float* y) {
    asc_copy_gm2ub_sync((__ubuf__ void*)0, x, 256);
    widen((__ubuf__ fp8_e4m3fn_t*)0, (__ubuf__ float*)256);
    pipe_barrier(PIPE_ALL);
    asc_copy_ub2gm(y, (__ubuf__ void*)256, 512);
}

__global__ __mix__(1, 2) void add_through_ssbuffer(__gm__ int32_t* sums, int at) {
    auto* slots = (volatile __ssbuf__ int32_t*)AscendC::GetSsbufBaseAddr();
    if ASC_IS_AIV {
        slots[at + get_subblockid()] = 10 * get_block_idx() + get_subblockid() + 1;
        asc_sync_intra_arrive(PIPE_S, 0);
    }
    if ASC_IS_AIC {
        for (int flag : {0, 16}) asc_sync_intra_wait(PIPE_S, flag);
        asc_store_dev(sums + 32 * get_block_idx(), slots[at] + slots[at + 1]);
    }
}

template <typename Pointer, typename T> struct Like;
template <typename U, typename T> struct Like<__cbuf__ U*, T> { using type = __cbuf__ T*; };
template <typename U, typename T> struct Like<__ca__ U*, T> { using type = __ca__ T*; };
template <typename U, typename T> struct Like<__cb__ U*, T> { using type = __cb__ T*; };
template <typename U, typename T> struct Like<__cc__ U*, T> { using type = __cc__ T*; };

template <typename Pointer>
__aicore__ typename Like<Pointer, float>::type At(uintptr_t offset) {
    return reinterpret_cast<typename Like<Pointer, float>::type>(offset);
}

// c = relu(a @ b.T), of 16 by 8 each
__global__ __cube__ void product(__gm__ float* a, __gm__ float* b, __gm__ float* c, int in_hf32) {
    const auto a1 = At<__cbuf__ char*>(0), b1 = At<__cbuf__ char*>(512);
    const auto a0 = At<__ca__ char*>(0);
    const auto b0 = At<__cb__ char*>(512);
    const auto c0 = At<__cc__ char*>(1024);
    asc_set_l3d_rpt_b(1 << 16);
    asc_set_gm2l1_nz_para(1, 1, 16, 0);
    asc_copy_gm2l1_nd2nz(a1, a, 32, 0, 16, 8, 0, false);
    asc_copy_gm2l1_nd2nz_sync(b1, b, 32, 0, 16, 8, 0, false);
    asc_copy_l12l0a(a0, a1, 0, 0, 1, 1, 1, 1);
    asc_copy_l12l0b_sync(b0, b1, 0, 0, 1, 1, 1, 1);
    if (in_hf32) asc_enable_hf32();
    asc_mmad(c0, a0, b0, 16, 8, 16, asc_unit_flag_mode::ENABLE_UPDATE, true, false, true);
    asc_set_fp32_mode();
    asc_set_l0c2gm_nz2nd(1, 0, 0);
    asc_copy_l0c2gm(c, c0, 16, 16, 16, 16, asc_store_l2_cache_mode::NORMAL_FIRST_VICTIM, asc_unit_flag_mode::ENABLE_UPDATE,
                    asc_quant_mode::NoQuant, asc_relu_pre_mode::NORMAL, false, true, false, false);
}

// The load of `half_row` runs on into `row`, which has just been stored.
struct Arrays {
    float half_row[32], row[64], result[64];
};

__simd_vf__ void double_half_row(__ubuf__ Arrays& ub) {
    const vector_bool all = asc_create_mask_b32(PAT_ALL);
    vector_float zeros, values;
    asc_duplicate_scalar(zeros, 0);
    asc_storealign(ub.row, zeros, all);
    asc_loadalign(values, ub.half_row);
    asc_add(values, values, values, all);
    asc_storealign(ub.result, values, all);
}

__global__ __vector__ void overrun(__gm__ float* x, __gm__ float* y, int count) {
    __ubuf__ Arrays& ub = *(__ubuf__ Arrays*)0;
    asc_copy_gm2ub_sync(ub.half_row, x, 128);
    double_half_row(ub);
    pipe_barrier(PIPE_ALL);
    asc_copy_ub2gm(y, ub.result, 4 * count);
}

__global__ __mix__(1, 2) void signal_cube(int first_id, int second_id, int waits) {
    if ASC_IS_AIV asc_sync_intra_arrive(PIPE_S, get_subblockid() ? second_id : first_id);
    for (int i = 0; i < waits; ++i) {
        if ASC_IS_AIC asc_sync_intra_wait(PIPE_S, 3 + 16 * i);
    }
}

#ifdef __CCE__
__global__ __vector__ void leave_set() { asc_sync_notify(PIPE_V, PIPE_MTE2, EVENT_ID0); }
#endif
