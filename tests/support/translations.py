"""What there is to translate. As a script, it brings the .po files in line with that, as msgmerge would."""

import re

import polib

from tilewright.core.language import LANGUAGES
from tilewright.core.toml import parse_toml
from tilewright.core.translations import CATALOGUE, with_texts

OTHER_LANGUAGES = [each for each in LANGUAGES if each != "en"]
_STRING = r'"(?:\\.|[^"\\\n])*"'
# What no user reads as a fact of a fault. Matching it first keeps its strings out.
_UNREAD = (
    r"//.*|#\s*pragma.*|_Pragma\(.*|'(?:\\.|[^'\\\n])'"
    rf'|static_assert\((?:(?!"unsupported: ){_STRING}|[^";])*;'
)
_WORDS = re.compile(r"(?=.*\w,? \w)\w[^%]*[\w)]|even")


def native_phrases():
    """The strings of the runtime that are whole phrases, and no names or pieces of a longer text."""
    phrases = set()
    for path in (CATALOGUE.parent / "native").rglob("*"):
        if path.suffix in (".h", ".cpp"):
            for strings in re.findall(rf"{_UNREAD}|((?:{_STRING}\s*)+)", path.read_text("utf-8")):
                text = "".join(each[1:-1] for each in re.findall(_STRING, strings))
                phrases.add(text.removeprefix("unsupported: "))
    return sorted(filter(_WORDS.fullmatch, phrases))


def english_texts():
    """For each area, the id and the English of each text."""
    areas = {"native": [(None, text) for text in native_phrases()]}
    for path in sorted((CATALOGUE / "en").rglob("*.toml")):
        area = path.relative_to(CATALOGUE / "en").with_suffix("").as_posix()
        texts = areas[area] = []
        with_texts(parse_toml(path.read_text("utf-8")), area, lambda *pair, texts=texts: texts.append(pair))
    return {area: [(id, text) for id, text in texts if text] for area, texts in areas.items()}


def update(language, area, texts):
    """A new text gets an empty entry. A changed one keeps its translation, which is marked fuzzy."""
    path = CATALOGUE / language / f"{area}.po"
    earlier = {each.msgctxt or each.msgid: each for each in polib.pofile(str(path))} if path.exists() else {}
    file = polib.POFile(wrapwidth=0)
    file.metadata = {"Language": language, "Content-Type": "text/plain; charset=UTF-8"}
    for id, text in texts:
        entry = earlier.get(id or text, polib.POEntry(msgctxt=id, msgid=text))
        if entry.msgid != text and entry.translated():
            entry.fuzzy, entry.previous_msgid = True, entry.msgid
        entry.msgid = text
        file.append(entry)
    path.parent.mkdir(parents=True, exist_ok=True)
    file.save(str(path))


if __name__ == "__main__":
    for area, texts in english_texts().items():
        for language in OTHER_LANGUAGES:
            update(language, area, texts)
