// Undefined values. test_defects.py says how to read these.
#include "rig.h"

// D20 y=64
__global__ __aicore__ void accumulator_never_cleared(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    if (!faulty) Duplicate(r.b, 0.0f, 64);
    Add(r.b, r.b, r.a, 64);
    Sync<HardEvent::V_MTE3>();
    DataCopy(r.y, r.b, 64);  // error[undefined-value]
}

// D20 y=64
__global__ __aicore__ void garbage_merely_copied_out(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Duplicate(r.b, 0.0f, faulty ? 60 : 64);
    Sync<HardEvent::V_MTE3>();
    DataCopy(r.y, r.b, 64);  // error[undefined-value]
}

// D20
__global__ __aicore__ void scalar_reads_garbage(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.a.SetValue(3, 1.0f);
    r.y.SetValue(0, r.a.GetValue(faulty ? 4 : 3));  // error[undefined-value]
}

// D20
__global__ __aicore__ void reference_reads_garbage(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.a(3) = 1.0f;
    r.a(3) += 1.0f;
    r.b(0) = r.a(faulty ? 4 : 3);  // error[undefined-value]
}

// D20 y=64
__global__ __aicore__ void output_read_before_it_is_written(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    DataCopy(r.a, faulty ? r.y : r.x, 64);
    Sync<HardEvent::MTE2_V>();
    Adds(r.b, r.a, 1.0f, 64);
    Sync<HardEvent::V_MTE3>();
    DataCopy(r.y, r.b, 64);  // error[undefined-value]
}

// D20 y=64
__global__ __aicore__ void garbage_travels_through_gm(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Duplicate(r.b, 0.0f, faulty ? 32 : 64);
    Sync<HardEvent::V_MTE3>();
    DataCopy(r.y, r.b, 64);
    PipeBarrier<PIPE_ALL>();
    r.a.SetValue(0, r.y.GetValue(40));  // error[undefined-value]
    Duplicate(r.b, 0.0f, 64);
    PipeBarrier<PIPE_ALL>();
    DataCopy(r.y, r.b, 64);
}

// D21 y=1
__global__ __aicore__ void padding_enters_a_sum(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    DataCopyPad(r.a, r.x, Floats(13), {});
    Sync<HardEvent::MTE2_V>();
    Mul(r.a, r.a, r.a, 16);
    WholeReduceSum(r.b, r.a, faulty ? 16 : 13, 1, 1, 1, 8);
    Sync<HardEvent::V_MTE3>();
    DataCopyPad(r.y, r.b, Floats(1));  // error[undefined-value]
}

// D21 y=1
__global__ __aicore__ void padding_with_a_value_is_defined(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    DataCopyPad(r.a, r.x, Floats(13), {!faulty, 0, 3, 0});
    Sync<HardEvent::MTE2_V>();
    WholeReduceSum(r.b, r.a, 16, 1, 1, 1, 8);
    Sync<HardEvent::V_MTE3>();
    DataCopyPad(r.y, r.b, Floats(1));  // error[undefined-value]
}

// D21 y=3
__global__ __aicore__ void earlier_tile_enters_a_sum(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    for (uint32_t tile = 0; tile < 3; ++tile) {
        const uint32_t count = tile < 2 ? 64 : 40;
        auto in = r.in.AllocTensor<float>();
        DataCopy(in, r.x, count);
        r.in.EnQue(in);
        in = r.in.DeQue<float>();
        auto out = r.out.AllocTensor<float>();
        WholeReduceSum(out, in, faulty ? 64 : count, 1, 1, 1, 8);
        r.in.FreeTensor(in);
        r.out.EnQue(out);
        out = r.out.DeQue<float>();
        DataCopyPad(r.y[tile], out, Floats(1));  // error[undefined-value]
        r.out.FreeTensor(out);
    }
}

// D21
__global__ __aicore__ void garbage_added_atomically(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Duplicate(r.a, 1.0f, faulty ? 12 : 16);
    Sync<HardEvent::V_MTE3>();
    SetAtomicAdd<float>();
    DataCopy(r.y, r.a, 16);  // error[undefined-value]
    SetAtomicNone();
}

// D22 blocks=4 y=16
__global__ __aicore__ void atomic_target_never_cleared(GM_ADDR x, GM_ADDR y, bool faulty) {
    if (!faulty && GetBlockIdx() == 0) Fill(FloatsAt(y), 16, 0.0f);
    Rig r(x, y);
    SyncAll();
    r.Load();
    SetAtomicAdd<float>();
    DataCopy(r.y, r.a, 16);  // error[undefined-value]
    SetAtomicNone();
}

// D22
__global__ __aicore__ void atomic_mode_left_on(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    SetAtomicMax<float>();  // warning[undefined-value]
    if (!faulty) DisableDmaAtomic();
}

// D20 y=8
__global__ __aicore__ void raw_stores_count_as_written(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    auto* local = (__ubuf__ float*)r.a.GetPhyAddr();
    for (int i = 0; i < (faulty ? 0 : 8); ++i) local[i] = i;
    ((__gm__ float*)y)[0] = 1;
    for (int i = 1; i < 8; ++i) ((__gm__ float*)y)[i] = 2;
    r.b.SetValue(0, r.a.GetValue(5));  // error[undefined-value]
}

// D21
__global__ __aicore__ void scalar_reads_the_last_word_of_a_mask(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    const LocalTensor<uint8_t> mask = r.b.ReinterpretCast<uint8_t>();
    DataCopyPad(r.a, r.x, Floats(13), {});
    Sync<HardEvent::MTE2_V>();
    CompareScalar(mask, r.a, 5.0f, CMPMODE::GT, 64);
    r.y.SetValue(0, mask.GetValue(faulty ? 1 : 0) & 1);  // warning[undefined-value]
    r.y.SetValue(1, mask.GetValue(faulty ? 2 : 0) & 1);  // error[undefined-value]
}

// D22
__global__ __aicore__ void atomic_mode_of_another_type(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    faulty ? SetAtomicAdd<half>() : SetAtomicAdd<float>();
    DataCopy(r.y, r.a, 16);  // error[bad-parameter]
    SetAtomicNone();
}

// D20
__global__ __aicore__ void shifts_drop_the_padding_of_a_lane(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    const auto lanes = r.a.ReinterpretCast<uint16_t>();
    const auto signed_lanes = r.a.ReinterpretCast<int16_t>();
    r.a.ReinterpretCast<uint8_t>().SetValue(0, 7);
    r.a.ReinterpretCast<uint8_t>().SetValue(33, 7);
    ShiftLeft(lanes, lanes, uint16_t(8), 16);
    ShiftRight(signed_lanes[16], signed_lanes[16], int16_t(8), 16);
    r.y.SetValue(0, signed_lanes.GetValue(16));
    r.y.SetValue(1, lanes.GetValue(faulty));  // error[undefined-value]
}
