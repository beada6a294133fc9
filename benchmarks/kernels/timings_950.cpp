// Kernels that follow the descriptions of the rows in profile_measured_950.csv.
#define ASCENDC_CUBE_ONLY
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;

template <typename T>
__aicore__ GlobalTensor<T> Global(GM_ADDR address, bool bypasses_l2 = false) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    if (bypasses_l2) tensor.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    return tensor;
}

// Calls compute(z, x, y, count) for each tile of this core's share. With no `y` it has one input.
template <typename T>
__aicore__ void ForEachTile(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t n, uint32_t tile, uint32_t buffers,
                            bool bypass, auto compute) {
    const uint32_t begin = n / GetBlockNum() * GetBlockIdx(), end = begin + n / GetBlockNum();
    for (uint32_t at = begin, turn = 0; at < end; at += tile, turn = (turn + 1) % buffers) {
        const uint32_t count = min(tile, end - at), bytes = tile * sizeof(T);
        const LocalTensor<T> a(TPosition::VECIN, 2 * turn * bytes, tile);
        const LocalTensor<T> b(TPosition::VECIN, (2 * turn + 1) * bytes, tile);
        Mutex::Lock<PIPE_MTE2>(turn);
        DataCopy(a, Global<T>(x, bypass)[at], count);
        if (y) DataCopy(b, Global<T>(y, bypass)[at], count);
        Mutex::Unlock<PIPE_MTE2>(turn);
        Mutex::Lock<PIPE_V>(turn);
        compute(b, a, count);
        Mutex::Unlock<PIPE_V>(turn);
        Mutex::Lock<PIPE_MTE3>(turn);
        DataCopy(Global<T>(z)[at], b, count);
        Mutex::Unlock<PIPE_MTE3>(turn);
    }
}

__global__ __vector__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t n, uint32_t tile, uint32_t buffers,
                               uint32_t bypass) {
    ForEachTile<half>(x, y, z, n, tile, buffers, bypass,
                      [](auto b, auto a, uint32_t count) { Add(b, a, b, count); });
}

constexpr float kCubic = 0.044715f, kSlope = -1.595769f;

__simd_vf__ void GeluInRegisters(__ubuf__ float* to, __ubuf__ float* from, uint32_t count) {
    Reg::RegTensor<float> a, b;
    const Reg::MaskReg all = Reg::CreateMask<float>();
    for (uint16_t at = 0; at < count; at += 64) {
        Reg::LoadAlign(a, from + at);
        Reg::Mul(b, a, a, all);
        Reg::Mul(b, b, a, all);
        Reg::Muls(b, b, kCubic, all);
        Reg::Add(b, b, a, all);
        Reg::Muls(b, b, kSlope, all);
        Reg::Exp(b, b, all);
        Reg::Adds(b, b, 1.0f, all);
        Reg::Div(b, a, b, all);
        Reg::StoreAlign(to + at, b, all);
    }
}

__global__ __vector__ void gelu(GM_ADDR x, GM_ADDR z, uint32_t n, uint32_t in_registers) {
    ForEachTile<float>(x, nullptr, z, n, 8192, 2, false, [=](auto b, auto a, uint32_t count) {
        if (in_registers)
            return asc_vf_call<GeluInRegisters>((__ubuf__ float*)b.GetPhyAddr(),
                                                (__ubuf__ float*)a.GetPhyAddr(), count);
        Mul(b, a, a, count);
        Mul(b, b, a, count);
        Muls(b, b, kCubic, count);
        Add(b, b, a, count);
        Muls(b, b, kSlope, count);
        Exp(b, b, count);
        Adds(b, b, 1.0f, count);
        Div(b, a, b, count);
    });
}

