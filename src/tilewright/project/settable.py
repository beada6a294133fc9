"""Whether a project's sources let `-D NAME=VALUE` have its way, or NAME is a tiling field."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tilewright.core.errors import InputError
from tilewright.project.model import AnyProject, KernelProject, OperatorProject
from tilewright.source.includes import read_with_includes, shown_path
from tilewright.source.lexing import code_of, line_at

_CONDITIONAL = rb"^[ \t]*#[ \t]*(?P<keyword>if|el|endif)\w*(?P<condition>.*)"
_MACRO = rb"^[ \t]*#[ \t]*define[ \t]+%s\b"
_CONSTANT = rb"\b(?:constexpr|const)\b[^;(){}=#]*?\b%s\s*(?:=(?!=)|\{)"
_GUARD = re.compile(rb"[ \t]*#[ \t]*ifndef[ \t]+(\w+)\s*#[ \t]*define[ \t]+\1[ \t]*$", re.MULTILINE)


def require_settable(project: AnyProject, names: Sequence[str], include_dirs: Sequence[Path]) -> None:
    files = read_with_includes(_sources(project), [*include_dirs, *_include_dirs(project)])
    codes = {path: code_of(source) for path, source in files.items()}
    for name in names:
        word = re.escape(name.encode())
        for path, code in codes.items():
            for line, is_macro in _unconditional_definitions(code, word):
                raise InputError(
                    "project.not_settable", file=shown_path(path), line=line, name=name, is_macro=is_macro
                )
        if not any(re.search(rb"\b%s\b" % word, code) for code in codes.values()):
            raise InputError("project.macro_unused", name=name, defaults=_with_defaults(codes))


def is_tiling_field(project: AnyProject, name: str, include_dirs: Sequence[Path]) -> bool:
    """Whether an operator's code sets a member of this name, and no directive tests it."""
    if isinstance(project, KernelProject) or not (isinstance(project, OperatorProject) or project.operators):
        return False
    files = read_with_includes(_sources(project), [*include_dirs, *_include_dirs(project)])
    code, word = b"\n".join(map(code_of, files.values())), re.escape(name.encode())
    is_set = re.search(rb"(?:\.|->)\s*(?:set_%s\s*\(|%s\s*=(?!=))" % (word, word), code)
    return bool(is_set) and not re.search(rb"#[ \t]*(?:el)?if.*\b%s\b" % word, code)


def _sources(project: AnyProject) -> list[Path]:
    if isinstance(project, KernelProject):
        return [project.kernel_source]
    if isinstance(project, OperatorProject):
        return [project.kernel_source, *project.host_sources]
    return [*project.sources, *(path for operator in project.operators for path in _sources(operator))]


def _include_dirs(project: AnyProject) -> list[Path]:
    operators = () if isinstance(project, (KernelProject, OperatorProject)) else project.operators
    return [folder for each in (project, *operators) for folder in each.include_dirs]


def _unconditional_definitions(code: bytes, word: bytes) -> Iterator[tuple[int, bool]]:
    """The line of each, and whether it is of a macro. An include guard is no condition."""
    pattern = b"|".join([_CONDITIONAL, b"(?P<macro>%s)" % (_MACRO % word), _CONSTANT % word])
    are_guards: list[bool] = []
    for match in re.finditer(pattern, code, re.MULTILINE):
        if match["keyword"] == b"if":
            guard = _GUARD.match(code, match.start())
            are_guards.append(bool(guard) and not re.search(rb"\b%s\b" % word, match["condition"]))
        elif match["keyword"]:
            are_guards[-1:] = [False] if match["keyword"] == b"el" else []
        elif all(are_guards):
            yield line_at(code, match.end()), bool(match["macro"])


def _with_defaults(codes: dict[Path, bytes]) -> list[str]:
    defaulted = re.compile(rb"#[ \t]*ifndef[ \t]+(\w+)\s*#[ \t]*define[ \t]+\1[ \t]+\S")
    return sorted({name.decode() for code in codes.values() for name in defaulted.findall(code)})
