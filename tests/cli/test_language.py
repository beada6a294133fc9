"""Commands in Chinese, and under locales that are not UTF-8."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tilewright.core.path_text import as_utf8
from tilewright.report.columns import left, right, shortened, wrapped

TUTORIAL = Path(__file__).parents[2] / "examples/tutorial"
CHINESE = re.compile("[\u4e00-\u9fff]")


def start(*arguments, **variables):
    command = [sys.executable, "-m", "tilewright", *arguments]
    return subprocess.run(command, env={**os.environ, **variables}, capture_output=True, check=False)


@pytest.mark.parametrize(
    "line", ["--lang zh", "--help --lang zh_CN", "--lang=zh run --help", "plan matmul --help --lang zh-Hans"]
)
def test_help_is_chinese_and_fits_the_terminal(cli, monkeypatch, line):
    monkeypatch.setenv("COLUMNS", "80")
    text = cli(*line.split()).out
    assert text.startswith("用法")
    assert not re.search(r"Options|Commands|default|required|Show", text)
    assert max(map(cell_len, text.splitlines())) <= 80
    assert not CHINESE.search(cli("run", "--help").out)


@pytest.mark.parametrize(
    "line",
    [
        "run",
        "run x --nosuch",
        "run x --see 1",
        "run x --jo",
        "run x --seed y",
        "run x --auto-sync y",
        "run x --json=1",
        "explain x y",
        "explain x y z",
        "plan nosuch",
        "plan matmul",
        "nosuch",
    ],
)
def test_mistakes_in_a_command_line_are_told_in_chinese(cli, line):
    ended = cli("--lang", "zh", *line.split())
    assert ended.exit_code == 2
    assert CHINESE.search(ended.err)
    assert not re.search(r"[A-Za-z]{2,} [a-z]{2,}", ended.err)


@pytest.mark.parametrize(
    "line", ["conv --input 1,64,56,56 --filter 64,3,3 --pad 1", "attention --seq 512 --head-dim 64 --causal"]
)
def test_a_chinese_plan_has_no_english_keys_or_stray_spaces(cli, tmp_path, line):
    text = cli("plan", *line.split(), "--html", tmp_path / "page.html", "--lang", "zh").out
    for words in (text, (tmp_path / "page.html").read_text("utf-8")):
        assert not re.search(r"images|channels|queries|scores|probabilities|\u3002 |, [\u4e00-\u9fff]", words)


def test_an_unknown_language_is_refused(cli):
    assert cli("chips", "--lang", "fr").exit_code == 2


def test_exec_hands_the_language_on_and_leaves_the_commands_own_option(cli):
    code = "import sys, tilewright; print(ascii(tilewright.explain('crash').summary), sys.argv[1:])"
    printed = cli("exec", "--lang", "zh", sys.executable, "-c", code, "--lang", "fr").out
    assert re.search(r"'\\u.*' \['--lang', 'fr'\]", printed)


def without_words(value):
    if isinstance(value, dict):
        worded = ("message", "why", "hint", "label", "notes", "kind_reason", "host_seconds")
        return {key: key in worded or without_words(each) for key, each in value.items()}
    return list(map(without_words, value)) if isinstance(value, list) else value


def test_only_the_words_of_json_change(cli):
    command = ("run", TUTORIAL / "add.cpp", "--case", TUTORIAL / "case.json", "--dim", "N=1000", "--json")
    english, chinese = cli(*command).json, cli(*command, "--lang", "zh").json
    assert without_words(chinese) == without_words(english)
    assert chinese["findings"]
    assert all(CHINESE.search(each["message"]) for each in chinese["findings"])


def test_predicted_times_never_pass_for_measured_ones(cli, tmp_path):
    command = ("profile", TUTORIAL / "add.cpp", "--case", TUTORIAL / "case.json", "--dim", "N=16384")
    assert cli(*command, "--out", tmp_path, "--lang", "zh").exit_code == 0
    assert '<html lang="zh">' in (tmp_path / "report.html").read_text("utf-8")
    assert cli(*command, "--measured", tmp_path / "op_summary.csv").exit_code == 2


@pytest.mark.parametrize("what", [("--expr", "z = x + y"), ("--kind", "matmul"), ("--kind", "attention")])
def test_generated_code_is_the_same_in_every_language(cli, tmp_path, monkeypatch, what):
    def files(language):
        (tmp_path / language).mkdir()
        monkeypatch.chdir(tmp_path / language)
        assert cli("new", "made", *what, "--lang", language).exit_code == 0
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    assert files("zh") == files("en")


@pytest.mark.parametrize(("encoding", "read_as"), [("gbk", "gbk"), ("ascii", "utf-8")])
def test_no_character_is_lost_where_the_terminal_is_not_utf8(encoding, read_as):
    ended = start("plan", "vector", "--length", "99999", LANG="zh_CN", PYTHONIOENCODING=encoding)
    text = ended.stdout.decode(read_as)
    assert "尾块" in text
    assert " us" in text
    assert "?" not in text


def test_a_chinese_path_works_in_an_ascii_locale(tmp_path):
    folder = shutil.copytree(TUTORIAL, tmp_path / "算子")
    kernel = (folder / "add.cpp").rename(folder / "加法.cpp")
    ascii_only = {"LC_ALL": "POSIX", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ended = start("run", kernel, "--case", folder / "case.json", "--dim", "N=1000", **ascii_only)
    assert ended.returncode == 1, ended.stderr
    assert re.search(r"加法\.cpp:\d+.*\n *\d+ \| +DataCopy", ended.stdout.decode())

    case = ("--case", folder / "case.json", "--dim", "N=1000")
    ended = start("check", kernel, *case, "--json", "--junit", folder / "results.xml", **ascii_only)
    assert json.loads(ended.stdout)["findings"][0]["file"].endswith("加法.cpp")
    assert "加法.cpp" in (folder / "results.xml").read_text("utf-8")
    start("doctor", "--compile-commands", folder, **ascii_only)
    assert json.loads((folder / "compile_commands.json").read_bytes())[0]["file"] == str(kernel)


def test_reports_are_valid_utf8_whatever_they_name():
    assert as_utf8("\udce5\udc8a\udca0 \udcff \ud800").decode() == "加 \ufffd \ufffd"


@given(st.lists(st.sampled_from("ab 搬运。×"), max_size=30).map("".join), st.integers(4, 20))
def test_wide_characters_take_two_columns(text, width):
    assert cell_len(left(text, width)) == cell_len(right(text, width)) == max(width, cell_len(text))
    assert cell_len(shortened(text, width)) <= width
    lines = wrapped(text, width).split("\n")
    assert max(map(cell_len, lines)) <= width
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
