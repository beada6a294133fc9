"""A profile beside its baseline, the user's measurements and its budget, in the terminal."""

from pathlib import PurePath

from tilewright.api.profile_result import LaunchChange, LineChange, Measurement, ProfileResult
from tilewright.core.messages import say
from tilewright.core.units import format_us
from tilewright.report.calibration import calibration_label
from tilewright.report.columns import left, right, width_of
from tilewright.report.profile.words import pipe_name
from tilewright.report.style import note_line, paint, term

_MAX_LAUNCHES = 8
_MAX_LINES = 10
_MAX_SOURCE_CHARACTERS = 60
_MIN_CHANGE_US = 0.005


def comparison_text(result: ProfileResult) -> str:
    label = calibration_label(result.setup.chip)
    changes = sorted(
        result.baseline, key=lambda each: -abs((each.predicted_us or 0) - (each.baseline_us or 0))
    )
    measured = sorted(result.measured, key=lambda each: -each.measured_us)
    parts = [_change_text(each, label) for each in changes[:_MAX_LAUNCHES]]
    parts += map(_measured_text, measured[:_MAX_LAUNCHES])
    if max(len(changes), len(measured)) > _MAX_LAUNCHES:
        parts.append(note_line(say("profile.comparison.more", count=_MAX_LAUNCHES)))
    parts += map(note_line, result.comparison_notes)
    budget = {"budget": result.budget_us, "label": label}
    for each in result.over_budget:
        excess = say("profile.budget.over", case=each.case_name, time=each.predicted_us, **budget)
        parts.append(f"{paint('error', 'error')}: {excess}")
    if result.budget_us and result.status == "ok":
        parts.append(say("profile.budget.within", **budget))
    return "".join(f"{part}\n\n" for part in parts)


def _name(launch: LaunchChange | Measurement) -> str:
    return say("profile.comparison.name", kernel=launch.kernel, case=launch.case_name)


def _change_text(change: LaunchChange, label: str) -> str:
    name, old, new = _name(change), change.baseline_us, change.predicted_us
    if not (old and new):
        return say("profile.baseline.alone", name=name, is_new=new, time=new or old or 0, label=label)
    heading = say("profile.baseline.heading", name=name, old=old, new=new, share=new / old - 1, label=label)
    lines = [each for each in change.lines[:_MAX_LINES] if each.size_us >= _MIN_CHANGE_US]
    width = max((width_of(_place(each)) for each in lines), default=0)
    columns = f"  {right(term('busy'), 12)}  {right(term('waits'), 12)}"
    rows = [
        f"  {_signed(each.busy_change_us):>12}  {_signed(each.waiting_change_us):>12}"
        f"  {left(_place(each), width)}  {_printable(each.source)}"
        for each in lines
    ]
    columns = columns if rows else "  " + say("profile.baseline.same_lines")
    return "\n".join([paint(heading, "bold"), paint(columns, "dim"), *rows])


def _place(change: LineChange) -> str:
    place = f"{PurePath(change.file).name}:{change.line or change.baseline_line}"
    if change.line is None or change.baseline_line is None:
        return say("profile.baseline.line_alone", place=place, is_new=change.line)
    return place


def _printable(source: str) -> str:
    return "".join(each if each.isprintable() else " " for each in source[:_MAX_SOURCE_CHARACTERS])


def _signed(change_us: float) -> str:
    return "" if abs(change_us) < _MIN_CHANGE_US else "+-"[change_us < 0] + format_us(abs(change_us))


def _measured_text(measured: Measurement) -> str:
    heading = say(
        "profile.measured.heading", name=_name(measured), is_many=measured.rows > 1, **vars(measured)
    )
    rows = [("", say("profile.measured.task"), measured.measured_us, measured.predicted_us)]
    is_mixed = len({each.kind for each in measured.pipes}) > 1
    rows += [
        (f"{term(each.kind)}: " * is_mixed, pipe_name(each.pipe), each.measured_us, each.predicted_us)
        for each in measured.pipes
    ]
    columns = f"  {'':24}{right(say('profile.measured.theirs'), 12)}{right(say('profile.measured.ours'), 12)}"
    lines = [
        f"  {left(kind + name, 24)}{format_us(theirs):>12}{format_us(ours):>12}"
        + (f"{ours / theirs - 1:+8.0%}" if theirs else "")
        for kind, name, theirs, ours in rows
    ]
    return "\n".join([paint(heading, "bold"), paint(columns, "dim"), *lines])
