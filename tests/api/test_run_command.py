import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.api_projects import KERNELS, MOODY, MOODY_KERNEL, PICK, errors, line_marked, mood

from tilewright.core.messages import say

XY = ("--input", "x=float32[4,64]", "--input", "y=float32:4x64")
SCALE = (
    "--kernel=scale",
    "--input=x=float32[N]",
    "--output=y=float32[N]",
    "--attr=length=N",
    "--attr=factor=2.5",
)
TABLES = ("--input=total=[1]:=10", "--input=tables.0=[2]", "--input=tables.1=[3]:=1,2,4")


def children():
    return [
        pid for task in Path("/proc/self/task").iterdir() for pid in (task / "children").read_text().split()
    ]


def test_a_right_operator_matches(cli):
    ended = cli("run", MOODY, *XY, "--ref", "x + y", "--json")
    report = ended.json
    assert (ended.exit_code, report["status"], report["compared"], report["findings"]) == (
        0,
        "ok",
        "reference",
        [],
    )
    assert [(each["name"], each["matches"], each["shape"]) for each in report["outputs"]] == [
        ("z", True, [4, 64])
    ]
    assert report["outputs"][0]["max_abs_error"] <= 2**-24
    (launch,) = report["launches"]
    assert (launch["kernel"], launch["block_dim"], launch["tiling"]["length"]) == ("moody", 4, 256)


def test_a_pass_with_nothing_compared_says_so(cli):
    assert cli("run", MOODY, *XY, "--json").json["compared"] == "none"
    text = cli("run", MOODY, *XY, "--auto-sync", "off").out
    assert "auto-sync off" in text
    assert text.endswith("ok: no findings; nothing was compared\n")


def test_a_mismatch_names_the_elements_the_core_and_the_line(cli):
    ended = cli("run", MOODY, *XY, mood("SUBTRACTS_ON_CORE_1"), "--ref", "x + y")
    line = line_marked(MOODY_KERNEL, "stores")
    assert ended.exit_code == 1
    assert "error[wrong-result]: z differs from the reference in 64 of 256 elements" in ended.out
    assert (
        f"--> op_kernel/moody.cpp:{line} in moody, core 1\n{line} |     DataCopyPad(zGm[at], zs, copy);"
        in ended.out
    )
    assert "wrong: [1,0] to [1,63]\n" in ended.out


@pytest.mark.parametrize(
    "leniency", ["--max-mismatch=25%", "--atol=2", "--ignore=wrong-result", "--ref=none"]
)
def test_a_mismatch_can_be_allowed(cli, leniency):
    assert cli("run", MOODY, *XY, mood("SUBTRACTS_ON_CORE_1"), "--ref=x + y", leniency).exit_code == 0


def test_a_sample_of_blocks_is_partial_and_compared_where_it_wrote(cli):
    wrong_on_core_1 = ("run", MOODY, *XY, mood("SUBTRACTS_ON_CORE_1"), "--ref=x + y", "--json")
    report = cli(*wrong_on_core_1, "--blocks=0,last").json
    assert (report["status"], report["partial"], report["compared"]) == ("ok", True, "reference")
    assert cli(*wrong_on_core_1, "--blocks=1").json["outputs"][0]["mismatches"] == 64


def test_files_in_and_out_and_nothing_is_overwritten(cli, tmp_path):
    x, y = np.arange(12, dtype=">f4").reshape(3, 4), np.full(12, 0.5, np.float32)
    np.save(tmp_path / "x.npy", np.asfortranarray(x))
    y.tofile(tmp_path / "y.bin")
    run = ("run", MOODY, f"--input=x={tmp_path}/x.npy", "--save", tmp_path / "out")
    assert cli(*run, f"--input=y={tmp_path}/y.bin:float[3,4]").exit_code == 0
    refused = cli(*run, "--input=y=[3,4]:=0")
    assert (refused.exit_code, "z.npy exists already" in refused.err) == (2, True)
    assert np.array_equal(np.load(tmp_path / "out/z.npy"), x + 0.5)
    assert cli(*run, "--input=y=[3,4]:=0", "--force").exit_code == 0
    assert np.array_equal(np.load(tmp_path / "out/z.npy"), x)


