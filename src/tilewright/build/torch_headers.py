"""torch's headers, precompiled by clang. Reading them is nine tenths of an extension's build.

g++ gains too little from that: its file takes 800 MB.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tilewright.build.compiling import compile_our_code
from tilewright.build.toolchain import Compiler
from tilewright.core.cache import cached, key_of
from tilewright.source.includes import included_names

_WITH_PYTHON = ("torch/extension.h",)
_WITHOUT_PYTHON = ("torch/all.h", "torch/library.h")
_LARGE = re.compile(
    r"torch/(?!headeronly/|csrc/stable/|version)|ATen/|torch_npu/|op_plugin/|pytorch_npu_helper"
)
_FOLDERS_HOLD = ("torch/extension.h", "torch/all.h", "Python.h", "pybind11/pybind11.h")
# Macros that the headers ask about. One file serves builds with and without those that differ most often.
_ITS_MACROS = re.compile(
    r"_(?!_NPU|_CCE|_DAV|GLIBCXX_USE_CXX11_ABI|FORTIFY)|PYBIND11|Py_|C10_|AT_|CAFFE2_|TORCH_(?!EXTENSION_NAME|API_)"
    r"|USE_(?!C10D|DISTRIBUTED|RPC|TENSORPIPE)"
)
# Kernels use these too, so they come before the optimiser is turned off.
_STANDARD = ("algorithm", "array", "cmath", "limits", "tuple", "utility")


@dataclass(frozen=True)
class TorchHeaders:
    names: tuple[str, ...]
    folders: tuple[Path, ...]
    macros: tuple[str, ...]

    @property
    def flags(self) -> list[str]:
        folders = (f"-isystem{each}" for each in self.folders)
        return [*self.macros, *folders, "-DTORCH_API_INCLUDE_EXTENSION_H"]

    @property
    def version(self) -> str:
        return str([each.stat().st_mtime_ns for each in self.folders])


def torch_folders(folders: Sequence[Path]) -> list[Path | None]:
    """Those of torch, its C++ API, Python and pybind11."""
    return [next((x for x in folders if (x / name).is_file()), None) for name in _FOLDERS_HOLD]


def torch_headers(
    texts: Iterable[bytes], folders: Sequence[Path], defines: Mapping[str, str]
) -> TorchHeaders | None:
    """What is worth precompiling for a source. `texts` are the source and its own headers."""
    torch, api, python, pybind11 = torch_folders(folders)
    if not torch:
        return None
    names = {name for text in texts for name in included_names(text)}
    if not any(map(_LARGE.match, names)):
        return None
    has_python = python and not names.isdisjoint({*_WITH_PYTHON, "torch/python.h"})
    # torch brings a pybind11 too, so another counts only if it comes first.
    used = [torch, api or torch / "torch/csrc/api/include"]
    used = [pybind11 or torch, *used, python] if python and has_python else used
    return TorchHeaders(
        _WITH_PYTHON if has_python else _WITHOUT_PYTHON,
        tuple(dict.fromkeys(used)),
        tuple(f"-D{name}={text}" for name, text in sorted(defines.items()) if _ITS_MACROS.match(name)),
    )


def include_precompiled(clang: Compiler, flags: Sequence[str], headers: TorchHeaders) -> list[str]:
    """What to add to `flags`. torch's functions are host code: neither optimised nor instrumented."""
    lines = [
        *(f"#include <{name}>" for name in _STANDARD),
        "#pragma clang optimize off",
        '#pragma clang attribute push(__attribute__((no_sanitize("thread"))), apply_to = function)',
        *(f"#include <{name}>" for name in headers.names),
        "#pragma clang attribute pop",
        "#pragma clang optimize on",
    ]
    text = "".join(f"{line}\n" for line in lines)

    def write(scratch: Path) -> None:
        (scratch / "torch.h").write_text(text)

    # It must last, since the user's depfiles will name it.
    source = cached(key_of("torch.h", text), "torch.h", write)
    arguments = [*flags, *headers.flags, "-fpch-instantiate-templates", "-xc++-header", str(source)]
    make = partial(compile_our_code, clang, [*arguments, "-o", "torch.pch"])
    file = cached(key_of(clang.identity, headers.version, *arguments), "torch.pch", make)
    # The key does the validating. assert.h is read again, for the user's own NDEBUG.
    return ["-include-pch", str(file), "-Xclang", "-fno-validate-pch", "-include", "assert.h"]
