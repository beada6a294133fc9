"""Whether searched values are a fair test: the reference must be sound on them, and a failure clear."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from types import FrameType
from typing import Any

import numpy as np

from tilewright.cases.binding import bound
from tilewright.cases.case import Case
from tilewright.cases.compare import Tolerance, compare
from tilewright.cases.contents import Array, limits, new_array
from tilewright.cases.expected import Arrays, Oracle, as_numbers, evaluate, oracle_for, widened
from tilewright.cases.precision import coarsest, typical_magnitude
from tilewright.cases.reference import ModelClass, time_limit
from tilewright.cases.task import with_task
from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError
from tilewright.run.runner import Runner

_MARGIN = 2  # Times the rtol of the coarsest dtype.
_AGREEMENT = 1e-2
_SORTS = {"argsort", "argpartition", "sort", "topk", "kthvalue"}


class Question:
    """A case with one size for each dimension, and the reference's answer. Raises if it has none."""

    def __init__(self, case: Case, runner: Runner) -> None:
        prototype = runner.prototype_for(case)
        self.case = bound(case, prototype)
        if isinstance(case.reference, ModelClass):
            case = with_task(case, case.reference, prototype)
        oracle = oracle_for(replace(self.case, reference=case.reference), prototype)
        assert oracle
        self.oracle: Oracle = oracle
        self._runner = runner
        seed = case.seed or 0
        self._inputs = {
            name: new_array(each, name=name, seed=seed) for name, each in self.case.inputs.items()
        }
        with time_limit(runner.options.timeout_seconds):
            self.expected = evaluate(oracle, self._inputs)

    def fits(self, usual: Arrays) -> bool:
        """Whether the answer is finite, and within the dtypes of the `usual` outputs."""
        return all(_fits(array, usual[name]) for name, array in self.expected.items() if name in usual)

    def is_stable(self) -> bool:
        """Whether no step of the reference overflows."""
        kinds = {parse_dtype(each.dtype).kind for each in self._inputs.values()}
        # A kernel that takes the reference's own steps in float32 is not wrong where those overflow.
        if "float" in kinds and not self._agrees({"float16": "f4", "bfloat16": "f4", "float32": "f4"}):
            return False
        # Integers wrap, and are divided by 0, without a word.
        integers = [each.dtype.name for each in self._inputs.values() if each.dtype.kind in "iu"]
        return not integers or all(self._agrees(dict.fromkeys(integers, wide)) for wide in ("i8", "f8"))

    def clearly_wrong(self, usual: Arrays) -> list[Array]:
        """Those outputs that a failed case gets wrong beyond doubt.

        A stated tolerance was meant for the user's values, and right formulas differ where terms cancel.
        So an output must also fail the default tolerance, and one set by the size of the `usual` outputs.
        """
        result = self._runner.run(replace(self.case, tolerance=Tolerance(), output_tolerances={}))
        wrong = [each.name for each in result.comparisons if not each.matches]
        return [
            result.outputs[name] for name in wrong if self._differs(name, result.outputs[name], usual[name])
        ]

    def habits(self) -> set[str]:
        """Steps of the reference that leave a result open: it `sorts`, or `casts` a NaN to an integer."""
        found = set()
        has_integers = any(each.dtype.kind in "iu" for each in self.expected.values())

        def watch(frame: FrameType, event: str, function: Any) -> None:
            name = getattr(function, "__name__", "") if event == "c_call" else ""
            array = getattr(function, "__self__", None) if name == "astype" and has_integers else None
            if name in _SORTS:
                found.add("sorts")
            elif isinstance(array, np.ndarray) and array.dtype.kind == "f" and not np.isfinite(array).all():
                found.add("casts")

        with watching_calls(watch):
            evaluate(self.oracle, self._inputs)
        return found

    def _agrees(self, dtypes: Mapping[str, str]) -> bool:
        """Whether the answer stays when inputs have other types. It does if the reference refuses those."""
        inputs = {
            name: each.astype(dtypes[each.dtype.name]) if each.dtype.name in dtypes else widened(each)
            for name, each in self._inputs.items()
        }
        try:
            others = {name: as_numbers(name, each) for name, each in self.oracle.call(inputs).items()}
        except InputError:
            return True
        for name, wanted in self.expected.items():
            other = others.get(name, wanted)
            if other.shape != wanted.shape or not np.isfinite(other).all():
                return False
            slack = _AGREEMENT * max(typical_magnitude(wanted), 1) + (wanted.dtype.kind in "biu")
            if not np.allclose(widened(other), wanted, _AGREEMENT, slack):
                return False
        return True

    def _differs(self, name: str, actual: Array, usual: Array) -> bool:
        dtype, expected = parse_dtype(actual.dtype), self.expected[name]
        if dtype.kind in ("int", "uint") and expected.dtype.kind in "iu" and expected.itemsize <= dtype.size:
            # The reference's astype wraps what is out of range, where a Cast saturates.
            low, high = limits(dtype)
            errors = abs(actual.astype(float) - expected.reshape(actual.shape))
            saturated = (actual == low) | (actual == high)
            return bool(
                errors.max(initial=0, where=saturated) <= max(errors.max(initial=0, where=~saturated), 1)
            )
        if dtype.kind not in ("float", "complex"):
            return True
        precision = coarsest([dtype, *(each.dtype for each in self.oracle.input_types.values())])
        assert precision
        rtol = _MARGIN * precision.rtol
        scale = max(typical_magnitude(expected), min(typical_magnitude(usual), 1))
        return not compare(name, actual, expected, Tolerance(rtol, rtol * scale)).matches


def _fits(expected: Array, like: Array) -> bool:
    low, high = limits(parse_dtype(like.dtype))
    values = abs(expected) if expected.dtype.kind == "c" else expected
    return not values.size or low <= values.min().item() <= values.max().item() <= high


@contextmanager
def watching_calls(watch: Callable[[FrameType, str, Any], None]) -> Iterator[None]:
    earlier: Any = sys.getprofile()
    sys.setprofile(watch)
    try:
        yield
    finally:
        if earlier is None or callable(earlier):
            sys.setprofile(earlier)
        else:  # Before Python 3.12, cProfile's object stands here, and is no function.
            earlier.enable()
