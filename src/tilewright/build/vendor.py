"""The vendor's names and headers: which we provide, and telling the rest from a user's slip."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from tilewright.build.runtime import include_flags, native_headers
from tilewright.build.toolchain import find_compiler
from tilewright.core.names import bare_name

_NAMES_FILE = Path(__file__).with_name("vendor_names.txt")
_NAME_FAMILY = re.compile(
    r"acl(?:nn|rt|op|mdl|prof)?[A-Z]\w+|ACL_\w+|asc_\w+|Hccl\w+|ASCENDC_TPL_\w+|OPS?_LOG\w+"
    r"|vconv_\w+|(?:copy|load)_(?:gm|ubuf|cbuf|matrix_cc)_to_\w+"
    r"|ASCRT_\w+|__cvta_\w+|__asc_\w+|__\w*hif8\w+|__e[45]m[23]x2\w+"
)
_HEADER_FAMILY = re.compile(
    r"""(?:acl|aclnn|aclnnop|adv_api|ascendc|basic_api|c_api|simt_api|tensor_api|catlass|cmct|exe_graph|graph|hccl|impl|lib
        |opdev|op_common|platform|register|tiling|kernel_tiling|toolchain|experiment|pto|torch|torch_npu|ATen|c10)/.*
      | aclnn_\w+\.h | kernel_operator_\w+\.h""",
    re.VERBOSE,
)
# No reference lists its names, so one that we lack may well exist.
_UNDOCUMENTED_NAMESPACE = "AscendC::Simt"
_NAMESPACES = re.compile(
    r"\b(?:AscendC|matmul|matmul_tiling|ge|gert|fe|ops|optiling|platform_ascendc|tilewright)\b"
)


def preprocessed_lines(first: Sequence[str] = (), extension: str = "") -> Iterator[tuple[str, str]]:
    """Each line of our headers, with its header. Their text would not do, as macros make many names."""
    source = "".join(f'#include "{header}"\n' for header in [*first, *native_headers(extension)])
    command = [
        *find_compiler().command,
        "-std=c++20",
        "-E",
        "-dD",
        *include_flags(extension),
        "-x",
        "c++",
        "-",
    ]
    printed = subprocess.run(command, input=source.encode(), capture_output=True, check=False).stdout
    header = None
    for line in printed.decode(errors="replace").splitlines():
        if marker := re.match(r'# \d+ "(?:.*/native/(?:extensions/\w+/)?include/(.*)|.*)"', line):
            header = marker[1]
        elif header:
            yield header, line


def is_missing_name(name: str, scope: str = "", extension: str = "") -> bool:
    """`scope` is the class or namespace that the compiler searched, if the code named one."""
    if scope and scope != "::" and not _NAMESPACES.match(scope):
        return False
    if extension and scope.endswith(_UNDOCUMENTED_NAMESPACE):
        return True
    return is_vendor_name(name) and name not in _provided_names(extension)


def missing_member(name: str, scope: str) -> str | None:
    """As `Struct::member`, if the reference has it. A tiling struct's getters and setters count too."""
    struct = bare_name(scope)
    member = f"{struct}::{re.sub('^[gs]et_', '', name)}"
    return member if member in _vendor_names() else None


def is_vendor_name(name: str) -> bool:
    return name in _vendor_names() or bool(_NAME_FAMILY.fullmatch(name))


def is_missing_header(name: str) -> bool:
    return name in _vendor_names() or bool(_HEADER_FAMILY.fullmatch(name))


@cache
def api_names(extension: str = "") -> frozenset[str]:
    """Those of the vendor's that we provide."""
    return frozenset(filter(is_vendor_name, _provided_names(extension)))


@cache
def _vendor_names() -> frozenset[str]:
    lines = _NAMES_FILE.read_text(encoding="utf-8").splitlines()
    return frozenset(name for line in lines if not line.startswith("#") for name in line.split())


@cache
def _provided_names(extension: str) -> frozenset[str]:
    """The table of dtypes also names those that only other chips have."""
    lines = (line for header, line in preprocessed_lines((), extension) if header != "tilewright/dtypes.h")
    return frozenset(name for line in lines for name in re.findall(r"\w+", line))
