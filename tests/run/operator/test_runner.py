import shutil
from dataclasses import replace

import numpy as np
import pytest
from support.operators import CHIP, PROJECTS, findings_of, line_of, run, runner_of
from support.trees import write_tree

from tilewright.cases.case import Case
from tilewright.chips import load_ascend_chip
from tilewright.core.errors import InputError
from tilewright.project import configured, discover
from tilewright.run.operator.runner import OperatorRunner
from tilewright.run.options import Options
from tilewright.run.program.runner import ProgramRunner
from tilewright.run.runner import TilingDeclined

X = np.arange(1, 7, dtype=np.float32)
INPUTS = {"x": X, "more.0": X[:2] * 10, "more.1": X.reshape(2, 3), "count": [4]}


@pytest.fixture(scope="module")
def probe():
    with runner_of(PROJECTS / "probe") as runner:
        yield runner


@pytest.fixture(scope="module")
def templated():
    with runner_of(PROJECTS / "templated") as runner:
        yield runner


def run_in_mode(probe, mode):
    return run(probe, INPUTS, {"mode": mode, "scale": 2.0, "step": 100}, output_like=X)


def test_the_prototype_is_what_the_host_code_registers(probe):
    prototype = probe.prototype
    tensors = [
        (each.name, each.presence, *map(str, each.dtypes)) for each in prototype.inputs + prototype.outputs
    ]
    assert tensors == [
        ("x", "required", "float32", "int32"),
        ("bias", "optional", "float32", "int32"),
        ("more", "list", "float32", "int32"),
        ("count", "required", "int64", "int64"),
        ("y", "required", "float32", "int32"),
    ]
    assert [(each.name, each.type, each.required, each.default) for each in prototype.attributes] == [
        ("mode", "string", False, ""),
        ("scale", "float", False, 0.1),
        ("dims", "list_int", False, [4, 5]),
        ("flag", "bool", False, True),
        ("step", "int", True, None),
    ]
    assert (prototype.name, prototype.chips, prototype.outputs[0].initial_value) == (
        "Probe",
        ("ascend910b",),
        9,
    )


@pytest.mark.parametrize("mode", ["", "in place"])
@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_inputs_attributes_and_tiling_data_reach_the_kernel(probe, dtype, mode):
    inputs = {name: np.array(each, "int64" if name == "count" else dtype) for name, each in INPUTS.items()}
    attrs = {"mode": mode, "scale": 2.0, "dims": [7, -8], "flag": False, "step": -(2**20)}
    y, outcome = run(probe, inputs | {"bias": inputs["x"] * 100}, attrs)
    assert outcome.faults == ()
    assert y.dtype == dtype
    assert y.tolist() == [*((X[:4] * 102 + [10, 20, 0, 0]) * 2 - 2**20), 9, 9]
    assert f"{dtype} 7 -8 0 64" in outcome.printed
    (launch,) = outcome.launches
    assert (launch.kernel, launch.block_dim, launch.tiling_key) == ("probe", 1, 1)
    assert launch.tiling.pop("softmax")["srcK"] == 64
    assert launch.tiling == {
        "length": 4,
        "scale": 2.0,
        "dims": [7, -8, 0],
        "span": {"flag": 0, "step": -(2**20)},
        "scratchIndex": 15,
        "spare": 0,
    }
    assert probe.last_writer("y", 3).site.line == line_of("store")
    assert probe.last_writer("y", 4) is None


def test_an_absent_input_keeps_its_index_and_the_platform_is_the_chip(probe):
    _, outcome = run_in_mode(probe, "describe")
    assert "5 inputs, the third [2], bias absent, 48 cores, 196608 B\nstrides 3 1" in outcome.printed
    assert "contract.index_past_absent" in [fault.kind for fault in outcome.faults]


def test_a_tiling_function_learns_the_width_of_vector_registers(probe):
    with pytest.raises(TilingDeclined, match="registers of 0 B"):
        run_in_mode(probe, "registers")
    with (
        OperatorRunner(discover(PROJECTS / "probe"), Options(load_ascend_chip("Ascend950PR"))) as runner,
        pytest.raises(TilingDeclined, match="registers of 256 B"),
    ):
        run_in_mode(runner, "registers")


def test_shapes_and_keys_share_one_build(probe, monkeypatch):
    run_in_mode(probe, "")
    monkeypatch.setattr("tilewright.run.operator.variants.build_kernel", None)
    _, outcome = run(probe, INPUTS | {"count": [1]}, {"mode": "second key", "step": 0})
    assert "second key" in outcome.printed


