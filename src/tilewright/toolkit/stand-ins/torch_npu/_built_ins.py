"""Running CANN's own aclnn operators, for native/src/host/aclnn.cpp."""

import ctypes
import json
import traceback
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from torch_npu import npu
from torch_npu._built_in_table import OPERATORS
from torch_npu._runtime import acl

# By aclDataType.
_DTYPES = {
    **{0: torch.float32, 1: torch.float16, 2: torch.int8, 3: torch.int32, 4: torch.uint8, 6: torch.int16},
    **{7: torch.uint16, 8: torch.uint32, 9: torch.int64, 10: torch.uint64, 11: torch.float64, 12: torch.bool},
    **{16: torch.complex64, 17: torch.complex128, 27: torch.bfloat16},
}
_C_TYPES = {**dict.fromkeys("TLSAO", "void*"), "i": "int64_t", "b": "bool", "t": "int32_t", "-": "bool"}
_PARAMETER_INVALID = 161002


def register() -> None:
    for name, (letters, _) in OPERATORS.items():
        types = (ctypes.c_char_p * len(letters))(*(_C_TYPES[each].encode() for each in letters))
        acl.tilewright_add_built_in(f"aclnn{name}".encode(), types, len(types), _RUN)


def _run(request: bytes, stream: int | None) -> int:
    call = json.loads(request)
    letters, function = OPERATORS[call["op"].removeprefix("aclnn")]
    function = getattr(torch.ops.aten, function) if isinstance(function, str) else function
    try:
        with npu.stream(npu.stream_of(stream or 0)), torch._C._DisableAutocast():
            given = [(x, _value(x, call["inputs"].get(str(index)))) for index, x in enumerate(letters)]
            results = function(*(value for letter, value in given if letter not in "O-"))
            outputs = [value for letter, value in given if letter == "O"] or [given[0][1]]
            _store(results if len(outputs) > 1 else [results], outputs)
    except Exception as error:  # It cannot pass through the caller's C++.
        traceback.print_exception(RuntimeError(f"{call['op']}: {error}"))
        return _PARAMETER_INVALID
    return 0


def _store(results: Sequence[torch.Tensor], outputs: Sequence[torch.Tensor]) -> None:
    for result, output in zip(results, outputs, strict=True):
        if result is not output:
            output.copy_(result.reshape(output.shape))


def _value(letter: str, record: Mapping[str, Any] | None) -> Any:
    if record is None:
        return None
    if letter == "L":
        return [_tensor(each) for each in record["members"]]
    if letter in "TO":
        return _tensor(record)
    data = bytearray.fromhex(record["values"])
    numbers = torch.frombuffer(data, dtype=_DTYPES[record["dtype"]]).tolist() if data else []
    return numbers if letter == "A" else _DTYPES[numbers[0]] if letter == "t" else numbers[0]


def _tensor(record: Mapping[str, Any]) -> torch.Tensor:
    shape, dtype = record["shape"], _DTYPES[record["dtype"]]
    strides = record["strides"] or torch.empty(shape, device="meta").stride()
    count = all(shape) * (1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True)))
    tensor = torch.empty(0, dtype=dtype, device="npu")
    storage = torch._C._construct_storage_from_data_pointer(
        record["address"], tensor.device, count * dtype.itemsize
    )
    return tensor.set_(storage, 0, shape, strides)


_RUN = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p, ctypes.c_void_p)(_run)
