"""The cost of three tile loops on an accelerator, for any product of an A and a B into a C."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_

import numpy as np

from tilewright.chips import Accelerator
from tilewright.chips.accelerator import Dataflow
from tilewright.chips.costs import Amount
from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.plan.amounts import Cut, larger, pieces, smaller, where, whole_pieces
from tilewright.plan.banks import BankLayout, Banks, lay_out_banks, padded_pitch
from tilewright.plan.energy import Usage, sram_usage, traffic_usage, vector_usage
from tilewright.plan.limits import does_not_fit
from tilewright.plan.mappings import AXES_OF, REUSE_AXIS, Schedule
from tilewright.plan.ranking import Score
from tilewright.plan.workloads import ACCUMULATOR_BYTES, Objective, Pattern, Product, Workload

# The axes that lie along the array's rows and columns, and the one that streams through it.
ARRAY_AXES: dict[Dataflow, tuple[str, ...]] = {"os": tuple("mnk"), "ws": tuple("knm"), "is": tuple("kmn")}
OPERAND_BUFFERS = ("IfmapSram", "FilterSram", "OfmapSram")  # As SCALE-Sim names them.


@dataclass(frozen=True)
class Side:
    """One axis of an operand on chip. Its two sides multiply to bytes."""

    tile: Amount
    whole: Amount


@dataclass(frozen=True)
class Sweep:
    """Moving each tile of an operand once. `dense_bytes` is set where zeros still take their time."""

    bytes: Amount
    transfers: Amount
    dense_bytes: Amount = None


def crossing(sweeps: Mapping[str, Sweep], on_chip: str) -> dict[str, Sweep]:
    """Nothing moves for the operands that are on chip."""
    return {**sweeps, **dict.fromkeys(on_chip, Sweep(0, 0))}


@dataclass(frozen=True)
class Tiled:
    """A product cut into tiles, and done `repeats` times. `sweeps` also has "partial" sums of C."""

    cuts: Mapping[str, Cut]
    sides: Mapping[str, tuple[Side, Side]]
    sweeps: Mapping[str, Sweep]
    repeats: int


@dataclass(frozen=True)
class ArrayWork:
    """The array's cycles and products, the bytes between it and SRAM, and the vector unit's operations."""

    cycles: Amount
    macs: Amount
    feed_bytes: Amount
    vector_operations: Amount = 0

    def __add__(self, other: "ArrayWork") -> "ArrayWork":
        return ArrayWork(
            *(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def __mul__(self, times: Amount) -> "ArrayWork":
        return ArrayWork(*(amount * times for amount in vars(self).values()))


@dataclass(frozen=True)
class Cost:
    chip: Accelerator
    dtype: DType
    buffers: int
    held: Mapping[str, Amount]
    traffic: Mapping[str, Amount]
    array: ArrayWork
    dram_cycles: Amount
    ramp_cycles: Amount
    steps: Amount

    @cached_property
    def onchip_bytes(self) -> Amount:
        return sum(self.held.values())

    @property
    def fits(self) -> Amount:
        return sram_fits(self.chip, self.held)

    @property
    def own_usage(self) -> Usage:
        """Without what crosses to DRAM."""
        chip, array = self.chip, self.array
        usage = Usage(energy={"array": array.macs * chip.mac_pj(self.dtype)})
        if np.any(array.vector_operations):
            usage += vector_usage(chip, array.vector_operations)
        return usage + sram_usage(chip, array.feed_bytes)

    @property
    def _busy_cycles(self) -> dict[str, Amount]:
        chip, array = self.chip, self.array
        cycles = {"array": array.cycles}
        if chip.sram_bytes_per_s:
            cycles["sram"] = array.feed_bytes / chip.per_cycle(chip.sram_bytes_per_s)
        if chip.vector_lanes and np.any(array.vector_operations):
            cycles["vector"] = chip.vector_cycles(array.vector_operations)
        return cycles

    @property
    def cycles(self) -> Amount:
        busy = larger(*self._busy_cycles.values())
        if self.buffers == 1:
            return busy + self.dram_cycles
        # Nothing hides the first load and the last store.
        return larger(self.dram_cycles, busy + smaller(self.ramp_cycles, self.dram_cycles))

    def score(self, objective: Objective, hassle: Amount = 0, oddness: Amount = 0) -> Score:
        """`hassle` marks a choice to make only if it gains something; `oddness` counts awkward sizes."""
        ties = (hassle, self.array.cycles, oddness, self.steps, self.onchip_bytes)
        traffic, energy = sum(self.traffic.values()), 0
        if objective in ("energy", "edp"):
            energy = (self.own_usage + traffic_usage(self.chip, traffic)).energy_pj
        return Score(self.cycles, traffic, ties, energy)

    def times_us(self) -> dict[str, float]:
        cycles = {"array": self.array.cycles, "dram": self.dram_cycles} | self._busy_cycles
        return {resource: count / self.chip.clock_mhz for resource, count in cycles.items()}


def sram_parts(chip: Accelerator, held: Mapping[str, Amount]) -> list[tuple[str, Amount, int]]:
    """Each buffer that has a size of its own: its name, what it holds, and its size."""
    if not chip.operand_bytes:
        return [("SRAM", sum(held.values()), chip.sram_bytes)]
    return list(zip(OPERAND_BUFFERS, _by_operand(held), chip.operand_bytes, strict=True))


def sram_fits(chip: Accelerator, held: Mapping[str, Amount]) -> Amount:
    return reduce(and_, (used <= size for _, used, size in sram_parts(chip, held)))


def require_sram(what: Message, chip: Accelerator, choices: Iterable[Mapping[str, int]]) -> None:
    """Refuse, unless one of the `choices` of what to hold fits."""
    name, used, size = min(
        (max(sram_parts(chip, held), key=lambda part: part[1] - part[2]) for held in choices),
        key=lambda part: part[1] - part[2],
    )
    if used > size:
        raise does_not_fit(what, used, name, size)


def dram_cycles(chip: Accelerator, moved: Mapping[str, Amount], transfers: Amount) -> Amount:
    size = larger(*_by_operand(moved)) if chip.operand_bytes else sum(moved.values())
    return size / chip.per_cycle(chip.dram_bytes_per_s) + transfers * chip.dma_setup_cycles


def _by_operand(sizes: Mapping[str, Amount]) -> list[Amount]:
    """What counts as the input, as the weights and as the output."""
    totals: list[Amount] = [0, 0, 0]
    for name, size in sizes.items():
        number = 0 if name in ("A", "Q", "lines") else 1 if name in ("B", "K", "V") else 2
        totals[number] = totals[number] + size
    return totals


def skips_zeros(chip: Accelerator, pattern: Pattern | None) -> bool:
    return pattern is not None and bool({"any", str(pattern)} & set(chip.sparsity))


def held_bytes(sides: Mapping[str, tuple[Side, Side]], schedule: Schedule) -> dict[str, Amount]:
    held = {}
    for operand, (first, second) in sides.items():
        kept = schedule.kept_axes(operand)
        rows, cols = (
            side.whole if axis in kept else side.tile
            for axis, side in zip(AXES_OF[operand], (first, second), strict=True)
        )
        held[operand] = rows * cols
        if schedule.buffers == 2 and operand != "C":
            # Room for the next tile to arrive while this one is in use.
            held[operand] = held[operand] + first.tile * second.tile
    return held


def sweep_counts(trips: Mapping[str, Amount], schedule: Schedule) -> dict[str, Amount]:
    """How often each operand crosses to or from DRAM. A streamed C goes out and comes back in part."""
    counts = {each: trips[REUSE_AXIS[each]] if schedule.is_streamed(each) else 1 for each in "AB"}
    counts["C"] = 1
    if schedule.is_streamed("C"):
        counts["partial"] = 2 * (trips["k"] - 1)
    return counts


def operand_bits(work: Workload) -> dict[str, int]:
    """Of an element, as the array reads or writes it."""
    if isinstance(work, Product):
        return {"A": work.dtype.bits, "B": work.b_dtype.bits, "C": 8 * work.sum_bytes}
    return {"A": work.dtype.bits, "B": work.dtype.bits, "C": 8 * ACCUMULATOR_BYTES}


def array_work(cuts: Mapping[str, Cut], dataflow: Dataflow, chip: Accelerator, work: Workload) -> ArrayWork:
    """For one product. The folds of a tile are dealt out to the cores."""
    if isinstance(work, Product) and work.pattern and skips_zeros(chip, work.pattern):
        cuts = {**cuts, "k": _shrunk(cuts["k"], work.pattern.kept_of)}
    m, n, k = (cuts[axis].extent for axis in "mnk")
    if (rate := chip.rate(work.dtype)) != 1:
        cuts = {**cuts, "k": _shrunk(cuts["k"], lambda size: pieces(size, rate))}
    row_axis, col_axis, stream_axis = ARRAY_AXES[dataflow]
    rows, cols, stream = cuts[row_axis], cuts[col_axis], cuts[stream_axis]
    passes = {row_axis: rows.folds(chip.rows), col_axis: cols.folds(chip.cols)}
    # A tile of one fold for each core stays in the arrays while the innermost loop streams past it.
    folds = pieces(rows.tile, chip.rows) * pieces(cols.tile, chip.cols)
    stays = folds <= chip.cores
    passes[stream_axis] = where(stays, 1, stream.trips)
    rounds = passes[row_axis] * passes[col_axis]
    if chip.cores > 1:
        rounds = rows.total(
            lambda down: cols.total(
                lambda across: pieces(pieces(down, chip.rows) * pieces(across, chip.cols), chip.cores)
            )
        )
        if dataflow != "os":  # Spare cores take the same fold, and share out what streams past it.
            ways = larger(1, whole_pieces(chip.cores, folds))
            stream = Cut(
                stream.folds(ways), stream.trips, _shrunk(stream, lambda size: pieces(size, ways)).classes
            )
    preload = 0 if dataflow == "os" else chip.rows
    fill_and_drain = preload + chip.rows + chip.cols - 2 if chip.systolic else 0
    if chip.systolic and not (preload and chip.overlaps_weight_load):
        cycles = rounds * (stream.extent + passes[stream_axis] * fill_and_drain)
    elif preload:
        # The next fold's operand enters a row a cycle, behind this fold's work.
        per_fold = where(stays, larger(stream.extent, preload), stream.total(lambda n: larger(n, preload)))
        cycles = rounds * per_fold + fill_and_drain
    else:
        cycles = rounds * stream.extent
    bits = operand_bits(work)
    read = m * k * passes["n"] * bits["A"] + k * n * passes["m"] * bits["B"]
    return ArrayWork(cycles, m * n * k, (read + m * n * (2 * passes["k"] - 1) * bits["C"]) / 8)


def nest_cost(tiled: Tiled, schedule: Schedule, array: ArrayWork, chip: Accelerator, dtype: DType) -> Cost:
    trips = {axis: each.trips for axis, each in tiled.cuts.items()}
    bytes_per_cycle = chip.per_cycle(chip.dram_bytes_per_s)
    traffic, timed, transfers = {}, {}, 0
    for name, count in sweep_counts(trips, schedule).items():
        sweep, times = tiled.sweeps[name], count * tiled.repeats
        traffic[name] = times * sweep.bytes
        timed[name] = traffic[name] if sweep.dense_bytes is None else times * sweep.dense_bytes
        if chip.dma_setup_cycles:
            transfers = transfers + times * sweep.transfers
    one_of_each = sum(first.tile * second.tile for first, second in tiled.sides.values())
    return Cost(
        chip=chip,
        dtype=dtype,
        buffers=schedule.buffers,
        held=held_bytes(tiled.sides, schedule),
        traffic=traffic,
        array=array * tiled.repeats,
        dram_cycles=dram_cycles(chip, timed, transfers),
        ramp_cycles=one_of_each / bytes_per_cycle + len(tiled.sides) * chip.dma_setup_cycles,
        steps=trips["m"] * trips["n"] * trips["k"],
    )


def accumulators_suffice(chip: Accelerator, count: Amount) -> Amount:
    return chip.max_accumulators is None or count <= chip.max_accumulators


def require_accumulators(what: Message, chip: Accelerator, count: int) -> None:
    if chip.max_accumulators and count > chip.max_accumulators:
        raise InputError(
            "plan.error.accumulators",
            what=what,
            count=count,
            max_accumulators=chip.max_accumulators,
            excess=count - chip.max_accumulators,
        )


def fix_conflicts(
    chip: Accelerator, held: Mapping[str, int], tiles: Mapping[str, tuple[int, int]]
) -> tuple[dict[str, int], dict[str, BankLayout]]:
    """Lay out `tiles`, each (rows, bytes a row), in the banks. Gives `held` with any padding added."""
    if not (chip.banks and chip.bank_width_bytes):
        return dict(held), {}
    banks = Banks(chip.banks, chip.bank_width_bytes, lanes=chip.banks)
    grown, layouts = dict(held), {}
    for name, (rows, row_bytes) in tiles.items():
        extra = held[name] // row_bytes * (padded_pitch(banks, row_bytes) - row_bytes)
        can_pad = sum(grown.values()) + extra <= chip.sram_bytes
        layouts[name] = lay_out_banks(banks, rows, row_bytes, can_swizzle=True, can_pad=can_pad)
        if layouts[name].cure == "pad":
            grown[name] += extra
    return grown, layouts


def _shrunk(whole: Cut, measure: Callable[[Amount], Amount]) -> Cut:
    return Cut(measure(whole.extent), whole.trips, tuple((n, measure(size)) for n, size in whole.classes))
