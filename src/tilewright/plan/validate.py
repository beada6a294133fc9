"""From what a user or a file says to a workload that makes sense."""

import re
from typing import Any

from tilewright.chips import AscendChip, Chip
from tilewright.core.dtypes import DType, parse_dtype
from tilewright.core.errors import InputError
from tilewright.plan.limits import whole_number
from tilewright.plan.workloads import Attention, Conv, Pattern, Request, Window

OPERAND_DTYPES = ("int8", "float16", "bfloat16", "float32")
LARGEST_GROUP = 256
LONGEST_IMAGE_SIDE = 2**24


def operand_dtype(spelling: object, chip: Chip) -> DType:
    dtype = parse_dtype(spelling)
    known = chip.cube_dtypes if isinstance(chip, AscendChip) else OPERAND_DTYPES
    if dtype.name not in known:
        raise InputError(f"{chip.name} cannot multiply {dtype}; choose a dtype from {', '.join(known)}")
    return dtype


def result_dtype(spelling: object, dtype: DType, chip: Chip, *, keeps_sums: bool = False) -> DType:
    """By default the accumulators' type; an Ascend rounds floats back, unless C `keeps_sums` to add to."""
    if spelling is None:
        if dtype.kind == "int":
            return parse_dtype("int32")
        return dtype if isinstance(chip, AscendChip) and not keeps_sums else parse_dtype("float32")
    result = parse_dtype(spelling)
    known = (*OPERAND_DTYPES, "int32") if dtype.kind == "int" else OPERAND_DTYPES
    if result.name not in known:
        raise InputError(f"a product of {dtype} cannot give {result}; choose from {', '.join(known)}")
    return result


def parse_pattern(text: str | None) -> Pattern | None:
    """`2:4`, or `02:04:00` as a spreadsheet saves it. A pattern that keeps everything is none."""
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*:\s*(\d{1,9})(?::00)?\s*", str(text))
    if not match:
        raise InputError(f"the sparsity {text!r} is not N:M, such as 2:4 for two values kept of every four")
    group = whole_number("M of the sparsity N:M", int(match[2]), most=LARGEST_GROUP)
    kept = whole_number(f"N of the sparsity N:{group}", int(match[1]), most=group)
    return Pattern(kept, group) if kept < group else None


def window(side: str, size: Any, taps: Any, stride: Any = 1, dilation: Any = 1, pads: Any = (0, 0)) -> Window:
    """`side` is "height" or "width"."""
    checked = Window(
        whole_number(f"the input's {side}", size, most=LONGEST_IMAGE_SIDE),
        whole_number(f"the filter's {side}", taps),
        whole_number("the stride", stride),
        whole_number("the dilation", dilation),
        *(whole_number("the padding", pad, least=0, most=LONGEST_IMAGE_SIDE) for pad in pads),
    )
    if checked.reach > checked.padded_size:
        raise InputError(
            f"the filter spans {checked.reach:,} of a padded {side} of {checked.padded_size:,}:"
            f" {checked.reach - checked.padded_size:,} too many"
        )
    return checked


def check_conv(work: Conv) -> Conv:
    counts = {"channels": work.channels, "filters": work.filters}
    for name, count in {"the batch": work.images, "groups": work.groups, **counts}.items():
        whole_number(name, count)
    for name, count in counts.items():
        _require_multiple(count, name, work.groups, "groups")
    return work


def check_attention(work: Attention) -> Attention:
    _require_multiple(work.heads, "heads", work.kv_heads, "heads of K and V")
    if work.dtype.kind != "float":
        raise InputError(f"attention needs a floating-point dtype, not {work.dtype}")
    if work.causal and work.kv_seq < work.seq:
        raise InputError(
            f"causal attention needs a key for each of its {work.seq:,} queries, and has {work.kv_seq:,}:"
            f" {work.seq - work.kv_seq:,} too few"
        )
    return work


def _require_multiple(count: int, name: str, parts: int, parts_name: str) -> None:
    if count % parts:
        raise InputError(
            f"{count:,} {name} do not divide among {parts:,} {parts_name}: {count % parts:,} left over"
        )


def require_cube_dataflow(request: Request) -> None:
    if request.dataflow not in (None, "os"):
        raise InputError(f"the cube sums in L0C, so its dataflow is os, not {request.dataflow}")
