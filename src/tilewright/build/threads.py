"""What the runtime must be told about SIMT code and cannot see for itself, as text to insert."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tilewright.source.lexing import closing_bracket, without_directives

_HAS_THREADS = re.compile(rb"__simt_|\bSimt\b|\bthreadIdx\b|\basc_(?:shfl|ballot)|cooperative_groups")
# A helper in another file is known only by its name.
_WARP_CALL = (
    rb"asc_(?:shfl\w*|reduce_(?:add|max|min)|ballot|any|all|activemask)|\w*[Ww]arp(?!_?[Ss]ize)\w*"
    rb"|(?<=\.)(?:shfl\w*|ballot|any|all|sync)|coalesced_threads|binary_partition"
)
_CALL = rb"\b(?:%s)\s*(?:<[^;(){}]*>\s*)?\("
_UB = re.compile(rb"__(?:ubuf|local_mem)__")
_DELIMITER = re.compile(rb"[(){};]")
_WORD_BEFORE = re.compile(rb"(\w+)(?:\s+constexpr)?\s*\Z")
_QUALIFIERS = re.compile(rb"(?:\s|const|noexcept|mutable)*")
_BRANCHES = (b"if", b"else", b"for", b"while", b"do")
_BOUND = re.compile(rb"\b(?:__launch_bounds__|LAUNCH_BOUND)\s*\(")
_MACRO = re.compile(rb"\b(?!GM_ADDR\b)[A-Z][A-Z0-9]*_[A-Z0-9_]+\b|\b[A-Z]{4,}\b")
_AFTER_EVERY_BRANCH = 2**31 - 1


@dataclass(frozen=True)
class _Block:
    """`word` is a keyword such as `if`, or a function's name. `head` ends where its parentheses open."""

    word: bytes
    head: bytes
    start: int
    body: bytes


def thread_notes(code: bytes) -> Iterator[tuple[int, bytes]]:
    """Each offset, with the statement that goes there."""
    if _HAS_THREADS.search(code):
        blocks = list(_blocks(without_directives(code)))
        yield from _launch_bounds(code, blocks)
        yield from _scopes(code, blocks)


def _blocks(code: bytes) -> Iterator[_Block]:
    """The bodies of functions, branches and loops."""
    openings: list[int] = []
    statement = opened = closed = 0
    for match in _DELIMITER.finditer(code):
        at = match.start()
        if match[0] == b"(":
            openings.append(at)
        elif match[0] == b")":
            opened, closed = openings.pop() if openings else at, at + 1
        elif not openings:
            has_parentheses = closed > statement and _QUALIFIERS.fullmatch(code, closed, at)
            head = code[statement : opened if has_parentheses else at]
            if match[0] == b"{" and (word := _WORD_BEFORE.search(head[-200:])):
                body = code[at : closing_bracket(code, at) or at]
                if b";" in body and word[1] != b"switch" and (has_parentheses or word[1] in _BRANCHES):
                    yield _Block(word[1], head, at + 1, body)
            statement = at + 1


def _launch_bounds(code: bytes, blocks: list[_Block]) -> Iterator[tuple[int, bytes]]:
    for block in blocks:
        if bound := _BOUND.search(block.head):
            value = block.head[bound.end() : closing_bracket(block.head, bound.end() - 1)]
            yield block.start, b"::tilewright::simt::check_launch_bound(%s);" % b" ".join(value.split())
        elif _has_default_bound(code, block):
            yield block.start, b"::tilewright::simt::check_launch_bound(0);"


def _has_default_bound(code: bytes, block: _Block) -> bool:
    """A macro, or another declaration of the function, may give it a bound."""
    is_entry = b"__simt_vf__" in block.head or (b"__global__" in block.head and b"threadIdx" in block.body)
    return (
        is_entry
        and not _MACRO.search(block.head)
        and not re.search(rb"\bvoid\s+%s\s*\([^{;]*;" % block.word, code)
    )


def _scopes(code: bytes, blocks: list[_Block]) -> Iterator[tuple[int, bytes]]:
    """Lanes meet at a call, or at an access to UB, only in the same branches and turns of loops."""
    helpers: set[bytes] = set()
    while True:
        call = re.compile(_CALL % b"|".join([_WARP_CALL, *sorted(helpers)]))
        marked = [block for block in blocks if call.search(block.body)]
        functions = {block.word for block in marked} - set(_BRANCHES)
        if functions == helpers:
            break
        helpers = functions
    spans = [range(each.start, each.start + len(each.body)) for each in blocks if _is_for_threads(each)]
    spans = spans if _UB.search(code) else []
    branches = [x for x in blocks if x.word in _BRANCHES and any(x.start in span for span in spans)]
    for block in {*marked, *branches}:
        rank = block.start if block.word in _BRANCHES else _AFTER_EVERY_BRANCH
        yield block.start, b"const ::tilewright::simt::Scope tilewright_scope(%d);" % rank


def _is_for_threads(block: _Block) -> bool:
    return b"__simt_" in block.head or (block.word not in _BRANCHES and b"hreadIdx" in block.body)
