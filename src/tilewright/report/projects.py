"""The results of `run` on many projects, and the table that it shares with `check`."""

from collections import Counter
from collections.abc import Sequence

from tilewright.api.run_report import ProjectRun, RunReport
from tilewright.core.errors import WORST_FIRST, Status, worst_status
from tilewright.core.findings import Finding
from tilewright.core.messages import say
from tilewright.report.columns import left, right, shortened, width_of
from tilewright.report.findings import finding_json, finding_text, tally
from tilewright.report.results import attributes_json, run_json
from tilewright.report.style import paint, term

_MAX_SUMMARY_WIDTH = 70


def projects_json(report: RunReport) -> dict[str, object]:
    """Each of `projects` has the keys of a run of that one alone."""
    return {
        "compared": report.compared,
        "findings": [
            finding_json(finding) | {"project": each.name}
            for each in report.projects
            for finding in each.findings
        ],
        "projects": [
            (run_json(each.result) if each.result else {"findings": list(map(finding_json, each.findings))})
            | attributes_json(each, "name status message compared seconds")
            | {"path": str(each.path)}
            for each in report.projects
        ],
    }


def projects_text(report: RunReport) -> str:
    """What is wrong with each project, then a row for each."""
    rows = report.projects
    width = max(map(width_of, [term("project"), *(each.name for each in rows)]))
    headings = [left(term("project"), width), left(term("status"), 12), right(term("cases"), 5)]
    headings += [left(term("compared"), 9), right(term("time"), 6), term("findings")]
    lines = [paint("  ".join(headings), "bold")]
    for each in rows:
        cases = len(each.result.results) if each.result else 0
        cells = (
            f"{paint(f'{each.status:12}', each.status)}  {cases:5}  {each.compared:9}  {each.seconds:4.0f} s"
        )
        lines.append(f"{left(each.name, width)}  {cells}  {gist(each.findings, each.message)}".rstrip())
    totals = totals_text([each.status for each in rows])
    return "\n\n".join([*filter(None, map(_details, rows)), "\n".join(lines), totals])


def gist(findings: Sequence[Finding], message: str, remarks: Sequence[str] = ()) -> str:
    """For the last column of a project's row."""
    errors = [finding.code for finding in findings if finding.severity == "error"]
    text = (
        ", ".join(dict.fromkeys(errors))
        or message.partition("\n")[0]
        or say("report.clauses", parts=[*[tally(findings)] * bool(findings), *remarks])
    )
    return shortened(text, _MAX_SUMMARY_WIDTH)


def totals_text(statuses: Sequence[Status]) -> str:
    counts, status = Counter(statuses), worst_status(statuses)
    totals = [f"{counts[each]} {each}" for each in reversed(WORST_FIRST) if each in counts]
    return say("report.check.totals", status=paint(status, status), projects=len(statuses), totals=totals)


def _details(row: ProjectRun) -> str:
    """Nothing where its row says it all."""
    parts = [finding_text(each, row.result.setup.root) for each in row.findings] if row.result else []
    parts += row.result.left_out if row.result else ()
    if row.message and row.message != gist(row.findings, row.message):
        parts.append(f"{row.status}: {row.message}")
    return f"== {row.name}\n" + "\n\n".join(parts) if parts else ""
