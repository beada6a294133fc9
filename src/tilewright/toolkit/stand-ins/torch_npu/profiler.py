"""`torch_npu.profiler`. The code runs, and nothing is measured or written."""

from torch_npu._missing import the_rest_of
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
__getattr__ = the_rest_of(__name__)  # Its enumerations are only named.