@pytest.mark.parametrize(
    ("mode", "code", "severity", "words", "marker"),
    [
        ("crash", "crash", "error", "host code crashed", "crash"),
        ("divide", "crash", "error", "division by zero", "divide"),
        ("exit", "crash", "error", "exit code 3", None),
        ("unsaved", "tiling-mismatch", "error", "never saves", "first set"),
        ("no size", "tiling-mismatch", "error", "does not set the size", None),
        ("short", "tiling-mismatch", "error", "reads dims from past the end", None),
        ("late", "tiling-mismatch", "error", "step is set after", "late"),
        ("no blocks", "tiling-mismatch", "error", "number of blocks", None),
        ("zero blocks", "bad-parameter", "error", "0 blocks", None),
        ("odd key", "tiling-mismatch", "error", "no branch for tiling key 7", None),
        ("no key", "tiling-mismatch", "error", "no branch for tiling key 0", None),
        ("bare workspace", "tiling-mismatch", "warning", "leaves out the system's part", None),
        ("peek", "tiling-mismatch", "warning", "values of x", "peek"),
        ("overrun", "gm-out-of-bounds", "error", "workspace", None),
    ],
)
def test_a_fault_of_the_host_code_is_named_and_the_next_call_works(
    probe, mode, code, severity, words, marker
):
    first = findings_of(run_in_mode(probe, mode)[1])[0]
    assert (first.code, first.severity) == (code, severity)
    assert words in first.message
    assert marker is None or first.line == line_of(marker)
    assert run_in_mode(probe, "")[1].faults == ()


def test_an_endless_tiling_function_times_out(probe, monkeypatch):
    run_in_mode(probe, "")
    monkeypatch.setattr(probe, "options", replace(probe.options, timeout_seconds=0.5))
    (finding,) = findings_of(run_in_mode(probe, "loop")[1])
    assert (finding.code, finding.file) == ("timeout", "probe/op_host/probe.cpp")


@pytest.mark.parametrize(
    ("mode", "words"),
    [
        ("decline", r"(?s)returned GRAPH_FAILED for x=float32\[6\].*rank 7 will not do"),
        ("throw", "exception"),
    ],
)
def test_a_tiling_function_that_declines_is_quoted(probe, mode, words):
    with pytest.raises(TilingDeclined, match=words):
        run_in_mode(probe, mode)


@pytest.mark.parametrize(
    ("inputs", "attrs", "words"),
    [
        (INPUTS, {}, "needs the attribute step"),
        (INPUTS, {"step": 0, "scales": 1}, "did you mean 'scale'"),
        (INPUTS, {"step": 0, "mode": "crash"}, r"inferring the outputs of Probe crashed at .*probe.cpp:\d+"),
        ({"x": X}, {"step": 0}, "needs the input count"),
        (INPUTS | {"more": X}, {"step": 0}, "unknown input 'more'"),
        (INPUTS | {"bias": X.astype(np.int32)}, {"step": 0}, "no combination x=float32 bias=int32"),
    ],
)
def test_a_call_that_does_not_fit_is_an_input_error(probe, inputs, attrs, words):
    with pytest.raises(InputError, match=words):
        run(probe, inputs, attrs)


def test_empty_outputs_launch_nothing(probe):
    assert run(probe, INPUTS, {"step": 0, "mode": "crash"}, output_like=X[:0])[1].launches == ()


def test_a_project_written_as_a_tutorial_has_each_of_its_faults_named():
    with runner_of(PROJECTS / "tutorial") as runner:
        assert [str(each) for each in runner.prototype.outputs[0].dtypes] == ["float16", "float32"]
        x = np.ones(32, np.float32)
        findings = findings_of(run(runner, {"x": x}, output_like=x)[1])
    said = {each.message: each.line for each in findings if each.code == "tiling-mismatch"}
    assert said.pop("twice is passed the workspace in the place of tiling") == line_of("entry")
    assert said.pop("the kernel reads pieces from where the host put pieceLength") == line_of("pieces")
    assert said.pop("the kernel uses forgotten, which the host never sets") == line_of("start")
    assert said.pop("TilingFunc is not registered as the tiling function of Twice")
    assert said.pop("the tiling function does not set the number of blocks")
    assert said
    assert all(message.endswith("half, but it holds float") for message in said)


def test_a_kernel_for_one_dtype_is_noticed_even_if_it_copies_nothing():
    with runner_of(PROJECTS / "tutorial") as runner:
        for dtype, count in ((np.float16, 0), (np.float32, 1)):
            x = np.ones(32, dtype)
            outcome = run(runner, {"x": x}, {"axes": [[], []]}, output_like=x)[1]
            assert [fault.kind for fault in outcome.faults].count("contract.dtype") == count


