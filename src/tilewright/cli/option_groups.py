"""Options that several commands share, declared once.

A function under `@option_group` makes one value from some options. A command under `@with_option_groups`
takes a parameter of that value's type, and gets all those options on its command line.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

Maker = TypeVar("Maker", bound=Callable[..., object])

_MAKER_OF: dict[object, Callable[..., object]] = {}


def option_group(maker: Maker) -> Maker:
    _MAKER_OF[inspect.signature(maker).return_annotation] = maker
    return maker


def with_option_groups(command: Callable[..., int]) -> Callable[..., int]:
    own = inspect.signature(command).parameters.values()
    groups = {each.name: _MAKER_OF[each.annotation] for each in own if each.annotation in (*_MAKER_OF,)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def expanded(**values: object) -> int:
        made = {
            name: group(**{key: values.pop(key) for key in members[name]}) for name, group in groups.items()
        }
        return command(**values, **made)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for each in own
        for parameter in (members[each.name].values() if each.name in groups else [each])
    ]
    # Typer reads a command's options from these two.
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
