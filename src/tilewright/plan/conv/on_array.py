"""A direct convolution on an accelerator."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil

from tilewright.chips import Accelerator
from tilewright.chips.costs import Amount
from tilewright.core.messages import say
from tilewright.plan.bounds import conv_lower_bound
from tilewright.plan.conv.candidates import candidate_tiles, given_tile, neighbours, smallest_tile
from tilewright.plan.conv.direct import direct_details, port_of
from tilewright.plan.conv.patches import TILE_AXES, Patches, can_use_line_buffer
from tilewright.plan.limits import describe_tile
from tilewright.plan.mappings import DirectSteps, schedules
from tilewright.plan.nest import (
    ArrayWork,
    Cost,
    Tiled,
    accumulators_suffice,
    array_work,
    fix_conflicts,
    held_bytes,
    nest_cost,
    require_accumulators,
    require_sram,
)
from tilewright.plan.ranking import Pool
from tilewright.plan.result import Layout, Plan, with_runners_up
from tilewright.plan.workloads import Conv, Request


def direct_on_array(work: Conv, chip: Accelerator, request: Request) -> Plan:
    port = port_of(chip, work)
    least = given_tile(work, request.tile) if request.tile else smallest_tile(work)
    allowed = schedules(replace(request, tile=None))
    pool: Pool[DirectSteps] = Pool(request.objective)

    def consider(tile: Mapping[str, Amount], choices: Sequence[DirectSteps]) -> None:
        patches = Patches(work, tile, port)
        tilings = {each: patches.tiled(line_buffer=each) for each in {steps.line_buffer for steps in choices}}
        cuts = tilings[choices[0].line_buffer].cuts
        arrays = {
            dataflow: array_work(cuts, dataflow, chip, work)
            for dataflow in {steps.schedule.dataflow for steps in choices}
        }
        enough = accumulators_suffice(chip, patches.pixels.tile * patches.filters.tile)
        for steps in choices:
            cost = _array_cost(
                patches, tilings[steps.line_buffer], steps, arrays[steps.schedule.dataflow], chip
            )
            pool.add(steps, list(tile.values()), cost.score(request.objective), enough & cost.fits)

    choices = [
        DirectSteps(schedule, line_buffer)
        for schedule in allowed
        for line_buffer in sorted({False, can_use_line_buffer(work, schedule)})
    ]
    consider(least if request.tile else candidate_tiles(work, filter_fold=chip.cols), choices)
    if not request.tile:
        pool.improve(lambda steps, sizes: consider(neighbours(work, sizes, filter_fold=chip.cols), [steps]))
    if not pool:
        patches, what = Patches(work, least, port), describe_tile(request.tile)
        require_accumulators(what, chip, patches.pixels.tile * patches.filters.tile)
        sides = patches.tiled(line_buffer=False).sides
        require_sram(what, chip, (held_bytes(sides, schedule) for schedule in allowed))
    return with_runners_up([_array_plan(work, chip, steps, sizes) for steps, sizes in pool.best()])


def _array_cost(
    patches: Patches, tiled: Tiled, steps: DirectSteps, array: ArrayWork, chip: Accelerator
) -> Cost:
    cost = nest_cost(tiled, steps.schedule, array, chip, patches.work.dtype)
    if not steps.line_buffer:
        return cost
    return replace(cost, held={**cost.held, "lines": patches.line_bytes(steps.schedule)})


def _array_plan(work: Conv, chip: Accelerator, steps: DirectSteps, sizes: tuple[int, ...]) -> Plan:
    patches = Patches(work, dict(zip(TILE_AXES, sizes, strict=True)), port_of(chip, work))
    tiled, schedule = patches.tiled(line_buffer=steps.line_buffer), steps.schedule
    array = array_work(tiled.cuts, schedule.dataflow, chip, work)
    cost = _array_cost(patches, tiled, steps, array, chip)
    positions, pixel_bytes = (side.tile for side in tiled.sides["A"])
    held, banks = fix_conflicts(chip, cost.held, {"A": (positions, pixel_bytes)})
    details, notes = direct_details(patches, steps, chip)
    depth = patches.depth.extent
    return Plan(
        workload=work,
        chip=chip,
        steps=steps,
        tile=sizes,
        tile_axes=TILE_AXES,
        dataflow=schedule.dataflow,
        buffers=schedule.buffers,
        budget={"SRAM": held},
        traffic={name: size for name, size in cost.traffic.items() if size or name != "partial"},
        dram_lower_bound_bytes=conv_lower_bound(work),
        compute_cycles=ceil(cost.array.cycles),
        times_us=cost.times_us(),
        own_usage=cost.own_usage,
        predicted_us=cost.cycles / chip.clock_mhz,
        layout=Layout(sram=banks, format=say("plan.format.direct")),
        performed_share=work.pattern.kept_of(depth) / depth
        if work.pattern and patches.port.takes_compressed
        else 1,
        details=details,
        notes=notes,
    )
