"""Cost both ways of doing a convolution, and take the better."""

from dataclasses import replace
from typing import Literal

from tilewright.chips import Accelerator, Chip
from tilewright.core.errors import InputError
from tilewright.core.messages import Message, say
from tilewright.plan.conv.lowered import is_matrix_already, lower
from tilewright.plan.conv.on_array import direct_on_array
from tilewright.plan.conv.on_cube import direct_on_cube
from tilewright.plan.levels.planner import plan_on_levels
from tilewright.plan.ranking import best_of
from tilewright.plan.result import Plan
from tilewright.plan.validate import require_cube_dataflow, require_energies
from tilewright.plan.workloads import Conv, Request

Method = Literal["direct", "im2col"]
METHODS: tuple[Method, ...] = ("direct", "im2col")


def tile_conv(work: Conv, chip: Chip, request: Request, method: Method | None = None) -> Plan:
    require_energies(chip, request)
    if isinstance(chip, Accelerator) and chip.hierarchy:
        if method == "im2col":
            raise InputError("energy.needs_one_sram", choice="im2col", chip=chip.name)
        return plan_on_levels(work, chip, request)
    plans, refusals = [], []
    # The first wins a tie, and a product needs no patches.
    for each in [method] if method else METHODS[:: -1 if is_matrix_already(work) else 1]:
        try:
            plans.append(_direct(work, chip, request) if each == "direct" else lower(work, chip, request))
        except InputError as error:
            refusals.append(Message("plan.error.by_method", method=each, cause=error))
    if not plans:
        raise InputError("plan.error.no_method", refusals=refusals)
    best = plans[best_of(dict(enumerate(plans)), request.objective)]
    methods = {
        plan.details["method"]: {"dram_bytes": plan.dram_bytes, "predicted_us": plan.predicted_us}
        for plan in plans
    }
    notes = (*best.notes, *(say("plan.note.method_refused", refusal=refusal) for refusal in refusals))
    return replace(best, details={**best.details, "methods": methods}, notes=notes)


def _direct(work: Conv, chip: Chip, request: Request) -> Plan:
    if isinstance(chip, Accelerator):
        return direct_on_array(work, chip, replace(request, dataflow=request.dataflow or chip.dataflow))
    require_cube_dataflow(request)
    return direct_on_cube(work, chip, request)
