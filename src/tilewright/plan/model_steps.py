"""One step of a model: the plan of a layer, or the price of another node."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from tilewright.chips import Accelerator, Chip, costs
from tilewright.core.errors import InputError
from tilewright.core.units import round_up
from tilewright.plan.attention.on_array import attention_on_array
from tilewright.plan.attention.on_cube import attention_on_cube
from tilewright.plan.conv.planner import tile_conv
from tilewright.plan.energy import vector_usage
from tilewright.plan.importers.layers import Layer, Pass, Tensor
from tilewright.plan.matmul.planner import tile_matmul
from tilewright.plan.model_result import OtherNode
from tilewright.plan.replay.verify import verify_plan
from tilewright.plan.result import Plan
from tilewright.plan.workloads import Attention, Conv, Request, Workload


class StepPlanner:
    """Layers that are alike are searched, and replayed, once."""

    def __init__(self, chip: Chip, request: Request) -> None:
        self._chip, self._request = chip, request
        self._searched: dict[tuple[Workload, bool, int], Plan] = {}
        self._verified: dict[tuple[Workload, bool, int], Plan] = {}

    def can_plan(self, layer: Layer) -> bool:
        with suppress(InputError):
            return bool(self._search(layer.workload, layer.b_is_weight, 0))
        return False

    def plan(
        self,
        layer: Layer,
        tensors: Mapping[str, Tensor],
        kept: frozenset[str],
        held_bytes: int,
        *,
        verify: bool,
    ) -> Plan:
        work, chip = layer.workload, self._chip
        operands = zip(
            "QKVO" if isinstance(work, Attention) else "ABC", (*layer.operands, *layer.writes), strict=False
        )
        work = replace(
            work, on_chip=work.on_chip + "".join(letter for letter, name in operands if name in kept)
        )
        halvings = 0
        while isinstance(chip, Accelerator) and chip.sram_bytes >> halvings > chip.sram_bytes - held_bytes:
            halvings += 1  # Few sizes, so that alike layers still share a search.
        plan = self._search(work, layer.b_is_weight, halvings)
        beside = (name for name in (*layer.extras, *layer.writes[1:]) if name not in kept)
        plan = _with_epilogue(plan, tuple(tensors[name].size_bytes for name in beside))
        if verify:
            if (key := (plan.workload, layer.b_is_weight, halvings)) not in self._verified:
                self._verified[key] = verify_plan(plan)
            plan = self._verified[key]
        operations = 0
        if layer.fused and not isinstance(work, Attention):
            operations = tensors[layer.writes[0]].elements * len(layer.fused)
        if isinstance(chip, Accelerator) and (vector_us := chip.vector_cycles(operations) / chip.clock_mhz):
            times_us = {**plan.times_us, "vector": vector_us}
            plan = replace(plan, times_us=times_us, predicted_us=max(plan.predicted_us, vector_us))
        if isinstance(chip, Accelerator) and plan.own_usage and operations:
            plan = replace(plan, own_usage=plan.own_usage + vector_usage(chip, operations))
        if held_bytes:
            plan = replace(plan, budget={**plan.budget, "SRAM": {**plan.budget["SRAM"], "kept": held_bytes}})
        details = {
            **plan.details,
            "fused": list(layer.fused),
            "fused_operations": operations,
            "on_chip": list(work.on_chip),
        }
        return replace(plan, name=layer.name, chip=chip, details=details)

    def _search(self, work: Workload, b_is_weight: bool, halvings: int) -> Plan:
        if (key := (work, b_is_weight, halvings)) not in self._searched:
            chip, request = self._chip, replace(self._request, relayout_b=b_is_weight)
            if isinstance(chip, Accelerator) and halvings:
                chip = replace(chip, sram_bytes=chip.sram_bytes >> halvings)
                for plan in filter(
                    None, (self._searched.get((work, b_is_weight, fewer)) for fewer in range(halvings))
                ):
                    # The best with more room is the best here, if it fits. An im2col copy is in no budget.
                    if plan.onchip_bytes <= chip.sram_bytes and "im2col" not in plan.traffic:
                        return replace(plan, chip=chip, runners_up=())
            self._searched[key] = _tile(work, chip, request)
        return self._searched[key]


def _tile(work: Workload, chip: Chip, request: Request) -> Plan:
    if isinstance(work, Conv):
        return tile_conv(work, chip, request)
    if not isinstance(work, Attention):
        return tile_matmul(work, chip, request)
    if isinstance(chip, Accelerator):
        return attention_on_array(work, chip, request)
    return attention_on_cube(work, chip, request)


def _with_epilogue(plan: Plan, sizes: tuple[int, ...]) -> Plan:
    """With two buffers its transfers hide behind the multipliers, while the port has time for them."""
    if not sizes:
        return plan
    moved, path = _in_bursts(sizes, plan.chip), "dram" if isinstance(plan.chip, Accelerator) else "hbm"
    extra_us = moved / plan.dram_bytes_per_s * 1e6
    busy_us = plan.times_us[path] + extra_us
    hides = plan.buffers == 2 and plan.bottleneck != path
    return replace(
        plan,
        workload=replace(plan.workload, epilogue=sizes),
        traffic={**plan.traffic, "epilogue": moved},
        dram_lower_bound_bytes=plan.dram_lower_bound_bytes + sum(sizes),
        times_us={**plan.times_us, path: busy_us},
        predicted_us=max(plan.predicted_us, busy_us) if hides else plan.predicted_us + extra_us,
    )


def priced(step: Pass, tensors: Mapping[str, Tensor], kept: frozenset[str], chip: Chip) -> OtherNode:
    moved = {name: tensors[name] for name in (*step.reads, *step.writes)}
    if step.selects:
        table = tensors[step.reads[0]]
        moved[step.reads[0]] = replace(table, elements=min(table.elements, tensors[step.writes[0]].elements))
    operations = max(each.elements for each in moved.values()) * (1 + len(step.fused))
    read, written = (
        _in_bursts((moved[name].size_bytes for name in names if name not in kept), chip)
        for names in (step.reads, step.writes)
    )
    if isinstance(chip, Accelerator):
        time_us = max(
            (read + written) / chip.dram_bytes_per_s * 1e6, chip.vector_cycles(operations) / chip.clock_mhz
        )
    else:
        time_us = (costs.empty_task_ns(chip, chip.ai_cores) + costs.hbm_ns(chip, read, written)) / 1000
    tensor_bytes = sum(each.size_bytes for each in moved.values())
    return OtherNode(step.name, step.op, step.fused, operations, read + written, time_us, tensor_bytes)


def _in_bursts(sizes: Iterable[int], chip: Chip) -> int:
    return sum(round_up(size, chip.burst_bytes if isinstance(chip, Accelerator) else 1) for size in sizes)
