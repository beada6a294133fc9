"""A vector plan as text, with a small picture, and as JSON."""

from dataclasses import asdict, dataclass
from itertools import groupby

from tilewright.chips.ascend import BLOCK_BYTES
from tilewright.core.dtypes import DType
from tilewright.core.messages import say
from tilewright.plan import vector_rule as rule
from tilewright.plan.vector import VectorPlan
from tilewright.report.columns import left
from tilewright.report.plan.words import busy_times, labelled, predicted
from tilewright.report.style import term

PICTURE_WIDTH = 48
MAX_TILES_DRAWN = 6


@dataclass(frozen=True)
class CoreGroup:
    """Neighbouring cores that have equal shares."""

    label: str
    length: int
    tiles: int
    tail: int


def vector_json(plan: VectorPlan) -> dict[str, object]:
    return {
        "kind": "vector",
        "chip": plan.chip.name,
        "calibrated": plan.chip.calibrated,
        "length": plan.workload.length,
        "block_dim": plan.block_dim,
        "tile_length": plan.tile_length,
        "buffers": plan.buffers,
        "ub_bytes": plan.ub_bytes,
        "dram_bytes": plan.dram_bytes,
        "bypass_l2": plan.bypass_l2,
        "predicted_us": plan.predicted_us,
        "times_us": plan.times_us,
        "ub_layout": [asdict(buffer) for buffer in plan.ub_layout],
        "cores": [asdict(span) for span in plan.cores],
        "reasons": dict(vector_reasons(plan)),
    }


def vector_title(plan: VectorPlan) -> str:
    work = plan.workload
    return say(
        "plan_report.vector.title",
        length=work.length,
        chip=plan.chip.name,
        inputs=len(work.inputs),
        input_types=_names(work.inputs),
        outputs=len(work.outputs),
        output_types=_names(work.outputs),
    )


def vector_text(plan: VectorPlan) -> str:
    return "\n\n".join([vector_title(plan), _picture(plan), labelled(vector_rows(plan))])


def core_groups(plan: VectorPlan) -> list[CoreGroup]:
    groups = []
    for length, members in groupby(enumerate(plan.cores), lambda member: member[1].length):
        first, *others = (core for core, _ in members)
        label = (
            say("plan_report.vector.cores", first=first, last=others[-1])
            if others
            else say("plan_report.vector.core", first=first)
        )
        groups.append(CoreGroup(label, length, *divmod(length, plan.tile_length)))
    return groups


def vector_reasons(plan: VectorPlan) -> list[tuple[str, str]]:
    """Each choice, and why it was made."""
    return [
        ("cores", _why_cores(plan)),
        ("split", _why_split(plan)),
        ("tile", _why_tile(plan)),
        ("buffers", _why_buffers(plan)),
        ("banks", _why_banks(plan)),
        ("tail", _why_tail(plan)),
        ("time", _why_time(plan)),
    ]


def vector_rows(plan: VectorPlan) -> list[tuple[str, str]]:
    return [(term(key), reason) for key, reason in vector_reasons(plan)]


def _names(dtypes: tuple[DType, ...]) -> str:
    return "/".join(dict.fromkeys(dtype.name for dtype in dtypes))


def _picture(plan: VectorPlan) -> str:
    lines = []
    for group in core_groups(plan):
        parts = [f"{group.tiles:,} × {plan.tile_length:,}"] if group.tiles else []
        parts += [say("plan_report.vector.tail", tail=group.tail)] if group.tail else []
        lines.append(
            f"{left(group.label, 12)}{_tiles_bar(plan, group)}  {group.length:,} = {' + '.join(parts)}"
        )
    used = say("plan_report.vector.ub_used", used=plan.ub_bytes, capacity=plan.chip.ub_bytes)
    return "\n".join([*lines, f"{'UB':<12}{_ub_bar(plan)}  {used}"])


