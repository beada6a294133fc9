"""A task in KernelBench's form: a torch module, `get_inputs()`, `get_init_inputs()` and sizes at the top."""

import ast
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from tilewright.cases.case import Case
from tilewright.cases.contents import as_array, is_torch_tensor
from tilewright.cases.offers import Offer, distance, nearest, offers_of, words_of
from tilewright.cases.reference import FileFunction, ModelClass, importing_beside, users_code
from tilewright.cases.torch_calls import TENSORS, call_in_any, import_torch
from tilewright.core.errors import InputError, unknown_name
from tilewright.core.messages import Message
from tilewright.core.prototype import Prototype, parameter_of

_MAX_ALIKE_DISTANCE = 0.15  # Each word of the one name is in the other.
_RESIZE = "__tilewright_resize__"


class Task:
    """`case` gives its seed and its sizes. `names` are those of its file, and `inputs` the group in use."""

    def __init__(self, reference: ModelClass, case: Case) -> None:
        self.reference, self._torch, self._seed = reference, import_torch(), case.seed or 0
        self.names: dict[str, Any] = {"__name__": "task", "__file__": str(reference.path)}
        self.inputs: dict[str, Any] = {}
        self.sizes: dict[str, int] = {}
        self._run_file(case)
        created: list[object] = []
        hooks = self._torch.nn.modules.module
        with (
            self.seeded(),
            hooks.register_module_parameter_registration_hook(lambda *x: created.append(x[2])),
        ):
            self.model = self.build(self.names[reference.name])
        if not isinstance(self.model, self._torch.nn.Module):
            raise InputError("cases.task.not_a_module", reference=reference)
        # Operators take them in the order of their use. torch lists a module's own before its layers'.
        order = {id(each): place for place, each in enumerate(created)}
        self.weights = dict(sorted(self.model.named_parameters(), key=lambda x: order.get(id(x[1]), 0)))

    @contextmanager
    def seeded(self, offset: int = 0) -> Iterator[None]:
        """For the task's own code. The caller's random numbers go on as they would have."""
        with self._torch.random.fork_rng([]), self._torch.no_grad(), users_code(self.reference):
            self._torch.default_generator.manual_seed((self._seed + offset) % 2**63)
            yield

    def build(self, model_class: Callable[..., object]) -> Any:
        """Under `seeded`, two models that make the same layers get the same weights."""
        return model_class(*self.names.get("get_init_inputs", tuple)())

    def input_groups(self) -> list[dict[str, Any]]:
        """What `get_inputs()` or `get_input_groups()` gives, by the names of `forward`'s parameters."""
        several, one = self.names.get("get_input_groups"), self.names.get("get_inputs")
        with self.seeded(1):
            groups = [list(each) for each in (several() if several else [one()] if one else [])]
        if not groups:
            raise InputError("cases.task.no_inputs", path=self.reference.path)
        names = [each.name for each in self.parameters]
        names += [f"input{index}" for index in range(len(names), max(map(len, groups)))]
        return [dict(zip(names, values, strict=False)) for values in groups]

    def offers(self) -> list[Offer]:
        return offers_of(self.model, self.inputs, self.weights, self.names)

    @property
    def parameters(self) -> list[inspect.Parameter]:
        """Those of `forward`."""
        every = inspect.signature(self.model.forward).parameters.values()
        return [each for each in every if each.kind <= each.POSITIONAL_OR_KEYWORD]

    def forward(self, values: Mapping[str, Any]) -> object:
        """`values` holds the inputs in order, and any weights. The other weights are cast to suit them."""
        floats = self._torch.get_default_dtype()
        own = {**self.weights, **dict(self.model.named_buffers())}
        state = {
            name: values[name].reshape(each.shape)
            if name in values
            else each.to(floats if each.is_floating_point() else each.dtype, copy=True)
            for name, each in own.items()
        }
        inputs = tuple(value for name, value in values.items() if name not in own)
        return self._torch.func.functional_call(self.model, state, inputs)

    def _run_file(self, case: Case) -> None:
        """A size is replaced as soon as it is assigned, so that those computed from it follow."""
        path = self.reference.path
        module, assigned = ast.parse(path.read_bytes(), path), names_at_top(path)
        statements, module.body = module.body, []
        for statement in statements:
            module.body.append(statement)
            for name in _assigned_by(statement):
                if name in case.sizes:
                    module.body += ast.parse(f"{name} = {_RESIZE}({name!r}, {name})").body
        for name in case.dims:
            if name not in (*assigned, *case.symbols):
                raise unknown_name(Message("cases.task.size_in", path=path), name, assigned)
            if name not in case.sizes:
                raise InputError("cases.dimension_needs_one_size", name=name)
        self.names[_RESIZE] = lambda name, own: _resized(name, own, case.sizes[name])
        with importing_beside(path), self.seeded():
            exec(compile(module, path, "exec"), self.names)
        self.sizes = {name: x for name in assigned if type(x := self.names.get(name)) is int and x > 0}


