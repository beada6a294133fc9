"""Finding the places of probes in a source."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

from tilewright.source.model import Probe


def placed_in(source: bytes, probes: Iterable[Probe]) -> Iterator[tuple[int, Probe]]:
    """Each after its first byte. One whose text is not at its place is left out."""
    line_starts = [0, 0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
    for probe in probes:
        start = line_starts[probe.line] + probe.column - 1
        if source.startswith(probe.text, start):
            yield start, probe


def with_expansions(source: bytes, probes: Iterable[Probe]) -> bytes:
    """Each stays on its first line, so no later line moves."""
    expansions = dict(placed_in(source, (each for each in probes if each.kind == "expanded")))
    for start, probe in sorted(expansions.items(), reverse=True):
        text = probe.detail.encode("latin-1") + b"\n" * probe.text.count(b"\n")
        source = source[:start] + text + source[start + len(probe.text) :]
    return source
