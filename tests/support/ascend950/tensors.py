"""Calls on tensors: the new ones, and the new types and forms of old ones."""

import math

import ml_dtypes
import numpy as np
import pytest
from support.registers import LINES, drawn
from support.ub import DTYPES, blank

N = 150
x, y, i = drawn("float", 152), drawn("float", 152), drawn("int64_t", 152) >> 20
b, tiny = x.astype(ml_dtypes.bfloat16), np.full(152, 1e-40, "float32")
pairs, both = np.stack([x, y], 1)[:N].ravel(), np.append(x[:N], y[:N])
e4m3 = x.astype(ml_dtypes.float8_e4m3fn)
e2m1 = b.astype("float32").astype(ml_dtypes.float4_e2m1fn)
as_fp8, as_fp4 = "ReinterpretCast<fp8_e4m3fn_t>()", "ReinterpretCast<fp4x2_e2m1_t>()"
u, k = i.astype("int32"), (i % 5).astype("int32")
odd, flags = np.where(k == 0, np.nan, np.where(k == 1, np.inf, x)).astype("float32"), np.resize(x > 0, 160)
complex_x, complex_y = x[:150].view("complex64"), y[:150].view("complex64")
as_complex = "ReinterpretCast<complex64>()"
LEFT = "static constexpr BinaryConfig left = {0};"
KEEPS = "static constexpr DivConfig keeps = {DivAlgo::PRECISION_1ULP_FTZ_FALSE};"


def in_repeats(call):
    """Two whole ones, and then a part of one."""
    return f"{call.format(0)}, 64, 2, {{}}); {call.format(128)}, 22, 1, {{}})"


def case(code, expected, rtol=0, **values):
    c_type = next(name for name, dtype in DTYPES.items() if dtype == expected.dtype)
    run = LINES.add(f"const int n = {N}; {code};", z=blank(160, c_type), **values)
    return pytest.param(run, expected[:N], rtol, id=code[-40:])


