// The scalar cache, line by line, and the order that polling GM gives.
#include "rig.h"

template <typename T>
void FlushLine(const GlobalTensor<T>& at) {
    DataCacheCleanAndInvalid<T, CacheLine::SINGLE_CACHE_LINE>(at);
}

// Flag i has a line of its own, behind the data.
struct Flags {
    explicit Flags(GM_ADDR y) { all.SetGlobalBuffer((__gm__ int32_t*)y + 2048); }
    void Set(int i, int value = 1) {
        all.SetValue(16 * i, value);
        FlushLine(all[16 * i]);
    }
    void Wait(int i, int value = 1) {
        do FlushLine(all[16 * i]);
        while (all.GetValue(16 * i) < value);
    }
    GlobalTensor<int32_t> all;
};

// D34
__global__ __aicore__ void flush_names_one_of_two_lines(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    for (int i = 0; i < 32; ++i) r.y.SetValue(i, 1.0f);
    FlushLine(r.y);
    FlushLine(r.y[faulty ? 15 : 16]);
    DataCopy(r.a, r.y, 16);
    DataCopy(r.b, r.y, 32);  // error[cache-line-shared]
}

// D34 blocks=2
__global__ __aicore__ void other_core_reads_the_line_that_was_left(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    for (int i = 0; r.core == 0 && i < 32; ++i) r.y.SetValue(i, 1.0f);
    for (int i = 0; i < (faulty ? 16 : 32); i += 16) FlushLine(r.y[i]);
    SyncAll();
    if (r.core == 1) DataCopy(r.a, r.y, 16);
    if (r.core == 1) DataCopy(r.b, r.y[16], 16);  // error[cache-line-shared]
}

// D34 blocks=2
__global__ __aicore__ void flush_comes_after_the_sync(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    if (r.core == 0) r.y.SetValue(0, 1.0f);
    if (!faulty) FlushLine(r.y);
    SyncAll();
    FlushLine(r.y);
    if (r.core == 1) DataCopy(r.a, r.y, 8);  // error[cache-line-shared]
}

// D34
__global__ __aicore__ void another_line_is_invalidated(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    r.b.SetValue(0, r.y.GetValue(0));
    DataCopy(r.y, r.a, 8);
    PipeBarrier<PIPE_ALL>();
    FlushLine(r.y[faulty ? 16 : 0]);
    r.b.SetValue(1, r.y.GetValue(5));  // error[cache-line-shared]
}

// D34
__global__ __aicore__ void store_undoes_a_copy(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    const float last = r.y.GetValue(15);
    DataCopy(r.y, r.a, 8);
    PipeBarrier<PIPE_ALL>();
    if (!faulty) FlushLine(r.y);
    ((__gm__ float*)y)[15] = last + 1;  // error[cache-line-shared]
}

// D33 blocks=4
__global__ __aicore__ void data_is_stored_after_its_flag(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Flags flags(y);
    r.Load();
    // Each core waits for the one before it, which runs first.
    if (r.core > 0) flags.Wait(r.core - 1);
    if (r.core > 0) DataCopy(r.b, r.y, 64 * r.core);  // error[core-race]
    if (faulty) flags.Set(r.core);
    DataCopy(r.y[64 * r.core], r.a, 64);
    PipeBarrier<PIPE_ALL>();
    if (!faulty) flags.Set(r.core);
}

// D33 blocks=2
__global__ __aicore__ void flag_overtakes_the_copy(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Flags flags(y);
    r.Load();
    if (r.core == 1) DataCopy(r.y, r.a, 64);
    if (!faulty) Sync<HardEvent::MTE3_S>();
    if (r.core == 1) return flags.Set(0);
    flags.Wait(0);
    DataCopy(r.b, r.y, 64);  // error[core-race]
}

// D32 blocks=3
__global__ __aicore__ void race_after_barriers_made_of_flags(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Flags flags(y);
    r.Load();
    for (int round = 1; round <= 3; ++round) {
        DataCopy(r.y[(r.core + round) % 3 * 64], r.a[r.core * 8], 64);
        PipeBarrier<PIPE_ALL>();
        flags.Set(r.core, round);
        for (int other = 0; other < 3; ++other) flags.Wait(other, round);
    }
    DataCopy(r.y[512 + r.core * (faulty ? 56 : 64)], r.a, 64);  // error[core-race]
}

// D32 blocks=2
__global__ __aicore__ void a_long_sum_is_no_wait(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    const int at = faulty ? 0 : 16 * r.core;
    for (int i = 0; i < 3000; ++i) r.y.SetValue(at, r.y.GetValue(at) + 1);  // error[core-race]
}

// D25
__global__ __aicore__ void scratch_queue_orders_only_its_own_buffers(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    TQue<TPosition::VECCALC, 1> scratch;
    r.pipe.InitBuffer(scratch, 1, 256);
    DataCopy(r.a, r.x, 64);
    auto ones = scratch.AllocTensor<float>();
    Duplicate(ones, 1.0f, 64);
    scratch.EnQue(ones);
    ones = scratch.DeQue<float>();
    DataCopy(r.y, ones, 64);
    if (!faulty) Sync<HardEvent::MTE2_V>();
    Add(r.b, r.a, ones, 64);  // error[pipe-race]
    scratch.FreeTensor(ones);
}

// D13
__global__ __aicore__ void view_runs_into_the_next(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Duplicate(r.aBuf.GetWithOffset<float>(60, 256), 1.0f, faulty ? 65 : 64);  // warning[local-out-of-bounds]
}

