"""What `check` reaches beyond the usual sizes, and when it is inconclusive."""

import json
import re
import shlex
from math import prod
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.api_projects import PROJECTS, errors, line_marked

from tilewright.cases.case import Case
from tilewright.cases.changes import changed, changes_to
from tilewright.cases.specs import parse_spec
from tilewright.search.sizes.accepted import Accepted, learn_range, learn_step
from tilewright.search.work import expected_work

REACHING = PROJECTS / "reaching"
HABITS = re.findall(r"^    ([A-Z_0-9]+),$", (REACHING / "habits.h").read_text(), re.MULTILINE)
VECTOR = "--input=x=[N]"
LAST_32 = "--output=y=[32]"


def habit(name):
    return f"--attr=habit={HABITS.index(name)}"


@pytest.fixture
def check(cli):
    return lambda name, *words: cli("check", REACHING, habit(name), *words, "--json").json


def elements(finding):
    return prod(json.loads(finding["case"]["x"].removeprefix("float16")))


def assert_repeats(cli, finding):
    repeated = cli(*shlex.split(finding["command"])[1:], "--json").json
    assert finding["message"] in [each["message"] for each in repeated["findings"]]


@pytest.mark.parametrize("words", [("RIGHT",), ("USES_8_CORES",), ("READS_THE_END", LAST_32)])
def test_a_right_operator_passes_beyond_32_bits_and_on_both_parts(check, words):
    report = check(*words, VECTOR)
    assert (report["status"], report["findings"], report["complete"]) == ("ok", [], True)
    assert report["chips"] == ["Ascend910B1", "Ascend910B3"]
    assert report["no_data_elements"] > 2**32


@pytest.mark.parametrize(
    ("name", "first_wrong"),
    [("HOST_COUNTS_IN_32_BITS", 2**32), ("COUNTS_TILES_IN_8_BITS", 48 * 255 * 4096 + 1)],
)
def test_a_count_that_wraps_is_an_error(cli, check, name, first_wrong):
    (finding,) = errors(check(name, VECTOR))
    assert finding["code"] == "output-unwritten"
    assert first_wrong <= elements(finding) < 4 * first_wrong
    cuts = [line_marked(REACHING / "op_host/reaching.cpp", "cuts")] * (first_wrong == 2**32)
    assert [each["line"] for each in finding["related"]] == cuts
    assert_repeats(cli, finding)


def test_an_offset_that_wraps_inside_its_tensor_is_an_error(cli, check):
    (finding,) = errors(check("READS_THE_END_IN_32_BITS", VECTOR, LAST_32))
    assert finding["line"] == line_marked(REACHING / "op_kernel/reaching.cpp", "reads")
    assert finding["related"][-1]["line"] == line_marked(REACHING / "op_kernel/reaching.cpp", "cuts")
    assert f"byte {elements(finding) % 2**32 * 2:,} of {elements(finding) * 2:,}" in finding["message"]
    assert_repeats(cli, finding)


def test_an_operator_that_counts_in_32_bits_has_a_limit_and_no_error_unless_more_is_asked_for(check):
    report = check("ALL_COUNTS_IN_32_BITS", VECTOR)
    assert (report["status"], report["findings"]) == ("ok", [])
    assert 2**31 < report["no_data_elements"] < 2**32
    assert "counts in 32 bits" in report["notes"][0]
    asked = check("ALL_COUNTS_IN_32_BITS", VECTOR, f"--dim=N=1..{2**33}", "--time-limit=20")
    assert elements(errors(asked)[0]) > 2**32


def test_one_that_wraps_before_its_own_field_does_gets_a_warning(check):
    report = check("ALL_COUNTS_IN_31_BITS", VECTOR)
    (finding,) = report["findings"]
    assert (report["status"], finding["severity"]) == ("ok", "warning")
    assert 2**30 < elements(finding) < 2**31


def test_a_kernel_that_cannot_be_followed_without_data_gets_no_false_error(check):
    report = check("WRITES_THROUGH_A_POINTER", VECTOR)
    assert (report["status"], errors(report), report["no_data_elements"]) == ("ok", [], 0)


def test_tensors_without_data_must_fit_the_chip(cli):
    run = ("run", REACHING, "--no-data", "--blocks=0,last", f"--input=x=[{10 * 2**30}]")
    assert cli(*run).exit_code == 0
    assert "40 GiB, and Ascend910B4 holds 32 GiB" in cli(*run, "--chip=Ascend910B4").err


def test_length_0_is_tried_unless_the_bounds_leave_it_out(cli, check):
    (finding,) = errors(check("DIVIDES_BY_THE_LENGTH", VECTOR, "--output=y=[max(N,1)]"))
    assert (finding["code"], elements(finding)) == ("crash", 0)
    assert_repeats(cli, finding)
    assert check("DIVIDES_BY_THE_LENGTH", VECTOR, "--output=y=[max(N,1)]", "--dim=N=1..99")["status"] == "ok"


