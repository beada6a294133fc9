"""CANN's own aclnn operators, called as the runtime calls them, against NumPy. test_torch.py runs this."""

import json
import math

import numpy as np
import pytest
import torch
from torch_npu import _built_ins
from torch_npu._built_in_table import OPERATORS

X = np.float32([[-1.5, 0.25, 2.5], [0.75, -0.5, 2.0]])
Y = np.float32([[0.5, 0.25, 3.0], [2.0, 1.5, 1.0]])
PICKS, FLOAT, INT = np.int64([2, 0]), 0, 3
ERF, SOFTMAX = np.vectorize(math.erf), np.exp(X) / np.exp(X).sum(0)
CODES = {"float32": 0, "int32": 3, "int64": 9, "float64": 11, "bool": 12}

UNARY = {
    **{
        x: getattr(np, x.lower())
        for x in [
            "Abs",
            "Ceil",
            "Cos",
            "Exp",
            "Floor",
            "Reciprocal",
            "Round",
            "Sign",
            "Sin",
            "Tanh",
            "Max",
            "Min",
        ]
    },
    "Erf": ERF,
    "Neg": lambda x: -x,
    "Relu": lambda x: x * (x > 0),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Silu": lambda x: x / (1 + np.exp(-x)),
    "Gelu": lambda x: x * (1 + ERF(x / math.sqrt(2))) / 2,
}
RELATIONS = {
    "Eq": np.equal,
    "Ne": np.not_equal,
    "Ge": np.greater_equal,
    "Gt": np.greater,
    "Le": np.less_equal,
    "Lt": np.less,
}
# The arguments in the order of the function's signature, then its results.
CASES = {
    **{name: ([X], function(X)) for name, function in UNARY.items()},
    **{f"{name}Tensor": ([X, Y], function(X, Y)) for name, function in RELATIONS.items()},
    **{f"{name}Scalar": ([X, 0.25], function(X, 0.25)) for name, function in RELATIONS.items()},
    "Log": ([Y], np.log(Y)),
    "Sqrt": ([Y], Y**0.5),
    "Rsqrt": ([Y], Y**-0.5),
    "Add": ([X, Y, 2], X + 2 * Y),
    "Sub": ([X, Y, 2], X - 2 * Y),
    "Adds": ([X, 3, 2], X + 6),
    "Subs": ([X, 3, 2], X - 6),
    "Mul": ([X, Y], X * Y),
    "Div": ([X, Y], X / Y),
    "Muls": ([X, 3], X * 3),
    "Divs": ([X, 4], X / 4),
    "Maximum": ([X, Y], np.maximum(X, Y)),
    "Minimum": ([X, Y], np.minimum(X, Y)),
    "Matmul": ([X, Y.T], X @ Y.T),
    "Mm": ([X.T, Y], X.T @ Y),
    "BatchMatMul": ([X[:, None], Y[..., None]], X[:, None] @ Y[..., None]),
    "Addmm": ([Y[:, :2], X, Y.T, 2, 3], 2 * Y[:, :2] + 3 * X @ Y.T),
    "PowTensorScalar": ([X, 3], X**3),
    "PowTensorTensor": ([Y, X], Y**X),
    "Clamp": ([X, -1, 2], X.clip(-1, 2)),
    "SWhere": ([X > 0, X, Y], np.where(X > 0, X, Y)),
    "LeakyRelu": ([X, 0.125], np.where(X > 0, X, X / 8)),
    "Softmax": ([X, 0], SOFTMAX),
    "LogSoftmax": ([X, 0], np.log(SOFTMAX)),
    "ReduceSum": ([X, [1], True, FLOAT], X.sum(1, keepdims=True)),
    "Mean": ([X, [0], False, FLOAT], X.mean(0)),
    "Amax": ([X, [0], False], X.max(0)),
    "Amin": ([X, [1], False], X.min(1)),
    "ArgMax": ([X, 0, False], X.argmax(0)),
    "ArgMin": ([X, 1, False], X.argmin(1)),
    "Cumsum": ([X, 1, FLOAT], X.cumsum(1)),
    "Topk": ([X, 2, 1, False, True], np.sort(X)[:, :2], X.argsort()[:, :2]),
    "Sort": ([X, False, 1, True], -np.sort(-X), (-X).argsort()),
    "Cast": ([X, INT], X.astype("i4")),
    "Cat": ([[X, Y], 1], np.hstack([X, Y])),
    "Stack": ([[X, Y], 1], np.stack([X, Y], 1)),
    "Permute": ([X, [1, 0]], X.T),
    "Flip": ([X, [1]], X[:, ::-1]),
    "Tril": ([X, 1], np.tril(X, 1)),
    "ConstantPadNd": ([X, [1, 2], 9], np.pad(X, [(0, 0), (1, 2)], constant_values=9)),
    "Gather": ([X, 1, PICKS[:, None]], X[[0, 1], PICKS][:, None]),
    "IndexSelect": ([X, 1, PICKS], X[:, PICKS]),
    "IndexAdd": ([X, 0, np.int64([1, 0]), Y, 2], X + 2 * Y[::-1]),
    "Embedding": ([X.T, PICKS], X.T[PICKS]),
    "InplaceZero": ([X], 0 * X),
    "InplaceOne": ([X], X**0),
    "InplaceCopy": ([X, Y], Y),
    "InplaceFillScalar": ([X, 7], 0 * X + 7),
    "InplaceMaskedFillScalar": ([X, X > 0, 7], np.where(X > 0, 7, X)),
}


@pytest.mark.parametrize("name", OPERATORS)
def test_values(name):
    given, *expected = CASES.get(name) or CASES[name.removeprefix("Inplace")]
    letters, tensors = OPERATORS[name][0], []

    def record(letter, value):
        if letter == "L":
            return {"members": [record("T", each) for each in value]}
        array = np.array(value, order="C")
        facts = {"dtype": CODES[array.dtype.name], "shape": array.shape, "strides": []}
        if letter not in "TO":
            return facts | {"values": array.tobytes().hex()}
        tensors.append(torch.from_numpy(array).npu())
        return facts | {"address": tensors[-1].data_ptr()}

    values = [*given, *(np.full_like(each, 99) for each in expected if "O" in letters)]
    records = [record(*each) for each in zip(letters.rstrip("-"), values, strict=True)]
    request = {"op": f"aclnn{name}", "inputs": dict(enumerate(records))}
    assert _built_ins._run(json.dumps(request).encode(), None) == 0
    results = tensors[-len(expected) :] if "O" in letters else tensors[:1]
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result.cpu().numpy(), wanted, rtol=1e-5)
