"""Attention on an accelerator."""

from math import ceil

from tilewright.chips import Accelerator
from tilewright.chips.accelerator import DATAFLOWS, Dataflow
from tilewright.chips.costs import Amount
from tilewright.core.messages import say
from tilewright.plan.amounts import cut, larger
from tilewright.plan.attention.blocks import (
    TILE_AXES,
    Blocks,
    candidate_blocks,
    smallest_blocks,
    unfused_bytes,
)
from tilewright.plan.bounds import attention_lower_bound
from tilewright.plan.limits import describe_tile
from tilewright.plan.mappings import FlashSteps
from tilewright.plan.nest import (
    ArrayWork,
    Cost,
    accumulators_suffice,
    array_work,
    dram_cycles,
    fix_conflicts,
    require_accumulators,
    require_sram,
)
from tilewright.plan.ranking import Pool
from tilewright.plan.result import Layout, Plan, with_runners_up
from tilewright.plan.workloads import ACCUMULATOR_BYTES, Attention, Request

Choice = tuple[Dataflow, bool, int]  # The array's dataflow, whether K and V are resident, the buffers.
SOFTMAX_OPERATIONS = 5  # For each score: scale, maximum, subtract, exponential and sum.


def attention_on_array(work: Attention, chip: Accelerator, request: Request) -> Plan:
    max_rows = chip.sram_bytes // (work.head_dim * (work.dtype.size + ACCUMULATOR_BYTES))
    blocks = candidate_blocks(work, request, row_fold=chip.rows, key_fold=chip.cols, max_rows=max_rows)
    given = request.dataflow or chip.dataflow
    enough = accumulators_suffice(chip, _accumulators(blocks))
    pool: Pool[Choice] = Pool(request.objective)
    for dataflow in [given] if given else DATAFLOWS:
        array = _array_work(blocks, dataflow, chip)
        for kv_resident in (False, True):
            for buffers in request.buffer_counts:
                cost = _cost(blocks, array, kv_resident, buffers, chip)
                sizes = (blocks.query_block, blocks.key_block, blocks.heads)
                pool.add(
                    (dataflow, kv_resident, buffers), sizes, cost.score(request.objective), enough & cost.fits
                )
    if not pool:
        least, what = smallest_blocks(work, request), describe_tile(request.tile)
        require_accumulators(what, chip, _accumulators(least))
        require_sram(what, chip, [_held(least, False, request.buffer_counts[-1])])
    return with_runners_up([_plan(Blocks(work, *sizes), choice, chip) for choice, sizes in pool.best()])


def _accumulators(blocks: Blocks) -> Amount:
    return blocks.rows * larger(blocks.key_block, blocks.work.head_dim)


def _array_work(blocks: Blocks, dataflow: Dataflow, chip: Accelerator) -> ArrayWork:
    depth = blocks.work.head_dim
    products: list[ArrayWork] = []
    for count, rows, keys in blocks.pairs():
        for shape in ((rows, keys, depth), (rows, depth, keys)):
            cuts = {axis: cut(size, size) for axis, size in zip("mnk", shape, strict=True)}
            products.append(array_work(cuts, dataflow, chip, blocks.work) * count)
        products.append(ArrayWork(0, 0, 0, count * rows * keys * SOFTMAX_OPERATIONS))
    return sum(products[1:], products[0])


def _held(blocks: Blocks, kv_resident: bool, buffers: int) -> dict[str, Amount]:
    work = blocks.work
    row_bytes = work.head_dim * work.dtype.size
    keys = (work.kv_seq if kv_resident else blocks.key_block) + (buffers - 1) * blocks.key_block
    operands = {"Q": buffers * blocks.rows * row_bytes, "K": keys * row_bytes, "V": keys * row_bytes}
    return operands | blocks.running_bytes()


def _cost(blocks: Blocks, array: ArrayWork, kv_resident: bool, buffers: int, chip: Accelerator) -> Cost:
    work, bytes_per_cycle = blocks.work, chip.per_cycle(chip.dram_bytes_per_s)
    traffic = blocks.traffic(kv_resident=kv_resident, burst_bytes=chip.burst_bytes)
    key_loads = work.batch * work.kv_heads * blocks.keys.trips if kv_resident else blocks.steps
    transfers = 2 * (work.batch * work.heads * blocks.queries.trips + key_loads)
    one_of_each = 2 * (blocks.rows + blocks.key_block) * work.head_dim * work.dtype.size
    return Cost(
        chip=chip,
        dtype=work.dtype,
        buffers=buffers,
        held=_held(blocks, kv_resident, buffers),
        traffic=traffic,
        array=array,
        dram_cycles=dram_cycles(chip, traffic, transfers),
        ramp_cycles=one_of_each / bytes_per_cycle + len(traffic) * chip.dma_setup_cycles,
        steps=blocks.steps,
    )


def _plan(blocks: Blocks, choice: Choice, chip: Accelerator) -> Plan:
    work, (dataflow, kv_resident, buffers) = blocks.work, choice
    cost = _cost(blocks, _array_work(blocks, dataflow, chip), kv_resident, buffers, chip)
    tiles = {
        "K": (blocks.key_block, work.head_dim * work.dtype.size),
        "scores": (blocks.rows, blocks.key_block * ACCUMULATOR_BYTES),
    }
    notes = [] if chip.vector_lanes else [say("plan.note.no_vector_unit")]
    if chip.hierarchy:
        notes.append(say("energy.note.attention", memory=chip.hierarchy.largest_on_chip.name))
    held, banks = fix_conflicts(chip, cost.held, tiles)
    return Plan(
        workload=work,
        chip=chip,
        steps=FlashSteps(blocks.heads, kv_resident),
        tile=(blocks.query_block, blocks.key_block),
        tile_axes=TILE_AXES,
        dataflow=dataflow,
        buffers=buffers,
        budget={"SRAM": held},
        traffic=cost.traffic,
        dram_lower_bound_bytes=attention_lower_bound(work),
        compute_cycles=ceil(cost.array.cycles),
        times_us=cost.times_us(),
        own_usage=cost.own_usage,
        predicted_us=cost.cycles / chip.clock_mhz,
        layout=Layout(sram=banks, format=say("plan.format.bnsd_bursts")),
        details={
            "stacked_heads": blocks.heads,
            "kv_resident": kv_resident,
            "unfused_dram_bytes": unfused_bytes(work),
        },
        notes=tuple(notes),
    )
