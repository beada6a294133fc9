"""Writing the files that a command line asks for."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from tilewright.build.command_line import CommandLine
from tilewright.core.errors import InputError
from tilewright.core.jobs import run_tool
from tilewright.run.program.device_code import DeviceObject

COMPILE_ONLY = ("-c", "-dc")


def write_outputs(source: Path, built: DeviceObject, line: CommandLine, stamp: Path) -> None:
    """The object is to be rebuilt when `stamp` changes."""
    for header in built.launch_headers:
        file = line.path(line.values("--launch-headers")[-1]) / header.name
        file.parent.mkdir(parents=True, exist_ok=True)
        if not file.exists() or file.read_text() != header.text:  # Or its users would be rebuilt.
            file.write_text(header.text)
    output = line.last("-o") or f"{source.stem}.o"
    if line.has(*COMPILE_ONLY):
        shutil.copyfile(built.file, line.path(output))
    if line.has("-MD", "-MMD"):
        inputs = [_for_make(str(each)) for each in (*built.inputs, stamp)]
        targets = [*line.values("-MT"), *map(_for_make, line.values("-MQ"))] or [_for_make(output)]
        rules = [f"{' '.join(targets)}: {' '.join(inputs)}\n"]
        rules += [f"{each}:\n" for each in inputs[1:] if line.has("-MP")]
        depfile = line.last("-MF") or str(Path(output).with_suffix(".d"))
        line.path(depfile).write_bytes(os.fsencode("".join(rules)))


def write_archive(objects: Sequence[str], line: CommandLine) -> None:
    output = line.path(line.last("-o") or "a.a")
    output.unlink(missing_ok=True)
    result = run_tool(["ar", "rcs", str(output), *objects], line.folder)
    if not result.succeeded:
        raise InputError("build.linker_said", printed=result.printed)


def _for_make(name: str) -> str:
    return re.sub(r"[ #]", r"\\\g<0>", name).replace("$", "$$")
