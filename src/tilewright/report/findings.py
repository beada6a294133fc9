"""Findings as text and as JSON."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tilewright.core.findings import Finding, Location, Severity
from tilewright.core.messages import say
from tilewright.core.units import format_ranges
from tilewright.report.style import paint
from tilewright.source.includes import source_line

_SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


def finding_json(finding: Finding) -> dict[str, object]:
    record: dict[str, object] = {
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "why": finding.why,
        "hint": finding.hint,
        "file": finding.file,
        "line": finding.line,
        "column": finding.column,
        "function": finding.function,
        "core": finding.core,
        "cores": finding.cores,
        "count": finding.count,
        "related": [
            {"file": each.location.file, "line": each.location.line, "label": each.label}
            for each in finding.related
        ],
    }
    return record if finding.case is None else record | {"case": dict(finding.case)}


def finding_text(finding: Finding, root: Path, notes: Sequence[str] = ()) -> str:
    """The finding with its lines of source. `notes` follow its own."""
    places = [each for each in (finding.location, *(other.location for other in finding.related)) if each]
    width = max([2, *(len(str(place.line)) for place in places)])
    lines = [
        paint(f"{finding.severity}[{finding.code}]", finding.severity) + paint(f": {finding.message}", "bold")
    ]
    if finding.location:
        remark = "".join(say("findings.further", words=each) for each in _extent(finding))
        lines += excerpt(finding.location, remark, root, width)
    elif extent := _extent(finding):
        notes = [say("report.list", parts=extent), *notes]
    for other in finding.related:
        lines += excerpt(other.location, say("findings.label", words=other.label), root, width)
    for note in (finding.why, finding.hint and say("report.finding.hint", hint=finding.hint), *notes):
        if note:
            lines.append(
                f"{'':{width}} {paint('=', 'frame')} " + note.replace("\n", "\n" + " " * (width + 3))
            )
    return "\n".join(lines)


def tally(findings: Sequence[Finding]) -> str:
    """`2 errors, 1 warning`."""
    counts = Counter(finding.severity for finding in findings)
    parts = [say(f"report.tally.{each}", count=counts[each]) for each in _SEVERITIES if each in counts]
    return say("report.list", parts=parts) if parts else say("report.tally.none")


def _extent(finding: Finding) -> list[str]:
    cores, count = finding.cores, finding.count
    parts = [say("report.finding.cores", ranges=format_ranges(cores), cores=cores)] if cores else []
    return parts + ([say("report.finding.times", count=count)] if count > 1 else [])


def excerpt(location: Location, remark: str, root: Path, width: int) -> list[str]:
    place = say("report.finding.place", function=location.function, location=location)
    lines = [f"{'':{width}}{paint('-->', 'frame')} {place}{remark}"]
    if source := source_line(root / location.file, location.line):
        lines.append(f"{paint(f'{location.line:{width}} |', 'frame')}     {source}")
    return lines
