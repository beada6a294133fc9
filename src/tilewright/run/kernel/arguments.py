"""Python values as the arguments of a bare kernel."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright.cases.contents import limits
from tilewright.core.dtypes import DTYPE_OF_CPP, DType
from tilewright.core.errors import InputError, within
from tilewright.core.messages import Message
from tilewright.run.child.launch import Argument, KernelParameter, Memory, memory_of
from tilewright.run.child.tensors import SharedTensor
from tilewright.source.model import Kernel


class BoundArguments:
    """NumPy arrays are copied into shared memory, from which `copy_back` updates them."""

    def __init__(
        self, kernel: Kernel, signature: Sequence[KernelParameter], values: Sequence[object]
    ) -> None:
        declared = kernel.parameters if len(kernel.parameters) == len(signature) else ()
        if len(values) != len(signature):
            listed = [f"{each.type} {each.name}".strip() for each in declared]
            raise InputError(
                "run.argument.count",
                kernel=kernel.entry.name,
                declared=listed,
                wanted=len(signature),
                given=len(values),
            )
        self.memories: list[Memory] = []
        self.arguments: list[Argument] = []
        self._copies: list[tuple[NDArray[Any], SharedTensor]] = []
        for position, (parameter, value) in enumerate(zip(signature, values, strict=True)):
            name = (declared[position].name if declared else "") or f"#{position + 1}"
            with within(Message("run.argument.place", name=name, kernel=kernel.entry.name)):
                self.arguments.append(self._bind(name, parameter, value))

    def copy_back(self) -> None:
        for array, tensor in self._copies:
            if array.flags.writeable:
                array[...] = tensor.array

    def _bind(self, name: str, parameter: KernelParameter, value: object) -> Argument:
        if not parameter.is_pointer:
            dtype = DTYPE_OF_CPP.get(parameter.type)
            return _number_bytes(value, dtype) if dtype else _struct_bytes(value, parameter.bytes)
        if value is None:
            return None
        if (data := _record_bytes(value)) is not None:
            self.memories.append(Memory(name, "input", len(data), pattern=data))
            return self.memories[-1]
        if not isinstance(value, np.ndarray | SharedTensor):
            raise InputError("run.argument.pointer", given=_described(value))
        tensor = value if isinstance(value, SharedTensor) else self._copy_of(value)
        _require_same_elements(tensor.type.dtype, DTYPE_OF_CPP.get(parameter.type))
        if earlier := next((memory for memory in self.memories if memory.tensor is tensor), None):
            return earlier
        writable = isinstance(value, SharedTensor) or value.flags.writeable
        memory = memory_of(name, "output" if writable else "input", tensor)
        # Bytes are how a caller hands over memory of no particular type, such as a workspace.
        self.memories.append(replace(memory, dtype=None) if tensor.type.dtype.name == "uint8" else memory)
        return self.memories[-1]

    def _copy_of(self, array: NDArray[Any]) -> SharedTensor:
        for earlier, tensor in self._copies:
            if earlier.__array_interface__ == array.__array_interface__:
                return tensor
            if np.shares_memory(earlier, array):
                raise InputError("run.argument.overlap")
        self._copies.append((array, SharedTensor.copy_of(array)))
        return self._copies[-1][1]


def _require_same_elements(given: DType, pointee: DType | None) -> None:
    """Integers of the same size may carry any type, as uint16_t often carries bfloat16."""
    if pointee is None or pointee == given or pointee.name == "uint8":
        return
    if pointee.size != given.size or pointee.kind == "float":
        raise InputError("run.argument.elements", type=pointee.cpp, wanted=pointee, given=given)


def _number_bytes(value: Any, dtype: DType) -> bytes:
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if dtype.kind == "float":
        if not isinstance(value, Real):
            raise InputError("run.argument.number", type=dtype.cpp, given=_described(value))
        try:
            with np.errstate(over="raise"):
                return np.array(float(value)).astype(dtype.numpy).tobytes()
        except (FloatingPointError, OverflowError):
            raise InputError("run.argument.too_large", type=dtype.cpp, given=value) from None
    try:
        integer = operator.index(value)
    except TypeError:
        raise InputError("run.argument.integer", type=dtype.cpp, given=_described(value)) from None
    low, high = limits(dtype)
    if not low <= integer <= high:
        raise InputError("run.argument.range", type=dtype.cpp, given=integer, low=low, high=high)
    return np.array(integer, dtype.numpy).tobytes()


def _struct_bytes(value: object, size: int) -> bytes:
    data = _record_bytes(value)
    if data is None:
        raise InputError("run.argument.struct", given=_described(value))
    if len(data) != size:
        raise InputError("run.argument.struct_size", wanted=size, given=len(data))
    return data


def _record_bytes(value: object) -> bytes | None:
    if isinstance(value, np.ndarray | np.void):
        return value.tobytes() if value.dtype.names else None
    return bytes(value) if isinstance(value, bytes | bytearray | memoryview) else None


def _described(value: object) -> Message:
    if isinstance(value, np.ndarray | SharedTensor):
        return Message("run.argument.an_array")
    return Message("run.argument.a_value", type=type(value).__name__, value=f"{value!r:.40}")
