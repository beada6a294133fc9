"""The geometry of vector calls in NumPy, and seeded values, for tests of the instructions."""

from dataclasses import dataclass

import numpy as np
from support.ub import DTYPES, Bits

SIZE = 2048
STRIDES = ("b0", "b1", "b2", "r0", "r1", "r2")
# How each form passes its extent, and the C++ to run first and last.
FORMS = {
    "count": ("n", "", ""),
    "mask": ("mask, repeats", "", ""),
    "bits": ("bits, repeats", "", ""),
    "preset": ("MASK_PLACEHOLDER, repeats", "SetVectorMask<half>(bits[1], bits[0]);", ""),
    "counter": (
        "MASK_PLACEHOLDER, 1",
        "SetMaskCount(); SetVectorMask<half, MaskMode::COUNTER>(n);",
        "SetMaskNorm(); ResetMask();",
    ),
}
NUMBERS = {"n": 0, "mask": 0, "repeats": 0, "bits": Bits(), **dict.fromkeys(STRIDES, 0)}


def draw(rng, c_type, count=SIZE, low=-8.0, high=8.0):
    dtype = DTYPES[c_type]
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, endpoint=True)
    return rng.uniform(low, high, count).astype(dtype)


def zeros(c_type, count=SIZE):
    return np.zeros(count, DTYPES[c_type])


def in_form(form, name, types, arguments):
    """A call in one of FORMS. In `arguments`, EXTENT is the extent, and a count leaves [...] out."""
    extent, before, after = FORMS[form]
    head, _, rest = arguments.partition("[")
    strides, _, tail = rest.partition("]")
    arguments = (head + ("" if form == "count" else strides) + tail).replace("EXTENT", extent)
    template = f"<{types}, false>" if before else ""
    return f"{before} {name}{template}({arguments}); {after}".strip()


@dataclass(frozen=True)
class Geometry:
    """Operand 0 is the result, whose blocks never land on each other."""

    form: str
    width: int
    numbers: dict
    active: np.ndarray  # by repeat and lane

    @classmethod
    def drawn(cls, rng, form, width):
        repeats, mask = int(rng.integers(1, 4)), int(rng.integers(1, width + 1))
        count = int(rng.integers(1, (11 if form == "count" else 3) * width)) | 1
        chosen = rng.random(width) < rng.choice([0.2, 0.9])
        chosen[rng.integers(width)] = True
        block = int(rng.integers(1, 3))
        strides = [block, *rng.integers(0, 3, 2), 8 * block + rng.integers(0, 3), *rng.integers(0, 12, 2)]
        if form in ("count", "counter"):
            active = np.arange(-(-count // width) * width).reshape(-1, width) < count
        else:
            active = np.tile(np.arange(width) < mask if form == "mask" else chosen, (repeats, 1))
        bits = Bits(sum(1 << int(lane) for lane in np.flatnonzero(chosen)))
        numbers = {"n": count, "mask": mask, "repeats": repeats, "bits": bits}
        return cls(form, width, numbers | dict(zip(STRIDES, map(int, strides), strict=True)), active)

    def grid(self, operand, dtype):
        """The index of the element in each repeat and lane."""
        repeat, lane = np.indices(self.active.shape)
        if self.form == "count":
            return repeat * self.width + lane
        per_block = 32 // dtype.itemsize
        block = repeat * self.numbers[f"r{operand}"] + lane // per_block * self.numbers[f"b{operand}"]
        return block * per_block + lane % per_block

    def places(self, operand, dtype):
        return self.grid(operand, dtype)[self.active]


def geometries(form, *c_types, count=4):
    """Yields a generator of random numbers with each."""
    rng = np.random.default_rng(list(f"{form} {c_types}".encode()))
    width = 256 // max(2, *(DTYPES[c_type].itemsize for c_type in c_types))
    for _ in range(count):
        yield rng, Geometry.drawn(rng, form, width)


def only(values, places):
    """With every other element undefined, so that a stray read shows."""
    return np.ma.masked_array(values, mask=~np.isin(np.arange(len(values)), places))


def assert_same(actual, expected):
    """Bit for bit, except that all NaNs are one."""
    expected = np.asarray(expected)
    assert actual.dtype == expected.dtype
    bits = f"u{actual.itemsize}"
    both_nan = (actual != actual) & (expected != expected)
    wrong = np.flatnonzero((actual.view(bits) != expected.view(bits)) & ~both_nan)[:8]
    assert wrong.size == 0, f"at {wrong}: {actual[wrong]} instead of {expected[wrong]}"