def test_cases_and_reference_beside_the_operator_are_found(cli, tmp_path):
    project = shutil.copytree(MOODY, tmp_path / "算子 1")
    (project / "reference.py").write_text("def reference(x, y):\n    return x + y")
    cases = [
        {"name": "good", "dims": {"N": 99}},
        {"name": "bad", "dims": {"N": 99}, "attrs": {"mood": 2}},
        {"name": "free"},
    ]
    (project / "cases.json").write_text(json.dumps({"inputs": {"x": "[N]", "y": "[N]"}, "cases": cases}))
    before = sorted(project.rglob("*"))
    report = cli("run", project, "--json").json
    assert [(each["case_name"], each["matches"]) for each in report["outputs"]] == [
        ("good", True),
        ("bad", False),
    ]
    left_out = say("api.case_left_out", name="free", dims=["N"])
    assert report["notes"] == [left_out]
    for command in ("run", "profile"):
        assert left_out in cli(command, project).out
    assert cli("run", project, "--case", project / "cases.json:good").exit_code == 0
    assert sorted(project.rglob("*")) == before


def test_lists_optional_inputs_and_inputs_changed_in_place(cli):
    reference = "tables[1][index] * scale, total + (tables[1][index] * scale).sum()"
    inputs = (*TABLES, "--input=index=[9]:0..3", "--input=scale=[]:=3")
    report = cli("run", PICK, *inputs, "--inout=total", "--ref", reference, "--json").json
    assert [(each["name"], each["matches"]) for each in report["outputs"]] == [
        ("picked", True),
        ("total", True),
    ]


@pytest.mark.parametrize("reference", ["x + y", "none"])
def test_outputs_over_the_memory_limit_are_refused_before_the_inputs_are_drawn(cli, monkeypatch, reference):
    monkeypatch.setattr("tilewright.cases.contents._draw", None)
    inputs = ("--input=x=float32[100000000]", "--input=y=float32[100000000]")
    assert "--max-memory raises it" in cli("run", MOODY, *inputs, "--ref", reference, "--max-memory=1GiB").err


def test_another_chip_and_one_that_the_operator_does_not_register(cli):
    run = ("run", PICK, *TABLES, "--input=index=[2]:=0", "--inout=total", "--output=picked=[2]")
    text = cli(*run).out
    assert "Ascend310B1" in text and "warning" not in text
    assert "warning[not-on-chip]: Pick does not register ascend910b" in cli(*run, "--chip=910B1").out
    assert [cli(*run, "--chip=910B1", *more).exit_code for more in ([], ["--strict"])] == [0, 1]
    assert "Ascend910A is emulated by the rules of Atlas A2" in cli(*run, "--chip=910A").out


def test_a_bare_kernel_takes_scalars_and_a_block_count(cli):
    run = ("run", KERNELS, *SCALE, "--block-dim=ceil(N/8)", "--ref=x * factor", "--json")
    assert cli(*run, "--dim=N=24").json["outputs"][0]["matches"]
    codes = [each["code"] for each in cli(*run, "--dim=N=25").json["findings"]]
    assert codes == ["copy-truncated", "output-unwritten", "wrong-result"]
    assert "still needs factor, a block count" in cli("run", KERNELS, *SCALE[:-1], "--dim=N=8").err


def test_a_program_checks_itself_and_prints_to_standard_error(cli):
    ended = cli("run", KERNELS, "--json")
    assert (ended.json["status"], ended.json["compared"], ended.err) == ("ok", "verifier", "test pass\n")
    assert errors(cli("run", KERNELS, "--json", "--", "extra").json)[0]["code"] == "wrong-result"
    assert "has its own main" in cli("run", KERNELS, "--input=x=float32[8]").err


