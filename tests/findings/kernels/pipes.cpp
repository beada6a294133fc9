// Races between pipes; flags and queues. test_defects.py says how to read these.
#include "rig.h"

// D23
__global__ __aicore__ void vector_after_copy(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    DataCopy(r.a, r.x, 64);
    if (!faulty) Sync<HardEvent::MTE2_V>();
    Adds(r.b, r.a, 1.0f, 64);  // warning[pipe-race]
}

// D23
__global__ __aicore__ void copy_after_vector(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Duplicate(r.a, 1.0f, 64);
    if (!faulty) Sync<HardEvent::V_MTE3>();
    DataCopy(r.y, r.a, 64);  // warning[pipe-race]
}

// D23
__global__ __aicore__ void order_is_transitive(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    DataCopy(r.a, r.x, 64);
    Sync<HardEvent::MTE2_V>();
    if (!faulty) Sync<HardEvent::V_MTE3>();
    DataCopy(r.y, r.a, 64);  // error[pipe-race]
}

// D23
__global__ __aicore__ void a_scalar_wait_holds_back_every_pipe(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    DataCopy(r.a, r.x, 64);
    if (!faulty) r.b.SetValue(0, r.a.GetValue(0));
    DataCopy(r.y, r.a, 64);  // error[pipe-race]
}

// D23
__global__ __aicore__ void a_set_covers_only_earlier_work(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    if (faulty) SetFlag<HardEvent::MTE2_V>(0);
    DataCopy(r.a, r.x, 64);
    if (!faulty) SetFlag<HardEvent::MTE2_V>(0);
    WaitFlag<HardEvent::MTE2_V>(0);
    Adds(r.b, r.a, 1.0f, 64);  // error[pipe-race]
}

// D23
__global__ __aicore__ void strided_operands_interleave(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    DataCopy(r.a, r.x, DataCopyParams(8, 1, 0, 1));
    Duplicate(r.a[faulty ? 16 : 8], 1.0f, 64, 1, 2, 16);  // warning[pipe-race]
}

// D23
__global__ __aicore__ void masked_lanes_share_a_block(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    uint64_t lanes[2] = {faulty ? 0x18u : 0xF0u, 0};
    DataCopyPad(r.y, r.a, Floats(4));
    Duplicate(r.a, 1.0f, lanes, 1, 1, 8);  // error[pipe-race]
}

// D24
__global__ __aicore__ void refilled_while_read(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    for (int tile = 0; tile < 2; ++tile) {
        DataCopy(r.a, r.x[tile * 64], 64);  // error[pipe-race]
        Sync<HardEvent::MTE2_V>();
        Adds(r.b, r.a, 1.0f, 64);
        if (!faulty) Sync<HardEvent::V_MTE2>();
    }
}

// D25 auto_sync=off
__global__ __aicore__ void scalar_after_vector(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Duplicate(r.a, 1.0f, 64);
    if (!faulty) Sync<HardEvent::V_S>();
    r.b.SetValue(0, r.a.GetValue(3));  // error[pipe-race]
}

// D25 auto_sync=off
__global__ __aicore__ void copy_after_scalar(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.a.SetValue(0, 1.0f);
    if (!faulty) Sync<HardEvent::S_MTE3>();
    DataCopyPad(r.y, r.a, Floats(1));  // error[pipe-race]
}

// D26 auto_sync=off
__global__ __aicore__ void vector_after_vector(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Duplicate(r.a, 1.0f, 64);
    if (!faulty) PipeBarrier<PIPE_V>();
    Adds(r.b, r.a, 1.0f, 64);  // error[pipe-race]
}

// D27
__global__ __aicore__ void copies_into_the_same_ub(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    DataCopy(r.a, r.x, 64);
    if (!faulty) PipeBarrier<PIPE_MTE2>();
    DataCopy(r.a[32], r.x, 64);  // error[pipe-race]
}

// D27
__global__ __aicore__ void copies_into_the_same_gm(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    DataCopy(r.y, r.a, 16);
    if (!faulty) PipeBarrier<PIPE_MTE3>();
    DataCopy(r.y[13], r.a, 16);  // error[pipe-race]
}

// D27
__global__ __aicore__ void copies_of_the_same_values(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    DataCopy(r.y, r.a, 16);
    DataCopy(r.y[faulty ? 8 : 16], r.a[8], 16);  // warning[pipe-race]
}

// D27
__global__ __aicore__ void gm_read_back(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    DataCopy(r.y, r.a, DataCopyParams(4, 1, 0, 3));
    if (!faulty) Sync<HardEvent::MTE3_MTE2>();
    DataCopy(r.b, r.y[8], DataCopyParams(4, 1, 3, 0));
    DataCopy(r.b[64], r.y[64], 8);  // error[pipe-race]
}

