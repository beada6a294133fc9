"""What launchers that are written in Python take from torch_npu's extension module."""

from typing import Any

from torch_npu import npu
from torch_npu._missing import Missing


def _npu_getCurrentRawStream(device: int) -> int:
    return int(npu.current_stream(device).npu_stream)


def __getattr__(name: str) -> Any:
    return getattr(Missing(__name__), name)