// Square, with b transposed. Each core takes `rows` x `columns` of c.
template <const MatmulConfig& config>
__aicore__ void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR c, uint32_t n, uint32_t rows, uint32_t columns,
                         uint32_t step, uint32_t buffers) {
    using Plain = MatmulType<TPosition::GM, CubeFormat::ND, half>;
    TCubeTiling t{};
    t.M = t.N = t.Ka = t.Kb = t.singleCoreK = n;
    t.singleCoreM = rows, t.singleCoreN = columns;
    t.baseM = t.baseN = 256, t.baseK = 64;
    t.stepM = t.stepN = t.dbL0C = 1, t.dbL0A = t.dbL0B = 2;
    t.stepKa = t.stepKb = step, t.depthA1 = t.depthB1 = buffers * step;
    MatmulImpl<Plain, MatmulType<TPosition::GM, CubeFormat::ND, half, true>, Plain, Plain, config> product;
    product.Init(&t);
    const uint32_t top = GetBlockIdx() % (n / rows) * rows, left = GetBlockIdx() / (n / rows) * columns;
    product.SetTensorA(Global<half>(a)[top * n]);
    product.SetTensorB(Global<half>(b)[left * n], true);
    product.IterateAll(Global<half>(c)[top * n + left]);
    product.End();
}

__global__ __cube__ void multiply(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t side, uint32_t rows,
                                  uint32_t columns, uint32_t step, uint32_t buffers, uint32_t mdl) {
    if (mdl) return Multiply<CFG_MDL>(x, y, z, side, rows, columns, step, buffers);
    Multiply<CFG_NORM>(x, y, z, side, rows, columns, step, buffers);
}

// Calls body(i) for each i below n that falls to this thread.
__simt_callee__ void ForEachIndex(uint32_t n, auto body) {
    for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) body(i);
}

__simt_vf__ __launch_bounds__(2048) void Nothing() {}
__global__ __vector__ void empty(uint32_t calls) {
    while (calls--) asc_vf_call<Nothing>(dim3(2048));
}

template <typename T>
__simt_vf__ void AddByThreads(__gm__ T* x, __gm__ T* y, __gm__ T* z, uint32_t n) {
    ForEachIndex(n, [&](uint32_t i) { z[i] = x[i] + y[i]; });
}
// The compiler here would move a half2 as two halves, so floats stand for the pairs.
__global__ __vector__ void add_by_threads(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t n, uint32_t in_pairs) {
    if (in_pairs)
        return asc_vf_call<AddByThreads<float>>(dim3(1024), (__gm__ float*)x, (__gm__ float*)y,
                                                (__gm__ float*)z, n / 2);
    asc_vf_call<AddByThreads<half>>(dim3(1024), (__gm__ half*)x, (__gm__ half*)y, (__gm__ half*)z, n);
}

// The indices are not published. These are scattered over all of x.
__simt_vf__ __launch_bounds__(2048) void Pick(__gm__ float* x, __gm__ uint32_t* y, __gm__ float* z,
                                              uint32_t n) {
    ForEachIndex(n, [&](uint32_t i) { z[i] = x[(y[i] + i * 7919) % n]; });
}
__global__ __vector__ void gather(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t n) {
    asc_vf_call<Pick>(dim3(2048), (__gm__ float*)x, (__gm__ uint32_t*)y, (__gm__ float*)z, n);
}

constexpr uint32_t kSide = 1024, kTile = 32;

__simt_vf__ __launch_bounds__(2048) void Move(__gm__ float* x, __gm__ float* z, bool transposes) {
    ForEachIndex(kSide * kSide,
                 [&](uint32_t i) { z[transposes ? i % kSide * kSide + i / kSide : i] = x[i]; });
}
__simt_vf__ void ThroughUb(__gm__ float* x, __gm__ float* z, __ubuf__ float* tile, uint32_t pitch) {
    const uint32_t row = threadIdx.x / kTile, column = threadIdx.x % kTile, across = kSide / kTile;
    for (uint32_t i = blockIdx.x; i < across * across; i += gridDim.x) {
        const uint32_t top = i / across * kTile, left = i % across * kTile;
        tile[row * pitch + column] = x[(top + row) * kSide + left + column];
        asc_syncthreads();
        z[(left + row) * kSide + top + column] = tile[column * pitch + row];
        asc_syncthreads();
    }
}
// With no `pitch` it goes straight from GM to GM.
__global__ __vector__ void transpose(GM_ADDR x, GM_ADDR z, uint32_t transposes, uint32_t pitch) {
    __ubuf__ float tile[kTile * (kTile + 2)];
    if (pitch) return asc_vf_call<ThroughUb>(dim3(1024), (__gm__ float*)x, (__gm__ float*)z, tile, pitch);
    asc_vf_call<Move>(dim3(2048), (__gm__ float*)x, (__gm__ float*)z, transposes);
}
