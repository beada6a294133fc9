"""A reference in PyTorch gives the verdict that the same one in NumPy would."""

import numpy as np
import pytest
from support.judging import passes, prepared

from tilewright.cases.expected import evaluate
from tilewright.cases.reference import ReferenceFailed

torch = pytest.importorskip("torch")


def in_torch(function):
    return lambda *arrays: function(*map(torch.from_numpy, arrays))


def tanh_from_exp(x):
    return 1 - 2 / (np.exp(2 * x) + 1)


def tanh_gradient(x):
    return torch.autograd.grad(x.requires_grad_().tanh().sum(), x)[0]


def first_of_the_largest(x):
    return np.argsort(-x, kind="stable")[:, :16]


def running_total(x):
    return np.add.accumulate(x, axis=1, dtype=x.dtype)


def signed_power(x, y):
    return np.where((x < 0) & (y % 2 == 1), -1, 1).astype(x.dtype) * np.exp(y * np.log(abs(x)))


@pytest.mark.parametrize(
    ("right", "reference", "specs"),
    [
        (tanh_from_exp, torch.tanh, "f16[500]:-1e-1..1e-1"),
        (tanh_from_exp, torch.tanh, "f32[500]:-1e-3..1e-3"),
        (lambda x: np.log(1 + np.exp(x)), torch.nn.functional.softplus, "f32[500]:-30..-6"),
        (lambda x: 1 - tanh_from_exp(x) ** 2, tanh_gradient, "f16[500]"),
        (running_total, lambda x: x.cumsum(1), "f16[64,500]"),
        (running_total, lambda x: torch.cumsum(x, dim=1), "f16[4,300]:0..1"),
        (lambda x: running_total(x)[:, -1] / x.dtype.type(64), lambda x: x.mean(1), "f16[500,64]:0..1"),
        (lambda x: running_total(x)[:, -1], lambda x: x.sum(1), "f16[500,64]"),
        (signed_power, torch.pow, "f16[2000]:-3..3 f16[2000]:1..9:steps(1)"),
        (first_of_the_largest, lambda x: x.topk(16)[1], "f32[8,200]:steps(0.25)"),
        (first_of_the_largest, lambda x: x.float().topk(16)[1], "f16[8,200]:steps(1)"),
    ],
)
def test_a_right_kernel_passes_and_half_of_its_result_fails(right, reference, specs):
    assert passes(right, in_torch(reference), specs, 0)
    assert not passes(lambda *x: (y := right(*x)) - (y / 2).astype(y.dtype), in_torch(reference), specs, 0)


def test_a_half_mean_that_drops_its_tail_fails():
    assert not passes(lambda x: x[:, :-8].sum(1) / 256, in_torch(lambda x: x.mean(1)), "f16[50,256]:0..1", 0)


def result_of(reference, specs="f32[3,4] f32[3,4]"):
    _, oracle, inputs = prepared(reference, specs)
    return evaluate(oracle, inputs)["z"], *(each.astype(float) for each in inputs.values())


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("torch.add(x, y).clamp(min=0)", lambda x, y: np.maximum(x + y, 0)),
        ("F.linear(x, y) + torch.ones(3) @ torch.eye(3)", lambda x, y: x @ y.T + 1),
        ("torch.mm(x.float(), y.T)", lambda x, y: x @ y.T),
        ("torch.from_numpy(x) * 2", lambda x, y: 2 * x),
    ],
)
def test_an_expression_may_use_torch(text, right):
    result, x, y = result_of(text)
    np.testing.assert_allclose(result, right(x, y), atol=1e-6)


@pytest.mark.parametrize(
    ("source", "right"),
    [
        # Each of these means something else on an array.
        ("import torch\ndef f(x): return x.transpose(0, 1) * x.std()", lambda x: x.T * x.std(ddof=1)),
        ("import torch, numpy\ndef f(x: torch.Tensor): return x.transpose(0, 1)", lambda x: x.T),
        ("import torch.nn.functional as F, numpy\ndef f(x): return F.relu(x)", lambda x: x * (x > 0)),
        ("from torch import relu\ndef f(x): return relu(x)", lambda x: x * (x > 0)),
        ("import torch, numpy\ndef f(x): return x * x.std()", lambda x: x * x.std()),
        ("import torch\ndef f(x): x += 1; return torch.from_numpy(x)", lambda x: x + 1),
        ("import torch, numpy\ndef f(x): x += 1; return torch.abs(x)", lambda x: x + 1),
    ],
)
def test_a_function_gets_what_it_is_written_for(tmp_path, source, right):
    (tmp_path / "ref.py").write_text(source)
    result, x = result_of(f"{tmp_path}/ref.py:f", "f32[3,4]")
    np.testing.assert_allclose(result, right(x), atol=1e-12)


def test_a_failure_is_that_of_the_form_that_suits():
    with pytest.raises(ReferenceFailed) as raised:
        result_of("torch.mm(x, y)")
    assert raised.value.message.arguments["kind"] == "RuntimeError"
