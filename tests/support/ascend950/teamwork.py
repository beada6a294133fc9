"""What threads do together: the calls of a warp, groups and atomic updates. A row has its result in r."""

import operator

import numpy as np
from support.ascend950.thread_maths import THREADS, N, T, U, X

LANE = T % 32
BLOCK, TILE = "cg::this_thread_block()", "cg::tiled_partition<8>(cg::this_thread_block())"


def by_warp(function, values):
    return np.repeat([function(warp) for warp in values.reshape(-1, 32)], 32)


def votes(holds):
    return by_warp(lambda warp: int((warp.astype(np.int64) << np.arange(32)).sum()), holds)


def pair_sum(values):
    return values[0] if len(values) == 1 else pair_sum(values[::2] + values[1::2])


def atomic(names, arguments, combine, place="word", start=5):
    """All threads update one word in turn. Each adds the value that it found to the final one."""
    found = [start]
    for value in U.tolist():
        found.append(combine(found[-1], value) % 2**32)
    code = "auto* p = {}; if (!t) *p = {}; asc_syncthreads(); r = {}(p, {}); asc_syncthreads(); r += *p;"
    return [
        (code.format(place, start, name, arguments), np.add(found[:-1], found[-1])) for name in names.split()
    ]


EXPRESSIONS = {
    "cg::this_thread_block().thread_rank() + cg::this_thread_block().size()": T + THREADS,
    "cg::tiled_partition<8>(cg::this_thread_block()).shfl_down(n, 3)": N[np.where(T % 8 > 4, T, T + 3)],
    "cg::tiled_partition<8>(cg::this_thread_block()).shfl_up(n, 3)": N[np.where(T % 8 < 3, T, T - 3)],
    "cg::tiled_partition<4>(cg::this_thread_block()).meta_group_rank()": T // 4,
    "cg::tiled_partition<16>(cg::this_thread_block()).ballot(t % 32 == 19)": np.where(LANE < 16, 0, 8),
    "cg::binary_partition(cg::coalesced_threads(), t % 2).shfl(n, 3)": N[T - LANE + 6 + T % 2],
    "__cvta_ubuf_to_generic(__cvta_generic_to_ubuf(word)) == word": T * 0 + 1,
    "asc_shfl(n, 21, 16)": N[T // 16 * 16 + 5],
    "asc_shfl(int64_t(n) * 256, 31 - laneid())": N[T ^ 31] * 256.0,
    "asc_shfl_up(x, 2, 16)": X[np.where(T % 16 < 2, T, T - 2)],
    "asc_shfl_down(half(x), 3)": X[np.where(LANE > 28, T, T + 3)].astype(np.float16),
    "asc_shfl_xor(n, 4, 8)": N[T ^ 4],
    "asc_shfl_xor(n, 8, 8)": N[np.where(T & 8, T ^ 8, T)],
    "asc_ballot(n > 0)": votes(N > 0),
    "asc_any(t == 40) + 2 * asc_all(t != 40)": np.where(T < 32, 2, 1),
    "asc_reduce_add(x)": by_warp(pair_sum, X),
    "asc_reduce_add(half(x))": by_warp(pair_sum, X.astype(np.float16)),
    "Simt::WarpReduceAddSync(u)": by_warp(pair_sum, U),
    "asc_reduce_max(n)": by_warp(max, N),
    "asc_reduce_min(u)": by_warp(min, U),
    "unsigned(lanemask_lt())": 2**LANE - 1,
    "unsigned(lanemask_le() ^ lanemask_eq())": 2**LANE - 1,
    "unsigned(lanemask_ge()) + 1.0 * unsigned(lanemask_gt())": 2**33 - 3 * 2**LANE,
    "threadIdx.x + 10 * threadIdx.y + 100 * Simt::GetThreadIdx<2>()": T % 8 + T // 8 % 4 * 10 + T // 32 * 100,
    "__isGlobal(scratch) + 2 * __isUbuf(word) + 4 * __isLocal(&r) + 8 * __isGlobal(word)": np.full(
        THREADS, 7
    ),
    "Simt::WarpShflSync(n, 21, 16)": N[T // 16 * 16 + 5],
    "Simt::WarpShflUpSync(n, 2)": N[np.where(LANE < 2, T, T - 2)],
    "Simt::WarpShflDownSync(n, 2)": N[np.where(LANE > 29, T, T + 2)],
    "Simt::WarpShflXorSync(n, 5)": N[T ^ 5],
    "Simt::WarpBallotSync(n > 0)": votes(N > 0),
    "Simt::WarpAnySync(t == 40) + 2 * Simt::WarpAllSync(t != 40)": np.where(T < 32, 2, 1),
    "Simt::WarpActiveMask()": T * 0 + 2**32 - 1,
    "Simt::WarpReduceMaxSync(x)": by_warp(max, X),
    "Simt::WarpReduceMinSync(half(x))": by_warp(min, X.astype(np.float16)),
    "Simt::GetThreadNum<1>() + 10 * Simt::GetWarpSize() + 1000 * Simt::GetBlockNum() + Simt::GetBlockIdx()": T
    * 0
    + 1324,
    f"{BLOCK}.num_threads() + 100 * {BLOCK}.thread_index().y + {BLOCK}.group_index().x": 64
    + T // 8 % 4 * 100,
    f"{BLOCK}.dim_threads().y + 10 * {BLOCK}.group_dim().z": T * 0 + 24,
    f"{TILE}.shfl_xor(n, 3)": N[T ^ 3],
    f"{TILE}.any(t == 9) + 2 * {TILE}.all(t != 9)": np.where(T // 8 == 1, 1, 2),
    f"({TILE}.sync(), {TILE}.meta_group_size() + 10 * {TILE}.num_threads())": T * 0 + 88,
    f"cg::tiled_partition({BLOCK}, 4).thread_rank()": T % 4,
    "*(double*)__cvta_global_to_generic(__cvta_generic_to_global(&(scratch[t] = t)))": T,
    "*(int*)__cvta_local_to_generic(__cvta_generic_to_local(&n))": N,
    "(asc_stcg(scratch + t, t), asc_nop(), asc_ldca(scratch + t))": T,
    "(asc_stwt(scratch + t, t), asc_dcci_single(in), asc_dcci_entire(in), asc_ldcg(scratch + t))": T,
}
ROWS = [
    *((f"r = {code};", values) for code, values in EXPRESSIONS.items()),
    *atomic("asc_atomic_add Simt::AtomicAdd", "u", operator.add),
    *atomic("asc_atomic_add", "u", operator.add, "(unsigned*)scratch"),
    *atomic("asc_atomic_sub Simt::AtomicSub", "u", operator.sub),
    *atomic("asc_atomic_max Simt::AtomicMax", "u", max),
    *atomic("asc_atomic_min Simt::AtomicMin", "u | 2", lambda old, u: min(old, u | 2)),
    *atomic("asc_atomic_and Simt::AtomicAnd", "u | 4", lambda old, u: old & (u | 4)),
    *atomic("asc_atomic_or Simt::AtomicOr", "u & 96", lambda old, u: old | u & 96),
    *atomic("asc_atomic_xor Simt::AtomicXor", "u", operator.xor),
    *atomic("asc_atomic_inc Simt::AtomicInc", "9", lambda old, _: (old + 1) % 10),
    *atomic("asc_atomic_dec Simt::AtomicDec", "9", lambda old, _: (old - 1) % 10),
    *atomic("asc_atomic_exch Simt::AtomicExch", "u", lambda _, u: u),
    *atomic(
        "asc_atomic_cas Simt::AtomicCas",
        "u % 8, u / 8 % 8",
        lambda old, u: u // 8 % 8 if old == u % 8 else old,
    ),
    *(
        (
            f"auto* p = ({c_type}*)scratch; if (!t) *p = 9; {barrier};"
            f"asc_atomic_{name}(p, t % 4 - 1); {barrier}; r = *p;",
            T * 0 + total,
        )
        for c_type, barrier in (
            ("half", "Simt::ThreadBarrier()"),
            ("bfloat16_t", f"{BLOCK}.sync()"),
            ("float", "asc_syncthreads()"),
            ("int64_t", "asc_syncthreads()"),
        )
        for name, total in (("add", 41), ("min", -1))
    ),
    *(
        (
            "volatile __ubuf__ unsigned* flag = word; word[0] = 0; asc_syncthreads();"
            f"if (t == 63) {{ word[1] = 9; {fence}(); *flag = 1; }} while (!*flag) {{}} r = word[1];",
            T * 0 + 9,
        )
        # A thread that polls lets the one that it waits for run.
        for fence in ("asc_threadfence_block", "asc_threadfence", "Simt::ThreadFence")
    ),
    # Lanes in different branches, or turns of a loop, do not meet; they meet again afterwards.
    (
        "if (t % 3 == 0) { r = asc_activemask(); } r += asc_reduce_add(1);",
        32 + (T % 3 == 0) * votes(T % 3 == 0),
    ),
    (
        "for (int i = 0; i < 3; ++i) { r += asc_reduce_add(1); if (t % 4 == i) {"
        "r += asc_reduce_add(100); } }",
        96 + 800 * (T % 4 < 3),
    ),
    (
        "for (int i = 0; i <= t % 2; ++i) { r += asc_reduce_add(1); } r += asc_reduce_add(100);",
        3232 + 16 * (T % 2),
    ),
    ("for (int i = 0; i < 2; ++i) { if (t % 2 != i) continue; r = asc_activemask(); }", 0x55555555 << T % 2),
    ("if (t % 8 == 0) { r = count_lanes(); } r += 100 * count_lanes();", 3200 + 4 * (T % 8 == 0)),
    ("word[t] = 1; r = t % 2 ? word[t] : 0; r += count_lanes();", 32 + T % 2),
    (
        "volatile __ubuf__ unsigned* s = word; s[t] = t; asc_syncthreads();"
        "for (int step = 16; step && t < 32; step /= 2) s[t] = s[t] + s[t + step];"
        "asc_syncthreads(); r = s[0];",
        np.full(THREADS, 496),
    ),
]
