"""Each instruction on registers against NumPy, in every spelling."""

import re

import ml_dtypes
import numpy as np
import pytest
from support.registers import RNG, bits_of, drawn, enabled, lanes, line, mask_bytes, result_of
from support.ub import DTYPES, blank

CASES = []


def case(code, expected, /, *, rtol=0, **values):
    """`code` leaves `expected` in z, which is blank unless it is given."""
    c_type = next(name for name, dtype in DTYPES.items() if dtype == expected.dtype)
    values.setdefault("z", blank(len(expected), c_type))
    CASES.append(pytest.param(line(code, **values), expected, rtol, id=f"{len(CASES)}-{c_type}"))


def lanewise(c_type, calls, meaning, *, merges=False, rtol=0, **given):
    """Each call takes the registers a and b, and c as its result's old value."""
    x, y, w = (given.get(name, drawn(c_type)) for name in "xyw")
    m, dtype = mask_bytes(), DTYPES[c_type]
    wide = [each if dtype.kind in "iu" else each.astype(float) for each in (x, y, w)]
    expected = np.where(enabled(m, c_type), meaning(*wide).astype(dtype), w if merges else dtype.type(0))
    code = "".join(
        f"c = get(w); {call}; put(z[{number * lanes(c_type)}], c); " for number, call in enumerate(calls)
    )
    start = "auto a = get(x), b = get(y), c = a; MaskReg k = bits(m); "
    case(start + code, np.tile(expected, len(calls)), rtol=rtol, x=x, y=y, w=w, m=m)


def unary(names):
    return [f"{name}(c, a, k)" for name in names.split()]


def binary(names, second="b"):
    return [f"{name}(c, a, {second}, k)" for name in names.split()]


# Arithmetic.

for t in ("float", "half", "int32_t"):
    lanewise(t, unary("Abs asc_abs vabs"), lambda a, b, c: abs(a))
    lanewise(t, unary("Neg asc_neg vneg"), lambda a, b, c: -a)
    lanewise(t, unary("Relu asc_relu vrelu"), lambda a, b, c: np.maximum(a, 0))
    lanewise(t, binary("Muls asc_mul_scalar vmuls", "3"), lambda a, b, c: a * 3)
for t in ("float", "bfloat16_t", "int16_t", "uint64_t"):
    lanewise(t, binary("Add asc_add vadd"), lambda a, b, c: a + b)
    lanewise(t, binary("Sub asc_sub vsub"), lambda a, b, c: a - b)
    lanewise(t, binary("Mul asc_mul vmul"), lambda a, b, c: a * b)
    lanewise(t, binary("Max asc_max vmax"), lambda a, b, c: np.maximum(a, b))
    lanewise(t, binary("Min asc_min vmin"), lambda a, b, c: np.minimum(a, b))
    lanewise(t, binary("MulAddDst vmula"), lambda a, b, c: a * b + c)
    lanewise(t, binary("MulDstAdd FusedMulDstAdd asc_madd vmadd"), lambda a, b, c: c * a + b)
for t, error in (("float", 3e-7), ("half", 1e-3)):
    positive = abs(drawn(t)) + DTYPES[t].type(0.1)
    lanewise(t, unary("Exp asc_exp vexp"), lambda a, b, c: np.exp(a), rtol=error)
    lanewise(t, unary("Ln Log asc_ln vln"), lambda a, b, c: np.log(a), x=positive, rtol=error)
    lanewise(t, unary("Log2"), lambda a, b, c: np.log2(a), x=positive, rtol=error)
    lanewise(t, unary("Log10"), lambda a, b, c: np.log10(a), x=positive, rtol=error)
    lanewise(t, unary("Sqrt asc_sqrt vsqrt"), lambda a, b, c: np.sqrt(a), x=positive)
    lanewise(t, binary("Div asc_div vdiv"), lambda a, b, c: a / b, y=positive)
for t in ("float", "uint8_t"):
    lanewise(t, binary("Adds asc_add_scalar vadds", "2"), lambda a, b, c: a + 2)
    lanewise(t, binary("Maxs asc_max_scalar vmaxs", "2"), lambda a, b, c: np.maximum(a, 2))
    lanewise(t, binary("Mins asc_min_scalar vmins", "2"), lambda a, b, c: np.minimum(a, 2))
