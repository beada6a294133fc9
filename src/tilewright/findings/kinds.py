"""What each kind of fault is, in any language: the rows of kinds/*.toml."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tilewright.core.findings import Severity
from tilewright.core.toml import parse_toml


@dataclass(frozen=True)
class Kind:
    """The words for a row of kinds/AREA.toml are in catalogue/en/faults/AREA.toml.

    A `code` of `unsupported` or `error` ends the run with that status. One of `inconclusive` is no finding
    either: it keeps a run without errors from being `ok`.
    An error becomes a warning where one of `excused_by` holds: `verified` (a reference or verifier
    passed), `padding` (the program is shown not to compare those bytes) or `other_chip` (the rules are
    a stand-in). A warning becomes an error where there is an error of a code in `harmful_with`. A fault with
    `only_with` is shown only beside an error of such a code, and one that `may_be_meant` not where the result
    is verified. One that `depends_on_integers` may come from an index or divisor that was drawn out of range.
    """

    area: str
    code: str
    severity: Severity
    excused_by: Sequence[str] = ()
    harmful_with: Sequence[str] = ()
    only_with: Sequence[str] = ()
    may_be_meant: bool = False
    depends_on_integers: bool = False


@cache
def kinds() -> dict[str, Kind]:
    return {
        name: Kind(path.stem, **row)
        for path in sorted(Path(__file__).with_name("kinds").glob("*.toml"))
        for name, row in parse_toml(path.read_text(encoding="utf-8")).items()
    }
