import csv
import re

import numpy as np
import pytest
from support.chips import ARTICLE_TOML

import tilewright as tw

PLAN_KEYS = {
    *("tile", "dataflow", "onchip_bytes", "dram_bytes", "dram_lower_bound_bytes", "flops_per_byte"),
    *("compute_cycles", "predicted_us", "utilization", "bound", "layout"),
}
WORKLOADS = [
    "matmul -m 100 -n 77 -k 513 --batch 2 --transpose-b --sparsity 2:4",
    "matmul -m 50 -n 40 -k 30 --mask mask.npy",
    "conv --input 1,8,15,15 --filter 16,3,3 --stride 2 --pad 1 --groups 2",
    "conv --input 1x3x15x15 --filter 16,3,3 --method im2col",
    "attention --heads 4 --kv-heads 2 --seq 70 --head-dim 24 --causal",
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "chip.toml").write_text(ARTICLE_TOML.replace('"article"', '"<script>alert(1)</script>"'))
    (tmp_path / "net.csv").write_text("Layer,M,N,K\n=1+1,64,64,64\n<img src=x>,9,8,7\n")
    np.save(tmp_path / "mask.npy", np.tri(30, 40))


@pytest.mark.parametrize("chip", ["chip.toml", "ascend910b3"])
@pytest.mark.parametrize("workload", WORKLOADS)
def test_each_plan_as_json_text_and_page(cli, tmp_path, workload, chip):
    arguments = ["plan", *workload.split(), "--chip", chip, "--verify"]
    plan = cli(*arguments, "--json", "--html", "plan.html").json
    assert plan.keys() >= PLAN_KEYS
    assert (plan["status"], plan["verified"]["matches"]) == ("ok", True)
    assert plan["verified"]["dram_bytes"] == plan["dram_bytes"]

    text, page = cli(*arguments).out, (tmp_path / "plan.html").read_text()
    assert all(label in text for label in ("buffers", "traffic", "intensity", "loop nest", "replay"))
    assert ("uncalibrated" in text) == ("uncalibrated" in page) == (chip == "chip.toml")
    assert page.count("<svg") == 2
    assert not re.search(r"<script|https?://", page)


def test_a_model_as_json_csv_and_page(cli, tmp_path):
    model = cli("plan", "model", "net.csv", "--json", "--csv", "out.csv", "--html", "out.html").json
    assert [layer["name"] for layer in model["layers"]] == ["=1+1", "<img src=x>"]
    assert model["dram_bytes"] == 2 * (3 * 64 * 64 + 72 + 63 + 56)
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["name"], row["shape"]) for row in rows] == [("'=1+1", "64x64x64"), ("<img src=x>", "9x8x7")]
    assert "&lt;img src=x&gt;" in (tmp_path / "out.html").read_text()
    assert "2 layers in float16" in cli("plan", "model", "net.csv").out


def test_a_vector_page(cli, tmp_path):
    assert cli("plan", "vector", "--length", 2**26, "--html", "out.html").exit_code == 0
    assert "86 × 16,128" in (tmp_path / "out.html").read_text()


def test_a_failed_replay_fails_the_command(cli, monkeypatch):
    monkeypatch.setattr("tilewright.plan.replay.verify.matmul_matches", lambda *_: False)
    ended = cli("plan", "matmul", "-m", 8, "-n", 8, "-k", 8, "--verify")
    assert (ended.exit_code, "FAILED: the result is wrong" in ended.out) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "say what to plan"),
        ("model net.csv --csv ./net.csv", "already in use"),
        ("model net.csv --csv same --html same", "already in use"),
        ("model net.csv --html no/such.html", "there is no folder"),
        ("model absent.csv", "No such file"),
        ("model net.csv --dim seq", "NAME=SIZE"),
        ("matmul -m 8 -n 8 -k 8 --tile 8,eight,8", "write whole numbers"),
        ("matmul -m 8 -n 8 -k 8 --dataflow rs", "choose from os, ws, is"),
        ("vector --length 8 --chip chip.toml", "needs an Ascend chip"),
    ],
)
def test_bad_arguments(cli, arguments, cause):
    ended = cli("plan", *arguments.split())
    assert ended.exit_code == 2
    assert cause in ended.err


def test_the_planners_take_numpy_integers():
    shapes = np.array([1, 2, 4, 4]), np.array([2, 1, 1])
    assert tw.plan_conv(*shapes, groups=np.int64(2)).tile == tw.plan_conv(*shapes, groups=2).tile
