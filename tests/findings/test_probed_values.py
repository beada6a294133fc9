"""Locals that are unset on some paths and sizes that are narrowed, in kernels and in tiling functions."""

from pathlib import Path

import pytest
from support.trees import write_tree

import tilewright as tw

SOURCE = Path(__file__).with_name("probed_values.cpp")
LINES = {line.rpartition("// ")[2]: number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)}
HOST = """#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
namespace optiling {
BEGIN_TILING_DATA_DEF(Data) TILING_DATA_FIELD_DEF(uint16_t, last); END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Last, Data)
struct Planner { int64_t spare[2], cut; const char* name = ""; void Fit(int64_t&); }; int64_t Spare(int64_t);
static ge::graphStatus Plan(gert::TilingContext* context) {
    uint32_t size, step; const int64_t length = context->GetInputTensor(0)->GetShapeSize();
    if (context->GetInputDesc(0)->GetDataType() == ge::DT_INT32) size = length ? 4 : 2;
    const uint32_t per_block = 32 / size;
    Data data; if (length > 8) step = 1;
    int64_t end = length / per_block * per_block - step, dims[2], rest; Planner planner;
    if (length != 16) planner.cut = 0; if (length != 24) dims[1] = 0;
    planner.Fit(end); [&](int64_t* to) { if (length != 32) *to = 0; }(&rest);
    end -= std::max<int64_t>(dims[1], 0) + dims[1] + Spare(length);
    data.set_last(end - rest);
    data.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(data.GetDataSize());
    return context->SetBlockDim(1);
}
void Planner::Fit(int64_t& end) { end -= cut; }
Planner* Make() { return new (std::nothrow) Planner; }
int64_t Spare(int64_t length) {
    Planner* made = Make(); if (length != 40) made->cut = 0;
    auto* sizes = (int64_t*)malloc(16); if (length != 48) sizes[1] = 0;
    union { int64_t whole; int32_t halves[2]; } both; if (length != 56) both.whole = 0;
    int64_t spare = made->cut;
    spare += sizes[1];
    return spare + both.halves[1];
}
}
struct Last : ops::OpDef {
    explicit Last(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_INT32, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").DataType({ge::DT_INT32, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        AICore().SetTiling(optiling::Plan).AddConfig("ascend910b");
    }
};
OP_ADD(Last);"""
KERNEL = """#include "kernel_operator.h"
extern "C" __global__ __aicore__ void last(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    *(__gm__ int*)y = ((__gm__ int*)x)[data.last];
}"""


def causes(result):
    wanted = ("undefined-value", "bad-parameter")
    return [(each.code, each.severity, each.line) for each in result.findings if each.code in wanted]


def run(mode, wide, reference="x[:8]"):
    tensors = {"inputs": {"x": "float32[65600]"}, "outputs": {"y": "float32[8]"}}
    attrs = {"mode": mode, "wide": wide}
    return tw.run_cases(SOURCE, **tensors, attrs=attrs, block_dim=1, reference=reference).results[0]


def copied(mode, wide, **keywords):
    return causes(run(mode, wide, **keywords))


def test_a_local_that_is_unset_on_this_path_is_named():
    assert ("undefined-value", "error", LINES["local"]) in copied(1, 0)


def test_a_narrowed_offset_is_an_error_beside_its_harm_and_else_a_warning():
    assert copied(2, 8 * 65544) == [("bad-parameter", "error", LINES["argument"])]
    assert copied(2, 8 * 65544, reference=None) == [("bad-parameter", "warning", LINES["argument"])]


def test_a_size_is_followed_through_a_member():
    assert copied(3, 65537, reference=None) == [("bad-parameter", "warning", LINES["member"])]


@pytest.mark.parametrize(("mode", "line"), [(8, "macro"), (9, "lambda"), (10, "byte"), (15, "hidden")])
def test_an_unset_local_is_named_wherever_it_is_read(mode, line):
    assert copied(mode, 0) == [("undefined-value", "warning", LINES[line])]


@pytest.mark.parametrize(
    ("mode", "line"), [*enumerate(["element", "method", "object", "lent", "built", "objects", "shift"], 20)]
)
def test_an_unset_part_is_named_wherever_it_lies_on_the_stack(mode, line):
    assert ("undefined-value", "error", LINES[line]) in copied(mode, 3)


@pytest.mark.parametrize(
    ("mode", "line"),
    [
        *enumerate(["sum", "array", "given", "counter"], 11),
        *enumerate(["step", "template", "pointer", "reference"], 16),
    ],
)
def test_a_size_is_named_however_it_is_narrowed(mode, line):
    assert copied(mode, 65544, reference=None) == [("bad-parameter", "warning", LINES[line])]


@pytest.mark.parametrize("mode", [0, 5, 6])
def test_conversions_that_harm_nothing_are_quiet(mode):
    assert copied(mode, 3 * 65536) == []


