"""From pages of compiler output to the user's own lines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from pathlib import Path

from tilewright.build.rewriter import ADDRESS_SPACE, rewrite
from tilewright.build.suggestions import nearest_names, signatures
from tilewright.build.vendor import is_missing_header, is_missing_name, missing_member
from tilewright.core.errors import InputError, TilewrightError, UnsupportedError
from tilewright.core.findings import Finding, Location
from tilewright.core.messages import Message, phrase
from tilewright.core.path_text import printed_path
from tilewright.source.includes import shown_path

_MAX_ERRORS_SHOWN = 3
_MAX_SIGNATURES = 12
_MAX_LINE_LENGTH = 300
_LOCATED = re.compile(r"(?P<file>\S.*?):(?P<line>\d+)(?::(?P<column>\d+))?: +(?P<text>.*)")
_ERROR = re.compile(r"(?:fatal )?error: (.*)|(sorry, unimplemented: .*)")
_CLANG_CONTEXT = ("note: in instantiation", "note: while substituting", "note: in expansion of macro")
_TEMPLATE_BINDINGS = re.compile(r" \[with .*\]| \{aka '[^']*'\}| \[-[fW][\w+=-]+\]")
_MISSING_HEADER = re.compile(r"(.+): No such file or directory|'(.+)' file not found.*")
_NAME = r"'(?:[\w:]*::)?(?P<name>\w+)'"
_SCOPE = r"'(?:const |class |struct )*(?P<scope>[^']*)'"
_MISSING_NAME = [
    re.compile(pattern)
    for pattern in (
        rf"{_NAME} (?:is not a member of|in (?:namespace )?(?=')) ?{_SCOPE}",
        rf"{_SCOPE}\}}? has no (?:non-static data )?member named {_NAME}",
        rf"field designator {_NAME} does not refer to any field in type (?:'[^']*' \(aka )?{_SCOPE}",
        rf"no (?:member|type|template|class template) named {_NAME} in (?:namespace )?{_SCOPE}",
        rf"{_NAME} (?:was not declared|has not been declared|does not name|is not a namespace-name)",
        rf"(?:undeclared identifier|unknown type name|no template named|there are no arguments to) {_NAME}",
    )
]
_SUGGESTION = re.compile(r"; did you mean '(?:[\w:]*::)?(\w+)'\?")
_LAUNCH = re.compile(r"TypedLaunch<([^']*?) ?>[)']")
_MISMATCH = re.compile(r"no matching |call (?:to|of) |too (?:few|many) arguments|cannot |could not |invalid ")
_CANDIDATE = re.compile(r"note: +(?:candidate(?::| func| templ| \d+:)|.*declared here|initializing argument)")
_CALLEE = re.compile(
    r"(?:call to|call of overloaded|to function|argument \d+ of) '(?:[^'(]*?[ :])?(\w+)(?:<[^'(]*>)?[(']"
    r"|'(\w+)' declared here"
)
# A missing macro or template often shows only as bad syntax on its line.
_SYNTAX = re.compile(
    r"expected |.* requires a type specifier|a type specifier is required|variable or field "
)
_VENDOR_WORD = re.compile(r"\b(?:AscendC::(\w+)|([A-Z][A-Z0-9]*_\w+)\s*\()")
_REDEFINITION = re.compile(r"redefinition of |cannot be (?:overloaded|redeclared)")
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )([^'\n]+)")
_DEFINED_TWICE = re.compile(r"(?:multiple definition of [`']|duplicate symbol: )([^'\n]+)")


class CompileError(InputError):
    """The compiler refused the user's code."""


@dataclass(frozen=True)
class _Error:
    """`file` is the user's, wherever the compiler's trail led back to one."""

    text: str
    file: Path
    line: int
    byte_column: int = field(compare=False)
    notes: Sequence[re.Match[str]] = field(compare=False)


