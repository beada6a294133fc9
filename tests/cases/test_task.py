"""A task in KernelBench's form as the reference of an operator."""

import numpy as np
import pytest

from tilewright.cases.case import Case
from tilewright.cases.expected import evaluate, oracle_for
from tilewright.cases.reference import parse_reference
from tilewright.cases.task import with_task
from tilewright.cases.task_shapes import family_of_task, with_task_types
from tilewright.core.errors import InputError
from tilewright.core.prototype import Attribute, Parameter, Prototype

torch = pytest.importorskip("torch")

TASK = """
import torch
class Model(torch.nn.Module):
    def __init__(self, features):
        super().__init__()
        self.linear = torch.nn.Linear(features, 3)
        self.shift = torch.nn.Parameter(torch.randn(3))
    def forward(self, x, scale):
        return self.linear(x) * scale + self.shift
rows, half = 10**12, 10**12
features = 2 * half
name, eps = "task", 0.25
def get_inputs(): return [torch.rand(rows, features), 0.5]
def get_init_inputs(): return [features]
"""
SMALL = {"rows": [5], "half": [2]}


@pytest.fixture
def reference(tmp_path):
    (tmp_path / "task.py").write_text(TASK)
    return parse_reference("task.py:Model", tmp_path)


def prototype_of(names="a w b s"):
    inputs = tuple(Parameter(name, "required", ()) for name in names.split())
    return Prototype("Op", inputs, (Parameter("z", "required", ()),), (Attribute("scale", "float", True),))


@pytest.fixture
def run(reference):
    def run(names="a w b s", **stated):
        prototype = prototype_of(names)
        case = with_task(Case(**{"dims": SMALL} | stated), reference, prototype)
        return case.inputs, evaluate(oracle_for(case, prototype), case.inputs)["z"]

    return run


def test_the_operator_gets_the_inputs_and_then_the_weights_in_the_order_made(run):
    inputs, result = run()
    a, w, b, s = inputs.values()
    assert (a.shape, w.shape) == ((5, 4), (3, 4))
    np.testing.assert_allclose(result, (a @ w.T + b) * 0.5 + s, atol=1e-6)


def test_a_name_goes_before_the_order(run):
    inputs, result = run("shift x w b")
    s, x, w, b = inputs.values()
    np.testing.assert_allclose(result, (x @ w.T + b) * 0.5 + s, atol=1e-6)


def test_a_further_input_gets_the_number_of_its_name(run):
    assert run("a w eps b s")[0]["eps"].tolist() == [0.25]


def test_types_are_found_at_sizes_that_no_memory_holds(reference):
    case = with_task_types(Case(dims={"rows": [10**6], "half": [10**6]}), reference, prototype_of())
    assert [each.sizes for each in case.inputs.values()] == [(10**6, 2 * 10**6), (3, 2 * 10**6), (3,), (3,)]
    assert (case.outputs["z"].sizes, case.attrs, case.reference) == ((10**6, 3), {"scale": 0.5}, None)


@pytest.mark.parametrize(("half", "width"), [([2], "4"), ([1, 2, 3], "2*half")])
def test_a_search_varies_the_inputs_sizes_and_those_with_a_range(reference, half, width):
    family = family_of_task(Case(dims={"half": half}), reference, prototype_of())
    assert [str(family.inputs[name]) for name in "aw"] == [f"float32[rows,{width}]", f"float32[3,{width}]"]


def test_named_inputs_replace_the_tasks_own(run):
    a, w, b, s = np.ones((2, 4)), np.full((3, 4), 2.0), np.zeros(3), np.arange(3.0)
    _, result = run(inputs={"a": a, "w": w, "b": b, "s": s}, attrs={"scale": 3.0}, dims={"half": [2]})
    assert result.tolist() == [[24, 25, 26]] * 2


def test_only_the_seed_decides_what_is_drawn(run):
    state = torch.get_rng_state()
    first, again, other = (run(seed=seed)[1] for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).all()
    assert state.equal(torch.get_rng_state())


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"dims": {"row": [5]}}, "core.unknown_name"),
        ({"dims": {"rows": [5, 6]}}, "cases.dimension_needs_one_size"),
        ({"dims": {"name": [5]}}, "cases.task.not_a_size"),
        ({"names": "a w"}, "cases.task.inputs_differ"),
    ],
)
def test_what_does_not_fit_the_task_is_refused(run, stated, message):
    with pytest.raises(InputError) as raised:
        run(**stated)
    assert raised.value.message.id == message
