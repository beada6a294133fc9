"""Matmul, convolution, attention and model plans as JSON."""

from dataclasses import asdict

from tilewright.plan.llm import LlmPlan
from tilewright.plan.model_result import ModelPlan
from tilewright.plan.result import Plan
from tilewright.report.plan.loops import loop_nest
from tilewright.report.plan.usage import usage_json
from tilewright.report.plan.workload import kind_of, workload_json


def plan_json(plan: Plan) -> dict[str, object]:
    body: dict[str, object] = {"name": plan.name} if plan.name else {}
    body |= {
        "kind": kind_of(plan.workload),
        "chip": plan.chip.name,
        "calibrated": plan.chip.calibrated,
        "workload": workload_json(plan.workload),
        "macs": plan.workload.macs,
        **_outline(plan),
        "dram_lower_bound_bytes": plan.dram_lower_bound_bytes,
        "flops_per_byte": plan.flops_per_byte,
        "balance_flops_per_byte": plan.balance_flops_per_byte,
        "compute_cycles": plan.compute_cycles,
        "utilization": plan.utilization,
        "bound": plan.bound,
        "bottleneck": plan.bottleneck,
        "times_us": plan.times_us,
        "budget": plan.budget,
        "traffic": plan.traffic,
        **usage_json(plan.usage, plan.chip),
        "layout": asdict(plan.layout),
        **plan.details,
        "loop_nest": loop_nest(plan),
        "runners_up": [_outline(other) for other in plan.runners_up],
        "notes": plan.notes,
    }
    if plan.verified:
        body["verified"] = asdict(plan.verified)
    return body


def model_json(model: ModelPlan) -> dict[str, object]:
    def figures(run: ModelPlan, *names: str) -> dict[str, object]:
        return {name: getattr(run, name) for name in names}

    totals, generation = ("macs", "dram_bytes", "predicted_us", "energy_pj"), {}
    if isinstance(model, LlmPlan):
        generation = figures(
            model,
            "batch",
            "prompt",
            "generate",
            "kv_cache_bytes",
            "time_to_first_token_us",
            "tokens_per_second",
        )
        generation |= {"prefill": figures(model.prefill, *totals), "decode": figures(model.decode, *totals)}
    return {
        "kind": "model",
        "chip": model.chip.name,
        "calibrated": model.chip.calibrated,
        **figures(model, *totals, "parameters", "weight_bytes", "memory_bytes", "capacity_bytes", "fits"),
        **figures(model, "kept_weight_bytes", "kept_activations"),
        **usage_json(model.usage, model.chip),
        **generation,
        "layers": [plan_json(layer) for layer in model.layers],
        "other_nodes": [asdict(node) for node in model.other_nodes],
        "skipped": [asdict(node) for node in model.skipped],
        "notes": model.notes,
    }


def _outline(plan: Plan) -> dict[str, object]:
    return {
        "tile": plan.tile,
        "tile_axes": plan.tile_axes,
        "dataflow": plan.dataflow,
        **{key: plan.details[key] for key in ("order", "resident") if key in plan.details},
        "buffers": plan.buffers,
        "onchip_bytes": plan.onchip_bytes,
        "dram_bytes": plan.dram_bytes,
        "predicted_us": plan.predicted_us,
        "energy_pj": plan.energy_pj,
    }
