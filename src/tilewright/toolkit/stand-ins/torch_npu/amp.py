"""`torch.npu.amp`, and what `torch.autocast("npu")` does to each operator: the same as on CUDA."""

from functools import partial
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

autocast = partial(torch.amp.autocast, "npu")
GradScaler = partial(torch.amp.GradScaler, "npu")
custom_fwd = partial(torch.amp.custom_fwd, device_type="npu")
custom_bwd = partial(torch.amp.custom_bwd, device_type="npu")

_KEY = "AutocastPrivateUse1"
_TO_LOWER = """_convolution addbmm addmm addmv addr baddbmm bmm chain_matmul conv1d conv2d conv3d conv_tbc
    conv_transpose1d conv_transpose2d conv_transpose3d convolution einsum gru_cell linalg_multi_dot
    linalg_vecdot linear lstm_cell matmul mm mv prelu rnn_relu_cell rnn_tanh_cell
    scaled_dot_product_attention"""
_TO_WIDEST = "addcdiv addcmul atan2 bilinear cross dot grid_sampler index_put scatter_add tensordot vdot"
# The other operators that CUDA casts go to float32.
_LIBRARIES = [torch.library.Library(name, "IMPL") for name in ("_", "aten")]


def _register() -> None:
    everything, aten = _LIBRARIES
    everything.fallback(torch.library.fallthrough_kernel, _KEY)
    for qualified in torch._C._dispatch_get_registrations_for_dispatch_key("AutocastCUDA"):
        if qualified.startswith("aten::"):
            aten.impl(
                qualified, partial(_run_cast, *qualified.removeprefix("aten::").partition(".")[::2]), _KEY
            )


def _run_cast(name: str, overload: str, *arguments: Any, **keywords: Any) -> Any:
    def is_cast(value: object) -> bool:
        narrow = (torch.float16, torch.bfloat16, torch.float32)
        return isinstance(value, torch.Tensor) and value.device.type == "npu" and value.dtype in narrow

    dtype, given = torch.get_autocast_dtype("npu"), (arguments, keywords)
    stays_lower = name in _TO_WIDEST.split() and all(
        x.dtype == dtype for x in filter(is_cast, tree_leaves(given))
    )
    if not (stays_lower or name in _TO_LOWER.split()):
        dtype = torch.float32
    with torch._C._DisableAutocast():
        arguments, keywords = tree_map_only(is_cast, lambda tensor: tensor.to(dtype), given)
        return getattr(getattr(torch.ops.aten, name), overload or "default")(*arguments, **keywords)


_register()
