"""What the runtime saw go wrong, before it is graded and put into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tilewright.core.findings import Location
from tilewright.core.path_text import printed_path

ESTIMATE = "vector.estimate"  # No defect: Rsqrt or Reciprocal ran, which bears on the tolerance.
HF32 = "cube.hf32"  # Nor is this: a product of floats was made with fewer digits.


@dataclass(frozen=True)
class CallSite:
    """A call of the API in the user's source. `file` is as the compiler saw it."""

    file: str
    line: int
    function: str = ""
    call: str = ""


@dataclass(frozen=True)
class Fault:
    """`kind` selects a row of `findings/kinds`, and words in the catalogue that `facts` fill in."""

    kind: str
    site: CallSite | None = None
    other: CallSite | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    cores: tuple[int, ...] = ()
    count: int = 1

    @property
    def place(self) -> tuple[str, CallSite | None, CallSite | None]:
        """What repeats of one fault have in common."""
        return self.kind, self.site, self.other


def call_site_of(record: Mapping[str, Any] | None) -> CallSite | None:
    if not record:
        return None
    return CallSite(printed_path(record["file"]), record["line"], record["function"], record["call"])


def location_of(site: CallSite, root: Path) -> Location:
    path = Path(site.file)
    file = path.relative_to(root) if path.is_relative_to(root) else path
    return Location(str(file), site.line, site.function)


def fault_of(event: Mapping[str, Any]) -> Fault:
    """Read the runtime's `fault` event."""
    return Fault(
        kind=event["kind"],
        site=call_site_of(event.get("site")),
        other=call_site_of(event.get("other")),
        facts=event["facts"],
        cores=tuple(event["cores"]),
        count=event["count"],
    )
