"""The torch_npu functions that tests use as references, from the formulas in op-plugin's documentation.

They compute in float32 and round once, so their last bit may differ from the vendor's kernels'.
"""

from torch_npu._references import attention, basic, experts, quantising  # noqa: F401
from torch_npu._references.registry import FUNCTIONS

__all__ = ["FUNCTIONS"]
