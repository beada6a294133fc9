"""Whether a run's outputs are what the reference expects, allowing for the rounding of a right kernel."""

import functools
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tilewright.cases.case import Case
from tilewright.cases.compare import Comparison, Tolerance, compare
from tilewright.cases.contents import PIECE_ELEMENTS, Array, bounds_of, new_array
from tilewright.cases.expected import Oracle, evaluate, is_elementwise, widened
from tilewright.cases.precision import FLOAT, HALF, coarsest, plain_rtol, typical_magnitude
from tilewright.cases.rounding import Arithmetic
from tilewright.cases.second_look import Doubts, SecondLook
from tilewright.cases.specs import TensorSpec
from tilewright.core.dtypes import DType, parse_dtype
from tilewright.core.errors import InputError
from tilewright.core.faults import ESTIMATE, HF32, Fault
from tilewright.core.memory import require_memory
from tilewright.core.messages import Message
from tilewright.core.prototype import TensorType

_ESTIMATE_ERROR = 2.0**-8
_MAX_STRICT_ELEMENTS = 2**22  # Above this, calling the whole reference again is kept for clear differences.


def judge(
    case: Case,
    oracle: Oracle,
    actual: Mapping[str, Array],
    expected: Mapping[str, Array],
    *,
    partial: bool = False,
    faults: Iterable[Fault] = (),
) -> list[Comparison]:
    """`case` is bound. After a `partial` launch only what was written is compared.

    `faults` tell whether the kernel ran Rsqrt or Reciprocal, or multiplied in HF32.
    """
    facts = {fault.kind: fault.facts for fault in faults}
    # Each of a product's two factors is off by up to half of its last bit.
    product_error = 2.0 ** -facts[HF32]["bits"] if HF32 in facts else 0.0
    review = _Review(case, oracle, _ESTIMATE_ERROR * (ESTIMATE in facts), product_error, partial)
    return [review.verdict(name, actual[name], wanted) for name, wanted in expected.items()]


