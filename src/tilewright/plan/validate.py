"""From what a user or a file says to a workload that makes sense."""

import re
from typing import Any, TypedDict

from tilewright.chips import Accelerator, AscendChip, Chip
from tilewright.core.dtypes import DType, parse_dtype
from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.plan.limits import whole_number
from tilewright.plan.precision import parse_precision, split_mixed, without_scales
from tilewright.plan.workloads import ACCUMULATOR_BYTES, Attention, Conv, Matmul, Pattern, Request, Window

OPERAND_DTYPES = ("int8", "float16", "bfloat16", "float32", "int4", "fp8", "fp4")
SUM_DTYPES = {"int": ("int16", "int32", "int64"), "float": ("float16", "bfloat16", "float32", "float64")}
MAX_GROUP = 256
MAX_IMAGE_SIDE = 2**24


class Precision(TypedDict):
    """The fields of a product that say how wide its numbers are."""

    dtype: DType
    out_dtype: DType
    weights: DType | None
    sum_bytes: int


def precision(
    chip: Chip,
    dtype: object,
    weights: object,
    out_dtype: object,
    sum_dtype: object,
    *,
    keeps_sums: bool = False,
) -> Precision:
    implied = chip.default_dtypes if isinstance(chip, Accelerator) else None
    dtype, weights = split_mixed(dtype or (implied[0] if implied else "float16"), weights)
    operands = operand_dtype(dtype, chip)
    stored = parse_precision(weights or dtype)
    if stored.bits > operands.bits or stored.kind not in ("int", "uint", "float"):
        raise InputError("plan.error.weights_dtype", weights=stored, dtype=operands)
    sums = None if sum_dtype is None else _sum_dtype(sum_dtype, operands, chip)
    if implied and operands.name == implied[0]:
        out_dtype, sums = out_dtype or implied[1], sums or parse_dtype(implied[2])
    results = result_dtype(out_dtype, operands, chip, keeps_sums=keeps_sums)
    return Precision(
        dtype=operands,
        out_dtype=sums if sums and out_dtype is None and not isinstance(chip, AscendChip) else results,
        weights=None if stored == operands else stored,
        sum_bytes=sums.size if sums else ACCUMULATOR_BYTES,
    )


def _sum_dtype(spelling: object, dtype: DType, chip: Chip) -> DType:
    sums, known = parse_dtype(spelling), list(SUM_DTYPES[dtype.kind])
    if isinstance(chip, AscendChip):
        known = [name for name in known if parse_dtype(name).size == ACCUMULATOR_BYTES]
    if sums.name not in known:
        raise InputError("plan.error.sum_dtype", chip=chip.name, dtype=dtype, sums=sums, known=known)
    return sums


def require_whole_bytes(dtype: DType) -> None:
    if dtype.bits % 8:
        raise InputError("plan.error.narrow_activations", dtype=dtype)


def operand_dtype(spelling: object, chip: Chip) -> DType:
    dtype = without_scales(parse_precision(spelling))
    known = chip.cube_dtypes if isinstance(chip, AscendChip) else OPERAND_DTYPES
    if dtype.name not in known:
        raise InputError("plan.error.operand_dtype", chip=chip.name, dtype=dtype, known=known)
    return dtype


def result_dtype(spelling: object, dtype: DType, chip: Chip, *, keeps_sums: bool = False) -> DType:
    """By default the accumulators' type; an Ascend rounds floats back, unless C `keeps_sums` to add to."""
    if spelling is None:
        if dtype.kind == "int":
            return parse_dtype("int32")
        if not isinstance(chip, AscendChip) or keeps_sums:
            return parse_dtype("float32")
        return dtype if dtype.bits >= 16 else parse_dtype("bfloat16")
    result = without_scales(parse_precision(spelling))
    known = [name for name in OPERAND_DTYPES if parse_precision(name).bits >= 8]
    known += ["int16", "int32"] if dtype.kind == "int" else []
    if result.name not in known:
        raise InputError("plan.error.result_dtype", dtype=dtype, result=result, known=known)
    return result


