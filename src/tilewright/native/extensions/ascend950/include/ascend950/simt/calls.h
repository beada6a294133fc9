// What threads call to work together: barriers, fences, the calls of a warp, atomic updates and the cache.
// Each has two spellings: asc_shfl is also AscendC::Simt::WarpShflSync.
#pragma once

#include "ascend950/simt/language.h"
#include "ascendc/debug.h"
#include "tilewright/local_address.h"

namespace tilewright::simt {

template <typename T>
using Same = std::type_identity_t<T>;

template <typename T, typename Combine>
T update(const Call& call, const volatile T* address, Combine combine, bool reads = true) {
    const T old = from_bits<T>(begin_atomic(call, address, sizeof(T), reads));
    end_atomic(address, sizeof(T), bits_in(T(combine(old))));
    return old;
}

template <bool is_max, typename T>
T extreme(T a, T b) {
    if constexpr (requires { a.x; }) {
        return {extreme<is_max>(a.x, b.x), extreme<is_max>(a.y, b.y)};
    } else {
        return a != a || (is_max ? a < b : b < a) ? b : a;
    }
}

}  // namespace tilewright::simt

// `define` is given each name, and the rest.
#define TILEWRIGHT_BOTH(define, name, older, ...) \
    define(name, __VA_ARGS__) namespace AscendC::Simt { define(older, __VA_ARGS__) }