def compile_error(printed: str, files: Mapping[Path, bytes], extension: str = "") -> TilewrightError:
    """`files` are the user's files that the compiler was given."""
    errors = list(dict.fromkeys(_errors_in(printed, files)))
    if not errors:
        refusal = CompileError("build.compiler_said", printed=_head(printed))
        refusal.findings = (Finding("compile-error", "error", _head(printed)),)
        return refusal
    missing = {name: error for error in reversed(errors) for name in _missing(error, files, extension)}
    if missing:
        names = list(reversed(missing))
        first = _located(missing[names[0]], Message("build.first_needed_here"), files)
        return UnsupportedError("build.not_provided", names=names, place=first)
    # Errors in other files follow from one of the user's, such as a missing bracket before an #include.
    errors = [error for error in errors if error.file in files] or errors
    hints = [_hint(error, files, extension) for error in errors]
    shown = [
        _located(error, _plain_text(error), files, hint)
        for error, hint in zip(errors[:_MAX_ERRORS_SHOWN], hints, strict=False)
    ]
    refusal = CompileError("build.does_not_compile", errors=shown, more=len(errors) - len(shown))
    refusal.findings = tuple(_finding(error, hint, files) for error, hint in zip(errors, hints, strict=True))
    return refusal


def link_error(printed: str) -> TilewrightError:
    if names := dict.fromkeys(_UNDEFINED.findall(printed)):
        return InputError("build.undefined_symbols", names=_shorten(", ".join(names)))
    if names := dict.fromkeys(_DEFINED_TWICE.findall(printed)):
        return InputError("build.duplicate_symbols", names=_shorten(", ".join(names)))
    return InputError("build.linker_said", printed=_head(printed))


def _file_of(located: re.Match[str]) -> Path:
    return Path(printed_path(located["file"]))


def _errors_in(printed: str, files: Mapping[Path, bytes]) -> Iterator[_Error]:
    located = [match for line in printed.splitlines() if (match := _LOCATED.fullmatch(line))]
    starts = [index for index, match in enumerate(located) if _ERROR.match(match["text"])]
    required_from: Sequence[re.Match[str]] = []
    for previous, index, following in zip([-1, *starts], starts, [*starts[1:], None], strict=False):
        # g++ says before an error, and only once, what instantiated its template; clang says so after it.
        trail = [match for match in located[previous + 1 : index] if "required from" in match["text"]]
        required_from = trail or required_from
        notes = [match for match in located[index:following] if match["text"].startswith(_CLANG_CONTEXT)]
        places = [located[index], *notes, *required_from]
        place = next((match for match in places if _file_of(match) in files), places[0])
        text = located[index]["text"].removeprefix("fatal ").removeprefix("error: ")
        column = int(place["column"] or 0)
        yield _Error(text, _file_of(place), int(place["line"]), column, located[index + 1 : following])


def _missing(error: _Error, files: Mapping[Path, bytes], extension: str) -> list[str | Message]:
    if header := _MISSING_HEADER.fullmatch(error.text):
        name = header[1] or header[2]
        return [Message("build.header", name=name)] if is_missing_header(name) else []
    if declined := re.search(r"static.assert.*?unsupported: ([^\"]*)", error.text):
        return [phrase("native", declined[1])]
    if _differs_in_address_space(error, files):
        return [Message("build.address_space_overloads")]
    for pattern in _MISSING_NAME:
        if match := pattern.search(error.text):
            name, scope = match["name"], match.groupdict().get("scope") or ""
            if member := missing_member(name, scope):
                return [member]
            return [name] if is_missing_name(name, scope, extension) else []
    words = _VENDOR_WORD.findall(_source_line(error, files)) if _SYNTAX.match(error.text) else []
    own = b"".join(files.values())
    return [
        name
        for name in map("".join, words)
        if is_missing_name(name, "", extension) and not re.search(rb"define\s+%s\b" % name.encode(), own)
    ]


