import json
import re

import pytest
from support.trees import write_tree

LINES = [
    '#include "kernel_operator.h"',
    "using namespace AscendC;",
    "__aicore__ void scale(int count, float* by);",
    "__global__ __aicore__ void k(GM_ADDR x) {",
    "    TPipe pipe; LocalTensor<float> a; GlobalTensor<float> g;",
    "\t/* 复制 */ AscendC::DataCpy(a, g, 8);",
    "    pipe.InitBufer();",
    "    Add(a, a, 8);",
    "    scale(1);",
    "    __ubuf__ float* raw = nowhere;",
    "}",
    "void launch() { k<<<1>>>(); }",
]


def test_compile_errors_are_findings_with_places_and_hints(cli, tmp_path):
    ended = cli("run", write_tree(tmp_path, {"k.cpp": "\n".join(LINES)}), "--build-only", "--json")
    assert (ended.exit_code, ended.json["status"]) == (2, "error")
    found = {each["line"]: each for each in ended.json["findings"]}
    assert {(each["code"], each["file"]) for each in found.values()} == {("compile-error", "k.cpp")}
    assert sorted(found) == [6, 7, 8, 9, 10, 12]
    for line, word in {6: "DataCpy", 7: "InitBufer", 10: "nowhere"}.items():
        assert found[line]["column"] == LINES[line - 1].index(word) + 1
    assert "DataCopy" in found[6]["hint"]
    assert "InitBuffer" in found[7]["hint"]
    assert "Add(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const" in found[8]["hint"]
    assert "tilewright" not in found[8]["hint"].lower()
    assert "scale(int count, float* by)" in found[9]["hint"]
    assert "unsigned char" in found[12]["hint"]


def test_sarif_has_compile_errors_whose_fingerprints_outlast_a_move(cli, tmp_path):
    def checked(above):
        write_tree(
            tmp_path, {"k.cpp": above + "__global__ __aicore__ void k(int* x) {\n  slip();\n  other();\n}"}
        )
        assert cli("check", tmp_path, "--build-only", "--sarif", tmp_path / "out").exit_code == 2
        return json.loads((tmp_path / "out").read_text())["runs"][0]

    first, moved = checked(""), checked("\n\n")
    (rule,) = first["tool"]["driver"]["rules"]
    assert rule["id"] == "compile-error"
    assert rule["shortDescription"]["text"] and rule["fullDescription"]["text"]
    region = moved["results"][0]["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 4, "startColumn": 3}
    prints = [[each["partialFingerprints"] for each in run["results"]] for run in (first, moved)]
    assert prints[0] == prints[1]
    assert prints[0][0] != prints[0][1]


MEMBERS = """#include "kernel_operator.h"
using Renamed = RmsNormTiling;
struct Own { int count; };
__global__ __aicore__ void k(GM_ADDR x) {
    LayerNormTiling tiling;
    Renamed other;
    %s
}"""


def test_a_documented_member_that_is_missing_is_unsupported(cli, tmp_path):
    uses = {
        "LayerNormTiling::loopRound": "*x = tiling.loopRound;",
        "RmsNormTiling::mainBsLength": "other.set_mainBsLength(1);",
        "ReducePattern::ARA": "auto pattern = AscendC::ReducePattern::ARA;",
        "AscendQuantConfig::kDim": "AscendC::AscendQuantConfig config = {.kDim = 1};",
    }
    code = "\n".join([*uses.values(), "*x = tiling.hLenght;", "*x = Own().tmpBufSize;"])
    ended = cli("run", write_tree(tmp_path, {"k.cpp": MEMBERS % code}), "--build-only", "--json")
    assert ended.json["status"] == "unsupported"
    assert set(re.findall(r"\w+::\w+", ended.json["message"])) == set(uses)


def test_forms_that_only_another_chip_has_are_unsupported(cli, tmp_path):
    code = """using namespace AscendC;
    AscendQuant<int8_t, half>(LocalTensor<int8_t>(), LocalTensor<half>(), 1.0f, 0.0f);
    fp8_e8m0_t scale;"""
    ended = cli("run", write_tree(tmp_path, {"k.cpp": MEMBERS % code}), "--build-only", "--json")
    assert ended.json["status"] == "unsupported"
    assert all(name in ended.json["message"] for name in ("AscendQuant", "fp8_e8m0_t"))


@pytest.mark.parametrize(("second", "status"), [("__ubuf__", "unsupported"), ("__gm__", "error")])
def test_overloads_by_address_space_are_not_the_users_slip(cli, tmp_path, second, status):
    lines = [f"__aicore__ void f({space} int*) {{}}" for space in ("__gm__", second)]
    source = "\n".join([*lines, "__global__ __aicore__ void k(int* x) {}"])
    assert (
        cli("run", write_tree(tmp_path, {"k.cpp": source}), "--build-only", "--json").json["status"] == status
    )
