"""The user's files, with the time of each line beside it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tilewright.core.faults import CallSite, location_of
from tilewright.source.includes import source_lines
from tilewright.timing.summary import LineTime

_MAX_WHOLE_LINES = 400  # A longer file is shown only around the lines that have something to say.
_CONTEXT_LINES = 6
_MAX_LINE_CHARACTERS = 400


@dataclass(frozen=True)
class SourceLine:
    anchor: str
    number: int
    text: str
    time: LineTime | None
    follows_gap: bool


class Sources:
    """The files that these sites lie in. One that cannot be read has empty lines."""

    def __init__(self, sites: Iterable[CallSite], root: Path) -> None:
        self._root = root
        self._marked: dict[str, set[int]] = {}
        for site in sites:
            self._marked.setdefault(site.file, set()).add(site.line)
        self._lines = {file: source_lines(Path(file)) for file in self._marked}

    def anchor(self, site: CallSite) -> str:
        return f"line-{list(self._marked).index(site.file)}-{site.line}"

    def place(self, site: CallSite) -> str:
        return str(location_of(site, self._root))

    def text(self, site: CallSite) -> str:
        return self._lines[site.file].get(site.line, "")[:_MAX_LINE_CHARACTERS]

    def listings(self, times: Sequence[LineTime]) -> dict[str, list[SourceLine]]:
        time_at = {(time.site.file, time.site.line): time for time in times}
        listings = {}
        for file, marked in self._marked.items():
            count = len(self._lines[file])
            reach = _CONTEXT_LINES if count > _MAX_WHOLE_LINES else count
            near = {n for mark in marked for n in range(max(mark - reach, 1), min(mark + reach, count) + 1)}
            shown = near | marked
            listings[location_of(CallSite(file, 1), self._root).file] = [
                SourceLine(
                    self.anchor(CallSite(file, number)),
                    number,
                    self.text(CallSite(file, number)),
                    time_at.get((file, number)),
                    follows_gap=number > 1 and number - 1 not in shown,
                )
                for number in sorted(shown)
            ]
        return listings
