"""Telling a name or header that is the vendor's, and that we lack, from a user's slip."""

import re
from functools import cache
from pathlib import Path

from tilewright.build.runtime import native_files
from tilewright.project.lexing import code_of

_NAMES_FILE = Path(__file__).with_name("vendor_names.txt")
_NAME_FAMILY = re.compile(
    r"acl(?:nn|rt|op|mdl|prof)?[A-Z]\w+|ACL_\w+|asc_\w+|Hccl\w+|ASCENDC_TPL_\w+|OPS?_LOG\w+"
)
_HEADER_FAMILY = re.compile(
    r"""(?:acl|aclnn|aclnnop|adv_api|ascendc|basic_api|c_api|simt_api|catlass|exe_graph|graph|hccl|impl|lib|opdev
        |op_common|platform|register|tiling|kernel_tiling|toolchain|experiment|pto|torch|torch_npu|ATen|c10)/.*
      | aclnn_\w+\.h | kernel_operator_\w+\.h""",
    re.VERBOSE,
)
_NAMESPACES = re.compile(
    r"\b(?:AscendC|matmul|matmul_tiling|ge|gert|fe|ops|optiling|platform_ascendc|tilewright)\b"
)


def is_missing_name(name: str, scope: str = "") -> bool:
    """`scope` is the class or namespace that the compiler searched, if the code named one."""
    if scope and scope != "::" and not _NAMESPACES.match(scope):
        return False
    return name not in _provided_names() and is_vendor_name(name)


def is_vendor_name(name: str) -> bool:
    return name in _vendor_names() or bool(_NAME_FAMILY.fullmatch(name))


def is_missing_header(name: str) -> bool:
    return name in _vendor_names() or bool(_HEADER_FAMILY.fullmatch(name))


@cache
def _vendor_names() -> frozenset[str]:
    lines = _NAMES_FILE.read_text(encoding="utf-8").splitlines()
    return frozenset(name for line in lines if not line.startswith("#") for name in line.split())


@cache
def _provided_names() -> frozenset[str]:
    code = b"\n".join(map(code_of, native_files("include").values()))
    return frozenset(re.findall(r"\w+", code.decode(errors="replace")))
