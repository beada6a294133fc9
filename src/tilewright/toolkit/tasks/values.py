"""The tensors that a task's model computes on its way, for a binding that replaces only a part of it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from types import FrameType
from typing import Any

from tilewright.cases.contents import is_torch_tensor
from tilewright.cases.offers import Offer, given
from tilewright.cases.task import Task, results_in
from tilewright.cases.torch_calls import import_torch

_MAX_KEPT_BYTES = 2**32
_MAX_VALUES = 2**14
_SCALING = {"mul", "__mul__", "__rmul__", "div", "__truediv__", "true_divide"}
_IN_PLACE = {"__setitem__", "__iadd__", "__isub__", "__imul__", "__itruediv__"}


@dataclass
class Value:
    """`names` are the variables that held it, and the layers that gave it."""

    tensor: Any
    line: int
    names: dict[str, None] = field(default_factory=dict)


class Values:
    """Of one run of the model, in `order`. `factors` are the numbers by which it scales tensors."""

    def __init__(self, task: Task) -> None:
        self.order: list[Value] = []
        self.factors: dict[float, None] = {}
        self._task = task
        self._latest: dict[int, tuple[Any, Value]] = {}  # It holds each tensor, so that no id is used twice.
        self._sharing: dict[int, list[Value]] = {}
        self._kept_bytes = 0
        self._run()

    def offers(self) -> Iterator[Offer]:
        for place, value in enumerate(self.order):
            name, *others = (*value.names, f"<line {value.line}>")
            yield Offer(name, "value", given(value.tensor), place=place, other_names=tuple(others[:-1]))
        for factor in self.factors:
            yield Offer(f"{factor:.6g}", "number", given(factor), other_names=("scale_factor",))

    def _run(self) -> None:
        task, record = self._task, self._call

        class Watcher(import_torch().overrides.TorchFunctionMode):  # type: ignore[misc]
            def __torch_function__(self, function: Any, _: Any, given: Any = (), options: Any = None) -> Any:
                return record(function, given, options or {})

        inputs = [each.clone() if is_torch_tensor(each) else each for each in task.inputs.values()]
        with ExitStack() as stack:
            for name, layer in task.model.named_modules():
                stack.enter_context(layer.register_forward_hook(partial(self._name_result, name)))
            stack.enter_context(task.seeded(2))
            stack.enter_context(Watcher())
            stack.callback(sys.settrace, sys.gettrace())
            sys.settrace(self._name_variables)
            task.model(*inputs)

    def _call(self, function: Callable[..., Any], arguments: Any, options: Any) -> Any:
        name = getattr(function, "__name__", "")
        is_in_place = (
            name in _IN_PLACE or options.get("inplace") or name.removesuffix("_")[-1:] != "_" == name[-1:]
        )
        changed = arguments[0] if is_in_place and arguments and is_torch_tensor(arguments[0]) else None
        if changed is not None:
            for value in self._sharing.pop(changed.untyped_storage().data_ptr(), ()):
                value.tensor = value.tensor.clone()
                self._kept_bytes += value.tensor.nbytes
            self._latest.pop(id(changed), None)
        if name in _SCALING and isinstance(factor := arguments[-1], float) and factor:
            self.factors |= dict.fromkeys([1 / factor, factor] if "div" in name else [factor])
        result = function(*arguments, **options)
        for each in results_in([result, changed]):
            if is_torch_tensor(each) and id(each) not in self._latest:
                self._keep(each)
        return result

    def _keep(self, tensor: Any) -> None:
        if self._kept_bytes > _MAX_KEPT_BYTES or len(self.order) >= _MAX_VALUES or tensor.is_sparse:
            return
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals is not self._task.names:
            frame = frame.f_back
        self.order.append(value := Value(tensor, frame.f_lineno if frame else 0))
        self._latest[id(tensor)] = tensor, value
        sharing = self._sharing.setdefault(tensor.untyped_storage().data_ptr(), [])
        self._kept_bytes += 0 if sharing else tensor.nbytes
        sharing.append(value)

    def _name(self, name: str, tensor: object) -> None:
        if name and (known := self._latest.get(id(tensor))):
            known[1].names[name] = None

    def _name_result(self, name: str, _layer: object, _inputs: object, result: object) -> None:
        self._name(name and f"{name}(...)", result)

    def _name_variables(self, frame: FrameType, _event: str, _: object) -> Any:
        if frame.f_globals is not self._task.names:
            return None
        for name, each in frame.f_locals.items():
            self._name(name, each)
        return self._name_variables
