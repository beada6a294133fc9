"""The public function of each command gives what the command gives, and prints nothing."""

from pathlib import Path

import numpy as np
import pytest
from support.refusals import refused

import tilewright as tw
from tilewright.core.messages import on_command_line

EXAMPLES = Path(__file__).parents[2] / "examples"
KERNEL, CASE = EXAMPLES / "tutorial/add.cpp", EXAMPLES / "tutorial/case.json"
# Measured times, and the keys that docs/python.md names as different.
OTHERWISE = {"schema", "host_seconds", "seconds", "outputs", "files", "plan"}


def assert_same(value, json, place="result"):
    if isinstance(json, dict):
        for key in json.keys() - OTHERWISE:
            found = value[key] if isinstance(value, dict) else getattr(value, key)
            assert_same(found, json[key], f"{place}.{key}")
    elif isinstance(json, list):
        for found, item in zip(value, json, strict=True):
            assert_same(found, item, f"{place}[]")
    else:
        assert (str(value) if isinstance(value, Path) else None if value == "" else value) in (
            json,
            json or None,
        ), place


@pytest.mark.parametrize(
    ("function", "keywords", "words"),
    [
        ("run_cases", {"dims": {"N": 1000}}, "run --dim N=1000"),
        ("check", {"dims": {"N": [1000, 16384]}}, "check --dim N=1000,16384"),
        ("profile", {"dims": {"N": 65536}}, "profile --dim N=65536"),
        ("tune", {"dims": {"N": 16384}, "vary": {"TILE": [1024]}}, "tune --dim N=16384 --vary TILE=1024"),
    ],
)
def test_a_result_has_the_attributes_of_its_json(cli, capfd, function, keywords, words):
    with on_command_line():  # So that hints name options in the same way.
        result = getattr(tw, function)(KERNEL, case=CASE, **keywords)
    assert capfd.readouterr() == ("", "")
    assert_same(result, cli(*words.split(), KERNEL, "--case", CASE, "--json").json)


def test_a_new_project_has_the_attributes_of_its_json(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    json = cli("new", "Scale", "--expr", "y = a * x", "--attr", "a=2", "--dtype", "half,float", "--json").json
    Path("scale").rename("first")
    project = tw.new("Scale", expr="y = a * x", attrs={"a": 2}, dtype=[np.float16, "float"])
    assert_same(project, json)
    assert (project.outputs, list(project.files)) == (("y",), json["files"])


def test_several_projects_have_totals(tmp_path):
    report = tw.check([KERNEL, tmp_path / "absent"], case=CASE, dims={"N": range(16384, 16385)})
    assert [each.status for each in report.operators] == ["ok", "error"]
    assert (report.status, report.cases.ran) == ("error", report.operators[0].cases.ran)
    assert not hasattr(report, "dtypes")


def test_arrays_are_profiled_as_their_descriptions_are(tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    x = np.full((8, 2048), 1.5, np.float16)
    described = tw.profile("add", inputs={"x": "float16[8,2048]", "y": "float16[8,2048]"})
    with tw.load("add") as add:
        monkeypatch.chdir(tmp_path)
        profile = add.profile(x, y=x)
    assert (profile.status, profile.compared) == ("ok", "reference")
    assert (profile.outputs["z"] == 3).all()
    assert profile.launches[0].predicted_us == described.launches[0].predicted_us > 0


def test_a_bare_kernel_is_profiled_on_its_own_arguments():
    x, z = np.ones(65536, np.float16), np.zeros(65536, np.float16)
    with tw.load(KERNEL) as add:
        (launch,) = add.profile(x, x.copy(), z, x.size, block_dim=8).launches
        with refused("api.profile_of_bare_kernel"):
            add.profile(x, x, z, x.size)
    assert (z == 2).all()
    assert launch.predicted_us == tw.profile(KERNEL, case=CASE, dims={"N": 65536}).launches[0].predicted_us


def test_each_case_is_told_as_it_ends():
    ended = []
    result = tw.run_cases(KERNEL, case=CASE, dims={"N": 16384}, after="N=1000", on_case=ended.append)
    assert [each.status for each in ended] == [each.status for each in result.results] == ["failed", "ok"]
    assert (result.status, result.outputs["z"].shape) == ("failed", (16384,))


@pytest.mark.parametrize(
    ("function", "keywords", "id"),
    [
        ("load", {"timeuot": 1}, "core.unknown_name"),
        ("run_projects", {"strcit": True}, "core.unknown_name"),
        ("write_compile_commands", {"define": {}}, "core.unknown_name"),
        ("check", {"input": {}}, "core.unknown_name"),
        ("check", {"inputs": {"x": np.ones(8)}}, "api.check_of_array"),
        ("check", {"reference": lambda x, y: x + y}, "api.reference_is_function"),
        ("check", {"time_limit": float("nan")}, "api.bad_time_limit"),
        ("check", {"jobs": 0}, "api.too_few_jobs"),
        ("run_cases", {"inputs": ["x"]}, "api.wrong_type"),
        ("run_cases", {"rtol": "tight"}, "api.wrong_type"),
        ("run_cases", {"seed": 1.5}, "api.wrong_type"),
        ("profile", {"launch": 0}, "api.launch_below_one"),
        ("tune", {"vary": {}}, "api.nothing_to_vary"),
        ("tune", {"vary": {"TILE": []}}, "api.value_missing"),
        ("tune", {"vary": {"TILE": range(10**12)}}, "api.too_many_values"),
    ],
)
def test_a_bad_keyword_is_named(function, keywords, id):
    with refused(id):
        getattr(tw, function)(KERNEL, **keywords)
