// Kernels for test_transfers.py. `p` holds the parameters of the call under test.
#include "c_api/asc_simd.h"
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;

struct Numbers {
    int32_t at[24];
    __aicore__ int32_t operator[](int i) const { return at[i]; }
};

constexpr int kBytes = 8192;
constexpr NdDmaConfig kNearest{true};
constexpr FixpipeConfig kLayouts[] = {{CO2Layout::NZ, true}, {CO2Layout::ROW_MAJOR, true}, {CO2Layout::COLUMN_MAJOR, true}};
constexpr FixpipeConfig kNz = kLayouts[0], kRows = kLayouts[1], kColumns = kLayouts[2];

template <typename T>
__aicore__ GlobalTensor<T> Global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

template <typename T>
__aicore__ LocalTensor<T> Local(TPosition position, int offset = 0, int bytes = 32768) {
    return LocalTensor<uint8_t>(position, offset, bytes).ReinterpretCast<T>();
}

// UB starts as a copy of y, and ends there.
__global__ __vector__ void load(GM_ADDR x, GM_ADDR y, int form, Numbers p) {
    const auto ub = Local<int16_t>(TPosition::VECIN);
    auto* to = (__ubuf__ int16_t*)ub.GetPhyAddr();
    auto* from = (__gm__ int16_t*)x;
    asc_copy_gm2ub_sync(to, y, kBytes);
    const DataCopyExtParams rows{p[0], p[1], p[2], p[3], 0};
    if (form == 0) {
        asc_set_gm2ub_loop_size(p[6], p[7]);
        asc_set_gm2ub_loop1_stride(p[8], p[9]);
        asc_set_gm2ub_loop2_stride(p[10], p[11]);
    }
    if (form > 0 && form < 4) SetLoopModePara({p[6], p[7], p[8], p[9], p[10], p[11]}, DataCopyMVType::OUT_TO_UB);
    asc_set_copy_pad_val(int16_t(-1));
    if (form == 0) asc_copy_gm2ub_align(to, from, p[0], p[1], p[4], p[5], true, asc_load_l2_cache_mode::NOTALLOC_KEEP, p[2], p[3]);
    if (form == 1) DataCopyPad(ub, Global<int16_t>(x), rows, {true, p[4], p[5], -1});
    if (form == 2) DataCopyPad<int16_t, PaddingMode::Compact>(ub, Global<int16_t>(x), rows, {true, 0, 0, -1});
    if (form == 3) DataCopy(ub, Global<int16_t>(x), DataCopyParams(p[0], p[1], p[2], p[3]));
    ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
    NdDmaParams<int16_t, 3> axes{{}, -1};
    for (int i = 0; form >= 4 && i < 3; ++i) {
        axes.loopInfo.loopSize[i] = p[i];
        axes.loopInfo.loopSrcStride[i] = p[3 + i];
        axes.loopInfo.loopDstStride[i] = p[6 + i];
        axes.loopInfo.loopLpSize[i] = p[9 + i];
        axes.loopInfo.loopRpSize[i] = p[12 + i];
    }
    if (form == 4) DataCopy(ub, Global<int16_t>(x), axes);
    if (form == 5) DataCopy<int16_t, 3, kNearest>(ub, Global<int16_t>(x), axes);
    if (form == 6) {
        asc_set_ndim_loop0_stride(p[6], p[3]);
        asc_set_ndim_loop1_stride(p[7], p[4]);
        asc_set_ndim_loop2_stride(p[8], p[5]);
        asc_ndim_pad_count_config counts;
        counts.loop1_lp_count = p[10], counts.loop2_lp_count = p[11];
        counts.loop1_rp_count = p[13], counts.loop2_rp_count = p[14];
        asc_set_ndim_pad_count(counts);
        asc_set_ndim_pad_value(int16_t(-1));
        asc_ndim_copy_gm2ub(to, from, p[0], p[1], p[2], 1, 1, p[9], p[12], true, 0);
    }
    if (form == 7) {
        asc_set_ndim_loop0_stride(p[6], p[3]);
        asc_set_ndim_loop3_stride(p[7], p[4]);
        asc_set_ndim_loop4_stride(p[8], p[5]);
        asc_ndim_pad_count_config counts;
        counts.loop3_lp_count = p[10], counts.loop4_lp_count = p[11];
        counts.loop3_rp_count = p[13], counts.loop4_rp_count = p[14];
        asc_set_ndim_pad_count(counts);
        asc_ndim_copy_gm2ub(to, from, p[0], 1, 1, p[1], p[2], p[9], p[12], false, 0);
    }
    asc_sync();
    asc_copy_ub2gm(y, to, kBytes);
}

