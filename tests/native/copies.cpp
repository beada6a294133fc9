// Each kernel shows one form of copy to test_copies.py, through a UB image that is loaded and stored whole.
#include "kernel_operator.h"
using namespace AscendC;

constexpr uint32_t IMAGE = 4096;

template <typename T>
GlobalTensor<T> Global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

template <typename T = half>
struct Image {
    Image(GM_ADDR address) : gm(Global<T>(address)), ub(TPosition::VECCALC, 0, IMAGE) {
        DataCopy(ub, gm, IMAGE);
        PipeBarrier<PIPE_ALL>();
    }
    ~Image() {
        PipeBarrier<PIPE_ALL>();
        DataCopy(gm, ub, IMAGE);
    }
    GlobalTensor<T> gm;
    LocalTensor<T> ub;
};

__global__ __aicore__ void by_count(GM_ADDR ub, GM_ADDR gm, int route, uint32_t count) {
    Image image(ub);
    if (route == 0) DataCopy(image.ub, Global<half>(gm), count);
    if (route == 1) DataCopy(Global<half>(gm), image.ub, count);
    if (route == 2) DataCopy(image.ub[IMAGE / 2], image.ub, count);
}

__global__ __aicore__ void by_blocks(GM_ADDR ub, GM_ADDR gm, int route, int rows, int length, int srcGap, int dstGap) {
    Image image(ub);
    const DataCopyParams params(rows, length, srcGap, dstGap);
    if (route == 0) DataCopy(image.ub, Global<half>(gm), params);
    if (route == 1) DataCopy(Global<half>(gm), image.ub, params, DataCopyEnhancedParams());
    if (route == 2) DataCopy(image.ub[IMAGE / 2], image.ub, params);
}

__global__ __aicore__ void padded_in(GM_ADDR ub, GM_ADDR gm, int form, int rows, int bytes, int srcGap, int dstGap,
                                     int left, int right) {
    Image image(ub);
    const DataCopyExtParams params(rows, bytes, srcGap, dstGap, 0);
    if (form == 0) DataCopyPad(image.ub, Global<half>(gm), params, {true, left, right, half(-1)});
    if (form == 1) DataCopyPad(image.ub, Global<half>(gm), DataCopyParams(rows, bytes, srcGap, dstGap), {true, left, right, 0xBC00});
    if (form == 2) SetPadValue(half(-1));
    if (form == 2) DataCopyPad(image.ub, Global<half>(gm), params, {false, left, right, half(7)});
}

__global__ __aicore__ void padded_out(GM_ADDR ub, GM_ADDR gm, int rows, int bytes, int srcGap, int dstGap) {
    Image image(ub);
    DataCopyPad(Global<half>(gm), image.ub, DataCopyExtParams(rows, bytes, srcGap, dstGap, 0));
}

__global__ __aicore__ void to_fractals(GM_ADDR ub, GM_ADDR gm, int rows, int columns, int pitch) {
    Image image(ub);
    DataCopy(image.ub, Global<half>(gm), Nd2NzParams(2, rows, columns, 1024, pitch, 16, 1, 2048));
}

__global__ __aicore__ void from_fractals(GM_ADDR ub, GM_ADDR gm, int rows, int columns, int pitch) {
    Image image(ub);
    DataCopy(Global<half>(gm), image.ub, Nz2NdParamsFull(2, rows, columns, 8, 16, pitch, 2048));
}

__global__ __aicore__ void sliced(GM_ADDR ub, GM_ADDR gm) {
    Image<float> image(ub);
    const SliceInfo from[] = {{16, 70, 7, 3, 87}, {0, 2, 1, 1, 3}}, to[] = {{0, 47, 0, 3, 48}, {0, 1, 0, 1, 2}};
    DataCopy(image.ub, Global<float>(gm), to, from, 2);
}

__global__ __aicore__ void filled(GM_ADDR gm, uint32_t count) {
    auto tensor = Global<half>(gm)[GetBlockIdx() * count];
    Fill(tensor, count, half(GetBlockIdx()));
}

template <typename T>
void Accumulate(GM_ADDR rows, GM_ADDR total, int operation, uint32_t width) {
    LocalTensor<T> row(TPosition::VECIN, 0, width);
    DataCopy(row, Global<T>(rows)[GetBlockIdx() * width], width);
    PipeBarrier<PIPE_ALL>();
    operation == 0 ? SetAtomicAdd<T>() : operation == 1 ? SetAtomicMax<T>() : SetAtomicMin<T>();
    DataCopy(Global<T>(total), row, width);
    SetAtomicNone();
}

