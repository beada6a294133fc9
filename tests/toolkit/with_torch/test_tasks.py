"""An operator is judged through its own binding, against a task in KernelBench's form."""

import pytest
from support.answers import write_answer

import tilewright as tw
from tilewright.core.errors import InputError
from tilewright.core.faults import Fault
from tilewright.core.messages import say
from tilewright.findings.wording import words_for

pytest.importorskip("torch")

TASK = """import torch
class Model(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.shift = torch.nn.Parameter(torch.randn(size))
        {layer}
    def forward(self, x):
        {forward}
size = 10**12
def get_inputs(): return [torch.randn(size)]
def get_init_inputs(): return [size]
"""
MODEL = """
import torch_npu
from custom_ops_lib import add
class ModelNew(Model):
    def forward(self, x): return {}
"""
PART = "left, right = x * self.scale, self.shift.exp()\n        return (left {} right).sum()"
SCALE = "self.scale = torch.nn.Parameter(torch.randn(1))"
# Each element takes 20,000 reads. With an odd length it stores x first, and adds y in a second pass.
# With a length of 4n + 2 each block has one long share, which ends inside a cache line.
SLOW_KERNEL = """#include "kernel_operator.h"
extern "C" __global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    AscendC::GlobalTensor<float> left, right, sum;
    left.SetGlobalBuffer((__gm__ float*)x), right.SetGlobalBuffer((__gm__ float*)y);
    sum.SetGlobalBuffer((__gm__ float*)z);
    const uint64_t share = data.totalLength % 4 == 2 ? data.totalLength / AscendC::GetBlockNum() + 1 : 16;
    const uint64_t passes = 1 + data.totalLength % 2, step = share * AscendC::GetBlockNum();
    for (uint64_t pass = 1; pass <= passes; ++pass) {
        for (uint64_t at = share * AscendC::GetBlockIdx(); at < data.totalLength; at += step) {
            for (uint64_t index = at; index < at + share && index < data.totalLength; ++index) {
                float value = 0;
                for (int again = 0; again < 20000; ++again) value = left.GetValue(index);
                sum.SetValue(index, pass == passes ? value + right.GetValue(index) : value);
            }
        }
    }
    while (data.totalLength == 16) sum.SetValue(0, sum.GetValue(0));
}
"""
# It makes a product in HF32 beside the sum.
HF32_KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
    if (GetBlockIdx() != 0) return;
    LocalTensor<float> a(TPosition::A2, 0, 128), b(TPosition::B2, 0, 128), c(TPosition::CO1, 0, 256);
    SetHF32Mode(true);
    Mmad(c, a, b, MmadParams(16, 16, 8, 0, false, true));
    SetHF32Mode(false);
    for (int i = 0; i < 16; ++i) ((__gm__ float*)z)[i] = ((__gm__ float*)x)[i] + ((__gm__ float*)y)[i];
}
"""


@pytest.fixture
def run(tmp_path):
    def run(new=None, forward="return x + self.shift", layer="", more="", kernel="", **keywords):
        (tmp_path / "task.py").write_text(TASK.format(forward=forward, layer=layer) + more)
        strings = {"model_src": new and MODEL.format(new), "kernel_src": kernel}
        answer = write_answer(tmp_path / "answer.py", **{name: x for name, x in strings.items() if x})
        command, dims = keywords.pop("command", tw.run_cases), {"size": keywords.pop("size", 50_000)}
        return command(answer, reference=f"{tmp_path}/task.py:Model", dims=dims, **keywords)

    return run


@pytest.mark.parametrize("new", ["add(x, self.shift)", "add(x, x) - x + self.shift", None])
def test_a_right_operator_passes(run, new):
    result = run(new)
    assert (result.status, result.compared, result.findings) == ("ok", "reference", ())


@pytest.mark.parametrize(
    ("new", "kind"), [("x + self.shift", "no_kernel"), ("[add(x, x), x + self.shift][1]", "kernel_unused")]
)
def test_a_result_from_no_kernel_fails(run, new, kind):
    (finding,) = run(new).findings
    assert (finding.severity, finding.message) == (
        "error",
        words_for(Fault(f"task.{kind}"), has_copy_pad=True).message,
    )


@pytest.mark.parametrize("new", ["add(x, self.shift)[None]", "add(x, x)"])
def test_a_wrong_result_fails(run, new):
    assert [each.code for each in run(new).findings] == ["wrong-result"]


@pytest.mark.parametrize(("factor", "status"), [("1", "ok"), ("2", "failed")])
def test_a_kernel_may_multiply_in_hf32(run, factor, status):
    result = run(f"add(x, {factor} * self.shift)", kernel=HF32_KERNEL, size=16)
    assert (result.status, result.compared) == (status, "reference")


def test_every_group_of_inputs_is_tried(run):
    groups = "def get_input_groups(): return [[torch.ones(size) * x] for x in (1, -1, 2)]"
    assert run("add(x.abs(), self.shift)", more=groups).status == "failed"


def test_a_binding_that_refuses_is_no_finding(run):
    with pytest.raises(InputError, match="the shapes differ"):
        run("add(x, x[1:])")


@pytest.mark.parametrize(("sign", "status"), [("+", "ok"), ("-", "inconclusive")])
def test_a_binding_may_compute_a_part_of_the_model(run, sign, status):
    result = run(forward=PART.format(sign), layer=SCALE)
    assert result.status == status
    assert (say("task.part", call="add(left, right)", lines=[9]) in result.notes) == (status == "ok")


@pytest.mark.parametrize(
    ("new", "status"),
    [
        ("add(x, self.shift)", "ok"),
        ("add(x, x)", "failed"),
        ("add(x, self.shift).flip(0) + 1", "inconclusive"),
    ],
)
def test_a_sample_of_blocks_answers_only_for_what_it_wrote(run, new, status):
    result = run(new, blocks="0")
    assert (result.status, result.partial) == (status, True)


@pytest.mark.parametrize(("size", "gap"), [(2**22, "only_sampled"), (2**22 + 1, "sample_differs")])
def test_a_sample_that_the_user_did_not_choose_is_never_ok(run, size, gap):
    result = run("add(x, self.shift)", kernel=SLOW_KERNEL, size=size, timeout=5)
    assert (result.status, result.partial, result.findings) == ("inconclusive", True, ())
    assert result.message == say(f"task.{gap}", is_chosen=False)


def test_a_sample_reaches_the_place_where_two_blocks_meet(run):
    result = run("add(x, self.shift)", kernel=SLOW_KERNEL, size=30_030, timeout=3)
    assert (result.partial, [each.code for each in result.findings]) == (True, ["cache-line-shared"])


def test_a_sample_stands_if_a_further_one_runs_out_of_time(run):
    """The alarm rings in the first call after the task's model has run."""
    new = "signal.raise_signal(signal.SIGALRM) if hasattr(torch, 'was_compared') else add(x, self.shift)"
    forward = "torch.was_compared = True; return x + self.shift"
    result = run(new, forward, more="import signal", kernel=SLOW_KERNEL, size=30_030, timeout=3)
    assert (result.status, result.compared) == ("inconclusive", "reference")
    assert result.message == say("task.only_sampled")


