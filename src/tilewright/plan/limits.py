"""Refusing an impossible request, with the limit that it breaks and by how much."""

from collections.abc import Sequence
from operator import index
from typing import Any, TypeVar

from tilewright.core.errors import InputError, unknown_name
from tilewright.core.units import format_bytes

LARGEST_DIMENSION = 2**31 - 1
LONGEST_VECTOR = 2**48

Choice = TypeVar("Choice", bound=str)


def whole_number(name: str, value: Any, *, least: int = 1, most: int = LARGEST_DIMENSION) -> int:
    try:
        number = index(value)
    except TypeError:
        raise InputError(f"{name} is {value!r}; it must be a whole number") from None
    if number < least:
        raise InputError(f"{name} is {number:,}, which is {least - number:,} under the least, {least:,}")
    if number > most:
        raise InputError(f"{name} is {number:,}, which is {number - most:,} over the most, {most:,}")
    return number


def listed(values: Any) -> list[Any]:
    """The items of a list, tuple or array, or else the one value."""
    return list(values) if hasattr(values, "__iter__") and not isinstance(values, str) else [values]


def whole_numbers(name: str, values: Any, parts: Sequence[str], *, least: int = 1) -> tuple[int, ...]:
    """One number for each of `parts`."""
    given = listed(values)
    if len(given) != len(parts):
        raise InputError(f"{name} needs {len(parts)} numbers ({','.join(parts)}), and has {len(given)}")
    return tuple(
        whole_number(f"{name} {part}", value, least=least) for part, value in zip(parts, given, strict=True)
    )


def one_of(what: str, value: object, choices: Sequence[Choice]) -> Choice:
    for choice in choices:
        if choice == str(value).strip().lower():
            return choice
    raise unknown_name(what, str(value), choices)


def does_not_fit(what: str, needed_bytes: int, memory: str, capacity_bytes: int) -> InputError:
    excess = needed_bytes - capacity_bytes
    exactly = "" if format_bytes(excess).endswith(" B") else f" ({excess:,} B)"
    return InputError(
        f"{what} needs {format_bytes(needed_bytes)} of {memory}, which holds {format_bytes(capacity_bytes)}:"
        f" {format_bytes(excess)}{exactly} too much"
    )


def describe_tile(sizes: Sequence[int] | None) -> str:
    """The user's tile, or what is left to blame when the search found none."""
    return f"the tile {'×'.join(map(str, sizes))}" if sizes else "even the smallest tile"
