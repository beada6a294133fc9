"""The price of every record of a program, by the formulas of chips/costs.py."""

from dataclasses import dataclass

import numpy as np

from tilewright.chips import AscendChip, costs
from tilewright.chips.ascend import FRACTAL
from tilewright.core.trace import EFFECTS, PIPES, REASONS, SPACES
from tilewright.timing.engine import ACTIONS, INSTRUCTION, NO_RECORD, TRANSFER, Machine
from tilewright.timing.program import Program
from tilewright.timing.records import Array, Records
from tilewright.timing.scalar import scalar_hbm_share, scalar_work_ns
from tilewright.timing.transfers import span_bytes
from tilewright.timing.what_if import WhatIf

QUEUE_DEPTH = 32  # The instructions that a pipe accepts before the scalar pipe has to wait.
_TABLE_BYTES_PER_CYCLE = 32  # From L1 to the bias and Fixpipe tables.


@dataclass(frozen=True)
class Prices:
    """What the event loop takes. `misaligned_ns` is by transfer: the core's own time lost to extra lines."""

    machine: Machine
    instructions: Array
    transfers: Array
    misaligned_ns: Array


def price(program: Program, chip: AscendChip, what_if: WhatIf) -> Prices:
    records = program.records
    instructions = np.zeros(len(records), INSTRUCTION)
    instructions["pipe"], instructions["action"] = records.rows["pipe"], program.actions
    instructions["link"] = program.links
    _price_scalar(instructions, program, chip, what_if)
    _price_matmul_objects(instructions, records, chip)
    _price_vector(instructions, program, chip, what_if)
    _price_cube(instructions, records, chip)
    _price_local_copies(instructions, records, chip)
    transfers, misaligned_ns = _price_transfers(instructions, program, chip, what_if)
    _overlap_unit_flags(instructions, records)

    for name in ("issue_ns", "latency_ns"):
        instructions[name] *= what_if.start_up_scale
    for site, scale in what_if.scaled_at.items():
        here = records.at([site])
        for name in ("issue_ns", "hold_ns", "latency_ns"):
            instructions[name][here] *= scale
        for name in ("l2_ns", "hbm_weight"):
            transfers[name][here[program.transfers.records]] *= scale
    for queue in what_if.one_more_buffer:
        _add_buffer(instructions, records, queue)
    if what_if.order is not None:
        instructions = _reordered(instructions, what_if.order)
    return Prices(_machine(program, chip, what_if), instructions, transfers, misaligned_ns)


def _machine(program: Program, chip: AscendChip, what_if: WhatIf) -> Machine:
    blocks = program.blocks

    return Machine(
        block_count=blocks.traced,
        cores_per_block=blocks.cores_each,
        resident_blocks=blocks.resident,
        queue_depth=QUEUE_DEPTH,
        signal_count=program.signal_count,
        line_bytes=chip.gm_line_bytes,
        memory_lines=program.transfers.memory_lines,
        l2_lines=max(1, int(costs.usable_l2_bytes(chip) * blocks.chip_share / chip.gm_line_bytes)),
        starts_warm=what_if.warm_l2,
        start_interval_ns=costs.start_interval_ns(chip) * blocks.cores_each,
        block_start_ns=chip.timing.block_start_ns,
        hbm_ns_per_byte=costs.hbm_ns(chip, 1) / blocks.chip_share,
        turnaround_cost=chip.timing.turnaround_cost,
    )


def _price_scalar(instructions: Array, program: Program, chip: AscendChip, what_if: WhatIf) -> None:
    records, timing = program.records, chip.timing
    has_operands = records.rows["operand_count"] > 0
    issue_ns = costs.cycles_to_ns(chip, np.array([timing.flag_issue_cycles, timing.issue_cycles], np.float32))
    instructions["issue_ns"] = issue_ns[has_operands.view(np.uint8)]
    runs = np.flatnonzero(records.named("scalar"))
    counts = records.rows["work"][runs].astype(np.float64)
    cycles = costs.scalar_cycles(chip, counts[:, 0] + counts[:, 1], counts[:, 2] + counts[:, 3])
    hbm_share = scalar_hbm_share(records, chip, program.blocks.launched / program.blocks.traced)
    work_ns = scalar_work_ns(records, chip, hbm_share * (not what_if.warm_l2))
    instructions["hold_ns"][runs] = costs.cycles_to_ns(chip, cycles) + work_ns[runs]
    work_ns[runs] = 0
    instructions["issue_ns"] += work_ns
    instructions["hold_ns"][records.named("flush")] = timing.store_latency_ns
    instructions["latency_ns"][program.actions == ACTIONS.index("signal")] = timing.cross_core_ns


