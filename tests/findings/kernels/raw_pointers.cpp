// Plain loads and stores get the checks of GetValue and SetValue.
#include <algorithm>

#include "rig.h"

struct Record {
    uint8_t kind;  // padding follows
    float values[9];
};

// D11 y=8
__global__ __aicore__ void load_just_past_the_end(GM_ADDR x, GM_ADDR y, bool faulty) {
    auto *from = (__gm__ float*)x, *to = (__gm__ float*)y;
    float sum = 0;
    for (int i = 0; i < 8; ++i) to[i] = from[i];
    for (int i = 0; i < (faulty ? 64 : 8); i += 32) sum += to[i];  // error[gm-out-of-bounds]
    to[0] = sum;
}

// D11
__global__ __aicore__ void store_to_an_input(GM_ADDR x, GM_ADDR y, bool faulty) {
    ((__gm__ float*)(faulty ? x : y))[3] += 1;  // warning[gm-out-of-bounds]
}

// D11
__global__ __aicore__ void struct_copied_to_an_input(GM_ADDR x, GM_ADDR y, bool faulty) {
    *(__gm__ Record*)(faulty ? x : y) = ((__gm__ Record*)x)[2];  // warning[gm-out-of-bounds]
}

// D11
__global__ __aicore__ void memcpy_to_an_input(GM_ADDR x, GM_ADDR y, bool faulty) {
    memcpy(faulty ? x : y, x + 64, 24);  // warning[gm-out-of-bounds]
}

// D11
__global__ __aicore__ void loop_that_clears_an_input(GM_ADDR x, GM_ADDR y, bool faulty) {
    auto* to = (__gm__ int32_t*)(faulty ? x : y);
    for (int i = 0; i < 1000; ++i) to[i] = 0;  // warning[gm-out-of-bounds]
}

// D11
__global__ __aicore__ void pointer_leaves_its_buffer(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    auto* local = (__ubuf__ float*)r.a.GetPhyAddr();
    for (int i = 0; i < 256 + faulty; ++i) local[i] = i;  // error[local-out-of-bounds]
}

// D20
__global__ __aicore__ void load_of_an_unwritten_element(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    auto* local = (__ubuf__ float*)r.a.GetPhyAddr();
    local[0] = local[1] = 1;
    r.y.SetValue(0, std::max(local[0], local[1 + faulty]));  // error[undefined-value]
}

// D20
__global__ __aicore__ void struct_that_was_never_filled(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    auto* records = (__ubuf__ Record*)r.a.GetPhyAddr();
    records->kind = 1;
    for (float& value : records->values) value = 2;
    *(__gm__ Record*)y = records[faulty];  // error[undefined-value]
}

// D20
__global__ __aicore__ void reference_read_before_it_is_set(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    if (!faulty) r.a(0) = 0;
    r.a(0) += 1;  // error[undefined-value]
    r.y(0) = r.a(0);
}

// D24 auto_sync=off
__global__ __aicore__ void load_races_with_a_copy(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    DataCopy(r.a, r.x, 64);
    if (!faulty) Sync<HardEvent::MTE2_S>();
    *(__gm__ float*)y = *(__ubuf__ float*)r.a.GetPhyAddr();  // error[pipe-race]
}

// D32 blocks=2
__global__ __aicore__ void cores_store_different_values(GM_ADDR x, GM_ADDR y, bool faulty) {
    ((__gm__ float*)y)[faulty ? 0 : 16 * GetBlockIdx()] = GetBlockIdx();  // error[core-race]
}

// D32 blocks=2
__global__ __aicore__ void cores_store_the_same_value(GM_ADDR x, GM_ADDR y, bool faulty) {
    ((__gm__ float*)y)[faulty ? 0 : 16 * GetBlockIdx()] = 7;  // warning[core-race]
}

// D34 blocks=2
__global__ __aicore__ void raw_stores_share_a_line(GM_ADDR x, GM_ADDR y, bool faulty) {
    ((__gm__ float*)y)[GetBlockIdx() * (faulty ? 15 : 16)] = 1;  // error[cache-line-shared]
}

// Of `a` and `b`, which lie side by side.
struct Neighbours {
    __aicore__ explicit Neighbours(Rig& r) {
        first = (__ubuf__ float*)r.a.GetPhyAddr();
        second = (__ubuf__ float*)r.b.GetPhyAddr();
    }
    __aicore__ void Set(int i) { first[i] = 1; }
    __ubuf__ float *first, *second;
};

