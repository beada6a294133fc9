"""The user's own op_summary.csv from msprof, and which of its rows belong to each launch."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from tilewright.api.profile_result import Measurement, PipeMeasurement, ProfileResult
from tilewright.core.errors import InputError
from tilewright.core.messages import Message, say
from tilewright.core.names import bare_name
from tilewright.core.text import read_text
from tilewright.timing.launch_profile import LaunchProfile

MAX_FILE_BYTES = 2**28
_MAX_NAMES_LISTED = 8

# Headings are compared as `_plain` gives them.
PREDICTED_MARK = "predicted for"  # In the CSV files that we write. Programs read it, so it is not translated.
_DURATION = "taskdurationus"
_NAMES = ("optype", "opname")
_PIPE_COLUMN = re.compile(r"(aic|aiv|)(vec|mac|cube|scalar|mte[123]|fixpipe)timeus")
_KINDS = {"aic": "cube", "aiv": "vector", "": ""}  # Chips with one kind of core have no prefix.
_PIPES = {"cube": "mac", "fixpipe": "fix"}
_BUILD_SUFFIX = re.compile(r"(_[0-9a-f]{32})?(_\d+)?(_mix_ai[cv])?$")
_MISSING = ("", "n/a", "na")


@dataclass(frozen=True)
class Task:
    """One row. `busy_us` is by kind of core and pipe."""

    names: tuple[str, ...]
    duration_us: float
    blocks: float | None
    shapes: tuple[str, ...]
    busy_us: Mapping[tuple[str, str], float]


def read_op_summary(path: Path) -> list[Task]:
    text = read_text(path, Message("profile.measured.file"), max_bytes=MAX_FILE_BYTES)
    heading = re.search(r"(?im)^.*task[ _]*duration.*$", text)
    delimiter = max(",;\t|", key=heading[0].count) if heading else ","
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    headings: list[str] = []
    tasks = []
    try:
        for row in rows:
            if _DURATION in (plain := list(map(_plain, row))):
                headings = plain
            elif task := _task(headings, row, delimiter):
                tasks.append(task)
    except (InputError, csv.Error) as error:
        raise InputError("profile.measured.at_line", path=path, line=rows.line_num, cause=error) from None
    if not tasks:
        raise InputError("profile.measured.no_rows", path=path)
    return tasks


def _task(headings: Sequence[str], row: Sequence[str], delimiter: str) -> Task | None:
    cells = dict(zip(headings, map(str.strip, row), strict=False))
    names = tuple(cells[each] for each in _NAMES if cells.get(each, "").lower() not in _MISSING)
    if not names or (duration_us := _number(cells.get(_DURATION, ""), delimiter)) is None:
        return None
    if any(map(str.strip, row[len(headings) :])):
        raise InputError("profile.measured.extra_cells")
    if cells.get("source", "").startswith(PREDICTED_MARK):
        raise InputError("profile.measured.is_predicted")
    busy_us = {
        (_KINDS[match[1]], _PIPES.get(match[2], match[2])): time_us
        for name, cell in cells.items()
        if (match := _PIPE_COLUMN.fullmatch(name)) and (time_us := _number(cell, delimiter)) is not None
    }
    blocks = _number(cells.get("blockdim") or cells.get("blocknum", ""), delimiter)
    shapes = _shapes(cells.get("inputshapes", "").split(";"))
    return Task(names, duration_us, blocks, shapes, busy_us) if duration_us else None


def _number(cell: str, delimiter: str) -> float | None:
    if cell.lower() in _MISSING:
        return None
    # A spreadsheet that separates cells with semicolons writes decimal commas.
    text = cell.replace(",", ".") if delimiter == ";" else cell
    if not re.fullmatch(r"\+?([0-9]{1,15}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", text):
        raise InputError("profile.measured.not_a_time", cell=cell[:40])
    return float(text)


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower().replace("µ", "u").replace("μ", "u"))


def _shapes(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, (",".join(re.findall(r"\d+", each)) for each in texts)))


def with_measured(result: ProfileResult, tasks: Sequence[Task]) -> ProfileResult:
    cases = {id(launch): each.case for each in result.results for launch in each.launches}
    groups = defaultdict(list)
    for profile in result.profiles:
        if profile.summary:
            groups[profile.case_name, profile.launch.kernel].append(profile)
    measured, notes = [], []
    for (_, kernel), profiles in groups.items():
        named = [each for each in tasks if _is_of(kernel, each)]
        shapes = _shapes(re.findall(r"\[([\d, ]*)\]", " ".join(cases[id(profiles[0].launch)].values())))
        alike = [each for each in named if not shapes or set(each.shapes) <= set(shapes)]
        if not named:
            names = list(dict.fromkeys(each.names[0] for each in tasks))[:_MAX_NAMES_LISTED]
            notes.append(say("profile.measured.no_kernel", kernel=kernel, names=names))
        elif not alike:
            found = list(dict.fromkeys(";".join(each.shapes) for each in named))[:_MAX_NAMES_LISTED]
            notes.append(say("profile.measured.other_shapes", kernel=kernel, shapes=found))
        for place, profile in enumerate(profiles if alike else ()):
            # Whole repeats of the same launches pair up in order.
            own = alike[place :: len(profiles)] if len(alike) % len(profiles) == 0 else alike
            same = [each for each in own if each.blocks in (None, profile.launch.block_dim)]
            if not same:
                notes.append(say("profile.measured.other_blocks", kernel=kernel, blocks=own[0].blocks))
            measured.append(_measurement(profile, same or own))
    return replace(
        result, measured=tuple(measured), comparison_notes=(*result.comparison_notes, *dict.fromkeys(notes))
    )


def _is_of(kernel: str, task: Task) -> bool:
    """msprof gives an operator's type, or a symbol that is mangled or has a hash and a tiling key."""
    name = bare_name(kernel)
    return any(
        _plain(name) in (_plain(each.partition("<")[0]), _plain(_BUILD_SUFFIX.sub("", each)))
        or (each.startswith("_Z") and f"{len(name)}{name}" in each)
        for each in task.names
    )


def _measurement(profile: LaunchProfile, tasks: Sequence[Task]) -> Measurement:
    assert profile.summary
    pipes = []
    for use in profile.summary.pipes:
        keys = ((use.kind, use.pipe), ("", use.pipe))
        if times := [task.busy_us[key] for task in tasks for key in keys if key in task.busy_us]:
            pipes.append(PipeMeasurement(use.kind, use.pipe, median(times), use.busy_us))
    durations = [task.duration_us for task in tasks]
    return Measurement(
        launch=profile.number,
        case_name=profile.case_name,
        kernel=profile.launch.kernel,
        rows=len(tasks),
        measured_us=median(durations),
        min_us=min(durations),
        max_us=max(durations),
        predicted_us=profile.summary.predicted_us,
        pipes=tuple(pipes),
    )
