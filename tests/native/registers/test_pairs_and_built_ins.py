"""RegTraitNumTwo, complex numbers in registers, and the compiler's own names, against NumPy."""

import numpy as np
import pytest
from support.registers import bits_of, drawn, line, mask_bytes, result_of
from support.ub import DTYPES, blank

i, j, u, m = drawn("int64_t", 64) >> 8, drawn("int64_t", 64) >> 40, drawn("int32_t"), mask_bytes()
x, y, k, n = drawn("float", 128), drawn("float", 128), np.arange(64, dtype="int32")[::-1].copy(), mask_bytes()
c, d, on = x[:64].view("complex64"), y[:64].view("complex64"), bits_of(m)[::4]
PAIRS = "RegTensor<int64_t, RegTraitNumTwo> a, b; MaskReg m = all(); LoadAlign(a, at(i)); DataCopy(b, at(j));"


def case(code, expected, rtol=0, **values):
    c_type = next(name for name, dtype in DTYPES.items() if dtype == expected.dtype)
    return pytest.param(line(code, z=blank(len(expected), c_type), **values), expected, rtol, id=code[-60:])


def pair(code, expected, **values):
    return case(f"{PAIRS} {code}; StoreAlign(at(z), a, all());", expected, i=i, j=j, **values)


def raw(code, expected, rtol=0):
    """`code` leaves its result in a."""
    c_type = "float" if expected.dtype == "float32" else "int32_t"
    a, b = (x[:64], y[:64]) if c_type == "float" else (u, k)
    start = "auto a = get(p), b = get(q); MaskReg m = all(), some = bits(s); auto* from = at(p);"
    return case(f"{start} {code}; put(z, a);", expected, rtol, p=a, q=b, s=m)


def of_masks(code, expected):
    start = "MaskReg a = bits(p), b = bits(q), c;"
    return case(f"{start} {code}; put(z, a);", np.packbits(expected, bitorder="little"), p=m, q=n)


P, Q, X, Y = bits_of(m), bits_of(n), x[:64], y[:64]
RELATIONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}


def first(values):
    return np.pad(values, (0, 64 - len(values)))