lanewise("float", binary("Prelu asc_prelu"), lambda a, b, c: np.where(a > 0, a, a * b))
lanewise("float", binary("LeakyRelu asc_leakyrelu", "0.25f"), lambda a, b, c: np.where(a > 0, a, a / 4))
lanewise("float", binary("AbsSub FusedAbsSub asc_abs_sub"), lambda a, b, c: abs(a - b))
lanewise("float", binary("ExpSub FusedExpSub asc_exp_sub vexpdif"), lambda a, b, c: np.exp(a - b), rtol=1e-6)
lanewise("float", binary("Axpy asc_axpy vaxpy", "3"), lambda a, b, c: 3 * a + c)
lanewise("int32_t", binary("Div"), lambda a, b, c: np.trunc(a / b), y=np.arange(-63, 65, 2, dtype="int32"))
lanewise("uint16_t", binary("And asc_and vand"), lambda a, b, c: a & b)
lanewise("uint16_t", binary("Or asc_or vor"), lambda a, b, c: a | b)
lanewise("int8_t", binary("Xor asc_xor vxor"), lambda a, b, c: a ^ b)
lanewise("int64_t", unary("Not asc_not vnot"), lambda a, b, c: ~a)
PLACES = np.arange(64, dtype="uint32")
lanewise("uint32_t", binary("ShiftLeft asc_shiftleft"), lambda a, b, c: a.astype("uint64") << b, y=PLACES)
lanewise(
    "int32_t", binary("ShiftRight asc_shiftright"), lambda a, b, c: a.astype(int) >> b, y=PLACES.view("int32")
)
lanewise("uint16_t", binary("ShiftRights asc_shiftright_scalar", "3"), lambda a, b, c: a >> 3)
lanewise(
    "int16_t",
    binary("ShiftLefts asc_shiftleft_scalar", "3"),
    lambda a, b, c: (a << 3 & 0x7FFF) | (a & -0x8000),
)
MERGING = "MaskMergeMode::MERGING"
lanewise(
    "float",
    [f"Add<float, {MERGING}>(c, a, b, k)", "vadd(c, a, b, k, MODE_MERGING)"],
    lambda a, b, c: a + b,
    merges=True,
)
lanewise("half", unary("Move Reg::Copy asc_copy"), lambda a, b, c: a, merges=True)
lanewise(
    "half",
    ["Select(c, a, c, k)", "asc_select(c, a, c, k)", "vsel(c, a, c, k)"],
    lambda a, b, c: a,
    merges=True,
)
lanewise(
    "half",
    ["Duplicate(c, 7, k)", "asc_duplicate_scalar(c, 7, k)", "vdup(c, 7, k)"],
    lambda a, b, c: 0 * a + 7,
)
lanewise("int64_t", [f"Duplicate<int64_t, {MERGING}>(c, -7, k)"], lambda a, b, c: 0 * a - 7, merges=True)
lanewise(
    "float", [*unary("Duplicate asc_duplicate"), "vdup(c, a, k, POS_LOWEST)"], lambda a, b, c: 0 * a + a[0]
)
lanewise("float", unary("asc_duplicate_highest"), lambda a, b, c: 0 * a + a[-1])
for mode, name, rounded in (
    ("RINT", "rint", np.rint),
    ("FLOOR", "floor", np.floor),
    ("CEIL", "ceil", np.ceil),
    ("TRUNC", "trunc", np.trunc),
):
    lanewise(
        "float", unary(f"Truncate<float,RoundMode::CAST_{mode}> asc_{name}"), lambda a, b, c, f=rounded: f(a)
    )

TINY = np.full(64, 1e-40, "float32")
case("auto a = get(x); Div(a, a, get(y), all()); put(z, a);", 0 * TINY, x=TINY, y=TINY * 0 + 1)
KEEPS = "static constexpr DivSpecificMode keeps = {.algo = DivAlgo::PRECISION_0ULP_FTZ_FALSE};"
case(
    KEEPS + "auto a = get(x); Div<float, &keeps>(a, a, get(y), all()); put(z, a);",
    TINY,
    x=TINY,
    y=TINY * 0 + 1,
)

x, y = drawn("uint64_t", 64), drawn("uint64_t", 64)
halves = {"x": x.view("uint32"), "y": y.view("uint32")}
SPLIT = """RegTensor<uint32_t> a0, a1, b0, b1; MaskReg carry;
    LoadAlign<uint32_t, LoadDist::DIST_DINTLV_B32>(a0, a1, at(x)); asc_loadalign_deintlv(b0, b1, at(y));"""
