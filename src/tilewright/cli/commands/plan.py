"""`tilewright plan`."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tilewright
from tilewright.cli.common import (
    Decorator,
    assignments,
    chip_option,
    command,
    finish,
    flag,
    given,
    json_option,
    number,
    numbers,
    option,
    together,
)
from tilewright.cli.language import Group
from tilewright.core.errors import InputError
from tilewright.core.files import check_destination, save_text
from tilewright.core.messages import Message, say
from tilewright.report.progress import show_progress

if TYPE_CHECKING:
    from tilewright.plan.result import Plan


def _count_or_dtypes(text: str) -> int | list[str]:
    try:
        return int(text)
    except ValueError:
        return text.split(",")


def _named_sizes(words: Iterable[str]) -> dict[str, int]:
    sizes = {}
    for word in words:
        name, _, size = word.rpartition("=")
        if not name or not re.fullmatch(r"-?\d{1,18}", size):
            raise InputError("cli.not_a_named_size", word=word)
        sizes[name] = int(size)
    return sizes


def _tensors(flag: str, default: str) -> Decorator[Any]:
    return option(flag, "N|DTYPES", "help.plan.tensors", parse=_count_or_dtypes, default=default)


_dtype: Decorator[Any] = option("--dtype", "DTYPE", "help.plan.dtype", default="float16")
_operand_dtype: Decorator[Any] = option("--dtype", "DTYPE", "help.plan.operand_dtype")
_other_dtypes: Decorator[Any] = together(
    option("--weights", "DTYPE[:GROUP]", "help.plan.weights"),
    option("--sum-dtype", "DTYPE", "help.plan.sum_dtype"),
    option("--out-dtype", "DTYPE", "help.plan.out_dtype"),
)
_buffers: Decorator[Any] = option("--buffers", "1|2", "help.plan.buffers", type=int)
_sparsity: Decorator[Any] = option("--sparsity", "N:M", "help.plan.sparsity")
_choices: Decorator[Any] = together(
    chip_option,
    option("--objective", "time|traffic|energy|edp", "help.plan.objective", default="time"),
    option("--dataflow", "os|ws|is", "help.plan.dataflow"),
    _buffers,
)
_search: Decorator[Any] = together(_choices, flag("--verify", "help.plan.verify"))
_output: Decorator[Any] = together(option("--html", "FILE", "help.plan.html", type=Path), json_option)


@click.group(cls=Group, words=Message("help.plan.about"), invoke_without_command=True)
@click.pass_context
def plan(context: click.Context) -> None:
    if context.invoked_subcommand is None:
        raise InputError("cli.nothing_to_plan")
    # A replay multiplies many small tiles. Threads that wait for each other would only slow it.
    # NumPy reads this as it loads, so the reports, which need NumPy, are imported later.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@command("help.plan_vector.about", plan)
@number("--length", "help.plan_vector.length", required=True)
@_dtype
@_tensors("--inputs", default="2")
@_tensors("--outputs", default="1")
@_tensors("--scratch", default="0")
@number("--instructions", "help.plan_vector.instructions")
@option("--reserve", "BYTES", "help.plan_vector.reserve", default=0)
@number("--block-dim", "help.plan_vector.block_dim")
@number("--tile-length", "help.plan_vector.tile_length")
@_buffers
@chip_option
@_output
def vector(html: Path | None, as_json: bool, **keywords: Any) -> int:
    from tilewright.report.plan.vector import vector_json, vector_text

    _check_outputs([html], keywords)
    planned = tilewright.plan_vector(**given(keywords))
    if html:
        from tilewright.report.plan.page import vector_page

        _save(html, vector_page(planned))
    return finish("ok", as_json, lambda: vector_json(planned), lambda: vector_text(planned))


@command("help.plan_matmul.about", plan)
@number("-m -M m", "help.plan_matmul.m", required=True)
@number("-n -N n", "help.plan_matmul.n", required=True)
@number("-k -K k", "help.plan_matmul.k", required=True)
@_operand_dtype
@_other_dtypes
@number("--batch", "help.plan_matmul.batch", default=1)
@flag("--transpose-a", "help.plan_matmul.transpose_a")
@flag("--transpose-b", "help.plan_matmul.transpose_b")
@_sparsity
@option("--mask", "FILE.npy", "help.plan_matmul.mask", type=Path)
@option("--mask-operand", "A|B", "help.plan_matmul.mask_operand")
@numbers("--tile", "TM,TN,TK", "help.plan_matmul.tile")
@option("--order", "mnk|…", "help.plan_matmul.order")
@option("--resident", "A,B,C|none", "help.plan_matmul.resident")
@flag("--split-k", "help.plan_matmul.split_k")
@flag("--relayout-b/--no-relayout-b", "help.plan_matmul.relayout_b", default=True)
@_search
@_output
def matmul(**keywords: Any) -> int:
    return _plan_one(tilewright.plan_matmul, **keywords)


@command("help.plan_conv.about", plan)
@numbers("--input", "N,C,H,W", "help.plan_conv.input", required=True)
@numbers("--filter", "K,R,S", "help.plan_conv.filter", required=True)
@numbers("--stride", "N|H,W", "help.plan_conv.stride", default="1")
@numbers("--pad", "N|H,W|T,L,B,R", "help.plan_conv.pad", default="0")
@numbers("--dilation", "N|H,W", "help.plan_conv.dilation", default="1")
@number("--groups", "help.plan_conv.groups", default=1)
@_operand_dtype
@_other_dtypes
@_sparsity
@option("--method", "direct|im2col", "help.plan_conv.method")
@numbers("--tile", "N,P,Q,K,C", "help.plan_conv.tile")
@_search
@_output
def conv(**keywords: Any) -> int:
    return _plan_one(tilewright.plan_conv, **keywords)


@command("help.plan_attention.about", plan)
@number("--seq", "help.plan_attention.seq", required=True)
@number("--head-dim", "help.plan_attention.head_dim", required=True)
@number("--batch", "help.plan_attention.batch", default=1)
@number("--heads", "help.plan_attention.heads", default=1)
@number("--kv-seq", "help.plan_attention.kv_seq")
@number("--kv-heads", "help.plan_attention.kv_heads")
@flag("--causal", "help.plan_attention.causal")
@_dtype
@numbers("--tile", "QUERIES,KEYS", "help.plan_attention.tile")
@_search
@_output
def attention(**keywords: Any) -> int:
    return _plan_one(tilewright.plan_attention, **keywords)


_model: Decorator[Any] = together(
    click.argument("path", metavar="FILE", type=Path),
    number("--batch", "help.plan_model.batch"),
    option("--dim dims", "NAME=SIZE", "help.plan_model.dim", multiple=True, parse=_named_sizes),
    number("--prompt", "help.plan_model.prompt"),
    number("--generate", "help.plan_model.generate"),
    option("--reuse", "none|activations|all", "help.plan_model.reuse", default="all"),
    option("--dtype", "DTYPE", "help.plan_model.dtype"),
    _other_dtypes,
    option("--csv", "FILE", "help.plan_model.csv", type=Path),
)


@command("help.plan_model.about", plan)
@_model
@_search
@_output
def model(csv: Path | None, html: Path | None, as_json: bool, **keywords: Any) -> int:
    from tilewright.report.plan.json import model_json
    from tilewright.report.plan.model import model_csv, model_text
    from tilewright.report.plan.page import model_page

    _check_outputs([csv, html], keywords)
    with show_progress(say("cli.planning", name=keywords["path"].name)) as progress:
        planned = tilewright.plan_model(progress=progress, **given(keywords))
    for file, render in ((csv, model_csv), (html, model_page)):
        if file:
            _save(file, render(planned))
    return finish(planned.status, as_json, lambda: model_json(planned), lambda: model_text(planned))


def _varied(words: Iterable[str]) -> dict[str, list[str]]:
    return {key: values.split(",") for key, values in assignments("--vary", words).items()}


@command("help.plan_sweep.about", plan)
@option("--vary", "KEY=A,B,…", "help.plan_sweep.vary", multiple=True, required=True, parse=_varied)
@_model
@_choices
@number("-j --jobs", "help.plan_sweep.jobs")
@_output
def sweep(csv: Path | None, html: Path | None, as_json: bool, **keywords: Any) -> int:
    from tilewright.report.plan.sweep import sweep_csv, sweep_json, sweep_page, sweep_text

    _check_outputs([csv, html], keywords)
    with show_progress(say("cli.planning", name=keywords["path"].name)) as progress:
        swept = tilewright.plan_sweep(progress=progress, **given(keywords))
    for file, render in ((csv, sweep_csv), (html, sweep_page)):
        if file:
            _save(file, render(swept))
    return finish(swept.status, as_json, lambda: sweep_json(swept), lambda: sweep_text(swept))


def _plan_one(planner: Callable[..., "Plan"], html: Path | None, as_json: bool, **keywords: Any) -> int:
    from tilewright.report.plan.json import plan_json
    from tilewright.report.plan.page import plan_page
    from tilewright.report.plan.text import plan_text

    _check_outputs([html], keywords)
    with show_progress(say("cli.replaying")) if keywords["verify"] else nullcontext() as progress:
        planned = planner(progress=progress, **given(keywords))
    if html:
        _save(html, plan_page(planned))
    return finish(planned.status, as_json, lambda: plan_json(planned), lambda: plan_text(planned))


def _check_outputs(outputs: Iterable[Path | None], keywords: dict[str, Any]) -> None:
    taken = [keywords[name] for name in ("chip", "mask", "path") if keywords.get(name)]
    for output in filter(None, outputs):
        check_destination(output, taken)
        taken.append(output)


def _save(path: Path, text: str) -> None:
    save_text(path, text)
    print(Message("report.file.written", path=path), file=sys.stderr)