__global__ __aicore__ void atomic(GM_ADDR rows, GM_ADDR total, int type, int operation, uint32_t width) {
    void (*const forms[])(GM_ADDR, GM_ADDR, int, uint32_t) = {Accumulate<half>,   Accumulate<bfloat16_t>, Accumulate<float>,
                                                              Accumulate<int8_t>, Accumulate<int16_t>,    Accumulate<int32_t>};
    forms[type](rows, total, operation, width);
}

__global__ __aicore__ void narrowed(GM_ADDR wide, GM_ADDR halves, GM_ADDR brains, GM_ADDR back, uint32_t count) {
    using PortableHalf = tilewright::NarrowFloat<tilewright::HalfFormat>;
    for (uint32_t i = 0; i < count; ++i) {
        const float value = Global<float>(wide).GetValue(i);
        Global<uint16_t>(halves).SetValue(i, PortableHalf(value).bits);
        Global<bfloat16_t>(brains)(i) = value;
        Global<float>(back).SetValue(i, PortableHalf(value));
    }
}

__global__ __aicore__ void talks(GM_ADDR gm) {
    SyncAll();
    AscendC::printf("core %d of %u: %s %5.2f %x%% %d\n", GetBlockIdx(), GetBlockNum(), "half", half(1.5), 255, int8_t(-3));
    const uint32_t shape[] = {2, 2};
    if (GetBlockIdx() == 1) DumpTensor<int32_t>(Global<int32_t>(gm), 9, 4, ShapeInfo(2, shape));
}

__global__ __aicore__ void talks_for_ever(uint32_t lines) {
    while (lines--) PRINTF("%1000d\n", 0);
}

// Every core adds the row of its left neighbour to its own, round after round.
__global__ __aicore__ void passes_round(GM_ADDR gm, uint32_t rounds) {
    auto rows = Global<int32_t>(gm);
    LocalMemAllocator memory;
    auto own = memory.Alloc<int32_t, 1024>(), left = memory.Alloc<int32_t>(1024);
    for (uint32_t round = 0; round < rounds; ++round) {
        DataCopy(own, rows[GetBlockIdx() * 1024], 1024);
        DataCopy(left, rows[(GetBlockIdx() + GetBlockNum() - 1) % GetBlockNum() * 1024], 1024);
        SyncAll();
        Add(own, own, left, 1024);
        PipeBarrier<PIPE_ALL>();
        DataCopy(rows[GetBlockIdx() * 1024], own, 1024);
        SyncAll();
    }
}

__global__ __aicore__ void never_ends(GM_ADDR gm, bool calls_the_api) {
    while (calls_the_api) PipeBarrier<PIPE_V>();
    for (uint32_t i = 1; i != 0; i += 2) {}
}

// Core c reads or writes the rows that its line of `plan` gives: offset, bytes, gap, rows, writes.
__global__ __aicore__ void follows_plan(GM_ADDR plan, GM_ADDR gm) {
    const auto* own = (__gm__ int32_t*)plan + 5 * GetBlockIdx();
    LocalTensor<int16_t> ub(TPosition::VECCALC, 0, IMAGE);
    Duplicate(ub, int16_t(0x0101 * (1 + GetBlockIdx())), IMAGE);
    PipeBarrier<PIPE_ALL>();
    auto bytes = ub.ReinterpretCast<uint8_t>();
    if (own[4]) DataCopyPad(Global<uint8_t>(gm)[own[0]], bytes, DataCopyExtParams(own[3], own[1], 0, own[2], 0));
    if (!own[4]) DataCopyPad(bytes, Global<uint8_t>(gm)[own[0]], DataCopyExtParams(own[3], own[1], own[2], 0, 0), {});
}

__global__ __aicore__ void dumps_words(GM_ADDR gm) { DumpTensor(Global<uint64_t>(gm), 0, 2); }

__global__ __aicore__ void far_matrices(GM_ADDR gm, int64_t stride) {
    const LocalTensor<half> ub(TPosition::VECCALC, 0, 512);
    Duplicate(ub, 1, 512);
    PipeBarrier<PIPE_ALL>();
    DataCopy(Global<half>(gm), ub, Nz2NdParamsFull(2, 1, 16, 1, 1, 16, stride));
}