// Block 0 reads y along axes before and after block 1 has changed it.
__global__ __aicore__ void read_again(GM_ADDR x, GM_ADDR y, bool refreshes) {
    const auto ub = Local<int16_t>(TPosition::VECIN);
    for (int step = 0; step < 3; ++step) {
        if (refreshes) NdDmaDci();
        if (GetBlockIdx() == 0 && step != 1) DataCopy(ub, Global<int16_t>(y), NdDmaParams<int16_t, 1>{{{2}, {1}, {16}}, 0});
        if (GetBlockIdx() == 1 && step == 0) DataCopy(ub, Global<int16_t>(x), 32);
        if (GetBlockIdx() == 1 && step == 1) DataCopy(Global<int16_t>(y), ub, 32);
        SyncAll();
    }
}

__simd_vf__ inline void Double(__ubuf__ float* values) {
    vector_f32 lanes;
    asc_loadalign(lanes, values);
    asc_add(lanes, lanes, lanes, pset_b32(PAT_ALL));
    asc_storealign(values, lanes, pset_b32(PAT_ALL));
}

__global__ __vector__ void beside_copies(GM_ADDR x, GM_ADDR y, int defect) {
    const auto ub = Local<float>(TPosition::VECIN);
    DataCopy(ub, Global<float>(x), 64);
    if (defect != 1) SetFlag<HardEvent::MTE2_V>(0), WaitFlag<HardEvent::MTE2_V>(0);
    if (defect == 1) SetFlag<HardEvent::MTE2_MTE3>(0), WaitFlag<HardEvent::MTE2_MTE3>(0);
    asc_vf_call<Double>((__ubuf__ float*)ub.GetPhyAddr());
    if (defect != 2) SetFlag<HardEvent::V_MTE3>(0), WaitFlag<HardEvent::V_MTE3>(0);
    if (defect == 2) SetFlag<HardEvent::MTE2_MTE3>(0), WaitFlag<HardEvent::MTE2_MTE3>(0);
    DataCopy(Global<float>(y), ub, 64);
}

__global__ __vector__ void store(GM_ADDR x, GM_ADDR y, int form, Numbers p) {
    auto* ub = (__ubuf__ int16_t*)0;
    asc_copy_gm2ub_sync(ub, x, kBytes);
    form == 0 ? asc_set_ub2gm_loop_size(p[4], 1) : asc_set_ub2gm_loop_size(1, p[4]);
    form == 0 ? asc_set_ub2gm_loop1_stride(p[5], p[6]) : asc_set_ub2gm_loop2_stride(p[5], p[6]);
    if (form == 0) asc_copy_ub2gm(y, ub, p[0], p[1], p[3], p[2]);
    if (form == 1) asc_copy_ub2gm_align((__gm__ int16_t*)y, ub, p[0], p[1], 0, p[3], p[2]);
    asc_set_ub2gm_loop_size(1, 1);
}

__global__ __vector__ void locks(GM_ADDR x, GM_ADDR y, int defect) {
    const auto ub = Local<float>(TPosition::VECIN);
    const MutexID id = AllocMutexID(), other = AllocMutexID();
    ReleaseMutexID(other);
    if (AllocMutexID() != other) return;
    for (int i = 0; i < 2; ++i) {
        i ? get_buf(PIPE_MTE2, id, 0) : Mutex::Lock<PIPE_MTE2>(id);
        if (defect == 1) Mutex::Lock<PIPE_MTE2>(id);
        DataCopy(ub, Global<float>(x)[64 * i], 64);
        if (defect == 2) Mutex::Unlock<PIPE_V>(id);
        if (defect != 2) i ? rls_buf(PIPE_MTE2, id, 0) : Mutex::Unlock<PIPE_MTE2>(id);
        asc_lock(PIPE_MTE3, defect == 3 ? other : id, defect == 4 ? ASC_LOCK_NON_BLOCK : ASC_LOCK_BLOCK);
        DataCopy(Global<float>(y)[64 * i], ub, 64);
        if (defect != 5 || i == 0) asc_unlock(PIPE_MTE3, defect == 3 ? other : id);
    }
}

