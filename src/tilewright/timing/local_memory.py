"""Which bytes of its local memories a core reserves, and which it really touches."""

import numpy as np

from tilewright.chips import AscendChip
from tilewright.core.trace import SPACES, CoreTrace
from tilewright.timing.records import Array


def capacities(chip: AscendChip) -> dict[str, int]:
    sizes = (chip.ub_bytes, chip.l1_bytes, chip.l0a_bytes, chip.l0b_bytes, chip.l0c_bytes)
    return dict(zip(("UB", "L1", "L0A", "L0B", "L0C"), sizes, strict=True))


def touched_spans(core: CoreTrace, space: str) -> tuple[Array, Array]:
    """The starts and ends of what its instructions name, in order. Spans that overlap are joined."""
    operands = core.operands[(core.operands["space"] == SPACES.index(space)) & (core.operands["bytes"] > 0)]
    operands = operands[np.argsort(operands["offset"], kind="stable")]
    starts = operands["offset"]
    ends = starts + operands["bytes"]
    for level in ("inner", "outer"):
        ends += np.maximum(operands[f"{level}_count"].astype(np.int64) - 1, 0) * operands[f"{level}_stride"]
    reached = np.maximum.accumulate(ends)
    is_first = starts >= np.append(starts[:1], reached[:-1])
    return starts[is_first], reached[np.roll(is_first, -1)]


def used_bytes(core: CoreTrace, space: str) -> int:
    """Up to the end of the last buffer or operand."""
    buffer_ends = [buffer.offset + buffer.bytes for buffer in core.buffers if buffer.space == space]
    return max([0, *buffer_ends, *touched_spans(core, space)[1][-1:].tolist()])
