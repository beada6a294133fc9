"""Comparing an output with what the reference expects."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from tilewright.cases.contents import Array, limits, pieces
from tilewright.cases.precision import PRECISIONS, plain_rtol, typical_magnitude
from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError
from tilewright.core.prototype import Shape, TensorType

_KEPT_RUNS = 8
_SUBNORMAL_ERRORS = {"float16": 2 * 2.0**-24, "float32": 8 * 2.0**-149}
POISON = b"\xa5\x7f"  # What the runtime fills new memory with (native/src/machine/pages.cpp).


@dataclass(frozen=True)
class Tolerance:
    """An element passes if `abs(actual - expected) <= atol + rtol * abs(expected)`.

    What is None is chosen from the dtypes and the data. `max_mismatch` is how many elements of
    an output may fail: a count if it is an int, and a fraction if it is a float.
    """

    rtol: float | None = None
    atol: float | None = None
    max_mismatch: int | float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise InputError("cases.bad_tolerance", name=name, value=repr(value))
        if isinstance(self.max_mismatch, float) and self.max_mismatch > 1:
            raise InputError("cases.mismatch_fraction_too_large", value=self.max_mismatch)

    @property
    def is_automatic(self) -> bool:
        return self.rtol is None and self.atol is None

    def overlaid(self, top: "Tolerance") -> "Tolerance":
        """With whatever `top` states in place of this one's own."""
        return replace(self, **{name: value for name, value in vars(top).items() if value is not None})


@dataclass(frozen=True)
class Mismatch:
    """One wrong element. `offset` counts elements from the start of the tensor."""

    offset: int
    actual: complex
    expected: complex


@dataclass(frozen=True)
class Comparison:
    """`wrong_runs` are the first stretches of wrong elements, as offsets; `last_wrong` ends the last one.

    `max_abs_error` is infinite if a wrong element is NaN or infinite, or should be. `unwritten` counts the
    wrong elements that still hold what new memory is filled with, which nothing excuses. `has_finite` is
    whether the reference gives any finite value. After a `second_look`, `rtol` and `atol` are not all that
    was allowed.
    """

    name: str
    shape: Shape
    matches: bool
    mismatches: int
    max_abs_error: float
    rtol: float
    atol: float
    first: Mismatch | None = None
    wrong_runs: tuple[range, ...] = ()
    last_wrong: int = 0
    unwritten: int = 0
    has_finite: bool = True
    only_written: bool = False
    second_look: bool = False

    @property
    def is_whole(self) -> bool:
        """Whether every element was compared and passed, against a reference that says something."""
        return not (self.mismatches or self.only_written) and (self.has_finite or not math.prod(self.shape))


def parse_max_mismatch(text: str) -> int | float:
    """`3` is a count; `0.001` and `0.1%` are fractions."""
    text = text.strip()
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else int(text) if text.isdigit() else float(text)
    except ValueError:
        raise InputError("cases.bad_max_mismatch", text=text) from None


def compare(
    name: str,
    actual: Array,
    expected: Array,
    tolerance: Tolerance,
    inputs: Iterable[TensorType] = (),
    *,
    second_look: Callable[[Array], None] | None = None,
    only_written: bool = False,
) -> Comparison:
    """Compare arrays of one size. `second_look` may clear elements in the flat mask of those that fail."""
    dtype = parse_dtype(actual.dtype)
    is_float = dtype.name in PRECISIONS
    rtol, atol = 0.0, tolerance.atol or 0.0
    if is_float:
        output = TensorType(dtype, actual.shape)
        rtol = plain_rtol(output, inputs) if tolerance.rtol is None else tolerance.rtol
        atol = rtol * typical_magnitude(expected) if tolerance.atol is None else tolerance.atol

    got, wanted = actual.reshape(-1), expected.reshape(-1)
    wrong, unwritten = np.zeros(got.size, bool), np.zeros(got.size, bool)
    max_abs_error = 0.0
    with np.errstate(all="ignore"):
        for piece in pieces(got.size):
            if is_float:
                errors, failed = _float_errors(got[piece], wanted[piece], rtol, atol)
            else:
                errors, failed = _integer_errors(got[piece], wanted[piece], atol)
            wrong[piece][failed] = True
            largest = errors.max(initial=0)
            if only_written:
                skipped = _is_poison(got[piece])
                errors[skipped], wrong[piece][skipped] = 0, False
            elif np.isnan(largest) if is_float else largest:
                unwritten[piece] = _is_unwritten(got[piece]) & (errors != 0)
                wrong[piece] &= ~unwritten[piece]
            max_abs_error = max(max_abs_error, float(errors.max(initial=0, where=np.isfinite(errors))))
        if second_look and wrong.any():
            second_look(wrong)
    if unwritten_count := int(np.count_nonzero(unwritten)):
        wrong |= unwritten

    mismatches, last_wrong = int(np.count_nonzero(wrong)), 0
    runs: list[range] = []
    for piece in pieces(got.size if mismatches else 0):
        if (offsets := piece.start + np.flatnonzero(wrong[piece])).size:
            if not (np.isfinite(got[offsets]).all() and np.isfinite(wanted[offsets]).all()):
                max_abs_error = math.inf
            last_wrong = int(offsets[-1])
            _extend_runs(runs, offsets)
    allowed = (tolerance.max_mismatch or 0) * (got.size if isinstance(tolerance.max_mismatch, float) else 1)
    return Comparison(
        name,
        actual.shape,
        mismatches <= allowed and not unwritten_count,
        mismatches,
        max_abs_error,
        rtol,
        atol,
        first=Mismatch(runs[0][0], got[runs[0][0]].item(), wanted[runs[0][0]].item()) if runs else None,
        wrong_runs=tuple(runs),
        last_wrong=last_wrong,
        unwritten=unwritten_count,
        has_finite=any(np.isfinite(wanted[piece]).any() for piece in pieces(wanted.size)),
        only_written=only_written,
        second_look=second_look is not None,
    )


