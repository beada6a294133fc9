"""What importing torch_npu changes in torch."""

import functools
import sys
from typing import Any

import torch

from torch_npu import _built_ins, _missing, _recurrent, _runtime, _sparse, _tensor_types, amp, npu

# These would generate code for the chip.
_COMPILING_BACKENDS = ("inductor", "npu", "npugraphs", "npugraph_ex")
# torch.accelerator would ask a caching allocator.
_MEMORY_FUNCTIONS = (
    "empty_cache",
    "memory_allocated",
    "max_memory_allocated",
    "memory_reserved",
    "reset_peak_memory_stats",
)
# Their functions are also those of `torch.npu`.
_PARTS_OF_NPU = ("utils", "memory", "random", "streams", "graphs")


def add_device() -> None:
    torch.utils.rename_privateuse1_backend("npu")
    _runtime.load_device()
    torch._register_device_module("npu", npu)
    vars(npu)["amp"] = sys.modules["torch.npu.amp"] = sys.modules["torch_npu.npu.amp"] = amp
    vars(npu).update(_tensor_types.TYPES)
    for name in _PARTS_OF_NPU:
        vars(npu)[name] = sys.modules[f"torch.npu.{name}"] = sys.modules[f"torch_npu.npu.{name}"] = npu
    sys.meta_path.append(_missing.MissingModules())
    _built_ins.register()
    _recurrent.register()
    _sparse.register()
    vars(torch.accelerator).update({name: getattr(npu, name) for name in _MEMORY_FUNCTIONS})
    torch.utils.generate_methods_for_privateuse1_backend(for_storage=True)
    torch.Tensor.npu, torch.Tensor.type = _to_npu, _tensor_types.type_of
    torch.compile = functools.wraps(torch.compile)(functools.partial(_compile, torch.compile))


def _to_npu(tensor: torch.Tensor, device: Any = None, non_blocking: bool = False, **keywords: Any) -> Any:
    return tensor.to(torch.device("npu", npu.index_of(device)), non_blocking=non_blocking, **keywords)


def _compile(original: Any, *arguments: Any, backend: Any = "inductor", **keywords: Any) -> Any:
    """The graph is still captured, so an operator's Meta kernel runs."""
    if backend in _COMPILING_BACKENDS:
        backend, keywords = "eager", keywords | {"mode": None, "options": None}
    return original(*arguments, backend=backend, **keywords)
