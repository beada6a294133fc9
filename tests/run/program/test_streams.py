"""The rules are those of the reference pages of AscendCL, which docs/findings.md lists."""

import shutil
from pathlib import Path

import pytest

from tilewright.cases.case import Case
from tilewright.chips import load_ascend_chip
from tilewright.project import discover
from tilewright.run.options import Options
from tilewright.run.program.runner import ProgramRunner

SOURCE = Path(__file__).with_name("streams.asc")
CHIP = load_ascend_chip("Ascend910B4")  # It has 40 vector cores.
LINES = {line.rpartition("// ")[2]: number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)}
# Each case, its fault, and the comment on the other line.
FAULTS = {
    "consumer": ("stream.two-streams", "produces"),
    "early-event": ("stream.two-streams", "produces"),
    "default-stream": ("stream.two-streams", "produces"),
    "same-rows": ("stream.two-streams", "produces"),
    "copy-back": ("stream.host-call", "produces"),
    "free": ("stream.freed", "produces"),
    "read": ("stream.download", "downloads"),
    "read-beside": ("stream.download", "downloads"),
    "save": ("stream.download", "downloads"),
    "save-stream": ("stream.download", "downloads"),
    "refill": ("stream.upload", "uploads"),
    "halves": ("stream.upload", "uploads"),
    "free-host": ("stream.freed", "uploads"),
    "peek": ("host.device-memory", None),
    "save-device": ("host.device-memory", None),
    "barriers": ("stream.barriers", "meets"),
    "three-barriers": ("stream.barriers", "three-barriers"),
}
needs_lines = pytest.mark.skipif(not shutil.which("addr2line"), reason="needs addr2line")


@pytest.fixture(scope="module")
def runner_for():
    project = discover(SOURCE)
    return lambda *arguments: ProgramRunner(project, Options(CHIP, arguments=arguments))


@pytest.fixture
def run(runner_for):
    def run(*arguments):
        runner = runner_for(*arguments)
        return runner.execute(runner.options).outcome

    return run


@needs_lines
@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_names_both_lines(run, case):
    kind, other = FAULTS[case]
    faults = [each for each in run(case).faults if each.kind != "limit.pinned-page"]
    found = {(each.kind, each.site.line, each.other and each.other.line) for each in faults}
    assert found == {(kind, LINES[case], LINES.get(other))}


@pytest.mark.parametrize("case", [*FAULTS, "many"])
def test_the_corrected_version_is_clean(run, case):
    shares_a_page = case in ("read-beside", "halves")
    assert [each.kind for each in run(case, "fixed").faults] == ["limit.pinned-page"] * shares_a_page


@needs_lines
def test_a_host_pointer_is_a_fault_only_where_it_is_used(run):
    (fault,) = run("host-pointer").faults
    assert (fault.kind, fault.site.line, fault.facts["argument"]) == ("acl.host-pointer", LINES["follows"], 2)
    corrected = run("host-pointer", "fixed")
    assert (corrected.faults, corrected.printed) == ((), "7")


def test_each_of_many_allocations_keeps_its_bounds(run):
    fault = run("many").faults[0]
    assert (fault.kind, fault.facts["low"], fault.facts["allocation"]["bytes"]) == ("gm.outside", 4096, 32)


@pytest.mark.parametrize(
    ("case", "code", "severity"), [("read", "stream-race", "error"), ("barriers", "deadlock", "warning")]
)
def test_a_race_is_an_error_and_too_many_barriers_a_warning(runner_for, case, code, severity):
    assert [(each.code, each.severity) for each in runner_for(case).run(Case()).findings] == [
        (code, severity)
    ]
