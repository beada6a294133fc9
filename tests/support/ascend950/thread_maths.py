"""The maths and conversions of threads. Each result is that of an expression in each of 64 threads."""

import math
import operator
import statistics

import numpy as np
from support.ascend950.arithmetic import larger, smaller
from support.ascend950.numbers import (
    CODES,
    ROUNDINGS,
    STORAGE,
    converted,
    decoded,
    encoded,
    limits,
    rounded,
    telling_values,
)
from support.ascend950.rows import Result

THREADS = 64
T = np.arange(THREADS)
RANDOM = np.random.default_rng(950)
# Each has 8 B for each thread.
INPUTS = []


def given(values, c_type):
    """An expression for this thread's element of `values`."""
    slots = np.zeros((THREADS, 8), "uint8")
    slots[:, : values.itemsize] = values.view("uint8").reshape(THREADS, -1)
    INPUTS.append(slots)
    return f"input<{c_type}>(in, {len(INPUTS) - 1})"


def each(function, *arrays):
    return np.array([function(*values) for values in zip(*(x.tolist() for x in arrays), strict=True)])


N, M = RANDOM.integers(-(2**31), 2**31, (2, THREADS)).astype(np.int32)
N[:4] = 0, 1, -1, -(2**31)
X = RANDOM.uniform(0.01, 0.99, THREADS).astype(np.float32)
U, V = N.view(np.uint32), M.view(np.uint32)
WIDE_N, WIDE_M, WIDE_X = N.astype(object), M.astype(object), X.astype(float)
# What every expression may use.
LOCALS = f"""const int n = {given(N, "int")}, m = {given(M, "int")};
    const unsigned u = n, v = m; const float x = {given(X, "float")};"""

