"""One combination of the names that vary, as `tune` found it."""

from collections.abc import Mapping
from dataclasses import dataclass

from tilewright.core.errors import Status
from tilewright.core.findings import Finding
from tilewright.run.result import Compared


@dataclass(frozen=True)
class Candidate:
    """Only one whose status is `ok` has a time: the sum of its launches. `message` says why another has none.

    `defines` has the value of each name, macro or not. `bound` is that of its longest launch.
    """

    defines: Mapping[str, str]
    status: Status
    predicted_us: float | None = None
    bound: str | None = None
    compared: Compared = "none"
    findings: tuple[Finding, ...] = ()
    message: str = ""
    notes: tuple[str, ...] = ()
