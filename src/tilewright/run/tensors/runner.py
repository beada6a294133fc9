"""Running one case on tensors that we make: inputs, reference, launch, comparison."""

from abc import abstractmethod
from cmath import isfinite
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import prod

from tilewright.cases.binding import bound
from tilewright.cases.case import Case, described
from tilewright.cases.compare import Comparison
from tilewright.cases.contents import Array, Source, fill, type_of
from tilewright.cases.expected import Oracle, evaluate, goes_in_pieces, oracle_for
from tilewright.cases.judging import judge
from tilewright.cases.outputs import output_types
from tilewright.cases.reference import ModelClass, time_limit
from tilewright.cases.specs import TensorSpec
from tilewright.core.errors import InputError, within
from tilewright.core.faults import Fault
from tilewright.core.memory import require_memory
from tilewright.core.messages import Message
from tilewright.core.prototype import Prototype, Shape, TensorType, parameter_of
from tilewright.project import KernelProject, OperatorProject
from tilewright.run.child.launch import Memory, Writer, find_last_writer
from tilewright.run.child.outcome import Outcome
from tilewright.run.child.tensors import SharedTensor
from tilewright.run.child.worker import Worker
from tilewright.run.options import Options
from tilewright.run.result import Outputs, Result
from tilewright.run.runner import Runner
from tilewright.run.tensors.expected_failure import run_expecting_failure
from tilewright.run.tensors.mismatch import mismatch_fault, unverified_faults
from tilewright.run.tensors.no_data import (
    hole_of,
    may_stay_undrawn,
    needs_data,
    require_room_on_chip,
    unfilled_input,
)
from tilewright.run.tensors.redrawing import Attempt, attempt_in_range

Tensors = Mapping[str, SharedTensor]

_MAX_COPIED_BYTES = 2**24
_MAX_FOLLOWED_ELEMENTS = 2**22
_QUICKLY_DRAWN_BYTES = 2**25


