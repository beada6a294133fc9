"""Serving a test program that calls operators through aclnn (native/src/host/aclnn.cpp)."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright.build import BuildOptions
from tilewright.core.dtypes import dtype_of_ge_code
from tilewright.core.errors import InputError
from tilewright.core.faults import Fault
from tilewright.core.messages import Message
from tilewright.core.names import same_name
from tilewright.core.prototype import Attribute, TensorType, parameter_of
from tilewright.project import OperatorProject, ProgramProject
from tilewright.project.harnesses import called_operators
from tilewright.run.child.outcome import Outcome
from tilewright.run.child.process import Child, ChildDied, Event
from tilewright.run.child.settings import MAX_PRINT_BYTES
from tilewright.run.child.tensors import DeviceTensor, SharedTensor, Tensor
from tilewright.run.operator.definition import Definition, Operand, Record
from tilewright.run.operator.host_call import agreeing_combinations, host_call
from tilewright.run.operator.runner import OperatorRunner
from tilewright.run.operator.steps import Plan
from tilewright.run.options import Options
from tilewright.run.program.aclnn_views import resolve_views
from tilewright.run.program.rtc import COMPILE
from tilewright.source.includes import shown_path


def open_called_operators(
    project: ProgramProject, build: BuildOptions, options: Options
) -> dict[str, OperatorRunner]:
    """The project's operators by the aclnn header that its program includes; often there are none."""
    opened = {}
    called = called_operators(project, build.include_dirs) if project.operators else {}
    for header, op_type in called.items():
        candidates = [each for each in project.operators if same_name(each.op_type or "", op_type)]
        # The vendor's build makes the header from a full project, not from a flat variant beside it.
        candidates = [each for each in candidates if (each.root / "op_host").is_dir()] or candidates
        if len(candidates) > 1:
            harness = shown_path(project.root)
            choices = [
                Message("run.aclnn.choice", path=shown_path(x.root), harness=harness) for x in candidates
            ]
            raise InputError("run.aclnn.several_operators", header=header, choices=choices)
        for candidate in candidates:
            opened[header] = open_operator(candidate, options, build.notes)
    return opened


def open_operator(project: OperatorProject, options: Options, notes: list[str]) -> OperatorRunner:
    """Its own child only tells what it registers. The calls run in the caller's process."""
    with OperatorRunner(project, replace(options, arguments=())) as operator:
        operator.options = replace(operator.options, debug_at=())
        operator.build_options = replace(operator.build_options, notes=notes)
        _ = operator.steps
    return operator


