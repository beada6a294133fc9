"""A task's tensors as types with no contents, for timing at any size and for a search over its sizes."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from math import prod
from typing import Any

from tilewright.cases.case import Case
from tilewright.cases.contents import as_array, is_torch_tensor
from tilewright.cases.formula import constant, parse_formula
from tilewright.cases.reference import ModelClass, ReferenceFailed
from tilewright.cases.specs import TensorSpec
from tilewright.cases.task import Task, own_arguments, results_in
from tilewright.cases.torch_calls import import_torch
from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError
from tilewright.core.prototype import Prototype

_MAKERS = {"rand", "randn", "empty", "zeros", "ones", "full"}
_MAX_REAL_ELEMENTS = 2**16

_Specs = Mapping[str, TensorSpec]


def with_task_types(case: Case, reference: ModelClass, prototype: Prototype) -> Case:
    """At the task's sizes, with the types of its results, and with nothing to compare."""
    task, inputs, attrs = _types_in(case, reference, prototype)
    outputs = {}
    with suppress(ReferenceFailed), task.seeded(), import_torch().device("meta"):  # Some need their data.
        results = task.model.to("meta")(
            *(x.to("meta") if is_torch_tensor(x) else x for x in task.inputs.values())
        )
        for parameter, result in zip(prototype.outputs, results_in(results), strict=False):
            outputs[parameter.name] = TensorSpec(shape=tuple(map(constant, result.shape)))
    return replace(case, inputs=inputs, attrs=attrs, outputs={**outputs, **case.outputs}, reference=None)


def family_of_task(case: Case, reference: ModelClass, prototype: Prototype) -> Case:
    """The task's sizes become dimensions: those with a range, and those that shape only its inputs."""
    ranged = {name: sizes for name, sizes in case.dims.items() if name not in case.sizes}
    start = case.at({name: max(sizes) for name, sizes in ranged.items()})
    task, own, attrs = _types_in(start, reference, prototype)
    inputs, weights = dict(own), _weight_shapes(task)
    for name in (each for each in task.sizes if each not in case.sizes):
        size, found = task.sizes[name], None
        with suppress(InputError):
            larger, other, other_attrs = _types_in(start.at({name: 2 * size}), reference, prototype)
            if other_attrs == attrs and (name in ranged or _weight_shapes(larger) == weights):
                found = _with_dimension(name, size, inputs, own, other)
        if name in ranged and not found:
            raise InputError("cases.task.cannot_vary", name=name)
        inputs = found or inputs
    return replace(case, inputs=inputs, attrs=attrs)


def _with_dimension(
    name: str, size: int, inputs: _Specs, own: _Specs, doubled: _Specs
) -> dict[str, TensorSpec] | None:
    """None unless the axes that follow the size are multiples of it, and nothing else follows it."""
    found = {}
    for key, spec in inputs.items():
        before, after = own[key].sizes, doubled[key].sizes
        if len(before) != len(after) or replace(doubled[key], shape=own[key].shape) != own[key]:
            return None
        axes = list(spec.shape or ())
        for axis, (length, longer) in enumerate(zip(before, after, strict=True)):
            if length == longer:
                continue
            if longer != 2 * length or length % size or axes[axis].symbols:
                return None
            axes[axis] = parse_formula(name if length == size else f"{length // size}*{name}")
        found[key] = replace(spec, shape=tuple(axes))
    return found if found != inputs else None


def _types_in(
    case: Case, reference: ModelClass, prototype: Prototype
) -> tuple[Task, dict[str, TensorSpec], dict[str, object]]:
    with _large_floats_without_data():
        task = Task(reference, case)
        arguments = own_arguments(task, prototype)
    tensors = arguments.tensors(task)
    specs = {name: _spec_of(each, name in arguments.settings) for name, each in tensors.items()}
    return task, specs, {**arguments.attrs, **case.attrs}


def _weight_shapes(task: Task) -> list[object]:
    return [each.shape for each in task.weights.values()]


def _spec_of(tensor: Any, is_setting: bool) -> TensorSpec:
    """A setting, such as an epsilon, keeps its value. Integers keep their range, as they may be indices."""
    spec = TensorSpec(
        parse_dtype(str(tensor.dtype).removeprefix("torch.")), tuple(map(constant, tensor.shape))
    )
    if tensor.is_meta or not tensor.numel():
        return spec
    values = as_array(tensor).reshape(-1)
    if is_setting:
        is_uniform = (values == values[0]).all()
        return replace(spec, values=tuple(map(constant, (values[:1] if is_uniform else values).tolist())))
    if values.dtype.kind in "iu":
        return replace(spec, bounds=(constant(int(values.min())), constant(int(values.max()) + 1)))
    return spec


def _large_floats_without_data() -> AbstractContextManager[object]:
    torch = import_torch()

    class Mode(torch.overrides.TorchFunctionMode):  # type: ignore[misc, name-defined]
        def __torch_function__(self, function: Any, _: Any, arguments: Any = (), options: Any = None) -> Any:
            if getattr(function, "__name__", "") in _MAKERS:
                empty = function(*arguments, **{**(options or {}), "device": "meta"})
                if empty.is_floating_point() and prod(empty.shape) > _MAX_REAL_ELEMENTS:
                    return empty
            return function(*arguments, **(options or {}))

    return Mode()
