from pathlib import Path

import numpy as np
import pytest

import tilewright as tw

EXAMPLE = Path(__file__).parents[3] / "examples" / "softmax"


@pytest.fixture(scope="module")
def softmax():
    return tw.load(EXAMPLE, auto_sync=False)


@pytest.mark.parametrize("shape", [(1,), (3, 9000), (1001, 77), (2, 700, 1024), (9000, 3)])
def test_it_matches_numpy(softmax, shape):
    x = np.random.default_rng(0).uniform(-20, 20, shape).astype("f4")
    result = softmax.run(x)
    assert not result.findings
    powers = np.exp(x.astype(float))
    np.testing.assert_allclose(result.outputs["y"], powers / powers.sum(-1, keepdims=True), rtol=1e-5)


def test_it_declines_rows_that_do_not_fit(softmax):
    with pytest.raises(tw.InputError, match="cannot hold rows of 20000"):
        softmax.run(np.ones((1, 20000), "f4"))
