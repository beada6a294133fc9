from pathlib import Path

import pytest
from support.api_projects import PROJECTS
from support.trees import write_tree

import tilewright as tw
from tilewright.api.tune import parse_values
from tilewright.core.errors import InputError
from tilewright.project import discover
from tilewright.project.settable import require_settable
from tilewright.report.tune import tune_text
from tilewright.run.loading import open_runner
from tilewright.run.options import Options
from tilewright.timing.candidate import Candidate

SOURCE = PROJECTS / "copy_tiles.cpp"
ADD = Path(__file__).parents[2] / "examples/add"
COPY = (SOURCE, "--block-dim=1", "--input=x=float32[16384]", "--output=z=float32[16384]", "--ref=x")


def test_ranks_what_passes_and_says_why_the_rest_is_dropped(cli):
    ended = cli("tune", *COPY, "--vary", "TILE=64,12,5000,4096", "--json")
    assert (ended.exit_code, ended.json["status"], ended.json["compared"]) == (0, "ok", "reference")
    fast, slow, unbuilt, overrunning = candidates = ended.json["candidates"]
    assert [(each["defines"], each["status"]) for each in candidates] == [
        ({"TILE": "4096"}, "ok"),
        ({"TILE": "64"}, "ok"),
        ({"TILE": "12"}, "error"),
        ({"TILE": "5000"}, "failed"),
    ]
    assert "a tile is whole blocks" in unbuilt["message"]
    assert "gm-out-of-bounds" in overrunning["message"]
    assert unbuilt["predicted_us"] is overrunning["predicted_us"] is None
    (alone,) = cli("profile", *COPY, "-D", "TILE=4096", "--json").json["launches"]
    assert alone["predicted_us"] == fast["predicted_us"] < slow["predicted_us"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--vary=TIEL=8,16"], "never uses TIEL, so its value changes nothing; it has defaults for TILE"),
        (["--vary=TILE"], "takes NAME=VALUE"),
        (["--vary=TILE=8,,16"], "a value is missing"),
        (["--vary=2X=8"], "not the name of a macro"),
        (["--vary=TILE=8", "--vary=TILE=16"], "given twice"),
        (["--vary=TILE=8", "-DTILE=16"], "both set with -D and varied"),
        (["--vary=TILE=1..1000000000"], "the limit is 65,536"),
        (["--vary=TILE=8", "--tries=0"], "at least 1"),
        (["--vary=block_dim=0,2"], "65"),
        (["--vary=block_dim=2,65536"], "65"),
        (["--vary=TILE=8", "-j0"], "above 0"),
        (["--vary=TILE=64,4096", "--attr=n=1"], "unknown parameter"),
        ([], "--vary"),
    ],
)
def test_bad_input_is_named(cli, words, cause):
    ended = cli("tune", *COPY, *words, "--json")
    assert (ended.exit_code, ended.json["status"]) == (2, "error")
    assert cause in ended.json["message"]


def test_values():
    assert parse_values("8..32:8") == ["8", "16", "24", "32"]
    assert parse_values("half, float,half") == ["half", "float"]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("#define N 8", r"k\.h:1: N is defined unconditionally"),
        ("#ifndef K_H\r\n#define K_H\r\n#  define N 8\r\n#endif", r"k\.h:3: N is defined unconditionally"),
        ("#ifndef N\n#define N 4\n#endif\n#undef N\n#define N 8", r"k\.h:5: N is defined unconditionally"),
        ("\nconstexpr int32_t N = 8;", r"k\.h:2: N is a C\+\+ constant"),
        ('// N\nconst char* name = "N"; int NN;', "never uses N"),
        ("#ifndef N\n#define N 8\n#endif", None),
        ("#ifndef N\n#define N\n#endif", None),
        ("#if !defined(N)\nconstexpr int N = 8;\n#endif", None),
        ("#ifdef N\n#else\n#define N 8\n#endif", None),
        ("constexpr int n = N; const bool is_one = N == 1;\n#define N2 2", None),
    ],
)
def test_whether_a_name_can_be_set(tmp_path, header, cause):
    (tmp_path / "k.h").write_bytes(header.encode())
    (tmp_path / "k.cpp").write_text('#include "k.h"\n__global__ __aicore__ void k() {}\n')
    project = discover(tmp_path / "k.cpp")
    if cause:
        with pytest.raises(InputError, match=cause):
            require_settable(project, ["N"], [])
    else:
        assert require_settable(project, ["N"], []) is None


