"""From what the user gave as `--chip` to a chip."""

import os

from tilewright.chips.accelerator import Accelerator
from tilewright.chips.ascend import AscendChip
from tilewright.chips.builtin import builtin_chips, find_builtin
from tilewright.core.errors import InputError, unknown_name
from tilewright.core.text import home_expanded, is_file

DEFAULT_CHIP = "Ascend910B1"

Chip = AscendChip | Accelerator
ChipLike = str | os.PathLike[str] | Chip


def load_chip(chip: ChipLike) -> Chip:
    """Read a built-in name, a chip file (.toml) or a SCALE-Sim configuration (.cfg)."""
    if isinstance(chip, AscendChip | Accelerator):
        return chip
    if isinstance(chip, str) and (builtin := find_builtin(chip)):
        return builtin
    if not isinstance(chip, str | os.PathLike):
        raise InputError(f"chip takes a name or a path, not {chip!r:.60}")
    path = home_expanded(chip)
    if not (path.suffix or len(path.parts) > 1 or is_file(path)):
        raise unknown_name("chip", str(chip), (known.name for known in builtin_chips()))
    # These readers need pydantic, which a built-in name must not wait for.
    from tilewright.chips.files import read_chip_file

    return read_chip_file(path)


def load_ascend_chip(chip: ChipLike) -> AscendChip:
    loaded = load_chip(chip)
    if not isinstance(loaded, AscendChip):
        raise InputError(
            f"{loaded.name} is a general accelerator, and this needs an Ascend chip: give a name from"
            f' `tilewright chips`, or a chip file that starts from one with like = "{DEFAULT_CHIP}"'
        )
    return loaded
