"""What a command line says of the chip and cores that it builds for."""

import re

from tilewright.build.command_line import CommandLine
from tilewright.chips import AscendChip
from tilewright.chips.builtin import default_parts, find_builtin
from tilewright.core.errors import InputError, TilewrightError, UnsupportedError
from tilewright.source.model import KernelKind

_ARCHITECTURE = re.compile(r"dav-([a-z]?)([0-9]{1,9})(?:-(vec|cube))?")
_KINDS: dict[str | None, KernelKind] = {"vec": "vector", "cube": "cube"}
_OPTIONS = ("--npu-arch", "--cce-aicore-arch")


def require_chip(line: CommandLine, chip: AscendChip) -> None:
    """The chip cannot follow the build, since the command's processes may already be using it."""
    part = find_builtin(line.last("--npu-soc") or "")
    if part and part.architecture.macros != chip.architecture.macros:
        raise _other_chip(part.name, part, chip)
    if (name := line.last(*_OPTIONS)) and not _has_architecture(chip, name):
        raise _other_chip(name, next((x for x in default_parts() if _has_architecture(x, name)), None), chip)


def chosen_cores(line: CommandLine) -> KernelKind | None:
    match = _ARCHITECTURE.fullmatch(line.last(*_OPTIONS) or "")
    return _KINDS.get(match[3]) if match else None


def lacks_auto_sync(line: CommandLine) -> bool:
    return (line.last("--cce-auto-sync") or "").lower() in ("off", "false")


def _has_architecture(chip: AscendChip, name: str) -> bool:
    """`dav-2201` holds the value of one macro, and the older `dav-c220` that of another."""
    match, macros = _ARCHITECTURE.fullmatch(name), chip.architecture.macros
    return match is not None and macros.get("__CCE_AICORE__" if match[1] else "__NPU_ARCH__") == int(match[2])


def _other_chip(target: str, part: AscendChip | None, chip: AscendChip) -> TilewrightError:
    if part:
        return InputError("driver.other_chip", target=target, part=part.name, chip=chip.name)
    return UnsupportedError("driver.unknown_target", target=target)
