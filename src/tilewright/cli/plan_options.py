"""The options that the `plan` commands share, and reading their lists."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypedDict

import typer

from tilewright.chips import DEFAULT_CHIP
from tilewright.cli.common import ChipOption, JsonOption
from tilewright.cli.option_groups import option_group
from tilewright.core.errors import InputError

DTypeOption = Annotated[str, typer.Option("--dtype", help="The element type.")]
OutDTypeOption = Annotated[
    str | None, typer.Option(help="The result's type. Default: the accumulators'; on Ascend, a float's own.")
]
BuffersOption = Annotated[int | None, typer.Option(metavar="1|2", help="Single or double buffering.")]
SparsityOption = Annotated[str | None, typer.Option(metavar="N:M", help="N of every M weights are not zero.")]
VerifyOption = Annotated[bool, typer.Option("--verify", help="Replay the plan and count its bytes.")]
BufferListOption = Annotated[str, typer.Option(metavar="N|DTYPES", help="A count, or a list of dtypes.")]


class Search(TypedDict):
    """The keywords of every planner but the vector one."""

    chip: str
    objective: str
    dataflow: str | None
    buffers: int | None


@dataclass(frozen=True)
class Output:
    html: Path | None
    as_json: bool


@option_group
def _search(
    chip: ChipOption = DEFAULT_CHIP,
    objective: Annotated[str, typer.Option(metavar="time|traffic", help="What to minimise first.")] = "time",
    dataflow: Annotated[str | None, typer.Option(metavar="os|ws|is", help="What stays in the array.")] = None,
    buffers: BuffersOption = None,
) -> Search:
    return Search(chip=chip, objective=objective, dataflow=dataflow, buffers=buffers)


@option_group
def _output(
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write an offline page.")] = None,
    as_json: JsonOption = False,
) -> Output:
    return Output(html, as_json)


def count_or_dtypes(text: str) -> int | list[str]:
    try:
        return int(text)
    except ValueError:
        return text.split(",")


def parse_numbers(option: str, text: str) -> list[int]:
    """`1,3,224,224`, or `1x3x224x224` as a plan prints it."""
    try:
        return [int(part) for part in re.split(r"[,xX×]", text.strip("[]() "))]
    except ValueError:
        raise InputError(f"{option} is {text!r}; write whole numbers with commas between them") from None


def parse_tile(text: str | None) -> list[int] | None:
    return None if text is None else parse_numbers("--tile", text)


def named_size(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name or not re.fullmatch(r"-?\d{1,18}", size):
        raise InputError(f"--dim is {text!r}; write NAME=SIZE, such as sequence=512")
    return name, int(size)