class _Review:
    """Takes a second look at the elements that fail the tolerance of their own dtype."""

    def __init__(
        self, case: Case, oracle: Oracle, estimate_error: float, product_error: float, partial: bool
    ) -> None:
        self._product_error = product_error
        self._case, self._oracle, self._estimate_error, self._partial = case, oracle, estimate_error, partial

    def verdict(self, name: str, actual: Array, expected: Array) -> Comparison:
        """NumPy's x @ y wraps round in int8, which a kernel with a wider output is right not to do."""
        found = self._compared(name, actual, expected)
        narrow = [
            key
            for key, each in self._oracle.input_types.items()
            if each.dtype.kind in ("int", "uint") and each.dtype.size < actual.itemsize
        ]
        if narrow and not found.matches:
            with suppress(InputError):  # Such a reference needs its inputs' own type.
                oracle = replace(self._oracle, as_int64=narrow)
                exact = evaluate(oracle, self._inputs).get(name)
                if exact is not None and exact.shape == expected.shape and np.any(exact != expected):
                    review = _Review(
                        self._case, oracle, self._estimate_error, self._product_error, self._partial
                    )
                    return min(found, review._compared(name, actual, exact), key=lambda each: each.mismatches)
        return found

    def _compared(self, name: str, actual: Array, expected: Array) -> Comparison:
        tolerance, dtype, second_look = self._case.tolerance_of(name), parse_dtype(actual.dtype), None
        if tolerance.is_automatic and (arithmetic := self._arithmetic(dtype)):
            own = coarsest([dtype])
            tolerance = Tolerance(own.rtol if own else 0, 0, tolerance.max_mismatch)
            second_look = functools.partial(self._clear, name, actual, expected, arithmetic)
        types = self._oracle.input_types.values()
        return compare(
            name, actual, expected, tolerance, types, second_look=second_look, only_written=self._partial
        )

    def _arithmetic(self, output: DType) -> Arithmetic | None:
        """None for an operator that has only integers, and so no reason to round."""
        working = coarsest([output, *(each.dtype for each in self._oracle.input_types.values())])
        if not (working or any(isinstance(each, float) for each in self._oracle.attributes.values())):
            return None
        working = working or FLOAT
        # No Cast makes an 8-bit integer from a float: it goes through half.
        before_integer = max(working, HALF) if output.name in ("int8", "uint8") else working
        return Arithmetic(
            working,
            coarsest([output]) or working,
            before_integer,
            self._estimate_error,
            product_error=self._product_error,
        )

    def _clear(self, name: str, actual: Array, expected: Array, arithmetic: Arithmetic, wrong: Array) -> None:
        """Take out of the flat mask `wrong` what rounding explains."""
        output = TensorType(parse_dtype(actual.dtype), actual.shape)
        types = self._oracle.input_types.values()
        own = coarsest([output.dtype])
        typical = typical_magnitude(expected)
        rtol = plain_rtol(output, types) + self._estimate_error + 4 * self._product_error if own else 0
        got, wanted = actual.reshape(-1), expected.reshape(-1)
        reduces = any(each.size > output.size for each in types)

        def plainly_allowed(offsets: Array) -> Array:
            return np.asarray(rtol * (abs(wanted[offsets].astype(complex)) + typical))

        def look(offsets: Array, inputs: Mapping[str, Array], places: Array) -> None:
            allowed = (own.rtol + self._estimate_error if own else 0) * abs(wanted[offsets].astype(complex))
            doubts = Doubts(name, inputs, places, widened(got[offsets]), wanted[offsets], allowed)
            second = SecondLook(self._oracle, arithmetic, doubts)
            if not second.follow_steps():
                second.move_inputs(plainly_allowed(offsets), self._scales(), reduces=reduces)
            if expected.dtype.kind in "iu" and second.wrong.any():
                second.allow_order_of_ties()
            wrong[offsets] = second.wrong

        if all(each.size in (1, output.size) for each in types) and is_elementwise(self._oracle):
            flat = {
                key: each.reshape(() if each.size == 1 < output.size else -1)
                for key, each in self._inputs.items()
            }
            for start in range(0, wrong.size, 16 * PIECE_ELEMENTS):
                offsets = start + np.flatnonzero(wrong[start : start + 16 * PIECE_ELEMENTS])
                if offsets.size:
                    inputs = {
                        key: widened(each[offsets] if each.ndim else each) for key, each in flat.items()
                    }
                    look(offsets, inputs, np.arange(offsets.size))
                if np.count_nonzero(wrong[offsets]) > max(offsets.size // 2, PIECE_ELEMENTS):
                    return  # The verdict is clear, and only the count could change.
            return

        elements = sum(each.size for each in types)
        offsets = np.flatnonzero(wrong)
        if own:
            # What is lost in one step on a typical element is not worth more calls of the whole reference.
            slight = min(own.noise, 16 * own.rounding) / 2 * typical
            allowed = plainly_allowed(offsets) if elements > _MAX_STRICT_ELEMENTS else slight
            wrong[offsets] = ~(
                abs(widened(got[offsets]) - wanted[offsets]) <= np.nan_to_num(allowed, posinf=0)
            )
            offsets = np.flatnonzero(wrong)
        if offsets.size and (elements <= _MAX_STRICT_ELEMENTS or offsets.size <= max(wrong.size // 2, 1)):
            require_memory(Message("cases.second_look"), 32 * elements)
            look(offsets, {key: widened(each) for key, each in self._inputs.items()}, offsets)

    @functools.cached_property
    def _inputs(self) -> dict[str, Array]:
        """They are made anew, since the kernel may have changed its own."""
        seed = self._case.seed or 0
        return {name: new_array(source, name=name, seed=seed) for name, source in self._case.inputs.items()}

    def _scales(self) -> dict[str, float]:
        """The size of an ordinary element of each float input."""
        scales = {}
        for name, source in self._case.inputs.items():
            dtype = self._oracle.input_types[name].dtype
            if dtype.kind == "float" and isinstance(source, TensorSpec) and source.is_drawn:
                low, high = bounds_of(source, dtype)
                scales[name] = (high - low) / 4
            elif dtype.kind == "float":
                scales[name] = typical_magnitude(self._inputs[name])
        return scales
