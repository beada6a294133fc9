"""The results of `check` as text and as JSON."""

from dataclasses import asdict

from tilewright.api.check_report import CheckReport
from tilewright.cases.case import case_text
from tilewright.core.messages import say
from tilewright.core.units import format_ranges
from tilewright.report.columns import left, right, width_of
from tilewright.report.findings import finding_json, finding_text, tally
from tilewright.report.projects import gist, totals_text
from tilewright.report.results import attributes_json, compared_text, setup_text
from tilewright.report.style import note_line, paint, term
from tilewright.search.result import CheckResult, Evidence


def check_json(report: CheckReport) -> dict[str, object]:
    """`operators` has an entry for each; the other keys are those of the only one, or else totals."""
    operators = [_project_json(each) for each in report.operators]
    if len(operators) == 1:
        return {**operators[0], "operators": operators}
    return attributes_json(report, "message compared complete") | {
        "cases": asdict(report.cases),
        "findings": [
            finding_json(each) | attributes_json(each, "command operator") for each in report.findings
        ],
        "operators": operators,
    }


def check_text(result: CheckResult) -> str:
    """Everything about one project but the reason that its check ended early."""
    heading = [setup_text(result.setup)] if result.setup else []
    if result.cases.ran:
        heading.append(f"  {paint(term('tried'), 'dim')}  {_coverage(result)}")
    heading += [note_line(note) for note in result.notes]
    return "\n\n".join(
        filter(None, ["\n".join(heading), *(evidence_text(result, each) for each in result.evidence)])
    )


def evidence_text(result: CheckResult, evidence: Evidence) -> str:
    assert result.setup
    lines = ["\n\n".join(finding_text(finding, result.setup.root) for finding in evidence.findings)]
    if case := evidence.findings[0].case:
        smallest = paint(case_text(case), "bold")
        lines += ["", say("report.check.seen", seen=evidence.cases, ran=result.cases.ran, smallest=smallest)]
    else:
        lines += ["", say("report.check.repeat")]
    return "\n".join([*lines, f"  {evidence.command}"])


def check_verdict_text(result: CheckResult) -> str:
    if result.with_known and result.status == "ok":
        return say("baseline.nothing_new", status=paint("ok", "ok"))
    if not result.cases.ran:
        return say("report.check.only_built", status=paint("ok", "ok"))
    passed = say("report.run.passed", passed=result.cases.ran - result.cases.failed, ran=result.cases.ran)
    parts = [passed, tally(result.findings), compared_text(result.compared)]
    if not result.complete:
        parts.append(say("report.check.incomplete"))
    return say("report.run.verdict", status=paint(result.status, result.status), parts=parts)


def summary_text(report: CheckReport) -> str:
    """A row for each project, and the totals."""
    results = report.results
    width = max(map(width_of, [term("project"), *(result.name for result in results)]))
    headings = [left(term("project"), width), left(term("status"), 11), right(term("cases"), 5)]
    headings += [right(term("declined"), 8), right(term("time"), 6), term("findings")]
    lines = [paint("  ".join(headings), "bold")]
    for result in results:
        counts = f"{result.cases.ran:5}  {result.cases.declined:8}  {result.seconds:4.0f} s"
        status_text = paint(f"{result.status:11}", result.status)
        lines.append(f"{left(result.name, width)}  {status_text}  {counts}  {_gist(result)}".rstrip())
    return "\n".join([*lines, "", totals_text([result.status for result in results])])


def _project_json(project: CheckReport) -> dict[str, object]:
    return {
        **attributes_json(project, "name chip auto_sync notes" if project.chip else "name"),
        "path": str(project.path),
        **attributes_json(project, "status message compared complete"),
        "cases": asdict(project.cases),
        **attributes_json(project, "dtypes tiling_keys chips no_data_elements seconds"),
        "findings": [finding_json(each) | {"command": each.command} for each in project.findings],
    }


def _coverage(result: CheckResult) -> str:
    cases, keys = result.cases, result.tiling_keys
    parts = [say("report.check.ran", ran=cases.ran, dtypes=result.dtypes)]
    if any(keys):
        parts.append(say("report.check.tiling_keys", ranges=format_ranges(keys), keys=keys))
    if len(result.chips) > 1:
        parts.append(say("report.check.other_chips", chips=result.chips[1:]))
    if result.no_data_elements:
        parts.append(say("report.check.no_data", elements=result.no_data_elements))
    if cases.declined:
        parts.append(say("report.check.declined", count=cases.declined))
    if cases.skipped:
        parts.append(say("report.check.skipped", count=cases.skipped))
    if cases.timed_out:
        parts.append(say("report.check.timed_out", count=cases.timed_out))
    return say("report.clauses", parts=parts)


def _gist(result: CheckResult) -> str:
    return gist(result.findings, result.message, [say("report.check.incomplete")] * (not result.complete))
