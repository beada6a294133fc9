// Kernels for test_reference_rules.py. Those with `broken` break one rule when it is true.
#include "c_api/asc_simd.h"
#include "lib/matmul_intf.h"
#include "tiling/matmul_tiling.h"
using namespace AscendC;

template <typename T>
GlobalTensor<T> Global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

__global__ __vector__ void flags_in_a_vector_kernel(GM_ADDR x, bool broken) {
    if (!broken) return;
    CrossCoreSetFlag<0, PIPE_MTE3>(8);
    CrossCoreWaitFlag(8);
}

__global__ __mix__(0, 1) void sync_with_no_cube(GM_ADDR x, bool broken) {
    broken ? SyncAll<false>() : SyncAll<true>();
}

__global__ __vector__ void counters_not_zero(GM_ADDR x, bool broken) {
    Fill(Global<int32_t>(x), 8, broken);
    SyncAll(Global<int32_t>(x), LocalTensor<int32_t>(TPosition::VECCALC, 0, 8));
}

__global__ __vector__ void fill_after_buffers(GM_ADDR x, bool broken) {
    TPipe pipe;
    TBuf<> buffer;
    if (broken) pipe.InitBuffer(buffer, 32);
    Fill(Global<float>(x), 8, 0);
}

__global__ __cube__ void column_blocks_overlap(GM_ADDR x, bool broken) {
    DataCopy(LocalTensor<float>(TPosition::A1, 0, 256), Global<float>(x),
             Nd2NzParams(1, 16, 16, 0, 16, broken ? 15 : 16, 1, 0));
}

// The corrected version lays the rows of the second matrix between those of the first.
__global__ __cube__ void matrices_overlap(GM_ADDR x, bool broken) {
    DataCopy(LocalTensor<float>(TPosition::A1, 0, 512), Global<float>(x),
             Nd2NzParams(2, 8, 16, 128, 16, 16, 2, broken ? 16 : 8));
}

