"""Arithmetic on registers, lane by lane: each operation in each of its types and spellings."""

import ml_dtypes
import numpy as np
from support.ascend950.rows import packed, row, spelled, wrapped
from support.registers import bits_of, drawn, enabled, lanes, mask_bytes
from support.ub import DTYPES

REALS, SIGNED = "float half", "int32_t int8_t int16_t int64_t"
INTEGERS = f"{SIGNED} uint8_t uint16_t uint32_t uint64_t"
WIDER = "int16_t uint16_t int32_t uint32_t int64_t uint64_t"
NUMBERS = f"{REALS} bfloat16_t {INTEGERS}"
MERGING = "MaskMergeMode::MERGING"


def larger(a, b):
    """Of two zeros, +0."""
    return np.where((a == 0) & (b == 0), a + b, np.maximum(a, b))


def smaller(a, b):
    return -larger(-a, -b)


def shifted_left(a, places, dtype):
    """A signed number keeps its sign, unless the shift is by more than its width."""
    bits = 8 * dtype.itemsize
    kept = 2 ** (bits - (dtype.kind == "i")) - 1
    return np.where(places > bits, 0, (a << places & kept) | (a & ~kept))


def quotient(a, b):
    return a / b if a.dtype != object else np.sign(a) * np.sign(b) * (abs(a) // abs(b))


class Lanes:
    """The registers a, b and s, and r as it was: as doubles, or as Python's integers."""

    def __init__(self, dtype, **stored):
        self.dtype = dtype
        for name, values in stored.items():
            setattr(self, name, values.astype(object if dtype.kind in "iu" else float))

    def flushed(self, function, *arguments):
        """Subnormals count as 0, going in and coming out."""
        if self.dtype.kind in "iu":
            return function(*arguments)
        least = float(ml_dtypes.finfo(self.dtype).smallest_normal)

        def flush(values):
            return np.where(abs(values) < least, values * 0, values)

        return flush(function(*map(flush, arguments)))


# The names, the arguments between the result and the mask, the types, and the meaning.
EXACT = [
    ("Abs asc_abs vabs", "a", f"{REALS} {SIGNED}", lambda v: abs(v.a)),
    ("Neg asc_neg vneg", "a", f"{REALS} {SIGNED}", lambda v: -v.a),
    ("Relu asc_relu vrelu", "a", f"{REALS} int32_t int64_t", lambda v: larger(v.a, 0)),
    ("Sqrt asc_sqrt vsqrt", "a", REALS, lambda v: v.flushed(np.sqrt, v.a)),
    ("Not asc_not vnot", "a", INTEGERS, lambda v: ~v.a),
    ("Add asc_add vadd", "a, b", NUMBERS, lambda v: v.a + v.b),
    ("Sub asc_sub vsub", "a, b", NUMBERS, lambda v: v.a - v.b),
    ("Mul asc_mul vmul", "a, b", f"{REALS} bfloat16_t {WIDER}", lambda v: v.a * v.b),
    ("Div asc_div vdiv", "a, b", f"{REALS} {WIDER}", lambda v: v.flushed(quotient, v.a, v.b)),
    ("Max asc_max vmax", "a, b", NUMBERS, lambda v: larger(v.a, v.b)),
    ("Min asc_min vmin", "a, b", NUMBERS, lambda v: smaller(v.a, v.b)),
    ("And asc_and vand", "a, b", INTEGERS, lambda v: v.a & v.b),
    ("Or asc_or vor", "a, b", INTEGERS, lambda v: v.a | v.b),
    ("Xor asc_xor vxor", "a, b", INTEGERS, lambda v: v.a ^ v.b),
    ("Prelu asc_prelu vprelu", "a, b", REALS, lambda v: np.where(v.a > 0, v.a, v.a * v.b)),
    ("AbsSub FusedAbsSub asc_abs_sub vabsdif", "a, b", f"{REALS} int64_t", lambda v: abs(v.a - v.b)),
    ("MulAddDst vmula", "a, b", f"{REALS} bfloat16_t {WIDER}", lambda v: v.a * v.b + v.r),
    ("MulDstAdd FusedMulDstAdd asc_madd vmadd", "a, b", f"{REALS} bfloat16_t", lambda v: v.r * v.a + v.b),
    ("Adds asc_add_scalar vadds", "a, 3", NUMBERS, lambda v: v.a + 3),
    ("Muls asc_mul_scalar vmuls", "a, 3", f"{REALS} {WIDER}", lambda v: v.a * 3),
    ("Maxs asc_max_scalar vmaxs", "a, 0", NUMBERS, lambda v: larger(v.a, 0 * v.s)),
    ("Mins asc_min_scalar vmins", "a, 2", NUMBERS, lambda v: np.minimum(v.a, 2)),
    ("LeakyRelu asc_leakyrelu vlrelu", "a, 0.25f", REALS, lambda v: np.where(v.a > 0, v.a, v.a / 4)),
    ("Axpy asc_axpy vaxpy", "a, 3", f"{REALS} int64_t uint64_t", lambda v: 3 * v.a + v.r),
    ("ShiftLeft asc_shiftleft vshl", "a, s", INTEGERS, lambda v: shifted_left(v.a, v.s, v.dtype)),
    ("ShiftRight asc_shiftright vshr", "a, s", INTEGERS, lambda v: v.a >> v.s),
    ("ShiftLefts asc_shiftleft_scalar vshls", "a, 3", INTEGERS, lambda v: shifted_left(v.a, 3, v.dtype)),
    ("ShiftRights asc_shiftright_scalar vshrs", "a, 3", INTEGERS, lambda v: v.a >> 3),
    ("Duplicate asc_duplicate_scalar vdup", "7", NUMBERS, lambda v: 0 * v.s + 7),
    ("Duplicate asc_duplicate", "b", NUMBERS, lambda v: v.b[:1].repeat(len(v.b))),
    ("Duplicate<T,HighLowPart::HIGHEST> asc_duplicate_highest", "b", NUMBERS, lambda v: 0 * v.s + v.b[-1]),
]
CLOSE = [
    ("Exp asc_exp vexp", "a", REALS, lambda v: v.flushed(np.exp, v.a)),
    ("Ln Log asc_ln vln", "a", REALS, lambda v: v.flushed(np.log, v.a)),
    ("Log2", "a", REALS, lambda v: v.flushed(np.log2, v.a)),
    ("Log10", "a", REALS, lambda v: v.flushed(np.log10, v.a)),
    ("ExpSub FusedExpSub asc_exp_sub vexpdif", "a, b", "float", lambda v: np.exp((v.a - v.b).astype("f"))),
]
# The lanes that the mask leaves out keep their value.
KEEPING = [
    ("Move Reg::Copy asc_copy", "a", NUMBERS, lambda v: v.a),
    ("Select asc_select vsel", "a, r", NUMBERS, lambda v: v.a),
    (f"Add<T,{MERGING}>", "a, b", "float int16_t", lambda v: v.a + v.b),
    (f"Max<T,{MERGING}>", "a, b", "half", lambda v: larger(v.a, v.b)),
    (f"Min<T,{MERGING}>", "a, b", "uint8_t", lambda v: smaller(v.a, v.b)),
    (f"Duplicate<T,{MERGING}>", "7", "int64_t", lambda v: 0 * v.s + 7),
]


def operands(c_type):
    """Edges first, where the mask is on."""
    dtype, m = DTYPES[c_type], mask_bytes()
    a, b, r = (drawn(c_type) for _ in range(3))
    s = (np.arange(lanes(c_type)) * 7 % (8 * dtype.itemsize + 3)).astype(dtype)
    if dtype.kind in "iu":
        a[:4] = np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1
        b[::2] >>= 4 * dtype.itemsize
        b |= 3 if dtype.kind == "u" else 0
        b[abs(b) < 2] = 3
    else:
        info = ml_dtypes.finfo(dtype)
        a[1:10] = 0, -0.0, -0.0, np.inf, -np.inf, np.nan, info.max, info.smallest_subnormal, 1
        b[1:10] = -0.0, 0, -0.0, np.inf, 2, 1, info.max, 1, np.nan
    m[: 2 * dtype.itemsize] = 255
    return {"a": a, "b": b, "r": r, "s": s}, m


@np.errstate(all="ignore")
def lanewise(c_type):
    dtype, (stored, m), results = DTYPES[c_type], operands(c_type), []
    for table in (EXACT, CLOSE, KEEPING):
        for names, arguments, types, meaning in table:
            if c_type not in types.split():
                continue
            values = meaning(Lanes(dtype, **stored))
            values = wrapped(values, dtype) if dtype.kind in "iu" else values.astype(dtype)
            expected = np.where(
                enabled(m, c_type), values, stored["r"] if table is KEEPING else dtype.type(0)
            )
            rtol = 2 * float(np.finfo(dtype).eps) if table is CLOSE else 0
            # The other spellings share the first one's code, so one type is enough for them.
            names = names if c_type == types.split()[0] else names.split()[0]
            results += spelled(names, f"r, {arguments}, k", expected, rtol)
    start = f"using T = {c_type}; auto a = get(x), b = get(y), s = get(places); auto k = bits(m);"
    given = dict(zip(("x", "y", "w", "places"), stored.values(), strict=True))
    return row(results, start, "auto r = get(w); $; put(out, r);", m=m, **given)


ROWS = [lanewise(c_type) for c_type in NUMBERS.split()]

x, w, m = drawn("float"), drawn("float"), mask_bytes()
on, tiny = enabled(m, "float"), np.full(64, 1e-40, "float32")
KEEPS = (
    "static constexpr {0}SpecificMode mode = {{.algo = {0}Algo::PRECISION_1ULP_FTZ_FALSE}}; {0}<float, &mode>"
)
results = [
    ("vadd(r, a, a, k, MODE_MERGING)", np.where(on, x + x, w)),
    ("vdup(r, a, k, POS_LOWEST, MODE_MERGING)", np.where(on, x[0], w)),
    ("vdup(r, a, k, POS_HIGHEST, MODE_UNKNOWN)", np.where(on, x[-1], 0)),
    *spelled("Duplicate asc_duplicate_scalar vbr", "r, 7", x * 0 + 7),
    *spelled("Move Reg::Copy", "r, a", x),
    (KEEPS.format("Div") + "(r, get(t), get(t), all())", tiny * 0 + 1),
    (KEEPS.format("Sqrt") + "(r, get(t), all())", np.sqrt(tiny)),
    (KEEPS.format("Ln") + "(r, get(t), all())", np.log(tiny), 2e-7),
    ("Duplicate(r, -90);" + KEEPS.format("Exp") + "(r, r, all())", np.exp(tiny - 90), 1e-5),
]
ROWS.append(
    row(
        results,
        "auto a = get(x); auto k = bits(m);",
        "auto r = get(w); $; put(out, r);",
        x=x,
        w=w,
        m=m,
        t=tiny,
    )
)

c, d = (drawn("float").view("complex64") for _ in range(2))
meanings = {"Add": c + d, "Sub": c - d, "Mul": c * d, "Div": c / d}
results = [(f"{name}(r, a, b, all())", values.view("f"), 1e-4) for name, values in meanings.items()]
start = "auto a = get<complex64>(x), b = get<complex64>(y), r = a;"
ROWS.append(row(results, start, x=c.view("f"), y=d.view("f")))

# With a carry, and with both halves of a product.
for t in ("uint32_t", "int32_t"):
    x, y, m, carried = drawn(t), drawn(t), mask_bytes(), mask_bytes()
    y[::5] = x[::5]
    a, b, on, c = (
        *(each.view("uint32").astype("int64") for each in (x, y)),
        enabled(m, t),
        bits_of(carried)[::4],
    )
    results = []
    # A carry of 1 means that nothing is borrowed.
    for names, arguments, total in (
        ("Add AddCarryOut asc_add vaddc", "", a + b),
        ("AddC AddCarryOuts asc_addc vaddcs", "c,", a + b + c),
        ("Sub SubCarryOut asc_sub vsubc", "", 2**32 + a - b),
        ("SubC SubCarryOuts asc_subc vsubcs", "c,", 2**32 + a - b - ~c),
    ):
        expected = np.append((total * on).astype("uint32"), packed((total >> 32) * on, 4).view("uint32"))
        results += spelled(names, f"carry, r, a, b, {arguments} k", expected)
    start = "auto a = get(x), b = get(y), r = a, s = a; MaskReg k = bits(m), c = bits(n), carry;"
    ROWS.append(row(results, start, "$; put(out, r); put(out[256], carry);", x=x, y=y, m=m, n=carried))
    product = x.astype(object) * y.astype(object) * on
    results = spelled("Mull asc_mull vmull", "r, s, a, b, k", wrapped([*product, *product >> 32], x.dtype))
    ROWS.append(row(results, start, "$; put(out, r); put(out[256], s);", x=x, y=y, m=m, n=carried))
