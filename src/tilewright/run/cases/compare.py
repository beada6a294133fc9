"""Comparing an output with what the reference expects."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError
from tilewright.core.prototype import Shape, TensorType
from tilewright.run.cases.contents import Array, limits, pieces

# For each dtype: the default rtol, which is a few roundings, and the relative size of one rounding.
_PRECISION = {
    "float16": (2e-3, 2.0**-11),
    "bfloat16": (1e-2, 2.0**-8),
    "float32": (5e-5, 2.0**-24),
    "complex64": (5e-5, 2.0**-24),
    "float64": (1e-12, 2.0**-53),
}
_LONG_SUM_RTOL = 1e-2  # However long a sum is, an error above this is a defect.
_SAMPLE_ELEMENTS = 10_007
_KEPT_RUNS = 8
_POISON = b"\xa5\x7f"  # What the runtime fills new memory with (native/src/machine/pages.cpp).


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
                raise InputError(f"{name} must be a finite number that is not negative, not {value!r}")
        if isinstance(self.max_mismatch, float) and self.max_mismatch > 1:
            raise InputError(
                f"max_mismatch is a whole count, or a fraction up to 1.0, not {self.max_mismatch}"
            )

    @property
    def is_automatic(self) -> bool:
        return self.rtol is None and self.atol is None


@dataclass(frozen=True)
class Mismatch:
    """One wrong element. `offset` counts elements from the start of the tensor."""

    offset: int
    actual: complex
    expected: complex


@dataclass(frozen=True)
class Comparison:
    """`wrong_runs` are the first stretches of wrong elements, as offsets; `last_wrong` ends the last one.

    `max_abs_error` is infinite if a wrong element is NaN or infinite, or should be.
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


def parse_max_mismatch(text: str) -> int | float:
    """`3` is a count; `0.001` and `0.1%` are fractions."""
    text = text.strip()
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else int(text) if text.isdigit() else float(text)
    except ValueError:
        raise InputError(f"max_mismatch is a count (3) or a fraction (0.001, 0.1%), not {text!r}") from None


def default_rtol(output: TensorType, inputs: Iterable[TensorType]) -> float:
    """That of the coarsest float type involved, or more where each result sums many elements."""
    tensors = [output, *inputs]
    rtol, rounding = max(_PRECISION[each.dtype.name] for each in tensors if each.dtype.name in _PRECISION)
    terms = max(each.size for each in tensors) / max(output.size, 1)
    return max(rtol, min(rounding * math.sqrt(terms), _LONG_SUM_RTOL))