def _price_matmul_objects(instructions: Array, records: Records, chip: AscendChip) -> None:
    """The scalar work of the vendor's library, which our stand-in does not do."""

    def in_library(numbers: Array) -> Array:
        chosen: Array = numbers[records.operands["in_library"][records.first_operand[numbers]]]
        return chosen

    timing, issue_ns = chip.timing, instructions["issue_ns"]
    steps = in_library(records.instructions_on("M"))
    if not len(steps):
        return
    serves = np.isin(np.arange(len(records.trace.cores)), records.core_of(steps))
    copies = in_library(records.instructions_on("MTE2"))
    copies = copies[serves[records.core_of(copies)]]
    issue_ns[steps] += costs.cycles_to_ns(chip, timing.matmul_step_cycles)
    issue_ns[copies] += costs.cycles_to_ns(chip, timing.matmul_copy_cycles)
    issue_ns[records.first_of_core[:-1][serves]] += timing.matmul_start_ns
    # A request is taken at the call that makes it, and the next record is the first that it asks for.
    calls = np.unique(records.rows["site"][in_library(records.instructions_on("MTE2", "M", "FIX"))])
    requests = np.flatnonzero(records.named("await") & records.at(calls))
    issue_ns[requests[serves[records.core_of(requests)]] + 1] += timing.matmul_request_ns


def _price_vector(instructions: Array, program: Program, chip: AscendChip, what_if: WhatIf) -> None:
    """Start-up hides behind the next instruction, unless that one writes to the same place."""
    work = program.vector
    conflicts = work.conflict_cycles * ~program.records.at(what_if.no_conflicts_at)[work.records]
    start_up = chip.timing.vector_start_cycles
    exposed = work.is_overwritten_next * start_up
    held = work.cycles + conflicts + exposed * what_if.start_up_scale
    instructions["hold_ns"][work.records] = costs.cycles_to_ns(chip, held)
    instructions["latency_ns"][work.records] = costs.cycles_to_ns(chip, start_up - exposed)


