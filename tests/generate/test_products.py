"""Products and convolutions on the cube. Projects are run with auto-sync off."""

from random import Random

import numpy as np
import pytest
from support.graphs import inputs_of
from support.products import random_product, random_product_sizes
from support.refusals import refused

import tilewright as tw
from tilewright.chips import load_ascend_chip
from tilewright.plan.matmul import cube_cycles, cube_rule


def load(folder, chip="Ascend910B1", **request):
    tw.new("Generated", out=folder, chip=chip, **request)
    return tw.load(folder, chip=chip, auto_sync=False)


def run_cleanly(operator, *tensors, **named):
    result = operator.run(*tensors, **named)
    assert (result.compared, [str(each) for each in result.findings]) == ("reference", [])
    return result.launches[0].tiling


@pytest.mark.parametrize("sizes", [(2048, 2048, 2048), (16, 4096, 4096), (32768, 4096, 64)])
def test_the_rule_of_the_tiling_function_keeps_up_with_the_planner(sizes):
    (m, n, k), chip = sizes, load_ascend_chip("Ascend910B1")
    memories = cube_cycles.CubeMemories(24, chip.l0a_bytes, chip.l0c_bytes, chip.l1_bytes, chip.l2_bytes)
    product = cube_cycles.Product(1, m, n, k, 1, 0, m * k, n * k, 2, 4, False, False, False)
    choice = cube_rule.choose_cube_tiling(product, memories, cube_cycles.rates_of(chip), 0, 0)
    plan = tw.plan_matmul(m, n, k, dtype="float16", out_dtype="float32", split_k=True)
    assert choice.cycles / chip.clock_mhz == pytest.approx(plan.predicted_us, rel=0.15)


def test_random_products_match_numpy_at_random_sizes(tmp_path):
    random = Random(1)
    inputs, text = random_product(random, 4)
    with load(tmp_path, "Ascend950PR", expr=text, inputs=inputs) as operator:
        for _ in range(5):
            sizes = {ord(name): str(size) for name, size in random_product_sizes(random).items()}
            run_cleanly(operator, **{name: spec.translate(sizes) for name, spec in inputs.items()})


SLOW_CHIP = """
like = "Ascend910B4"
name = "slow"
ai_cores = 2
l1_bytes = "64 KiB"
l2_bytes = "512 KiB"
hbm_gb_per_s = 20
"""


def integer_tilings(folder, chip, shapes):
    """Of a plain product, which must be exact, as must a grouped one."""
    text = "c = a.T @ b; grouped = einsum('km,mkn->mn', a, w[ids]) + 1"
    inputs = inputs_of("a=int8[K,M] b=int8[K,N] w=int8[G,K,N] ids=int32[M]")
    rng, tilings = np.random.default_rng(0), []
    with load(folder, chip, expr=text, inputs=inputs) as operator:
        for m, n, k in shapes:
            a, b, w = (rng.integers(-128, 128, shape, np.int8) for shape in [(k, m), (k, n), (3, k, n)])
            ids = np.sort(rng.integers(0, 3, m, np.int32))
            products = a.T.astype(float) @ np.concatenate([b[None], w])
            expected = {"c": products[0], "grouped": products[1 + ids, np.arange(m)] + 1}
            tilings.append(run_cleanly(operator, a, b, w, ids, reference=lambda expected=expected: expected))
        with pytest.raises(tw.InputError, match="must have the shape"):
            operator.run(a, b[1:], w, ids, reference=lambda: expected)
    return [each["product_1"] for each in tilings]


def test_k_is_split_or_a_factor_is_kept_where_that_pays(tmp_path):
    _, deep, tall = integer_tilings(tmp_path, "Ascend910B1", [(1, 1, 1), (37, 45, 20_011), (4000, 256, 128)])
    assert deep["kCores"] > 1
    assert tall["keptBuffers"] > 0