def _float_errors(actual: Array, expected: Array, rtol: float, atol: float) -> tuple[Array, Array]:
    """Each element's error, and the positions of those that fail."""
    got = actual.astype(
        np.result_type(np.float64, expected.dtype, complex if actual.dtype.kind == "c" else float)
    )
    errors = abs(got - expected)
    # NaN and infinities fail this test, and are looked at below.
    doubtful = np.flatnonzero(~(errors - rtol * abs(expected) <= atol) | np.isinf(expected))
    got, wanted = got[doubtful], expected[doubtful]
    passes = (got == wanted) | (np.isnan(got) & np.isnan(wanted))
    if got.dtype.kind == "f":
        largest = limits(parse_dtype(actual.dtype))[1]
        overflows = np.isinf(got) & (np.sign(got) * wanted * (1 + rtol) >= largest)
        passes |= overflows | (got == wanted.astype(actual.dtype).astype(got.dtype))
        # Among subnormal numbers a rounding is no longer relative to the value.
        passes |= errors[doubtful] <= (_SUBNORMAL_ERRORS.get(actual.dtype.name, 0) if rtol else 0)
    return errors, doubtful[~passes]


def _integer_errors(actual: Array, expected: Array, atol: float) -> tuple[Array, Array]:
    if actual.dtype.kind == "b":
        actual = actual.view(np.uint8)  # So that a byte of 2 or 255 is seen as it is.
    errors = abs(actual.astype(np.float64) - expected)
    # Only an exact test tells neighbouring 64-bit numbers apart.
    return errors, np.flatnonzero(~(errors <= atol) if atol >= 1 else actual != expected)


def _is_poison(part: Array) -> Array:
    pattern = np.frombuffer(POISON * part.nbytes, np.uint8, part.nbytes)
    return np.asarray((part.view(np.uint8) == pattern).reshape(part.size, -1).all(axis=1))


def _is_unwritten(part: Array) -> Array:
    """A small integer may equal the fill by chance, so it counts only if its whole word of 4 bytes does."""
    is_poison = _is_poison(part)
    if part.dtype.kind in "iub" and (per_word := 4 // part.itemsize) > 1:
        words = np.pad(is_poison, (0, -part.size % per_word)).reshape(-1, per_word)
        return words.all(axis=1).repeat(per_word)[: part.size]
    return is_poison


def _extend_runs(runs: list[range], offsets: Array) -> None:
    ends = np.flatnonzero(np.diff(offsets) != 1)[:_KEPT_RUNS].tolist()
    if len(ends) < _KEPT_RUNS:
        ends.append(offsets.size - 1)
    for first, last in zip([0, *(end + 1 for end in ends)], ends, strict=False):
        if runs and runs[-1].stop == offsets[first]:
            runs[-1] = range(runs[-1].start, int(offsets[last]) + 1)
        elif len(runs) < _KEPT_RUNS:
            runs.append(range(int(offsets[first]), int(offsets[last]) + 1))
