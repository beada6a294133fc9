"""Masks: from comparisons, patterns and counts; logic on them; and moving their bits."""

import numpy as np
from support.ascend950.arithmetic import NUMBERS
from support.ascend950.rows import packed, padded, row, spaced, spelled
from support.registers import bits_of, drawn, enabled, mask_bytes

RELATIONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
ROWS = []

for t in NUMBERS.split():
    x, y, m, results = drawn(t), drawn(t), mask_bytes(), []
    x[::3], y[::2] = 2, 2
    if "int" not in t:
        x[1::7], y[3::5] = np.nan, np.nan
    for name, holds in RELATIONS.items():
        kind = f"<{t},CMPMODE::{name.upper()}>"
        with np.errstate(invalid="ignore"):
            both, with_two = (packed(holds(x, other) & enabled(m, t), x.itemsize) for other in (y, 2))
        results += spelled(f"vcmp_{name}", "r, a, b, k", both)
        if t == "float":
            results += spelled(f"Compare{kind} asc_{name}", "r, a, b, k", both)
            names = f"Compares{kind} Reg::CompareScalar{kind} asc_{name}_scalar vcmps_{name}"
            results += spelled(names, "r, a, 2, k", with_two)
    ROWS.append(row(results, "auto a = get(x), b = get(y); MaskReg k = bits(m), r;", x=x, y=y, m=m))

p, q, m, words = mask_bytes(), mask_bytes(), mask_bytes(), drawn("uint32_t")
P, Q = bits_of(p), bits_of(q)
GIVEN = {"start": "MaskReg a = bits(p), b = bits(q), k = bits(m), r, s;", "p": p, "q": q, "m": m}
made, pairs = [], []
for width, t in ((1, "uint8_t"), (2, "half"), (4, "float")):
    lane, bits = np.arange(256 // width), 8 * width
    patterns = {
        f"VL{count}": lane < count for count in (1, 2, 3, 4, 8, 16, 32, 64, 128) if count <= len(lane)
    }
    patterns |= {"ALL": lane >= 0, "ALLF": lane < 0, "M3": lane % 3 == 0, "M4": lane % 4 == 0}
    patterns |= {"H": lane < len(lane) // 2, "Q": lane < len(lane) // 4}
    for name, on in patterns.items():
        made.append((f"r = pset_b{bits}(PAT_{name})", packed(on, width)))
        if width == 2:
            made.append((f"r = CreateMask<{t}, MaskPattern::{name}>()", packed(on, width)))
    for name in (f"asc_create_mask_b{bits}", f"pge_b{bits}"):
        made.append((f"r = {name}(PAT_M3)", packed(patterns["M3"], width)))
    # The second call gets what the first has left.
    for call in (f"UpdateMask<{t}>(n)", f"asc_update_mask_b{bits}(n)", f"plt_b{bits}(n, POST_UPDATE)"):
        for count in (len(lane) + 22, 22):
            expected = np.append(packed(lane < count, width), packed(lane < count - len(lane), width))
            pairs.append((f"uint32_t n = {count}; r = {call}; s = {call}", expected))
    groups = [each.reshape(-1, width) for each in (P, Q)]
    names = f"Interleave<{t}> MaskInterleave<{t}> asc_intlv_b{bits} pintlv_b{bits}"
    pairs += spelled(names, "r, s, a, b", packed(np.stack(groups, axis=1).ravel()))
    names, both = (
        f"DeInterleave<{t}> MaskDeInterleave<{t}> asc_deintlv_b{bits} pdintlv_b{bits}",
        np.vstack(groups),
    )
    pairs += spelled(names, "r, s, a, b", packed(np.append(both[::2], both[1::2])))
    if width > 1:
        expected = packed((lane < 9).repeat(width))
        made += [(f"r = {name}()", expected) for name in (f"MoveMask<{t}>", f"asc_get_mask_spr_b{bits}")]
        expected = packed(bits_of(words.view("uint8"))[3 * len(lane) : 4 * len(lane)].repeat(width))
        made.append((f"MaskGenWithRegTensor<uint{bits}_t, 3>(r, get<uint{bits}_t>(x))", expected))
        made.append((f"asc_copy(r, get<uint{bits}_t>(x), 3)", expected))
ROWS.append(row(made, "MaskReg r; SetVectorMask<half>(9);", x=words))
ROWS.append(row(pairs, each="$; put(out, r); put(out[32], s);", **GIVEN))

low, high = packed(padded(P[::2])), packed(np.roll(padded(P[::2]), 128))
lower, upper, HIGHEST = packed(spaced(P[:128], 2)), packed(spaced(P[128:], 2)), "<HighLowPart::HIGHEST>"
results = [
    *spelled("And MaskAnd asc_and pand", "r, a, b, k", p & q & m),
    *spelled("Or MaskOr asc_or por", "r, a, b, k", (p | q) & m),
    *spelled("Xor MaskXor asc_xor pxor", "r, a, b, k", (p ^ q) & m),
    *spelled("Select MaskSel asc_select psel", "r, a, b, k", p & m | q & ~m),
    *spelled("Not MaskNot asc_not pnot", "r, a, k", ~p & m),
    *spelled("Move MaskMov asc_copy pmov", "r, a, k", p & m),
    *spelled("Move MaskMov asc_copy pmov", "r, a", p),
    *spelled("Pack MaskPack asc_pack asc_pack_to_low", "r, a", low),
    *spelled(f"Pack{HIGHEST} MaskPack{HIGHEST} asc_pack_v2 asc_pack_to_high", "r, a", high),
    *spelled("UnPack MaskUnPack asc_unpack_lower", "r, a", lower),
    *spelled(f"UnPack{HIGHEST} MaskUnPack{HIGHEST} asc_unpack_upper", "r, a", upper),
    ("ppack(r, a, LOWER)", low),
    ("ppack(r, a, HIGHER)", high),
    ("punpack(r, a, LOWER)", lower),
    ("punpack(r, a, HIGHER)", upper),
]
ROWS.append(row(results, each="r = b; $; put(out, r);", **GIVEN))
