"""Checking the types of the keywords that Python callers pass."""

import os
from collections.abc import Iterable, Mapping
from types import UnionType
from typing import Any

from tilewright.core.errors import InputError

PATH: Any = str | os.PathLike


def required(name: str, value: Any, kind: type | UnionType, wanted: str) -> Any:
    """`wanted` is `kind` in words. A bool does not count as a number."""
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise InputError(f"{name} takes {wanted}, not {value!r:.60}")
    return value


def optional(name: str, value: Any, kind: type | UnionType, wanted: str, default: Any = None) -> Any:
    return default if value is None else required(name, value, kind, wanted)


def several(name: str, values: Any, kind: type | UnionType, wanted: str) -> tuple[Any, ...]:
    """A lone name or path stands for a list of one."""
    listed = [values] if isinstance(values, PATH) else optional(name, values, Iterable, wanted, ())
    return tuple(required(name, value, kind, wanted) for value in listed)


def by_name(name: str, values: Any) -> Mapping[str, Any]:
    named: Mapping[str, Any] = optional(name, values, Mapping, "a dict", {})
    several(name, named, str, "names as its keys")
    return named
