"""`torch.npu`: devices, streams, events, memory and random numbers."""

import ctypes
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote

import torch

from torch_npu._graphs import (  # noqa: F401
    NPUGraph,
    graph,
    graph_pool_handle,
    is_current_stream_capturing,
    make_graphed_callables,
)
from torch_npu._missing import Missing
from torch_npu._runtime import acl

__path__: list[str] = []  # So that its missing modules can be imported.
_SETTINGS = dict(unquote(word).partition("=")[::2] for word in os.environ["TILEWRIGHT_SETTINGS"].split())
# torch_npu's numbers, by how a chip's name starts.
_SOC_VERSIONS: dict[str, int] = json.loads(Path(__file__).with_name("soc_versions.json").read_bytes())

# Tests set these. They choose among the vendor's kernels, which are not used here.
config = SimpleNamespace(allow_internal_format=False)
conv, matmul, aclnn = (SimpleNamespace(allow_hf32=False) for _ in range(3))


def _nothing(*_arguments: object, **_keywords: object) -> None:
    pass


init = set_compile_mode = set_option = set_op_timeout_ms = empty_cache = _nothing
reset_peak_memory_stats = reset_max_memory_allocated = lambda device=None: acl.tilewright_reset_peak_bytes()
# The device draws from the CPU's generator.
manual_seed = manual_seed_all = torch.default_generator.manual_seed
seed = seed_all = torch.default_generator.seed
initial_seed, default_generators = torch.default_generator.initial_seed, (torch.default_generator,)


def __getattr__(name: str) -> Missing:
    """torch itself asks which of many optional functions there are."""
    if name.startswith("_") or sys._getframe(1).f_globals.get("__name__", "").startswith("torch."):
        raise AttributeError(f"module 'torch.npu' has no attribute {name!r}")
    return Missing(f"torch.npu.{name}")


def is_available() -> bool:
    return True


is_initialized = is_bf16_supported = is_jit_compile_false = is_available


def _is_in_bad_fork() -> bool:
    return False


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]


def get_rng_state(device: Any = None) -> torch.Tensor:
    return torch.get_rng_state()


def set_rng_state(state: torch.Tensor, device: Any = None) -> None:
    torch.set_rng_state(state)


def device_count() -> int:
    return 1


def current_device() -> int:
    return int(torch.accelerator.current_device_index())


def index_of(device: Any) -> int:
    index = device if device is None or isinstance(device, int) else torch.device(device).index
    return current_device() if index is None else index


def set_device(device: Any) -> None:
    torch.accelerator.set_device_index(index_of(device))


class device:
    def __init__(self, device: Any) -> None:
        self.idx = index_of(device)

    def __enter__(self) -> None:
        self._earlier = current_device()
        set_device(self.idx)

    def __exit__(self, *_: object) -> None:
        set_device(self._earlier)


def device_of(tensor: torch.Tensor) -> device:
    return device(tensor.device if tensor.is_npu else None)


def get_device_name(device: Any = None) -> str:
    return _SETTINGS["chip"]


def get_soc_version() -> int:
    known = [start for start in _SOC_VERSIONS if get_device_name().startswith(start)]
    return _SOC_VERSIONS[max(known, key=len)] if known else -1


def get_device_capability(device: Any = None) -> tuple[int, ...] | None:
    """It is only for code that was written for CUDA, and the user chooses it."""
    chosen = os.environ.get("TORCH_NPU_DEVICE_CAPABILITY")
    return tuple(map(int, chosen.split("."))) if chosen else None


def get_device_properties(device: Any = None) -> SimpleNamespace:
    figures = {
        "total_memory": "hbm_bytes",
        "cube_core_num": "ai_cores",
        "vector_core_num": "vector_cores",
        "multi_processor_count": "vector_cores",
        "L2_cache_size": "l2_bytes",
    }
    return SimpleNamespace(name=get_device_name(), **{key: int(_SETTINGS[x]) for key, x in figures.items()})


def get_device_limit(device: Any) -> dict[str, int]:
    return {name: getattr(get_device_properties(), name) for name in ("cube_core_num", "vector_core_num")}


def memory_allocated(device: Any = None) -> int:
    return int(acl.tilewright_tensor_bytes(False))


def max_memory_allocated(device: Any = None) -> int:
    return int(acl.tilewright_tensor_bytes(True))


memory_reserved, max_memory_reserved = memory_allocated, max_memory_allocated


def memory_stats(device: Any = None) -> dict[str, int]:
    figures = {"current": memory_allocated(), "peak": max_memory_allocated()}
    kinds = ("allocated", "reserved", "active")
    return {f"{kind}_bytes.all.{when}": figures[when] for kind in kinds for when in figures}


def mem_get_info(device: Any = None) -> tuple[int, int]:
    total = int(_SETTINGS["max_memory_bytes"])
    return total - memory_allocated(), total


def synchronize(device: Any = None) -> None:
    acl.aclrtSynchronizeDevice()


class Stream(torch.Stream):  # type: ignore[misc]
    def __new__(cls, device: Any = None, priority: int = 0, **identity: Any) -> Any:
        return super().__new__(cls, **(identity or {"device": torch.device("npu", index_of(device))}))

    @property
    def npu_stream(self) -> int:
        return int(self.stream_id)

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.npu_stream)


class Event(torch.Event):  # type: ignore[misc]
    def __new__(cls, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> Any:
        return super().__new__(cls, "npu", enable_timing=enable_timing)


def stream_of(stream_id: int, device: Any = None) -> Any:
    kind = int(torch._C._autograd.DeviceType.PrivateUse1.value)
    return Stream(stream_id=stream_id, device_index=index_of(device), device_type=kind)


def current_stream(device: Any = None) -> Any:
    return stream_of(torch.accelerator.current_stream().stream_id, device)


def default_stream(device: Any = None) -> Any:
    return stream_of(0, device)


def set_stream(stream: torch.Stream) -> None:
    torch.accelerator.set_stream(stream)


@contextmanager
def stream(stream: torch.Stream | None) -> Iterator[None]:
    earlier = current_stream()
    set_stream(stream or earlier)
    try:
        yield
    finally:
        set_stream(earlier)
