"""Tensors of an aclnn call that are not contiguous."""

from collections.abc import Iterator, Mapping
from typing import Any

from tilewright.core.dtypes import dtype_of_ge_code
from tilewright.core.errors import UnsupportedError
from tilewright.core.faults import Fault
from tilewright.run.child.process import Child, Event
from tilewright.run.operator.definition import Definition


def resolve_views(child: Child, definition: Definition, call: Event) -> Iterator[Fault]:
    """Puts the address of a copy into `call` where aclnn would make one. The child fills it at the launch."""
    makes_copies = any(each.contiguity == "auto" for each in definition.inputs)
    for side, operands in (("inputs", definition.inputs), ("outputs", definition.outputs)):
        for operand in (
            each for each in operands if each.name in call[side] and each.contiguity != "ignored"
        ):
            given = call[side][operand.name]
            for record in filter(_is_strided, given.get("members", [given])):
                if side == "outputs" or not makes_copies:
                    facts = {"name": operand.name, "op": definition.name, "is_input": side == "inputs"}
                    facts |= {"shape": str(record["shape"]), "strides": str(record["strides"])}
                    yield Fault("contract.not_contiguous", facts=facts)
                elif operand.is_value_dependent or any(x.name == operand.name for x in definition.outputs):
                    raise UnsupportedError("run.aclnn.not_contiguous", name=operand.name)
                else:
                    record["address"] = _allocate_copy(child, record)


def _is_strided(record: Mapping[str, Any]) -> bool:
    shape, step = record.get("shape", [0]), 1
    for size, stride in zip(reversed(shape), reversed(record.get("strides", ())), strict=False):
        if size > 1 and stride != step:
            return all(shape)
        step *= size
    return False


def _allocate_copy(child: Child, record: Mapping[str, Any]) -> int:
    element_bytes, rank = dtype_of_ge_code(record["dtype"]).numpy.itemsize, len(record["shape"])
    words = [f"@{record['address']}", element_bytes, rank, *record["shape"], rank, *record["strides"]]
    return int(child.ask(["contiguous", *words])["address"])