JOIN = "StoreAlign<uint32_t, StoreDist::DIST_INTLV_B32>(at(z), a0, a1, all());"
for low, high, expected in (("Add", "AddC", x + y), ("asc_sub", "asc_subc", x - y)):
    code = f"{low}(carry, a0, a0, b0, all()); {high}(carry, a1, a1, b1, carry, all());"
    case(SPLIT + code + JOIN, expected.view("uint32"), **halves)
product = (x & 0xFFFFFFFF) * (y & 0xFFFFFFFF)
case(
    SPLIT + "Mull(a0, a1, a0, b0, all()); asc_storealign_intlv(at(z), a0, a1);",
    product.view("uint32"),
    **halves,
)

# Masks.


def packed(on, width=1):
    bits = np.zeros(256, bool)
    bits[::width] = on
    return np.packbits(bits, bitorder="little")


def mask_case(calls, expected, start="", **values):
    code = "".join(f"{call}; put(z[{32 * number}], r); " for number, call in enumerate(calls))
    case(f"MaskReg r, s; {start} {code}", np.tile(expected, len(calls)), **values)


for t, mode, name in (
    ("float", "LT", "less"),
    ("half", "GE", "greater_equal"),
    ("int8_t", "GT", "greater"),
    ("uint64_t", "LE", "less_equal"),
    ("int16_t", "EQ", "equal"),
    ("bfloat16_t", "NE", "not_equal"),
):
    x, y, m = drawn(t), drawn(t), mask_bytes()
    x[::3], y[::2] = 2, 2
    holds, kind = getattr(np, name), f"<{t}, CMPMODE::{mode}>"
    calls = [f"{call}(r, get(x), get(y), bits(m))" for call in (f"Compare{kind}", f"asc_{mode.lower()}")]
    mask_case(calls, packed(holds(x, y) & enabled(m, t), x.itemsize), x=x, y=y, m=m)
    names = (f"Compares{kind}", f"Reg::CompareScalar{kind}", f"asc_{mode.lower()}_scalar")
    mask_case([f"{call}(r, get(x), 2, all())" for call in names], packed(holds(x, 2), x.itemsize), x=x)

LANE = np.arange(64)
for pattern, on in (
    ("ALL", LANE < 64),
    ("VL3", LANE < 3),
    ("M3", LANE % 3 == 0),
    ("Q", LANE < 16),
    ("ALLF", LANE < 0),
):
    makers = [
        f"CreateMask<float, MaskPattern::{pattern}>()",
        f"asc_create_mask_b32(PAT_{pattern})",
        f"pset_b32(PAT_{pattern})",
    ]
    mask_case([f"r = {maker}" for maker in makers], packed(on, 4))
case(
    """uint32_t n = 150; put(z, UpdateMask<float>(n)); put(z[32], asc_update_mask_b32(n));
    put(z[64], plt_b32(n, POST_UPDATE)); put(z[96], UpdateMask<float>(n));""",
    np.concatenate([packed(count > LANE, 4) for count in (64, 64, 22, 0)]),
)
p, q, m = mask_bytes(), mask_bytes(), mask_bytes()
masks = {"start": "auto a = bits(p), b = bits(q), k = bits(m);", "p": p, "q": q, "m": m}
for names, expected in (
    ("And MaskAnd asc_and", p & q & m),
    ("Or MaskOr asc_or", (p | q) & m),
    ("Xor MaskXor asc_xor", (p ^ q) & m),
    ("Select MaskSel asc_select", p & m | q & ~m),
):
    mask_case([f"{name}(r, a, b, k)" for name in names.split()], expected, **masks)
