"""Whether half gives the results that float would, so that there is no need to widen."""

import numpy as np

from tilewright.chips import AscendChip
from tilewright.generate.schedule.instructions import Scalar, Tile
from tilewright.generate.schedule.stages import ScheduledStage


def may_stay_half(stage: ScheduledStage, chip: AscendChip) -> bool:
    """It may in a flat stage over one dtype, if each result is rounded only once."""
    dtypes, *others = {slot.access.tensor.dtypes for slot in stage.fixed.slots}
    if others or not stage.layout.is_flat or not any(each.name == "float16" for each in dtypes):
        return False
    (placed,) = stage.passes
    rounded: set[Tile] = set()
    for call in placed.body:
        if call.slot:
            continue
        step, numbers = call.step, [each for each in call.reads if not isinstance(each, Tile)]
        if not step or step.kind in ("library", "integral") or not all(map(_is_half, numbers)):
            return False
        # A chip that flushes subnormal halves would lose ordinary numbers.
        if placed.builder.types[call.writes[0]] == "int32_t" or chip.architecture.has_trait(
            step.instruction.lower(), "flushes"
        ):
            return False
        is_negation = step.instruction == "Muls" and numbers in ([1.0], [-1.0])
        reads_rounded = not rounded.isdisjoint(call.reads)
        if reads_rounded and step.kind != "exact" and not is_negation:
            return False
        if reads_rounded or (step.kind == "rounds" and not is_negation):
            rounded.add(call.writes[0])
    return True


def _is_half(value: Scalar | float) -> bool:
    return isinstance(value, float) and abs(value) <= 65504 and float(np.float16(value)) == value
