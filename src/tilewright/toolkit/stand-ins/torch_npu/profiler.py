"""`torch_npu.profiler`. The code runs, and nothing is measured or written."""

from typing import Any

from torch_npu._missing import Missing
from torch_npu._runtime import ask


def _nothing(*_arguments: object, **_keywords: object) -> None:
    pass


class profile:
    def __init__(self, *_settings: object, **_named_settings: object) -> None:
        ask("profiler")

    def __enter__(self) -> "profile":
        return self

    __exit__ = start = stop = step = export_chrome_trace = _nothing


schedule = tensorboard_trace_handler = _ExperimentalConfig = _nothing


def __getattr__(name: str) -> Any:
    """Its enumerations are only named."""
    return getattr(Missing(__name__), name)
