"""Running one case on tensors that we make: inputs, reference, launch, comparison."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace

from tilewright.api.mismatch import mismatch_fault
from tilewright.api.runner import Runner
from tilewright.core.errors import InputError
from tilewright.core.faults import Fault
from tilewright.core.memory import require_memory
from tilewright.core.prototype import Prototype, TensorType
from tilewright.run.cases.binding import bound, combinations_for, dtype_in, required_dtype
from tilewright.run.cases.case import Case, described, parameter_of
from tilewright.run.cases.compare import Comparison
from tilewright.run.cases.contents import (
    Array,
    Source,
    fill,
    is_plain_type,
    shape_of,
    stated_dtype,
    type_of,
)
from tilewright.run.cases.expected import Oracle, evaluate, oracle_for
from tilewright.run.cases.judging import judge
from tilewright.run.cases.records import within
from tilewright.run.cases.reference import ReferenceFailed, time_limit
from tilewright.run.cases.specs import TensorSpec
from tilewright.run.launching import Writer
from tilewright.run.outcome import Outcome
from tilewright.run.result import Outputs, Result
from tilewright.run.settings import RunSettings
from tilewright.run.tensors import SharedTensor

Tensors = Mapping[str, SharedTensor]

_LEAST_REFERENCE_SECONDS = 20.0  # A short limit meant for a kernel must still let a reference import torch.
_MOST_COPIED_BYTES = 2**24


class UnknownOutputShape(InputError):
    """Neither the case, nor the reference, nor the operator says how large an output is."""


class TensorRunner(Runner):
    @abstractmethod
    def prototype_for(self, case: Case) -> Prototype: ...

    @abstractmethod
    def infer_outputs(self, case: Case, inputs: Tensors) -> Mapping[str, TensorType]:
        """Those outputs whose type the project itself can tell."""

    @abstractmethod
    def execute(self, case: Case, inputs: Tensors, outputs: Tensors, settings: RunSettings) -> Outcome: ...

    @abstractmethod
    def last_writer(self, name: str, index: int) -> Writer | None: ...

    def run(self, case: Case) -> Result:
        prototype = self.prototype_for(case)
        case = bound(case, prototype)
        inputs = self.input_tensors(case)
        oracle = oracle_for(case, prototype)
        expected = self._expected(oracle, inputs) if oracle and not self.settings.timing_only else {}
        outputs = self._output_tensors(case, prototype, inputs, expected)
        outcome = self.execute(case, inputs, outputs, self.settings)
        if self.needs_serial_repeat(outcome):
            _fill(inputs, case.inputs, case)
            _fill(outputs, _prefills(case), case)
            outcome = self.execute(case, inputs, outputs, replace(self.settings, threads=1))

        results = {**outputs, **{name: each for name, each in inputs.items() if each.changed_in_place}}
        faults, comparisons = list(outcome.faults), []
        if oracle and expected and _came_to_its_end(outcome):
            is_partial = any(launch.partial for launch in outcome.launches)
            arrays = {name: tensor.array for name, tensor in results.items()}
            comparisons = judge(case, oracle, arrays, expected, partial=is_partial)
            faults += [
                self._mismatch(each, expected[each.name], results) for each in comparisons if not each.matches
            ]
        verified = bool(comparisons) and all(each.matches for each in comparisons)
        return Result(
            outputs=Outputs({name: _kept(tensor) for name, tensor in results.items()}),
            findings=self.findings(faults, verified=verified),
            launches=outcome.launches,
            compared="reference" if comparisons else "none",
            comparisons=tuple(comparisons),
            printed=outcome.printed,
            name=case.name,
            case=described(case),
        )

    def input_tensors(self, case: Case) -> Tensors:
        """Of a bound case."""
        types = {name: type_of(source) for name, source in case.inputs.items()}
        self._require_room(types)
        tensors = {
            name: SharedTensor(
                types[name],
                random_integers=_is_any_integer(source),
                changed_in_place=parameter_of(name) in case.inout,
            )
            for name, source in case.inputs.items()
        }
        _fill(tensors, case.inputs, case)
        return tensors

    def _expected(self, oracle: Oracle, inputs: Tensors) -> dict[str, Array]:
        try:
            with time_limit(max(self.settings.timeout_seconds, _LEAST_REFERENCE_SECONDS)):
                return evaluate(oracle, {name: tensor.array for name, tensor in inputs.items()})
        except ReferenceFailed as error:
            drawn = [name for name, tensor in inputs.items() if tensor.random_integers]
            if drawn and isinstance(error.__cause__, IndexError):
                example = f"{drawn[0]}={inputs[drawn[0]].type}:0..8"
                raise ReferenceFailed(f"{error}; bound the random indices, as in {example}") from error
            raise

    def _output_tensors(
        self, case: Case, prototype: Prototype, inputs: Tensors, expected: Mapping[str, Array]
    ) -> Tensors:
        types = self._output_types(case, prototype, inputs, expected)
        every = {**{name: tensor.type for name, tensor in inputs.items()}, **types}
        self._require_room(every)
        for name, array in expected.items():
            if name not in every or array.size != every[name].size:
                actual = every.get(name, "absent")
                raise InputError(
                    f"the reference gives {name} the shape {list(array.shape)}, but it is {actual}"
                )
        for name in types.keys() & inputs.keys():
            if types[name].nbytes != inputs[name].type.nbytes or name in _prefills(case):
                raise InputError(
                    f"the output {name} shares the input's memory, so it is {inputs[name].type} as given"
                )
        prefills = _prefills(case)
        outputs = {
            name: inputs.get(name) or SharedTensor(each, initialised=name in prefills)
            for name, each in types.items()
        }
        _fill(outputs, prefills, case)
        return outputs

    def _output_types(
        self, case: Case, prototype: Prototype, inputs: Tensors, expected: Mapping[str, Array]
    ) -> dict[str, TensorType]:
        """A shape is that of the case, else of an input of that name, the reference, or the project."""
        shapes = {name: array.shape for name, array in expected.items()}
        shapes |= {name: tensor.type.shape for name, tensor in inputs.items()}
        dtypes = {name: tensor.type.dtype for name, tensor in inputs.items()}
        shapes |= {name: shape_of(source) for name, source in case.outputs.items()}
        dtypes |= {name: dtype for name, source in case.outputs.items() if (dtype := stated_dtype(source))}

        combinations = combinations_for(case, prototype)
        types = {}
        inferred: Mapping[str, TensorType] | None = None
        for parameter in prototype.outputs:
            names = sorted(
                (name for name in shapes if parameter_of(name) == parameter.name), key=lambda n: (len(n), n)
            )
            allowed = {dtype_in(parameter, each) for each in combinations}
            is_open = len(allowed) > 1 or not parameter.dtypes
            if inferred is None and (not names or (is_open and not dtypes.keys() >= set(names))):
                inferred = self.infer_outputs(case, inputs)
            known = {
                name: each for name, each in (inferred or {}).items() if parameter_of(name) == parameter.name
            }
            if not (names or known or parameter.presence == "optional"):
                example = f"{parameter.name}={dtype_in(parameter, combinations[0]) or 'float16'}[8,2048]"
                raise UnknownOutputShape(
                    f"nothing gives the shape of {parameter.name}: add --ref, or --output {example}"
                )
            for name in names or known:
                guess = known[name].dtype if name in known and is_open else None
                dtype = dtypes.get(name) or (guess if guess in allowed or not parameter.dtypes else None)
                shape = shapes[name] if name in shapes else known[name].shape
                types[name] = TensorType(dtype or required_dtype(parameter, combinations[0]), shape)
        return types

    def _require_room(self, types: Mapping[str, TensorType]) -> None:
        largest = max(types, key=lambda name: types[name].nbytes, default="")
        what = f"the tensors, of which {largest}={types.get(largest)} is the largest,"
        require_memory(what, sum(each.nbytes for each in types.values()), self.settings.max_memory_bytes)

    def _mismatch(self, comparison: Comparison, expected: Array, results: Tensors) -> Fault:
        assert comparison.first
        writer = self.last_writer(comparison.name, comparison.first.offset)
        return mismatch_fault(comparison, writer, expected.dtype, results[comparison.name].type.dtype)


def _came_to_its_end(outcome: Outcome) -> bool:
    """Empty outputs need no launch."""
    return all(launch.completed for launch in outcome.launches) and bool(
        outcome.launches or not outcome.faults
    )


def _prefills(case: Case) -> dict[str, Source]:
    """The outputs for which the case gives contents, and not just a type."""
    return {name: source for name, source in case.outputs.items() if not is_plain_type(source)}


def _fill(tensors: Tensors, sources: Mapping[str, Source], case: Case) -> None:
    for name, source in sources.items():
        with within(name):
            if isinstance(source, TensorSpec) and source.shape is not None:
                type_of(replace(source, dtype=tensors[name].type.dtype))
            fill(tensors[name].array, source, name=name, seed=case.seed or 0)


def _is_any_integer(source: Source) -> bool:
    """Integers within the user's own bounds are valid input, so a fault that they lead to is the kernel's."""
    return is_plain_type(source) and type_of(source).dtype.kind in ("int", "uint")


def _kept(tensor: SharedTensor) -> Array:
    """A view of shared memory holds a file open, which is too dear for many small results."""
    return tensor.array.copy() if tensor.type.nbytes <= _MOST_COPIED_BYTES else tensor.array