EXACT = {
    "__popc(u)": each(int.bit_count, U),
    "Simt::Popc(uint64_t(u) << 20)": each(int.bit_count, U),
    "__clz(n)": each(lambda u: 32 - u.bit_length(), U),
    "__clz(long(u))": each(lambda u: 64 - u.bit_length(), U),
    "__ffs(n)": each(lambda u: (u & -u).bit_length(), U),
    "Simt::Ffs(long(u) << 9)": each(lambda u: ((u & -u) << 9).bit_length(), U),
    "__brev(u)": each(lambda u: int(f"{u:032b}"[::-1], 2), U),
    "__byte_perm(u, v, 0x0123)": U.byteswap(),
    "__byte_perm(u, v, 0x7654)": V,
    "__mulhi(n, m)": WIDE_N * WIDE_M >> 32,
    "__umulhi(u, v)": each(lambda u, v: u * v >> 32, U, V),
    "__mul64hi(n * 65536ll, m * 65536ll)": WIDE_N * WIDE_M >> 32,
    "__umul64hi(uint64_t(u) << 32, v)": each(lambda u, v: u * v >> 32, U, V),
    "__mul_i32toi64(n, 1000)": WIDE_N * 1000,
    "__mul_i32toi64(u, 1000u)": U * 1000.0,
    "__umul24(u, v)": (U & 0xFFFFFF) * (V & 0xFFFFFF),
    "__mul24(n, -3)": ((WIDE_N + 2**23) % 2**24 - 2**23) * -3,
    "__hadd(n, m)": WIDE_N + WIDE_M >> 1,
    "__rhadd(n, m)": WIDE_N + WIDE_M + 1 >> 1,
    "__uhadd(u, v)": (U * 1.0 + V) // 2,
    "__urhadd(u, v)": (U * 1.0 + V + 1) // 2,
    "__sad(n, m, 1)": abs(WIDE_N - WIDE_M) + 1,
    "__usad(u, v, 1)": abs(U * 1.0 - V) + 1,
    "umax(u, v) - umin(u, v)": abs(U * 1.0 - V),
    "ullmax(u, v) - ullmin(u, v)": abs(U * 1.0 - V),
    "llmax(n, m) - llmin(n, m)": abs(WIDE_N - WIDE_M),
    "Simt::Max(n, m) - 2.0 * Simt::Min(n, m)": np.maximum(N, M) - 2.0 * np.minimum(N, M),
    "Simt::Abs(m) + 1.0 * Simt::Abs(-x)": abs(M) + WIDE_X,
    "Simt::UintDiv<uint32_t>(u >> 1, (1ull << 32) * (8 - 7) / 7 + 1, 3)": (U >> 1) // 7,
    "[=] { uint64_t by, shift; GetUintDivMagicAndShift(by, shift, t + 1);"
    "return Simt::UintDiv<uint64_t>(u, by, shift); }()": U // (T + 1),
    "__saturatef(t ? x * 4 - 1 : NAN)": np.clip(X * 4 - 1, 0, 1) * (T > 0),
    "__float_as_int(-x)": (-X).view(np.int32),
    "__float_as_uint(-x)": (-X).view(np.uint32),
    "__int_as_float(m / 2)": np.int32(M / 2).view(np.float32),
    "__uint_as_float(v / 4)": (V // 4).view(np.float32),
    "[=] { volatile float4 a; a = make_float4(0, 1, t, 3); float4 b = a; return b.z + b.w; }()": T + 3,
    "[=] { volatile half2 a; a = make_half2(1, t); half2 b = {0}; b = a; return float(b.y); }()": T,
    # A subnormal counts as 0 in a division or a root.
    "fdividef(t % 2 ? x : 1e-40f, 3) + __fdividef(1e-30f, 1e10f)": X / 3 * (T % 2),
    "__fdividef(x, 3)": X / 3,
    "rsqrtf(1e-40f * x)": X * np.inf,
    "normf(0, &x) + rnormf(0, &x)": X + 1 / X,
}
for name in [
    "char",
    "uchar",
    "short",
    "ushort",
    "int",
    "uint",
    "long",
    "ulong",
    "longlong",
    "ulonglong",
    "float",
]:
    EXACT[f"make_{name}2(1, t).y + make_{name}4(1, 2, t, 4).z * 2"] = 3 * T

quantile = statistics.NormalDist().inv_cdf
CLOSE = {
    "rsqrtf(x)": WIDE_X**-0.5,
    "rcbrtf(x)": WIDE_X ** (-1 / 3),
    "sinpif(x * 8)": np.sin(WIDE_X * 8 * np.pi),
    "cospif(x * 8)": np.cos(WIDE_X * 8 * np.pi),
    "tanpif(x)": np.tan(WIDE_X * np.pi),
    "[=] { float s, c; sincospif(x, &s, &c); return s / c; }()": np.tan(WIDE_X * np.pi),
    "erfinvf(-x)": each(lambda x: quantile((1 - x) / 2) / 2**0.5, X),
    "erfcinvf(x * 0x1p-100f)": each(lambda x: -quantile(x * 2**-101) / 2**0.5, X),
    "erfcxf(x * 16)": each(lambda x: math.exp(x * x) * math.erfc(x), X * 16),
    "normcdff(x)": each(statistics.NormalDist().cdf, X),
    "normcdfinvf(x)": each(quantile, X),
    "cyl_bessel_i0f(x * 32)": np.i0(WIDE_X * 32),
    "cyl_bessel_i1f(x)": (np.i0(WIDE_X + 1e-5) - np.i0(WIDE_X - 1e-5)) / 2e-5,
    "rhypotf(x, 4)": (WIDE_X**2 + 16) ** -0.5,
    "norm3df(x, 2, 3)": (WIDE_X**2 + 13) ** 0.5,
    "rnorm3df(x, 2, 3)": (WIDE_X**2 + 13) ** -0.5,
    "norm4df(x, 2, 3, 4)": (WIDE_X**2 + 29) ** 0.5,
    "rnorm4df(x, 2, 3, 4)": (WIDE_X**2 + 29) ** -0.5,
    "[=] { float a[] = {2, x, 9}; return normf(2, a); }()": (WIDE_X**2 + 4) ** 0.5,
    "[=] { float a[] = {2, x, 9}; return rnormf(2, a); }()": (WIDE_X**2 + 4) ** -0.5,
    "Simt::Pow(x, 2.5f)": WIDE_X**2.5,
    "Simt::Atan2(x, -2.0f)": np.arctan2(WIDE_X, -2),
    "Simt::Hypot(x, 2.0f)": np.hypot(WIDE_X, 2),
    "Simt::Rsqrt(x)": WIDE_X**-0.5,
    "Simt::Erf(x)": each(math.erf, X),
    "Simt::Erfc(x)": each(math.erfc, X),
}
for name in [
    "Sqrt",
    "Cbrt",
    "Exp",
    "Exp2",
    "Expm1",
    "Log",
    "Log2",
    "Log10",
    "Log1p",
    "Sin",
    "Cos",
    "Tan",
    "Asin",
    "Acos",
    "Atan",
    "Sinh",
    "Cosh",
    "Tanh",
]:
    CLOSE[f"Simt::{name}(x)"] = getattr(np, name.lower().replace("a", "arc", name[0] == "A"))(WIDE_X)
for name, mode in {"Floor": "rd", "Ceil": "ru", "Rint": "rn", "Round": "rna", "Trunc": "rz"}.items():
    EXACT[f"Simt::{name}(t / 4.0f - 8)"] = ROUNDINGS[mode](T / 4 - 8)

# The values that the reference lists for inf, -inf, NaN and 0.
INF, NAN = np.inf, np.nan
EDGE = given(np.resize(np.float32([INF, -INF, NAN, 0]), THREADS), "float")
for name, listed in {
    "Simt::IsNan": (0, 0, 1, 0),
    "Simt::IsInf": (1, 1, 0, 0),
    "Simt::IsFinite": (0, 0, 0, 1),
    "rsqrtf": (0, NAN, NAN, INF),
    "rcbrtf": (0, 0, NAN, INF),
    "sinpif": (NAN, NAN, NAN, 0),
    "cospif": (NAN, NAN, NAN, 1),
    "tanpif": (NAN, NAN, NAN, 0),
    "erfinvf": (NAN, NAN, NAN, 0),
    "erfcinvf": (NAN, NAN, NAN, INF),
    "erfcxf": (0, INF, NAN, 1),
    "normcdff": (1, 0, NAN, 0.5),
    "normcdfinvf": (NAN, NAN, NAN, -INF),
    "cyl_bessel_i0f": (INF, INF, NAN, 1),
    "cyl_bessel_i1f": (INF, -INF, NAN, 0),
}.items():
    EXACT[f"{name}({EDGE})"] = np.resize(listed, THREADS)

# Without and with the control register's saturation mode.
SATURABLE = {}


def add_result(call, values, c_type, saturable=True):
    if saturable:
        SATURABLE[call] = values, converted(values, c_type, saturates=True)
    else:
        EXACT[call] = values


# half and bfloat16_t.
UNARY = {"exp": np.exp, "exp2": np.exp2, "exp10": lambda x: 10**x, "log": np.log, "log2": np.log2}
UNARY |= {"log10": np.log10, "sin": np.sin, "cos": np.cos, "tanh": np.tanh, "sqrt": np.sqrt}
UNARY |= {"rsqrt": lambda x: 1 / np.sqrt(x), "rcp": np.reciprocal, "floor": np.floor, "ceil": np.ceil}
UNARY |= {"rint": np.rint, "trunc": np.trunc}
NARROW = {"half": "half", "bfloat16": "bfloat16_t"}


def unless_nan(function, a, b):
    return np.where(np.isnan(a), b, np.where(np.isnan(b), a, function(a, b)))


@np.errstate(all="ignore")
def add_narrow(short, t):
    """A pair of each operand has another value first."""
    stored = RANDOM.uniform(-3, 6, (3, THREADS)).astype(STORAGE[t])
    stored[0, :8], stored[1, :9] = (
        (0, -0.0, INF, -INF, NAN, 1, limits(t)[1], 2),
        (-0.0, 0, INF, 1, 1, NAN, 9, 2, 0),
    )
    (a, b, c), (x, y, z) = (given(each, t) for each in stored), stored.astype(float)
    pa, pb, pc = (f"__halves2{short}2({first}, {second})" for first, second in ((b, a), (a, b), (c, c)))

    def add(name, paired, count, values, saturable=True):
        values = converted(values, t)
        add_result(f"{name}({', '.join((a, b, c)[:count])})", values, t, saturable)
        add_result(f"{paired}({', '.join((pa, pb, pc)[:count])}).y", values, t, saturable)

    for name, function in UNARY.items():
        add(f"h{name}", f"h2{name}", 1, function(x))
    add("__habs", "__habsx2", 1, abs(x), saturable=False)
    add("__hneg", "__hnegx2", 1, -x)
    for name, sign, values in (
        ("add", "+", x + y),
        ("sub", "-", x - y),
        ("mul", "*", x * y),
        ("div", "/", x / y),
    ):
        add(f"__h{name}", f"__h{name}x2", 2, values)
        EXACT[f"({pa} {sign} {pb}).y"] = converted(values, t)
    for name, function in (("max", larger), ("min", smaller)):
        add(f"__h{name}", f"__h{name}x2", 2, unless_nan(function, x, y), saturable=False)
        add(f"__h{name}_nan", f"__h{name}x2_nan", 2, function(x, y), saturable=False)
    add("__hfma", "__hfmax2", 3, x * y + z)
    add("__hfma_relu", "__hfmax2_relu", 3, np.maximum(x * y + z, 0))
    add("__hisnan", "__isnanx2", 1, np.isnan(x), saturable=False)
    EXACT[f"__hisinf({a})"] = np.isinf(x)
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        for suffix, unordered in (("", False), ("u", np.isnan(x) | np.isnan(y))):
            first, second = (getattr(operator, name)(*both) | unordered for both in ((y, x), (x, y)))
            add(f"__h{name}{suffix}", f"__h{name}{suffix}x2", 2, second, saturable=False)
            EXACT[f"__hb{name}{suffix}x2({pa}, {pb})"] = first & second
            EXACT[f"__h{name}{suffix}x2_mask({pa}, {pb})"] = first * 0xFFFF + second * 0xFFFF0000
    make = f"make_{short}2"
    product, call = (
        (T % 9 + 2j) * (3 + 4j) + 5 + 6j,
        f"__hcmadd({make}(t % 9, 2), {make}(3, 4), {make}(5, 6))",
    )
    EXACT.update({f"{call}.x": product.real, f"{call}.y": product.imag})
    moves = {f"__low2{short}({pa})": y, f"__high2{short}({pa})": x, f"__low2float({pa})": y}
    moves |= {f"__high2float({pa})": x, f"__low2{short}2({pa}).y": y, f"__high2{short}2({pa}).x": x}
    moves |= {f"__lows2{short}2({pc}, {pa}).y": y, f"__highs2{short}2({pa}, {pc}).x": x}
    moves |= {f"__lowhigh2highlow({pa}).x": x, f"__{short}2float({a})": x, f"__{short}22float2({pa}).y": x}
    moves[f"__ushort_as_{short}({given(stored[0], 'uint16_t')})"] = x
    EXACT.update(moves)


INTEGERS = {"int": "int32_t", "uint": "uint32_t", "ll": "int64_t", "ull": "uint64_t"}
TYPES = {"float": "float"} | NARROW | INTEGERS
FIVE = ("rn", "rna", "rd", "ru", "rz")


@np.errstate(all="ignore")
def add_conversions(source_name, target_name):
    source, target = TYPES[source_name], TYPES[target_name]
    stored = telling_values(source, "int16_t" if source == target else target, THREADS, RANDOM)
    value, exact = given(stored, source), decoded(stored, source)
    narrows = source == "float" and target_name in NARROW
    for mode in (*FIVE, "ro") if narrows and target == "half" else FIVE:
        if target_name in INTEGERS or source == target:
            values = converted(exact, target, mode, True) if source != target else ROUNDINGS[mode](exact)
        else:
            # Here a value that is too large is infinite in every mode.
            near = rounded(exact, target, mode)
            values = np.where(abs(near) > limits(target)[1], near * INF, near)
        calls = [f"__{source_name}2{target_name}_{mode}$({value})"]
        calls += [f"__float22{target_name}2_{mode}$({{1, {value}}}).y"] * narrows
        for call in calls:
            add_result(call.replace("$", ""), values, target, target_name in NARROW)
            if narrows or (target == "half" and source_name in ("bfloat16", "int", "uint")):
                EXACT[call.replace("$", "_sat")] = converted(values, target, saturates=True)
    if narrows:
        calls = [f"__float2{target_name}({value})", f"__floats2{target_name}2_rn(1, {value}).y"]
        calls += [f"__float2bfloat162_rn({value}).y"] * (target != "half")
        for call in calls:
            add_result(call, converted(exact, target), target)


for short, t in NARROW.items():
    add_narrow(short, t)
EXACT["__bfloat162bfloat162(bfloat16_t(t)).y"] = T
for source_name in TYPES:
    for target_name in TYPES:
        if not {source_name, target_name} <= {*INTEGERS} and (
            target_name != "float" or source_name not in NARROW
        ):
            add_conversions(source_name, target_name)

for name, t in (("E4M3", "fp8_e4m3fn_t"), ("E5M2", "fp8_e5m2_t")):
    stored = telling_values("float", t, THREADS, RANDOM)
    value, widen = given(stored, "float"), f"__{name.lower()}x22float2"
    code = f"__asc_cvt_float2_to_fp8x2({{1, {value}}}, __ASC_$, __ASC_{name}) >> 8"
    call, limited = f"{widen}({{{{0}}, {{uint8_t({code})}}}}).y", converted(stored, t, saturates=True)
    SATURABLE[call.replace("$", "NOSAT")] = stored.astype(STORAGE[t]), limited
    EXACT[call.replace("$", "SATFINITE")] = limited
    EXACT[f"{widen}({{{{uint8_t(t * 5)}}, {{0}}}}).x"] = (T * 5).astype("uint8").view(STORAGE[t])
for source in ("float", "half"):
    stored, t = telling_values(source, "hifloat8_t", THREADS, RANDOM), "hifloat8_t"
    plain, limited = (encoded(converted(decoded(stored, source), t, "rna", way), t) for way in (False, True))
    call = f"__{source}22hif82_rna$({{1, {given(stored, source)}}}).y.bits"
    SATURABLE[call.replace("$", "")], EXACT[call.replace("$", "_sat")] = (plain, limited), limited
    codes = np.uint8([0x6F, 0x80, *range(3, 251, 4)])
    call = f"__hif822{source}2({{{{0}}, {{{given(codes, 'uint8_t')}}}}}).y"
    add_result(call, CODES[t][codes], source, source == "half")


def results(saturating):
    """With the control register's saturation mode on or off."""
    found = [Result(call, values) for call, values in EXACT.items()]
    found += [Result(call, values, 4e-7) for call, values in CLOSE.items()]
    return found + [Result(call, both[saturating]) for call, both in SATURABLE.items()]
