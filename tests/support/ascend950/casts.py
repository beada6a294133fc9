"""Casts of registers: every pair of types, in every rounding mode, saturation mode and slot."""

from itertools import product

import numpy as np
from support.ascend950.numbers import (
    ROUND_MODES,
    ROUNDINGS,
    STORAGE,
    converted,
    decoded,
    encoded,
    is_integer,
    is_packed,
    nibbles,
    telling_values,
)
from support.ascend950.rows import row, spaced, spelled
from support.registers import RNG, bits_of, drawn, mask_bytes

# As the C API's names have them.
TYPES = {"half": "half", "float": "float", "e4m3": "fp8_e4m3fn_t", "e5m2": "fp8_e5m2_t", "e8m0": "fp8_e8m0_t"}
TYPES |= {"hif8": "hifloat8_t", "e2m1x2": "fp4x2_e2m1_t", "e1m2x2": "fp4x2_e1m2_t"}
FIVE = "rn rna rd ru rz"
# The pairs, their rounding modes, and whether they have a form that saturates.
PAIRS = [
    ("half>float bfloat16>float e1m2x2>bfloat16 e2m1x2>bfloat16 e4m3>float e5m2>float hif8>float", "", False),
    ("hif8>half int4x2>bfloat16 int4x2>half int4x2>int16 int8>half int8>int16 int8>int32", "", False),
    ("uint8>half uint8>uint16 uint8>uint32 int16>float int16>int32 int16>uint32 uint16>uint32", "", False),
    ("int32>int64", "", False),
    ("int16>uint8 uint16>uint8 int32>uint8 uint32>uint8 int32>int16 uint32>int16 int32>uint16", "", True),
    ("uint32>uint16 int64>int32", "", True),
    ("float>e4m3 float>e5m2", "rn", True),
    ("float>hif8 half>hif8", "rna", True),
    (
        "bfloat16>e1m2x2 bfloat16>e2m1x2 half>bfloat16 half>int32 int16>half int32>float int64>float",
        FIVE,
        False,
    ),
    (
        "bfloat16>half bfloat16>int32 float>bfloat16 float>int16 float>int32 float>int64 half>int4x2",
        FIVE,
        True,
    ),
    ("half>int8 half>uint8 half>int16", FIVE, True),
    ("float>half", f"{FIVE} ro", True),
]
BUILT_IN_MODES = {"rn": "R", "rna": "A", "rd": "F", "ru": "C", "rz": "Z", "ro": "O"}
COUNT = 256


