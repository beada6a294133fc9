"""Refusing an impossible request, with the limit that it breaks and by how much."""

from collections.abc import Sequence
from operator import index
from typing import Any, TypeVar

from tilewright.core.errors import InputError, unknown_name
from tilewright.core.messages import Message
from tilewright.core.units import format_bytes

MAX_DIMENSION = 2**31 - 1
MAX_VECTOR_LENGTH = 2**48

Choice = TypeVar("Choice", bound=str)


def whole_number(name: Message | str, value: Any, *, least: int = 1, most: int = MAX_DIMENSION) -> int:
    try:
        number = index(value)
    except TypeError:
        raise InputError("plan.error.not_whole", name=name, value=value) from None
    if number < least:
        raise InputError("plan.error.too_small", name=name, number=number, excess=least - number, least=least)
    if number > most:
        raise InputError("plan.error.too_large", name=name, number=number, excess=number - most, most=most)
    return number


def listed(values: Any) -> list[Any]:
    """The items of a list, tuple or array, or else the one value."""
    return list(values) if hasattr(values, "__iter__") and not isinstance(values, str) else [values]


def whole_numbers(
    name: Message | str, values: Any, parts: Sequence[str], *, least: int = 1
) -> tuple[int, ...]:
    """One number for each of `parts`."""
    given = listed(values)
    if len(given) != len(parts):
        raise InputError(
            "plan.error.number_count", needed=len(parts), parts=",".join(parts), given=len(given), name=name
        )
    return tuple(
        whole_number(Message("plan.quantity.part", name=name, part=part), value, least=least)
        for part, value in zip(parts, given, strict=True)
    )


def one_of(what: Message, value: object, choices: Sequence[Choice]) -> Choice:
    for choice in choices:
        if choice == str(value).strip().lower():
            return choice
    raise unknown_name(what, str(value), choices)


def does_not_fit(what: Message, needed_bytes: int, memory: str, capacity_bytes: int) -> InputError:
    excess = needed_bytes - capacity_bytes
    return InputError(
        "plan.error.does_not_fit",
        needed=needed_bytes,
        capacity=capacity_bytes,
        is_rounded=not format_bytes(excess).endswith(" B"),
        what=what,
        memory=memory,
        excess=excess,
    )


def describe_tile(sizes: Sequence[int] | None) -> Message:
    """The user's tile, or what is left to blame when the search found none."""
    return (
        Message("plan.subject.tile", tile="×".join(map(str, sizes)))
        if sizes
        else Message("plan.subject.smallest_tile")
    )
