"""The two-level split of an elementwise operator: across cores, then into tiles that fit UB."""

from dataclasses import dataclass

from tilewright.chips import AscendChip, costs
from tilewright.chips.ascend import BLOCK_BYTES, REPEAT_BYTES
from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.core.units import ceil_div, round_up
from tilewright.plan import vector_rule as rule
from tilewright.plan.limits import does_not_fit
from tilewright.plan.vector_rule import Footprint, Shares


@dataclass(frozen=True)
class Span:
    """One core's elements."""

    offset: int
    length: int


@dataclass(frozen=True)
class Elementwise:
    """`instructions` is the number of vector instructions that each tile goes through.

    `cycles` is what they take together for one repeat of the widest type, where that is known.
    `reserved_bytes` of UB stay free, as for Select.
    """

    length: int
    inputs: tuple[DType, ...]
    outputs: tuple[DType, ...]
    scratch: tuple[DType, ...] = ()
    instructions: int = 1
    cycles: float | None = None
    reserved_bytes: int = 0

    @property
    def footprint(self) -> Footprint:
        queued = [dtype.size for dtype in self.inputs + self.outputs]
        scratch = [dtype.size for dtype in self.scratch]
        gap_bytes = rule.BANK_GAP_BYTES * (len(queued + scratch) - 1)
        return Footprint(sum(queued), sum(scratch), self.reserved_bytes + gap_bytes, min(queued + scratch))

    @property
    def read_bytes(self) -> int:
        return self.length * sum(dtype.size for dtype in self.inputs)

    @property
    def written_bytes(self) -> int:
        return self.length * sum(dtype.size for dtype in self.outputs)


@dataclass(frozen=True)
class UbBuffer:
    """A queue or a scratch buffer: `count` slots of `slot_bytes`, one after another from `address`."""

    name: str
    address: int
    slot_bytes: int
    count: int

    @property
    def end(self) -> int:
        return self.address + self.slot_bytes * self.count


@dataclass(frozen=True)
class VectorPlan:
    """Lengths are in elements. `given` names the choices that the user made."""

    workload: Elementwise
    chip: AscendChip
    cores: tuple[Span, ...]
    unit_length: int
    tile_length: int
    buffers: int
    ub_layout: tuple[UbBuffer, ...]
    given: frozenset[str]

    @property
    def block_dim(self) -> int:
        return len(self.cores)

    @property
    def ub_bytes(self) -> int:
        return self.ub_layout[-1].end

    @property
    def busiest_length(self) -> int:
        return max(span.length for span in self.cores)

    @property
    def dram_bytes(self) -> int:
        return self.workload.read_bytes + self.workload.written_bytes

    @property
    def bypass_l2(self) -> bool:
        """Inputs are read once, so they should skip an L2 that cannot hold the outputs as well."""
        return self.chip.architecture.has_call("SetL2CacheHint") and self.dram_bytes > self.chip.l2_bytes

    @property
    def conflict_degree(self) -> int:
        """The cycles that a repeat takes to read the first two buffers together."""
        if len(self.ub_layout) < 2:
            return 1
        turn_bytes = self.chip.ub_bank_groups * BLOCK_BYTES
        return 1 if self.ub_layout[1].address % turn_bytes == REPEAT_BYTES else 2

    @property
    def times_us(self) -> dict[str, float]:
        """How long each resource is busy: the pipes of the busiest core, and the memory that all share."""
        chip, work = self.chip, self.workload
        share, tiles = self.busiest_length, ceil_div(self.busiest_length, self.tile_length)
        loads, stores = tiles * len(work.inputs), tiles * len(work.outputs)
        part = share / work.length
        widest = max(dtype.size for dtype in work.inputs + work.outputs + work.scratch)
        degree = self.conflict_degree if len(work.inputs) > 1 else 1
        repeats = (work.cycles or work.instructions * degree) * ceil_div(share * widest, REPEAT_BYTES)
        cycles = costs.vector_cycles(chip, repeats, instructions=work.instructions * tiles)
        cached_bytes = 0 if self.bypass_l2 else work.read_bytes
        times_ns = {
            "load": costs.read_ns(chip, work.read_bytes * part, loads)
            + costs.miss_ns(chip, work.read_bytes * part),
            "vector": costs.cycles_to_ns(chip, cycles),
            "store": costs.write_ns(chip, work.written_bytes * part, stores),
            "hbm": costs.hbm_ns(
                chip, work.read_bytes, costs.evicted_bytes(chip, work.written_bytes, cached_bytes)
            ),
            "launch": costs.empty_task_ns(chip, self.block_dim),
        }
        return {resource: ns / 1000 for resource, ns in times_ns.items()}

    def _head_start_us(self, times: dict[str, float]) -> float:
        """HBM's work before the last core starts. It is in full use once enough of them are copying."""
        starting_us = self.block_dim * self.chip.timing.launch_per_core_ns / 1000
        copying_us = max(times["load"], times["store"])
        return starting_us * (1 - copying_us / max(times["hbm"], copying_us) / 2)

    @property
    def predicted_us(self) -> float:
        times, timing = self.times_us, self.chip.timing
        tiles = ceil_div(self.busiest_length, self.tile_length)
        load_latency, store_latency = timing.load_latency_ns / 1000, timing.store_latency_ns / 1000
        stages = (max(times["load"], times["hbm"]), times["vector"], times["store"])
        # A buffer is in use from its copy to the arithmetic. Loads and stores have queues of their own.
        copying = max(times["load"] + tiles * load_latency, times["store"] + tiles * store_latency)
        on_its_own = max(times["load"], *stages[1:], (copying + times["vector"]) / self.buffers)
        steady = max(on_its_own, times["hbm"] - self._head_start_us(times))
        one_tile = sum(stages) / tiles + load_latency + store_latency
        return times["launch"] + one_tile + steady * (tiles - 1) / tiles


