"""Turning the few constructs of Ascend C that are not C++ into C++. Every line stays where it was."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from tilewright.build.local_variables import LOCAL_QUALIFIER, SPACES, local_variables
from tilewright.build.threads import thread_notes
from tilewright.source.lexing import closing_bracket, code_of, end_of_branch, without_directives

_GAP = rb"(?:\s|\\\n)*"
LAUNCH_OPENING = re.compile(rb"<[ \t]*<[ \t]*<")
_LAUNCH_CLOSING = re.compile(rb"(>[ \t]*>[ \t]*>)" + _GAP + rb"\(")
_CALLEE_BACKWARDS = re.compile(rb"\w+(?:[ \t]*##[ \t]*\w+|\s*::\s*(?!(?:esle|od|nruter)\b)\w+)*(?:[ \t]*::)?")
_CORE_ATTRIBUTE = re.compile(rb"\[[ \t]*(?:host[ \t]*,[ \t]*)?aicore(?:[ \t]*,[ \t]*host)?[ \t]*\]")
_ARRAY_BEFORE = re.compile(rb"(?:(\w+)|\])[ \t]*\Z")
_SPECIFIER = re.compile(rb"__\w+|inline|static|extern|constexpr|friend|virtual|explicit|[A-Z_]+")
_IF_CONSTEXPR = re.compile(rb"\bif" + _GAP + rb"(constexpr)\b" + _GAP)
_CORE_TYPE = re.compile(rb"\bASC(?:END)?_IS_(?:NOT_)?AI[CV]\b")
ADDRESS_SPACE = re.compile(rb"__(?:gm|%s)__" % b"|".join(SPACES))
_SPECIALISATION = re.compile(
    rb"\btemplate\s*<[^;{}]{0,200}>\s*struct\s+\w+\s*<[^;{}]{0,200}\{[^{}]{0,400}\}\s*;"
)
_LOCAL_POINTER = rb"[\w\s]{0,20}?%s[\w\s:<>,]{1,200}\*[\w\s]{0,20}" % LOCAL_QUALIFIER.pattern
_NAMED_LOCAL_CAST = re.compile(rb"\breinterpret_cast[ \t]*<(?=%s>)" % _LOCAL_POINTER)
_PLAIN_LOCAL_CAST = re.compile(rb"\(%s\)(?=\s*(?!const\b|noexcept\b)[\w(])" % _LOCAL_POINTER)
_NAME_BEFORE = re.compile(rb"\b(?!return\b)\w+\s*\Z")
_KERNEL_NAME = re.compile(rb"\b__global__\b[^;{}]{0,400}?\bvoid\s+(\w+)\s*\(")
NARROW_FLOAT = re.compile(rb"__(?:fp16|bf16)\b(?<!\w.{6})")
_NOT_FOR_CPU = re.compile(rb"#[ \t]*(ifndef[ \t]+(__CCE_KT_TEST__|ASCENDC_CPU_DEBUG))\b([^#]*)#[ \t]*endif")
_NOT_FOR_DEVICE = re.compile(
    rb"#[ \t]*(ifndef[ \t]+|if[ \t]*![ \t]*defined[ \t(]+)(?:__CCE_AICORE__|__NPU_ARCH__)\b[ \t)]*$",
    re.MULTILINE,
)
_HOST_ONLY = re.compile(rb"\bmain\s*\(|%s|\A(?:\s*#[ \t]*include.*)+\s*\Z" % LAUNCH_OPENING.pattern)
_FUNCTION_HEAD = re.compile(rb"(?<![^;{}])[^;{}]*\)\s*(?:const\s*)?\{")
_MAX_CONSTRUCT_BYTES = 2048
# An operator is often named for one of these. The chip has no C library, so there its kernel can be too.
C_LIBRARY_NAMES = {
    *("abs", "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "copysign"),
    *("cos", "cosh", "div", "erf", "erfc", "exp", "exp2", "expm1", "fma", "fmax", "fmin", "fmod"),
    *("floor", "frexp", "gamma", "hypot", "index", "isfinite", "isinf", "isnan", "ldexp", "lerp"),
    *("lgamma", "log", "log10", "log1p", "log2", "max", "min", "nextafter", "pow", "rand", "random"),
    *("remainder", "rint", "round", "select", "signbit", "sin", "sincos", "sinh", "sqrt", "tan", "tanh"),
    *("exp10", "fabs", "fdim", "finite", "j0", "j1", "logb", "modf", "nan", "nearbyint", "tgamma", "trunc"),
}


@dataclass(frozen=True, order=True)
class _Edit:
    start: int
    end: int
    text: bytes = b""


def rewrite(source: bytes, *, has_threads: bool = False) -> bytes:
    """What cannot be made sense of is left for the compiler to complain about."""
    code = code_of(source)
    pieces, done = [], 0
    rules: tuple[Callable[[bytes], Iterator[_Edit]], ...] = (
        _launches,
        _core_attributes,
        _core_tests,
        partial(_local_variables, has_threads=has_threads),
        _local_casts,
        _twin_specialisations,
        _kernel_names,
        _host_launchers,
        _host_sections,
        _narrow_floats,
        *((_threads,) if has_threads else ()),
        _vector_functions,
    )
    for edit in sorted(edit for rule in rules for edit in rule(code)):
        if edit.start >= done:
            pieces += [source[done : edit.start], edit.text]
            done = edit.end
    return b"".join([*pieces, source[done:]])


def _launches(code: bytes) -> Iterator[_Edit]:
    """`kernel<T><<<config>>>(...)` becomes `TILEWRIGHT_LAUNCHER(kernel<T>)(config)(...)`."""
    for opening in LAUNCH_OPENING.finditer(code):
        closing = _LAUNCH_CLOSING.search(code, opening.end(), opening.end() + _MAX_CONSTRUCT_BYTES)
        if not closing or b";" in code[opening.end() : closing.start()]:
            continue
        before = code[max(opening.start() - _MAX_CONSTRUCT_BYTES, 0) : opening.start()]
        if length := _callee_length(before[::-1]):
            start = opening.start() - length
            yield _Edit(start, start, b"TILEWRIGHT_LAUNCHER(")
            yield _Edit(opening.start(), opening.end(), b")(")
            yield _Edit(closing.start(), closing.end(1), b")")


def _callee_length(backwards: bytes) -> int | None:
    """How much of the text before a launch, which is given reversed, names the kernel."""
    at = _past_spaces(backwards, 0)
    for last, first in (b"><", b"]["):
        if backwards[at : at + 1] == bytes([last]):
            at = _past_spaces(backwards, _past_brackets(backwards, at, last, first))
    if backwards[at : at + 1] == b")":
        at = _past_brackets(backwards, at, *b")(")
        macro = _CALLEE_BACKWARDS.match(backwards, at)
        return None if at > len(backwards) else (macro.end() if macro else at)
    name = _CALLEE_BACKWARDS.match(backwards, at)
    return name.end() if name and name[0] != b"rotarepo" else None


def _past_spaces(backwards: bytes, at: int) -> int:
    return len(backwards) - len(backwards[at:].lstrip(b" \t\n\\"))


def _past_brackets(backwards: bytes, start: int, last: int, first: int) -> int:
    """Beyond the end, if they do not close."""
    depth = parentheses = 0
    for at in range(start, len(backwards)):
        byte = backwards[at]
        if byte in (last, first) and not parentheses:
            depth += 1 if byte == last else -1
            if depth == 0:
                return at + 1
        elif byte in b"()":  # Inside these, < and > compare.
            parentheses += 1 if byte == ord(")") else -1
    return len(backwards) + 1


def _core_attributes(code: bytes) -> Iterator[_Edit]:
    """`[aicore]` and `[host, aicore]` go, unless they index an array."""
    for match in _CORE_ATTRIBUTE.finditer(code):
        before = _ARRAY_BEFORE.search(code, max(match.start() - 64, 0), match.start())
        if not before or _SPECIFIER.fullmatch(before[1] or b""):
            yield _Edit(match.start(), match.end(), b" " * len(match[0]))


def _local_variables(code: bytes, *, has_threads: bool) -> Iterator[_Edit]:
    for start, end, text in local_variables(code, has_threads=has_threads):
        yield _Edit(start, end, NARROW_FLOAT.sub(_narrow_float, text))


def _local_casts(code: bytes) -> Iterator[_Edit]:
    """A number that is cast to a pointer such as `__ca__ half*` is an offset in that memory."""
    if not LOCAL_QUALIFIER.search(code):
        return
    for match in _NAMED_LOCAL_CAST.finditer(code):
        cast = b"tilewright::LocalAddress<tilewright::Space::%s>::cast<" % SPACES[match[1]]
        yield _Edit(match.start(), match.end(), cast)
    for match in _PLAIN_LOCAL_CAST.finditer(code):
        if not _NAME_BEFORE.search(code, max(match.start() - 64, 0), match.start()):
            cast = b"(tilewright::LocalAddress<tilewright::Space::%s>)" % SPACES[match[1]]
            yield _Edit(match.end(), match.end(), cast)


def _twin_specialisations(code: bytes) -> Iterator[_Edit]:
    """Address spaces are no part of types here, so specialisations that differ only in them become one."""
    earlier: dict[bytes, set[bytes]] = {}
    for match in _SPECIALISATION.finditer(code) if LOCAL_QUALIFIER.search(code) else ():
        if space := ADDRESS_SPACE.search(match[0]):
            spaces = earlier.setdefault(b"".join(ADDRESS_SPACE.sub(b"", match[0]).split()), set())
            if spaces and space[0] not in spaces:
                yield _Edit(match.start(), match.end(), re.sub(rb"[^\n\\]", b" ", match[0]))
            spaces.add(space[0])


def _kernel_names(code: bytes) -> Iterator[_Edit]:
    """Lets build/kernels.py rename a kernel that would clash with the host's C library."""
    for match in _KERNEL_NAME.finditer(code):
        if match[1].decode() in C_LIBRARY_NAMES:
            yield _Edit(match.start(1), match.end(1), b"TILEWRIGHT_KERNEL_NAME(%s)" % match[1])


