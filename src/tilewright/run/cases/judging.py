"""Whether a run's outputs are what the reference expects, allowing for the rounding of a right kernel."""

import math
from collections.abc import Mapping

from tilewright.core.errors import InputError
from tilewright.run.cases.case import Case
from tilewright.run.cases.compare import Comparison, compare, typical_magnitude
from tilewright.run.cases.contents import Array, bounds_of, new_array
from tilewright.run.cases.expected import Oracle, goes_in_pieces, sensitivity
from tilewright.run.cases.specs import TensorSpec

_MANY_ELEMENTS = 2**16
_MOST_SENSITIVITY_ELEMENTS = 2**22


def judge(
    case: Case,
    oracle: Oracle,
    actual: Mapping[str, Array],
    expected: Mapping[str, Array],
    *,
    partial: bool = False,
) -> list[Comparison]:
    """`case` is bound. After a `partial` launch only what was written is compared."""
    types = oracle.input_types.values()

    def compared(moves: Mapping[str, Array]) -> list[Comparison]:
        return [
            compare(
                name,
                actual[name],
                array,
                case.tolerance,
                types,
                sensitivity=moves.get(name),
                only_written=partial,
            )
            for name, array in expected.items()
        ]

    comparisons = compared({})
    if case.tolerance.is_automatic and any(_deserves_a_second_look(each, oracle) for each in comparisons):
        moves = _sensitivity(case, oracle)
        return compared({name: each for name, each in moves.items() if each.size == expected[name].size})
    return comparisons


def _deserves_a_second_look(comparison: Comparison, oracle: Oracle) -> bool:
    """It takes many calls of the reference, and can excuse neither a NaN nor most of a large output."""
    if comparison.matches or not comparison.rtol or math.isinf(comparison.max_abs_error):
        return False
    if comparison.mismatches > max(math.prod(comparison.shape) // 2, _MANY_ELEMENTS):
        return False
    is_small = sum(each.size for each in oracle.input_types.values()) <= _MOST_SENSITIVITY_ELEMENTS
    return is_small or goes_in_pieces(oracle)


def _sensitivity(case: Case, oracle: Oracle) -> dict[str, Array]:
    """The inputs are made anew, since the kernel may have changed its own."""
    inputs = {name: new_array(source, name=name, seed=case.seed or 0) for name, source in case.inputs.items()}
    scales = {}
    for name, source in case.inputs.items():
        dtype = oracle.input_types[name].dtype
        if dtype.kind == "float" and isinstance(source, TensorSpec) and source.is_drawn:
            low, high = bounds_of(source, dtype)
            scales[name] = (high - low) / 4
        elif dtype.kind == "float":
            scales[name] = typical_magnitude(inputs[name])
    try:
        return sensitivity(oracle, inputs, scales)
    except InputError:
        return {}  # It refuses inputs so near to ours, so the plain tolerance stands.
