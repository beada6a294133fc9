"""NPU graphs. native/src/acl/graphs.h keeps and replays the work."""

import ctypes
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from torch_npu._runtime import acl

acl.tilewright_begin_capture.restype = acl.tilewright_is_capturing.restype = ctypes.c_bool
acl.tilewright_end_capture.restype = ctypes.c_void_p


class NPUGraph:
    _work: ctypes.c_void_p | None = None

    def capture_begin(self, *_options: object, **_named_options: object) -> None:
        if not acl.tilewright_begin_capture():
            raise RuntimeError("another graph is being captured")

    def capture_end(self) -> None:
        if not (address := acl.tilewright_end_capture()):
            raise RuntimeError("no graph is being captured")
        self._work = ctypes.c_void_p(address)
        weakref.finalize(self, acl.tilewright_destroy_graph, self._work).atexit = False

    def replay(self) -> None:
        if not self._work:
            raise RuntimeError("the graph has not been captured")
        _REPLAY(self._work, torch.accelerator.current_stream().stream_id)

    def reset(self) -> None:
        self._work = None

    def pool(self) -> tuple[int, int]:
        return graph_pool_handle()


_REPLAY = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(("tilewright_replay", acl))


@contextmanager
def graph(npu_graph: NPUGraph, *_options: object, **_named_options: object) -> Iterator[None]:
    acl.aclrtSynchronizeDevice()
    npu_graph.capture_begin()
    try:
        yield
    finally:
        npu_graph.capture_end()


def graph_pool_handle() -> tuple[int, int]:
    """Each graph keeps its own memory, so pools mean nothing."""
    return 0, 0


def is_current_stream_capturing() -> bool:
    return bool(acl.tilewright_is_capturing())


def make_graphed_callables(callables: Any, *_options: object, **_named_options: object) -> Any:
    """They run eagerly."""
    return callables
