from pathlib import Path

import numpy as np

import tilewright as tw

EXAMPLE = Path(__file__).parents[2] / "examples" / "flash_attention"
COMMAND = ("new", "FlashAttention", "--kind", "attention", "--dtype", "float16,bfloat16")


def texts(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(folder)): path.read_text(encoding="utf-8") for path in files}


def test_the_example_is_what_the_generator_writes(cli, tmp_path):
    assert cli(*COMMAND, "--out", tmp_path).exit_code == 0
    assert texts(EXAMPLE) == texts(tmp_path), f"write it again with: tilewright {' '.join(COMMAND)}"


def test_attention_is_right_for_odd_shapes_and_large_scores():
    rng = np.random.default_rng(0)
    shapes = [(1, 1, 1, 1, 1), (26, 2, 130, 530, 24), (2, 1, 37, 37, 300), (4, 2, 1, 900, 64)]
    shapes += [(6, 1, 5, 1300, 77), (2, 2, 3, 600, 1024)]  # Heads are stacked, and keys are split.
    with tw.load(EXAMPLE, auto_sync=False) as attention:
        for heads, kv_heads, queries, keys, size in shapes:
            q = rng.normal(0, 3, (1, heads, queries, size)).astype(np.float16)
            k, v = rng.normal(0, 1, (2, 1, kv_heads, keys, size)).astype(np.float16)
            for causal in (False, True):
                result = attention.run(q, k, v, causal=causal)
                assert (result.compared, [str(each) for each in result.findings]) == ("reference", [])

        # Equal scores of 3.2e8 make each query the mean of the values that it sees.
        q = np.full((1, 1, 300, 64), 6300, np.float16)
        v = rng.uniform(1, 2, q.shape).astype(np.float16)
        means = v.astype(np.float64).cumsum(axis=2) / np.arange(1, 301)[:, None]
        np.testing.assert_allclose(attention(q, q, v, causal=True), means, rtol=1e-3)
