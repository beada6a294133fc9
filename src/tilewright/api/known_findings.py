"""The baseline of `check` and `exec`: an earlier SARIF file, whose findings no longer fail."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tilewright.api.keywords import PATH, required
from tilewright.core.errors import InputError
from tilewright.core.findings import Finding, Location
from tilewright.core.messages import Message, say
from tilewright.core.text import read_text
from tilewright.findings.fingerprints import FINGERPRINT_NAME, fingerprint, uri_of
from tilewright.project.discovery import PathLike
from tilewright.search.result import CheckResult

MAX_FILE_BYTES = 2**28


class KnownFindings:
    """Each entry covers one finding, so a second copy of a faulty line is new."""

    def __init__(self, baseline: PathLike) -> None:
        path = Path(required("baseline", baseline, PATH, "path"))
        text = read_text(path, Message("baseline.file"), max_bytes=MAX_FILE_BYTES)
        try:
            (run,) = json.loads(text)["runs"]
            self._unused = Counter(
                (
                    each["level"],
                    each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
                    each["partialFingerprints"][FINGERPRINT_NAME].partition(":")[0],
                )
                for each in run["results"]
            )
            troubles = (each["properties"] for each in run["invocations"][0]["toolExecutionNotifications"])
            self._obstacles = {(each.get("project"), each.get("obstacle")) for each in troubles}
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError("baseline.not_ours", path=path) from None

    def new_among(self, findings: Iterable[Finding], root: Path, entry: Location) -> tuple[Finding, ...]:
        new = []
        for finding in findings:
            place = finding.location or entry
            key = (finding.severity, uri_of(place, root), fingerprint(finding, place, root))
            self._unused[key] -= 1
            new += [finding] * (self._unused[key] < 0)
        return tuple(new)

    def left_out_of(self, result: CheckResult) -> CheckResult:
        """A project that could not be checked then, and cannot now, is known too."""
        root, entry = result.start
        parts = (replace(x, findings=self.new_among(x.findings, root, entry)) for x in result.evidence)
        rest = replace(result, evidence=tuple(each for each in parts if each.findings))
        if known := len(result.findings) - len(rest.findings):
            rest = replace(rest, notes=(*rest.notes, say("baseline.left_out", count=known)))
        is_same_obstacle = result.message and (result.name, result.obstacle) in self._obstacles
        if is_same_obstacle and not self.new_among(result.refusals, root, entry):
            note = say("baseline.same_obstacle", status=result.obstacle, cause=result.message)
            rest = replace(rest, notes=(*rest.notes, note), obstacle="ok", message="", refusals=())
        return result if rest == result else replace(rest, with_known=result)
