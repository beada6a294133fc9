"""Layouts, activations, norms and rotary embeddings."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from torch_npu._references.registry import FUNCTIONS, provided, require

_PLAIN = {"UNDEFINED": -1, "NCHW": 0, "NHWC": 1, "ND": 2, "NCDHW": 30, "NCL": 47}
_CHIPS_OWN = {"NC1HWC0": 3, "FRACTAL_Z": 4, "FRACTAL_NZ": 29}
Format: Any = IntEnum("Format", _PLAIN | _CHIPS_OWN)  # type: ignore[misc]
FUNCTIONS["Format"] = Format


@provided
def get_npu_format(tensor: Tensor) -> int:
    return _PLAIN["ND"]


@provided
def npu_format_cast(tensor: Tensor, acl_format: int) -> Tensor:
    require(acl_format in _PLAIN.values(), "npu_format_cast", acl_format=acl_format)
    return tensor


FUNCTIONS["npu_format_cast_"] = FUNCTIONS["npu_format_cast"]


@provided
def empty_with_format(size: Sequence[int], *, acl_format: int = _PLAIN["ND"], **options: Any) -> Tensor:
    return npu_format_cast(torch.empty(size, **options), acl_format)


@provided
def npu_dtype_cast(input: Tensor, dtype: torch.dtype) -> Tensor:
    return input.to(dtype)


@provided
def npu_transpose(input: Tensor, perm: Sequence[int], require_contiguous: bool = True) -> Tensor:
    return input.permute(*perm).contiguous()


@provided
def npu_confusion_transpose(
    input: Tensor, perm: Sequence[int], shape: Sequence[int], transpose_first: bool
) -> Tensor:
    return (
        input.permute(*perm).reshape(*shape)
        if transpose_first
        else npu_transpose(input.reshape(*shape), perm)
    )


@provided
def npu_linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return functional.linear(input, weight, bias)


@provided
def npu_silu(input: Tensor) -> Tensor:
    return functional.silu(input)


@provided
def npu_mish(input: Tensor) -> Tensor:
    return functional.mish(input)


@provided
def npu_gelu(input: Tensor, approximate: str = "none") -> Tensor:
    return functional.gelu(input, approximate=approximate)


@provided
def npu_fast_gelu(input: Tensor) -> Tensor:
    return (input.float() * torch.sigmoid(1.702 * input.float())).to(input.dtype)


FUNCTIONS["fast_gelu"] = FUNCTIONS["npu_fast_gelu"]


@provided
def npu_swiglu(input: Tensor, dim: int = -1) -> Tensor:
    gate, value = input.float().chunk(2, dim)
    return (functional.silu(gate) * value).to(input.dtype)


@provided
def npu_gelu_mul(input: Tensor, *, approximate: str = "none") -> Tensor:
    gate, value = input.float().chunk(2, -1)
    return (functional.gelu(gate, approximate=approximate) * value).to(input.dtype)


@provided
def npu_clipped_swiglu(
    x: Tensor,
    *,
    dim: int = -1,
    alpha: float = 1.702,
    limit: float = 7.0,
    bias: float = 1.0,
    interleaved: bool = True,
) -> Tensor:
    require(not interleaved or dim % x.dim() == x.dim() - 1, "npu_clipped_swiglu", dim=dim)
    gate, value = (x[..., ::2], x[..., 1::2]) if interleaved else x.chunk(2, dim)
    gate, value = gate.float().clamp(max=limit), value.float().clamp(-limit, limit)
    return (gate * torch.sigmoid(alpha * gate) * (value + bias)).to(x.dtype)


@provided
def npu_group_norm_swish(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float = 1e-5,
    swish_scale: float = 1.0,
) -> tuple[Tensor, ...]:
    affine = (each if each is None else each.float() for each in (weight, bias))
    normed = functional.group_norm(input.float(), num_groups, *affine, eps)
    variance, mean = torch.var_mean(input.float().reshape(len(input), num_groups, -1), -1, correction=0)
    results = normed * torch.sigmoid(swish_scale * normed), mean, torch.rsqrt(variance + eps)
    return tuple(each.to(input.dtype) for each in results)


@provided
def npu_group_norm_silu(
    input: Tensor, weight: Tensor | None, bias: Tensor | None, group: int, eps: float = 1e-5
) -> tuple[Tensor, ...]:
    return npu_group_norm_swish(input, group, weight, bias, eps)


@provided
def npu_rms_norm(input: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    values = input.float()
    rstd = torch.rsqrt(values.square().mean(tuple(range(-gamma.dim(), 0)), keepdim=True) + epsilon)
    return (values * rstd * gamma.float()).to(input.dtype), rstd


@provided
def npu_gemma_rms_norm(input: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    return npu_rms_norm(input, 1 + gamma.float(), epsilon)


@provided
def npu_add_rms_norm(x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, ...]:
    total = x1 + x2
    return *npu_rms_norm(total, gamma, epsilon), total


@provided
def npu_rotary_mul(input: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str = "half") -> Tensor:
    values = input.float()
    require(rotary_mode in ("half", "interleave"), "npu_rotary_mul", rotary_mode=rotary_mode)
    if rotary_mode == "half":
        first, second = values.chunk(2, -1)
        turned = torch.cat((-second, first), -1)
    else:
        turned = torch.stack((-values[..., 1::2], values[..., ::2]), -1).flatten(-2)
    return (values * r1.float() + turned * r2.float()).to(input.dtype)


@provided
def npu_interleave_rope(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    return npu_rotary_mul(torch.cat((x[..., ::2], x[..., 1::2]), -1), cos, sin)


@provided
def npu_scatter_nd_update_(input: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return input.index_put_(tuple(indices.long().unbind(-1)), updates)


@provided
def npu_scatter_nd_update(input: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return npu_scatter_nd_update_(input.clone(), indices, updates)


@provided
def npu_top_k_top_p(logits: Tensor, p: Tensor, k: Tensor) -> Tensor:
    values, order = logits.sort(stable=True)
    values = values.masked_fill(values < values.gather(1, values.shape[1] - k.long().unsqueeze(1)), -math.inf)
    dropped = values.float().softmax(-1).cumsum(-1) <= 1 - p.float().unsqueeze(1)
    dropped[:, -1] = False
    return values.scatter(1, order, values.masked_fill(dropped, -math.inf))