LocalTensor<float> Square(GM_ADDR x) {
    LocalTensor<float> a(TPosition::A2, 0, 128), b(TPosition::B2, 0, 128), c(TPosition::CO1, 0, 256);
    LoadData(a, Global<float>(x), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    LoadData(b, Global<float>(x), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    PipeBarrier<PIPE_ALL>();
    Mmad(c, a, b, MmadParams(16, 16, 8, 0, false, true));
    PipeBarrier<PIPE_ALL>();
    return c;
}

__global__ __cube__ void scale_is_no_float(GM_ADDR x, bool broken) {
    FixpipeParamsV220 drain(16, 16, 16, 16, false);
    drain.quantPre = QF322B8_PRE;
    drain.deqScalar = broken ? 1 : 0x3F800000;
    Fixpipe(Global<int8_t>(x + 1024), Square(x), drain);
}

__global__ __cube__ void overflowing_product(GM_ADDR x, GM_ADDR y, bool saturates) {
    AscendCUtils::SetOverflow(!saturates);
    Fixpipe(Global<float>(y), Square(x), FixpipeParamsV220(16, 16, 16, 16, false));
}

__global__ __cube__ void int4_copies(GM_ADDR x, GM_ADDR y) {
    LocalTensor<int8_t> l1(TPosition::A1, 0, 576);
    DataCopy(l1.ReinterpretCast<int4b_t>(), Global<int4b_t>(x), Nd2NzParams(1, 16, 32, 0, 32, 16, 1, 0));
    DataCopy(l1[512].ReinterpretCast<int4b_t>(), Global<int4b_t>(x + 512), 64);
    PipeBarrier<PIPE_ALL>();
    DataCopy(Global<int8_t>(y), l1, 576);
}

__global__ __mix__(1, 2) void two_matmuls(GM_ADDR x, GM_ADDR y, int32_t mistake) {
    using Plain = MatmulType<TPosition::GM, CubeFormat::ND, float>;
    using Turned = MatmulType<TPosition::GM, CubeFormat::ND, float, true>;
    TCubeTiling t;
    t.M = t.N = t.Ka = t.Kb = t.singleCoreM = t.singleCoreN = t.singleCoreK = t.baseM = t.baseN = t.baseK =
        32;
    t.usedCoreNum = t.stepM = t.stepN = t.stepKa = t.stepKb = t.depthB1 = t.dbL0A = t.dbL0B = t.dbL0C = 1;
    t.depthA1 = mistake == 4 ? 0 : 2;
    TPipe pipe;
    TBuf<> buffer;
    if (mistake == 1) pipe.InitBuffer(buffer, 32);
    Matmul<Plain, Plain, Plain> first;
    Matmul<Turned, Plain, Plain> second;
    REGIST_MATMUL_OBJ(&pipe, nullptr, first, &t, second, &t);
    CrossCoreSetFlag<1, PIPE_MTE3>(mistake == 2 ? 3 : 4);
    CrossCoreWaitFlag(mistake == 2 ? 3 : 4);
    if (GetBlockIdx() != 0) return;
    first.SetTensorA(Global<float>(x));
    first.SetOrgShape(mistake == 6 ? 64 : 32, 32, 32);
    first.SetTensorB(Global<float>(x));
    first.SetHF32(mistake == 7, mistake == 8 ? 2 : 0);
    first.IterateAll(Global<float>(y));
    first.SetOrgShape(48, 32, 32);
    if (mistake != 3) first.End();
    second.SetTensorA(Global<float>(x), mistake != 5);
    second.SetTensorB(Global<float>(x));
    second.IterateAll(Global<float>(y));
    second.End();
}

// Two tiles, and only the second in HF32.
__global__ __cube__ void hf32_between_tiles(GM_ADDR x, GM_ADDR y) {
    using Plain = MatmulType<TPosition::GM, CubeFormat::ND, float>;
    TCubeTiling t;
    t.M = t.singleCoreM = 32;
    t.N = t.Ka = t.Kb = t.singleCoreN = t.singleCoreK = t.baseM = t.baseN = t.baseK = 16;
    t.stepM = t.stepN = t.stepKa = t.stepKb = t.depthA1 = t.depthB1 = t.dbL0A = t.dbL0B = t.dbL0C = 1;
    MatmulImpl<Plain, Plain, Plain> object;
    object.Init(&t);
    object.SetTensorA(Global<float>(x));
    object.SetTensorB(Global<float>(x)[512]);
    for (; object.Iterate(); object.SetHF32(true)) object.GetTensorC(Global<float>(y));
}

__global__ __vector__ void bytes_from_nz(GM_ADDR x, bool broken) {
    LocalTensor<int16_t> wide(TPosition::VECOUT, 0, 256);
    Duplicate<int16_t>(wide, 0, 256);
    PipeBarrier<PIPE_ALL>();
    const Nz2NdParamsFull shape(1, 16, 16, 1, 16, 32, 1);
    broken ? DataCopy(Global<int8_t>(x), wide.ReinterpretCast<int8_t>(), shape) : DataCopy(Global<int16_t>(x), wide, shape);
}

constexpr MatmulConfig kLean = [] {
    MatmulConfig config = GetBasicConfig(32, 32, 32);
    config.enableSetBias = config.enableSetTail = config.enableSetOrgShape = config.enableEnd = false;
    config.iterateMode = ITERATE_MODE_ALL;
    return config;
}();

__global__ __cube__ void configured_matmul(GM_ADDR x, GM_ADDR y, int32_t mistake) {
    using Plain = MatmulType<TPosition::GM, CubeFormat::ND, float>;
    TCubeTiling t;
    t.M = t.N = t.Ka = t.Kb = t.singleCoreM = t.singleCoreN = t.singleCoreK = t.baseM = t.baseN = t.baseK =
        32;
    t.stepM = t.stepN = t.stepKa = t.stepKb = t.depthA1 = t.depthB1 = t.dbL0A = t.dbL0B = t.dbL0C = t.isBias =
        1;
    if (mistake == 5) t.baseN = 16;
    MatmulImpl<Plain, Plain, Plain, Plain, kLean, MatmulCallBackFunc<>, Impl::Detail::NBuffer33MatmulPolicy>
        objects[2];
    for (auto& object : objects) {
        object.Init(&t);
        if (mistake == 1) object.SetBias(Global<float>(x));
        if (mistake == 2) object.SetTail(32, 32);
        if (mistake == 3) object.SetOrgShape(32, 32, 32);
        if (mistake == 6) object.SetSingleShape(20, 32, 32);
        object.SetTensorA(Global<float>(x));
        object.SetTensorB(Global<float>(x));
        if (mistake != 4) object.IterateAll(Global<float>(y));
        while (mistake == 4 && object.Iterate()) object.GetTensorC(Global<float>(y));
        PipeBarrier<PIPE_ALL>();
    }
}

constexpr MatmulConfig kTwoMasters = [] {
    MatmulConfig config = CFG_NORM;
    config.enableMixDualMaster = true;
    return config;
}();

__global__ __mix__(1, 1) void tiles_with_two_masters(GM_ADDR x, bool broken) {
    using Plain = MatmulType<TPosition::GM, CubeFormat::ND, float>;
    TCubeTiling t;
    t.M = t.N = t.Ka = t.Kb = t.singleCoreM = t.singleCoreN = t.singleCoreK = t.baseM = t.baseN = t.baseK =
        32;
    t.usedCoreNum = t.stepM = t.stepN = t.stepKa = t.stepKb = t.depthA1 = t.depthB1 = 1;
    t.dbL0A = t.dbL0B = t.dbL0C = 1;
    TPipe pipe;
    Matmul<Plain, Plain, Plain, Plain, kTwoMasters> object;
    REGIST_MATMUL_OBJ(&pipe, nullptr, object, &t);
    object.SetTensorA(Global<float>(x));
    object.SetTensorB(Global<float>(x));
    if (!broken) object.IterateAll(Global<float>(x)[1024]);
    while (broken && object.Iterate()) object.GetTensorC(Global<float>(x)[1024]);
    object.End();
}

// Host code, which is run as a kernel only to share this compile.
__global__ __cube__ void chosen_tiling(int32_t baseM, bool splitsK) {
    matmul_tiling::MultiCoreMatmulTiling chooser;
    TCubeTiling tiling;
    chooser.SetOrgShape(20, 64, 64);
    chooser.SetFixSplit(baseM, 64);
    chooser.EnableBias(true);
    chooser.EnableMultiCoreSplitK(splitsK);
    chooser.GetTiling(tiling);
}

__global__ __mix__(0, 1) void pair_flag_with_no_pair(GM_ADDR x, bool broken) {
    broken ? CrossCoreSetFlag<1, PIPE_MTE3>(8) : CrossCoreSetFlag<0, PIPE_MTE3>(8);
    CrossCoreWaitFlag(8);
}

__global__ __cube__ void wide_elements_to_nz(GM_ADDR x, bool broken) {
    const Nd2NzParams shape(1, 16, 8, 0, 8, 16, 1, 0);
    if (broken) DataCopy(LocalTensor<int64_t>(TPosition::A1, 0, 128), Global<int64_t>(x), shape);
    if (!broken) DataCopy(LocalTensor<int32_t>(TPosition::A1, 0, 128), Global<int32_t>(x), shape);
}

__global__ __vector__ void software_sync(GM_ADDR x, int32_t count) {
    SyncAll(Global<int32_t>(x), LocalTensor<int32_t>(TPosition::VECCALC, 0, count));
}

__global__ __vector__ void order_not_prepared(GM_ADDR x, bool broken) {
    LocalTensor<int32_t> ub(TPosition::VECCALC, 0, 16);
    if (!broken) InitDetermineComputeWorkspace(Global<int32_t>(x), ub);
    WaitPreBlock(Global<int32_t>(x), ub);
}

__global__ __vector__ void order_with_a_small_workspace(GM_ADDR x, bool broken) {
    InitDetermineComputeWorkspace(Global<int32_t>(x),
                                  LocalTensor<int32_t>(TPosition::VECCALC, 0, broken ? 8 : 16));
}

__global__ __vector__ void slice_beyond_its_row(GM_ADDR x, bool broken) {
    const SliceInfo to[] = {{0, 15, 0, 2, 16}, {0, 1, 0, 1, 2}};
    const SliceInfo from[] = {{8, 23, 0, 2, broken ? 16u : 24u}, {0, 1, 0, 1, 2}};
    DataCopy(LocalTensor<float>(TPosition::VECCALC, 0, 32), Global<float>(x), to, from, 2);
}

__global__ __cube__ void part_of_a_fractal_of_windows(GM_ADDR x, bool broken) {
    __cbuf__ half image[512];
    __ca__ half windows[512];
    asc_copy_gm2l1_sync(image, x, 1024);
    asc_l13d_fmatrix_config map;
    map.l1_height = 1, map.l1_width = 28;
    asc_set_l13d_fmatrix(map);
    asc_copy_l12l0a(windows, image, 16, 12, 0, broken ? 0 : 16, 1, 1, 1, 1, 1, 1, false, false, false, false,
                    16);
}

__global__ __cube__ void boundary_too_near(GM_ADDR x, bool broken) {
    SetLoadDataBoundary(broken ? 992 : 1024);
    part_of_a_fractal_of_windows(x, false);
}

asc_fill_value_config Fractals(int count) {
    asc_fill_value_config config;
    config.repeat = 1;
    config.blk_num = count;
    return config;
}

__global__ __cube__ void filled_product_with_bias(__gm__ float* bias, __gm__ float* c) {
    __cbuf__ float bias1[16];
    __ca__ half a[256];
    __cb__ half b[256];
    __cc__ float sums[256];
    asc_copy_gm2l1_sync(bias1, bias, 64);
    asc_copy_l12bt(0, bias1, 64);
    asc_fill_l0a(a, half(2), Fractals(1));
    asc_fill_l0b_sync(b, 0x42004200u, Fractals(1));  // two halves of 3
    asc_mmad_sync(sums, a, b, 16, 16, 16, 0, 0, 0, false, false, true, false);
    asc_copy_l0c2gm(c, sums, 16, 16, 16, 16, 0, NoQuant, 0, false, true);
}

// Windows of 1 x 2 pixels on an image of 4 x 4, with a column of padding on its left.
__global__ __cube__ void window_sums(__gm__ half* image, __gm__ float* c) {
    __cbuf__ half image1[256];
    __ca__ half a[512];
    __cb__ half b[512];
    __cc__ float sums[256];
    asc_copy_gm2l1_sync(image1, image, 512);
    asc_l13d_fmatrix_config map;
    map.l1_height = map.l1_width = 4;
    map.padding_left_size = 1;
    asc_set_l13d_fmatrix(map);
    asc_set_l13d_padding(half(2));
    asc_copy_l12l0a(a, image1, 32, 16, 0, 0, 1, 1, 2, 1, 1, 1, false, false, false, false, 16);
    asc_fill_l0b_sync(b, half(1), Fractals(2));
    asc_mmad_sync(sums, a, b, 16, 32, 16, 0, false, false, true);
    asc_copy_l0c2gm(c, sums, 16, 16, 16, 16, 0, NoQuant, 0, false, true);
}

__global__ __aicore__ void pad_value(int32_t value) { SetPadValue(value); }

__global__ __vector__ void second_pipe(GM_ADDR x, bool broken) {
    TPipe first;
    if (!broken) first.Destroy();
    TPipe second;
}

__global__ __vector__ void second_allocator(GM_ADDR x, bool broken) {
    LocalMemAllocator<> first;
    if (broken) LocalMemAllocator<> second;
}

__global__ __vector__ void five_buffers_in_a_pool(GM_ADDR x, bool broken) {
    TPipe pipe;
    TBufPool<TPosition::VECCALC> pool;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBufPool(pool, 1024);
    pool.InitBuffer(queue, broken ? 5 : 4, 32);
}

__global__ __cube__ void pool_in_another_memory(GM_ADDR x, bool broken) {
    TPipe pipe;
    TBufPool<TPosition::A1> pool;
    TBuf<TPosition::B1> l1;
    TBuf<TPosition::A2> l0;
    pipe.InitBufPool(pool, 1024);
    broken ? pool.InitBuffer(l0, 512) : pool.InitBuffer(l1, 512);
}

__global__ __vector__ void buffer_before_ub(GM_ADDR x, bool broken) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, Std::make_tuple(broken ? -4096 : 0, 32));
    queue.FreeTensor(queue.AllocTensor<float>());
}

