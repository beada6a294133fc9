"""FlashAttention: the cube multiplies, and the two vector cores beside it keep an online softmax."""

from dataclasses import replace

from tilewright.chips import AscendChip
from tilewright.chips.ascend import FRACTAL
from tilewright.core.errors import InputError
from tilewright.core.messages import Message
from tilewright.core.units import round_up
from tilewright.generate.project import Blueprint, Target
from tilewright.plan.attention.on_cube import attention_on_cube
from tilewright.plan.limits import whole_number
from tilewright.plan.mappings import FlashSteps
from tilewright.plan.result import Plan
from tilewright.plan.workloads import Attention, Request

# What the kernel's fixed buffers allow. A row in UB is a head, or the scores of a block of keys.
MAX_QUERY_BLOCK = 128
MAX_ROW_LENGTH = 1024


def attention_blueprint(
    target: Target,
    batch: int = 1,
    heads: int = 32,
    kv_heads: int | None = None,
    seq: int = 4096,
    kv_seq: int | None = None,
    head_dim: int = 128,
    causal: bool = False,
) -> Blueprint:
    target.require_dtypes(Message("generate.kind.attention"), ("float16", "bfloat16"))
    work = Attention(
        batch=whole_number(Message("generate.quantity.batch"), batch),
        heads=whole_number(Message("generate.quantity.heads"), heads),
        kv_heads=whole_number(Message("generate.quantity.kv_heads"), heads if kv_heads is None else kv_heads),
        seq=whole_number(Message("generate.quantity.queries"), seq),
        kv_seq=whole_number(Message("generate.quantity.keys"), seq if kv_seq is None else kv_seq),
        head_dim=whole_number(Message("generate.quantity.head_size"), head_dim, most=MAX_ROW_LENGTH),
        dtype=target.dtypes[0],
        causal=causal,
    )
    if work.heads % work.kv_heads:
        raise InputError("generate.error.heads", heads=work.heads, kv_heads=work.kv_heads)
    if causal and work.kv_seq < work.seq:
        raise InputError("generate.error.causal_keys", kv_seq=work.kv_seq, seq=work.seq)
    plan = attention_on_cube(work, target.chip, Request(buffers=2))
    queries, keys = _blocks(work, plan, target.chip)
    more_keys = "[B,H,S+EXTRA_KEYS,D]"
    return Blueprint(
        target,
        "attention",
        summary=["o = softmax(q @ k.T / sqrt(head size)) @ v, for each head"],
        inputs={"q": "[B,H*GROUP,S,D]:-2..2", "k": f"{more_keys}:-2..2", "v": more_keys},
        outputs=["o"],
        attributes={"causal": causal},
        cases={
            "whole blocks": {"dims": _dims(1, 2, 1, 512, 0, head_dim)},
            "tails": {"dims": _dims(2, 2, 2, 333, 444, 72), "attrs": {"causal": not causal}},
            "decoding": {"dims": _dims(1, 2, 4, 1, 2000, head_dim)},
            "any shape": {"dims": _dims(1, 2, "1,3", "1..600", "0,1,300", "1..256")},
        },
        headers=["cube.h", "rows.h"],
        context={
            "query_block": queries,
            "key_block": keys,
            "max_query_block": MAX_QUERY_BLOCK,
            "longest_row": MAX_ROW_LENGTH,
        },
        plan=plan,
        planned_for=Message(
            "generate.shape.attention",
            batch=batch,
            heads=heads,
            head_dim=head_dim,
            seq=seq,
            kv_seq=work.kv_seq,
        ),
    )


def _blocks(work: Attention, plan: Plan, chip: AscendChip) -> tuple[int, int]:
    """Of queries and of keys. The kernel stacks only whole heads; otherwise it needs a plan without."""
    assert isinstance(plan.steps, FlashSteps)
    queries, keys = plan.tile
    if queries == work.seq and queries * plan.steps.heads <= MAX_QUERY_BLOCK:
        queries = round_up(queries * plan.steps.heads, FRACTAL)
    elif plan.steps.heads > 1:
        queries, keys = attention_on_cube(replace(work, kv_heads=work.heads), chip, Request(buffers=2)).tile
    if queries > MAX_QUERY_BLOCK:
        queries, keys = MAX_QUERY_BLOCK, keys * queries // MAX_QUERY_BLOCK
    return queries, min(round_up(keys, FRACTAL), MAX_ROW_LENGTH)


def _dims(*sizes: int | str) -> dict[str, int | str]:
    return dict(zip(("B", "H", "GROUP", "S", "EXTRA_KEYS", "D"), sizes, strict=True))
