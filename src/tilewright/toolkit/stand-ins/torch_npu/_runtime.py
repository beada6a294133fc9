"""Loading the runtime and the device into this process, and telling them where the user's code is."""

import atexit
import ctypes
import json
import os
import socket
import sys
from functools import cache
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote_to_bytes

import torch

_TORCH = Path(torch.__file__).parent
_NOT_THE_USERS = (f"{_TORCH}/", f"{Path(__file__).parent}/", "<")

# Extensions link to torch_npu alone, and expect it to bring torch and AscendCL with it.
ctypes.CDLL(str(_TORCH / "lib/libtorch_python.so"), ctypes.RTLD_GLOBAL)
acl = ctypes.CDLL(str(Path(__file__).parent / "lib/libtorch_npu.so"), ctypes.RTLD_GLOBAL)
acl.tilewright_tensor_bytes.restype = ctypes.c_int64


class _Place(ctypes.Structure):
    _fields_ = (("file", ctypes.c_char_p), ("line", ctypes.c_int))


def unsupported(what: str) -> NoReturn:
    acl.tilewright_report_unsupported(what.encode(), *_users_line())
    raise NotImplementedError(what)


def ask(event: str, **facts: object) -> list[str]:
    """The words of `exec`'s reply."""
    with socket.socket(socket.AF_UNIX) as link, link.makefile() as replies:
        link.connect(os.environ["TILEWRIGHT_SOCKET"])
        link.sendall(f"{json.dumps({'event': event, **facts})}\n".encode())
        return replies.readline().split()[1:]


def load_device() -> None:
    """toolkit/torch_support.py builds it, or finds it in the cache."""
    version = f"{torch.__version__} {torch.version.git_version}"
    paths = ask("torch", folder=str(_TORCH), version=version, new_abi=torch.compiled_with_cxx11_abi())
    if not paths:
        raise ImportError(_TORCH)  # `exec` ends by saying why.
    device = ctypes.CDLL(os.fsdecode(unquote_to_bytes(paths[0])))
    device.tilewright_find_places_with(_PLACE_FINDER)
    atexit.register(device.tilewright_find_places_with, None)


def _users_line() -> tuple[bytes, int]:
    frame = sys._getframe().f_back
    while frame and frame.f_code.co_filename.startswith(_NOT_THE_USERS):
        frame = frame.f_back
    if frame and frame.f_globals.get("__package__") == "tilewright.toolkit.tasks":
        frame = None  # Tilewright itself calls the binding.
    return (_lasting(frame.f_code.co_filename), frame.f_lineno or 0) if frame else (b"", 0)


@cache
def _lasting(file: str) -> bytes:
    """The runtime keeps its address."""
    return os.fsencode(Path(file).absolute())


def _find_place(place: Any) -> None:
    place.contents.file, place.contents.line = _users_line()


_PLACE_FINDER = ctypes.CFUNCTYPE(None, ctypes.POINTER(_Place))(_find_place)