CASES = [
    pair("Add(a, a, b, m)", i + j),
    pair("Div<int64_t>(a, a, b, m)", np.sign(i) * np.sign(j) * (abs(i) // abs(j))),
    pair("Neg(a, a, m)", -i),
    pair("Muls(a, b, 3, m)", 3 * j),
    pair("ShiftRights(a, a, 33, m)", i >> 33),
    pair(
        "uint32_t left = 40; m = UpdateMask<int64_t, RegTraitNumTwo>(left); Max(a, a, b, m)",
        first(np.maximum(i, j)[:40]),
    ),
    pair("Compare<int64_t, CMPMODE::LT>(m, a, b, m); Select(a, a, b, m)", np.minimum(i, j)),
    pair("Duplicate(a, -5)", i * 0 - 5),
    pair("Duplicate(a, b, m)", i * 0 + j[0]),
    pair("Arange(a, int64_t(1) << 32)", 2**32 + np.arange(64)),
    pair("ReduceSum(a, b, m)", first([j.sum()])),
    pair("Cast(a, get(u), m)", u.astype("int64"), u=u),
    pair("Gather(a, at(j), get<uint32_t>(k), m)", j[k], k=k),
    case(f"{PAIRS} Scatter(at(z), a, get<uint32_t>(k), m);", i[k], i=i, j=j, k=k),
    case(f"{PAIRS} RegTensor<int32_t> r; Cast(r, b, m); put(z, r);", j.astype("int32"), i=i, j=j),
    case(f"{PAIRS} put(z, a.reg[1]);", (i >> 32).astype("int32"), i=i, j=j),
    case(
        "auto a = get<complex64>(x); Mul(a, a, get<complex64>(y), all()); put(z, a);",
        (c * d).view("f"),
        1e-4,
        x=x,
        y=y,
    ),
    case(
        "auto a = get<complex64>(x); Sub(a, a, get<complex64>(y), all()); put(z, a);",
        (c - d).view("f"),
        x=x,
        y=y,
    ),
    raw("vbr(a, 7)", u * 0 + 7),
    raw("vshr(a, a, b, m)", (u.astype("int64") >> k).astype("int32")),
    raw("vbr(a, 5); vshl(a, b, a, m)", k << 5),
    raw("vshrs(a, a, 3, m)", u >> 3),
    raw("vaddcs(m, a, a, b, some, m)", u + k + on),
    raw("asc_addc(m, a, a, b, some, m)", u + k + on),
    raw("vsubcs(m, a, a, b, some, m)", u - k - ~on),
    raw("SubC(m, a, a, b, some, m)", u - k - ~on),
    raw("asc_mull(a, b, a, b, m)", u * k),
    raw("vshls(a, b, 3, m)", k << 3),
    raw("vlrelu(a, a, 0.5f, m)", np.where(X > 0, X, X / 2)),
    raw("vprelu(a, a, b, m)", np.where(X > 0, X, X * Y)),
    raw("vabsdif(a, a, b, m)", abs(X - Y)),
    raw("vtrc(a, a, ROUND_F, m)", np.floor(X)),
    raw("vcgmax(a, a, m)", first(X.reshape(8, 8).max(1))),
    raw("vcgmin(a, a, m)", first(X.reshape(8, 8).min(1))),
    raw("vcgadd(a, b, m)", first(k.reshape(8, 8).sum(1, dtype="int32"))),
    raw("vcpadd(a, a, m)", first(X[::2] + X[1::2])),
    raw("vmull(b, a, a, b, m)", (u.astype("int64") * k >> 32).astype("int32")),
    raw("vaddc(some, a, a, b, m)", u + k),
    raw("vsubc(some, a, a, b, m)", u - k),
    raw("vsqz(a, a, some, MODE_NO_STORED)", first(u[on])),
    raw("vusqz(a, some)", (on.cumsum() - on).astype("int32")),
    raw("vector_s16 h; vpack(h, b, HIGHER); vunpack(a, h, HIGHER)", k),
    *(
        raw(f"vcmps_{name}(m, b, 9, m); vsel(a, a, b, m)", np.where(holds(k, 9), u, k))
        for name, holds in RELATIONS.items()
    ),
    raw("vcmp_lt(m, a, b, pge_b32(PAT_ALL)); vsel(a, a, b, m)", np.minimum(u, k)),
    raw("vgather2(a, from, b, m)", u[k]),
    raw("vlds(a, from, 1, BRC_B32, POST_UPDATE); vlds(a, from, 1, BRC_B32)", u * 0 + u[2]),
    raw("vsldb(a, from, 1, m)", np.tile(u[8:16], 8)),
    case(
        "vector_f32 a, b; vlds(a, b, at(x), 0, DINTLV_B32); vsts(b, a, at(z), 0, INTLV_B32, all());",
        x.reshape(-1, 2)[:, ::-1].ravel(),
        x=x,
    ),
    case("vscatter(get(u), at(z), get(k), all());", u[k], u=u, k=k),
    case(
        "auto* to = at(z); for (auto a : {get(x), get(y)}) vsstb(a, to, 2 << 16 | 1, all(), POST_UPDATE);",
        np.stack([X.reshape(8, 8), Y.reshape(8, 8)], 1).ravel(),
        x=x,
        y=y,
    ),
    case(
        """vector_align in, out; vector_f32 a; auto *from = at(x) + 3, *to = at(z); vldas(in, from);
        for (int count : {30, 34})
            vldus(a, in, from, count, POST_UPDATE), vstus(out, count, a, to, POST_UPDATE);
        vstas(out, to, 0);""",
        x[3:67],
        x=x,
    ),
    case(
        "RegTensor<uint16_t> h; vbr(h, 0); dhistv2(h, get<uint8_t>(u), all(), Bin_N1); put(z, h);",
        np.bincount(u.view("uint8"), minlength=256)[128:].astype("uint16"),
        u=u,
    ),
    of_masks("pand(a, a, b, all())", P & Q),
    of_masks("por(a, a, b, all())", P | Q),
    of_masks("pxor(a, a, b, all())", P ^ Q),
    of_masks("pnot(a, a, b)", ~P & Q),
    of_masks("psel(a, a, b, a)", P | Q),
    of_masks("ppack(a, b, LOWER)", np.pad(Q[::2], (0, 128))),
    of_masks("punpack(a, b, HIGHER)", np.stack([Q[128:], Q[128:] & False], 1).ravel()),
    of_masks("pintlv_b8(a, c, a, b)", np.stack([P[:128], Q[:128]], 1).ravel()),
    of_masks("pdintlv_b8(c, a, a, b)", np.append(P, Q)[1::2]),
]


@pytest.mark.parametrize(("run", "expected", "rtol"), CASES)
def test_a_call_gives_what_numpy_does(run, expected, rtol):
    if rtol:
        np.testing.assert_allclose(result_of(run), expected, rtol, 1e-6)
    else:
        np.testing.assert_array_equal(result_of(run), expected)
