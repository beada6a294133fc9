"""What launchers that are written in Python take from torch_npu's extension module."""

from torch_npu import npu
from torch_npu._missing import the_rest_of


def _npu_getCurrentRawStream(device: int) -> int:
    return int(npu.current_stream(device).npu_stream)


__getattr__ = the_rest_of(__name__)
