"""From a trace to its timeline."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from tilewright.build.symbols import with_line
from tilewright.chips import AscendChip, costs
from tilewright.core.messages import say
from tilewright.core.trace import EFFECTS, PIPES, SPACES, read_trace
from tilewright.timing.engine import Times, run_event_loop
from tilewright.timing.pricing import Prices, price
from tilewright.timing.program import Program, read_program
from tilewright.timing.records import Array
from tilewright.timing.timeline import BUSY_KEYS, CoreTime, Timeline, Traffic
from tilewright.timing.what_if import AS_IT_IS, WhatIf


def schedule_file(path: Path, chip: AscendChip) -> Timeline:
    """Of a launch that ran to its end. The file's content is let go before the schedule needs memory."""
    return schedule_program(read_program(read_trace(path, with_line), chip), chip)


def retimed_us(timeline: Timeline, what_if: WhatIf) -> float:
    """What `predicted_us` would be. This takes less time and memory than a new timeline."""
    _, times = _run(timeline.program, timeline.chip, what_if)
    return _task_ns(timeline.program, timeline.chip, times) / 1000


def warm_l2_us(timeline: Timeline) -> float | None:
    """The time if all that the launch reads is already in L2, or None if that cannot be."""
    hbm = timeline.traffic["HBM"]
    if hbm.written_bytes or hbm.read_bytes > costs.usable_l2_bytes(timeline.chip):
        return None
    return retimed_us(timeline, WhatIf(warm_l2=True))


def schedule_program(program: Program, chip: AscendChip) -> Timeline:
    records, transfers, vector = program.records, program.transfers, program.vector
    prices, times = _run(program, chip, AS_IT_IS)

    def by_record(numbers: Array, values: Array) -> Array:
        spread = np.zeros(len(records), np.float32)
        spread[numbers] = values
        return spread

    products = records.instructions_on("M")
    return Timeline(
        chip=chip,
        program=program,
        predicted_us=_task_ns(program, chip, times) / 1000,
        launch_us=_outside_ns(program, chip) / 1000,
        cores=_core_times(program, prices, times),
        issue_ns=times.issue_ns,
        start_ns=times.start_ns,
        end_ns=times.end_ns,
        busy_ns=times.busy_ns,
        issue_cost_ns=prices.instructions["issue_ns"].copy(),
        waited_for=times.waited_for,
        conflict_cycles=by_record(vector.records, vector.conflict_cycles),
        misaligned_cycles=by_record(transfers.records, prices.misaligned_ns / costs.cycles_to_ns(chip, 1)),
        traffic=_traffic(program, times),
        vector_operations=_total(program, vector.records, vector.operations),
        cube_operations=_total(program, products, 2 * records.rows["work"][products, :3].prod(1, np.float64)),
        notes=_notes(program),
    )


def _run(program: Program, chip: AscendChip, what_if: WhatIf) -> tuple[Prices, Times]:
    prices = price(program, chip, what_if)
    first_of_core = program.records.first_of_core
    return prices, run_event_loop(prices.machine, first_of_core, prices.instructions, prices.transfers)


def _core_durations_ns(program: Program, times: Times) -> Array:
    """A record of a sampled loop counts with the time by which it ends later than all before it."""
    records = program.records
    durations: Array = times.core_end_ns - times.core_start_ns
    for index, (first, end) in enumerate(pairwise(records.first_of_core)):
        if records.trace.cores[index].sampled_at:
            gains = np.diff(
                np.maximum.accumulate(times.end_ns[first:end]), prepend=times.core_start_ns[index]
            )
            durations[index] += gains @ (records.sample_weights[first:end] - 1)
    durations *= records.cut_scale
    return durations


