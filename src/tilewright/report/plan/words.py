"""Wording that the reports of all plans share."""

from collections.abc import Iterable, Mapping, Sequence

from tilewright.chips import Accelerator, Chip
from tilewright.core.messages import say
from tilewright.core.units import format_us
from tilewright.report import columns
from tilewright.report.calibration import calibration_label
from tilewright.report.style import term

LABEL_WIDTH = 11
LINE_WIDTH = 100
_WORDED_RESOURCES = ("load", "store", "compute", "vector", "handover", "launch")  # The others are names.


def predicted(microseconds: float, chip: Chip) -> str:
    return say("plan_report.predicted", microseconds=microseconds, label=calibration_label(chip))


def busy_times(times_us: Mapping[str, float]) -> str:
    names = (say(f"plan_report.resource.{key}") if key in _WORDED_RESOURCES else key for key in times_us)
    parts = [f"{name} {format_us(time)}" for name, time in zip(names, times_us.values(), strict=True)]
    return say("report.list", parts=parts)


def assumptions(chip: Chip) -> list[tuple[str, str]]:
    """A row for what the chip's file left unsaid, if anything."""
    assumed = chip.assumptions if isinstance(chip, Accelerator) else ()
    return (
        [(term("assumed"), say("core.sentence", words=say("report.clauses", parts=assumed)))]
        if assumed
        else []
    )


def labelled(rows: Iterable[tuple[str, str]]) -> str:
    """Paragraphs that hang from their labels."""
    indent = " " * LABEL_WIDTH
    return "\n".join(
        columns.wrapped(text, LINE_WIDTH, columns.left(label, LABEL_WIDTH), indent) for label, text in rows
    )


def aligned(rows: Sequence[Sequence[str]], *, left: int) -> str:
    """A table that never cuts a cell short. The first `left` columns are text, and the others numbers."""
    widths = [max(map(columns.width_of, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            (columns.left if i < left else columns.right)(cell, widths[i]) for i, cell in enumerate(row)
        )
        for row in rows
    )