def test_a_product_that_is_too_large_for_l2_goes_in_slabs(tmp_path):
    (tmp_path / "slow.toml").write_text(SLOW_CHIP)
    (grid,) = integer_tilings(tmp_path / "op", tmp_path / "slow.toml", [(1100, 1300, 600)])
    assert grid["singleM"] * grid["mCores"] < 1100 or grid["singleN"] * grid["nCores"] < 1300


def test_convolutions_match_their_definition(tmp_path):
    text = """
        y = relu(conv(x, w, padding=1, dilation=(1, 2)) + bias[:, None, None])
        z = conv(x, v, stride=(2, 1), groups=2)
        up = conv_transpose(y, w, stride=(2, 1), padding=(3, 0), output_padding=(1, 0))"""
    inputs = inputs_of("x=float32[N,2*C,H,W] w=float32[2*F,2*C,3,2] v=float32[2*F,C,1,2] bias=float32[2*F]")
    with load(tmp_path, expr=text, inputs=inputs) as operator:
        for sizes in [(1, 1, 3, 2, 1), (3, 9, 13, 37, 11)]:
            named = {ord(name): str(size) for name, size in zip("NCHWF", sizes, strict=True)}
            run_cleanly(operator, **{name: spec.translate(named) for name, spec in inputs.items()})

        # One pixel and one tap give one product, at the place that the padding and the dilation say.
        x, w = np.zeros((1, 2, 5, 6), np.float32), np.zeros((2, 2, 3, 2), np.float32)
        x[0, 1, 2, 3], w[0, 1, 0, 1] = 3, 5
        y, *_ = operator(x, w, np.zeros((2, 1, 1, 2), np.float32), np.zeros(2, np.float32))
        assert (np.argwhere(y).tolist(), y.sum()) == ([[0, 0, 3, 2]], 15)


@pytest.mark.parametrize(
    ("inputs", "text", "error"),
    [
        ("a=[M,K] b=[N,K]", "a @ b", "generate.product.sizes"),
        ("a=[B,M,K] b=[C,K,N]", "a @ b", "generate.product.sizes"),
        ("a=[M,K] b=[]", "a @ b", "generate.product.sizes"),
        ("a=[...,K] b=[B,K,N]", "a @ b", "generate.graph.leading_axes"),
        ("a=[M,K] b=int64[K,N]", "a @ b", "generate.graph.int64"),
        ("a=[M,K] b=[K,N]", "einsum('mk,kn->mx', a, b)", "generate.product.subscripts"),
        ("a=[M,K] b=[K,N]", "einsum('mk->m', a, b)", "generate.product.subscripts"),
        ("a=[M,K] b=[K,N]", "einsum('m\\n,\\nn->mn', a, b)", "generate.product.subscripts"),
        ("a=[N,C,H] b=[F,C,3]", "conv(a, b, groups=2)", "generate.product.convolution"),
        ("a=[N,C,H] b=[F,C,3]", "conv(a, b, stride=0)", "generate.product.steps"),
    ],
)
def test_a_product_that_does_not_fit_is_refused(tmp_path, inputs, text, error):
    with refused(error):
        tw.new("Generated", expr=f"y = {text}", inputs=inputs_of(inputs), out=tmp_path / "op")
    assert not (tmp_path / "op").exists()


MODULE = """
import torch
class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv2d(3, 20, (2, 3), padding="same")
        self.up = torch.nn.ConvTranspose1d(20, 6, 3, stride=2, padding=1, groups=2)
        self.linear = torch.nn.Linear(6, 5)
    def forward(self, x):
        y = self.linear(self.up(self.conv(x).flatten(2)).mT)
        return torch.einsum("bti,btj->bij", y, y)
def get_inputs():
    return [torch.rand(8, 3, 100, 200)]
"""


def test_a_module_of_convolutions_and_products_matches_itself(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "module.py").write_text(MODULE)
    project = tw.new("Generated", from_file=tmp_path / "module.py", out=tmp_path / "op")
    with tw.load(project.path, auto_sync=False) as operator:
        run_cleanly(operator, **project.blueprint.inputs | {"x": "[2,3,5,7]"})
