"""A plan for each layer of a model, with what can stay on chip between them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from tilewright.chips import Accelerator, Chip
from tilewright.core.errors import InputError, within
from tilewright.core.messages import Message
from tilewright.plan.fusion import fuse_attention, fuse_epilogues
from tilewright.plan.importers.layers import Layer, Network, Pass
from tilewright.plan.model_result import ModelPlan
from tilewright.plan.model_steps import StepPlanner, priced
from tilewright.plan.model_types import Types, with_result_types, with_types
from tilewright.plan.ranking import best_of
from tilewright.plan.residency import Residency, keep_on_chip, peak_bytes
from tilewright.plan.result import Plan
from tilewright.plan.sparsity import column_bytes
from tilewright.plan.workloads import Attention, Conv, Request

Reuse = Literal["none", "activations", "all"]
KEPT_ROLES: dict[Reuse, tuple[str, ...]] = {
    "none": (),
    "activations": ("activation",),
    "all": ("activation", "weight"),
}
# Each is tried as the part of the SRAM, 1 in so many, that is left for the tiles of a layer.
TILE_SHARES = (2, 8, 32)


@dataclass(frozen=True)
class ModelOptions:
    request: Request
    types: Types
    reuse: Reuse = "all"
    verify: bool = False


def tile_model(
    name: str, network: Network, chip: Chip, options: ModelOptions, progress: Callable[[float], None] | None
) -> ModelPlan:
    planner, network = StepPlanner(chip, options.request), with_types(network, chip, options.types)
    if options.reuse != "none":
        network = fuse_epilogues(fuse_attention(network, planner.can_plan))
    network = with_result_types(network)
    choices = _residencies(network, chip, options.reuse)
    rounds, done = len(choices) + options.verify, 0

    def layers(residency: Residency, *, verify: bool = False) -> tuple[Plan, ...]:
        nonlocal done
        plans = []
        for step, held_bytes in zip(network.steps, residency.held_bytes, strict=True):
            if isinstance(step, Layer):
                with within(Message("plan.subject.layer", name=step.name)):
                    plans.append(
                        planner.plan(step, network.tensors, residency.kept, held_bytes, verify=verify)
                    )
                done += 1
                if progress:
                    progress(done / (rounds * count))
        return tuple(plans)

    count, used = len(network.layers), {name for step in network.steps for name in step.reads}
    weights = {name: network.tensors[name] for name in used if network.tensors[name].role == "weight"}
    facts = {
        "parameters": sum(each.elements for each in weights.values()),
        "weight_bytes": sum(each.size_bytes for each in weights.values()),
        "memory_bytes": peak_bytes(network),
    }
    if not network.tensors:
        facts = _sizes_of_layers(network)

    def planned(residency: Residency) -> ModelPlan:
        passes = (step for step in network.steps if isinstance(step, Pass))
        return ModelPlan(
            name,
            chip,
            layers(residency),
            network.skipped,
            network.notes,
            tuple(priced(step, network.tensors, residency.kept, chip) for step in passes),
            kept_weight_bytes=sum(weights[each].size_bytes for each in residency.kept & weights.keys()),
            kept_activations=len(residency.kept - weights.keys()),
            **facts,
        )

    plans = {0: planned(choices[0])}
    for number, residency in enumerate(choices[1:], 1):
        with suppress(InputError):  # It leaves some layer too little room.
            plans[number] = planned(residency)
    best = best_of(plans, options.request.objective)
    return replace(plans[best], layers=layers(choices[best], verify=True)) if options.verify else plans[best]


def _sizes_of_layers(network: Network) -> dict[str, int]:
    """For a topology, which names no tensors."""
    parameters = weight_bytes = activation_bytes = 0
    for work in (layer.workload for layer in network.layers):
        if isinstance(work, Attention):
            continue
        if isinstance(work, Conv):
            depth, columns, results = (
                work.group_channels * work.taps,
                work.filters,
                work.pixels * work.filters,
            )
            inputs = work.images * work.channels * work.rows.size * work.cols.size
        else:
            depth, columns, results, inputs = work.k, work.n, work.m * work.n, work.m * work.k
        parameters += depth * columns
        weight_bytes += columns * column_bytes(work.b_dtype, work.pattern)(depth)
        activation_bytes = max(activation_bytes, inputs * work.dtype.size + results * work.out_dtype.size)
    return {
        "parameters": parameters,
        "weight_bytes": weight_bytes,
        "memory_bytes": weight_bytes + activation_bytes,
    }


def _residencies(network: Network, chip: Chip, reuse: Reuse) -> list[Residency]:
    """Keeping nothing, and then ever more. An Ascend's L2 is a cache, in which nothing can be pinned."""
    choices = [keep_on_chip(network, (), 0)]
    if isinstance(chip, Accelerator) and chip.has_one_sram:
        for share in TILE_SHARES:
            choice = keep_on_chip(network, KEPT_ROLES[reuse], chip.sram_bytes - chip.sram_bytes // share)
            if choice.kept != choices[-1].kept:
                choices.append(choice)
    return choices
