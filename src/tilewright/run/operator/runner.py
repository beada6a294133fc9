"""Running an operator project: its own host code, then its kernel."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tilewright.build.editor import EditorView
from tilewright.build.operators import build_host, read_host_sources
from tilewright.cases.case import Case
from tilewright.cases.contents import stated_dtype
from tilewright.core.dtypes import DTYPE_OF_CODE
from tilewright.core.errors import InputError
from tilewright.core.faults import Fault
from tilewright.core.prototype import Prototype, Shape, TensorType, parameter_of
from tilewright.project import OperatorProject
from tilewright.run.child.outcome import Outcome
from tilewright.run.child.process import Child, ChildDied, Event
from tilewright.run.operator.contract.prototype import Inferred, inference_faults
from tilewright.run.operator.definition import definition_of
from tilewright.run.operator.host_call import HostCall, ask_host, combination_for, host_call
from tilewright.run.operator.launch import without_spare_room
from tilewright.run.operator.steps import OperatorSteps, Plan
from tilewright.run.operator.variants import building_ahead
from tilewright.run.options import Options
from tilewright.run.runner import InferenceDeclined
from tilewright.run.tensors.runner import TensorRunner, Tensors

_CHIP_NAME = re.compile(rb'"(ascend\d\w*)"', re.IGNORECASE)


class OperatorRunner(TensorRunner):
    """Tensors go by the prototype's names, and the members of a list as `xs.0`, `xs.1` and so on.

    An output that is the same object as an input shares its memory.
    """

    project: OperatorProject

    def __init__(self, project: OperatorProject, options: Options) -> None:
        super().__init__(project, project.op_type or project.entry.name, options)
        self.operators, self.case_folder = (project,), project.root
        self._sources = read_host_sources(project, self.build_options)
        self._loaded: tuple[Child, Event] | None = None

    @cached_property
    def host_library(self) -> Path:
        with building_ahead(self.project, self.build_options, self._sources):
            return build_host(self._sources, self.build_options)

    @cached_property
    def steps(self) -> OperatorSteps:
        try:
            registry = self._load(self.options)[1]
        except ChildDied:
            raise InputError("run.operator.loading_died", how=self._worker.cause_of_death()) from None
        definition = definition_of(registry, self.project.op_type, self.project.entry.name, self.setup.chip)
        return OperatorSteps(self.project, self.build_options, self._sources, definition)

    @property
    def prototype(self) -> Prototype:
        return self.steps.definition.prototype

    def registered_chips(self) -> Sequence[str]:
        # Asking needs the host code built, which can wait if it spells the name of no other chip.
        spelt = {
            name.lower() for file in self._sources.code for name in _CHIP_NAME.findall(file.read_bytes())
        }
        return self.prototype.chips if spelt - {self.setup.chip.config.encode()} else ()

    def prototype_for(self, case: Case) -> Prototype:
        if case.block_dim is not None:
            raise InputError("run.operator.block_dim")
        return self.prototype

    def build(self, case: Case) -> None:
        """Both sides; the kernel for the first combination that has the case's dtypes."""
        definition = self.steps.definition
        dtypes = {name: dtype for name, source in case.inputs.items() if (dtype := stated_dtype(source))}
        given = {parameter_of(name): each for name, each in dtypes.items()}
        stated = [(each, given[each.name]) for each in definition.operands if each.name in given]
        call = HostCall(definition, {}, {}, {}, combination_for(definition, stated))
        self.require_device_language(self.steps.build(call))

    def editor_view(self) -> EditorView:
        definition = self.steps.definition
        return self.steps.editor_view(HostCall(definition, {}, {}, {}, combination_for(definition, [])))

    def infer_outputs(self, case: Case, inputs: Tensors) -> Mapping[str, TensorType]:
        """Those whose shape InferShape or Follow gives."""
        try:
            call = host_call(self.steps.definition, inputs, None, case.attrs)
            inferred = self._inferred(call)
        except InputError as error:  # Such as a crash on a dimension that these inputs lack.
            raise InferenceDeclined(error.message) from None
        types = {}
        for operand in call.definition.outputs:
            if (answer := inferred.get(operand.name)) and answer.shape is not None:
                # A template's InferDataType is often left as it was generated, so the prototype overrules it.
                listed = operand.dtype(call.combination)
                is_offered = answer.dtype_code in operand.dtype_codes or not listed
                if dtype := DTYPE_OF_CODE.get(answer.dtype_code) if is_offered else listed:
                    types[operand.name] = TensorType(dtype, answer.shape)
        return types

    def inference_faults(
        self, case: Case, inputs: Tensors, outputs: Tensors, expected: Mapping[str, Shape]
    ) -> Sequence[Fault]:
        call = host_call(self.steps.definition, inputs, outputs, case.attrs)
        try:
            inferred = self._inferred(replace(call, outputs={}))
        except InputError as error:
            return [Fault("inference.failed", facts={"op": call.definition.name, "cause": str(error)})]
        return list(inference_faults(call, inferred, expected, self._sources))

    def execute(self, case: Case, inputs: Tensors, outputs: Tensors, options: Options) -> Outcome:
        """Raises TilingDeclined if the tiling function refuses the case."""
        call = host_call(self.steps.definition, inputs, outputs, case.attrs)
        plan = Plan()
        with suppress(ChildDied):
            child = self._load(options)[0]
            plan = self.steps.plan(child, call)
            self._memories = plan.request.memories if plan.request else ()
            plan = self.steps.launch(child, plan)
        outcome = plan.added_to(self._worker.take_outcome())
        return replace(outcome, faults=tuple(without_spare_room(outcome.faults, call, self._memories)))

    def _inferred(self, call: HostCall) -> dict[str, Inferred]:
        try:
            answers = ask_host(self._load(self.options)[0], call, "infer")["outputs"]
        except ChildDied:
            how = self._worker.cause_of_death()
            raise InputError("run.operator.inference_died", op=call.definition.name, how=how) from None
        inferred = {}
        for operand, answer in zip(call.definition.outputs, answers, strict=True):
            followed = call.inputs.get(operand.shape_of or "")
            shape = answer.get("shape", followed.type.shape if followed else None)
            is_known = shape is not None and all(size >= 0 for size in shape)
            if operand.presence != "list":
                inferred[operand.name] = Inferred(answer["dtype"], tuple(shape) if is_known else None)
        return inferred

    def _load(self, options: Options) -> tuple[Child, Event]:
        """A child that has loaded the host code, and what that code registered."""
        library, child = self.host_library, self._worker.started(options)
        if not self._loaded or self._loaded[0] is not child:
            self._loaded = child, child.ask(["operators", library])
        return self._loaded
