// The C API apart from its vector calls and copies: registers, syncs, atomics and counts of bits.
#pragma once

#include "kernel_operator.h"

inline void asc_init(TILEWRIGHT_SITE) {
    set_mask_norm(site);
    set_vector_mask(AscendC::FULL_MASK, AscendC::FULL_MASK, site);
}

inline int64_t asc_get_block_idx() { return AscendC::GetBlockIdx(); }
inline int64_t asc_get_block_num() { return AscendC::GetBlockNum(); }
inline int64_t asc_get_sub_block_id() { return AscendC::GetSubBlockIdx(); }
inline int64_t asc_get_sub_block_num() { return AscendC::GetSubBlockNum(); }
inline int64_t asc_get_system_cycle(TILEWRIGHT_SITE) { return AscendC::GetSystemCycle(site); }

inline void asc_sync(TILEWRIGHT_SITE) { pipe_barrier(PIPE_ALL, site); }
inline void asc_sync_vec(TILEWRIGHT_SITE) { asc_sync(site); }
inline void asc_sync_data_barrier(mem_dsb_t memory, TILEWRIGHT_SITE) { dsb(memory, site); }
inline void asc_sync_pipe(pipe_t pipe, TILEWRIGHT_SITE) { pipe_barrier(pipe, site); }
inline void asc_sync_notify(pipe_t from, pipe_t to, event_t id, TILEWRIGHT_SITE) {
    set_flag(from, to, id, site);
}
inline void asc_sync_wait(pipe_t from, pipe_t to, event_t id, TILEWRIGHT_SITE) {
    wait_flag(from, to, id, site);
}

inline void asc_set_mask_count(TILEWRIGHT_SITE) { set_mask_count(site); }
inline void asc_set_mask_norm(TILEWRIGHT_SITE) { set_mask_norm(site); }
inline void asc_set_vector_mask(uint64_t high, uint64_t low, TILEWRIGHT_SITE) {
    set_vector_mask(high, low, site);
}

inline uint64_t asc_get_phy_buf_addr(uint64_t offset) { return get_imm(offset); }

// Nothing is issued until the pipe has finished.
#define TILEWRIGHT_C_DRAIN(name, pipe)          \
    inline void name(int id, TILEWRIGHT_SITE) { \
        set_flag(pipe, PIPE_S, id, site);       \
        wait_flag(pipe, PIPE_S, id, site);      \
    }
TILEWRIGHT_C_DRAIN(asc_sync_mte2, PIPE_MTE2)
TILEWRIGHT_C_DRAIN(asc_sync_mte3, PIPE_MTE3)

#define TILEWRIGHT_C_FLAGS(name, mode)                                            \
    inline void name##_arrive(pipe_t pipe, int64_t id, TILEWRIGHT_SITE) {         \
        tilewright::set_cross_core_flag({#name "_arrive", site}, mode, pipe, id); \
    }                                                                             \
    inline void name##_wait(pipe_t, int64_t id, TILEWRIGHT_SITE) {                \
        tilewright::wait_cross_core_flag({#name "_wait", site}, id);              \
    }
TILEWRIGHT_C_FLAGS(asc_sync_inter, 0)
TILEWRIGHT_C_FLAGS(asc_sync_subblock, 1)
TILEWRIGHT_C_FLAGS(asc_sync_block, 2)

#define TILEWRIGHT_C_ATOMICS(type, T)                                                          \
    inline void asc_set_atomic_add_##type(TILEWRIGHT_SITE) { AscendC::SetAtomicAdd<T>(site); } \
    inline void asc_set_atomic_max_##type(TILEWRIGHT_SITE) { AscendC::SetAtomicMax<T>(site); } \
    inline void asc_set_atomic_min_##type(TILEWRIGHT_SITE) { AscendC::SetAtomicMin<T>(site); }
TILEWRIGHT_C_ATOMICS(int8, int8_t)
TILEWRIGHT_C_ATOMICS(int16, int16_t)
TILEWRIGHT_C_ATOMICS(int, int32_t)
TILEWRIGHT_C_ATOMICS(bfloat, bfloat16_t)
TILEWRIGHT_C_ATOMICS(float16, half)
TILEWRIGHT_C_ATOMICS(float, float)
inline void asc_set_atomic_none(TILEWRIGHT_SITE) { set_atomic_none(site); }

inline void asc_dcci_single(const void* address, TILEWRIGHT_SITE) {
    dcci(address, SINGLE_CACHE_LINE, CACHELINE_OUT, site);
}
inline void asc_dcci_entire_out(TILEWRIGHT_SITE) { dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_OUT, site); }
inline void asc_dcci_entire_all(TILEWRIGHT_SITE) { dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_ALL, site); }

constexpr int64_t asc_clz(uint64_t bits) { return AscendC::CountLeadingZero(bits); }
constexpr int64_t asc_ffs(uint64_t bits) { return AscendC::GetSFFValue<1>(bits); }
constexpr int64_t asc_ffz(uint64_t bits) { return AscendC::GetSFFValue<0>(bits); }
constexpr int64_t asc_popc(uint64_t bits) { return AscendC::GetBitCount<1>(bits); }
constexpr int64_t asc_zero_bits_cnt(uint64_t bits) { return AscendC::GetBitCount<0>(bits); }
constexpr int64_t asc_sflbits(int64_t bits) { return AscendC::CountBitsCntSameAsSignBit(bits); }
constexpr uint64_t asc_set_nthbit(uint64_t bits, int64_t place) { return bits | uint64_t{1} << place % 64; }
constexpr uint64_t asc_clear_nthbit(uint64_t bits, int64_t place) { return bits & ~asc_set_nthbit(0, place); }

#define TILEWRIGHT_LIST(...) __VA_ARGS__
// A call, and its form that then waits for all pipes. The parameters are in parentheses; the rest is the
// body.
#define TILEWRIGHT_WITH_SYNC(name, parameters, ...)                        \
    inline void name(TILEWRIGHT_LIST parameters, TILEWRIGHT_SITE) {        \
        using namespace tilewright;                                        \
        const Call call{#name, site};                                      \
        __VA_ARGS__;                                                       \
    }                                                                      \
    inline void name##_sync(TILEWRIGHT_LIST parameters, TILEWRIGHT_SITE) { \
        using namespace tilewright;                                        \
        const Call call{#name "_sync", site};                              \
        __VA_ARGS__;                                                       \
        asc_sync(site);                                                    \
    }
