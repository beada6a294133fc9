"""Summing up the launches of a run, and advising on them."""

from dataclasses import replace

from tilewright.api.profile_result import ProfileResult
from tilewright.api.tracing import timelines_of
from tilewright.core.faults import CallSite
from tilewright.core.names import bare_name
from tilewright.run.result import Result
from tilewright.run.runner import Runner
from tilewright.source.includes import read_source
from tilewright.source.lexing import code_of, line_at
from tilewright.timing import Timeline, warm_l2_us
from tilewright.timing.advice import Advice, advise
from tilewright.timing.launch_profile import LaunchProfile
from tilewright.timing.summary import Summary, summarise


class Profiler:
    """Gathers the cases of a tracing runner. It features launch `wanted`, or else the longest."""

    def __init__(self, runner: Runner, wanted: int | None = None) -> None:
        self._runner, self._wanted = runner, wanted
        self._results: list[Result] = []
        self._launches: list[LaunchProfile] = []
        self._featured: tuple[LaunchProfile, Timeline] | None = None

    def result(self) -> ProfileResult:
        return ProfileResult(self._runner.setup, tuple(self._results), tuple(self._launches), self._featured)

    def add(self, result: Result) -> ProfileResult:
        """Gives the profile of this case alone."""
        self._results.append(result)
        timelines = timelines_of(result, self._runner.setup.chip)
        by_time = sorted(filter(None, timelines), key=lambda timeline: timeline.predicted_us)
        longest = {timeline.trace.kernel: timeline for timeline in by_time}
        first = len(self._launches)
        for number, (launch, timeline) in enumerate(zip(result.launches, timelines, strict=True), first + 1):
            summary = summarise(timeline) if timeline else None
            profile = LaunchProfile(number, launch, result.name, summary)
            if (
                timeline
                and summary
                and (longest[timeline.trace.kernel] is timeline or number == self._wanted)
            ):
                profile = replace(
                    profile, advice=self._advice(timeline, summary), warm_l2_us=warm_l2_us(timeline)
                )
                if self._is_to_be_featured(number, timeline):
                    self._featured = profile, timeline
            self._launches.append(profile)
        return ProfileResult(self._runner.setup, (result,), tuple(self._launches[first:]))

    def _is_to_be_featured(self, number: int, timeline: Timeline) -> bool:
        if self._wanted is not None:
            return number == self._wanted
        return not self._featured or timeline.predicted_us > self._featured[1].predicted_us

    def _advice(self, timeline: Timeline, summary: Summary) -> tuple[Advice, ...]:
        def placed(advice: Advice) -> Advice:
            sites = advice.change.sites or _launch_sites(self._runner, timeline.trace.kernel)
            return replace(advice, change=replace(advice.change, sites=sites))

        return tuple(map(placed, advise(timeline, summary)))


def _launch_sites(runner: Runner, kernel: str) -> tuple[CallSite, ...]:
    """The line that chooses the number of blocks if there is just one such, or else the kernel's first."""
    name = bare_name(kernel)
    sources = [path for each in runner.operators if each.entry.name == name for path in each.host_sources]
    marks = [(path, b"SetBlockDim") for path in sources]
    marks += [(path, b"<<<") for path in runner.main_sources]
    choices = []
    for path, mark in marks:
        code = code_of(read_source(path))
        choices += (
            [CallSite(str(path), line_at(code, code.find(mark)))] * code.count(mark) if mark in code else []
        )
    if len(choices) == 1:
        return tuple(choices)
    entries = (*runner.project.entries, *(each.entry for each in runner.operators))
    return tuple(each.site for each in entries if each.name == name)[:1]
