"""The call of a binding with no ModelNew is found from names, and from what the binding refuses."""

from itertools import islice

import pytest

from tilewright.cases.case import Case
from tilewright.cases.reference import parse_reference
from tilewright.cases.task import Task
from tilewright.core.errors import InconclusiveError
from tilewright.toolkit.tasks.calls import Guesses
from tilewright.toolkit.tasks.signatures import signature_in
from tilewright.toolkit.tasks.values import Values

torch = pytest.importorskip("torch")

TASK = """import torch
from torch import nn
class Model(nn.Module):
    def __init__(self):
        super().__init__()
        {layers}
    def forward(self, x):
        {forward}
def get_inputs(): return [torch.randn(2, 3, 4)]
"""


@pytest.fixture
def task(tmp_path):
    def task(layers="", forward="return x"):
        (tmp_path / "task.py").write_text(TASK.format(layers=layers, forward=forward))
        made = Task(parse_reference("task.py:Model", tmp_path), Case())
        (made.inputs,) = made.input_groups()
        return made

    return task


def signature(parameters):
    declared = ", ".join(
        each if " " in each else f"const at::Tensor& {each}" for each in parameters.split(", ")
    )
    return signature_in(f'auto f_impl({declared}) {{}} m.def("f", &f_impl); m.def("f_out", &other);')


@pytest.mark.parametrize(
    ("layers", "parameters", "call"),
    [
        (
            "self.fc = nn.Linear(4, 4); self.norm = nn.GroupNorm(2, 4); self.slope_factor = 0.1",
            "self, gamma, beta, w, bias, eps, double slope",
            "x, norm.weight, norm.bias, fc.weight, fc.bias, norm.eps, slope_factor",
        ),
        (
            "self.up = nn.Conv1d(3, 3, 1, bias=False); self.stats = nn.BatchNorm1d(3)",
            "x, weight, c10::optional<at::Tensor> mask, bn_weight, bn_bias, bn_mean, bn_var, int64_t stride",
            "x, up.weight, None, stats.weight, stats.bias, stats.running_mean, stats.running_var, up.stride",
        ),
        (
            "self.net = nn.Sequential(nn.Linear(4, 5), nn.Linear(5, 6))",
            "x, w_packed, b_packed",
            "x, packed(weight), packed(bias)",
        ),
    ],
)
def test_names_give_the_first_call(task, layers, parameters, call):
    first = next(iter(Guesses(signature(parameters), task(layers).offers(), only_whole=True)))
    assert str(first) == f"f({call})"


def test_refusals_lead_to_the_right_values_and_layouts(task):
    forward = "q = x + 1; k = (x * 2).mT\n        q = q.sum(0)\n        return q @ k / 4.0"
    made = task(forward=forward)
    guesses = Guesses(signature("q, k, scale"), [*made.offers(), *Values(made).offers()], only_whole=False)
    for call in islice(guesses, 100):
        q, k, scale = (each.make() for each in call.arguments)
        if q.dim() != 3 or k.shape != q.shape:
            guesses.refused(call, "q must have 3 axes" if q.dim() != 3 else "k must match q")
        elif q.equal(made.inputs["x"] + 1) and k.equal(made.inputs["x"] * 2) and scale.tolist() == [0.25]:
            return
        else:
            guesses.differed(call)
    pytest.fail("the right call was not among them")


def test_a_value_is_kept_as_it_was_before_a_change_in_place(task):
    made = task(forward="y = x * 2\n        y += 1\n        return torch.nn.functional.relu(y, inplace=True)")
    x, kept = made.inputs["x"], [each.tensor for each in Values(made).order]
    assert torch.stack(kept).equal(torch.stack([x * 2, x * 2 + 1, (x * 2 + 1).relu()]))


def test_a_number_that_nothing_names_is_not_made_up(task):
    with pytest.raises(InconclusiveError, match="window"):
        Guesses(signature("x, int64_t window"), task().offers(), only_whole=False)
