"""Whether what the operator gave is the task's result, or a value that its model computes on the way."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np

from tilewright.cases.case import Case
from tilewright.cases.compare import Comparison, compare
from tilewright.cases.contents import Array, as_array, is_torch_tensor, type_of
from tilewright.cases.expected import as_numbers, oracle_for
from tilewright.cases.judging import judge
from tilewright.cases.reference import ReferenceFailed
from tilewright.cases.task import Task, TaskReference, results_in
from tilewright.cases.torch_calls import TENSORS, call_in_any, import_torch
from tilewright.core.errors import InconclusiveError
from tilewright.core.faults import Fault
from tilewright.core.messages import say
from tilewright.core.prototype import Parameter, Prototype, Shape
from tilewright.run.tensors.mismatch import mismatch_fault, unverified_faults
from tilewright.toolkit.tasks.calls import Call
from tilewright.toolkit.tasks.device import Observed, Output
from tilewright.toolkit.tasks.trial import Report
from tilewright.toolkit.tasks.values import Value, Values

_MAX_FLOAT64_ELEMENTS = 2**22


@dataclass(frozen=True)
class _Expected:
    """The model's `results` for `inputs`. `offsets` says where the sampled elements are in each."""

    inputs: Mapping[str, Any]
    results: Sequence[Array]
    shapes: Sequence[Shape]
    offsets: Sequence[Array | None]
    is_random: bool


def whole_verdict(task: Task, case: Case, observed: Observed, *, is_guess: bool) -> Report:
    """A guess at the call may give its results in other shapes, as a `ModelNew` would reshape them."""
    if of_rows := _expected_of_rows(task, observed.outputs):
        report = _verdict(task, case, observed, of_rows, is_guess)
        if report.has_passed or is_guess:
            return report
    expected = _expected(task, task.inputs, [each.offsets for each in observed.outputs], observed.outputs)
    return _verdict(task, case, observed, expected, is_guess)


def _verdict(task: Task, case: Case, observed: Observed, expected: _Expected, is_guess: bool) -> Report:
    outputs = observed.outputs
    if is_guess and [each.size for each in outputs] == [np.prod(each) for each in expected.shapes]:
        outputs = [replace(each, shape=shape) for each, shape in zip(outputs, expected.shapes, strict=True)]
    if [each.shape for each in outputs] != expected.shapes:
        shapes = {"actual": _shapes([each.shape for each in outputs]), "expected": _shapes(expected.shapes)}
        return Report(faults=(Fault("task.wrong_shape", facts=shapes),))

    values = {**expected.inputs, **task.weights}
    # A dot in a name would mean a member of a list.
    sources = {name: f"argument{index}" for index, name in enumerate(values)}
    inputs = {sources[name]: as_array(each) for name, each in values.items() if is_torch_tensor(each)}
    fixed = {name: each for name, each in values.items() if not is_torch_tensor(each)}
    reference = _Results(task.reference.path, task.reference.name, task, sources, fixed, expected.offsets)
    case = replace(case, inputs=inputs, reference=reference)
    names = ["output"] if len(outputs) == 1 else [f"output{index}" for index in range(len(outputs))]
    sides = (tuple(Parameter(name, "required", ()) for name in side) for side in (inputs, names))
    oracle = oracle_for(case, Prototype(reference.name, next(sides), next(sides)))
    assert oracle
    wanted = dict(zip(names, map(_picked, expected.results, expected.offsets), strict=True))
    actual = {
        name: each.values.reshape(wanted[name].shape) for name, each in zip(names, outputs, strict=True)
    }
    faults = observed.stages[0].faults
    comparisons = [*map(_in_whole, judge(case, oracle, actual, wanted, faults=faults), outputs)]
    wrong = [mismatch_fault(each, None, of_model=True) for each in comparisons if not each.matches]
    if wrong and expected.is_random:
        return Report(error=InconclusiveError("task.random"))
    return Report(comparisons=tuple(comparisons), faults=(*wrong, *unverified_faults(comparisons)))


def _expected(
    task: Task, inputs: Mapping[str, Any], offsets: Sequence[Array | None], outputs: Sequence[Output]
) -> _Expected:
    values = {
        name: as_array(x) if is_torch_tensor(x) else x for name, x in {**inputs, **task.weights}.items()
    }
    elements = sum(
        each.size for each in (*values.values(), *outputs) if isinstance(each, np.ndarray | Output)
    )
    generator = import_torch().default_generator
    with task.seeded(2):
        before = generator.get_state()
        forms = TENSORS if elements <= _MAX_FLOAT64_ELEMENTS else TENSORS[1:]
        results = [as_numbers("output", x) for x in results_in(call_in_any(forms, task.forward, values))]
        is_random = not before.equal(generator.get_state())
    return _Expected(inputs, results, [each.shape for each in results], offsets, is_random)


