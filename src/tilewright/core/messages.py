"""A message is an id with named arguments. It is put into words only when it is shown.

The words of `area.name` are the key `name` of catalogue/en/area.toml; core/templates.py gives their syntax,
and core/translations.py the other languages. An entry that differs by caller has the two keys `name.cli` and
`name.python`.
"""

import os
import re
from collections.abc import Iterator, Mapping, MappingView
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, reduce
from string import Formatter
from typing import Any, Literal

from tilewright.core.language import language_of
from tilewright.core.templates import LIST_STYLES, forms_in, is_count
from tilewright.core.toml import parse_toml
from tilewright.core.translations import CATALOGUE, translations, with_texts
from tilewright.core.units import format_bytes, format_us

_CHINESE = "[^\0-\u2fff]"
_NEEDLESS_SPACE = re.compile(f"{_CHINESE}( \0 ?|\0 ){_CHINESE}|\u3002\0 ")  # Or after a full stop.
# The Python keywords that are not the option's own name.
_KEYWORDS = {
    "--ref": "reference",
    "--input": "inputs",
    "--from": "from_file",
    "--output": "outputs",
    "--attr": "attrs",
    "--dim": "dims",
    "--op-path": "op_paths",
    "-D": "defines",
    "-I": "include_dirs",
}


@dataclass(frozen=True)
class Reader:
    """Whom the words are for. `caller` decides whether an option reads `--timeout` or `timeout=`."""

    language: str = "en"
    caller: Literal["cli", "python"] = "python"


_reader = Reader(language_of(os.environ))


def current_reader() -> Reader:
    return _reader


@contextmanager
def worded_for(reader: Reader) -> Iterator[None]:
    """Holds for every thread of the process."""
    global _reader
    earlier, _reader = _reader, reader
    try:
        yield
    finally:
        _reader = earlier


@contextmanager
def on_command_line() -> Iterator[None]:
    with worded_for(replace(_reader, caller="cli")):
        yield


class Message:
    """`str` gives its words. An argument may be another message, an error, or a list of them."""

    def __init__(self, id: str, /, **arguments: object) -> None:
        self.id = id
        self.arguments = {name: _kept(value) for name, value in arguments.items()}

    def __str__(self) -> str:
        try:
            template = template_of(self.id)
        except (OSError, LookupError, TypeError, ValueError):
            return self.id  # Users' code raises our errors with words of its own.
        return fill(template, self.arguments)

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __repr__(self) -> str:
        return f"Message({self.id!r}{''.join(f', {k}={v!r}' for k, v in self.arguments.items())})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and (self.id, self.arguments) == (other.id, other.arguments)

    def __hash__(self) -> int:
        return hash(self.id)


def say(id: str, /, **arguments: object) -> str:
    """A message's words at once, for a report or for a text field of a result."""
    return str(Message(id, **arguments))


def _kept(value: object) -> object:
    """In a form that can be pickled, and read more than once."""
    if isinstance(value, BaseException):
        ours = getattr(value, "message", None)
        return ours if isinstance(ours, Message) else str(value)
    return tuple(value) if isinstance(value, Iterator | MappingView) else value  # type: ignore[arg-type]


def entries_of(area: str) -> dict[str, Any]:
    return _read(_reader.language, area)


@cache
def _read(language: str, area: str) -> dict[str, Any]:
    entries = parse_toml((CATALOGUE / "en" / f"{area}.toml").read_text(encoding="utf-8"))
    if known := translations(language, area):
        entries = with_texts(entries, area, lambda id, english: known.get((id, english), english))
    return entries


def phrase(area: str, english: str) -> str:
    """Words that come from other code, and so have no id."""
    return translations(_reader.language, area).get((None, english), english)


def template_of(id: str) -> str:
    area, *keys = id.split(".")
    entry: Any = entries_of(area)
    for key in keys:
        entry = entry[key]
    return for_caller(entry)


def for_caller(entry: str | Mapping[str, str]) -> str:
    return entry if isinstance(entry, str) else entry[_reader.caller]


def fill(template: str, arguments: Mapping[str, Any]) -> str:
    formatter, pieces = Formatter(), []
    for text, field, spec, conversion in formatter.parse(template):
        pieces.append(text)
        if field is None:
            continue
        if field.startswith("-"):
            pieces.append(option(field))
        else:
            value = formatter.convert_field(formatter.get_field(field, (), arguments)[0], conversion)
            pieces.append(_formatted(value, spec or "", arguments))
    return reduce(_joined, pieces, "")


def _joined(before: str, after: str) -> str:
    """Chinese has a space beside a Latin word and none between its own, and an argument may be either."""
    if not before.isascii() and _NEEDLESS_SPACE.search(before[-2:] + "\0" + after[:2]):
        return before.removesuffix(" ") + after.removeprefix(" ")
    return before + after


def option(flag: str) -> str:
    if _reader.caller == "cli":
        return flag
    return _KEYWORDS.get(flag, flag.lstrip("-").replace("-", "_")) + "="


def _formatted(value: Any, spec: str, arguments: Mapping[str, Any]) -> str:
    if spec.startswith("?"):
        return fill(forms_in(spec)[not value], arguments)
    if is_count(spec):
        count = value if isinstance(value, int | float) else len(value)
        return fill(forms_in(spec)[0 if count == 1 else -1].replace("#", f"{count:,}"), arguments)
    if spec.startswith("@"):
        return fill(template_of(f"{spec[1:]}.{value}"), arguments)
    if spec in LIST_STYLES:
        between, before_last = entries_of("lists")[spec]
        pieces = [piece for each in value for piece in (between, str(each))][1:]
        if len(pieces) > 1:
            pieces[-2] = before_last
        return reduce(_joined, pieces, "")
    if spec in ("bytes", "us"):
        return format_bytes(value) if spec == "bytes" else format_us(value)
    return format(value, spec)