#define TILEWRIGHT_NO_ARGUMENTS(name, Result, ...)  \
    inline Result name(TILEWRIGHT_SITE) {           \
        const ::tilewright::Call call{#name, site}; \
        return ::tilewright::simt::__VA_ARGS__;     \
    }
TILEWRIGHT_BOTH(TILEWRIGHT_NO_ARGUMENTS, asc_syncthreads, ThreadBarrier, void, wait_for_block(call))
TILEWRIGHT_BOTH(TILEWRIGHT_NO_ARGUMENTS, asc_threadfence, ThreadFence, void, fence(call, true))
TILEWRIGHT_BOTH(TILEWRIGHT_NO_ARGUMENTS, asc_activemask, WarpActiveMask, uint32_t, ballot(call, true))
TILEWRIGHT_NO_ARGUMENTS(asc_threadfence_block, void, fence(call, false))
TILEWRIGHT_NO_ARGUMENTS(laneid, int32_t, own_lane(call))
#undef TILEWRIGHT_NO_ARGUMENTS

#define TILEWRIGHT_LANE_MASK(name, mask)                                        \
    inline int32_t name(TILEWRIGHT_SITE) {                                      \
        const uint32_t own = 1u << ::tilewright::simt::own_lane({#name, site}); \
        return mask;                                                            \
    }
TILEWRIGHT_LANE_MASK(lanemask_eq, own)
TILEWRIGHT_LANE_MASK(lanemask_lt, own - 1)
TILEWRIGHT_LANE_MASK(lanemask_le, own | (own - 1))
TILEWRIGHT_LANE_MASK(lanemask_gt, ~(own | (own - 1)))
TILEWRIGHT_LANE_MASK(lanemask_ge, ~(own - 1))
#undef TILEWRIGHT_LANE_MASK

#define TILEWRIGHT_VOTE(name, Result, vote, test)                    \
    inline Result name(int32_t predicate, TILEWRIGHT_SITE) {         \
        return ::tilewright::simt::ballot({#name, site}, vote) test; \
    }
TILEWRIGHT_BOTH(TILEWRIGHT_VOTE, asc_ballot, WarpBallotSync, uint32_t, predicate, )
TILEWRIGHT_BOTH(TILEWRIGHT_VOTE, asc_any, WarpAnySync, int32_t, predicate, != 0)
TILEWRIGHT_BOTH(TILEWRIGHT_VOTE, asc_all, WarpAllSync, int32_t, !predicate, == 0)
#undef TILEWRIGHT_VOTE

#define TILEWRIGHT_SHUFFLE(name, way, Operand)                                                   \
    template <typename T>                                                                        \
    T name(T var, Operand operand, int32_t width = warpSize, TILEWRIGHT_SITE) {                  \
        using namespace ::tilewright::simt;                                                      \
        return from_bits<T>(shuffle({#name, site}, Shuffle::way, bits_in(var), operand, width)); \
    }
TILEWRIGHT_BOTH(TILEWRIGHT_SHUFFLE, asc_shfl, WarpShflSync, from, int32_t)
TILEWRIGHT_BOTH(TILEWRIGHT_SHUFFLE, asc_shfl_up, WarpShflUpSync, up, uint32_t)
TILEWRIGHT_BOTH(TILEWRIGHT_SHUFFLE, asc_shfl_down, WarpShflDownSync, down, uint32_t)
TILEWRIGHT_BOTH(TILEWRIGHT_SHUFFLE, asc_shfl_xor, WarpShflXorSync, across, int32_t)
#undef TILEWRIGHT_SHUFFLE

#define TILEWRIGHT_REDUCE(name, reduction)                                                                \
    template <typename T>                                                                                 \
    T name(T val, TILEWRIGHT_SITE) {                                                                      \
        using namespace ::tilewright::simt;                                                               \
        return from_bits<T>(reduce_warp({#name, site}, Reduction::reduction, ::tilewright::scalar(val))); \
    }
TILEWRIGHT_BOTH(TILEWRIGHT_REDUCE, asc_reduce_add, WarpReduceAddSync, add)
TILEWRIGHT_BOTH(TILEWRIGHT_REDUCE, asc_reduce_max, WarpReduceMaxSync, max)
TILEWRIGHT_BOTH(TILEWRIGHT_REDUCE, asc_reduce_min, WarpReduceMinSync, min)
#undef TILEWRIGHT_REDUCE

// Scalar code calls these without `Simt::`.
#undef TILEWRIGHT_BOTH
#define TILEWRIGHT_BOTH(define, name, older, ...)                           \
    define(name, __VA_ARGS__) namespace AscendC {                           \
        define(older, __VA_ARGS__) namespace Simt { using AscendC::older; } \
    }

#define TILEWRIGHT_ATOMIC(name, reads, ...)                                         \
    template <typename T>                                                           \
    T name(volatile T* address, ::tilewright::simt::Same<T> val, TILEWRIGHT_SITE) { \
        return ::tilewright::simt::update(                                          \
            {#name, site}, address, [&](T old) { return __VA_ARGS__; }, reads);     \
    }
TILEWRIGHT_BOTH(TILEWRIGHT_ATOMIC, asc_atomic_add, AtomicAdd, true, old + val)
TILEWRIGHT_BOTH(TILEWRIGHT_ATOMIC, asc_atomic_sub, AtomicSub, true, old - val)
TILEWRIGHT_BOTH(TILEWRIGHT_ATOMIC, asc_atomic_max, AtomicMax, true,
                ::tilewright::simt::extreme<true>(old, val))
TILEWRIGHT_BOTH(TILEWRIGHT_ATOMIC, asc_atomic_min, AtomicMin, true,
                ::tilewright::simt::extreme<false>(old, val))
TILEWRIGHT_BOTH(TILEWRIGHT_ATOMIC, asc_atomic_and, AtomicAnd, true, old& val)
TILEWRIGHT_BOTH(TILEWRIGHT_ATOMIC, asc_atomic_or, AtomicOr, true, old | val)
TILEWRIGHT_BOTH(TILEWRIGHT_ATOMIC, asc_atomic_xor, AtomicXor, true, old ^ val)
TILEWRIGHT_BOTH(TILEWRIGHT_ATOMIC, asc_atomic_inc, AtomicInc, true, old >= val ? 0 : old + 1)
TILEWRIGHT_BOTH(TILEWRIGHT_ATOMIC, asc_atomic_dec, AtomicDec, true, old == 0 || old > val ? val : old - 1)
TILEWRIGHT_BOTH(TILEWRIGHT_ATOMIC, asc_atomic_exch, AtomicExch, false, val)
#undef TILEWRIGHT_ATOMIC

#define TILEWRIGHT_SWAP(name, ...)                                                                    \
    template <typename T>                                                                             \
    T name(volatile T* address, ::tilewright::simt::Same<T> compare, ::tilewright::simt::Same<T> val, \
           TILEWRIGHT_SITE) {                                                                         \
        using namespace ::tilewright::simt;                                                           \
        return update({#name, site}, address,                                                         \
                      [&](T old) { return bits_in(old) == bits_in(compare) ? val : old; });           \
    }
TILEWRIGHT_BOTH(TILEWRIGHT_SWAP, asc_atomic_cas, AtomicCas, )
#undef TILEWRIGHT_SWAP
#undef TILEWRIGHT_BOTH

template <typename T>
T asc_ldcg(const volatile T* address, TILEWRIGHT_SITE) {
    T value;
    tilewright::simt::load_past_cache({"asc_ldcg", site}, address, &value, sizeof value);
    return value;
}
// These three are plain accesses, as every store goes straight to GM. Inlined, so each call has its own line.
template <typename T>
[[gnu::always_inline]] inline T asc_ldca(const T* address) {
    return *address;
}
template <typename T>
[[gnu::always_inline]] inline void asc_stcg(T* address, tilewright::simt::Same<T> val) {
    *address = val;
}
template <typename T>
[[gnu::always_inline]] inline void asc_stwt(T* address, tilewright::simt::Same<T> val) {
    *address = val;
}

inline void asc_dcci_single(const volatile void* dst, TILEWRIGHT_SITE) {
    tilewright::simt::invalidate_cache({"asc_dcci_single", site}, dst, false);
}
inline void asc_dcci_entire(const volatile void* dst, TILEWRIGHT_SITE) {
    tilewright::simt::invalidate_cache({"asc_dcci_entire", site}, dst, true);
}
inline void asc_nop() {}

inline unsigned __isGlobal(const void* ptr) {
    return tilewright::simt::space_of(ptr) == tilewright::Space::GM;
}
inline unsigned __isUbuf(const void* ptr) { return tilewright::simt::space_of(ptr) == tilewright::Space::UB; }
inline unsigned __isLocal(const void* ptr) {
    return ptr && tilewright::simt::space_of(ptr) == tilewright::Space::none;
}

// A pointer to GM or to the stack is its own address here.
inline size_t __cvta_generic_to_global(const void* ptr) { return reinterpret_cast<size_t>(ptr); }
inline size_t __cvta_generic_to_local(const void* ptr) { return reinterpret_cast<size_t>(ptr); }
inline void* __cvta_global_to_generic(size_t rawbits) { return reinterpret_cast<void*>(rawbits); }
inline void* __cvta_local_to_generic(size_t rawbits) { return reinterpret_cast<void*>(rawbits); }
inline void* __cvta_ubuf_to_generic(size_t rawbits) {
    return reinterpret_cast<void*>(tilewright::host_address(tilewright::Space::UB, rawbits));
}
inline size_t __cvta_generic_to_ubuf(const void* ptr) {
    return reinterpret_cast<size_t>(ptr) - tilewright::host_address(tilewright::Space::UB, 0);
}

inline void __trap(TILEWRIGHT_SITE) { tilewright::check_assertion(false, {"__trap", site}, "__trap()"); }