// D28
__global__ __aicore__ void flag_set_twice(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    SetFlag<HardEvent::MTE2_V>(0);
    SetFlag<HardEvent::MTE2_V>(faulty ? 0 : 1);  // error[flag-misuse]
    WaitFlag<HardEvent::MTE2_V>(0);
    if (!faulty) WaitFlag<HardEvent::MTE2_V>(1);
}

// D28
__global__ __aicore__ void flag_never_waited_for(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    SetFlag<HardEvent::V_MTE2>(0);  // error[flag-misuse]
    if (!faulty) WaitFlag<HardEvent::V_MTE2>(0);
}

// D28
__global__ __aicore__ void first_set_forgotten(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    if (!faulty) SetFlag<HardEvent::V_MTE2>(0);
    for (int tile = 0; tile < 2; ++tile) {
        WaitFlag<HardEvent::V_MTE2>(0);  // error[deadlock]
        DataCopy(r.a, r.x, 64);
        Sync<HardEvent::MTE2_V>();
        SetFlag<HardEvent::V_MTE2>(0);
    }
    WaitFlag<HardEvent::V_MTE2>(0);
}

// D28
__global__ __aicore__ void a_wait_may_come_first(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    WaitFlag<HardEvent::MTE2_V>(0);  // error[deadlock]
    DataCopy(r.a, r.x, 64);
    if (!faulty) SetFlag<HardEvent::MTE2_V>(0);
    if (!faulty) Adds(r.b, r.a, 1.0f, 64);
}

// D28
__global__ __aicore__ void barrier_on_the_scalar_pipe(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    pipe_barrier(faulty ? PIPE_S : PIPE_V);  // error[flag-misuse]
}

// D29
__global__ __aicore__ void event_names_the_wrong_pipes(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    DataCopy(r.a, r.x, 64);
    faulty ? Sync<HardEvent::V_MTE2>() : Sync<HardEvent::MTE2_V>();
    Adds(r.b, r.a, 1.0f, 64);  // error[pipe-race]
}

// D29
__global__ __aicore__ void fetched_ids_collide(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    const TEventID first = faulty ? r.pipe.FetchEventID<HardEvent::MTE2_V>() : r.pipe.AllocEventID<HardEvent::MTE2_V>();
    const TEventID second = r.pipe.FetchEventID<HardEvent::MTE2_V>();
    SetFlag<HardEvent::MTE2_V>(first);
    SetFlag<HardEvent::MTE2_V>(second);  // error[flag-misuse]
    WaitFlag<HardEvent::MTE2_V>(first);
    WaitFlag<HardEvent::MTE2_V>(second);  // error[deadlock]
}

// D29
__global__ __aicore__ void id_of_a_queue(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.in.FreeTensor(r.in.AllocTensor<float>());
    const TEventID id = faulty ? 0 : r.pipe.FetchEventID(HardEvent::V_MTE2);
    SetFlag<HardEvent::V_MTE2>(id);  // warning[flag-misuse]
    WaitFlag<HardEvent::V_MTE2>(id);
}

// D29
__global__ __aicore__ void reserved_id(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    set_flag(PIPE_V, PIPE_MTE3, faulty ? EVENT_ID7 : EVENT_ID5);  // warning[flag-misuse]
    wait_flag(PIPE_V, PIPE_MTE3, faulty ? EVENT_ID7 : EVENT_ID5);
}

// D30
__global__ __aicore__ void tensor_leaks(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    for (int tile = 0; tile < 3; ++tile) {
        auto in = r.in.AllocTensor<float>();  // error[queue-misuse]
        if (!faulty) r.in.FreeTensor(in);
    }
}

// D30
__global__ __aicore__ void last_tensor_leaks(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    auto in = r.in.AllocTensor<float>();  // warning[queue-misuse]
    if (!faulty) r.in.FreeTensor(in);
}

// D30
__global__ __aicore__ void freed_twice(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    auto in = r.in.AllocTensor<float>();
    r.in.FreeTensor(in);
    if (faulty) r.in.FreeTensor(in);  // error[queue-misuse]
}

// D30
__global__ __aicore__ void used_after_free(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    for (int tile = 0; tile < 3; ++tile) {
        auto in = r.in.AllocTensor<float>();
        DataCopy(in, r.x, 64);  // error[pipe-race]
        r.in.EnQue(in);
        in = r.in.DeQue<float>();
        if (faulty && tile == 0) r.in.FreeTensor(in);
        Adds(r.b, in, 1.0f, 64);  // error[queue-misuse]
        if (!faulty || tile > 0) r.in.FreeTensor(in);
        if (tile == 0) r.in.FreeTensor(r.in.AllocTensor<float>());
    }
}

