"""Variables that are declared in a local memory, as `__ubuf__ float x[64];` is, must not lie on the stack."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tilewright.source.lexing import blank, closing_bracket, without_directives

SPACES = {
    b"ubuf": b"UB",
    b"cbuf": b"L1",
    b"ca": b"L0A",
    b"cb": b"L0B",
    b"cc": b"L0C",
    b"fbuf": b"fixpipe_buffer",
}
LOCAL_QUALIFIER = re.compile(rb"__(%s)__" % b"|".join(SPACES))
_MAX_HEAD_BYTES = 400
_DEFINITION = re.compile(rb"^[ \t]*#[ \t]*define[ \t]+\w+(?:\([^()]*\))?((?:[^\n\\]+|\\.?)*)", re.S | re.M)
_GROUP = rb"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
_ATTRIBUTE = re.compile(rb"\b(?:alignas|__align__|__attribute__)\s*%s|\[\[[^][]*\]\]" % _GROUP)
_STORAGE = re.compile(rb"\b(?:static|extern|%s)\b" % LOCAL_QUALIFIER.pattern)
_SPECIFIERS_BEFORE = re.compile(
    rb"(?:(?:\b(?:static|extern|volatile|const|unsigned|signed)\b|%s)\s*)*\Z" % _ATTRIBUTE.pattern
)
_TYPE_BEFORE = re.compile(rb"(?<![^;{}])\s*((?:[\w\s<>,]|::)*)\Z")
_NOT_A_VARIABLE = re.compile(rb"\b(?:typedef|using|auto|constexpr|operator|return)\b")
_TYPE_WORDS = re.compile(rb"\s*(?:(?:const|volatile|struct|class|union|enum|typename)\b\s*)*")
_TOKEN = re.compile(rb"\bdecltype\s*%s|\w+(?:\s*##\s*\w+)*|::|\S" % _GROUP)
_BUILT_IN = re.compile(rb"int|char|short|long|float|double|const|volatile")
_EXTENT = re.compile(rb"\s*\[")
# The commas between a template's arguments part no declarators.
_DELIMITER = re.compile(rb"[][(){};,]|(?<=\w)<[\w\s:,*<>]*>(?=\s*(?:[({]|::))")
_OUTSIDE_FUNCTIONS = re.compile(rb"\b(?:struct|class|union|namespace|extern)\b[^()]*\Z")


@dataclass(frozen=True)
class _Declarator:
    """Its initialiser lies between `end` and `stop`. A pointer or a reference has no `name` here."""

    start: int
    end: int
    stop: int
    name: bytes
    extents: list[bytes]


def local_variables(code: bytes, *, has_threads: bool) -> Iterator[tuple[int, int, bytes]]:
    """The start and end of each piece to replace, and its new text. Threads share more than arrays."""
    if not LOCAL_QUALIFIER.search(code):
        return
    macros = (each for each in _DEFINITION.finditer(code) if LOCAL_QUALIFIER.search(each[1]))
    for offset, part in [(0, without_directives(code)), *((x.start(1), x[1]) for x in macros)]:
        text = part.replace(b"\\", b" ")
        plain = _ATTRIBUTE.sub(lambda match: blank(match[0]), text)
        for qualifier in LOCAL_QUALIFIER.finditer(plain):
            for start, end, new in _edits(text, plain, qualifier, has_threads, is_macro=offset > 0):
                lines = (b"\\\n" if offset else b"\n") * part.count(b"\n", start, end)
                yield offset + start, offset + end, b" ".join(new.split()) + lines


def _edits(
    text: bytes, plain: bytes, qualifier: re.Match[bytes], has_threads: bool, *, is_macro: bool
) -> Iterator[tuple[int, int, bytes]]:
    """Each declarator becomes a statement. `plain` is the text without its attributes."""
    if not (head := _head(text, plain, qualifier)) or not (
        declarators := _declarators(text, plain, head.stop)
    ):
        return
    specifiers, space = plain[head.start : head.stop], SPACES[qualifier[1]]
    is_extern, is_const = (re.search(rb"\b%s\b(?![^<]*>)" % x, specifiers) for x in (b"extern", b"const"))
    is_shared = has_threads and space == b"UB" and not (is_extern or is_const)

    def is_moved(each: _Declarator) -> bool:
        if each.extents and each.end == each.stop:
            return True
        return bool(each.name and is_shared and (is_macro or _is_in_function(plain, head.start)))

    if not any(map(is_moved, declarators)):
        return
    element, lead = _STORAGE.sub(b"", specifiers).strip(), b""
    if b"{" in element:
        alias = b"tilewright_type_%d" % head.start
        definition = _STORAGE.sub(b"", text[qualifier.end() : head.stop])
        lead, element, specifiers = b"using %s = %s;" % (alias, definition), alias, alias
    for each in declarators:
        start, lead = (head.start, lead) if each is declarators[0] else (each.start - 1, b";")
        if not is_moved(each):
            yield start, each.start, lead + specifiers + b"/**/"
        elif each.end == each.stop:
            yield start, each.end, lead + _declared(space, each.name, each.extents, element, is_macro)
        else:
            # Each thread that comes here stores the first value.
            first = each.name + b"##" * is_macro + b"_first_"
            extents = b"".join(b"[%s]" % extent for extent in each.extents)
            yield start, each.end, b"%s%s %s%s" % (lead, element, first, extents)
            shared = _declared(space, each.name, [], b"decltype(%s)" % first, is_macro)
            copy = b"memcpy((void*)&%s, (const void*)&%s, sizeof %s)" % (each.name, first, first)
            yield each.stop, each.stop, b"; %s; %s" % (shared, copy)


def _declared(space: bytes, name: bytes, extents: list[bytes], element: bytes, is_macro: bool) -> bytes:
    if not extents:
        array = name + b"##" * is_macro + b"_array_"
        return b"%s; auto& %s = *%s" % (_declared(space, array, [b"1"], element, is_macro), name, array)
    if rows := b"".join(b"[%s]" % each for each in extents[1:]):
        element = b"std::type_identity_t<%s%s>" % (element, rows)
    if extents[0]:
        return b"TILEWRIGHT_LOCAL_ARRAY(%s, %s, (%s), %s)" % (space, name, extents[0], element)
    return b"TILEWRIGHT_DYNAMIC_ARRAY(%s, %s)" % (name, element)


def _head(text: bytes, plain: bytes, qualifier: re.Match[bytes]) -> range | None:
    """The specifiers and the type, if the qualifier is in those of a statement that declares variables."""
    window, end = max(qualifier.start() - _MAX_HEAD_BYTES, 0), _end_of_type(plain, qualifier.end())
    if end is None or plain[window : qualifier.start()].rstrip().endswith((b"(", b",", b"<", b"*")):
        return None
    is_type_first = _TYPE_WORDS.fullmatch(plain, qualifier.end(), end)
    typed = _TYPE_BEFORE.search(plain, window, qualifier.start()) if is_type_first else None
    before = _SPECIFIERS_BEFORE.search(text, window, typed.start(1) if typed else qualifier.start())
    if not before or (is_type_first and _TYPE_WORDS.fullmatch(typed[1] if typed else b"")):
        return None
    earlier = plain[window : before.start()].rstrip()
    words = re.split(rb"[\s;{}]", earlier)[-1] + b" " + plain[before.start() : end].partition(b"{")[0]
    if not re.fullmatch(rb"[\w;{}:)]?", earlier[-1:]) or _NOT_A_VARIABLE.search(words):
        return None
    return range(before.start(), end)


def _end_of_type(code: bytes, start: int) -> int | None:
    """Where the first declarator begins."""
    at, name, depth = start, None, 0
    while token := _TOKEN.search(code, at):
        word, at = token[0], token.end()
        is_record = word == b"{" and re.match(rb"[\s\w]*?\b(?:struct|union|class)\s+\w*\s*\{", code[start:at])
        if is_record or (depth and word in b"(["):
            at, name = (closing_bracket(code, token.start()) or len(code)) + 1, None
        elif word in (b"<", b">"):
            depth, name = depth + (1 if word == b"<" else -1), None
        elif depth < 0 or (depth and word in b";{})"):
            return None
        elif depth or word == b"::" or word.startswith(b"decltype") or _BUILT_IN.fullmatch(word):
            name = None
        elif re.match(rb"\w", word):
            name = token.start()
        else:
            is_indirect = word in b"*&" or re.match(rb"\(\s*[*&]", code[token.start() : at + 16])
            return token.start() if is_indirect else name
    return None


def _declarators(text: bytes, code: bytes, start: int) -> list[_Declarator]:
    """Empty, unless a semicolon ends them."""
    found, at = [], start
    while mark := _DELIMITER.search(code, at):
        if mark[0].startswith(b"<"):
            at = mark.end()
        elif mark[0] in b"([{":
            at = (closing_bracket(code, mark.start()) or len(code)) + 1
        elif mark[0] in b",;":
            found.append(_declarator(code, start, start + len(text[start : mark.start()].rstrip())))
            if mark[0] == b";":
                return found
            start = at = mark.end()
        else:
            break
    return []


def _declarator(code: bytes, start: int, stop: int) -> _Declarator:
    name, extents = _TOKEN.search(code, start, stop), []
    if not name or not re.match(rb"\w", name[0]):
        return _Declarator(start, start, stop, b"", [])
    end = name.end()
    while opening := _EXTENT.match(code, end, stop):
        end = (closing_bracket(code, opening.end() - 1) or stop) + 1
        extents.append(code[opening.end() : end - 1].strip())
    return _Declarator(start, end if code[end:stop].strip() else stop, stop, name[0], extents)


def _is_in_function(code: bytes, at: int) -> bool:
    heads, statement = [], 0
    for mark in re.finditer(rb"[{};]", code[:at]):
        if mark[0] == b"{":
            heads.append(code[statement : mark.start()])
        elif mark[0] == b"}":
            del heads[-1:]
        statement = mark.end()
    return bool(heads) and not _OUTSIDE_FUNCTIONS.search(heads[-1])