def _tiles_bar(plan: VectorPlan, group: CoreGroup) -> str:
    tiles_across = min(max(1, plan.busiest_length / plan.tile_length), MAX_TILES_DRAWN + 1)
    width = int((PICTURE_WIDTH - 1) / tiles_across)
    cells = ["█" * (width - 1)] * min(group.tiles, MAX_TILES_DRAWN)
    if group.tiles > MAX_TILES_DRAWN:
        cells[-2] = "…".center(width - 1)
    if group.tail:
        cells.append("▒" * max(1, width * group.tail // plan.tile_length))
    return " ".join(cells).ljust(PICTURE_WIDTH)


def _ub_bar(plan: VectorPlan) -> str:
    cells = ["·"] * PICTURE_WIDTH
    for buffer in plan.ub_layout:
        for slot in range(buffer.count):
            address = buffer.address + slot * buffer.slot_bytes
            start, end = (
                round(edge * PICTURE_WIDTH / plan.chip.ub_bytes)
                for edge in (address, address + buffer.slot_bytes)
            )
            label = buffer.name if len(buffer.name) < end - start else ""
            cells[start:end] = f"|{label}".ljust(end - start)[: end - start]
    return "".join(cells)


def _why_cores(plan: VectorPlan) -> str:
    used, available = plan.block_dim, plan.chip.vector_cores
    if "block_dim" in plan.given:
        return say("plan_report.why_cores.given", used=used, available=available)
    if used == available:
        return say("plan_report.why_cores.all", used=used, available=available)
    return say("plan_report.why_cores.fewer", least=rule.MIN_BYTES_PER_CORE, used=used, available=available)


def _why_split(plan: VectorPlan) -> str:
    unit_bytes = plan.unit_length * plan.workload.footprint.narrowest
    if plan.block_dim == 1:
        return say("plan_report.why_split.none")
    if unit_bytes > BLOCK_BYTES:
        return say("plan_report.why_split.lines", unit=plan.unit_length, unit_bytes=unit_bytes)
    return say(
        "plan_report.why_split.blocks",
        unit=plan.unit_length,
        line=plan.chip.gm_line_bytes,
        unit_bytes=unit_bytes,
    )


def _why_tile(plan: VectorPlan) -> str:
    length = plan.tile_length
    if "tile_length" in plan.given:
        return say("plan_report.why_tile.given", length=length)
    if plan.tile_length >= plan.busiest_length:
        return say("plan_report.why_tile.whole_share", length=length)
    slots = sum(buffer.count for buffer in plan.ub_layout)
    footprint = plan.workload.footprint
    per_element = plan.buffers * footprint.queued + footprint.scratch
    return say(
        "plan_report.why_tile.largest",
        line=plan.chip.gm_line_bytes,
        length=length,
        slots=slots,
        per_element=per_element,
    )


def _why_buffers(plan: VectorPlan) -> str:
    if "buffers" in plan.given:
        return say("plan_report.why_buffers.given", buffers=plan.buffers)
    if plan.buffers == 2:
        return say("plan_report.why_buffers.two")
    if plan.tile_length >= plan.busiest_length:
        return say("plan_report.why_buffers.one_tile")
    return say("plan_report.why_buffers.no_room")


def _why_banks(plan: VectorPlan) -> str:
    if len(plan.ub_layout) == 1:
        return say("plan_report.why_banks.one_buffer")
    if plan.conflict_degree > 1:
        return say("plan_report.why_banks.no_room")
    return say("plan_report.why_banks.gap", bank_gap_bytes=rule.BANK_GAP_BYTES)


def _why_tail(plan: VectorPlan) -> str:
    loose = plan.workload.length % (BLOCK_BYTES // plan.workload.footprint.narrowest)
    if not loose:
        return say("plan_report.why_tail.none", block_bytes=BLOCK_BYTES)
    if plan.chip.architecture.has_call("DataCopyPad"):
        return say("plan_report.why_tail.copy_pad", block=BLOCK_BYTES, loose=loose)
    return say("plan_report.why_tail.pad_tensors", block=BLOCK_BYTES, loose=loose)


def _why_time(plan: VectorPlan) -> str:
    return say(
        "plan_report.vector.time",
        time=predicted(plan.predicted_us, plan.chip),
        bypass_l2=plan.bypass_l2,
        busy=busy_times(plan.times_us),
    )