def test_a_part_with_20_cores_is_tried_unless_a_chip_is_named(cli, check):
    (finding,) = errors(check("ASSUMES_48_CORES", VECTOR, "--dim=N=1..999"))
    assert (finding["code"], elements(finding)) == ("output-unwritten", 41)
    assert_repeats(cli, finding)
    assert check("ASSUMES_48_CORES", "--input=x=[4800]")["status"] == "failed"
    report = check("ASSUMES_48_CORES", VECTOR, "--dim=N=1..999", "--chip=Ascend910B1")
    assert (report["status"], report["chips"]) == ("ok", ["Ascend910B1"])


@pytest.mark.parametrize(
    ("words", "learnt"),
    [
        (("TAKES_HUNDREDS_UP_TO_5000", VECTOR), "N: multiples of 100 up to 5,000"),
        (("TAKES_ROWS_OF_80",), "D1: 80"),
    ],
)
def test_the_sizes_that_an_operator_accepts_are_learnt(check, words, learnt):
    report = check(*words)
    assert report["status"] == "ok"
    assert any(note.endswith(learnt) for note in report["notes"])
    assert report["cases"]["ran"] >= 10


@pytest.mark.parametrize(
    ("name", "reason"), [("TAKES_UP_TO_8", "more than 8 elements"), ("TAKES_POWERS_OF_TWO", "no rule")]
)
def test_a_search_that_is_mostly_declined_is_inconclusive_until_the_sizes_are_listed(
    cli, check, name, reason
):
    ended = cli("check", REACHING, habit(name), VECTOR)
    assert (ended.exit_code, reason in ended.out, "--dim" in ended.out) == (4, True, True)
    assert check(name, VECTOR, "--dim=N=1,2,4,8")["status"] == "ok"


def test_a_search_that_skips_sizes_or_is_cut_short_is_inconclusive(check):
    skipping = check("RIGHT", VECTOR, f"--dim=N=1..{2**31}", "--time-limit=8")
    assert (skipping["status"], skipping["complete"]) == ("inconclusive", False)
    assert f"skipped {skipping['cases']['skipped']} large cases" in skipping["message"]
    first, second = (
        check("RIGHT", VECTOR, "--time-limit=0.03") | {"seconds": 0, "operators": 0} for _ in "12"
    )
    assert (first["status"], "--time-limit" in first["message"]) == ("inconclusive", True)
    assert first == second


def test_a_slow_kernel_that_makes_progress_is_not_called_a_hang(check):
    report = check("IS_SLOW", "--input=x=[30000000]", "--timeout=0.5")
    assert (report["status"], report["findings"], report["cases"]["timed_out"]) == ("inconclusive", [], 1)
    assert "raise --timeout" in report["message"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from([1, 2, 8, 16, 24, 48, 100]), st.integers(1, 9), st.integers(40, 4000))
def test_a_step_and_both_limits_are_learnt_exactly(step, first, last):
    truth, seen = Accepted(step, first * step, last * step), {}

    def run(sizes):
        seen.update({size: SimpleNamespace(result=size in truth) for size in sizes})
        yield from ()

    def learn():
        yield from run([step, 12 * step, 36 * step, 5000 * step])
        found = yield from learn_step(seen, run)
        learnt.append((yield from learn_range(seen, run, found)))

    learnt = []
    list(learn())
    assert [
        size
        for size in range(step, 5000 * step, 7 * step + step // 2)
        if (size in truth) != (size in learnt[0])
    ] == []
    assert (learnt[0].step, learnt[0].last) == (step, last * step)


@pytest.mark.parametrize("exponent", [1, 2])
def test_work_is_expected_to_grow_as_it_has(exponent):
    known = {size: 0.001 + (size / 4096) ** exponent for size in (0, 4096, 16384)}
    assert expected_work(known, 65536) == pytest.approx(0.001 + 16**exponent)


def test_an_earlier_case_is_told_as_changes_that_give_it_back():
    case = Case(inputs={"x": parse_spec("int8[4]"), "y": parse_spec("int8[2]")}, attrs={"mode": "a"})
    earlier = Case(
        inputs={"x": parse_spec("int8[9,2]:0..5"), "y": parse_spec("int8[2]")}, attrs={"mode": "b 'c"}
    )
    again = changed(case, changes_to(earlier, case))
    assert ({name: str(each) for name, each in again.inputs.items()}, again.attrs) == (
        {"x": "int8[9,2]:0..5", "y": "int8[2]"},
        {"mode": "b 'c"},
    )