class TensorRunner(Runner):
    """One child serves every case. A kind says how the tensors reach its kernel."""

    takes_tensors = True

    def __init__(self, project: OperatorProject | KernelProject, name: str, options: Options) -> None:
        if options.arguments:
            raise InputError("run.options.arguments", given=options.arguments[0])
        super().__init__(project, name, [project.entry], options)
        self._worker = Worker()
        self._memories: Sequence[Memory] = ()

    def close(self) -> None:
        self._worker.close()

    @abstractmethod
    def execute(self, case: Case, inputs: Tensors, outputs: Tensors, options: Options) -> Outcome:
        """One launch, whose memories it leaves in `_memories`."""

    def last_writer(self, name: str, index: int) -> Writer | None:
        """Who last stored element `index` of that flattened tensor, in the latest launch."""
        return find_last_writer(self._worker.child, self._memories, name, index)

    def infer_outputs(self, case: Case, inputs: Tensors) -> Mapping[str, TensorType]:
        """Those outputs whose type the project itself can tell."""
        return {}

    def inference_faults(
        self, case: Case, inputs: Tensors, outputs: Tensors, expected: Mapping[str, Shape]
    ) -> Sequence[Fault]:
        """Where the project's own idea of its outputs differs from the reference's."""
        return ()

    def run(self, case: Case) -> Result:
        prototype = self.prototype_for(case)
        if isinstance(case.reference, ModelClass):
            from tilewright.cases.task import with_task
            from tilewright.cases.task_shapes import with_task_types

            with time_limit(self.options.timeout_seconds):
                needs_no_data = self.options.timing_only and not case.inputs
                case = (with_task_types if needs_no_data else with_task)(case, case.reference, prototype)
        if case.expects_failure:
            return run_expecting_failure(case, prototype, self.run, partial(self.graded, verified=False))
        case = bound(case, prototype)
        oracle = oracle_for(case, prototype)
        if self.options.timing_only:
            attempt = attempt_in_range(case, oracle, partial(self._attempt_for_time, prototype))
        else:
            self._require_room(self._foreseen_types(case, prototype, oracle))
            attempt = attempt_in_range(case, oracle, partial(self._attempt, prototype, oracle))
        redrawn = {name: each for name, each in attempt.case.inputs.items() if each is not case.inputs[name]}
        notes = (Message("run.case.redrawn", name=name, spec=each) for name, each in redrawn.items())
        return replace(attempt.result, notes=tuple(map(str, notes)))

    def run_without_data(self, case: Case, options: Options | None = None) -> Result:
        options = replace(options or self.options, no_data=True, threads=1, trace_directory=None)
        prototype = self.prototype_for(case)
        case = bound(case, prototype)
        input_types = {name: type_of(source) for name, source in case.inputs.items()}
        require_room_on_chip(input_types, self.setup.chip.name, options.max_tensor_bytes)
        inputs = {name: unfilled_input(name, case) for name in case.inputs}
        types = output_types(case, prototype, {}, lambda: self.infer_outputs(case, inputs))
        require_room_on_chip(input_types | types, self.setup.chip.name, options.max_tensor_bytes)
        outputs = {
            name: inputs.get(name)
            or SharedTensor(each, initialised=name in case.prefilled_outputs, unfilled=True)
            for name, each in types.items()
        }
        outcome = self.execute(case, inputs, outputs, options)
        faults = tuple(each for each in outcome.faults if not needs_data(each.kind))
        return replace(
            self.graded(replace(outcome, faults=faults), verified=False),
            outputs=Outputs({name: tensor.array for name, tensor in outputs.items()}),
            name=case.name,
            case=described(case),
        )

    def _attempt_for_time(
        self, prototype: Prototype, case: Case, known_faults: Sequence[Fault], needed: Collection[str] = ()
    ) -> Attempt:
        """Large tensors stay undrawn. If code reads one, its zeros may have steered it, so it is `needed`."""
        options = replace(self.options, sparse_tensors=True)
        sources = {**case.prefilled_outputs, **case.inputs}
        holes = {name for name, source in sources.items() if name not in needed and may_stay_undrawn(source)}
        written = {name for name in sources if name not in case.inputs or parameter_of(name) in case.inout}

        def tensors_of(types: Mapping[str, TensorType]) -> Tensors:
            require_room_on_chip(types, self.setup.chip.name, options.max_tensor_bytes)
            self._require_room({name: types[name] for name in types if name in sources.keys() - holes})
            return {
                name: SharedTensor(
                    each,
                    initialised=name in sources,
                    changed_in_place=name in case.inputs and parameter_of(name) in case.inout,
                    hole=hole_of(each, is_written=name in written) if name in holes else range(0),
                )
                for name, each in types.items()
            }

        inputs = tensors_of({name: type_of(source) for name, source in case.inputs.items()})
        _fill(inputs, case.inputs, case)
        types = output_types(case, prototype, {}, lambda: self.infer_outputs(case, inputs))
        tensors = {**tensors_of({name: each for name, each in types.items() if name not in inputs}), **inputs}
        outputs = {name: tensors[name] for name in types}
        _fill(outputs, case.prefilled_outputs, case)
        outcome = self.execute(case, inputs, outputs, options)
        if self.needs_serial_repeat(outcome):
            _fill(tensors, sources, case)
            outcome = self.execute(case, inputs, outputs, replace(options, threads=1))
        if read := [name for name, each in tensors.items() if each.hole_was_touched()]:
            return self._attempt_for_time(prototype, case, known_faults, [*needed, *read])
        faults = [*outcome.faults, *known_faults, *_unlaunched(outcome)]
        return Attempt(case, faults, self._result(case, outcome, faults, _written(inputs, outputs)))

    def _attempt(
        self, prototype: Prototype, oracle: Oracle | None, case: Case, known_faults: Sequence[Fault]
    ) -> Attempt:
        inputs = self._input_tensors(case)
        expected = self._expected(oracle, inputs) if oracle else {}
        outputs = self._output_tensors(case, prototype, inputs, expected)
        shapes = {name: array.shape for name, array in expected.items()}
        known_faults = [
            *known_faults,
            *(self.inference_faults(case, inputs, outputs, shapes) if shapes else ()),
        ]

        def execute_again(options: Options) -> Outcome:
            _fill(inputs, case.inputs, case)
            _fill(outputs, case.prefilled_outputs, case)
            return self.execute(case, inputs, outputs, options)

        outcome = self.execute(case, inputs, outputs, self.options)
        if self.needs_serial_repeat(outcome):
            outcome = execute_again(replace(self.options, threads=1))
        results = _written(inputs, outputs)
        faults, comparisons = [*outcome.faults, *known_faults, *_unlaunched(outcome)], []
        if oracle and expected and _came_to_its_end(outcome):
            is_partial = any(launch.partial for launch in outcome.launches)
            arrays = {name: tensor.array for name, tensor in results.items()}
            with time_limit(self.options.timeout_seconds):  # A second look calls the reference again.
                comparisons = judge(case, oracle, arrays, expected, partial=is_partial, faults=faults)
            faults += unverified_faults(comparisons)
            wrong = [each for each in comparisons if not each.matches]
            faults += map(mismatch_fault, wrong, self._writers(wrong, execute_again))
        return Attempt(case, faults, self._result(case, outcome, faults, results, comparisons))

    def _result(
        self,
        case: Case,
        outcome: Outcome,
        faults: Sequence[Fault],
        results: Tensors,
        comparisons: Sequence[Comparison] = (),
    ) -> Result:
        verified = any(each.has_finite for each in comparisons) and all(each.matches for each in comparisons)
        return replace(
            self.graded(replace(outcome, faults=tuple(faults)), verified=verified),
            outputs=Outputs({name: _kept(tensor) for name, tensor in results.items()}),
            compared="reference" if comparisons else "none",
            comparisons=tuple(comparisons),
            name=case.name,
            case=described(case),
        )

    def _foreseen_types(
        self, case: Case, prototype: Prototype, oracle: Oracle | None
    ) -> dict[str, TensorType]:
        """The inputs, and the outputs of a large case as far as they are known before anything is drawn."""
        types = {name: type_of(source) for name, source in case.inputs.items()}
        self._require_room(types)
        if sum(each.nbytes for each in types.values()) < _QUICKLY_DRAWN_BYTES:
            return types
        shapes = {}
        if oracle and goes_in_pieces(oracle):
            shapes = dict.fromkeys(oracle.outputs, max(types.values(), key=lambda each: each.size).shape)
        elif oracle:
            require_memory(Message("run.case.float64_inputs"), sum(8 * each.size for each in types.values()))

        def inferred() -> Mapping[str, TensorType]:
            if oracle:  # It overrules InferShape.
                return {}
            blank = {name: SharedTensor(each, initialised=False) for name, each in types.items()}
            few = {
                name: each for name, each in case.inputs.items() if types[name].nbytes < _QUICKLY_DRAWN_BYTES
            }
            _fill(blank, few, case)
            return self.infer_outputs(case, blank)

        with suppress(InputError):  # It comes again, with the real tensors.
            types |= output_types(case, prototype, shapes, inferred)
        return types

    def _input_tensors(self, case: Case) -> Tensors:
        tensors = {
            name: SharedTensor(type_of(source), changed_in_place=parameter_of(name) in case.inout)
            for name, source in case.inputs.items()
        }
        _fill(tensors, case.inputs, case)
        return tensors

    def _expected(self, oracle: Oracle, inputs: Tensors) -> dict[str, Array]:
        with time_limit(self.options.timeout_seconds):
            return evaluate(oracle, {name: tensor.array for name, tensor in inputs.items()})

    def _output_tensors(
        self, case: Case, prototype: Prototype, inputs: Tensors, expected: Mapping[str, Array]
    ) -> Tensors:
        shapes = {name: array.shape for name, array in expected.items()}
        types = output_types(case, prototype, shapes, lambda: self.infer_outputs(case, inputs))
        self._require_room({**{name: tensor.type for name, tensor in inputs.items()}, **types})
        prefills = case.prefilled_outputs
        outputs = {
            name: inputs.get(name) or SharedTensor(each, initialised=name in prefills)
            for name, each in types.items()
        }
        _fill(outputs, prefills, case)
        return outputs

    def _require_room(self, types: Mapping[str, TensorType]) -> None:
        largest = max(types, key=lambda name: types[name].nbytes, default="")
        what = Message("run.case.tensors", name=largest, type=types.get(largest))
        require_memory(what, sum(each.nbytes for each in types.values()), self.options.max_memory_bytes)

    def _writers(
        self, wrong: Sequence[Comparison], execute_again: Callable[[Options], Outcome]
    ) -> list[Writer | None]:
        """Who stored each first wrong element. If one is not finite, a second launch finds who made it."""

        def ask() -> list[Writer | None]:
            return [self.last_writer(each.name, each.first.offset) for each in wrong if each.first]

        writers = ask()
        spoilt = [
            prod(each.shape)
            for each, writer in zip(wrong, writers, strict=True)
            if writer and each.first and not isfinite(each.first.actual)
        ]
        if not spoilt or max(spoilt) > _MAX_FOLLOWED_ELEMENTS or self.options.debug:
            return writers
        execute_again(replace(self.options, follow_non_finite=True, trace_directory=None))
        return [again or first for first, again in zip(writers, ask(), strict=True)]


