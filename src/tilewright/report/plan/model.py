"""A model's plans as a table, in text and as CSV."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import cast

from tilewright.core.messages import say
from tilewright.core.units import format_bytes, format_us
from tilewright.plan.llm import LlmPlan
from tilewright.plan.model_result import ModelPlan
from tilewright.plan.result import Plan
from tilewright.report.plan.text import replay_verdict
from tilewright.report.plan.usage import usage_rows
from tilewright.report.plan.words import aligned, assumptions, labelled, predicted
from tilewright.report.plan.workload import kind_of, shape_of, times
from tilewright.report.style import term
from tilewright.report.tables import csv_text, text_cell

TEXT_COLUMNS = 6
MAX_NAME_CHARACTERS = 28
CSV_FIGURES = (
    "dataflow",
    "buffers",
    "onchip_bytes",
    "dram_bytes",
    "dram_lower_bound_bytes",
    "flops_per_byte",
    "compute_cycles",
    "predicted_us",
    "utilization",
    "bound",
)


def model_title(model: ModelPlan) -> str:
    return say("plan_report.title", what=model.name, chip=model.chip.name)


def model_text(model: ModelPlan) -> str:
    headings, rows, _ = layer_table(model)
    table = aligned([headings, *((_shortened(name), *others) for name, *others in rows)], left=TEXT_COLUMNS)
    return "\n\n".join([model_title(model), table, labelled(model_rows(model))])


def _layer_headings() -> list[str]:
    return [
        term("layer"),
        term("shape"),
        term("method"),
        term("tile"),
        term("flow"),
        term("bound"),
        term("traffic"),
        term("time"),
        term("util"),
    ]


def _layer_row(layer: Plan) -> tuple[str, ...]:
    costs = format_bytes(layer.dram_bytes), format_us(layer.predicted_us), f"{layer.utilization:.1%}"
    return (
        layer.name,
        shape_of(layer.workload),
        _method(layer),
        times(layer.tile),
        layer.dataflow,
        term(layer.bound),
        *costs,
    )


def layer_table(model: ModelPlan) -> tuple[list[str], list[tuple[str, ...]], list[float]]:
    """Headings, rows, and each row's time. The like layers of a language model's blocks share a row."""
    if not isinstance(model, LlmPlan):
        return (
            _layer_headings(),
            list(map(_layer_row, model.layers)),
            [each.predicted_us for each in model.layers],
        )
    rows = [_layer_row(replace(layer, name=re.sub(r"\.\d+\.", ".", layer.name))) for layer in model.layers]
    counts, each_us = (
        Counter(rows),
        {row: layer.predicted_us for row, layer in zip(rows, model.layers, strict=True)},
    )
    counted = [(*row, str(count)) for row, count in counts.items()]
    return (
        [*_layer_headings(), say("plan_report.label.count")],
        counted,
        [each_us[row] * counts[row] for row in counts],
    )


def _total_rows(model: ModelPlan) -> list[tuple[str, str]]:
    def figures(run: ModelPlan) -> dict[str, object]:
        return {"macs": run.macs, "time": predicted(run.predicted_us, run.chip), "traffic": run.dram_bytes}

    dtypes = dict.fromkeys(layer.workload.dtype.name for layer in model.layers).keys()
    layers = model.total(lambda run: len(run.layers))
    rows = [(term("total"), say("plan_report.model.total", layers=layers, dtypes=dtypes, **figures(model)))]
    if isinstance(model, LlmPlan):
        prefill = say(
            "plan_report.model.prefill", batch=model.batch, prompt=model.prompt, **figures(model.prefill)
        )
        decode = say(
            "plan_report.model.decode",
            generate=model.generate,
            rate=model.tokens_per_second,
            **figures(model.decode),
        )
        rows = [(say("plan_report.label.prefill"), prefill), (say("plan_report.label.decode"), decode), *rows]
    if model.other_nodes:
        others = say(
            "plan_report.model.others",
            counts=_counted(node.op for node in model.other_nodes),
            time=model.total(lambda run: sum(node.predicted_us for node in run.other_nodes)),
            traffic=model.total(lambda run: sum(node.dram_bytes for node in run.other_nodes)),
        )
        rows.append((say("plan_report.label.others"), others))
    return rows


def _memory_rows(model: ModelPlan) -> list[tuple[str, str]]:
    rows = []
    in_layers = (cast(list[str], layer.details["fused"]) for layer in model.layers)
    if fused := _counted(chain(*in_layers, *(node.fused for node in model.other_nodes))):
        rows.append((say("plan_report.label.fused"), say("plan_report.model.fused", counts=fused)))
    if model.kept_activations or model.kept_weight_bytes:
        kept = say(
            "plan_report.model.kept", activations=model.kept_activations, weights=model.kept_weight_bytes
        )
        rows.append((term("on_chip"), kept))
    needs = say(
        "plan_report.model.memory",
        parameters=model.parameters,
        weights=model.weight_bytes,
        cache=model.kv_cache_bytes if isinstance(model, LlmPlan) else 0,
        needed=model.memory_bytes,
    )
    if (capacity := model.capacity_bytes) is None:
        verdict = say("plan_report.model.no_capacity")
    elif model.fits:
        verdict = say("plan_report.model.fits", capacity=capacity)
    else:
        verdict = say("plan_report.model.too_large", capacity=capacity, excess=model.memory_bytes - capacity)
    return [*rows, (term("memory"), say("report.sentences", parts=[needs, verdict]))]


def _skipped_rows(model: ModelPlan) -> list[tuple[str, str]]:
    """One row for each operator: a node that is not understood leaves many after it without shapes."""
    rows = []
    for op, count in Counter(node.op for node in model.skipped).items():
        node = next(node for node in model.skipped if node.op == op)
        text = say(
            "plan_report.model.skipped",
            name=_shortened(node.name),
            more=count - 1,
            op=_shortened(op),
            reason=node.reason,
        )
        rows.append((term("skipped"), text))
    return [*rows, (term("status"), say("plan_report.model.inconclusive"))] if rows else []


def _counted(operators: Iterable[str]) -> list[str]:
    return [f"{count} {op}" for op, count in Counter(operators).most_common()]


def model_rows(model: ModelPlan) -> list[tuple[str, str]]:
    rows = (
        _total_rows(model) + usage_rows(model.usage, model.chip) + _memory_rows(model) + _skipped_rows(model)
    )
    of_sparse_layers = (note for layer in model.layers if "sparsity" in layer.details for note in layer.notes)
    rows += [(term("note"), note) for note in dict.fromkeys([*model.notes, *of_sparse_layers])]
    rows += assumptions(model.chip)
    if any(layer.verified for layer in model.layers):
        failures = [f"{layer.name}: {replay_verdict(layer)}" for layer in model.layers if not layer.proven]
        rows += [(term("replay"), text) for text in failures or [say("plan_report.model.proven")]]
    return rows


def model_csv(model: ModelPlan) -> str:
    rows = [
        ["name", "kind", "shape", "dtype", "method", "tile", *CSV_FIGURES, "calibrated", "macs", "energy_pj"]
    ]
    for layer in model.layers:
        shape, tile = shape_of(layer.workload).replace("×", "x"), times(layer.tile).replace("×", "x")
        what = [kind_of(layer.workload), shape, layer.workload.dtype.name, _method(layer), tile]
        figures = [getattr(layer, figure) for figure in CSV_FIGURES]
        figures += [model.chip.calibrated, layer.workload.macs, layer.energy_pj]
        rows.append([text_cell(layer.name), *what, *figures])
    return csv_text(rows)


def _method(layer: Plan) -> str:
    return str(layer.details.get("method", kind_of(layer.workload)))


def _shortened(name: str) -> str:
    """The end of a long name is what tells it from its neighbours."""
    printable = "".join(letter if letter.isprintable() else "?" for letter in name)
    return printable if len(printable) <= MAX_NAME_CHARACTERS else "…" + printable[1 - MAX_NAME_CHARACTERS :]
