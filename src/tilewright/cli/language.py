"""`--lang`, and commands whose help is put into words only once the language is known."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import click

from tilewright.core.errors import unknown_name
from tilewright.core.language import LANGUAGE_VARIABLE, LANGUAGES, language_named
from tilewright.core.messages import Message, current_reader, phrase, worded_for

# Click binds gettext's functions as it loads, and those read only compiled catalogues that the locale names.
_CLICK_MODULES = (click.core, click.decorators, click.exceptions, click.formatting, click.parser, click.types)


class Option(click.Option):
    def __init__(self, *arguments: Any, words: Message, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self._words = words

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        self.help = str(self._words)
        return super().get_help_record(ctx)


class Command(click.Command):
    """The context's `obj` is an ExitStack, which stays open until an error has been printed."""

    def __init__(self, *arguments: Any, words: Message, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.add_help_option = False
        self._words = words
        own: dict[str, Any] = {"cls": Option, "expose_value": False}
        click.option("--lang", metavar="|".join(LANGUAGES), words=Message("help.lang"), **own)(self)
        click.help_option(words=Message("help.help"), **own)(self)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A lenient reading comes first, so that `--lang` holds for a `--help` or a mistake before it."""
        lenient = click.Context(self, resilient_parsing=True, ignore_unknown_options=True)
        name = self.make_parser(lenient).parse_args(list(args))[0].get("lang")
        if isinstance(name, str):
            ctx.obj.enter_context(_in_language(name))
        if current_reader().language != "en":
            _translate_click(ctx.obj)
        return super().parse_args(ctx, args)

    def get_short_help_str(self, limit: int = 0) -> str:
        return str(self._words).partition("\n")[0]

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.help = str(self._words)
        super().format_help_text(ctx, formatter)


class Group(Command, click.Group):
    pass


@contextmanager
def _in_language(name: str) -> Iterator[None]:
    """For child processes too."""
    if not (language := language_named(name)):
        raise unknown_name(Message("cli.language"), name, LANGUAGES)
    earlier = os.environ.get(LANGUAGE_VARIABLE, "")
    os.environ[LANGUAGE_VARIABLE] = language
    try:
        with worded_for(replace(current_reader(), language=language)):
            yield
    finally:
        os.environ[LANGUAGE_VARIABLE] = earlier


def _translate_click(stack: ExitStack) -> None:
    from tilewright.report.columns import width_of

    replacements = {"_": _gettext, "ngettext": _ngettext, "term_len": width_of, "wrap_text": _wrap_text}
    for module in _CLICK_MODULES:
        for name in replacements.keys() & vars(module):
            stack.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, replacements[name])


def _gettext(text: str) -> str:
    return phrase("click", text)


def _ngettext(singular: str, plural: str, count: int) -> str:
    return _gettext(singular if count == 1 else plural)


def _wrap_text(
    text: str, width: int, initial_indent: str = "", subsequent_indent: str = "", **_: object
) -> str:
    """As in Click, a paragraph that starts with a backspace keeps its lines."""
    from tilewright.report.columns import wrapped

    return "\n\n".join(
        "\n".join(initial_indent + line for line in paragraph.splitlines()[1:])
        if paragraph.startswith("\b")
        else wrapped(paragraph, width, initial_indent, subsequent_indent)
        for paragraph in text.split("\n\n")
    )
