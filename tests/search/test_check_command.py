import json
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.api_projects import KERNELS, MOODY, MOODY_KERNEL, PROJECTS, errors, line_marked, mood

from tilewright.search.sizes import sweep
from tilewright.search.sizes.sweep import Sweep

ONE_PART = "--chip=Ascend910B1"
CHECK = ("check", MOODY, "--dtype=float32", ONE_PART, "--json")
VECTORS = ("--input=x=[N]", "--input=y=[N]")
SHORT = "--dim=N=1..20000"
EXAMPLES = Path(__file__).parents[2] / "examples"
CORES, TILE = 4, 1504


def lengths(finding):
    return json.loads(finding["case"]["x"].removeprefix("float32"))


def test_a_right_operator_passes_in_every_dtype_and_the_unreached_key_is_named(cli):
    report = cli("check", MOODY, "--ref=x + y", SHORT, "--json").json
    assert (report["status"], report["compared"], report["dtypes"]) == (
        "ok",
        "reference",
        ["float32", "float16"],
    )
    assert report["cases"]["ran"] > 80
    assert "no case reached the tiling key 2" in report["notes"][0]


def test_a_late_tail_is_found_with_no_hint_shrunk_and_repeated(cli):
    report = cli(*CHECK, mood("DROPS_LATE_TAIL")).json
    (finding,) = errors(report)
    # Cores get multiples of 32: the least such share above a tile, and the last core ends one past its tile.
    assert (finding["code"], lengths(finding)) == ("output-unwritten", [(CORES - 1) * (TILE + 32) + TILE + 1])
    assert f"element {lengths(finding)[0] - 1:,};" in finding["why"]
    assert 1 < report["cases"]["failed"] < report["cases"]["ran"]
    repeated = cli(*shlex.split(finding["command"])[1:], "--json").json
    assert errors(repeated)[0]["message"] == finding["message"]


def test_the_first_size_of_a_tiling_key_is_found(cli):
    report = cli(*CHECK, *VECTORS, SHORT, mood("SECOND_KEY_SUBTRACTS"), "--ref=x + y").json
    assert report["tiling_keys"] == [1, 2]
    assert [(each["code"], lengths(each)) for each in errors(report)] == [("wrong-result", [7**5 + 7])]


def test_bounds_hold_for_the_search_and_the_shrinking(cli):
    report = cli(*CHECK, "--dim=N=2000..9000:1000", mood("SUBTRACTS_ON_CORE_1"), "--ref=x + y").json
    assert (report["cases"]["ran"], lengths(errors(report)[0])) == (8, [2000])


def test_slow_sizes_wait_until_the_end_and_listed_ones_always_run(cli, monkeypatch):
    monkeypatch.setattr(sweep, "expected_work", lambda known, elements: elements / 10)
    report = cli(*CHECK, *VECTORS, "--dim=N=30..3000:30").json
    assert (report["status"], report["cases"]["ran"], report["complete"]) == ("inconclusive", 2, False)
    assert f"skipped {report['cases']['skipped']} large cases, from x=float32[60] y=" in report["message"]
    monkeypatch.setattr(sweep, "expected_work", lambda known, elements: 4 * (elements > 2900))
    report = cli(*CHECK, *VECTORS, "--dim=N=30..3000:30").json
    assert (report["status"], report["cases"]["skipped"], report["complete"]) == ("ok", 0, True)
    monkeypatch.setattr(sweep, "expected_work", lambda known, elements: 1e9)
    report = cli(*CHECK, *VECTORS, "--dim=N=30,3000").json
    assert (report["cases"]["ran"], report["cases"]["skipped"], report["complete"]) == (2, 0, True)


def test_declined_shapes_are_counted_and_are_no_failure(cli):
    report = cli(*CHECK, "--dim=N=1..60", mood("TAKES_MULTIPLES_OF_48")).json
    assert (report["status"], report["cases"]["ran"], report["cases"]["declined"]) == ("ok", 1, 59)
    ended = cli(*CHECK, "--dim=N=1..9", mood("TAKES_MULTIPLES_OF_48"))
    assert (
        ended.exit_code,
        "no case ran: all 9 were declined; give the shapes" in ended.json["message"],
    ) == (2, True)


def test_ignoring_all_but_the_first_dimension_is_found(cli):
    finding = errors(cli(*CHECK, mood("SEES_FIRST_DIMENSION")).json)[0]
    assert (finding["code"], lengths(finding)) == ("output-unwritten", [1, 2])


@pytest.mark.parametrize(
    ("arguments", "evidence"),
    [
        ((mood("Y_IS_A_SCALAR"), "--ref=x + y", "--dim=N=1..999"), "y=float32[1]"),
        ((mood("Y_IS_TRANSPOSED"),), "fails with every shape that was guessed for it"),
        (("--ref=x + y.reshape(1)[:, 0]",), "the reference takes no inputs of one shape"),
    ],
)
def test_made_up_shapes_give_no_false_error(cli, arguments, evidence):
    report = cli(*CHECK, *arguments).json
    assert (report["status"], report["findings"]) == ("error", [])
    assert evidence in report["message"]
    assert "give the shapes" in report["message"]


