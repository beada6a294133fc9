"""Tensors in memory that this process and the kernel's both map, so that nothing is copied twice."""

import ctypes
import errno
import mmap
import os
import weakref
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright.chips.ascend import BLOCK_BYTES
from tilewright.core.dtypes import parse_dtype
from tilewright.core.errors import InputError
from tilewright.core.prototype import TensorType
from tilewright.core.units import round_up

_CLOSE_ON_EXEC = 1  # MFD_CLOEXEC


class SharedTensor:
    """A contiguous tensor. `array` is its NumPy view, which may outlive this object.

    A tensor that is not `initialised` counts as never written, and the run fills it with a poison pattern.
    An operator may write an input that is `changed_in_place`.
    One that is `unfilled` takes no memory, and the kernel is given zeros of its own in its place.
    The bytes of its `hole` take no memory until someone reads or writes them. Where there are bytes before
    the hole, the kernel sees those in it, again and again.
    """

    def __init__(
        self,
        type: TensorType,
        *,
        initialised: bool = True,
        changed_in_place: bool = False,
        unfilled: bool = False,
        hole: range = range(0),
    ) -> None:
        self.type = type
        self.initialised = initialised
        self.changed_in_place = changed_in_place
        self.unfilled = unfilled
        self.hole = hole
        # As much as aclrtMalloc gives, so that an overrun which is harmless on the chip is harmless here.
        file_bytes = round_up(type.nbytes, BLOCK_BYTES) + BLOCK_BYTES
        try:
            descriptor = _memory_file()
            weakref.finalize(self, os.close, descriptor)
            os.ftruncate(descriptor, file_bytes)
            # Pages that are about to be filled cost much less all at once than a fault at a time.
            populate = mmap.MAP_POPULATE * (initialised and not (unfilled or hole))
            memory = mmap.mmap(descriptor, file_bytes, mmap.MAP_SHARED | populate)
        except (OSError, OverflowError) as error:
            raise InputError("run.child.cannot_allocate", size=type.nbytes, type=type, cause=error) from None
        self._descriptor = descriptor
        self.path = f"/proc/{os.getpid()}/fd/{descriptor}"
        self.array: NDArray[Any] = np.ndarray(type.shape, type.dtype.numpy, memory)

    def hole_was_touched(self) -> bool:
        """Even a read, by any process, gives the file a page."""
        if not self.hole:
            return False
        try:
            return os.lseek(self._descriptor, self.hole.start, os.SEEK_DATA) < self.hole.stop
        except OSError as error:
            return error.errno != errno.ENXIO  # That one says that it has no page at all.

    @classmethod
    def copy_of(cls, array: NDArray[Any]) -> "SharedTensor":
        """The array may have any strides and byte order."""
        tensor = cls(TensorType(parse_dtype(array.dtype), array.shape))
        tensor.array[...] = array
        return tensor


@dataclass(frozen=True, eq=False)
class DeviceTensor:
    """A tensor in memory that the user's own program allocated, whose state the runtime already knows."""

    type: TensorType
    address: int
    initialised: bool = True
    changed_in_place: bool = False
    unfilled: bool = False
    hole: range = range(0)

    @property
    def path(self) -> str:
        return f"@{self.address}"


Tensor = SharedTensor | DeviceTensor


def _memory_file() -> int:
    """Conda builds Python against a C library too old for `os.memfd_create`, though the host's has it."""
    descriptor: int = _c_library().memfd_create(b"tilewright-tensor", _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


@cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)
