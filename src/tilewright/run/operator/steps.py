"""The steps of one call of an operator, in whichever child holds its tensors: tiling, build, launch."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, Generic, TypeVar

from tilewright.build.editor import EditorView
from tilewright.build.kernels import BuiltKernel
from tilewright.build.operators import find_host_struct, find_tiling_function
from tilewright.build.options import BuildOptions
from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError
from tilewright.core.faults import CallSite, Fault, call_site_of
from tilewright.project import OperatorProject
from tilewright.run.child.launch import MAX_BLOCKS, LaunchRequest
from tilewright.run.child.outcome import Outcome
from tilewright.run.child.process import Child, ChildDied
from tilewright.run.operator.contract.arguments import Places, places_of
from tilewright.run.operator.contract.data import DataContract
from tilewright.run.operator.contract.decisions import (
    key_faults,
    keys_in_text,
    launch_faults,
    tested_keys,
)
from tilewright.run.operator.contract.dtypes import dtype_faults
from tilewright.run.operator.contract.prototype import attribute_faults, list_faults, operand_faults
from tilewright.run.operator.definition import Definition
from tilewright.run.operator.host_call import HostCall
from tilewright.run.operator.launch import launch_request
from tilewright.run.operator.tiling import Tiling, field_values, tiling_of
from tilewright.run.operator.tiling_changes import changed_answer
from tilewright.run.operator.variants import KernelVariants
from tilewright.source.sources import Sources
from tilewright.source.structs import Struct

Value = TypeVar("Value")


@dataclass(frozen=True)
class Plan:
    """There is no `request` if the outputs are empty, or a fault leaves the chip nothing to start.

    The launch adds the faults that only it can show, and the tiling data's `values`.
    """

    faults: tuple[Fault, ...] = ()
    tiling: Tiling | None = None
    request: LaunchRequest | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    wide_values: tuple[bytes, ...] = ()

    def added_to(self, outcome: Outcome) -> Outcome:
        # What the runtime saw of the dtypes says more than the guess from the text.
        is_seen = any(fault.kind == "tiling.dtype" for fault in outcome.faults)
        faults = (fault for fault in self.faults if not (is_seen and fault.kind == "contract.dtype"))
        cores = self.request.kernel.cores if self.request else None
        launches = (
            replace(each, tiling=self.values, wide_tiling=self.wide_values, cores=cores)
            for each in outcome.launches
        )
        return Outcome((*faults, *outcome.faults), tuple(launches), outcome.printed)


@dataclass(frozen=True)
class _Contract:
    """What one build of the kernel expects of the host. `sources` hold only the lines that it compiled."""

    sources: Sources
    keys: dict[int, CallSite] | None
    places: Places
    data: DataContract


class _Latest(Generic[Value]):
    """The value that was last worked out. A loop asks for the same one again and again."""

    _held: tuple[object, Value] | None = None

    def get(self, key: object, work_out: Callable[[], Value]) -> Value:
        held = self._held
        if not held or held[0] != key:
            held = self._held = key, work_out()
        return held[1]


class OperatorSteps:
    """Builds, and what is learnt from the sources, are kept from call to call."""

    def __init__(
        self, project: OperatorProject, options: BuildOptions, host: Sources, definition: Definition
    ) -> None:
        self.definition = definition
        self.build_seconds = 0.0
        self._host = host
        self._entry = project.entry.site
        self._template_keys = definition.template_keys if project.entry.is_template else None
        self._variants = KernelVariants(project, options, definition)
        self._contracts: dict[BuiltKernel, _Contract] = {}
        self._host_struct = cache(partial(find_host_struct, sources=host, options=options))
        self._prototype_faults = (
            *list_faults(definition, host),
            *operand_faults(definition, host),
            *attribute_faults(definition, host),
        )
        self._function = find_tiling_function(host)
        self._decisions: _Latest[tuple[Plan, BuiltKernel | None]] = _Latest()
        self._data_checks: _Latest[Plan] = _Latest()

    def build(self, call: HostCall) -> Sequence[Fault]:
        """The kernel for the call's dtypes and the first key, without running the tiling function."""
        choice = None
        if self._template_keys:
            codes = (call.dtype_codes(side) for side in (self.definition.inputs, self.definition.outputs))
            choice = self._template_keys.first_choice(*codes)
        return self._variants.build(call, self._first_key(), choice, None).kernel.faults

    def editor_view(self, call: HostCall) -> EditorView:
        return self._variants.editor_view(call, self._first_key(), self._host)

    def _first_key(self) -> int:
        return next(iter(keys_in_text(self._variants.sources) or [0]))

    def plan(self, child: Child, call: HostCall) -> Plan:
        """Run the tiling function, check what it decided, and build the kernel for that."""
        definition, function = self.definition, self._function
        is_empty = call.outputs and not any(each.type.size for each in call.outputs.values())
        if is_empty and not definition.launches_when_empty:
            return Plan()
        if not definition.has_tiling and not function:
            raise InputError("run.operator.no_tiling_function", op=definition.name)
        answer = changed_answer(child, call, lambda each: tiling_of(each, self._host, self._struct_of_host))
        types = [{name: each.type for name, each in side.items()} for side in (call.inputs, call.outputs)]
        plan, built = self._decisions.get(
            (answer, call.combination, types), partial(self._decide, call, answer)
        )
        if not (plan.tiling and built):
            return plan
        tail = self._contract(built).places.tail or ()
        return Plan(plan.faults, plan.tiling, launch_request(call, plan.tiling, built, tail))

    def _decide(self, call: HostCall, answer: Mapping[str, Any]) -> tuple[Plan, BuiltKernel | None]:
        """The plan without its request, and the kernel if it can be started."""
        definition, function = self.definition, self._function
        tiling = tiling_of(answer, self._host, self._struct_of_host)
        site = function.site if function else None
        faults = [*self._prototype_faults, *launch_faults(tiling, definition, site)]
        if function and not definition.has_tiling:
            facts = {"name": function.text(1), "op": definition.name}
            faults.append(Fault("contract.not_registered", site, facts=facts))
        choice = self._template_keys.decode(tiling.key) if self._template_keys else None
        if self._template_keys and not choice:
            setter = tiling.sites.get("SetTilingKey")
            return Plan(
                (*faults, Fault("contract.template_key", setter, facts={"key": tiling.key})), tiling
            ), None
        started = time.monotonic()
        built = self._variants.build(call, tiling.key, choice, tiling.struct)
        self.build_seconds += time.monotonic() - started

        contract = self._contract(built)
        faults += [*built.kernel.faults, *contract.places.faults]
        key_fault = None if choice else next(key_faults(tiling, contract.keys), None)
        if not choice:
            faults += dtype_faults(call, contract.sources, self._entry)
        # Under another key, the kernel may have no use for its Matmul object.
        if built.kernel.matmul_client and not (tiling.workspace_bytes or choice or contract.keys):
            faults.append(Fault("contract.no_system_workspace", built.kernel.matmul_client))
        unsaved = contract.data.unsaved(tiling, self._variants.default_struct(), site)
        faults += filter(None, (key_fault, unsaved))
        has_no_data = unsaved and unsaved.kind == "contract.not_saved"
        tail = contract.places.tail
        if tail is None or key_fault or has_no_data or not 1 <= tiling.block_dim <= MAX_BLOCKS:
            return Plan(tuple(faults), tiling), None
        return Plan(tuple(faults), tiling), built

    def launch(self, child: Child, plan: Plan) -> Plan:
        if not plan.tiling or not plan.request:
            return plan
        macros = []
        with suppress(ChildDied):
            macros = child.ask(plan.request.words()).get("tiling_reads", [])
        given = plan.tiling, plan.request.kernel, macros
        found = self._data_checks.get(given, partial(self._check_data, *given))
        return Plan((*plan.faults, *found.faults), plan.tiling, plan.request, found.values, found.wide_values)

    def _check_data(self, tiling: Tiling, built: BuiltKernel, macros: Sequence[Mapping[str, Any]]) -> Plan:
        """What a launch adds to its plan. `macros` are the kernel's reads of the tiling data."""
        known = {**self.definition.library_structs, **self._variants.generated_structs(tiling.struct)}
        data_contract = self._contract(built).data
        reads = data_contract.struct_reads(
            macros,
            tiling.key,
            lambda name: known.get(name.rpartition("::")[2].strip()) or built.reading.struct(name),
        )
        faults = [*data_contract.faults(tiling, reads)]
        faults += [Fault("contract.not_tiling", call_site_of(each)) for each in macros if each["offset"] < 0]
        struct = tiling.struct or next((each.struct for each in reads if each.struct), None)
        data = tiling.data
        wide = (
            data[each.offset :][: each.nbytes]
            for each in (struct.leaves() if struct else ())
            if isinstance(each.type, DType) and each.type.name in ("int64", "uint64")
        )
        return Plan(tuple(faults), values=field_values(struct, data), wide_values=tuple(wide))

    def _struct_of_host(self, name: str) -> Struct | None:
        return self.definition.library_structs.get(name.rpartition("::")[2]) or self._host_struct(name)

    def _contract(self, built: BuiltKernel) -> _Contract:
        if built not in self._contracts:
            sources = self._variants.sources.without(built.reading.skipped_lines)
            places = places_of(built.kernel, self.definition)
            data = DataContract(self._host, built.kernel, places.tiling_parameter)
            self._contracts[built] = _Contract(sources, tested_keys(built.kernel, sources), places, data)
        return self._contracts[built]
