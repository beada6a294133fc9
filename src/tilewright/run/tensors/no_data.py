"""The tensors and faults of a run with no data, on memory that is never filled."""

from collections.abc import Mapping

from tilewright.cases.case import Case
from tilewright.cases.contents import Source, bounds_of, fill, is_plain_type, type_of
from tilewright.cases.specs import TensorSpec
from tilewright.core.memory import TooLarge
from tilewright.core.prototype import TensorType, parameter_of
from tilewright.findings.kinds import kinds
from tilewright.run.child.tensors import SharedTensor

_MAX_FILLED_ELEMENTS = 2**16
_HUGE_PAGE_BYTES = 2**21
_LIMITS_OF_RACE_CHECKS = ("limit.race-log", "limit.copy-log")
_CODES_THAT_NEED_DATA = ("undefined-value", "pipe-race", "core-race", "cache-line-shared")


def needs_data(kind: str) -> bool:
    return kind in _LIMITS_OF_RACE_CHECKS or kinds()[kind].code in _CODES_THAT_NEED_DATA


def unfilled_input(name: str, case: Case) -> SharedTensor:
    """Lengths and indices decide addresses, so a small tensor whose contents the user gave has them."""
    source, tensor_type = case.inputs[name], type_of(case.inputs[name])
    is_filled = tensor_type.size <= _MAX_FILLED_ELEMENTS and not is_plain_type(source)
    if not (is_filled or _may_be_zeros(source)):
        raise TooLarge("run.case.values_without_data", name=name)
    tensor = SharedTensor(
        tensor_type, changed_in_place=parameter_of(name) in case.inout, unfilled=not is_filled
    )
    if is_filled:
        fill(tensor.array, source, name=name, seed=case.seed or 0)
    return tensor


def _may_be_zeros(source: Source) -> bool:
    dtype = type_of(source).dtype
    if dtype.kind not in ("int", "uint"):
        return True
    if not (isinstance(source, TensorSpec) and source.is_drawn):
        return False
    low, high = bounds_of(source, dtype)
    return low <= 0 < high


def may_stay_undrawn(source: Source) -> bool:
    """Whether any part of it can be drawn without the rest."""
    return isinstance(source, TensorSpec) and not (source.file or source.pattern or source.values[1:])


def hole_of(tensor_type: TensorType, *, is_written: bool) -> range:
    """Its last page is drawn: the runtime marks the bytes after a tensor, which would hide a read there.

    If it is only read, so is its first, which then stands for the others.
    """
    start, end = (
        0 if is_written else _HUGE_PAGE_BYTES,
        tensor_type.nbytes // _HUGE_PAGE_BYTES * _HUGE_PAGE_BYTES,
    )
    return range(start, end) or range(0)


def require_room_on_chip(types: Mapping[str, TensorType], chip: str, limit_bytes: int) -> None:
    if (nbytes := sum(each.nbytes for each in types.values())) > limit_bytes:
        raise TooLarge("run.case.over_chip", size=min(nbytes, 2**60), chip=chip, limit=limit_bytes)