// D30
__global__ __aicore__ void dequeue_from_empty(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    auto in = r.in.AllocTensor<float>();
    if (!faulty) r.in.EnQue(in);
    r.in.FreeTensor(r.in.DeQue<float>());  // error[queue-misuse]
}

// D30
__global__ __aicore__ void left_in_the_queue(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.in.EnQue(r.in.AllocTensor<float>());  // warning[queue-misuse]
    if (!faulty) r.in.FreeTensor(r.in.DeQue<float>());
}

// D30
__global__ __aicore__ void left_in_the_queue_until_it_starves(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    TQue<TPosition::VECIN, 2> deep;
    r.pipe.InitBuffer(deep, 2, 32);
    for (int tile = 0; tile < 3; ++tile) {
        deep.EnQue(deep.AllocTensor<float>());  // error[queue-misuse]
        if (!faulty) deep.FreeTensor(deep.DeQue<float>());
    }
}

// D32
__global__ __aicore__ void five_double_buffers_at_one_position(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    TQue<TPosition::VECIN, 2> queues[5];
    for (int index = 0; index < 4 + faulty; ++index) {
        auto& queue = queues[index];
        r.pipe.InitBuffer(queue, 2, 32);
        for (int i = 0; i < 2; ++i) queue.EnQue(queue.AllocTensor<float>());  // warning[queue-misuse]
    }
    for (auto& queue : queues) {
        while (queue.HasTensorInQue()) queue.FreeTensor(queue.DeQue<float>());  // warning[queue-misuse]
    }
}

// D31
__global__ __aicore__ void input_queue_feeds_a_store(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> through;
    r.pipe.InitBuffer(through, 1, 256);
    auto tile = faulty ? r.in.AllocTensor<float>() : through.AllocTensor<float>();
    DataCopy(tile, r.x, 64);
    faulty ? r.in.EnQue(tile) : through.EnQue(tile);
    tile = faulty ? r.in.DeQue<float>() : through.DeQue<float>();
    DataCopy(r.y, tile, 64);  // error[pipe-race]
    faulty ? r.in.FreeTensor(tile) : through.FreeTensor(tile);
}

// D32
__global__ __aicore__ void depth_exceeded(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.in.EnQue(r.in.AllocTensor<float>());
    if (!faulty) r.in.FreeTensor(r.in.DeQue<float>());
    r.in.EnQue(r.in.AllocTensor<float>());  // error[queue-misuse]
    while (r.in.HasTensorInQue()) r.in.FreeTensor(r.in.DeQue<float>());
}

// D32
__global__ __aicore__ void nine_buffers_at_one_position(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    TQue<TPosition::VECIN, 1> queues[9];
    for (auto& queue : queues) {
        r.pipe.InitBuffer(queue, 1, 32);
        queue.FreeTensor(queue.AllocTensor<float>());  // error[queue-misuse]
        if (!faulty) queue.FreeAllEvent();
    }
}

// D32
__global__ __aicore__ void sixty_five_buffers(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    TBuf<> buffers[59];
    for (int i = 0; i < (faulty ? 59 : 58); ++i) r.pipe.InitBuffer(buffers[i], 32);  // error[queue-misuse]
}

// D32
__global__ __aicore__ void two_pipes_at_once(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    if (!faulty) r.pipe.Destroy();
    TPipe second;
    TBuf<> buffer;
    second.InitBuffer(buffer, 32);  // error[queue-misuse]
}

// D32
__global__ __aicore__ void a_queue_outlives_thousands_of_pools(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    TBufPool<TPosition::VECCALC> pool;
    r.pipe.InitBufPool(pool, 1024);
    for (int round = 0; round < 1500; ++round) {
        TQue<TPosition::VECIN, 1> brief;
        pool.InitBuffer(brief, 3, 32);
        pool.Reset();
    }
    const auto tile = r.in.AllocTensor<float>();
    r.in.FreeTensor(tile);
    if (faulty) r.in.FreeTensor(tile);  // error[queue-misuse]
}

__aicore__ void Double(const LocalTensor<float>& tensor) { Add(tensor, tensor, tensor, 64); }

__aicore__ int Unchanged(int count) { return count; }

// D25
__global__ __aicore__ void callee_lacks_inline(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    Double(r.a);
    if (!faulty) PipeBarrier<PIPE_V>();
    Abs(r.b, r.a, 64);  // warning[pipe-race]
    Abs(r.b, r.b, Unchanged(64));
}

// D24 auto_sync=off
__global__ __aicore__ void vector_call_overwrites_what_was_just_read(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    const float first = r.a.GetValue(0);
    if (!faulty) Sync<HardEvent::S_V>();
    Duplicate(r.a, first, 1);  // warning[pipe-race]
}
