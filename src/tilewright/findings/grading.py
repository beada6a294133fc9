"""Faults in, findings out: worded, graded by what the chip would do, folded and sorted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from tilewright.core.errors import InputError, UnsupportedError
from tilewright.core.faults import Fault, location_of
from tilewright.core.findings import Finding, Related
from tilewright.core.messages import Message
from tilewright.findings.codes import CODES
from tilewright.findings.kinds import Kind, kinds
from tilewright.findings.sampling import without_sample_effects
from tilewright.findings.wording import words_for

_IS_PADDING = "is_padding"


@dataclass(frozen=True)
class Circumstances:
    """`verified`: a reference or verifier passed. `rejected`: the user's own test or command failed.

    Files below `root` are named relative to it.
    """

    root: Path
    verified: bool = False
    rules_apply: bool = True
    auto_sync: bool = True
    has_copy_pad: bool = True
    rejected: bool = False


def grade(faults: Iterable[Fault], circumstances: Circumstances) -> list[Finding]:
    """Causes come first, and notes last. Raises where the run met a limit, or something not provided."""
    faults = without_sample_effects(faults)
    graded = [(kinds()[fault.kind], fault) for fault in _folded(faults) if not _is_gap(fault)]
    findings = [(kind, _finding_of(fault, kind, circumstances)) for kind, fault in graded]
    for _, finding in findings:
        if finding.code == "unsupported":
            raise UnsupportedError(_sentence_of(replace(finding, hint="")))
        if finding.code == "error":
            raise InputError(_sentence_of(finding))
    failing = {finding.code for _, finding in findings if finding.severity == "error"}
    # What costs precision may be why a test failed, though only that test knows.
    suspected = failing | {"wrong-result"} if circumstances.rejected else failing
    settled = [
        replace(finding, severity="error") if failing.intersection(kind.harmful_with) else finding
        for kind, finding in findings
        if not kind.only_with or (suspected if kind.code == "wrong-result" else failing) & set(kind.only_with)
        if not (kind.may_be_meant and circumstances.verified and not failing.intersection(kind.harmful_with))
    ]
    # An error says all that a milder finding of its code would say of the same line.
    errors = {(each.code, each.location) for each in settled if each.severity == "error"}
    settled = [
        each for each in settled if each.severity == "error" or (each.code, each.location) not in errors
    ]
    return sorted(settled, key=lambda finding: (finding.severity == "note", CODES.index(finding.code)))


def gaps_in(faults: Iterable[Fault], circumstances: Circumstances) -> tuple[str, ...]:
    """What keeps a run from a verdict, each with how to get one."""
    faults = without_sample_effects(faults)
    gaps = (_finding_of(each, kinds()[each.kind], circumstances) for each in faults if _is_gap(each))
    return tuple(dict.fromkeys(str(_sentence_of(gap)) for gap in gaps))


def _is_gap(fault: Fault) -> bool:
    return kinds()[fault.kind].code == "inconclusive"


def _sentence_of(finding: Finding) -> Message:
    return Message("findings.sentence", location=finding.location, message=finding.message, hint=finding.hint)


def may_be_padding(fault: Fault) -> bool:
    """Whether it is about bytes of an output that are harmless if nothing compares them."""
    return "padding" in kinds()[fault.kind].excused_by


def as_padding(fault: Fault) -> Fault:
    return replace(fault, facts={**fault.facts, _IS_PADDING: True}) if may_be_padding(fault) else fault


def _folded(faults: Iterable[Fault]) -> list[Fault]:
    """One for each kind and pair of lines, however many launches showed it."""
    folded: dict[object, Fault] = {}
    for fault in faults:
        subject = fault.facts.get("allocation", {}).get("name") if fault.site else repr(fault.facts)
        key = (fault.place, subject, fault.facts.get("name"))
        if earlier := folded.get(key):
            cores = tuple(sorted({*earlier.cores, *fault.cores}))
            fault = replace(earlier, cores=cores, count=earlier.count + fault.count)
        folded[key] = fault
    return list(folded.values())


def _finding_of(fault: Fault, kind: Kind, circumstances: Circumstances) -> Finding:
    words = words_for(fault, has_copy_pad=circumstances.has_copy_pad)
    other = location_of(fault.other, circumstances.root) if fault.other else None
    excuse = _excuse_for(fault, kind, circumstances) if kind.severity == "error" else None
    return Finding(
        code=kind.code,
        severity="warning" if excuse else kind.severity,
        message=words.message,
        why="\n".join(filter(None, (words.why, excuse))),
        hint=words.hint,
        location=location_of(fault.site, circumstances.root) if fault.site else None,
        related=(Related(other, words.other),) if other and words.other else (),
        cores=fault.cores,
        count=fault.count,
    )


def _excuse_for(fault: Fault, kind: Kind, circumstances: Circumstances) -> str | None:
    holds = {
        "verified": circumstances.verified,
        "padding": _IS_PADDING in fault.facts,
        "other_chip": not circumstances.rules_apply,
    }
    excuses = [*kind.excused_by]
    if kind.code == "not-on-chip":
        excuses.append("other_chip")
    if fault.facts.get("cause") == "repeated":  # The reference says what such padding holds.
        excuses.append("verified")
    if (fault.kind, fault.facts.get("cause")) == ("undefined.scalar", "gm_outside"):
        excuses.append("verified")  # A struct is often copied whole. The overrun has a finding of its own.
    return next((str(Message(f"findings.excuse.{name}")) for name in excuses if holds[name]), None)
