"""A direct convolution on Ascend."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from tilewright.chips import AscendChip
from tilewright.chips.ascend import BLOCK_BYTES, FRACTAL
from tilewright.chips.costs import Amount
from tilewright.core.messages import say
from tilewright.plan import sparsity
from tilewright.plan.amounts import padded, pieces, smaller
from tilewright.plan.bounds import conv_lower_bound
from tilewright.plan.conv.candidates import candidate_tiles, given_tile, neighbours, smallest_tile
from tilewright.plan.conv.direct import direct_details, merge_groups, port_of
from tilewright.plan.conv.patches import TILE_AXES, Patches, can_use_line_buffer
from tilewright.plan.cube_time import Copies, CubeTask, block_products, deepest_base_k, l0_budget
from tilewright.plan.limits import describe_tile
from tilewright.plan.mappings import DirectSteps, Schedule
from tilewright.plan.nest import (
    held_bytes,
    sweep_counts,
)
from tilewright.plan.ranking import Pool, Score
from tilewright.plan.result import Layout, Plan, budget_fits, require_fit, with_runners_up
from tilewright.plan.workloads import Conv, Request


def direct_on_cube(work: Conv, chip: AscendChip, request: Request) -> Plan:
    """Each core takes whole tiles of the output. L2 keeps what they share, halo rows included."""
    count = 1 if work.pattern else _groups_per_fractal(work)
    wide, block = merge_groups(work, count), BLOCK_BYTES // work.dtype.size
    least = given_tile(wide, request.tile) if request.tile else smallest_tile(wide, block)
    tile = least if request.tile else candidate_tiles(wide, filter_fold=FRACTAL, channel_multiple=block)
    port = port_of(chip, work)
    pool: Pool[DirectSteps] = Pool(request.objective)

    def consider(steps: DirectSteps, tile: Mapping[str, Amount]) -> None:
        task, budget, _ = _cube_cost(Patches(wide, tile, port), steps, chip)
        score = Score(task.duration_ns(chip), task.hbm_read_bytes, (task.gm_read_bytes, task.loads.count))
        pool.add(steps, list(tile.values()), score, budget_fits(budget, chip))

    def consider_neighbours(steps: DirectSteps, sizes: Sequence[int]) -> None:
        consider(steps, neighbours(wide, sizes, filter_fold=FRACTAL, channel_multiple=block))

    # The first schedule that fits is the best: each later one overlaps less or keeps less in L2.
    for buffers, resident in product(request.buffer_counts, ("AB", "A", "B", "")):
        schedule = Schedule("mnk", resident, buffers)
        steps = DirectSteps(schedule, can_use_line_buffer(wide, schedule), count)
        consider(steps, tile)
        if not request.tile:
            pool.improve(consider_neighbours)
        if pool:
            return with_runners_up([_cube_plan(work, chip, *each) for each in pool.best()])
    require_fit(describe_tile(request.tile), _cube_cost(Patches(wide, least, port), steps, chip)[1], chip)
    raise AssertionError("the smallest tile fits, yet no candidate did")


def _groups_per_fractal(work: Conv) -> int:
    """Narrow groups, as in a depthwise convolution, would leave most of the cube idle."""
    most = max(1, FRACTAL // max(work.group_channels, work.group_filters))
    return max(count for count in range(1, most + 1) if work.groups % count == 0)


def _cube_cost(
    patches: Patches, steps: DirectSteps, chip: AscendChip
) -> tuple[CubeTask, dict[str, dict[str, Amount]], dict[str, Amount]]:
    """The task, the budget, and the HBM traffic."""
    work, schedule, dtype = patches.work, steps.schedule, patches.work.dtype
    tiled = patches.tiled(line_buffer=steps.line_buffer)
    pixels, filters, channels = patches.pixels, patches.filters, patches.channels
    jobs = work.groups * pixels.trips * filters.trips
    cores, rounds = smaller(jobs, chip.cube_cores), pieces(jobs, chip.cube_cores)
    counts = sweep_counts({axis: each.trips for axis, each in tiled.cuts.items()}, schedule)
    traffic = {name: work.groups * count * tiled.sweeps[name].bytes for name, count in counts.items()}
    dense_column = patches.depth.total(sparsity.column_bytes(work.b_dtype, None))
    timed_weights = work.groups * counts["B"] * work.group_filters * dense_column

    block = BLOCK_BYTES // dtype.size
    base_m, base_n = padded(pixels.tile, FRACTAL), padded(filters.tile, FRACTAL)
    step_channels, all_channels = (
        padded(channels.tile, block),
        channels.total(lambda size: padded(size, block)),
    )
    base_k = smaller(deepest_base_k(chip, dtype, base_m, base_n, schedule.buffers), step_channels * work.taps)
    mmads = channels.total(lambda size: pieces(padded(size, block) * work.taps, base_k))
    positions, patch_rows = tiled.sides["A"][0].tile, patches.images.tile * patches.patch_rows
    job_bytes = (positions + work.taps * filters.tile) * all_channels * dtype.size
    result_bytes = pixels.tile * filters.tile * work.out_dtype.size
    task = CubeTask(
        loads=Copies(job_bytes, 2 * channels.trips, (patch_rows + 1) * channels.trips) * rounds,
        products=block_products(dtype, base_m, base_n, all_channels * work.taps, blocks=(1, 1, mmads))
        * rounds,
        stores=Copies(result_bytes, 1, patches.images.tile * patches.rows.tile) * rounds,
        refills=rounds * channels.trips,
        cores=cores,
        buffers=schedule.buffers,
        gm_read_bytes=jobs * job_bytes,
        gm_written_bytes=work.pixels * work.filters * work.out_dtype.size,
        hbm_read_bytes=traffic["A"] + timed_weights,
        result_bytes=work.pixels * work.filters * work.out_dtype.size,
    )
    shared = held_bytes(tiled.sides, replace(schedule, buffers=1))
    in_l2 = {"A": shared["A"] * cores, "B": shared["B"], "C": shared["C"]}
    step_bytes = step_channels * dtype.size * schedule.buffers
    budget = {
        **l0_budget(dtype, base_m, base_n, base_k, buffers=schedule.buffers),
        "L1": {"A": positions * step_bytes, "B": base_n * work.taps * step_bytes},
        "L2": in_l2 | ({"lines": patches.line_bytes(schedule)} if steps.line_buffer else {}),
    }
    return task, budget, traffic


def _cube_plan(work: Conv, chip: AscendChip, steps: DirectSteps, sizes: tuple[int, ...]) -> Plan:
    tile = dict(zip(TILE_AXES, sizes, strict=True))
    patches = Patches(merge_groups(work, steps.merged_groups), tile, port_of(chip, work))
    task, budget, traffic = _cube_cost(patches, steps, chip)
    details, notes = direct_details(patches, steps, chip)
    if steps.merged_groups > 1:
        notes += (say("plan.note.merged_groups", merged_groups=steps.merged_groups),)
    return Plan(
        workload=work,
        chip=chip,
        steps=steps,
        tile=sizes,
        tile_axes=TILE_AXES,
        dataflow="os",
        buffers=steps.schedule.buffers,
        budget=budget,
        traffic=traffic,
        dram_lower_bound_bytes=conv_lower_bound(work),
        compute_cycles=round(task.cube_cycles(chip)),
        times_us=task.times_us(chip),
        predicted_us=task.duration_ns(chip) / 1000,
        layout=Layout(format=say("plan.format.direct")),
        details={**details, "block_dim": task.cores, "gm_bytes": task.gm_read_bytes + task.gm_written_bytes},
        notes=notes,
    )