mask_case(["Not(r, a, k)", "MaskNot(r, a, k)", "asc_not(r, a, k)"], ~p & m, **masks)
mask_case(["Move(r, a, k)", "asc_copy(r, a, k)"], p & m, **masks)
mask_case(
    ["Pack<HighLowPart::HIGHEST>(r, a)", "asc_pack_to_high(r, a)"],
    packed([0] * 128 + [*bits_of(p)[::2]]),
    **masks,
)
mask_case(["UnPack(r, a)", "asc_unpack_lower(r, a)"], packed(bits_of(p)[:128], 2), **masks)
pairs = np.stack([bits_of(p).reshape(-1, 2), bits_of(q).reshape(-1, 2)], axis=1).ravel()
mask_case(["Interleave<half>(s, r, a, b)", "asc_intlv_b16(s, r, a, b)"], packed(pairs[256:]), **masks)
mask_case(
    ["DeInterleave<int8_t>(s, r, a, b)", "asc_deintlv_b8(s, r, a, b)"],
    packed(bits_of(np.append(p, q))[1::2]),
    **masks,
)
x = drawn("uint32_t")
mask_case(
    ["MaskGenWithRegTensor<uint32_t, 3>(r, get(x))", "asc_copy(r, get(x), 3)"],
    packed(bits_of(x.view("uint8")[24:32]).repeat(4)),
    x=x,
)
mask_case(
    ["r = MoveMask<float>()", "r = asc_get_mask_spr_b32()"],
    packed((LANE < 9).repeat(4)),
    "SetVectorMask<float>(9);",
)
x = drawn("uint8_t", 64)
mask_case(
    ["LoadAlign<uint8_t, MaskDist::DIST_US>(r, at(x))", "asc_loadalign_upsample(r, at(x))"],
    packed(bits_of(x)[:128].repeat(2)),
    x=x,
)
mask_case(
    ["LoadAlign<uint8_t, MaskDist::DIST_DS>(r, at(x))", "asc_loadalign_downsample(r, at(x))"],
    packed(bits_of(x)[::2]),
    x=x,
)
case(
    "StoreAlign<uint8_t, MaskDist::DIST_PACK>(at(z), bits(m)); asc_storealign_pack(at(z), bits(m), 16);",
    np.tile(np.packbits(bits_of(m)[::2], bitorder="little"), 2),
    m=m,
)
case(
    f"UnalignReg u; auto* to = at(z); {'StoreUnAlign(to, bits(m), u);' * 3} StoreUnAlignPost(to, u, 0);",
    np.tile(np.packbits(bits_of(m)[::4], bitorder="little"), 3).view("uint32"),
    m=m,
)

# Within registers.


def register_case(c_type, calls, expected, start="", **values):
    code = "".join(f"{call}; put(z[{number * len(expected)}], r); " for number, call in enumerate(calls))
    expected = np.tile(np.asarray(expected).astype(DTYPES[c_type]), len(calls))
    case(f"RegTensor<{c_type}> r, s; {start} {code}", expected, **values)


def at_front(values, c_type):
    return np.pad(np.atleast_1d(values), (0, lanes(c_type) - np.size(values)))


def sum_by_pairs(values, count=1):
    while len(values) > count:
        values = values[::2] + values[1::2]
    return values


for t in ("float", "half", "int32_t"):
    x, m = drawn(t), mask_bytes()
    on, given = enabled(m, t), {"x": x, "m": m}

    def reductions(*names):
        return [f"{name}(r, get(x), bits(m))" for name in names]

    kept = np.where(on, x, x.dtype.type(0))
    register_case(
        t,
        reductions("Reg::Reduce", "Reg::ReduceSum", "asc_reduce_sum", "vcadd"),
        at_front(sum_by_pairs(kept), t),
        **given,
    )
    register_case(
        t,
        reductions("Reg::ReduceDataBlock", "asc_reduce_sum_datablock"),
        at_front(sum_by_pairs(kept, 8), t),
        **given,
    )
    limits = (-np.inf, np.inf) if t != "int32_t" else (-(2**31), 2**31 - 1)
    for name, absent in zip(("max", "min"), limits, strict=True):
        kept, title = np.where(on, x, x.dtype.type(absent)), name.title()
        expected = at_front(getattr(kept, name)(), t)
        expected.view(f"u{x.itemsize}")[1] = getattr(kept, f"arg{name}")()
        names = (
            f"Reg::Reduce<ReduceType::{name.upper()}>",
            f"Reg::Reduce{title}",
            f"asc_reduce_{name}",
            f"vc{name}",
        )
        register_case(t, reductions(*names), expected, **given)
        expected = at_front(getattr(kept.reshape(8, -1), name)(axis=1), t)
        register_case(
            t, reductions(f"Reduce{title}WithDataBlock", f"asc_reduce_{name}_datablock"), expected, **given
        )
    register_case(t, reductions("Squeeze", "Reg::GatherMask", "asc_squeeze"), at_front(x[on], t), **given)
    register_case(t, ["Arange(r, 5)", "asc_arange(r, 5)", "vci(r, 5)"], np.arange(len(x)) + 5)
