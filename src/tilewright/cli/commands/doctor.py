"""`tilewright doctor`."""

from pathlib import Path
from typing import Any

import click

import tilewright
from tilewright.cli.common import (
    chip_option,
    command,
    finish,
    flag,
    given,
    json_option,
    option,
    require_only_one,
)
from tilewright.cli.run_options import preprocessor_options
from tilewright.core.cache import cache_directory
from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.report.doctor import commands_json, commands_text, doctor_json, doctor_text


@command("help.doctor.about")
@click.argument("path", type=Path, required=False)
@flag("--flags", "help.doctor.flags")
@flag("--compile-commands", "help.doctor.compile_commands")
@flag("--force", "help.doctor.force")
@flag("--clear-cache", "help.doctor.clear_cache")
@chip_option
@option("--op", "NAME", "help.project.op")
@preprocessor_options
@json_option
def doctor(
    path: Path | None,
    flags: bool,
    compile_commands: bool,
    force: bool,
    clear_cache: bool,
    as_json: bool,
    **keywords: Any,
) -> int:
    require_only_one({"--flags": flags, "--compile-commands": compile_commands, "--clear-cache": clear_cache})
    if flags:
        words = tilewright.editor_flags(path=path, **given(keywords))
        return finish("ok", as_json, lambda: {"flags": words}, lambda: "\n".join(words))
    if compile_commands:
        written = tilewright.write_compile_commands(path or Path(), force=force, **given(keywords))
        return finish("ok", as_json, lambda: commands_json(written), lambda: commands_text(written))
    if path:
        raise InputError("cli.path_without_editor")
    if clear_cache:
        freed = tilewright.clear_cache()
        cleared = Message("cli.cache_cleared", size=freed, folder=cache_directory())
        return finish("ok", as_json, lambda: {"freed_bytes": freed}, lambda: str(cleared))
    result = tilewright.doctor()
    return finish(result.status, as_json, lambda: doctor_json(result), lambda: doctor_text(result))
