// The C API apart from its vector calls and copies: registers, syncs, atomics and counts of bits.
#pragma once

#include "kernel_operator.h"
#include "tilewright/registers.h"

inline void asc_init(TILEWRIGHT_SITE) {
    set_mask_norm(site);
    set_vector_mask(AscendC::FULL_MASK, AscendC::FULL_MASK, site);
}

inline int64_t asc_get_block_idx() { return AscendC::GetBlockIdx(); }
inline int64_t asc_get_block_num() { return AscendC::GetBlockNum(); }
inline int64_t asc_get_sub_block_id() { return AscendC::GetSubBlockIdx(); }
inline int64_t asc_get_sub_block_num() { return AscendC::GetSubBlockNum(); }
inline int64_t asc_get_system_cycle(TILEWRIGHT_SITE) { return AscendC::GetSystemCycle(site); }
inline int64_t asc_get_core_id() { return tilewright::physical_core_index(); }
inline int64_t asc_get_program_counter(TILEWRIGHT_SITE) { return AscendC::GetProgramCounter(site); }
inline void asc_get_arch_ver(uint32_t& version) { AscendC::GetArchVersion(version); }
// The reference gives no values, and no call takes one.
inline int64_t asc_get_phy_stack_base() { return 0; }
inline int64_t asc_get_sys_virtual_base() { return 0; }
inline int64_t asc_get_smmu_tag_version() { return 0; }

inline void asc_sync(TILEWRIGHT_SITE) { pipe_barrier(PIPE_ALL, site); }
inline void asc_sync_vec(TILEWRIGHT_SITE) { asc_sync(site); }
inline void asc_sync_data_barrier(mem_dsb_t memory, TILEWRIGHT_SITE) { dsb(memory, site); }
inline void asc_sync_pipe(pipe_t pipe, TILEWRIGHT_SITE) { pipe_barrier(pipe, site); }
inline void asc_sync_notify(pipe_t from, pipe_t to, int64_t id, TILEWRIGHT_SITE) {
    set_flag(from, to, id, site);
}
inline void asc_sync_wait(pipe_t from, pipe_t to, int64_t id, TILEWRIGHT_SITE) {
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
    inline void name##_wait(pipe_t pipe, int64_t id, TILEWRIGHT_SITE) {           \
        tilewright::wait_cross_core_flag({#name "_wait", site}, id, mode, pipe);  \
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

inline void asc_dcci_entire_atomic(TILEWRIGHT_SITE) {
    dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_ATOMIC, site);
}

// Scalar accesses to UB are never cached here, and there is no instruction cache.
inline void asc_ub_dcci_single(const void*) {}
inline void asc_dcci_entire_ub() {}
inline void asc_datacache_preload(const uint64_t*, int64_t) {}
inline void asc_icache_preload(const void*, int64_t) {}
inline int64_t asc_get_icache_preload_status() { return 0; }

inline void asc_set_ffts_base_addr(uint64_t address) { tilewright::core_registers().sync_base = address; }
inline int64_t asc_get_ffts_base_addr() { return tilewright::core_registers().sync_base; }

union asc_store_atomic_config {
    uint64_t config = 0;
    struct {
        uint64_t atomic_type : 3, atomic_op : 2, reserved1 : 59;
    };
};

inline void asc_set_store_atomic_config_v1(uint16_t type, uint16_t operation) {
    tilewright::core_registers().store_atomics = (type & 7) | (operation & 3) << 3;
}
inline void asc_get_store_atomic_config(asc_store_atomic_config& config) {
    config.config = tilewright::core_registers().store_atomics;
}

namespace tilewright {

// Bits of the control register.
inline constexpr uint64_t kFloatsOverflow = 1ull << 48, kIntegersSaturate = 1ull << 53,
                          kMaskCounts = 1ull << 56, kCastsWrap = 1ull << 59;

}  // namespace tilewright

inline int64_t asc_get_ctrl() {
    using namespace tilewright;
    return core_registers().control | (saturation(Saturation::floats) ? 0 : kFloatsOverflow) |
           (is_in_counter_mode() ? kMaskCounts : 0) | (saturation(Saturation::casts) ? 0 : kCastsWrap);
}

inline void asc_set_ctrl(uint64_t bits, TILEWRIGHT_SITE) {
    using namespace tilewright;
    const Call call{"asc_set_ctrl", site};
    if (bits & kIntegersSaturate) unsupported(call, "saturating integer arithmetic");
    core_registers().control = bits & ~(kFloatsOverflow | kMaskCounts | kCastsWrap);
    set_saturation(Saturation::floats, !(bits & kFloatsOverflow));
    set_saturation(Saturation::casts, !(bits & kCastsWrap));
    if (is_in_counter_mode() != bool(bits & kMaskCounts)) set_counter_mode(call, bits & kMaskCounts);
}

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
