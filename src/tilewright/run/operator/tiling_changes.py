"""A tiling function's answer with the fields and the block count that `tune` is trying."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from tilewright.cases.attributes import number_of
from tilewright.cases.contents import fitted
from tilewright.core.dtypes import DType
from tilewright.core.errors import InputError, unknown_name, within
from tilewright.core.messages import Message
from tilewright.core.units import ceil_div
from tilewright.run.child.process import Child
from tilewright.run.operator.host_call import HostCall, ask_host
from tilewright.run.operator.tiling import Tiling
from tilewright.run.runner import TilingDeclined

Answer = Mapping[str, Any]


def changed_answer(child: Child, call: HostCall, read: Callable[[Answer], Tiling]) -> Answer:
    blocks, fields = child.options.block_dim, child.options.tiling_fields
    answer = _for_blocks(child, call, blocks) if blocks else ask_host(child, call, "tile")
    return {**answer, "buffer": _with_fields(read(answer), fields).hex()} if fields else answer


def _for_blocks(child: Child, call: HostCall, blocks: int) -> Answer:
    """The tiling data often depends on the count, so the function is first told of a chip with so many cores.

    Where it does not follow, only the launch changes, which suits a kernel that asks GetBlockNum.
    """
    chip = child.options.ascend_chip
    ratio = max(chip.vector_cores // chip.ai_cores, 1)
    for cores in ((ceil_div(blocks, ratio), blocks), (blocks, blocks * ratio)):
        child.ask(["offer-cores", *cores])
        try:
            with suppress(TilingDeclined):
                if (answer := ask_host(child, call, "tile"))["block_dim"] == blocks:
                    return answer
        finally:
            child.ask(["offer-cores", 0, 0])
    return {**ask_host(child, call, "tile"), "block_dim": blocks}


def _with_fields(tiling: Tiling, values: Mapping[str, str]) -> bytes:
    if not tiling.struct:
        raise InputError("run.operator.unknown_layout")
    fields = {each.name: each for each in tiling.struct.leaves() if not each.count}
    data = bytearray(tiling.buffer.ljust(tiling.struct.nbytes, b"\0"))
    for name, text in values.items():
        field = fields.get(name)
        if not (field and isinstance(field.type, DType)):
            numbers = (each.name for each in fields.values() if isinstance(each.type, DType))
            raise unknown_name(Message("run.what.tiling_field"), name, numbers)
        with within(name):
            value = np.asarray(fitted(number_of(text, {}), field.type), field.type.numpy)
        data[field.offset : field.offset + field.nbytes] = value.tobytes()
    return bytes(data)
