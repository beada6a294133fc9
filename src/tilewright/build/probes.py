"""Putting probes (native/include/tilewright/probes.h) into users' code. Every line stays where it was."""

import re
from collections.abc import Iterable
from itertools import accumulate

from tilewright.source.model import Probe

PROBE = re.compile(rb"TILEWRIGHT_PROBE_")
COUNTING_PROBE = re.compile(rb"TILEWRIGHT_COUNT_")
# What goes before and after the text. {} is the probe's detail.
_FORMS = {
    # A local that may be unset: its name; and at each read, the only constant that it is ever given.
    "declared": ("", " TILEWRIGHT_PROBE_DECLARED({})"),
    "read": (" TILEWRIGHT_PROBE_READ(", ", {})"),
    # A size that is converted to a narrow type, and one of such a type that grows.
    "narrowed": (" TILEWRIGHT_PROBE_NARROWED<{}>(", ")"),
    "updated": (" TILEWRIGHT_PROBE_UPDATED(", ")"),
    # An access through a pointer into UB; and through one that moves, which is declared beforehand.
    "pointer": (" TILEWRIGHT_PROBE_POINTER({}, ", ")"),
    "walking": (" TILEWRIGHT_PROBE_WALKING({}, ", ")"),
    "walking_variable": (" TILEWRIGHT_PROBE_WALKER({}) ", ""),
    "walking_parameter": ("", " TILEWRIGHT_PROBE_WALKER({}) "),
    # A loop that waits for another core.
    "wait": (" TILEWRIGHT_PROBE_WAIT ", ""),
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
}
# Nothing may come between one of these and its loop.
_LOOP_PRAGMA = re.compile(
    rb"^[ \t]*#[ \t]*pragma[ \t]+(?:(?:no|GCC )?unroll|clang loop)[^\n\\/]*"
    rb'|_Pragma\("(?:no)?unroll[^"]*"\)',
    re.MULTILINE,
)


def with_probes(source: bytes, probes: Iterable[Probe]) -> bytes:
    """clang read a rewritten copy, so a probe whose text is not at its place here is left out."""
    line_starts = [0, 0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
    insertions = []
    for probe in probes:
        start = line_starts[probe.line] + probe.column - 1
        if source.startswith(probe.text, start):
            before, after = (form.format(probe.detail).encode() for form in _FORMS[probe.kind])
            # At one place, what closes comes first, from the innermost. An access is inside its conversion.
            length = len(source) if probe.kind in ("block", "arm") else len(probe.text)
            nesting = (length, probe.kind in ("narrowed", "updated"))
            insertions.append((start + len(probe.text), 0, nesting, after))
            insertions.append((start, 1, (-nesting[0], not nesting[1]), before))
    if any(COUNTING_PROBE.search(text) for *_, text in insertions):
        source = _LOOP_PRAGMA.sub(lambda pragma: b" " * len(pragma[0]), source)
    pieces, done = [], 0
    for place, _, _, text in sorted(insertions):
        pieces += [source[done:place], text]
        done = place
    return b"".join([*pieces, source[done:]])
