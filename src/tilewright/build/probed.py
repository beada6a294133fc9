"""Building with the probes that a reading asks for. Most code has none, so its build need not wait."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from tilewright.build.diagnostics import CompileError
from tilewright.build.options import BuildOptions
from tilewright.core.errors import TilewrightError
from tilewright.core.jobs import Background
from tilewright.core.messages import say
from tilewright.source.model import Reading
from tilewright.source.sources import Sources

Built = TypeVar("Built")
# Without one of these, host code has nothing to probe, and its functions need not be read.
_NARROW_TYPE = re.compile(rb"\b(?:u?int(?:8|16)_t|short)\b(?!\s*\*)")
_HEAP = re.compile(rb"\b(?:new|malloc)\b")
_NO_INITIALISER = re.compile(
    rb"[;{}]\s*(?!(?:return|using|else|break|continue|goto)\b)[\w:]+(?:<[^;{}()]*>)?(?<!TilingData)[\s*]+"
    rb"(?:[^;{}()]*,\s*)?\w+\s*(?:\[[^][;]*]\s*)*[;,]"
)


def may_have_host_probes(sources: Sources) -> bool:
    return any(map(sources.search, (_NARROW_TYPE, _HEAP, _NO_INITIALISER)))


def build_probed(
    build: Callable[[BuildOptions], Built], readings: Sequence[Reading], options: BuildOptions
) -> Built:
    """A compile error is always that of the code as the user wrote it."""
    probes = sorted({probe for each in readings for probe in each.probes})
    if counting := {probe for each in readings for probe in each.counting_probes}:
        with suppress(CompileError):
            return build(replace(options, probes=tuple(sorted({*probes, *counting}))))
        built = build_probed(build, [replace(each, counting_probes=()) for each in readings], options)
        options.notes.extend({say("build.without_counts")} - set(options.notes))
        return built
    if not probes:
        return build(options)
    try:
        return build(replace(options, probes=tuple(probes)))
    except CompileError:
        pass
    built = build(options)
    options.notes.extend({say("build.without_probes")} - set(options.notes))
    return built


def build_while_reading(
    build: Callable[[BuildOptions], Built],
    read: Callable[[Callable[[], None]], list[Reading]],
    options: BuildOptions,
) -> tuple[Built, list[Reading]]:
    """`read` is given a function to call if it must run clang. A failure of the build comes first."""
    if options.profiled:
        readings = read(lambda: None)
        return build_probed(build, readings, options), readings
    with Background(partial(build, options)) as plain:
        try:
            readings = read(plain.start)
        except TilewrightError:
            plain.result()
            raise
        if not any(each.probes for each in readings):
            return plain.result(), readings
    return build_probed(build, readings, options), readings
