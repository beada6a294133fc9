"""Conversions between all the types of Ascend 950, by the rules of the vendor's page on Reg::Cast."""

import ml_dtypes
import numpy as np
from support.ascend950.rows import wrapped
from support.ub import DTYPES

# A long double holds every integer of 64 bits.
EXACT = np.longdouble
ROUNDINGS = {
    "rn": np.rint,
    "rna": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "rd": np.floor,
    "ru": np.ceil,
    "rz": np.trunc,
    "ro": lambda x: np.where(np.floor(x) % 2 == 1, np.floor(x), np.ceil(x)),
}
ROUND_MODES = {"rn": "RINT", "rna": "ROUND", "rd": "FLOOR", "ru": "CEIL", "rz": "TRUNC", "ro": "ODD"}
STORAGE = DTYPES | {
    "fp8_e4m3fn_t": np.dtype(ml_dtypes.float8_e4m3fn),
    "fp8_e5m2_t": np.dtype(ml_dtypes.float8_e5m2),
    "fp8_e8m0_t": np.dtype(ml_dtypes.float8_e8m0fnu),
}


def _hifloat(code):
    """ml_dtypes has no hifloat8. By the reference's table, a prefix says how wide the exponent is."""
    bits, sign = f"{code & 127:07b}", -1 if code & 128 else 1
    if bits.startswith("0000"):
        return sign * 2.0 ** (int(bits, 2) - 23) if code & 7 else np.nan if code else 0.0
    widths = {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0}
    prefix, width = next(each for each in widths.items() if bits.startswith(each[0]))
    field, fraction = bits[len(prefix) :][:width], bits[len(prefix) + width :]
    exponent = int("1" + field[1:], 2) * (-1 if field[0] == "1" else 1) if width else 0
    value = 2.0**exponent * (1 + int(fraction, 2) / 2 ** len(fraction))
    return sign * (value if value <= 2**15 else np.inf)


# The value of each code, for the types that are kept as codes here. Those of 4 bits take a byte each.
CODES = {
    "hifloat8_t": np.array([_hifloat(code) for code in range(256)]),
    "fp4x2_e2m1_t": np.arange(16, dtype="uint8").view(ml_dtypes.float4_e2m1fn).astype(float),
    "fp4x2_e1m2_t": np.append(np.arange(8) / 4, np.arange(8) / -4),
    "int4x2_t": np.roll(np.arange(-8.0, 8), 8),
}


def is_integer(c_type):
    return "int" in c_type


def is_packed(c_type):
    return "4x2" in c_type


def limits(c_type):
    if c_type in CODES:
        finite = CODES[c_type][np.isfinite(CODES[c_type])]
        return finite.min(), finite.max()
    info = (np.iinfo if is_integer(c_type) else ml_dtypes.finfo)(STORAGE[c_type])
    return (info.min, info.max) if is_integer(c_type) else (float(info.min), float(info.max))


def decoded(stored, c_type):
    if c_type in CODES:
        return CODES[c_type][stored].astype(EXACT)
    return (stored if is_integer(c_type) else stored.astype(float)).astype(EXACT)


def encoded(values, c_type):
    """The type holds each of them."""
    if c_type not in CODES:
        return (
            wrapped(values, STORAGE[c_type])
            if is_integer(c_type)
            else values.astype("f").astype(STORAGE[c_type])
        )
    if is_integer(c_type):
        return wrapped(values, "uint8") & 15
    codes = {repr(value): code for code, value in enumerate(CODES[c_type].tolist())}
    return np.uint8([codes.get(repr(value), 0) for value in values.astype(float).tolist()])


def nibbles(codes):
    return codes[::2] | codes[1::2] << 4


def last_place(values, c_type):
    exponent = np.frexp(values)[1] - 1
    if c_type == "hifloat8_t":
        fraction_bits, least = 3 - np.digitize(abs(exponent), [4, 8, 16]), -22
    elif is_packed(c_type):
        fraction_bits, least = 1 if "m1" in c_type else 2, 0
    else:
        info = ml_dtypes.finfo(STORAGE[c_type])
        fraction_bits, least = info.nmant, info.minexp
    return np.ldexp(EXACT(1), np.maximum(exponent, least) - fraction_bits)


@np.errstate(all="ignore")
def rounded(values, c_type, mode):
    """To the type's precision, with no upper limit."""
    unit = 1 if is_integer(c_type) else last_place(values, c_type)
    return ROUNDINGS[mode](values / unit) * unit


@np.errstate(all="ignore")
def converted(values, c_type, mode="rn", saturates=False):
    """The values that the type holds afterwards; integers are not yet cut to its bits."""
    values = np.asarray(values, EXACT)
    near, (low, high) = rounded(values, c_type, mode), map(EXACT, limits(c_type))
    limited = np.where(np.isnan(near), 0, near.clip(low, high))
    if saturates or c_type.startswith("fp4"):
        return limited
    if is_integer(c_type):
        return np.where(np.isfinite(near), near, limited)
    # As in IEEE 754, rounding towards zero keeps a finite value finite.
    inwards = np.isfinite(values) & np.where(near > 0, mode in ("rz", "ro", "rd"), mode in ("rz", "ro", "ru"))
    return np.where(abs(near) > high, np.where(inwards, limited, near * np.inf), near)


@np.errstate(all="ignore")
def telling_values(source, target, count, rng):
    """Values of `source` at the limits of both types, at ties of `target`, and anywhere."""
    if source in CODES or STORAGE[source].itemsize == 1:
        codes = np.resize(rng.permutation(16 if is_packed(source) else 256), count).astype("uint8")
        return codes if source in CODES else codes.view(STORAGE[source])
    largest = min(limits(source)[1], 2 * limits(target)[1])
    signs = rng.choice([-1, 1], count)
    anywhere = signs * np.exp2(
        rng.uniform(-26 * (not is_integer(source + target)), np.log2(float(largest)), count)
    )
    below = rounded(anywhere.astype(EXACT), target, "rz")
    unit = 1 if is_integer(target) else last_place(below, target)
    values = below + unit * rng.choice([0, 0.25, 0.5, 0.5, 0.75], count) * signs
    edges = [0, -0.0, 0.5, -0.5, 1.5, -2.5, np.nan, np.inf, -np.inf, *limits(source)]
    edges += [EXACT(limit) * factor for limit in limits(target) for factor in (1, 1.0001, 1.1, 2.3)]
    values[: len(edges)] = edges
    return encoded(converted(rng.permutation(values), source, saturates=is_integer(source)), source)
