"""`plan_model`."""

import os
from collections.abc import Mapping
from pathlib import Path

from tilewright.api.keywords import PATH, Progress, by_name, required
from tilewright.api.plan import request_of
from tilewright.chips import DEFAULT_CHIP, Chip, ChipLike, load_chip
from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.core.text import home_expanded
from tilewright.plan.importers.layers import Network
from tilewright.plan.importers.llm_config import read_config
from tilewright.plan.importers.onnx_model import read_onnx
from tilewright.plan.importers.topology import read_topology
from tilewright.plan.limits import one_of, whole_number
from tilewright.plan.llm import Generation, tile_llm
from tilewright.plan.model import KEPT_ROLES, ModelOptions, Reuse, tile_model
from tilewright.plan.model_result import ModelPlan
from tilewright.plan.model_types import Types

DEFAULT_PROMPT, DEFAULT_GENERATE = 1024, 128


def plan_model(
    path: str | os.PathLike[str],
    *,
    batch: int | None = None,
    dims: Mapping[str, int] | None = None,
    prompt: int | None = None,
    generate: int | None = None,
    dtype: object = None,
    weights: object = None,
    sum_dtype: object = None,
    out_dtype: object = None,
    reuse: str = "all",
    chip: ChipLike = DEFAULT_CHIP,
    objective: str = "time",
    dataflow: str | None = None,
    buffers: int | None = None,
    verify: bool = False,
    progress: Progress | None = None,
) -> ModelPlan:
    """Plan an ONNX model, a SCALE-Sim topology CSV, or a language model's config.json.

    `dims` sizes an ONNX model's symbolic dimensions. `prompt` and `generate` count a language model's
    tokens, whose plan is an `LlmPlan`. The dtypes are by default the model's own, or float16.
    `reuse` says what may stay on chip between layers: "none", "activations" or "all".
    `progress` is called after each layer with the share that is done.
    """
    file, loaded = home_expanded(required("plan_model", path, PATH, "path")), load_chip(chip)
    types = Types(dtype, weights, out_dtype, sum_dtype)
    options = ModelOptions(request_of(objective, dataflow, buffers), types, known_reuse(reuse), verify)
    model = read_model(file, batch=batch, dims=dims, prompt=prompt, generate=generate)
    return plan_on_chip(file.name, model, loaded, options, progress)


def known_reuse(reuse: str) -> Reuse:
    return one_of(Message("plan.quantity.reuse"), reuse, list(KEPT_ROLES))


def read_model(
    file: Path, *, batch: int | None, dims: Mapping[str, int] | None, prompt: int | None, generate: int | None
) -> Network | Generation:
    batch = None if batch is None else whole_number(Message("plan.quantity.batch"), batch)
    sizes = {name: whole_number(name, size, least=0) for name, size in by_name("dims", dims).items()}
    suffix = file.suffix.lower()
    if suffix != ".json" and (prompt, generate) != (None, None):
        raise InputError("plan.llm.tokens_of_graph", file=file)
    if suffix == ".onnx":
        return read_onnx(file, batch=batch, dims=sizes)
    if sizes:
        raise InputError("api.dims_of_topology", file=file)
    if suffix != ".json":
        return read_topology(file, batch=batch)
    return Generation(
        read_config(file),
        batch or 1,
        whole_number(Message("plan.quantity.prompt"), DEFAULT_PROMPT if prompt is None else prompt),
        whole_number(
            Message("plan.quantity.generate"), DEFAULT_GENERATE if generate is None else generate, least=0
        ),
    )


def plan_on_chip(
    name: str, model: Network | Generation, chip: Chip, options: ModelOptions, progress: Progress | None
) -> ModelPlan:
    if isinstance(model, Generation):
        return tile_llm(name, model, chip, options, progress)
    return tile_model(name, model, chip, options, progress)
