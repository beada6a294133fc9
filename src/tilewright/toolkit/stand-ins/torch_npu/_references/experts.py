"""Routing tokens to the experts of an MoE layer, and back."""

import torch
from torch import Tensor

from torch_npu._references.registry import provided, require


@provided
def npu_moe_gating_top_k_softmax(x: Tensor, finished: Tensor | None = None, k: int = 1) -> tuple[Tensor, ...]:
    weights, experts = (each[..., :k] for each in x.float().softmax(-1).sort(descending=True, stable=True))
    if finished is not None:
        experts = experts.masked_fill(finished.unsqueeze(-1), x.shape[-1])
    rows = torch.arange(experts.numel(), dtype=torch.int32, device=x.device).reshape(k, -1).T
    return weights.to(x.dtype).contiguous(), experts.int(), rows.reshape(experts.shape).contiguous()


@provided
def npu_moe_init_routing(
    x: Tensor, row_idx: Tensor, expert_idx: Tensor, active_num: int
) -> tuple[Tensor, ...]:
    experts, order = expert_idx.flatten().sort(stable=True)
    sources = row_idx.flatten()[order].long()
    return x[sources[: active_num * expert_idx.shape[-1]] % len(x)], sources.argsort().int(), experts


@provided
def npu_moe_compute_expert_tokens(sorted_expert_for_source_row: Tensor, num_expert: int) -> Tensor:
    experts = sorted_expert_for_source_row
    return experts.bincount(minlength=num_expert)[:num_expert].cumsum(0).to(experts.dtype)


@provided
def npu_moe_finalize_routing(
    expanded_permuted_rows: Tensor,
    skip1: Tensor | None,
    skip2: Tensor | None,
    bias: Tensor | None,
    scales: Tensor | None,
    expanded_src_to_dst_row: Tensor,
    expert_for_source_row: Tensor | None,
    drop_pad_mode: int = 0,
) -> Tensor:
    require(drop_pad_mode in (0, 1), "npu_moe_finalize_routing", drop_pad_mode=drop_pad_mode)
    places = expanded_src_to_dst_row.long().reshape(1 if scales is None else scales.shape[1], -1).T
    rows = expanded_permuted_rows.flatten(0, -2).float()[places].masked_fill(places.unsqueeze(-1) < 0, 0)
    if bias is not None and expert_for_source_row is not None:
        rows = rows + bias.float()[expert_for_source_row.long()]
    total = (rows if scales is None else rows * scales.float().unsqueeze(-1)).sum(1)
    return sum((each for each in (skip1, skip2) if each is not None), total).to(expanded_permuted_rows.dtype)
