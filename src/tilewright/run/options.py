"""How to find, build and run a project, whatever the case."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from tilewright.chips import DEFAULT_CHIP, AscendChip, ChipLike, load_ascend_chip
from tilewright.chips.quantities import parse_size
from tilewright.core.errors import InputError
from tilewright.core.findings import Location

DEFAULT_TIMEOUT_SECONDS = 60.0
DEFAULT_MAX_MEMORY_BYTES = 8 * 2**30
DEFAULT_MAX_TRACE_RECORDS = 2**18


class Marks(IntEnum):
    """Which bytes of a result the runtime overwrites for the host (native/src/checks/padding.h)."""

    NONE = 0
    UNDEFINED = 1
    CONTROL = 2
    ALL = 3


@dataclass(frozen=True)
class Options:
    """`auto_sync` of None follows the project. `ignore` holds finding codes. `threads` of 0 means all.

    `blocks` picks a sample of a launch, with -1 for the last. `arguments` are for a program with its own
    main. `debug` runs unoptimised code under gdb. With no `chip`, `open_runner` takes one that is registered.
    """

    chip: ChipLike | None = None
    op: str | None = None
    kernel: str | None = None
    harness: Path | None = None
    defines: Mapping[str, str] = field(default_factory=dict)
    include_dirs: tuple[Path, ...] = ()
    auto_sync: bool | None = None
    python: str | None = None
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS
    max_memory_bytes: int = DEFAULT_MAX_MEMORY_BYTES
    blocks: tuple[int, ...] = ()
    ignore: tuple[str, ...] = ()
    strict: bool = False
    arguments: tuple[str, ...] = ()
    debug: bool = False
    threads: int = 0
    timing_only: bool = False
    trace_directory: Path | None = None
    max_trace_records: int = DEFAULT_MAX_TRACE_RECORDS
    # Tilewright sets the rest itself, for some of its runs.
    debug_at: tuple[Location, ...] = ()  # Where gdb stops. With any, time has no limit.
    block_dim: int = 0  # These two overrule an operator's tiling function.
    tiling_fields: Mapping[str, str] = field(default_factory=dict)
    profiled: bool = False  # The trace is to be timed, so it also counts what the scalar unit computes.
    no_data: bool = False
    sparse_tensors: bool = False
    max_instructions: int = 2**26  # Of a launch with no data.
    follow_non_finite: bool = False
    marks: Marks = Marks.NONE

    def __post_init__(self) -> None:
        if not 0 < self.timeout_seconds < math.inf:
            raise InputError("run.options.timeout", given=self.timeout_seconds)
        if not 0 < self.max_memory_bytes < 2**63:
            raise InputError("run.options.memory_range", given=self.max_memory_bytes)
        for name in self.defines:
            if not re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?", name):
                raise InputError("run.options.macro", name=name)
        for folder in self.include_dirs:
            if not folder.is_dir():
                raise InputError("run.options.include_folder", folder=folder)

    @property
    def ascend_chip(self) -> AscendChip:
        return load_ascend_chip(DEFAULT_CHIP if self.chip is None else self.chip)

    @property
    def max_tensor_bytes(self) -> int:
        """Tensors that are never filled need only fit the chip."""
        return ((self.no_data or self.sparse_tensors) and self.ascend_chip.hbm_bytes) or self.max_memory_bytes


def parse_memory(size: int | str) -> int:
    """Bytes, from a number or from text such as `512 MiB`, `2GB` or `2G`."""
    text = re.sub(r"(?i)([kmgt])i?$", r"\1iB", str(size).strip())
    try:
        return int(str(parse_size(text)))
    except ValueError as error:
        raise InputError("run.options.memory", given=size, cause=error) from None


def parse_blocks(text: str) -> tuple[int, ...]:
    """`0,7,last` or `0-3`, with -1 for the last block."""
    blocks: list[int] = []
    for item in text.lower().split(","):
        if item.strip() == "last":
            blocks.append(-1)
        elif (match := re.fullmatch(r"([0-9]{1,5})(?:-([0-9]{1,5}))?", item.strip())) and (
            chosen := range(int(match[1]), int(match[2] or match[1]) + 1)
        ):
            blocks += chosen
        else:
            raise InputError("run.options.blocks", given=text)
    return tuple(dict.fromkeys(blocks))
