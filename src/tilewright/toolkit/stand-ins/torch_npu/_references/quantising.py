"""To and from int8."""

import torch
from torch import Tensor

from torch_npu._references.registry import provided, require

_INT8 = torch.iinfo(torch.int8)
_INTEGERS = {torch.qint8: torch.int8, torch.quint8: torch.uint8, torch.qint32: torch.int32}


def _rounded(values: Tensor, dtype: torch.dtype = torch.int8) -> Tensor:
    limits = torch.iinfo(dtype)
    return values.double().nan_to_num().round().clamp(limits.min, limits.max).to(dtype)


def _smoothed(x: Tensor, scales: Tensor | None, group_index: Tensor | None) -> Tensor:
    if scales is not None and group_index is not None:
        rows = torch.arange(x.shape[:-1].numel(), device=x.device)
        scales = scales[torch.searchsorted(group_index.long(), rows, right=True)].reshape(x.shape)
    return x.float() if scales is None else x.float() * scales.float()


@provided
def npu_dynamic_quant(
    x: Tensor,
    *,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    dst_type: torch.dtype | None = None,
) -> tuple[Tensor, ...]:
    require(dst_type in (None, torch.int8), "npu_dynamic_quant", dst_type=dst_type)
    values = _smoothed(x, smooth_scales, group_index)
    scale = values.abs().amax(-1, keepdim=True) / _INT8.max
    return _rounded(values / scale), scale.squeeze(-1)


@provided
def npu_dynamic_quant_asymmetric(
    x: Tensor,
    *,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    dst_type: torch.dtype | None = None,
) -> tuple[Tensor, ...]:
    require(dst_type in (None, torch.int8), "npu_dynamic_quant_asymmetric", dst_type=dst_type)
    values = _smoothed(x, smooth_scales, group_index)
    least, most = values.aminmax(dim=-1, keepdim=True)
    scale = (most - least) / (_INT8.max - _INT8.min)
    offset = _INT8.max - most / scale
    return _rounded(values / scale + offset), scale.squeeze(-1), offset.squeeze(-1)


@provided
def npu_quantize(
    input: Tensor,
    scales: Tensor,
    zero_points: Tensor | None,
    dtype: torch.dtype,
    axis: int = 1,
    div_mode: bool = True,
) -> Tensor:
    integer = _INTEGERS.get(dtype, dtype)
    require(integer in _INTEGERS.values(), "npu_quantize", dtype=dtype)
    axis = axis if div_mode or axis == -2 else -1

    def along_axis(values: Tensor) -> Tensor:
        return values.float().reshape(-1, *[1] * (input.dim() - 1 - axis % input.dim()))

    scaled = input.float() / along_axis(scales) if div_mode else input.float() * along_axis(scales)
    return _rounded(scaled if zero_points is None else scaled + along_axis(zero_points), integer)


@provided
def npu_anti_quant(
    x: Tensor,
    scale: Tensor,
    *,
    offset: Tensor | None = None,
    dst_dtype: torch.dtype | None = None,
    src_dtype: torch.dtype | None = None,
) -> Tensor:
    require((src_dtype or x.dtype) == x.dtype == torch.int8, "npu_anti_quant", src_dtype=src_dtype or x.dtype)
    shifted = x.float() if offset is None else x.float() + offset.float()
    return (shifted * scale.float()).to(dst_dtype or torch.float16)


@provided
def npu_quant_matmul(
    x1: Tensor,
    x2: Tensor,
    scale: Tensor,
    *,
    offset: Tensor | None = None,
    pertoken_scale: Tensor | None = None,
    bias: Tensor | None = None,
    output_dtype: torch.dtype | None = None,
) -> Tensor:
    is_plain = x1.dtype == x2.dtype == torch.int8 and scale.is_floating_point() and scale.dim() == 1
    require(is_plain, "npu_quant_matmul", x1=x1.dtype, scale=(scale.dtype, [*scale.shape]))
    require(output_dtype != torch.int32, "npu_quant_matmul", output_dtype=output_dtype)
    result = x1.double() @ x2.double()
    if bias is not None and not bias.is_floating_point():
        result, bias = result + bias, None
    result = result.float() * scale.float()
    result = result if pertoken_scale is None else result * pertoken_scale.unsqueeze(-1)
    result = sum((each.float() for each in (offset, bias) if each is not None), result)
    return _rounded(result) if output_dtype in (None, torch.int8) else result.to(output_dtype)