def _price_cube(instructions: Array, records: Records, chip: AscendChip) -> None:
    numbers = records.instructions_on("M")
    m, k, n = records.rows["work"][numbers, :3].astype(np.int64).T
    element_bytes = records.source_element_bytes(numbers)
    depth = np.zeros(len(numbers), np.int64)
    for size in np.unique(element_bytes):
        depth[element_bytes == size] = costs.cube_depth(size)
    depth[records.named("mmad_hf32")[numbers]] *= 2
    steps = -(-m // FRACTAL) * -(-n // FRACTAL) * -(-k // depth)
    instructions["hold_ns"][numbers] = costs.cycles_to_ns(chip, costs.cube_cycles(chip, steps))
    instructions["latency_ns"][numbers] = costs.cycles_to_ns(chip, chip.timing.mmad_latency_cycles)


def _price_local_copies(instructions: Array, records: Records, chip: AscendChip) -> None:
    """By what they write. Those that touch GM are priced again afterwards."""
    timing = chip.timing
    per_byte = {"L0A": costs.l0_load_cycles(chip, 1, 0), "L0B": costs.l0_load_cycles(chip, 0, 1)}
    per_byte |= dict.fromkeys(("BT", "FB"), 1 / _TABLE_BYTES_PER_CYCLE)
    cycles_per_byte = np.array([per_byte.get(space, 1 / timing.fixpipe_bytes_per_cycle) for space in SPACES])
    numbers = records.instructions_on("MTE1", "MTE2", "MTE3", "FIX")
    targets = records.first_operand[numbers]
    cycles = records.operand_bytes[targets] * cycles_per_byte[records.operands["space"][targets]]
    instructions["hold_ns"][numbers] = costs.cycles_to_ns(chip, cycles)
    instructions["latency_ns"][numbers] = costs.cycles_to_ns(chip, timing.l0_load_start_cycles)


def _price_transfers(
    instructions: Array, program: Program, chip: AscendChip, what_if: WhatIf
) -> tuple[Array, Array]:
    records, found, timing = program.records, program.transfers, chip.timing
    numbers, operands = found.records, found.operands
    reads = operands["effect"] == EFFECTS.index("read")
    own_ns = np.select(
        [reads, records.rows["pipe"][numbers] == PIPES.index("FIX")],
        [formula(chip, found.size_bytes, found.bursts) for formula in (costs.read_ns, costs.fixpipe_ns)],
        costs.write_ns(chip, found.size_bytes, found.bursts),
    )
    line_factor = np.where(records.at(what_if.aligned_at)[numbers], 1, found.line_factor)
    min_ns = costs.cycles_to_ns(chip, timing.copy_least_cycles) * what_if.start_up_scale
    instructions["hold_ns"][numbers] = np.maximum(own_ns * line_factor, min_ns)
    instructions["latency_ns"][numbers] = np.select(
        [~reads, records.named("copy_nd2nz")[numbers]],
        [timing.store_latency_ns, timing.nd2nz_latency_ns],
        timing.load_latency_ns,
    )

    sharers = np.where(records.at(what_if.staggered_at)[numbers], 1, found.sharers)
    weight = line_factor * costs.same_line_factor(chip, sharers)
    transfers = np.zeros(len(numbers), TRANSFER)
    for name in ("inner_stride", "outer_stride", "bytes", "inner_count", "outer_count", "effect"):
        transfers[name] = operands[name]
    transfers["address"] = found.addresses
    transfers["l2_ns"] = costs.l2_ns(chip, found.size_bytes) * weight / program.blocks.chip_share
    is_cube = np.array([core.kind == "cube" for core in records.trace.cores])[records.core_of(numbers)]
    transfers["hbm_weight"] = weight * np.where(is_cube, timing.cube_hbm_cost, 1)
    miss_share = np.where(is_cube & operands["in_library"], timing.matmul_miss_share, 1)
    transfers["miss_ns_per_byte"] = costs.miss_ns(chip, 1) * miss_share
    spans = span_bytes(operands)
    transfers["uncached_bytes"] = (
        operands["bypasses_l2"] * costs.uncached_bytes(chip, spans) * found.size_bytes / spans
    )
    return transfers, own_ns * (line_factor - 1)


def _waits_for(records: Records, reason: str) -> Array:
    return np.flatnonzero(records.named("wait") & (records.rows["work"][:, 1] == REASONS.index(reason)))


def _overlap_unit_flags(instructions: Array, records: Records) -> None:
    """Mmad and Fixpipe hand L0C over fractal by fractal, so the later one can end with the earlier."""
    waits = _waits_for(records, "unit_flag")
    if len(waits):
        users = records.instructions_on("M", "FIX")
        waiters = users[np.minimum(np.searchsorted(users, waits), len(users) - 1)]
        instructions["hold_ns"][waits] = instructions["hold_ns"][waiters]


def _add_buffer(instructions: Array, records: Records, queue: int) -> None:
    """Each wait for a free buffer takes over the cause of the one before it."""
    waits = _waits_for(records, "queue_free")
    waits = waits[records.rows["work"][waits, 2] == queue]
    is_first = np.diff(records.core_of(waits), prepend=-1) != 0
    instructions["link"][waits] = np.where(is_first, NO_RECORD, np.roll(instructions["link"][waits], 1))


def _reordered(instructions: Array, order: Array) -> Array:
    moved: Array = instructions[order]
    has_cause = (moved["action"] == ACTIONS.index("wait")) & (moved["link"] != NO_RECORD)
    moved["link"][has_cause] = np.argsort(order)[moved["link"][has_cause]]
    return moved
