"""The gettext files that hold the catalogue in other languages: catalogue/LANGUAGE/AREA.po.

An entry's msgctxt is the message's id, and its msgid is the English. So a translation stops being used when
the English changes. The phrases of other code, such as the runtime and Click, have no id.
"""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

CATALOGUE = Path(__file__).parents[1] / "catalogue"


@cache
def translations(language: str, area: str) -> Mapping[tuple[str | None, str], str]:
    """By id and English text."""
    path = CATALOGUE / language / f"{area}.po"
    if not path.exists():
        return {}
    import polib

    entries = polib.pofile(str(path), encoding="utf-8").translated_entries()
    return {(entry.msgctxt, entry.msgid): entry.msgstr for entry in entries}


def with_texts(entry: Any, id: str, change: Callable[[str, str], str]) -> Any:
    """A copy of a table of the catalogue, with `change(id, text)` in place of each text."""
    if isinstance(entry, dict):
        return {key: with_texts(each, f"{id}.{key}", change) for key, each in entry.items()}
    if isinstance(entry, list):
        return [with_texts(each, f"{id}.{place}", change) for place, each in enumerate(entry)]
    return change(id, entry)