@dataclass(frozen=True)
class TaskReference(FileFunction):
    """`sources` names the argument that gives each input or weight, and `fixed` holds the other inputs."""

    task: Task
    sources: Mapping[str, str]
    fixed: Mapping[str, object] = field(default_factory=dict)

    def call(self, arguments: Mapping[str, object]) -> object:
        values = {
            name: self.fixed[name] if name in self.fixed else arguments[source]
            for name, source in self.sources.items()
        }
        with self.task.seeded(2):
            return call_in_any(TENSORS, self.task.forward, values)


@dataclass(frozen=True)
class Arguments:
    """What an operator is given. `pairs` names the task's input or weight for each of its own inputs.

    Its other inputs are `settings`, such as an epsilon or a layer's running mean.
    """

    pairs: Mapping[str, str]
    settings: Mapping[str, Any]
    attrs: Mapping[str, object]

    def tensors(self, task: Task) -> dict[str, Any]:
        values = {**task.inputs, **task.weights}
        return {name: values[source] for name, source in self.pairs.items()} | dict(self.settings)


def with_task(case: Case, reference: ModelClass, prototype: Prototype) -> Case:
    """The operator takes the model's inputs and then its weights. They are the task's if none is named."""
    task = Task(reference, case)
    attributes = {each.name for each in prototype.attributes}
    if case.inputs:
        given = set(map(parameter_of, case.inputs))
        taken = [each.name for each in prototype.inputs if each.name in given]
        inputs = [x.name for x in task.parameters if x.default is x.empty or x.name in (*taken, *attributes)]
        offered = [name for name in inputs if name not in attributes]
        offered += task.weights if len(taken) > len(offered) else ()
        pairs, fixed = _paired_with_settings(task, prototype, taken, offered)[0], {}
    else:
        arguments = own_arguments(task, prototype)
        pairs, inputs = dict(arguments.pairs), list(task.inputs)
        fixed = {name: x for name, x in task.inputs.items() if not (is_torch_tensor(x) or name in attributes)}
        arrays = {
            name: np.asarray(as_array(each), order="C") for name, each in arguments.tensors(task).items()
        }
        case = replace(case, inputs=arrays, attrs={**arguments.attrs, **case.attrs})
    sources = {name: name for name in inputs} | {source: name for name, source in pairs.items()}
    return replace(case, reference=TaskReference(reference.path, reference.name, task, sources, fixed))


def own_arguments(task: Task, prototype: Prototype) -> Arguments:
    """For the task's own inputs, which this draws."""
    task.inputs, *others = task.input_groups()
    if others:
        raise InputError("cases.task.groups_need_binding", path=task.reference.path)
    attributes = [each.name for each in prototype.attributes]
    tensors = [name for name, each in task.inputs.items() if is_torch_tensor(each) and name not in attributes]
    offered = [*tensors, *task.weights]
    pairs, settings = _paired_with_settings(task, prototype, _inputs_taken(prototype, len(offered)), offered)
    numbers = [each for each in task.offers() if each.kind == "number"]
    attrs = {name: offer.make() for name in attributes if (offer := nearest(name, numbers))}
    return Arguments(pairs, settings, attrs)


