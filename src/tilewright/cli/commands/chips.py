"""`tilewright chips`."""

from typing import Annotated

import typer

from tilewright.chips import DEFAULT_CHIP, builtin_chips, load_chip
from tilewright.cli.common import JsonOption, new_app, print_json

app = new_app()


@app.command()
def chips(
    chip: Annotated[
        str | None, typer.Argument(metavar="[NAME|FILE]", help="Show every figure of this chip.")
    ] = None,
    chip_option: Annotated[str | None, typer.Option("--chip", hidden=True)] = None,
    as_json: JsonOption = False,
) -> None:
    """List the built-in chips, or show one chip or chip file."""
    from tilewright.report.chips import chip_json, print_chip, print_chip_list

    wanted = chip or chip_option
    if as_json:
        shown = [load_chip(wanted)] if wanted else builtin_chips()
        print_json("ok", {"default": DEFAULT_CHIP, "chips": [chip_json(each) for each in shown]})
    elif wanted:
        print_chip(load_chip(wanted))
    else:
        print_chip_list(builtin_chips())
