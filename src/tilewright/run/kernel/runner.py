"""Running a kernel that has no host code: on a case, or in place on the caller's arrays."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from tilewright.build.editor import EditorView
from tilewright.build.kernels import (
    BuiltKernel,
    Instance,
    build_kernel,
    template_parameters,
    with_default_tiling,
)
from tilewright.cases.attributes import number_of
from tilewright.cases.case import Case
from tilewright.cases.contents import as_array, fitted, is_torch_tensor
from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError, unknown_name, within
from tilewright.core.messages import Message
from tilewright.core.prototype import Attribute, Parameter, Prototype
from tilewright.project import KernelProject
from tilewright.project.extensions import how_to_run_extension, includes_torch
from tilewright.project.survey import Source
from tilewright.run.child.launch import MAX_BLOCKS, KernelParameter, LaunchRequest, signature_of
from tilewright.run.child.outcome import Outcome
from tilewright.run.child.process import ChildDied
from tilewright.run.kernel.arguments import BoundArguments
from tilewright.run.options import Options
from tilewright.run.result import Result
from tilewright.run.tensors.runner import TensorRunner, Tensors
from tilewright.source.sources import read_sources


class KernelRunner(TensorRunner):
    """A case gives each parameter by its name: a tensor as an input or output, a scalar as an attribute.

    One compile serves every kernel of the source that is not a template.
    """

    project: KernelProject

    def __init__(self, project: KernelProject, options: Options) -> None:
        if includes_torch(Source(project.kernel_source)) and (advice := how_to_run_extension(project.root)):
            raise InputError(advice)
        super().__init__(project, project.entry.name, options)
        self._sources = read_sources([project.kernel_source], self.build_options.include_dirs)
        self._built: dict[str, BuiltKernel] = {}
        self._signatures: dict[BuiltKernel, tuple[KernelParameter, ...]] = {}

    def build(self, case: Case) -> None:
        self.require_device_language(self.built(self.options.kernel).kernel.faults)

    def editor_view(self) -> EditorView:
        return EditorView(
            (self.project.kernel_source,), with_default_tiling(self.build_options, self._sources)
        )

    def built(self, kernel: str | None) -> BuiltKernel:
        """`kernel` is one of the project's, such as `scale` or `scale<half>`."""
        name = kernel or self.project.entry.qualified_name
        if name not in self._built:
            instance = self._instance_named(name)
            self._built[name] = build_kernel(
                self._sources, instance, self.build_options, others=self.project.entries
            )
        return self._built[name]

    def launch(self, arguments: Sequence[object], block_dim: int) -> Result:
        values = [as_array(each) if is_torch_tensor(each) else each for each in arguments]
        outcome = self.call(values, block_dim, self.options, discard=self.needs_serial_repeat)
        if self.needs_serial_repeat(outcome):
            outcome = self.call(values, block_dim, replace(self.options, threads=1))
        return self.graded(self._with_source_faults(outcome, self.options), verified=False)

    def call(
        self,
        arguments: Sequence[object],
        block_dim: int,
        options: Options,
        *,
        discard: Callable[[Outcome], bool] = lambda outcome: False,
    ) -> Outcome:
        """Run `options.kernel` once, in place.

        A pointer takes a SharedTensor, a NumPy array, bytes or None; a struct takes bytes or a NumPy
        structured scalar; any other parameter takes a number. NumPy arrays stay as they were if `discard`
        says so of the outcome.
        """
        blocks = int(block_dim.__index__()) if hasattr(block_dim, "__index__") else 0
        if not 1 <= blocks <= MAX_BLOCKS:
            raise InputError("run.kernel.bad_block_dim", given=block_dim, limit=MAX_BLOCKS)
        built = self.built(options.kernel)
        ended = None
        with suppress(ChildDied):
            child = self._worker.started(options)
            if built not in self._signatures:
                self._signatures[built] = signature_of(child, built)
            bound = BoundArguments(built.kernel, self._signatures[built], arguments)
            self._memories = bound.memories
            child.ask(LaunchRequest(built, blocks, bound.memories, bound.arguments).words())
            ended = bound
        outcome = self._worker.take_outcome()
        if ended and not discard(outcome):
            ended.copy_back()
        return replace(outcome, launches=tuple(replace(each, cores=built.cores) for each in outcome.launches))

    def prototype_for(self, case: Case) -> Prototype:
        entry, parameters = self.project.entry, self.built(self.options.kernel).kernel.parameters
        names = [each.name for each in parameters]
        given = [*case.inputs, *case.outputs, *case.attrs]
        for name in given:
            if name not in names:
                raise unknown_name(Message("run.what.parameter", kernel=entry.name), name, names)
        missing: list[object] = [x for x in names if x not in given and "workspace" not in x.lower()]
        missing += [Message("run.kernel.block_count")] * (case.block_dim is None)
        if missing and not given and (advice := how_to_run_extension(self.project.root)):
            raise InputError(advice)
        if missing:
            declared = (f"{each.type} {each.name}" for each in parameters)
            raise InputError("run.kernel.needs", kernel=entry.name, declared=declared, missing=missing)
        scalars = []
        for name in (name for name in names if name in case.attrs):
            with within(name):
                is_whole = isinstance(number_of(case.attrs[name], case.sizes), int)
            scalars.append(Attribute(name, "int" if is_whole else "float", required=True))
        return Prototype(
            entry.name,
            inputs=tuple(Parameter(name, "required", ()) for name in names if name in case.inputs),
            outputs=tuple(Parameter(name, "required", ()) for name in names if name in case.outputs),
            attributes=tuple(scalars),
        )

    def execute(self, case: Case, inputs: Tensors, outputs: Tensors, options: Options) -> Outcome:
        tensors = {**inputs, **outputs}
        arguments: list[object] = []
        for each in self.built(options.kernel).kernel.parameters:
            if tensor := tensors.get(each.name):
                # A struct that is passed by value is described as a tensor of its words.
                arguments.append(tensor if each.is_pointer else tensor.array.tobytes())
            else:
                arguments.append(case.attrs.get(each.name))
        with within(Message("run.kernel.block_dim")):
            blocks = int(fitted(number_of(case.block_dim, case.sizes), parse_dtype("int64")))
        return self._with_source_faults(self.call(arguments, blocks, options), options)

    def _with_source_faults(self, outcome: Outcome, options: Options) -> Outcome:
        return replace(outcome, faults=(*self.built(options.kernel).kernel.faults, *outcome.faults))

    def _instance_named(self, text: str) -> Instance:
        name, bracket, rest = (part.strip() for part in text.partition("<"))
        entries = self.project.entries
        entry = next((each for each in entries if name in (each.name, each.qualified_name)), None)
        if entry is None:
            raise unknown_name(Message("run.what.kernel"), name, (each.name for each in entries))
        if bracket and (not rest.endswith(">") or any(mark in rest for mark in ';#"\n')):
            raise InputError("run.kernel.bad_name", text=text, name=name)
        if bracket and not entry.is_template:
            raise InputError("run.kernel.not_a_template", name=name)
        if entry.is_template and not bracket:
            wanted = template_parameters(self._sources, entry, self.build_options)
            raise InputError("run.kernel.is_a_template", name=name, parameters=wanted)
        return Instance(entry, rest[:-1].strip())
