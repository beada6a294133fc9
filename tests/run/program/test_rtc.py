"""Kernels that a program compiles from strings as it runs."""

import shutil
from pathlib import Path

import pytest

import tilewright as tw


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Path(shutil.copy(Path(__file__).with_name("rtc.cpp"), tmp_path_factory.mktemp("rtc")))


def test_each_binary_has_its_own_kernels(program, cli):
    report = cli("run", program.parent, "--json").json
    assert (report["status"], report["findings"], len(report["launches"])) == ("ok", [], 3)
    assert "values 103 4" in report["printed"]


def test_a_finding_shows_the_line_of_the_string(program):
    script = "g++ rtc.cpp -lascendcl -lacl_rtc -o main && ./main overrun"
    finding = tw.run_command(["sh", "-c", script], cwd=program.parent).findings[0]
    assert (finding.code, Path(finding.file).name, finding.line) == ("gm-out-of-bounds", "fill.asc", 4)
