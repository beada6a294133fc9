"""The device has no sparse tensors. Making one is reported, where torch would only raise."""

from typing import NoReturn

import torch

from torch_npu._runtime import unsupported

_CONVERSIONS = ("", ".sparse_dim", "_csr", "_csc", "_bsr", "_bsc")
_OPERATORS, _FALLBACKS = torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")


def _refuse(*_arguments: object, **_keywords: object) -> NoReturn:
    unsupported("torch.sparse")


def register() -> None:
    for ending in _CONVERSIONS:
        _OPERATORS.impl(f"_to_sparse{ending}", _refuse, "PrivateUse1")
    for key in ("SparsePrivateUse1", "SparseCsrPrivateUse1"):
        _FALLBACKS.fallback(_refuse, key)
