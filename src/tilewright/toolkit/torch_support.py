"""The stand-in `torch_npu`: its files in the toolkit, and its device, which is built for the user's torch."""

import runpy
from collections.abc import Iterator, Sequence
from importlib.metadata import distributions
from pathlib import Path

from tilewright.build.compiling import compile_our_code
from tilewright.build.runtime import LINK_FLAGS, NATIVE, native_files, native_flags
from tilewright.build.toolchain import find_compiler
from tilewright.core.cache import cached, key_of
from tilewright.run.child.process import Event

PYTHON_FOLDER = "site-packages"
TORCH_NPU_INCLUDE = f"{PYTHON_FOLDER}/torch_npu/include"

_STAND_INS = Path(__file__).with_name("stand-ins")
_DEVICE = Path(__file__).with_name("torch_device")
_DEVICE_NAME = "libtorch_device.so"
_DEVICE_USES = ("src/acl/framework.h", "src/acl/graphs.h", "include/acl/acl_rt.h", "include/acl/acl_base.h")
# The names that public extensions include, by the header of ours that stands for them.
_HEADER_NAMES = {
    "torch_npu/npu.h": [
        f"torch_npu/csrc/{name}.h"
        for name in (
            *("aten/NPUNativeFunctions", "aten/CustomFunctions", "aten/common/from_blob", "npu/Module"),
            *("aten/mirror/NPUMemoryOverlap", "core/NPUBridge", "core/npu/DeviceUtils", "core/npu/NPUFormat"),
            *("core/npu/NPUCachingAllocator", "core/npu/NPUException", "core/npu/NPUFunctions"),
            *("core/npu/NPUGuard", "core/npu/NPUMacros", "core/npu/NPUStream", "core/npu/npu_log"),
            *("framework/OpCommand", "framework/interface/EnvVariables", "framework/utils/CalcuOpUtil"),
            *("framework/utils/OpAdapter", "framework/utils/OpPreparation", "framework/utils/NpuUtils"),
            *(
                "core/npu/NPUEvent",
                "core/npu/NPUGraphsUtils",
                "core/npu/NPUErrorCodes",
                "core/NPUStorageImpl",
            ),
        )
    ]
    + ["torch_npu/torch_npu.h"],
    "torch_npu/aclnn_call.h": [
        "torch_npu/csrc/aten/ops/op_api/op_api_common.h",
        *(
            f"{folder}op_plugin/{name}"
            for folder in ("", "third_party/op-plugin/")
            for name in ("utils/op_api_common.h", "include/npu_cpp_extension.h")
        ),
    ],
}
_MIN_TORCH_VERSION = "2.9.0"


def torch_files(runtime: Path, home: Path) -> Iterator[tuple[str, bytes | Path]]:
    """Builds look for headers and libraries beside `torch_npu.__file__`, so the package is a copy."""
    for file in (*_STAND_INS.rglob("*.py"), *_STAND_INS.rglob("*.json")):
        yield f"{PYTHON_FOLDER}/{file.relative_to(_STAND_INS)}", file.read_bytes()
    for name, text in _metadata().items():
        yield f"{PYTHON_FOLDER}/torch_npu.dist-info/{name}", text.encode()
    for folder in ("include", TORCH_NPU_INCLUDE):
        yield from ((f"{folder}/{name}", content) for name, content in extension_headers())
    # Only in the folder that is searched last, so that a project's own copy is found first.
    yield "include/pytorch_npu_helper.hpp", b"#include <torch_npu/aclnn_call.h>\n"
    yield f"{TORCH_NPU_INCLUDE}/third_party/acl/inc", home / "include"
    yield f"{PYTHON_FOLDER}/torch_npu/lib/libtorch_npu.so", runtime


def extension_headers() -> Iterator[tuple[str, bytes | Path]]:
    for holder, names in _HEADER_NAMES.items():
        yield holder, _DEVICE / "include" / holder
        yield from ((name, f"#include <{holder}>\n".encode()) for name in names)


def _metadata() -> dict[str, str]:
    """With these, pip takes torch_npu as installed, and `import torch` loads it as it does the real one.

    Its version follows torch's. With a lower one, pip would fetch the real package for `torch_npu>=2.1`.
    """
    version = next((each.version for each in distributions(name="torch")), _MIN_TORCH_VERSION)
    release = version.partition("+")[0]
    return {
        "METADATA": f"Metadata-Version: 2.1\nName: torch_npu\nVersion: {release}+tilewright\n",
        "entry_points.txt": "[torch.backends]\ntorch_npu = torch_npu:_autoload\n",
    }


def built_in_functions() -> set[str]:
    """CANN's own aclnn functions that the stand-in runs."""
    return {
        f"aclnn{name}"
        for name in runpy.run_path(str(_STAND_INS / "torch_npu/_built_in_table.py"))["OPERATORS"]
    }


def build_device(request: Event) -> Sequence[object]:
    """Answers torch_npu/_runtime.py. The command's Python, and so its torch, need not be ours."""
    compiler, torch = find_compiler(), Path(request["folder"])
    sources = {file: file.read_bytes() for file in sorted(_DEVICE.glob("*.*"))}
    flags = [
        *("-std=c++20", "-O1", "-w", "-fPIC", "-shared", f"-D_GLIBCXX_USE_CXX11_ABI={request['new_abi']:d}"),
        f"-isystem{torch / 'include'}",
    ]

    def make(scratch: Path) -> None:
        # One unit, since most of the time goes into torch's headers.
        (scratch / "unit.cpp").write_text(
            "".join(f'#include "{x.name}"\n' for x in sources if x.suffix == ".cpp")
        )
        folders = [*native_flags(), f"-I{NATIVE / 'src'}", f"-I{_DEVICE}", f"-L{torch / 'lib'}"]
        arguments = ["unit.cpp", "-lc10", "-ltorch_cpu", "-o", _DEVICE_NAME]
        compile_our_code(compiler, [*LINK_FLAGS, "-g0", *flags, *folders, *arguments], scratch)

    used = (native_files(name.partition("/")[0])[name] for name in _DEVICE_USES)
    key = key_of(compiler.identity, request["version"], *flags, *sources.values(), *used)
    return [cached(key, _DEVICE_NAME, make)]
