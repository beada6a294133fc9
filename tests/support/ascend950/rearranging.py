"""Instructions that combine or move the lanes of registers."""

import numpy as np
from support.ascend950.numbers import ROUNDINGS, limits
from support.ascend950.rows import interleaved, padded, row, spelled
from support.registers import bits_of, drawn, enabled, mask_bytes
from support.ub import DTYPES

ROWS = []


def sum_by_pairs(values, count=1):
    while len(values) > count:
        values = values[::2] + values[1::2]
    return values


def first_of(names, every):
    return names if every else names.split()[0]


for t in ("float", "half", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t"):
    x, m, results = drawn(t), mask_bytes(), []
    on, every, is_real = enabled(m, t), t == "float", "int" not in t
    x[len(x) // 2 :] = x[: len(x) // 2]  # so that the first of equal extremes matters
    kept = np.where(on, x, x.dtype.type(0))
    wide = {"int16_t": "int32_t", "uint16_t": "uint32_t"}.get(t, t)
    sums = kept.astype(DTYPES[wide])
    names = first_of("Reg::Reduce Reg::ReduceSum asc_reduce_sum vcadd", every)
    results += spelled(names, "(Wide&)r, a, k", padded(sum_by_pairs(sums)))
    if x.itemsize < 8:
        names = first_of("Reg::ReduceDataBlock ReduceSumWithDataBlock asc_reduce_sum_datablock vcgadd", every)
        results += spelled(names, "(Wide&)r, a, k", padded(sum_by_pairs(sums, 8)))
    if is_real:
        names = "PairReduceElem asc_pair_reduce_sum vcpadd"
        results += spelled(names, "r, a, k", padded(kept[::2] + kept[1::2]))
    for name, absent in zip(("max", "min"), (-np.inf, np.inf) if is_real else limits(t), strict=True):
        kept, kind = np.where(on, x, x.dtype.type(absent)), f"<ReduceType::{name.upper()}>"
        expected = padded(getattr(kept, name)())
        expected.view(f"u{x.itemsize}")[1] = getattr(kept, f"arg{name}")()
        names = f"Reg::Reduce{kind} Reg::Reduce{name.title()} asc_reduce_{name} vc{name}"
        results += spelled(first_of(names, every), "r, a, k", expected)
        results.append((f"vc{name}(r, a, pset_b8(PAT_ALLF))", padded(x.dtype.type(absent))))
        if is_real:
            expected = padded(x.dtype.type(np.nan))
            expected.view(f"u{x.itemsize}")[1] = 5
            results.append((f"r = get(gaps); vc{name}(r, r, all())", expected))
        if x.itemsize < 8:
            names = (
                f"Reg::ReduceDataBlock{kind} Reduce{name.title()}WithDataBlock asc_reduce_{name}_datablock"
            )
            expected = padded(getattr(kept.reshape(8, -1), name)(axis=1))
            results += spelled(first_of(f"{names} vcg{name}", every), "r, a, k", expected)
    gaps = np.where(np.arange(len(x)) % 9 == 5, x.dtype.type(np.nan if is_real else 0), x)
    start = f"auto a = get(x), r = a; auto k = bits(m); using Wide = RegTensor<{wide}>;"
    ROWS.append(row(results, start, x=x, m=m, gaps=gaps))

HALVES = {"int16_t": "uint8_t", "int32_t": "uint16_t", "int64_t": "uint32_t"}
DOUBLES = {"int8_t": "int16_t", "int16_t": "int32_t", "int32_t": "int64_t"}
for t in ("int16_t", "int8_t", "int32_t", "int64_t"):
    x, y, m = drawn(t), drawn(t), mask_bytes()
    on, every, lane = enabled(m, t), t == "int16_t", np.arange(len(x))
    unsigned = np.dtype(f"u{x.itemsize}")
    calls = [
        ("Squeeze Reg::GatherMask asc_squeeze vsqz", "r, a, k", padded(x[on])),
        ("vsqz", "r, a, k, MODE_NO_STORED", padded(x[on])),
        ("Unsqueeze PrefixSum asc_unsqueeze vusqz", "r, k", (on.cumsum() - on).astype(x.dtype)),
        ("Gather asc_gather vselr", "r, a, b", x[y.view(unsigned).astype("uint64") % len(x)]),
        ("Arange asc_arange vci", "r, 5", (lane + 5).astype(x.dtype)),
        (
            f"Arange<{t},IndexOrder::DECREASE_ORDER> asc_arange_descend",
            "r, 5",
            (lane[::-1] + 5).astype(x.dtype),
        ),
        ("vci", "r, 5, INC_ORDER", (lane + 5).astype(x.dtype)),
        ("vci", "r, 5, DEC_ORDER", (lane[::-1] + 5).astype(x.dtype)),
    ]
    if narrow := HALVES.get(t):
        low = padded(x.astype(DTYPES[narrow]))
        high, to = np.roll(low, len(x)), f"(RegTensor<{narrow}>&)r, a"
        calls += [("Pack asc_pack asc_pack_to_low", to, low), ("vpack", f"{to}, LOWER", low)]
        names = f"Pack<{narrow},{t},HighLowPart::HIGHEST> asc_pack_v2 asc_pack_to_high"
        calls += [(names, to, high), ("vpack", f"{to}, HIGHER", high)]
    if wide := DOUBLES.get(t):
        (low, high), to = np.split(x.astype(DTYPES[wide]), 2), f"(RegTensor<{wide}>&)r, a"
        calls += [("UnPack asc_unpack_lower", to, low), ("vunpack", f"{to}, LOWER", low)]
        calls += [(f"UnPack<{wide},{t},HighLowPart::HIGHEST> asc_unpack_upper", to, high)]
        calls += [("vunpack", f"{to}, HIGHER", high)]
        unsigned_low = x.view(unsigned)[: len(low)].astype(low.dtype)
        calls += [("UnPack", f"(RegTensor<u{wide}>&)r, (RegTensor<u{t}>&)a", unsigned_low)]
    start, given = "auto a = get(x), b = get(y), r = a, s = a; auto k = bits(m);", {"x": x, "y": y, "m": m}
    results = [each for names, *rest in calls for each in spelled(first_of(names, every), *rest)]
    ROWS.append(row(results, start, "r = b; $; put(out, r);", **given))
    both = np.append(x, y)
    results = spelled("Interleave asc_intlv vintlv", "r, s, a, b", interleaved(x, y))
    results += spelled("DeInterleave asc_deintlv vdintlv", "r, s, a, b", np.append(both[::2], both[1::2]))
    if wide:
        ROWS.append(row(results, start, "$; put(out, r); put(out[256], s);", **given))

results = [
    (f"Arange((RegTensor<{t}>&)r, 0.5f)", np.arange(0.5, 256 // DTYPES[t].itemsize, dtype=DTYPES[t]))
    for t in ("half", "float")
]
x, m = drawn("uint8_t"), mask_bytes()
counts = np.bincount(x[bits_of(m)], minlength=256).astype("uint16")
for name, kind, built_in, totals in (
    ("frequency", "FREQUENCY", "dhistv2", counts),
    ("cumulative", "ACCUMULATE", "chistv2", counts.cumsum(dtype="uint16")),
):
    for part, expected in enumerate(np.split(totals + 1, 2)):
        modes = f"HistogramsBinType::BIN{part},HistogramsType::{kind}"
        results += spelled(
            f"Histograms<uint8_t,uint16_t,{modes}> asc_{name}_histogram_bin{part}", "r, a, k", expected
        )
        results.append((f"{built_in}(r, a, k, Bin_N{part})", expected))
start = "RegTensor<uint16_t> r; auto a = get(x); auto k = bits(m);"
ROWS.append(row(results, start, "Duplicate(r, 1); $; put(out, r);", x=x, m=m))

# What scalar code asks of a core, or tells it.
SCALARS = {
    "GetVecLen() + AlignTo32(33)": 256 + 64,
    "sbitset1(sbitset0(15, 1), 8)": 269,
    "(SetCtrlSpr<50, 50>(1), GetCtrlSpr<50, 50>())": 1,
    "(ResetCtrlSpr<50, 50>(), GetCtrlSpr<50, 50>())": 0,
    "(Nop(), MarkStamp<PIPE_V, 1>(), asc_mark_stamp(2), 7)": 7,
}
SCALARS |= {f"asc_float2int32_{mode}(-2.5f)": ROUNDINGS[mode](-2.5) for mode in ("rn", "rna", "rd", "ru")}
results = [(f"Duplicate(r, {code})", np.full(64, value, "int32")) for code, value in SCALARS.items()]
results += spelled(
    "asc_vf_call<fill_register> AscendC::VF_CALL<fill_register>", "r, 5", np.full(64, 5, "int32")
)
ROWS.append(row(results, "RegTensor<int32_t> r;"))