def test_watching_changes_no_member_in_an_array_of_padded_structs():
    assert run(4, 0).status == "ok"


@pytest.mark.parametrize(
    ("dtype", "length", "expected"),
    [
        ("int32", 64, []),
        ("int32", 8, [("undefined-value", "warning", 12)]),
        ("int32", 16, [("bad-parameter", "error", 16), ("undefined-value", "error", 21)]),
        ("int32", 24, [("bad-parameter", "error", 16), ("undefined-value", "error", 15)]),
        ("int32", 32, [("bad-parameter", "error", 16), ("undefined-value", "error", 16)]),
        ("int32", 40, [("bad-parameter", "error", 16), ("undefined-value", "error", 27)]),
        ("int32", 48, [("bad-parameter", "error", 16), ("undefined-value", "error", 28)]),
        ("int32", 56, [("bad-parameter", "error", 16), ("undefined-value", "error", 29)]),
        ("int32", 65600, [("bad-parameter", "error", 16)]),
        ("float32", 64, [("undefined-value", "error", 10)]),
    ],
)
def test_a_tiling_function_is_watched_too(tmp_path_factory, dtype, length, expected):
    files = {"op_host/last.cpp": HOST, "op_kernel/last.cpp": KERNEL}
    project = write_tree(tmp_path_factory.getbasetemp() / "last", files)
    tensors = {"inputs": {"x": f"{dtype}[{length}]"}, "outputs": {"y": f"{dtype}[1]"}}
    assert causes(tw.run_cases(project, **tensors, reference="x[-1:]").results[0]) == expected


def test_a_field_that_the_tiling_function_leaves_unset_is_named_where_the_kernel_reads_it(tmp_path):
    plan = """#include "../op_kernel/data.h"
#include "register/op_def_registry.h"
#include <cstring>
namespace optiling {
[[gnu::noinline]] void Fill(Data& data, int64_t length) { if (length > 8) data.last = length - 1; }
static ge::graphStatus Plan(gert::TilingContext* context) {
    const int64_t length = context->GetInputTensor(0)->GetShapeSize();
    Data local;
    Data& data = length == 4 ? *new Data : local;
    Fill(data, length);
    *context->GetTilingData<Data>() = data;
    return context->SetBlockDim(1);
}
}
"""
    kernel = KERNEL.replace("GET_TILING_DATA", "REGISTER_TILING_DEFAULT(Data); GET_TILING_DATA")
    files = {
        "op_host/last.cpp": plan + HOST[HOST.index("struct Last") :],
        "op_kernel/last.cpp": f'#include "data.h"\n{kernel}',
        "op_kernel/data.h": "#include <cstdint>\nstruct Data { uint32_t last; };",
    }
    project = write_tree(tmp_path, files)
    for length, expected in ((64, []), *((x, [("undefined-value", "error", 5)]) for x in (8, 4))):
        tensors = {"inputs": {"x": f"int32[{length}]"}, "outputs": {"y": "int32[1]"}}
        assert causes(tw.run_cases(project, **tensors, reference="x[-1:]").results[0]) == expected


def test_a_source_of_a_program_that_has_tiling_and_no_kernel_is_watched_too(tmp_path):
    files = {
        "main.cpp": """#include "acl/acl.h"
struct Tiling { unsigned rows, columns; };
void Fill(uint8_t* y, unsigned count);
int main(int arguments, char**) {
    Tiling tiling;
    tiling.rows = 2;
    if (arguments == 1) tiling.columns = 4;
    uint8_t* y = nullptr;
    aclrtMalloc((void**)&y, 32, ACL_MEM_MALLOC_HUGE_FIRST);
    Fill(y, tiling.rows * tiling.columns);
    return aclrtSynchronizeDevice();
}""",
        "fill.cpp": """#include "kernel_operator.h"
__global__ __aicore__ void fill(GM_ADDR y, unsigned count) { ((__gm__ int*)y)[count - 1] = 0; }
void Fill(uint8_t* y, unsigned count) { fill<<<1, nullptr, nullptr>>>(y, count); }""",
    }
    project = write_tree(tmp_path, files)
    assert causes(tw.run_cases(project).results[0]) == []
    assert causes(tw.run_cases(project, arguments=["unset"]).results[0]) == [("undefined-value", "error", 10)]


def test_correct_code_of_many_styles_builds_with_its_probes_and_means_the_same(tmp_path):
    project = write_tree(tmp_path, {"main.cpp": SOURCE.with_name("probed_styles.cpp").read_text()})
    run = tw.run_cases(project)
    assert (run.status, run.results[0].findings) == ("ok", ())
    # Its one unset local shows that the probes are in.
    assert causes(tw.run_cases(project, arguments=["unset"]).results[0]) == [
        ("undefined-value", "warning", 108)
    ]
