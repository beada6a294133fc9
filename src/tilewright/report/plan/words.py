"""Wording that the reports of all plans share."""

from collections.abc import Iterable, Mapping, Sequence

from tilewright.chips import Accelerator, Chip
from tilewright.core.messages import entries_of, say
from tilewright.core.units import format_us
from tilewright.report import columns
from tilewright.report.calibration import calibration_label
from tilewright.report.style import term

LABEL_WIDTH = 11
LINE_WIDTH = 100


def predicted(microseconds: float, chip: Chip) -> str:
    return say("plan_report.predicted", microseconds=microseconds, label=calibration_label(chip))


def worded(key: str) -> str:
    """A plan's key for an axis, a buffer or a resource. Names, such as `A` or a user's own, stay."""
    return say(f"plan_report.key.{key}") if key in entries_of("plan_report")["key"] else key


def busy_times(times_us: Mapping[str, float]) -> str:
    return say("report.list", parts=[f"{worded(key)} {format_us(time)}" for key, time in times_us.items()])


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
