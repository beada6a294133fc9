"""The options of every command that runs a project, each under its keyword of the API."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import click

from tilewright.cases.compare import parse_max_mismatch
from tilewright.chips import DEFAULT_CHIP
from tilewright.cli.common import (
    Decorator,
    assignments,
    comma_separated,
    flag,
    number,
    option,
    together,
)
from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.core.units import format_bytes
from tilewright.run.options import DEFAULT_MAX_MEMORY_BYTES, DEFAULT_TIMEOUT_SECONDS


def _by_name(names: str, metavar: str, help: str) -> Decorator[Any]:
    return option(names, metavar, help, multiple=True, parse=partial(assignments, names.split()[0]))


def _by_output(flag: str, metavar: str, help: str, read: Callable[[str], float] = float) -> Decorator[Any]:
    """`X` and `NAME=X` words by name, which is "" for the first kind. Of two with one name the last holds."""

    def parse(words: Iterable[str]) -> dict[str, float]:
        values = {}
        for word in words:
            name, _, text = word.rpartition("=")
            try:
                values[name.strip()] = read(text)
            except ValueError:
                raise InputError("cli.not_a_tolerance", flag=flag, word=word) from None
        return values

    return option(flag, metavar, help, multiple=True, parse=parse)


def _macros(words: Iterable[str]) -> dict[str, str]:
    return {name: value if equals else "1" for name, equals, value in (word.partition("=") for word in words)}


case_options: Decorator[Any] = together(
    _by_name("--input inputs", "NAME=SPEC", "help.case.input"),
    _by_name("--output outputs", "NAME=SPEC", "help.case.output"),
    _by_name("--attr attrs", "NAME=VALUE", "help.case.attr"),
    option("--inout", "NAME", "help.case.inout", multiple=True),
    _by_name("--dim dims", "NAME=SIZES", "help.case.dim"),
    option("--block-dim", "COUNT", "help.case.block_dim"),
    number("--seed", "help.case.seed"),
    option("--case", "FILE[:NAME]", "help.case.case"),
    option(
        "--ref reference",
        "EXPR|FILE.py:FUNC",
        "help.case.ref",
        parse=lambda text: False if text == "none" else text,
    ),
    _by_output("--rtol", "[NAME=]X", "help.case.rtol"),
    _by_output("--atol", "[NAME=]X", "help.case.atol"),
    _by_output("--max-mismatch", "[NAME=]N|X%", "help.case.max_mismatch", parse_max_mismatch),
)
preprocessor_options: Decorator[Any] = together(
    option("-D --define defines", "NAME[=VALUE]", "help.project.define", multiple=True, parse=_macros),
    option("-I --include include_dirs", "DIR", "help.project.include", multiple=True),
)
build_and_run_options: Decorator[Any] = together(
    preprocessor_options,
    option(
        "--auto-sync",
        "on|off",
        "help.project.auto_sync",
        type=click.Choice(["on", "off"]),
        parse=lambda word: word == "on",
    ),
    option("--timeout", "SECONDS", "help.project.timeout", default=DEFAULT_TIMEOUT_SECONDS),
    option("--max-memory", "SIZE", "help.project.max_memory", default=format_bytes(DEFAULT_MAX_MEMORY_BYTES)),
    option("--blocks", "0,last", "help.project.blocks"),
    option("--ignore", "CODE", "help.project.ignore", multiple=True, parse=comma_separated),
    flag("--strict", "help.project.strict"),
)
project_options: Decorator[Any] = together(
    option("--chip", "NAME|FILE", Message("help.run_chip", default=DEFAULT_CHIP)),
    option("--op", "NAME", "help.project.op"),
    option("--kernel", "NAME", "help.project.kernel"),
    option("--harness", "DIR", "help.project.harness"),
    option("--python", "EXE", "help.project.python"),
    build_and_run_options,
)
path_and_arguments: Decorator[Any] = together(
    click.argument("path", type=Path), click.argument("arguments", metavar="[-- ARG...]", nargs=-1)
)
timing_only_option: Decorator[Any] = flag("--timing-only", "help.project.timing_only")
build_only_option: Decorator[Any] = flag("--build-only", "help.project.build_only")