def _host_launchers(code: bytes) -> Iterator[_Edit]:
    """A build of kernels alone leaves out the function that launches them, which has often gone stale."""
    for match in _NOT_FOR_CPU.finditer(code):
        if LAUNCH_OPENING.search(match[3]) and not re.search(rb"__(?:global|aicore)__", match[3]):
            condition = b"if !defined(%s) && !defined(TILEWRIGHT_KERNELS_ONLY)" % match[2]
            yield _Edit(match.start(1), match.end(1), condition)


def _host_sections(code: bytes) -> Iterator[_Edit]:
    """The vendor compiles a source once more for the host, which gets what is hidden from the device."""
    for match in _NOT_FOR_DEVICE.finditer(code):
        end = end_of_branch(code, match.end())
        section, has_else = code[match.end() : end], not re.match(rb"\s*#\s*endif", code[end : end + 80])
        if _HOST_ONLY.search(section) and not has_else and not re.search(rb"__(?:global|aicore)__", section):
            yield _Edit(match.start(1), match.end(), b"ifndef TILEWRIGHT_KERNELS_ONLY")


def _core_tests(code: bytes) -> Iterator[_Edit]:
    """One build serves both kinds of core, so a test of which kind this is must wait until it runs."""
    for match in _IF_CONSTEXPR.finditer(code) if _CORE_TYPE.search(code) else ():
        rest = code[match.end() : match.end() + _MAX_CONSTRUCT_BYTES]
        condition = rest[: closing_bracket(rest, 0)] if rest.startswith(b"(") else rest.partition(b"{")[0]
        if _CORE_TYPE.search(condition):
            yield _Edit(match.start(1), match.end(1), b" " * len(match[1]))


def _narrow_floats(code: bytes) -> Iterator[_Edit]:
    """Macros of these names would break the system's headers."""
    for match in NARROW_FLOAT.finditer(code):
        yield _Edit(match.start(), match.end(), _narrow_float(match))


def _narrow_float(match: re.Match[bytes]) -> bytes:
    return b"half" if match[0] == b"__fp16" else b"bfloat16_t"


def _vector_functions(code: bytes) -> Iterator[_Edit]:
    """Tells the runtime where one begins and ends, since kernels also call them directly."""
    for head in _FUNCTION_HEAD.finditer(without_directives(code)) if b"__simd_vf__" in code else ():
        if b"__simd_vf__" in head[0]:
            yield _Edit(head.end(), head.end(), b"TILEWRIGHT_VECTOR_FUNCTION")


def _threads(code: bytes) -> Iterator[_Edit]:
    return (_Edit(offset, offset, text) for offset, text in thread_notes(code))