def _paired_with_settings(
    task: Task, prototype: Prototype, taken: Sequence[str], offered: Sequence[str]
) -> tuple[dict[str, str], dict[str, Any]]:
    """Inputs beyond those `offered` get the numbers and buffers that have their names."""
    offers = [each for each in task.offers() if each.kind in ("number", "buffer")]
    named = {
        x: offer
        for x in taken
        if plain_name(x) not in map(plain_name, offered) and (offer := nearest(x, offers))
    }
    chosen = sorted(named, key=lambda name: named[name].distance(name))[: max(len(taken) - len(offered), 0)]
    if len(taken) - len(chosen) != len(offered):
        raise InputError("cases.task.inputs_differ", operator=prototype.name, taken=taken, offered=offered)
    settings = {}
    for parameter in (each for each in prototype.inputs if each.name in chosen):
        value = import_torch().atleast_1d(import_torch().as_tensor(named[parameter.name].make()))
        dtype = next(filter(None, parameter.dtypes), None)
        is_cast = dtype and named[parameter.name].kind == "number"
        settings[parameter.name] = value.to(getattr(import_torch(), str(dtype))) if is_cast else value
    wanted = [name for name in taken if name not in chosen]
    pairs = paired(wanted, offered)
    return {name: pairs[name] for name in wanted}, settings


def names_at_top(path: Path) -> list[str]:
    """Those that the file assigns."""
    return [name for each in ast.parse(path.read_bytes(), path).body for name in _assigned_by(each)]


def results_in(result: object) -> list[Any]:
    """What `forward` returns, however it is nested."""
    if isinstance(result, Mapping):
        result = list(result.values())
    if isinstance(result, tuple | list):
        return [each for part in result for each in results_in(part)]
    return [] if result is None else [result]


def paired(wanted: Sequence[str], offered: Sequence[str]) -> dict[str, str]:
    """For each of `wanted`, the one of `offered` with its name, or else the next. The last may get none."""
    by_name = {plain_name(name): name for name in offered}
    pairs = {name: by_name[plain_name(name)] for name in wanted if plain_name(name) in by_name}
    for name in (each for each in wanted if each not in pairs):
        alike = [x for x in offered if x not in pairs.values() and distance(name, x) < _MAX_ALIKE_DISTANCE]
        pairs |= {name: alike[0]} if len(alike) == 1 and len(words_of(name)) > 1 else {}
    rest = [name for name in offered if name not in pairs.values()]
    return dict(zip([name for name in wanted if name not in pairs], rest, strict=False)) | pairs


def plain_name(name: str) -> str:
    """`proj.weight` and `proj_weight` are one name."""
    return name.lower().replace(".", "_")


def _inputs_taken(prototype: Prototype, count: int) -> list[str]:
    """The last optional ones are left out, if there are too many."""
    optional = [each.name for each in prototype.inputs if each.presence == "optional"]
    kept = max(count - (len(prototype.inputs) - len(optional)), 0)
    return [each.name for each in prototype.inputs if each.name not in optional[kept:]]


def _assigned_by(statement: ast.stmt) -> list[str]:
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    if isinstance(statement, ast.AnnAssign) and statement.value:
        targets = [statement.target]
    nodes = (node for target in targets for node in ast.walk(target))
    return [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]


def _resized(name: str, own: object, size: int) -> object:
    """In a shape or a list of sizes, every one is replaced."""
    if isinstance(own, tuple | list):
        return type(own)(_resized(name, each, size) for each in own)
    if not isinstance(own, int):
        raise InputError("cases.task.not_a_size", name=name, value=repr(own))
    return size
