"""Reading a compiler's command line, as far as the driver needs it."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tilewright.core.errors import InputError
from tilewright.source.includes import plain_path

_LANGUAGES = {
    **dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".C"), "c++"),
    **{".asc": "asc", ".cce": "cce", ".aicpu": "aicpu"},
}
# Their value is joined to them, or is the next word.
_JOINED = ("-isystem", "-iquote", "-idirafter", "-MF", "-MT", "-MQ", "-I", "-D", "-U", "-L", "-o", "-x")
_SEPARATE = (
    *("-include", "-imacros", "-isysroot", "-mllvm", "-Xclang", "-Xlinker", "-Xpreprocessor", "-Xassembler"),
    *("-l", "-z", "-u", "-T", "-target", "--param", "--npu-arch", "--npu-soc", "--cce-aicore-arch"),
)


@dataclass(frozen=True)
class Argument:
    """`option` is empty for an input file, and only that has a `language`. `words` say it to a compiler."""

    option: str
    value: str
    words: tuple[str, ...]
    language: str = ""


@dataclass(frozen=True)
class CommandLine:
    """It has no `-x`: each input knows its language."""

    arguments: tuple[Argument, ...]
    folder: Path

    def has(self, *options: str) -> bool:
        return any(each.option in options for each in self.arguments)

    def values(self, *options: str) -> list[str]:
        return [each.value for each in self.arguments if each.option in options]

    def last(self, *options: str) -> str | None:
        return next(reversed(self.values(*options)), None)

    def path(self, name: str) -> Path:
        return plain_path(self.folder / name)

    def defines(self) -> dict[str, str]:
        macros: dict[str, str] = {}
        for each in self.arguments:
            name, has_text, text = each.value.partition("=")
            if each.option == "-D":
                macros[name] = text if has_text else "1"
            elif each.option == "-U":
                macros.pop(name, None)
        return macros


def read_command_line(words: Sequence[str], folder: Path) -> CommandLine:
    arguments, chosen = [], "none"
    for each in _arguments(_with_response_files(words, folder)):
        if each.option == "-x":
            chosen = each.value
        elif each.option:
            arguments.append(each)
        elif chosen == "none":
            arguments.append(replace(each, language=_LANGUAGES.get(Path(each.value).suffix, "")))
        else:
            arguments.append(replace(each, words=("-x", chosen, each.value), language=chosen))
    return CommandLine(tuple(arguments), folder)


def words_of(arguments: Sequence[Argument]) -> list[str]:
    """An `-x` holds until the next one."""
    words, is_chosen = [], False
    for each in arguments:
        if not each.option:
            was_chosen, is_chosen = is_chosen, len(each.words) > 1
            words += ["-x", "none"] * (was_chosen and not is_chosen)
        words += each.words
    return words


def _with_response_files(words: Sequence[str], folder: Path) -> Iterator[str]:
    for word in words:
        held = [word]
        if word.startswith("@"):
            with suppress(OSError, ValueError):  # The compiler then takes it for a file's name.
                held = shlex.split(os.fsdecode((folder / word[1:]).read_bytes()))
        yield from held


def _arguments(words: Iterator[str]) -> Iterator[Argument]:
    for word in words:
        if word in _JOINED or word in _SEPARATE:
            if (value := next(words, None)) is None:
                raise InputError("driver.no_value", option=word)
            yield Argument(word, value, (word, value))
        elif option := next(filter(word.startswith, _JOINED), None):
            yield Argument(option, word.removeprefix(option), (word,))
        elif word.startswith("-") and word != "-":
            option, _, value = word.partition("=")
            yield Argument(option, value, (word,))
        else:
            yield Argument("", word, (word,))
