"""The plan of a flat stage, with what its instructions cost where they lie in UB."""

from dataclasses import replace

from tilewright.chips import AscendChip
from tilewright.chips.ascend import BLOCK_BYTES, REPEAT_BYTES
from tilewright.core.units import ceil_div, round_down, round_up
from tilewright.generate.schedule.buffers import dtype_in
from tilewright.generate.schedule.instructions import Step
from tilewright.generate.schedule.placement import Buffer, data_sources
from tilewright.generate.schedule.stages import BANK_TURN_BYTES, ScheduledStage
from tilewright.plan.vector import VectorPlan, tile_elementwise
from tilewright.timing.banks import BLOCKS_PER_REPEAT, Stream, bank_cycles

_FLOAT_BYTES = 4


def flat_plan(stage: ScheduledStage, combination: int, length: int, chip: AscendChip) -> VectorPlan:
    work = replace(stage.work(combination), length=length)
    plan, (placed,), fixed = tile_elementwise(work, chip), stage.passes, stage.fixed
    middles = _middles(stage, combination, plan)

    def stream(buffer: Buffer, *, writes: bool) -> Stream:
        row = middles[buffer.name] // (chip.ub_bank_groups * chip.ub_bank_bytes)
        return Stream(
            writes, row, buffer.side * REPEAT_BYTES // BLOCK_BYTES, BLOCKS_PER_REPEAT, 1, BLOCKS_PER_REPEAT
        )

    cycles, instructions = 0.0, 0
    for call in placed.body:
        if step := call.step:
            streams = [
                stream(placed.buffers[tile], writes=False) for tile in data_sources(call, placed.builder)
            ]
            streams += [stream(placed.buffers[call.writes[0]], writes=True)] * (step.kind != "mask")
            served = bank_cycles(
                tuple(streams), 2, chip.ub_bank_groups, chip.timing.read_write_conflict_cycles
            )
            rate = chip.architecture.cycles_per_repeat(
                step.instruction.lower(), fixed.numbers[combination].size
            )
            cycles += step.cost.cycles if step.cost else max(served, rate)
            instructions += _start_ups(step, plan.tile_length, chip.ub_bytes - plan.ub_bytes)
        elif not (
            call.slot and call.slot.work_name and fixed.is_number(call.slot.access.tensor)[combination]
        ):
            cycles, instructions = cycles + 1, instructions + 1
    return replace(plan, workload=replace(work, cycles=cycles, instructions=instructions))


def _middles(stage: ScheduledStage, combination: int, plan: VectorPlan) -> dict[str, int]:
    """The middle of each buffer, in bytes of UB. Of a queue it is that of both its buffers."""
    first, second = ([each for each in stage.scratch_in(combination) if each.side == side] for side in (0, 1))
    number_bytes = stage.fixed.numbers[combination].size
    sizes = {each.name: number_bytes for each in first}
    for queue in stage.fixed.queues:
        sizes |= {
            each.name: plan.buffers * dtype_in(each.access.tensor, combination).size for each in queue.slots
        }
    sizes |= {each.name: number_bytes for each in second}
    middles, start = {}, 0
    for name, size in sizes.items():
        length = round_up(plan.tile_length * size, BANK_TURN_BYTES)
        middles[name], start = start + length // 2, start + length
    return middles | {
        slot.work_name: middles.get(f"{slot.work_name}Copy", middles[slot.name]) for slot in stage.fixed.slots
    }


def _start_ups(step: Step, tile_length: int, free_bytes: int) -> int:
    """How often an instruction waits for the one before."""
    if not step.cost:
        return 1
    # A number as an operand of Power is first spread over a tile of floats.
    work_bytes = step.cost.work_bytes + _FLOAT_BYTES * (len(step.operands) - len(step.tiles))
    pass_length = round_down(free_bytes // work_bytes, REPEAT_BYTES // _FLOAT_BYTES)
    return step.cost.waits * ceil_div(tile_length, pass_length)