def typical_magnitude(array: Array) -> float:
    """The upper quartile of a sample's magnitudes, which neither zeros nor a few huge values can move."""
    flat = array.reshape(-1)
    if flat.size > _SAMPLE_ELEMENTS:
        flat = flat[np.random.default_rng(0).integers(0, flat.size, _SAMPLE_ELEMENTS)]
    magnitudes = abs(flat.astype(np.complex128))
    magnitudes = np.sort(magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)])
    return float(magnitudes[3 * (magnitudes.size - 1) // 4]) if magnitudes.size else 0.0


def compare(
    name: str,
    actual: Array,
    expected: Array,
    tolerance: Tolerance,
    inputs: Iterable[TensorType] = (),
    *,
    sensitivity: Array | None = None,
    only_written: bool = False,
) -> Comparison:
    """Compare arrays of one size. `sensitivity` widens the tolerance where rounding is magnified."""
    dtype = parse_dtype(actual.dtype)
    is_float = dtype.name in _PRECISION
    rtol, atol = 0.0, tolerance.atol or 0.0
    if is_float:
        rtol = (
            default_rtol(TensorType(dtype, actual.shape), inputs)
            if tolerance.rtol is None
            else tolerance.rtol
        )
        atol = rtol * typical_magnitude(expected) if tolerance.atol is None else tolerance.atol

    got, wanted = actual.reshape(-1), expected.reshape(-1)
    mismatches, max_abs_error, last_wrong = 0, 0.0, 0
    runs: list[range] = []
    for piece in pieces(got.size):
        with np.errstate(all="ignore"):
            if is_float:
                extra = 0 if sensitivity is None else 2 * rtol * sensitivity.reshape(-1)[piece]
                errors, wrong = _float_errors(got[piece], wanted[piece], rtol, atol + extra)
            else:
                errors, wrong = _integer_errors(got[piece], wanted[piece], atol)
        if only_written:
            unwritten = _is_poison(got[piece])
            errors[unwritten], wrong = 0, wrong[~unwritten[wrong]]
        max_abs_error = max(max_abs_error, float(errors.max(initial=0, where=np.isfinite(errors))))
        if wrong.size:
            max_abs_error = max_abs_error if np.isfinite(errors[wrong]).all() else math.inf
            mismatches += wrong.size
            last_wrong = piece.start + int(wrong[-1])
            _extend_runs(runs, piece.start + wrong)

    allowed = (tolerance.max_mismatch or 0) * (got.size if isinstance(tolerance.max_mismatch, float) else 1)
    first = Mismatch(runs[0][0], got[runs[0][0]].item(), wanted[runs[0][0]].item()) if runs else None
    matches = mismatches <= allowed
    return Comparison(
        name, actual.shape, matches, mismatches, max_abs_error, rtol, atol, first, tuple(runs), last_wrong
    )


def _float_errors(actual: Array, expected: Array, rtol: float, atol: float | Array) -> tuple[Array, Array]:
    """Each element's error, and the positions of those that fail."""
    got = actual.astype(
        np.result_type(np.float64, expected.dtype, complex if actual.dtype.kind == "c" else float)
    )
    errors = abs(got - expected)
    # NaN and infinities fail this test, and are looked at below.
    doubtful = np.flatnonzero(~(errors - rtol * abs(expected) <= atol))
    got, wanted = got[doubtful], expected[doubtful]
    passes = (got == wanted) | (np.isnan(got) & np.isnan(wanted))
    if got.dtype.kind == "f":
        largest = limits(parse_dtype(actual.dtype))[1]
        overflows = np.isinf(got) & (np.sign(got) * wanted * (1 + rtol) >= largest)
        passes |= overflows | (got == wanted.astype(actual.dtype).astype(got.dtype))
        # Among subnormal numbers a rounding is no longer relative to the value.
        passes |= errors[doubtful] <= (2.0**-23 if rtol and actual.dtype == np.float16 else 0)
    return errors, doubtful[~passes]


def _integer_errors(actual: Array, expected: Array, atol: float) -> tuple[Array, Array]:
    if actual.dtype.kind == "b":
        actual = actual.view(np.uint8)  # So that a byte of 2 or 255 is seen as it is.
    errors = abs(actual.astype(np.float64) - expected)
    # Only an exact test tells neighbouring 64-bit numbers apart.
    return errors, np.flatnonzero(~(errors <= atol) if atol >= 1 else actual != expected)


def _is_poison(part: Array) -> Array:
    pattern = np.frombuffer(_POISON * part.nbytes, np.uint8, part.nbytes)
    return np.asarray((part.view(np.uint8) == pattern).reshape(part.size, -1).all(axis=1))


def _extend_runs(runs: list[range], offsets: Array) -> None:
    ends = np.flatnonzero(np.diff(offsets) != 1)[:_KEPT_RUNS].tolist()
    if len(ends) < _KEPT_RUNS:
        ends.append(offsets.size - 1)
    for first, last in zip([0, *(end + 1 for end in ends)], ends, strict=False):
        if runs and runs[-1].stop == offsets[first]:
            runs[-1] = range(runs[-1].start, int(offsets[last]) + 1)
        elif len(runs) < _KEPT_RUNS:
            runs.append(range(int(offsets[first]), int(offsets[last]) + 1))
