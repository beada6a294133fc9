"""A test's steps, from the commands that its run.sh would start."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tilewright.core.text import is_file
from tilewright.project.scripts import GENERATOR_NAME, VERIFIER_NAME, read_script
from tilewright.project.shell import Command, Shell
from tilewright.project.shell_words import ARGUMENT, ARGUMENT_MARK, UNKNOWN
from tilewright.project.steps import (
    USER_ARGUMENTS,
    Environment,
    FileCommand,
    Script,
    Start,
    Steps,
    repository_of,
)
from tilewright.source.includes import plain_path

_PYTHON = re.compile(r"(?:.*/)?python[\d.]*")
_WRAPPERS = ("timeout", "msprof", "mssanitizer", "time", "exec", "env", "stdbuf", "taskset", "nohup")
_NOT_UNDERSTOOD = re.compile(rf"{UNKNOWN}|[*?]|\{{.*,.*\}}|.{ARGUMENT}|{ARGUMENT}..")
# These would point the program at the vendor's tools, or at its author's computer.
_NOT_PASSED_ON = re.compile(r"PATH|HOME|PYTHONHOME|TMPDIR|BASH_ENV|(?:LD|_?ASCEND|TILEWRIGHT)_\w*")
_FILE_COMMANDS = {"cp": "cp", "ln": "cp", "mv": "mv", "mkdir": "mkdir"}


def steps_of(run_sh: Path, root: Path, main_name: str) -> Steps | None:
    """None if it starts no script and no program. `main_name` is that of the source with `main`."""
    return _Reader(run_sh, root).steps(main_name)


class _Reader:
    def __init__(self, run_sh: Path, root: Path) -> None:
        self._run_sh, self._root, self._repository = run_sh, root, repository_of(root)
        self._shell = Shell(run_sh, root, self._repository)
        self._unread: list[str] = []
        self._passed_on: list[str] = []

    def steps(self, main_name: str) -> Steps | None:
        commands = [replace(each, words=_unwrapped(each.words)) for each in self._shell.commands]
        program = self._program_among(commands, main_name)
        starts: list[Start] = []
        generators: list[Script] = []
        verifiers: list[Script] = []
        before: list[FileCommand] = []
        generator_files: set[Path] = set()
        for command in commands:
            if found := self._script_of(command):
                file, words = found
                arguments, environment = self._arguments(words), _environment(command)
                script = Script(file, arguments, command.directory, environment, tuple(before))
                before = []
                generates = not starts or file in generator_files or GENERATOR_NAME.match(file.name)
                if generates and not VERIFIER_NAME.match(file.name):
                    generator_files.add(file)
                    generators = _with(generators, script)
                elif starts:
                    starts[-1] = replace(starts[-1], verifiers=tuple(_with(starts[-1].verifiers, script)))
                else:
                    verifiers = _with(verifiers, script)
            elif self._is_program(command) and Path(command.words[0]).name == program:
                start = Start(
                    directory=command.directory,
                    arguments=self._arguments(command.words[1:]),
                    environment=_environment(command),
                    generators=tuple(generators),
                    before=tuple(before),
                )
                # Such a start is the same one under a profiler, or in another branch.
                is_repeat = not generators and any(each.arguments == start.arguments for each in starts)
                starts += [start] * (not is_repeat)
                generators, before = [], []
            elif done := self._file_command(command):
                before.append(done)
        if not starts and not generators and not verifiers:
            return None
        if not starts:
            directory = generators[0].directory if generators else self._root
            starts = [Start(directory=directory, generators=tuple(generators), before=tuple(before))]
        if not any(start.verifiers for start in starts):
            starts[-1] = replace(starts[-1], verifiers=tuple(verifiers))
        first, *later = dict.fromkeys(starts)
        unread = tuple(dict.fromkeys(self._unread))
        return Steps(**vars(first), later=tuple(later), default_arguments=self._defaults(), unread=unread)

    def _program_among(self, commands: Sequence[Command], main_name: str) -> str | None:
        """Of several executables, the one named after the source, or else the last before the check."""
        names: list[str] = []
        checked = None
        for command in commands:
            if found := self._script_of(command):
                checked = checked or (names[-1] if names and VERIFIER_NAME.match(found[0].name) else None)
            elif self._is_program(command):
                names.append(Path(command.words[0]).name)
        if main_name in names:
            return main_name
        return checked or next((name for name in names if "tiling" not in name), names[0] if names else None)

    def _is_program(self, command: Command) -> bool:
        word = command.words[0]
        is_inside = plain_path(command.directory / word).is_relative_to(self._repository)
        is_built = "/" in word and not word.startswith(UNKNOWN) and not word.endswith((".sh", ".run", ".py"))
        return is_built and is_inside and not _PYTHON.fullmatch(word)

    def _script_of(self, command: Command) -> tuple[Path, Sequence[str]] | None:
        words = list(command.words)
        if _PYTHON.fullmatch(words[0]):
            words.pop(0)
            while words and words[0] in ("-u", "-B", "-O"):
                words.pop(0)
        file = plain_path(command.directory / words[0]) if words else self._root
        is_own = file.suffix == ".py" and file.is_relative_to(self._repository) and is_file(file)
        is_for_building = file.name == "setup.py" or file.parent.parts[-2:] == ("cmake", "util")
        return (file, words[1:]) if is_own and not is_for_building else None

    def _file_command(self, command: Command) -> FileCommand | None:
        name, *words = command.words
        words = [word for word in words if not word.startswith("-")]
        paths = tuple(plain_path(command.directory / word) for word in words)
        is_known = not any(UNKNOWN in word or ARGUMENT in word for word in words)
        is_inside = all(path.is_relative_to(self._repository) for path in paths)
        is_wanted = name in _FILE_COMMANDS and paths and is_known and is_inside
        return FileCommand(_FILE_COMMANDS[name], paths) if is_wanted else None

    def _arguments(self, words: Sequence[str]) -> tuple[str, ...]:
        """They end before one that is not understood, since those after it would be taken for it."""
        defaults, kept = self._shell.defaults, []
        for word in words:
            if ARGUMENT_MARK.fullmatch(word):
                self._passed_on.append(word)
                kept.append(USER_ARGUMENTS)
                continue
            filled = ARGUMENT_MARK.sub(lambda mark: defaults.get(mark[0], mark[0]), word)
            if _NOT_UNDERSTOOD.search(filled):
                self._unread.append(filled.replace(UNKNOWN, "").replace(ARGUMENT, "$"))
                return tuple(kept[:-1] if kept and re.fullmatch(r"--?[a-zA-Z][\w-]*", kept[-1]) else kept)
            kept.append(filled)
        return tuple(kept)

    def _defaults(self) -> tuple[str, ...]:
        """Where the script has none, the first example of its use gives them."""
        marks = [mark for mark in dict.fromkeys(self._passed_on) if mark[1].isdigit()]
        values = self._shell.defaults
        if any(mark not in values for mark in marks):
            values = self._example(max(int(mark[1]) for mark in marks)) | values
        return tuple(values[mark] for mark in marks) if all(mark in values for mark in marks) else ()

    def _example(self, length: int) -> dict[str, str]:
        words = rf"((?: +[a-z0-9][\w.-]*){{{length}}})(?!\S)"
        use = re.compile(rf"(?:\b(?:ba)?sh +|\./){re.escape(self._run_sh.name)}{words}", re.ASCII)
        for file in (self._run_sh, *sorted(self._root.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*.md"))):
            if found := use.search(read_script(file).replace('"', " ").replace("`", " ")):
                return {f"{ARGUMENT}{at}": each for at, each in enumerate(found[1].split(), 1)}
        return {}


def _with(scripts: Sequence[Script], script: Script) -> list[Script]:
    return list(dict.fromkeys([*scripts, script]))


def _unwrapped(words: tuple[str, ...]) -> tuple[str, ...]:
    """The command that `timeout`, the vendor's profiler or the like is asked to run."""
    if Path(words[0]).name not in _WRAPPERS:
        return words
    for position, word in enumerate(words[1:], 1):
        if word.startswith("--application=") and (command := word.partition("=")[2].split()):
            return (command[0] if "/" in command[0] else f"./{command[0]}", *command[1:])
        is_value = "=" in word or words[position - 1] in ("--output", "-o")
        if ("/" in word and not is_value) or _PYTHON.fullmatch(word):
            return words[position:]
    return words


def _environment(command: Command) -> Environment:
    return tuple(
        (name, value)
        for name, value in command.environment.items()
        if re.fullmatch(r"\w+", name)
        and not (_NOT_PASSED_ON.fullmatch(name) or UNKNOWN in value or ARGUMENT in value)
    )
