"""Each translation fits its English. `make format` brings the .po files in line with that."""

from functools import cache

import polib
import pytest
from support.translations import OTHER_LANGUAGES, english_texts, native_phrases, update

from tilewright.core import messages, translations
from tilewright.core.language import language_of
from tilewright.core.messages import Reader, fill, say, worded_for
from tilewright.core.templates import fields_in, is_count
from tilewright.core.translations import CATALOGUE


@cache
def entries(language):
    paths = (CATALOGUE / language).rglob("*.po")
    return {path.relative_to(CATALOGUE / language).as_posix()[:-3]: polib.pofile(str(path)) for path in paths}


@pytest.mark.parametrize("language", OTHER_LANGUAGES)
def test_no_translation_is_missing_outdated_or_orphaned(language):
    wanted = {(area, id, text) for area, texts in english_texts().items() for id, text in texts}
    files = {area: file for area, file in entries(language).items() if area != "click"}
    given = {(area, each.msgctxt, each.msgid): each for area, file in files.items() for each in file}
    assert wanted - {key for key, entry in given.items() if entry.translated()} == set()
    assert given.keys() - wanted == set()


def uses(template):
    """Each field with the way it is formatted. One that only chooses singular or plural is marked so."""
    return {
        (field, "?" if spec.startswith("?") else ("#" if "#" in spec else "|") if is_count(spec) else spec)
        for field, spec in fields_in(template)
    }


def differences(english, translated):
    """A language may do without the choice between singular and plural, and without nothing else."""
    ours, theirs = uses(english), uses(translated)
    return theirs - ours | {use for use in ours - theirs if use[1] != "|"}


@pytest.mark.parametrize("language", OTHER_LANGUAGES)
def test_a_translation_has_the_placeholders_of_its_english(language):
    unlike = [
        (entry.msgctxt or entry.msgid, found)
        for area, file in entries(language).items()
        for entry in file.translated_entries()
        if area != "explanations" and (found := differences(entry.msgid, entry.msgstr))  # Those hold C++.
    ]
    assert unlike == []


@pytest.mark.parametrize(
    ("translated", "fits"),
    [
        ("{n:# 个} {size:bytes}", True),
        ("{n:# 个}", False),
        ("{n:# 个} {size}", False),
        ("{n:,} {size:bytes}", False),
        ("{n:# 个} {size:bytes} {--ref}", False),
    ],
)
def test_placeholders_that_differ_are_noticed(translated, fits):
    assert (not differences("{n:# tile|# tiles} {n:has|have} {size:bytes}", translated)) == fits


def test_the_phrases_of_the_runtime_are_found():
    phrases = native_phrases()
    assert {"a multiple of 32", "the number of rows", "a copy of more than 16 Mi rows"} <= set(phrases)
    assert "TransData goes between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D" not in phrases  # An assertion.


@pytest.fixture
def catalogue(tmp_path, monkeypatch):
    """One of its own, whose area `trial` has three texts and two translations."""
    for module in ("tilewright.core.messages", "tilewright.core.translations", "support.translations"):
        monkeypatch.setattr(f"{module}.CATALOGUE", tmp_path)
    (tmp_path / "en").mkdir()
    (tmp_path / "zh").mkdir()
    (tmp_path / "en/trial.toml").write_text('kept = "one"\nchanged = "two, now"\nnew = "three"\n')
    pairs = [("kept", "one", "甲"), ("changed", "two", "乙"), ("gone", "four", "丁")]
    text = "".join(f'msgctxt "trial.{key}"\nmsgid "{en}"\nmsgstr "{zh}"\n\n' for key, en, zh in pairs)
    (tmp_path / "zh/trial.po").write_text(text, "utf-8")
    yield tmp_path
    messages._read.cache_clear()
    translations.translations.cache_clear()


@pytest.mark.parametrize("is_updated", [False, True])
def test_english_shows_where_a_translation_is_missing_or_outdated(catalogue, is_updated):
    if is_updated:
        update("zh", "trial", english_texts()["trial"])
    with worded_for(Reader("zh")):
        assert [say(f"trial.{key}") for key in ("kept", "changed", "new")] == ["甲", "two, now", "three"]


def test_an_update_keeps_what_a_translator_can_use(catalogue):
    update("zh", "trial", english_texts()["trial"])
    found = [(each.msgid, each.msgstr, each.fuzzy) for each in polib.pofile(str(catalogue / "zh/trial.po"))]
    assert found == [("one", "甲", False), ("two, now", "乙", True), ("three", "", False)]


@pytest.mark.parametrize(
    ("value", "words"),
    [("dst", "调用的 dst 为 3 个"), ("长度", "调用的长度为 3 个"), ("甲 乙", "调用的甲 乙为 3 个")],
)
def test_chinese_has_spaces_only_beside_latin_words(value, words):
    assert fill("调用的 {name} 为 {count:# 个}", {"name": value, "count": 3}) == words


@pytest.mark.parametrize(
    ("style", "items", "words"),
    [
        ("and", ["甲", "B", "丙"], "甲、B 和丙"),
        ("words", ["甲。", "8 个。", "乙。"], "甲。8 个。乙。"),
        ("or", [], ""),
    ],
)
def test_so_has_a_chinese_list(style, items, words):
    with worded_for(Reader("zh")):
        assert fill(f"{{items:{style}}}", {"items": items}) == words


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ("", "en"),
        ("LANG=zh_CN.GBK", "zh"),
        ("LANG=zh_CN.UTF-8 LC_MESSAGES=en_US", "en"),
        ("LANG=zh_CN.UTF-8 LC_ALL=C", "en"),
        ("LANG=zh_CN.UTF-8 LC_ALL= LANGUAGE=", "zh"),
        ("LC_ALL=en_US LANGUAGE=fr:zh_CN:en", "zh"),
        ("LANG=zh_CN LANGUAGE=en_GB:zh", "en"),
        ("LANG=zh_CN LC_ALL=de_DE", "en"),
        ("LANGUAGE=en TILEWRIGHT_LANG=zh-Hans", "zh"),
    ],
)
def test_the_locale_chooses_the_language(variables, language):
    assert language_of(dict(each.split("=") for each in variables.split())) == language
