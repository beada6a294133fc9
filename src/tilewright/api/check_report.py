"""What `check` returns."""

from dataclasses import astuple, dataclass
from typing import Any

from tilewright.api.run_result import setup_notes
from tilewright.api.totals import Totals
from tilewright.core.findings import Finding
from tilewright.core.messages import say
from tilewright.search.result import CaseCounts, CheckResult

_OF_ONE_PROJECT = ("path", "dtypes", "tiling_keys", "chips", "no_data_elements", "seconds")


@dataclass(frozen=True)
class CheckFinding(Finding):
    """`command` repeats it, on the project that `operator` names."""

    command: str = ""
    operator: str = ""


@dataclass(frozen=True)
class CheckReport(Totals):
    """The totals of all projects. With one project it also has that one's attributes, such as `dtypes`."""

    results: tuple[CheckResult, ...]

    @property
    def operators(self) -> tuple["CheckReport", ...]:
        """A report for each project."""
        return tuple(CheckReport((result,)) for result in self.results)

    def _parts(self) -> tuple[CheckResult, ...]:
        return self.results

    @property
    def message(self) -> str:
        if len(self.results) == 1:
            return self.results[0].message
        return "\n".join(
            say("core.within", place=each.name, cause=each.message) for each in self.results if each.message
        )

    @property
    def complete(self) -> bool:
        return all(result.complete for result in self.results)

    @property
    def cases(self) -> CaseCounts:
        return CaseCounts(*map(sum, zip(*(astuple(result.cases) for result in self.results), strict=True)))

    @property
    def findings(self) -> tuple[CheckFinding, ...]:
        return tuple(
            CheckFinding(**vars(finding), command=command, operator=result.name)
            for result in self.results
            for finding, command in result.reported
        )

    def __getattr__(self, name: str) -> Any:
        if name not in (*_OF_ONE_PROJECT, "name", "chip", "auto_sync", "notes"):
            raise AttributeError(name)
        if len(self.results) != 1:
            raise AttributeError(say("api.of_one_project", name=name))
        (result,) = self.results
        if name in _OF_ONE_PROJECT:
            return getattr(result, name)
        if name == "notes":
            return (*(setup_notes(result.setup) if result.setup else ()), *result.notes)
        if result.setup is None:  # It could not be opened.
            return result.name if name == "name" else None
        return result.setup.chip.name if name == "chip" else getattr(result.setup, name)