def _written(inputs: Tensors, outputs: Tensors) -> Tensors:
    return {**outputs, **{name: each for name, each in inputs.items() if each.changed_in_place}}


def _unlaunched(outcome: Outcome) -> list[Fault]:
    return [Fault("launch.none")] if outcome.faults and not outcome.launches else []


def _came_to_its_end(outcome: Outcome) -> bool:
    """Empty outputs need no launch."""
    if not outcome.launches:
        return not outcome.faults
    return all(launch.completed for launch in outcome.launches)


def _fill(tensors: Tensors, sources: Mapping[str, Source], case: Case) -> None:
    for name, source in sources.items():
        with within(name):
            if isinstance(source, TensorSpec) and source.shape is not None:
                type_of(replace(source, dtype=tensors[name].type.dtype))
            array, hole = tensors[name].array, tensors[name].hole
            flat, size = array.reshape(-1), array.itemsize
            for part in (flat[: hole.start // size], flat[hole.stop // size :]) if hole else (array,):
                fill(part, source, name=name, seed=case.seed or 0)


def _kept(tensor: SharedTensor) -> Array:
    """A view of shared memory holds a file open, which is too dear for many small results."""
    return tensor.array.copy() if tensor.type.nbytes <= _MAX_COPIED_BYTES else tensor.array
