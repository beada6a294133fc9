"""The binding and the pytest file of `new --torch`."""

import os
import sys

import tilewright as tw

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-c", os.devnull, "--rootdir=."]


def test_they_pass_until_the_kernel_is_wrong(tmp_path):
    formula = "_n = x[..., :N] * gamma + shift; top = max(abs(_n), axis=-1); y = round(_n * 50).astype(int8)"
    inputs = {"x": "[...,2*N]", "gamma": "float16[N]"}
    request = {"expr": formula, "inputs": inputs, "attrs": {"shift": 0.5}, "dtype": ["float16", "bfloat16"]}
    tw.new("Quant", out=tmp_path, torch=True, **request)
    ran = tw.run_command(PYTEST, cwd=tmp_path)
    assert (ran.status, ran.findings, ran.launch_counts["quant"] >= 4) == ("ok", (), True)

    kernel = tmp_path / "op_kernel" / "quant.cpp"
    kernel.write_text(kernel.read_text().replace("50.0f", "51.0f"))
    assert tw.run_command([*PYTEST, "-x"], cwd=tmp_path).exit_code == 1
