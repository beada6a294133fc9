"""Calls on matrices: quantising and the two ways back, TopK with a config, and random numbers."""

import numpy as np
from support.ascend950.numbers import STORAGE, converted, decoded, encoded, is_packed, nibbles
from support.ascend950.rows import row
from support.registers import LINES, RNG, drawn

M, N = 40, 64
# The config's policy and kDim, and the rows and columns that share a scale.
POLICIES = [
    ("TENSOR", 1, M, N),
    ("CHANNEL", 1, M, 1),
    ("TOKEN", 1, 1, N),
    ("GROUP", 1, 1, 32),
    ("GROUP", 0, 32, 1),
]
SCALES, OFFSETS = RNG.integers(1, 17, 256) / 8, RNG.integers(-8, 9, 256) / 4
WIDE = RNG.integers(-250, 251, (M, N)) / 2
ROWS = []


def spread(values, rows, columns):
    """A value for each element, from one for each tile."""
    across = -(-N // columns)
    return values[np.arange(M)[:, None] // rows * across + np.arange(N) // columns]


def stored(values, c_type, mode="rn"):
    codes = encoded(converted(np.ravel(values), c_type, mode, saturates=True), c_type)
    return nibbles(codes) if is_packed(c_type) else codes


def add(results, source, x, scale_type, target):
    """The calls have the tensors d, x, s, o and tmp."""
    types = f"using To = {target}; using From = {source}; using Scale = {scale_type};"
    start = f"{types} auto x = bytes.ReinterpretCast<From>(); auto s = scales.ReinterpretCast<Scale>();"
    scales = 2.0 ** np.ceil(np.log2(SCALES)) if "e8m0" in scale_type else SCALES
    tensors = {"bytes": x, "scales": scales.astype(STORAGE[scale_type]), "tmp": np.zeros(32, "uint8")}
    tensors["offsets"] = OFFSETS.astype(STORAGE[scale_type])
    each = "auto d = out.ReinterpretCast<To>(); auto o = offsets.ReinterpretCast<Scale>(); $;"
    ROWS.append(row(results, start, each, make=LINES.add, **{k: v.view("uint8") for k, v in tensors.items()}))


def factors(policy):
    return f"Scale({SCALES[0]}f), Scale({OFFSETS[0]}f)" if policy == "TENSOR" else "s, o"


SHAPE, COUNTED = f"{{{M}, {N}, 32}}", f"{{{M}, {N}, {M * N}, 32}}"
for source, scale_type, target, asked, mode in (
    ("half", "half", "int8_t", "FLOOR", "rd"),
    ("bfloat16_t", "float", "fp8_e4m3fn_t", "FLOOR", "rn"),
    ("float", "float", "hifloat8_t", "RINT", "rna"),
    ("half", "float", "fp4x2_e2m1_t", "TRUNC", "rz"),
):
    results, x = [], WIDE / 32 if is_packed(target) else WIDE
    for number, (policy, k_dim, *tile) in enumerate(POLICIES[3 * is_packed(target) :]):
        has_offset, tmp = number != 2 and not is_packed(target), "tmp," * (number % 2)
        exact = x * spread(SCALES, *tile) + (spread(OFFSETS, *tile) if has_offset else -0.0)
        rounding = f"RoundMode::CAST_{asked}"
        config = f"QuantizeConfig{{QuantizePolicy::PER_{policy}, {has_offset:d}, {rounding}, {k_dim}}}"
        calls = [f"Quantize<{config}>(d, x, {tmp} {factors(policy)}, {SHAPE})"]
        if policy in ("TOKEN", "GROUP"):
            config = f"AscendQuantConfig{{bool({has_offset:d}), {k_dim}, {rounding}}}"
            kind = f"To, From, Scale, false, {config}, AscendQuantPolicy::PER_{policy}"
            calls.append(f"AscendQuant<{kind}>(d, x, {tmp} s, o, {COUNTED})")
        results += [(call, stored(exact, target, mode)) for call in calls]
    if source == scale_type:
        default, by_column = "rna" if "hif" in target else "rn", x * SCALES[:N]
        for arguments, exact in (
            ("0.5f, 3.0f", x / 2 + 3),
            (f"tmp, 0.5f, 3.0f, {M * N}", x / 2 + 3),
            (f"s, From(3), {N}, {M * N}", by_column + 3),
            (f"tmp, s, o, {N}, {N}, {M * N}", by_column + OFFSETS[:N]),
        ):
            results.append((f"AscendQuant<To, From>(d, x, {arguments})", stored(exact, target, default)))
    add(results, source, stored(x, source), scale_type, target)

for source, scale_type, target in (("int32_t", "bfloat16_t", "bfloat16_t"), ("float", "float", "half")):
    results, x = [], 2 * WIDE
    for number, (policy, k_dim, *tile) in enumerate(POLICIES):
        tmp, config = (
            "tmp," * (number % 2),
            f"DequantizeConfig{{DequantizePolicy::PER_{policy}, false, {k_dim}}}",
        )
        calls = [f"Dequantize<{config}>(d, x, {factors(policy)}, {tmp} {SHAPE})"]
        if policy in ("TOKEN", "GROUP"):
            kind = (
                f"To, From, Scale, AscendDeQuantConfig{{false, {k_dim}}}, AscendDeQuantPolicy::PER_{policy}"
            )
            calls.append(f"AscendDequant<{kind}>(d, x, s, o, {tmp} {COUNTED})")
        results += [(call, stored(x * spread(SCALES, *tile), target)) for call in calls]
    add(results, source, stored(x, source), scale_type, target)

for source, scale_type, target in (
    ("int8_t", "float", "float"),
    ("fp8_e5m2_t", "half", "half"),
    ("fp4x2_e1m2_t", "fp8_e8m0_t", "bfloat16_t"),
):
    x = converted(WIDE / 64 if is_packed(source) else WIDE, source).astype(float)
    scales, results = 2.0 ** np.ceil(np.log2(SCALES)) if is_packed(source) else SCALES, []
    has_offset = not is_packed(source)

    def restored(*tile, x=x, scales=scales, has_offset=has_offset, target=target):
        return stored(spread(scales, *tile) * (x + spread(OFFSETS, *tile) if has_offset else x), target)

    for number, (policy, k_dim, *tile) in enumerate(POLICIES[3 * is_packed(source) :]):
        tmp = "tmp," * (number % 2)
        config = f"AntiQuantizeConfig{{AntiQuantizePolicy::PER_{policy}, {has_offset:d}, {k_dim}}}"
        calls = [f"AntiQuantize<{config}>(d, x, {factors(policy)}, {tmp} {SHAPE})"]
        if policy in ("TOKEN", "GROUP"):
            config = f"AscendAntiQuantConfig{{{has_offset:d}, true, {1 - k_dim}}}"
            kind = f"To, From, Scale, {config}, AscendAntiQuantPolicy::PER_{policy}"
            calls.append(f"AscendAntiQuant<{kind}>(d, x, s, o, {tmp} {COUNTED})")
        results += [(call, restored(*tile)) for call in calls]
    plain, transposed = (f"AscendAntiQuant<From, To, {way}>(d, x," for way in ("false", "true"))
    if is_packed(source):
        results += [(f"{plain} s, {M})", restored(32, 1)), (f"{transposed} s, tmp, {N})", restored(1, 32))]
    elif scale_type == "half":
        results += [
            (f"{plain} o, s, tmp, {M}, {{2, {N}, 2, {N}}})", restored(M // 2, 1)),
            (f"{transposed} o, s, {N}, {{{M}, 2, {M}, 2}})", restored(1, N // 2)),
            (f"{plain} half({OFFSETS[0]}f), half({SCALES[0]}f), {M})", restored(M, N)),
            (f"{plain} s, tmp, {M}, {{0, 0, 1, {N}}})", restored(M, 1, has_offset=False)),
        ]
    add(results, source, stored(x, source), scale_type, target)

# TopK of three rows. NaN comes first either way, and of equal values the earlier one.
for c_type, algo, mode in (
    ("int16_t", "RADIX_SELECT", "NSMALL"),
    ("bfloat16_t", "RADIX_SELECT", "NORMAL"),
    ("float", "MERGE_SORT", "NORMAL"),
):
    x, i, results = drawn(c_type, 96).reshape(3, 32), RNG.permutation(96).astype("int32"), []
    x[:, 20:] = x[:, :12]
    if c_type == "bfloat16_t":
        x[1, 7] = np.nan
    count, keys = 30 if algo == "RADIX_SELECT" else 32, decoded(x, c_type)
    for order, is_largest, sign in (("UNSET", "true", -1), ("SMALLEST", "true", 1), ("LARGEST", "false", -1)):
        chosen = np.argsort(np.nan_to_num(sign * keys[:, :count], nan=-np.inf), kind="stable")[:, :16]
        indices = np.take_along_axis(i.reshape(3, 32), chosen, 1) if mode == "NSMALL" else i[chosen]
        expected = np.append(indices.view("uint8"), np.take_along_axis(x, chosen, 1).view("uint8"))
        config = f"TopKConfig{{TopKAlgo::{algo}, TopKOrder::{order}}}"
        kind = f"{c_type}, true, false, false, TopKMode::TOPK_{mode}, {config}"
        to = f"out[192].ReinterpretCast<{c_type}>(), out.ReinterpretCast<int32_t>()"
        results.append(
            (f"TopK<{kind}>({to}, x, i, {{}}, 16, TopkTiling(), {{3, 32, {count}}}, {is_largest})", expected)
        )
    ROWS.append(row(results, each="$;", make=LINES.add, x=x, i=i))


def philox(counter, key, rounds):
    """Philox4x32, with the counter and the key as whole numbers."""
    a, b, c, d = (counter >> bits & 0xFFFFFFFF for bits in (0, 32, 64, 96))
    for turn in range(rounds):
        low, high = (key + turn * 0x9E3779B9) % 2**32, ((key >> 32) + turn * 0xBB67AE85) % 2**32
        (first, d_next), (second, b_next) = divmod(0xD2511F53 * a, 2**32), divmod(0xCD9E8D57 * c, 2**32)
        a, b, c, d = second ^ b ^ low, b_next, first ^ d ^ high, d_next
    return a, b, c, d


stream = np.uint32([philox(2**64 - 3 + step, 5 << 32 | 9, 7) for step in range(12)]).ravel()
results = [
    ("PhiloxRandom(out.ReinterpretCast<uint32_t>(), key, counter, 46)", stream[:46]),
    (
        "PhiloxRandom(out.ReinterpretCast<int32_t>(), key, counter, {12, 4, 8})",
        stream.reshape(4, 12)[:, :8].ravel(),
    ),
    # The reference's example.
    (
        "PhiloxRandom<10>(out.ReinterpretCast<float>(), {0, 0}, {0, 0, 0, 0}, 3)",
        np.float32([0.31179297, 0.8263413, 0.6849456]),
    ),
]
ROWS.append(
    row(results, "PhiloxKey key = {9, 5}; PhiloxCounter counter = {~2u, ~0u, 0, 0};", "$;", make=LINES.add)
)
