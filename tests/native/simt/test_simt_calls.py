"""What threads call, against NumPy. Each row is code that one block of 64 threads runs."""

import math
import operator
import statistics

import ml_dtypes
import numpy as np
import pytest
from support.kernels import Kernels

THREADS = 64
T = np.arange(THREADS)
LANE = T % 32
RANDOM = np.random.default_rng(950)
N = RANDOM.integers(-(2**31), 2**31, THREADS).astype(np.int32)
N[:4] = 0, 1, -1, -(2**31)
M = RANDOM.integers(-(2**31), 2**31, THREADS).astype(np.int32)
X = RANDOM.uniform(0.01, 0.99, THREADS).astype(np.float32)
U, V = N.view(np.uint32), M.view(np.uint32)
WIDE_N, WIDE_M, WIDE_X = N.astype(object), M.astype(object), X.astype(float)
NARROW = {"half": np.float16, "bfloat16_t": ml_dtypes.bfloat16}


def each(function, *arrays):
    return np.array([function(*values) for values in zip(*(x.tolist() for x in arrays), strict=True)])


def by_warp(function, values):
    return np.repeat([function(warp) for warp in values.reshape(-1, 32)], 32)


def votes(holds):
    return by_warp(lambda warp: int((warp.astype(np.int64) << np.arange(32)).sum()), holds)


def pair_sum(values):
    return values[0] if len(values) == 1 else pair_sum(values[::2] + values[1::2])


def atomic(call, combine, start=5):
    """The final value of a word that all threads update."""
    total = start
    for value in U.tolist():
        total = combine(total, value) % 2**32
    code = f"word[0] = {start}; asc_syncthreads(); {call}; asc_syncthreads(); r = word[0];"
    return code, np.full(THREADS, total)


def rounded(values, bits, mode):
    """To so many significant bits."""
    unit = 2.0 ** (np.frexp(values)[1] - bits)
    return ROUNDINGS[mode](values / unit) * unit