def _task_ns(program: Program, chip: AscendChip, times: Times) -> float:
    """A place on the chip runs its blocks back to back, so the task lasts as long as the fullest place."""
    blocks = program.blocks
    block_ns = _core_durations_ns(program, times).reshape(-1, blocks.cores_each).max(axis=1)
    working_ns = np.bincount(times.core_place[:: blocks.cores_each] // blocks.cores_each, block_ns)
    started_ns = np.arange(1, len(working_ns) + 1) * costs.start_interval_ns(chip) * blocks.cores_each
    if not program.records.trace.complete:
        # The schedule gave each block the place that was free first, but by the times of the samples.
        working_ns[:] = 0
        for each_ns in block_ns:
            working_ns[np.argmin(np.where(working_ns > 0, started_ns + working_ns, 0))] += each_ns
    last_ns = (started_ns + working_ns).max() + blocks.untraced_waves * block_ns.mean()
    return float(_outside_ns(program, chip) + last_ns)


def _outside_ns(program: Program, chip: AscendChip) -> float:
    """The launch, but for the starts of the cores that the schedule has."""
    blocks = program.blocks
    scheduled_ns = blocks.resident * blocks.cores_each * costs.start_interval_ns(chip)
    return float(
        costs.launch_ns(chip, min(blocks.launched, blocks.at_once) * blocks.cores_each) - scheduled_ns
    )


def _core_times(program: Program, prices: Prices, times: Times) -> tuple[CoreTime, ...]:
    records = program.records
    firsts, count = records.first_of_core, len(records.trace.cores)
    core_of_record = np.repeat(np.arange(count), np.diff(firsts))
    cells = core_of_record * len(PIPES) + records.rows["pipe"]
    busy = (
        np.bincount(cells, times.busy_ns * records.weights, count * len(PIPES))
        .reshape(count, -1)
        .astype(np.float64)
    )
    issuing = np.bincount(core_of_record, prices.instructions["issue_ns"] * records.weights, count)
    busy[:, PIPES.index("S")] += issuing + prices.machine.block_start_ns
    durations = _core_durations_ns(program, times)
    return tuple(
        CoreTime(
            trace=core,
            place=int(times.core_place[i]),
            records=slice(int(firsts[i]), int(firsts[i + 1])),
            start_ns=float(times.core_start_ns[i]),
            end_ns=float(times.core_end_ns[i]),
            duration_ns=float(durations[i]),
            busy_ns=dict(zip(BUSY_KEYS.values(), busy[i].tolist(), strict=True)),
        )
        for i, core in enumerate(records.trace.cores)
    )


def _weights(program: Program, numbers: Array) -> Array:
    """How many records of the whole launch each of these stands for."""
    weights: Array = program.records.weights[numbers] * np.float64(
        program.blocks.launched / program.blocks.traced
    )
    return weights


def _total(program: Program, numbers: Array, amounts: Array) -> float:
    return float((_weights(program, numbers) * amounts).sum())


def _traffic(program: Program, times: Times) -> dict[str, Traffic]:
    records, transfers = program.records, program.transfers
    writes = records.operands["effect"] != EFFECTS.index("read")
    sizes = records.operand_bytes * _weights(program, records.record_of_operand)
    totals = np.bincount(records.operands["space"] * 2 + writes, sizes, 2 * len(SPACES)).reshape(-1, 2)
    traffic = {name: Traffic(*totals[index].tolist()) for index, name in enumerate(SPACES) if name}
    cached = transfers.size_bytes * ~transfers.operands["bypasses_l2"]
    reads = transfers.operands["effect"] == EFFECTS.index("read")
    levels = {"HBM": (times.fetched_bytes, times.written_back_bytes), "L2": (cached * reads, cached * ~reads)}
    return traffic | {
        name: Traffic(*(_total(program, transfers.records, amounts) for amounts in both))
        for name, both in levels.items()
    }


def _notes(program: Program) -> tuple[str, ...]:
    blocks, notes = program.blocks, []
    if blocks.traced < blocks.launched:
        notes.append(say("timing.note.sampled_blocks", traced=blocks.traced, launched=blocks.launched))
    if (most := program.records.cut_scale.max()) > 1:
        notes.append(say("timing.note.trace_limit", percent=100 / most))
    cores = program.records.trace.cores
    if site := next((core.sampled_at for core in cores if core.sampled_at), None):
        notes.append(say("timing.note.sampled_loops", file=Path(site.file).name, line=site.line))
    if site := next((core.steered_at for core in cores if core.steered_at), None):
        notes.append(say("timing.note.steering_stand_ins", file=Path(site.file).name, line=site.line))
    elif site := next((core.stand_in_at for core in cores if core.stand_in_at), None):
        notes.append(say("timing.note.stand_ins", file=Path(site.file).name, line=site.line))
    return tuple(notes)
