"""Test data, and the chips that a test is for."""

import unittest
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from torch_npu import npu
from torch_npu._missing import the_rest_of
from torch_npu._references.basic import npu_format_cast
from torch_npu.testing.testcase import TestCase, run_tests  # noqa: F401

__getattr__ = the_rest_of(__name__)


def SupportedDevices(supported_devices: Sequence[str]) -> Any:
    is_supported = npu.get_device_name().startswith(tuple(supported_devices))
    return unittest.skipUnless(is_supported, f"only for {supported_devices}")


def get_npu_device() -> str:
    return "npu:0"


def create_common_tensor(
    item: Sequence[Any], minValue: float, maxValue: float, device: Any = None
) -> tuple[torch.Tensor, torch.Tensor]:
    """The same random values on the CPU and on the NPU. `item` is a NumPy dtype, a format and a shape."""
    dtype, acl_format, shape = item[:3]
    values = torch.from_numpy(np.random.uniform(minValue, maxValue, shape).astype(dtype))
    return values, npu_format_cast(values.to(device or "npu"), acl_format)