@pytest.mark.parametrize(
    ("arguments", "layout"),
    [
        ((mood("Y_IS_A_SCALAR"), "--ref=x + y"), "x=[M,K] y=[1];"),
        ((mood("Y_IS_A_ROW"), "--ref=x + y"), "x=[M,K] y=[K];"),
        ((mood("WRITES_ONE_NUMBER"),), "z=[1];"),
    ],
)
def test_tensors_of_different_shapes_are_worked_out(cli, monkeypatch, arguments, layout):
    monkeypatch.setattr(Sweep, "thorough", Sweep.brief)
    report = cli(*CHECK, *arguments).json
    assert (report["status"], report["findings"]) == ("ok", [])
    assert layout in report["notes"][0]
    assert report["cases"]["ran"] > 10


def test_an_empty_infer_shape_is_not_taken_for_a_scalar_output(cli):
    report = cli("check", PROJECTS / "along", "--json").json
    assert (report["status"], report["findings"]) == ("error", [])
    assert "InferShape gives y no dimensions" in report["message"]


def test_an_output_as_long_as_an_attribute_says_is_not_called_unwritten(cli):
    report = cli("check", PROJECTS / "along", "--output=y=[1000]", "--json").json
    assert (report["status"], report["findings"]) == ("error", [])
    assert "as its attribute count says" in report["message"]


def test_an_axis_is_made_up_as_one_zero(cli):
    report = cli("check", PROJECTS / "along", "--dim=N=256", "--ref=-x", "--json").json
    assert errors(report)[0]["case"] == {"x": "float32[256]", "axis": "int32[1]:=0"}


def test_shapes_that_suit_one_dtype_are_held_against_another(cli, monkeypatch):
    monkeypatch.setattr(Sweep, "thorough", Sweep.brief)
    report = cli("check", MOODY, mood("FLOAT_OVERRUNS_ROWS"), ONE_PART, "--json").json
    assert (errors(report)[0]["code"], lengths(errors(report)[0])) == ("gm-out-of-bounds", [1])
    assert "message" not in report


def test_names_tie_shapes_together(cli):
    shapes = ("--input=x=[M,K]", "--input=y=[K]", "--dim=M=1..70", "--dim=K=1..300")
    report = cli(*CHECK, *shapes, mood("Y_IS_A_ROW"), "--ref=x + y").json
    assert (report["status"], report["cases"]["declined"]) == ("ok", 0)
    assert report["cases"]["ran"] > 40


@pytest.mark.parametrize(("name", "code"), [("SKIPS_A_WAIT", "pipe-race"), ("DIVIDES_BY_ZERO", "crash")])
def test_a_fault_at_every_shape_is_told_once_at_one_element(cli, name, code):
    report = cli(*CHECK, SHORT, mood(name)).json
    assert [(each["code"], lengths(each)) for each in errors(report)] == [(code, [1])]
    assert report["cases"]["failed"] == report["cases"]["ran"]


def test_a_failure_that_needs_an_earlier_case_is_shown_with_it(cli):
    finding = errors(cli(*CHECK, *VECTORS, "--dim=N=1,64", mood("REMEMBERS")).json)[0]
    words = shlex.split(finding["command"])[1:]
    assert (lengths(finding), words[-2:]) == ([1], ["--after", "x=float32[64] y=float32[64]"])
    assert errors(cli(*words, "--json").json)[0]["message"] == finding["message"]
    assert cli(*words[:-2]).exit_code == 0


def test_a_hang_ends_the_search_as_a_finding(cli):
    report = cli(*CHECK, mood("HANGS"), "--timeout=0.3").json
    assert ([each["code"] for each in errors(report)], lengths(errors(report)[0])) == (["timeout"], [1])
    assert report["cases"]["timed_out"] == report["cases"]["ran"] <= 4


def test_a_bare_kernel_is_searched_too(cli):
    kernel = ("--kernel=scale", "--input=x=[N]", "--output=y=[N]", "--attr=length=N", "--attr=factor=2")
    text = cli("check", KERNELS, *kernel, "--block-dim=ceil(N/8)", "--dim=N=8..40", "--dtype=float").out
    assert "of which the smallest is x=float32[9]" in text
    assert (
        cli(*shlex.split(next(line for line in text.splitlines() if "tilewright run" in line))[1:]).exit_code
        == 1
    )


@pytest.fixture(scope="module")
def operators(tmp_path_factory):
    """One that passes, one that fails, one that hangs, and one that kills its checker."""
    folder = tmp_path_factory.mktemp("operators")
    cases = {
        "a right": {},
        "b <wrong>": {"attrs": {"mood": 2}, "reference": "x + y"},
        "c hangs": {"attrs": {"mood": 3}},
        "d aborts": {"reference": "__import__('os')._exit(9)"},
    }
    for name, case in cases.items():
        project = shutil.copytree(MOODY, folder / name)
        (project / "cases.json").write_text(
            json.dumps({"inputs": {"x": "float32[99]", "y": "float32[99]"}, **case})
        )
    return folder


