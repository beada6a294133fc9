"""`exec` with torch. These are slow and need the extra, so only `make test-torch` runs them."""

import os
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import tilewright as tw

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[2] / "examples"
PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-c", os.devnull]
PRELUDE = """
import pytest, torch, torch_npu
from torch.utils.cpp_extension import load
ops = load("ops", [%r], extra_include_paths=[torch_npu.__path__[0] + "/include"], build_directory=".")
x = torch.ones(3).npu()
def echo(size, bias=None, count=-7):
    y = torch.empty(size, device="npu")
    ops.echo(x, bias, [x, x[:2]], count, y)
    return y
"""
FIRST_LINE = PRELUDE.count("\n") + 1


@pytest.fixture(scope="module")
def run_script(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")

    def run(text):
        (folder / "script.py").write_text(PRELUDE % str(HERE / "binding.cpp") + text)
        return tw.run_command([sys.executable, "script.py"], cwd=folder, op_paths=HERE / "echo")

    return run


def source_of(finding, folder=Path()):
    return (folder / finding.file).read_text().splitlines()[finding.line - 1].strip()


def test_the_device(tmp_path):
    ran = tw.run_command([*PYTEST, HERE / "on_device.py", HERE / "built_ins_on_device.py"], cwd=tmp_path)
    assert (ran.status, ran.findings) == ("ok", ())


def test_the_example_passes_until_a_race_is_planted(tmp_path, monkeypatch):
    folder, operator = (shutil.copytree(EXAMPLES / name, tmp_path / name) for name in ("torch_add", "add"))
    assert tw.run_command([sys.executable, "setup.py", "build_ext", "-i"], cwd=folder).status == "ok"
    ran = tw.run_command(PYTEST, cwd=folder, op_paths=operator)
    assert (ran.status, ran.launch_counts) == ("ok", {"add_custom": 4})

    (kernel,) = operator.glob("op_kernel/*.cpp")
    late = "Add(zLocal, xLocal, yLocal, count);"
    kernel.write_text(kernel.read_text().replace("zQueue.EnQue(zLocal);", f"zQueue.EnQue(zLocal);\n{late}"))
    ran = tw.run_command(PYTEST, cwd=folder, op_paths=operator)
    assert (ran.status, ran.exit_code, ran.findings[0].code) == ("failed", 0, "pipe-race")
    assert source_of(ran.findings[0]).startswith("DataCopyPad(zGm")

    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    plugin = ["-p", "tilewright.pytest_plugin.hooks", "--tilewright", "--junitxml=a.xml"]
    assert tw.run_command([*PYTEST, *plugin], cwd=folder, op_paths=operator).exit_code == 1
    failures = [each.text for each in ElementTree.parse(folder / "a.xml").iter("failure")]
    assert [f"{kernel.name}:{ran.findings[0].line}" in text for text in failures] == [True] * 4


def test_every_kind_of_argument_and_what_is_no_fault(run_script):
    ran = run_script("""
assert echo(17).tolist() == [0, 2, -7, 1, 4, 6, 0.25, *range(1, 11)]
assert echo(99, x)[:3].tolist() == [1, 2, -7]
with pytest.raises(RuntimeError):
    echo(17, count=0)
torch.empty(5, device="npu").cpu()
""")
    assert (ran.status, ran.findings) == ("ok", ())


def test_a_second_build_compiles_nothing(run_script):
    script = """import os, pathlib
stamp, made = pathlib.Path("stamp"), str(os.stat("binding.o").st_mtime_ns)
assert not stamp.exists() or stamp.read_text() == made
stamp.write_text(made)"""
    assert [run_script(script).status for _ in range(2)] == ["ok", "ok"]


def test_views_graphs_and_built_in_operators(run_script):
    ran = run_script("""
grid = torch.arange(6.0).reshape(3, 2).npu()
assert ops.built_ins(grid.T).tolist() == [2.5, 12.5, 22.5]
assert ops.stored(x) == (2, 3)
x = grid.T
assert echo(17, count=1)[0] == 2
graph = torch.npu.NPUGraph()
with torch.npu.graph(graph):
    y = echo(17, count=1)[0] + ops.built_ins(x)[0]
grid += 1
graph.replay()
assert y == 3 + 7.5
""")
    assert (ran.status, ran.findings, ran.launch_counts) == ("ok", (), {"echo": 2})
    assert "aclnnCat" in "".join(ran.notes)


def test_built_in_operators_alone_give_no_verdict(run_script):
    ran = run_script("ops.built_ins(torch.ones(2, 3).npu())")
    assert (ran.status, ran.exit_code) == ("inconclusive", 0)


def test_an_output_that_is_not_contiguous(run_script):
    ran = run_script("ops.echo(x, None, [x, x], 2, torch.zeros(17, 2).npu()[:, 0])")
    assert [(each.code, each.severity) for each in ran.findings] == [("tiling-mismatch", "warning")]


def test_device_code_beside_its_binding(tmp_path):
    ran = tw.run_command([sys.executable, HERE / "one_file.py"], cwd=tmp_path)
    assert (ran.exit_code, ran.launch_counts) == (0, {"count": 3})
    assert [(each.code, source_of(each, tmp_path)) for each in ran.findings] == [
        ("gm-out-of-bounds", "total[index] += step;")
    ]


def test_faults_of_memory_and_streams(run_script):
    ran = run_script("""echo(20).clone().cpu()
y = x + 1
with torch.npu.stream(torch.npu.Stream()):
    y.zero_()
echo(8)
ops.first(x)
""")
    found = {each.code: each for each in ran.findings}
    assert found.keys() == {"output-unwritten", "stream-race", "gm-out-of-bounds", "crash"}
    assert (found["stream-race"].file, found["stream-race"].line) == ("script.py", FIRST_LINE + 3)
    assert "SetValue" in source_of(found["gm-out-of-bounds"])


def test_what_is_missing_is_named(run_script):
    ran = run_script("torch_npu.npu_lstm(x)")
    assert ran.status == "unsupported"
    assert f"script.py:{FIRST_LINE}" in ran.message
    assert "torch_npu.npu_lstm" in ran.message


def test_a_form_that_is_missing_is_shown_as_code(run_script):
    ran = run_script("torch_npu.npu_rms_norm(x, x, novel=1)")
    assert ran.status == "unsupported"
    assert "torch_npu.npu_rms_norm(Tensor, Tensor, novel=...)" in ran.message


def test_sparse_tensors_are_unsupported(run_script):
    ran = run_script("""grid = x[None]
for make in (grid.to_sparse, grid.to_sparse_csr, grid.cpu().to_sparse().npu):
    with pytest.raises(NotImplementedError, match="^torch.sparse$"):
        make()
""")
    assert (ran.status, ran.exit_code) == ("unsupported", 0)
    assert "torch.sparse" in ran.message
