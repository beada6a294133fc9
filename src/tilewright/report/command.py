"""The result of `exec` as text, as JSON and for CI."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from tilewright.api.check_report import CheckReport
from tilewright.api.command_result import CommandResult
from tilewright.core.messages import say
from tilewright.report.findings import finding_json, finding_text, tally
from tilewright.report.results import attributes_json
from tilewright.report.style import note_line, paint
from tilewright.search.result import CheckResult, Evidence


def command_text(ran: CommandResult, files: Sequence[Path] = ()) -> str:
    parts = [finding_text(each, ran.setup.root) for each in ran.findings]
    if ran.profile:
        from tilewright.report.profile.text import files_text, launches_text

        parts += [launches_text(ran.setup, ran.profile.profiles), files_text(files).rstrip()]
    counts = ran.launch_counts
    launches = say("toolkit.launches", count=sum(counts.values()), kernels=len(counts), chip=ran.chip)
    clauses = [tally(ran.findings), launches, *[say("report.run.partial")] * ran.result.partial]
    verdict = say("report.run.verdict", status=paint(ran.status, ran.status), parts=clauses)
    parts.append("\n".join(filter(None, [*map(note_line, ran.notes), verdict, ran.message])))
    return "\n" + "\n\n".join(filter(None, parts))


def command_json(ran: CommandResult, files: Sequence[Path] = ()) -> dict[str, object]:
    body = attributes_json(ran, "command exit_code chip notes message launch_counts")
    body["findings"] = [finding_json(each) for each in (*ran.findings, *ran.refusals)]
    if ran.profile:
        from tilewright.report.profile.json import profile_json

        timed = profile_json(ran.profile, files)
        body |= {key: timed[key] for key in ("calibrated", "launches", "files")}
    return body


def as_check_report(ran: CommandResult) -> CheckReport:
    """The form from which SARIF and JUnit are written."""
    evidence = (Evidence(ran.findings, command="", cases=1),)
    result = CheckResult(
        shlex.join(ran.command),
        ran.setup.root,
        ran.setup,
        evidence,
        obstacle=ran.status,
        message=ran.message,
        refusals=ran.refusals,
        with_known=as_check_report(ran.with_known).results[0] if ran.with_known else None,
    )
    return CheckReport((result,))
