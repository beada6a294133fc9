"""`tilewright new`."""

from functools import partial
from typing import Any

import click

import tilewright
from tilewright.cli.common import (
    assignments,
    chip_option,
    comma_separated,
    command,
    finish,
    flag,
    given,
    json_option,
    number,
    numbers,
    option,
)
from tilewright.report.new import project_json, project_text


@command("help.new.about")
@click.argument("name")
@option("--expr", "FORMULA", "help.new.expr", multiple=True)
@option(
    "--input inputs",
    "NAME=DTYPE[SHAPE]",
    "help.new.input",
    multiple=True,
    parse=partial(assignments, "--input"),
)
@option("--from from_file", "FILE", "help.new.from_file")
@option("--kind", "KIND", "help.new.kind")
@option(
    "--attr attrs",
    "NAME=VALUE",
    "help.new.attr",
    multiple=True,
    parse=partial(assignments, "--attr"),
)
@option("--dtype", "DTYPES", "help.new.dtype", multiple=True, parse=comma_separated)
@option("--out", "DIR", "help.new.out")
@flag("--torch", "help.new.torch")
@chip_option
@number("--length", "help.new.length")
@number("-m -M m", "help.new.m")
@number("-n -N n", "help.new.n")
@number("-k -K k", "help.new.k")
@flag("--transpose-b", "help.new.transpose_b")
@flag("--bias", "help.new.bias")
@option("--activation", "NAME", "help.new.activation")
@numbers("--window", "N|H,W", "help.new.window")
@numbers("--stride", "N|H,W", "help.new.stride")
@numbers("--pad", "N|H,W", "help.new.pad")
@numbers("--dilation", "N|H,W", "help.new.dilation")
@number("--groups", "help.new.groups")
@number("--batch", "help.new.batch")
@number("--heads", "help.new.heads")
@number("--kv-heads", "help.new.kv_heads")
@number("--seq", "help.new.seq")
@number("--kv-seq", "help.new.kv_seq")
@number("--head-dim", "help.new.head_dim")
@flag("--causal", "help.new.causal")
@json_option
def new(name: str, as_json: bool, **keywords: Any) -> int:
    project = tilewright.new(name, **given(keywords))
    return finish(project.status, as_json, lambda: project_json(project), lambda: project_text(project))
