"""What an operator's source says about where to look."""

import re
from dataclasses import dataclass

from tilewright.plan.matmul.cube_plan import MAX_UNCHECKED_ROW
from tilewright.project import OperatorProject
from tilewright.run.operator.contract.decisions import keys_in_text
from tilewright.source.sources import read_sources

_NUMBER = re.compile(rb"(?<![\w.])([1-9][0-9]{1,6})[uUlL]*(?![\w.])")
_MAX_NUMBERS = 12
_MATMUL_OBJECT = re.compile(rb"\b(?:REGIST_MATMUL_OBJ|MatmulImpl)\b")


@dataclass(frozen=True)
class SourceHints:
    """`numbers` stand in the host code, and may be boundaries. The kernel tests `tiling_keys`.

    `max_size` is the longest dimension that the vendor's library takes, if the kernel uses one with a limit.
    """

    numbers: tuple[int, ...] = ()
    tiling_keys: frozenset[int] = frozenset()
    max_size: int | None = None


def source_hints(project: OperatorProject) -> SourceHints:
    found = read_sources(project.host_sources, project.include_dirs).find_all(_NUMBER)
    numbers = sorted({int(each.text(1)) for each in found})
    kernel = read_sources([project.kernel_source], project.include_dirs)
    max_size = MAX_UNCHECKED_ROW if kernel.search(_MATMUL_OBJECT) else None
    return SourceHints(tuple(numbers[-_MAX_NUMBERS:]), frozenset(keys_in_text(kernel) or ()), max_size)