def _expected_of_rows(task: Task, outputs: Sequence[Output]) -> _Expected | None:
    """For only those rows of a large batch that a sample wrote, if the model treats each row alone."""
    tensors = {name: each for name, each in task.inputs.items() if is_torch_tensor(each) and each.dim()}
    batch = len(next(iter(tensors.values()), ()))
    elements = sum(each.numel() for each in tensors.values()) + sum(each.size for each in outputs)
    sampled = [
        (x.offsets, x.size // batch) for x in outputs if x.offsets is not None and x.shape[:1] == (batch,)
    ]
    if not 0 < len(sampled) == len(outputs) or elements <= _MAX_FLOAT64_ELEMENTS:
        return None
    rows = np.unique(np.concatenate([offsets // width for offsets, width in sampled]))
    rows = np.union1d(rows, [0, 1]) if rows.size < 2 else rows
    if 2 * rows.size > batch:
        return None

    def of(chosen: Array) -> _Expected:
        inputs = task.inputs | {name: x[chosen.tolist()] for name, x in tensors.items() if len(x) == batch}
        places = [np.searchsorted(chosen, each // width) * width + each % width for each, width in sampled]
        return _expected(task, inputs, places, outputs)

    with suppress(ReferenceFailed):
        together, alone = of(rows), of(rows[-1:])
        pairs = zip(together.results, alone.results, strict=True)
        if all(each.shape[:1] == rows.shape and _is_close(each[-1:], last) for each, last in pairs):
            return replace(together, shapes=[(batch, *each[1:]) for each in together.shapes])
    return None


def _is_close(first: Array, second: Array) -> bool:
    if first.shape != second.shape:
        return False
    one, other = (each.flat[:: max(each.size // 2**16, 1) | 1].astype(complex) for each in (first, second))
    return bool(abs(one - other).max(initial=0) <= 1e-5 * abs(one).max(initial=0))


def candidates_for(values: Values, call: Call, size: int) -> list[Value]:
    """Those of that size which the model computes after all of the call's arguments."""
    start = max((each.offer.place + 1 for each in call.arguments if each.offer.kind == "value"), default=0)
    return [each for each in values.order[start:] if each.tensor.numel() == size]


def part_verdict(values: Values, case: Case, call: Call, observed: Observed) -> Report:
    """Each result must be a value that the model computes, and not just one of the arguments."""
    tensors = [each for each in (x.make() for x in call.arguments) if is_torch_tensor(each)]
    types, comparisons, lines = [type_of(as_array(each)) for each in tensors], [], []
    for output in observed.outputs:
        alike = [
            _picked(as_array(x), output.offsets).reshape(-1) for x in tensors if x.numel() == output.size
        ]
        errors: list[tuple[float, int]] = []
        for value in candidates_for(values, call, output.size):
            expected = _picked(as_numbers("output", value.tensor), output.offsets).reshape(
                output.values.shape
            )
            if any(np.array_equal(expected.reshape(-1), each) for each in alike):
                continue
            comparison = compare("output", output.values, expected, case.tolerance_of("output"), types)
            if comparison.matches and comparison.has_finite:
                comparisons.append(_in_whole(comparison, output))
                lines.append(value.line)
                break
            errors.append((comparison.max_abs_error, value.line))
        else:
            error, line = min((each for each in errors if each[0] < inf), default=(0, 0))
            return Report(error=InconclusiveError("task.no_such_value", line=line, error=error))
    if not lines:
        return Report(error=InconclusiveError("task.no_such_value", line=0, error=0))
    return Report(comparisons=tuple(comparisons), notes=(say("task.part", call=call, lines=lines),))


@dataclass(frozen=True)
class _Results(TaskReference):
    offsets: Sequence[Array | None] = ()

    def call(self, arguments: Mapping[str, object]) -> object:
        results = (as_numbers("output", each) for each in results_in(super().call(arguments)))
        return tuple(map(_picked, results, self.offsets))


def _picked(array: Array, offsets: Array | None) -> Array:
    return array if offsets is None else array.reshape(-1)[offsets]


def _in_whole(comparison: Comparison, output: Output) -> Comparison:
    """That of a sample's elements, with their places in the whole output."""
    if (offsets := output.offsets) is None:
        return comparison
    first = comparison.first
    return replace(
        comparison,
        shape=output.shape,
        only_written=True,
        first=first and replace(first, offset=int(offsets[first.offset])),
        wrong_runs=tuple(range(offsets[run[0]], offsets[run[-1]] + 1) for run in comparison.wrong_runs),
        last_wrong=int(offsets[comparison.last_wrong]) if first else 0,
    )


def _shapes(shapes: Sequence[Shape]) -> str:
    return " ".join(str(list(each)) for each in shapes)
