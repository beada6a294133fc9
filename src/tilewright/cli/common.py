"""What all commands share: declaring options, reading their words, and the way a command ends.

Every `help` is a message, or the id of one, in the catalogue's help.toml.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import click

from tilewright.chips import DEFAULT_CHIP
from tilewright.cli.language import Command, Option
from tilewright.core.errors import EXIT_CODES, InputError, Status
from tilewright.core.messages import Message
from tilewright.core.path_text import as_utf8

JSON_SCHEMA_VERSION = 1

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]


def command(help: str, group: Any = click) -> Callable[[Callable[..., int]], click.Command]:
    """The command has its function's name, and the function returns the exit code."""
    return group.command(cls=Command, words=Message(help))  # type: ignore[no-any-return]


def option(
    names: str,
    metavar: str,
    help: str | Message,
    *,
    parse: Callable[[Any], object] | None = None,
    **settings: Any,
) -> Decorator[Function]:
    """`names` are the flags, and the API's keyword if that differs. `parse` makes the keyword's value."""
    if parse:
        settings["callback"] = lambda _context, _option, given: None if given in (None, ()) else parse(given)
    words = Message(help) if isinstance(help, str) else help
    return click.option(
        *names.split(), cls=Option, metavar=metavar, words=words, show_default=True, **settings
    )


def number(names: str, help: str, **settings: Any) -> Decorator[Function]:
    return option(names, "N", help, type=int, **settings)


def numbers(flag: str, metavar: str, help: str, **settings: Any) -> Decorator[Any]:
    """`1,3,224,224`, or `1x3x224x224` as a plan prints it."""

    def parse(text: str) -> list[int]:
        try:
            return [int(part) for part in re.split(r"[,xX×]", text.strip("[]() "))]
        except ValueError:
            raise InputError("cli.not_numbers", flag=flag, text=text) from None

    return option(flag, metavar, help, parse=parse, **settings)


def flag(names: str, help: str, **settings: Any) -> Decorator[Function]:
    return click.option(*names.split(), cls=Option, is_flag=True, words=Message(help), **settings)


def together(*options: Decorator[Any]) -> Decorator[Function]:
    """Several options as one decorator."""

    def decorate(function: Function) -> Function:
        for each in reversed(options):
            function = each(function)
        return function

    return decorate


json_option: Decorator[Any] = flag("--json as_json", "help.json")
chip_option: Decorator[Any] = option("--chip", "NAME|FILE", Message("help.chip", default=DEFAULT_CHIP))


def given(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Without the options that were left out, so that the API's defaults hold."""
    return {name: value for name, value in keywords.items() if value not in (None, ())}


def require_only_one(flags: Mapping[str, object]) -> None:
    if len(chosen := [name for name, value in flags.items() if value]) > 1:
        raise InputError("cli.only_one_of", options=chosen)


def assignments(flag: str, words: Iterable[str]) -> dict[str, str]:
    """`NAME=VALUE` words by name."""
    values = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not (equals and name.strip()):
            raise InputError("cli.not_an_assignment", flag=flag, word=word)
        if name.strip() in values:
            raise InputError("cli.given_twice", flag=flag, name=name.strip())
        values[name.strip()] = value
    return values


def comma_separated(words: Iterable[str]) -> list[str]:
    return [item.strip() for word in words for item in word.split(",")]


def finish(
    status: Status, as_json: bool, body: Callable[[], Mapping[str, object]], text: Callable[[], str]
) -> int:
    """Print a result in the form that was asked for, and give the exit code."""
    if as_json:
        print_json(status, body())
    else:
        print(text())
    return EXIT_CODES[status]


def print_json(status: Status, body: Mapping[str, object]) -> None:
    """Print the one object that `--json` promises. JSON has no NaN or infinity, so they become null."""
    lenient = json.dumps({"schema": JSON_SCHEMA_VERSION, "status": status, **body}, ensure_ascii=False)
    print(json.dumps(json.loads(as_utf8(lenient), parse_constant=lambda _: None), indent=2))