def tile_elementwise(
    work: Elementwise,
    chip: AscendChip,
    *,
    block_dim: int | None = None,
    buffers: int | None = None,
    tile_length: int | None = None,
) -> VectorPlan:
    """Apply the rule to every choice that is not given."""
    choices = {"block_dim": block_dim, "buffers": buffers, "tile_length": tile_length}
    footprint, line_bytes = work.footprint, chip.gm_line_bytes
    block = BLOCK_BYTES // footprint.narrowest
    _check_choices(work.length, block, block_dim, tile_length)

    widest = max(dtype.size for dtype in work.inputs + work.outputs)
    block_dim = block_dim or rule.choose_block_dim(work.length, widest, chip.vector_cores)
    shares = rule.choose_shares(work.length, footprint, block_dim, line_bytes)
    share = shares.busiest_length

    room = {"ub_bytes": chip.ub_bytes, "line_bytes": line_bytes}
    if buffers is None and tile_length is not None:
        fits_twice = tile_length <= rule.largest_tile(footprint, buffers=2, **room)
        buffers = 2 if fits_twice and tile_length < share else 1
    buffers = buffers or rule.choose_buffers(share, footprint, **room)
    smallest = line_bytes // footprint.narrowest
    tile_length = tile_length or rule.choose_tile(share, footprint, buffers=buffers, **room) or smallest

    layout = _lay_out(work, tile_length, buffers, line_bytes, rule.BANK_GAP_BYTES)
    if layout[-1].end + work.reserved_bytes > chip.ub_bytes and choices["tile_length"]:
        # The user's own tile may fill UB to the last byte, at the price of bank conflicts.
        layout = _lay_out(work, tile_length, buffers, BLOCK_BYTES, 0)
    if layout[-1].end + work.reserved_bytes > chip.ub_bytes:
        what = Message(
            "plan.subject.vector_tile",
            tile_length=tile_length,
            buffers=sum(buffer.count for buffer in layout),
        )
        raise does_not_fit(what, layout[-1].end + work.reserved_bytes, "UB", chip.ub_bytes)
    given = frozenset(name for name, value in choices.items() if value)
    cores = _spans(work.length, shares, block_dim)
    return VectorPlan(work, chip, cores, shares.unit_length, tile_length, buffers, layout, given)


def _spans(length: int, shares: Shares, block_dim: int) -> tuple[Span, ...]:
    starts = [
        core * shares.core_length + min(core, shares.long_cores) * shares.unit_length
        for core in range(block_dim)
    ]
    return tuple(Span(start, end - start) for start, end in zip(starts, [*starts[1:], length], strict=True))


def _check_choices(length: int, block: int, block_dim: int | None, tile_length: int | None) -> None:
    if tile_length and tile_length % block:
        raise InputError(
            "plan.error.block_multiple",
            tile_length=tile_length,
            excess=tile_length % block,
            block_bytes=BLOCK_BYTES,
            block=block,
        )
    blocks = ceil_div(length, block)
    if block_dim and block_dim > blocks:
        raise InputError(
            "plan.error.too_many_cores",
            block_dim=block_dim,
            excess=block_dim - blocks,
            length=length,
            blocks=blocks,
            block_bytes=BLOCK_BYTES,
        )


def _lay_out(
    work: Elementwise, tile_length: int, buffers: int, slot_multiple: int, gap_bytes: int
) -> tuple[UbBuffer, ...]:
    layout: list[UbBuffer] = []
    roles = (("in", work.inputs, buffers), ("out", work.outputs, buffers), ("scratch", work.scratch, 1))
    for role, dtypes, count in roles:
        for number, dtype in enumerate(dtypes):
            address = layout[-1].end + gap_bytes if layout else 0
            slot_bytes = round_up(tile_length * dtype.size, slot_multiple)
            layout.append(UbBuffer(f"{role}{number}", address, slot_bytes, count))
    return tuple(layout)