def test_a_template_key_picks_the_kernels_instance(templated):
    y, outcome = run(templated, {"x": np.zeros(3, np.int16)}, {"value": 40})
    (launch,) = outcome.launches
    assert (outcome.faults, y.tolist()) == ((), [-5 * 40] * 3)
    assert launch.tiling == {"cores": 5, "length": 3, "unused": [0, 0]}
    # DT_INT16 in 8 bits, the position of 40 among 0, 1, 2, 50, 40 in 4, and true in 1.
    assert (launch.tiling_key, launch.kind) == (6 | 4 << 8 | 1 << 12, "vector_only")


@pytest.mark.parametrize("value", [50, 3], ids=["not selected", "not declared"])
def test_a_template_key_with_no_instance_is_a_mismatch(templated, value):
    _, outcome = run(templated, {"x": np.zeros(3, np.int16)}, {"value": value})
    assert ([each.code for each in findings_of(outcome)], outcome.launches) == (["tiling-mismatch"], ())


def test_plain_structs_of_different_layouts_are_a_mismatch(templated):
    first = findings_of(run(templated, {"x": np.zeros(3, np.int16)}, {"value": 40, "older": True})[1])[0]
    assert (first.message, first.line) == (
        "the kernel reads cores from where the host put length",
        line_of("read"),
    )


def test_a_template_key_may_be_set_as_a_plain_number(tmp_path):
    shutil.copytree(PROJECTS / "templated", tmp_path, dirs_exist_ok=True)
    tiling = """static ge::graphStatus Tile(gert::TilingContext* context) {
            context->GetRawTilingData()->Append<int64_t>(2);
            context->GetRawTilingData()->Append<int64_t>(1);
            context->GetRawTilingData()->Append<int64_t>(0);
            context->SetTilingKey(0x1106);
            return context->SetBlockDim(1);
        }
        IMPL_OP_OPTILING(Fill).Tiling(Tile);"""
    with runner_of(write_tree(tmp_path, {"op_host/fill_tiling.cpp": tiling})) as runner:
        y, outcome = run(runner, {"x": np.zeros(1, np.int16)}, {"value": 0})
    assert (y.tolist(), outcome.launches[0].tiling["cores"]) == ([-2], 2)


def test_an_operator_of_a_library_finds_the_headers_that_all_share(tmp_path):
    shutil.copytree(PROJECTS / "templated", tmp_path / "math" / "fill")
    write_tree(tmp_path, {"common/include/shared.h": ""})
    assert tmp_path / "common" / "include" in discover(tmp_path / "math" / "fill").include_dirs


def test_host_code_that_calls_an_undefined_function_names_it(tmp_path):
    host = '#include "lone_tiling.h"\nint x = aid::help();\nREG_OP(Lone).OP_END_FACTORY_REG(Lone)'
    # The header is found too, although another tool has split its name as if it were an acronym.
    write_tree(tmp_path, {"op_host/l_o_n_e_tiling.h": "namespace aid { int help(); }"})
    write_tree(tmp_path, {"op_host/lone.cpp": host, "op_kernel/lone.cpp": "__global__ void lone() {}"})
    with runner_of(tmp_path) as lone, pytest.raises(InputError, match=r"uses aid::help\(\), which none"):
        lone.build(Case())


def run_harness(*arguments):
    project = discover(PROJECTS / "probe", harness="harness")
    runner = ProgramRunner(project, Options(CHIP, arguments=arguments))
    return runner.execute(runner.options).outcome


def test_an_aclnn_program_calls_the_operator():
    outcome = run_harness()
    assert outcome.faults == ()
    assert "float32 4 5 0" in outcome.printed
    assert "y: 115 111 115 9" in outcome.printed
    assert outcome.launches[0].tiling["span"] == {"flag": 0, "step": 100}


def test_an_aclnn_program_is_judged_by_its_operators_settings(cli, tmp_path):
    findings = cli("run", PROJECTS / "probe", "--chip", "Ascend910_9391", "--json", "--", "late").json[
        "findings"
    ]
    assert [(each["code"], each["file"]) for each in findings] == [
        ("tiling-mismatch", "op_host/probe.cpp"),
        ("not-on-chip", None),
    ]
    shutil.copytree(PROJECTS / "probe", tmp_path, dirs_exist_ok=True)
    write_tree(
        tmp_path, {"op_kernel/CMakeLists.txt": "add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)"}
    )
    assert configured(discover(tmp_path, harness="harness"), CHIP).auto_sync is False


def test_run_with_no_case_uses_the_operators_own_test_program(cli):
    ended = cli("run", PROJECTS / "probe")
    assert (ended.exit_code, "y: 115 111 115 9" in ended.out) == (0, True)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("odd key", "contract.key"),
        ("late", "contract.set_too_late"),
        ("divide", "host.division"),
        ("no workspace", "contract.workspace_too_small"),
    ],
)
def test_an_aclnn_program_gets_the_same_faults(mode, kind):
    assert [fault.kind for fault in run_harness(mode).faults] == [kind]
