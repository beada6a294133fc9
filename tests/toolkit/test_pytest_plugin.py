"""`pytest --tilewright`, on a suite with a defect planted in most tests."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

KERNELS = Path(__file__).with_name("kernels.asc")
CONFTEST = f"""
import ctypes, subprocess
ctypes.CDLL("libascendcl.so")
subprocess.run(["bisheng", "--npu-arch=dav-2201", "-shared", {str(KERNELS)!r}, "-o", "lib.so"], check=True)
def pytest_addoption(parser): parser.addoption("--own")
"""
SUITE = """
import ctypes, subprocess, sys, pytest
twice_of = ctypes.CDLL("./lib.so").twice_of
def test_first(): assert twice_of(1, 0) == 2
def test_race(): assert twice_of(1, 1) == 2
@pytest.mark.skip
def test_skipped(): pass
def test_crash(): twice_of(1, 2)
def test_race_again(): assert twice_of(2, 1) == 4
def test_in_a_child(): subprocess.run([sys.executable, "-c", "import test_it; test_it.test_race()"])
def test_hang(): twice_of(1, 3)
def test_wrong(): assert twice_of(1, 0) == 3
def test_last(): assert twice_of(4, 0) == 8
"""


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "tilewright.pytest_plugin.hooks", *arguments]
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    (folder / "conftest.py").write_text(CONFTEST)
    (folder / "test_it.py").write_text(SUITE)
    ended = run_pytest(
        folder, "--tilewright", "--tilewright-options=--timeout 1", "--own=1", "--junitxml=a.xml"
    )
    assert ended.returncode == 1, ended.stdout + ended.stderr
    cases = ElementTree.parse(folder / "a.xml").iter("testcase")
    return ended.stdout, {each.get("name"): each.findtext("failure") for each in cases}


def test_every_test_is_reported_once(ran):
    printed, failures = ran
    assert [name for name, text in failures.items() if not text] == [
        "test_first",
        "test_skipped",
        "test_last",
    ]
    assert "6 failed, 2 passed, 1 skipped" in printed
    assert printed.count("test session starts") == 1
    assert "kernels.asc" not in failures["test_wrong"]


@pytest.mark.parametrize(
    ("test", "mark"),
    [("race", "race"), ("race_again", "race"), ("in_a_child", "race"), ("crash", "crash"), ("hang", "hang")],
)
def test_a_finding_fails_its_test_and_names_the_line(ran, test, mark):
    lines = KERNELS.read_text().splitlines()
    number = next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))
    assert f"kernels.asc:{number}" in ran[1][f"test_{test}"]


def test_without_the_flag_nothing_changes(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import os, sys\n"
        "def test_it():\n"
        "    assert 'TILEWRIGHT_SOCKET' not in os.environ\n"
        "    assert not [x for x in sys.modules if x.startswith('tilewright.') and 'plugin' not in x]"
    )
    assert run_pytest(tmp_path).returncode == 0


def test_the_help_follows_the_language(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_LANG", "zh")
    assert "模拟的 NPU" in run_pytest(tmp_path, "--help").stdout


def test_pytest_keeps_its_exit_code(tmp_path):
    assert run_pytest(tmp_path, "--tilewright").returncode == pytest.ExitCode.NO_TESTS_COLLECTED