def _differs_in_address_space(error: _Error, files: Mapping[Path, bytes]) -> bool:
    """Whether two definitions clash only because the host's types have no address spaces."""
    if not (_REDEFINITION.search(error.text) and error.notes):
        return False
    earlier = replace(error, file=_file_of(error.notes[0]), line=int(error.notes[0]["line"]))
    own, other = (ADDRESS_SPACE.findall(_source_line(each, files).encode()) for each in (error, earlier))
    return bool(own and other) and own != other


def _plain_text(error: _Error) -> str:
    text = _SUGGESTION.sub("", _TEMPLATE_BINDINGS.sub("", error.text))
    return _shorten(text.replace(", tilewright::Site", ""))


def _hint(error: _Error, files: Mapping[Path, bytes], extension: str) -> Message | None:
    if _MISSING_HEADER.fullmatch(error.text):
        return Message("build.header_not_found")
    if launch := _LAUNCH.search(error.text):
        return Message("build.kernel_parameters", types=launch[1])
    names = _SUGGESTION.findall(error.text)
    if missing := next(filter(None, (pattern.search(error.text) for pattern in _MISSING_NAME)), None):
        names += nearest_names(missing["name"], files, extension)
    if names:
        return Message("build.nearest_names", names=list(dict.fromkeys(names)))
    candidates = [note for note in error.notes if _CANDIDATE.match(note["text"])]
    callee = _CALLEE.search("\n".join([error.text, *(note["text"] for note in candidates)]))
    if not (callee and _MISMATCH.match(error.text)):
        return None
    places = [(_file_of(note), int(note["line"])) for note in candidates]
    found = signatures(callee[1] or callee[2], places, files)
    shown = [Message("build.signature", text=each) for each in found[:_MAX_SIGNATURES]]
    return Message("build.signatures", signatures=shown, more=len(found) - len(shown)) if found else None


def _finding(error: _Error, hint: Message | None, files: Mapping[Path, bytes]) -> Finding:
    location = Location(str(error.file), error.line, column=_column(error, files))
    words = re.sub(r"\n +", "\n  ", str(hint or ""))
    return Finding("compile-error", "error", _plain_text(error), hint=words, location=location)


def _column(error: _Error, files: Mapping[Path, bytes]) -> int | None:
    """The compiler counts the bytes of the rewritten line, and an editor the characters of the user's."""
    own = _source_line(error, files)
    if not (own and error.byte_column):
        return None
    read = rewrite(files[error.file]).split(b"\n")[error.line - 1]
    index, text = len(read[: error.byte_column - 1].decode(errors="replace")), read.decode(errors="replace")
    if text[:index] == own[:index]:
        return index + 1
    matcher = SequenceMatcher(None, text[:_MAX_LINE_LENGTH], own[:_MAX_LINE_LENGTH], autojunk=False)
    blocks = (each for each in matcher.get_matching_blocks() if index < each.a + each.size)
    return next((each.b + max(index - each.a, 0) + 1 for each in blocks), None)


def _located(
    error: _Error, text: str | Message, files: Mapping[Path, bytes], hint: Message | None = None
) -> Message:
    source = _source_line(error, files)
    excerpt = source and f"{error.line:>5} | {_shorten(source)}"
    return Message(
        "build.at_line", file=shown_path(error.file), line=error.line, text=text, excerpt=excerpt, hint=hint
    )


def _source_line(error: _Error, files: Mapping[Path, bytes]) -> str:
    lines = files.get(error.file, b"").split(b"\n")
    return lines[error.line - 1].decode(errors="replace").rstrip() if 0 < error.line <= len(lines) else ""


def _shorten(text: str) -> str:
    return text if len(text) <= _MAX_LINE_LENGTH else f"{text[:_MAX_LINE_LENGTH]}…"


def _head(printed: str) -> str:
    return "\n".join(map(_shorten, printed.splitlines()[:12]))
