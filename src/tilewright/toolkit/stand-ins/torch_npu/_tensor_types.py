"""`torch.npu.FloatTensor` and its like."""

from typing import Any

import torch

_KINDS = ("Float", "Half", "BFloat16", "Double", "Long", "Int", "Short", "Char", "Byte", "Bool")


class _TensorType(type):
    dtype: torch.dtype

    def __call__(cls, *arguments: Any, device: Any = None) -> Any:
        on_cpu = getattr(torch, cls.__name__)(*arguments)
        if all(isinstance(each, int) for each in arguments):  # Sizes, so it is undefined.
            return torch.empty_like(on_cpu, device=device or "npu")
        return on_cpu.npu(device)

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, torch.Tensor) and value.is_npu and value.dtype == cls.dtype


TYPES = {
    name: _TensorType(name, (), {"dtype": getattr(torch, name).dtype, "__module__": "torch.npu"})
    for name in (f"{kind}Tensor" for kind in _KINDS)
}


def type_of(tensor: torch.Tensor, dtype: Any = None, *arguments: Any, **keywords: Any) -> Any:
    """`Tensor.type`, which also takes these and their names."""
    if isinstance(dtype, torch.dtype):  # torch.compile can trace this form.
        return tensor.to(dtype, *arguments, **keywords)
    wanted = TYPES.get(dtype.removeprefix("torch.npu."), dtype) if isinstance(dtype, str) else dtype
    if isinstance(wanted, _TensorType):
        return tensor.to(tensor.device if tensor.is_npu else "npu", wanted.dtype)
    return torch._C.TensorBase.type(tensor, dtype, *arguments, **keywords)
