"""What an operator's source says about where to look."""

import re
from dataclasses import dataclass

from tilewright.project import OperatorProject
from tilewright.project.sources import read_sources
from tilewright.run.contract.decisions import tested_keys

_NUMBER = re.compile(rb"(?<![\w.])([1-9][0-9]{1,6})[uUlL]*(?![\w.])")
_MOST_NUMBERS = 12


@dataclass(frozen=True)
class SourceHints:
    """`numbers` stand in the host code, and may be boundaries. The kernel tests `tiling_keys`."""

    numbers: tuple[int, ...] = ()
    tiling_keys: frozenset[int] = frozenset()


def source_hints(project: OperatorProject) -> SourceHints:
    found = read_sources(project.host_sources, project.include_dirs).find_all(_NUMBER)
    numbers = sorted({int(each.text(1)) for each in found})
    keys = tested_keys(read_sources([project.kernel_source], project.include_dirs))
    return SourceHints(tuple(numbers[-_MOST_NUMBERS:]), frozenset(keys or ()))