class AclnnServer:
    """`_prepare` and `_execute` give the words of a reply. None at all end the program."""

    def __init__(self, child: Child, operators: Iterable[OperatorRunner]) -> None:
        self._child = child
        self._operators = {each.prototype.name: each for each in operators}
        self._outcome = Outcome()
        self._loaded: set[str] = set()
        self._plans: dict[int, tuple[OperatorRunner, Plan]] = {}
        self._executors = count(1)

    def serve(self, compile_source: Callable[[Event], Sequence[object]]) -> Outcome:
        """Carry out the program's calls until it ends."""
        deadline = self._clock() + self._child.options.timeout_seconds
        with suppress(ChildDied):
            while (event := self._child.next_event(round(deadline - self._clock(), 2))) is not None:
                # A call that comes too late gets no reply, so that the program times out in it.
                if (asked := self._clock()) > deadline:
                    continue
                if event["event"] == COMPILE:
                    self._child.send(["return", *compile_source(event)])
                    deadline += self._clock() - asked
                else:
                    self._child.send(["return", *self.reply_to(event)])
        return self.take_outcome()

    def add(self, operator: OperatorRunner) -> None:
        self._operators[operator.prototype.name] = operator

    def reply_to(self, event: Event) -> Sequence[int]:
        return self._prepare(event) if event["event"] == "prepare" else self._execute(event)

    def take_outcome(self) -> Outcome:
        """What has gathered since the last call."""
        self._gather(Plan())
        outcome, self._outcome = self._outcome, Outcome()
        return outcome

    def _clock(self) -> float:
        """It stands still while a kernel compiles."""
        return time.monotonic() - sum(each.steps.build_seconds for each in self._operators.values())

    def _prepare(self, event: Event) -> Sequence[int]:
        operator = self._operators[event["op"]]
        if event["op"] not in self._loaded:
            self._child.ask(["operators", operator.host_library])
            self._loaded.add(event["op"])
        definition = operator.steps.definition
        faults = tuple(resolve_views(self._child, definition, event))
        inputs = _inputs(definition, event["inputs"])
        outputs = dict(_tensors(definition.outputs, event["outputs"]))
        in_place = {each.name for each in definition.outputs} - event["outputs"].keys()
        outputs |= {name: tensor for name, tensor in inputs.items() if parameter_of(name) in in_place}
        given = (each for each in definition.prototype.attributes if each.name in event["attributes"])
        attrs = {each.name: _attribute_value(each, event["attributes"][each.name]) for each in given}
        plan = operator.steps.plan(self._child, host_call(definition, inputs, outputs, attrs))
        plan = replace(plan, faults=(*faults, *plan.faults)) if faults else plan
        if plan.tiling and not plan.request:
            self._gather(plan)
            return ()
        executor = next(self._executors)
        self._plans[executor] = operator, plan
        if not plan.tiling or not plan.request:
            return 0, executor, 0
        is_batch = plan.tiling.batch_mode or plan.request.kernel.kernel.batch_mode
        return plan.tiling.workspace_bytes, executor, int(is_batch)

    def _execute(self, event: Event) -> Sequence[int]:
        if event["executor"] not in self._plans:
            raise InputError("run.aclnn.bad_executor")
        operator, plan = self._plans.pop(event["executor"])
        if plan.tiling and event["workspace_bytes"] < plan.tiling.workspace_bytes:
            facts = {
                "op": operator.prototype.name,
                "given": event["workspace_bytes"],
                "bytes": plan.tiling.workspace_bytes,
            }
            plan = replace(plan, faults=(Fault("contract.workspace_too_small", facts=facts), *plan.faults))
        self._gather(Plan())
        with self._auto_sync_of(operator):
            self._gather(operator.steps.launch(self._child, plan))
        return (0,) if all(launch.completed for launch in self._outcome.launches) else ()

    @contextmanager
    def _auto_sync_of(self, operator: OperatorRunner) -> Iterator[None]:
        """Each operator is compiled in a mode of its own."""
        usual = self._child.options.auto_sync is not False
        if operator.setup.auto_sync != usual:
            self._child.ask(["set", f"auto_sync={not usual:d}"])
        yield
        if operator.setup.auto_sync != usual:
            self._child.ask(["set", f"auto_sync={usual:d}"])

    def _gather(self, plan: Plan) -> None:
        """Add what the child has reported since the last time, after the plan's new faults."""
        before, latest = self._outcome, self._child.take_outcome()
        if not (plan.faults or latest.faults or latest.launches or latest.printed):
            return
        plan = replace(plan, faults=tuple(each for each in plan.faults if each not in before.faults))
        latest = plan.added_to(latest)
        self._outcome = Outcome(
            (*before.faults, *latest.faults),
            (*before.launches, *latest.launches),
            (before.printed + latest.printed)[-MAX_PRINT_BYTES:],
        )


def _inputs(definition: Definition, records: Mapping[str, Record]) -> dict[str, Tensor]:
    """Scalars and arrays become tensors, of the dtype that the prototype pairs with the others'."""
    numbers = [
        each
        for each in definition.inputs
        if each.name in records and _holds_numbers(each, records[each.name])
    ]
    tensors = dict(_tensors([each for each in definition.inputs if each not in numbers], records))
    stated = [(each, tensors[each.name].type.dtype) for each in definition.inputs if each.name in tensors]
    for operand in numbers:
        record = records[operand.name]
        values = np.concatenate([_numbers(each) for each in record.get("members", [record])])
        offered = [operand.dtype(index) for index in agreeing_combinations(definition, stated)]
        fitting = [dtype.numpy for dtype in offered if dtype]
        converted = values if values.dtype in fitting or not fitting else values.astype(fitting[0])
        tensors[operand.name] = SharedTensor.copy_of(
            converted.reshape(()) if operand.form == "scalar" else converted
        )
    return tensors


def _holds_numbers(operand: Operand, record: Record) -> bool:
    return operand.form != "tensor" and "address" not in record


def _tensors(operands: Sequence[Operand], records: Mapping[str, Record]) -> Iterator[tuple[str, Tensor]]:
    for name, record in ((each.name, records[each.name]) for each in operands if each.name in records):
        if "members" in record:
            yield from ((f"{name}.{index}", _tensor(each)) for index, each in enumerate(record["members"]))
        else:
            yield name, _tensor(record)


def _tensor(record: Record) -> DeviceTensor:
    return DeviceTensor(
        TensorType(dtype_of_ge_code(record["dtype"]), tuple(record["shape"])), record["address"]
    )


def _numbers(record: Record) -> NDArray[Any]:
    return np.frombuffer(bytes.fromhex(record["values"]), dtype_of_ge_code(record["dtype"]).numpy)


def _attribute_value(attribute: Attribute, record: Record) -> object:
    if attribute.type == "string":
        return record["text"]
    return _numbers(record).tolist() if attribute.type.startswith("list_") else _numbers(record).item()