x, y, m = drawn("int16_t"), drawn("int16_t"), mask_bytes()
on, a = enabled(m, "int16_t"), "get(x)"
register_case("int32_t", [f"asc_reduce_sum(r, {a}, all())"], at_front(x.sum(), "int32_t"), x=x)
register_case("int16_t", ["Unsqueeze(r, bits(m))", "asc_unsqueeze(r, bits(m))"], on.cumsum() - on, m=m)
register_case("int16_t", ["asc_arange_descend(r, 5)"], np.arange(128)[::-1] + 5)
register_case(
    "int16_t",
    [f"{name}(s, r, {a}, get(y))" for name in ("Interleave", "asc_intlv", "vintlv")],
    np.stack([x, y], 1).ravel()[128:],
    x=x,
    y=y,
)
register_case(
    "int16_t",
    [f"{name}(s, r, {a}, get(y))" for name in ("DeInterleave", "asc_deintlv", "vdintlv")],
    np.append(x, y)[1::2],
    x=x,
    y=y,
)
register_case(
    "int16_t", [f"{name}(r, {a}, get(y))" for name in ("Gather", "asc_gather", "vselr")], x[y % 128], x=x, y=y
)
register_case("uint8_t", [f"Pack(r, {a})", f"asc_pack_to_low(r, {a})"], at_front(x, "uint8_t"), x=x)
register_case(
    "int32_t",
    [f"UnPack<int32_t, int16_t, HighLowPart::HIGHEST>(r, {a})", f"asc_unpack_upper(r, {a})"],
    x[64:],
    x=x,
)
x = drawn("float")
register_case(
    "float",
    [f"PairReduceElem(r, {a}, all())", f"asc_pair_reduce_sum(r, {a}, all())"],
    at_front(sum_by_pairs(x, 32), "float"),
    x=x,
)
x = drawn("uint8_t")
counts = np.bincount(x[bits_of(m)], minlength=256)
for name, kind, expected in (
    ("frequency", "FREQUENCY", counts),
    ("cumulative", "ACCUMULATE", counts.cumsum()),
):
    names = (
        f"Histograms<uint8_t, uint16_t, HistogramsBinType::BIN1, HistogramsType::{kind}>",
        f"asc_{name}_histogram_bin1",
    )
    register_case(
        "uint16_t",
        [f"Duplicate(r, 1); {call}(r, {a}, bits(m))" for call in names],
        expected[128:] + 1,
        x=x,
        m=m,
    )

# Loads and stores.


def spaced(values, step, slot=0):
    result = np.zeros(len(values) * step, values.dtype)
    result[slot::step] = values
    return result


x = drawn("uint16_t", 512)
for dist, name, expected in (
    ("NORM", "", x[16:144]),
    ("BRC_B16", "_brc_elem", x[16].repeat(128)),
    ("US_B16", "_upsample", x[16:80].repeat(2)),
    ("DS_B16", "_downsample", x[16:272:2]),
    ("UNPACK_B16", "_unpack", spaced(x[16:80], 2)),
    ("BLK", "_brc_datablock", np.tile(x[16:32], 8)),
    ("E2B_B16", "_brc_elem2datablock", x[16:24].repeat(16)),
):
    calls = [
        f"LoadAlign<uint16_t, LoadDist::DIST_{dist}>(r, at(x) + 16)",
        f"MicroAPI::DataCopy<uint16_t, LoadDist::DIST_{dist}>(r, at(x), CreateAddrReg<uint16_t>(2, 5, 3, 2))",
        f"asc_loadalign{name}(r, at(x), 16)",
        f"asc_loadalign{name}_postupdate(s, p, 16);"
        f"LoadAlign<uint16_t, PostLiteral::POST_MODE_UPDATE, LoadDist::DIST_{dist}>(r, p, 0)",
    ]
    register_case("uint16_t", calls, expected, "auto* p = at(x);", x=x)
register_case(
    "uint32_t",
    ["asc_loadalign_unpack4((vector_u8&)r, (uint8_t*)at(x))", "vlds(r, at(x), 0, UNPK4_B8)"],
    x.view("uint8")[:64],
    x=x,
)
calls = [
    "Load(r, at(x) + 131)",
    "LoadUnAlignPre(u, p); LoadUnAlign(s, u, p, 128); DataCopyUnAlign(r, u, p)",
    "asc_loadunalign_pre(u, at(x) + 131); asc_loadunalign(r, u, at(x) + 131)",
]
register_case("uint16_t", calls, x[131:259], "UnalignReg u; auto* p = at(x) + 3;", x=x)
calls = [
    "LoadAlign<uint16_t, DataCopyMode::DATA_BLOCK_COPY>(r, at(x) + 16, 3, k)",
    "asc_loadalign(r, at(x), 3, 1, k)",
]
register_case(
    "uint16_t",
    calls,
    at_front(x.reshape(-1, 16)[1:8:3].ravel(), "uint16_t"),
    "uint32_t n = 33; auto k = UpdateMask<half>(n);",
    x=x,
)
i = RNG.permutation(512)[:128].astype("uint16")
on = enabled(m, "uint16_t")
register_case(
    "uint16_t",
    [f"{name}(r, at(x), get(i), bits(m))" for name in ("Gather", "DataCopyGather", "asc_gather")],
    x[i] * on,
    x=x,
    i=i,
    m=m,
)
register_case("uint16_t", ["Gather(r, (uint8_t*)at(x), get(i), all())"], x.view("uint8")[i], x=x, i=i)
offsets = RNG.integers(0, 32, 64).astype("uint32")
register_case(
    "uint16_t",
    ["GatherB(r, at(x), get(i), all())", "asc_gather_datablock(r, at(x), get(i))"],
    x.reshape(-1, 16)[offsets[:8]].ravel(),
    x=x,
    i=offsets * 32,
)