def test_build_only_runs_nothing(cli):
    report = cli("run", MOODY, "--build-only", mood("HANGS"), "--json").json
    assert (report["status"], report["launches"]) == ("ok", [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((MOODY / "nowhere",), "there is no file or folder"),
        ((MOODY,), "Moody needs the inputs x, y: for example, --input x=float32[8,2048]"),
        ((MOODY, *XY, "--input=w=float32[1]"), "unknown input 'w'; choose from x, y"),
        ((MOODY, *XY, "--input=x=float32[1]"), "--input x is given twice"),
        ((MOODY, "--input", "x=[1]", "y=[1]"), "unexpected argument 'y=[1]'"),
        ((MOODY, "--input=x=int8[1]", "--input=y=[1]"), "does not take x=int8"),
        ((MOODY, f"--input=x={KERNELS}:float32[3]", "--input=y=[3]"), "bytes, but float32[3] takes 12"),
        ((MOODY, *XY, mood("TAKES_MULTIPLES_OF_48")), "tiling function"),
        ((MOODY, *XY, "--attr=mod=1"), "did you mean 'mood'"),
        ((MOODY, *XY, "--ref=x[0]", "--output=z=[4,64]"), "gives z the shape [64], but it is float32[4,64]"),
        ((MOODY, "--input=x=[2**40]", "--input=y=[1]"), "would take 4 TiB, and the limit is 8 GiB"),
        ((MOODY, "--input=x=[2**40]", "--input=y=[1]", "--max-memory=9T"), "and this computer has"),
        ((MOODY, *XY, "--output=z=[2**20]", "--max-memory=1MiB"), "z=float32[1048576] is the largest"),
        ((MOODY, *XY, "--ignore=wrong-results"), "did you mean 'wrong-result'"),
        ((MOODY, *XY, "--seed=one"), "Invalid value for '--seed'"),
        ((MOODY, *XY, "--auto-sync=maybe"), "Invalid value for '--auto-sync'"),
        ((), "Missing argument"),
        ((MOODY, *XY, "--timeout=0"), "above 0"),
        ((MOODY, *XY, "--blocks=first"), "cannot read the blocks"),
        ((MOODY, *XY, "--blocks=99"), "--blocks names no block of this launch"),
        ((MOODY, *XY, "--block-dim=2"), "--block-dim is for a bare kernel"),
        ((MOODY, *XY, "-D", "a b"), "not the name of a macro"),
        ((PICK, *TABLES, "--input=index=[2]"), "nothing gives the shape of picked"),
    ],
)
def test_bad_input_names_its_cause(cli, arguments, cause):
    before = children()
    ended = cli("run", *arguments, "--json")
    assert (ended.exit_code, ended.json["status"]) == (2, "error")
    assert cause in ended.json["message"]
    assert children() == before


@pytest.mark.parametrize(
    ("name", "code", "mark"), [("DIVIDES_BY_ZERO", "crash", "divides"), ("HANGS", "timeout", "hangs")]
)
def test_a_crash_or_a_hang_is_a_finding_at_its_line(cli, name, code, mark):
    before = children()
    ended = cli("run", MOODY, *XY, mood(name), "--ref=x + y", "--timeout=1", "--json")
    assert (ended.exit_code, ended.json["compared"]) == (1, "none")
    assert [(each["code"], each["line"]) for each in errors(ended.json)] == [
        (code, line_marked(MOODY_KERNEL, mark))
    ]
    assert children() == before


def test_a_clean_run_loads_no_heavy_module():
    command = [sys.executable, "-X", "importtime", "-m", "tilewright", "run", MOODY, *XY, "--ref=x + y"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ)
    loaded = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"rich", "pydantic", "jinja2", "ml_dtypes", "polib", "wcwidth"}
