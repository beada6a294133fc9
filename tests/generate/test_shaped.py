"""Projects from formulas over shaped inputs, compiled and run with auto-sync off."""

import math
from random import Random

import numpy as np
import pytest
from support.graphs import inputs_of, random_graph, random_sizes
from support.refusals import refused

import tilewright as tw


def load(folder, **request):
    tw.new("Generated", out=folder, **request)
    return tw.load(folder, auto_sync=False)


def test_random_graphs_match_numpy_at_random_sizes(tmp_path):
    random = Random(0)
    inputs, text = random_graph(random, 3)
    with load(tmp_path, expr=text, inputs=inputs) as operator:
        for _ in range(6):
            sizes = {ord(name): str(size) for name, size in random_sizes(random).items()}
            result = operator.run(**{name: spec.translate(sizes) for name, spec in inputs.items()})
            assert (result.compared, [str(each) for each in result.findings]) == ("reference", [])


def test_integers_lookups_and_quantisation_are_exact(tmp_path):
    text = """
        q = a // b; r = a % b; less = a < b; low = (a << 3).astype(int8); total = sum(a, axis=1)
        rows = x[ids]; best = argmax(x, axis=1)
        y = round(x - max(x, axis=1, keepdims=True) + 130).astype(int8)"""
    inputs = inputs_of("a=int32[M,N] b=int32[N] x=float32[M,N] ids=int64[K]")
    rng = np.random.default_rng(0)
    with load(tmp_path, expr=text, inputs=inputs) as operator:
        for rows, columns in [(1, 1), (67, 131), (3, 20_011)]:
            a, b = (rng.integers(-(2**31), 2**31, shape, np.int32) for shape in [(rows, columns), columns])
            b >>= rng.integers(0, 32, columns, np.int32)
            x = rng.integers(-600, 1, (rows, columns)).astype(np.float32) / 2
            ids = rng.integers(-rows, rows, 5)
            with np.errstate(all="ignore"):
                expected = [a // b, a % b, a < b, (a << 3).astype(np.int8), a.sum(1, np.int32)]
            expected += [x[ids], x.argmax(1), np.clip(np.rint(x - x.max(1, keepdims=True) + 130), -128, 127)]
            for actual, wanted in zip(operator(a, b, x, ids), expected, strict=True):
                np.testing.assert_array_equal(actual, wanted)
        with pytest.raises(tw.InputError, match="must have the shape"):
            operator.run(a, b[1:], x, ids, reference=lambda a: {"q": a})


SPELLINGS = """
_a, _b = np.split(x, 2, axis=-1)
gated = np.logaddexp(_a, _b) + np.clip(_a, None, 0.5) / x.shape[-1] * np.float32(4 / 2) + np.float32(N) / 8
copies = np.repeat(_a, 3, axis=-1) + np.tile(_b, 3)
moved = np.triu(np.roll(x, -3, axis=1), k=1) + np.outer(np.arange(2 * M, 0, -2), np.ones(2 * N))
picked = x[np.arange(M), i[:, 0]] + np.linalg.norm(x, axis=-1) + np.any(x > 2, axis=1)
along = np.take_along_axis(x, i, axis=1)
bits = (n ^ (n >> 7) | i) & ~i.sum(axis=1, keepdims=True, dtype=np.int32)
"""


def test_numpys_other_spellings_mean_what_they_do_there(tmp_path):
    rng = np.random.default_rng(0)
    x, n = rng.standard_normal((13, 38), np.float32), rng.integers(-(2**31), 2**31, (13, 5), np.int32)
    i = rng.integers(-38, 38, (13, 5), np.int32)
    expected = {"np": np, "math": math, "M": 13, "N": 19, "x": x, "n": n, "i": i}
    exec(SPELLINGS, expected)
    inputs = inputs_of("x=float32[M,2*N] n=int32[M,K] i=int32[M,K]")
    with load(tmp_path, expr=SPELLINGS, inputs=inputs) as operator:
        names = ("gated", "copies", "moved", "picked", "along", "bits")
        for name, actual in zip(names, operator(x, n, i), strict=True):
            np.testing.assert_allclose(actual, expected[name], rtol=0, atol=1e-5)
        assert operator.run(x, n, i).status == "ok"


def test_cores_that_share_a_row_join_integers_and_positions(tmp_path):
    text = "total = sum(a, axis=1); best = argmax(x, axis=1)"
    rng = np.random.default_rng(0)
    a, x = rng.integers(-(2**31), 2**31, (3, 200_003), np.int32), rng.random((3, 200_003), np.float32)
    x[1, [150_000, 190_000]], x[2, 199_999] = 2, np.nan
    with load(tmp_path, expr=text, inputs=inputs_of("a=int32[M,N] x=float32[M,N]")) as operator:
        total, best = operator(a, x)
    assert (total.tolist(), best.tolist()) == (a.sum(1, np.int32).tolist(), x.argmax(1).tolist())


MODULE = """
import torch
class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = torch.nn.GroupNorm(2, 6)
    def forward(self, x):
        return {}
def get_inputs():
    return [torch.rand(100_000, 6, 1000, 2000)]
"""


@pytest.mark.parametrize(
    ("condition", "shape"),
    [("x.shape[3] % 2 == 0", "[A,B,C,2000]"), ("x.shape[1] < x.shape[2]", "[A,6,1000,B]")],
)
def test_a_size_on_which_a_module_branches_is_fixed(tmp_path, condition, shape):
    pytest.importorskip("torch")
    (path := tmp_path / "module.py").write_text(MODULE.format(f"x + 1 if {condition} else x - 1"))
    assert tw.new("Generated", from_file=path, out=tmp_path / "op").blueprint.inputs["x"] == f"float32{shape}"


def test_a_module_that_splits_an_axis_keeps_the_others_free(tmp_path):
    pytest.importorskip("torch")
    body = "torch.nn.functional.pad(torch.nn.functional.glu(x), (1, 2, 0, 1)).logsumexp(2).chunk(4, -1)[3]"
    (path := tmp_path / "module.py").write_text(MODULE.format(body))
    with load(tmp_path / "op", from_file=path) as operator:
        result = operator.run(x="[2,3,5,2000]")
    assert (result.compared, [str(each) for each in result.findings]) == ("reference", [])


def test_a_module_becomes_a_project_with_itself_as_the_reference(tmp_path):
    pytest.importorskip("torch")
    path = tmp_path / "module.py"
    path.write_text(MODULE.format("torch.sort(x).values"))
    with refused("generate.module.operator", name="aten.sort.default"):
        tw.new("Generated", from_file=path, out=tmp_path / "op")
    path.write_text(MODULE.format("x + 1 if x.shape[0] > 50 else x - 1"))
    tw.new("Generated", from_file=path, out=tmp_path / "branch")
    assert "A - 51 >= 0" in (tmp_path / "branch" / "op_host" / "generated.cpp").read_text()
    path.write_text(MODULE.format("torch.nn.functional.max_pool2d(self.norm(x), 3, 2, 1)"))
    with load(tmp_path / "op", from_file=path) as operator:
        result = operator.run(x="[3,6,5,77]", norm_weight="[6]", norm_bias="[6]")
    assert (result.compared, [str(each) for each in result.findings]) == ("reference", [])
