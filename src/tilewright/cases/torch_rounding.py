"""PyTorch's functions with the errors that rounding.py gives to NumPy's, for references that use them."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from tilewright.cases.contents import Array, as_array, is_torch_tensor
from tilewright.cases.rounding import Rounder

# Kernels make these from exp or log and a constant, so their error does not shrink with their value.
_FUNCTIONS = {
    *("tanh", "sinh", "asinh", "acosh", "atanh", "erf", "erfc", "expm1", "log", "log1p", "log2", "log10"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "logaddexp", "logsumexp", "log_softmax"),
    *("softplus", "log_sigmoid", "gelu", "mish", "elu", "selu", "celu"),
}
_SUMS = {"sum", "nansum", "cumsum"}
_MEANS = {
    *("mean", "nanmean", "avg_pool1d", "avg_pool2d", "avg_pool3d"),
    *("adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d"),
}


def rounding_in_torch(rounder: Rounder) -> AbstractContextManager[object]:
    """A reference that uses torch has imported it, so this never has to."""
    if not (torch := sys.modules.get("torch")):
        return nullcontext()

    class Mode(torch.overrides.TorchFunctionMode):  # type: ignore[misc, name-defined]
        def __torch_function__(
            self, function: Callable[..., Any], types: Any, arguments: Any = (), options: Any = None
        ) -> Any:
            result = function(*arguments, **(options or {}))
            name = getattr(function, "__name__", "").removeprefix("special_")
            is_rounded = name in _FUNCTIONS or name in _SUMS or name in _MEANS
            if not (is_rounded and is_torch_tensor(result) and result.is_floating_point()):
                return result
            value = as_array(result).astype(float)
            if name in _FUNCTIONS:
                moved = rounder.result(name, value, [value])
            else:
                moved = _total(rounder, name, value, function, arguments, options or {})
            error = np.nan_to_num(moved - value)
            # As a sum it keeps the graph, for a reference that takes a gradient.
            return result + result.new_tensor(error)

    return Mode()


def _total(
    rounder: Rounder, name: str, value: Array, function: Callable[..., Any], arguments: Any, options: Any
) -> Array:
    """The same function of the squares shows how large the terms are."""
    if not (arguments and is_torch_tensor(arguments[0])) or "out" in options:
        return value
    terms, *rest = arguments
    squares = as_array(function(terms.detach().double() ** 2, *rest, **options)).astype(float)
    if name == "cumsum":
        count = (
            terms.shape[rest[0] if rest else options.get("dim", options.get("axis"))] if terms.dim() else 1
        )
    else:
        count = terms.numel() / max(value.size, 1)
    is_mean = name in _MEANS
    of_integers = not is_mean and bool((terms == terms.round()).all())
    return rounder.total(
        value, squares / max(count, 1) if is_mean else squares, count, of_integers=of_integers
    )