// D20
__global__ __aicore__ void and_with_its_own_complement(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    const auto v = r.a.ReinterpretCast<int16_t>(), w = r.b.ReinterpretCast<int16_t>();
    Not(w, v[faulty ? 256 : 0], 256);
    And(v, v, w, 256);
    r.y.SetValue(0, v.GetValue(255));  // error[undefined-value]
}

// D33 blocks=2
__global__ __aicore__ void second_round_overwrites_the_first(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Flags flags(y);
    r.Load();
    for (int round = 1; round <= 8; ++round) {
        if (r.core == 0) {
            if (!faulty || round < 8) flags.Wait(1, round - 1);
            DataCopy(r.y, r.a[8 * round], 64);
        } else {
            flags.Wait(0, round);
            DataCopy(r.b, r.y, 64);  // error[core-race]
        }
        PipeBarrier<PIPE_ALL>();
        flags.Set(r.core, round);
    }
}

// D33 blocks=2
__global__ __aicore__ void reader_runs_first_in_each_round(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Flags flags(y);
    r.Load();
    for (int round = 1; round <= 2; ++round) {
        if (r.core == 1) {
            if (!faulty) flags.Wait(0, round - 1);
            DataCopy(r.y, r.a[8 * round], 64);
        } else {
            flags.Wait(1, round);
            DataCopy(r.b, r.y, 64);  // error[core-race]
        }
        PipeBarrier<PIPE_ALL>();
        flags.Set(r.core, round);
    }
}

// D33 blocks=2
__global__ __aicore__ void wait_finds_its_flag_set(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    if (r.core == 0) {
        DataCopy(r.y, r.a, 64);
        PipeBarrier<PIPE_ALL>();
        r.y.SetValue(2048, 1.0f);  // No integer, so it is not held back.
        return FlushLine(r.y[2048]);
    }
    if (faulty) DataCopy(r.b, r.y, 64);  // error[core-race]
    for (;;) {
        FlushLine(r.y[2048]);
        if (r.y.GetValue(2048) == 1.0f) break;
    }
    DataCopy(r.b[64], r.y, 64);
}

// D33 blocks=2
__global__ __aicore__ void wait_does_other_work(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    if (r.core == 0) {
        DataCopy(r.y, r.a, 64);
        PipeBarrier<PIPE_ALL>();
        r.y.SetValue(2048, 1.0f);
        return FlushLine(r.y[2048]);
    }
    float sum = 0;
    do {
        sum += (faulty ? r.y : r.x).GetValue(3);  // error[core-race]
        FlushLine(r.y[2048]);
    } while (r.y.GetValue(2048) != 1.0f);
    DataCopy(r.b, r.y, 64);
    r.a.SetValue(0, sum);
}

// D33 blocks=4
__global__ __aicore__ void results_are_taken_as_they_come(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    auto* flags = (volatile __gm__ float*)y + 2048;
    if (r.core != 1) {
        DataCopy(r.y[64 * r.core], r.a, 64);
        PipeBarrier<PIPE_ALL>();
    }
    flags[16 * r.core] = 1;
    FlushLine(r.y[2048 + 16 * r.core]);
    // The flag of core 0 is set already, and the others are waited for.
    for (int done = 0, idle = 0; r.core == 1 && done < 4;) {
        FlushLine(r.y[2048 + 16 * done]);
        if (flags[16 * done] != 0) {
            DataCopy(r.b[64 * done], r.y[64 * (faulty && !done ? 3 : done)], 64);  // error[core-race]
            ++done;
        } else {
            r.y.SetValue(1024, ++idle);
        }
    }
}

// D32 blocks=2
__global__ __aicore__ void a_loop_that_ends_by_itself_is_no_wait(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    if (r.core == 0) r.y.SetValue(2048, 1.0f);
    FlushLine(r.y[2048]);
    if (!faulty) SyncAll();
    for (int i = 0; r.core == 1 && i < 4; ++i) {
        if (r.y.GetValue(2048) == 0) break;  // error[core-race]
        DataCopy(r.y[64 * i], r.a, 64);
    }
}

// D32 blocks=2
__global__ __aicore__ void following_links_is_no_wait(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    if (r.core == 0) {
        r.y.SetValue(faulty ? 0 : 64, 16.0f);
        return FlushLine(r.y);
    }
    float next = 0;
    do next = r.y.GetValue(int(next));  // error[core-race]
    while (next != 0);
}

// D34
__global__ __aicore__ void copy_meets_a_store_of_long_ago(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.y.SetValue(0, 1.0f);
    if (!faulty) FlushLine(r.y);
    for (int i = 0; i < 200; ++i) r.y.SetValue(16 + i * i % 4001, 1.0f);
    DataCopy(r.a, r.y, 8);  // error[cache-line-shared]
}

// D34
__global__ __aicore__ void more_lines_than_are_followed(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    for (int i = 0; i < 100; ++i) r.b.SetValue(i, r.y.GetValue(16 * i));
    DataCopy(r.y, r.a, 8);
    PipeBarrier<PIPE_ALL>();
    if (!faulty) FlushLine(r.y);
    r.b.SetValue(0, r.y.GetValue(0));  // note[cache-line-shared]
}

// D34
__global__ __aicore__ void old_value_outlives_a_line_a_page_away(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    r.b.SetValue(0, r.y.GetValue(0) + r.y.GetValue(1024));
    DataCopy(r.y, r.a, 8);
    PipeBarrier<PIPE_ALL>();
    if (!faulty) FlushLine(r.y);
    r.b.SetValue(1, r.y.GetValue(0));  // error[cache-line-shared]
}
