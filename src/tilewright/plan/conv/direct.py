"""What both kinds of machine share of a direct convolution, which works on patches of its input."""

from collections.abc import Mapping
from dataclasses import replace

from tilewright.chips import Accelerator, Chip
from tilewright.core.messages import say
from tilewright.plan import sparsity
from tilewright.plan.conv.patches import Patches, Port
from tilewright.plan.mappings import DirectSteps
from tilewright.plan.nest import (
    skips_zeros,
)
from tilewright.plan.workloads import Conv


def port_of(chip: Chip, work: Conv) -> Port:
    if isinstance(chip, Accelerator):
        return Port(chip.burst_bytes, chip.dma_2d, skips_zeros(chip, work.pattern))
    return Port(burst_bytes=1, dma_2d=True, takes_compressed=False)


def merge_groups(work: Conv, count: int) -> Conv:
    return replace(work, groups=work.groups // count)


def direct_details(
    patches: Patches, steps: DirectSteps, chip: Chip
) -> tuple[Mapping[str, object], tuple[str, ...]]:
    work = patches.work
    details: dict[str, object] = {
        "method": "direct",
        "order": steps.schedule.order,
        "resident": list(steps.schedule.resident),
        "patch": [patches.patch_rows, patches.patch_cols],
        "halo": [work.rows.halo, work.cols.halo],
        "line_buffer": steps.line_buffer,
    }
    if not work.pattern:
        return details, ()
    hardware = patches.port.takes_compressed
    details["sparsity"] = sparsity.pattern_details(
        work.pattern, patches.depth, work.filters, has_hardware=hardware
    )
    return details, () if hardware else (
        say("plan.note.no_sparse_hardware", chip=chip.name, pattern=work.pattern, dtype=work.dtype),
    )