__aicore__ inline void Fill(__ubuf__ float* to, int count) {
    while (count--) *to++ = 1;
}

// D11
__global__ __aicore__ void index_runs_into_the_next_tensor(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Neighbours both(r);
    Fill(both.first, 256);
    Fill(both.second, 256);
    both.Set(255);
    auto* end = &both.first[256];
    *(both.first + 255 + faulty) = end[-1];  // error[local-out-of-bounds]
}

// D11
__global__ __aicore__ void index_runs_into_the_tensor_before(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Fill(Neighbours(r).first, 256);
    auto* sums = (__ubuf__ float*)r.b.GetPhyAddr();
    sums[0] = 0;
    for (int i = !faulty; i < 256; ++i) sums[i] = sums[i - 1] + 1;  // error[local-out-of-bounds]
}

// D11
__global__ __aicore__ void pointer_walks_into_the_next_tensor(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Neighbours both(r);
    for (int half = 0; half < 2; ++half) {
        __ubuf__ float* to = half ? both.second : both.first;
        for (int i = 0; i < 256 + (faulty && !half); ++i) *to++ = i;  // error[local-out-of-bounds]
    }
}

// D24 auto_sync=off
__global__ __aicore__ void only_the_second_pass_races(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    r.Load();
    auto* local = (__ubuf__ float*)r.a.GetPhyAddr();
    float sum = 0;
    for (uint32_t pass = 0; pass < 1 + GetBlockNum(); ++pass) {
        if (pass) DataCopy(r.a, r.x, 8);
        if (pass && !faulty) Sync<HardEvent::MTE2_S>();
        for (uint32_t i = 0; i < 8 * GetBlockNum(); ++i) sum += local[i];  // error[pipe-race]
        PipeBarrier<PIPE_ALL>();
    }
    *(__gm__ float*)y = sum;
}

#define CLEAR(to, count) \
    for (int at = 0; at < (count); ++at) to[at] = 0

struct Pair {
    float low, high[3];
};

struct Row {
    __aicore__ explicit Row(__ubuf__ float* start) : first(start) {}
    __aicore__ void Clear() { first[0] = 0; }
    __ubuf__ float* first;
};

// D11
__global__ __aicore__ void every_form_of_access_is_held_to_its_tensor(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Neighbours both(r);
    auto* pairs = (__ubuf__ Pair*)both.first;
    CLEAR(both.first, 256 + faulty);                                  // error[local-out-of-bounds]
    (pairs + 63 + faulty)->low = 1;                                   // error[local-out-of-bounds]
    pairs[63].high[2 + faulty] = 1;                                   // error[local-out-of-bounds]
    ((__ubuf__ int16_t*)both.first)[511 + faulty] = 1;                // error[local-out-of-bounds]
    ((__ubuf__ float*)r.a.GetPhyAddr())[255 + faulty] = 1;            // error[local-out-of-bounds]
    memcpy(both.first + 252 + 4 * faulty, both.first, sizeof(Pair));  // error[local-out-of-bounds]
}

// D11
__global__ __aicore__ void pointer_is_outside_when_it_is_stored(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Neighbours both(r);
    for (int i = 0; i < 4 + faulty; ++i) {
        float* row = &both.first[64 * i];
        row[1] = 0;  // error[local-out-of-bounds]
    }
    // The end of one tensor is the start of the next.
    Row next(both.second), end(both.first + 256);
    next.Clear();
    end.first[-1] = 0;
    struct {
        __ubuf__ float* last;
    } kept{both.first + 255 + 2 * faulty};
    *kept.last = 0;  // error[local-out-of-bounds]
}

// D11
__global__ __aicore__ void pointer_is_outside_when_it_is_passed(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Neighbours both(r);
    const auto set = [](__ubuf__ float* to, int count) {
        while (count--) *to++ = 1;  // error[local-out-of-bounds]
    };
    set(both.first + 248 + 8 * faulty, 8);
    set(both.second, 8);
}

// D11
__global__ __aicore__ void pointer_is_shifted_for_its_first_index(GM_ADDR x, GM_ADDR y, bool faulty) {
    Rig r(x, y);
    Neighbours both(r);
    auto* table = both.second - 100;
    for (int i = 100 - faulty; i < 356; ++i) table[i] = 0;  // error[local-out-of-bounds]
}