def setup_on(chip):
    with open_runner(SOURCE, Options(chip=chip)) as runner:
        return runner.setup


def test_the_chart_has_the_best_time_of_each_value():
    values = {"TILE": ["8", "16", "32"], "IDLE": ["0", "1"]}
    candidates = [
        Candidate(
            {"TILE": tile, "IDLE": idle},
            "ok" if us else "failed",
            us,
            "hbm",
            message="no build\nIn k:\nk:1: error: x",
        )
        for tile, us in (("16", 10.0), ("8", 40.0), ("32", None))
        for idle in "01"
    ]
    text = tune_text(tw.TuneResult(setup_on("Ascend310P3"), values, candidates, tuple(values)))
    heading, eight, sixteen, dropped = text.split("\n\n")[1].splitlines()
    assert heading == "predicted time (uncalibrated) against TILE, at the best IDLE"
    assert (eight.count("█"), sixteen.count("█"), dropped.split()) == (40, 10, ["32", "dropped"])
    assert "dropped TILE=32 IDLE=1: no build\n    k:1: error: x\n" in text
    assert "IDLE makes no difference" in text
    assert "TILE makes no difference" not in text
    assert "the fastest is -D TILE=16 -D IDLE=0, predicted 10.00 µs (uncalibrated)" in text


def test_it_fails_if_every_combination_does():
    candidates = [Candidate({"N": "1"}, "error", message="no build"), Candidate({"N": "2"}, "failed")]
    result = tw.TuneResult(setup_on("Ascend910B1"), {"N": ["1", "2"]}, candidates, ("N",))
    assert result.status == "failed"
    assert "N=1: no build" in result.message


def test_tiling_fields_and_the_block_count_vary_with_no_edit():
    """coreLength is right only for one count of cores, and there is no reference to say so."""
    inputs = {"x": "float32[65536]", "y": "float32[65536]"}
    tuned = tw.tune(
        ADD, inputs=inputs, vary={"block_dim": [8], "coreLength": [8192, 4096], "tileLength": [64, 4096]}
    )
    ranked = [(*each.defines.values(), each.status) for each in tuned.candidates]
    assert ranked[:2] == [("8", "8192", "4096", "ok"), ("8", "8192", "64", "ok")]
    assert [each[-1] for each in ranked[2:]] == ["failed", "failed"]
    assert tuned.compared == "reference"


def test_an_unknown_tiling_field_is_refused():
    with pytest.raises(InputError, match="tileLength"):
        tw.tune(ADD, inputs={"x": "float32[8]", "y": "float32[8]"}, vary={"tiling.tileLenght": [8]})


MARKS_HOST = """#include "register/op_def_registry.h"
struct Data { uint32_t block_dim; };
ge::graphStatus Tile(gert::TilingContext* context) {
    context->GetTilingData<Data>()->block_dim = 1;
    return context->SetBlockDim(1);
}
struct Marks : ops::OpDef {
    explicit Marks(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("ys").ParamType(ops::DYNAMIC).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(Marks);
"""
MARKS_KERNEL = """#include "kernel_operator.h"
extern "C" __global__ __aicore__ void marks(GM_ADDR x, GM_ADDR ys, GM_ADDR workspace, GM_ADDR tiling) {
    AscendC::GlobalTensor<float> y;
    y.SetGlobalBuffer(AscendC::ListTensorDesc(ys).GetDataPtr<float>(0));
    y.SetValue(0, *(__gm__ int32_t*)tiling);
}
"""


def test_a_list_of_outputs_and_a_field_that_is_named_like_the_block_count(tmp_path):
    root = write_tree(tmp_path, {"op_host/marks.cpp": MARKS_HOST, "op_kernel/marks.cpp": MARKS_KERNEL})
    vary = {"block_dim": [1], "tiling.block_dim": [1, 2]}
    tuned = tw.tune(root, inputs={"x": "[1]"}, outputs={"ys.0": "float32[1]"}, vary=vary)
    same, other = tuned.candidates
    assert (same.status, [each.code for each in other.findings]) == ("ok", ["wrong-result"])
