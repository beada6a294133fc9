"""Tilewright's stand-in for torch_npu. Only a command under `tilewright exec` can import it."""

from typing import Any


def _autoload() -> None:
    """`import torch` calls it, even while this module is still importing torch."""


import torch  # noqa: E402

import torch_npu.contrib  # noqa: E402
import torch_npu.profiler  # noqa: E402
import torch_npu.testing  # noqa: E402
import torch_npu.utils  # noqa: E402, F401
from torch_npu import _C, _missing, _references, _setup  # noqa: E402, F401

__version__ = torch.__version__.partition("+")[0]

_setup.add_device()
globals().update(_references.FUNCTIONS)
# Operators take the types that torch lacks as numbers: 256 more than the aclDataType.
int4, hifloat8, float8_e5m2, float8_e4m3fn, float8_e8m0fnu = 285, 290, 291, 292, 293
float4_e2m1fn_x2, float4_e1m2fn_x2 = 296, 297


def __getattr__(name: str) -> Any:
    if name.startswith("_") and not name.startswith("_npu_"):
        raise AttributeError(name)
    return _missing.Missing(f"torch_npu.{name}")