def store_case(calls, places, stored, **values):
    """Each call has the registers a and k, and stores to `p`, where all else must stay."""
    before = drawn("uint16_t", 512)
    after = before.copy()
    after[places] = stored
    code = "".join(f"p = at(z) + {512 * number}; {call}; " for number, call in enumerate(calls))
    start = "auto a = get(x); auto k = bits(m); UnalignReg u; uint16_t* p; "
    case(start + code, np.tile(after, len(calls)), z=np.tile(before, len(calls)), x=x, m=m, **values)


x = x[:128]
calls = [
    "StoreAlign(p + 16, a, k)",
    "asc_storealign(p, a, 16, k)",
    "vsts(a, p, 16, NORM_B16, k)",
    "MicroAPI::DataCopy(p, a, CreateAddrReg<half>(2, 8), k)",
]
store_case(calls, 16 + on.nonzero()[0], x[on])
store_case(
    ["StoreAlign<uint16_t, StoreDist::DIST_FIRST_ELEMENT_B16>(p + 5, a, k)", "asc_storealign_1st(p, a, 5)"],
    5,
    x[0],
)
store_case(
    [
        "StoreAlign<uint16_t, StoreDist::DIST_PACK_B32>(p, a, k)",
        "asc_storealign_pack((uint32_t*)p, (vector_u32&)a, k)",
    ],
    on[::2].nonzero()[0],
    x[::2][on[::2]],
)
store_case(
    [
        "StoreAlign<uint16_t, StoreDist::DIST_PACK4_B32>(p, a, all())",
        "asc_storealign_pack_quarter((uint32_t*)p, (vector_u32&)a, all())",
    ],
    np.arange(32),
    x.view("uint8")[::4].copy().view("uint16"),
)
store_case(
    ["StoreAlign<uint16_t, DataCopyMode::DATA_BLOCK_COPY>(p, a, 2, k)", "asc_storealign(p, a, 2, 0, k)"],
    np.arange(256).reshape(-1, 16)[::2].ravel()[on],
    x[on],
)
store_case(["Scatter(p, a, get(i), k)", "asc_scatter(p, a, get(i), k)"], i[on], x[on], i=i)
calls = [
    "p += 3; StoreUnAlign(p, a, u, 5); StoreUnAlign(p, a, u, 100); StoreUnAlignPost(p, u, 0)",
    "Store(p + 3, a, 5); asc_store(p + 8, a, 100)",
    "asc_storeunalign(p + 3, u, a, 5); asc_storeunalign(p + 8, u, a, 100);"
    "asc_storeunalign_post(p + 108, u, 0)",
]
store_case(calls, np.arange(3, 108), np.append(x[:5], x[:100]))
SQUEEZED = """ClearSpr<SpecialPurposeReg::AR>(); auto b = a;
    for (int i = 0; i < 2; ++i) {
        Squeeze<uint16_t, Reg::GatherMaskMode::STORE_REG>(b, a, k); StoreUnAlign(p, b, u);
    }
    StoreUnAlignPost(p, u); p[500] = GetSpr<SpecialPurposeReg::AR>()"""
store_case([SQUEEZED], [*range(2 * on.sum()), 500], [*x[on], *x[on], 4 * on.sum()])

# Casts.

SMALL = {
    "fp8_e4m3fn_t": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2_t": ml_dtypes.float8_e5m2,
    "fp8_e8m0_t": ml_dtypes.float8_e8m0fnu,
}


