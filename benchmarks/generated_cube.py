"""Measure generated projects that use the cube.

python benchmarks/generated_cube.py speed     predicted times against the plans; name kinds to run only those
python benchmarks/generated_cube.py checks    `check --strict`, on two chips and in both sync modes
python benchmarks/generated_cube.py graphs 10 random products at random sizes against NumPy
"""

import itertools
import re
import sys
import tempfile
from pathlib import Path
from random import Random

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

from random_runs import require_all_clean, runs_are_clean
from support.graphs import inputs_of
from support.products import PRODUCTS, random_product, random_product_sizes
from targets import finish, report, require

import tilewright as tw

CHIPS = ("Ascend910B1", "Ascend910B4")
REQUESTS = {
    **{name: {"inputs": inputs_of(inputs), "expr": text} for name, (inputs, text) in PRODUCTS.items()},
    "matmul": {"kind": "matmul"},
    "conv2d": {"kind": "conv2d", "pad": 1, "bias": True, "activation": "relu"},
    "decode": {"kind": "attention", "heads": 32, "kv_heads": 8, "seq": 1, "kv_seq": 8192},
}
# M, N and K, and what else the plan must know.
PRODUCT_SIZES = {
    "matmul": (
        {},
        [
            (4096, 4096, 4096),
            (2048, 2048, 2048),
            (1024, 1024, 1024),
            (512, 512, 512),
            (16384, 2048, 64),
            (2051, 1477, 949),
            (128, 4096, 4096),
            (16, 4096, 4096),
            (256, 256, 32768),
        ],
    ),
    "LinearGelu": ({"transpose_b": True}, [(4096, 4096, 4096), (2048, 2048, 2048)]),
    "QuantLinear": ({"transpose_b": True, "dtype": "int8"}, [(4096, 4096, 4096), (2048, 4096, 4096)]),
}
# The batch, the heads of q and of k, the queries, the keys, the head size, and whether it is causal.
ATTENTION_SIZES = (
    (1, 12, 12, 2048, 2048, 128, False),
    (1, 16, 4, 2048, 2048, 128, True),
    (1, 8, 8, 1024, 1024, 64, False),
    (1, 32, 8, 1, 8192, 128, False),
    (16, 32, 8, 1, 2048, 128, False),
    (1, 32, 32, 1, 4096, 128, False),
    (1, 8, 1, 4, 16384, 128, True),
)
# Images, channels and the side of an image. There are as many filters as channels.
CONV_SIZES = ((8, 64, 56), (8, 256, 14), (1, 128, 128))


def compare(name, project, dims, planned_us):
    sized = {
        tensor: re.sub(r"[A-Z_]+", lambda size: str(dims[size[0]]), spec)
        for tensor, spec in project.blueprint.inputs.items()
    }
    ours = tw.profile(project.path, inputs=sized, timing_only=True).launches[0].predicted_us
    detail = f"{ours:.1f} µs against its plan's {planned_us:.1f} µs"
    report(f"{name} {dims}", ours / planned_us, most=1.1, unit="{:.2f}×", detail=detail)


def speed(folders, *names):
    for name in names or (*PRODUCT_SIZES, "attention", "conv2d"):
        if name == "attention":
            for sizes in ATTENTION_SIZES:
                batch, heads, kv_heads, seq, kv_seq, head_dim, _ = sizes
                keys = ("batch", "heads", "kv_heads", "seq", "kv_seq", "head_dim", "causal")
                options = dict(zip(keys, sizes, strict=True))
                project = tw.new("Generated", kind=name, out=next(folders), **options)
                dims = {"B": batch, "H": kv_heads, "GROUP": heads // kv_heads, "S": seq, "D": head_dim}
                compare(name, project, dims | {"EXTRA_KEYS": kv_seq - seq}, project.plan.predicted_us)
            continue
        project = tw.new("Generated", out=next(folders), **REQUESTS[name])
        for images, channels, side in CONV_SIZES if name == "conv2d" else ():
            plan = tw.plan_conv((images, channels, side, side), (channels, 3, 3), pad=1, dtype="float16")
            dims = {"N": images, "C": channels, "F": channels, "H": side, "W": side}
            compare(name, project, dims, plan.predicted_us)
        options, sizes = PRODUCT_SIZES.get(name, ({}, ()))
        for m, n, k in sizes:
            plan = tw.plan_matmul(m, n, k, **{"dtype": "float16", **options})
            compare(name, project, {"M": m, "N": n, "K": k}, plan.predicted_us)


def checks(folders, *names):
    for name in names or ("conv2d", "QuantLinear", "GroupedLinear", "decode"):
        project = tw.new("Generated", out=next(folders), **REQUESTS[name])
        for chip, auto_sync in itertools.product(CHIPS, (False, True)):
            result = tw.check(project.path, strict=True, chip=chip, auto_sync=auto_sync)
            require(f"{name}, {chip}, auto-sync {auto_sync}", result.status == "ok", result.status, "ok")
            for finding in result.findings:
                print(finding, flush=True)


def graphs(folders, count="10", first="0"):
    runs = []
    for seed in range(int(first), int(first) + int(count)):
        random = Random(seed)
        (inputs, text), chip = random_product(random, 4), (*CHIPS, "Ascend950PR")[seed % 3]
        project = tw.new("Generated", expr=text, inputs=inputs, chip=chip, out=next(folders))
        sizes = [random_product_sizes(random) for _ in range(8)]
        runs += runs_are_clean(project, chip, inputs, sizes, f"seed {seed}: {text}")
    require_all_clean(runs)


if __name__ == "__main__":
    part, *arguments = sys.argv[1:] or ["speed"]
    with tempfile.TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(number)) for number in itertools.count())
        {each.__name__: each for each in (speed, checks, graphs)}[part](folders, *arguments)
    finish()
