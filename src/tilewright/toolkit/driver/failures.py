"""Telling what Tilewright lacks from the user's own slips, when the host's compiler or linker has failed."""

import re
from collections.abc import Mapping
from pathlib import Path

from tilewright.build.diagnostics import compile_error
from tilewright.core.errors import TilewrightError, UnsupportedError
from tilewright.toolkit.operators import Operators

_NO_HEADER = re.compile(r"error: '?(aclnn_\w+\.h)(?:: No such file|' file not found)")
_REFUSED_HEADER = re.compile(r"/(aclnn_\w+\.h):1:\d+: error: ")
_NO_TORCH_NPU_NAME = re.compile(r"error: '(\w+)' is not a member of '((?:at|c10|torch)_npu\b[\w:]*)'")
_NO_LIBRARY = re.compile(r"(?:cannot find|unable to find library) -l((?:acl|ascend|hccl|atb|ge_|op_)\w*)")


def obstacle_in(printed: str, files: Mapping[Path, bytes], operators: Operators) -> TilewrightError | None:
    """`files` are the user's files that the compiler was given."""
    if (match := _REFUSED_HEADER.search(printed)) and match[1] in operators.header_failures:
        return operators.header_failures[match[1]]
    if match := _NO_HEADER.search(printed):
        return UnsupportedError("toolkit.no_operator", function=match[1])
    if match := _NO_LIBRARY.search(printed):
        return UnsupportedError("driver.no_library", name=f"lib{match[1]}")
    if match := _NO_TORCH_NPU_NAME.search(printed):
        return UnsupportedError("driver.not_provided", what=f"{match[2]}::{match[1]}")
    error = compile_error(printed, files)
    return error if isinstance(error, UnsupportedError) else None
