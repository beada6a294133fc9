"""A profile in the terminal."""

from collections.abc import Sequence
from pathlib import Path

from tilewright.api.run_result import chip_notes
from tilewright.core.faults import location_of
from tilewright.core.messages import say
from tilewright.core.units import format_us
from tilewright.report.calibration import calibration_label
from tilewright.report.columns import left, width_of
from tilewright.report.findings import excerpt
from tilewright.report.profile import words
from tilewright.report.style import bar, note_line, paint, term
from tilewright.run.result import Setup
from tilewright.source.includes import source_line
from tilewright.timing.advice import Advice
from tilewright.timing.launch_profile import LaunchProfile
from tilewright.timing.summary import Summary

_MAX_LINES = 6
_MAX_SOURCE_CHARACTERS = 60
_MAX_PLACES = 4
_MIN_LINE_SHARE = 0.01
_MAX_WARM_SHARE = 0.9  # Of the predicted time, for the time with a warm L2 to be worth a line.


def launches_text(setup: Setup, launches: Sequence[LaunchProfile]) -> str:
    """Of one case: the longest launch of each kernel, and the sum of all."""
    parts = []
    for each in launches:
        if each.summary and each.advice is not None:
            name = say(
                "profile.text.kernel",
                kernel=each.launch.kernel,
                is_one_of_many=len(launches) > 1,
                number=each.number,
            )
            parts += [
                _summary_text(setup, name, each.summary, each.warm_l2_us),
                _lines_text(setup, each.summary),
            ]
            parts += [_advice_text(setup, advice) for advice in each.advice]
            parts += [] if each.advice else [f"{paint(term('no_advice'), 'note')}: {words.no_advice_text()}"]
    times = [each.summary.predicted_us for each in launches if each.summary]
    if len(times) > 1:
        total = format_us(sum(times)) + calibration_label(setup.chip)
        parts.append(say("profile.text.all_launches", count=len(times), total=total))
    if len(times) < len(launches):
        parts.append(note_line(say("profile.text.not_timed")))
    return "\n\n".join(filter(None, parts))


def files_text(files: Sequence[Path]) -> str:
    written = "".join(say("report.file.written", path=path) + "\n" for path in files)
    return (written or say("profile.text.no_files") + "\n") + "\n"


def _summary_text(setup: Setup, name: str, summary: Summary, warm_l2_us: float | None) -> str:
    time = format_us(summary.predicted_us) + calibration_label(setup.chip)
    rows = [
        (term("bound"), words.bound_text(summary)),
        (say("profile.label.least"), words.least_text(summary)),
        (term("overlap"), words.overlap_text(summary)),
        (term("balance"), words.balance_text(summary)),
    ]
    if likely := summary.likely:
        basis = say(f"profile.range.{likely.kernel_class}")
        rows.insert(
            0, (say("profile.label.range"), say("report.comma", first=words.range_text(likely), second=basis))
        )
    if stalls := words.stalls_text(summary):
        rows.append((say("profile.label.stalls"), stalls))
    if warm_l2_us and warm_l2_us <= _MAX_WARM_SHARE * summary.predicted_us:
        rows.append((term("warm"), say("profile.text.warm", warm_l2_us=warm_l2_us)))
    for kind in summary.core_us:
        uses = sorted(
            (use for use in summary.pipes if use.kind == kind),
            key=lambda use: words.PIPE_ORDER.index(use.pipe),
        )
        for place, use in enumerate(uses):
            label = term(kind) if len(summary.core_us) > 1 else term("busy")
            figures = f"{bar(use.share)} {use.share:4.0%} {format_us(use.busy_us):>12}"
            rows.append(("" if place else label, f"{left(words.pipe_name(use.pipe), 16)}{figures}"))
    rows += [(term("note"), note) for note in (*summary.notes, *chip_notes(setup.chip))]
    heading = paint(say("profile.text.heading", name=name, time=time), "bold")
    return "\n".join([heading, *(f"  {paint(left(label, 7), 'dim')}  {text}" for label, text in rows)])


def _lines_text(setup: Setup, summary: Summary) -> str:
    min_us = _MIN_LINE_SHARE * max(summary.core_us.values())
    lines = [line for line in summary.lines[:_MAX_LINES] if line.busy_us >= min_us]
    places = [f"{Path(line.site.file).name}:{line.site.line}" for line in lines]
    rows = [paint("  " + say("profile.text.by_line", label=calibration_label(setup.chip)), "dim")]
    for line, place in zip(lines, places, strict=True):
        source = source_line(Path(line.site.file), line.site.line, _MAX_SOURCE_CHARACTERS)
        time = format_us(line.busy_us)
        rows.append(
            f"  {time:>12}  {line.pipe.upper():6}  {left(place, max(map(width_of, places)))}  {source}"
        )
    return "\n".join(rows) if lines else ""


def _advice_text(setup: Setup, advice: Advice) -> str:
    change = advice.change
    places = list(dict.fromkeys(location_of(site, setup.root) for site in change.sites))[:_MAX_PLACES]
    width = max([2, *(len(str(place.line)) for place in places)])
    notes = (words.gain_text(advice, setup.chip), change.why, say("report.finding.hint", hint=change.how))
    return "\n".join(
        [
            paint(f"{term('advice')}[{change.code}]", "note") + paint(f": {change.message}", "bold"),
            *(line for place in places for line in excerpt(place, "", setup.root, width)),
            *(f"{'':{width}} {paint('=', 'frame')} {note}" for note in notes),
        ]
    )
