"""A matmul, convolution or attention plan in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from tilewright.chips import Accelerator, AscendChip
from tilewright.core.messages import say
from tilewright.core.units import format_bytes, format_us
from tilewright.plan.banks import BankLayout
from tilewright.plan.dram import DramLayout, Relaying
from tilewright.plan.result import Plan, capacities
from tilewright.report.columns import left
from tilewright.report.plan.loops import loop_nest
from tilewright.report.plan.usage import usage_rows
from tilewright.report.plan.words import (
    LABEL_WIDTH,
    aligned,
    assumptions,
    busy_times,
    labelled,
    predicted,
    worded,
)
from tilewright.report.plan.workload import describe, times
from tilewright.report.style import term

Row = tuple[str, str]


def plan_title(plan: Plan) -> str:
    return say("plan_report.title", what=describe(plan.workload), chip=plan.chip.name)


def plan_text(plan: Plan) -> str:
    sections = [plan_title(plan), labelled(plan_rows(plan)), _block(term("loop_nest"), loop_nest(plan))]
    if plan.runners_up:
        sections.append(
            _block(term("runners_up"), aligned([runner_up_headings(), *runner_up_rows(plan)], left=2))
        )
    if remarks := remark_rows(plan):
        sections.append(labelled(remarks))
    return "\n\n".join(sections)


def plan_rows(plan: Plan, *, with_budget: bool = True) -> list[Row]:
    axes = " × ".join(map(worded, plan.tile_axes))
    return [
        (
            term("tile"),
            say(
                "plan_report.row.tile",
                tile=times(plan.tile),
                dataflow=plan.dataflow,
                schedule=schedule_of(plan),
                axes=axes,
            ),
        ),
        *_particulars(plan, plan.details),
        *(_budget(plan) if with_budget else ()),
        (term("traffic"), _traffic(plan)),
        (term("intensity"), _intensity(plan)),
        (term("time"), _time(plan)),
        *usage_rows(plan.usage, plan.chip),
        *_layout(plan),
    ]


def remark_rows(plan: Plan) -> list[Row]:
    rows = [(term("note"), note) for note in plan.notes] + assumptions(plan.chip)
    return rows + ([(term("replay"), replay_verdict(plan))] if plan.verified else [])


def replay_verdict(plan: Plan) -> str:
    replay = plan.verified
    assert replay
    if plan.proven:
        return say("plan_report.replay.proven", dram_bytes=replay.dram_bytes)
    if replay.overflow:
        return say("plan_report.replay.overflow", overflow=replay.overflow)
    if replay.matches and replay.dram_bytes == plan.dram_bytes:
        return say("energy.replay_failed", counted=str(replay.accesses), predicted=str(plan.accesses))
    return say(
        "plan_report.replay.failed",
        matches=replay.matches,
        moved=replay.dram_bytes,
        predicted=plan.dram_bytes,
    )


def bound_in_words(plan: Plan) -> str:
    if plan.bound == "memory" and "levels" in plan.details:
        return say("energy.memory_bound", memory=plan.bottleneck)
    return (
        say("plan_report.memory_bound", path=plan.bottleneck) if plan.bound == "memory" else term(plan.bound)
    )


def schedule_of(plan: Plan) -> str:
    details: Mapping[str, Any] = plan.details
    parts = [say("plan_report.schedule.loops", order=details["order"])] if "order" in details else []
    resident = details.get("resident") or ("KV" if details.get("kv_resident") else "")
    parts += [say("plan_report.schedule.resident", resident=resident)] if resident else []
    parts += [term("line_buffer")] if details.get("line_buffer") else []
    return say("plan_report.schedule.all", buffers=plan.buffers, parts=parts)


def runner_up_headings() -> list[str]:
    return [term("tile"), term("schedule"), term("on_chip"), term("traffic"), term("time")]


def runner_up_rows(plan: Plan) -> list[tuple[str, ...]]:
    return [
        (
            times(other.tile),
            say("report.comma", first=other.dataflow, second=schedule_of(other)),
            format_bytes(other.onchip_bytes),
            format_bytes(other.dram_bytes),
            format_us(other.predicted_us),
        )
        for other in plan.runners_up
    ]


def _block(label: str, text: str) -> str:
    return left(label, LABEL_WIDTH) + text.replace("\n", "\n" + " " * LABEL_WIDTH)


def _sizes(parts: Mapping[str, int]) -> str:
    return say("report.list", parts=[f"{worded(key)} {format_bytes(size)}" for key, size in parts.items()])


def _particulars(plan: Plan, details: Mapping[str, Any]) -> Iterator[Row]:
    if "methods" in details:
        costs = (
            say(
                "plan_report.row.method_cost",
                method=method,
                dram_bytes=cost["dram_bytes"],
                predicted_us=cost["predicted_us"],
            )
            for method, cost in details["methods"].items()
        )
        yield term("method"), say("plan_report.row.method", method=details["method"], costs=costs)
    if details.get("stacked_heads", 1) > 1:
        yield (
            term("heads"),
            say("plan_report.row.heads", stacked_heads=details["stacked_heads"]),
        )
    if "patch" in details:
        yield (
            term("patch"),
            say("plan_report.row.patch", patch=times(details["patch"]), halo=times(details["halo"])),
        )
    if "block_dim" in details and isinstance(plan.chip, AscendChip):
        yield (
            term("cores"),
            say("plan_report.row.cores", block_dim=details["block_dim"], cube_cores=plan.chip.cube_cores),
        )
    if "cube_tiling" in details:
        yield term("tiling"), " ".join(f"{name}={value}" for name, value in details["cube_tiling"].items())
    if "unfused_dram_bytes" in details:
        unfused = details["unfused_dram_bytes"]
        yield (
            term("unfused"),
            say("plan_report.row.unfused", unfused=unfused, ratio=unfused / plan.dram_bytes),
        )
    if sparsity := details.get("sparsity"):
        yield (
            term("sparsity"),
            say("plan_report.row.sparsity", pattern=sparsity["pattern"], index_bytes=sparsity["index_bytes"]),
        )
    if mask := details.get("mask"):
        yield (
            term("mask"),
            say(
                "plan_report.row.mask",
                density=mask["density"],
                empty=mask["empty_tiles"],
                operand=mask["operand"],
                tiles=mask["tiles"],
            ),
        )


def _budget(plan: Plan) -> Iterator[Row]:
    for number, (memory, held) in enumerate(plan.budget.items()):
        text = say(
            "plan_report.row.budget",
            used=sum(held.values()),
            capacity=capacities(plan.chip)[memory],
            parts=_sizes(held) if len(held) > 1 else "",
            memory=memory,
        )
        yield "" if number else term("buffers"), text


def _traffic(plan: Plan) -> str:
    return say(
        "plan_report.row.traffic",
        moved=plan.dram_bytes,
        parts=_sizes(plan.traffic),
        ratio=plan.dram_bytes / plan.dram_lower_bound_bytes,
        bound=plan.dram_lower_bound_bytes,
        through_l2=plan.details.get("gm_bytes"),
    )


def _intensity(plan: Plan) -> str:
    return say(
        "plan_report.row.intensity",
        intensity=plan.flops_per_byte,
        is_above=plan.flops_per_byte >= plan.balance_flops_per_byte,
        balance=plan.balance_flops_per_byte,
        tops=plan.peak_flops_per_s / 1e12,
        bandwidth=plan.dram_bytes_per_s / 1e9,
        of_tile=plan.details.get("tile_flops_per_byte"),
    )


def _time(plan: Plan) -> str:
    return say(
        "plan_report.row.time",
        time=predicted(plan.predicted_us, plan.chip),
        bound=bound_in_words(plan),
        utilization=plan.utilization,
        compute_cycles=plan.compute_cycles,
        busy=busy_times(plan.times_us),
    )


def _layout(plan: Plan) -> Iterator[Row]:
    layout = plan.layout
    unit = term("bursts") if isinstance(plan.chip, Accelerator) else term("gm_lines")
    lines = [say("core.sentence", words=layout.format)] if layout.format else []
    in_place = {name: each for name, each in layout.dram.items() if each.arrangement != "tiled"}
    if plain := [
        name
        for name, each in in_place.items()
        if each.pitch_bytes == each.row_bytes and each.arrangement != "bitmask"
    ]:
        lines.append(say("plan_report.layout.unpadded", plain=plain, unit=unit))
    lines += [_dram(name, each, unit) for name, each in in_place.items() if name not in plain]
    lines += [_relaying(layout.relayout_b)] if layout.relayout_b else []
    place = "SRAM" if isinstance(plan.chip, Accelerator) else "UB"
    lines += [
        _banks(say("plan_report.layout.place", name=worded(name), place=place), each)
        for name, each in layout.sram.items()
    ]
    return (("" if number else term("layout"), line) for number, line in enumerate(lines))


def _dram(name: str, layout: DramLayout, unit: str) -> str:
    if layout.arrangement == "bitmask":
        return say("energy.bitmask", name=name, size=layout.moved_bytes, dense=layout.padded_bytes)
    if layout.arrangement == "packed":
        return say(
            "plan_report.layout.packed", name=name, row_bytes=layout.row_bytes, pitch_bytes=layout.pitch_bytes
        )
    change = layout.unpadded_bytes / layout.padded_bytes - 1
    return say(
        "plan_report.layout.padded",
        name=name,
        row_bytes=layout.row_bytes,
        pitch_bytes=layout.pitch_bytes,
        unit=unit,
        change=change,
    )


def _relaying(choice: Relaying) -> str:
    strided = say("plan_report.layout.transfers", size=choice.strided_bytes, count=choice.strided_transfers)
    relaid = say("plan_report.layout.transfers", size=choice.relaid_bytes, count=choice.relaid_transfers)
    if choice.chosen:
        return say("plan_report.layout.relaid", once=choice.one_off_bytes, relaid=relaid, strided=strided)
    if choice.relaid_bytes < choice.strided_bytes:
        return say("plan_report.layout.could_relay", strided=strided, relaid=relaid)
    return say("plan_report.layout.strided", strided=strided)


def _banks(what: str, layout: BankLayout) -> str:
    if layout.degree_before == 1:
        return say("plan_report.banks.no_conflict", what=what, row_bytes=layout.row_bytes)
    if layout.cure == "none":
        return say(
            "plan_report.banks.no_room",
            before=layout.degree_before,
            pitch=layout.row_bytes,
            padded=layout.padded_pitch_bytes,
            what=what,
        )
    return say(
        "plan_report.banks.fixed",
        before=layout.degree_before,
        pitch=layout.row_bytes,
        after=layout.degree_after,
        swizzles=layout.cure == "swizzle",
        padded=layout.padded_pitch_bytes,
        what=what,
    )