ROUNDINGS = {
    "rn": np.rint,
    "rna": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "rd": np.floor,
    "ru": np.ceil,
    "rz": np.trunc,
}
EXACT = {
    "cg::this_thread_block().thread_rank() + cg::this_thread_block().size()": T + THREADS,
    "cg::tiled_partition<8>(cg::this_thread_block()).shfl_down(n, 3)": N[np.where(T % 8 > 4, T, T + 3)],
    "cg::tiled_partition<8>(cg::this_thread_block()).shfl_up(n, 3)": N[np.where(T % 8 < 3, T, T - 3)],
    "cg::tiled_partition<4>(cg::this_thread_block()).meta_group_rank()": T // 4,
    "cg::tiled_partition<16>(cg::this_thread_block()).ballot(t % 32 == 19)": np.where(LANE < 16, 0, 8),
    "cg::binary_partition(cg::coalesced_threads(), t % 2).shfl(n, 3)": N[T - LANE + 6 + T % 2],
    "__cvta_ubuf_to_generic(__cvta_generic_to_ubuf(word)) == word": T * 0 + 1,
    "Simt::Pow(float(t), 2.0f) + Simt::IsNan(x)": T**2,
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
    "__isGlobal(out) + 2 * __isUbuf(word) + 4 * __isLocal(&r) + 8 * __isGlobal(word)": np.full(THREADS, 7),
    "__popc(u)": each(int.bit_count, U),
    "__clz(n)": each(lambda u: 32 - u.bit_length(), U),
    "__clz(long(u))": each(lambda u: 64 - u.bit_length(), U),
    "__ffs(n)": each(lambda u: (u & -u).bit_length(), U),
    "__brev(u)": each(lambda u: int(f"{u:032b}"[::-1], 2), U),
    "__byte_perm(u, v, 0x0123)": U.byteswap(),
    "__byte_perm(u, v, 0x7654)": V,
    "__mulhi(n, m)": WIDE_N * WIDE_M >> 32,
    "__umulhi(u, v)": each(lambda u, v: u * v >> 32, U, V),
    "__mul64hi(n * 65536ll, m * 65536ll)": WIDE_N * WIDE_M >> 32,
    "__umul64hi(uint64_t(u) << 32, v)": each(lambda u, v: u * v >> 32, U, V),
    "__mul_i32toi64(n, 1000)": WIDE_N * 1000,
    "__umul24(u, v)": (U & 0xFFFFFF) * (V & 0xFFFFFF),
    "__mul24(n, -3)": ((WIDE_N + 2**23) % 2**24 - 2**23) * -3,
    "__hadd(n, m)": WIDE_N + WIDE_M >> 1,
    "__rhadd(n, m)": WIDE_N + WIDE_M + 1 >> 1,
    "__uhadd(u, v) + 1.0 * __urhadd(u, v)": U * 1.0 + V,
    "__sad(n, m, 0)": abs(WIDE_N - WIDE_M),
    "__usad(u, v, 0)": abs(U * 1.0 - V),
    "umax(u, v) - umin(u, v)": abs(U * 1.0 - V),
    "llmax(n, m) - llmin(n, m)": abs(WIDE_N - WIDE_M),
    "Simt::UintDiv<uint32_t>(u >> 1, (1ull << 32) * (8 - 7) / 7 + 1, 3)": (U >> 1) // 7,
    "__saturatef(x * 4 - 1)": np.clip(X * 4 - 1, 0, 1),
    "__float_as_int(x)": X.view(np.int32),
    "__float2int_rz(n * 4.0f)": np.clip(N.astype(np.float32) * 4.0, -(2**31), 2**31 - 1.0, dtype=float),
    "__float2uint_rn(t % 2 ? NAN : -x * 9)": np.zeros(THREADS),
    "__float2half_ro(1 + t / 4096.0f)": 1 + np.where(T % 4, T // 4 | 1, T // 4) / 1024,
    "__float2half_rz(x + 70000)": np.full(THREADS, np.inf),
    "__float2half_rn_sat(t ? x * 131072 : NAN)": np.minimum(X * 131072, 65504).astype(np.float16) * (T > 0),
    "__asc_cvt_float2_to_fp8x2({1, x * 900}, __ASC_SATFINITE, __ASC_E4M3) >> 8": (
        np.minimum(X * 900, 448).astype(ml_dtypes.float8_e4m3fn).view(np.uint8)
    ),
    "__asc_cvt_float2_to_fp8x2({x, 0}, __ASC_NOSAT, __ASC_E5M2)": X.astype(ml_dtypes.float8_e5m2).view(
        np.uint8
    ),
    "__e4m3x22float2({{0}, {uint8_t(t)}}).y": T.astype(np.uint8).view(ml_dtypes.float8_e4m3fn),
    "__hif822float2(__float22hif82_rna({1 + t / 64.0f, 0})).x": 1 + (T + 4) // 8 / 8,
    "__half22float2(__lowhigh2highlow(__floats2half2_rn(x, 2))).y": X.astype(np.float16),
    "[=] { volatile float4 a; a = make_float4(0, 1, t, 3); float4 b = a; return b.z + b.w; }()": T + 3,
    "[=] { volatile half2 a; a = make_half2(1, t); half2 b = {0}; b = a; return float(b.y); }()": T,
    "__hltx2_mask(make_half2(t, 3), make_half2(9, t))": (T < 9) * 0xFFFF + (T > 3) * 0xFFFF0000,
    "__hcmadd(make_half2(t, 2), make_half2(3, 4), make_half2(5, 6)).x": ((T + 2j) * (3 + 4j) + 5).real,
}
for mode, function in ROUNDINGS.items():
    EXACT[f"__float2int_{mode}(t / 4.0f - 8)"] = function(T / 4 - 8)
    EXACT[f"__half2half_{mode}(t / 4.0f - 8)"] = function(T / 4 - 8)
    EXACT[f"__int2float_{mode}(n)"] = rounded(N * 1.0, 24, mode)
    EXACT[f"__float2half_{mode}(x - 0.5f)"] = rounded((X - np.float32(0.5)).astype(float), 11, mode)
    EXACT[f"__ll2bfloat16_{mode}(n * 1024ll)"] = rounded(N * 1024.0, 8, mode)
for name, dtype in NARROW.items():
    a, b = X.astype(dtype).astype(float), np.roll(X, -1).astype(dtype).astype(float)
    both = f"{name}(x), {name}(xs[(t + 1) % 64])"
    unary = {"exp": np.exp, "exp2": np.exp2, "exp10": lambda x: 10**x, "log": np.log, "log2": np.log2}
    unary |= {"log10": np.log10, "sin": np.sin, "cos": np.cos, "tanh": np.tanh, "sqrt": np.sqrt}
    unary |= {"rsqrt": lambda x: x**-0.5, "rcp": np.reciprocal, "floor": np.floor, "ceil": np.ceil}
    for call, function in (unary | {"rint": np.rint, "trunc": np.trunc}).items():
        EXACT[f"h{call}({name}(x))"] = function(a).astype(dtype)
    for call, values in {"add": a + b, "sub": a - b, "mul": a * b, "div": a / b}.items():
        EXACT[f"__h{call}({both})"] = values.astype(dtype)
    EXACT[f"__hmax({both}) - 2.0 * __hmin({both})"] = np.maximum(a, b) - 2 * np.minimum(a, b)
    EXACT[f"__hfma_relu({both}, {name}(-0.25f))"] = np.maximum(a * b - 0.25, 0).astype(dtype)
for name, short, make in (
    ("half", "half", "__halves2half2"),
    ("bfloat16_t", "bfloat16", "__halves2bfloat162"),
):
    pair, other = f"{make}({name}(t), {name}(t + 1))", f"{make}({name}(2), {name}(4))"
    for call, values in {"add": T + 5, "sub": T - 3, "mul": 4 * T + 4, "div": (T + 1) / 4}.items():
        EXACT[f"__h{call}x2({pair}, {other}).y"] = values
    EXACT[f"__hmaxx2({pair}, {other}).x + __hminx2_nan({pair}, {other}).y"] = np.maximum(T, 2) + np.minimum(
        T + 1, 4
    )
    EXACT[f"__hfmax2({pair}, {other}, __hnegx2({other})).x + __habsx2({other}).y"] = 2 * T + 2
    EXACT[f"h2floor(__hdivx2({pair}, {other})).x + h2sqrt({other}).y"] = T // 2 + 2
    EXACT[f"__high2float({pair}) * __low2{short}(__highs2{short}2({other}, {pair}))"] = 4 * T + 4
    EXACT[f"__hbltx2({other}, {pair}) + 2.0 * __hgex2_mask({pair}, {other})"] = (T > 3) + 2.0 * (
        (T >= 2) * 0xFFFF + (T >= 3) * 0xFFFF0000
    )
    for integer in ("int", "uint", "ll", "ull"):
        EXACT[f"__{short}2{integer}_ru(__{integer}2{short}_rz(t) / {name}(4))"] = np.ceil(T / 4)
for call in ("eq", "ne", "lt", "le", "gt", "ge"):
    holds = getattr(operator, call)(np.where(T % 5, T, np.nan), 7)
    arguments = "(half(t % 5 ? t : NAN), half(7))"
    EXACT[f"__h{call}{arguments} + 2 * __h{call}u{arguments}"] = holds + 2 * (holds | (T % 5 == 0))

quantile = statistics.NormalDist().inv_cdf
CLOSE = {
    "rsqrtf(x)": WIDE_X**-0.5,
    "rcbrtf(x)": WIDE_X ** (-1 / 3),
    "sinpif(x * 8)": np.sin(WIDE_X * 8 * np.pi),
    "cospif(x * 8)": np.cos(WIDE_X * 8 * np.pi),
    "tanpif(x)": np.tan(WIDE_X * np.pi),
    "erfinvf(-x)": each(lambda x: quantile((1 - x) / 2) / 2**0.5, X),
    "erfcinvf(x * 0x1p-100f)": each(lambda x: -quantile(x * 2**-101) / 2**0.5, X),
    "erfcxf(x * 16)": each(lambda x: math.exp(x * x) * math.erfc(x), X * 16),
    "normcdff(x)": each(statistics.NormalDist().cdf, X),
    "normcdfinvf(x)": each(quantile, X),
    "cyl_bessel_i0f(x * 32)": np.i0(WIDE_X * 32),
    "cyl_bessel_i1f(x)": (np.i0(WIDE_X + 1e-5) - np.i0(WIDE_X - 1e-5)) / 2e-5,
    "norm3df(x, 2, 3) * rnorm4df(x, 1, 1, 1) * rhypotf(3, 4)": ((WIDE_X**2 + 13) / (WIDE_X**2 + 3)) ** 0.5
    / 5,
    "normf(t + 1, xs)": np.cumsum(WIDE_X**2) ** 0.5,
    "expf(x) + Simt::Floor(x * 8)": np.exp(WIDE_X) + np.floor(WIDE_X * 8),
}

STATEMENTS = [
    atomic("asc_atomic_add(word, u)", operator.add),
    atomic("asc_atomic_sub(word, u)", operator.sub),
    atomic("asc_atomic_max(word, u)", max),
    atomic("asc_atomic_min(word, u | 2)", lambda old, u: min(old, u | 2)),
    atomic("asc_atomic_and(word, u | 4)", lambda old, u: old & (u | 4)),
    atomic("asc_atomic_or(word, u & 96)", lambda old, u: old | u & 96),
    atomic("asc_atomic_xor(word, u)", operator.xor),
    atomic("asc_atomic_inc(word, 9)", lambda old, _: (old + 1) % 10),
    atomic("asc_atomic_dec(word, 9)", lambda old, _: (old - 1) % 10),
    atomic("Simt::AtomicExch(word, 8)", lambda *_: 8),
    atomic(
        "for (unsigned old = word[0]; asc_atomic_cas(word, old, old ^ u) != old;) old = word[0]", operator.xor
    ),
    (
        "uint64_t magic, shift; GetUintDivMagicAndShift(magic, shift, t + 1);"
        "r = Simt::UintDiv<uint64_t>(u, magic, shift);",
        U // (T + 1),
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
    # A thread that polls lets the one that it waits for run.
    (
        "volatile __ubuf__ unsigned* flag = word; word[0] = 0; asc_syncthreads();"
        "if (t == 63) { word[1] = 9; asc_threadfence_block(); *flag = 1; } while (!*flag) {} r = word[1];",
        np.full(THREADS, 9),
    ),
    (
        "volatile __ubuf__ unsigned* s = word; s[t] = t; asc_syncthreads();"
        "for (int step = 16; step && t < 32; step /= 2) s[t] = s[t] + s[t + step];"
        "asc_syncthreads(); r = s[0];",
        np.full(THREADS, 496),
    ),
]
ROWS = [(f"r = {code};", values) for code, values in (EXACT | CLOSE).items()] + STATEMENTS
SOURCE = """
#include "kernel_operator.h"
#include "simt_api/cooperative_groups.h"
using namespace AscendC;
namespace cg = cooperative_groups;
__simt_callee__ inline int count_lanes() { return asc_reduce_add(1); }
__simt_vf__ inline void run(__gm__ int* ns, __gm__ int* ms, __gm__ float* xs, __gm__ double* out, int row) {
    __ubuf__ unsigned word[64];
    const int t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, n = ns[t], m = ms[t];
    const unsigned u = n, v = m;
    const float x = xs[t];
    double r = 0;
    switch (row) { ROWS }
    out[t] = r;
}
__global__ __vector__ void rows(__gm__ int* ns, __gm__ int* ms, __gm__ float* xs, GM_ADDR out, int row) {
    asc_vf_call<run>(dim3(8, 4, 2), ns, ms, xs, (__gm__ double*)out, row);
}
__simt_vf__ inline void rank_rows(__gm__ int* ranks, __ubuf__ int* counts) {
    for (int row = 0; row < 3; ++row) {
        if (threadIdx.x >= 28) { counts[threadIdx.x - 28] = 100 * row; }
        for (int i = threadIdx.x; i < 50; i += 32) {
            ranks[50 * row + i] = asc_atomic_add(counts + i % 4, 1);
        }
    }
}
__global__ __vector__ void in_step(__gm__ int* ranks) {
    __ubuf__ int counts[4];
    asc_vf_call<rank_rows>(dim3(32), ranks, counts);
}
__global__ __vector__ void scalar_atomics(__gm__ int* totals) {
    AtomicAdd(totals, GetBlockIdx() + 1);
    AtomicMax(totals + 1, GetBlockIdx());
}
"""


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    path = tmp_path_factory.mktemp("simt") / "rows.cpp"
    cases = "".join(f"\ncase {row}: {{ {code} break; }}" for row, (code, _) in enumerate(ROWS))
    path.write_text(SOURCE.replace("ROWS", cases))
    return Kernels(path, chip="Ascend950PR")


@pytest.mark.parametrize("row", range(len(ROWS)), ids=[code[:60] for code, _ in ROWS])
def test_threads_compute_what_numpy_does(kernels, row):
    code, expected = ROWS[row]
    out = np.zeros(THREADS)
    assert [str(x) for x in kernels.findings("rows", N.copy(), M.copy(), X.copy(), out, row)] == []
    np.testing.assert_allclose(out, np.asarray(expected).astype(float), rtol=4e-7 * (code[4:-1] in CLOSE))


def test_scalar_code_updates_gm_atomically(kernels):
    totals = np.zeros(2, np.int32)
    assert kernels.findings("scalar_atomics", totals, blocks=5) == []
    assert totals.tolist() == [15, 4]


def test_the_lanes_of_a_warp_move_through_ub_in_step(kernels):
    ranks = np.zeros((3, 50), np.int32)
    assert {(x.severity, x.code) for x in kernels.findings("in_step", ranks)} == {("warning", "thread-race")}
    assert (ranks == 100 * np.arange(3)[:, None] + np.arange(50) // 4).all()
