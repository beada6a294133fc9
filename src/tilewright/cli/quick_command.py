"""A command that starts without pydantic.

Typer converts every argument with pydantic, which takes as long to load as NumPy: a quarter of a whole
small `run`. Plain values need none of it. Anything else, and every error message, is still left to Typer,
as is everything if Typer stops asking its parameters for `get_runtime_param`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from typer.core import TyperCommand


class QuickCommand(TyperCommand):
    """For `@app.command(cls=QuickCommand)`, where no option has a parser, bounds or a check of its path."""

    def get_params(self, ctx: Any) -> list[Any]:
        parameters: list[Any] = super().get_params(ctx)
        for parameter in parameters:
            typers_own = getattr(parameter, "get_runtime_param", None)
            if typers_own and not isinstance(typers_own, _PlainConverter):
                parameter.get_runtime_param = _PlainConverter(typers_own)
        return parameters


class _PlainConverter:
    def __init__(self, typers_own: Callable[[], Any]) -> None:
        self._typers_own = typers_own

    def __call__(self) -> "_PlainConverter":
        return self

    def coerce(self, value: Any, param: Any, ctx: object) -> object:
        is_list = param.multiple or param.nargs == -1
        if value is None:
            return () if is_list else None
        wanted = param.type_descriptor.annotation
        try:
            return [_plain(each, get_args(wanted)[0]) for each in value] if is_list else _plain(value, wanted)
        except ValueError:
            return self._typers_own().coerce(value, param=param, ctx=ctx)


def _plain(value: object, wanted: Any) -> object:
    if wanted in (str, int, float, Path):
        return wanted(value)
    if value in get_args(wanted):  # One of a Literal's words.
        return value
    raise ValueError