def cast_case(to, source, x, converted, c_name=None, *, slot=0, sat="UNKNOWN", mode="RINT"):
    """`x` and `converted` are the values that take part, side by side."""
    wide = max(x.itemsize, converted.itemsize)
    x, converted = (
        spaced(each.view(f"u{each.itemsize}"), wide // each.itemsize, slot % (wide // each.itemsize)).view(
            "uint8"
        )
        for each in (x, converted)
    )
    trait = f"RegLayout({slot}), SatMode::{sat}, MaskMergeMode::ZEROING, RoundMode::CAST_{mode}"
    names = [f"Cast<{to}, {source}, trait>", *([f"asc_{c_name}"] if c_name else [])]
    body = "".join(
        f"{name}(r, get<{source}>(x[i]), all()); put(z[{number * len(x)} + i], r); "
        for number, name in enumerate(names)
    )
    code = f"static constexpr CastTrait trait = {{{trait}}}; RegTensor<{to}> r;"
    code += f"for (int i = 0; i < {len(x)}; i += 256) {{ {body} }}"
    case(code, np.tile(converted, len(names)), x=x)


def ties_and_others(dtype):
    """Every finite value of an 8-bit type, the middles between them, and what lies just beside those."""
    values = np.arange(256, dtype="uint8").view(dtype).astype("float32")
    values = np.sort(values[np.isfinite(values)])
    middles = (values[1:] + values[:-1]) / 2
    return np.resize(
        [*values, *middles, *np.nextafter(middles, 0), *np.nextafter(middles, 2 * middles)], 1024
    )


def repeated(values, dtype, count=64):
    return np.resize(np.array(values, dtype), count)


