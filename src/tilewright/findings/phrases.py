"""What several wordings share, each worked out from a fault's facts. The words are in phrase.toml."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from tilewright.core.faults import Fault
from tilewright.core.messages import Message, phrase
from tilewright.core.path_text import printed_path
from tilewright.core.units import ceil_div, format_bytes

Facts = Mapping[str, Any]

_MAX_TERMS = 12
_KEYS = ("verb", "other_verb")  # Facts that choose an entry of the catalogue.


def _worded(fact: object) -> object:
    """The runtime states some facts in English words, such as the rule that a parameter breaks."""
    return phrase("native", fact) if isinstance(fact, str) else fact


def tensor(facts: Facts) -> Message | str:
    allocation = facts["allocation"]
    if allocation["name"]:
        return str(_worded(allocation["name"]))
    place = allocation["allocated_at"]
    made_at = f"{PurePath(printed_path(place['file'])).name}:{place['line']}" if place else ""
    return Message("phrase.allocation", bytes=allocation["bytes"], made_at=made_at)


def _in_bytes(facts: Facts) -> bool:
    """Whether positions in the allocation are counted in bytes, not in elements."""
    return bool(facts["allocation"]["type"] == "struct")


def _unit_bytes(facts: Facts) -> int:
    return 1 if _in_bytes(facts) else int(facts["allocation"]["element_bytes"])


def _positions(facts: Facts, runs: Sequence[Sequence[int]], more: int = 0) -> Message:
    size = _unit_bytes(facts)
    ends = [(begin // size, (end - 1) // size) for begin, end in runs]
    return Message(
        "phrase.positions",
        in_bytes=_in_bytes(facts),
        count=more + sum(last - first + 1 for first, last in ends),
        runs=[f"{a:,}" if a == b else Message("phrase.range", first=a, last=b) for a, b in ends],
        more=more,
    )


def span(facts: Facts) -> Message:
    """`elements 8 to 15`, of `low` and `high` or of `offset`."""
    low = facts["low"] if "low" in facts else facts["offset"]
    return _positions(facts, [(low, facts.get("high", low + 1))])


def listed_runs(facts: Facts) -> Message:
    return _positions(facts, facts["runs"], more=facts["run_count"] - len(facts["runs"]))


def extent(facts: Facts) -> Message:
    count = facts["allocation"]["bytes"] // _unit_bytes(facts)
    return Message("phrase.extent", count=count, in_bytes=_in_bytes(facts))


def overrun(facts: Facts) -> Message:
    if facts["low"] < 0:
        return Message("phrase.before_start", bytes=-facts["low"])
    return Message("phrase.past_end", bytes=facts["high"] - facts["allocation"]["bytes"])


def amount(facts: Facts) -> Message | str:
    """`5 of the 8,197 elements`, for `bytes` of the allocation."""
    size = _unit_bytes(facts)
    if facts["bytes"] >= facts["allocation"]["bytes"]:
        return Message("phrase.all")
    if size == 1 and not facts["allocation"]["name"]:  # `tensor` gives its size.
        return f"{facts['bytes']:,} B"
    return Message("phrase.part", count=ceil_div(facts["bytes"], size), extent=extent(facts))


def budget(facts: Facts) -> str:
    """`2 × 80 KiB + 2 × 40 KiB`."""
    terms = [
        f"{count} × {format_bytes(size)}" if count > 1 else format_bytes(size)
        for count, size in facts["parts"]
    ]
    return " + ".join(terms[:_MAX_TERMS]) + (" + …" if len(terms) > _MAX_TERMS else "")


def missing_sync(facts: Facts) -> Message:
    earlier, later = facts["earlier_pipe"], facts["pipe"]
    if earlier == later:
        sync = Message("phrase.barrier", pipe=later)
    else:
        sync = Message("phrase.flags", event=f"{earlier}_{later}")
    return Message("phrase.missing_sync", sync=sync, auto_sync_would_order=facts["auto_sync_would_order"])


def missing_core_sync(facts: Facts) -> Message:
    if facts["on_cube"] != facts["other_on_cube"]:
        return Message("phrase.cross_core_flag")
    if facts["verb"] == facts["other_verb"]:
        return Message("phrase.own_bytes", has_copy_pad=facts["has_copy_pad"])
    return Message("phrase.sync_all")


PHRASES: dict[str, Callable[[Facts], object]] = {
    **{
        each.__name__: each
        for each in (
            tensor,
            span,
            extent,
            overrun,
            amount,
            listed_runs,
            budget,
            missing_sync,
            missing_core_sync,
        )
    },
    "origin": lambda facts: Message(f"phrase.origin.{facts['cause']}"),
    "does": lambda facts: Message(f"phrase.verb.{facts['verb']}"),
    "other_does": lambda facts: Message(f"phrase.verb.{facts['other_verb']}"),
    "this_core": lambda facts: Message("phrase.core", number=facts["core"], on_cube=facts["on_cube"]),
    "that_core": lambda facts: Message(
        "phrase.core", number=facts["other_core"], on_cube=facts["other_on_cube"]
    ),
    "event": lambda facts: f"{facts['from']}_{facts['to']}",
    "excess": lambda facts: facts["needed"] - facts["room"],
    "detail": lambda facts: facts["text"].strip(),
}


class Vocabulary(dict[str, Any]):
    """What a fault's templates may name: the facts, the two calls, and the phrases above."""

    def __init__(self, fault: Fault, *, has_copy_pad: bool = True) -> None:
        calls = {"call": fault.site, "other_call": fault.other}
        kernel = Message("phrase.kernel")
        super().__init__({name: _worded(site and site.call) or kernel for name, site in calls.items()})
        self.update({name: fact if name in _KEYS else _worded(fact) for name, fact in fault.facts.items()})
        self.update(has_copy_pad=has_copy_pad)

    def __missing__(self, name: str) -> object:
        return PHRASES[name](self)
