"""A user's chip file: an accelerator of their own, or changes to a built-in Ascend part."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from tilewright.chips.accelerator import Accelerator
from tilewright.chips.accelerator_file import accelerator_of
from tilewright.chips.ascend import AscendChip, Timing
from tilewright.chips.builtin import builtin_chips, find_builtin
from tilewright.chips.quantities import parse_size
from tilewright.chips.scalesim import SCALESIM_KEYS, parse_scalesim_config, scalesim_accelerator
from tilewright.chips.schema import Count, Positive, Size, Table, validated
from tilewright.core.errors import InputError, require_format, unknown_name
from tilewright.core.messages import Message
from tilewright.core.text import parse_user_toml, read_text

FORMAT = 1
MAX_FILE_BYTES = 2**20

BufferSize = Annotated[int, BeforeValidator(parse_size), Field(ge=1024, le=2**30, multiple_of=32)]
Document = dict[str, Any]


class _AscendFile(Table):
    format: int = FORMAT
    name: str = ""
    like: str
    ai_cores: Annotated[int, Field(gt=0, le=1024)] | None = None
    clock_mhz: Count | None = None
    ub_bytes: BufferSize | None = None
    l1_bytes: BufferSize | None = None
    l0a_bytes: BufferSize | None = None
    l0b_bytes: BufferSize | None = None
    l0c_bytes: BufferSize | None = None
    l2_bytes: Size | None = None
    hbm_bytes: Size | None = None
    hbm_gb_per_s: Positive | None = None
    timing: dict[str, Annotated[float, Field(ge=0.001, le=10**6)]] = Field(default={})


@dataclass(frozen=True)
class ChipFile:
    """A file's keys and values, which `build` makes into a chip."""

    path: Path
    document: Document
    build: Callable[[Document, str], AscendChip | Accelerator]

    def chip(self, changes: Mapping[str, object] | None = None) -> AscendChip | Accelerator:
        """`changes` gives other values for dotted keys, such as `sram.size`."""
        document = self.document
        try:
            for key, value in (changes or {}).items():
                if self.build is scalesim_accelerator and key.lower() not in map(str.lower, SCALESIM_KEYS):
                    raise unknown_name(Message("chips.key", table=""), key, SCALESIM_KEYS)
                document = _changed(document, key.split("."), value, key)
            return self.build(document, self.path.stem)
        except ValueError as error:
            raise InputError("core.within", place=self.path, cause=error) from None


def open_chip_file(path: Path) -> ChipFile:
    text, suffix = read_text(path, Message("chips.file"), max_bytes=MAX_FILE_BYTES), path.suffix.lower()
    try:
        if suffix == ".cfg":
            return ChipFile(path, parse_scalesim_config(text), scalesim_accelerator)
        if suffix in (".yaml", ".yml"):
            from tilewright.chips.zigzag import parse_yaml, zigzag_accelerator

            return ChipFile(path, parse_yaml(text), zigzag_accelerator)
        return ChipFile(path, _lower_case_keys(parse_user_toml(text)), _chip_of)
    except ValueError as error:
        raise InputError("core.within", place=path, cause=error) from None


def file_like(chip: AscendChip) -> ChipFile:
    return ChipFile(Path(chip.name), {"like": chip.name}, _chip_of)


def _chip_of(document: Document, default_name: str) -> AscendChip | Accelerator:
    require_format(document.get("format"), FORMAT)
    if "like" in document:
        return _ascend_chip(validated(_AscendFile, document), default_name)
    return accelerator_of(document, default_name)


def _ascend_chip(file: _AscendFile, default_name: str) -> AscendChip:
    base = find_builtin(file.like)
    if base is None:
        raise unknown_name(Message("chips.chip"), file.like, (chip.name for chip in builtin_chips()))
    constants = [field.name for field in fields(Timing)]
    for key in file.timing:
        if key not in constants:
            raise unknown_name(Message("chips.key", table="timing"), key, constants)
    return replace(
        base,
        **file.model_dump(exclude={"format", "name", "like", "timing"}, exclude_none=True),
        name=file.name or default_name,
        timing=replace(base.timing, **file.timing),
        calibrated=False,
    )


def _lower_case_keys(table: Document, path: tuple[str, ...] = ()) -> Document:
    lowered = {}
    for key, value in table.items():
        here = (*path, key.lower())
        if key.lower() in lowered:
            raise InputError("chips.given_twice", key=key.lower())
        if isinstance(value, dict) and path not in ((), ("memory",)) and here != ("array", "rates"):
            raise InputError("chips.not_a_value", key=key)
        lowered[key.lower()] = _lower_case_keys(value, here) if isinstance(value, dict) else value
    return lowered


def _changed(part: Any, path: list[str], value: object, dotted: str) -> Any:
    """A copy of `part` with `value` at `path`. A number in the path counts a list's items from 0."""
    if not path:
        return value
    key: str | int
    if isinstance(part, dict):
        key = next((each for each in part if str(each).lower() == path[0].lower()), path[0].lower())
        inner = part.get(key, {})
    elif isinstance(part, list) and path[0] in map(str, range(len(part))):
        key = int(path[0])
        inner = part[key]
    else:
        raise InputError("chips.no_such_place", key=dotted, part=path[0])
    changed: Any = copy(part)
    changed[key] = _changed(inner, path[1:], value, dotted)
    return changed
