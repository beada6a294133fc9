"""A row tries many calls on the same registers in one launch, and each has its own expected result."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from support.lanes import assert_same
from support.registers import line
from support.ub import Line, blank


class Result(NamedTuple):
    call: str
    expected: np.ndarray
    rtol: float = 0


@dataclass(frozen=True)
class Row:
    line: Line
    results: list[Result]

    def __str__(self):
        return self.results[0].call[:60]

    def check(self):
        ran = self.line.run()
        assert ran.kinds == [], ran.faults
        parts = (np.split(each, len(self.results)) for each in (ran["z"], ran.undefined("z")))
        wrong = []
        for (call, expected, rtol), data, undefined in zip(self.results, *parts, strict=True):
            try:
                assert not undefined[: expected.nbytes].any(), "it is undefined"
                compare(data[: expected.nbytes].view(expected.dtype), expected, rtol)
            except AssertionError as error:
                wrong.append(f"{call}: {error}")
        assert not wrong, "\n".join(wrong)


def compare(actual, expected, rtol):
    if rtol:
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol)
    else:
        assert_same(actual, expected)


def row(results, /, start="", each="$; put(out, r);", *, old=None, make=line, **values):
    """After `start`, `each` runs with every call in the place of `$`.

    It leaves the result in the bytes `out`, which begin as `old` or else undefined.
    `make` takes the whole code: by default it runs inside a vector function.
    """
    results = [Result(*result) for result in results]
    size = -(-max(result.expected.nbytes for result in results) // 32) * 32
    z = blank(size * len(results), "uint8_t") if old is None else np.tile(old.view("uint8"), len(results))
    cases = "".join(f"\ncase {number}: {{ {result.call}; }} break;" for number, result in enumerate(results))
    body = each.replace("$", f"switch (call) {{{cases} }}")
    loop = f"for (int call = 0; call < {len(results)}; ++call) {{ auto out = z[call * {size}]; {body} }}"
    return Row(make(f"{start} {loop}", z=z, **values), results)


def spelled(names, arguments, expected, rtol=0):
    """The same call under each of its names."""
    return [Result(f"{name}({arguments})", expected, rtol) for name in names.split()]


def padded(values, nbytes=256):
    """At the front of a register of zeros."""
    values = np.atleast_1d(values)
    return np.append(values, np.zeros(nbytes // values.itemsize - len(values), values.dtype))


def spaced(values, step, slot=0):
    result = np.zeros(len(values) * step, values.dtype)
    result[slot::step] = values
    return result


def interleaved(a, b):
    return np.stack([a, b], axis=1).ravel()


def packed(on, width=1):
    """The bytes of a mask that enables these lanes."""
    return np.packbits(spaced(np.asarray(on, bool), width), bitorder="little")


def wrapped(integers, dtype):
    """Python's integers, cut to the bits of `dtype`."""
    size = np.dtype(dtype).itemsize
    return np.array([int(each) % 2 ** (8 * size) for each in integers], f"u{size}").view(dtype)
