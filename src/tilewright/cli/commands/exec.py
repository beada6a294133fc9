"""`tilewright exec`."""

import sys
from pathlib import Path
from typing import Any

import click

import tilewright
from tilewright.cli.common import chip_option, command, finish, flag, given, json_option, option
from tilewright.cli.run_options import build_and_run_options
from tilewright.report.check_outcome import CiFiles
from tilewright.report.command import as_check_report, command_json, command_text
from tilewright.report.profile.folder import ProfileFolder


@command("toolkit.help.about")
@click.argument("words", metavar="-- COMMAND...", nargs=-1)
@chip_option
@option("--op-path op_paths", "DIR", "toolkit.help.op_path", multiple=True)
@build_and_run_options
@option("--profile", "DIR", "toolkit.help.profile", type=Path)
@flag("--force", "help.exec.force")
@option("--baseline", "FILE", "help.check.baseline", type=Path)
@option("--sarif", "FILE", "help.check.sarif", type=Path)
@option("--junit", "FILE", "help.check.junit", type=Path)
@json_option
def exec(
    words: tuple[str, ...],
    profile: Path | None,
    force: bool,
    sarif: Path | None,
    junit: Path | None,
    as_json: bool,
    **keywords: Any,
) -> int:
    ci_files = CiFiles(sarif, junit)
    folder = ProfileFolder(profile, overwrite=force) if profile else None
    stdout = sys.__stderr__ if as_json else None
    ran = tilewright.run_command(words, profile=bool(folder), stdout=stdout, **given(keywords))
    files = folder.save(ran.profile) if folder and ran.profile else []
    ci_files.save(as_check_report(ran), "exec", lambda _: command_text(ran, files).strip())
    return finish(ran.status, as_json, lambda: command_json(ran, files), lambda: command_text(ran, files))


# What follows the command's name is the command's own, even with no `--`.
exec.allow_interspersed_args = False
