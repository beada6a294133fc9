"""Importing this makes `cuda` mean `npu`, on the importing thread."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from torch_npu import amp, npu

_TAKEN_OVER = """is_available device_count current_device set_device device synchronize empty_cache
    manual_seed manual_seed_all Stream Event stream current_stream default_stream get_device_name
    get_device_properties memory_allocated max_memory_allocated memory_reserved reset_peak_memory_stats
    mem_get_info is_bf16_supported"""


class _CudaToNpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, function: Any, _types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        function = torch.Tensor.npu if function is torch.Tensor.cuda else function
        return function(*map(_on_npu, args), **{name: _on_npu(x) for name, x in (kwargs or {}).items()})


def _on_npu(value: Any) -> Any:
    if isinstance(value, str | torch.device) and str(value).partition(":")[0] == "cuda":
        return str(value).replace("cuda", "npu")
    return value


vars(torch.cuda).update({name: getattr(npu, name) for name in _TAKEN_OVER.split()})
vars(torch.cuda.amp).update(autocast=amp.autocast, GradScaler=amp.GradScaler)
torch.Tensor.is_cuda = torch.Tensor.is_npu
_CudaToNpu().__enter__()
