"""Putting probes (native/include/tilewright/probes.h) into users' code. Every line stays where it was."""

import re
from collections.abc import Iterable, Sequence

from tilewright.source.model import Probe
from tilewright.source.placing import placed_in, with_expansions

# What goes before and after the text. {} is the probe's detail. Around one text, a later kind is further out.
_FORMS = {
    # A use of a macro, which is replaced by its detail before the other probes go in.
    "expanded": ("", ""),
    # A local that may be unset: its name; and at each read, the only constant that it is ever given.
    "declared": ("", " TILEWRIGHT_PROBE_DECLARED({})"),
    "read": (" TILEWRIGHT_PROBE_READ(", ", {})"),
    # A local that may be unset in part: a plain one; the name and the declarator of one with a default
    # constructor; the arguments of another constructor; and a read of a part.
    "unset": ("", " TILEWRIGHT_PROBE_UNSET({})"),
    "object_name": ("(&&", ")"),
    "object": ("", " = TILEWRIGHT_PROBE_OBJECT({})"),
    "built": (" = (TILEWRIGHT_PROBE_BUILT({})", ")"),
    "part": (" TILEWRIGHT_PROBE_PART<{}>(", ")"),
    # The start of what takes a block of the heap: `new`, `new (` before std::nothrow, or `malloc`.
    "new": ("", " (TILEWRIGHT_PROBE_NEW) "),
    "new_nothrow": ("", "TILEWRIGHT_PROBE_NEW, "),
    "malloc": (" TILEWRIGHT_PROBE_MALLOC(", ")"),
    # An access through a pointer into UB: its element, its address, or an argument of memcpy.
    "pointer": (" TILEWRIGHT_PROBE_POINTER({}, ", ")"),
    "address": (" TILEWRIGHT_PROBE_ARROW({}, ", ")"),
    "range": (" TILEWRIGHT_PROBE_RANGE({}, ", ")"),
    # One through a pointer that moves, which is declared beforehand.
    "walking": (" TILEWRIGHT_PROBE_WALKING({}, ", ")"),
    "walking_address": (" TILEWRIGHT_PROBE_WALKING_ARROW({}, ", ")"),
    "walker": ("", " TILEWRIGHT_PROBE_WALKER({}) "),
    # A pointer that is stored or passed, and may lie outside its tensor.
    "given": (" TILEWRIGHT_PROBE_GIVEN({}, ", ")"),
    # A loop that waits for another core; and if it also does other work, a read that it waits on.
    "wait": (" TILEWRIGHT_PROBE_WAIT({}) ", ""),
    "flag": (" TILEWRIGHT_PROBE_FLAG(", ")"),
    # The body of a device function that auto-sync does not cover.
    "not_inline": ("", " TILEWRIGHT_PROBE_NOT_INLINE "),
    # The symbol of a host function, which the compiler is told not to instrument.
    "host": ("", ""),
    # For `profile`: the operations of a block, or of a lone statement under an `if` or a loop.
    "block": (" TILEWRIGHT_COUNT_BLOCK({});", ""),
    "arm": (" if (TILEWRIGHT_COUNT_BLOCK({})) {{}} else ", ""),
    # The start of a loop, up to its condition: the two sides of that, and the loop's counters.
    "loop": (" TILEWRIGHT_COUNT_LOOP ", " tilewright_loop.turn({}), "),
    # A read whose value may steer the kernel, and how many reads its text makes.
    "steering": (" TILEWRIGHT_COUNT_STEERING({}, ", ")"),
    # A size that is converted to a narrow type or to a template's, and one of a narrow type that grows.
    "narrowed": (" TILEWRIGHT_PROBE_NARROWED<{}>(", ")"),
    "converted": (" TILEWRIGHT_PROBE_CONVERTED(", ")"),
    "updated": (" TILEWRIGHT_PROBE_UPDATED(", ")"),
}
_HEADERS = {"TILEWRIGHT_PROBE_": "tilewright/probes.h", "TILEWRIGHT_COUNT_": "tilewright/scalar_probes.h"}
# Nothing may come between one of these and its loop.
_LOOP_PRAGMA = re.compile(
    rb"^[ \t]*#[ \t]*pragma[ \t]+(?:(?:no|GCC )?unroll|clang loop)[^\n\\/]*"
    rb'|_Pragma\("(?:no)?unroll[^"]*"\)',
    re.MULTILINE,
)


def probe_headers(probes: Iterable[Probe]) -> list[str]:
    used = "".join(text for kind in {each.kind for each in probes} for text in _FORMS[kind])
    return [header for prefix, header in _HEADERS.items() if prefix in used]


def with_probes(source: bytes, probes: Sequence[Probe]) -> bytes:
    """`source` has been rewritten, as had the copy that clang read."""
    source = with_expansions(source, probes)
    insertions = []
    for start, probe in placed_in(source, probes):
        before, after = (form.format(probe.detail).encode() for form in _FORMS[probe.kind])
        # At one place, what closes comes first, from the innermost.
        length = len(source) if probe.kind in ("block", "arm") else len(probe.text)
        rank = [*_FORMS].index(probe.kind)
        insertions.append((start + len(probe.text), 0, (length, rank), after))
        insertions.append((start, 1, (-length, -rank), before))
    if any(each.kind in ("wait", "block", "arm", "loop") for each in probes):
        source = _LOOP_PRAGMA.sub(lambda pragma: b" " * len(pragma[0]), source)
    pieces, done = [], 0
    for place, _, _, text in sorted(insertions):
        pieces += [source[done:place], text]
        done = place
    return b"".join([*pieces, source[done:]])
