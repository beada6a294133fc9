"""Loads and stores of registers and masks: every mode, at every width, with every way to give the address."""

import numpy as np
from support.ascend950.rows import interleaved, packed, padded, row, spaced, spelled
from support.registers import RNG, bits_of, drawn, mask_bytes

ROWS = []
X, OLD, M = drawn("uint8_t", 1024), drawn("uint8_t", 1024), mask_bytes()
POST = "PostLiteral::POST_MODE_UPDATE"

# By LoadDist: the widths in bits, the built-in's name, the suffixes of the C API, and the meaning.
LOADS = {
    "NORM": ((16, 8, 32, 64), "NORM", [""], lambda v, n: v[:n]),
    "BLK": ((16, 8, 32), None, ["_brc_datablock", "_brc@_v2"], lambda v, n: np.tile(v[: n // 8], 8)),
    "BRC_B#": ((16, 8, 32), "BRC_B#", ["_brc_elem", "_brc"], lambda v, n: v[0].repeat(n)),
    "US_B#": ((16, 8), "US_B#", ["_upsample"], lambda v, n: v[: n // 2].repeat(2)),
    "DS_B#": ((16, 8), "DS_B#", ["_downsample"], lambda v, n: v[: 2 * n : 2]),
    "UNPACK_B#": ((16, 8, 32), "UNPK_B#", ["_unpack"], lambda v, n: spaced(v[: n // 2], 2)),
    "UNPACK4_B#": ((8,), "UNPK4_B#", ["_unpack4", "_unpack@_v2"], lambda v, n: spaced(v[: n // 4], 4)),
    "E2B_B#": ((16, 32), "E2B_B#", ["_brc_elem2datablock", "_brc@_v3"], lambda v, n: v[:8].repeat(n // 8)),
    "DINTLV_B#": (
        (16, 8, 32),
        "DINTLV_B#",
        ["_deintlv"],
        lambda v, n: np.append(v[: 2 * n : 2], v[1 : 2 * n : 2]),
    ),
}
# By StoreDist. The meaning gives the values that are stored side by side, and which of them are.
STORES = {
    "NORM": ((16, 8, 32, 64), None, [""], lambda a, b, on: (a, on)),
    "NORM_B#": ((16, 8, 32), "NORM_B#", [], lambda a, b, on: (a, on)),
    "FIRST_ELEMENT_B#": ((16, 8, 32), "ONEPT_B#", ["_1st"], lambda a, b, on: (a[:1], True)),
    "PACK_B#": ((16, 32, 64), "PK_B#", ["_pack"], lambda a, b, on: (a.astype(f"u{a.itemsize // 2}"), on)),
    "PACK4_B#": ((32,), "PK4_B#", ["_pack_quarter", "_pack@_v2"], lambda a, b, on: (a.astype("u1"), on)),
    "INTLV_B#": ((16, 8, 32), "INTLV_B#", ["_intlv"], lambda a, b, on: (interleaved(a, b), True)),
}


def modes_at(table, bits):
    """Also says whether this is the mode's first width, at which all its forms are tried."""
    for dist, (widths, built_in, suffixes, meaning) in table.items():
        if bits in widths:
            names = (dist.replace("#", str(bits)), built_in and built_in.replace("#", str(bits)))
            yield *names, suffixes, meaning, bits == widths[0]


def c_names(stem, suffix):
    """Without and with the update of the pointer, which is named at the @ or else last."""
    name = stem + (suffix if "@" in suffix else f"{suffix}@")
    return name.replace("@", ""), name.replace("@", "_postupdate")


def load_row(bits):
    """Each call loads from the second block: with `n` as an offset, or after it has moved `p` by as much."""
    results = []
    for dist, built_in, suffixes, meaning, is_first in modes_at(LOADS, bits):
        to, mode = "r, s" if "INTLV" in dist else "r", f"LoadDist::DIST_{dist}"
        calls = [
            f"LoadAlign<T, {mode}>({to}, p + n)",
            f"{c_names('asc_loadalign', suffixes[0])[0]}({to}, p + n)",
        ]
        calls += [f"vlds({to}, p, n, {built_in})"] if built_in else []
        if is_first:
            calls += [f"MicroAPI::DataCopy<T, {mode}>({to}, p, CreateAddrReg<T>(2, n / 4, 1, n / 2))"]
            calls += [f"TWICE LoadAlign<T, {POST}, {mode}>({to}, p, n)"]
            calls += [f"TWICE vlds({to}, p, n, {built_in}, POST_UPDATE)"] if built_in else []
            for plain, updating in (c_names("asc_loadalign", suffix) for suffix in suffixes):
                calls += [f"{plain}({to}, p, n)", f"TWICE {updating}({to}, p, n)"]
        expected = meaning(X[32:].view(f"u{bits // 8}"), 2048 // bits)
        results += [(call + "; put(out[256], s)" * (to != "r"), expected) for call in calls]
    start = f"using T = uint{bits}_t; const int n = 32 / sizeof(T); RegTensor<T> r, s;"
    return row(results, start, "T* p = (T*)at(x); $; put(out, r);", x=X)


def stored(*parts):
    """OLD after stores, each of which is an offset in bytes, the values, and which of them are stored."""
    image = OLD.copy()
    for offset, values, on in parts:
        np.copyto(image[offset:][: values.nbytes].view(values.dtype), values, where=on)
    return image


def store_row(bits):
    """Each call stores to the second half of `out`; with TWICE, to both halves."""
    a, b = np.split(X[:512].view(f"u{bits // 8}"), 2)
    results = []
    for dist, built_in, suffixes, meaning, is_first in modes_at(STORES, bits):
        source, mode = "a, b" if "INTLV" in dist else "a", f"StoreDist::DIST_{dist}"
        mask = "" if dist.startswith(("INTLV", "FIRST")) else ", k"
        names = [c_names("asc_storealign", suffix) for suffix in suffixes]
        calls = [f"StoreAlign<T, {mode}>(p + n, {source}, k)"]
        calls += [f"{plain}(p + n, {source}{mask})" for plain, _ in names[:1]]
        calls += [f"vsts({source}, p, n, {built_in}, k)"] if built_in else []
        if is_first:
            calls += [f"MicroAPI::DataCopy<T, {mode}>(p, {source}, CreateAddrReg<T>(2, n / 2), k)"]
            calls += [f"TWICE StoreAlign<T, {POST}, {mode}>(p, a, n, k)"] if source == "a" else []
            calls += [f"TWICE vsts({source}, p, n, {built_in}, k, POST_UPDATE)"] if built_in else []
            for plain, updating in names:
                calls += [f"{plain}(p, {source}, n{mask})", f"TWICE {updating}(p, {source}, n{mask})"]
        part = meaning(a, b, bits_of(M)[:: bits // 8])
        once, twice = stored((512, *part)), stored((0, *part), (512, *part))
        results += [(call, twice if call.startswith("TWICE") else once) for call in calls]
    return stores(results, f"uint{bits}_t", "const int n = 512 / sizeof(T); auto b = get<T>(x[256]);")


def stores(results, c_type, start="", **values):
    start = f"using T = {c_type}; auto a = get<T>(x); auto k = bits(m); {start}"
    return row(results, start, "T* p = (T*)at(out); UnalignReg u; $;", old=OLD, x=X, m=M, **values)


ROWS += [make(bits) for make in (load_row, store_row) for bits in (8, 16, 32, 64)]

# Blocks with a stride, any address, and indices.
x, on = X.view("uint16"), bits_of(M)[::2]
i, blocks = RNG.permutation(512)[:128].astype("uint16"), RNG.integers(0, 32, 64).astype("uint32")
BLOCKS, strided = "DataCopyMode::DATA_BLOCK_COPY", padded(x.reshape(-1, 16)[1:8:3].ravel())
calls = {
    (
        f"LoadAlign<T, {BLOCKS}>(r, p + 16, 3, few)",
        f"TWICE MicroAPI::DataCopy<T, {BLOCKS}, {POST}>(r, p, 3, 1, few)",
        "asc_loadalign(r, p, 3, 1, few)",
        "TWICE asc_loadalign_postupdate(r, p, 3, 1, few)",
        "vsldb(r, p, 3 << 16 | 1, few)",
        "TWICE vsldb(r, p, 3 << 16 | 1, few, POST_UPDATE)",
    ): strided,
    (
        "Load(r, p + 131)",
        "asc_load(r, p + 131)",
        "LoadUnAlignPre(u, p + 131); LoadUnAlign(r, u, p + 131)",
        "p += 3; LoadUnAlignPre(u, p); TWICE LoadUnAlign(r, u, p, 128)",
        "const auto to = CreateAddrReg<T>(1, 131);"
        "DataCopyUnAlignPre(u, p, to); DataCopyUnAlign(r, u, p, to, 0)",
        "asc_loadunalign_pre(u, p + 131); asc_loadunalign(r, u, p + 131)",
        "p += 3; asc_loadunalign_pre(u, p); TWICE asc_loadunalign_postupdate(r, u, p, 128)",
        "vldas(u, p + 131); vldus(r, u, p + 131)",
        "p += 3; vldas(u, p); TWICE vldus(r, u, p, 128, POST_UPDATE)",
    ): x[131:259],
}
results = [(call, expected) for group, expected in calls.items() for call in group]
results += spelled("Gather DataCopyGather asc_gather vgather2", "r, p, get(i), k", x[i] * on)
results += [("Gather(r, (int8_t*)p, get(i), k)", X[i].astype("uint16") * on)]
for bits in (32, 64):
    wide = X.view(f"u{bits // 8}")[blocks[: 2048 // bits]] * bits_of(M)[:: bits // 8]
    results += [(f"Gather((RegTensor<uint{bits}_t>&)r, (uint{bits}_t*)p, get(j), k)", wide)]
gathered = x.reshape(-1, 16)[blocks[:8]].ravel()
results += spelled("GatherB DataCopyGatherB asc_gather_datablock vgatherb", "r, p, get(o), all()", gathered)
results += [("asc_gather_datablock(r, p, get(o))", gathered)]
start = "using T = uint16_t; RegTensor<T> r; uint32_t n = 33; auto k = bits(m), few = UpdateMask<T>(n);"
each = "T* p = at(x); UnalignReg u; Duplicate(r, 1); $; put(out, r);"
ROWS.append(row(results, start, each, x=x, m=M, i=i, j=blocks, o=blocks * 32))


def at_places(places, values):
    image = OLD.view(values.dtype).copy()
    image[places] = values
    return image


a, places = x[:128], np.arange(512).reshape(-1, 16)
even, odd = places[:16:2].ravel()[on], places[1:16:2].ravel()[on]
AR = "<SpecialPurposeReg::AR>()"
squeezes = [
    f"ClearSpr{AR}; TWICE Squeeze<T, Reg::GatherMaskMode::STORE_REG>(b, a, k), StoreUnAlign(p, b, u);"
    f"StoreUnAlignPost(p, u); p[500] = GetSpr{AR}",
    *(
        f"asc_clear_ar_spr(); TWICE {squeeze}, asc_storeunalign_postupdate(p, u, b);"
        f"asc_storeunalign_post(p, u); p[500] = {count}()"
        for squeeze, count in (
            ("asc_squeeze_with_status(b, a, k)", "asc_get_squeeze_status"),
            ("asc_squeeze_v2(b, a, k)", "asc_get_ar_spr"),
            ("vsqz(b, a, k, MODE_STORED)", "asc_get_ar_spr"),
        )
    ),
]
calls = {
    (
        f"StoreAlign<T, {BLOCKS}>(p + 16, a, 2, k)",
        "asc_storealign(p, a, 2, 1, k)",
        "vsstb(a, p, 2 << 16 | 1, k)",
    ): at_places(odd, a[on]),
    (
        f"TWICE MicroAPI::DataCopy<T, {BLOCKS}, {POST}>(p, a, 2, 1, k)",
        "TWICE asc_storealign_postupdate(p, a, 2, 1, k)",
        "TWICE vsstb(a, p, 2 << 16 | 1, k, POST_UPDATE)",
    ): at_places([*even, *odd], np.tile(a[on], 2)),
    (
        *(f"{name}(p, a, get(i), k)" for name in ("Scatter", "DataCopyScatter", "asc_scatter")),
        *(f"{name}(a, p, get(i), k)" for name in ("asc_scatter", "vscatter")),
    ): at_places(i[on], a[on]),
    ("Scatter((uint8_t*)p, get(bytes), get(i), k)",): at_places(i[on], X[:256:2][on]),
    ("Store(p + 3, a)", "asc_store(p + 3, a, asc_get_vf_len() / 2)"): at_places(np.arange(3, 131), a),
    (
        "p += 3; TWICE StoreUnAlign(p, a, u, 37); StoreUnAlignPost(p, u, 0)",
        "p += 3; TWICE DataCopyUnAlign(p, a, u, 37); DataCopyUnAlignPost(p, u, 0)",
        "Store(p + 3, a, 37); asc_store(p + 40, a, 37)",
        "asc_storeunalign(p + 3, u, a, 37); asc_storeunalign(p + 40, u, a, 37);"
        "asc_storeunalign_post(p + 77, u, 0)",
        "p += 3; TWICE asc_storeunalign_postupdate(p, u, a, 37); asc_storeunalign_post_postupdate(p, u, 0)",
        "p += 3; TWICE vstus(u, 37, a, p, POST_UPDATE); vstas(u, p, 0)",
        "p += 3; TWICE vstus(u, 37, a, p, POST_UPDATE), vstas(u, p, 0, POST_UPDATE)",
    ): at_places(np.arange(3, 77), np.tile(a[:37], 2)),
    tuple(squeezes): at_places([*range(2 * on.sum()), 500], np.uint16([*a[on], *a[on], 4 * on.sum()])),
}
results = [(call, expected) for group, expected in calls.items() for call in group]
ROWS.append(stores(results, "uint16_t", "auto b = a;", i=i, bytes=X[:256]))

# Masks. Their offsets count bytes.
bits, results = bits_of(X[32:96]), []
for dist, suffix, expected in (
    ("NORM", "", packed(bits[:256])),
    ("US", "_upsample", packed(bits[:128].repeat(2))),
    ("DS", "_downsample", packed(bits[::2])),
):
    mode, (plain, updating) = f"MaskDist::DIST_{dist}", c_names("asc_loadalign", suffix)
    calls = [
        f"LoadAlign<T, {mode}>(r, p + 8)",
        f"MicroAPI::DataCopy<T, {mode}>(r, p, CreateAddrReg<T>(1, 8))",
    ]
    calls += [f"TWICE LoadAlign<T, {POST}, {mode}>(r, p, 32)", f"TWICE {updating}(r, p, 32)"]
    results += [(call, expected) for call in (*calls, f"{plain}(r, p + 8)", f"{plain}(r, p, 32)")]
ROWS.append(row(results, "using T = uint32_t; MaskReg r;", "T* p = (T*)at(x); $; put(out, r);", x=X))
results = []
for dist, suffix, values in (("NORM", "", M), ("PACK", "_pack", packed(bits_of(M)[::2]))):
    mode, (plain, updating) = f"MaskDist::DIST_{dist}", c_names("asc_storealign", suffix)
    calls = [
        f"StoreAlign<T, {mode}>(p + 8, k)",
        f"MicroAPI::DataCopy<T, {mode}>(p, k, CreateAddrReg<T>(1, 8))",
    ]
    calls += [f"{plain}(p + 8, k)", f"{plain}(p, k, 32)"]
    results += [(call, stored((32, values, True))) for call in calls]
    calls = [f"TWICE StoreAlign<T, {POST}, {mode}>(p, k, 32)", f"TWICE {updating}(p, k, 32)"]
    results += [(call, stored((0, values, True), (32, values, True))) for call in calls]
expected = stored((0, np.tile(packed(bits_of(M)[::4]), 2), True))
results += [("TWICE StoreUnAlign(p, k, u); StoreUnAlignPost(p, u, 0)", expected)]
results += [("TWICE asc_storeunalign_postupdate(p, u, k); asc_storeunalign_post(p, u)", expected)]
ROWS.append(stores(results, "uint32_t"))

# After a barrier, a load sees what another register has stored.
BARRIERS = ["LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>()", "mem_bar(VST_VLD)", "asc_mem_bar(VV_ALL)"]
each = "put(t[call * 256], a); $; LoadAlign(r, at(t) + call * 256); put(out, r);"
ROWS.append(row([(call, X[:256]) for call in BARRIERS], "auto a = get(x), r = a;", each, x=X, t=OLD))
