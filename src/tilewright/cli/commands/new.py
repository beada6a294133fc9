"""`tilewright new`."""

from pathlib import Path
from typing import Annotated

import typer

from tilewright.chips import DEFAULT_CHIP
from tilewright.cli.common import ChipOption, JsonOption, new_app, print_json

app = new_app()


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Such as SwishCustom or swish_custom.")],
    expr: Annotated[
        list[str] | None,
        typer.Option(metavar="FORMULA", help='Elementwise, such as "z = x * sigmoid(x) + y".'),
    ] = None,
    kind: Annotated[
        str | None, typer.Option(metavar="KIND", help="softmax, rmsnorm, reduce-sum, matmul or attention.")
    ] = None,
    attr: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A scalar attribute and its default.")
    ] = None,
    dtype: Annotated[
        list[str] | None, typer.Option(metavar="DTYPES", help="Of float16 (the default), float32, bfloat16.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The project's folder, new or empty. Default: ./name")
    ] = None,
    chip: ChipOption = DEFAULT_CHIP,
    length: Annotated[int | None, typer.Option(help="Formula: predict the time for this length.")] = None,
    m: Annotated[int | None, typer.Option("-m", "-M", help="matmul: rows of a and c.")] = None,
    n: Annotated[int | None, typer.Option("-n", "-N", help="matmul: columns of b and c.")] = None,
    k: Annotated[int | None, typer.Option("-k", "-K", help="matmul: the dimension that is summed.")] = None,
    transpose_b: Annotated[bool, typer.Option("--transpose-b", help="matmul: b is stored N×K.")] = False,
    bias: Annotated[bool, typer.Option("--bias", help="matmul: add a bias to each row.")] = False,
    activation: Annotated[
        str | None, typer.Option(metavar="NAME", help="matmul: such as relu, gelu or silu.")
    ] = None,
    batch: Annotated[int | None, typer.Option(help="attention: the batch.")] = None,
    heads: Annotated[int | None, typer.Option(help="attention: heads of q.")] = None,
    kv_heads: Annotated[int | None, typer.Option(help="attention: heads of k and v.")] = None,
    seq: Annotated[int | None, typer.Option(help="attention: queries.")] = None,
    kv_seq: Annotated[int | None, typer.Option(help="attention: keys.")] = None,
    head_dim: Annotated[int | None, typer.Option(help="attention: the size of a head.")] = None,
    causal: Annotated[bool, typer.Option("--causal", help="attention: hide later keys by default.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write an msopgen operator project from a formula, or of a known kind."""
    from tilewright.api.new import new_project
    from tilewright.cli.run_options import assignments
    from tilewright.report.new import project_json, project_text

    options = {
        "length": length,
        **{"m": m, "n": n, "k": k, "transpose_b": transpose_b, "bias": bias, "activation": activation},
        **{"batch": batch, "heads": heads, "kv_heads": kv_heads, "seq": seq, "kv_seq": kv_seq},
        **{"head_dim": head_dim, "causal": causal},
    }
    made = new_project(
        name,
        expr="\n;".join(expr) if expr else None,
        kind=kind,
        attrs=assignments(attr, "--attr"),
        dtypes=",".join(dtype or ["float16"]).split(","),
        chip=chip,
        out=out,
        options={key: value for key, value in options.items() if value is not None and value is not False},
    )
    if as_json:
        print_json("ok", project_json(made.blueprint, made.folder, made.files))
    else:
        print(project_text(made.blueprint, made.folder, made.files))