x = drawn("float") * 100
cast_case("half", "float", x, x.astype("float16"), "float2half_rn_v2", slot=1)
cast_case("bfloat16_t", "float", x, x.astype(ml_dtypes.bfloat16), "float2bfloat16_rn")
cast_case(
    "bfloat16_t", "float", x, (x.view("uint32") >> 16).astype("uint16"), "float2bfloat16_rz", mode="TRUNC"
)
cast_case(
    "float", "half", x.astype("float16"), x.astype("float16").astype("float32"), "half2float_v2", slot=1
)
# Every other pair that the C API names, on small whole numbers.
PAIRS = """
bfloat162float bfloat162half_rn bfloat162int32_rn float2int16_rn half2int16_rn half2int32_rn
half2uint8_rn int162float int162int32 int162uint8 int322int16 int322int64 int322uint16 int642float_rn
int642int32 int82half int82int16 uint162uint32 uint162uint8 uint322int16 uint322uint16 uint322uint8
uint82half uint82uint16 uint82uint32
"""
for pair in PAIRS.split():
    words = re.match(r"(half|float|\D+(?:8|16|32|64))2([^_]+)", pair).groups()
    source, to = (word if word in DTYPES else f"{word}_t" for word in words)
    small = np.arange(256 // max(DTYPES[source].itemsize, DTYPES[to].itemsize))
    cast_case(to, source, small.astype(DTYPES[source]), small.astype(DTYPES[to]), pair, mode="NONE")
cast_case("int32_t", "float", x, np.floor(x).astype("int32"), "float2int32_rd", mode="FLOOR")
cast_case("int64_t", "float", x, np.ceil(x).astype("int64"), "float2int64_ru_v2", slot=1, mode="CEIL")
x = drawn("half") * np.float16(60)
cast_case("int8_t", "half", x, np.rint(x).clip(-128, 127).astype("int8"), "half2int8_rn_sat", sat="SAT")
cast_case("int8_t", "half", x, np.rint(x).astype("int16").astype("int8"), "half2int8_rn", sat="NO_SAT")
cast_case("bfloat16_t", "half", x, x.astype("float32").astype(ml_dtypes.bfloat16), "half2bfloat16_rn")
x = drawn("int32_t")
cast_case("float", "int32_t", x, x.astype("float32"), "int322float_rn")
cast_case(
    "uint8_t",
    "int32_t",
    x >> 22,
    (x >> 22).clip(0, 255).astype("uint8"),
    "int322uint8_sat_v4",
    slot=3,
    sat="SAT",
)
cast_case("int32_t", "int8_t", x.astype("int8"), x.astype("int8").astype("int32"), "int82int32_v3", slot=2)
cast_case(
    "uint32_t", "int16_t", x.astype("int16"), x.astype("int16").clip(0).astype("uint32"), "int162uint32"
)
x = repeated([1e9, -np.inf, np.nan, 1], "float32")
cast_case("half", "float", x, repeated([65504, -65504, 0, 1], "float16"), "float2half_rn_sat", sat="SAT")
for t, short in (("fp8_e4m3fn_t", "e4m3"), ("fp8_e5m2_t", "e5m2")):
    dtype, near = SMALL[t], ties_and_others(SMALL[t])
    cast_case(t, "float", near, near.astype(dtype), f"float2{short}_rn_v3", slot=2)
    cast_case(
        "float", t, near.astype(dtype), near.astype(dtype).astype("float32"), f"{short}2float_v2", slot=1
    )
    largest = float(ml_dtypes.finfo(dtype).max)
    cast_case(t, "float", x, repeated([largest, -largest, 0, 1], dtype), f"float2{short}_rn_sat", sat="SAT")
    cast_case(t, "float", repeated([1e9], "float32"), repeated([1e9], "float32").astype(dtype), sat="NO_SAT")
powers = np.arange(1, 129, dtype="uint8").view(SMALL["fp8_e8m0_t"])
cast_case("bfloat16_t", "fp8_e8m0_t", powers, powers.astype(ml_dtypes.bfloat16))
cast_case("fp8_e8m0_t", "bfloat16_t", (powers.astype("float32") * 1.75).astype(ml_dtypes.bfloat16), powers)

# ml_dtypes has no hifloat8. These follow from the reference's table of its fields.
HIFLOATS = {
    0: 0,
    1: 0x08,
    1.125: 0x09,
    2: 0x10,
    0.5: 0x18,
    -14: 0xAE,
    0.125: 0x38,
    16: 0x40,
    2**15: 0x6E,
    2**-15: 0x7E,
    2**-16: 7,
    2**-22: 1,
    np.inf: 0x6F,
}
codes = repeated([*HIFLOATS.values()], "uint8")
cast_case("float", "hifloat8_t", codes, repeated([*HIFLOATS], "float32"), "hif82float")
cast_case("hifloat8_t", "float", repeated([*HIFLOATS], "float32"), codes, "float2hif8_rna", mode="ROUND")
cast_case(
    "hifloat8_t",
    "float",
    repeated([1.0625, 2**-23, -(2**-24), 40960], "float32"),
    repeated([9, 1, 0, 0x6F], "uint8"),
    mode="ROUND",
)


def nibbles(codes):
    return (codes[::2] & 15 | codes[1::2] << 4).astype("uint8")


x = (RNG.integers(-32, 33, 128) / 4).astype(ml_dtypes.bfloat16)
small = x.astype("float32").astype(ml_dtypes.float4_e2m1fn)
cast_case(
    "fp4x2_e2m1_t",
    "bfloat16_t",
    x.view("uint32"),
    nibbles(small.view("uint8")),
    "bfloat162e2m1x2_rn_v2",
    slot=1,
)
cast_case(
    "bfloat16_t",
    "fp4x2_e2m1_t",
    nibbles(small.view("uint8")),
    small.astype("float32").astype(x.dtype).view("uint32"),
    "e2m1x22bfloat16",
)
codes = RNG.integers(0, 16, 128)
cast_case(
    "bfloat16_t",
    "fp4x2_e1m2_t",
    nibbles(codes),
    (codes % 8 / np.where(codes < 8, 4, -4)).astype(x.dtype).view("uint32"),
)
x = (codes - 8).astype("float16")
cast_case("int4x2_t", "half", x.view("uint32"), nibbles(codes - 8), "half2int4x2_rn_v4", slot=3)
cast_case("half", "int4x2_t", nibbles(codes - 8), x.view("uint32"), "int4x22half_v3", slot=2)

x, m = drawn("half"), mask_bytes()
odd = enabled(m, "half")[1::2]
register_case(
    "float", ["vcvt(r, get(x), bits(m), PART_ODD, MODE_ZEROING)"], np.where(odd, x[1::2], 0), x=x, m=m
)
register_case("float", ["asc_exp_sub_v2(r, get(x), get(x), all())"], np.ones(64), x=x)
x = np.arange(64, dtype="float32") + 2048
expected = spaced((np.floor(x / 2 + 0.5) * 4).astype("float16"), 2)
register_case("half", ["MulsCast(r, get(x), 2.0f, all())", "asc_muls(r, get(x), 2.0f, all())"], expected, x=x)


@pytest.mark.parametrize(("run", "expected", "rtol"), CASES)
def test_an_instruction_gives_what_numpy_does(run, expected, rtol):
    actual = result_of(run)[: len(expected)]
    if expected.dtype.kind in "iu":
        np.testing.assert_array_equal(actual, expected, err_msg=run.code)
    else:
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol, err_msg=run.code)
