"""Where the result of `check` goes: the terminal, and the files for CI."""

import sys
from pathlib import Path

from tilewright.api.check_report import CheckReport
from tilewright.core.files import check_destination, save_text
from tilewright.report.checks import check_text, check_verdict_text, summary_text
from tilewright.report.ci_files import ResultText, junit_text, require_replaceable, sarif_text
from tilewright.search.result import CheckResult


class CiFiles:
    """Making one checks the files, so that a long search does not end with nowhere to go."""

    def __init__(self, sarif: Path | None, junit: Path | None) -> None:
        self._sarif, self._junit = sarif, junit
        for file in filter(None, (sarif, junit)):
            file.parent.mkdir(parents=True, exist_ok=True)
            check_destination(file, [junit] if file is sarif and junit else [])
            require_replaceable(file)

    def save(self, report: CheckReport, command: str = "check", text_of: ResultText = check_text) -> None:
        if self._sarif:
            save_text(self._sarif, sarif_text(report))
        if self._junit:
            save_text(self._junit, junit_text(report, command, text_of))


def print_check(report: CheckReport) -> None:
    if len(report.results) == 1:
        _print_one(report.results[0])
    else:
        _print_many(report)


def _print_one(result: CheckResult) -> None:
    if result.cases.ran or not result.message:
        print(check_text(result), end="\n\n", flush=True)
    if result.status == "inconclusive" and result.cases.ran:
        print(check_verdict_text(result), result.message, sep="\n")
    elif result.message:
        print(f"{result.obstacle}: {result.message}", file=sys.stderr)
    if result.status in ("ok", "failed"):
        print(check_verdict_text(result))


def _print_many(report: CheckReport) -> None:
    for result in report.results:
        if result.findings or result.notes or result.message:
            ending = result.message and f"{result.obstacle}: {result.message}"
            print("\n".join(filter(None, [f"== {result.name}", check_text(result), ending])), end="\n\n")
    print(summary_text(report))