__global__ __vector__ void form_of_the_other_depth(GM_ADDR x, bool broken) {
    TPipe pipe;
    TQue<TPosition::VECIN, 0> queue;
    pipe.InitBuffer(queue, 1, 32);
    LocalTensor<float> tensor;
    broken ? void(tensor = queue.AllocTensor<float>()) : queue.AllocTensor(tensor);
    queue.FreeTensor(tensor);
}

__global__ __vector__ void c_api_without_barrier(GM_ADDR x, bool broken) {
    __ubuf__ float a[64];
    asc_duplicate(a, 1.0f, 64);
    if (!broken) asc_sync();
    asc_add(a, a, a, 64);
}

__aicore__ __attribute__((noinline)) float First(const LocalTensor<float>& tensor) {
    return tensor.GetValue(0);
}

__global__ __vector__ void callee_not_inlined(GM_ADDR x, bool broken) {
    LocalTensor<float> a(TPosition::VECCALC, 0, 64);
    Duplicate(a, 1.0f, 64);
    if (!broken) PipeBarrier<PIPE_ALL>();
    Duplicate(LocalTensor<float>(TPosition::VECCALC, 256, 64), First(a), 64);
}

class OwnPool {
    EXTERN_IMPL_BUFPOOL(OwnPool, TPosition::VECCALC, 4);
};

