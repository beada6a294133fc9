"""CSV in which users' text stays text."""

import csv
import io
from collections.abc import Iterable

_FORMULA_STARTS = tuple("=+-@\t\r")


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def text_cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