ELEMENTWISE = [
    case("Neg(z, x, n)", -x, x=x),
    case("Subs(z, 2.0f, x, n)", 2 - x, x=x),
    case("Divs(z, x, 3.0f, n)", x / 3, x=x),
    case("Ands(z, i, 77, n)", i & 77, i=i),
    case("Ors(z, i, 77, n)", i | 77, i=i),
    case("AbsSub(z, x, y, n)", abs(x - y), x=x, y=y),
    case("Prelu(z, x, y, n)", np.where(x > 0, x, x * y), x=x, y=y),
    case("ExpSub(z, x, x, n)", x * 0 + 1, x=x),
    case("Truncate<float, RoundMode::CAST_FLOOR>(z, x, n)", np.floor(x), x=x),
    case("Interleave(t, z, x, y, n)", pairs[N:], x=x, y=y, t=x),
    case("DeInterleave(t, z, x, y, n)", both[1::2], x=x, y=y, t=x),
    case(f"Cast(z.{as_fp8}, x, RoundMode::CAST_RINT, n)", e4m3.view("uint8"), x=x),
    case(f"Cast(z, x.{as_fp8}, RoundMode::CAST_NONE, n)", e4m3.astype("float32"), x=e4m3.view("uint8")),
    case(
        f"Cast(t.{as_fp4}, b, RoundMode::CAST_RINT, n); Cast(z, t.{as_fp4}, RoundMode::CAST_NONE, n)",
        e2m1.astype("float32").astype(b.dtype),
        b=b,
        t=blank(96, "uint8_t"),
    ),
    case("Cast(z, b, RoundMode::CAST_RINT, n)", b.astype("float32").astype("float16"), b=b),
    case("Add(z, b, b, n)", b + b, b=b),
    case("Max(z, i, j, n)", np.maximum(i, i[::-1]), i=i, j=i[::-1].copy()),
    case("Div(z, i, j, n)", np.trunc(i / 7).astype("int64"), i=i, j=i * 0 + 7),
    case("And(z, i, j, n)", i.astype("int32") & 77, i=i.astype("int32"), j=np.full(152, 77, "int32")),
    case(
        "Select(z, m, i, j, SELMODE::VSEL_TENSOR_TENSOR_MODE, n)",
        i,
        i=i,
        j=-i,
        m=np.full(32, 255, "uint8"),
    ),
    case("Gather(z, i, at, 0, n)", i[::-1], i=i, at=np.arange(152, dtype="uint32")[::-1] * 8),
    case("Duplicate<float>(z, x[3], n)", x * 0 + x[3], x=x),
    case("Duplicate(z, int64_t(-3), n)", i * 0 - 3),
    case("Div(z, x, y, n)", tiny * 0, x=tiny, y=tiny * 0 + 1),
    case(KEEPS + "Div<float, keeps>(z, x, y, n)", tiny, x=tiny, y=tiny * 0 + 1),
    case("Reciprocal<float, DEFAULT_RECIPROCAL_CONFIG>(z, x, n)", 1 / x, x=x),
    case("Rsqrt<float, DEFAULT_RSQRT_CONFIG>(z, x, n)", 1 / np.sqrt(abs(x)), x=abs(x)),
    case("Subs(z, x, 2.0f, 50, 1, {}); Subs(z[48], x[48], 2.0f, 102)", x - 2, x=x),
    case("Adds(z, 2.0f, x, n)", x + 2, x=x),
    case("Muls(z, x, y[3], n)", x * y[3], x=x, y=y),
    case(LEFT + "Divs<BinaryDefaultType, true, left>(z, x[1], y, n)", x[1] / y, x=x, y=y),
    case("Maxs(z, x, y[1], n)", np.maximum(x, y[1]), x=x, y=y),
    case("Mins(z, 1.0f, x, n)", np.minimum(x, 1), x=x),
    case("MulsCast(z, x, 0.5f, n)", (2050 + 2 * k).astype("float16"), x=(4098 + 4 * k).astype("f")),
    case("ExpSub(z, h, h, n)", x * 0 + 1, h=x.astype("float16")),
    case("Mull(t, z, u, u, n)", (u.astype("int64") ** 2 >> 32).astype("int32"), u=u, t=u),
    case("ShiftRight(z, u, k, n)", u >> k, u=u, k=k),
    case("ShiftLeft(z, k, k, n)", k << k, k=k),
    case(
        "Compares(m, 0.5f, x, CMPMODE::LT, n); Select(z, m, 7, y, SELMODE::VSEL_TENSOR_SCALAR_MODE, n)",
        np.where(x > 0.5, np.float32(7), y),
        x=x,
        y=y,
        m=blank(32, "uint8_t"),
    ),
    case(
        "Compares(m, x, y[2], CMPMODE::LT, n); Select(z, m, x, y, SELMODE::VSEL_TENSOR_TENSOR_MODE, n)",
        np.where(x < y[2], x, y),
        x=x,
        y=y,
        m=blank(32, "uint8_t"),
    ),
    case(
        f"Mul(z.{as_complex}, x.{as_complex}, y.{as_complex}, 75)",
        (complex_x * complex_y).view("f"),
        1e-4,
        x=x,
        y=y,
    ),
    case(
        f"Div(z.{as_complex}, x.{as_complex}, y.{as_complex}, 75)",
        (complex_x / complex_y).view("f"),
        1e-4,
        x=x,
        y=y,
    ),
    case(
        f"Adds(z.{as_complex}, x.{as_complex}, complex64(1, 2), 75)",
        (complex_x + (1 + 2j)).view("f"),
        x=x,
    ),
    case(f"Abs(z, w.{as_complex}, n)", np.hypot(x, y), 1e-6, w=np.stack([x, y], 1).ravel()),
    case("BitwiseNot(z, u, n)", ~u, u=u),
    case("BitwiseAnd(z, u, k, n)", u & k, u=u, k=k),
    case("BitwiseOr(z, u, k, n)", u | k, u=u, k=k),
    case("BitwiseXor(z, u, k, n)", u ^ k, u=u, k=k),
    case("LogicalNot(z, k, n)", k == 0, k=k),
    case("LogicalAnd(z, k, j, n)", (k > 0) & (k[::-1] > 0), k=k, j=k[::-1].copy()),
    case("LogicalOr(z, k, j, n)", k + k[::-1] > 0, k=k, j=k[::-1].copy()),
    case("LogicalXor(z, k, j, n)", (k > 0) ^ (k[::-1] > 0), k=k, j=k[::-1].copy()),
    case("LogicalAnds(z, k, 3, n)", k > 0, k=k),
    case("LogicalOrs(z, 0, k, n)", k > 0, k=k),
    case("IsNan(z, x, n)", np.isnan(odd), x=odd),
    case("IsInf(z, x, n)", np.isinf(odd).astype("float32"), x=odd),
    case("IsFinite(z, x, n)", np.isfinite(odd), x=odd),
    case("Rint(z, x, n)", np.rint(x), x=x),
    case("Clamp(z, x, -1.0f, y, n)", np.minimum(np.maximum(odd, -1), y), x=odd, y=y),
    case("Where(z, b, bfloat16_t(2), c, n)", np.where(flags[:152], b, 2).astype(b.dtype), b=b, c=flags),
    case("Fma(z, x, y, x, n)", (x.astype(float) * y + x).astype("f"), 1e-6, x=x, y=y),
    case("Hypot(z, x, y, n)", np.hypot(x, y), 1e-6, x=x, y=y),
    case("SinCos(t, z, x, n)", np.cos(x), 1e-6, x=x, t=x),
    case("Sin<float, false, defaultSinConfig>(z, x, n)", np.sin(x * 1e6), 1e-6, x=x * 1e6),
    case("Tanh<float, false, DEFAULT_TANH_CONFIG>(z, x, n)", np.tanh(x), 1e-6, x=x),
    case("Fmod<float, false, DEFAULT_FMOD_CONFIG>(z, x, y, n)", np.fmod(x, y), x=x, y=y),
    case("Power<float, false, defaultPowerConfig>(z, x, y, n)", abs(x) ** y, 1e-6, x=abs(x), y=y),
    case("Power(z, k, k, n)", (k**k).astype("int16"), k=k.astype("int16")),
    case("Sign(z, i, n)", np.sign(i), i=i),
    case("Arange<int64_t>(z, int64_t(1) << 40, 3, n)", 2**40 + 3 * np.arange(N)),
    case("Sort(z, b, n)", np.sort(b[:N].astype("f")).astype(b.dtype), b=b),
    case(
        "Sorter<int32_t>().run(t, z, k, n)",
        np.argsort(-k[:N], kind="stable").astype("uint32"),
        k=k,
        t=k,
    ),
    case("Sort(t, z, x, i, n)", i[np.argsort(x[:N])], x=x, i=i, t=x),
    case(
        """const uint32_t to[] = {5, 3, 10}, from[] = {5, 1, 10}; BroadcastTiling tiling;
            GetBroadcastTilingInfo<float>(3, to, from, false, tiling); Broadcast(z, x, to, from, &tiling)""",
        x[:50].reshape(5, 1, 10).repeat(3, 1).ravel(),
        x=x,
    ),
    case(
        "const uint32_t to[] = {15, 10}, from[] = {15, 1}; Broadcast<int64_t, 2, 1>(z, i, to, from)",
        i.repeat(10),
        i=i,
    ),
    case(
        "const uint32_t shape[] = {2, n}; ReduceMax<bfloat16_t, Pattern::Reduce::RA>(z, b, shape, true)",
        np.maximum(b, -b),
        b=np.concatenate([b, b[:8], -b, b[:8]]),
    ),
    case("Exp<float, DEFAULT_EXP_CONFIG>(z, x, n)", np.exp(x), 1e-6, x=x),
    case("Ln<float, DEFAULT_LN_CONFIG>(z, x, n)", np.log(abs(x)), 1e-6, x=abs(x)),
    case(in_repeats("Sqrt<float, true, DEFAULT_SQRT_CONFIG>(z[{0}], x[{0}]"), np.sqrt(abs(x)), x=abs(x)),
    case(in_repeats("Div<float, true, DEFAULT_DIV_CONFIG>(z[{0}], x[{0}], y[{0}]"), x / y, x=x, y=y),
    case("Cos<float, false, defaultCosConfig>(z, x, n)", np.cos(x), 1e-6, x=x),
    case("Atan<float, false, defaultAtanConfig>(z, x, n)", np.arctan(x), 1e-6, x=x),
    case("Erf<float, false, defaultErfConfig>(z, x, n)", np.float32([*map(math.erf, x)]), 1e-6, x=x),
    case("SinCos(z, t, x, n)", np.sin(x), 1e-6, x=x, t=x),
    case("Mull(z, t, u, k, n)", u * k, u=u, k=k, t=u),
    case("Interleave(z, t, x, y, n)", pairs, x=x, y=y, t=x),
    case("DeInterleave(z, t, w, 2 * n)", x, w=pairs, t=x),
    case(f"Add(z.{as_complex}, x.{as_complex}, y.{as_complex}, 75)", x + y, x=x, y=y),
    case(f"Sub(z.{as_complex}, x.{as_complex}, y.{as_complex}, 75)", x - y, x=x, y=y),
    case(f"Muls(z.{as_complex}, x.{as_complex}, complex64(0, 2), 75)", (complex_x * 2j).view("f"), x=x),
]


