// Each kernel has one defect, which it shows only when `faulty` is true. test_simt_defects.py reads the
// marks.
#include "kernel_operator.h"
#include "simt_api/asc_simt.h"
using namespace AscendC;

__global__ __vector__ void no_threads() {}

#define PARAMETERS __gm__ float *x, __gm__ float *y, bool faulty
#define KERNEL(name, threads) \
    __global__ __vector__ void name(PARAMETERS) { asc_vf_call<name##_threads>(dim3(threads), x, y, faulty); }

// case past_the_end
__simt_vf__ inline void past_the_end_threads(PARAMETERS) {
    if (threadIdx.x < 8 || faulty) y[512 * threadIdx.x + 256] = 1;  // error[gm-out-of-bounds]
}
KERNEL(past_the_end, 128)

// case past_the_array
__simt_vf__ inline void past_the_array_threads(PARAMETERS) {
    __ubuf__ float first[64];
    __ubuf__ float rows[2][20];
    first[threadIdx.x] = 0;
    if (threadIdx.x < 20 + faulty) rows[1][threadIdx.x] = 1;  // error[local-out-of-bounds]
}
KERNEL(past_the_array, 64)

// case misaligned_vector
__simt_vf__ inline void misaligned_vector_threads(PARAMETERS) {
    ((__gm__ float4*)y)[threadIdx.x] = ((__gm__ float4*)(x + faulty))[threadIdx.x];  // error[misaligned]
}
KERNEL(misaligned_vector, 32)

// case no_barrier
__simt_vf__ inline void no_barrier_threads(PARAMETERS) {
    __ubuf__ float staged[64];
    staged[threadIdx.x] = x[threadIdx.x];
    if (!faulty) asc_syncthreads();
    y[threadIdx.x] = staged[threadIdx.x % 32];  // error[thread-race]
}
KERNEL(no_barrier, 64)

// case overwritten_too_early
__simt_vf__ inline void overwritten_too_early_threads(PARAMETERS) {
    __ubuf__ half staged[64];
    staged[threadIdx.x] = x[threadIdx.x];
    asc_syncthreads();
    y[threadIdx.x] = staged[63];
    if (!faulty) asc_syncthreads();
    staged[threadIdx.x] = 0;  // error[thread-race]
}
KERNEL(overwritten_too_early, 64)

// case sum_without_atomic
__simt_vf__ inline void sum_without_atomic_threads(PARAMETERS) {
    if (faulty) y[0] += x[threadIdx.x];  // error[thread-race]
    if (!faulty) asc_atomic_add(y, x[threadIdx.x]);
}
KERNEL(sum_without_atomic, 32)

// case read_before_all_have_added
__simt_vf__ inline void read_before_all_have_added_threads(PARAMETERS) {
    asc_atomic_add(y, 1);
    if (!faulty) asc_syncthreads();
    if (threadIdx.x == 63) y[1] = y[0];  // error[thread-race]
}
KERNEL(read_before_all_have_added, 64)

// case different_values
__simt_vf__ inline void different_values_threads(PARAMETERS) {
    y[0] = faulty ? threadIdx.x : 7;  // error[thread-race]
}
KERNEL(different_values, 64)

// case blocks_overlap blocks=2
__simt_vf__ inline void blocks_overlap_threads(PARAMETERS) {
    y[blockIdx.x * (33 - 2 * faulty) + threadIdx.x] = blockIdx.x + 1;  // error[core-race]
}
KERNEL(blocks_overlap, 32)

// case last_block_sums blocks=3
__simt_vf__ inline void last_block_sums_threads(PARAMETERS) {
    y[1 + blockIdx.x] = x[blockIdx.x];
    if (!faulty) asc_threadfence();
    if (asc_atomic_add(y, 1) == 2) y[8] = y[1] + y[2] + y[3];  // error[core-race]
}
KERNEL(last_block_sums, 1)

// case early_return
__simt_vf__ inline void early_return_threads(PARAMETERS) {
    if (faulty && threadIdx.x >= 50) return;
    asc_syncthreads();  // error[deadlock]
}
KERNEL(early_return, 64)

// case two_barriers
__simt_vf__ inline void two_barriers_threads(PARAMETERS) {
    if (!faulty || threadIdx.x < 32) {
        asc_syncthreads();
    } else {
        asc_syncthreads();  // warning[deadlock]
    }
}
KERNEL(two_barriers, 64)

// case idle_lane
__simt_vf__ inline void idle_lane_threads(PARAMETERS) {
    if (faulty && threadIdx.x >= 20) return;
    y[threadIdx.x] = asc_shfl_down(x[threadIdx.x], 1);  // warning[undefined-value]
}
KERNEL(idle_lane, 32)

// case over_the_bound
__simt_vf__ __launch_bounds__(256) inline void over_the_bound_threads(PARAMETERS) { return; }
KERNEL(over_the_bound, 256 + faulty);  // error[bad-parameter]

// case over_the_default_bound
__simt_vf__ inline void over_the_default_bound_threads(__gm__ float*, __gm__ float*, bool) { return; }
KERNEL(over_the_default_bound, 1024 + faulty)  // error[bad-parameter]

// case too_many_threads
__simt_vf__ LAUNCH_BOUND(2048) inline void too_many_threads_threads(PARAMETERS) { return; }
KERNEL(too_many_threads, 2048 + faulty)  // error[bad-parameter]

// case unset_array
__simt_vf__ inline void unset_array_threads(PARAMETERS) {
    __ubuf__ int counts[8];
    if (!faulty && threadIdx.x < 8) counts[threadIdx.x] = 0;
    asc_syncthreads();
    asc_atomic_add(counts + threadIdx.x % 8, 1);  // error[undefined-value]
}
KERNEL(unset_array, 64)

// case wide_atomic
__simt_vf__ inline void wide_atomic_threads(PARAMETERS) {
    __ubuf__ int64_t total[1];
    total[0] = 0;
    asc_atomic_add(faulty ? total : (__gm__ int64_t*)y, 1);  // error[bad-parameter]
}
KERNEL(wide_atomic, 1)

// case atomic_on_a_variable
__simt_vf__ inline void atomic_on_a_variable_threads(PARAMETERS) {
    float own = 0;
    asc_atomic_add(faulty ? &own : y, 1);  // error[bad-parameter]
}
KERNEL(atomic_on_a_variable, 1)

// case barrier_in_scalar_code
__global__ __vector__ void barrier_in_scalar_code(PARAMETERS) {
    if (faulty) asc_syncthreads();  // error[bad-parameter]
}

// case stale_read blocks=2
__simt_vf__ inline void stale_read_threads(__gm__ float* y, bool cached) {
    const float value = cached ? y[0] : asc_ldcg(y);  // error[cache-line-shared]
    y[32] = value;
}
__simt_vf__ inline void store_one(__gm__ float* y) { y[0] = 1; }
__global__ __aicore__ void stale_read(PARAMETERS) {
    for (int step = 0; step < 3; ++step) {
        if (GetBlockIdx() == 0 && step != 1) asc_vf_call<stale_read_threads>(dim3(1), y, faulty || step == 0);
        if (GetBlockIdx() == 1 && step == 1) asc_vf_call<store_one>(dim3(1), y);
        SyncAll();
    }
}

// case copy_still_under_way
__simt_vf__ inline void copy_out(__gm__ float* y, __ubuf__ float* staged) {
    y[threadIdx.x] = staged[threadIdx.x];  // error[pipe-race]
}
__global__ __vector__ void copy_still_under_way(PARAMETERS) {
    LocalTensor<float> staged(TPosition::VECCALC, 0, 64);
    GlobalTensor<float> input;
    input.SetGlobalBuffer(x);
    DataCopy(staged, input, 64);
    if (!faulty) PipeBarrier<PIPE_ALL>();
    asc_vf_call<copy_out>(dim3(64), y, (__ubuf__ float*)staged.GetPhyAddr());
}

// case threads_still_storing
__global__ __vector__ void threads_still_storing(PARAMETERS) {
    LocalTensor<float> staged(TPosition::VECCALC, 0, 64);
    GlobalTensor<float> output;
    output.SetGlobalBuffer(y);
    Simt::VF_CALL<store_one>(Simt::Dim3{1}, y);
    if (!faulty) PipeBarrier<PIPE_ALL>();
    DataCopy(staged, output, 64);  // error[pipe-race]
}

// case no_room_for_the_cache
__global__ __vector__ void no_room_for_the_cache(PARAMETERS) {
    __ubuf__ char table[1024];
    LocalTensor<uint8_t> rest(TPosition::VECCALC, 0, 215 * 1024 + faulty);
    rest.SetValue(215 * 1024 + faulty - 1, 1);
    asc_vf_call<store_one>(dim3(1), y);  // error[local-memory-full]
}

// case idle_buffer_over_the_cache
__global__ __vector__ void idle_buffer_over_the_cache(PARAMETERS) {
    LocalTensor<uint8_t> all(TPosition::VECCALC, 0, 216 * 1024 + faulty);
    asc_vf_call<store_one>(dim3(1), y);  // warning[local-memory-full]
}

// case lanes_in_step
__simt_vf__ inline void lanes_in_step_threads(PARAMETERS) {
    __ubuf__ float staged[32];
    staged[threadIdx.x] = x[threadIdx.x];
    if (!faulty) asc_syncthreads();
    y[threadIdx.x] = staged[31 - threadIdx.x];  // warning[thread-race]
}
KERNEL(lanes_in_step, 32)

// case unset_element
__simt_vf__ inline void unset_element_threads(PARAMETERS) {
    __ubuf__ float staged[32];
    if (threadIdx.x < 32 - faulty) staged[threadIdx.x] = x[threadIdx.x];
    y[threadIdx.x] = staged[threadIdx.x];  // warning[undefined-value]
}
KERNEL(unset_element, 32)

// case store_to_what_others_strode_over
__simt_vf__ inline void store_to_what_others_strode_over_threads(PARAMETERS) {
    float sum = 0;
    for (int i = 2048 + threadIdx.x; i >= 0; i -= 64) sum += y[i];
    if (threadIdx.x == 31) y[640 + 32 - 2 * faulty] = sum + 1;  // error[thread-race]
}
KERNEL(store_to_what_others_strode_over, 32)

// case store_to_what_a_block_strode_over blocks=2
__simt_vf__ inline void store_to_what_a_block_strode_over_threads(PARAMETERS) {
    __ubuf__ float sums[32];
    float sum = 0;
    for (int i = threadIdx.x; i < 2048 && blockIdx.x == 1; i += 64) sum += y[i];  // error[core-race]
    sums[threadIdx.x] = sum;
    if (blockIdx.x == 0 && threadIdx.x == 0) y[640 + 32 - faulty] = 1;
}
KERNEL(store_to_what_a_block_strode_over, 32)