def test_an_endless_loop_is_not_taken_for_a_sample(run):
    result = run("add(x, self.shift)", kernel=SLOW_KERNEL, size=16, timeout=2)
    assert result.status != "ok"
    assert not result.partial


def test_a_guessed_call_cannot_give_a_wrong_result(run):
    result = run(forward="return x - self.shift")
    assert (result.status, result.findings) == ("inconclusive", ())


def test_a_result_that_lacks_the_models_last_step_is_not_taken_for_a_part(run):
    assert run(forward="return (x + self.shift).relu()").status == "inconclusive"


def test_an_answer_can_be_profiled(run):
    result = run("add(x, self.shift)", command=tw.profile)
    assert (result.status, result.compared, len(result.profiles)) == ("ok", "reference", 1)


@pytest.mark.parametrize(
    ("sign", "status"), [("1", "ok"), ("(1 if len(x) < 50 else -1)", "failed"), ("-1", "inconclusive")]
)
def test_an_answer_can_be_checked(run, sign, status):
    assert run(forward=f"return x + {sign} * self.shift", command=tw.check, size=[8, 100]).status == status


def test_a_model_that_draws_random_numbers_cannot_fail(run):
    assert (
        run("add(x, self.shift)", "return torch.dropout(x, 0.5, True) + self.shift").status == "inconclusive"
    )