def parse_pattern(text: str | None) -> Pattern | None:
    """`2:4`, or `02:04:00` as a spreadsheet saves it. A pattern that keeps everything is none."""
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*:\s*(\d{1,9})(?::00)?\s*", str(text))
    if not match:
        raise InputError("plan.error.pattern", text=text)
    group = whole_number(Message("plan.quantity.pattern_m"), int(match[2]), most=MAX_GROUP)
    kept = whole_number(Message("plan.quantity.pattern_n", group=group), int(match[1]), most=group)
    return Pattern(kept, group) if kept < group else None


def window(side: str, size: Any, taps: Any, stride: Any = 1, dilation: Any = 1, pads: Any = (0, 0)) -> Window:
    """`side` is "height" or "width"."""
    checked = Window(
        whole_number(Message(f"plan.quantity.input_{side}"), size, most=MAX_IMAGE_SIDE),
        whole_number(Message(f"plan.quantity.filter_{side}"), taps),
        whole_number(Message("plan.quantity.stride"), stride),
        whole_number(Message("plan.quantity.dilation"), dilation),
        *(whole_number(Message("plan.quantity.padding"), pad, least=0, most=MAX_IMAGE_SIDE) for pad in pads),
    )
    if checked.reach > checked.padded_size:
        raise InputError(
            "plan.error.filter_too_large",
            reach=checked.reach,
            side=side,
            padded_size=checked.padded_size,
            excess=checked.reach - checked.padded_size,
        )
    return checked


def check_matmul(work: Matmul) -> Matmul:
    for axis in "mnk":
        whole_number(axis.upper(), work.extents[axis])
    whole_number(Message("plan.quantity.batch"), work.batch)
    return work


def check_conv(work: Conv) -> Conv:
    require_whole_bytes(work.dtype)
    groups = Message("plan.quantity.groups")
    counts = {
        Message("plan.quantity.channels"): work.channels,
        Message("plan.quantity.filters"): work.filters,
    }
    for name, count in {Message("plan.quantity.batch"): work.images, groups: work.groups, **counts}.items():
        whole_number(name, count)
    for name, count in counts.items():
        _require_multiple(count, name, work.groups, groups)
    return work


def check_attention(work: Attention) -> Attention:
    whole_number(Message("plan.quantity.batch"), work.batch)
    whole_number(Message("plan.quantity.heads"), work.heads)
    whole_number(Message("plan.quantity.kv_heads"), work.kv_heads)
    whole_number(Message("api.quantity.seq"), work.seq)
    whole_number(Message("api.quantity.kv_seq"), work.kv_seq)
    whole_number(Message("api.quantity.head_dimension"), work.head_dim)
    _require_multiple(
        work.heads, Message("plan.quantity.heads"), work.kv_heads, Message("plan.quantity.kv_heads")
    )
    require_whole_bytes(work.dtype)
    if work.causal and work.kv_seq < work.seq:
        raise InputError(
            "plan.error.causal_keys", seq=work.seq, kv_seq=work.kv_seq, missing=work.seq - work.kv_seq
        )
    return work


def _require_multiple(count: int, name: Message, parts: int, parts_name: Message) -> None:
    if count % parts:
        raise InputError(
            "plan.error.not_divisible",
            count=count,
            name=name,
            parts=parts,
            parts_name=parts_name,
            rest=count % parts,
        )


def require_energies(chip: Chip, request: Request) -> None:
    if isinstance(chip, AscendChip) and request.objective in ("energy", "edp"):
        raise InputError("energy.not_known", chip=chip.name, objective=request.objective)


def require_cube_dataflow(request: Request) -> None:
    if request.dataflow not in (None, "os"):
        raise InputError("plan.error.cube_dataflow", dataflow=request.dataflow)