def test_no_operator_stops_the_others_and_ci_gets_its_files(cli, operators, monkeypatch):
    monkeypatch.chdir(operators)
    ended = cli("check", ".", "--timeout=1", "--sarif=out/a.sarif", "--junit=out/a.xml")
    assert ended.exit_code == 1
    assert ended.out.endswith("failed: 4 projects: 1 ok, 1 error, 2 failed\n")
    assert "the process that checked it ended with exit code 9" in ended.out

    wrong, hang = json.loads((operators / "out/a.sarif").read_text())["runs"][0]["results"]
    place = wrong["locations"][0]["physicalLocation"]
    assert (wrong["ruleId"], hang["ruleId"]) == ("wrong-result", "timeout")
    assert place["artifactLocation"]["uri"] == "b%20%3Cwrong%3E/op_kernel/moody.cpp"
    assert place["region"]["startLine"] == line_marked(MOODY_KERNEL, "stores")
    tests = ElementTree.parse(operators / "out/a.xml").iter("testcase")
    outcomes = {"a right": "system-out", "b <wrong>": "failure", "c hangs": "failure", "d aborts": "error"}
    assert {test.get("name"): test[0].tag for test in tests} == outcomes


def test_a_case_file_beside_the_operator_bounds_the_search_unless_other_sizes_are_asked_for(cli, operators):
    check = ("check", operators / "a right", "--dtype=float32", ONE_PART, "--json")
    assert cli(*check).json["cases"]["ran"] == 1
    assert cli(*check, "--dim=N=5..7").json["cases"]["ran"] == 3
    assert "unknown dimension 'M'; choose from N" in cli(*check, *VECTORS, "--dim=M=5..7").json["message"]


def test_a_report_replaces_only_a_report(cli, tmp_path):
    (tmp_path / "notes.xml").write_text("mine")
    assert "is not an earlier report" in cli(*CHECK, "--junit", tmp_path / "notes.xml").err
    assert [cli(*CHECK, "--build-only", "--junit", tmp_path / "new.xml").exit_code for _ in range(2)] == [
        0,
        0,
    ]


def test_on_a_dask_cluster(cli, operators):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **options) as cluster:
        paths = (operators / "a right", operators / "b <wrong>")
        report = cli("check", *paths, ONE_PART, "--scheduler", cluster.scheduler_address, "--json").json
    assert [each["status"] for each in report["operators"]] == ["ok", "failed"]
    assert (report["cases"]["ran"], report["findings"][0]["operator"]) == (2, str(paths[1]))


@pytest.mark.parametrize("reference", ["a @ b", "none"])
def test_a_matmul_needs_no_shapes(cli, monkeypatch, tmp_path, reference):
    monkeypatch.setattr(Sweep, "thorough", Sweep.brief)
    (tmp_path / "cases.json").write_text('{"cases": [{"seed": 1}]}')
    matmul = EXAMPLES / "matmul"
    report = cli(
        "check", matmul, "--case", tmp_path / "cases.json", "--ref", reference, "--dtype=half", "--json"
    ).json
    assert (report["status"], report["findings"]) == ("ok", [])
    assert "a=[M,K] b=[K,N];" in report["notes"][0]


def test_a_case_that_launches_nothing_is_no_pass(cli):
    report = cli(*CHECK, *VECTORS, "--output=z=[0]", "--dim=N=1..3").json
    assert (report["status"], report["cases"]["ran"], report["cases"]["declined"]) == ("error", 0, 3)
    assert "its outputs are empty" in report["message"]


def test_rows_too_long_for_the_matmul_object_are_tried_only_if_asked_for(cli, tmp_path):
    project = shutil.copytree(EXAMPLES / "matmul_activation", tmp_path / "unguarded")
    (host,) = (project / "op_host").glob("*.cpp")
    host.write_text(host.read_text().replace("LONGEST_ROW = 65535", "LONGEST_ROW = INT32_MAX"))
    shapes = ("--input=a=[2,L]", "--input=b=[L,1]", "--input=bias=[1]", "--json")
    assert cli("check", project, *shapes).json["findings"] == []
    (finding,) = cli("check", project, *shapes, "--dim=L=65536").json["findings"]
    assert (finding["severity"], "intrinsicsCheck" in finding["hint"]) == ("warning", True)


def test_a_product_that_one_shape_would_suit_gets_an_n_of_its_own(cli, monkeypatch):
    monkeypatch.setattr(Sweep, "thorough", Sweep.brief)
    report = cli("check", PROJECTS / "dots", "--ref=a @ b.T", "--json").json
    assert "a=[M,K] b=[N,K];" in report["notes"][0]
    assert errors(report)[0]["code"] == "output-unwritten"