// Each word of y is where a buffer lies in UB.
__global__ __vector__ void placed_buffers(GM_ADDR y) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    TBuf<> first, own;
    OwnPool pool;
    pipe.InitBuffer(first, 96);
    pipe.InitBufPool(pool, 1024);
    own.InitStartBufHandle(pool.GetBufHandle(0), 1, 64);
    own.InitBufHandle(&pool, 0, pool.GetBufHandle(0), pool.GetCurAddr() + 32, 64);
    pipe.InitBuffer(queue, Std::make_tuple(8192, 64), Std::make_tuple(4096, 32));
    const LocalTensor<float> tensors[] = {own.Get<float>(), queue.AllocTensor<float>(),
                                          queue.AllocTensor<float>()};
    for (int i = 0; i < 3; ++i) {
        Global<int32_t>(y).SetValue(
            2 * i, (uint64_t)tensors[i].GetPhyAddr() - (uint64_t)first.Get<float>().GetPhyAddr());
        Global<int32_t>(y).SetValue(2 * i + 1, tensors[i].GetSize());
        if (i) queue.FreeTensor(tensors[i]);
    }
}

__global__ __vector__ void spilled(GM_ADDR x, GM_ADDR y, GM_ADDR workspace) {
    TPipe pipe;
    auto trait = MakeTensorTrait<float, TPosition::VECIN>(MakeLayout(MakeShape(2, 8), MakeStride(8, 1)));
    const int32_t count = trait.GetLayout()(MakeCoord(1, 7)) + 1;
    LocalTensor<float> a(TPosition::VECCALC, 0, count);
    pipe.InitSpmBuffer(Global<float>(workspace), 96);
    DataCopy(a, Global<float>(x), count);
    pipe.WriteSpmBuffer(a, count, 32);
    Duplicate(a, 0.0f, count);
    pipe.ReadSpmBuffer(a, {1, 2, 0, 0}, 32);
    DataCopy(Global<float>(y), a, count);
}

__global__ __mix__(0, 1) void post_and_wait(GM_ADDR x, uint32_t offset) {
    LocalTensor<int32_t> ub(TPosition::VECCALC, 0, 8);
    GetBlockIdx() ? IBSet(Global<int32_t>(x), ub, 1, 0) : IBWait(Global<int32_t>(x)[offset], ub, 1, 0);
}

__global__ __vector__ void reads_the_padding(GM_ADDR x, GM_ADDR y) {
    LocalTensor<float> a(TPosition::VECCALC, 0, 8);
    DataCopyPad(a, Global<float>(x), DataCopyExtParams{1, 4, 0, 0, 0}, DataCopyPadExtParams<float>{});
    Global<float>(y).SetValue(0, a.GetValue(7));
}
