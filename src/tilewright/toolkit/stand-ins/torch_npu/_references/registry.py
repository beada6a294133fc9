"""What becomes a function of `torch_npu`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from torch_npu._runtime import unsupported

FUNCTIONS: dict[str, Callable[..., Any]] = {}

_FIRST_NAMES = ("self", "input", "x")  # The documentation and the schemas differ.

Function = TypeVar("Function", bound=Callable[..., Any])


def provided(function: Function) -> Function:
    """An argument that it lacks is one that Tilewright does not provide."""
    signature = inspect.signature(function)
    first = next(iter(signature.parameters))

    @functools.wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        given = {
            first if name in _FIRST_NAMES and first in _FIRST_NAMES else name: value
            for name, value in keywords.items()
            if value is not None or name in signature.parameters
        }
        try:
            signature.bind(*arguments, **given)
        except TypeError:
            form = [*(type(each).__name__ for each in arguments), *(f"{name}=..." for name in given)]
            unsupported(f"torch_npu.{function.__name__}({', '.join(form)})")
        return function(*arguments, **given)

    FUNCTIONS[function.__name__] = checked
    return function


def require(is_provided: bool, function: str, **arguments: object) -> None:
    if not is_provided:
        shown = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
        unsupported(f"torch_npu.{function}({shown})")