template <typename T>
__aicore__ void LoadFactor(TPosition l0, int l1_offset, GM_ADDR from, int lines, int k, int way, GM_ADDR scales) {
    using Unit = std::conditional_t<sizeof(T) == 1, uint8_t, T>;
    constexpr int kPerUnit = tilewright::kIsPacked<T> ? 2 : 1, kLine = 32 / sizeof(T) * kPerUnit;
    const auto l1 = Local<Unit>(TPosition::A1, l1_offset);
    const auto scales_in_l1 = Local<uint8_t>(TPosition::A1, l1_offset + 32768);
    // Way 0 has k along the rows in GM. Ways 1 and 2 have the transpose, and turn it on the way to L1 or to L0.
    const int rows = way == 2 ? k : lines, columns = way == 2 ? lines : k;
    if (way != 1) DataCopy(l1, Global<Unit>(from), Nd2NzParams(1, rows, columns / kPerUnit, 0, columns / kPerUnit, rows, 1, 0));
    if (way == 1) DataCopy(l1, Global<Unit>(from), Dn2NzParams(1, lines, k, 0, lines, lines, 1, 0));
    if (scales) DataCopy(scales_in_l1, Global<uint8_t>(scales), lines * k / 32);
    PipeBarrier<PIPE_ALL>();
    const LoadData2DParamsV2 tile{0, 0, uint16_t(rows / 16), uint16_t(columns / kLine), rows / 16, uint16_t(lines / 16), way == 2};
    const LoadData2DMxParams mx{0, 0, uint8_t(lines / 16), uint8_t(k / 64), uint16_t(k / 64), uint16_t(k / 64)};
    if (!scales) LoadData(Local<T>(l0, 1024), l1.template ReinterpretCast<T>(), tile);
    if (scales) LoadData(Local<T>(l0, 1024), l1.template ReinterpretCast<T>(), scales_in_l1.ReinterpretCast<fp8_e8m0_t>(), tile, mx);
    PipeBarrier<PIPE_ALL>();
}

template <typename>
struct Storer {
    static constexpr FixpipeConfig kOwn = {CO2Layout::ROW_MAJOR};
    __aicore__ void Store(GM_ADDR c, int m, int n) {
        Fixpipe<float, float, kOwn>(Global<float>(c), Local<float>(TPosition::CO1), FixpipeParamsArch3510<>(n, m, m, n));
    }
};

template <typename A, typename B = A>
__aicore__ void Multiply(GM_ADDR a, GM_ADDR b, int m, int k, int n, int way, GM_ADDR a_scales = nullptr, GM_ADDR b_scales = nullptr) {
    LoadFactor<A>(TPosition::A2, 0, a, m, k, way, a_scales);
    LoadFactor<B>(TPosition::B2, 65536, b, n, k, way, b_scales);
    const MmadParams shape(m, n, k, 0, false, true);
    const auto c = Local<float>(TPosition::CO1);
    if (!a_scales) Mmad(c, Local<A>(TPosition::A2, 1024), Local<B>(TPosition::B2, 1024), shape);
    if (a_scales) MmadMx(c, Local<A>(TPosition::A2, 1024), Local<B>(TPosition::B2, 1024), shape);
    PipeBarrier<PIPE_ALL>();
}