def reduction(code, expected, source):
    c_type = next(name for name, dtype in DTYPES.items() if dtype == expected.dtype)
    return pytest.param(LINES.add(code, z=blank(16, c_type), x=source, t=source), expected, id=code)


short, rows = i.astype("int16")[:128], u[:128].reshape(2, 64)[:, :50]


REDUCTIONS = [
    reduction("ReduceSum(z, x, t, 150);", i[:N].sum(keepdims=True), i),
    reduction("ReduceSum(z, x, t, 50, 2, 8);", np.int32([rows.sum(dtype="int32")]), u),
    reduction("ReduceMax(z, x, t, 150, true);", np.int64([i[:N].max(), i[:N].argmax()]), i),
    reduction("ReduceMin(z, x, t, 150);", u[:N].view("uint32").min(keepdims=True), u.view("uint32")),
    reduction("WholeReduceMin(z, x, 50, 2, 1, 1, 8);", np.int32([rows.min(1), rows.argmin(1)]).T.ravel(), u),
    reduction("ReduceRepeat<ReduceType::SUM>(z, x, 128, 1, 1, 1, 8);", np.int32([short.sum()]), short),
    reduction(
        "const uint32_t shape[] = {3, 13}; ReduceSum<int32_t, Pattern::Reduce::AR>(z, x, shape, true);",
        u[:48].reshape(3, 16)[:, :13].sum(1, dtype="int32"),
        u,
    ),
    reduction("WholeReduceSum(z, x, 50, 2, 1, 1, 8);", rows.sum(1, dtype="int32"), u),
    reduction("WholeReduceMax(z, x, 50, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);", rows.max(1), u),
    reduction("ReduceMax(z, x, t, 50, 2, 8);", np.int32([rows.max()]), u),
    reduction(
        "const uint32_t shape[] = {3, 16}; ReduceMin<int32_t, Pattern::Reduce::RA>(z, x, shape, true);",
        u[:48].reshape(3, 16).min(0),
        u,
    ),
]
