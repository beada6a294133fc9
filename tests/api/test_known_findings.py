import json

import pytest
from support.trees import write_tree

import tilewright as tw

KERNEL = """#include "kernel_operator.h"
extern "C" __global__ __aicore__ void pick(GM_ADDR x) {
    AscendC::TPipe pipe;
    AscendC::TBuf<> buffer;
    pipe.InitBuffer(buffer, 256);
    auto values = buffer.Get<float>();
    if (values.GetValue(0) > 0) AscendC::printf("a");
}
"""
FAULTY = KERNEL.splitlines(keepends=True)[-2]
CASE = ("--input", "x=float32[8]", "--block-dim", "1")


def test_only_new_findings_fail(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"pick.cpp": KERNEL}))
    assert cli("check", "pick.cpp", *CASE, "--sarif", "known.sarif").exit_code == 1
    again = ("check", "pick.cpp", *CASE, "--baseline", "known.sarif")

    (tmp_path / "pick.cpp").write_text("// Moved down.\n" + KERNEL)
    assert cli(*again, "--sarif", "known.sarif").exit_code == 0
    assert len(json.loads((tmp_path / "known.sarif").read_text())["runs"][0]["results"]) == 1

    (tmp_path / "pick.cpp").write_text(KERNEL.replace(FAULTY, FAULTY * 2))
    ended = cli(*again, "--json")
    assert (ended.exit_code, [(x["code"], x["line"]) for x in ended.json["findings"]]) == (
        1,
        [("undefined-value", 8)],
    )


def test_a_project_that_could_not_be_checked_is_known_only_for_that(cli, tmp_path, monkeypatch):
    broken = '#include "kernel_operator.h"\n__global__ __aicore__ void pick(GM_ADDR x) {\n first;\n}\n'
    monkeypatch.chdir(write_tree(tmp_path, {"pick.cpp": broken}))
    assert cli("check", "pick.cpp", *CASE, "--sarif", "known.sarif").exit_code == 2
    assert cli("check", "pick.cpp", *CASE, "--baseline", "known.sarif").exit_code == 0
    (tmp_path / "pick.cpp").write_text(broken.replace("first", "second"))
    assert cli("check", "pick.cpp", *CASE, "--baseline", "known.sarif").exit_code == 2


@pytest.mark.parametrize("text", ["", "[]", '{"runs": [{"results": [1]}]}', '{"runs": []}', "[" * 10**5])
def test_another_file_is_no_baseline(tmp_path, text):
    (tmp_path / "other").write_text(text)
    with pytest.raises(tw.InputError) as raised:
        tw.check(tmp_path, baseline=tmp_path / "other")
    assert raised.value.message.id == "baseline.not_ours"
