"""A language model that reads a prompt, and then generates a token at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tilewright.chips import Chip
from tilewright.core.errors import within
from tilewright.core.messages import say
from tilewright.core.units import ceil_div
from tilewright.plan.importers.llm_config import Decoder
from tilewright.plan.importers.llm_graph import Storage, cache_elements, forward_pass
from tilewright.plan.model import ModelOptions, tile_model
from tilewright.plan.model_result import ModelPlan, Number
from tilewright.plan.model_types import Types, chosen_types
from tilewright.plan.precision import parse_precision
from tilewright.plan.residency import peak_bytes
from tilewright.plan.validate import operand_dtype


@dataclass(frozen=True)
class Generation:
    """For each of `batch` sequences, `prompt` tokens are read and `generate` are written."""

    model: Decoder
    batch: int
    prompt: int
    generate: int


@dataclass(frozen=True)
class LlmPlan(ModelPlan):
    """`decode` is one step, halfway through. The totals are the prefill's and `generate` such steps'."""

    prefill: ModelPlan
    decode: ModelPlan
    kv_cache_bytes: int
    batch: int
    prompt: int
    generate: int

    def total(self, measure: Callable[[ModelPlan], Number]) -> Number:
        return measure(self.prefill) + self.generate * measure(self.decode)

    @property
    def time_to_first_token_us(self) -> float:
        return self.prefill.predicted_us

    @property
    def tokens_per_second(self) -> float:
        """Of all sequences together."""
        return self.batch * 1e6 / self.decode.predicted_us


def tile_llm(
    name: str, job: Generation, chip: Chip, options: ModelOptions, progress: Callable[[float], None] | None
) -> LlmPlan:
    model, batch, length = job.model, job.batch, job.prompt + job.generate
    with within(name):
        storage = _storage(model, chip, options.types)
        networks = (
            forward_pass(model, storage, "prefill", batch=batch, new=job.prompt, positions=job.prompt),
            forward_pass(
                model, storage, "decode", batch=batch, new=1, positions=job.prompt + ceil_div(job.generate, 2)
            ),
        )
        kv_cache_bytes = batch * cache_elements(model, length) * storage.dtype.size
        longest = model.size("max_position_embeddings", length)
    options = replace(options, types=replace(options.types, dtype=storage.dtype, weights=None))
    prefill = tile_model(name, networks[0], chip, options, progress and (lambda share: progress(share / 2)))
    decode = tile_model(
        name, networks[1], chip, options, progress and (lambda share: progress((1 + share) / 2))
    )
    too_long = (say("plan.llm.too_long", length=length, longest=longest),) if length > longest else ()
    both = replace(
        decode,
        layers=prefill.layers + decode.layers,
        other_nodes=prefill.other_nodes + decode.other_nodes,
        notes=decode.notes + too_long,
        memory_bytes=decode.weight_bytes + kv_cache_bytes + peak_bytes(networks[0], ("activation",)),
    )
    return LlmPlan(
        **vars(both),
        prefill=prefill,
        decode=decode,
        kv_cache_bytes=kv_cache_bytes,
        batch=batch,
        prompt=job.prompt,
        generate=job.generate,
    )


def _storage(model: Decoder, chip: Chip, types: Types) -> Storage:
    """The user's `weights` is for every matrix. A quantized checkpoint's type is not the vocabulary's."""
    given, weights = chosen_types(chip, types)
    dtype = operand_dtype(given or model.get("dtype", "float16"), chip)
    if weights:
        return Storage(dtype, parse_precision(weights), parse_precision(weights))
    return Storage(dtype, parse_precision(model.stored_weights or dtype), dtype)
