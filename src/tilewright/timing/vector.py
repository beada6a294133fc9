"""What vector instructions cost: their repeats, and the bank conflicts at their real addresses."""

from dataclasses import dataclass

import numpy as np

from tilewright.chips import AscendChip
from tilewright.chips.ascend import BLOCK_BYTES, REPEAT_BYTES
from tilewright.core.trace import EFFECTS
from tilewright.timing.banks import BLOCKS_PER_REPEAT, Stream, bank_cycles
from tilewright.timing.records import Array, Records, group_alike

_STREAM_FIELD_BITS = 5
_STREAM_FIELDS = 6
# Our stand-ins for these do more, to be exact near 0 and at the ends of the range. Each is timed as the plain
# formula of its reference page. Beside that is an instruction that the stand-in has just once.
_PLAIN_FORMULAS = {
    "Tanh": ("exp", "mins maxs muls exp adds adds div"),
    "Sinh": ("exp", "exp muls exp sub muls"),
    "Cosh": ("exp", "exp muls exp add muls"),
    "Asinh": ("sqrt", "mul adds sqrt add ln"),
    "Acosh": ("div", "mul adds sqrt add ln"),
    "Atanh": ("ln", "adds muls adds div ln muls"),
}


@dataclass(frozen=True)
class VectorWork:
    """For each of `records`. `operations` counts elements.

    `cycles` leaves out start-up, and those conflicts that the kernel's author can do something about.
    """

    records: Array
    cycles: Array
    conflict_cycles: Array
    operations: Array
    is_overwritten_next: Array


def price_vector(records: Records, chip: AscendChip) -> VectorWork:
    numbers = records.instructions_on("V")
    rows, first = records.rows[numbers], records.first_operand[numbers]
    # Where an instruction has fewer operands, its last stands in.
    counts = rows["operand_count"].astype(np.int32)
    places = [first + np.minimum(place, counts - 1) for place in range(counts.max(initial=1))]
    stated = rows["work"][:, 0].astype(np.int64)
    moved = -(-records.operand_bytes[first].astype(np.int64) // REPEAT_BYTES)
    repeats = np.where(stated > 0, stated, moved)

    opcodes, table = records.trace.opcodes, chip.architecture
    element_bytes = records.source_element_bytes(numbers)
    rates = np.array([[table.cycles_per_repeat(name, size) for size in (2, 4)] for name in opcodes]).reshape(
        -1, 2
    )
    rate = rates[rows["opcode"], (element_bytes >= 4).astype(int)]
    unbanked = [name for name in opcodes if table.has_trait(name, "unbanked")]
    banked = (stated > 0) & ~records.named(*unbanked)[numbers]
    served = np.where(banked, _bank_cycles(records, chip, places, repeats), 1)
    computes = np.array([not table.has_trait(name, "moves") for name in opcodes], bool)[rows["opcode"]]
    targets = records.operands["offset"][first]
    conflicts, in_library = np.maximum(served - rate, 0), records.operands["in_library"][first]
    cycles = (repeats * (rate + conflicts * in_library)).astype(np.float64)
    for call, (single, formula) in _PLAIN_FORMULAS.items():
        sites = (place for place, site in enumerate(records.trace.sites) if site and site.call == call)
        own = np.isin(rows["site"], list(sites))
        if own.any():
            plain = sum(table.cycles_per_repeat(name, 4) for name in formula.split())
            cycles[own] *= plain * repeats[own & records.named(single)[numbers]].sum() / cycles[own].sum()
    return VectorWork(
        records=numbers,
        cycles=cycles,
        conflict_cycles=repeats * conflicts * ~in_library,
        operations=computes * records.operand_bytes[records.source_of(numbers)] / element_bytes,
        is_overwritten_next=targets == np.append(targets[1:], -1),
    )


def _bank_cycles(records: Records, chip: AscendChip, places: list[Array], repeats: Array) -> Array:
    """Instructions that walk the banks alike are worked out once."""
    codes = [_stream_codes(records.operands[place], repeats, chip) for place in places]
    for index in range(1, len(places)):
        ours, previous = records.operands[places[index]], records.operands[places[index - 1]]
        is_same = (ours["offset"] == previous["offset"]) & (ours["effect"] == previous["effect"])
        codes[index][is_same] = 0
    period = np.minimum(repeats, chip.ub_bank_groups)
    members, groups = group_alike([period, *codes])
    cycles = [
        bank_cycles(
            tuple(_stream_of(int(code[member])) for code in codes if code[member]),
            int(period[member]),
            chip.ub_bank_groups,
            chip.timing.read_write_conflict_cycles,
        )
        for member in members
    ]
    served: Array = np.array(cycles)[groups]
    return served


def _stream_codes(operands: Array, repeats: Array, chip: AscendChip) -> Array:
    """The fields of a Stream in one number; 0 for an operand of less than a block a repeat, such as a sum."""
    size, inner, outer = (operands[name].astype(np.int64) for name in ("bytes", "inner_count", "outer_count"))
    is_one_span = inner * outer == 1
    # The last repeat of a span may be short, so its width is rounded up to a power of two.
    span_width = 2 ** np.ceil(np.log2(np.maximum(size / repeats, 1))).astype(np.int64)
    width = np.where(is_one_span, span_width, size * inner)
    step = np.where(is_one_span, span_width, operands["outer_stride"])
    middle = operands["offset"] + step * (repeats - 1) // 2
    group_count = chip.ub_bank_groups

    def turned(stride_bytes: Array) -> Array:
        """A whole turn of the groups is not the same as standing still."""
        blocks: Array = np.where(stride_bytes == 0, 0, (stride_bytes // BLOCK_BYTES - 1) % group_count + 1)
        return blocks

    # Where a high-level API keeps its values is not published, and our stand-in's places say nothing of it.
    # They are taken to start in the same group of banks, as the equal parts of a work area mostly do.
    is_placed = ~operands["in_library"]
    fields = (
        operands["effect"] != EFFECTS.index("read"),
        middle // (group_count * chip.ub_bank_bytes) * is_placed,
        operands["offset"] // BLOCK_BYTES % group_count * is_placed,
        np.minimum(width // BLOCK_BYTES, BLOCKS_PER_REPEAT),
        np.where(inner > 1, turned(operands["inner_stride"]), 1),
        turned(step),
    )
    code = np.zeros(len(operands), np.int64)
    for field in reversed(fields):
        code = code << _STREAM_FIELD_BITS | field % 2**_STREAM_FIELD_BITS
    return np.where(width >= BLOCK_BYTES, code, 0)


def _stream_of(code: int) -> Stream:
    writes, *rest = (
        code >> (_STREAM_FIELD_BITS * i) & (2**_STREAM_FIELD_BITS - 1) for i in range(_STREAM_FIELDS)
    )
    return Stream(bool(writes), *rest)