def in_lanes(values, c_type, lane_bytes, slot):
    values = nibbles(values) if is_packed(c_type) else values
    return spaced(values, lane_bytes // values.itemsize, slot)


def cast_row(source_name, target_name, modes, may_saturate):
    source, target = (TYPES.get(name, f"{name}_t") for name in (source_name, target_name))
    bits = [
        4 if is_packed(each) else 8 * STORAGE.get(each, np.dtype("u1")).itemsize for each in (source, target)
    ]
    slots, per_lane = max(bits) // min(bits), 2 if 4 in bits else 1
    lane_bytes, widens = max(bits) * per_lane // 8, bits[0] < bits[1]
    x, m = telling_values(source, target, COUNT * (slots if widens else 1), RNG), mask_bytes() | mask_bytes()
    results = []
    for number, (mode, saturates, slot) in enumerate(
        product(modes.split() or [""], [False, True][: 1 + may_saturate], range(slots))
    ):
        taken = x.reshape(-1, slots, per_lane)[:, slot].ravel() if widens else x
        # The mask goes by the source's elements.
        on = np.resize(bits_of(m)[slot * lane_bytes // slots * widens :: lane_bytes], COUNT // per_lane)
        always = not may_saturate and is_integer(target)
        values = converted(decoded(taken, source), target, mode or "rn", saturates or always)
        values = encoded(np.where(on.repeat(per_lane), values, 0), target)
        expected = values if widens else in_lanes(values, target, lane_bytes, slot)
        name = f"asc_{source_name}2{target_name}{mode and '_'}{mode}{'_sat' * saturates}"
        calls = [f"{name}{f'_v{slot + 1}' * (slot > 0)}(r, a, k)"]
        # The two spellings that take all this as arguments share the combinations.
        sat = ("SAT" if saturates else "NO_SAT") if may_saturate else "UNKNOWN"
        if number % 3 == 0:
            trait = f"RegLayout({slot}), SatMode::{sat}, MaskMergeMode::ZEROING"
            trait += f", RoundMode::CAST_{ROUND_MODES[mode]}" if mode else ""
            calls.append(f"Cast<{target}, {source}, CastTrait{{{trait}}}>(r, a, k)")
        if number % 3 == 1 or (mode == "ro" and not slot):
            choices = [f"ROUND_{BUILT_IN_MODES[mode]}"] if mode else []
            choices += ["RS_ENABLE" if saturates else "RS_DISABLE"] * may_saturate
            choices += {1: [], 2: ["PART_ODD" if slot else "PART_EVEN"], 4: [f"PART_P{slot}"]}[slots]
            calls.append(f"vcvt(r, a, k, {', '.join(choices)}, MODE_ZEROING)")
        results += [(call, expected) for call in calls]
    return each_register(results, source, target, nibbles(x) if is_packed(source) else x, m)


def each_register(results, source, target, x, m):
    each = f"for (int i = 0; i < {x.nbytes}; i += 256) {{ auto a = get<{source}>(x[i]); $; put(out[i], r); }}"
    return row(results, f"RegTensor<{target}> r; auto k = bits(m);", each, x=x.view("uint8"), m=m)


ROWS = [
    cast_row(*pair.split(">"), modes, may_saturate)
    for pairs, modes, may_saturate in PAIRS
    for pair in pairs.split()
]
ALL = np.full(32, 255, "uint8")

# ml_dtypes also rounds, at every tie and just beside it.
for target in ("fp8_e4m3fn_t", "fp8_e5m2_t"):
    held = np.arange(256, dtype="uint8").view(STORAGE[target]).astype("float32")
    held = np.sort(held[np.isfinite(held)])
    ties = (held[1:] + held[:-1]) / 2
    x = np.resize([*held, *ties, *np.nextafter(ties, 0), *np.nextafter(ties, 2 * ties), 1e9], 1024).astype(
        "f"
    )
    results = [("Cast(r, a, k)", spaced(x.astype(STORAGE[target]), 4))]
    ROWS.append(each_register(results, "float", target, x, ALL))

powers = np.arange(1, 129, dtype="uint8").view(STORAGE["fp8_e8m0_t"])
wide, narrow = powers.astype(STORAGE["bfloat16_t"]), spaced(powers.view("uint8"), 2)
ROWS.append(each_register([("Cast(r, a, k)", wide)], "fp8_e8m0_t", "bfloat16_t", narrow, ALL))
above = (wide.astype("f") * 1.75).astype(wide.dtype)
above[:2], narrow = (np.inf, np.nan), np.append(np.uint8([0xFE, 0, 0xFF, 0]), narrow[4:])
ROWS.append(each_register([("Cast(r, a, k)", narrow)], "bfloat16_t", "fp8_e8m0_t", above, ALL))
x = RNG.integers(-8, 8, 128).astype("int16")
results = [("Cast(r, a, k)", spaced(nibbles(x.astype("uint8") & 15), 4))]
ROWS.append(each_register(results, "int16_t", "int4x2_t", x, ALL))

# To whole numbers of the same type.
for t in ("float", "half", "bfloat16_t"):
    x, results = telling_values(t, "int16_t", COUNT, RNG), []
    for mode in FIVE.split():
        expected, name = encoded(ROUNDINGS[mode](decoded(x, t)), t), ROUND_MODES[mode]
        results += spelled(f"Truncate<{t},RoundMode::CAST_{name}> asc_{name.lower()}", "r, a, k", expected)
        results.append((f"vtrc(r, a, ROUND_{BUILT_IN_MODES[mode]}, k)", expected))
    ROWS.append(each_register(results, t, t, x, ALL))

# Arithmetic with a cast in it.
x, results = drawn("half"), []
for slot, suffix, part in ((0, "", "EVEN"), (1, "_v2", "ODD")):
    expected, kind = np.exp(x[slot::2].astype("f") - 1), f"<float,half,RegLayout({slot})>"
    results += spelled(f"ExpSub{kind} FusedExpSub{kind} asc_exp_sub{suffix}", "r, a, b, k", expected, 1e-6)
    results.append((f"vexpdif(r, a, b, k, PART_{part})", expected, 1e-6))
ROWS.append(row(results, "RegTensor<float> r; auto a = get(x), b = a; Duplicate(b, 1); auto k = all();", x=x))
x, results = np.arange(64, dtype="float32") + 1024.25, []
x[::2] += 0.25
for slot, suffix in enumerate(("", "_v2")):
    expected = spaced(encoded(converted(2 * x, "half", "rna"), "half"), 2, slot)
    kind = f"<half,float,float,RegLayout({slot})>"
    results += spelled(f"MulsCast{kind} FusedMulsCast{kind} asc_muls{suffix}", "r, a, 2.0f, k", expected)
ROWS.append(each_register(results, "float", "half", x, ALL))
