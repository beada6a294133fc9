"""The results of `check` and `exec` for CI: SARIF 2.1.0 for code scanning, and JUnit XML for test reports."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from tilewright import __version__
from tilewright.api.check_report import CheckReport
from tilewright.core.errors import InputError, Status
from tilewright.core.findings import Finding, Location
from tilewright.core.messages import say
from tilewright.core.path_text import as_utf8
from tilewright.findings.explain import explain
from tilewright.findings.fingerprints import FINGERPRINT_NAME, fingerprint, uri_of
from tilewright.report.checks import check_text
from tilewright.search.result import CheckResult

ResultText = Callable[[CheckResult], str]

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_JUNIT_TAGS: dict[Status, str] = {
    "ok": "system-out",
    "failed": "failure",
    "error": "error",
    "inconclusive": "error",
    "unsupported": "skipped",
}
_COLOURS_AND_WHAT_XML_FORBIDS = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def require_replaceable(file: Path) -> None:
    """A report may replace an earlier report, and nothing else."""
    if file.is_file():
        with file.open("rb") as earlier:
            start = earlier.read(512)
        if start and not any(mark in start for mark in (b"sarif", b"<testsuite")):
            raise InputError("report.file.not_a_report", file=file)


def sarif_text(report: CheckReport) -> str:
    """With the findings of the baseline too, so that it can be the next one."""
    report = CheckReport(tuple(each.with_known or each for each in report.results))
    results = report.results
    troubles = [
        {
            "level": "error",
            "message": {"text": f"{result.name}: {result.message}"},
            "properties": {"status": result.status, "project": result.name, "obstacle": result.obstacle},
        }
        for result in results
        if result.message
    ]
    rules = [_sarif_rule(code) for code in sorted({finding.code for finding in report.findings})]
    run = {
        "tool": {"driver": {"name": "Tilewright", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not troubles, "toolExecutionNotifications": troubles}],
        "properties": {"status": report.status},
        "columnKind": "unicodeCodePoints",
        "results": [each for result in results for each in _sarif_results(result)],
    }
    log = {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2, ensure_ascii=False) + "\n"


def junit_text(report: CheckReport, command: str = "check", text_of: ResultText = check_text) -> str:
    """Each project is a test. An inconclusive one is an error, since CI shows a skipped one as a pass."""
    results = report.results
    tags = [_JUNIT_TAGS[result.status] for result in results]
    counts = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    totals = {key: str(tags.count(tag)) for key, tag in counts.items()}
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        suites, "testsuite", totals, name=f"tilewright {command}", tests=str(len(results))
    )
    for result, tag in zip(results, tags, strict=True):
        test = ElementTree.SubElement(
            suite, "testcase", classname="tilewright", name=result.name, time=f"{result.seconds:.3f}"
        )
        outcome = ElementTree.SubElement(test, tag)
        outcome.text = text_of(result)
        if first := next((finding for finding in result.findings if finding.severity == "error"), None):
            outcome.attrib |= {"type": first.code, "message": str(first)}
        elif result.status != "ok":
            outcome.attrib |= {"type": result.status, "message": result.message}
    ElementTree.indent(suites)
    text = _COLOURS_AND_WHAT_XML_FORBIDS.sub(
        "", as_utf8(ElementTree.tostring(suites, encoding="unicode")).decode()
    )
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _sarif_rule(code: str) -> dict[str, object]:
    words = explain(code)
    return {
        "id": code,
        "shortDescription": {"text": words.summary},
        "fullDescription": {"text": words.rule},
        "help": {"text": f"{words.mend} {say('report.sarif.rule_help', code=code)}"},
    }


def _sarif_results(result: CheckResult) -> Iterator[dict[str, object]]:
    root, kernel = result.start  # Code scanning drops a result that has no place.
    seen: Counter[str] = Counter()
    for finding, command in result.reported:
        place = finding.location or kernel
        key = fingerprint(finding, place, root)
        seen[key] += 1
        fingerprints = {FINGERPRINT_NAME: f"{key}:{seen[key]}"}
        yield _sarif_result(finding, place, root, command) | {"partialFingerprints": fingerprints}


def _sarif_result(finding: Finding, place: Location, root: Path, command: str) -> dict[str, object]:
    lines = [
        finding.message,
        finding.why,
        finding.hint and say("report.sarif.hint", hint=finding.hint),
        command and say("report.sarif.repeat", command=command),
    ]
    return {
        "ruleId": finding.code,
        "level": finding.severity,
        "message": {"text": "\n".join(filter(None, lines))},
        "locations": [_sarif_location(place, root)],
        "relatedLocations": [
            _sarif_location(each.location, root) | {"message": {"text": each.label}}
            for each in finding.related
        ],
    }


def _sarif_location(location: Location, root: Path) -> dict[str, object]:
    region = {"startLine": max(location.line, 1)}
    if location.column:
        region["startColumn"] = location.column
    return {"physicalLocation": {"artifactLocation": {"uri": uri_of(location, root)}, "region": region}}
