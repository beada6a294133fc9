"""Attention on whole sequences, with no cache, dropout or quantising."""

import math

import torch
from torch import Tensor

from torch_npu._references.registry import provided, require

_LAYOUTS = ("BNSD", "BSND", "BSH", "SBH")
_MASKED, _FULLY_MASKED, _CAUSAL_FROM_START, _CAUSAL_FROM_END = _SPARSE_MODES = range(4)
_STATISTICS_WIDTH = 8


def _attend(
    function: str,
    tensors: tuple[Tensor, Tensor, Tensor],
    heads: int,
    layout: str,
    scale: float,
    mask: Tensor | None,
    sparse_mode: int = _MASKED,
) -> tuple[Tensor, Tensor]:
    """The output, and the scores by batch, head, query and key."""
    require(
        layout in _LAYOUTS and sparse_mode in _SPARSE_MODES,
        function,
        input_layout=layout,
        sparse_mode=sparse_mode,
    )
    query, key, value = (each.float() for each in tensors)
    if layout.endswith("H"):
        key_heads = heads * key.shape[-1] // query.shape[-1]
        query = query.unflatten(-1, (heads, -1))
        key, value = (each.unflatten(-1, (key_heads, -1)) for each in (key, value))
    axes = layout.replace("H", "ND")
    query, key, value = (torch.einsum(f"{axes}->BNSD", each) for each in (query, key, value))
    key, value = (each.repeat_interleave(query.shape[1] // each.shape[1], 1) for each in (key, value))
    scores = query @ key.mT * scale
    if mask is not None:
        queries, keys = scores.shape[-2:]
        if sparse_mode in (_CAUSAL_FROM_START, _CAUSAL_FROM_END):
            shift = keys - queries if sparse_mode == _CAUSAL_FROM_END else 0
            mask = scores.new_ones(queries, keys).triu(1 + shift)
        mask = mask.unsqueeze(1) if mask.dim() == 3 else mask
        scores = scores.masked_fill(mask[..., :queries, :keys].bool(), -math.inf)
    output = torch.einsum(f"BNSD->{axes}", scores.softmax(-1) @ value).to(tensors[0].dtype)
    return (output.flatten(-2) if layout.endswith("H") else output).contiguous(), scores


@provided
def npu_fusion_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    head_num: int,
    input_layout: str,
    *,
    atten_mask: Tensor | None = None,
    scale: float = 1.0,
    keep_prob: float = 1.0,
    inner_precise: int = 0,
    sparse_mode: int = _MASKED,
) -> tuple[Tensor | int, ...]:
    require(keep_prob == 1, "npu_fusion_attention", keep_prob=keep_prob)
    output, scores = _attend(
        "npu_fusion_attention", (query, key, value), head_num, input_layout, scale, atten_mask, sparse_mode
    )
    most = scores.amax(-1, keepdim=True)
    statistics = (most, (scores - most).exp().sum(-1, keepdim=True))
    return (
        output,
        *(each.repeat(1, 1, 1, _STATISTICS_WIDTH) for each in statistics),
        output.new_empty(0),
        0,
        0,
        0,
    )


@provided
def npu_prompt_flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *,
    atten_mask: Tensor | None = None,
    num_heads: int = 1,
    scale_value: float = 1.0,
    input_layout: str = "BSH",
    num_key_value_heads: int = 0,
    sparse_mode: int = _MASKED,
) -> Tensor:
    return _attend(
        "npu_prompt_flash_attention",
        (query, key, value),
        num_heads,
        input_layout,
        scale_value,
        atten_mask,
        sparse_mode,
    )[0]


@provided
def npu_incre_flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *,
    atten_mask: Tensor | None = None,
    num_heads: int = 1,
    scale_value: float = 1.0,
    input_layout: str = "BSH",
    num_key_value_heads: int = 0,
    inner_precise: int = 1,
) -> Tensor:
    mask = None if atten_mask is None else atten_mask.reshape(len(atten_mask), -1, 1, atten_mask.shape[-1])
    return _attend(
        "npu_incre_flash_attention", (query, key, value), num_heads, input_layout, scale_value, mask
    )[0]


@provided
def npu_fused_infer_attention_score(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *,
    atten_mask: Tensor | None = None,
    num_heads: int = 1,
    scale: float = 1.0,
    input_layout: str = "BSH",
    num_key_value_heads: int = 0,
    sparse_mode: int = _MASKED,
    inner_precise: int = 0,
    softmax_lse_flag: bool = False,
) -> tuple[Tensor, Tensor]:
    function = "npu_fused_infer_attention_score"
    is_one_step = query.shape[input_layout.find("S")] == 1  # Its masks follow other rules.
    require(atten_mask is None or not is_one_step, function, atten_mask="given", query=[*query.shape])
    output, scores = _attend(
        function, (query, key, value), num_heads, input_layout, scale, atten_mask, sparse_mode
    )
    return output, scores.logsumexp(-1, keepdim=True) if softmax_lse_flag else scores.new_zeros(1)
