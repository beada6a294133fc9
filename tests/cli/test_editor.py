import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support.trees import write_tree

pytestmark = pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang++")

ADD = Path(__file__).parents[2] / "examples/add"
PROGRAM = """#include "acl/acl.h"
#include "kernel_operator.h"
class Fill {
public:
    __aicore__ inline void Run(GM_ADDR x) { out.SetGlobalBuffer((__gm__ float*)x); out.SetValue(0, VALUE); }
    AscendC::GlobalTensor<float> out;
};
template <int n> __global__ __aicore__ void fill(GM_ADDR x) { Fill().Run(x); }
int main() { fill<1><<<8, nullptr, nullptr>>>(nullptr); }
"""


def errors_of(arguments):
    ended = subprocess.run([*arguments, "-fsyntax-only"], capture_output=True, text=True)
    return [line for line in ended.stderr.splitlines() if "error" in line]


def test_one_set_of_flags_reads_both_sides_of_an_operator(cli):
    flags = cli("doctor", "--flags", ADD).out.splitlines()
    assert "-DDTYPE_Z=half" in flags
    for source in (*ADD.glob("op_kernel/*.cpp"), *ADD.glob("op_host/*.cpp")):
        assert errors_of(["clang++", *flags, source]) == []


def test_compile_commands_read_a_launch_and_still_show_a_mistake(cli, tmp_path):
    root = write_tree(tmp_path / "算子 a", {"fill.asc": PROGRAM})
    assert cli("doctor", "--compile-commands", root, "-D", "VALUE=1.5f").exit_code == 0
    (command,) = json.loads((root / "compile_commands.json").read_text())
    assert errors_of(command["arguments"]) == []
    (root / "fill.asc").write_text(PROGRAM.replace("SetValue", "SetValeu"))
    assert "fill.asc:5" in errors_of(command["arguments"])[0]
    assert cli("doctor", "--compile-commands", root).exit_code == 0


def test_the_commands_of_another_tool_are_kept(cli, tmp_path):
    root = write_tree(tmp_path, {"fill.asc": PROGRAM, "compile_commands.json": "[]"})
    assert cli("doctor", "--compile-commands", root).exit_code == 2
    assert (root / "compile_commands.json").read_text() == "[]"


def test_compile_commands_can_be_for_one_operator(cli, tmp_path):
    shutil.copytree(ADD, tmp_path / "add")
    shutil.copytree(ADD.with_name("softmax"), tmp_path / "softmax")
    sources = cli("doctor", "--compile-commands", tmp_path, "--op", "AddCustom", "--json").json["sources"]
    assert {Path(each).name for each in sources} == {"add_custom.cpp"}
    assert cli("doctor", "--compile-commands", tmp_path, "--op", "Absent").exit_code == 2


def test_flags_with_no_project_keep_the_users_own(cli, tmp_path):
    assert {"-DN=3", f"-I{tmp_path}"} <= {
        *cli("doctor", "--flags", "-D", "N=3", "-I", tmp_path).out.splitlines()
    }


def test_the_flags_read_a_generated_project_for_ascend_950(cli, tmp_path):
    cli("new", "Twice", "--expr", "y = 2 * x", "--chip", "Ascend950PR", "--out", tmp_path)
    flags = cli("doctor", "--flags", tmp_path).out.splitlines()
    assert errors_of(["clang++", *flags, tmp_path / "op_kernel/twice.cpp"]) == []
