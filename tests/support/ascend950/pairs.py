"""RegTraitNumTwo, where two registers hold 64 elements of 64 bits."""

import numpy as np
from support.ascend950.arithmetic import quotient, shifted_left
from support.ascend950.rows import padded, row, spelled, wrapped
from support.registers import bits_of, drawn, mask_bytes

x, y, w, u = drawn("int64_t", 128), drawn("int64_t", 64) >> 30, drawn("int64_t", 64), drawn("int32_t")
places, m = np.arange(64)[::-1].copy(), mask_bytes()
a, b, r, s = (each.astype(object) for each in (x[:64], y, w, places))
on, POST = bits_of(m)[::4], "PostLiteral::POST_MODE_UPDATE"

ZEROING = [
    ("Abs", "a", abs(a)),
    ("Neg", "a", -a),
    ("Relu", "a", np.maximum(a, 0)),
    ("Not", "a", ~a),
    ("Add", "a, b", a + b),
    ("Sub", "a, b", a - b),
    ("Mul", "a, b", a * b),
    ("Div<T>", "a, b", quotient(a, b)),
    ("Max", "a, b", np.maximum(a, b)),
    ("Min", "a, b", np.minimum(a, b)),
    ("And", "a, b", a & b),
    ("Or", "a, b", a | b),
    ("Xor", "a, b", a ^ b),
    ("AbsSub", "a, b", abs(a - b)),
    ("MulAddDst", "a, b", a * b + r),
    ("Adds", "a, 3", a + 3),
    ("Muls", "a, 3", a * 3),
    ("Maxs", "a, 3", np.maximum(a, 3)),
    ("Mins", "a, 3", np.minimum(a, 3)),
    ("Axpy", "a, 3", 3 * a + r),
    ("ShiftLeft", "a, s", shifted_left(a, s, x.dtype)),
    ("ShiftLefts", "a, 33", shifted_left(a, 33, x.dtype)),
    ("ShiftRight", "a, s", a >> s),
    ("ShiftRights", "a, 33", a >> 33),
    ("Duplicate", "-5", 0 * a - 5),
    ("Duplicate", "b", 0 * a + b[0]),
    ("Cast", "get(u)", u),
    ("Gather DataCopyGather", "at(x), get<uint32_t>(i)", a[places]),
]
results = [
    result
    for names, arguments, values in ZEROING
    for result in spelled(names, f"r, {arguments}, k", wrapped(values * on, x.dtype))
]
results += spelled("Move Reg::Copy", "r, a, k", np.where(on, x[:64], w))
results += spelled("Reg::Reduce Reg::ReduceSum", "r, b, k", padded((y * on).sum(), 512))
results += [
    ("Select(r, a, b, k)", np.where(on, x[:64], y)),
    ("uint32_t n = 40; Neg(r, b, UpdateMask<T, RegTraitNumTwo>(n))", padded(-y[:40], 512)),
    ("MaskReg c; Compare<T, CMPMODE::LT>(c, a, b, all()); Select(r, a, b, c)", np.minimum(x[:64], y)),
    *(
        (
            f"MaskReg c; {name}<T, CMPMODE::GT>(c, a, 9, k); Select(r, a, b, c)",
            np.where(on & (a > 9), x[:64], y),
        )
        for name in ("Compares", "Reg::CompareScalar")
    ),
    ("Duplicate(r, -5)", 0 * y - 5),
    ("Arange(r, T(1) << 32)", 2**32 + np.arange(64)),
    ("Arange<T, IndexOrder::DECREASE_ORDER>(r, 7)", 7 + places),
    ("LoadAlign(r, at(x), CreateAddrReg<T>(1, 4))", x[4:68]),
    (f"T* p = at(x); TWICE MicroAPI::DataCopy<T, {POST}>(r, p, 8)", x[8:72]),
]
START = """using T = int64_t; RegTensor<T, RegTraitNumTwo> a, b, s, r; auto k = bits(m);
    LoadAlign(a, at(x)); LoadAlign(b, at(y)); LoadAlign(s, at(places));"""
GIVEN = {"x": x, "y": y, "w": w, "u": u, "places": places, "i": places.astype("uint32"), "m": m}
ROWS = [row(results, START, "LoadAlign(r, at(w)); $; StoreAlign((T*)at(out), r, all());", **GIVEN)]

old = drawn("int64_t", 128)
kept = np.where(np.tile(on, 2), np.tile(x[:64], 2), old)
scattered = np.append(np.where(on, x[:64], old[places])[places], old[64:])
results = [
    ("MicroAPI::DataCopy(p, a, CreateAddrReg<T>(1, 64), k)", np.append(old[:64], kept[64:])),
    (f"TWICE StoreAlign<T, {POST}>(p, a, 64, k)", kept),
    *spelled("Scatter DataCopyScatter", "p, a, get<uint32_t>(i), k", scattered),
    ("RegTensor<int32_t> n; Cast(n, b, all()); put(out, n)", y.clip(-(2**31), 2**31 - 1).astype("int32")),
    ("put(out, a.reg[1])", (x[:64] >> 32).astype("int32")),
]
ROWS.append(row(results, START, "T* p = (T*)at(out); $;", old=old, **GIVEN))