__global__ __cube__ void product(GM_ADDR a, GM_ADDR b, GM_ADDR a_scales, GM_ADDR b_scales, GM_ADDR c, int type, Numbers p) {
    if (type == 0) Multiply<half>(a, b, p[0], p[1], p[2], p[3]);
    if (type == 1) Multiply<float>(a, b, p[0], p[1], p[2], p[3]);
    if (type == 2) Multiply<fp8_e4m3fn_t, fp8_e5m2_t>(a, b, p[0], p[1], p[2], p[3], a_scales, b_scales);
    if (type == 3) Multiply<fp4x2_e2m1_t>(a, b, p[0], p[1], p[2], p[3], a_scales, b_scales);
    if (type == 4) Multiply<int4b_t>(a, b, p[0], p[1], p[2], p[3]);
    if (type == 5) LoadData(Local<half>(TPosition::A2), Global<half>(a), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    Fixpipe(Global<float>(c), Local<float>(TPosition::CO1), FixpipeParamsArch3510<>(p[2], p[0], p[0], p[2]));
}

// A of 32 x 32 comes to L0A one fractal at a time: along its rows, as A2 wants them, or down its columns.
__global__ __cube__ void by_fractals(GM_ADDR a, GM_ADDR b, GM_ADDR c, int as_on_a2) {
    LoadFactor<half>(TPosition::B2, 65536, b, 16, 32, 0, nullptr);
    const auto l1 = Local<half>(TPosition::A1), l0a = Local<half>(TPosition::A2);
    DataCopy(l1, Global<half>(a), Nd2NzParams(1, 32, 32, 0, 32, 32, 1, 0));
    PipeBarrier<PIPE_ALL>();
    for (int row = 0; row < 2; ++row) {
        for (int column = 0; column < 2; ++column)
            LoadData(l0a[256 * (as_on_a2 ? 2 * row + column : 2 * column + row)], l1[256 * (2 * column + row)],
                     LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    }
    PipeBarrier<PIPE_ALL>();
    Mmad(Local<float>(TPosition::CO1), l0a, Local<half>(TPosition::B2, 1024), MmadParams(32, 16, 32, 0, false, true));
    PipeBarrier<PIPE_ALL>();
    Storer<float>().Store(c, 32, 16);
}

template <const FixpipeConfig& config>
__aicore__ void ToUb(const Numbers& p) {
    FixpipeParamsC310<config.format> params(64, 32, 32, p[1]);
    params.dualDstCtl = p[2];
    params.subBlockId = p[3];
    if constexpr (config.format == CO2Layout::COLUMN_MAJOR) params.params.srcNzC0Stride = 1;
    Fixpipe<float, float, config>(Local<float>(TPosition::VECIN, 0, kBytes), Local<float>(TPosition::CO1), params);
}

// Each vector core clears its UB, gets its part of a product of 32 x 64 there, and stores all of it.
__global__ __mix__(1, 2) void to_ub(GM_ADDR a, GM_ADDR b, GM_ADDR y, int defect, Numbers p) {
    if ASCEND_IS_AIC {
        Multiply<half>(a, b, 32, 16, 64, 0);
        CrossCoreWaitFlag<4, PIPE_FIX>(0);
        if (defect != 1) CrossCoreWaitFlag<4, PIPE_FIX>(16);
        p[0] == 0 ? ToUb<kNz>(p) : p[0] == 1 ? ToUb<kRows>(p) : ToUb<kColumns>(p);
        if (defect == 1) CrossCoreWaitFlag<4, PIPE_FIX>(16);
        CrossCoreSetFlag<4, PIPE_FIX>(1);
        CrossCoreSetFlag<4, PIPE_FIX>(defect == 2 ? 1 : 17);
    } else {
        const auto ub = Local<float>(TPosition::VECIN, 0, kBytes);
        Duplicate(ub, 0.0f, kBytes / 4);
        asc_sync_intra_arrive(PIPE_V, 0);
        asc_sync_intra_wait(defect == 3 ? PIPE_MTE2 : PIPE_MTE3, 1);
        DataCopy(Global<float>(y)[GetBlockIdx() * kBytes / 4], ub, kBytes / 4);
        // Another pipe reads it too, with or without following the one that has waited.
        if (defect != 4) SetFlag<HardEvent::MTE3_V>(0), WaitFlag<HardEvent::MTE3_V>(0);
        Abs(Local<float>(TPosition::VECIN, kBytes), ub, 64);
    }
}

// The vector cores wait for the product before they say that their UB is free, but on another pipe.
__global__ __mix__(1, 2) void signal_after_wait(GM_ADDR a, GM_ADDR b, GM_ADDR y, int form, Numbers p) {
    if ASCEND_IS_AIC {
        Multiply<half>(a, b, 32, 16, 64, 0);
        for (int id = 0; id <= 16; id += 16) CrossCoreWaitFlag<4, PIPE_FIX>(id);
        ToUb<kRows>(p);
        for (int id = 1; id <= 17; id += 16) CrossCoreSetFlag<4, PIPE_FIX>(id);
        if (form == 1) CrossCoreWaitFlag<2, PIPE_S>(2);
    } else {
        const auto ub = Local<float>(TPosition::VECIN, 0, kBytes / 2);
        const auto store = [&] { DataCopy(Global<float>(y)[GetBlockIdx() * 1024], ub, 1024); };
        CrossCoreWaitFlag<4, PIPE_MTE3>(1);
        if (form == 1) CrossCoreSetFlag<2, PIPE_MTE3>(2);
        if (form == 2) PipeBarrier<PIPE_ALL>();
        if (form == 3) SetFlag<HardEvent::MTE3_V>(0), WaitFlag<HardEvent::MTE3_V>(0);
        if (form == 5) store();
        Duplicate(Local<float>(TPosition::VECIN, kBytes), 0.0f, 64);
        asc_sync_intra_arrive(form == 4 ? PIPE_MTE3 : PIPE_V, 0);
        if (form != 5) store();
    }
}

// The same product of 32 x 16 and 64 x 16 by the C API, from factors that are stored transposed.
__global__ __mix__(1, 2) void product_in_c(GM_ADDR a, GM_ADDR b, GM_ADDR y) {
    if ASCEND_IS_AIC {
        asc_set_gm2l1_nz_para(1, 1, 32, 0);
        asc_copy_gm2l1_dn2nz_sync((__cbuf__ half*)0, (__gm__ half*)a, 64, 0, 32, 16, 0, false);
        asc_set_gm2l1_nz_para(1, 1, 16, 0);
        asc_copy_gm2l1_nd2nz_sync((__cbuf__ half*)1024, (__gm__ half*)b, 128, 0, 16, 64, 0, false);
        asc_copy_l12l0a_sync((__ca__ half*)0, (__cbuf__ half*)0, 0, 0, 2, 1, 2, 2);
        asc_copy_l12l0b_transpose_sync((__cb__ half*)0, (__cbuf__ half*)1024, 0, 0, 1, 4, 1, 4);
        asc_mmad_sync((__cc__ float*)0, (__ca__ half*)0, (__cb__ half*)0, 32, 16, 64, 0, true, false, true);
        asc_set_l0c2gm_nz2nd(1, 0, 0);
        asc_copy_l0c2ub((__ubuf__ float*)0, (__cc__ float*)0, 64, 32, 64, 32, false, asc_dual_dst_mode(1), asc_unit_flag_mode{},
                        asc_quant_mode::NoQuant, asc_relu_pre_mode{}, false, true, false, false);
        asc_sync_block_arrive(PIPE_FIX, 3);
    } else {
        asc_sync_block_wait(PIPE_MTE3, 3);
        asc_copy_ub2gm(y + GetBlockIdx() * 4096, (__ubuf__ uint8_t*)0, 4096);
    }
}

// The other forms of each call: A is turned on its way to L0A, and the result on its way to GM; or it goes through L1.
__global__ __mix__(1, 2) void turned_in_c(GM_ADDR a, GM_ADDR b, GM_ADDR y, bool through_l1) {
    if ASCEND_IS_AIC {
        asc_set_gm2l1_nz_para(1 | 1 << 16 | 16ull << 32);
        asc_copy_gm2l1_nd2nz_sync((__cbuf__ half*)0, (__gm__ half*)a, 64, 0, 16, 32, 0, false);
        asc_copy_gm2l1_align_sync((__cbuf__ half*)1024, (__gm__ half*)b, 1, 2048, 0, 0, false, 0, 0, 0);
        asc_copy_l12l0a_transpose_sync((__ca__ half*)0, (__cbuf__ half*)0, 0, 0, 1, 2, 1, 2);
        asc_copy_l12l0b_sync((__cb__ half*)0, (__cbuf__ half*)1024, 0, 0, 4, 1, 4, 4);
        asc_mmad_sync((__cc__ float*)0, (__ca__ half*)0, (__cb__ half*)0, 32, 16, 64, 0, true, false, true);
        asc_set_l0c2gm_nz2nd(1, 0, 0);
        asc_set_l0c2gm_channel_para(1ull << 48);
        if (!through_l1)
            asc_copy_l0c2gm((__gm__ half*)y, (__cc__ float*)0, 64, 32, 32, 32, 0, 0, 0, F322F16, 0, false, false, 0, 0, 0, 0, 0, 0, 0, true);
        asc_copy_l0c2l1_sync((__cbuf__ half*)4096, (__cc__ float*)0, 64, 32, 512, 32, 0, 0, F322F16, 1, false, false, 0, 0, 0, 0, 0, 0);
        asc_copy_l12ub((__ubuf__ half*)0, (__cbuf__ half*)4096, 0, 1, 128, 0, 0);
        asc_sync_block_arrive(PIPE_MTE1, 3);
    } else {
        wait_flag_dev(PIPE_MTE3, 3);
        if (through_l1 && GetBlockIdx() == 0) asc_copy_ub2gm(y, (__ubuf__ uint8_t*)0, 4096);
    }
}

// Blocks of x reach L1 inside two loops, and by way of UB. All of them end in y.
__global__ __mix__(1, 2) void copies_in_c(GM_ADDR x, GM_ADDR y) {
    if ASCEND_IS_AIC {
        asc_set_gm2l1_loop_size(2, 2);
        asc_set_gm2l1_loop1_stride(64, 32);
        asc_set_gm2l1_loop2_stride(512, 64);
        asc_copy_gm2l1_align_sync((__cbuf__ int16_t*)0, (__gm__ int16_t*)x, 1, 32, 0, 0, false, 0, 0, 0);
        asc_set_gm2l1_loop_size(1, 1);
        asc_sync_intra_wait(PIPE_MTE1, 0);
        asc_copy_l12ub((__ubuf__ int16_t*)2048, (__cbuf__ int16_t*)0, 0, 1, 7, 0, 0);
        asc_sync_intra_arrive(PIPE_MTE1, 1);
    } else if (GetBlockIdx() == 0) {
        asc_copy_gm2ub_sync((__ubuf__ uint8_t*)0, x, 512);
        asc_copy_ub2ub_sync((__ubuf__ uint8_t*)512, (__ubuf__ uint8_t*)32, 32);
        asc_copy_ub2ub_sync((__ubuf__ uint8_t*)544, (__ubuf__ uint8_t*)96, 2, 1, 1, 1);
        asc_copy_ub2l1((__cbuf__ uint8_t*)128, (__ubuf__ uint8_t*)512, 32);
        asc_copy_ub2l1((__cbuf__ uint8_t*)160, (__ubuf__ uint8_t*)544, 2, 1, 1, 0);
        asc_sync_intra_arrive(PIPE_MTE3, 0);
        asc_sync_intra_wait(PIPE_MTE3, 1);
        asc_copy_ub2gm(y, (__ubuf__ uint8_t*)2048, 7 * 32);
        asc_store_dev((__gm__ int16_t*)y + 256, asc_load_dev((__gm__ int16_t*)x + 5));
    }
}

// 16 x 64 times 64 x 16 in fp8, with scales that come after their factors.
__global__ __cube__ void scales_in_c(GM_ADDR factors, GM_ADDR scales, GM_ADDR c, int defect) {
    using T = fp8_e4m3fn_t;
    asc_copy_gm2l1_align((__cbuf__ uint8_t*)0, factors, 1, 2048, 0, 0, false, 0, 0, 0);
    asc_copy_gm2l1_align_sync((__cbuf__ uint8_t*)2048, scales, 1, 64, 0, 0, false, 0, 0, 0);
    asc_copy_l12l0a((__ca__ T*)1024, (__cbuf__ T*)0, 0, 0, 1, 2, 1, 1);
    asc_copy_l12l0b_sync((__cb__ T*)0, (__cbuf__ T*)1024, 0, 0, 1, 2, 1, 1);
    asc_copy_l12l0a_mx(1024 / 16, (__cbuf__ fp8_e8m0_t*)2048, 0, 0, 1, 1, 1, 1);
    asc_copy_l12l0b_mx(0, (__cbuf__ fp8_e8m0_t*)2080, 0, 0, 1, 1, 1, 1);
    if (defect != 1) SetFlag<HardEvent::MTE1_M>(0), WaitFlag<HardEvent::MTE1_M>(0);
    asc_mmad_mx((__cc__ float*)0, (__ca__ T*)1024, (__cb__ T*)0, 16, 64, 16, 0, true, false, true);
    if (defect != 2) SetFlag<HardEvent::M_MTE1>(0), WaitFlag<HardEvent::M_MTE1>(0);
    asc_copy_l12l0b_mx_sync(0, (__cbuf__ fp8_e8m0_t*)2048, 0, 0, 1, 1, 1, 1);
    Storer<float>().Store(c, 16, 16);
}

__global__ __cube__ void in_hf32(GM_ADDR a, GM_ADDR b, GM_ADDR c, bool away) {
    asc_enable_hf32();
    asc_set_hf32_round_mode(away ? asc_hf32_round_mode::NEAREST_AWAY : asc_hf32_round_mode::NEAREST_EVEN);
    Multiply<float>(a, b, 16, 16, 16, 0);
    SetHF32Mode(false);
    Storer<float>().Store(c, 16, 16);
}

template <typename T>
__aicore__ void StoreSmall(GM_ADDR c, QuantMode_t mode, bool has_scales) {
    FixpipeParamsArch3510<> params(64, 32, 32, 64);
    params.quantPre = QuantMode_t(mode + has_scales);
    params.deqScalar = 0x41200000;  // 10
    if (!has_scales) Fixpipe(Global<T>(c), Local<float>(TPosition::CO1), params);
    if (has_scales) Fixpipe(Global<T>(c), Local<float>(TPosition::CO1), Local<uint64_t>(TPosition::A1, 131072), params);
}

__global__ __cube__ void to_small_floats(GM_ADDR a, GM_ADDR b, GM_ADDR scales, GM_ADDR c, bool is_hif8, bool saturates) {
    if (scales) DataCopy(Local<uint64_t>(TPosition::A1, 131072), Global<uint64_t>(scales), 64);
    Multiply<half>(a, b, 32, 16, 64, 0);
    SetCtrlSpr<48, 48>(!saturates);
    is_hif8 ? StoreSmall<hifloat8_t>(c, QF322HIF8_PRE, scales) : StoreSmall<fp8_e4m3fn_t>(c, QF322FP8_PRE, scales);
    SetCtrlSpr<48, 48>(1);
}

// Each vector core hands 16 x 32 to L1 in fractals, and gets the other's.
__global__ __mix__(1, 2) void through_l1(GM_ADDR x, GM_ADDR y, int defect) {
    const auto ub = Local<half>(TPosition::VECIN), l1 = Local<half>(TPosition::A1);
    if ASCEND_IS_AIC {
        for (int id = 0; id <= 16; id += 16) wait_intra_block(defect ? PIPE_M : PIPE_MTE1, id);
        DataCopyL1ToUB<half, 1>(ub[512], l1, 512);
        asc_copy_l12ub((__ubuf__ half*)1024, (__cbuf__ half*)1024, 0, 2, 16, 0, 0);
        CrossCoreSetFlag<2, PIPE_MTE1>(0);
    } else {
        const int at = GetBlockIdx() * 512;
        DataCopy(ub, Global<half>(x)[at], 512);
        PipeBarrier<PIPE_ALL>();
        if (at) DataCopy(l1[at], ub, Nd2NzParams(1, 16, 32, 0, 32, 16, 1, 0));
        if (!at) DataCopy(l1, ub, 512);
        set_intra_block(PIPE_MTE3, 0);
        CrossCoreWaitFlag<2, PIPE_MTE3>(0);
        DataCopy(Global<half>(y)[at], ub[512], 512);
    }
}

__global__ __mix__(1, 2) void through_gm(GM_ADDR a, GM_ADDR b, GM_ADDR c, int defect) {
    if ASCEND_IS_AIC {
        Multiply<half>(a, b, 32, 16, 64, 0);
        asc_set_l0c_copy_nz_para(1, 0, 0);
        asc_copy_l0c2gm((__gm__ bfloat16_t*)c, (__cc__ float*)0, 64, 32, 64, 32, asc_store_l2_cache_mode{}, asc_unit_flag_mode{},
                        asc_quant_mode::F322BF16, asc_relu_pre_mode{}, false, true, false, false);
        asc_sync_block_arrive(PIPE_FIX, 3);
    } else {
        asc_sync_block_wait(defect == 1 ? PIPE_V : PIPE_MTE2, 3);
        asc_copy_gm2ub((__ubuf__ uint8_t*)0, c, 4096);
        if (defect != 2) SetFlag<HardEvent::MTE2_S>(0), WaitFlag<HardEvent::MTE2_S>(0);
        asc_load_dev((__gm__ int16_t*)c);
    }
}

template <typename T, typename Sum, bool is_scaled = false>
__aicore__ void WithObject(GM_ADDR a, GM_ADDR b, GM_ADDR c, const Numbers& p, GM_ADDR a_scales = nullptr, GM_ADDR b_scales = nullptr) {
    using Factor = std::conditional_t<is_scaled, MatmulTypeWithScale<TPosition::GM, TPosition::GM, CubeFormat::ND, T, true>,
                                      MatmulType<TPosition::GM, CubeFormat::ND, T, true>>;
    TCubeTiling t = {};
    t.M = t.singleCoreM = p[0];
    t.Ka = t.Kb = t.singleCoreK = p[1];
    t.N = t.singleCoreN = p[2];
    t.baseM = t.baseN = t.baseK = 64;
    t.stepM = t.stepN = t.stepKa = t.stepKb = t.depthA1 = t.depthB1 = t.dbL0A = t.dbL0B = t.dbL0C = 1;
    if (p[5]) t.baseM = t.baseN = 256, t.baseK = 32, t.dbL0C = 2;
    MatmulImpl<Factor, Factor, MatmulType<TPosition::GM, CubeFormat::ND, Sum>> mm;
    mm.Init(&t);
    mm.SetTensorA(Global<T>(a), p[3]);
    mm.SetTensorB(Global<T>(b), p[4]);
    if constexpr (is_scaled) {
        mm.SetTensorScaleA(Global<fp8_e8m0_t>(a_scales), p[3]);
        mm.SetTensorScaleB(Global<fp8_e8m0_t>(b_scales), p[4]);
    }
    mm.IterateAll(Global<Sum>(c));
    mm.End();
}

__global__ __cube__ void with_object(GM_ADDR a, GM_ADDR b, GM_ADDR c, int type, Numbers p) {
    if (type == 0) WithObject<half, float>(a, b, c, p);
    if (type == 1) WithObject<float, float>(a, b, c, p);
    if (type == 2) WithObject<int8_t, int32_t>(a, b, c, p);
    if (type == 3) WithObject<fp8_e4m3fn_t, float>(a, b, c, p);
}

__global__ __cube__ void with_scales(GM_ADDR a, GM_ADDR b, GM_ADDR a_scales, GM_ADDR b_scales, GM_ADDR c, int type, Numbers p) {
    if (type == 0) WithObject<fp8_e4m3fn_t, float, true>(a, b, c, p, a_scales, b_scales);
    if (type == 1) WithObject<fp4x2_e2m1_t, float, true>(a, b, c, p, a_scales, b_scales);
}
