"""CANN's own aclnn operators that bindings call: their parameters, and what torch does for each.

There is a letter for each parameter: a Tensor, a List of them, a Scalar, an Array of integers or an Output;
an integer, a bool or a dtype (t). `-` is cubeMathType, which changes nothing here. With no Output, the
first tensor is written. A name is that of an operator of aten. Tilewright itself reads this file too,
without torch.
"""

from collections.abc import Callable
from typing import Any

_UNARY = "Abs Ceil Cos Erf Exp Floor Log Neg Reciprocal Relu Round Rsqrt Sigmoid Sign Sin Sqrt Tanh"
_COMPARISONS = "Eq Ge Gt Le Lt Ne"

OPERATORS: dict[str, tuple[str, str | Callable[..., Any]]] = {
    **{name: ("TO", name.lower()) for name in (*_UNARY.split(), "Gelu", "Silu", "Max", "Min")},
    **{name: ("TTO", name.lower()) for name in ("Mul", "Div", "Maximum", "Minimum")},
    **{f"{name}Tensor": ("TTO", name.lower()) for name in _COMPARISONS.split()},
    **{f"{name}Scalar": ("TSO", name.lower()) for name in _COMPARISONS.split()},
    **dict.fromkeys(("Matmul", "Mm", "BatchMatMul"), ("TTO-", "matmul")),
    "Add": ("TTSO", lambda x, y, alpha: x + y if alpha == 1 else x.add(y, alpha=alpha)),
    "Adds": ("TSSO", lambda x, y, alpha: x + y * alpha),
    "Sub": ("TTSO", lambda x, y, alpha: x - y if alpha == 1 else x.sub(y, alpha=alpha)),
    "Subs": ("TSSO", lambda x, y, alpha: x - y * alpha),
    "Muls": ("TSO", "mul"),
    "Divs": ("TSO", "div"),
    "PowTensorScalar": ("TSO", "pow"),
    "PowTensorTensor": ("TTO", "pow"),
    "Clamp": ("TSSO", lambda x, least, most: x.clamp(least, most)),
    "SWhere": ("TTTO", lambda condition, x, y: x.where(condition.bool(), y)),
    "LeakyRelu": ("TSO", "leaky_relu"),
    "Softmax": ("TiO", "softmax"),
    "LogSoftmax": ("TiO", "log_softmax"),
    "Addmm": ("TTTSSO-", lambda x, a, b, beta, alpha: x.addmm(a, b, beta=beta, alpha=alpha)),
    "ReduceSum": ("TAbtO", lambda x, axes, keeps, dtype: x.sum(axes, keeps, dtype=dtype)),
    "Mean": ("TAbtO", lambda x, axes, keeps, dtype: x.mean(axes, keeps, dtype=dtype)),
    "Amax": ("TAbO", "amax"),
    "Amin": ("TAbO", "amin"),
    "ArgMax": ("TibO", "argmax"),
    "ArgMin": ("TibO", "argmin"),
    "Cumsum": ("TitO", lambda x, axis, dtype: x.cumsum(axis, dtype=dtype)),
    "Topk": ("TiibbOO", "topk"),
    "Sort": ("TbibOO", lambda x, _stable, axis, falls: x.sort(stable=True, dim=axis, descending=falls)),
    "Cast": ("TtO", lambda x, dtype: x.to(dtype)),
    "Cat": ("LiO", "cat"),
    "Stack": ("LiO", "stack"),
    "Permute": ("TAO", "permute"),
    "Flip": ("TAO", "flip"),
    "Tril": ("TiO", "tril"),
    "ConstantPadNd": ("TASO", "constant_pad_nd"),
    "Gather": ("TiTO", lambda x, axis, index: x.gather(axis, index.long())),
    "IndexSelect": ("TiTO", "index_select"),
    "IndexAdd": ("TiTTSO", lambda x, axis, index, y, alpha: x.index_add(axis, index, y, alpha=alpha)),
    "Embedding": ("TTO", "embedding"),
    "InplaceZero": ("T", "zero_"),
    "InplaceOne": ("T", lambda x: x.fill_(1)),
    "InplaceCopy": ("TT", "copy_"),
    "InplaceFillScalar": ("TS", "fill_"),
    "InplaceMaskedFillScalar": ("TTS", "masked_fill_"),
}
OPERATORS |= {
    f"Inplace{name}": (OPERATORS[name][0].removesuffix("O"), OPERATORS[name][1])
    for name in (*_UNARY.split(), "Add", "Adds", "Sub", "Subs", "Mul", "Muls", "Div", "Divs")
}
