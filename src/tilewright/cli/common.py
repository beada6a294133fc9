"""What all commands share: two options and the way they end."""

import json
from collections.abc import Mapping
from typing import Annotated

import typer

from tilewright.core.errors import Status

JSON_SCHEMA_VERSION = 1

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
ChipOption = Annotated[
    str, typer.Option("--chip", metavar="NAME|FILE", help="A name from `tilewright chips`, or a chip file.")
]


def new_app(help: str | None = None) -> typer.Typer:
    return typer.Typer(help=help, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def print_json(status: Status, body: Mapping[str, object]) -> None:
    """Print the one object that `--json` promises. JSON has no NaN or infinity, so they become null."""
    lenient = json.dumps({"schema": JSON_SCHEMA_VERSION, "status": status, **body})
    print(json.dumps(json.loads(lenient, parse_constant=lambda _: None), indent=2))
