"""Running a project's own Python scripts, and telling from what a check prints whether it passed."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tilewright.core.errors import InputError
from tilewright.project import Script
from tilewright.project.includes import shown_path
from tilewright.project.model import USER_ARGUMENTS
from tilewright.run.child import Child
from tilewright.run.program_scratch import Scratch
from tilewright.run.settings import RunSettings

LEAST_SCRIPT_SECONDS = 30.0  # A short --timeout is meant for the kernel, and importing torch is slow.
_MISSING_MODULE = re.compile(r"^(?:ModuleNotFound|Import)Error: No module named '?([\w.]+)", re.MULTILINE)
_COUNTS_NONE = re.compile(
    r"\b(?:0|no|zero) (?:\w+ )?(?:fail|wrong|mismatch)\w*|(?:fail|wrong|mismatch)[\w ]*[:=] *0(?![.\d]*[1-9])"
)
_VERIFIER_FAILURE = re.compile(
    r"\[error\]|^error[:!]|result error|\bfail(?:s|ed|ure)?\b|\bnot pass|失败|不通过"
)
# A verifier that tolerates a few mismatches may use these words on its way to a pass.
_VERIFIER_DOUBT = re.compile(
    r"\bnot (?:match|equal|close)|\b(?:wrong|incorrect|mismatch)\b|^false$|不一致|错误"
)
_VERIFIER_SUCCESS = re.compile(r"\b(?:pass|success)|通过|成功")
_PROGRAM_FAILURE = re.compile(
    r"\[fail(?:ed)?\]|^fail(?:ed)?\W*$|\b(?:test|check|verif\w+|accuracy|compare)\b.{0,40}\bfail|result error"
)
_PROGRAM_SUCCESS = re.compile(
    r"\[(?:success|pass(?:ed)?)\]|^pass(?:ed)?\W*$|\b(?:test|check|verif\w+|accuracy|compare)\b.{0,40}\b(?:pass|success)"
)
_MOST_LINES_QUOTED = 6
_MOST_LINE_LENGTH = 200


@dataclass(frozen=True)
class ScriptEnd:
    command: str
    exit_code: int | None
    printed: str


def find_python(python: str | Path | None) -> str:
    found = shutil.which(os.path.expanduser(python or sys.executable))  # noqa: PTH111
    if not found:
        raise InputError(f"--python names {python}, which is not a program")
    return str(Path(found).absolute())


def with_user_arguments(words: Sequence[str], arguments: Sequence[str]) -> list[str]:
    """The user's arguments go where run.sh passes on its own first one."""
    at = words.index(USER_ARGUMENTS) if USER_ARGUMENTS in words else None
    fixed = [word for word in words if USER_ARGUMENTS not in word]
    return fixed if at is None else [*fixed[:at], *arguments, *fixed[at:]]


def run_script(
    script: Script, scratch: Scratch, python: str, settings: RunSettings, arguments: Sequence[str]
) -> ScriptEnd:
    words = with_user_arguments(scratch.words(script.arguments), arguments)
    name = shown_path(script.file)
    limits = replace(
        settings, timeout_seconds=max(settings.timeout_seconds, LEAST_SCRIPT_SECONDS), debug_at=()
    )
    argv = [python, str(scratch.place_of(script.file)), *words]
    environment = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}
    with Child(argv, limits, cwd=scratch.place_of(script.directory), environment=environment) as child:
        outcome = child.run_to_end()
    kinds = {fault.kind for fault in outcome.faults}
    if "child.timeout" in kinds:
        raise InputError(f"{name} did not end within {limits.timeout_seconds:g} s; allow more with --timeout")
    if "limit.process-memory" in kinds:
        raise InputError(f"{name} needs more memory than --max-memory allows")
    if child.exit_code and (missing := _MISSING_MODULE.search(outcome.printed)):
        raise InputError(
            f"{name} imports {missing[1]}, which {python} does not have; "
            "install it, or name another interpreter with --python"
        )
    printed = outcome.printed.replace(str(scratch.copy), str(scratch.original))
    command = " ".join([script.file.name, *words]).replace(f"{scratch.copy}/", "")
    return ScriptEnd(command, child.exit_code, printed)


def verifier_failed(end: ScriptEnd) -> bool:
    if end.exit_code != 0 or _says(_VERIFIER_FAILURE, end.printed):
        return True
    return _says(_VERIFIER_DOUBT, end.printed) and not _says(_VERIFIER_SUCCESS, end.printed)


def program_verdict(printed: str) -> bool | None:
    """What a program says of its own result; None if it says nothing."""
    return False if _says(_PROGRAM_FAILURE, printed) else _says(_PROGRAM_SUCCESS, printed) or None


def last_lines(printed: str) -> str:
    lines = [line[:_MOST_LINE_LENGTH] for line in printed.splitlines() if line.strip()]
    return "\n".join(lines[-_MOST_LINES_QUOTED:]) or "it printed nothing"


def _says(pattern: re.Pattern[str], printed: str) -> bool:
    lines = (line.strip()[:_MOST_LINE_LENGTH].lower() for line in set(printed.splitlines()))
    return any(pattern.search(line) and pattern.search(_COUNTS_NONE.sub("", line)) for line in lines)
