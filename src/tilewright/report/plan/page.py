"""Each kind of plan as one offline page."""

from collections.abc import Sequence
from itertools import chain

from tilewright.chips import Chip
from tilewright.core.messages import say
from tilewright.core.units import format_bytes, format_us
from tilewright.plan.llm import LlmPlan
from tilewright.plan.model_result import ModelPlan
from tilewright.plan.result import Plan, capacities
from tilewright.plan.vector import VectorPlan
from tilewright.report.html import render_page
from tilewright.report.plan import model as plan_model
from tilewright.report.plan import text as plan_text
from tilewright.report.plan import vector as plan_vector
from tilewright.report.plan.loops import loop_nest
from tilewright.report.plan.picture import tile_picture
from tilewright.report.plan.words import worded
from tilewright.report.plan.workload import times
from tilewright.report.roofline import Mark, Roofline, roofline
from tilewright.report.style import term


def plan_page(plan: Plan) -> str:
    return render_page(
        "plan.html.j2",
        title=plan_text.plan_title(plan),
        figures=[
            (term("tile"), times(plan.tile)),
            _time_figure(plan.predicted_us, plan.chip),
            (term("dram_traffic"), format_bytes(plan.dram_bytes)),
            (term("utilisation"), f"{plan.utilization:.1%}"),
            (term("bound_by"), plan_text.bound_in_words(plan)),
        ],
        picture=tile_picture(plan),
        chart=_roofline([plan]),
        budget={
            memory: {worded(key): size for key, size in held.items()} for memory, held in plan.budget.items()
        },
        capacities=capacities(plan.chip),
        traffic=plan.traffic,
        lower_bound=plan.dram_lower_bound_bytes,
        # The operands come first, to have the colours that they have in the picture. Then come the
        # buffers that share a bar, so that a colour is repeated only in a bar of its own.
        colours=list(
            dict.fromkeys(map(worded, chain(plan.traffic, *sorted(plan.budget.values(), key=len)[::-1])))
        ),
        rows=plan_text.plan_rows(plan, with_budget=False) + plan_text.remark_rows(plan),
        loop_nest=loop_nest(plan),
        headings=plan_text.runner_up_headings(),
        runners_up=plan_text.runner_up_rows(plan),
    )


def model_page(model: ModelPlan) -> str:
    headings, layers, times_us = plan_model.layer_table(model)
    speeds = []
    if isinstance(model, LlmPlan):
        speeds = [
            (say("plan_report.label.first_token"), format_us(model.time_to_first_token_us)),
            (say("plan_report.label.token_rate"), f"{model.tokens_per_second:,.1f}"),
        ]
    # A layer with no traffic has no place on a roofline, and like layers have the same one.
    marks = {(layer.workload, layer.predicted_us): layer for layer in model.layers if layer.dram_bytes}
    return render_page(
        "plan_model.html.j2",
        title=plan_model.model_title(model),
        figures=[
            *speeds,
            _time_figure(model.predicted_us, model.chip),
            (term("dram_traffic"), format_bytes(model.dram_bytes)),
            (say("plan_report.label.macs"), f"{model.macs / 1e9:,.2f}"),
            *([(term("nodes_skipped"), len(model.skipped))] if model.skipped else []),
            *(
                [(say("plan_report.label.too_large"), format_bytes(model.memory_bytes))]
                if model.fits is False
                else []
            ),
        ],
        chart=_roofline(list(marks.values())) if marks else None,
        rows=plan_model.model_rows(model),
        headings=headings,
        text_columns=plan_model.TEXT_COLUMNS,
        layers=layers,
        shares=[time / max(times_us) for time in times_us],
    )


def vector_page(plan: VectorPlan) -> str:
    return render_page(
        "plan_vector.html.j2",
        title=plan_vector.vector_title(plan),
        figures=[
            (term("cores"), plan.block_dim),
            (term("tile_length"), f"{plan.tile_length:,}"),
            (term("buffers"), plan.buffers),
            _time_figure(plan.predicted_us, plan.chip),
        ],
        plan=plan,
        groups=plan_vector.core_groups(plan),
        in_ub={buffer.name: buffer.count * buffer.slot_bytes for buffer in plan.ub_layout},
        rows=plan_vector.vector_rows(plan),
    )


def _time_figure(microseconds: float, chip: Chip) -> tuple[str, str]:
    return say("plan_report.page.time", is_calibrated=chip.calibrated), format_us(microseconds)


def _roofline(plans: Sequence[Plan]) -> Roofline:
    marks = [
        Mark(
            plan.name or term("this_plan"), plan.flops_per_byte, 2e6 * plan.workload.macs / plan.predicted_us
        )
        for plan in plans
    ]
    return roofline(max(plan.peak_flops_per_s for plan in plans), plans[0].dram_bytes_per_s, marks)
