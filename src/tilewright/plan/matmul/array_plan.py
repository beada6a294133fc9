"""A matmul on an accelerator, from the request to the plan."""

from collections.abc import Mapping
from dataclasses import replace
from math import ceil

from tilewright.chips import Accelerator
from tilewright.core.errors import InputError
from tilewright.core.messages import say
from tilewright.plan import sparsity
from tilewright.plan.amounts import Cut
from tilewright.plan.bounds import matmul_lower_bound, tile_intensity
from tilewright.plan.dram import Relaying
from tilewright.plan.limits import describe_tile
from tilewright.plan.mappings import Schedule, schedules
from tilewright.plan.matmul import array_mask
from tilewright.plan.matmul.array_cost import ArrayMatmul
from tilewright.plan.matmul.array_search import MAX_DESCRIPTORS, Search
from tilewright.plan.nest import (
    array_work,
    fix_conflicts,
    nest_cost,
    require_accumulators,
    require_sram,
    skips_zeros,
)
from tilewright.plan.result import Layout, Plan, with_runners_up
from tilewright.plan.workloads import Matmul, Request


def plan_on_array(work: Matmul, chip: Accelerator, request: Request) -> Plan:
    if not (request.dataflow or request.order):
        request = replace(request, dataflow=chip.dataflow)
    problem = ArrayMatmul(work, chip, request.relayout_b)
    search = Search(problem, request.objective)
    what = describe_tile(request.tile)
    if request.tile:
        tile = {axis: min(size, work.extents[axis]) for axis, size in zip("mnk", request.tile, strict=True)}
        sparsity.require_whole_groups("TK", tile["k"], work.k, work.pattern)
        if work.dtype.bits % 8 and any(tile[axis] % 2 and tile[axis] < work.extents[axis] for axis in "mk"):
            raise InputError("plan.error.odd_tile", what=what, dtype=work.dtype)
        require_accumulators(what, chip, tile["m"] * tile["n"])
        allowed = schedules(request, uncut_axes="".join(a for a in "mnk" if tile[a] == work.extents[a]))
        search.consider(allowed, tile, array_mask.live_share(work.mask, tile) if work.mask else None)
    else:
        tile, allowed = search.smallest, schedules(request)
        search.explore(allowed)
    if not search.pool:
        require_sram(what, chip, (search.held(schedule, tile) for schedule in allowed))
        raise InputError("plan.error.mask_tiles", limit=MAX_DESCRIPTORS)
    return with_runners_up([_plan(problem, schedule, sizes) for schedule, sizes in search.pool.best()])


def _plan(problem: ArrayMatmul, schedule: Schedule, sizes: tuple[int, ...]) -> Plan:
    work, chip = problem.work, problem.chip
    tile = dict(zip("mnk", sizes, strict=True))
    tiled, relaid = problem.tiled(tile)
    cuts = tiled.cuts
    cost = nest_cost(tiled, schedule, array_work(cuts, schedule.dataflow, chip, work), chip, work.dtype)
    relaid_bytes = {"B": tiled.sweeps["B"].bytes} if relaid else {}
    dram = {
        name: problem.stored(name, cuts).layout(relaid_bytes=relaid_bytes.get(name)) for name in cost.traffic
    }

    details: dict[str, object] = {
        "order": schedule.order,
        "resident": list(schedule.resident),
        "tile_flops_per_byte": tile_intensity(work, tile["m"], tile["n"]),
    }
    notes, performed_share = [], 1.0
    if work.pattern:
        hardware = skips_zeros(chip, work.pattern)
        columns = work.batch * work.n
        details["sparsity"] = sparsity.pattern_details(
            work.pattern, cuts["k"], columns, has_hardware=hardware
        )
        if hardware:
            performed_share = work.pattern.kept_of(work.k) / work.k
        else:
            notes.append(
                say("plan.note.no_sparse_hardware", chip=chip.name, pattern=work.pattern, dtype=work.dtype)
            )
    if work.mask:
        share = array_mask.live_share(work.mask, tile)
        packed_bytes = array_mask.bitmask_bytes(problem, work.mask, cuts, dram[work.mask.operand])
        if packed_bytes is not None:
            dram[work.mask.operand] = replace(
                dram[work.mask.operand], arrangement="bitmask", moved_bytes=packed_bytes
            )
        traffic = array_mask.exact_traffic(problem, work.mask, schedule, cuts, dram)
        cost = array_mask.skipping(cost, traffic, share, chip)
        feed_bytes = array_mask.exact_feed(problem, work.mask, schedule, tile)
        cost = replace(cost, array=replace(cost.array, feed_bytes=feed_bytes))
        details["mask"] = sparsity.mask_details(work.mask, array_mask.descriptors(work.mask, tile)) | {
            "element_bitmasks": packed_bytes is not None
        }
        if chip.skips_empty_tiles:
            performed_share = share
        else:
            notes.append(say("plan.note.no_skipping", chip=chip.name))

    inputs = {each: problem.stored(each, cuts) for each in "AB"}
    tiles = {name: (each.rows.tile, each.cols.tile * each.element_bytes) for name, each in inputs.items()}
    held, banks = fix_conflicts(chip, cost.held, tiles)
    return Plan(
        workload=work,
        chip=chip,
        steps=schedule,
        tile=sizes,
        tile_axes=("m", "n", "k"),
        dataflow=schedule.dataflow,
        buffers=schedule.buffers,
        budget={"SRAM": held},
        traffic={name: size for name, size in cost.traffic.items() if size or name != "partial"},
        dram_lower_bound_bytes=matmul_lower_bound(work, chip),
        compute_cycles=ceil(cost.array.cycles),
        times_us=cost.times_us(),
        own_usage=cost.own_usage,
        predicted_us=cost.cycles / chip.clock_mhz,
        layout=Layout(
            dram,
            None if dram["B"].arrangement == "bitmask" else _relaying(problem, cuts, chosen=relaid),
            banks,
        ),
        performed_share=performed_share,
        details=details,
        notes=tuple(notes),
    )


def _relaying(problem: ArrayMatmul, cuts: Mapping[str, Cut], *, chosen: bool) -> Relaying:
    strided, relaid = problem.in_place("B", cuts), problem.relaid_b(cuts)
    one_off_bytes = problem.work.batch * (strided.bytes + relaid.bytes)
    return Relaying(chosen, strided.bytes, strided.transfers, relaid.bytes, relaid.transfers, one_off_bytes)
