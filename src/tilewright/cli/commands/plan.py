"""`tilewright plan`."""

from typing import Annotated

import typer

from tilewright.chips import DEFAULT_CHIP
from tilewright.cli.common import ChipOption, JsonOption, new_app, print_json

app = new_app()

DTypeOption = Annotated[str, typer.Option("--dtype", help="The element type.")]
BuffersOption = Annotated[int | None, typer.Option(metavar="1|2", help="Single or double buffering.")]


@app.callback()
def plan() -> None:
    """Choose a tiling, or cost a given one, and say why."""


@app.command()
def vector(
    length: Annotated[int, typer.Option(help="Elements in each tensor.")],
    dtype: DTypeOption = "float16",
    inputs: Annotated[str, typer.Option(metavar="N|DTYPES", help="A count, or a list of dtypes.")] = "2",
    outputs: Annotated[str, typer.Option(metavar="N|DTYPES", help="A count, or a list of dtypes.")] = "1",
    scratch: Annotated[str, typer.Option(metavar="N|DTYPES", help="Tile-sized scratch buffers.")] = "0",
    instructions: Annotated[int | None, typer.Option(help="Vector instructions per tile.")] = None,
    cores: Annotated[int | None, typer.Option(help="Use this many cores.")] = None,
    tile: Annotated[int | None, typer.Option(help="Use this tile length, in elements.")] = None,
    buffers: BuffersOption = None,
    chip: ChipOption = DEFAULT_CHIP,
    as_json: JsonOption = False,
) -> None:
    """Split an elementwise operator across cores and into UB tiles."""
    from tilewright.api.plan_vector import plan_vector
    from tilewright.report.plan_vector import vector_json, vector_text

    planned = plan_vector(
        length,
        dtype=dtype,
        inputs=_count_or_dtypes(inputs),
        outputs=_count_or_dtypes(outputs),
        scratch=_count_or_dtypes(scratch),
        instructions=instructions,
        chip=chip,
        block_dim=cores,
        tile_length=tile,
        buffers=buffers,
    )
    if as_json:
        print_json("ok", vector_json(planned))
    else:
        print(vector_text(planned))


def _count_or_dtypes(text: str) -> int | list[str]:
    try:
        return int(text)
    except ValueError:
        return text.split(",")
